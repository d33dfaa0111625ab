/* internal.h - what the engine's own files ask of each other.
 *
 * Each of these headers includes the one before it, so a file names only the last that it needs:
 *
 *   internal.h        the engine as a whole, its queues, and life/: jobs and attempts
 *   supply/supply.h   what there is, and who holds it
 *   order/order.h     who goes next
 *   decide/decide.h   the pass, and the trial of one job against the hosts
 *
 * To follow a job to its start, read engine_schedule() in decide/pass.c, then turns_ask() in
 * order/turns.c, job_take_turn() in decide/turn.c, trial_place() in decide/place.c, host_offer() in
 * decide/offer.c, and run_dispatch() in life/runs.c.
 *
 * Some verbs recur:
 *
 *   bind, unbind   work out what follows from the policy, and forget it before the next
 *   take, drop     begin and end one use of a shared record, which goes with its last
 *   charge         enter in the accounts, or with a `sign` of -1 take out
 *   claim, lift    for a trial only: take room, and suppose that a victim has gone */
#pragma once

#include "base/prefetch.h"
#include "base/units.h"
#include "engine/abroad/hooks.h"
#include "engine/cloud/hooks.h"
#include "engine/life/life.h"
#include "engine/steward.h"

#include <utlist.h>

/* engine.c */

void engine_each_job(struct engine *engine, void (*visit)(struct engine *, struct job *));

/* Between these two the job and its attempts are in no line or account, and anything may change. */
void job_unbind(struct engine *engine, struct job *job);
void job_bind(struct engine *engine, struct job *job);

/* Something was freed or opened, so refused requests may now fit. */
void engine_gained(struct engine *engine);

/* Likewise, but the pass that is under way will see to it. */
void engine_forget_refusals(struct engine *engine);

/* Something that is refused now may be allowed then. Only the earliest time is kept, so each pass
 * must ask again for the later ones. */
void engine_retry_at(struct engine *engine, int64_t time_ms);

/* A copy that lasts as long as the engine. NULL gives NULL. */
const char *engine_name(struct engine *engine, const char *text);

/* Stamps the event with the time, unless it has one. */
void engine_record(struct engine *engine, struct job_event event);
void latch_set(struct latch *latch, bool set, const char *comment);

static inline int64_t time_after(int64_t time_ms, int64_t duration_ms)
{
    return duration_ms >= NEVER_MS - time_ms ? NEVER_MS : time_ms + duration_ms;
}

/* The first node, if its time has come; or NULL. */
static inline struct heap_node *first_due(const struct heap *heap, int64_t now_ms)
{
    struct heap_node *first = heap_first(heap);
    return first && first->key <= now_ms ? first : NULL;
}

/* queues.c */

void queues_bind(struct engine *engine);
void queue_learn_host(struct queue *queue, const struct host *host);
void queue_destroy(struct queue *queue);
int queue_victim_tier(const struct queue *queue, const struct queue *victim);

/* Whether flags let its jobs preempt the victim's. A job that is both a preemptor and preemptible
 * gives way only to one that is not preemptible, so preemption cannot loop. */
bool party_outranks(const struct party *party, const struct party *victim);

/* Whether that holds only for those that are above a soft limit. */
bool party_outranks_only_excess(const struct party *party, const struct party *victim);

/* Whether its jobs may use what the victim's hold while they are suspended. */
bool party_borrows_from(const struct party *party, const struct party *victim);
void queue_hold_up(struct engine *engine, struct job *job); /* In strict order. */

/* Why it starts no jobs at present, or REASON_NONE. */
enum reason_code queue_obstacle(const struct queue *queue);
