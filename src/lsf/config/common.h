/* common.h - keys that stand in more than one of lsb.params, lsb.queues and lsb.applications. */
#pragma once

#include "base/units.h"
#include "lsf/config/builder.h"
#include "lsf/syntax/clauses.h"

key_reader read_job_limit;       /* struct job_limit: times if the key has a scale, else sizes. */
key_reader read_gpus;            /* struct gpu_request */
key_reader read_time_or_percent; /* Two guards in a row, of which it clears one. */
key_reader read_fade;            /* int64_t, from hours. */
key_reader read_held_resource;   /* size_t */
key_reader read_yes_or_no;       /* enum answer */
key_reader read_plan;            /* struct plan */
key_reader read_rebalancing;     /* struct rebalancing */

enum {
    GAUGES = 2 /* Of a host's load: its processors, then its memory. */
};

/* One percentage for both gauges, or one for each, as parts of 1. `text` may be NULL. */
bool parse_loads(struct builder *builder, const char *text, bool needs_sign, double parts[GAUGES]);

/* These pass a clause that is absent. */
bool parse_clause_count(const struct clause *clause, int64_t min, int64_t *count,
                        struct error *err);
bool check_bare_clause(const struct clause *clause, struct error *err);
bool parse_clause_list(struct builder *builder, enum name_kind kind, const struct entry *entry,
                       const struct clause *clause, struct members *members, struct error *err);

/* Each of these gives rows of a table of keys. `at` is the offset of what they fill. */

/* clang-format off */
#define GUARD_AT(at, guard) ((at) + (guard) * sizeof(int64_t))
#define GUARD_KEYS(at)                                                                             \
    {"MAX_JOB_PREEMPT", read_integer, GUARD_AT(at, GUARD_MOST_TIMES), .min = 1,                    \
     .doc = "A job that has been preempted this often is spared."},                                \
    {"MAX_TOTAL_TIME_PREEMPT", read_integer, GUARD_AT(at, GUARD_MOST_TOTAL_MS), .min = 1,          \
     .scale = MINUTE_MS, .doc = "A job that has spent this many minutes preempted is spared."},    \
    {"NO_PREEMPT_INTERVAL", read_integer, GUARD_AT(at, GUARD_LEAST_STRETCH_MS),                    \
     .scale = MINUTE_MS, .doc = "A job is spared until it has run this many minutes unbroken."},   \
    {"NO_PREEMPT_RUN_TIME", read_time_or_percent, GUARD_AT(at, GUARD_RAN_MS),                      \
     .doc = "A job that has run this many minutes, or N% of its expected time, is spared."},       \
    {"NO_PREEMPT_FINISH_TIME", read_time_or_percent, GUARD_AT(at, GUARD_LEFT_MS),                  \
     .doc = "A job with this many minutes left, or N% of its expected time, is spared."},          \
    {"PREEMPT_DELAY", read_integer, GUARD_AT(at, GUARD_DELAY_MS), .scale = SECOND_MS,              \
     .doc = "Seconds after its submission before a job may preempt."}

/* `usual(value)` gives a fallback: a queue has none, since it starts from lsb.params. */
#define FACTOR_AT(at, name) ((at) + offsetof(struct share_factors, name))
#define SHARE_FACTOR_KEYS(at, usual)                                                               \
    {"CPU_TIME_FACTOR", read_number, FACTOR_AT(at, cpu_time), .fallback = usual("0.7"),            \
     .doc = "Fair share: the weight of CPU hours, which fade."},                                   \
    {"RUN_TIME_FACTOR", read_number, FACTOR_AT(at, run_time), .fallback = usual("0.7"),            \
     .doc = "Fair share: the weight of run hours."},                                               \
    {"RUN_JOB_FACTOR", read_number, FACTOR_AT(at, slots), .fallback = usual("3"),                  \
     .doc = "Fair share: the weight of one more than the slots held or reserved."},                \
    {"COMMITTED_RUN_TIME_FACTOR", read_number, FACTOR_AT(at, committed_time), .max = 1,            \
     .doc = "Fair share: the weight of hours that running jobs asked for and have not used."},     \
    {"FWD_JOB_FACTOR", read_number, FACTOR_AT(at, forwarded),                                      \
     .doc = "Fair share: the weight of one more than the slots forwarded to other clusters."},     \
    {"GPU_RUN_TIME_FACTOR", read_number, FACTOR_AT(at, gpu_time),                                  \
     .doc = "Fair share: the weight of GPU hours."},                                               \
    {"HIST_HOURS", read_fade, FACTOR_AT(at, fade_ms), .fallback = usual("5"),                      \
     .doc = "Fair share: past use falls to a tenth in this many hours. 0: it never fades."},       \
    {"ENABLE_HIST_RUN_TIME", read_flag, FACTOR_AT(at, keeps_run_time),                             \
     .doc = "Y: the run time of finished jobs still counts, and fades."},                          \
    {"ENABLE_GPU_HIST_RUN_TIME", read_flag, FACTOR_AT(at, keeps_gpu_time),                         \
     .doc = "Y: the GPU time of finished jobs still counts, and fades."},                          \
    {"RUN_TIME_DECAY", read_flag, FACTOR_AT(at, fades_run_time),                                   \
     .doc = "Y: the run time of running jobs fades too."},                                         \
    {"FAIRSHARE_ADJUSTMENT_FACTOR", read_number, FACTOR_AT(at, holding),                           \
     .doc = "Fair share: the weight of what is held of FAIRSHARE_ADJUSTMENT_RESOURCE."},           \
    {"FAIRSHARE_ADJUSTMENT_RESOURCE", read_held_resource, FACTOR_AT(at, held_resource),            \
     .doc = "Fair share: a reserved resource, such as mem, in place of a plug-in. Sluice's own."}
/* clang-format on */

/* Fills one of the two requests, as the entry is compound or not. */
bool take_requirement(struct builder *builder, const struct entry *entry, struct request *simple,
                      struct request *compound, struct error *err);
