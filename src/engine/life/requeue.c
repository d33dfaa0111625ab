/* requeue.c - elements that wait again, and what they bring to their next attempt. */
#include "engine/order/order.h"

#define FIRST_RETRY_REST_MS SECOND_MS
#define SHUN_AFTER_MOVE_MS (30 * SECOND_MS)

enum {
    MOST_DOUBLINGS = 6
};

struct setback *job_setback(const struct job *job, uint32_t position)
{
    return job->standing ? map_get(&job_stem(job)->standing->setback_index, position) : NULL;
}

/* The index points into the list, so it is made anew whenever that moves. */
void standing_keep_setback(struct standing *standing, struct setback setback)
{
    struct map *index = &standing->setback_index;
    struct setback *former = map_get(index, setback.position);
    if (former) {
        *former = setback;
        return;
    }
    if (standing->setbacks.count == standing->setbacks.capacity)
        map_free(index);
    VEC_PUSH(standing->setbacks, setback);
    for (size_t i = index->count; i < standing->setbacks.count; i++)
        map_put(index, standing->setbacks.items[i].position, &standing->setbacks.items[i]);
}

static void drop_setback(struct standing *standing, struct setback *setback)
{
    const struct setback *last = &standing->setbacks.items[--standing->setbacks.count];
    map_remove(&standing->setback_index, setback->position);
    if (setback == last)
        return;
    *setback = *last;
    map_remove(&standing->setback_index, setback->position);
    map_put(&standing->setback_index, setback->position, setback);
}

void run_take_over_setback(struct engine *engine, struct run *run)
{
    struct setback *setback = job_setback(run->job, run->position);
    if (!setback)
        return;
    run->preemptions = setback->preemptions;
    run->preempted_ms = setback->preempted_ms;
    run->tally = setback->tally;
    drop_setback(job_stem(run->job)->standing, setback);
    job_note_holds(engine, run->job);
}

/* Whoever releases a held element means it to have all its tries again. */
static struct setback setback_after(const struct run *run, const struct sequel *sequel)
{
    struct setback setback = {run->position, run->preemptions, run->preempted_ms, run->tally};
    bool retries = sequel->kind == SEQUEL_RETRY;
    setback.tally.has_run |= run->start_ms && !retries;
    setback.tally.requeues += sequel->kind == SEQUEL_REQUEUE;
    setback.tally.retries += retries;
    if (sequel->holds) {
        setback.tally = (struct track_record){.has_run = setback.tally.has_run};
        setback.held_for = retries ? REASON_HELD_FOR_RETRIES : REASON_HELD_FOR_REQUEUES;
        if (sequel->held_for)
            setback.held_for = sequel->held_for;
    }
    return setback;
}

/* Only for a while, since it may be the only host that will do. */
static void shun(struct engine *engine, struct job *job, const struct host *host, int64_t time_ms)
{
    job_course(job)->shunned = engine_name(engine, host->name);
    job_course(job)->shunned_until_ms = engine->now_ms + time_ms;
}

static void follow_sequel(struct engine *engine, const struct run *run, const struct sequel *sequel)
{
    struct job *job = run->job;
    const struct host *host = run_first_host(run);
    if (sequel->goes_last)
        job_send_to_back(engine, job);
    if (sequel->kind == SEQUEL_RETRY && !sequel->holds) {
        int64_t rest_ms = FIRST_RETRY_REST_MS << MIN(run->tally.retries, MOST_DOUBLINGS);
        job_standing(job)->retries_at_ms = engine->now_ms + rest_ms;
        job_standing(job)->rests_for = sequel->rests_for ? sequel->rests_for : REASON_RETRY;
        if (engine->hosts.count > 1)
            shun(engine, job, host, 2 * rest_ms);
    } else if (sequel->kind == SEQUEL_MOVE) {
        job_course(job)->only.count = 0;
        EACH (name, sequel->hosts.items, sequel->hosts.count)
            VEC_PUSH(job_course(job)->only, engine_name(engine, *name));
        if (sequel->avoids_host && !sequel->hosts.count && engine->hosts.count > 1)
            shun(engine, job, host, SHUN_AFTER_MOVE_MS);
    } else if (run->ending == ENDING_REBALANCED) {
        /* The room that it has left would often be the best on offer. */
        shun(engine, job, host, SHUN_AFTER_MOVE_MS);
    }
}

/* The elements of an array share one course, so one that fails everywhere would leave the others no
 * host. Returns false, having given them all their hosts back, if it has come to that. */
static bool avoid(struct engine *engine, struct job *job, const struct host *host)
{
    VEC_PUSH(job_course(job)->avoided, engine_name(engine, host->name));
    if (indices_count(&job->indices) == 1)
        return true;
    struct arena arena = {0};
    job_steer(engine, job);
    bool has_hosts = !engine_why_impossible(engine, job, &arena).count;
    arena_free(&arena);
    if (!has_hosts)
        job_course(job)->avoided.count = 0;
    return has_hosts;
}

void run_end_move(struct engine *engine, const struct run *run)
{
    struct job *job = run->job;
    struct course *course = job->standing ? job->standing->course : NULL;
    if (!course || !course->only.count || !run->tally.has_run || indices_count(&job->indices) == 1)
        return;
    course->only.count = 0;
    job_note_holds(engine, job);
    job_steer(engine, job);
}

void run_requeue(struct engine *engine, struct run *run, const struct sequel *asked)
{
    struct job *job = run->job;
    struct sequel sequel = *asked;
    if (sequel.kind == SEQUEL_REQUEUE && sequel.avoids_host)
        sequel.holds |= !avoid(engine, job, run_first_host(run));
    struct setback setback = setback_after(run, &sequel);
    enum role held_by = MAX(run->stopped_by, sequel.holds ? ROLE_OWNER : ROLE_NOBODY);
    struct mark mark = {.state = held_by ? STATE_HELD : STATE_PENDING, .held_by = held_by};
    bool remembers = run->preemptions || setback.tally.has_run || sequel.kind;
    if (held_by || remembers)
        job_note_holds(engine, job);
    if (run->evicted || run->requeues)
        job_restart_clock(engine, job);
    if (run->evicted && job->standing && indices_count(&job->indices) == 1)
        engine_set_priority(engine, job, 0, 0);
    run_dismiss(engine, run, mark,
                (struct job_event){.kind = EVENT_REQUEUED, .comment = sequel.why});
    if (remembers)
        standing_keep_setback(job_standing(job_stem(job)), setback);
    follow_sequel(engine, run, &sequel);
    if ((sequel.kind || run->ending == ENDING_REBALANCED) && job_standing(job)->course)
        job_steer(engine, job);
    else if (job->standing &&
             (sequel.kind || run->preemptions || job->standing->timing.deadline_ms))
        job_refile(engine, job);
}
