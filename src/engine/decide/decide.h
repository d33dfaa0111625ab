/* decide.h - trying a job against the hosts without starting anything.
 * A trial claims amounts from pools as it goes, and gives them all back. Starting, preempting,
 * reserving and explaining all use it, so they cannot disagree. */
#pragma once

#include "engine/order/order.h"

/* After every attempt that there is now has ended. */
#define END_OF_TIME_MS (2 * UNKNOWN_MS)

/* The state of the hosts that a trial supposes. */
enum outlook {
    OUTLOOK_NOW,
    OUTLOOK_LATER,    /* At `start_ms`, if attempts end as expected. */
    OUTLOOK_EMPTY,    /* If the hosts that are in service were empty. */
    OUTLOOK_ANY_HOST, /* If all known hosts were. */
};

/* Collects the reasons for a refusal. */
struct diagnosis {
    struct arena *arena;
    struct reasons reasons;
};

/* A serial before that of any reservation. */
#define FIRST_OF_LEVEL 0

/* One job, and the terms on which it is tried. */
struct trial {
    struct engine *engine;
    struct job *job;
    const struct queue *queue;
    const struct shape *shape;
    struct needs needs; /* In place of the job's own. */
    enum outlook outlook;
    int64_t start_ms;
    int64_t serial;   /* Of its level's reservations, it respects those before this. */
    bool backfills;   /* Otherwise a reservation stands from now. */
    bool soft;        /* Soft limits bind. */
    bool owed;        /* Its class has guaranteed room left, which others cannot reserve away. */
    bool impersonal;  /* No limit binds. */
    bool lifting;     /* Victims are being tried. */
    bool hunting;     /* For victims. */
    bool idle_only;   /* It borrows no room that others have yet to leave. */
    int64_t stripe;   /* The most tasks of a striped group on one host. */
    bool shortlisted; /* It keeps to the plan's shortlist. */
    const struct bits *except;         /* Hosts to keep off, or NULL. */
    const struct reservation *route;   /* Whose hosts to take, in its order. Or NULL. */
    const struct reservation *forgone; /* One that it takes to be gone. Or NULL. */
    const struct host *anchor;         /* With which every host must agree. Or NULL. */
    struct tour *tour;                 /* The domains that it keeps to, or NULL. */
    struct diagnosis *diagnosis;       /* Or NULL. */

    int64_t most_placed; /* Of one group, in any attempt. */

    /* What may be concluded from a refusal. */
    bool personal; /* Another user's job might not get it. */
    bool fickle;   /* Less room, or greater needs, might overturn it. */
};

struct candidate {
    struct host *host;
    size_t stage; /* Of a tour. */
    int preference;
    bool near;
    double score;
};

struct victim {
    struct run *run;
    enum lift how;
    enum {
        VICTIM_BORROWER,
        VICTIM_LOWER_QUEUE,
        VICTIM_OWN_QUEUE,
        VICTIM_FLAGGED,
    } kind;
    int tier;
    double usefulness;

    /* If it is flagged: its priority for each slot of use that it frees. In a tree that goes by
     * caps, minus how full its queue is. */
    double cost;
};

typedef VEC(struct victim) victim_list;

/* A job's, its application's and its queue's amounts are merged, and GPUs may be added. */
enum {
    MOST_WEIGHTS = 4 * REQUEST_MAX_AMOUNTS + 2
};

/* The tasks of one group that a trial has placed on one host. */
struct portion {
    struct host *host;
    const struct task_group *group;
    int64_t tasks;
    size_t group_index;
};

struct claim_range {
    size_t first;
    size_t end;
};

/* What the last trial claimed. The engine has one, whose memory every trial uses again. */
struct plan {
    VEC(struct holding) claims;   /* The first is the slots on the first host. */
    VEC(struct portion) portions; /* If the job picks units, has lapses or stands in. */
    struct arena picked;          /* Holds the picks of grants, until room is next looked for. */
    victim_list victims;
    struct claim_range of_group[REQUEST_MAX_GROUPS];
    uint64_t placings;
    struct bits touched;   /* By the victims being tried, and the reservations passed over. */
    struct bits shortlist; /* Of a forecast. */
    int shortlist_rung;    /* The lowest that any of them stands on. */
    VEC(int64_t) times;
    VEC(struct candidate) candidates;
    double pack_weights[MOST_WEIGHTS]; /* For the slots, then each amount of the group. */
    double spread_weights[MOST_WEIGHTS];
    struct task_group retiled[REQUEST_MAX_GROUPS]; /* See trial_group(). */
};

/* What the index rules out before a host is asked. Each set may be NULL. */
struct sieve {
    const struct bits *shortlist;
    const struct bits *except;
    const struct bits *suitable;
    const struct bits *with_memory; /* Without it, room does not matter. */
    const struct bits *spoken_for;
    const struct bits *lending; /* On these two, room may be made. */
    const struct bits *touched;
    int least_rung;
};

/* One group of tasks being placed. */
struct placing {
    struct trial *trial;
    size_t group_index;
    const struct task_group *group;
    int64_t placed;
    int64_t most;
    int64_t least_share; /* Of one host, if more than the spread asks for. */
    bool surveys;        /* It will claim nothing, so no host is its first. */
    bool sifts;          /* Only the best host that offers something is listed. */

    /* Where the search for hosts stands. */
    bool ranked;
    struct sieve sieve;
    int rung;
    size_t next;
    uint64_t unoffered; /* Of the word before `next`. */
};

static inline bool group_is_tiled(const struct task_group *group)
{
    return group->spread == SPREAD_TILED || group->spread == SPREAD_BLOCKED;
}

/* A trial that takes notes asks every host everything, as a test without shortcuts does. */
static inline bool trial_takes_shortcuts(const struct trial *trial)
{
    return !trial->diagnosis && !trial->engine->without_shortcuts;
}

static inline bool trial_is_empty(const struct trial *trial)
{
    return trial->outlook >= OUTLOOK_EMPTY;
}

/* NULL unless the job is a stand-in. */
static inline struct steward *trial_steward(const struct trial *trial)
{
    return trial->engine->steward && trial->shape->request.groups->dossier ? trial->engine->steward
                                                                           : NULL;
}

static inline struct meters trial_meters(const struct trial *trial)
{
    return trial->impersonal ? (struct meters){0} : trial->job->party->lineup->meters;
}

/* With the memory that the trial asks about. */
static inline struct amount trial_amount(const struct trial *trial, const struct amount *amount)
{
    struct amount copy = *amount;
    if (amount->resource == RESOURCE_MEMORY && trial->shape->request.group_count == 1)
        copy.quantity = trial->needs.memory_bytes;
    return copy;
}

/* search.c */

/* The least number in [0, `bound`] that passes, at a cost that follows the answer. `bound` is taken
 * to pass. If passing is not monotone, the answer passes and the number before it does not. */
int64_t search_least(int64_t bound, bool (*passes)(void *context, int64_t number), void *context);

/* room.c: how much of one pool a trial can have. */

/* From when the trial can have what the attempt holds in the pool, with no victim lifted: 0 if it
 * can already, or NEVER_MS. */
int64_t trial_borrows_from_ms(const struct trial *trial, const struct run *run,
                              const struct pool *pool);

/* Whether, when it preempts, it passes over that job's reservation. Honouring one for a job that it
 * could preempt next would only take more victims. */
bool trial_overrides(const struct trial *trial, const struct reservation *reservation);

/* The first moment from `time_ms` on at which the reservation is in the trial's way, or NEVER_MS.
 */
int64_t trial_meets_ms(const struct trial *trial, const struct reservation *reservation,
                       int64_t time_ms);

bool trial_overlaps(const struct trial *trial, const struct reservation *reservation);

/* Whether what the tenant has of the pool will still be its own as the trial begins. */
bool trial_must_avoid(const struct trial *trial, const struct tenant *tenant,
                      const struct pool *pool);

/* What is free as the trial begins, reserved or not, and claimed or not. */
int64_t pool_vacancy(const struct trial *trial, const struct pool *pool);

/* What it can still claim for as long as it lasts. Below 0 if its claims do not fit. */
int64_t pool_room(const struct trial *trial, const struct pool *pool);

/* The first reservation that leaves less than `amount`, besides the claims; or NULL. */
const struct reservation *pool_obstacle(const struct trial *trial, const struct pool *pool,
                                        int64_t amount);

/* allowance.c: what limits, quotas and guarantees leave it. */

int64_t meter_room(const struct trial *trial, const struct meter *meter, const struct host *host);

/* Whether the pools' claims on the host, which must not be on the meters too, pass its limits. */
bool trial_passes_host_limits(const struct trial *trial, const struct host *host);

/* How many tasks these limits leave for any job of the queue. `helped` leaves out the limits that
 * preemption could ease. */
int64_t meters_allowance(struct meters meters, const struct queue *queue, bool soft, bool helped);

int64_t trial_need(const struct trial *trial, const struct meter *meter); /* At least. */

/* The first limit that the job would pass wherever it went, or NULL. */
const struct meter *trial_full_meter(const struct trial *trial);

/* The limit that allows the fewest of `*tasks` on the host, which it lowers; or NULL. */
const struct meter *placing_meter(struct placing *placing, const struct host *host, int64_t *tasks);
const struct guarantee_state *placing_guarantee(struct placing *placing, struct host *host,
                                                int64_t *tasks);
int64_t trial_guarantee_allowance(const struct trial *trial, const struct guarantee_state *state);

/* claims.c */

/* What `tasks` more tasks would take from `pool`. */
int64_t placing_cost(const struct placing *placing, const struct amount *amount,
                     const struct pool *pool, int64_t tasks);

/* Adds to the pools' claims alone, or with -1 takes away. */
void placing_try_out(const struct placing *placing, const struct host *host, int64_t tasks,
                     int sign);
void placing_claim(struct placing *placing, struct host *host, int64_t tasks);

/* Claims the whole of an empty host, for no task. False if it is owed to others. */
bool trial_claim_idle(struct trial *trial, struct host *host);

/* Gives the claims back. They stay listed in the plan, as the holdings that they would become. */
void plan_undo(const struct trial *trial);
void plan_free(struct plan *plan);

/* candidates.c: the hosts worth asking. */

void candidates_begin(struct placing *placing);
struct host *candidates_next(struct placing *placing); /* The best first. NULL at the end. */
void candidates_add(struct placing *placing, struct host *host, const struct bits *near,
                    size_t stage);
int trial_preference(const struct trial *trial, const struct host *host);

/* score.c */

void scores_begin(const struct placing *placing);
double host_score(const struct placing *placing, const struct host *host);
bool host_is_overloaded(const struct trial *trial, const struct host *host);

/* rebalance.c */

int64_t rebalance_due_ms(const struct engine *engine); /* Or NEVER_MS. */
void rebalance_if_due(struct engine *engine);

/* stand_ins.c: for the jobs of steward.h. */

void steward_consider(const struct trial *trial, size_t group, int64_t task);
int64_t stand_in_place(struct trial *trial, size_t group); /* Returns how many found room. */
bool stand_in_is_hopeless(const struct trial *trial); /* Whoever it preempts. It costs little. */
void stand_in_hand_over(const struct trial *trial, const struct grant *grant);

/* offer.c: what one host takes. */

/* The fewest tasks that a host must take to be of use. */
int64_t placing_least_share(const struct placing *placing);

/* How many tasks the host takes. */
int64_t host_offer(struct placing *placing, struct host *host);

/* Whether a host takes one user at a time, and another has it or has reserved it. */
bool trial_meets_other_user(const struct trial *trial, const struct host *host);

/* How many of the request's predicates hold on the host. */
size_t trial_predicates_holding(const struct trial *trial, const struct host *host);

/* units/picker.c */

struct unit_query {
    const struct task_group *group;
    int64_t least; /* Fewer tasks are of no use. */
    int64_t most;
    int64_t missing;    /* Of the group's minimum. */
    bool beside_claims; /* Other groups may have tasks on the host already. */
    int64_t needed;     /* With a diagnosis, `reason` says why so many are not served. */
    const struct diagnosis *diagnosis;
    struct reason reason;
};

/* How many tasks the host's devices and processors serve. */
int64_t units_offer(const struct trial *trial, struct host *host, struct unit_query *query);

/* These two are for the tasks that the trial has placed. */
bool units_hold_claims(const struct trial *trial, struct host *host);
void units_grant(const struct trial *trial, struct grant *grant);

/* Adds the holdings that draw on no pool to those in the plan, once its claims are undone. */
void units_add_holdings(struct engine *engine, const struct grant *grant);

/* domains/tour.c */

typedef bool placer(struct trial *trial);

/* Has `place` claim room within domains, as the request's locality says. */
bool place_in_domains(struct trial *trial, placer *place);

/* What `place` asks of the trial's tour, in this order. The last may reject the claims. */
void tour_restart(struct tour *tour);
void tour_list_hosts(struct placing *placing, const struct bits *near);
int64_t tour_allowance(const struct tour *tour, const struct host *host);
void tour_note_claim(struct tour *tour, const struct host *host, int64_t tasks);
bool tour_conclude(struct tour *tour);

/* place.c: every group on hosts, or nothing. */

struct trial trial_for(struct engine *engine, struct job *job, enum outlook outlook);

/* Likewise, but only hard limits bind. */
struct trial hard_trial_for(struct engine *engine, struct job *job, enum outlook outlook);

/* The same trial for one of its request's alternatives, counted from 1. */
struct trial trial_of_choice(const struct trial *trial, size_t choice);
bool trial_outlasts_window(const struct trial *trial);

/* The first resource on which the host must agree with the anchor and does not, or NULL. */
const char *trial_disagreement(const struct trial *trial, const struct host *host);

/* A counter that all hosts share, and that has too little; or NULL. That needs no search. */
const struct pool *trial_short_counter(const struct trial *trial);

/* The group as it lies on hosts of the anchor's kind. It lasts until that group is next asked for.
 */
const struct task_group *trial_group(const struct trial *trial, size_t index);

/* Begins the search for one group's hosts. */
struct placing placing_begin(struct trial *trial, size_t index, int64_t spare_tasks);

/* Claims room for every group, or returns false and claims nothing. */
bool trial_place(struct trial *trial);
bool trial_fits(struct trial *trial); /* Leaves nothing claimed. */

/* Likewise, with its alternatives in turn. The trial becomes that of the choice which has room. */
bool trial_place_any_choice(struct trial *trial);
bool trial_fits_any_choice(struct trial trial);

/* prey.c: whom a job may preempt. */

/* The first moment from now on at which nothing spares the running attempt, or NEVER_MS. */
int64_t run_exposed_ms(const struct trial *trial, const struct run *run);

/* The guard that spares the running attempt at present, or NULL. */
const char *run_guard(struct engine *engine, const struct run *run);

/* Below 0 if the first is the smaller loss. */
int jobs_compare_worth(const struct job *first, const struct job *second);

/* Every attempt that the job could preempt, in the order in which it would. */
victim_list prey_gather(struct trial *trial);
void prey_sort_by_usefulness(const struct trial *trial, victim_list *prey);
void victim_lift(const struct trial *trial, const struct victim *victim, bool lifted);

/* Lifts each in turn, and drops those that are out of reach once the earlier ones have gone. */
void prey_lift_all(struct trial *trial, victim_list *prey);
void prey_lower_all(const struct trial *trial, const victim_list *prey);

/* victims.c: which of those it does. */

/* Finds the fewest victims that let the job start. They and its holdings are left in the plan. */
bool trial_preempt(struct trial *trial, struct grant *grant);

/* start.c */

/* Undoes the claims, and returns what they would become. */
struct grant trial_grant(const struct trial *trial);

/* Whether it could start now, if need be by preempting. That is left in the plan. */
bool trial_find_room(struct trial *trial, struct grant *grant);
void trial_commit(const struct trial *trial, const struct grant *grant);

/* forecast.c */

/* The earliest start on any hosts, whose holdings are left in the plan; or NEVER_MS. */
int64_t forecast_start(struct trial *trial);

/* retime.c */

/* The earliest start with these very holdings, or NEVER_MS. */
int64_t retime(struct trial *trial, const struct holding *holdings, size_t count);

/* reserve.c */

void reservation_make(struct engine *engine, struct job *job);
void reservation_drop(struct engine *engine, struct job *job);

/* For a job in line whose terms have changed. It holds nothing until the next pass. */
void reservation_keep_place(struct engine *engine, struct job *job,
                            const struct reservation *former);

void reservation_charge_meters(const struct reservation *reservation, int sign); /* Accepts NULL. */

/* Before a level's jobs: starts or retimes those that hold reservations. */
void reservations_serve(struct engine *engine, int64_t level);

/* In the sweep above soft limits: starts those that can. */
void reservations_borrow(struct engine *engine, int64_t level);

/* After a level's jobs: drops the reservations of those that have been overtaken. */
void reservations_prune(struct engine *engine, int64_t level);

/* started.c: run windows, deadlines and resuming. */

void queue_follow_run_window(struct engine *engine, struct queue *queue);
void queue_resume_runs(struct engine *engine, struct queue *queue);
void runs_meet_deadlines(struct engine *engine);

/* What keeps a suspended attempt from resuming; each may be NULL. */
const struct holding *run_short_holding(const struct run *run);
const struct meter *run_full_meter(const struct run *run, const struct host **host);
int64_t pool_room_to_resume(const struct pool *pool, const struct run *run);
struct clash run_units_in_use(const struct run *run);
const struct host *run_host_of_other_user(const struct engine *engine, const struct run *run);
bool run_may_resume(const struct engine *engine, const struct run *run);

/* demand.c: which owners of a guarantee wait for room. */

void demand_review(struct engine *engine);

/* reviews.c: attempts that have reached a set time. */

/* When it is next to be looked at, or NEVER_MS. */
int64_t run_next_review_ms(const struct engine *engine, const struct run *run);
void runs_review(struct engine *engine);

/* turn.c: one job's turn in a pass. */

enum turn_result {
    TURN_REFUSED,
    TURN_REFUSED_FOR_NOW, /* Until anyone takes room. */
    TURN_TOOK_ROOM,
    TURN_BLOCKED_QUEUE,
};

enum aim queue_aim(const struct queue *queue, bool soft);

/* Whether neither a limit nor a window would stop it, if it had room. */
bool trial_lacks_only_room(const struct trial *now);

/* Starts the job, or reserves for it, or refuses it and all that its refusal covers. */
enum turn_result job_take_turn(struct engine *engine, struct job *job, bool soft);

/* The job that holds up a strict queue, and has no reservation, may pass its soft limits. */
void queue_let_head_borrow(struct engine *engine, const struct queue *queue);

/* diagnosis.c: the notes that a trial takes. */

void diagnose(struct diagnosis *diagnosis, struct reason reason); /* Accepts NULL. */
void diagnose_shortage(const struct trial *trial, const struct host *host, const struct pool *pool,
                       const char *resource, int64_t need);
void diagnose_gang(const struct trial *trial, int64_t need, int64_t placed);
void diagnose_counter(const struct trial *trial, const struct pool *counter);
void diagnose_meter(const struct trial *trial, const struct meter *meter, const struct host *host,
                    int64_t need);
struct reason reason_for_meter(const struct engine *engine, const struct job *job,
                               const struct meter *meter, const struct host *host, bool soft);
struct reason reason_for_reservation(const struct trial *trial,
                                     const struct reservation *reservation);
struct reason reason_for_pool(const struct host *host, const struct pool *pool,
                              struct reason amounts, const struct run *except);

/* pass.c */

void pass_note_start(struct engine *engine); /* It may interrupt the pass. */
