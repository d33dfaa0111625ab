/* draft.h - a queue as lsb.queues states it, and the steps that turn the drafts into policy. */
#pragma once

#include "lsf/config/common.h"

enum stated_order {
    STATED_OVERTAKING,
    STATED_STRICT,
    STATED_ADAPTIVE,
};

enum reservation_policy {
    RESERVE_HIGHEST,
    RESERVE_CURRENT_HIGHEST,
    RESERVE_NEVER,
};

/* The words of TERMINATE_WHEN, as bits. */
enum {
    WHEN_PREEMPT = 1 << 0,
    WHEN_WINDOW = 1 << 1,
    WHEN_LOAD = 1 << 2,
};

/* The two words of PREEMPTION. */
enum side {
    SIDE_PREEMPTIVE,
    SIDE_PREEMPTABLE,
    SIDES,
};

struct stance {
    bool stated;
    struct members others; /* Empty: every queue. */
};

enum bound {
    BOUND_GUARANTEE,
    BOUND_DESERVED,
    BOUND_CAPACITY,
    BOUNDS,
};

struct queue_draft {
    struct queue_policy queue;
    struct section section;
    size_t position; /* In the file. */
    struct queue_defaults own;

    struct cap slots;
    struct cap user_slots;
    struct cap host_slots;
    struct cap processor_slots;

    enum stated_order order;
    struct share_tree tree;
    struct strings fairshare_queues;
    struct strings queue_group;
    int dispatch_order;               /* Its one word says all by being there. */
    const struct queue_draft *leader; /* The queue whose list it is in, or NULL. */

    const char *parent_name;
    int64_t weight;
    struct amounts bounds[BOUNDS];
    bool reclaimable;
    const char *pool;
    int64_t pool_share;
    int64_t pool_slots;
    bool pool_by_priority;
    struct queue_draft *parent; /* NULL under a root. */
    bool has_children;
    int depth;

    int64_t slot_reserve_ticks;
    int64_t resource_reserve_ticks;
    struct reserving reserving;
    enum reservation_policy reservation_policy;

    struct stance stances[SIDES];
    unsigned terminate_when;
    enum preempt_action suspend_control;

    int64_t recall_ticks; /* Each of these three may be UNLIMITED. */
    int64_t guest_jobs;
    int64_t guest_tasks;
};

/* The queue's entry for that key, or NULL. */
#define STATED(draft, key) section_entry(&(draft)->section, key)

struct queue_draft *queue_named(const struct builder *builder, const char *name); /* Or NULL. */

/* Warns that those of the keys in `names` that the queue has do nothing, and `why`. */
void queue_disregard(struct builder *builder, const struct queue_draft *draft, const char *names,
                     const char *why);

key_reader read_fairshare;         /* struct share_tree */
key_reader read_formula;           /* const struct formula * */
key_reader read_bound;             /* struct amounts */
key_reader read_reserve_time;      /* int64_t */
key_reader read_placement;         /* struct placement */
key_reader read_placement_weights; /* struct placement */
key_reader read_load_ceiling;      /* struct placement */
key_reader read_preemption;        /* struct stance[SIDES] */
key_reader read_job_controls;      /* enum preempt_action */
key_reader read_destinations;      /* struct strings */
key_reader read_senders;           /* struct members */
key_reader read_count_or_infinit;  /* int64_t */

/* What one queue's keys mean together. */
void order_settle(struct builder *builder, struct queue_draft *draft);
void reserving_settle(struct builder *builder, struct queue_draft *draft);
void placement_settle(struct builder *builder, struct queue_draft *draft);
void preemption_settle(struct builder *builder, struct queue_draft *draft);
void forwarding_settle(struct builder *builder, struct queue_draft *draft);

/* What needs every queue. */
void order_complete(struct builder *builder);
void trees_complete(struct builder *builder);
void preemption_complete(struct builder *builder);
void rebalancing_complete(struct builder *builder);
