/* walk.h - the jobs that Torque would show, one at a time, as they arrive from the controller. */
#pragma once

#include "torque/commands/jobs.h"

struct job_walk {
    struct pbs_session *session;
    Pb__List list;          /* What each view is to hold. The walk fills in which jobs. */
    bool of_members;        /* Otherwise an array is one row, with the index 0. */
    bool recalls;           /* A job is shown however long ago it ended. */
    bool overlooks_unknown; /* Ids that name no job. */
    struct strings users;   /* Only theirs, if there are any. Each may end with @host. */
    void (*visit)(const struct row *row, void *context);
    void *context;
};

/* An operand is a job id if it begins with a digit, and otherwise a destination. No operands means
 * every job. One that is unknown is reported, and the rest are still shown. Returns the exit code.
 */
int walk_jobs(const struct job_walk *walk, struct strings operands);

/* "queue", "queue@server", or "@server" for every job. */
int walk_destination(const struct job_walk *walk, const char *destination);

/* Asks for the jobs that have not ended, or have done so within some queue's keep_completed. */
Pb__List list_of_kept_jobs(const Pb__PbsServer *server, Pb__List list, int64_t now_ms);

/* The letter of all the span's elements, or NUL if they ended longer ago than keep_completed. */
char span_state(const Pb__PbsServer *server, const Pb__JobView *view, const Pb__Span *span,
                int64_t now_ms);
