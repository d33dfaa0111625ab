/* policy.h - everything that administrators decide: queues, groups, resources and limits.
 * A policy does not change once it is built. Reconfiguring makes another. */
#pragma once

#include "model/limit.h"
#include "model/queue.h"
#include "model/resource.h"
#include "model/share.h"

/* Overrides what hosts report. Of the rules for one resource, the most specific wins. */
enum host_selector {
    SELECT_EVERY_HOST,
    SELECT_BY_TYPE,
    SELECT_BY_MODEL,
    SELECT_BY_NAME,
    HOST_SELECTORS,
};

struct host_rule {
    enum host_selector selector;
    const char *name;
    struct attribute attribute;
    bool as_reported; /* Cancels less specific rules, and sets nothing. */
};

/* One stock of a resource, such as licences, on which several hosts draw. */
struct shared_counter {
    const char *resource;
    struct members hosts;
    int64_t capacity;
};

/* When hosts take new jobs. The last entry that holds a host is its own. */
struct host_windows {
    struct members hosts;
    struct windows windows;
};

/* Likewise, the last entry that holds a host is its own. */
struct host_terms {
    struct members hosts;
    struct thresholds thresholds;
    bool refuses_binding;
};

/* Hosts whose programs measure a resource. For a host, the first that holds it counts. */
struct load_source {
    size_t resource;
    struct members hosts;
    bool shared; /* One value stands for all of them. Otherwise each has its own. */
};

enum {
    MAX_ADVANCE_RESERVATIONS = 64
};

/* Slots that only some jobs may hold at certain times. Those jobs may still run elsewhere. */
struct advance_reservation {
    const char *name;
    struct members hosts;
    int64_t slots;        /* 0: all that the hosts have. */
    struct members users; /* A job must match both. With neither, the hosts are kept empty. */
    struct members queues;
    int64_t begin_ms;
    int64_t end_ms;         /* Or NEVER_MS. */
    struct windows windows; /* If any, it stands only while one is open. */
    bool by_name;           /* It is only for jobs that name it. */
    bool amended;           /* A command made it, and no file. */
    bool outlived;          /* Jobs that name it are not ended with it. */

    /* Further ways in, of which one is enough. */
    struct credential_name *guests;
    size_t guest_count;
    int64_t short_ms; /* For a job that is expected to run no longer. 0: none. */

    int64_t host_count; /* In place of `slots`: so many whole hosts. 0: not set. */
};

/* What node daemons are to do besides running jobs. */
struct host_duties {
    int64_t load_interval_ms;
    const char *elim_directory; /* Or NULL, as the next. */
    const char *health_program;
    int64_t health_interval_ms;
};

/* How the controller bears the failures of hosts. */
struct tolerance {
    int64_t silence_ms;    /* From losing a host until its jobs are given up. */
    int64_t mass_loss;     /* When this many hosts are lost together, an administrator decides. */
    int64_t failed_starts; /* This many in a row close a host. */
};

/* Requeues jobs from hot hosts while cold ones have room. Each bound is a part of what a host has,
 * first of its processors and then of its memory. */
struct rebalancing {
    int64_t interval_ms; /* 0: never. */
    double cold[2];      /* A host is cold below both of these, */
    double hot[2];       /* and hot above either of these. */
    bool drains; /* It empties cold hosts instead, going by what jobs hold and not by load. */
};

/* What a task is taken to use of a host until the host has measured it. */
struct presumption {
    size_t processors;  /* The resource that stands for them. 0: slots. */
    int64_t unasked[2]; /* Of processors and memory, for a task that asks for none. */
    double part;        /* Of what it asks for. */
    double risky_load;  /* From this load on, */
    double risky_part;  /* this part. */
};

struct policy {
    struct arena arena; /* Holds all of it. */
    const char *cluster_name;
    struct resource *resources;
    size_t resource_count;
    struct queue_policy *queues;
    size_t queue_count;
    struct groups user_groups;
    struct groups host_groups;
    struct domains domains;
    struct strings administrators; /* Users or groups. The next two are only users. */
    struct strings managers;       /* They are administrators too. */
    struct strings operators;      /* They administer every queue, and open and close hosts. */
    struct strings observers;      /* They may diagnose the cluster. "ALL" is everyone. */
    struct strings host_names;     /* Those that are expected, whether or not they have joined. */
    bool lists_hosts;              /* A file is meant to name them all. */
    struct conduct conduct;        /* For what neither a queue nor an application says. */
    struct host_duties duties;
    struct tolerance tolerance;
    struct cloud_policy cloud;
    struct host_rule *host_rules;
    size_t host_rule_count;
    struct {
        size_t first;
        size_t end;
    } sorted_rules; /* These each name one host, in order of name, and so need no walk. */
    struct shared_counter *counters; /* A host draws on the first that holds it. */
    size_t counter_count;

    struct host_windows *host_windows;
    size_t host_window_count;
    struct host_terms *host_terms;
    size_t host_terms_count;
    struct rebalancing rebalancing;
    struct presumption presumption;
    struct load_source *load_sources;
    size_t load_source_count;
    struct gpu_request default_gpus; /* For what a job that wants GPUs leaves open. */
    struct limit *limits;
    size_t limit_count;
    struct application_profile *applications;
    size_t application_count;
    struct share_tree *share_trees;
    size_t share_tree_count;
    struct group_shares *group_shares;
    size_t group_share_count;
    struct branch *branches;
    size_t branch_count;
    struct service_class *service_classes;
    size_t service_class_count;
    struct guarantee *guarantees;
    size_t guarantee_count;
    struct advance_reservation *advance_reservations;
    size_t advance_reservation_count;
    struct credential *credentials;
    size_t credential_count;
    struct usage_windows usage_windows;
    struct user_mapping *user_mappings;
    size_t user_mapping_count;

    int64_t tick_ms;          /* Priorities that move with time are worked out this often. */
    int64_t max_job_priority; /* 0: jobs cannot ask for one. The default is half of it. */
    int64_t ageing_step;      /* Added to a job's priority for each interval that it waits. */
    int64_t ageing_interval_ms;
    bool one_user_per_host;
    bool preempts_exclusive;
    bool preempts_backfilled;
    bool preempts_youngest; /* Even where fewer, older victims would do. */

    const char *default_application; /* Or NULL. */
    const char *default_user_group;
    struct strings default_queues;
    const char *default_project;
    int64_t max_array_size;
    int64_t history_ms;       /* How long a finished job is kept at all; 0 for ever. */
    int64_t recent_ms;        /* How long a finished job is listed with the unfinished ones. */
    int64_t kill_interval_ms; /* Between the signals that end a job. */
    bool name_means_latest;   /* In a dependency. Otherwise every recent job of that name. */
    bool reserve_per_task;
    bool owner_may_resume; /* Even after an administrator's stop. */
    bool enforce_memory_limit;
    bool hides_others_jobs; /* From all but operators. */
    struct settings settings;
    struct settings client_settings; /* Those that commands act on. */

    /* What is laid over all this, once the controller has added what qmgr says. It outlives the
     * policy, and may be NULL. */
    const struct torque_config *torque;
};

/* Gives it the built-in resources, and no queue. */
void policy_init(struct policy *policy);

/* A policy on the heap that shares all with `stated`, which must outlive it. Its lists of
 * resources, queues, limits, people, hosts and the like are copies, which may change and grow. */
struct policy *policy_derive(const struct policy *stated);

/* For a policy on the heap. Accepts NULL. */
void policy_destroy(struct policy *policy);

/* An open queue without limits. */
struct queue_policy queue_policy_default(const char *name);

struct queue_policy *policy_queue(const struct policy *policy, const char *name); /* Or NULL. */
size_t policy_resource(const struct policy *policy, const char *name); /* Or NO_RESOURCE. */

/* Each of these gives NULL if there is none of that name, or `name` is NULL. */
struct application_profile *policy_application(const struct policy *policy, const char *name);
struct share_tree *policy_share_tree(const struct policy *policy, const char *name);
struct group_shares *policy_group_shares(const struct policy *policy, const char *name);
struct branch *policy_branch(const struct policy *policy, const char *name);
struct advance_reservation *policy_reservation(const struct policy *policy, const char *name);
struct service_class *policy_service_class(const struct policy *policy, const char *name);

/* Looks up each resource that the request names, and settles its default scopes. */
void request_bind(struct request *request, const struct policy *policy);
void predicate_bind(struct predicate *predicate, const struct policy *policy);

/* The first name in the request that is no resource, or NULL. */
const char *request_unknown_resource(const struct request *request, const struct policy *policy);

/* The first resource that the request reserves though it cannot be reserved, or NULL. */
const char *request_unreservable(const struct request *request, const struct policy *policy);

/* By the user's own name, or by any group's. */
bool policy_names_administrator(const struct policy *policy, const char *user,
                                struct strings system_groups, struct arena *arena);
