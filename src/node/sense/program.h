/* program.h - running one of the site's own programs. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct program {
    const char *path; /* Absolute. */
    const char *host;
    struct strings variables; /* NAME=value, besides PATH and SLUICE_HOST. */
    bool errors_too;          /* Otherwise its standard error is the daemon's log. */
};

/* The `run` of a child_task, for a struct program. The child stays beside the program, and ends its
 * whole process group when it exits or on SIGTERM. Gives its exit code, and says what that means.
 */
int program_run(const void *program, struct error *trouble);
