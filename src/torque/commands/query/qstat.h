/* qstat.h - the parts of qstat. Each reads the session's options, and returns the exit code. */
#pragma once

#include "torque/commands/session.h"

int qstat_jobs(struct pbs_session *session);
int qstat_queues(struct pbs_session *session);
int qstat_server(struct pbs_session *session);

/* A size in the unit that -G or -M asks for, rounded up; as it is without them. NULL gives NULL. */
const char *qstat_size(const struct pbs_session *session, struct arena *arena, const char *size);
