/* jobs.h - from an operand to the job, or the members of an array, that it names. */
#pragma once

#include "model/indices.h"
#include "torque/commands/session.h"
#include "torque/syntax/values.h"

struct pbs_job {
    const char *text; /* Its full id. */
    job_id id;
    struct indices selection; /* As the model counts. Empty: all. */
    unsigned states;          /* Of those elements. */
    unsigned bars;
    bool held_by_administrator;
    bool depends;   /* It waits, and has a dependency. */
    int64_t end_ms; /* The latest. */

    /* Of the unfinished among them, in order of offshoot. If there are none, of one that has ended.
     */
    Pb__JobRecord **records;
    size_t record_count;
};

/* `range` is the value of -t, or NULL. Returns 0, or the exit code once it has said what is wrong.
 * A job that ended longer ago than keep_completed is unknown. */
int pbs_find_job(struct pbs_session *session, const char *operand, const char *range,
                 struct pbs_job *job);

/* The same, but it gives PBS_UNKNOWN_JOB in silence, and knows a job however long ago it ended. */
int pbs_recall_job(struct pbs_session *session, const char *operand, const char *range,
                   struct pbs_job *job);

const Pb__PbsObject *server_queue(const Pb__PbsServer *server, const char *name); /* Or NULL. */

/* For how long a job that ends in that queue is still shown. */
int64_t pbs_keep_completed_ms(const Pb__PbsServer *server, const char *queue);

uint32_t pbs_first_index(const struct pbs_job *job); /* Of its selection, or 0. */

Pb__Target *pbs_target(struct arena *arena, const struct pbs_job *job);

/* The members from `first` to `last`, as the model counts. The whole job if `last` is 0. */
Pb__Target *pbs_target_between(struct arena *arena, job_id id, uint32_t first, uint32_t last);

/* Which way an array counts is not yet known, so for one member it has both candidates. */
Pb__Target *pbs_target_of_id(struct arena *arena, struct pbs_job_id id);

/* Acts on each job that the operands name, with -t if the command has it. "all" is every job that
 * the caller may act on, in one of `all_means`; 0 makes it no operand. Returns the last failure. */
int pbs_each_job(struct pbs_session *session, struct strings operands, unsigned all_means,
                 int (*act)(struct pbs_session *session, const struct pbs_job *job));

/* Calls about the job. The first gives it its records' specs, which the caller may still change. */
Pb__Call *pbs_modify_call(struct arena *arena, const struct pbs_job *job, const char *text);
Pb__Call *pbs_control_call(struct arena *arena, const struct pbs_job *job, Pb__Control control);
Pb__Call *pbs_bar_call(struct arena *arena, const struct pbs_job *job, unsigned set,
                       unsigned cleared);
Pb__Call *pbs_force_call(struct arena *arena, const struct pbs_job *job, struct strings hosts);

/* `within` is as in the message. Sending returns the exit code. */
Pb__Control pbs_control(enum action action, unsigned within);
int pbs_send_control(struct pbs_session *session, const struct pbs_job *job, Pb__Control control);
