/* supply.h - the accounts of what there is, who holds it, and what is set aside. */
#pragma once

#include "engine/internal.h"

/* A ladder has a rung for each of the first 16 amounts, and then eight for each doubling. */
enum {
    RUNGS = 176
};

/* The hosts that a request or rule could ever use. Sets are shared, and kept up to date. */
struct host_set {
    struct interned interned;
    struct bits hosts;
    bool exact; /* Otherwise its predicate reads what changes, and must be asked again. */
    const struct queue *queue; /* Or NULL. */
    struct request rule;       /* Only its hosts and its predicate. */
    struct predicate on_load;  /* Its predicate, if that reads load. */
    bool load_is_separable;    /* Free room cannot decide whether a change of load matters. */
    struct arena memory;
};

struct use {
    int64_t running; /* With what reservations are charged. */
    int64_t suspended;
    int64_t claimed;
    int64_t lifted;
};

/* One counter of a limit, or of a queue's quota. */
struct meter {
    struct interned interned;
    const struct limit *limit;
    size_t resource;
    bool counts_tasks;     /* Slots or jobs, on any host: placement cannot change the answer. */
    bool spares_suspended; /* It lends, and suspension frees what it counts. */
    int64_t soft;          /* Unless the limit scales with the host. */
    int64_t hard;
    struct use use;
    int64_t reserved;       /* The part of `use.running` that is for jobs with reservations. */
    int64_t waiting;        /* What jobs that have not started would add. */
    struct host_set *hosts; /* NULL: all. */
    struct map uses_by_host;
    VEC(job_id) crowded_out; /* From `first_crowded` on. Some may have gone since. */
    size_t first_crowded;
    int64_t started_at_tick;
    int64_t shed; /* See run_shed(). */
};

static inline int64_t meter_running(const struct meter *meter)
{
    return meter->use.running - meter->reserved;
}

struct branch_state {
    const struct branch *branch;
    struct branch_state *parent;
    VEC(struct branch_state *) children;
    int depth;
    bool by_caps;         /* As its root. */
    struct meters meters; /* For the same resources throughout a tree. */
    int64_t *deserved;    /* These two go by meter. */
    int64_t *caps;
    struct host_set *hosts;
    int64_t measured_at; /* The hosts' version for which a root's `totals` stand. */
    int64_t *totals;
};

struct class_state {
    int64_t waiting; /* Elements. */
    bool has_demand; /* As the pass began, one was ready and could run. For CLOSE_ON_DEMAND. */
    bool guaranteed;
};

struct guaranteed_host {
    int64_t total;
    int64_t free;
};

struct guarantee_state {
    const struct guarantee *guarantee;
    struct host_set *hosts;
    struct amount *package; /* Bound. */
    bool on_counters;       /* Its resource is one that hosts share. */
    int64_t total;          /* Units, on open hosts. */
    int64_t free;
    int64_t claimed;
    VEC(struct guaranteed_host) by_host;
    struct class_state **owners; /* By entitlement. */
    double *used;
};

struct thread {
    uint32_t index;
    uint32_t numa;
    uint16_t block[GRAINS]; /* Which core, socket and so on it is part of, counted from 0. */
};

/* A host's logical processors, by NUMA node, socket and core. */
struct layout {
    size_t count;
    size_t blocks[GRAINS];
    struct thread threads[];
};

/* The latest value of a shared source of load. */
struct reading {
    size_t resource;
    struct value value;
    char *text;
    struct host *reporter; /* Or NULL. */
};

struct supply {
    struct arena bound_memory; /* For what follows from the policy. */
    struct pool *counters;     /* By the policy's counters. */
    double *totals;            /* By resource, over all hosts and counters. */
    struct pool **universal;   /* By resource: a counter that every host draws on, or NULL. */
    const char **resource_names;
    int64_t hosts_version; /* Grows when a host comes, goes, or changes in more than its load. */

    /* The index. */
    struct rung {
        struct bits hosts;
        struct bits words;        /* Those of `hosts` that are not 0. */
    } by_slots[RUNGS];            /* A host stands on the one rung of its free slots, */
    struct bits by_memory[RUNGS]; /* and on every rung up to its free memory. */
    struct bits rungs_in_use;     /* Of `by_slots`, counted from the top. */
    int64_t free_slots;           /* On open hosts. */
    struct bits open;
    struct bits booked;     /* For a job. */
    struct bits lending;    /* Something on them is suspended. */
    struct bits spoken_for; /* Reservations will need every slot that is not in use. */
    struct intern_table host_sets;

    struct intern_table meters;
    bool has_soft_limits;
    bool limits_eligibility;
    bool eligibility_freed;
    bool counts_equivalents;
    struct branch_state *branches;
    struct class_state *classes;
    struct guarantee_state *guarantees;
    int64_t guarantees_version; /* The hosts' version for which their use was counted. */
    bool has_odd_guarantees;    /* Starting a job can leave more for others. */

    struct reservation *advances;
    size_t advance_count;
    int64_t advances_version;
    int64_t next_edge_ms; /* Of any window. */
    bool durations_matter;
    int64_t last_serial;
    struct reservation *next_to_serve;
    int64_t lowest_reserved_level; /* These two are over the reservations of jobs. */
    int64_t latest_reserved_ms;    /* Of the starts that are known. */

    bool has_devices;         /* Some host has had some. */
    bool heeds_load;          /* There are thresholds, ceilings or conditions. */
    size_t sets_on_load;      /* How many host sets read load. */
    struct bits wanted_load;  /* The measured resources that jobs have reserved or compared. */
    struct reading *readings; /* By the policy's sources. */
};

/* supply.c. To bind is to work out what follows from the policy. */

void supply_bind(struct engine *engine);       /* Before the hosts. */
void supply_bind_rules(struct engine *engine); /* After them. */
void supply_unbind(struct engine *engine);

/* Brings up to date all that follows from the time, the hosts and the demand. */
void supply_refresh(struct engine *engine);

/* hosts.c */
void host_bind(struct engine *engine, struct host *host);
void host_unbind(struct engine *engine, struct host *host);
void host_destroy(struct host *host);
void host_note_change(struct engine *engine, struct host *host); /* It is to be stored. */

/* After anything that could change which jobs it can ever take. */
void host_reconsider(struct engine *engine, struct host *host);

/* Why the host takes no jobs at present, or REASON_NONE. */
enum reason_code host_obstacle(const struct engine *engine, const struct host *host);

/* For what placing or ending a job reads. The second reads what the first asks for. */
static inline void host_prefetch(const struct host *host)
{
    prefetch(host, offsetof(struct host, name));
}

static inline void host_prefetch_tenants(const struct host *host)
{
    PREFETCH(host->pools);
    EACH (pool, host->own, LADDERS)
        PREFETCH_VEC(pool->tenants);
}

/* keepsakes.c */
bool host_has_keepsake(const struct host *host, uint64_t keepsake);
void host_gain_keepsake(struct host *host, uint64_t keepsake); /* The stalest may make room. */

/* reports.c */
void host_refresh_values(struct engine *engine, struct host *host);
struct attribute *attributes_copy(struct arena *arena, const struct attribute *from, size_t count);
bool values_differ(const struct value *a, const struct value *b);

/* layout.c: a host's processors and devices. */
const struct attribute *host_attribute(const struct host *host,
                                       const char *resource); /* Or NULL. */

/* A copy of the first `count`. If the host describes fewer, they are simply 0 to `count` - 1. */
struct unit *host_units(const struct host *host, const char *resource, size_t count,
                        struct arena *arena);
const struct layout *host_layout(struct host *host);
void host_forget_layout(struct host *host);

/* load.c */
void load_bind(struct engine *engine);
void load_note_request(struct engine *engine, const struct request *request);

/* Asks for a pass if the change from the values `before` could alter a decision. */
void load_note_change(struct engine *engine, struct host *host, const struct value *before);

/* The first threshold of the host or the queue that the load is past, or NULL. `queue` may be NULL,
 * and the resource `except` is not looked at. */
const struct threshold *host_passed(const struct engine *engine, const struct host *host,
                                    const struct queue *queue, enum threshold_kind kind,
                                    size_t except);
struct reason reason_for_load(const struct engine *engine, const struct host *host,
                              const struct threshold *threshold, enum reason_code code);

/* gauges.c: how busy a host's processors and memory are. Both go by enum ladder. */
bool host_is_measured(const struct engine *engine, const struct host *host); /* And lately. */
int64_t host_measured_until_ms(const struct host *host);
double host_load(const struct host *host, enum ladder gauge);
bool load_passes_ceiling(const struct value *values, const struct placement *placement);
const struct pool *host_gauged_pool(const struct engine *engine, const struct host *host,
                                    enum ladder gauge);

/* With what has started there since it was measured. */
double host_expected_load(const struct engine *engine, const struct host *host, enum ladder gauge);
void gauges_note_start(const struct engine *engine, const struct run *run);
int64_t run_presumed_use(const struct engine *engine, const struct run *run,
                         const struct host *host, enum ladder gauge);

/* readings.c: values that one host measures for many. */
void readings_bind(struct engine *engine); /* Before the hosts. */
void readings_bind_host(struct engine *engine, struct host *host);
void readings_resume(struct engine *engine); /* After them. */
void readings_unbind(struct engine *engine);
void readings_take(struct engine *engine, const struct host *host); /* From its report. */
void readings_note_link(struct engine *engine, struct host *host);  /* It has come or gone. */

/* index.c */
int ladder_rung(enum ladder ladder, int64_t amount);
int index_rung_below(const struct supply *supply, int rung); /* That has hosts, or -1. */
void index_add_host(struct supply *supply, const struct host *host);
void index_remove_host(struct supply *supply, const struct host *host); /* It has no slots. */
void index_note_host(struct engine *engine, struct host *host); /* After any change to it. */
void index_free(struct supply *supply);

/* host_sets.c */
struct host_set *host_set_take(struct engine *engine, const struct queue *queue,
                               struct members hosts, const struct predicate *first,
                               const struct predicate *second);
struct host_set *host_set_of(struct engine *engine, struct members hosts);
void host_set_drop(struct engine *engine, struct host_set *set); /* Accepts NULL. */
void host_sets_note_host(struct engine *engine, const struct host *host);

/* Whether some predicate could judge the host otherwise than with the values `before`. */
bool host_sets_feel_load(const struct engine *engine, const struct host *host,
                         const struct value *before);

/* Whether, on any host, less free room can only make it false. */
bool predicate_is_monotone(const struct predicate *predicate, const struct policy *policy);

/* pools.c */

/* The pool that the amount draws on there, or NULL. */
static inline struct pool *host_pool(const struct host *host, const struct amount *amount)
{
    return amount->resource == NO_RESOURCE ? NULL : host->pools[amount->resource];
}

/* The counter that it draws on wherever it goes, or NULL. */
static inline struct pool *universal_counter(const struct engine *engine,
                                             const struct amount *amount)
{
    return amount->resource == NO_RESOURCE ? NULL : engine->supply->universal[amount->resource];
}

/* What a site's program counts as free already leaves out what a suspended attempt uses. */
static inline bool pool_stays_held(const struct pool *pool)
{
    return pool->resource->measured && !pool->resource->preemptable;
}
void holding_bind(const struct engine *engine, struct holding *holding);

/* Enters a run's holdings under its present state and expected end, or with -1 takes them out. */
void pools_charge(struct engine *engine, struct run *run, int sign);
void pools_book(struct engine *engine, struct reservation *reservation, int sign);
void pool_free_memory(struct pool *pool);

/* Returns the capacity that it then has, which is whole and within bounds. */
int64_t pool_resize(struct engine *engine, struct pool *pool, double capacity);

/* The place of the first tenant that ends at `end_ms` or later. */
size_t pool_find_tenants(const struct pool *pool, int64_t end_ms);
int64_t pool_held_after(const struct pool *pool, int64_t time_ms);

/* All that these holdings have in one pool. */
int64_t holdings_in(const struct holding *holdings, size_t count, const struct pool *pool);

/* All that they have of one resource, in any pool. */
static inline int64_t holdings_of(const struct holding *holdings, size_t count, size_t resource)
{
    int64_t amount = 0;
    EACH (holding, holdings, count)
        amount += holding->number == resource ? holding->amount : 0;
    return amount;
}

static inline int64_t run_amount(const struct run *run, size_t resource)
{
    return holdings_of(run->holdings, run->holding_count, resource);
}

/* meters.c: limits, as running counters. */

/* Every meter that the party's jobs are charged to, each with one more use. */
struct meters meters_take(struct engine *engine, const struct queue *queue,
                          const struct charge *charge, const struct subject *user,
                          struct arena *arena);
struct meter *meter_take(struct engine *engine, const struct limit *limit, struct bytes key);
void meters_drop(struct engine *engine, struct meters meters);
bool meters_include(struct meters meters, const struct meter *meter);
bool meters_lend(struct meters meters); /* Whether preemption eases any. */
bool meter_is_per_host(const struct meter *meter);
bool meter_covers(const struct meter *meter, const struct host *host);
struct use *meter_use(struct meter *meter, const struct host *host); /* Made if it is new. */
struct use meter_read(const struct meter *meter, const struct host *host);
int64_t meter_cap(const struct meter *meter, const struct host *host, bool soft);

/* What an element that has yet to be placed would add, at least. */
int64_t meter_need(const struct meter *meter, const struct shape *shape);

/* Adds the holdings, times `sign`, to one field of the uses that they fall under. */
void meter_charge(struct meter *meter, const struct holding *holdings, size_t count, size_t field,
                  int sign);
#define USE_FIELD(name) offsetof(struct use, name)

/* extents.c: whose a job is, and how large. */
const char *charge_credential(const struct charge *charge, const struct queue *queue,
                              enum credential_kind kind); /* Empty if it has none. */
double job_equivalents(const struct engine *engine, const struct job *job);
int64_t job_size(const struct job *job, enum job_size size, double equivalents);
int64_t run_size(const struct run *run, enum job_size size);
const char *job_size_name(enum job_size size); /* NULL for SIZE_JOBS. */
void extents_bind(struct engine *engine);

/* quotas.c: queue trees. */
void quotas_bind(struct engine *engine);
void quotas_unbind(struct engine *engine);
struct branch_state *quotas_find(const struct engine *engine, const char *name); /* Or NULL. */

/* Works out what each branch deserves, from the present demand. */
void quotas_allot(struct engine *engine);
void quotas_keep_to_caps(struct engine *engine); /* In its place: only stated caps bind. */

bool queue_goes_by_caps(const struct queue *queue);

/* The most that it holds of anything, over what it deserves. */
double branch_share(const struct branch_state *branch);

/* How far above `claimant` their nearest common ancestor is, or 0 if they have none. */
int branch_distance(const struct branch_state *claimant, const struct branch_state *other);

bool branch_has_borrowed(const struct branch_state *branch);

/* Whether the run has borrowed what `claimant` may take back, given the victims lifted so far. */
bool branch_may_reclaim(const struct branch_state *claimant, const struct run *run);

/* guarantees.c */
void guarantees_bind(struct engine *engine);
void guarantees_unbind(struct engine *engine);
void guarantees_refresh(struct engine *engine);
void guarantees_note_host(struct engine *engine, const struct host *host);
void guarantees_charge(struct engine *engine, const struct run *run, int sign);

/* How many idle units a job may take: now, or with `ever` if nobody else used any. */
int64_t guarantee_allowance(const struct engine *engine, const struct guarantee_state *state,
                            const struct job *job, bool borrows, bool ever);

/* Whether the host is out on loan while its pool is short, so that the job may not stay on it. */
bool guarantee_awaits_host(const struct engine *engine, const struct guarantee_state *state,
                           const struct job *job, bool borrows, const struct host *host);
bool class_is_owed(const struct engine *engine, const struct class_state *owner); /* Or NULL. */
bool guarantee_lends_to(const struct guarantee *guarantee, const struct queue *queue,
                        int64_t duration_ms);

/* The units that the pools' claims use up on one host. */
int64_t guarantee_taken(const struct engine *engine, const struct guarantee_state *state,
                        const struct host *host, bool ever);

/* calendar.c: windows and advance reservations. */
void calendar_bind(struct engine *engine);
void calendar_unbind(struct engine *engine);

/* Opens and closes windows, and spreads advance reservations over the hosts that there are. */
void calendar_update(struct engine *engine);

/* The first moment from `from_ms` on at which both its kinds of window are open, or 0. */
int64_t queue_opens_ms(const struct engine *engine, const struct queue *queue, int64_t from_ms);
uint64_t calendar_admissions(const struct engine *engine, const struct subject *user,
                             const struct queue *queue, const struct charge *charge);

/* Whether its lists let such jobs in. */
bool advance_admits(const struct advance_reservation *advance, const struct subject *user,
                    const struct queue *queue, const struct charge *charge);

/* The first moment from `time_ms` on at which the reservation stands, or does not; or NEVER_MS. */
int64_t reservation_next(const struct engine *engine, const struct reservation *reservation,
                         bool stands, int64_t time_ms);

/* Whether there will always again be a stretch this long without the advance reservation. */
bool reservation_leaves_gaps(const struct reservation *reservation, int64_t duration_ms);
