/* progress.h - how far a simulation has come, on standard error: one line that is redrawn on a
 * terminal, and a few plain lines otherwise. Every function accepts NULL, and then is silent. */
#pragma once

#include "base/memory.h"

#include <stdatomic.h>

struct progress {
    bool on_terminal;
    bool drawn;
    int64_t next_draw_ms;
    size_t quarters;       /* Reported so far. */
    bool tells_of_reading; /* Even off a terminal. */
    size_t told_jobs;
    atomic_size_t *relay; /* If set, the jobs replayed go there, for another thread to show. */
};

struct progress progress_create(void);
void progress_reading(struct progress *progress, size_t jobs);
void progress_replaying(struct progress *progress, size_t jobs_done, size_t jobs);

/* Leaves the terminal ready for other output, and `progress` for another replay. */
void progress_clear(struct progress *progress);
