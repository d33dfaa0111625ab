/* share.h - dividing a cluster among users, queues and service classes. */
#pragma once

#include "model/citation.h"
#include "model/members.h"
#include "model/request.h"

/* Fair share: who goes next. Shares order jobs, and cap nobody. */

struct share {
    enum {
        SHARE_NAMED,       /* A user, or a group with whatever shares it has inside. */
        SHARE_EACH_MEMBER, /* Each user in the group. */
        SHARE_EACH_OTHER,  /* Each user whom no other entry covers. */
        SHARE_OTHERS,      /* All of those together. */
    } kind;
    const char *name;
    int64_t shares;
};

struct shares {
    struct share *items;
    size_t count;
};

struct group_shares {
    const char *group;
    struct shares shares;
};

/* priority = shares / max(0.01, the weighted sum of these), with times in hours. */
struct share_factors {
    double cpu_time;
    double run_time;
    double committed_time; /* Asked for by running jobs, and not used yet. */
    double slots;          /* Times one more than the slots held or reserved. */
    double forwarded;      /* Likewise, of those forwarded to other clusters. */
    double gpu_time;
    double holding;       /* Times what is held of `held_resource`, in GB if that is a size. */
    size_t held_resource; /* 0: none, since slots have a factor of their own. */
    int64_t fade_ms;      /* Past use falls to a tenth in this time. 0: it never fades. */
    bool keeps_run_time;  /* Of jobs that have ended. */
    bool keeps_gpu_time;
    bool fades_run_time; /* Of jobs that still run. */
};

/* Queues that name the same tree pool their use. Its name is what that use is stored under. */
struct share_tree {
    const char *name;
    struct shares shares;
    bool by_dominant_resource; /* DRF in place of the factors. */
    struct share_factors factors;

    /* Under DRF, when each account is one piece of work and lasts only as long as its jobs. They
     * then go by the tier of their charge, their dominant share, and their seniority. */
    bool of_jobs;
    bool by_seniority; /* Of such accounts, the shares order none. */
};

/* Queue trees: how much each queue deserves, and may borrow. */

#define AS_WEIGHTED (-1)

struct quota {
    const char *resource;
    int64_t guarantee; /* Kept from all others, even while idle. */
    int64_t deserved;  /* Or AS_WEIGHTED. Above it a queue only borrows. */
    int64_t cap;
};

/* In a policy, a parent comes before its children, and siblings come by falling priority. */
struct branch {
    const char *name;
    const char *parent; /* NULL for a root. */
    int64_t weight;
    struct quota *quotas;
    size_t quota_count;
    bool keeps_loans; /* Nobody may reclaim what it has borrowed. */

    /* For a root. */
    struct members hosts;      /* What they have is divided. */
    bool slots_only;           /* Otherwise memory, GPUs and whatever a quota names too. */
    bool leftover_by_priority; /* Weights are percentages, and the rest goes in order. */
    bool by_caps; /* Nothing is divided. The child that has filled its caps least goes first. */
};

/* Guarantees: room that is kept idle for a service class. */

struct service_class {
    const char *name;
    struct members users; /* A job must match all four. */
    struct members queues;
    struct members projects;
    struct members applications;
    bool attaches; /* A job that names no class joins the first such one that admits it. */
};

struct entitlement {
    const char *service_class;
    double units;
    bool is_percent;
};

/* A unit is a package of amounts on one host, or a whole host if there are no amounts. */
struct guarantee {
    const char *name;
    struct amount *package;
    size_t package_count;
    struct members hosts;
    struct predicate predicate;
    struct entitlement *entitlements;
    size_t entitlement_count;

    bool lends; /* Idle units, to jobs that pass all of the following. */
    struct members loan_queues;
    int64_t loan_duration_ms; /* 0: any. */
    bool closes_on_demand;    /* No loans while an owner with units to spare has jobs waiting. */
    int64_t retained_units;   /* Never lent. */
    struct citation cited;    /* Its entitlements. */
};
