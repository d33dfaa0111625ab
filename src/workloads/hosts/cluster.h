/* cluster.h - calls on the cluster and its commands. */
#pragma once

#include "base/text.h"
#include "client/complain.h"

#include <sys/types.h>

enum {
    EXIT_CANNOT_START = 126,
    EXIT_NO_PROGRAM = 127,
    EXIT_BY_SIGNAL = 128,
};

/* False, after saying why, if the cluster does not answer. */
bool cluster_has_queue(const char *name, bool *found);

/* Becomes one of Sluice's commands, which the first word names. Returns only after saying why not.
 */
void cluster_become(struct arena *arena, struct strings words);

/* Starts blaunch, with a line of the shell for each of `hosts`. `variable` is NAME=value, or NULL.
 * Returns its process id, or -1. */
pid_t cluster_launch(const char *hosts, const char *line, char *variable, int output);

/* A descriptor from which `text` can be read, or -1. */
int text_as_file(const char *text);
