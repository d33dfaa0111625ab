/* runs.c - attempts: from dispatch, through suspension, to their end. */
#include "engine/order/order.h"

/* Long enough that a broken host does not spin, and short enough that a mended one is used. */
#define FAILED_LAUNCH_REST_MS (5 * SECOND_MS)

struct run *engine_find_run(const struct engine *engine, uint64_t attempt)
{
    return map_get(&engine->runs, attempt);
}

void run_note_change(struct engine *engine, struct run *run, bool wish_changed)
{
    run->wish_changed |= wish_changed;
    if (run->changed)
        return;
    run->changed = true;
    engine_pin(run->job);
    VEC_PUSH(engine->changes.runs, run);
}

void run_record(struct engine *engine, const struct run *run, struct job_event event)
{
    event.job = run->job->id;
    event.first = run->position;
    event.count = 1;
    event.state = run_shown_state(run);
    engine_record(engine, event);
}

void run_enter_state(struct engine *engine, struct run *run, enum job_state state)
{
    run->state = state;
    run->halted &= state != STATE_RUNNING;
    run_charge(engine, run, 1);
    if (state == STATE_SUSPENDED)
        DL_APPEND2(job_queue(run->job)->suspended, run, paused_prev, paused_next);
    job_set_mark(engine, run->job, run->position,
                 run->trip ? trip_mark(run) : (struct mark){.state = state});
    engine->version++;
}

void run_leave_state(struct engine *engine, struct run *run)
{
    int64_t spent_ms = MAX(engine->now_ms - run->state_since_ms, 0);
    run_charge(engine, run, -1);
    if (run->trip)
        return;
    if (run->state == STATE_SUSPENDED)
        DL_DELETE2(job_queue(run->job)->suspended, run, paused_prev, paused_next);
    if (run->state == STATE_RUNNING)
        accounts_note_stretch(engine, run);
    else
        run->paused_ms += spent_ms;
    if (run->state == STATE_SUSPENDED && run->preempted_by.job)
        run->preempted_ms += spent_ms;
    run->state_since_ms = engine->now_ms;
}

void run_set_state(struct engine *engine, struct run *run, enum job_state state)
{
    run_leave_state(engine, run);
    run_enter_state(engine, run, state);
    run_note_change(engine, run, true);
}

static void install(struct engine *engine, struct run *run)
{
    INVARIANT(run->holding_count);
    run->slots += run_amount(run, RESOURCE_SLOTS);
    run->exit_code = NO_EXIT_CODE;
    run->expected_ms = job_expected_ms(run->job);
    map_put(&engine->runs, run->attempt, run);
    map_prefetch(&engine->runs, run->attempt + 1);
    DL_APPEND2(run->job->runs, run, job_prev, job_next);
    DL_APPEND2(run_first_host(run)->led, run, host_prev, host_next);
    DL_APPEND2(job_queue(run->job)->runs, run, queue_prev, queue_next);
    run_enter_state(engine, run, run->state);
}

/* The holdings lie behind the run, in the same block. */
static struct run *allocate(size_t holding_count)
{
    return xcalloc(1, sizeof(struct run) + holding_count * sizeof(struct holding));
}

static void note_start_on_hosts(const struct engine *engine, const struct run *run)
{
    EACH (holding, run->holdings, run->holding_count)
        holding->host->last_start_ms = engine->now_ms;
    gauges_note_start(engine, run);
}

struct run *run_dispatch(struct engine *engine, struct job *job, const struct grant *grant)
{
    struct run *run = allocate(grant->holding_count);
    *run = (struct run){
        .attempt = ++engine->last_attempt,
        .job = job,
        .position = grant->position ? *grant->position : job_first_pending(job),
        .state = STATE_RUNNING,
        .holdings = memcpy(run + 1, grant->holdings, grant->holding_count * sizeof *run->holdings),
        .holding_count = grant->holding_count,
        .boot_id = grant->holdings->host->boot_id,
        .dispatch_ms = engine->now_ms,
        .state_since_ms = engine->now_ms,
        .backfilled = grant->backfilled,
        .choice = grant->choice,
        .deadline_ms = grant->deadline_ms,
    };
    if (grant->pick_count)
        run_keep_picks(engine, run, grant->picks, grant->pick_count);
    if (job->standing)
        run_take_over_setback(engine, run);
    note_start_on_hosts(engine, run);
    install(engine, run);
    job_queue(job)->head->backfills += run->backfilled;
    shares_note_served(engine, job->party->lineup->share);
    if (run_lacks_room(run))
        run_await_room(engine, run);
    run_record(engine, run, (struct job_event){.kind = EVENT_DISPATCHED});
    run_note_change(engine, run, true);
    job_refresh(engine, job);
    return run;
}

static void restore_holdings(struct engine *engine, struct run *run,
                             const struct stored_holding *holdings, size_t count)
{
    VEC(struct pick) picks = {0};
    EACH (stored, holdings, count) {
        struct host *host = engine_host(engine, stored->host);
        bool processors = text_equal(stored->resource, RESOURCE_NAME(RESOURCE_CPUS));
        bool memory = text_equal(stored->resource, NUMA_MEMORY);
        struct pick pick = {host,
                            stored->resource,
                            stored->variable,
                            stored->units,
                            stored->unit_count,
                            stored->unit_count,
                            memory && stored->amount};
        if (processors || memory)
            pick.held = memory ? 0 : MIN((size_t)stored->amount, pick.count);
        run->holdings[run->holding_count++] =
            (struct holding){host, engine_name(engine, stored->resource), stored->amount};
        if (pick.count)
            VEC_PUSH(picks, pick);
    }
    if (picks.count)
        run_keep_picks(engine, run, picks.items, picks.count);
    VEC_FREE(picks);
}

struct run *engine_restore_run(struct engine *engine, struct job *job, const struct run *stored,
                               const struct stored_holding *holdings, size_t holding_count)
{
    INVARIANT(state_in(stored->state, STATES_STARTED));
    INVARIANT(stored->position < indices_count(&job->indices));
    struct run *run = allocate(holding_count);
    *run = *stored;
    run->job = job;
    run->restored = true;
    run->boot_id = engine_name(engine, stored->boot_id);
    run->holdings = (struct holding *)(run + 1);
    restore_holdings(engine, run, holdings, holding_count);
    run_bind(engine, run);
    install(engine, run);
    /* Whether it had to wait is not stored. The next pass finds out. */
    if (!run->start_ms)
        run_await_room(engine, run);
    return run;
}

enum wish engine_wish(const struct run *run)
{
    if (run->ending != ENDING_NATURAL)
        return WISH_END;
    if (run->state == STATE_RUNNING)
        return run->awaits_room && !run->start_ms ? WISH_STOP : WISH_RUN;
    /* A parallel job's launcher has to hear of a stop in order to pass it on. */
    return run->preempted_by.job || run->slots > 1 ? WISH_WARN_AND_STOP : WISH_STOP;
}

void engine_repeat_wish(struct engine *engine, struct run *run)
{
    run_note_change(engine, run, true);
}

void engine_run_started(struct engine *engine, struct run *run, int64_t start_ms)
{
    if (run->start_ms)
        return;
    run->start_ms = MAX(start_ms, MAX(run->dispatch_ms, 1));
    run_record(engine, run, (struct job_event){.kind = EVENT_STARTED, .time_ms = run->start_ms});
    run_note_change(engine, run, false);
    run_end_move(engine, run);
    uint64_t keepsake = run->job->shape->request.keepsake;
    EACH (holding, run->holdings, keepsake ? run->holding_count : 0)
        if (holding->number == RESOURCE_SLOTS)
            host_gain_keepsake(holding->host, keepsake);
}

void engine_run_halted(struct run *run, bool halted)
{
    run->halted = halted && run->state != STATE_RUNNING;
}

void run_dismiss(struct engine *engine, struct run *run, struct mark mark, struct job_event event)
{
    struct job *job = run->job;
    shares_note_end(engine, run);
    run_leave_state(engine, run);
    map_remove(&engine->runs, run->attempt);
    DL_DELETE2(job->runs, run, job_prev, job_next);
    if (!run->trip) {
        DL_DELETE2(run_first_host(run)->led, run, host_prev, host_next);
        DL_DELETE2(job_queue(job)->runs, run, queue_prev, queue_next);
    }
    run->state = mark.state;
    job_set_mark(engine, job, run->position, mark);
    run_record(engine, run, event);
    run_note_change(engine, run, false);
    job_refresh(engine, job);
    engine_gained(engine);
}

static bool succeeded(const struct run *run)
{
    if (run->ending == ENDING_NATURAL || (run->ending == ENDING_RUN_LIMIT && !run->evicted))
        return run->exit_code == 0 || run->counts_as_done;
    return run->counts_as_done;
}

/* Three chains of records, a step of each at a time. */
static void prefetch_for_end(const struct engine *engine, const struct run *run)
{
    const struct job *job = run->job;
    map_prefetch(&engine->runs, run->attempt);
    map_prefetch(&engine->jobs, job->id);
    PREFETCH(job->shape);
    PREFETCH(&job->prev->next);
    if (job->next)
        PREFETCH(&job->next->prev);
    EACH (holding, run->holdings, run->holding_count)
        if (holding->number == RESOURCE_SLOTS)
            host_prefetch_tenants(holding->host);
    const struct lineup *lineup = run->lineup;
    EACH (meter, lineup->meters.items, lineup->meters.count)
        PREFETCH(*meter);
    if (lineup->share)
        share_prefetch_ledger(lineup->share);
}

void run_prefetch(const struct engine *engine, const struct run *run)
{
    prefetch(run, sizeof *run + 3 * sizeof *run->holdings);
    PREFETCH(run->job);
    PREFETCH(run->party);
    lineup_prefetch(run->lineup);
    if (run->share)
        PREFETCH(run->share);
    EACH (holding, run->holdings, run->holding_count)
        if (holding->number == RESOURCE_SLOTS)
            host_prefetch(holding->host);
    const struct run *neighbours[] = {run->host_prev, run->host_next, run->queue_prev,
                                      run->queue_next};
    EACH (other, neighbours, ARRAY_LEN(neighbours))
        if (*other)
            prefetch(&(*other)->host_prev, 4 * sizeof *other);
    prefetch_for_end(engine, run);
}

void engine_run_ended(struct engine *engine, struct run *run, const struct outcome *outcome)
{
    run_prefetch(engine, run);
    /* The host knows best: a job that ended by itself just before the kill reached it keeps its
     * own result, unless a person wants it run again. */
    bool asked = run->ending == ENDING_OWNER_REQUEUED || run->ending == ENDING_ADMIN_REQUEUED;
    bool requeues = run->requeues &&
                    (asked || outcome->ending == run->ending || outcome->ending == ENDING_LOST);
    struct sequel sequel = run->ending == ENDING_NATURAL ? outcome->sequel : (struct sequel){0};
    run->counts_as_done |= sequel.kind == SEQUEL_SUCCESS;
    run->ending = outcome->ending;
    run->exit_code = outcome->exit_code;
    run->end_ms = MAX(outcome->end_ms, MAX(run->start_ms, run->dispatch_ms));
    if (requeues || sequel.kind >= SEQUEL_REQUEUE) {
        run_requeue(engine, run, &sequel);
        return;
    }
    if (!run->trip && (run->ending == ENDING_NATURAL || run->ending == ENDING_RUN_LIMIT))
        adaptive_learn(engine, run);
    struct mark mark = {
        .state = succeeded(run) ? STATE_DONE : STATE_FAILED,
        .has_exit_code = run->exit_code != NO_EXIT_CODE,
        .failed_afterwards = outcome->failed_afterwards,
        .exit_code = (uint8_t)run->exit_code,
    };
    run_dismiss(engine, run, mark,
                (struct job_event){
                    .kind = EVENT_FINISHED, .time_ms = run->end_ms, .signal = run->exit_code});
}

void run_end_now(struct engine *engine, struct run *run)
{
    engine_run_ended(engine, run, &(struct outcome){run->ending, NO_EXIT_CODE, engine->now_ms});
}

void engine_run_broken(struct engine *engine, struct run *run, const struct host *failed)
{
    run_record(engine, run, (struct job_event){EVENT_HOST_LOST, .comment = failed->name});
    if (run->ending != ENDING_NATURAL)
        return;
    run->ending = ENDING_LOST;
    run->requeues = run->job->rerunnable;
    run_note_change(engine, run, true);
}

void engine_run_refused(struct engine *engine, struct run *run, const char *why)
{
    struct host *host = run_first_host(run);
    host->failing_until_ms = engine->now_ms + FAILED_LAUNCH_REST_MS;
    engine_retry_at(engine, host->failing_until_ms);
    replace_string(&host->failure, why);
    if (run->ending == ENDING_NATURAL)
        run_requeue(engine, run, &(struct sequel){.why = why});
    else
        run_end_now(engine, run);
}

void run_destroy(struct run *run)
{
    buffer_free(&run->note);
    trip_destroy(run->trip);
    free(run->picks);
    free(run);
}
