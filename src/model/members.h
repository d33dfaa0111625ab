/* members.h - lists of users or hosts, with groups, patterns, exclusions and preferences. */
#pragma once

#include "base/text.h"

#define NOT_A_MEMBER (-1)

/* If any of a job's hosts have this preference, one of those must be its first. */
#define PREFERENCE_TO_LEAD INT32_MAX

/* Stored: add at the end, never renumber. */
enum member_kind {
    MEMBER_NAME, /* A name, a group, or a pattern such as `h*` or `h[1-4,9]`. */
    MEMBER_ALL,
    MEMBER_OTHERS, /* Whoever no other member names. */
    MEMBER_KINDS,
};

struct member {
    enum member_kind kind;
    const char *name;
    bool excluded;
    int preference; /* Higher is tried first. */
};

struct members {
    struct member *items;
    size_t count;
};

/* A group's members may name only groups before it, so there are no loops. */
struct member_group {
    const char *name;
    struct members members;
};

struct groups {
    struct member_group *items;
    size_t count;
};

/* One user or host, with every group it belongs to. */
struct subject {
    const char *name;
    struct strings groups;
};

/* Works out which of `groups` hold `name`, given those it is known to be in. Keeps the pointers. */
struct subject subject_create(struct arena *arena, const char *name, struct strings known_groups,
                              const struct groups *groups);

/* Whether `name`, as in MEMBER_NAME, covers the subject. */
bool subject_matches(const struct subject *subject, const char *name);

/* The preference that the list gives the subject, or NOT_A_MEMBER. A list of exclusions alone
 * starts from everyone, so an empty list holds everyone. */
int members_preference(const struct members *members, const struct subject *subject);
bool members_hold(const struct members *members, const struct subject *subject);

const struct member_group *groups_find(const struct groups *groups, const char *name);
bool member_name_is_pattern(const char *name);

/* Whether a range list, if `name` has one, is well formed. */
bool member_name_is_valid(const char *name);

/* The names that a valid range list stands for. None if it is no such list, or has over `most`. */
struct strings member_name_expand(struct arena *arena, const char *name, size_t most);

/* Job groups are named like folders: "/a/b". */
bool path_is_valid(const char *path);
bool path_is_within(const char *path, const char *top); /* Or is `top` itself. */
