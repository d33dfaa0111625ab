/* hierarchies.h - where this process may make cgroups: for each duty, its own cgroup in the v2 tree
 * if that can do the work, or else in the v1 hierarchy that can. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

enum duty {
    DUTY_FREEZE, /* And kill. */
    DUTY_CPU_TIME,
    DUTY_MEMORY,
    DUTY_CPUSET,
    DUTIES,
};

struct place {
    const char *folder; /* NULL: no cgroup does this duty. */
    bool unified;       /* It is in the v2 tree. */
};

/* A zeroed one has no cgroups. */
struct hierarchies {
    struct place places[DUTIES];
    const char *leaf; /* Where Sluice's own processes have been moved to, or NULL. */
    bool unbound;     /* The host reports another machine's processors, so none can be bound to. */
};

/* By /proc/self and the environment. Logs what it has found. */
struct hierarchies hierarchies_open(struct arena *arena, const char *program_directory);

/* The same, from the files `cgroup` and `mountinfo` in the folder `process`. A process is
 * Sluice's own if the path of its program, or of an ancestor's, begins with `programs`. */
struct hierarchies hierarchies_find(struct arena *arena, const char *process, const char *programs);

/* The cgroup that does that duty for another process, if it has `mark` in its path, where `viewer`
 * has it mounted. Both are folders such as /proc/self. */
struct place hierarchies_place_of(struct arena *arena, const char *process, const char *viewer,
                                  enum duty duty, const char *mark);

/* For when the daemon and all its jobs have gone. */
void hierarchies_close(const struct hierarchies *hierarchies);

/* delegation.c. In v2, a cgroup that holds processes cannot give controllers to its children. */

#define DELEGATION_LEAF "sluice-daemons"

/* If `folder` is delegated and holds only Sluice's programs, moves those into the leaf and enables
 * the controllers for memory and processors. `is_top` if no cgroup above it is visible. */
void delegation_take(const char *folder, bool is_top, const char *programs);

/* Undoes that, unless some daemon or job still needs it. */
void delegation_return(const char *leaf);
