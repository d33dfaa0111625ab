#include "sim/results.h"

#include "base/units.h"

static const char *const drop_reasons[DROPS] = {
    [DROP_NO_SIZE] = "no number of processors",
    [DROP_NO_SUBMIT_TIME] = "no submit time",
    [DROP_NO_RUN_TIME] = "no run time",
    [DROP_NO_REQUESTED_TIME] = "no requested time",
    [DROP_NEVER_RAN] = "never ran",
    [DROP_STILL_WAITING] = "not started yet",
};

struct results results_create(const struct trace *trace)
{
    struct results results = {0};
    results.jobs = arena_alloc(&results.arena, trace->jobs.count, sizeof *results.jobs);
    for (enum drop cause = 0; cause < DROPS; cause++)
        if (trace->dropped[cause])
            ARENA_PUSH(&results.arena, results.omissions, results.omission_count,
                       (struct omission){drop_reasons[cause], trace->dropped[cause]});
    return results;
}

void results_add_spell(struct results *results, struct period period, int64_t slots)
{
    ARENA_PUSH(&results->arena, results->spells, results->spell_count,
               (struct spell){period, slots});
}

struct results results_as_logged(const struct trace *trace, int64_t slots)
{
    struct results results = results_create(trace);
    int64_t first_ms = NEVER_MS;
    VEC_EACH (job, trace->jobs) {
        if (!job->start_ms)
            continue;
        int64_t wait_ms = MAX(job->end_ms - trace_job_ready_ms(job) - job->run_ms, 0);
        results.jobs[job - trace->jobs.items] =
            (struct job_result){true, job->run_ms, wait_ms, job->run_ms};
        results_add_spell(&results, (struct period){job->start_ms, job->start_ms + job->run_ms},
                          job->slots);
        first_ms = MIN(first_ms, job->submit_ms);
        results.last_end_ms = MAX(results.last_end_ms, job->end_ms);
    }
    results.slots = slots;
    results.offered_slot_ms = (double)slots * (double)MAX(results.last_end_ms - first_ms, 0);
    return results;
}

static struct omission *omission_for(struct results *results, const struct trace_job *job,
                                     struct failure failure)
{
    EACH (omission, results->omissions, results->omission_count)
        if (text_equal(omission->reason, failure.reason))
            return omission;
    struct arena *arena = &results->arena;
    const char *example = arena_printf(arena, "job %s%s%s", job->name, failure.detail ? ": " : "",
                                       text_or(failure.detail, ""));
    ARENA_PUSH(arena, results->omissions, results->omission_count,
               (struct omission){arena_string(arena, failure.reason), 0, example});
    return &results->omissions[results->omission_count - 1];
}

void results_omit(struct results *results, const struct trace *trace, size_t index,
                  struct failure failure)
{
    struct omission *omission = omission_for(results, &trace->jobs.items[index], failure);
    omission->jobs++;
    failure.reason = omission->reason;
    failure.detail = arena_string(&results->arena, failure.detail);
    results->jobs[index].failure = arena_copy(&results->arena, &failure, sizeof failure);
}

const char *omission_text(struct arena *arena, const struct omission *omission)
{
    const char *example =
        omission->example ? arena_printf(arena, " (first, %s)", omission->example) : "";
    return arena_printf(arena, "%zu job%s left out: %s%s", omission->jobs,
                        omission->jobs == 1 ? "" : "s", omission->reason, example);
}
