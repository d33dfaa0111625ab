/* charges.c - every account that an attempt is entered in. */
#include "engine/decide/decide.h"

int64_t run_ran_ms(const struct run *run, int64_t now_ms)
{
    int64_t until_ms = run->state == STATE_RUNNING ? now_ms : run->state_since_ms;
    return MAX(until_ms - run->dispatch_ms - run->paused_ms, 0);
}

void run_bind(struct engine *engine, struct run *run)
{
    EACH (holding, run->holdings, run->holding_count)
        holding_bind(engine, holding);
}

/* Of attempts whose ends nobody knows, the oldest is expected to end first. */
static void expect_end(struct engine *engine, struct run *run)
{
    int64_t natural_ms = run->state == STATE_RUNNING
                             ? time_after(run->dispatch_ms + run->paused_ms, run->expected_ms)
                             : NEVER_MS;
    int64_t deadline_ms = run->deadline_ms ? run->deadline_ms : NEVER_MS;
    int64_t end_ms = run->evicted ? run->state_since_ms : MIN(natural_ms, deadline_ms);
    run->deadline.tie = (int64_t)run->attempt;
    run->expected_end_ms = end_ms < UNKNOWN_MS ? end_ms : UNKNOWN_MS + (int64_t)run->attempt;
    if (run->expected_ms < run->job->run_limit_ms)
        deadline_ms = MIN(deadline_ms, natural_ms);
    if (!run->evicted && deadline_ms != NEVER_MS)
        heap_add(&engine->deadlines, &run->deadline, deadline_ms);
}

/* An evicted attempt counts against no limit. It stays in its queue's demand, or the queue would
 * seem to deserve less for as long as the attempt takes to go. */
static void charge_meters(const struct run *run, int sign)
{
    struct meters meters = run->job->party->lineup->meters;
    size_t field = run->state == STATE_RUNNING ? USE_FIELD(running) : USE_FIELD(suspended);
    EACH (meter, meters.items, meters.count) {
        if ((*meter)->limit->measure == MEASURE_STARTED_SIZE)
            (*meter)->use.running += run->evicted ? 0 : sign * run_size(run, (*meter)->limit->size);
        else if (!run->evicted)
            meter_charge(*meter, run->holdings, run->holding_count, field, sign);
        else if ((*meter)->limit->reason == REASON_QUOTA)
            (*meter)->waiting += sign * meter_need(*meter, run->job->shape);
    }
}

static void expect_review(struct engine *engine, struct run *run)
{
    int64_t review_ms = run_next_review_ms(engine, run);
    run->review.tie = (int64_t)run->attempt;
    if (review_ms != NEVER_MS)
        heap_add(&engine->reviews, &run->review, review_ms);
}

void run_charge(struct engine *engine, struct run *run, int sign)
{
    run->party = run->job->party;
    run->lineup = run->party->lineup;
    run->share = run->lineup->share;
    if (run->trip) {
        trip_charge(engine, run, sign);
        return;
    }
    if (sign > 0 && engine->supply->counts_equivalents)
        run->equivalents = job_equivalents(engine, run->job);
    if (sign > 0)
        expect_end(engine, run);
    else
        heap_remove(&engine->deadlines, &run->deadline);
    if (sign < 0)
        heap_remove(&engine->reviews, &run->review);
    else if (run->job->shape->lapses || run->party->advance ||
             run->party->queue->policy->extension.base_ms)
        expect_review(engine, run);
    job_queue(run->job)->slots[run->state] += sign * run->slots;
    pools_charge(engine, run, sign);
    charge_meters(run, sign);
    guarantees_charge(engine, run, sign);
    shares_charge(engine, run, sign);
}
