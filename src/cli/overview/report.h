/* report.h - what finished jobs have used and waited, summed up by their owners and the like. */
#pragma once

#include "base/intern.h"
#include "base/vec.h"
#include "client/row.h"

enum facet {
    FACET_USER,
    FACET_QUEUE,
    FACET_PROJECT,
    FACET_NAME,
    FACETS,
};

extern const char *const facet_names[FACETS];

/* What one job, or one element of an array, adds. */
struct consumption {
    const char *names[FACETS];
    bool failed;
    bool started; /* Otherwise all the rest is 0. */
    int64_t wait_ms;
    double slot_ms;
    double cpu_ms;
    double gpu_ms;
    double asked_bytes; /* For the whole job. 0: it asked for none. */
    double peak_bytes;  /* 0: it was not measured. */
};

/* How the cluster reads an amount that says neither its unit nor whom it is for. */
struct memory_customs {
    int64_t unit_bytes;
    bool per_task;
};

/* The names last as long as the row. */
struct consumption consumption_of(const struct row *row, struct memory_customs customs);

enum statistic {
    STATISTIC_JOBS,
    STATISTIC_FAILED,
    STATISTIC_SLOT_HOURS,
    STATISTIC_CPU_HOURS,
    STATISTIC_CPU_PERCENT,
    STATISTIC_GPU_HOURS,
    STATISTIC_MEAN_WAIT,
    STATISTIC_MEDIAN_WAIT,
    STATISTIC_P95_WAIT,
    STATISTIC_MAX_WAIT,
    STATISTIC_MEMORY_ASKED,
    STATISTIC_MEMORY_USED,
    STATISTIC_MEMORY_PERCENT,
    STATISTIC_MEMORY_PEAK,
    STATISTIC_UNASKED,
    STATISTICS,
};

/* The jobs that agree on a breakdown's facets. */
struct subtotal {
    struct interned interned;
    const char *names[FACETS]; /* NULL for the other facets. */
    int64_t jobs;
    int64_t failed;
    int64_t unasked;
    int64_t compared; /* Jobs that asked for memory, and were measured. */
    double slot_ms;
    double cpu_ms;
    double gpu_ms;
    double asked_bytes; /* Of the compared jobs, as the next. */
    double used_bytes;
    double peak_bytes;
    VEC(int64_t) waits_ms;
    double statistics[STATISTICS]; /* Set by breakdown_finish(). NAN where no job gives one. */
};

/* With no facets, it is the total. */
struct breakdown {
    const char *name;
    enum facet facets[FACETS];
    size_t facet_count;
    struct intern_table subtotals;
    VEC(struct subtotal *) rows; /* Set by breakdown_finish(), the largest use first. */
};

void breakdown_add(struct breakdown *breakdown, const struct consumption *job);
void breakdown_finish(struct breakdown *breakdown);
void breakdown_clear(struct breakdown *breakdown); /* It is then empty, and owns nothing. */

struct usage_report {
    int64_t since_ms; /* 0: from the beginning. */
    int64_t until_ms; /* Or NEVER_MS. */
    bool own_jobs_only;
    struct breakdown breakdowns[FACETS + 1]; /* The last is the total. */
    size_t breakdown_count;
};

void usage_print_table(struct arena *arena, const struct usage_report *report);
void usage_print_csv(struct arena *arena, const struct usage_report *report);
void usage_print_json(struct arena *arena, const struct usage_report *report);
