/* reckoning.c - how many hosts of which template the waiting jobs need.
 *
 * Jobs are packed in order onto the borrowed hosts that are here, then onto those that are on their
 * way, and then onto new ones. Each job that fits uses up room, of which the caps allow only so
 * much. One that does not rules out all behind it in its bucket that need as much. So the cost
 * follows the caps and the number of different requests. */
#include "engine/cloud/internal.h"

/* The jobs of one bucket that have yet to be tried. */
struct cursor {
    struct heap_node node;
    struct queue *queue;
    struct bucket *bucket;
    struct job *job;
    struct needs floor; /* Of those that were refused. */
    size_t floor_count;
};

struct reckoning {
    struct engine *engine;
    struct arena *arena;
    struct sketch *sketch;
    struct cloud_lots lots; /* A lot's `coming` are those that no job has been given yet. */
    struct cloud_lots wanted;
    int64_t allowance; /* Of new hosts, by the limits on growth. */
    bool is_growing;   /* Some host is on its way, or wanted. */
    struct bits awaited;
    struct bits held_up; /* Queues. */
};

/* A gang that is larger than a step of growth would otherwise never be served. */
static int64_t most_to_ask(const struct reckoning *reckoning, const struct queue *queue,
                           struct cloud_kind kind)
{
    if (kind.template->rests || bits_has(&reckoning->engine->cloud->below_threshold, queue->index))
        return 0;
    int64_t room = kind_headroom(reckoning->engine->policy, kind, reckoning->lots).hosts;
    return reckoning->is_growing ? MIN(room, MAX(reckoning->allowance, 0)) : room;
}

static void want(struct reckoning *reckoning, struct cloud_kind kind, int64_t count)
{
    struct cloud_lot lot = kind_lot(kind);
    lot.count = count;
    cloud_lots_add(reckoning->arena, &reckoning->lots, lot);
    cloud_lots_add(reckoning->arena, &reckoning->wanted, lot);
    reckoning->allowance -= count;
    reckoning->is_growing = true;
}

static bool widen_by(struct reckoning *reckoning, struct cloud_kind kind, int64_t most_new)
{
    struct cloud_lot like = kind_lot(kind);
    struct cloud_lot *lot = cloud_lots_find(reckoning->lots, &like);
    int64_t coming = lot ? lot->coming : 0;
    int64_t needed = sketch_hosts_needed(reckoning->sketch, kind, coming + most_new);
    if (!needed)
        return false;
    sketch_add_hosts(reckoning->sketch, kind, needed);
    if (lot)
        lot->coming -= MIN(needed, coming);
    if (needed > coming)
        want(reckoning, kind, needed - coming);
    return true;
}

static bool widen(struct reckoning *reckoning, const struct queue *queue, bool by_asking)
{
    const struct cloud_catalogue *catalogue = &reckoning->engine->cloud->catalogue;
    EACH (template, catalogue->templates, catalogue->count) {
        struct cloud_kind kind = {template, queue->policy->borrowing.account};
        if (queue_takes_template(reckoning->engine, queue, template) &&
            widen_by(reckoning, kind, by_asking ? most_to_ask(reckoning, queue, kind) : 0))
            return true;
    }
    return false;
}

static bool pack_element(struct reckoning *reckoning, struct job *job)
{
    const struct queue *queue = job_queue(job);
    struct map *awaiting = &reckoning->engine->cloud->awaiting;
    enum sketched where = sketch_place(reckoning->sketch, &reckoning->awaited);
    if (!where && (widen(reckoning, queue, false) || widen(reckoning, queue, true)))
        where = sketch_place(reckoning->sketch, &reckoning->awaited);
    if (where == SKETCHED_ON_NEW_HOSTS && !map_get(awaiting, job->id))
        map_put(awaiting, job->id, awaiting);
    return where != SKETCHED_NOWHERE;
}

/* An advance reservation is of hosts that exist. */
static bool could_use_new_host(struct engine *engine, struct job *job)
{
    struct trial trial = trial_for(engine, job, OUTLOOK_NOW);
    return !*job->party->charge.reservation && !trial_outlasts_window(&trial);
}

/* Returns whether all its elements found room. */
static bool pack_job(struct reckoning *reckoning, struct job *job)
{
    const struct queue *queue = job_queue(job);
    int64_t left = job_startable_elements(job);
    if (could_use_new_host(reckoning->engine, job)) {
        sketch_consider(reckoning->sketch, job);
        while (left && pack_element(reckoning, job))
            left--;
    }
    if (left && queue->blocked_by.job == job->id)
        bits_put(&reckoning->held_up, queue->head->index, true);
    return !left;
}

static bool is_served(const struct reckoning *reckoning, const struct queue *queue, int64_t level)
{
    return queue->level == level && queue_may_borrow(reckoning->engine, queue) &&
           !queue_obstacle(queue) && !bits_has(&reckoning->held_up, queue->head->index);
}

static void advance(struct heap *heap, struct cursor *cursor)
{
    struct line_filter filter = {cursor->job ? &cursor->job->place.rank : NULL, NULL,
                                 &cursor->floor, cursor->floor_count};
    const struct line_entry *entry = line_first(&cursor->bucket->line, &filter);
    if (!entry)
        return;
    cursor->job = entry_job(entry);
    cursor->node.tie = (int64_t)entry->rank.id;
    heap_add(heap, &cursor->node, entry->rank.value);
}

static void open_cursors(struct reckoning *reckoning, int64_t level, struct heap *heap)
{
    INTERN_EACH (lineup, lineup, reckoning->engine->order->lineups) {
        if (!is_served(reckoning, lineup->queue, level))
            continue;
        VEC_EACH (entry, lineup->entries) {
            struct cursor *cursor = ARENA_NEW(reckoning->arena, struct cursor);
            *cursor = (struct cursor){.queue = lineup->queue, .bucket = entry->bucket};
            advance(heap, cursor);
        }
    }
}

/* Jobs that hold reservations have left the line, and are ahead of it. */
static void pack_level(struct reckoning *reckoning, int64_t level)
{
    struct heap heap = {0};
    for (struct reservation *each = reckoning->engine->reservations; each; each = each->next)
        if (!each->job->bucket && is_served(reckoning, job_queue(each->job), level))
            pack_job(reckoning, each->job);
    open_cursors(reckoning, level, &heap);
    for (struct heap_node *first; (first = heap_first(&heap));) {
        struct cursor *cursor = CONTAINER_OF(first, struct cursor, node);
        heap_remove(&heap, first);
        if (!is_served(reckoning, cursor->queue, level))
            continue;
        if (!pack_job(reckoning, cursor->job)) {
            cursor->floor = cursor->job->place.needs;
            cursor->floor_count = 1;
        }
        advance(&heap, cursor);
    }
    heap_free(&heap);
}

/* The sketch cannot tell whose jobs are on a host, which matters if it serves one user at a time.
 */
static bool has_usable_room(const struct engine *engine, const struct host *host)
{
    const struct pool *slots = host->pools[RESOURCE_SLOTS];
    return pool_free(slots) > 0 && !host->closed.set && !host->ailment && !host->drain_ms &&
           !(engine->policy->one_user_per_host && slots->tenants.count);
}

static void take_stock(struct reckoning *reckoning, struct cloud_lots lots,
                       struct host_array present)
{
    const struct cloud_policy *terms = &reckoning->engine->policy->cloud;
    int64_t coming = 0;
    EACH (lot, lots.items, lots.count) {
        cloud_lots_add(reckoning->arena, &reckoning->lots, *lot);
        coming += lot->coming;
    }
    reckoning->is_growing = coming > 0;
    reckoning->allowance = MIN(terms->most_at_once, terms->most_coming - coming);
    EACH (host, present.items, present.count)
        if (has_usable_room(reckoning->engine, *host))
            sketch_copy_host(reckoning->sketch, *host);
    VEC_EACH (queue, reckoning->engine->queues_by_level)
        bits_put(&reckoning->engine->cloud->below_threshold, (*queue)->index,
                 (*queue)->borrows && !queue_meets_threshold(reckoning->engine, *queue));
}

static void remember_lots(struct cloud *cloud, struct cloud_lots lots)
{
    struct arena *memory = &cloud->reckoned_memory;
    arena_free(memory);
    cloud->lots = (struct cloud_lots){0};
    EACH (lot, lots.items, lots.count) {
        struct cloud_lot copy = *lot;
        EACH (trait, copy.traits, CLOUD_TRAITS)
            *trait = arena_string(memory, *trait);
        cloud_lots_add(memory, &cloud->lots, copy);
    }
}

struct cloud_demand engine_reckon_demand(struct engine *engine, struct cloud_lots lots,
                                         struct host_array present, struct arena *arena)
{
    if (!engine->cloud)
        return (struct cloud_demand){0};
    struct reckoning reckoning = {engine, arena, sketch_create(engine, true)};
    arrivals_settle(engine);
    map_free(&engine->cloud->awaiting);
    take_stock(&reckoning, lots, present);
    VEC_EACH (queue, engine->queues_by_level)
        if (queue == engine->queues_by_level.items || queue[-1]->level != (*queue)->level)
            pack_level(&reckoning, (*queue)->level);
    remember_lots(engine->cloud, reckoning.lots);
    struct cloud_demand demand = {reckoning.wanted};
    EACH (host, present.items, present.count)
        if (bits_has(&reckoning.awaited, (*host)->index))
            ARENA_PUSH(arena, demand.awaited.items, demand.awaited.count, *host);
    sketch_destroy(reckoning.sketch);
    bits_free(&reckoning.awaited);
    bits_free(&reckoning.held_up);
    return demand;
}

bool engine_job_awaits_host(const struct engine *engine, const struct job *job)
{
    return engine->cloud && map_get(&engine->cloud->awaiting, job->id);
}
