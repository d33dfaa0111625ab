/* words.h - what Torque calls a job and its parts, whichever family of commands submitted it.
 * An `index` is the model's, and 0 stands for a job that is no array, or for a whole array. */
#pragma once

#include "base/text.h"
#include "client/row.h"

/* The release of Torque whose layouts these commands have. */
#define PBS_VERSION "6.1.3"

/* What an interactive job runs unless it is given a command. */
#define PBS_SESSION_COMMAND "exec \"$SHELL\" -l"

/* A copy that is fit for a terminal. NULL gives "". */
char *pbs_plain(struct arena *arena, const char *text);

/* The index as Torque counts it. */
uint32_t pbs_index(const Pb__JobSpec *spec, uint32_t index);

/* "41.head", "42[].head" or "42[3].head". `suffix` is for a job that qsub did not submit. */
char *pbs_job_id(struct arena *arena, const Pb__JobRecord *job, uint32_t index, const char *suffix);
const char *pbs_job_name(struct arena *arena, const Pb__JobSpec *spec, uint32_t index);

const char *pbs_account(const Pb__JobSpec *spec); /* Or NULL. */
const char *pbs_group(const Pb__JobRecord *job);

/* Where a job from qsub puts its output or errors if they are not joined. "$PBS_JOBID" and the like
 * still stand in it. */
const char *pbs_output_path(struct arena *arena, const Pb__JobRecord *job, uint32_t index,
                            bool of_errors);

/* Its Variable_List, as NAME=value. `environment` is the payload that came with it. */
struct strings pbs_variables(struct arena *arena, const Pb__JobRecord *job,
                             struct bytes environment);

/* "n01/0-3+n02/0". Cores are counted from 0 on each host, since jobs are not bound to them. */
const char *pbs_exec_host(struct arena *arena, Pb__Holding *const *holdings, size_t count);

/* One of "QHWRSEC". */
char pbs_state(const struct row *row);

/* Of an element that has run. */
int pbs_exit_status(const Pb__Element *element);
