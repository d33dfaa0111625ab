/* fields.h - the fields of `bjobs -o`, and the figures that other layouts share with them. */
#pragma once

#include "lsf/commands/query/format.h"
#include "lsf/commands/query/query.h"

/* The context of a format of jobs, whose items are rows. */
struct job_style {
    int64_t now_ms;
    int64_t unit_bytes; /* Of a size that has no suffix. */
    bool short_host_list;
    bool hms; /* Durations as 00:01:55. */
};

/* values.c */

struct format job_format(const struct job_style *job_style);

/* Makes the listing bring what the columns need. */
void job_format_ask_for(const struct format *format, Pb__List *list);

/* "25156,25160", or NULL. */
const char *row_pids_text(const struct row *row);

/* The directory with the owner's home written as $HOME. */
const char *lsf_home_relative(const struct row *row, const char *directory);

/* amounts.c */

/* "41 Mbytes". A `unit`, as in struct column, makes it "0.05G" or "41M". */
const char *lsf_bytes_text(struct arena *arena, int64_t bytes, char unit);

/* "00:01:55". */
const char *lsf_hms_text(struct arena *arena, int64_t duration_ms);

/* In the order in which LSF lists them. */
enum usage_limit {
    LIMIT_CPU,
    LIMIT_RUN,
    LIMIT_FILE,
    LIMIT_DATA,
    LIMIT_STACK,
    LIMIT_CORE,
    LIMIT_MEMORY,
    LIMIT_SWAP,
    LIMIT_PROCESSES,
    LIMIT_THREADS,
    USAGE_LIMITS,
};

#define NO_LIMIT (-1)

extern const struct limit_kind {
    const char *key; /* Such as "CPULIMIT". */
    enum {
        COUNTS_TIME,
        COUNTS_KILOBYTES, /* In a file. The next is in LSF_UNIT_FOR_LIMITS. */
        COUNTS_SIZE,
        COUNTS_THINGS,
    } counts;
} limit_kinds[USAGE_LIMITS];

/* "480.0" minutes, "23 G" or "12". NULL for NO_LIMIT. */
const char *usage_limit_text(struct arena *arena, enum usage_limit which, int64_t amount,
                             char unit);

/* Its name on one line and its value on the next, after an empty one. Nothing for NO_LIMIT. */
const char *usage_limit_block(struct arena *arena, enum usage_limit which, int64_t amount,
                              const char *host);

/* In milliseconds, bytes or things; or NO_LIMIT. */
int64_t row_limit(const struct row *row, enum usage_limit which);

/* times.c: each of these gives NULL if there is nothing to say. */

const char *row_time_left(const struct row *row, const struct job_style *style);
const char *row_finish_time(const struct row *row, const struct job_style *style);
const char *row_completeness(const struct row *row, const struct job_style *style);

/* From its submission until its last dispatch, its end or now. */
int64_t row_waited_ms(const struct row *row, int64_t now_ms);

/* usage.c: likewise. */

const char *row_cpu_efficiency(const struct row *row);    /* Of its slots' time: "38.33%". */
const char *row_memory_efficiency(const struct row *row); /* Its peak, of what it reserved. */
const char *row_gpus_text(const struct row *row);         /* "hostA:0,1;hostB:2" */
const char *holding_units_text(struct arena *arena, const Pb__Holding *holding); /* "0,1" */
