/* threshold.c - whether enough of a queue's jobs have waited long enough to ask for hosts. */
#include "engine/cloud/internal.h"

static int64_t count_unblocked(const struct job *job)
{
    int64_t count = 0;
    uint32_t size = indices_count(&job->indices);
    for (uint32_t position = job->dependency->open; position < size; position++)
        count += job_has_pending_at(job, position) &&
                 verdict_holds(watch_verdict_at(job->dependency, position));
    return count;
}

int64_t job_startable_elements(const struct job *job)
{
    if (!job->bucket && !job->reservation)
        return 0;
    bool paired = job->dependency && job->dependency->paired;
    int64_t pending = paired ? count_unblocked(job) : job->counts[STATE_PENDING];
    int64_t started = job_started_elements(job);
    return job->running_limit ? MIN(pending, job->running_limit - started) : pending;
}

/* An old job may follow young ones, if it was switched into the queue or brought back. */
static bool is_met(const struct engine *engine, const struct queue *queue,
                   const struct demand_threshold *threshold)
{
    int64_t count = 0;
    for (const struct job *job = queue->jobs; job && count < threshold->jobs; job = job->next)
        if (!threshold->waited_ms || engine->now_ms - job->submit_ms >= threshold->waited_ms)
            count += job_startable_elements(job);
    return count >= threshold->jobs;
}

bool queue_meets_threshold(const struct engine *engine, const struct queue *queue)
{
    const struct borrowing *terms = &queue->policy->borrowing;
    EACH (threshold, terms->thresholds, terms->threshold_count)
        if (is_met(engine, queue, threshold))
            return true;
    return !terms->threshold_count;
}
