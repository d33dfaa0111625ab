/* workload.h - a distributed job of any kind, as crews of like replicas, and the objects that make
 * it up. Nothing here does I/O, so the same description serves Kubernetes and bare hosts. */
#pragma once

#include "workloads/syntax/quantity.h"

#define T9K_JOB_VERSION "batch.tensorstack.dev/v1beta1"
#define VOLCANO_JOB_VERSION "batch.volcano.sh/v1alpha1"

/* Labels of what a job owns: its UID, and the pod's name. */
#define JOB_LABEL "batch.sluice/job"
#define REPLICA_LABEL "batch.sluice/replica"

#define ATTEMPT_ANNOTATION "batch.sluice/attempt"
#define LOGBOOK_ANNOTATION "batch.sluice/logbook"

enum {
    MOST_REPLICAS = 4096, /* Their status must fit in one object. */
    MOST_CREWS = 64,
    WORKLOAD_KINDS = 9,
};

enum restart_policy {
    RESTART_NEVER,
    RESTART_ON_FAILURE,
    RESTART_ALWAYS,
    RESTART_BY_EXIT_CODE,
};

/* Which replicas are removed when the job has ended. */
enum cleanup {
    CLEANUP_NONE,
    CLEANUP_UNFINISHED,
    CLEANUP_ALL,
};

struct crew {
    const char *name;
    const char *path;   /* Of its part of the manifest, for messages. */
    const json_t *spec; /* That part. */
    json_t *template;   /* Of its pods. */
    int64_t size;
    int64_t least; /* So many start together, and must be ready before a crew that waits for it. */
    size_t first;  /* The ordinal of its first replica. */
    bool unnumbered; /* Its one replica's name has no index. */
    bool is_job;     /* Its replica is a batch/v1 Job, and no pod. */
    bool serves_ssh;
    enum restart_policy restart;
    int64_t restart_limit; /* For each replica. */
    enum cleanup cleanup;
    uint64_t awaits; /* A bit for each crew that it starts after. */
    bool awaits_any;
};

struct replica {
    const struct crew *crew;
    int64_t index;
};

/* Met when all of these replicas have ended in the same way. */
struct finish_rule {
    const char *text;
    size_t *ordinals;
    size_t count;
};

struct finish_rules {
    struct finish_rule *items;
    size_t count;
};

struct workload;

struct workload_kind {
    const char *version;
    const char *name;
    const char *plural;
    bool (*read)(struct workload *workload, struct error *err);

    /* Adds the framework's commands, variables and mounts to a pod. */
    void (*wire)(const struct workload *workload, struct replica replica, json_t *pod);

    /* Appends what it needs besides pods. */
    void (*equip)(const struct workload *workload, json_t *accessories);

    const char *container; /* The one that runs the framework. NULL: the first. */
};

extern const struct workload_kind workload_kinds[WORKLOAD_KINDS];

struct workload {
    struct arena memory;
    json_t *held; /* A list of the trees that were made while reading. */
    const struct workload_kind *kind;
    const json_t *job;
    const json_t *spec;
    const char *name;
    const char *space;
    const char *uid;
    struct strings remarks; /* About fields that have no effect. */

    struct crew *crews;
    size_t crew_count;
    size_t size; /* Its replicas have ordinals below this, crew by crew. */

    const char *queue; /* NULL if it names no scheduler with queues. */
    int64_t priority;
    int64_t least; /* The minimum of its gang. */
    bool elastic;
    const struct crew *rendezvous; /* All call its first replica, and no other by name. Or NULL. */

    struct finish_rules successes;
    struct finish_rules failures;
    bool fails_with_any;
    bool restarts_on_resize;
    int64_t restart_budget; /* For all its replicas together. */
    int64_t deadline_ms;    /* From its start. 0: none. */
    bool paused;
    bool debugs;

    /* The caller may set these before it makes pods. */
    int64_t port;                                                  /* Where the replicas meet. */
    const char *(*host_of)(void *context, struct replica replica); /* NULL: by cluster DNS. */
    void *context;
};

const struct workload_kind *workload_kind_of(const char *version, const char *name); /* Or NULL. */
bool workload_kind_is_volcano(const struct workload_kind *kind);

/* The job, whose scalars may all be strings, must outlast the result. On failure the message names
 * the field, and the result has only its kind and names. Free it either way. */
bool workload_read(const struct workload_kind *kind, const json_t *job, struct workload *workload,
                   struct error *err);
void workload_free(struct workload *workload);

const struct crew *workload_crew(const struct workload *workload, const char *name); /* Or NULL. */
struct replica workload_replica(const struct workload *workload, size_t ordinal);
size_t replica_ordinal(struct replica replica);

struct short_text {
    char text[400];
};

struct short_text replica_name(const struct workload *workload, struct replica replica);
struct short_text replica_host(const struct workload *workload, struct replica replica);

struct pod_terms {
    int64_t attempt;
    int64_t version; /* How often the whole job has been restarted. */
    bool resumed;    /* It has been paused. */
};

/* The whole object, wired and owned. */
json_t *workload_pod(const struct workload *workload, struct replica replica,
                     struct pod_terms terms);

/* A list of its PodGroup, Services, ConfigMaps and so on. An SSH Secret still lacks its keys. */
json_t *workload_accessories(const struct workload *workload);

/* What the replicas take that must start together, and how many they are. Each crew's own minimum
 * counts first. A crew that waits for others is left out, since the gang would wait for it in turn.
 */
struct amounts workload_gang_requests(struct arena *arena, const struct workload *workload,
                                      int64_t *size);

/* The container that runs the framework. It belongs to the pod. */
json_t *workload_container(const struct workload *workload, const json_t *pod);

/* An MPIJob's `mpirun` and its words, for hosts that are listed in that file. */
json_t *mpi_command(const struct workload *workload, const char *hostfile);
int64_t mpi_slots(const struct workload *workload); /* On each worker. */
bool mpi_option_counts_by_node(const json_t *word);
