/* family.h - the processes descended from this one, or from another.
 * A supervisor is a subreaper, so a job's process stays its descendant through any double fork or
 * setsid(). */
#pragma once

#include "base/vec.h"
#include "node/job/process.h"

/* A zeroed one is ready for its first scan. */
struct family {
    VEC(struct process) members; /* Parents before their children. */
    const pid_t *spared;         /* Children that, with their descendants, are no part of it. */
    size_t spared_count;
    struct process founder; /* If it has a pid, the family is that process and its descendants. */
};

/* A process whose parent ends in mid-scan may be missed, and the next scan finds it. */
void family_scan(struct family *family);

/* Signals every descendant once. `leader` is 0, or a child not yet waited for that leads a group.
 */
void family_signal(struct family *family, pid_t leader, int signal);
void family_free(struct family *family);
