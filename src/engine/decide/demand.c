/* demand.c - which owners of a guarantee are waiting for room, as CLOSE_ON_DEMAND asks.
 * A job that no room would let start is no demand: it would close the loans for ever. */
#include "engine/decide/decide.h"

/* A bucket's jobs are of one class, and differ only in their needs. */
static bool bucket_has_demand(struct engine *engine, struct bucket *bucket,
                              const struct class_state *owner)
{
    struct line_filter filter = {0};
    for (const struct line_entry *entry; (entry = line_first(&bucket->line, &filter));) {
        struct job *job = entry_job(entry);
        if (job->party->service_class != owner)
            return false;
        if (trial_fits_any_choice(hard_trial_for(engine, job, OUTLOOK_ANY_HOST)))
            return true;
        filter = (struct line_filter){&job->place.rank, &job->place.needs};
    }
    return false;
}

static bool class_has_demand(struct engine *engine, const struct class_state *owner)
{
    for (const struct reservation *each = engine->reservations; each; each = each->next)
        if (each->job->party->service_class == owner)
            return true;
    INTERN_EACH (lineup, lineup, engine->order->lineups)
        EACH (entry, lineup->entries.items, lineup->queue->removed ? 0 : lineup->entries.count)
            if (bucket_has_demand(engine, entry->bucket, owner))
                return true;
    return false;
}

static void review_class(struct engine *engine, struct class_state *owner)
{
    bool had = owner->has_demand;
    owner->has_demand = owner->waiting && class_has_demand(engine, owner);
    if (had != owner->has_demand)
        engine_forget_refusals(engine);
}

void demand_review(struct engine *engine)
{
    EACH (state, engine->supply->guarantees, engine->policy->guarantee_count)
        EACH (owner, state->owners, state->guarantee->entitlement_count)
            if (*owner && state->guarantee->closes_on_demand)
                review_class(engine, *owner);
}
