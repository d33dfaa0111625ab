/* order.h - who goes next.
 *
 * A waiting job stands in a bucket, where a lineup meets a lane. A lineup holds the jobs that take
 * their turn together and fall under the same limits. A lane holds jobs, whoever owns them, that
 * differ only by less than a doubling in memory and duration; the lanes of one request are its kin.
 * So one refusal rules out a lane for every user, and one full limit rules out a whole lineup. */
#pragma once

#include "engine/order/past.h"
#include "engine/supply/supply.h"

/* Refusals: whatever needs at least as much as one of the steps. They stand for one epoch. */
enum {
    STAIRCASE_STEPS = 4
};

struct staircase {
    int64_t epoch;
    size_t count;
    struct needs steps[STAIRCASE_STEPS];
};

enum aim {
    AIM_START,
    AIM_INSIST, /* Start, or else reserve or hold up its queue. */
    AIMS,
};

struct kin_lane {
    int octaves;    /* Of memory and duration. */
    uint32_t index; /* The lane's. */
    struct lane *lane;
};

/* Waiting jobs that have the same request and rights, but for their needs. */
struct kin {
    struct interned interned;
    struct staircase refused[AIMS];
    struct needs least; /* Of all that it has held. */
    int64_t probed_at;  /* The version at which `least` was found to fit. */
    bool insists;
    bool only_travels;
    uint32_t outlets; /* As job_outlets(). */
    struct queue *queue;
    VEC(struct kin_lane) lanes;
};

struct lane {
    struct kin *kin;
    struct needs least; /* Of all that it has held. */
    uint32_t index;
    size_t buckets;
};

struct bucket {
    struct line line;
    struct lane *lane;
    struct rank first;

    /* The last job refused in `round`. */
    int64_t round;
    struct rank refused_rank;
    struct needs refused_needs;
    bool refused_exactly; /* Greater needs may still fit. */
};

struct lineup_entry {
    struct rank first;
    struct bucket *bucket;
    uint32_t lane;
    uint32_t tasks;
};

struct lineup {
    struct interned interned;
    struct queue *queue;
    struct meters meters;
    struct share_node *share; /* Or NULL. */
    int64_t tier;
    struct turn *turn;
    VEC(struct lineup_entry) entries; /* By rank. */
    struct map buckets;               /* By lane. */
    int64_t round;
    size_t cursor;             /* In `round`, the entries before it have nothing to offer. */
    struct lineup *stale_prev; /* Set while its turn may not stand by its first job. */
    struct lineup *stale_next;
};

/* A turn's place among its siblings. */
struct seat {
    struct rank rank;
    struct turn *turn;
    const struct meter *gate; /* A limit that last stopped the one lineup beneath, or NULL. */
};

/* A node of the tree that picks the next lineup: priority level, branches, shares, lineups. */
struct turn {
    struct interned interned;
    int64_t round;
    size_t cursor;            /* In `round`, the seats before it have nothing to offer. */
    VEC(struct seat) seats;   /* The children that have jobs, by rank. */
    struct lineup *lineup;    /* At most one of these three is set. With none, */
    struct share_node *share; /* it stands by `place`. */
    const struct branch_state *branch;
    struct rank place;
    struct rank rank;
    bool seated;
    int64_t scouted; /* The last round in which its records were asked for ahead of time. */
    struct turn *parent;
};

enum share_use {
    USE_CPU,
    USE_RUN,
    USE_GPU,
    USE_COMMITTED,
    SHARE_USES,
};

/* Hours at a moment, which then grow at a rate and may fade. */
struct accrual {
    double hours;
    double rate;
};

/* One account of a share tree: a user, a group, or a piece of work. */
struct share_node {
    struct interned interned;
    const char *path;
    const struct share_tree *tree;
    struct share_node *parent; /* NULL for the root, which counts nothing. */
    int64_t shares;
    double priority;         /* As of its last change, or the last tick. */
    double priority_at_tick; /* For formulas. */
    bool stale;
    VEC(struct turn *) turns;
    uint64_t served; /* Of equals, the one that was served longest ago goes next. */
    int64_t started_slots;
    int64_t reserved_slots;
    int64_t forwarded_slots;
    int64_t weighed_amount; /* What started attempts hold of the factors' resource. */
    size_t runs;
    int64_t stamp_ms;
    struct accrual live[SHARE_USES]; /* Of started attempts. */
    struct ledger *ended;            /* By enum share_use. NULL in a tree of jobs. */
    int64_t *held;                   /* By resource. Only under DRF. */
};

/* One user, group, project and so on, as a formula sees it at the last tick. */
struct account {
    struct interned interned;
    struct credential terms;
    struct ledger *ledger; /* NULL unless some credential has a target. */
    double use;
    int64_t slots;
    int64_t jobs;
};

enum {
    SIZE_CLASSES = 44,
    MOST_ARRIVALS = 16,
};

struct order {
    struct arena bound_memory;
    struct intern_table parties;
    struct intern_table shapes;
    struct intern_table patterns;
    struct intern_table kins;
    struct intern_table lineups;
    struct intern_table turns;
    struct intern_table share_nodes;
    struct intern_table accounts;
    struct intern_table ledgers;
    struct buffer key;              /* Scratch. */
    job_id arrivals[MOST_ARRIVALS]; /* New jobs that may not be in line yet. */
    size_t arrival_count;

    /* Sets of lanes. */
    struct bits live[AIMS]; /* Not refused in `live_epoch`. */
    int64_t live_epoch;
    struct bits small_enough[SIZE_CLASSES];
    struct bits *drawing_on; /* By counter. */
    VEC(uint32_t) spare_lanes;
    uint32_t lane_count;

    int64_t round; /* Grows whenever the search starts again from the top. */
    uint64_t last_served;
    uint64_t last_turn;
    struct lineup *stale_lineups;
    VEC(struct share_node *) stale_shares;
    VEC(struct turn *) branch_turns;
    int64_t shares_version; /* The hosts' version for which priorities stand. */
    bool tick_awaited;
    bool has_accounts;
    bool weighs_limits; /* Some formula asks whether a job is above one. */
    struct account everyone;
};

/* order.c */

void order_bind(struct engine *engine);
void order_unbind(struct engine *engine);
void order_free(struct order *order);

/* Between passes, for whoever is to read the order: brings it up to the present. */
void order_catch_up(struct engine *engine);

/* Cleared, and good until the next call. */
struct buffer *order_key(struct engine *engine);

/* parties.c */

struct party *party_take(struct engine *engine, struct queue *queue, const struct charge *charge);
struct party *party_find(struct engine *engine, const struct queue *queue,
                         const struct charge *charge); /* Or NULL. */
void party_drop(struct engine *engine, struct party *party);
void party_bind(struct engine *engine, struct party *party);
void party_unbind(struct engine *engine, struct party *party);
struct subject charge_subject(const struct engine *engine, const struct charge *charge,
                              struct arena *arena);

/* shapes.c */

struct shape *shape_take(struct engine *engine, const struct party *party,
                         const struct request *asked);
void shape_drop(struct engine *engine, struct shape *shape);
void shape_bind(struct engine *engine, struct shape *shape);
void shape_unbind(struct engine *engine, struct shape *shape);

/* lanes.c */

struct needs job_needs(const struct engine *engine, struct job *job);

const struct kin_lane *kin_find_lane(const struct kin *kin, struct needs needs); /* Or NULL. */

/* For a job that joins the line. A lane goes when it is released without buckets. */
struct lane *lane_for(struct engine *engine, const struct job *job);
void lane_release(struct engine *engine, struct lane *lane);

void kin_drop(struct engine *engine, struct kin *kin); /* These two accept NULL. */
void kin_prefetch(const struct kin *kin);

/* Of what still stands. Never NULL. */
const struct staircase *kin_refusals(const struct engine *engine, const struct kin *kin,
                                     enum aim aim);
bool kin_is_refused(const struct engine *engine, const struct kin *kin, enum aim aim,
                    struct needs needs);
void kin_refuse(struct engine *engine, struct kin *kin, enum aim aim, struct needs needs);

/* For a counter that all hosts share, and that has run out. */
void lanes_refuse_counter(struct engine *engine, const struct queue *queue,
                          const struct pool *counter);
const struct bits *lanes_live(struct engine *engine, enum aim aim);
bool lanes_any_live(struct engine *engine, const struct bits *lanes, enum aim aim,
                    int64_t most_tasks);

/* lineups.c */

static inline struct job *entry_job(const struct line_entry *entry)
{
    return CONTAINER_OF(entry->member, struct job, place);
}

struct lineup *lineup_take(struct engine *engine, struct queue *queue, const struct charge *charge,
                           const struct subject *user);
void lineup_drop(struct engine *engine, struct lineup *lineup);
void lineup_join(struct engine *engine, struct job *job);
void lineup_leave(struct engine *engine, struct job *job);
void lineup_move(struct engine *engine, struct job *job, struct rank rank);

/* Its first job that has not been refused, or NULL. Within a round the terms may only narrow. */
struct job *lineup_next(struct engine *engine, struct lineup *lineup, enum aim aim,
                        int64_t most_tasks);

/* For this round: the job, those like it behind it, and unless `exactly` those that need more. */
void lineup_refuse(struct engine *engine, struct job *job, bool exactly);

/* turns.c */

struct turn *turn_of_queue(struct engine *engine, const struct queue *queue, int64_t place);
struct turn *turn_of_lineup(struct engine *engine, struct lineup *lineup);
void turn_drop(struct engine *engine, struct turn *turn); /* Accepts NULL. */
struct turn *turn_root(struct turn *turn);

void turn_note_jobs(struct engine *engine, struct lineup *lineup); /* Its first has changed. */
void turn_leave(struct engine *engine, struct lineup *lineup);

/* Puts everything where it belongs, for a new round. */
void turns_restore(struct engine *engine);

/* Moves what stands above a lineup that has just been given something. */
void turn_reconsider(struct engine *engine, struct turn *turn);

/* How to ask a lineup for a job. */
struct canvass {
    struct job *(*ask)(const struct canvass *canvass, struct lineup *lineup);
    int64_t least_tasks; /* That any job needs; 0 if a full limit may not stop it. */
    bool soft;
};

/* Asks lineups in order until one gives a job, and passes over the others for the rest of the
 * round. Returns that job, or NULL. */
struct job *turns_ask(struct engine *engine, struct turn *root, const struct canvass *canvass);

/* arrivals.c */

void arrivals_add(struct engine *engine, const struct job *job);
void arrivals_settle(struct engine *engine);

/* lookahead.c */

enum {
    LOOKAHEAD_TURNS = 12
};

void turns_look_ahead(struct engine *engine, struct turn *const *turns, size_t count);

/* With the list of meters that lies behind it. */
static inline void lineup_prefetch(const struct lineup *lineup)
{
    prefetch(lineup, sizeof *lineup + CACHE_LINE_BYTES / 2);
}

static inline void share_prefetch_ledger(const struct share_node *node)
{
    prefetch(node->ended, node->ended ? offsetof(struct ledger, values[SHARE_USES]) : 0);
}

/* rank.c */

/* A key that sorts as the number does. */
int64_t sort_key(double number);

/* As of the last tick. */
int64_t job_waited_ms(const struct engine *engine, const struct job *job);
double job_aged_priority(const struct engine *engine, const struct job *job);
double job_score(const struct engine *engine, const struct job *job); /* Higher goes first. */

/* Its job's, without the time since it was dispatched. */
double run_score(const struct engine *engine, const struct run *run);

/* Ids are spread out, so that a job can be put after one and before the next. No two unfinished
 * jobs have the same place, which every search of a line relies on. */
enum {
    PLACE_BITS = 20
};

static inline uint64_t job_place(const struct job *job)
{
    return job->standing && job->standing->place ? job->standing->place : job->id << PLACE_BITS;
}

/* The next that belongs to no id. */
static inline uint64_t place_after(uint64_t place)
{
    return place + 1 + ((place + 1) % (1 << PLACE_BITS) == 0);
}

void job_send_to_back(struct engine *engine, struct job *job); /* It must be refiled. */
struct rank job_present_rank(const struct engine *engine, const struct job *job); /* As in line. */
struct rank job_rank(const struct engine *engine, const struct job *job);

/* If a new tick has begun, works out again whatever moves with time. */
void ranks_tick(struct engine *engine);

/* Calls for a pass at the next tick, whatever passes come before it. */
void ranks_await_tick(struct engine *engine);

/* formula.c */

double formula_component(const struct engine *engine, const struct job *job, enum component which);
double formula_value(const struct engine *engine, const struct job *job);

double formula_progress(const struct engine *engine, const struct run *run);

/* What one factor adds within its component, and the two numbers from which that comes. */
double formula_factor(const struct engine *engine, const struct job *job, enum factor factor,
                      double *weight, double *value);

/* adaptive.c */

double adaptive_prediction_ms(const struct job *job);
double adaptive_score(const struct engine *engine, const struct job *job);
void adaptive_learn(struct engine *engine, const struct run *run);

/* share_tree.c */

struct share_node *share_root(struct engine *engine, const struct share_tree *tree);

/* The account of a lineup, or NULL if the user has no share. One in a tree of jobs lasts until it
 * has been dropped. */
struct share_node *share_take(struct engine *engine, struct share_node *root,
                              const struct subject *user, const struct charge *charge);
void share_drop(struct engine *engine, struct share_node *node); /* Accepts NULL. */
bool share_tree_admits(const struct policy *policy, const struct share_tree *tree,
                       const struct subject *user);

/* shares.c */

/* Higher goes first. Under DRF, minus the dominant share. */
double share_priority(const struct engine *engine, const struct share_node *node);
double share_hours(const struct engine *engine, const struct share_node *node, enum share_use use);

/* The dominant share that it would have with `added`, which may be NULL. */
double share_dominant(const struct engine *engine, const struct share_node *node,
                      const struct request *added);
void shares_charge(struct engine *engine, const struct run *run, int sign);
void shares_hold(const struct run *run, int sign); /* Only what DRF counts. */
void shares_note_change(struct engine *engine, struct share_node *leaf);
void shares_reserve(struct engine *engine, struct share_node *leaf, int64_t slots);
void shares_forward(struct engine *engine, struct share_node *leaf, int64_t slots);
void shares_note_served(struct engine *engine, struct share_node *leaf);
void shares_note_end(struct engine *engine, const struct run *run);
void shares_charge_past(struct engine *engine, struct share_node *leaf, const struct past_use *use);

/* accounts.c */

struct account *account_for(struct engine *engine, enum credential_kind kind, const char *name);
double account_percent(const struct engine *engine, const struct account *account);

/* The party's account whose target holds its jobs back, or NULL. */
const struct account *account_blocking(const struct engine *engine, const struct party *party);

/* Call as a run stops running. */
void accounts_note_stretch(struct engine *engine, const struct run *run);
void accounts_charge_past(struct engine *engine, const struct party *party,
                          const struct past_use *use);
void accounts_refresh(struct engine *engine);

/* For display. `values` are LEDGER_VALUES windows, the present one first. */
void accounts_recall(struct engine *engine); /* Makes the account of each ledger. */
void account_read_windows(const struct engine *engine, const struct account *account,
                          double *values);
void accounts_add_running(const struct engine *engine, const struct run *run, double *values);
double accounts_weigh_windows(const struct engine *engine, const double *values);

/* ledgers.c */

struct ledger *ledger_named(struct engine *engine, const char *name); /* Made if it is new. */
struct ledger *ledger_of(struct engine *engine, const char *kind, const char *name);
void ledger_note_change(struct engine *engine, struct ledger *ledger);
