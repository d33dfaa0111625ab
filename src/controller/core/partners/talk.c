/* talk.c - a partner's link, from its opening until it is lost. */
#include "base/units.h"
#include "controller/core/partners/partners.h"

#include <utlist.h>

enum {
    PARKED_MAX_BYTES = 512 * MIB,
    TROUBLE_MAX_BYTES = 512,
    MAX_CONTROLLERS = 16,
};

void partner_link_open(struct core *core, struct partner *partner, uint64_t link_id)
{
    if (partner->link)
        link_sever(core, partner->link);
    partner->link = link_open(core, link_id, NULL);
    partner->link->partner = partner;
}

void core_open_partner_link(struct core *core, struct partner *partner, uint64_t link_id)
{
    Pb__Knock knock = PB__KNOCK__INIT;
    knock.host = field_text(core->engine->policy->cluster_name);
    knock.cluster = partner->terms->name;
    knock.invitation = partner->terms->secret;
    partner_link_open(core, partner, link_id);
    link_send(core, partner->link, (Pb__Link){.kind_case = PB__LINK__KIND_KNOCK, .knock = &knock});
    /* A controller that has been deposed must not displace its successor's link. */
    core->round->must_write = true;
}

void core_note_partner_trouble(struct core *core, struct partner *partner, const char *why,
                               bool rejected)
{
    struct arena arena = {0};
    replace_string(&partner->trouble,
                   text_flatten(arena_printf(&arena, "%.*s", TROUBLE_MAX_BYTES, why)));
    partner->rejected = rejected;
    arena_free(&arena);
    outlets_review(core);
}

void partner_greet(struct core *core, struct partner *partner)
{
    struct arena arena = {0};
    Pb__Greeting greeting = PB__GREETING__INIT;
    core_take_changes(core);
    greeting.controllers = core->front.controllers.items;
    greeting.n_controllers = core->front.controllers.count;
    EACH (slot, partner->visits.slots, partner->visits.capacity)
        if (slot->value)
            MESSAGE_PUSH(&arena, &greeting, attempts, slot->key);
    link_send(core, partner->link,
              (Pb__Link){.kind_case = PB__LINK__KIND_GREETING, .greeting = &greeting});
    partner->has_greeting = true;
    berths_announce(core, partner);
    MESSAGE_EACH (attempt, &greeting, attempts)
        visit_report(core, map_get(&partner->visits, *attempt));
    /* So that a controller that has been deposed does not speak from an old memory. */
    core->round->must_write = true;
    arena_free(&arena);
}

static void unpark_first(struct partner *partner)
{
    struct parked *first = partner->parked;
    DL_DELETE(partner->parked, first);
    partner->parked_bytes -= first->memory.total_bytes;
    arena_free(&first->memory);
    free(first);
}

void partner_link_lost(struct core *core, struct partner *partner)
{
    while (partner->parked)
        unpark_first(partner);
    if (partner->greeted)
        partner->lost_ms = core->engine->now_ms;
    partner->link = NULL;
    partner->greeted = false;
    partner->has_greeting = false;
    buffer_free(&partner->berths);
    buffer_free(&partner->own_berths);
    outlets_review(core);
}

/* The side that calls learns of the other's standbys, and that the invitation has done its work. */
static void learn_addresses(struct core *core, struct partner *partner,
                            const Pb__Greeting *greeting, struct arena *arena)
{
    Pb__Partner terms = *partner->terms;
    struct strings known = {terms.addresses, terms.n_addresses};
    struct strings all = {0};
    EACH (address, known.items, known.count)
        strings_add(arena, &all, *address);
    MESSAGE_EACH (address, greeting, controllers)
        if (!strings_contain(all, *address) && all.count < MAX_CONTROLLERS)
            strings_add(arena, &all, *address);
    if (!*terms.secret && all.count == known.count)
        return;
    terms.secret = field_text(NULL);
    terms.addresses = all.items;
    terms.n_addresses = all.count;
    partner_settle(core, partner, &terms);
}

static bool take_greeting(struct core *core, struct partner *partner, Pb__Greeting *greeting,
                          struct arena *arena)
{
    if (!partner->has_greeting)
        return false;
    if (*partner->terms->own_key)
        learn_addresses(core, partner, greeting, arena);
    partner->greeted = true;
    partner->rejected = false;
    replace_string(&partner->trouble, NULL);
    trips_reconcile(core, partner, greeting);
    return true;
}

static bool take_opening(struct core *core, struct partner *partner, Pb__Link *message,
                         struct arena *arena)
{
    if (message->kind_case == PB__LINK__KIND_GREETING)
        return take_greeting(core, partner, message->greeting, arena);
    if (partner->has_greeting)
        return false;
    if (message->kind_case == PB__LINK__KIND_ADMITTED) {
        partner_greet(core, partner);
    } else if (message->kind_case == PB__LINK__KIND_REJECTION) {
        core_note_partner_trouble(core, partner, message->rejection->why, true);
        link_sever(core, partner->link);
    } else {
        return false;
    }
    return true;
}

/* What concerns an offer that was refused is passed over. Returns false if it must wait. */
static bool take_about_visit(struct core *core, struct partner *partner, const Pb__Link *message)
{
    if (message->kind_case == PB__LINK__KIND_LAUNCH)
        return offer_take(core, partner, message->launch);
    uint64_t attempt = message->kind_case == PB__LINK__KIND_ORDER    ? message->order->attempt
                       : message->kind_case == PB__LINK__KIND_SIGNAL ? message->signal->attempt
                                                                     : message->forget;
    struct visit *visit = map_get(&partner->visits, attempt);
    if (visit && message->kind_case == PB__LINK__KIND_ORDER)
        visit_obey(core, visit, message->order);
    else if (visit && message->kind_case == PB__LINK__KIND_SIGNAL)
        visit_signal(core, visit, message->signal->number);
    else if (visit && visit->result.size)
        visit_forget(core, visit);
    return true;
}

void partner_resume(struct core *core, struct partner *partner)
{
    while (partner->parked && take_about_visit(core, partner, partner->parked->message))
        unpark_first(partner);
}

/* Takes over the arena, in which the message lies. */
static bool take_in_turn(struct core *core, struct partner *partner, Pb__Link *message,
                         struct arena *arena)
{
    if (!partner->parked && take_about_visit(core, partner, message))
        return true;
    struct parked *parked = xcalloc(1, sizeof *parked);
    *parked = (struct parked){*arena, message};
    *arena = (struct arena){0};
    DL_APPEND(partner->parked, parked);
    partner->parked_bytes += parked->memory.total_bytes;
    return partner->parked_bytes <= PARKED_MAX_BYTES;
}

static void take_berths(struct core *core, struct partner *partner, const Pb__Berths *berths,
                        struct arena *arena)
{
    struct bytes packed = message_pack(arena, &berths->base);
    buffer_truncate(&partner->berths, 0);
    buffer_append(&partner->berths, packed.data, packed.size);
    outlets_review(core);
}

static bool take(struct core *core, struct partner *partner, Pb__Link *message, struct arena *arena)
{
    if (message->kind_case == PB__LINK__KIND_BEAT) {
        core->urgency = NEWS_OF_LOAD;
        return true;
    }
    if (!partner->greeted)
        return take_opening(core, partner, message, arena);
    switch (message->kind_case) {
    case PB__LINK__KIND_BERTHS:
        take_berths(core, partner, message->berths, arena);
        return true;
    case PB__LINK__KIND_REPORT:
        return trip_take_report(core, partner, message->report, arena);
    case PB__LINK__KIND_LAUNCH:
        return message->launch->order && take_in_turn(core, partner, message, arena);
    case PB__LINK__KIND_FORGET:
        core->urgency = NEWS_UNHURRIED;
        return take_in_turn(core, partner, message, arena);
    case PB__LINK__KIND_ORDER:
    case PB__LINK__KIND_SIGNAL:
        return take_in_turn(core, partner, message, arena);
    default:
        return false;
    }
}

bool partner_receive(struct core *core, struct partner *partner, const struct frame *frame)
{
    struct arena arena = {0};
    Pb__Link *message =
        frame->kind == FRAME_LINK ? MESSAGE_UNPACK(&arena, link, frame->body) : NULL;
    bool understood = message && take(core, partner, message, &arena);
    arena_free(&arena);
    return understood;
}
