/* turn.c - one job's turn, and how far its refusal reaches. */
#include "engine/decide/decide.h"

static bool has_depth_left(const struct queue *queue, bool soft)
{
    return soft && queue->head->reservation_count < queue->policy->reserving.depth;
}

enum aim queue_aim(const struct queue *queue, bool soft)
{
    return queue->policy->strict || has_depth_left(queue, soft) ? AIM_INSIST : AIM_START;
}

bool trial_lacks_only_room(const struct trial *now)
{
    struct trial later = *now;
    later.outlook = OUTLOOK_LATER;
    return !trial_outlasts_window(now) && !trial_full_meter(&later);
}

static bool is_general(const struct trial *trial)
{
    return !trial->personal && !trial->fickle && !trial->engine->without_shortcuts;
}

/* Refuses all that needs `floor` or more, if not even that fits. */
static bool refuse_from(const struct trial *refused, struct kin *kin, struct needs floor)
{
    struct trial probe = *refused;
    struct grant grant;
    probe.needs = floor;
    probe.impersonal = true;
    if (!needs_equal(floor, refused->needs) &&
        (trial_find_room(&probe, &grant) || !is_general(&probe)))
        return false;
    kin_refuse(refused->engine, kin, AIM_START, floor);
    return true;
}

/* The smallest of its kin is tried too, since that refusal would spare the most searching. */
static void refuse_kin(const struct trial *trial)
{
    const struct lane *lane = trial->job->bucket->lane;
    struct kin *kin = lane->kin;
    const struct pool *counter = trial_short_counter(trial);
    if (counter && pool_free(counter) <= 0 && !trial->queue->preempts)
        lanes_refuse_counter(trial->engine, trial->queue, counter);
    if (kin->probed_at != trial->engine->version && refuse_from(trial, kin, kin->least))
        return;
    kin->probed_at = trial->engine->version;
    if (needs_equal(lane->least, kin->least) || !refuse_from(trial, kin, lane->least))
        kin_refuse(trial->engine, kin, AIM_START, trial->needs);
}

static enum turn_result insist(struct engine *engine, struct job *job, bool soft)
{
    struct queue *queue = job_queue(job);
    if (queue->policy->strict)
        queue_hold_up(engine, job);
    if (!has_depth_left(queue, soft) || !job_may_reserve(engine, job))
        return TURN_BLOCKED_QUEUE;
    reservation_make(engine, job);
    return TURN_TOOK_ROOM;
}

enum turn_result job_take_turn(struct engine *engine, struct job *job, bool soft)
{
    struct kin *kin = job->bucket->lane->kin;
    if (kin->only_travels) {
        lineup_refuse(engine, job, false);
        return TURN_REFUSED;
    }
    struct trial now = trial_for(engine, job, OUTLOOK_NOW);
    now.soft = soft;
    /* Above its soft limits a job has fewer rights, which says nothing of those within theirs. */
    now.personal =
        !soft && (now.queue->preempts || engine->supply->lowest_reserved_level < now.queue->level);
    if (!kin_is_refused(engine, kin, AIM_START, now.needs)) {
        struct grant grant;
        if (trial_find_room(&now, &grant)) {
            trial_commit(&now, &grant);
            return TURN_TOOK_ROOM;
        }
        if (is_general(&now))
            refuse_kin(&now);
    }
    if (kin->insists && queue_aim(now.queue, soft) == AIM_INSIST) {
        struct trial ever = trial_for(engine, job, OUTLOOK_EMPTY);
        ever.soft = soft;
        ever.personal = !trial_lacks_only_room(&now);
        if (!ever.personal && trial_fits(&ever))
            return insist(engine, job, soft);
        if (is_general(&now) && is_general(&ever))
            kin_refuse(engine, kin, AIM_INSIST, now.needs);
        now.fickle |= ever.fickle;
    }
    lineup_refuse(engine, job, now.fickle);
    return now.fickle ? TURN_REFUSED_FOR_NOW : TURN_REFUSED;
}

void queue_let_head_borrow(struct engine *engine, const struct queue *queue)
{
    struct job *job = engine_find_job(engine, queue->blocked_by.job);
    if (!job)
        return;
    job = job_member_at(job, indices_position(&job->indices, queue->blocked_by.index));
    if (!job->bucket || (queue->policy->pooled && job_queue(job) != queue))
        return;
    struct trial trial = hard_trial_for(engine, job, OUTLOOK_NOW);
    struct grant grant;
    if (!trial_find_room(&trial, &grant))
        return;
    trial_commit(&trial, &grant);
    engine->pass_due = true;
}
