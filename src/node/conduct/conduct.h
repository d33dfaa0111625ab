/* conduct.h - what a supervisor does to its job, and around it, at a site's or a user's wish. */
#pragma once

#include "base/units.h"
#include "lsf/runtime/rules.h"
#include "node/job/supervisor.h"

#define CONTROL_PATIENCE_MS (10 * MINUTE_MS)

/* terms.c: the limits. */

void terms_take(struct supervisor *supervisor, Pb__Launch *launch);
void terms_leave_memory_to_kernel(struct supervisor *supervisor); /* If that holds the limit. */
void terms_revise(struct supervisor *supervisor, const Pb__Launch *launch); /* It copies. */
void terms_check(struct supervisor *supervisor); /* Against the latest sample. */
bool terms_need_watching(const struct supervisor *supervisor);
void terms_set_frequency(struct supervisor *supervisor);
void terms_restore_frequency(struct supervisor *supervisor);

/* errands.c */

/* As fork(), into a session of its own. An earlier errand of that kind must have ended. It is
 * killed after `patience_ms`, which may be NEVER_MS. */
pid_t errand_fork(struct supervisor *supervisor, enum errand errand, int64_t patience_ms,
                  bool confined);
void errand_run(struct supervisor *supervisor, enum errand errand, int64_t patience_ms,
                const struct hook *hook);
bool errand_is_running(const struct supervisor *supervisor, enum errand errand);
void errand_hasten(struct supervisor *supervisor, enum errand errand, int64_t patience_ms);
void errands_note_exit(struct supervisor *supervisor, pid_t process, int exit_code);

/* Kills those that are late. Returns when the next one will be. */
int64_t errands_review(struct supervisor *supervisor);

/* hooks.c: the commands before and after the job. */

void preparation_begin(struct supervisor *supervisor);
bool preparation_is_under_way(const struct supervisor *supervisor);
const struct hook *preparation_hook(const struct supervisor *supervisor); /* While it is. */
void preparation_note_exit(struct supervisor *supervisor, int exit_code);

/* Sets the status's sequel, and perhaps its ending, once the job's processes have gone. */
void sequel_decide(struct supervisor *supervisor);
void epilogues_run(struct supervisor *supervisor); /* Before the output is delivered. */
void aftermath_run(struct supervisor *supervisor);

/* scratch.c: the job's own $TMPDIR, if the site gives it one. */

bool scratch_create(struct supervisor *supervisor, struct error *err);
void scratch_remove(struct supervisor *supervisor);

/* controls.c */

void controls_take(struct supervisor *supervisor);
void controls_carry_out(struct supervisor *supervisor, enum control control);
struct strings controls_variables(struct supervisor *supervisor); /* LSB_JOBPIDS, LSB_JOBPGIDS. */

/* checkpoints.c */

void checkpoints_take_request(struct supervisor *supervisor, const Pb__Checkpoint *request);
void checkpoints_take_now(struct supervisor *supervisor); /* Unless one is being taken. */
void checkpoints_note_exit(struct supervisor *supervisor, int exit_code);
int64_t checkpoints_review(struct supervisor *supervisor); /* Returns when to call it again. */

/* exceptions.c */

void exceptions_review(struct supervisor *supervisor);
void exceptions_judge_end(struct supervisor *supervisor);

/* display.c */

bool display_open(struct supervisor *supervisor, struct error *err); /* If the job wants one. */
bool display_is_task(const struct conduit *conduit);
bool display_is_awaited(const struct supervisor *supervisor);
void display_accept(struct supervisor *supervisor, struct conduit *conduit); /* If one waits. */
