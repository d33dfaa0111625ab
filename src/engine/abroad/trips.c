/* trips.c - a forwarded element, from leaving until it ends or comes back. */
#include "engine/order/order.h"

static bool waits_there(const struct trip *trip)
{
    return state_in(trip->state, STATES_WAITING);
}

struct mark trip_mark(const struct run *run)
{
    return waits_there(run->trip) ? (struct mark){.state = STATE_RUNNING, .waits_abroad = true}
                                  : (struct mark){.state = run_shown_state(run)};
}

/* One that is held there, or has run, would gain nothing by coming back. */
static int64_t recall_ms(const struct run *run)
{
    int64_t patience_ms = job_queue(run->job)->policy->sending.patience_ms;
    bool matters = patience_ms && run_shown_state(run) == STATE_PENDING && !run->trip->recalled;
    return matters ? time_after(MAX(run->dispatch_ms, run->trip->reviewed_ms), patience_ms)
                   : NEVER_MS;
}

void trip_charge(struct engine *engine, struct run *run, int sign)
{
    const struct trip *trip = run->trip;
    struct outlet *outlet = trip->outlet;
    job_queue(run->job)->slots[run_shown_state(run)] += sign * run->slots;
    shares_forward(engine, run->share, sign * run->slots);
    outlet->unanswered += trip->job ? 0 : sign;
    if (trip->state == STATE_PENDING) {
        outlet->waiting_jobs += sign;
        outlet->waiting_tasks += sign * run->slots;
    }
    run->review.tie = (int64_t)run->attempt;
    if (sign < 0)
        heap_remove(&engine->reviews, &run->review);
    else if (recall_ms(run) != NEVER_MS)
        heap_add(&engine->reviews, &run->review, recall_ms(run));
}

struct run *engine_restore_trip(struct engine *engine, struct job *job, const struct run *stored,
                                const struct trip *trip)
{
    /* Its first host is NULL, for whoever asks without counting its holdings. */
    struct run *run = xcalloc(1, sizeof *run + sizeof *run->holdings);
    *run = *stored;
    run->job = job;
    run->holdings = (struct holding *)(run + 1);
    run->slots = stored->slots ? stored->slots : job->shape->tasks;
    run->exit_code = NO_EXIT_CODE;
    run->trip = memcpy(xcalloc(1, sizeof *trip), trip, sizeof *trip);
    map_put(&engine->runs, run->attempt, run);
    DL_APPEND2(job->runs, run, job_prev, job_next);
    run_enter_state(engine, run, run->state);
    return run;
}

void trip_begin(struct engine *engine, struct job *job, struct outlet *outlet)
{
    struct run fresh = {
        .attempt = ++engine->last_attempt,
        .position = job_first_pending(job),
        .state = STATE_RUNNING,
        .dispatch_ms = engine->now_ms,
        .state_since_ms = engine->now_ms,
    };
    struct run *run = engine_restore_trip(engine, job, &fresh, &(struct trip){outlet});
    if (job->standing)
        run_take_over_setback(engine, run);
    shares_note_served(engine, run->share);
    run_record(engine, run, (struct job_event){EVENT_FORWARDED, .comment = outlet->name});
    run_note_change(engine, run, true);
    job_refresh(engine, job);
}

void trip_recall(struct engine *engine, struct run *run)
{
    if (!run->trip || !waits_there(run->trip))
        return;
    run->trip->recalled = true;
    run_note_change(engine, run, true);
}

static bool has_another_place(struct engine *engine, struct job *job)
{
    struct arena arena = {0};
    bool has =
        job_queue(job)->outlets.count > 1 || !engine_why_impossible(engine, job, &arena).count;
    arena_free(&arena);
    return has;
}

/* With nowhere else to go, it would only lose its place there. */
void trip_review(struct engine *engine, struct run *run)
{
    run->trip->reviewed_ms = engine->now_ms;
    if (has_another_place(engine, run->job))
        trip_recall(engine, run);
    else
        heap_add(&engine->reviews, &run->review, recall_ms(run));
}

static void take_state(struct engine *engine, struct run *run, const struct trip_news *news)
{
    run_leave_state(engine, run);
    run->trip->job = news->job;
    run->trip->state = news->state;
    run->slots = news->slots ? news->slots : run->job->shape->tasks;
    run_enter_state(engine, run, run->state);
    run_note_change(engine, run, false);
    engine->pass_due = true;
}

static void note_acceptance(struct engine *engine, struct run *run, job_id job)
{
    take_state(engine, run, &(struct trip_news){job, STATE_PENDING});
    run_record(engine, run,
               (struct job_event){EVENT_ACCEPTED,
                                  .comment = arena_printf(&engine->changes.memory, "%lu", job)});
}

static enum event_kind event_for(enum job_state before, enum job_state after)
{
    if (state_in(before, STATES_WAITING) != state_in(after, STATES_WAITING))
        return state_in(after, STATES_WAITING) ? EVENT_REQUEUED : EVENT_DISPATCHED;
    if (after == STATE_PENDING || after == STATE_RUNNING)
        return EVENT_RESUMED;
    return EVENT_SUSPENDED_THERE;
}

void engine_trip_reported(struct engine *engine, struct run *run, const struct trip_news *news)
{
    struct trip *trip = run->trip;
    if (!trip->job)
        note_acceptance(engine, run, news->job);
    enum job_state before = run_shown_state(run);
    if (news->state != trip->state)
        take_state(engine, run, news);
    if (run_shown_state(run) != before) {
        struct job_event event = {event_for(before, run_shown_state(run))};
        event.time_ms = event.kind == EVENT_DISPATCHED ? news->dispatch_ms : 0;
        event.comment = event.kind == EVENT_DISPATCHED ? NULL : trip->outlet->name;
        run_record(engine, run, event);
    }
    if (news->start_ms == run->start_ms)
        return;
    run->start_ms = news->start_ms;
    run_note_change(engine, run, false);
    if (run->start_ms)
        run_record(engine, run, (struct job_event){EVENT_STARTED, .time_ms = run->start_ms});
}

void engine_trip_returned(struct engine *engine, struct run *run, const char *why, bool spurned)
{
    struct job *job = run->job;
    run->start_ms = 0;
    if (run->ending != ENDING_NATURAL) {
        run_end_now(engine, run);
        return;
    }
    /* Only refusals earn a longer rest each time. */
    if (run->trip->recalled && !job_is_resting(engine, job))
        job_forget_spurning(job);
    if (spurned)
        job_note_spurning(engine, job, run->trip->outlet, why);
    const char *account =
        arena_printf(&engine->changes.memory, "back from %s: %s", run->trip->outlet->name, why);
    run_requeue(engine, run, &(struct sequel){.why = account});
    job_refile(engine, job);
}

void engine_trip_lost(struct engine *engine, struct run *run)
{
    run_record(engine, run,
               (struct job_event){EVENT_HOST_LOST, .comment = run->trip->outlet->name});
    if (run->ending == ENDING_NATURAL) {
        run->ending = ENDING_LOST;
        run->requeues = run->job->rerunnable;
    }
    run_end_now(engine, run);
}

void trip_destroy(struct trip *trip)
{
    if (!trip)
        return;
    buffer_free(&trip->note);
    free(trip->excuse);
    free(trip);
}
