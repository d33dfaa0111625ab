/* dependencies.h - when the conditions that jobs waited for really came to hold. */
#pragma once

#include "client/row.h"
#include "sim/traces/trace.h"

/* What became of one element. Each time is NEVER_MS until it has come. */
struct fate {
    enum job_state state;
    int64_t start_ms;
    int64_t end_ms;
};

/* A zeroed one has seen no job. */
struct dependencies {
    struct arena arena;
    struct map jobs; /* By id. */
    VEC(struct fate) fates;
    VEC(struct dependent) dependents;
};

/* For every element of the listing in turn, whether or not it is replayed. */
void dependencies_note_fate(struct dependencies *dependencies, const struct row *row);

/* The element that was noted last is at that place in the trace. */
void dependencies_note_job(struct dependencies *dependencies, const struct row *row, size_t index);

/* Holds each job of the trace back until its condition held, and at most until it started. */
void dependencies_apply(const struct dependencies *dependencies, struct trace *trace);
void dependencies_free(struct dependencies *dependencies);
