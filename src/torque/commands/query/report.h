/* report.h - the server, a queue or a node with the attributes that nobody sets: what is there now.
 * The cluster is looked at once for each time that the session has asked for its server. */
#pragma once

#include "torque/commands/session.h"
#include "torque/syntax/pairs.h"

/* In the order of state_count. A suspended job counts as running. */
enum tallied {
    TALLIED_TRANSIT,
    TALLIED_QUEUED,
    TALLIED_HELD,
    TALLIED_WAITING,
    TALLIED_RUNNING,
    TALLIED_EXITING,
    TALLIED_COMPLETE,
    TALLIED_STATES,
};

struct job_counts {
    int64_t jobs[TALLIED_STATES]; /* Each member of an array counts. */
    int64_t total;
    int64_t nodes; /* These two are held by running jobs. */
    int64_t cores;
};

/* Of the session's server, or one of its queues. NULL once it has said why there are none. */
const struct job_counts *object_counts(struct pbs_session *session, const Pb__PbsObject *object);

const char *server_state(const Pb__PbsServer *server);

/* Fetches what reports on that kind of object need. False once it has said what is wrong. */
bool reports_prepare(struct pbs_session *session, Pb__PbsObject__Kind kind);

/* All its attributes, in the order in which they are shown. What it needs must have been fetched.
 */
void object_report(struct pbs_session *session, const Pb__PbsObject *object, struct pairs *sheet);
