/* trace.h - a past workload, in terms that no log format owns. Times count from 1970. */
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "base/text.h"
#include "model/request.h"
#include "sim/progress.h"
#include "sim/traces/labels.h"

enum {
    TRACE_MAX_JOBS = 50000000,
    TRACE_MAX_HOSTS = 100000,
    TRACE_MAX_NAME_BYTES = 255,
    TRACE_DAMAGE_KEPT = 100,
};

struct trace_job {
    const char *name; /* The log's id for it. */
    const struct label *user;
    const struct label *queue;
    const char *group; /* These two may be NULL. */
    const char *project;
    int64_t submit_ms;
    int64_t held_ms;  /* From then until nothing but the scheduler held it back. */
    int64_t start_ms; /* When it really ran. Both are 0 if the log does not say. */
    int64_t end_ms;
    int64_t run_ms;   /* Above 0. It may be above the limit. */
    int64_t limit_ms; /* 0: none. */
    int64_t cpu_ms;   /* Of all its tasks. Negative if unknown. */
    int64_t slots;
    int64_t given_slots; /* Where the log has that apart from the request, or 0. */
    enum spread spread;
    int64_t tile;
    int64_t memory_bytes; /* 0: none asked for. */
    enum amount_scope memory_scope;
    bool is_plainer;   /* It really asked for more than these. */
    bool has_defaults; /* Its limit may be its queue's, and not one that it asked for. */
    size_t position;   /* In the files. */

    /* Only from a cluster's own history. */
    const struct interned *record; /* A packed JobRecord, with all that it asked for. */
    uint64_t array;                /* The id of the array that it is an element of, or 0. */
};

static inline int64_t trace_job_ready_ms(const struct trace_job *job)
{
    return job->submit_ms + job->held_ms;
}

/* Slots of one host that a job held when it really ran. */
struct stay {
    size_t host; /* Its label's index. */
    int64_t slots;
    int64_t start_ms;
    int64_t end_ms;
};

/* Why a sound record gives no job to replay. */
enum drop {
    DROP_NO_SIZE,
    DROP_NO_SUBMIT_TIME,
    DROP_NO_RUN_TIME,
    DROP_NO_REQUESTED_TIME,
    DROP_NEVER_RAN,
    DROP_STILL_WAITING,
    DROPS,
};

/* A zeroed trace is empty. */
struct trace {
    struct arena arena;
    const char *format;
    VEC(struct trace_job) jobs; /* By submit time, then position. */
    struct labels users;
    struct labels queues;
    struct labels charges; /* Groups and projects. */
    struct intern_table records;

    struct labels hosts;
    VEC(struct stay) stays;
    int64_t declared_slots; /* Of the whole machine, by a header; or 0. */
    int64_t declared_nodes; /* Likewise. */
    int64_t origin_ms;      /* Where the log's own clock starts, or else its first submission. */
    bool has_utc_offset;
    int64_t utc_offset_ms;

    size_t dropped[DROPS];
    size_t damaged_lines;
    struct strings damage; /* "file:line: what is wrong", for the first few. */
};

/* Reads files, and folders of files, all in one format. Damaged lines are skipped and do not make
 * it fail. The caller frees the trace either way. `progress` may be NULL. */
bool trace_read(struct trace *trace, struct strings paths, struct progress *progress,
                struct error *err);

/* For a trace whose jobs were added in any order. */
void trace_put_in_order(struct trace *trace);

/* A span of time, without its end. */
struct period {
    int64_t from_ms;
    int64_t to_ms;
};

static inline bool period_holds(struct period period, int64_t time_ms)
{
    return time_ms >= period.from_ms && time_ms < period.to_ms;
}

/* Forgets the jobs that were submitted at other times. Their stays still tell of the hosts. */
void trace_narrow(struct trace *trace, struct period period);

void trace_free(struct trace *trace);
