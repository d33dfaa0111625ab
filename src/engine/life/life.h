/* life.h - jobs and their attempts, from admission to their end. Part of internal.h.
 *
 * Whatever changes a waiting job ends in job_refresh(), which puts it in or out of line. A change
 * to an attempt's state or holdings goes through run_charge(), which keeps every account true. */
#pragma once

#include "engine/engine.h"

/* jobs.c */

void job_set_mark(struct engine *engine, struct job *job, uint32_t position, struct mark mark);
uint32_t job_first_pending(struct job *job);

static inline bool job_is_waiting(const struct job *job)
{
    return job->counts[STATE_PENDING] || job->counts[STATE_HELD];
}

/* Of all its members. */
static inline uint32_t job_started_elements(const struct job *job)
{
    const uint32_t *counts = job_whole_counts(job);
    return counts[STATE_RUNNING] + counts[STATE_SUSPENDED] + counts[STATE_STOPPED];
}

/* It goes by the member's number, so that it holds for a copy that is being tried too. */
static inline bool job_has_pending_at(const struct job *job, uint32_t position)
{
    const struct family *family = job_family(job);
    return job->marks[position].state == STATE_PENDING &&
           (!family || family->member_at[position] == job_member_number(job));
}

struct element_name job_next_name(struct job *job); /* Of its first pending element. */
struct standing *job_standing(struct job *job);     /* Made if it has none. */

/* Its holds or its standing have changed, and are to be stored. */
void job_note_holds(struct engine *engine, struct job *job);

/* A job's filing is its party and its shape. */
void job_take_filing(struct engine *engine, struct job *job, struct queue *queue,
                     const struct charge *charge, const struct request *asked);
void job_drop_filing(struct engine *engine, struct job *job);

/* Makes a job of one element that is only to be tried. Drop its filing afterwards. */
void job_imagine(struct engine *engine, struct job *job, const struct admission *admission);

/* With no elements, and entered only in its queue. */
struct job *job_create(struct engine *engine, const struct job_terms *terms, size_t extra_bytes);
void job_follow(struct engine *engine, struct job *job, job_id leader);
void job_take_terms(const struct engine *engine, struct job *job, const struct job_terms *terms);
void job_unwatch(struct engine *engine, struct watch **watch); /* Accepts a NULL one. */

/* Its wait counts from now, if its queue's formula says so. */
void job_restart_clock(struct engine *engine, struct job *job);

/* Adds its waiting elements to the counts, or with -1 takes them out. */
void job_count_waiting(struct job *job, int sign);

/* Puts the job in or out of line, or finishes it. Call after any change to it. */
void job_refresh(struct engine *engine, struct job *job);

/* Likewise, after a change to its rank or to what it may do. */
void job_refile(struct engine *engine, struct job *job);
void jobs_ring_alarms(struct engine *engine);
void job_destroy(struct engine *engine, struct job *job);

/* control.c */

/* Kills this member's waiting elements, on nobody's order. */
void job_cancel(struct engine *engine, struct job *job, enum ending ending);

/* amend.c */

void job_steer(struct engine *engine, struct job *job); /* After a change to its course. */

/* eligible.c: limits on the jobs that stand in line. */

/* Counts a job that nothing else keeps out of line. Returns false if it has to wait for room. */
bool job_become_eligible(struct job *job);
void job_drop_eligibility(struct engine *engine, struct job *job);
const struct meter *job_crowded_meter(const struct job *job); /* Or NULL. */
void eligibility_pass_on(struct engine *engine);              /* To those that wait for it. */

/* excess.c: jobs above their limits on what has started, wherever that runs. */

void meters_note_tick(struct engine *engine);

/* As of the last tick, and with its next element if one waits. */
bool job_is_above_limit(const struct engine *engine, const struct job *job, bool soft);

/* At present, without the victims that are being tried. */
bool run_is_above_soft_limit(const struct run *run);
void run_shed(const struct run *run, int sign); /* Enters it as such a victim. */

/* offshoots.c */

void offshoots_destroy(struct engine *engine, struct job *stem);

/* course.c */

struct course *job_course(struct job *job); /* Made if it has none. */

/* `asked`, on the hosts that the job's course leaves it. */
struct request course_apply(struct job *job, const struct request *asked, struct arena *arena);
void course_destroy(struct course *course); /* Accepts NULL. */

/* requeue.c */

void standing_keep_setback(struct standing *standing, struct setback setback);
void run_take_over_setback(struct engine *engine, struct run *run);
void run_requeue(struct engine *engine, struct run *run, const struct sequel *asked);

/* Once a moved element has started, the rest of its array may use all their hosts again. */
void run_end_move(struct engine *engine, const struct run *run);

/* sizes.c */

/* Gives `request`, which it copies if need be, a number of tasks that is allowed. */
struct refusal size_request(struct request *request, bool sized, const struct queue_policy *queue,
                            const struct application_profile *profile, struct arena *arena);
struct refusal check_amounts_asked(const struct request *request, const struct queue_policy *queue,
                                   struct arena *arena);
struct refusal check_domains_asked(const struct request *request, const struct policy *policy,
                                   const struct queue_policy *queue,
                                   const struct application_profile *profile);

/* rights.c: what a job may do at present. */

/* What keeps the job's pending elements out of line, or REASON_NONE. */
enum reason_code job_obstacle(const struct engine *engine, const struct job *job);
bool job_may_reserve(const struct engine *engine, const struct job *job);
bool job_may_preempt(const struct engine *engine, const struct job *job);
int64_t job_reserves_until_ms(const struct job *job);

/* When time alone will change one of those answers, or end its reservation; or NEVER_MS. */
int64_t job_next_alarm_ms(const struct engine *engine, const struct job *job);

int64_t job_expected_ms(const struct job *job); /* Or NEVER_MS. */

/* So long after its submission. 0 without a delay, so that a clock which is set back holds nobody
 * up. */
int64_t job_after_delay(const struct job *job, int64_t delay_ms);
int64_t job_guard(const struct job *job, enum guard guard); /* 0 if it is not set. */

static inline bool guard_is_reached(int64_t value, int64_t guard)
{
    return guard && value >= guard;
}

/* In an interruptible queue: the shortest gap at whose end the guards let its next element be
 * evicted, or NEVER_MS. */
int64_t job_least_gap_ms(struct job *job);

/* runs.c */

/* It runs, and has not been told to end. */
static inline bool run_is_at_work(const struct run *run)
{
    return run->state == STATE_RUNNING && run->ending == ENDING_NATURAL;
}

/* What a trial gives an attempt. */
struct grant {
    const struct holding *holdings;
    size_t holding_count;
    bool backfilled;
    int64_t deadline_ms;
    const struct pick *picks;
    size_t pick_count;
    uint8_t choice;
    const uint32_t *position; /* Or NULL, for the job's next element. */
};

struct run *run_dispatch(struct engine *engine, struct job *job, const struct grant *grant);
void run_set_state(struct engine *engine, struct run *run, enum job_state state);

/* Its two halves, for a change to more than the state. */
void run_leave_state(struct engine *engine, struct run *run);
void run_enter_state(struct engine *engine, struct run *run, enum job_state state);

/* The attempt stays readable, in the changes, until those are cleared. */
void run_dismiss(struct engine *engine, struct run *run, struct mark mark, struct job_event event);

/* With the ending that it has been given, and without waiting for its host. */
void run_end_now(struct engine *engine, struct run *run);

void run_note_change(struct engine *engine, struct run *run, bool wish_changed);
void run_record(struct engine *engine, const struct run *run, struct job_event event);
void run_prefetch(const struct engine *engine, const struct run *run);
void run_destroy(struct run *run);

/* charges.c */

/* Enters the run in every account, or with -1 takes it out. In between, it must not change. */
void run_charge(struct engine *engine, struct run *run, int sign);
void run_bind(struct engine *engine, struct run *run);
int64_t run_ran_ms(const struct run *run, int64_t now_ms);

/* lapses.c: amounts that are given back before the end. */

#define NO_GROUP SIZE_MAX

size_t holding_group(const struct holding *holding); /* See GROUP_TASKS. Or NO_GROUP. */

/* In the attempt's own running time, or NEVER_MS. */
int64_t run_next_lapse_ms(const struct run *run, int64_t ran_ms);
void run_shed_lapsed(struct engine *engine, struct run *run);

/* handover.c */

/* Tells it to end. Its room may be given away at once. */
void run_evict(struct engine *engine, struct run *run, enum ending ending, bool requeues);
void run_preempt(struct engine *engine, struct run *run, enum lift how, struct element_name by);
void run_resume(struct engine *engine, struct run *run);

/* Whether it takes over from attempts that have yet to halt or go. Then it is held back. */
bool run_lacks_room(const struct run *run);
void run_await_room(struct engine *engine, struct run *run);
void runs_release_awaiting(struct engine *engine);

/* An attempt that has yet to halt, and so still uses a licence that this suspended one needs in
 * order to resume; or NULL. */
const struct run *run_awaited_halt(const struct run *run);
void runs_notice_halts(struct engine *engine); /* Calls for a pass, if one was awaited. */

/* picks.c */

void run_keep_picks(struct engine *engine, struct run *run, const struct pick *picks, size_t count);

/* The pool with which units of that resource are lent. For processors, that of the slots. */
const struct pool *host_pool_of_units(const struct host *host, const char *resource);

/* Adds the units of one resource that these picks hold on the host. */
void picks_mark(const struct pick *picks, size_t count, const struct host *host,
                const char *resource, struct bits *units);

struct clash {
    const struct pick *pick;
    const struct run *other; /* NULL: there is no clash. */
};

typedef bool clash_test(const struct pool *pool, const struct run *other, const struct run *run);

/* An attempt that passes the test, and holds a unit that this one holds too. It must have picks. */
struct clash run_find_clash(const struct run *run, clash_test *is_in_way);

/* overload.c */

void runs_follow_load(struct engine *engine, struct host *host); /* After each of its reports. */

/* Why its hosts' load keeps a suspended attempt from resuming, or REASON_NONE. */
struct reason run_load_obstacle(const struct engine *engine, const struct run *run);
void run_use_load_turn(struct run *run);

/* watches.c */

void watch_update_all(struct engine *engine);

/* NULL gives NULL. */
struct watch *watch_copy(struct engine *engine, const struct watch *watch, struct job *job);
void watch_free(struct watch *watch);

/* For a paired watch: the verdict for one element, and finding the first that may start. */
enum verdict watch_verdict_at(const struct watch *watch, uint32_t position);
void watch_find_open(struct watch *watch);
void job_tell_watchers(struct engine *engine, struct job *job); /* At the next update. */
