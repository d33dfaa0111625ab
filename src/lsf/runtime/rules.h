/* rules.h - which rules hold for a job, and what they make of its end. */
#pragma once

#include "model/job.h"
#include "wire/codec.h"

enum {
    LSF_EXIT_PRE_ABORT = 99, /* From a pre-execution command: the job is not to be tried again. */
    LSF_LIMITS = 8,
};

/* The limits that have ceilings. The first is the CPU limit. */
extern const struct lsf_limit {
    const char *name;
    size_t offset;
} lsf_limits[LSF_LIMITS];

int64_t lsf_limit_in(const Pb__Conduct *conduct, const struct lsf_limit *limit);

/* Whether `asked` is above the ceiling. CPU limits without a factor have `reference_factor`. */
bool lsf_limit_exceeds(const Pb__Conduct *asked, const Pb__Conduct *ceilings,
                       const struct lsf_limit *limit, double reference_factor);

/* The job's own wishes over its application's, its queue's and the cluster's, held to the ceilings,
 * with the CPU limit scaled for this host. `usual` has the outcome, and is never NULL. */
Pb__Rules *lsf_rules_for(struct arena *arena, const Pb__Launch *launch);

/* One level's own, with nothing NULL in it. `level` may be NULL. */
const Pb__Rules *lsf_rules_of(struct arena *arena, const Pb__Rules *level);

/* What is shown of them, or NULL if that is nothing. */
Pb__Conduct *lsf_rules_in_force(struct arena *arena, const Pb__Rules *rules);

/* A variable of the submitter's, or NULL. */
const char *lsf_submitted_variable(const Pb__Launch *launch, const char *name);

/* sequel.c. Each gives NULL if nothing is to follow. */

/* For a job that has exited by itself. */
Pb__Sequel *lsf_sequel_of_exit(struct arena *arena, const Pb__Launch *launch,
                               const Pb__Rules *rules, int exit_code);

/* For one whose pre-execution has failed. */
Pb__Sequel *lsf_sequel_of_preparation(struct arena *arena, const Pb__Launch *launch,
                                      const Pb__Rules *rules, int exit_code, const char *why);

/* For a container that did not start. The job is always kept. */
Pb__Sequel *lsf_sequel_of_container(struct arena *arena, const Pb__Launch *launch,
                                    const Pb__Rules *rules, const char *why);

/* Whether the job is to be tried again as if this attempt had not been, so its output goes. */
bool lsf_sequel_discards(const Pb__Sequel *sequel);
