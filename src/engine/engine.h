/* engine.h - the life of jobs, and every scheduling decision.
 *
 * The engine does no I/O and reads no clock. Its owner sets the time, reports events, calls
 * engine_schedule(), carries out `engine->changes`, and clears them. The same input always gives
 * the same output. Arguments are copied unless a comment says otherwise.
 *
 * state.h has what an owner may read, and internal.h the way into the code. Some owners also need:
 *
 *   views.h           figures for display
 *   survey/survey.h   the order and the plan
 *   advice/advice.h   the changes that would start a waiting job
 *   steward.h         tasks with rules of their own, such as pods
 *   abroad/abroad.h   forwarding to other clusters
 *   cloud/cloud.h     borrowed hosts
 *   order/past.h      use from before the cluster began */
#pragma once

#include "engine/state.h"

/* The policy must outlive the engine, or its replacement by engine_configure(). */
struct engine *engine_create(const struct policy *policy, int64_t now_ms);
void engine_destroy(struct engine *engine);

/* Applies another policy. Every job, holding and latch is kept. */
void engine_configure(struct engine *engine, const struct policy *policy);

void engine_set_time(struct engine *engine, int64_t now_ms);

/* For time windows, which are in local time. */
void engine_set_utc_offset(struct engine *engine, int64_t offset_ms);

/* Starts, resumes and preempts whatever the events so far allow. Cheap when nothing changed. */
void engine_schedule(struct engine *engine);

/* When engine_schedule() has work even if nothing happens, or NEVER_MS. */
int64_t engine_wake_ms(const struct engine *engine);

/* Also frees the attempts that ended, and the finished jobs that nothing pins. */
void engine_clear_changes(struct engine *engine);

/* Hosts and queues */

struct host *engine_find_host(const struct engine *engine, const char *name); /* Or NULL. */
struct host *engine_host(struct engine *engine, const char *name); /* Made if it is new. */

/* Replaces what the host says it has. For a connected host that is a report of its load, which may
 * suspend one of its attempts. */
void engine_describe_host(struct engine *engine, struct host *host,
                          const struct attribute *attributes, size_t count);
void engine_connect_host(struct engine *engine, struct host *host, const char *boot_id);
void engine_disconnect_host(struct engine *engine, struct host *host);
void engine_close_host(struct engine *engine, struct host *host, bool closed, const char *comment);

/* While it has an ailment, no job starts there. NULL or empty: none. */
void engine_set_ailment(struct engine *engine, struct host *host, const char *ailment);

/* Only jobs that are expected to end by then may start there. 0 lifts that. */
void engine_drain_host(struct engine *engine, struct host *host, int64_t by_ms);

/* Whether its load is past one of its own thresholds for starting jobs. */
bool engine_host_is_busy(const struct engine *engine, const struct host *host);

/* Whether the site's programs on that host are to measure the resource. */
bool engine_host_reports(const struct policy *policy, const struct host *host, size_t resource);

/* A number that all hosts have which share that stock or value of the resource. 0 for its own. */
size_t engine_shared_instance(const struct engine *engine, const struct host *host,
                              size_t resource);

struct queue *engine_find_queue(const struct engine *engine, const char *name); /* Or NULL. */
struct queue *engine_queue(struct engine *engine, const char *name); /* As removed, if it is new. */

/* `latch` is one of the queue's. */
void engine_latch_queue(struct engine *engine, struct queue *queue, struct latch *latch, bool set,
                        const char *comment);

/* Submission */

/* A job that applies to enter. */
struct application {
    struct charge charge;
    bool administrator;
    struct strings queues; /* The first that accepts the job gets it. Empty: the default ones. */
    const struct request *request;
    uint32_t elements;
    int64_t run_limit_ms; /* Each of these is 0 if not asked for. */
    int64_t memory_limit_bytes;
    int64_t priority;
    enum answer rerun;
    bool interactive;
    bool may_be_exclusive;      /* Even in a queue that nobody defined. */
    bool sized;                 /* It says how many tasks it has. */
    const struct job *replaces; /* The job whose new terms these are, or NULL. */
    struct indices selection;   /* Of that job's elements. Empty: all. */

    /* The owner's own objection to a queue, or NULL. `profile` may be NULL. */
    struct refusal (*vet)(const struct queue_policy *queue,
                          const struct application_profile *profile, const void *subject,
                          struct arena *arena);
    const void *subject;
};

struct admission {
    struct refusal refusal;
    struct queue *queue;
    struct charge charge; /* With the defaults filled in. */
    int64_t run_limit_ms; /* Or UNLIMITED. */
    int64_t memory_limit_bytes;
    bool rerunnable;
    struct request request; /* With a number of tasks that the queue allows. */
};

/* Decides whether a job may enter, and changes nothing. Texts go into `arena`. */
struct admission engine_admit(struct engine *engine, const struct application *application,
                              struct arena *arena);

struct job_terms {
    job_id id;
    uint32_t owner;
    struct charge charge;
    struct queue *queue;
    const struct request *request;
    struct indices indices;
    uint32_t running_limit;
    int64_t submit_ms;
    int64_t run_limit_ms; /* 0 or UNLIMITED: none. */
    int64_t estimate_ms;  /* This and the next are 0 if not given. */
    int64_t priority;
    job_id leader; /* Its tasks join that job's gang: they start only while that job runs. */
    bool rerunnable;
    struct timing timing; /* The deadline kills waiting elements, and hosts see to the rest. */
    uint32_t revision;
    unsigned frailty; /* From 0 to 3. Of victims with one priority, the frailest goes first. */
    uint64_t place;   /* Unless 0, in place of its id among equals. No two may have the same. */
};

/* All its elements begin as pending. */
struct job *engine_add_job(struct engine *engine, const struct job_terms *terms);
struct job *engine_find_job(const struct engine *engine, job_id id);   /* Or NULL. */
struct setback *job_setback(const struct job *job, uint32_t position); /* Or NULL. */

/* Gives an unfinished job new terms, but for its elements and its leader. Attempts keep their
 * hosts. */
void engine_modify_job(struct engine *engine, struct job *job, const struct job_terms *terms);

/* Each of these adds an offshoot that has no elements yet. The first goes on from where `source`
 * stands, and so must be given its terms. The second is for restoring. */
struct job *engine_split_off(struct engine *engine, struct job *source,
                             const struct job_terms *terms);
struct job *engine_add_offshoot(struct engine *engine, struct job *job,
                                const struct job_terms *terms);

/* Gives these elements to offshoots, and the rest to the stem. One that has started may pass only
 * to a member with the same terms. */
void engine_divide(struct engine *engine, struct job *job, const struct stretch *stretches,
                   size_t count);

/* Whether its attempts could hold what the admitted request reserves, and making them do so once
 * the job has that request. */
struct refusal engine_check_resize(struct engine *engine, const struct job *job,
                                   const struct indices *selection,
                                   const struct admission *admission, struct arena *arena);
void engine_resize_runs(struct engine *engine, struct job *job);

/* Lets a finished job's elements be requeued, which must follow once each member is reopened. After
 * the last such job, engine_relink() lets those that depend on them wait for them again. */
void engine_reopen(struct engine *engine, struct job *job, const struct job_terms *terms);
void engine_relink(struct engine *engine);

/* Keeps a job in memory after it finishes. */
void engine_pin(struct job *job);
void engine_unpin(struct engine *engine, struct job *job);

/* Whether it has the job, or a condition that names it. */
bool engine_needs_job(const struct engine *engine, job_id id);

/* The jobs that a condition names must be in the engine. One that is not counts as never passing.
 * It replaces the job's dependency, and one without clauses leaves it none. */
void engine_depend(struct engine *engine, struct job *job, const struct condition *condition);

/* If its verdict is VERDICT_NOT_YET, the watch appears in `changes.settled` when that changes. */
struct watch *engine_watch(struct engine *engine, const struct condition *condition, void *owner);
void engine_unwatch(struct engine *engine, struct watch *watch);

/* Control */

struct command {
    enum action action;
    enum role role; /* An administrator acts on their own jobs as the owner. */
    bool administrator;
    const char *actor;
    const char *comment;
    unsigned within; /* Unless 0, it is only for the elements in these states. */
    int signal;
    bool force;         /* Kill: free its resources without waiting for its host. */
    bool as_done;       /* Kill: record it as done. */
    unsigned states;    /* Requeue: the elements in these. */
    bool holds;         /* Requeue: they come back held. */
    enum ending ending; /* Kill: in place of one that follows from the role. */
};

/* Acts on the elements in `selection`, or on all if it is empty. Succeeds if any is affected. */
enum refusal_code engine_control(struct engine *engine, struct job *job,
                                 const struct indices *selection, const struct command *command);

/* Moves a waiting job to that position, from 1, among the waiting jobs of its queue and priority:
 * everyone's, or only its owner's, so that nobody else gains or loses. Returns the position. */
size_t engine_move_job(struct engine *engine, struct job *job, size_t position, bool from_bottom,
                       bool among_all);

/* Gives each of two waiting jobs the other's place and present priority. Unless `may_gain`, jobs
 * that are not alike both get the lower priority. */
void engine_swap_jobs(struct engine *engine, struct job *first, struct job *second, bool may_gain);

/* Of enum bar. While it has any, none of its elements starts. */
void engine_set_bars(struct engine *engine, struct job *job, unsigned bars);

struct forcing {
    uint32_t position;
    struct host **hosts; /* They take its tasks in turn. One may stand several times. */
    size_t host_count;   /* With none, it goes where there is room. */
    bool shields;
    const char *actor;
    const char *comment;
};

/* Starts a waiting element now, past every limit and whether or not there is room. */
struct refusal engine_force(struct engine *engine, struct job *job, const struct forcing *forcing);

/* Ends the attempts that the end of that advance reservation would end. */
void engine_close_reservation(struct engine *engine, const char *name);

/* For conditions with CLAUSE_WORD. */
void engine_post(struct engine *engine, struct job *job, const char *message);

/* `added` goes on top of the job's priority. Above 0, `system` outranks every job without one. */
void engine_set_priority(struct engine *engine, struct job *job, double added, double system);

/* Attempts */

/* What the host wants to follow, as in wire/records.proto. It counts unless the attempt was told to
 * end. */
struct sequel {
    enum {
        SEQUEL_NONE,
        SEQUEL_SUCCESS,
        SEQUEL_REQUEUE,
        SEQUEL_RETRY,
        SEQUEL_MOVE,
        SEQUEL_KINDS,
    } kind;
    bool holds;
    bool avoids_host;
    bool goes_last;
    struct strings hosts;
    const char *why;
    enum reason_code rests_for; /* These two replace the usual reasons, unless they are 0. */
    enum reason_code held_for;
};

struct outcome {
    enum ending ending;
    int exit_code;
    int64_t end_ms;
    bool failed_afterwards;
    struct sequel sequel;
};

struct run *engine_find_run(const struct engine *engine, uint64_t attempt); /* Or NULL. */
enum wish engine_wish(const struct run *run);
void engine_repeat_wish(struct engine *engine, struct run *run); /* As if it had changed. */
void engine_run_started(struct engine *engine, struct run *run, int64_t start_ms);

/* Its host says whether its processes have stopped, as a licence must before it passes on. */
void engine_run_halted(struct run *run, bool halted);
void engine_run_used(struct engine *engine, struct run *run, int64_t cpu_ms); /* In all so far. */

/* An evicted attempt that is to be requeued leaves its element waiting again. */
void engine_run_ended(struct engine *engine, struct run *run, const struct outcome *outcome);

/* One of its hosts has failed, so it is told to end, and then waits again if it is rerunnable. If
 * that host is its first, nobody is left to say that it has ended: do so with ENDING_LOST. */
void engine_run_broken(struct engine *engine, struct run *run, const struct host *failed);

/* The attempt never began. Its element waits again, and its host gets a rest. */
void engine_run_refused(struct engine *engine, struct run *run, const char *why);

/* Restoring. These rebuild a job just added from what was stored, and record no change. */

struct stored_holding {
    const char *host;
    const char *resource;
    int64_t amount; /* For processors and NUMA nodes, as `held` and `strict` of struct pick. */
    uint32_t *units;
    size_t unit_count;
    const char *variable;
};

void engine_restore_marks(struct engine *engine, struct job *job, uint32_t first, uint32_t count,
                          struct mark mark);

/* `stored` has the fields from `attempt` to `deadline_ms`, but for job, slots and holdings. */
struct run *engine_restore_run(struct engine *engine, struct job *job, const struct run *stored,
                               const struct stored_holding *holdings, size_t holding_count);

void engine_restore_standing(struct engine *engine, struct job *job, const struct standing *stored);

/* Before any job. */
void engine_restore_ledger(struct engine *engine, const char *name, int64_t stamp_ms,
                           const double *values, size_t count);

/* Call after the last of a job's marks and runs. `end_ms` is 0 for an unfinished job. A finished
 * one comes back pinned. */
void engine_restore_done(struct engine *engine, struct job *job, int64_t end_ms);

/* Explanations. They come from the code that decides, and their texts go into `arena`. */

struct reasons engine_why_waiting(struct engine *engine, struct job *job, uint32_t position,
                                  struct arena *arena);
struct reasons engine_why_paused(struct engine *engine, const struct run *run, struct arena *arena);

/* What suspended it, in one word and at little cost. REASON_NONE unless it is suspended. */
struct pause_cause {
    enum reason_code code;
    size_t load_index; /* With REASON_LOAD_STOP, or NO_RESOURCE. */
};

struct pause_cause engine_pause_cause(const struct engine *engine, const struct run *run);

/* Its place in its queue's order, and its planned or earliest start. This costs much more. */
struct reasons engine_prospects(struct engine *engine, struct job *job, struct arena *arena);

/* Why the job would not fit even if every known host were open and empty. Usually nothing. */
struct reasons engine_why_impossible(struct engine *engine, struct job *job, struct arena *arena);

/* The same for a job that has been admitted, and not yet added. */
struct reasons engine_why_never(struct engine *engine, const struct admission *admission,
                                struct arena *arena);

/* Views, for display. Their texts go into `arena`. */

struct share_view {
    const char *path; /* "design/ann" */
    int64_t shares;
    double priority; /* Or, under DRF, the dominant share. */
    int64_t started_slots;
    int64_t reserved_slots;
    double cpu_hours;
    double run_hours;
};

struct share_views {
    struct share_view *items;
    size_t count;
};

/* The accounts of the queue's share tree that have had jobs since the policy was applied. */
struct share_views engine_view_shares(struct engine *engine, const struct queue *queue,
                                      struct arena *arena);
