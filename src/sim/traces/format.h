/* format.h - what the reader of one log format provides, and what all of them share. */
#pragma once

#include "base/units.h"
#include "sim/traces/trace.h"
#include "wire/codec.h"

/* No time or duration in a sound log is larger, and sums of such cannot overflow. */
#define LOG_MAX_SECONDS (INT64_C(1) << 32)

/* A Monday's midnight. It cannot be 0, which the engine takes for no time at all. */
#define UNDATED_ORIGIN_MS (4 * DAY_MS)

struct host_share {
    const char *host;
    int64_t slots;
};

/* The state of reading one file. */
struct reading {
    struct trace *trace;
    struct arena scratch;          /* Emptied after each line, */
    VEC(struct host_share) shares; /* as is this: where the line's job ran. */
    int64_t origin_ms;             /* Of a file whose times are relative. */
    struct labels queue_numbers;   /* Those that its header names, */
    VEC(const char *) queue_names; /* and their names, by index. */
};

struct format {
    const char *name;
    bool (*recognises)(const char *line);

    /* False for a damaged line, which then adds nothing to the trace. */
    bool (*read)(struct reading *reading, char *line, struct error *err);
};

extern const struct format swf_format;
extern const struct format lsf_format;
extern const struct format torque_format;

/* Takes the layout and the memory from the job's -R, and notes whether it asked for more. */
void lsf_read_requirement(struct arena *arena, const Pb__JobSpec *spec, struct trace_job *job);

/* Each may be NULL or empty, but for the job's. */
struct job_names {
    const char *job;
    const char *user;
    const char *queue;
    const char *group;
    const char *project;
};

/* In seconds, as an accounting log has them. */
struct job_times {
    int64_t submit_s;
    int64_t eligible_s; /* When nothing but the scheduler held it back any more, or 0. */
    int64_t start_s;    /* 0 if it never ran. */
    int64_t end_s;
    int64_t running_s; /* Without suspensions, or 0 if unknown. */
};

bool reading_drop(struct reading *reading, enum drop cause); /* Always true. */
bool reading_add_job(struct reading *reading, struct trace_job job, struct job_names names,
                     struct error *err);

/* Adds to `shares`. Keeps the pointer. */
bool reading_add_share(struct reading *reading, const char *host, int64_t slots, struct error *err);

/* Leaves one share for each host, and returns their slots in all. */
int64_t reading_merge_shares(struct reading *reading);

/* For accounting logs: fills in the job's times, and records its stays from `shares`. */
bool reading_add_finished(struct reading *reading, struct trace_job job, struct job_names names,
                          struct job_times times, struct error *err);
