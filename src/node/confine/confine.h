/* confine.h - one attempt's cgroups and binding on one host.
 * Each call does what the host's cgroups allow, which may be nothing; the supervisor's own polling
 * and signals cover the rest. The supervisor itself stays outside. */
#pragma once

#include "node/confine/binding.h"
#include "node/confine/memory.h"

#include <sys/types.h>

/* The supervisor reads `frozen` and polls `memory.alarm`. The rest is private. */
struct confinement {
    struct place places[DUTIES];
    struct place groups[DUTIES]; /* The same, each folder once. */
    size_t group_count;
    const char *list_file;
    struct binding binding;
    struct memory_account memory;
    bool frozen;
    bool born_inside; /* This process began in the v2 cgroup. */
};

#define CONFINEMENT_NONE ((struct confinement){.memory.alarm = -1})

/* Each is -1 if no cgroup measures it. */
struct confined_usage {
    int64_t cpu_ms;
    int64_t memory_bytes;
    int64_t peak_memory_bytes;
};

/* Names the cgroups in `list_file` before it makes them, for confine_clear(). Keeps that pointer,
 * and memory in `arena`. Call confine_remove() after a failure too. */
bool confine_create(struct confinement *confinement, struct arena *arena,
                    const struct hierarchies *hierarchies, const Pb__Launch *launch,
                    const char *list_file, struct error *err);

/* Instead: only measures the cgroups that another has made for `process`, which have `mark` in
 * their paths. `limit_bytes` is their memory limit, or 0. confine_remove() leaves them alone. */
struct confinement confine_observe(struct arena *arena, pid_t process, const char *mark,
                                   int64_t limit_bytes);

/* For each child that is to be part of the job: as fork(), in a process with one thread. The child
 * then calls confine_enter(), before it gives up root. */
pid_t confine_fork(struct confinement *confinement);
bool confine_enter(const struct confinement *confinement, struct error *err);

struct confined_usage confine_sample(struct confinement *confinement);

void confine_change_memory_limit(struct confinement *confinement, int64_t limit_bytes); /* Or 0. */

/* Whether the kernel enforces the job's memory limit, and whether it has had to. */
bool confine_limits_memory(const struct confinement *confinement);
bool confine_is_out_of_memory(struct confinement *confinement);

/* A process that is stopped first still shows as stopped. */
bool confine_can_freeze(const struct confinement *confinement);
void confine_freeze(struct confinement *confinement);
void confine_thaw(struct confinement *confinement);

/* SIGKILL for every process, frozen or not. Fork no child into it afterwards. */
void confine_kill(struct confinement *confinement);

/* Kills what is left, and leaves CONFINEMENT_NONE. */
void confine_remove(struct confinement *confinement);

/* The same for an attempt whose supervisor has died, from any process. Does nothing if there is no
 * such file. Either waits at most a second for the processes to go, and logs a failure. */
void confine_clear(const char *list_file);
