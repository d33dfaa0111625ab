/* cohort.h - whom a list may hold, and whom it must, when not everyone is known.
 *
 * A population has a persona for each name that the policy mentions. A pattern, or a name that may
 * be a group which is defined elsewhere, stands in for all whom it covers. One stranger stands for
 * everyone else. So each real user or host has a persona, and what holds of all personas is sure.
 */
#pragma once

#include "base/bits.h"
#include "base/intern.h"
#include "model/members.h"

/* Bounds both time and memory: a step is a comparison, or a byte. */
struct effort {
    int64_t steps_left;
};

/* False once it has run out. No answer from this module is then to be trusted. */
static inline bool effort_spend(struct effort *effort, size_t steps)
{
    effort->steps_left -= (int64_t)steps;
    return effort->steps_left >= 0;
}

enum persona_kind {
    PERSONA_ONE,
    PERSONA_PATTERN, /* Those who match it, and have no persona of their own. */
    PERSONA_UNKNOWN_GROUP,
    PERSONA_STRANGER,
};

struct persona {
    const char *name;
    enum persona_kind kind;
};

/* Sets of personas, by number. */
struct cohort {
    struct bits some; /* Each real member has its persona here. */
    struct bits may;  /* Personas of whom anyone could be a member. */
    struct bits must; /* Personas of whom everyone is. */
    size_t first;     /* Of `some`. NO_BIT if it holds nobody. */
    bool single;      /* It holds one user or host, and no more. */
};

/* The owner sets the first three, and zeroes the rest. It keeps the pointers to all names. */
struct population {
    struct arena *arena;
    struct effort *effort;
    bool (*may_be_group)(const char *name); /* NULL: no name may. */

    VEC(struct persona) personas;
    bool closed; /* Nobody exists but those who were added. */
    size_t expanded;
    struct intern_table names;
    struct intern_table lists;
    struct bits unknown_groups;
    const struct cohort *everyone;
};

/* First the personas are made, in this order. Mentions add none once it is closed. */
void population_add(struct population *population, const char *name);
void population_mention_groups(struct population *population, const struct groups *groups);
void population_mention(struct population *population, const struct members *list);
void population_mention_name(struct population *population, const char *name);
void population_complete(struct population *population, const struct groups *groups);
void population_free(struct population *population);

size_t population_find(const struct population *population, const char *name); /* Or NO_BIT. */
bool population_has_group(const struct population *population, const char *name);

/* As members_hold() would have it. The names must have been mentioned. Never NULL. */
const struct cohort *cohort_of(struct population *population, const struct members *list);
const struct cohort *cohort_named(struct population *population, const char *name);

/* Each is true only if it is sure. */
bool cohort_is_within(struct effort *effort, const struct cohort *part, const struct cohort *whole);
bool cohorts_are_apart(struct effort *effort, const struct cohort *a, const struct cohort *b);

static inline bool cohort_is_empty(const struct cohort *cohort)
{
    return cohort->first == NO_BIT;
}
