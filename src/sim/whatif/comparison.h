/* comparison.h - what the two replays of a study come to. All of it lives in the study's arena. */
#pragma once

#include "sim/report/report.h"
#include "sim/whatif/study.h"

extern const char *const side_names[SIDES]; /* Keys of JSON, and classes of the page. */

/* Of some set of jobs. Waits are over those that finish in both replays, so that losing a job
 * cannot pass for serving it sooner. */
struct contrast {
    const char *name;
    size_t submitted;
    struct figures sides[SIDES];
    size_t finished[SIDES];
    size_t preemptions[SIDES];
    size_t shorter; /* Jobs whose wait changes by a second or more. */
    size_t longer;
    size_t lost; /* They finish only as things are. */
};

struct contrasts {
    struct contrast *rows;
    size_t count;
};

static inline double contrast_change_s(const struct contrast *contrast)
{
    return contrast->sides[SIDE_PROPOSED].mean_wait_s - contrast->sides[SIDE_CURRENT].mean_wait_s;
}

static inline double contrast_total_change_s(const struct contrast *contrast)
{
    return contrast_change_s(contrast) * (double)contrast->sides[SIDE_CURRENT].jobs;
}

/* What the proposal does to a job, beyond its wait. */
enum effect {
    EFFECT_REFUSED,
    EFFECT_NEVER_RUNS,
    EFFECT_KILLED,
    EFFECT_CUT_SHORT,
    EFFECT_RESCUED,
    EFFECT_FAILS_EITHER_WAY,
    EFFECTS,
};

/* The jobs of one queue that fare alike. */
struct affected {
    enum effect effect;
    const char *queue;
    const char *reason;
    const char *detail; /* Of the first job, or NULL. */
    struct strings jobs;
};

enum likeness {
    LIKENESS_UNKNOWN,
    LIKENESS_POOR,
    LIKENESS_ROUGH,
    LIKENESS_CLOSE,
    LIKENESSES,
};

/* Waits are over the jobs that finish in the current replay and have a known start. */
struct fidelity {
    struct figures real;
    struct figures replayed;
    double within_tolerance; /* The share of those jobs. */
    double coverage;         /* Their share of all that have a known start. */
    enum likeness likeness;
};

/* A replayed wait is right if it is off by no more than the larger of these. */
#define TOLERANCE_S 60
#define TOLERANCE_PERCENT 10

struct comparison {
    struct contrast overall;
    struct contrasts queues; /* These three with the most jobs first. */
    struct contrasts users;
    struct contrasts projects;
    struct contrasts winners; /* Users, by the change in all their waits together. */
    struct contrasts losers;
    struct affected *affected; /* By effect, and then the most jobs first. */
    size_t affected_count;
    size_t effects[EFFECTS]; /* Jobs. */
    struct fidelity fidelity;
};

void comparison_contrast(struct study *study, struct comparison *comparison);      /* contrasts.c */
void comparison_find_affected(struct study *study, struct comparison *comparison); /* affected.c */
struct fidelity fidelity_measure(const struct study *study);                       /* fidelity.c */
const char *likeness_name(enum likeness likeness);

/* json.c: to standard output. */
void comparison_print_json(struct study *study, const struct comparison *comparison);
