/* pass.c - one scheduling pass.
 *
 * Levels of priority are served from the highest down. A level first resumes its suspended jobs and
 * serves its reservations. Then, again and again, the first job in order that can start or reserve
 * does so. Where there are soft limits, a second sweep gives what is still idle to those above
 * them, who neither preempt nor reserve. */
#include "engine/decide/decide.h"

enum {
    MOST_FRUITLESS_PASSES = 4
};

struct level {
    struct canvass canvass;
    struct engine *engine;
    struct queue **queues;
    size_t queue_count;
};

static int64_t most_tasks(const struct level *level, const struct queue *queue,
                          struct meters meters, enum aim aim)
{
    if (queue->blocked_by.job || queue_obstacle(queue))
        return 0;
    if (level->engine->without_shortcuts)
        return UNLIMITED;
    int64_t tasks = meters_allowance(meters, queue, level->canvass.soft,
                                     level->canvass.soft && queue->preempts);
    return queue->preempts || aim == AIM_INSIST ? tasks
                                                : MIN(tasks, level->engine->supply->free_slots);
}

/* Passes over the queues that have nothing more to offer in this round. */
static bool has_hope(const struct level *level, size_t *hopeless)
{
    for (; *hopeless < level->queue_count; ++*hopeless) {
        const struct queue *queue = level->queues[*hopeless];
        enum aim aim = queue_aim(queue, level->canvass.soft);
        if (lanes_any_live(level->engine, &queue->lanes, aim,
                           most_tasks(level, queue, queue->meters, aim)))
            return true;
    }
    return false;
}

static struct job *ask_lineup(const struct canvass *canvass, struct lineup *lineup)
{
    const struct level *level = CONTAINER_OF(canvass, struct level, canvass);
    enum aim aim = queue_aim(lineup->queue, level->canvass.soft);
    return lineup_next(level->engine, lineup, aim,
                       most_tasks(level, lineup->queue, lineup->meters, aim));
}

/* Counting from the first start, so that refusals which every pass repeats cannot use it all up. */
void pass_note_start(struct engine *engine)
{
    engine->effort = engine->has_started ? engine->effort + 1 : 0;
    engine->has_started = true;
    engine->interrupted = engine->patience && engine->effort > engine->patience;
}

/* Returns whether it ended early, because a job that it has passed over may now start. */
static bool serve_round(const struct level *level)
{
    struct engine *engine = level->engine;
    int64_t epoch = engine->epoch;
    bool unsettled = engine->without_shortcuts;
    size_t hopeless = 0;
    engine->unbarred = false;
    turns_restore(engine);
    struct turn *root = turn_root(level->queues[0]->turn);
    for (struct job *job;
         has_hope(level, &hopeless) && (job = turns_ask(engine, root, &level->canvass));) {
        struct turn *turn = job->party->lineup->turn;
        enum turn_result result = job_take_turn(engine, job, level->canvass.soft);
        unsettled |= result == TURN_REFUSED_FOR_NOW;
        if (result != TURN_TOOK_ROOM)
            continue;
        pass_note_start(engine);
        if (engine->interrupted)
            return false;
        if (unsettled || engine->unbarred || epoch != engine->epoch)
            return true;
        turn_reconsider(engine, turn);
    }
    return false;
}

static void serve_level(const struct level *level)
{
    struct engine *engine = level->engine;
    EACH (queue, level->queues, level->canvass.soft ? level->queue_count : 0)
        queue_resume_runs(engine, *queue);
    (level->canvass.soft ? reservations_serve : reservations_borrow)(engine,
                                                                     level->queues[0]->level);
    EACH (queue, level->queues, level->canvass.soft ? 0 : level->queue_count)
        queue_let_head_borrow(engine, *queue);
    for (bool again = true; again;)
        again = serve_round(level);
    reservations_prune(engine, level->queues[0]->level);
}

static void serve_levels(struct engine *engine, bool soft)
{
    struct queue **queues = engine->queues_by_level.items;
    size_t count = engine->queues_by_level.count;
    for (size_t first = 0, end = 0; first < count && !engine->interrupted; first = end) {
        while (end < count && queues[end]->level == queues[first]->level)
            end++;
        struct level level = {{ask_lineup, UNLIMITED, soft}, engine, queues + first, end - first};
        EACH (queue, level.queues, level.queue_count)
            level.canvass.least_tasks = (*queue)->preempts || engine->without_shortcuts
                                            ? 0
                                            : MIN(level.canvass.least_tasks, (*queue)->least_tasks);
        serve_level(&level);
    }
}

/* In a strict queue, a new order may put a job that fits at the head. */
static void await_new_order(struct engine *engine, const struct queue *queue)
{
    const struct policy *policy = engine->policy;
    if (queue->blocked_by.job && (policy->ageing_interval_ms || queue->shares ||
                                  queue->policy->order != ORDER_BY_JOB_PRIORITY))
        engine_retry_at(engine, engine->tick_ms + policy->tick_ms);
}

/* Only a tick notices that a limit holds a job back. */
static void await_limit_check(struct engine *engine, const struct queue *queue)
{
    const struct formula *formula = queue->policy->formula;
    if (formula && formula->limit_restarts_clock && queue->slots[STATE_PENDING] &&
        engine->policy->limit_count)
        ranks_await_tick(engine);
}

/* A share that has grown may be preempted, and so may jobs that have come above a soft limit, and
 * room that was owed while it was idle. */
static bool may_gain_prey(const struct engine *engine, const struct queue *queue)
{
    return queue->preempts && queue->slots[STATE_PENDING] &&
           (queue->policy->preempts_within == WITHIN_BY_SHARE ||
            queue->policy->preempts_above_soft || engine->policy->guarantee_count);
}

/* Whether a start can help a job that has had its turn. What has been borrowed may be reclaimed,
 * and the rest of a guaranteed unit that has been broken into is owed to nobody. */
static bool starts_make_way(const struct engine *engine)
{
    VEC_EACH (queue, engine->queues)
        if (may_gain_prey(engine, *queue))
            return true;
    return engine->policy->branch_count || engine->supply->has_odd_guarantees;
}

static void run_pass(struct engine *engine)
{
    uint64_t last_attempt = engine->last_attempt;
    engine->passing = true;
    supply_refresh(engine);
    ranks_tick(engine);
    demand_review(engine);
    /* What may be reclaimed follows from everyone's demand. */
    if (engine->policy->branch_count)
        engine_forget_refusals(engine);
    VEC_EACH (queue, engine->queues) {
        (*queue)->blocked_by = (struct element_name){0};
        queue_follow_run_window(engine, *queue);
    }
    engine->pass_due = false;
    engine->awaited_halts.count = 0;
    serve_levels(engine, true);
    VEC_EACH (queue, engine->queues)
        if ((*queue)->removed)
            queue_resume_runs(engine, *queue);
    if (engine->supply->has_soft_limits)
        serve_levels(engine, false);
    if (engine->outlets.count)
        forwarding_sweep(engine);
    engine->pass_due |= engine->last_attempt != last_attempt && starts_make_way(engine);
    VEC_EACH (queue, engine->queues) {
        await_new_order(engine, *queue);
        await_limit_check(engine, *queue);
    }
    engine->passing = false;
}

/* A start can satisfy another job's dependency, which calls for one more pass. So does a dropped
 * reservation. But reservations count towards shares and limits, and so can displace each other
 * for ever: once passes do nothing else, the rest waits for the next tick. */
static void run_due_passes(struct engine *engine)
{
    engine->has_started = false;
    engine->interrupted = false;
    watch_update_all(engine);
    eligibility_pass_on(engine);
    for (int fruitless = 0;
         engine->pass_due && !engine->interrupted && fruitless < MOST_FRUITLESS_PASSES;) {
        size_t events = engine->changes.events.count;
        run_pass(engine);
        watch_update_all(engine);
        eligibility_pass_on(engine);
        fruitless = events == engine->changes.events.count ? fruitless + 1 : 0;
    }
    if (engine->pass_due && !engine->interrupted)
        engine_retry_at(engine, engine->now_ms + engine->policy->tick_ms);
    engine->pass_due = engine->interrupted;
}

void engine_schedule(struct engine *engine)
{
    arrivals_settle(engine);
    if (engine->retry_ms <= engine->now_ms) {
        engine->retry_ms = NEVER_MS;
        engine_gained(engine);
    }
    calendar_update(engine);
    jobs_ring_alarms(engine);
    runs_meet_deadlines(engine);
    runs_review(engine);
    runs_notice_halts(engine);
    rebalance_if_due(engine);
    run_due_passes(engine);
    runs_release_awaiting(engine);
}
