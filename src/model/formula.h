/* formula.h - a job's priority as a weighted sum, in two levels:
 *
 *   sum over components of weight * capped(sum over its terms of weight * capped(value)) */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a job is charged to. */
enum credential_kind {
    CREDENTIAL_USER,
    CREDENTIAL_GROUP,
    CREDENTIAL_PROJECT,
    CREDENTIAL_SERVICE_CLASS,
    CREDENTIAL_QUEUE,
    CREDENTIAL_APPLICATION,
    CREDENTIAL_KINDS,
};

struct credential_name {
    enum credential_kind kind;
    const char *name;
};

/* A job has the flags of all its credentials. */
enum job_flag {
    FLAG_PREEMPTS = 1 << 0, /* These two count under WITHIN_BY_FLAGS. */
    FLAG_PREEMPTIBLE = 1 << 1,
    FLAG_NO_BACKFILL = 1 << 2,
    FLAG_NO_RESERVATION = 1 << 3,
    FLAG_STATED = 1 << 4,                 /* Only keeps a credential from taking the usual flags. */
    FLAG_PREEMPTIBLE_ABOVE_SOFT = 1 << 5, /* As far as it is above a soft limit. */
};

struct credential {
    enum credential_kind kind;
    const char *name; /* NULL: for each that has no value of its own. 0 is no value. */
    double priority;

    double target_percent; /* Of everyone's recent use. */
    enum {
        TARGET_BOTH_WAYS,
        TARGET_ONLY_RAISES,
        TARGET_ONLY_LOWERS,
        TARGET_BLOCKS, /* Its jobs wait while it is above. */
    } target_effect;

    /* For a service class. */
    double wait_weight; /* Added to the formula's. */
    double expansion_weight;
    double target_wait_minutes;
    double target_expansion;

    unsigned flags;
};

enum {
    USAGE_MAX_WINDOWS = 32
};

/* Recent use is slot-seconds, in `depth` windows. The i-th newest counts decay^i times. */
struct usage_windows {
    int64_t interval_ms;
    int64_t depth;
    double decay;
    bool relative;       /* A term is 1 - use / target, not target - use. */
    bool kept;           /* Even if no credential has a target. */
    bool by_equivalents; /* Slots count as in SIZE_EQUIVALENTS. */
    bool by_cpu_time;    /* An attempt's CPU time counts, spread evenly over the time it has run. */
};

enum component {
    COMPONENT_CREDENTIALS,
    COMPONENT_FAIR_SHARE,
    COMPONENT_SERVICE,
    COMPONENT_RESOURCES,
    COMPONENT_TARGETS,
    COMPONENT_WORK,
    COMPONENTS,
};

/* By component. The first two runs go by enum credential_kind. */
enum factor {
    FACTOR_PRIORITY_OF,

    FACTOR_USAGE_OF = FACTOR_PRIORITY_OF + CREDENTIAL_KINDS,
    FACTOR_SHARE_PRIORITY = FACTOR_USAGE_OF + CREDENTIAL_KINDS, /* In the queue's share tree. */

    FACTOR_WAIT_MINUTES,
    FACTOR_EXPANSION,        /* (wait + run limit) / max(run limit, 2 minutes) */
    FACTOR_BYPASSES,         /* Jobs that its queue has backfilled since it came. */
    FACTOR_ABOVE_SOFT_LIMIT, /* 1 or 0. */

    FACTOR_SLOTS,
    FACTOR_MEMORY_MB,
    FACTOR_SWAP_MB,
    FACTOR_SCRATCH_MB,
    FACTOR_SLOT_SECONDS,
    FACTOR_LIMIT_SECONDS,
    FACTOR_USER_SLOTS, /* That its owner's started jobs hold. */
    FACTOR_USER_JOBS,
    FACTOR_HOSTS, /* As SIZE_HOSTS and SIZE_EQUIVALENTS. */
    FACTOR_EQUIVALENTS,

    FACTOR_TARGET_WAIT, /* max(0.0001, its class's target - the present value)^-2 */
    FACTOR_TARGET_EXPANSION,

    FACTOR_JOB_PRIORITY,
    FACTOR_QUEUE_PRIORITY,
    FACTORS,
};

/* A component's factors run from its entry up to the next one's. */
extern const enum factor first_factors[COMPONENTS + 1];
enum component component_of(enum factor factor);

/* How far a started attempt has come. */
enum progress_term {
    PROGRESS_SECONDS,
    PROGRESS_PERCENT, /* Of its run limit. This and the last are 0 without one. */
    PROGRESS_SLOT_SECONDS,
    PROGRESS_SLOT_SECONDS_LEFT,
    PROGRESSES,
};

struct weight {
    double factor;
    double cap;       /* On the size of what is weighted. 0: none. */
    int64_t grace_ms; /* It counts once the job has waited this long. */
};

struct formula {
    struct weight components[COMPONENTS];
    struct weight factors[FACTORS];
    bool bounded;              /* From 1 to 1,000,000,000. */
    bool hold_restarts_clock;  /* A job's wait counts from its last release. */
    bool may_be_negative;      /* The lower bound is then -1,000,000,000. */
    int64_t least_expanded_ms; /* In place of FACTOR_EXPANSION's 2 minutes, unless 0. */
    bool limit_restarts_clock; /* So does a pause, a hard limit and a target that blocks. */
    bool negative_waits;       /* A job does not start while its priority is below 0. */

    /* One more component, which only orders victims under WITHIN_BY_FLAGS. */
    struct weight progress;
    struct weight progresses[PROGRESSES];
};
