/* depend.h - the value of -W depend=. */
#pragma once

#include "base/error.h"
#include "torque/syntax/values.h"

struct link_kind {
    const char *name;
    unsigned states;   /* Which the earlier job must reach. */
    const char *after; /* For a "before" kind: its mirror, which the other job gets. */
    bool joins;        /* It counts among the links that the other job waits for. */
};

struct job_link {
    const struct link_kind *kind;
    struct pbs_job_id other;
    int64_t members; /* So many of an array suffice. 0: all are needed. */
};

struct job_links {
    struct job_link *items;
    size_t count;
    int64_t awaited; /* From on: and synccount:. */
};

/* "afterok:4:5,afteranyarray:6[][2],on:1" */
bool depend_parse(struct arena *arena, const char *text, struct job_links *links,
                  struct error *err);
