/* allowance.c - what limits, quotas and guarantees leave for a trial. */
#include "engine/decide/decide.h"

static bool binds_starts(const struct meter *meter)
{
    return meter->limit->measure <= MEASURE_JOBS && meter->resource != NO_RESOURCE;
}

static int64_t held_in(const struct meter *meter, struct use use, bool borrows)
{
    return use.running + (borrows && meter->spares_suspended ? 0 : use.suspended) - use.lifted;
}

/* An exclusive attempt is a tenant twice over, and the two lie together. */
static int64_t held_on_host_after(const struct meter *meter, const struct host *host,
                                  int64_t time_ms)
{
    INVARIANT(host);
    const struct pool *slots = host->pools[RESOURCE_SLOTS];
    int64_t held = 0;
    VEC_EACH (tenant, slots->tenants) {
        const struct run *run = tenant->run;
        if (tenant->end_ms <= time_ms || (tenant > slots->tenants.items && tenant[-1].run == run) ||
            run->evicted || !meters_include(run->job->party->lineup->meters, meter))
            continue;
        EACH (holding, run->holdings, run->holding_count)
            if (holding->host == host && holding->number == meter->resource)
                held += meter->limit->measure == MEASURE_JOBS ? 1 : holding->amount;
    }
    return held;
}

/* A reservation must pass the limits now, and is charged to them. Those of a single host are like
 * its room: they need only be passed when the time comes. */
int64_t meter_room(const struct trial *trial, const struct meter *meter, const struct host *host)
{
    struct use use = meter_read(meter, host);
    int64_t room = meter_cap(meter, host, trial->soft) - use.claimed;
    if (trial->outlook == OUTLOOK_ANY_HOST && meter->limit->reason == REASON_QUOTA)
        return AMOUNT_MAX;
    if (trial_is_empty(trial))
        return room;
    if (trial->outlook == OUTLOOK_LATER && meter_is_per_host(meter))
        return room - held_on_host_after(meter, host, trial->start_ms);
    return room - held_in(meter, use, trial->outlook == OUTLOOK_NOW && trial->queue->deepest_tier);
}

bool trial_passes_host_limits(const struct trial *trial, const struct host *host)
{
    struct meters meters = trial_meters(trial);
    EACH (each, meters.items, meters.count) {
        const struct meter *meter = *each;
        if (!meter_is_per_host(meter) || !binds_starts(meter) || !meter_covers(meter, host))
            continue;
        const struct pool *pool = host->pools[meter->resource];
        int64_t need = meter->limit->measure == MEASURE_JOBS ? 1
                       : pool && !pool->shared               ? pool->claimed
                                                             : 0;
        if (need && need > meter_room(trial, meter, host))
            return false;
    }
    return true;
}

int64_t meters_allowance(struct meters meters, const struct queue *queue, bool soft, bool helped)
{
    int64_t tasks = UNLIMITED;
    EACH (each, meters.items, meters.count) {
        const struct meter *meter = *each;
        if (!meter->counts_tasks || !binds_starts(meter) || (helped && meter->limit->lends))
            continue;
        int64_t room =
            (soft ? meter->soft : meter->hard) - held_in(meter, meter->use, queue->deepest_tier);
        if (meter->limit->measure == MEASURE_HELD || room <= 0)
            tasks = MIN(tasks, room);
    }
    return tasks;
}

int64_t trial_need(const struct trial *trial, const struct meter *meter)
{
    const struct limit *limit = meter->limit;
    if (limit->measure != MEASURE_STARTED_SIZE)
        return meter_need(meter, trial->shape);
    return job_size(trial->job, limit->size, job_equivalents(trial->engine, trial->job));
}

const struct meter *trial_full_meter(const struct trial *trial)
{
    struct meters meters = trial_meters(trial);
    EACH (meter, meters.items, meters.count) {
        if ((*meter)->hosts ||
            (!binds_starts(*meter) && (*meter)->limit->measure != MEASURE_STARTED_SIZE))
            continue;
        int64_t need = trial_need(trial, *meter);
        if (need && need > meter_room(trial, *meter, NULL) + (*meter)->use.claimed)
            return *meter;
    }
    return NULL;
}

static int64_t tasks_within(const struct placing *placing, const struct meter *meter,
                            const struct host *host, int64_t tasks)
{
    int64_t room = MAX(meter_room(placing->trial, meter, host), 0);
    if (meter->limit->measure == MEASURE_JOBS)
        return room || meter_read(meter, host).claimed ? tasks : 0;
    if (meter->resource == RESOURCE_SLOTS)
        return MIN(tasks, room);
    EACH (amount, placing->group->amounts, placing->group->amount_count) {
        if (amount->resource != meter->resource ||
            placing_cost(placing, amount, host_pool(host, amount), tasks) <= room)
            continue;
        return amount->scope == SCOPE_PER_TASK ? room / amount->quantity : 0;
    }
    return tasks;
}

const struct meter *placing_meter(struct placing *placing, const struct host *host, int64_t *tasks)
{
    struct trial *trial = placing->trial;
    struct meters meters = trial_meters(trial);
    const struct meter *tightest = NULL;
    EACH (each, meters.items, meters.count) {
        const struct meter *meter = *each;
        if (meter->counts_tasks || !binds_starts(meter) || !meter_covers(meter, host))
            continue;
        int64_t allowed = tasks_within(placing, meter, host, *tasks);
        if (allowed >= *tasks)
            continue;
        *tasks = allowed;
        tightest = meter;
        trial->personal = true;
        trial->fickle |= !meter_is_per_host(meter) && meter->use.claimed;
    }
    return tightest;
}

/* A job that needs a loan preempts nobody. No loan is recalled, even from an interruptible job. */
static bool borrows_from(const struct trial *trial, const struct guarantee_state *state)
{
    int64_t duration_ms = trial->queue->policy->interruptible_ms ? job_expected_ms(trial->job)
                                                                 : trial->needs.duration_ms;
    return !trial->lifting && guarantee_lends_to(state->guarantee, trial->queue, duration_ms);
}

int64_t trial_guarantee_allowance(const struct trial *trial, const struct guarantee_state *state)
{
    return guarantee_allowance(trial->engine, state, trial->job, borrows_from(trial, state),
                               trial->outlook != OUTLOOK_NOW);
}

struct guarantee_test {
    const struct placing *placing;
    const struct guarantee_state *state;
    const struct host *host;
    int64_t allowed; /* To be taken on this host, with what is claimed there already. */
};

static bool takes_too_much(void *context, int64_t tasks)
{
    const struct guarantee_test *test = context;
    const struct trial *trial = test->placing->trial;
    if (!tasks)
        return false;
    if (trial->outlook == OUTLOOK_NOW &&
        guarantee_awaits_host(trial->engine, test->state, trial->job,
                              borrows_from(trial, test->state), test->host))
        return true;
    placing_try_out(test->placing, test->host, tasks, 1);
    int64_t taken =
        guarantee_taken(trial->engine, test->state, test->host, trial->outlook != OUTLOOK_NOW);
    placing_try_out(test->placing, test->host, tasks, -1);
    return taken > test->allowed;
}

const struct guarantee_state *placing_guarantee(struct placing *placing, struct host *host,
                                                int64_t *tasks)
{
    struct trial *trial = placing->trial;
    const struct engine *engine = trial->engine;
    const struct guarantee_state *tightest = NULL;
    EACH (state, engine->supply->guarantees,
          trial->outlook == OUTLOOK_ANY_HOST ? 0 : engine->policy->guarantee_count) {
        int64_t taken = guarantee_taken(engine, state, host, trial->outlook != OUTLOOK_NOW);
        struct guarantee_test test = {placing, state, host,
                                      trial_guarantee_allowance(trial, state) -
                                          (state->claimed - taken)};
        if (!takes_too_much(&test, *tasks))
            continue;
        *tasks = search_least(*tasks, takes_too_much, &test) - 1;
        tightest = state;
        /* Room that is owed while it is idle may be preempted once another has taken it. */
        trial->fickle |=
            state->claimed || engine->supply->has_odd_guarantees || trial->queue->preempts;
    }
    return tightest;
}
