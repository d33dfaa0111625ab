/* requirement.h - resource requirement strings: select[] order[] rusage[] span[] same[] cu[]
 * affinity[], and compound ones such as "1*{...} + 4*{... near[1]}", which have a task group for
 * each term. "{a} || {b}" and "rusage[a=1 || b=1]" give alternatives. */
#pragma once

#include "base/error.h"
#include "model/request.h"

#define SECTION_SEPARATORS "," BLANKS

enum {
    REQUIREMENT_MAX_COPIED_BYTES = 8 << 20
};

struct requirement {
    struct request request;  /* Begin with request_plain(). */
    const char *unsupported; /* The first part that is valid in LSF and has no effect here. */
    bool stated;             /* Some string has been added. */
    bool has_tasks;          /* The job has said how many. */
    size_t copied_bytes; /* A string copies every alternative, and each select[] those before. */
    bool compound;
    bool open_ended; /* Its last term has no number, and takes the job's remaining tasks. */
    struct requirement *others; /* One for each of the request's alternatives. */
};

/* Adds one string to `requirement`. Selections must all hold; otherwise a later string wins. Bare
 * sizes count in `unit` bytes. */
bool lsf_parse_requirement(struct arena *arena, const char *text, int64_t unit,
                           struct requirement *requirement, struct error *err);

/* Gives the job from `least` to `most` tasks in all, before or after its strings are added. Fails
 * if the terms of a compound requirement do not add up to that. */
bool lsf_requirement_set_tasks(struct requirement *requirement, int64_t least, int64_t most,
                               struct error *err);

/* The same two for a requirement and a string that have no alternatives. */
bool lsf_choice_add(struct arena *arena, const char *text, int64_t unit,
                    struct requirement *requirement, struct error *err);
bool lsf_choice_set_tasks(struct requirement *requirement, int64_t least, int64_t most,
                          struct error *err);

/* As LSF shows a merged requirement, trailing blank included. */
char *lsf_format_requirement(struct arena *arena, const struct request *request);

/* One string that asks for all that `texts` do, in their own words. What cannot be read is passed
 * on, to be refused when the result is. */
const char *lsf_join_requirements(struct arena *arena, struct strings texts);

/* As a user would give it to -R. Empty if it needs none. */
char *lsf_restate_requirement(struct arena *arena, const struct request *request);
