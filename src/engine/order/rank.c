/* rank.c - a job's place among those that share its turn. What moves with time moves at ticks, so
 * that all ranks stand for the same moment. */
#include "engine/order/order.h"

#include <math.h>

/* No computed score passes this, so a system priority can. */
#define SCORE_BOUND 1e15

int64_t sort_key(double number)
{
    double size = fabs(number);
    int64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return number < 0 ? -bits : bits;
}

int64_t job_waited_ms(const struct engine *engine, const struct job *job)
{
    int64_t since_ms = job->standing ? job->standing->eligible_ms : 0;
    return MAX(engine->tick_ms - MAX(since_ms, job->submit_ms), 0);
}

double job_aged_priority(const struct engine *engine, const struct job *job)
{
    const struct policy *policy = engine->policy;
    int64_t intervals =
        policy->ageing_interval_ms ? job_waited_ms(engine, job) / policy->ageing_interval_ms : 0;
    return job->priority + (double)intervals * (double)policy->ageing_step;
}

double job_score(const struct engine *engine, const struct job *job)
{
    static double (*const scorers[])(const struct engine *, const struct job *) = {
        [ORDER_BY_JOB_PRIORITY] = job_aged_priority,
        [ORDER_BY_FORMULA] = formula_value,
        [ORDER_ADAPTIVELY] = adaptive_score,
    };
    const struct standing *standing = job->standing;
    if (standing && standing->system_priority > 0)
        return SCORE_BOUND * (2 + standing->system_priority);
    double score = scorers[job_queue(job)->policy->order](engine, job);
    return fmax(fmin(score + (standing ? standing->added_priority : 0), SCORE_BOUND), -SCORE_BOUND);
}

double run_score(const struct engine *engine, const struct run *run)
{
    struct job later = *run->job;
    int64_t since_ms = MAX(later.submit_ms, later.standing ? later.standing->eligible_ms : 0);
    later.submit_ms = since_ms + MAX(engine->tick_ms - run->dispatch_ms, 0);
    later.counts[STATE_PENDING] = 0;
    return job_score(engine, &later);
}

void job_send_to_back(struct engine *engine, struct job *job)
{
    engine->last_place = place_after(MAX(engine->last_place, engine->last_job << PLACE_BITS));
    job_standing(job)->place = engine->last_place;
    job_note_holds(engine, job);
}

struct rank job_rank(const struct engine *engine, const struct job *job)
{
    return (struct rank){sort_key(-job_score(engine, job)), job_place(job)};
}

struct rank job_present_rank(const struct engine *engine, const struct job *job)
{
    return job->bucket ? job->place.rank : job_rank(engine, job);
}

/* The time is stored only once the limit lets go, not at every tick. */
static void restart_clock_if_limited(struct engine *engine, struct job *job)
{
    bool limited =
        job->counts[STATE_PENDING] && !job->reservation && job_is_above_limit(engine, job, false);
    if (limited)
        job_standing(job)->eligible_ms = engine->tick_ms;
    else if (job->limited)
        job_note_holds(engine, job);
    job->limited = limited;
}

static void rank_again(struct engine *engine, struct queue *queue)
{
    const struct formula *formula = queue->policy->formula;
    struct job *job;
    DL_FOREACH (queue->jobs, job) {
        if (formula && formula->limit_restarts_clock)
            restart_clock_if_limited(engine, job);
        if (engine->order->everyone.ledger || (formula && formula->negative_waits))
            job_refresh(engine, job);
        if (!job->bucket)
            continue;
        struct rank rank = job_rank(engine, job);
        if (rank.value != job->place.rank.value)
            lineup_move(engine, job, rank);
    }
}

void ranks_await_tick(struct engine *engine)
{
    engine->order->tick_awaited = true;
    engine_retry_at(engine, MAX(engine->tick_ms + engine->policy->tick_ms, engine->now_ms + 1));
}

void ranks_tick(struct engine *engine)
{
    const struct policy *policy = engine->policy;
    int64_t tick_ms = engine->now_ms - engine->now_ms % policy->tick_ms;
    if (tick_ms != engine->tick_ms ||
        engine->order->shares_version != engine->supply->hosts_version)
        INTERN_EACH (share_node, node, engine->order->share_nodes)
            shares_note_change(engine, node);
    engine->order->shares_version = engine->supply->hosts_version;
    if (tick_ms == engine->tick_ms) {
        if (engine->order->tick_awaited)
            ranks_await_tick(engine);
        return;
    }
    engine->order->tick_awaited = false;
    engine->tick_ms = tick_ms;
    if (engine->order->has_accounts)
        accounts_refresh(engine);
    VEC_EACH (queue, engine->queues)
        if (engine->order->everyone.ledger || policy->ageing_interval_ms ||
            (*queue)->policy->order != ORDER_BY_JOB_PRIORITY)
            rank_again(engine, *queue);
}

void engine_set_priority(struct engine *engine, struct job *job, double added, double system)
{
    if (!job->party)
        return;
    job_standing(job)->added_priority = added;
    job_standing(job)->system_priority = system;
    job_note_holds(engine, job);
    job_refile(engine, job);
}
