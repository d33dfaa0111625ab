/* replay.h - drives the engine through a trace in virtual time, as controller and hosts would. */
#pragma once

#include "sim/machine.h"
#include "sim/results.h"
#include "sim/timetable.h"

/* The jobs that ran in one queue are submitted to another. */
struct move {
    const char *from;
    const char *to;
};

/* What it takes to receive jobs as a controller would: through qmgr's routes and bounds, and with
 * Maui's say. */
struct reception {
    const struct pbs_site *site;
    const struct policy *former; /* Under which the jobs were really submitted. */
    uint32_t owner;              /* The uid that runs the cluster. */
    const char *controller_host;
    const struct move *moves;
    size_t move_count;
};

struct scenario {
    const struct trace *trace;
    const struct machine *machine;
    const struct timetable *timetable;
    bool keeps_queues;                 /* Otherwise every job goes to the default queue. */
    const struct reception *reception; /* Or NULL, and then only the engine hears a job. */
};

/* Every job of the trace ends up finished or among the omissions. `progress` may be NULL. */
struct results replay_run(struct scenario scenario, struct progress *progress);
