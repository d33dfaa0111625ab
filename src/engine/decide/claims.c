/* claims.c - what a trial takes from pools, limits and guarantees, and giving it back. */
#include "engine/decide/decide.h"

int64_t placing_cost(const struct placing *placing, const struct amount *amount,
                     const struct pool *pool, int64_t tasks)
{
    if (amount->scope == SCOPE_PER_POOL && pool &&
        pool->paid_by == placing->trial->engine->plan->placings)
        return 0;
    struct amount asked = trial_amount(placing->trial, amount);
    return amount_for(&asked, tasks);
}

void placing_try_out(const struct placing *placing, const struct host *host, int64_t tasks,
                     int sign)
{
    struct pool *slots = host->pools[RESOURCE_SLOTS];
    slots->claimed += sign * (placing->trial->shape->request.exclusive ? slots->capacity : tasks);
    EACH (amount, placing->group->amounts, placing->group->amount_count) {
        struct pool *pool = host_pool(host, amount);
        if (pool)
            pool->claimed += sign * placing_cost(placing, amount, pool, tasks);
    }
}

static void claim_guarantees(const struct placing *placing, const struct host *host, int64_t tasks)
{
    const struct engine *engine = placing->trial->engine;
    bool ever = placing->trial->outlook != OUTLOOK_NOW;
    EACH (state, engine->supply->guarantees, engine->policy->guarantee_count) {
        state->claimed -= guarantee_taken(engine, state, host, ever);
        placing_try_out(placing, host, tasks, 1);
        state->claimed += guarantee_taken(engine, state, host, ever);
        placing_try_out(placing, host, tasks, -1);
    }
}

static void claim(const struct trial *trial, struct host *host, size_t resource, int64_t amount)
{
    struct engine *engine = trial->engine;
    struct holding holding = {host, engine->supply->resource_names[resource], amount, resource,
                              host->pools[resource]};
    holding.pool->claimed += amount;
    VEC_PUSH(engine->plan->claims, holding);
    struct meters meters = trial_meters(trial);
    EACH (meter, meters.items, meters.count)
        if (!(*meter)->counts_tasks)
            meter_charge(*meter, &holding, 1, USE_FIELD(claimed), 1);
}

void placing_claim(struct placing *placing, struct host *host, int64_t tasks)
{
    host_prefetch_tenants(host);
    if (host->led && !placing->placed)
        PREFETCH(&host->led->host_prev);
    claim_guarantees(placing, host, tasks);
    claim(placing->trial, host, RESOURCE_SLOTS, tasks);
    EACH (amount, placing->group->amounts, placing->group->amount_count) {
        struct pool *pool = host_pool(host, amount);
        int64_t cost = placing_cost(placing, amount, pool, tasks);
        if (!cost)
            continue;
        INVARIANT(pool);
        claim(placing->trial, host, amount->resource, cost);
        pool->paid_by = placing->trial->engine->plan->placings;
    }
    if (placing->trial->shape->picks_units || placing->trial->shape->lapses ||
        placing->group->dossier)
        VEC_PUSH(placing->trial->engine->plan->portions,
                 (struct portion){host, placing->group, tasks, placing->group_index});
    if (placing->trial->tour)
        tour_note_claim(placing->trial->tour, host, tasks);
    placing->placed += tasks;
}

bool trial_claim_idle(struct trial *trial, struct host *host)
{
    static const struct task_group bare = {1, 1};
    struct placing placing = {trial, .group = &bare};
    struct pool *slots = host->pools[RESOURCE_SLOTS];
    if (slots->claimed || !slots->capacity)
        return true;
    if (placing_guarantee(&placing, host, &(int64_t){1}))
        return false;
    claim_guarantees(&placing, host, 1);
    slots->claimed = slots->capacity;
    VEC_PUSH(trial->engine->plan->claims,
             (struct holding){host, IDLE_SLOTS, slots->capacity, NO_RESOURCE, slots});
    return true;
}

static void add_idle_slots(struct plan *plan)
{
    for (size_t i = 0, count = plan->claims.count; i < count; i++) {
        struct holding claim = plan->claims.items[i];
        if (claim.number == RESOURCE_SLOTS && claim.amount < claim.pool->capacity)
            VEC_PUSH(plan->claims,
                     (struct holding){claim.host, IDLE_SLOTS, claim.pool->capacity - claim.amount,
                                      NO_RESOURCE, claim.pool});
    }
}

/* Groups that meet on a host leave one holding, so that each stands for itself. */
void plan_undo(const struct trial *trial)
{
    struct engine *engine = trial->engine;
    struct plan *plan = engine->plan;
    struct meters meters = trial_meters(trial);
    size_t kept = 0;
    VEC_EACH (claim, plan->claims) {
        EACH (meter, meters.items, meters.count)
            if (!(*meter)->counts_tasks && meter_read(*meter, claim->host).claimed)
                meter_use(*meter, claim->host)->claimed = 0;
        if (!claim->pool->shared)
            claim->amount = claim->pool->claimed;
        claim->pool->claimed = 0;
        if (claim->amount)
            plan->claims.items[kept++] = *claim;
    }
    plan->claims.count = kept;
    EACH (state, engine->supply->guarantees, engine->policy->guarantee_count)
        state->claimed = 0;
    if (trial->shape->request.exclusive)
        add_idle_slots(plan);
    if (trial_steward(trial))
        engine->steward->drop_claims(engine->steward);
}

void plan_free(struct plan *plan)
{
    VEC_FREE(plan->claims);
    VEC_FREE(plan->portions);
    arena_free(&plan->picked);
    VEC_FREE(plan->victims);
    VEC_FREE(plan->candidates);
    VEC_FREE(plan->times);
    bits_free(&plan->touched);
    bits_free(&plan->shortlist);
    free(plan);
}
