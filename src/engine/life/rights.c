/* rights.c - what a waiting job may do at present, and when time will change that. */
#include "engine/order/order.h"

int64_t job_guard(const struct job *job, enum guard guard)
{
    const struct application_profile *profile = job->party->profile;
    return profile && profile->guards[guard] ? profile->guards[guard]
                                             : job_queue(job)->policy->guards[guard];
}

int64_t job_expected_ms(const struct job *job)
{
    const struct application_profile *profile = job->party->profile;
    const int64_t estimates[] = {job->estimate_ms, profile ? profile->estimate_ms : 0,
                                 job_queue(job)->policy->estimate_ms};
    EACH (estimate, estimates, ARRAY_LEN(estimates))
        if (*estimate)
            return MIN(*estimate, job->run_limit_ms);
    return job->run_limit_ms;
}

int64_t job_least_gap_ms(struct job *job)
{
    const struct setback *setback = job->standing && job->counts[STATE_PENDING]
                                        ? job_setback(job, job_first_pending(job))
                                        : NULL;
    if (setback && (guard_is_reached(setback->preemptions, job_guard(job, GUARD_MOST_TIMES)) ||
                    guard_is_reached(setback->preempted_ms, job_guard(job, GUARD_MOST_TOTAL_MS))))
        return NEVER_MS;
    return MAX(job_queue(job)->policy->interruptible_ms, job_guard(job, GUARD_LEAST_STRETCH_MS));
}

int64_t job_after_delay(const struct job *job, int64_t delay_ms)
{
    return delay_ms ? time_after(job->submit_ms, delay_ms) : 0;
}

static int64_t starts_from_ms(const struct job *job)
{
    return job_after_delay(job, job_queue(job)->policy->new_job_delay_ms);
}

/* When the reservation that it names next stands, or stops standing. */
static int64_t reservation_edge_ms(const struct engine *engine, const struct job *job, bool stands)
{
    const struct reservation *advance = job->party->advance;
    return advance ? reservation_next(engine, advance, stands, engine->now_ms) : NEVER_MS;
}

static enum reason_code reservation_obstacle(const struct engine *engine, const struct job *job)
{
    int64_t stands_ms = reservation_edge_ms(engine, job, true);
    if (stands_ms == NEVER_MS)
        return REASON_RESERVATION_GONE;
    return stands_ms > engine->now_ms ? REASON_RESERVATION_CLOSED : REASON_NONE;
}

static int64_t reserves_from_ms(const struct job *job)
{
    const struct reserving *reserving = &job_queue(job)->policy->reserving;
    if (!reserving->depth || (reserving->parallel_only && job->shape->tasks == 1) ||
        (job->party->flags & FLAG_NO_RESERVATION))
        return NEVER_MS;
    int64_t own_ms = job->standing ? job->standing->timing.reserve_ms : 0;
    int64_t from_ms = own_ms ? own_ms : job_after_delay(job, reserving->delay_ms);
    return job->standing ? MAX(from_ms, job->standing->rests_until_ms) : from_ms;
}

static int64_t preempts_from_ms(const struct job *job)
{
    const struct queue *queue = job_queue(job);
    if (queue->policy->preempts_within == WITHIN_BY_FLAGS && !(job->party->flags & FLAG_PREEMPTS))
        return NEVER_MS;
    return queue->preempts ? job_after_delay(job, job_guard(job, GUARD_DELAY_MS)) : NEVER_MS;
}

int64_t job_reserves_until_ms(const struct job *job)
{
    int64_t most_ms = job_queue(job)->policy->reserving.most_ms;
    return job->reservation && most_ms ? time_after(job->reservation->made_ms, most_ms) : NEVER_MS;
}

enum reason_code job_obstacle(const struct engine *engine, const struct job *job)
{
    const struct watch *leader = job->standing ? job->standing->leader_watch : NULL;
    if (job->standing && (job->standing->bars & BARS_HOLDING))
        return REASON_BARRED;
    if (job->dependency && !verdict_holds(job->dependency->verdict))
        return job->dependency->verdict == VERDICT_NEVER ? REASON_DEPENDENCY_NEVER
                                                         : REASON_DEPENDENCY;
    if (job->standing && job->standing->timing.awaited_links)
        return REASON_AWAITED_LINKS;
    if (leader && !verdict_holds(leader->verdict))
        return leader->verdict == VERDICT_NEVER ? REASON_DEPENDENCY_NEVER : REASON_LEADER;
    if (job->standing && job->standing->timing.begin_ms > engine->now_ms)
        return REASON_BEGIN_TIME;
    if (job->standing && job->standing->bars)
        return REASON_PAUSED;
    if (job->standing && job->standing->retries_at_ms > engine->now_ms)
        return job->standing->rests_for;
    if (*job->party->charge.reservation && reservation_obstacle(engine, job))
        return reservation_obstacle(engine, job);
    if (starts_from_ms(job) > engine->now_ms)
        return REASON_NEW;
    if (job->running_limit && job_started_elements(job) >= job->running_limit)
        return REASON_ARRAY_LIMIT;
    if (account_blocking(engine, job->party))
        return REASON_ABOVE_TARGET;
    if (job->crowded_out)
        return REASON_LIMIT;
    const struct formula *formula = job_queue(job)->policy->formula;
    return formula && formula->negative_waits && job_score(engine, job) < 0
               ? REASON_NEGATIVE_PRIORITY
               : REASON_NONE;
}

bool job_may_reserve(const struct engine *engine, const struct job *job)
{
    return reserves_from_ms(job) <= engine->now_ms;
}

bool job_may_preempt(const struct engine *engine, const struct job *job)
{
    return preempts_from_ms(job) <= engine->now_ms;
}

static int64_t first_ahead(const struct engine *engine, const int64_t *times, size_t count)
{
    int64_t next_ms = NEVER_MS;
    EACH (time_ms, times, count)
        if (*time_ms > engine->now_ms)
            next_ms = MIN(next_ms, *time_ms);
    return next_ms;
}

/* A deadline that has passed is still due while any element waits. */
static int64_t standing_alarm_ms(const struct engine *engine, const struct job *job)
{
    const struct standing *standing = job->standing;
    const struct course *course = standing->course;
    const int64_t times[] = {standing->timing.begin_ms, standing->retries_at_ms};
    int64_t next_ms = first_ahead(engine, times, ARRAY_LEN(times));
    if (course && course->shunned)
        next_ms = MIN(next_ms, course->shunned_until_ms);
    return standing->timing.deadline_ms && job_is_waiting(job)
               ? MIN(next_ms, standing->timing.deadline_ms)
               : next_ms;
}

int64_t job_next_alarm_ms(const struct engine *engine, const struct job *job)
{
    const int64_t times[] = {starts_from_ms(job),
                             reserves_from_ms(job),
                             preempts_from_ms(job),
                             job_reserves_until_ms(job),
                             reservation_edge_ms(engine, job, true),
                             reservation_edge_ms(engine, job, false)};
    int64_t next_ms = first_ahead(engine, times, ARRAY_LEN(times));
    if (job_queue(job)->outlets.count)
        next_ms = MIN(next_ms, job_travel_alarm_ms(engine, job));
    return job->standing ? MIN(next_ms, standing_alarm_ms(engine, job)) : next_ms;
}
