/* spawn.h - starting a long-lived program that owes nothing to its starter. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Runs argv[0] in a new session with default signals. It gets `input` (or /dev/null, if that is -1)
 * as its standard input, and `log` as its other two streams. Returns its process id, or -1. */
pid_t spawn_detached(char *const argv[], int input, int log, struct error *err);

/* Call it first. Unless GLIBC_TUNABLES is set already, it starts the program again with a deeper
 * cache of freed blocks, since glibc takes that setting only at start. */
void spawn_deepen_allocator_cache(char *const argv[]);

/* As spawn_detached() without input, for such a program, which then loads its libraries only once.
 */
pid_t spawn_detached_retuned(char *const argv[], int log, struct error *err);

/* For a program that holds a great many small records: the same, and it asks for huge pages. */
void spawn_retune_allocator(char *const argv[]);

/* Keeps descriptors inherited beyond the first three from reaching any program that is started. */
void spawn_seal_inherited(void);
