/* sweep.c - which waiting jobs are forwarded, and where to.
 * Jobs that may take different outlets are of different kin, so none is looked at in vain. */
#include "engine/decide/decide.h"

/* The first of those in `allowed` that has room, or NULL. */
static struct outlet *choose_outlet(const struct queue *queue, uint32_t allowed, int64_t tasks)
{
    for (size_t i = 0; i < queue->outlets.count; i++)
        if ((allowed >> i & 1) && outlet_has_room(queue->outlets.items[i], tasks))
            return queue->outlets.items[i];
    return NULL;
}

static bool can_send(const struct queue *queue)
{
    return choose_outlet(queue, UINT32_MAX, 1) && queue->slots[STATE_PENDING] &&
           !queue_obstacle(queue);
}

static struct job *ask_lineup(const struct canvass *canvass, struct lineup *lineup)
{
    if (!can_send(lineup->queue))
        return NULL;
    VEC_EACH (entry, lineup->entries) {
        struct bucket *bucket = entry->bucket;
        if (choose_outlet(lineup->queue, bucket->lane->kin->outlets, entry->tasks))
            return entry_job(line_first(&bucket->line, &(struct line_filter){0}));
    }
    return NULL;
}

static struct outlet *outlet_for(const struct engine *engine, const struct job *job)
{
    return can_send(job_queue(job))
               ? choose_outlet(job_queue(job), job_outlets(engine, job), job->shape->tasks)
               : NULL;
}

/* These stand in no line, and are ahead of those that do. A job's reservation goes once it has
 * nothing left that may start. */
static void sweep_reserving(struct engine *engine)
{
    VEC(struct job *) jobs = {0};
    for (const struct reservation *each = engine->reservations; each; each = each->next)
        if (!each->dormant && outlet_for(engine, each->job))
            VEC_PUSH(jobs, each->job);
    VEC_EACH (job, jobs) {
        while ((*job)->reservation && !engine->interrupted && outlet_for(engine, *job)) {
            trip_begin(engine, *job, outlet_for(engine, *job));
            pass_note_start(engine);
        }
    }
    VEC_FREE(jobs);
}

static void sweep_level(struct engine *engine, struct turn *root)
{
    turns_restore(engine);
    while (!engine->interrupted) {
        struct job *job = turns_ask(engine, root, &(struct canvass){ask_lineup});
        if (!job)
            return;
        struct turn *turn = job->party->lineup->turn;
        uint32_t allowed = job->bucket->lane->kin->outlets;
        trip_begin(engine, job, choose_outlet(job_queue(job), allowed, job->shape->tasks));
        turn_reconsider(engine, turn);
        pass_note_start(engine);
    }
}

void forwarding_sweep(struct engine *engine)
{
    const struct turn *swept = NULL;
    sweep_reserving(engine);
    VEC_EACH (queue, engine->queues_by_level) {
        if (!can_send(*queue) || turn_root((*queue)->turn) == swept)
            continue;
        swept = turn_root((*queue)->turn);
        sweep_level(engine, turn_root((*queue)->turn));
    }
}
