/* internal.h - what the parts of a replay share. A job's id is its place in the trace, from 1.
 * An array has that of its first element, and the others follow it there. */
#pragma once

#include "base/units.h"
#include "engine/engine.h"
#include "sim/replay/replay.h"

/* A job as its host sees it. */
struct process {
    struct heap_node end; /* In the heap while it makes headway. */
    struct run *run;      /* NULL between attempts. */
    int64_t since_ms;
    int64_t done_ms; /* Of this attempt, before `since_ms`. */
    int requeues;
    bool hits_limit;
};

struct replay {
    struct scenario scenario;
    struct results results;
    struct engine *engine;
    struct process *processes; /* As in the trace. */
    struct heap ends;
    size_t arrived;
    size_t settled;        /* Finished or left out. */
    int64_t last_ready_ms; /* Of the jobs that have arrived. */
    int64_t slots;
    double offered_slot_ms;
};

/* arrivals.c */
void replay_submit_due_jobs(struct replay *replay);

/* As far as a log tells. */
struct request replay_plain_request(struct arena *arena, const struct trace_job *job);

/* These take one waiting element, or all that is left of a job, out of the engine, and count that
 * among the omissions. */
void replay_withdraw_element(struct replay *replay, struct job *job, uint32_t position,
                             struct failure failure);
void replay_withdraw_as_stuck(struct replay *replay, struct job *job);

/* reception.c */

/* Hears the job by the scenario's reception, and completes `terms` with what it asked for. */
struct admission replay_receive(struct replay *replay, const struct trace_job *job,
                                struct job_terms *terms, struct arena *arena);

/* processes.c */
void replay_end_due_processes(struct replay *replay);
void replay_report_cpu_use(struct replay *replay);

/* Carries out the engine's changes, and clears them. Returns whether that may have made room. */
bool replay_obey_changes(struct replay *replay);

static inline void replay_leave_out(struct replay *replay, size_t index, struct failure failure)
{
    results_omit(&replay->results, replay->scenario.trace, index, failure);
    replay->settled++;
}
