/* requirement_text.c - a request, written as LSF shows it. Part of requirement.h. */
#include "base/units.h"
#include "lsf/syntax/locality.h"
#include "lsf/syntax/placing.h"
#include "lsf/syntax/requirement.h"
#include "lsf/syntax/select.h"

/* LSF shows megabytes and its own defaults, which would not read back as they were meant. */
enum purpose {
    TO_SHOW,
    TO_TYPE,
};

static void format_quantity(struct buffer *out, const struct amount *amount, enum purpose purpose)
{
    static const char *const scopes[AMOUNT_SCOPES] = {"", "/job", "/host", "/task"};
    int64_t unit = lsf_resource_unit(amount->name, MIB);
    if (purpose == TO_SHOW)
        buffer_printf(out, "%.2f%s", (double)amount->quantity / (double)unit,
                      amount->scope == SCOPE_PER_TASK ? "/task" : "");
    else if (unit == 1)
        buffer_printf(out, "%ld%s", amount->quantity, scopes[amount->scope]);
    else if (amount->quantity % GIB)
        buffer_printf(out, "%.10gM%s", (double)amount->quantity / MIB, scopes[amount->scope]);
    else
        buffer_printf(out, "%ldG%s", amount->quantity / GIB, scopes[amount->scope]);
}

static void format_amounts(struct buffer *out, const struct task_group *group, enum purpose purpose)
{
    EACH (amount, group->amounts, group->amount_count) {
        bool parts = amount != group->amounts && (amount->duration_ms || amount[-1].duration_ms);
        buffer_puts(out, parts ? "," : (amount == group->amounts ? "rusage[" : ":"));
        buffer_printf(out, "%s=", amount->name);
        format_quantity(out, amount, purpose);
        bool in_minutes = amount->duration_ms % MINUTE_MS == 0;
        if (amount->duration_ms)
            buffer_printf(out, ":duration=%ld%s:decay=%d",
                          amount->duration_ms / (in_minutes ? MINUTE_MS : SECOND_MS),
                          in_minutes ? "m" : "s", amount->decays);
    }
    buffer_puts(out, group->amount_count ? "] " : "");
}

static void format_span(struct buffer *out, const struct task_group *group)
{
    static const char *const spans[SPREADS] = {[SPREAD_ONE_HOST] = "hosts=1",
                                               [SPREAD_TILED] = "ptile",
                                               [SPREAD_BLOCKED] = "block",
                                               [SPREAD_STRIPED] = "stripe",
                                               [SPREAD_FILLED] = "ptile='!'"};
    if (!spans[group->spread])
        return;
    buffer_printf(out, "span[%s", spans[group->spread]);
    if (group->tile)
        buffer_printf(out, "=%ld", group->tile);
    EACH (tiling, group->tilings, group->tiling_count)
        buffer_printf(out, ",%s:%ld", tiling->kind, tiling->tile);
    buffer_puts(out, "] ");
}

static void format_group(struct buffer *out, struct arena *arena, const struct request *request,
                         const struct task_group *group, enum purpose purpose)
{
    format_amounts(out, group, purpose);
    format_span(out, group);
    if (group->near)
        buffer_printf(out, "near[%u] ", group->near);
    if (group->affinity.grain)
        buffer_printf(out, "affinity[%s] ",
                      lsf_format_affinity(arena, &group->affinity, request->numa_policy));
}

static void format_order(struct buffer *out, const struct request *request, enum purpose purpose)
{
    if (purpose == TO_TYPE && !request->order_count)
        return;
    buffer_puts(out, "order[");
    EACH (order, request->order, request->order_count)
        buffer_printf(out, "%s%s%s", order == request->order ? "" : ":", order->reversed ? "-" : "",
                      order->by_capacity ? lsf_capacity_word(order->name) : order->name);
    buffer_puts(out, request->order_count ? "] " : "r15s:pg] ");
}

static void format_select(struct buffer *out, struct arena *arena, const struct request *request,
                          const struct task_group *group, enum purpose purpose)
{
    struct predicate both = predicate_both(arena, &group->predicate, &request->predicate);
    if (purpose == TO_SHOW || both.term_count || request->group_count > 1)
        buffer_printf(out, "select[%s] ", text_or(both.text, "type == local"));
}

static void format_terms(struct buffer *out, struct arena *arena, const struct request *request,
                         enum purpose purpose)
{
    EACH (group, request->groups, request->group_count) {
        buffer_printf(out, "%s%ld*{", group == request->groups ? "" : "+ ", group->min_tasks);
        format_select(out, arena, request, group, purpose);
        format_group(out, arena, request, group, purpose);
        buffer_truncate(out, out->size - 1);
        buffer_puts(out, "} ");
    }
}

static char *format_choice(struct arena *arena, const struct request *request, enum purpose purpose)
{
    struct buffer out = {0};
    if (request->group_count > 1) {
        format_terms(&out, arena, request, purpose);
        format_order(&out, request, purpose);
    } else {
        format_select(&out, arena, request, request->groups, purpose);
        format_order(&out, request, purpose);
        format_group(&out, arena, request, request->groups, purpose);
    }
    if (request->same.count)
        buffer_printf(&out, "same[%s] ", strings_join(arena, request->same, ":"));
    if (request->locality.wanted)
        buffer_printf(&out, "cu[%s] ", lsf_format_locality(arena, &request->locality));
    return buffer_finish(&out, arena);
}

static char *format_request(struct arena *arena, const struct request *request,
                            enum purpose purpose)
{
    struct buffer out = {0};
    if (!request->alternative_count)
        return format_choice(arena, request, purpose);
    for (size_t number = 0; number <= request->alternative_count; number++)
        buffer_printf(&out, "%s{%s} ", number ? "|| " : "",
                      text_trim(format_choice(arena, request_choice(request, number), purpose)));
    return buffer_finish(&out, arena);
}

char *lsf_format_requirement(struct arena *arena, const struct request *request)
{
    return format_request(arena, request, TO_SHOW);
}

char *lsf_restate_requirement(struct arena *arena, const struct request *request)
{
    return text_trim(format_request(arena, request, TO_TYPE));
}
