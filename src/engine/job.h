/* job.h - jobs, their attempts and their reservations. Part of state.h. */
#pragma once

#include "base/heap.h"
#include "base/intern.h"
#include "base/map.h"
#include "engine/order/line.h"
#include "model/formula.h"
#include "model/indices.h"
#include "model/job.h"
#include "model/reason.h"
#include "model/request.h"
#include "model/resource.h"

/* Times from here on stand for "after all that is known". Their order is still meaningful. */
#define UNKNOWN_MS (INT64_C(1) << 58)

/* Who and what a job is charged to. Each text may be NULL or empty. */
struct charge {
    const char *user;
    struct strings system_groups; /* The user's, the primary one first. */
    const char *user_group;
    const char *project;
    const char *application;
    const char *service_class;
    const char *job_group; /* Such as "/a/b". */
    const char *reservation;
    int64_t tier;       /* These two count in a share tree of jobs. The higher tier goes first, */
    uint64_t seniority; /* and the lower seniority, which also names the account. */
    bool guest;         /* Another cluster has forwarded it. */
    bool interactive;
};

/* All the jobs in one queue with the same charge. */
struct party {
    struct interned interned;
    struct queue *queue;
    struct lineup *lineup;
    uint64_t admissions; /* A bit for each advance reservation that its jobs may use. */
    struct class_state *service_class; /* Each of these may be NULL. */
    const struct reservation *advance; /* The one that its jobs name. */
    const struct application_profile *profile;
    struct account *accounts[CREDENTIAL_KINDS];
    struct ledger *past_runs;
    unsigned flags; /* enum job_flag. */
    bool may_forward;

    struct arena memory;
    struct charge charge;
};

/* All the jobs in one queue that make the same request. */
struct shape {
    struct interned interned;
    struct interned *pattern; /* Shared with the shapes that differ only in `memory_bytes`. */
    struct kin *kin;          /* Of its last job, which as a rule is that of the next. Or NULL. */
    struct host_set **hosts;  /* By group. */
    int64_t tasks;
    int64_t memory_bytes;   /* As the only group asks for it. 0 if there are several. */
    bool ranks_hosts;       /* By more than their free slots. */
    bool fickle;            /* It may come to fit when there is less room. */
    bool picks_units;       /* It asks for devices, or to be bound. */
    bool lapses;            /* Some amount is given back before the end. */
    bool has_leaders;       /* Only some of its hosts may be the first. */
    struct request request; /* With the application's and the queue's merged in, and bound. */

    struct shape *alternatives;      /* One for each of the request's. They are not interned. */
    struct cloud_needs *cloud_needs; /* NULL until they are asked about. */

    struct queue *queue;
    const char *application;
    const char *reservation;
    struct request asked;
    struct arena memory;
    struct arena bound_memory;
};

/* An amount that one attempt has from one pool. An attempt also has a holding without a pool for
 * each of its bindings, and an empty one for each kind of device of which a host gives it none. */
struct holding {
    struct host *host;
    const char *resource;
    int64_t amount;
    size_t number;     /* The resource's. NO_RESOURCE for idle slots, and one that has gone. */
    struct pool *pool; /* NULL if the policy no longer has the resource. */
};

/* Numbered units that an attempt has on one host: its devices of one kind, the processors of one
 * task, or the NUMA nodes of its memory. */
struct pick {
    struct host *host;
    const char *resource;
    const char *variable; /* NULL but for devices. */
    uint32_t *units;
    size_t count;
    size_t held; /* So many from the front are its alone. It may only use the rest. */
    bool strict; /* For memory: no other node will do. */
};

/* The resource whose units they are. */
static inline const char *pick_resource(const struct pick *pick)
{
    return text_equal(pick->resource, IDLE_PROCESSORS) ? RESOURCE_NAME(RESOURCE_CPUS)
                                                       : pick->resource;
}

struct picks {
    size_t count;
    struct pick items[];
};

/* What has become of an element's earlier attempts, besides preemption. */
struct track_record {
    uint32_t requeues; /* These two count sequels of those kinds. */
    uint32_t retries;
    bool has_run;
};

/* What an element that is waiting again brings to its next attempt. */
struct setback {
    uint32_t position;
    uint32_t preemptions;
    int64_t preempted_ms;
    struct track_record tally;
    enum reason_code held_for; /* If it is held, and not by a person. */
};

/* How a run that is being tried as a victim would make way. */
enum lift {
    LIFT_NONE,
    LIFT_SUSPEND, /* Frees only what is preemptable. */
    LIFT_EVICT,
};

/* One attempt of one element, from dispatch until it ends. */
struct run {
    uint64_t attempt;
    struct job *job;
    struct party *party; /* These three are its job's, kept here to be reached sooner. */
    struct lineup *lineup;
    struct share_node *share;
    uint32_t position;
    enum job_state state; /* A finished or waiting state only until changes are cleared. */
    int64_t slots;
    struct holding *holdings; /* The first is the slots on the first host. */
    size_t holding_count;
    const char *boot_id; /* Of the first host, at dispatch. */
    int64_t dispatch_ms;
    int64_t start_ms; /* 0 until the host reports it. */
    int64_t end_ms;
    int64_t paused_ms; /* In all, before `state_since_ms`. */
    int64_t state_since_ms;
    enum role stopped_by;
    struct element_name preempted_by;
    enum ending ending; /* Set when it is told to end, or ends. */
    bool counts_as_done;
    uint32_t preemptions; /* These two include its element's earlier attempts. */
    int64_t preempted_ms;
    bool evicted;    /* The scheduler told it to end, and may have given its room away. */
    bool requeues;   /* Then its element waits again. */
    bool overloaded; /* It was suspended for load, and has not resumed. */
    bool backfilled; /* Into room reserved for another. */
    bool shielded;   /* Nothing but a person suspends it. */
    uint8_t choice;  /* Among its request and that one's alternatives. */
    struct track_record tally;
    int64_t last_run_ms; /* How long it may run, once its room is wanted; or 0. */
    int64_t deadline_ms; /* When it must make way, or 0. */

    int exit_code;
    bool halted;      /* Its host has confirmed that its processes are stopped. */
    bool awaits_room; /* It takes over from attempts that have not yet halted or gone. */
    enum lift lift;
    bool changed;
    bool wish_changed;
    struct picks *picks;   /* Or NULL. */
    struct trip *trip;     /* NULL unless it has been forwarded. See abroad/abroad.h. */
    struct buffer note;    /* The owner's to use. The engine only frees it. */
    int64_t kill_delay_ms; /* The owner's too, as is the next. */
    bool may_have_tasks;   /* On other hosts than its first. */

    int64_t expected_ms; /* How long it will run in all, or NEVER_MS. */
    int64_t expected_end_ms;
    double equivalents; /* As it was charged, if anything counts those. */
    struct heap_node deadline;
    struct heap_node review;
    int64_t cpu_ms;
    double faded_cpu_hours; /* At `cpu_stamp_ms`. */
    int64_t cpu_stamp_ms;
    bool restored; /* And has reported no CPU time since. */

    struct run *job_prev;
    struct run *job_next;
    struct run *host_prev;
    struct run *host_next;
    struct run *queue_prev;
    struct run *queue_next;
    struct run *paused_prev;
    struct run *paused_next;
};

/* Room set aside over [start_ms, end_ms): for a waiting job, or in advance by an administrator. */
struct reservation {
    struct job *job; /* Or NULL. */
    const struct advance_reservation *advance;
    uint64_t admission; /* The advance reservation's bit. */
    int64_t start_ms;
    int64_t end_ms;
    int64_t made_ms;
    int64_t planned_ms; /* When its hosts were chosen. */
    int64_t hosts_version;
    int64_t level; /* Of its job's queue. */
    int64_t serial;
    bool disturbed; /* One of its pools has changed since its time was worked out. */
    bool dormant;   /* Its job has yet to show that it has not been overtaken. */
    VEC(struct holding) holdings;
    struct reservation *prev;
    struct reservation *next;
};

/* All that is kept of an element that is not running. */
struct mark {
    uint8_t state : 3;
    uint8_t held_by : 2;
    uint8_t has_exit_code : 1;
    uint8_t failed_afterwards : 1;
    uint8_t waits_abroad : 1; /* Its state is running, since it has an attempt. */
    uint8_t exit_code;
};

typedef VEC(const char *) host_names;

/* Hosts that earlier attempts have sent a job to, or away from. */
struct course {
    host_names only;
    host_names avoided;
    const char *shunned; /* Or NULL. */
    int64_t shunned_until_ms;
    struct request stated; /* As the job asked. */
    struct arena memory;
};

/* The outlets that have sent a job back, which it leaves alone for a while. */
struct spurning {
    uint32_t outlets;
    int64_t until_ms;
    int64_t rest_ms;
    const struct outlet *last;
    char *why;
};

/* What few jobs have. The owner stores the fields up to `course` with the job's holds. */
struct standing {
    VEC(struct setback) setbacks;
    int64_t eligible_ms; /* From when its wait counts; 0 for its submission. */
    double added_priority;
    double system_priority;
    uint64_t place; /* Among jobs of one score; 0 for that of its id. */
    int64_t word;   /* As for CLAUSE_WORD, or 0. */
    uint32_t bars;
    struct course *course; /* Or NULL. */

    struct map setback_index; /* By position. */
    int64_t rests_until_ms;   /* It reserves nothing before then. */
    int64_t retries_at_ms;
    enum reason_code rests_for; /* Until then. */
    job_id leader;
    struct watch *leader_watch;
    struct timing {
        int64_t begin_ms; /* Each is 0 if it is not set. */
        int64_t deadline_ms;
        bool dies_orphaned;
        uint32_t awaited_links;
        int64_t reserve_ms; /* From when it reserves, in place of its queue's delay. */
    } timing;
    uint32_t revision;
    uint32_t member_number;
    struct family *family; /* Or NULL, as the next. */
    struct spurning *spurning;
    uint32_t waiting_abroad; /* Of the whole job's elements. */
};

/* One submission, or an offshoot of one. */
struct job {
    job_id id;
    struct party *party; /* Both NULL once it has finished. */
    struct shape *shape;
    struct bucket *bucket;    /* While it is in line. */
    struct line_member place; /* Its rank, memory and expected duration. */
    struct reservation *reservation;
    uint32_t owner;         /* A uid. */
    uint32_t running_limit; /* Of elements; 0 for none. */
    uint32_t next_pending;  /* No element before this position is pending. */
    uint32_t counts[JOB_STATES];
    struct indices indices;
    struct mark *marks; /* By position. */
    struct run *runs;
    int64_t submit_ms;
    int64_t end_ms;       /* 0 until every element has finished. */
    int64_t run_limit_ms; /* Or NEVER_MS. */
    int64_t estimate_ms;
    int32_t priority;
    uint32_t backfills_before; /* Its queue's count, when it came. */
    struct standing *standing; /* Or NULL. */
    struct watch *dependency;
    struct watch_link *watchers;
    struct heap_node alarm;
    struct job *prev; /* In its queue. */
    struct job *next;
    uint32_t pins; /* A finished job is forgotten when nothing pins it. */
    struct mark only_mark;
    bool rerunnable : 1;
    bool changed : 1;
    bool holds_changed : 1; /* Or its standing. */
    bool news_for_watchers : 1;
    bool barred : 1;      /* By a hold or a dependency, when last looked at. */
    bool eligible : 1;    /* It counts towards its limits of MEASURE_ELIGIBLE_SIZE, */
    bool crowded_out : 1; /* or waits for room in one. */
    bool limited : 1;     /* At the last tick, a limit restarted its clock. */
    unsigned frailty : 2;
};

/* Whether a condition holds, and whether that can still change. */
enum verdict {
    VERDICT_NOT_YET,
    VERDICT_NEVER,
    VERDICT_FOR_NOW,
    VERDICT_FOR_GOOD,
};

/* A condition that the engine keeps up to date, for a job or for someone who waits. */
struct watch {
    struct job *job; /* Whose condition this is, or NULL. */
    void *owner;     /* Otherwise the caller's to use. */
    struct watch_step *steps;
    size_t step_count;
    struct watch_link *links;
    size_t link_count;
    enum verdict verdict;
    bool stale;
    bool paired;   /* Its verdict is then that of the most fortunate pending element, */
    uint32_t open; /* which is at this position. */
};

static inline bool verdict_holds(enum verdict verdict)
{
    return verdict >= VERDICT_FOR_NOW;
}

static inline struct queue *job_queue(const struct job *job)
{
    return job->party->queue;
}

/* Merged with its application's and its queue's. */
static inline const struct request *job_request(const struct job *job)
{
    return &job->shape->request;
}

/* The choice that it was started by. */
static inline const struct request *run_request(const struct run *run)
{
    const struct request *request = job_request(run->job);
    return request_choice(request, run->choice <= request->alternative_count ? run->choice : 0);
}

static inline struct host *run_first_host(const struct run *run)
{
    return run->holdings[0].host;
}

/* A host may be held only to keep others off it. Nothing of the attempt runs there. */
static inline bool holding_is_idle(const struct holding *holding)
{
    return holding->number == NO_RESOURCE && holding->pool;
}

static inline struct element_name run_name(const struct run *run)
{
    return (struct element_name){run->job->id, indices_at(&run->job->indices, run->position)};
}
