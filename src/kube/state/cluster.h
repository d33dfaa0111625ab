/* cluster.h - the cluster as the API server describes it, and what the engine makes of it.
 *
 * Nothing in state/ or rules/ does I/O or reads a clock. The owner sets the time, puts and deletes
 * objects, calls cluster_decide(), and then carries out the deals, evictions and complaints. */
#pragma once

#include "base/units.h"
#include "kube/state/queue.h"
#include "kube/state/records.h"

struct cluster_terms {
    struct strings scheduler_names;
    const char *t9k_space;
    bool balances; /* Balancers are heeded. */
};

/* A pod that is to go. */
struct eviction {
    uint64_t pod;
    const char *reason; /* For its event. */
    char *why;
};

#define MALFORMED "Malformed"
#define NO_EFFECT "NoEffect"

/* About an object that is malformed, or has settings without effect. */
struct complaint {
    json_t *object; /* As an event refers to it. */
    const char *reason;
    char *text;
};

struct cluster {
    struct cluster_terms terms;
    int64_t now_ms;
    struct engine *engine;
    struct policy *policy;
    struct judge *judge;
    struct tuning *tunings[DIALECTS];
    json_t *shapes; /* T9k's, or NULL. */

    struct intern_table records[KINDS];
    uint64_t listings[KINDS]; /* How many lists of each have begun. */
    struct map pods;          /* By a digest of the UID. */
    struct intern_table nodes;
    VEC(struct node *) nodes_by_host; /* NULL where a host is spare. */
    VEC(size_t) spare_hosts;
    struct intern_table spaces;
    struct intern_table groups;
    struct intern_table wishes;
    struct intern_table axes;
    struct intern_table tallies;
    struct tally *wide_tallies; /* Those that are not confined to one namespace. */
    struct intern_table claims;
    struct map pledges; /* Claims, by a digest of the name of the volume that each is to get. */
    uint64_t visit;     /* Marks the claims that one count has met. */
    struct intern_table resources; /* That nodes have. */
    struct queue_table queues;
    struct map pods_by_job;
    struct map groups_by_job;
    job_id last_job;
    uint32_t last_serial;

    /* What has yet to be worked out again. */
    bool policy_stale;
    bool waiting_stale; /* Every group that has a pod waiting. */
    struct group *stale_groups;
    int64_t retry_ms; /* When time alone lifts an obstacle. */
    uint64_t opinion_version;
    uint64_t storage_version;
    uint64_t changes; /* Grows with anything that could alter a reason or a status. */
    uint64_t gains;   /* Grows when room is freed. */

    /* For the owner to carry out. */
    struct deal *deals; /* In the order in which they were made. */
    VEC(struct eviction) evictions;
    VEC(struct complaint) complaints;
};

/* The terms' texts must outlive it. */
struct cluster *cluster_create(struct cluster_terms terms, int64_t now_ms);
void cluster_destroy(struct cluster *cluster);
void cluster_set_time(struct cluster *cluster, int64_t now_ms);

/* Whatever of the kind is not put between these two has gone. */
void cluster_begin_list(struct cluster *cluster, enum kind kind);
void cluster_end_list(struct cluster *cluster, enum kind kind);

/* It may keep a reference to the object. */
void cluster_put(struct cluster *cluster, enum kind kind, json_t *object);
void cluster_delete(struct cluster *cluster, enum kind kind, const json_t *object);

/* Brings the engine up to date, and with `leading` lets it place and evict. Nothing that follows
 * from the objects may be read between a change and this. */
void cluster_decide(struct cluster *cluster, bool leading);

/* When cluster_decide() has work even if nothing happens, or NEVER_MS. */
int64_t cluster_wake_ms(const struct cluster *cluster);

/* Takes back all that it has decided and the API server has not confirmed. */
void cluster_stand_by(struct cluster *cluster);

/* Whether its objects' status is ours to write, and not another scheduler's. */
bool cluster_serves(const struct cluster *cluster, enum dialect dialect);

/* The rest is for this folder and rules/. */

void cluster_retry_at(struct cluster *cluster, int64_t time_ms);

/* Something that the steward reads has changed, in a way that may let a pod in. */
void cluster_reconsider(struct cluster *cluster);

/* spaces.c */

struct space *space_take(struct cluster *cluster, const char *name);
void space_drop(struct cluster *cluster, struct space *space);
void space_changed(struct cluster *cluster, struct record *record);

/* nodes.c. A node lasts as long as its object does, or any pod is on it. */

struct node *node_named(const struct cluster *cluster, const char *name); /* Or NULL. */
struct node *node_take(struct cluster *cluster, const char *name);
void node_drop(struct cluster *cluster, struct node *node);
void node_put(struct cluster *cluster, const json_t *object);
void node_delete(struct cluster *cluster, const char *name);
void nodes_sweep(struct cluster *cluster, bool all);

/* As parts of what it has. A measurement that has not changed its time says nothing new. */
void node_measure(struct cluster *cluster, struct node *node, double cpu, double memory,
                  int64_t time_ms);

static inline struct node *node_of_host(const struct cluster *cluster, const struct host *host)
{
    return cluster->nodes_by_host.items[host->index];
}

/* pods.c */

struct pod *pod_find(const struct cluster *cluster, uint64_t key); /* Or NULL. */
void pod_put(struct cluster *cluster, const json_t *object);
void pod_delete(struct cluster *cluster, const json_t *object);
void pods_sweep(struct cluster *cluster, bool all);

uint64_t notice_gist(const char *reason, const char *text);

/* It waits again. The caller sees to its deal, if it has one. */
void pod_unplace(struct cluster *cluster, struct pod *pod);
void pod_doom(struct cluster *cluster, struct pod *pod, const char *reason, const char *why);
void pod_undoom(struct cluster *cluster, struct pod *pod);
void pod_reprieve(struct cluster *cluster, struct pod *pod); /* Its eviction was refused. */
void pod_rest(struct cluster *cluster, struct pod *pod, const char *why); /* So was its binding. */

/* Its room is no longer counted on, though it should have left. */
void pod_give_up_on(struct cluster *cluster, struct pod *pod);

/* groups.c */

void group_join(struct cluster *cluster, struct pod *pod);
void group_leave(struct cluster *cluster, struct pod *pod);
void group_note_change(struct cluster *cluster, struct group *group); /* Accepts NULL. */
void group_changed(struct cluster *cluster, struct record *record);
void groups_settle(struct cluster *cluster, bool leading);

/* group_terms.c */

void group_read_object(struct cluster *cluster, struct group *group);
void group_settle_terms(struct cluster *cluster, struct group *group);

/* obstacles.c */

/* What keeps one pod from being tried at all. No reason if nothing does. */
struct obstacle pod_obstacle(struct cluster *cluster, const struct pod *pod, struct arena *arena);
struct obstacle queue_obstacle_for(const struct pod_queue *queue, const struct space *space,
                                   struct arena *arena);
bool queue_admits(const struct pod_queue *queue, const struct space *space);
struct obstacle queue_absence(const struct cluster *cluster, enum dialect dialect, const char *name,
                              struct arena *arena);

/* What a T9k queue holds against one pod: its shape, or a request that it omits. */
struct obstacle t9k_obstacle(const struct cluster *cluster, const struct pod_queue *queue,
                             const struct membership *ours, struct arena *arena);

/* Words a shortage. `branch` is a queue's name in the engine. */
struct obstacle quota_obstacle(const char *branch, struct amount cap, int64_t need, int64_t left,
                               struct arena *arena);
char *owner_plural(struct arena *arena, const struct owner *owner);
void obstacle_set(struct obstacle *kept, struct obstacle obstacle);

/* filing.c: the engine's jobs for pods. Each does nothing if the job is as it should be. */

/* The queue that a pod with a node is charged to, or NULL. */
const struct pod_queue *pod_queue_of(const struct cluster *cluster, const struct pod *pod);

uint64_t pod_dossier(const struct pod *pod);
void pod_seat(struct cluster *cluster, struct pod *pod);
void pod_file(struct cluster *cluster, struct pod *pod, bool barred);
void pod_unfile(struct cluster *cluster, struct pod *pod);
void pod_drop_job(struct cluster *cluster, struct pod *pod); /* But not its gang's. */
uint64_t group_terms_digest(const struct cluster *cluster, const struct group *group);
struct job *stand_in_add(struct cluster *cluster, const struct group *group,
                         const struct pod *first, const struct request *request);

/* After which it may reserve room, or 0. */
int64_t group_waiting_ms(const struct cluster *cluster, const struct group *group);

/* gangs.c */

/* Files every pod of the group: the gang that it lacks as one job, and the others singly. */
void group_muster(struct cluster *cluster, struct group *group, bool leading);

/* gang_request.c */

/* Takes over the list. False if its pods are too unlike; then it must be unfiled. */
bool gang_file(struct cluster *cluster, struct group *group, pod_list pods);
void gang_unfile(struct cluster *cluster, struct group *group);
void gang_forget(struct cluster *cluster, struct group *group); /* And leaves its job be. */

/* For any stand-in, a gang's or a lone pod's. */
struct pod *stand_in_pod(const struct cluster *cluster, const struct job *job, size_t part,
                         int64_t task);

/* deals.c */

enum prospect {
    PROSPECT_CLEAR,
    PROSPECT_WAIT, /* For pods to leave. */
    PROSPECT_LOST,
};

void deal_make(struct cluster *cluster, const struct handover *handover);

/* Judges by the pods that are really there, and not by the engine's accounts. */
enum prospect deal_prospect(struct cluster *cluster, const struct deal *deal);
enum prospect pod_prospect(struct cluster *cluster, struct pod *pod); /* It must have a node. */

/* Whether its group's other deals neither count on it for their gang, nor it on them. */
bool deal_stands_alone(const struct deal *deal);

/* Its pods wait again, as do those of any deal that it stands with. If `urgently`, they get the
 * first turn. */
void deal_undo(struct cluster *cluster, struct deal *deal, bool urgently);

/* Its pods are being bound. */
void deal_close(struct cluster *cluster, struct deal *deal);

/* queues.c, trees.c, network.c, policy.c */

void queues_read(struct cluster *cluster, struct arena *arena);
struct pod_queue *queue_find(const struct cluster *cluster, enum dialect dialect, const char *name);
uint64_t queue_key_of(const char *engine_name); /* Or 0. */
void trees_build(struct cluster *cluster, struct policy *policy);
void network_build(struct cluster *cluster, struct policy *policy);
void policy_rebuild(struct cluster *cluster);
void tuning_changed(struct cluster *cluster, struct record *record);
void shapes_changed(struct cluster *cluster, struct record *record);

/* How many of the policy's levels the group may span. */
size_t network_reach(const struct cluster *cluster, const struct group *group);
