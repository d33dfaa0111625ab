/* results.h - what became of each job in a replay. */
#pragma once

#include "sim/traces/trace.h"

/* How a job came not to finish. */
enum loss {
    LOSS_REFUSED,
    LOSS_NEVER_RUNS,
    LOSS_KILLED,
};

#define REFUSAL_PREFIX "refused: " /* Of the reason, for LOSS_REFUSED. */

struct failure {
    enum loss loss;
    const char *reason; /* The same for many jobs. */
    const char *detail; /* Or NULL. */
};

struct job_result {
    bool finished;   /* Otherwise it is among the omissions. */
    int64_t run_ms;  /* What it needs, within its limit. */
    int64_t wait_ms; /* From when it was ready to its end, less `run_ms`. */
    int64_t busy_ms; /* In all its attempts. */
    uint32_t preemptions;
    const struct failure *failure; /* NULL if it finished. */
};

/* Slots that one job used without a break. */
struct spell {
    struct period period;
    int64_t slots;
};

/* The jobs that have no part in the waits, for one reason. */
struct omission {
    const char *reason;
    size_t jobs;
    const char *example; /* About the first of them, or NULL. */
};

/* What happened to jobs on the way. */
enum incident {
    INCIDENT_OTHER_QUEUE,
    INCIDENT_PLAINER_REQUEST,
    INCIDENT_RUN_LIMIT,
    INCIDENT_SUSPENSION,
    INCIDENT_REQUEUE,
    INCIDENTS,
};

struct results {
    struct arena arena;
    struct job_result *jobs; /* As in the trace. */
    struct omission *omissions;
    size_t omission_count;
    size_t incidents[INCIDENTS];
    struct spell *spells;
    size_t spell_count;
    int64_t slots;          /* At the start, once the policy has had its say. */
    double offered_slot_ms; /* From the first arrival to the last end. */
    int64_t last_end_ms;
};

/* Begins with what the readers left out. Release the results with arena_free(). */
struct results results_create(const struct trace *trace);

/* What really happened, as if a replay on so many slots had given it. A job counts as finished if
 * the log says when it ran. */
struct results results_as_logged(const struct trace *trace, int64_t slots);

/* For the job at that place in the trace. The texts are copied. */
void results_omit(struct results *results, const struct trace *trace, size_t index,
                  struct failure failure);

void results_add_spell(struct results *results, struct period period, int64_t slots);

/* Such as "3 jobs left out: larger than the machine (first: job 17)". */
const char *omission_text(struct arena *arena, const struct omission *omission);
