/* cluster.h - what a running cluster tells its caller of its hosts, its settings and its past. */
#pragma once

#include "lsf/commands/session.h"
#include "sim/machine.h"
#include "torque/server/site.h"

/* All of it lives in the session's arena. */
struct cluster {
    struct session session;
    const Pb__Cluster *description;
    const Pb__PbsServer *server;
    bool lacks_units;  /* The hosts' processors and devices were too many to list. */
    size_t amendments; /* Reservations, limits of job groups and changes to host groups. */
};

/* Asks for all but the history. If that is not to follow, it leaves the hosts out and tries only
 * once. Close it either way. */
bool cluster_ask(struct cluster *cluster, bool for_history, struct error *err);
void cluster_close(struct cluster *cluster);

bool cluster_shows_all_jobs(const struct cluster *cluster);

/* What qmgr has made. `files` are the cluster's own, and tell what of a node qmgr has changed. If
 * that is NULL, the nodes that a file lists are left to the files. */
struct pbs_site cluster_site(struct cluster *cluster, const struct torque_config *files);

/* hosts.c: every host that has ever joined, open and idle. Fails if none has a slot. */
bool cluster_machine(struct cluster *cluster, struct machine *machine, struct error *err);

/* history.c: the jobs that were submitted in the period. Those that still run have their time so
 * far, and are counted in `unfinished`. The caller frees the trace either way. */
bool cluster_read_history(struct cluster *cluster, struct period period, struct trace *trace,
                          size_t *unfinished, struct progress *progress, struct error *err);

/* For the other parts. Fills `err` if the whole call was refused. */
bool cluster_accepted(const Pb__Reply *reply, struct error *err);
