/* report.h - the figures of a replay, for people and for programs. */
#pragma once

#include "client/json.h"
#include "sim/results.h"

/* Of some set of jobs. Utilisation covers all their attempts, and the rest those that finished. */
struct figures {
    const char *name;
    size_t jobs;
    double mean_wait_s;
    double median_wait_s;
    double p95_wait_s;
    double max_wait_s;
    double mean_bounded_slowdown;
    double utilization; /* Of the whole machine, from 0 to 1. */
};

/* Figures in the making. A zeroed one has no jobs. */
struct tally {
    VEC(uint64_t) waits_ms;
    double wait_ms;
    double slowdown;
    double busy_slot_ms;
};

void tally_add(struct tally *tally, const struct trace_job *job, const struct job_result *result);

/* Releases the tally. */
struct figures tally_conclude(struct tally *tally, const char *name, const struct results *results);

/* The most jobs first. */
struct breakdown {
    struct figures *rows;
    size_t count;
};

struct report {
    const struct trace *trace;
    const struct results *results;
    const char *policy; /* Either of these may be NULL. */
    const char *config;
    size_t hosts;
    struct figures overall;
    struct breakdown queues;
    struct breakdown users;
};

/* Fills in the figures, from the trace and the results. */
void report_compute(struct arena *arena, struct report *report);

/* Each adds to `object`, and returns it. */
json_t *json_with_figures(json_t *object, const struct figures *figures);
json_t *json_with_incidents(json_t *object, const struct results *results);

/* Prints the object and releases it. */
void json_print(json_t *object);

extern const char *const incident_names[INCIDENTS];

/* Both write to standard output. */
void report_print_text(struct arena *arena, const struct report *report, bool all_users);
void report_print_json(struct arena *arena, const struct report *report);
