/* study.h - one workload, replayed as things are and as they might be. */
#pragma once

#include "sim/cluster/cluster.h"
#include "sim/whatif/question.h"

enum side {
    SIDE_CURRENT,
    SIDE_PROPOSED,
    SIDES,
};

struct variant {
    const char *config; /* NULL: the simulator's default. */
    const struct preset *preset;
    struct configuration files; /* Empty for a proposal that keeps the current ones. */
    struct machine machine;
    struct timetable timetable;
    struct reception reception;
    struct results results;
};

static inline const struct policy *first_policy(const struct variant *variant)
{
    return variant->timetable.versions.items->policy;
}

/* A zeroed one is empty. */
struct study {
    struct arena arena;
    struct question question;
    struct progress progress;
    struct cluster cluster;
    struct pbs_site site;
    struct trace trace;
    struct variant variants[SIDES];
    struct results real;
    struct strings notes;    /* What was left out or simplified. */
    struct strings cautions; /* Those of the notes that may make the whole answer wrong. */
};

static inline bool study_is_of_history(const struct study *study)
{
    return !study->question.options.traces.count;
}

/* prepare.c: reads all that the question names. */
bool study_prepare(struct study *study, struct error *err);
void study_note(struct study *study, const char *format, ...) PRINTF_LIKE(2);
void study_free(struct study *study);

/* cautions.c */
void study_caution(struct study *study, const char *text);
void study_find_cautions(struct study *study); /* After the replays. */

/* replays.c: fills in the results. */
bool study_replay(struct study *study, struct error *err);
