/* eligible.c - limits on the jobs that stand in line. A job that one of them has no room for waits
 * in that limit's own line, so that passing room on costs no search. An array counts once. */
#include "engine/order/order.h"

static bool counts_eligible(const struct meter *meter)
{
    return meter->limit->measure == MEASURE_ELIGIBLE_SIZE;
}

static int64_t need_of(const struct meter *meter, const struct job *job)
{
    return job_size(job, meter->limit->size, 0);
}

static bool has_room(const struct meter *meter, const struct job *job)
{
    return meter->use.running + need_of(meter, job) <= meter->hard;
}

static struct meter *full_meter(const struct job *job)
{
    struct meters meters = job->party->lineup->meters;
    EACH (meter, meters.items, meters.count)
        if (counts_eligible(*meter) && !has_room(*meter, job))
            return *meter;
    return NULL;
}

const struct meter *job_crowded_meter(const struct job *job)
{
    struct meters meters = job->party->lineup->meters;
    const struct meter *found = job->crowded_out ? full_meter(job) : NULL;
    /* A job that would fit may wait behind one that would not. */
    EACH (meter, meters.items, job->crowded_out ? meters.count : 0)
        if (!found && (*meter)->crowded_out.count)
            found = *meter;
    return found;
}

static void charge(const struct job *job, int sign)
{
    struct meters meters = job->party->lineup->meters;
    EACH (meter, meters.items, meters.count)
        if (counts_eligible(*meter))
            (*meter)->use.running += sign * need_of(*meter, job);
}

bool job_become_eligible(struct job *job)
{
    if (job->eligible || job->crowded_out)
        return job->eligible;
    struct meter *full = full_meter(job);
    job->eligible = !full;
    job->crowded_out = full;
    if (!full)
        charge(job, 1);
    else if (need_of(full, job) <= full->hard)
        VEC_PUSH(full->crowded_out, job->id);
    return job->eligible;
}

void job_drop_eligibility(struct engine *engine, struct job *job)
{
    if (job->eligible)
        charge(job, -1);
    engine->supply->eligibility_freed |= job->eligible || job->crowded_out;
    job->eligible = false;
    job->crowded_out = false;
}

/* Returns whether the job is done with this limit's line. */
static bool recall(struct engine *engine, const struct meter *meter, job_id id)
{
    struct job *job = engine_find_job(engine, id);
    if (!job || !job->party)
        return true;
    EACH_MEMBER (member, job) {
        if (!member->crowded_out || !meters_include(member->party->lineup->meters, meter) ||
            need_of(meter, member) > meter->hard)
            continue;
        if (!has_room(meter, member))
            return false;
        member->crowded_out = false;
        job_refresh(engine, member);
    }
    return true;
}

static void pass_on(struct engine *engine, struct meter *meter)
{
    while (meter->first_crowded < meter->crowded_out.count &&
           recall(engine, meter, meter->crowded_out.items[meter->first_crowded]))
        meter->first_crowded++;
    size_t left = meter->crowded_out.count - meter->first_crowded;
    if (meter->first_crowded <= left)
        return;
    memmove(meter->crowded_out.items, meter->crowded_out.items + meter->first_crowded,
            left * sizeof(job_id));
    meter->crowded_out.count = left;
    meter->first_crowded = 0;
}

void eligibility_pass_on(struct engine *engine)
{
    if (!engine->supply->eligibility_freed)
        return;
    engine->supply->eligibility_freed = false;
    INTERN_EACH (meter, meter, engine->supply->meters)
        pass_on(engine, meter);
}
