/* process.h - one process, as /proc and wait() show it. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

/* As a shell would exit. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

struct process {
    pid_t pid;
    pid_t parent;
    pid_t group;
    bool ended; /* And is yet to be waited for. */
    bool stopped;
    uint64_t start_ticks;
    uint64_t ignored_signals;
    int64_t threads;
    int64_t cpu_ms; /* With that of the children it has waited for. */
    int64_t resident_bytes;
    int64_t virtual_bytes;
};

/* As a shell gives it, from what wait() does. */
int process_exit_code(int wait_status);

/* False if there is no such process. */
bool process_read(pid_t pid, struct process *process);

/* Fills in all but the pid, from the text of /proc/PID/stat. */
bool process_parse_stat(const char *text, struct process *process);

/* As many of its argv as fit in a few kilobytes. None if it has ended. */
struct strings process_words(struct arena *arena, pid_t pid);

/* Does nothing if the process has ended, even if another now has its id. */
void process_signal(const struct process *process, int signal);

/* These two are for the calling process. */

void process_unblock_signals(void); /* Whatever was sent meanwhile arrives now. */

/* Past the standard three. A child that runs no other program would keep its parent's pipes open.
 */
void process_close_all_but(int kept);
