/* reviews.c - attempts that have reached a set time: the end of their reservation, of a lease on
 * some amount, or of a run limit that may be extended. */
#include "engine/decide/decide.h"

/* Of each queue, the oldest. */
enum {
    MOST_JOBS_ASKED = 100
};

static int64_t next_extension_ms(const struct run *run, int64_t ran_ms)
{
    const struct extension *extension = &job_queue(run->job)->policy->extension;
    if (!extension->base_ms || run->shielded)
        return NEVER_MS;
    if (run->last_run_ms)
        return run->last_run_ms;
    if (ran_ms < extension->base_ms)
        return extension->base_ms;
    return ran_ms + extension->step_ms - (ran_ms - extension->base_ms) % extension->step_ms;
}

/* When the reservation that it names ends it, or NEVER_MS. */
static int64_t run_reservation_end_ms(const struct engine *engine, const struct run *run)
{
    const struct reservation *reservation = run->job->party->advance;
    if (!reservation || reservation->advance->outlived)
        return NEVER_MS;
    int64_t end_ms = reservation_next(engine, reservation, false, run->dispatch_ms);
    /* It was forced to start at another time, or has been given the reservation since. */
    return end_ms > run->dispatch_ms ? end_ms : NEVER_MS;
}

int64_t run_next_review_ms(const struct engine *engine, const struct run *run)
{
    if (run->ending != ENDING_NATURAL)
        return NEVER_MS;
    int64_t review_ms = run_reservation_end_ms(engine, run);
    if (run->state != STATE_RUNNING)
        return review_ms;
    int64_t ran_ms = run_ran_ms(run, engine->now_ms);
    int64_t own_ms = MIN(run_next_lapse_ms(run, ran_ms), next_extension_ms(run, ran_ms));
    return MIN(review_ms, time_after(run->dispatch_ms + run->paused_ms, own_ms));
}

static void lift_overdue(const struct trial *trial, const struct queue *queue, bool lifted)
{
    for (struct run *run = queue->runs; run; run = run->queue_next)
        if (run->state == STATE_RUNNING && !run->shielded &&
            run_ran_ms(run, trial->engine->now_ms) >= queue->policy->extension.base_ms)
            victim_lift(trial, &(struct victim){run, LIFT_EVICT}, lifted);
}

/* Whether the plan would be short without what the attempt holds, given those that will go. */
static bool plan_needs(const struct plan *plan, const struct run *run)
{
    VEC_EACH (claim, plan->claims) {
        int64_t coming = pool_free(claim->pool);
        VEC_EACH (tenant, claim->pool->tenants)
            coming += tenant->run->last_run_ms || tenant->run->evicted ? tenant->amount : 0;
        if (holdings_in(run->holdings, run->holding_count, claim->pool) && claim->amount > coming)
            return true;
    }
    return false;
}

static bool is_wanted_by(struct engine *engine, struct job *job, const struct run *run)
{
    struct trial trial = trial_for(engine, job, OUTLOOK_NOW);
    struct queue lifter = *trial.queue;
    lifter.preempts = true; /* The shortcuts would otherwise count only free room. */
    trial.queue = &lifter;
    trial.lifting = true;
    bits_fill(&engine->plan->touched, false);
    lift_overdue(&trial, job_queue(run->job), true);
    bool fits = trial_fits(&trial);
    lift_overdue(&trial, job_queue(run->job), false);
    return fits && plan_needs(engine->plan, run);
}

static bool is_wanted(struct engine *engine, const struct run *run)
{
    supply_refresh(engine);
    VEC_EACH (each, engine->queues_by_priority) {
        const struct queue *queue = *each;
        size_t asked = 0;
        if (queue->policy->priority < job_queue(run->job)->policy->priority)
            break;
        for (struct job *job = queue_obstacle(queue) ? NULL : queue->jobs;
             job && asked < MOST_JOBS_ASKED; job = job->next) {
            bool ready = job->bucket || job->reservation;
            asked += ready;
            if (ready && is_wanted_by(engine, job, run))
                return true;
        }
    }
    return false;
}

static void review_extension(struct engine *engine, struct run *run)
{
    const struct extension *extension = &job_queue(run->job)->policy->extension;
    int64_t ran_ms = run_ran_ms(run, engine->now_ms);
    if (!run->last_run_ms && is_wanted(engine, run))
        run->last_run_ms = ran_ms + extension->grace_ms;
    if (run->last_run_ms && run->last_run_ms <= ran_ms)
        run_evict(engine, run, ENDING_RUN_LIMIT, extension->requeues);
}

static bool extension_is_due(const struct engine *engine, const struct run *run)
{
    const struct extension *extension = &job_queue(run->job)->policy->extension;
    return extension->base_ms && run->state == STATE_RUNNING && !run->shielded &&
           run_ran_ms(run, engine->now_ms) >= extension->base_ms;
}

void engine_close_reservation(struct engine *engine, const char *name)
{
    VEC_EACH (queue, engine->queues)
        for (struct run *run = (*queue)->runs; run; run = run->queue_next)
            if (text_equal(run->party->charge.reservation, name) && run->ending == ENDING_NATURAL &&
                run_reservation_end_ms(engine, run) != NEVER_MS)
                run_evict(engine, run, ENDING_DEADLINE, false);
}

void runs_review(struct engine *engine)
{
    for (struct heap_node *due; (due = first_due(&engine->reviews, engine->now_ms));) {
        struct run *run = CONTAINER_OF(due, struct run, review);
        heap_remove(&engine->reviews, due);
        if (run->ending != ENDING_NATURAL)
            continue;
        if (run->trip) {
            trip_review(engine, run);
            continue;
        }
        if (run_reservation_end_ms(engine, run) <= engine->now_ms)
            run_evict(engine, run, ENDING_DEADLINE, false);
        else if (extension_is_due(engine, run))
            review_extension(engine, run);
        run_shed_lapsed(engine, run);
    }
}
