/* pod.h - pods, their nodes and namespaces, and the groups and deals that they are part of. */
#pragma once

#include "engine/steward.h"
#include "kube/objects/pod_spec.h"
#include "kube/objects/wishes.h"

typedef VEC(struct pod *) pod_list;

/* Why a pod is not tried. */
struct obstacle {
    const char *reason; /* For its condition. NULL: there is none. */
    char *text;
};

/* The reasons that more than one file knows. Autoscalers add nodes only for the first. */
#define UNSCHEDULABLE "Unschedulable"
#define SCHEDULING_GATED "SchedulingGated"
#define QUEUE_CLOSED "QueueClosed"
#define QUOTA_EXCEEDED "QuotaExceeded"
#define NOT_ENOUGH_MEMBERS "NotEnoughMembers"
#define UNSUPPORTED "UnsupportedConstraint"

enum pod_state {
    POD_WAITING,
    POD_PLACED,  /* It has a node in a deal, and nothing has been written. */
    POD_BINDING, /* Its binding is on its way, or has yet to show on the watch. */
    POD_BOUND,
    POD_ENDED,
};

/* What its PodScheduled condition says, as digests, and when that may next be written. */
struct pod_notice {
    uint64_t text;
    uint64_t gist;      /* Its first sentence, without the numbers. */
    uint64_t nominated; /* The name of a node, or 0. */
    uint64_t written;   /* The last that was sent, with the version that it was for. */
    uint64_t told;      /* The gist of its last event. */
    int64_t sent_ms;
    int64_t pause_ms;
};

/* Each is longer than the last. */
struct pause {
    int64_t length_ms;
    int64_t until_ms;
};

enum {
    VERSION_BYTES = 32
};

struct pod {
    uint64_t key;
    uint32_t serial;
    uint64_t listing;
    struct pod_spec spec;
    struct wishes *wishes; /* These two are NULL unless it is ours. */
    struct group *group;
    struct space *space;

    enum pod_state state;
    struct node *node; /* While it is counted there. */
    struct deal *deal;
    struct job *job; /* Its seat, or the stand-in for it alone. Or NULL. */
    uint64_t filed;  /* A digest of that job's terms. */
    uint64_t home;   /* The key of the queue in which it was bound, or 0. */
    struct obstacle obstacle;
    VEC(struct tally *) tallies; /* Those that it matches. */
    int64_t *cells;              /* The processors that it is presumed to take of each. Or NULL. */

    /* From its object. */
    enum phase phase;
    bool ready;
    int64_t scheduled_ms;
    int64_t deletion_ms;   /* When it is to be gone, or 0. */
    int64_t deletion_cost; /* Or NO_COST. */
    uint64_t bound_with;   /* A pod's key, or 0. */
    uint64_t bound_in;     /* A queue's key, or 0. Its owner may have forged it. */
    char version[VERSION_BYTES];
    struct pod_notice notice;

    bool doomed; /* We are evicting it. */
    bool lifted;
    bool stuck;
    bool absent; /* It is counted among those that leave. */
    bool urgent;
    bool meek;             /* It preempts nobody for now. */
    struct pause spared;   /* After a refused eviction. */
    struct pause meekness; /* After a refused binding. */
    int64_t rests_until_ms;
    char *refusal;      /* For which it rests. */
    uint64_t favourite; /* Digests of nodes' names, or 0. */
    uint64_t shunned;
    int64_t expired_ms; /* When its age was last acted on. */
    size_t bucket;      /* From 1, or 0. */

    struct pod *space_prev;
    struct pod *space_next;
    struct pod *group_prev;
    struct pod *group_next;
};

static inline bool pod_is_leaving(const struct pod *pod)
{
    return (pod->doomed || pod->deletion_ms) && !pod->stuck;
}

static inline bool pod_is_barred(const struct pod *pod)
{
    return pod->job->standing->bars;
}

/* What a node is to the pods with some wishes in some queue. */
struct opinion {
    uint64_t key;
    const char *objection; /* Or NULL. */
    double liking;
    bool selected;
    bool tolerated;
};

enum {
    OPINIONS = 8
};

struct node {
    struct interned interned;
    const char *name;
    uint64_t key; /* A digest of that. */
    struct host *host;
    bool exists;
    uint64_t listing;
    struct node_essence {
        uint64_t marks; /* Digests of its labels, its amounts, and all else that is read. */
        uint64_t means;
        uint64_t rest;
    } essence;
    pod_list residents;
    struct opinion opinions[OPINIONS];

    struct arena memory;
    struct labels labels;
    struct amounts allocatable;
    bool unschedulable;
    struct blemish {
        struct taint taint;
        const char *objection; /* NULL if it only lowers the score. */
    } * taints;
    size_t taint_count;
    struct image {
        uint64_t name;
        int64_t bytes;
    } * images; /* By name. */
    size_t image_count;

    const struct cells *cells; /* From its Numatopology, or NULL. */
    double loads[2];
    int64_t measured_ms;
};

struct space {
    struct interned interned;
    const char *name;
    struct arena memory;
    struct labels labels;
    const json_t *object; /* Or NULL. */
    struct pod *pods;
    struct tally *tallies; /* Those that are confined to it. */
    VEC(struct budget *) budgets;
};

struct quorum {
    const char *role;
    int64_t least;
};

/* The pods that one stand-in has for its tasks, part by part. */
struct gang {
    struct job *job; /* Or NULL. */
    uint64_t filed;
    pod_list pods;
    size_t firsts[REQUEST_MAX_GROUPS];
    bool uniform; /* Within each part. */
};

/* What its object says, or else its first pod. */
struct group_statement {
    enum dialect dialect;
    const char *queue_name;
    int64_t created_ms;
    int64_t min_member;
    struct quorum *quorums;
    size_t quorum_count;
    struct amounts min_resources;
    int64_t waiting_ms;
    bool unpreemptable;
    const json_t *network;     /* Its networkTopology, or NULL. */
    struct kinships *kinships; /* Its task topology, or NULL. */
    const char *flaw;
};

struct group {
    struct interned interned;
    enum group_kind kind;
    struct space *space;
    const char *name;
    struct record *record; /* Or NULL. */
    uint32_t serial;
    struct pod *pods;

    struct arena memory;
    struct group_statement said;

    /* These follow from all else. */
    struct pod_queue *queue; /* Or NULL. */
    int64_t tier;
    struct obstacle obstacle;
    int64_t present; /* Pods that have a node, and stay. */
    int64_t dealt;   /* Those of them that are in deals. */
    int64_t succeeded;
    int64_t waiting;
    const struct node *anchor; /* One of their nodes, or NULL. */
    struct gang *gang;         /* Or NULL. */
    struct deal *gang_deal;    /* For which its other pods wait. Or NULL. */
    bool enqueued;

    struct group *stale_prev;
    struct group *stale_next;
};

static inline uint64_t group_seniority(const struct group *group)
{
    return (uint64_t)(group->said.created_ms / 1000) << 32 | group->serial;
}

static inline bool group_must_be_close(const struct group *group)
{
    return group->said.network && !field_is(group->said.network, "mode", "soft");
}

/* Pods that have been given nodes, and are bound together or not at all. */
struct deal {
    pod_list pods;
    int64_t made_ms;
    uint64_t gains; /* The cluster's, when it was made. */

    /* The owner's to use. */
    bool waits;
    bool prepared; /* It waits only for volumes or devices. */

    struct deal *prev;
    struct deal *next;
};
