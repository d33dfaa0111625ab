/* roll.c - the clusters that this one is paired with. */
#include "controller/core/partners/partners.h"

struct partner *partner_find(const struct core *core, const char *name)
{
    VEC_EACH (partner, core->partners.all)
        if (text_equal((*partner)->terms->name, name))
            return *partner;
    return NULL;
}

static struct partner *add(struct core *core)
{
    struct partner *partner = xcalloc(1, sizeof *partner);
    partner->lost_ms = core->engine->now_ms;
    VEC_PUSH(core->partners.all, partner);
    return partner;
}

struct partner *partner_settle(struct core *core, struct partner *partner, const Pb__Partner *terms)
{
    struct arena memory = {0};
    Pb__Partner *copy = message_copy(&memory, &terms->base);
    INVARIANT(copy);
    partner = partner ? partner : add(core);
    arena_free(&partner->memory);
    partner->memory = memory;
    partner->terms = copy;
    round_put_entity(core->round, ENTITY_PARTNER, copy->name, &copy->base);
    outlets_review(core);
    return partner;
}

bool partner_restore(struct core *core, const struct entity *entity)
{
    struct arena memory = {0};
    Pb__Partner *terms = MESSAGE_UNPACK(&memory, partner, entity->record);
    if (!terms) {
        arena_free(&memory);
        return false;
    }
    struct partner *partner = add(core);
    partner->memory = memory;
    partner->terms = terms;
    return true;
}

void partners_begin(struct core *core)
{
    EACH (slot, core->partners.visits.slots, core->partners.visits.capacity)
        if (slot->value)
            visit_recount(core, slot->value);
    outlets_review(core);
}

static void destroy(struct partner *partner)
{
    EACH (slot, partner->visits.slots, partner->visits.capacity)
        if (slot->value)
            visit_free(slot->value);
    map_free(&partner->visits);
    VEC_FREE(partner->backlog);
    arena_free(&partner->memory);
    free(partner->trouble);
    free(partner);
}

void partner_remove(struct core *core, struct partner *partner)
{
    struct arena arena = {0};
    struct runs trips = trips_to(core, partner, &arena);
    EACH (run, trips.items, partner->greeted ? trips.count : 0)
        order_send_end(core, partner->link, (*run)->attempt, ENDING_ADMIN);
    if (partner->link)
        link_sever(core, partner->link);
    EACH (run, trips.items, trips.count)
        engine_trip_lost(core->engine, *run);
    arena_free(&arena);
    EACH (slot, partner->visits.slots, partner->visits.capacity)
        while (slot->value)
            visit_forget(core, slot->value);
    round_put_entity(core->round, ENTITY_PARTNER, partner->terms->name, NULL);
    size_t at = 0;
    while (core->partners.all.items[at] != partner)
        at++;
    VEC_REMOVE(core->partners.all, at);
    destroy(partner);
    outlets_review(core);
}

void partners_free(struct core *core)
{
    VEC_EACH (partner, core->partners.all)
        destroy(*partner);
    VEC_FREE(core->partners.all);
    VEC_FREE(core->partners.news);
    map_free(&core->partners.visits);
    guest_accounts_free(core);
}
