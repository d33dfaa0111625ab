/* request.h - what a job needs in order to run: groups of like tasks, on hosts that pass a test.
 * Requests name their resources, so they stay meaningful when the policy changes. */
#pragma once

#include "base/buffer.h"
#include "model/domain.h"
#include "model/members.h"
#include "model/predicate.h"
#include "model/topology.h"

enum {
    REQUEST_MAX_TASKS = 10000000,
    REQUEST_MAX_GROUPS = 64,
    REQUEST_MAX_AMOUNTS = 64,
    REQUEST_MAX_TILINGS = 64,
    REQUEST_MAX_HOSTS = 20000,
    REQUEST_MAX_ALTERNATIVES = 31,
};

/* Stored: add at the end, never renumber. */
enum amount_scope {
    SCOPE_DEFAULT,  /* As the policy says: SCOPE_PER_POOL or SCOPE_PER_TASK. */
    SCOPE_PER_POOL, /* Once on each host, or once from a counter that the hosts share. */
    SCOPE_PER_HOST,
    SCOPE_PER_TASK,
    AMOUNT_SCOPES,
};

struct amount {
    const char *name;
    int64_t quantity;
    enum amount_scope scope;
    size_t resource;     /* Set by request_bind(). */
    int64_t duration_ms; /* Of running, after which it is given back. 0: never. */
    bool decays;         /* It is given back little by little. */
};

/* Stored: add at the end, never renumber. */
enum spread {
    SPREAD_DEFAULT,
    SPREAD_ANY,
    SPREAD_ONE_HOST,
    SPREAD_TILED,   /* `tile` tasks on each host; the last may have fewer. */
    SPREAD_BLOCKED, /* A multiple of `tile` on each host; the last may have fewer. */
    SPREAD_STRIPED, /* As few on each host as there is room for; at most `tile`, unless that is 0.
                     */
    SPREAD_FILLED,  /* As many as each host has slots; the last may have fewer. */
    SPREADS,
};

/* On hosts of this type or model, a group is tiled so, whatever its own spread. */
struct tiling {
    const char *kind;
    int64_t tile;
};

/* Each task takes one slot, besides `amounts`. */
struct task_group {
    int64_t min_tasks;
    int64_t max_tasks;
    enum spread spread;
    int64_t tile;
    struct amount *amounts;
    size_t amount_count;
    struct predicate predicate; /* Besides the request's. */
    uint32_t near; /* An earlier group, counted from 1, whose hosts it would rather share. */
    struct affinity affinity;
    struct tiling *tilings; /* They count only where the request's `same` has type or model. */
    size_t tiling_count;
    uint64_t dossier; /* Unless 0, a steward has rules for its tasks: the same for one number. */
};

/* Ranks hosts by one resource, the least busy first. */
struct host_order {
    const char *name;
    bool reversed;
    bool by_capacity; /* By all that a host has, and not by what is free. */
    size_t resource;  /* Set by request_bind(). */
};

/* A job starts only when the minimum of every group fits at once. */
struct request {
    struct task_group *groups;
    size_t group_count;
    struct predicate predicate;
    struct members hosts;
    struct host_order *order;
    size_t order_count;
    struct strings same; /* Resources on whose values all its hosts must agree. */
    bool exclusive;      /* It needs its hosts empty, and keeps them to itself. */
    enum numa_policy numa_policy;
    struct gpu_request gpus; /* Merging turns its count into an amount of each group. */
    struct locality locality;

    /* Unless 0, stands for something that it leaves on its hosts, such as cached files. Among hosts
     * of equal preference, it would rather have those where one like it has run. */
    uint64_t keepsake;

    /* Tried in turn if it does not fit. Each has as many tasks, and no alternatives of its own. */
    struct request *alternatives;
    size_t alternative_count;
};

/* One task that needs nothing but its slot. */
struct request request_plain(struct arena *arena);
bool request_is_valid(const struct request *request);
int64_t request_min_tasks(const struct request *request);

/* 0 is the request itself, and its alternatives follow. */
static inline struct request *request_choice(const struct request *request, size_t number)
{
    return number ? &request->alternatives[number - 1] : (struct request *)request;
}

/* What so many tasks on one host need. Above AMOUNT_MAX if that is too much to count. */
int64_t amount_for(const struct amount *amount, int64_t tasks);

/* The least of a resource that the request, once bound, holds in all. */
int64_t request_least(const struct request *request, size_t resource);

const struct amount *group_amount(const struct task_group *group, const char *resource);

/* Whether its hosts must agree on type or model, as its tilings need. True if it has none. */
bool request_can_tile(const struct request *request);

/* The most of `tasks` that the group's spread lets one host take, with `missing` still to place. */
static inline int64_t group_whole_share(const struct task_group *group, int64_t missing,
                                        int64_t tasks)
{
    return group->spread == SPREAD_BLOCKED && tasks < missing ? tasks - tasks % group->tile : tasks;
}

/* A deep copy of `specific`, with what it leaves open taken from the first group of `general`.
 * Both predicates must hold. The alternatives of `general` count if `specific` has none. */
struct request request_merge(struct arena *arena, const struct request *specific,
                             const struct request *general);

/* Appends bytes that are equal exactly when two requests are. */
void request_fingerprint(const struct request *request, struct buffer *key);
