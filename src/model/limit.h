/* limit.h - a cap on what a set of consumers may hold, or have waiting. A job must fit every limit
 * that it matches. */
#pragma once

#include "model/citation.h"
#include "model/formula.h"
#include "model/members.h"
#include "model/reason.h"

enum consumer {
    CONSUMER_USER,
    CONSUMER_QUEUE,
    CONSUMER_PROJECT,
    CONSUMER_APPLICATION,
    CONSUMER_HOST,
    CONSUMERS,
};

/* An empty list holds everyone. */
struct consumers {
    struct members members;
    bool each; /* One counter for each of them, not one for all. */
};

enum measure {
    MEASURE_HELD, /* Of `resource`, as reserved. */
    MEASURE_JOBS, /* Started elements. */

    /* These refuse a submission, and ignore hosts. */
    MEASURE_WAITING_JOBS,
    MEASURE_WAITING_SLOTS,

    /* These add up `size`, and ignore hosts. */
    MEASURE_STARTED_SIZE,
    MEASURE_ELIGIBLE_SIZE, /* Of the jobs in line. Further ones stay out of it, in order. */
};

/* How large a job is, wherever it runs. */
enum job_size {
    SIZE_JOBS,
    SIZE_SLOTS,
    SIZE_HOSTS,       /* As many as it asks for; once it has started, as it has, if that is more. */
    SIZE_EQUIVALENTS, /* Its largest share of slots, memory, swap or scratch, counted in slots. */
    SIZE_MEMORY_MB,
    SIZE_SLOT_SECONDS, /* These two are by how long it is expected to run. */
    SIZE_SECONDS,
    JOB_SIZES,
};

/* Narrows a limit to the jobs that are charged to exactly one credential. */
struct scope {
    enum credential_kind kind;
    const char *name;      /* NULL: a counter for each of the kind, */
    struct strings except; /* save for these. */
};

/* The last two are for a limit on each host. They round up. */
enum limit_scale {
    SCALE_ABSOLUTE,
    SCALE_PER_PROCESSOR,
    SCALE_PERCENT,
};

struct limit {
    const char *name;        /* For people: "HJOB_LIMIT of queue short". */
    enum reason_code reason; /* Why a job that it stops waits. */
    struct consumers consumers[CONSUMERS];
    const char *job_group;   /* If set, it binds only jobs in that group or below it. */
    const char *reservation; /* Likewise, those that name it. */
    bool of_guests;          /* Likewise, those that other clusters have forwarded. */
    enum measure measure;
    const char *resource;
    enum limit_scale scale;
    double soft; /* At most `hard`. Jobs above it get only what all other jobs leave idle. */
    double hard;
    bool with_started; /* A limit on waiting jobs counts those that have started too. */
    bool lends; /* For a job that may preempt, suspended jobs do not count, so preempting helps. */
    enum job_size size;
    struct scope *scopes; /* A job must be within all of them. */
    size_t scope_count;
    struct strings exempt_classes; /* Their jobs are neither bound nor counted. */
    struct citation cited;
};
