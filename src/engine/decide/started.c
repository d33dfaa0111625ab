/* started.c - what becomes of started attempts: run windows, deadlines, and resuming. */
#include "engine/decide/decide.h"

void queue_follow_run_window(struct engine *engine, struct queue *queue)
{
    if (!queue->outside_run_windows || !queue->slots[STATE_RUNNING])
        return;
    for (struct run *run = queue->runs; run; run = run->queue_next) {
        if (!run_is_at_work(run) || run->shielded)
            continue;
        if (queue->policy->killed_by_window) {
            run_evict(engine, run, ENDING_WINDOW, false);
            continue;
        }
        run_set_state(engine, run, STATE_SUSPENDED);
        run_record(engine, run, (struct job_event){.kind = EVENT_WINDOW_CLOSED});
        engine_gained(engine);
    }
}

/* The reservation that it was let in ahead of may have moved or gone. */
static const struct reservation *next_claimant(struct engine *engine, const struct run *run,
                                               int64_t *time_ms)
{
    struct trial trial = trial_for(engine, run->job, OUTLOOK_NOW);
    const struct reservation *first = NULL;
    trial.backfills = true;
    *time_ms = UNKNOWN_MS;
    EACH (holding, run->holdings, run->holding_count) {
        EACH (booking, holding->pool ? holding->pool->bookings.items : NULL,
              holding->pool ? holding->pool->bookings.count : 0) {
            int64_t met_ms = trial_meets_ms(&trial, booking->reservation, engine->now_ms);
            if (met_ms < *time_ms && booking->reservation->start_ms < UNKNOWN_MS) {
                first = booking->reservation;
                *time_ms = met_ms;
            }
        }
    }
    return first;
}

static void meet_deadline(struct engine *engine, struct run *run)
{
    int64_t time_ms;
    const struct reservation *claimant =
        run->ending == ENDING_NATURAL ? next_claimant(engine, run, &time_ms) : NULL;
    if (claimant && time_ms <= engine->now_ms) {
        run_preempt(engine, run, LIFT_EVICT,
                    claimant->job ? job_next_name(claimant->job) : (struct element_name){0});
        return;
    }
    run_charge(engine, run, -1);
    run->deadline_ms = claimant ? time_ms : 0;
    run_charge(engine, run, 1);
    run_note_change(engine, run, false);
}

void runs_meet_deadlines(struct engine *engine)
{
    for (struct heap_node *due; (due = first_due(&engine->deadlines, engine->now_ms));) {
        struct run *run = CONTAINER_OF(due, struct run, deadline);
        engine_gained(engine);
        if (run->deadline_ms == due->key) {
            meet_deadline(engine, run);
            continue;
        }
        /* It has outrun its estimate. */
        run_charge(engine, run, -1);
        run->expected_ms = run->job->run_limit_ms;
        run_charge(engine, run, 1);
    }
}

static bool paused_first(const struct run *run, const struct run *other)
{
    return run->state_since_ms != other->state_since_ms
               ? run->state_since_ms < other->state_since_ms
               : run->attempt < other->attempt;
}

/* Jobs that give way above a soft limit may borrow from each other, and then neither is first. */
static bool resumes_before(const struct party *party, const struct party *other)
{
    return party_borrows_from(party, other) && !party_borrows_from(other, party);
}

/* A paused attempt keeps its room from all who may not preempt it. Where a change of policy has
 * left more paused than the pool holds, that would have them wait for each other for ever. */
static bool keeps_room_from(const struct pool *pool, const struct run *other, const struct run *run)
{
    const struct party *own = run->job->party;
    if (other->evicted || resumes_before(other->job->party, own))
        return true;
    if (resumes_before(own, other->job->party) || pool->suspended > pool->capacity)
        return false;
    return other->state == STATE_STOPPED || paused_first(other, run);
}

int64_t pool_room_to_resume(const struct pool *pool, const struct run *run)
{
    int64_t room = pool->capacity - pool->running;
    VEC_EACH (tenant, pool->tenants)
        if (tenant->run->state != STATE_RUNNING && keeps_room_from(pool, tenant->run, run))
            room -= tenant->amount;
    return room;
}

const struct holding *run_short_holding(const struct run *run)
{
    bool exclusive = job_request(run->job)->exclusive;
    EACH (holding, run->holdings, run->holding_count) {
        const struct pool *pool = holding->pool;
        if (!pool || pool_stays_held(pool))
            continue;
        int64_t need = pool->shared || exclusive
                           ? holdings_in(run->holdings, run->holding_count, pool)
                           : holding->amount;
        if (pool->capacity - pool->running < need || pool_room_to_resume(pool, run) < need)
            return holding;
    }
    return NULL;
}

/* A limit that has been lowered below the attempt's own size still lets it run alone. */
const struct meter *run_full_meter(const struct run *run, const struct host **host)
{
    struct meters meters = run->job->party->lineup->meters;
    EACH (meter, meters.items, meters.count) {
        if (!(*meter)->spares_suspended)
            continue;
        *host = NULL;
        meter_charge(*meter, run->holdings, run->holding_count, USE_FIELD(claimed), 1);
        EACH (holding, run->holdings, run->holding_count) {
            struct use use = meter_read(*meter, holding->host);
            if (use.claimed && use.running &&
                use.running + use.claimed > meter_cap(*meter, holding->host, false))
                *host = holding->host;
        }
        meter_charge(*meter, run->holdings, run->holding_count, USE_FIELD(claimed), -1);
        if (*host)
            return *meter;
    }
    return NULL;
}

static bool uses_or_resumes_first(const struct pool *pool, const struct run *other,
                                  const struct run *run)
{
    return other->state == STATE_RUNNING || other->evicted ||
           resumes_before(other->job->party, run->job->party);
}

struct clash run_units_in_use(const struct run *run)
{
    return run->picks ? run_find_clash(run, uses_or_resumes_first) : (struct clash){0};
}

const struct host *run_host_of_other_user(const struct engine *engine, const struct run *run)
{
    EACH (holding, run->holdings, engine->policy->one_user_per_host ? run->holding_count : 0) {
        if (holding->number != RESOURCE_SLOTS)
            continue;
        VEC_EACH (tenant, holding->pool->tenants)
            if (tenant->run->state == STATE_RUNNING &&
                !text_equal(tenant->run->party->charge.user, run->party->charge.user))
                return holding->host;
    }
    return NULL;
}

bool run_may_resume(const struct engine *engine, const struct run *run)
{
    const struct host *host;
    return run->ending == ENDING_NATURAL && run_first_host(run)->connected &&
           !run_short_holding(run) && !run_full_meter(run, &host) && !run_units_in_use(run).other &&
           !run_host_of_other_user(engine, run) && !run_load_obstacle(engine, run).code;
}

void queue_resume_runs(struct engine *engine, struct queue *queue)
{
    struct run *run;
    struct run *following;
    DL_FOREACH_SAFE2 (queue->outside_run_windows ? NULL : queue->suspended, run, following,
                      paused_next) {
        if (!run_may_resume(engine, run))
            continue;
        const struct run *lingerer = run_awaited_halt(run);
        if (lingerer) {
            VEC_PUSH(engine->awaited_halts, lingerer->attempt);
            continue;
        }
        run_resume(engine, run);
        /* As with a start, another queue may now have something to reclaim. */
        engine->pass_due |= queue->branch != NULL;
    }
}
