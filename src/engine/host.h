/* host.h - hosts, and the stocks that jobs draw on. Part of state.h. */
#pragma once

#include "base/vec.h"
#include "model/job.h"
#include "model/policy.h"

#include <uthash.h>

/* An attempt's part of a pool. */
struct tenant {
    int64_t end_ms; /* Expected. */
    int64_t amount;
    struct run *run;
};

/* A reservation's. */
struct booking {
    struct reservation *reservation;
    int64_t amount;
};

/* A stock of one resource: a host's own, or a counter that hosts share. */
struct pool {
    int64_t capacity;
    int64_t running; /* Never above `capacity`, unless that shrank. */
    int64_t suspended;
    int64_t claimed;  /* By the plan being tried. */
    int64_t lifted;   /* From the victims being tried. */
    uint64_t paid_by; /* The placing that has taken its once-only amount. */
    const struct resource *resource;
    bool shared;
    VEC(struct tenant) tenants; /* By expected end. */
    VEC(struct booking) bookings;
};

/* What an administrator did to a host or queue. */
struct latch {
    bool set;
    char *comment;
};

/* The resources by whose free amounts hosts are indexed. See supply/index.c. */
enum ladder {
    LADDER_SLOTS = RESOURCE_SLOTS,
    LADDER_MEMORY = RESOURCE_MEMORY,
    LADDERS,
};

enum {
    HOST_KEEPSAKES = 32
};

struct host {
    struct pool **pools; /* By resource; NULL for one that cannot be reserved. */
    size_t index;
    bool connected;
    struct latch closed;
    char *ailment;    /* Or NULL. */
    int64_t drain_ms; /* When it must be empty, or 0. */
    int64_t last_start_ms;
    int64_t slots[JOB_STATES];
    int64_t reserved_slots;
    struct run *led; /* The attempts whose first host this is. */

    struct pool own[LADDERS]; /* Nearly every job draws on these, so they lie in the host itself. */
    int rungs[LADDERS];       /* Where the index has it. */
    int64_t indexed_slots;
    int64_t unmeasured[LADDERS]; /* Given out since it last reported. */
    int64_t failing_until_ms;    /* A launch failed, so the host is left alone for a while. */
    bool outside_windows;
    const char *boot_id;
    struct value *values; /* By resource. These follow from the policy, as `pools` does. */

    /* Placing a job reads nothing from here on. */
    char *name;
    struct arena reported_memory;
    struct attribute *reported;
    size_t reported_count;
    int64_t reported_ms;
    char *failure;
    struct loan *loan; /* NULL unless it is borrowed. */
    bool gone; /* It was borrowed, and only keeps its index for another. Listings skip it. */
    struct layout *layout; /* Made when a job is first to be bound here. */
    bool may_resume;       /* No attempt was suspended or resumed for load since its last report. */
    bool changed;
    uint64_t keepsakes[HOST_KEEPSAKES]; /* The latest first. Only jobs that have one read them. */

    /* These follow from the policy too. */
    struct arena bound_memory;
    struct subject subject;
    size_t *domains; /* By level: its place among the policy's, or NO_DOMAIN. */
    struct windows windows;
    struct thresholds thresholds;
    bool refuses_binding;
    struct pool **device_pools; /* Those whose units have numbers. */
    size_t device_pool_count;
    struct reading **readings; /* Those that it shares. */
    size_t reading_count;

    UT_hash_handle hh;
};

static inline int64_t pool_free(const struct pool *pool)
{
    return pool->capacity - pool->running - pool->suspended;
}
