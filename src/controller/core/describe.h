/* describe.h - what the files that describe the cluster and list its jobs ask of each other.
 * Results go into `arena`, and share their texts with the engine. */
#pragma once

#include "controller/core/internal.h"

/* describe.c */

Pb__Setting **settings_to_wire(struct arena *arena, struct settings settings, size_t *count);
Pb__Window **windows_to_wire(struct arena *arena, struct windows windows, size_t *count);
Pb__ThresholdView **thresholds_to_wire(struct arena *arena, const struct policy *policy,
                                       struct thresholds thresholds, size_t *count);

/* Whether it is a host's name, or a group's. */
bool names_hosts(const struct engine *engine, const char *name);
bool names_cluster(const struct engine *engine, const char *name); /* And no host or group. */

/* consumers.c */

/* Adds what is wanted of the tallies, groups, limits and profiles. */
void describe_consumers(struct arena *arena, const struct engine *engine,
                        const Pb__Describe *wanted, Pb__Cluster *cluster);

/* Whether the queue admits those for whom queues are wanted. */
bool queue_is_wanted(const struct engine *engine, const struct queue *queue,
                     const Pb__Describe *wanted);

/* The hosts that a list holds, if they cannot be read from the list. Otherwise none. */
struct strings hosts_spelled_out(struct arena *arena, const struct engine *engine,
                                 const struct members *members);
