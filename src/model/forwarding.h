/* forwarding.h - what administrators decide about jobs that pass between clusters. */
#pragma once

#include "model/members.h"

enum {
    MAX_DESTINATIONS = 32 /* Of one queue: each has a bit. */
};

struct sending {
    struct strings destinations; /* Each "queue@cluster", the preferred first. */
    struct members users;
    int64_t delay_ms;    /* A new job stays here this long. Below 0, it may only leave. */
    int64_t patience_ms; /* A job that has waited there this long is called back. 0: never. */
};

/* The policy's limits bound what has started. */
struct receiving {
    struct members clusters; /* Empty: none. */
    int64_t waiting_jobs;
    int64_t waiting_tasks;
};

/* The local account for a user of another cluster. */
struct user_mapping {
    const char *cluster;
    const char *remote;
    const char *local;
};

static inline bool receiving_admits(const struct receiving *receiving, const char *cluster)
{
    return receiving->clusters.count &&
           members_hold(&receiving->clusters, &(struct subject){cluster});
}

static inline const char *destination_cluster(const char *destination)
{
    return strrchr(destination, '@') + 1;
}

static inline char *destination_queue(struct arena *arena, const char *destination)
{
    return arena_copy(arena, destination, (size_t)(strrchr(destination, '@') - destination));
}
