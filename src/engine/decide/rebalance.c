/* rebalance.c - requeueing jobs now and then, so that they land on better hosts.
 * Nothing is promised to a job that is moved: it is placed again like any other, though at first
 * not on the host that it has left. */
#include "engine/decide/decide.h"

/* A host's use of its processors and its memory, as parts of what it has. */
struct burden {
    struct host *host;
    double of[LADDERS];
};

struct relief {
    struct engine *engine;
    const struct rebalancing *terms;
    double room[LADDERS]; /* On the hosts that are to take the jobs, up to the upper bounds. */
    int64_t slots;        /* That are free on those. */
    struct bits others;   /* The hosts that are not among them. */
    struct bits sources;  /* Those that are to be relieved. */
};

static bool is_cold(const struct rebalancing *terms, const struct burden *burden)
{
    return burden->of[LADDER_SLOTS] < terms->cold[LADDER_SLOTS] &&
           burden->of[LADDER_MEMORY] < terms->cold[LADDER_MEMORY];
}

static bool is_hot_by(const struct rebalancing *terms, const struct burden *burden,
                      enum ladder gauge)
{
    return burden->of[gauge] > terms->hot[gauge] + 1e-9;
}

static bool is_hot(const struct rebalancing *terms, const struct burden *burden)
{
    return is_hot_by(terms, burden, LADDER_SLOTS) || is_hot_by(terms, burden, LADDER_MEMORY);
}

static bool is_source(const struct rebalancing *terms, const struct burden *burden)
{
    return terms->drains ? is_cold(terms, burden) : is_hot(terms, burden);
}

/* A measurement from before the last round would have the same load relieved twice. */
static bool weigh_host(const struct engine *engine, struct host *host, struct burden *burden)
{
    bool drains = engine->policy->rebalancing.drains;
    *burden = (struct burden){host};
    for (enum ladder gauge = 0; gauge < LADDERS; gauge++) {
        const struct pool *pool = host_gauged_pool(engine, host, gauge);
        burden->of[gauge] = drains ? (double)pool->running / (double)MAX(pool->capacity, 1)
                                   : host_load(host, gauge);
    }
    return !host_obstacle(engine, host) &&
           (drains || (host_is_measured(engine, host) && host->reported_ms > engine->relieved_ms));
}

static int compare_burdens(const void *a, const void *b, void *terms)
{
    const struct burden *first = a;
    const struct burden *second = b;
    int order = COMPARE(first->of[LADDER_SLOTS] + first->of[LADDER_MEMORY],
                        second->of[LADDER_SLOTS] + second->of[LADDER_MEMORY]);
    if (!order)
        return COMPARE(first->host->index, second->host->index);
    return ((const struct rebalancing *)terms)->drains ? order : -order;
}

static int compare_runs(const void *a, const void *b)
{
    const struct run *first = *(struct run *const *)a;
    const struct run *second = *(struct run *const *)b;
    const int orders[] = {
        COMPARE(first->party->queue->policy->priority, second->party->queue->policy->priority),
        jobs_compare_worth(first->job, second->job),
        COMPARE(second->attempt, first->attempt),
    };
    return first_difference(orders, ARRAY_LEN(orders));
}

static bool may_move(struct engine *engine, const struct run *run)
{
    return run_is_at_work(run) && !run->shielded && run->job->rerunnable &&
           run->party->queue->policy->rebalanced && !run_guard(engine, run) &&
           !(engine->steward && engine->steward->spares(engine->steward, NULL, run));
}

/* A job that reserves no memory is taken to use none, so all such would go for a host's memory. */
static bool helps(const struct relief *relief, const struct run *run, const struct burden *burden)
{
    for (enum ladder gauge = 0; gauge < LADDERS; gauge++)
        if (is_hot_by(relief->terms, burden, gauge) &&
            run_presumed_use(relief->engine, run, burden->host, gauge))
            return true;
    return relief->terms->drains;
}

static bool has_room_for(const struct relief *relief, const struct run *run,
                         const struct burden *burden)
{
    for (enum ladder gauge = 0; gauge < LADDERS; gauge++)
        if ((double)run_presumed_use(relief->engine, run, burden->host, gauge) >
            relief->room[gauge] + 1e-6)
            return false;
    return run->slots <= relief->slots;
}

/* Its preferences may lead it from one such host to the next, round after round. */
static bool lands_on_source(const struct relief *relief, struct trial trial,
                            const struct host *left)
{
    struct bits shunned = {0};
    bits_put(&shunned, left->index, true);
    trial.except = &shunned;
    bool placed = trial_place(&trial);
    bool lands = !placed;
    if (placed) {
        VEC_EACH (claim, relief->engine->plan->claims)
            lands |= bits_has(&relief->sources, claim->host->index);
        plan_undo(&trial);
    }
    bits_free(&shunned);
    return lands;
}

/* What it holds of shared counters goes with it. */
static void lift_from_counters(const struct run *run, int sign)
{
    EACH (holding, run->holdings, run->holding_count)
        if (holding->pool && holding->pool->shared)
            holding->pool->lifted += sign * holding->amount;
}

/* A job that none of the receiving hosts would take loses its work for nothing. A steward's tasks
 * come back as other jobs, of which only the steward knows. */
static bool could_restart(const struct relief *relief, const struct run *run)
{
    struct steward *steward = relief->engine->steward;
    if (steward)
        return steward->could_move(steward, run, &relief->others);
    struct trial trial = trial_for(relief->engine, run->job, OUTLOOK_NOW);
    trial.impersonal = true;
    trial.idle_only = true;
    trial.except = &relief->others;
    lift_from_counters(run, 1);
    bool fits = !queue_obstacle(trial.queue) && !trial_outlasts_window(&trial) &&
                trial_fits(&trial) && !lands_on_source(relief, trial, run_first_host(run));
    lift_from_counters(run, -1);
    return fits;
}

static void count_as_moved(struct relief *relief, const struct run *run, struct burden *burden)
{
    for (enum ladder gauge = 0; gauge < LADDERS; gauge++) {
        const struct pool *pool = host_gauged_pool(relief->engine, burden->host, gauge);
        double amount = (double)run_presumed_use(relief->engine, run, burden->host, gauge);
        relief->room[gauge] = MAX(relief->room[gauge] - amount, 0);
        burden->of[gauge] -= amount / (double)MAX(pool->capacity, 1);
    }
    relief->slots -= run->slots;
}

static void move(struct engine *engine, struct run *run)
{
    run->preemptions++;
    run_evict(engine, run, ENDING_REBALANCED, true);
    if (engine->steward)
        engine->steward->take_away(engine->steward, run);
    engine->relieved_ms = engine->now_ms;
}

static void relieve(struct relief *relief, struct burden *burden)
{
    VEC(struct run *) runs = {0};
    for (struct run *run = burden->host->led; run; run = run->host_next) {
        /* One that is slow to leave is still part of the load. */
        if (run->evicted && run->ending == ENDING_REBALANCED)
            count_as_moved(relief, run, burden);
        else
            VEC_PUSH(runs, run);
    }
    VEC_SORT(runs, compare_runs);
    VEC_EACH (run, runs) {
        if (!helps(relief, *run, burden) || !has_room_for(relief, *run, burden) ||
            !may_move(relief->engine, *run) || !could_restart(relief, *run))
            continue;
        count_as_moved(relief, *run, burden);
        move(relief->engine, *run);
    }
    VEC_FREE(runs);
}

static void add_room(struct relief *relief, const struct burden *burden)
{
    for (enum ladder gauge = 0; gauge < LADDERS; gauge++)
        relief->room[gauge] +=
            MAX(relief->terms->hot[gauge] - burden->of[gauge], 0) *
            (double)host_gauged_pool(relief->engine, burden->host, gauge)->capacity;
    relief->slots += MAX(pool_free(burden->host->pools[RESOURCE_SLOTS]), 0);
    bits_put(&relief->others, burden->host->index, false);
}

static void rebalance(struct engine *engine)
{
    struct relief relief = {engine, &engine->policy->rebalancing};
    VEC(struct burden) sources = {0};
    VEC_EACH (host, engine->hosts) {
        struct burden burden;
        bits_put(&relief.others, (*host)->index, true);
        if (!weigh_host(engine, *host, &burden))
            continue;
        bits_put(&relief.sources, (*host)->index, is_source(relief.terms, &burden));
        if (is_source(relief.terms, &burden))
            VEC_PUSH(sources, burden);
        else if (relief.terms->drains || is_cold(relief.terms, &burden))
            add_room(&relief, &burden);
    }
    if (sources.count && relief.room[LADDER_SLOTS] > 0) {
        qsort_r(sources.items, sources.count, sizeof *sources.items, compare_burdens,
                (void *)relief.terms);
        VEC_EACH (burden, sources)
            relieve(&relief, burden);
    }
    VEC_FREE(sources);
    bits_free(&relief.others);
    bits_free(&relief.sources);
}

int64_t rebalance_due_ms(const struct engine *engine)
{
    int64_t interval_ms = engine->policy->rebalancing.interval_ms;
    return interval_ms ? time_after(engine->rebalanced_ms, interval_ms) : NEVER_MS;
}

void rebalance_if_due(struct engine *engine)
{
    if (rebalance_due_ms(engine) > engine->now_ms)
        return;
    engine->rebalanced_ms = engine->now_ms;
    supply_refresh(engine);
    rebalance(engine);
}
