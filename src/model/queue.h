/* queue.h - what administrators decide about one queue, or one kind of application. */
#pragma once

#include "base/window.h"
#include "model/citation.h"
#include "model/cloud.h"
#include "model/conduct.h"
#include "model/formula.h"
#include "model/forwarding.h"
#include "model/job.h"
#include "model/members.h"
#include "model/request.h"
#include "model/resource.h"

#define UNLIMITED INT64_MAX

/* A ceiling on what a job may ask for, and what it gets by not asking. */
struct job_limit {
    int64_t usual;
    int64_t ceiling;
};

/* Victims come from tier 1 before tier 2, and so on. */
struct victim_queue {
    const char *name;
    int tier;
};

/* A parameter as its family spells it, for display. */
struct setting {
    const char *key;
    const char *value;
};

struct settings {
    struct setting *items;
    size_t count;
};

/* Of the jobs that share a turn. Ties go to the older. */
enum job_order {
    ORDER_BY_JOB_PRIORITY,
    ORDER_BY_FORMULA, /* A share tree then only feeds the formula. */
    ORDER_ADAPTIVELY, /* By what the owner's past jobs predict. */
};

/* Jobs that cannot start are given room and a time, which later jobs must respect. */
struct reserving {
    int64_t depth; /* How many jobs at once. 0: none. */
    bool parallel_only;
    bool overtakable; /* A job that falls behind in the order loses its reservation. */
    int64_t delay_ms; /* After submission. */
    int64_t most_ms;  /* Then it lets go for one tick. 0: no limit. */
};

enum scorer {
    SCORE_PACK,    /* The fullest host. */
    SCORE_SPREAD,  /* The emptiest. */
    SCORE_LOAD,    /* The least busy, as measured. */
    SCORE_BALANCE, /* The one whose resources would be the most evenly filled. */
    SCORERS,
};

struct resource_weight {
    const char *resource;
    double weight;
};

/* Adds to a host's score. */
struct host_term {
    enum {
        HOST_TERM_FREE,  /* Of `resource`. */
        HOST_TERM_VALUE, /* For a consumable, all that the host has. */
        HOST_TERM_JOBS,
        HOST_TERM_NUMBER, /* Hosts are numbered in the order in which they became known. */
    } kind;
    size_t resource;
    double weight;
};

/* Ranks the hosts that preference and a request's own order leave tied. */
struct placement {
    double weights[SCORERS];
    struct resource_weight *resources; /* For packing and spreading. Any other weighs 1. */
    size_t resource_count;
    struct resource_weight *spread_resources; /* If any, in their place for all but packing. */
    size_t spread_resource_count;
    double load_ceiling;   /* A host whose processors or memory are busier takes no job. 0: none. */
    double memory_ceiling; /* Unless 0, in its place for memory. */
    double memory_bias;    /* From -1, if only the processors' load counts, to 1 for memory's. */
    struct host_term *terms;
    size_t term_count;
};

enum preempt_action {
    PREEMPT_SUSPEND, /* Reclaiming, and preempting within a queue, requeue instead. */
    PREEMPT_REQUEUE,
    PREEMPT_KILL,
};

enum preempt_within {
    WITHIN_NEVER,
    WITHIN_BY_JOB_PRIORITY,
    WITHIN_BY_SHARE, /* While the preemptor's dominant share stays at or below the victim's. */
    WITHIN_BY_FLAGS, /* And across the queues that it is pooled with. See party_outranks(). */
};

/* Each is 0 when it is not set. */
enum guard {
    GUARD_MOST_TIMES,       /* A job preempted this often is spared. */
    GUARD_MOST_TOTAL_MS,    /* So is one that has spent this long preempted, */
    GUARD_LEAST_STRETCH_MS, /* one that has not yet run this long without a break, */
    GUARD_RAN_MS,           /* one that has run this long, */
    GUARD_RAN_PERCENT,      /* or this much of its expected time, */
    GUARD_LEFT_MS,          /* and one that is expected to end within this time, */
    GUARD_LEFT_PERCENT,
    GUARD_DELAY_MS, /* A job preempts nobody until this long after its submission. */
    GUARDS,
};

/* How many tasks a job may have. Each number is 0 if it is not set. */
struct task_bounds {
    int64_t least;
    int64_t usual;
    int64_t most;
};

/* The only numbers of tasks that are accepted, if there are any. The first is the usual one. */
struct task_counts {
    int64_t *items;
    size_t count;
};

/* What a job may reserve of one resource. */
struct amount_range {
    const char *resource;
    int64_t least;
    int64_t most;
};

struct amount_ranges {
    struct amount_range *items;
    size_t count;
};

/* A run limit that grows until a job of the same or a higher priority wants the room. */
struct extension {
    int64_t base_ms; /* 0: there is none. */
    int64_t step_ms;
    int64_t grace_ms; /* From being wanted until it is ended. */
    bool requeues;
};

/* Only shown. Each is 0 if it is not set. */
struct wait_limits {
    int64_t any_ms;
    int64_t eligible_ms;
};

/* The settings of a queue that a review may find fault with. */
enum queue_topic {
    TOPIC_NAME,
    TOPIC_HOSTS,
    TOPIC_USERS,
    TOPIC_SHARES,
    TOPIC_PREEMPTION,
    TOPIC_GUARANTEE,
    TOPIC_CAP,
    TOPIC_POOL_SHARE,
    QUEUE_TOPICS,
};

struct queue_policy {
    const char *name;
    const char *description;
    int64_t priority;
    enum {
        QUEUE_FROM_FILE,
        QUEUE_IMPLIED, /* Nobody defined it: jobs that name no queue need one. */
        QUEUE_MANAGED, /* A command defined it. */
    } origin;
    const char *unnamed_class; /* The credential of its jobs that have no service class, or NULL. */
    int64_t nice;
    struct members users;
    struct members hosts;
    struct request request;  /* Merged into each job's. Its amounts are also ceilings. */
    struct request compound; /* See compound.h. It has no groups if there is none. */
    struct job_limit run_limit_ms;
    struct job_limit memory_limit_bytes;
    int64_t estimate_ms; /* For planning, in place of a longer run limit. 0: none. */
    struct extension extension;
    struct wait_limits wait_limits;
    struct task_bounds tasks;
    struct task_counts task_counts;
    int64_t host_limit;            /* For one job. 0: none. */
    struct amount_ranges amounts;  /* For these resources, in place of the request's ceilings. */
    struct members administrators; /* Empty: none. */
    bool allows_exclusive;
    size_t exclusive_levels; /* On so many of the finest, a job may have domains to itself. */
    enum answer rerun;
    enum answer interactive; /* Yes: it takes only such jobs. No: it takes none. */
    struct conduct conduct;
    struct settings settings;
    struct borrowing borrowing;

    /* For display, and for refusing a job that could never fit. The policy's limits enforce them.
     */
    int64_t slot_limit;
    int64_t user_slot_limit;
    int64_t host_slot_limit;
    double processor_slot_limit; /* 0: none. */

    /* When. */
    bool paused;                /* As if it were inactive. */
    int64_t accept_interval_ms; /* After any start on a host, before this queue may use it. */
    int64_t new_job_delay_ms;
    struct windows dispatch_windows;
    struct windows run_windows; /* Outside them its jobs are suspended. */
    bool killed_by_window;
    bool ignores_deadline; /* A job starts even if it would outlast the run window. */

    /* Under what load. A condition without terms is not set. Both are bound. */
    struct thresholds thresholds;
    struct predicate stop_condition;
    struct predicate resume_condition; /* In place of the thresholds for starting. */
    bool killed_by_load;
    bool rebalanced; /* Its rerunnable jobs may be requeued under the policy's `rebalancing`. */

    /* In what order. */
    const char *served_with; /* A queue at whose priority this one is served, or NULL. */
    bool pooled; /* With `served_with`, which is pooled too. They reserve, hold each other up and
                  * count bypasses as one queue. */
    enum job_order order;
    const struct formula *formula;
    const char *share_tree; /* Or NULL. A user without a share in it cannot submit. */
    const char *branch;     /* Or NULL. If that has children, the queue takes no jobs. */
    bool strict;            /* Nothing overtakes a job that waits for room. */
    struct reserving reserving;
    bool backfills;           /* Its jobs may use reserved room if they will be gone in time. */
    int64_t interruptible_ms; /* They take any gap this long, and are preempted as it ends. */
    struct placement placement;

    struct sending sending;
    struct receiving receiving;

    /* As a preemptor. */
    struct victim_queue *victims; /* Each of lower priority, so preemption cannot loop. */
    size_t victim_count;
    bool reclaims; /* What other queues of its tree have borrowed. */
    enum preempt_within preempts_within;
    bool preempts_above_soft; /* Some credential has FLAG_PREEMPTIBLE_ABOVE_SOFT. */
    bool ignores_guarantees;

    /* As a victim. */
    enum preempt_action preempt_action;
    int64_t preempt_grace_ms; /* From the warning to the stop. */
    bool protects_gangs;      /* A job of several tasks is spared; tasks that joined it are not. */
    int64_t guards[GUARDS];

    /* As written, for a review. Each list is NULL unless it is stated. */
    const struct members *stated_victims;
    const struct members *stated_preemptors;
    struct citation cited[QUEUE_TOPICS];
};

/* What it sets beats the queue's defaults, and never lifts the queue's ceilings. */
struct application_profile {
    const char *name;
    const char *description;
    struct request request;
    struct request compound;
    struct job_limit run_limit_ms;
    struct job_limit memory_limit_bytes;
    int64_t estimate_ms;
    struct wait_limits wait_limits;
    struct task_bounds tasks;
    struct task_counts task_counts;
    enum answer rerun;
    int64_t guards[GUARDS];
    struct conduct conduct;
    struct settings settings;
};
