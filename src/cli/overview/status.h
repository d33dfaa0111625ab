/* status.h - the cluster at this moment, in sums. Each list has its most telling entries first. */
#pragma once

#include "model/job.h"
#include "wire/codec.h"

/* From the gravest. */
enum host_health {
    HEALTH_UNAVAILABLE,
    HEALTH_UNFIT,
    HEALTH_CLOSED,
    HEALTH_DRAINING,
    HEALTH_OVERLOADED,
    HEALTH_OFF_HOURS, /* From here on, nothing is wrong. */
    HEALTH_NO_SLOTS,
    HEALTH_FULL,
    HEALTH_OK,
    HEALTHS,
};

extern const char *const health_names[HEALTHS];

/* Of the hosts that are in touch. */
struct resource_use {
    const char *name;
    bool in_bytes;
    double used;
    double total;
};

/* Held jobs count as pending, and stopped ones as suspended. */
struct workload_counts {
    int64_t running;
    int64_t pending;
    int64_t suspended;
};

struct queue_load {
    const char *name;
    const char *state;
    int64_t priority;
    struct workload_counts slots;
};

struct user_load {
    const char *name;
    struct workload_counts jobs;
    struct workload_counts slots;
};

struct troubled_host {
    const char *name;
    enum host_health health;
    int64_t slots; /* That jobs hold there. */
    const char *note;
};

struct cluster_status {
    const char *name;
    const char *controller;
    int64_t time_ms;
    size_t host_count;
    size_t hosts[HEALTHS];
    struct workload_counts jobs;
    struct resource_use *resources;
    size_t resource_count;
    struct queue_load *queues;
    size_t queue_count;
    struct user_load *users;
    size_t user_count;
    struct troubled_host *troubled;
    size_t troubled_count;
};

/* From a description with hosts, queues and tallies, and the roster. It points into both, and into
 * `arena`. Login hosts lose their slots in the description. */
struct cluster_status status_sum_up(struct arena *arena, Pb__Cluster *cluster,
                                    const Pb__Roster *roster, int64_t now_ms);

/* As much as fits the terminal. */
void status_print_screen(struct arena *arena, const struct cluster_status *status);
