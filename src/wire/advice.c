#include "wire/advice.h"

#include "base/units.h"
#include "wire/convert.h"

static Pb__Cure *cure_to_wire(struct arena *arena, const struct cure *cure)
{
    Pb__Cure *wire = MESSAGE_NEW(arena, cure);
    wire->request = request_to_wire(arena, cure->request);
    EACH (change, cure->changes, cure->change_count) {
        Pb__Change *item = MESSAGE_NEW(arena, change);
        item->kind = change->kind;
        item->value = change->value;
        item->subject = field_text(change->subject);
        item->in_bytes = change->in_bytes;
        MESSAGE_PUSH(arena, wire, changes, item);
    }
    return wire;
}

Pb__Advice *advice_to_wire(struct arena *arena, const struct advice *advice, size_t host_count)
{
    Pb__Advice *wire = MESSAGE_NEW(arena, advice);
    wire->position = advice->position;
    wire->line_length = advice->line_length;
    wire->host_count = (uint32_t)host_count;
    EACH (merit, advice->merits, advice->merit_count) {
        Pb__Merit *item = MESSAGE_NEW(arena, merit);
        item->kind = merit->kind;
        item->value = merit->value;
        item->subject = field_text(merit->subject);
        MESSAGE_PUSH(arena, wire, merits, item);
    }
    EACH (cure, advice->cures, advice->cure_count)
        MESSAGE_PUSH(arena, wire, cures, cure_to_wire(arena, cure));
    return wire;
}

struct advice advice_from_wire(struct arena *arena, const Pb__Advice *wire)
{
    struct advice advice = {wire->position, wire->line_length};
    MESSAGE_EACH (merit, wire, merits)
        ARENA_PUSH(arena, advice.merits, advice.merit_count,
                   (struct merit){(*merit)->kind, (*merit)->value, (*merit)->subject});
    MESSAGE_EACH (each, wire, cures) {
        struct request *request = ARENA_NEW(arena, struct request);
        struct cure cure = {.request = request};
        MESSAGE_EACH (change, *each, changes)
            ARENA_PUSH(arena, cure.changes, cure.change_count,
                       (struct change){(*change)->kind, (*change)->value, (*change)->subject,
                                       (*change)->in_bytes});
        if (cure.change_count && request_from_wire(arena, (*each)->request, request))
            ARENA_PUSH(arena, advice.cures, advice.cure_count, cure);
    }
    return advice;
}

const char *merit_keyword(uint32_t kind)
{
    static const char *const keywords[MERIT_KINDS] = {
        "queue-priority",    "fair-share",  "dominant-share", "system-priority", "job-priority",
        "predicted-minutes", "credentials", "share",          "waiting",         "resources",
        "targets",           "work",        "added"};
    return kind < MERIT_KINDS ? keywords[kind] : "unknown";
}

static const struct {
    const char *keyword;
    const char *words; /* For those that have no value. */
} changes[CHANGE_KINDS] = {
    [CHANGE_AMOUNT] = {"amount"},
    [CHANGE_TASKS] = {"tasks"},
    [CHANGE_RUN_LIMIT] = {"run-limit"},
    [CHANGE_QUEUE] = {"queue"},
    [CHANGE_ANY_HOST] = {"any-host", "without its list of hosts"},
    [CHANGE_NO_SELECTION] = {"no-selection", "without its selection of hosts"},
    [CHANGE_SHARED_HOSTS] = {"shared-hosts", "sharing its hosts with other jobs"},
    [CHANGE_ANY_LAYOUT] = {"any-layout", "with its tasks on any hosts"},
};

const char *change_keyword(uint32_t kind)
{
    return kind < CHANGE_KINDS ? changes[kind].keyword : "unknown";
}

static const char *change_amount_text(struct arena *arena, const struct change *change)
{
    if (!change->in_bytes)
        return arena_printf(arena, "%ld", change->value);
    return change->value % GIB ? arena_printf(arena, "%ldM", change->value / MIB)
                               : arena_printf(arena, "%ldG", change->value / GIB);
}

static const char *change_text(struct arena *arena, const struct change *change)
{
    switch (change->kind) {
    case CHANGE_AMOUNT:
        return arena_printf(arena, "with %s=%s", change->subject,
                            change_amount_text(arena, change));
    case CHANGE_TASKS:
        return arena_printf(arena, "with %ld slot%s", change->value, change->value == 1 ? "" : "s");
    case CHANGE_RUN_LIMIT:
        return change->value % HOUR_MS
                   ? arena_printf(arena, "with a run limit of %ld min", change->value / MINUTE_MS)
                   : arena_printf(arena, "with a run limit of %ld h", change->value / HOUR_MS);
    case CHANGE_QUEUE:
        return arena_printf(arena, "in queue %s", change->subject);
    default:
        return change->kind < CHANGE_KINDS ? changes[change->kind].words
                                           : "with a change that this command is too old to know";
    }
}

const char *cure_text(struct arena *arena, const struct cure *cure)
{
    struct strings parts = {0};
    EACH (change, cure->changes, cure->change_count)
        strings_add(arena, &parts, change_text(arena, change));
    return text_flatten(strings_join(arena, parts, " and "));
}
