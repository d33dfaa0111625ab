/* state.h - what the engine knows. Its owner may read all of it, and changes it only through
 * engine.h. Hosts, queues and ledgers live as long as the engine. */
#pragma once

#include "base/bits.h"
#include "base/map.h"
#include "engine/family.h"
#include "engine/host.h"
#include "model/condition.h"

struct meters {
    struct meter **items;
    size_t count;
};

struct queue {
    char *name;
    size_t index;
    struct latch closed;   /* Takes no jobs. */
    struct latch inactive; /* Starts no jobs. */
    int64_t slots[JOB_STATES];
    int64_t reserved_slots;
    struct job *jobs;               /* All that are unfinished. */
    struct run *runs;               /* By attempt. */
    struct run *suspended;          /* Those that resume when there is room. */
    int64_t least_tasks;            /* Of any job that it has had in line. */
    struct bits lanes;              /* Of its jobs in line. */
    int64_t reservation_count;      /* Of those that are not dormant. A pool's are at its head. */
    struct element_name blocked_by; /* In strict order, the job that held up the last pass. */
    uint32_t backfills;
    bool changed;

    /* These follow from the policy. */
    const struct queue_policy *policy; /* A closed stand-in, if the queue has been removed. */
    bool removed;
    int64_t level;            /* The priority at which it is served. */
    struct queue *head;       /* Of the queues that it is pooled with; otherwise itself. */
    VEC(int) host_preference; /* By host index; NOT_A_MEMBER where the queue may not run. */
    bool prefers_hosts;
    bool borrows;         /* Hosts, and there is a provider. */
    VEC(int) victim_tier; /* By queue index; 0 where it may not preempt. */
    int deepest_tier;
    bool preempts;               /* In any way. */
    bool has_companions;         /* Some queue of its level has another priority. */
    struct share_node *shares;   /* The root of its share tree, or NULL. */
    struct branch_state *branch; /* Or NULL. */
    struct turn *turn;
    VEC(struct outlet *) outlets;
    struct meters meters; /* Those that bind all its jobs. */
    bool outside_windows;
    bool outside_run_windows;
    int64_t run_window_end_ms;

    UT_hash_handle hh;
};

enum {
    LEDGER_VALUES = USAGE_MAX_WINDOWS
};

/* Past use. It outlives policies and, through the store, restarts. */
struct ledger {
    struct interned interned;
    const char *name;
    int64_t stamp_ms;
    double values[LEDGER_VALUES];
    bool changed;
};

/* A one-off signal for an attempt. */
struct signal_order {
    uint64_t attempt;
    int signal;
};

/* Consecutive elements that were ended before they started. */
struct cancellation {
    job_id job;
    uint32_t first;
    uint32_t count;
    enum job_state state;
    enum ending ending;
    int64_t time_ms;
};

/* What happened since engine_clear_changes(). The owner stores it, then acts on it. */
struct changes {
    struct arena memory;
    VEC(struct job_event) events;
    VEC(struct run *) runs;
    VEC(struct job *) jobs; /* Finished, or with other holds or another standing. */
    VEC(struct cancellation) cancellations;
    VEC(struct cancellation) revivals; /* Finished elements that wait again. */
    VEC(struct signal_order) signals;
    VEC(struct host *) hosts;
    VEC(struct host *) reassigned; /* They are to report other resources than before. */
    VEC(struct queue *) queues;
    VEC(struct ledger *) ledgers;

    /* Watches without a job that now hold, or never can. NULL for one removed since. */
    VEC(struct watch *) settled;
};

struct engine {
    const struct policy *policy;
    int64_t now_ms;
    int64_t utc_offset_ms;
    uint64_t last_attempt;
    job_id last_job;
    uint64_t last_place; /* The latest that a job has been given in place of its own. */

    /* For tests, and set before any job is added: every job is tried, on every host, after every
     * start. The decisions must be the same. */
    bool without_shortcuts;

    struct map jobs;     /* By id. */
    struct map mentions; /* By job id, a size_t: how many links of watches name it. */
    struct map runs;     /* By attempt. */
    struct host *hosts_by_name;
    VEC(struct host *) hosts;
    struct queue *queues_by_name;
    VEC(struct queue *) queues;
    VEC(struct queue *) queues_by_priority; /* Those in the policy, the highest first. */
    VEC(struct queue *) queues_by_level;
    VEC(struct outlet *) outlets;
    struct changes changes;

    int64_t epoch;   /* Grows when room is gained, so that no refusal stands. */
    int64_t version; /* Grows when room is taken, too. */
    bool pass_due;
    bool passing;
    int64_t retry_ms; /* When something that is refused for a time is allowed again. */
    int64_t tick_ms;  /* The start of the tick for which priorities stand. */

    struct heap alarms;               /* Jobs. */
    struct heap deadlines;            /* Runs. */
    struct heap reviews;              /* Runs. */
    VEC(job_id) orphans;              /* To be killed, if they still are orphans. */
    VEC(struct job *) news;           /* Jobs whose watchers have yet to hear of a change. */
    VEC(uint64_t) awaiting_room;      /* Attempts. */
    VEC(uint64_t) awaited_halts;      /* Attempts that keep others from resuming. */
    struct reservation *reservations; /* Of jobs, by serial. */
    struct intern_table names;

    int64_t rebalanced_ms; /* When that was last looked into, */
    int64_t relieved_ms;   /* and when it last moved a job. */
    bool unbarred;         /* A job has joined the line since the round began. */

    /* Unless `patience` is 0, engine_schedule() returns once its starts, with the hosts and victims
     * that it has looked at since the first, come to so many. It is then due again. */
    int64_t patience;
    int64_t effort;
    bool has_started;
    bool interrupted;

    struct steward *steward; /* Or NULL. */
    struct cloud *cloud;     /* NULL until it is given a catalogue. */
    struct supply *supply;
    struct order *order;
    struct plan *plan;
};
