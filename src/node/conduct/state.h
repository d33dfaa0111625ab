/* state.h - what a supervisor keeps for the things that are done around its job. */
#pragma once

#include "node/job/owner.h"

/* Children that work beside the job, and so are not measured, stopped or ended with it. */
enum errand {
    ERRAND_PAUSE, /* A command that suspends or resumes. */
    ERRAND_TERMINATE,
    ERRAND_CHECKPOINT,
    ERRAND_MIGRATE,
    ERRAND_MAIL,
    ERRAND_IDLE, /* These three are eadmin. */
    ERRAND_OVERRUN,
    ERRAND_UNDERRUN,
    ERRAND_DOCKER,
    ERRAND_POST,
    ERRANDS,
};

struct errands {
    pid_t pids[ERRANDS]; /* 0: it is not running. */
    int64_t deadlines_ms[ERRANDS];
    int exit_codes[ERRANDS];
};

struct hooks {
    struct hook *items;
    size_t count;
};

/* The commands before the job. Each in turn is the leader, so limits and orders hold for it. */
struct preparation {
    struct hooks hooks;
    size_t passed;
    bool due;    /* The next, or the job, is to start as soon as it may. */
    int failure; /* The exit code of the one that failed, or 0. */
};

struct checkpointing {
    const Pb__Checkpoint *asked;   /* Or NULL. */
    const Pb__Checkpoint *current; /* Or NULL. */
    int64_t due_run_ms;            /* The run time at which the next periodic one is, once known. */
    int64_t migrate_at_ms;         /* 0 while the job is not suspended. */
};

struct conduct_state {
    Pb__Rules *rules;
    Pb__Remarks remarks;
    struct errands errands;
    struct preparation preparation;
    struct checkpointing checkpointing;
    const char *scratch;   /* Or NULL. */
    int64_t judged_run_ms; /* When exceptions were last looked for. */
    uint32_t cause;        /* These two are the latest Order's. */
    uint32_t load_index;
};
