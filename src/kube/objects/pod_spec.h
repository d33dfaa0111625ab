/* pod_spec.h - what scheduling needs to know of a Pod, in far less room than its JSON. */
#pragma once

#include "kube/objects/stances.h"
#include "workloads/syntax/phase.h"
#include "workloads/syntax/requests.h"
#include "workloads/syntax/selector.h"

/* Whose queues and policy a pod goes by. */
enum dialect {
    DIALECT_FOREIGN, /* Another scheduler's. */
    DIALECT_T9K,
    DIALECT_VOLCANO,
    DIALECT_PLAIN,
    DIALECTS,
};

enum group_kind {
    GROUP_VIRTUAL, /* No object stands for it. */
    GROUP_T9K,
    GROUP_VOLCANO,
    GROUP_COSCHEDULING,
    GROUP_KINDS,
};

struct host_port {
    int64_t number;
    const char *protocol;
    const char *address; /* NULL: all. */
};

struct claim_name {
    const char *name;    /* For devices, empty until a controller has made the claim. */
    bool ephemeral;      /* Then the pod must own it. */
    struct claim *claim; /* Of a volume, while the pod is part of the cluster. */
};

struct claim_names {
    struct claim_name *items;
    size_t count;
};

struct owner {
    const char *version; /* All are empty if it has none. */
    const char *kind;
    const char *name;
    const char *uid;
};

/* What only a pod of ours has. A text that it does not state is empty. */
struct membership {
    enum group_kind kind;
    const char *group;
    const char *queue;
    const char *role;
    int64_t min_member; /* These two are for a virtual group. */
    const char *waiting_time;
    struct owner owner;

    bool gated;
    bool never_preempts;
    bool unpreemptable;
    bool critical;
    int64_t cooldown_ms;
    unsigned frailty;
    enum numa_policy numa_policy;
    int64_t *whole_cpus; /* Of each container that will get some to itself. */
    size_t whole_cpu_count;
    struct claim_names devices;
    struct outlay outlays[2]; /* Requests, and limits. Only under T9k. */
    const char *flaw;         /* A constraint that cannot be evaluated, or NULL. */
};

struct pod_spec {
    struct arena memory;
    uint64_t essence; /* A digest of all that it was read from. */
    const char *name;
    const char *uid;
    enum dialect dialect;
    int64_t created_ms;
    int64_t priority;
    struct labels labels;
    struct amounts requests;
    struct host_port *ports;
    size_t port_count;
    struct claim_names volumes;
    struct stances stances;
    struct membership *ours; /* Or NULL. */
};

enum dialect pod_dialect(const json_t *pod, struct strings scheduler_names);
uint64_t pod_essence(const json_t *pod);

/* The caller frees its memory. */
struct pod_spec pod_spec_read(const json_t *pod, enum dialect dialect);

/* membership.c */
struct membership *membership_read(struct arena *arena, const json_t *pod, enum dialect dialect);
struct owner owner_read(struct arena *arena, const json_t *object);
const char *waiting_time_of(const json_t *object);

/* False for a name that is none of Kubernetes'. An empty one, like "none", is NUMA_UNSET. */
bool numa_policy_read(const char *name, enum numa_policy *policy);
