/* command.h - the commands of sluice-sim, and the steps that they share. */
#pragma once

#include "sim/results.h"
#include "sim/timetable.h"

enum {
    EXIT_TROUBLE = 1,
    EXIT_USAGE = 2,
};

/* Each returns the exit code, and fills `err` unless that is 0. */
int simulate_run(int argc, char **argv, struct error *err);
int whatif_run(int argc, char **argv, struct error *err);

/* A line on standard error. It may quote a file. */
void command_warn(const char *text);
void command_warn_of_omissions(const struct results *results);

/* These two warn of what is amiss in the files. The caller frees the result either way. `path` may
 * be NULL, for no files. */
bool command_read_configuration(const char *path, struct configuration *files, struct error *err);
bool command_read_logs(struct strings paths, struct trace *trace, struct progress *progress,
                       struct error *err);
void command_free_configuration(struct configuration *files);

/* Whether all that went to standard output was written. */
bool command_flush(struct error *err);
