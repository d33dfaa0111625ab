/* guarantees.c - keeping enough idle to cover what service classes are owed and do not use.
 * A guarantee is a count of units, not a set of hosts, so it changes nobody's order. */
#include "engine/supply/supply.h"

#include <math.h>

static void bind_package(struct engine *engine, struct guarantee_state *state)
{
    const struct guarantee *guarantee = state->guarantee;
    const struct policy *policy = engine->policy;
    state->package = arena_copy(&engine->supply->bound_memory, guarantee->package,
                                guarantee->package_count * sizeof *state->package);
    EACH (amount, state->package, guarantee->package_count) {
        amount->resource = policy_resource(policy, amount->name);
        EACH (counter, policy->counters, policy->counter_count)
            state->on_counters |= text_equal(counter->resource, amount->name);
    }
}

static void bind_guarantee(struct engine *engine, struct guarantee_state *state)
{
    const struct guarantee *guarantee = state->guarantee;
    struct supply *supply = engine->supply;
    size_t count = guarantee->entitlement_count;
    bind_package(engine, state);
    state->hosts = host_set_take(engine, NULL, guarantee->hosts, &guarantee->predicate,
                                 &(struct predicate){0});
    state->owners = arena_alloc(&supply->bound_memory, count, sizeof *state->owners);
    state->used = arena_alloc(&supply->bound_memory, count, sizeof *state->used);
    for (size_t i = 0; i < count; i++) {
        const struct service_class *owner =
            policy_service_class(engine->policy, guarantee->entitlements[i].service_class);
        state->owners[i] = owner ? &supply->classes[owner - engine->policy->service_classes] : NULL;
        if (owner)
            state->owners[i]->guaranteed = true;
    }
    supply->has_odd_guarantees |= guarantee->package_count != 1 || guarantee->closes_on_demand ||
                                  state->package->quantity != 1 || guarantee->retained_units;
    supply->durations_matter |= guarantee->loan_duration_ms > 0;
}

void guarantees_bind(struct engine *engine)
{
    const struct policy *policy = engine->policy;
    struct supply *supply = engine->supply;
    struct arena *memory = &supply->bound_memory;
    supply->classes = arena_alloc(memory, policy->service_class_count, sizeof *supply->classes);
    if (!policy->guarantee_count)
        return;
    supply->guarantees = arena_alloc(memory, policy->guarantee_count, sizeof *supply->guarantees);
    for (size_t i = 0; i < policy->guarantee_count; i++) {
        supply->guarantees[i].guarantee = &policy->guarantees[i];
        bind_guarantee(engine, &supply->guarantees[i]);
    }
}

void guarantees_unbind(struct engine *engine)
{
    EACH (state, engine->supply->guarantees, engine->policy->guarantee_count) {
        host_set_drop(engine, state->hosts);
        VEC_FREE(state->by_host);
    }
    engine->supply->guarantees = NULL;
    engine->supply->has_odd_guarantees = false;
}

enum reckoning {
    WHEN_EMPTY,
    WHEN_EMPTY_BUT_FOR_CLAIMS,
    AT_PRESENT,
    AFTER_CLAIMS,
};

static int64_t stock(const struct pool *pool, enum reckoning reckoning)
{
    if (!pool)
        return 0;
    const int64_t stocks[] = {pool->capacity, pool->capacity - pool->claimed, pool_free(pool),
                              pool_free(pool) + pool->lifted - pool->claimed};
    return MAX(stocks[reckoning], 0);
}

static int64_t units_on_host(const struct guarantee_state *state, const struct host *host,
                             enum reckoning reckoning)
{
    const struct pool *slots = host->pools[RESOURCE_SLOTS];
    if (!state->guarantee->package_count)
        return slots->capacity && stock(slots, reckoning) == slots->capacity;
    int64_t units = UNLIMITED;
    EACH (amount, state->package, state->guarantee->package_count) {
        int64_t here = stock(host_pool(host, amount), reckoning) / MAX(amount->quantity, 1);
        units = MIN(units, here);
    }
    return units;
}

static int64_t units_on_counters(const struct engine *engine, const struct guarantee_state *state,
                                 enum reckoning reckoning)
{
    int64_t units = 0;
    EACH (counter, engine->supply->counters, engine->policy->counter_count)
        if (counter->resource == &engine->policy->resources[state->package->resource])
            units += stock(counter, reckoning);
    return units;
}

void guarantees_note_host(struct engine *engine, const struct host *host)
{
    EACH (state, engine->supply->guarantees, engine->policy->guarantee_count) {
        while (state->by_host.count <= host->index)
            VEC_PUSH(state->by_host, (struct guaranteed_host){0});
        struct guaranteed_host *noted = &state->by_host.items[host->index];
        struct guaranteed_host now = {0};
        if (host->connected && !host->closed.set && bits_has(&state->hosts->hosts, host->index))
            now = (struct guaranteed_host){units_on_host(state, host, WHEN_EMPTY),
                                           units_on_host(state, host, AT_PRESENT)};
        state->total += now.total - noted->total;
        state->free += now.free - noted->free;
        *noted = now;
    }
}

/* In units, by the resource of which it holds the most. */
static double units_used(const struct guarantee_state *state, const struct run *run)
{
    size_t count = state->guarantee->package_count;
    double most = 0;
    for (size_t i = 0; i < MAX(count, 1); i++) {
        double units = 0;
        EACH (holding, run->holdings, run->holding_count) {
            const struct host *host = holding->host;
            size_t resource = count ? state->package[i].resource : RESOURCE_SLOTS;
            if (!holding->pool || resource == NO_RESOURCE ||
                holding->pool != host->pools[resource] ||
                !bits_has(&state->hosts->hosts, host->index))
                continue;
            int64_t unit = count ? state->package[i].quantity : holding->pool->capacity;
            units += (double)holding->amount / (double)MAX(unit, 1);
        }
        most = MAX(most, units);
    }
    return most;
}

void guarantees_charge(struct engine *engine, const struct run *run, int sign)
{
    const struct class_state *owner = run->job->party->service_class;
    if (!owner)
        return;
    EACH (state, engine->supply->guarantees, engine->policy->guarantee_count)
        for (size_t i = 0; i < state->guarantee->entitlement_count; i++)
            if (state->owners[i] == owner)
                state->used[i] += sign * units_used(state, run);
}

/* What a run counts for depends on its hosts, so a change to those means counting again. */
void guarantees_refresh(struct engine *engine)
{
    struct supply *supply = engine->supply;
    if (!supply->guarantees || supply->guarantees_version == supply->hosts_version)
        return;
    supply->guarantees_version = supply->hosts_version;
    EACH (state, supply->guarantees, engine->policy->guarantee_count)
        memset(state->used, 0, state->guarantee->entitlement_count * sizeof *state->used);
    VEC_EACH (queue, engine->queues)
        for (const struct run *run = (*queue)->runs; run; run = run->queue_next)
            guarantees_charge(engine, run, 1);
}

bool guarantee_lends_to(const struct guarantee *guarantee, const struct queue *queue,
                        int64_t duration_ms)
{
    return guarantee->lends &&
           members_hold(&guarantee->loan_queues, &(struct subject){queue->name}) &&
           (!guarantee->loan_duration_ms || duration_ms <= guarantee->loan_duration_ms);
}

static int64_t total_units(const struct engine *engine, const struct guarantee_state *state)
{
    return state->on_counters ? units_on_counters(engine, state, WHEN_EMPTY) : state->total;
}

static int64_t units_owed(const struct engine *engine, const struct guarantee_state *state,
                          size_t which, bool ever)
{
    const struct entitlement *entitlement = &state->guarantee->entitlements[which];
    double owed = entitlement->units;
    if (entitlement->is_percent)
        owed *= (double)total_units(engine, state) / 100;
    return (int64_t)MAX(floor(owed - (ever ? 0 : state->used[which]) + 1e-6), 0);
}

bool class_is_owed(const struct engine *engine, const struct class_state *owner)
{
    EACH (state, engine->supply->guarantees, owner ? engine->policy->guarantee_count : 0)
        for (size_t i = 0; i < state->guarantee->entitlement_count; i++)
            if (state->owners[i] == owner && units_owed(engine, state, i, false))
                return true;
    return false;
}

struct debts {
    int64_t own;  /* To the job's class. */
    int64_t kept; /* From the job, for other classes. */
};

static struct debts debts_before(const struct engine *engine, const struct guarantee_state *state,
                                 const struct job *job, bool borrows, bool ever)
{
    const struct guarantee *guarantee = state->guarantee;
    struct debts debts = {0};
    bool in_demand = false;
    for (size_t i = 0; i < guarantee->entitlement_count; i++) {
        int64_t unused = units_owed(engine, state, i, ever);
        if (state->owners[i] && state->owners[i] == job->party->service_class) {
            debts.own += unused;
        } else if (state->owners[i]) {
            debts.kept += unused;
            in_demand |= state->owners[i]->has_demand && units_owed(engine, state, i, false);
        }
    }
    if (borrows && !(guarantee->closes_on_demand && in_demand))
        debts.kept = MIN(debts.kept, guarantee->retained_units);
    return debts;
}

int64_t guarantee_allowance(const struct engine *engine, const struct guarantee_state *state,
                            const struct job *job, bool borrows, bool ever)
{
    if (job_queue(job)->policy->ignores_guarantees)
        return UNLIMITED;
    int64_t idle = state->on_counters ? units_on_counters(engine, state, AT_PRESENT) : state->free;
    struct debts debts = debts_before(engine, state, job, borrows, ever);
    return MAX((ever ? total_units(engine, state) : idle) - debts.kept, debts.own);
}

bool guarantee_awaits_host(const struct engine *engine, const struct guarantee_state *state,
                           const struct job *job, bool borrows, const struct host *host)
{
    const struct pool *slots = host->pools[RESOURCE_SLOTS];
    if (state->guarantee->package_count || job_queue(job)->policy->ignores_guarantees ||
        !bits_has(&state->hosts->hosts, host->index))
        return false;
    VEC_EACH (tenant, slots->tenants)
        if (!guarantee_lends_to(state->guarantee, job_queue(tenant->run->job),
                                job_expected_ms(tenant->run->job)))
            return false;
    struct debts debts = debts_before(engine, state, job, borrows, false);
    return !debts.own && state->free < debts.kept;
}

int64_t guarantee_taken(const struct engine *engine, const struct guarantee_state *state,
                        const struct host *host, bool ever)
{
    enum reckoning before = ever ? WHEN_EMPTY : AT_PRESENT;
    enum reckoning after = ever ? WHEN_EMPTY_BUT_FOR_CLAIMS : AFTER_CLAIMS;
    if (state->on_counters)
        return MAX(
            units_on_counters(engine, state, before) - units_on_counters(engine, state, after), 0);
    if (!bits_has(&state->hosts->hosts, host->index))
        return 0;
    return MAX(units_on_host(state, host, before) - units_on_host(state, host, after), 0);
}
