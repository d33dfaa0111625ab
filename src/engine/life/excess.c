/* excess.c - jobs above their limits on what has started, wherever that runs. */
#include "engine/order/order.h"

static bool counts_started(const struct meter *meter)
{
    const struct limit *limit = meter->limit;
    return !meter->hosts && limit->reason != REASON_QUOTA && meter->resource != NO_RESOURCE &&
           (limit->measure <= MEASURE_JOBS || limit->measure == MEASURE_STARTED_SIZE);
}

static bool is_soft(const struct meter *meter)
{
    return meter->soft < meter->hard && counts_started(meter);
}

void meters_note_tick(struct engine *engine)
{
    INTERN_EACH (meter, meter, engine->supply->meters)
        meter->started_at_tick = meter_running(meter) + meter->use.suspended;
}

static int64_t need_of(const struct engine *engine, const struct meter *meter,
                       const struct job *job)
{
    if (!job->counts[STATE_PENDING])
        return 0;
    return meter->limit->measure == MEASURE_STARTED_SIZE
               ? job_size(job, meter->limit->size, job_equivalents(engine, job))
               : meter_need(meter, job->shape);
}

bool job_is_above_limit(const struct engine *engine, const struct job *job, bool soft)
{
    struct meters meters = job->party->lineup->meters;
    EACH (each, meters.items, meters.count) {
        const struct meter *meter = *each;
        if ((soft ? is_soft(meter) : counts_started(meter)) &&
            meter->started_at_tick + need_of(engine, meter, job) >
                (soft ? meter->soft : meter->hard))
            return true;
    }
    return false;
}

static int64_t part_of(const struct meter *meter, const struct run *run)
{
    if (meter->limit->measure == MEASURE_STARTED_SIZE)
        return run_size(run, meter->limit->size);
    return meter->limit->measure == MEASURE_JOBS ? 1 : run_amount(run, meter->resource);
}

bool run_is_above_soft_limit(const struct run *run)
{
    struct meters meters = run->lineup->meters;
    EACH (meter, meters.items, meters.count)
        if (is_soft(*meter) && meter_running(*meter) - (*meter)->shed > (*meter)->soft &&
            part_of(*meter, run))
            return true;
    return false;
}

void run_shed(const struct run *run, int sign)
{
    struct meters meters = run->lineup->meters;
    EACH (meter, meters.items, meters.count)
        if (is_soft(*meter))
            (*meter)->shed += sign * part_of(*meter, run);
}
