/* lineups.c - the jobs that share a turn, and the search for the first that stands a chance. */
#include "engine/order/order.h"

static const struct line_filter no_filter;

struct lineup *lineup_take(struct engine *engine, struct queue *queue, const struct charge *charge,
                           const struct subject *user)
{
    struct arena passing = {0};
    struct meters meters = meters_take(engine, queue, charge, user, &passing);
    struct share_node *share =
        queue->shares ? share_take(engine, queue->shares, user, charge) : NULL;
    struct buffer *key = order_key(engine);
    EACH (meter, meters.items, meters.count)
        key_add_address(key, *meter);
    key_add_address(key, queue);
    key_add_address(key, share);
    if (charge->tier)
        buffer_append(key, &charge->tier, sizeof charge->tier);
    if (engine->policy->one_user_per_host)
        key_add_text(key, user->name);
    struct lineup *lineup = intern_take(&engine->order->lineups, key_bytes(key), sizeof *lineup);
    if (lineup->queue) {
        meters_drop(engine, meters);
        share_drop(engine, share);
    } else {
        lineup->queue = queue;
        /* The key begins with them, and lies in the same block. */
        lineup->meters = (struct meters){(void *)intern_key(&lineup->interned), meters.count};
        lineup->share = share;
        lineup->tier = charge->tier;
        lineup->turn = turn_of_lineup(engine, lineup);
    }
    arena_free(&passing);
    return lineup;
}

void lineup_drop(struct engine *engine, struct lineup *lineup)
{
    if (!intern_drop(&engine->order->lineups, &lineup->interned))
        return;
    turn_leave(engine, lineup);
    share_drop(engine, lineup->share);
    meters_drop(engine, lineup->meters);
    VEC_FREE(lineup->entries);
    map_free(&lineup->buckets);
    free(lineup);
}

static size_t find_entry(const struct lineup *lineup, struct rank rank)
{
    return rank_search(lineup->entries.items, lineup->entries.count, sizeof(struct lineup_entry),
                       rank);
}

static void remove_entry(struct lineup *lineup, const struct bucket *bucket)
{
    size_t at = find_entry(lineup, bucket->first);
    VEC_REMOVE(lineup->entries, at);
    lineup->cursor -= at < lineup->cursor;
}

static void add_entry(struct lineup *lineup, const struct job *any, struct rank first)
{
    struct bucket *bucket = any->bucket;
    bucket->first = first;
    size_t at = find_entry(lineup, first);
    VEC_INSERT(
        lineup->entries, at,
        (struct lineup_entry){first, bucket, bucket->lane->index, (uint32_t)any->shape->tasks});
    lineup->cursor = MIN(lineup->cursor, at);
}

static void enter_bucket(struct engine *engine, struct job *job)
{
    struct lineup *lineup = job->party->lineup;
    struct bucket *bucket = job->bucket;
    bool leads = !bucket->line.count || rank_precedes(job->place.rank, bucket->first);
    if (leads && bucket->line.count)
        remove_entry(lineup, bucket);
    line_add(&bucket->line, &job->place);
    if (!leads)
        return;
    add_entry(lineup, job, job->place.rank);
    if (lineup->entries.items->bucket == bucket)
        turn_note_jobs(engine, lineup);
}

static void leave_bucket(struct engine *engine, struct job *job)
{
    struct lineup *lineup = job->party->lineup;
    struct bucket *bucket = job->bucket;
    line_remove(&bucket->line, &job->place);
    if (bucket->first.id != job->place.rank.id)
        return;
    turn_note_jobs(engine, lineup);
    remove_entry(lineup, bucket);
    if (bucket->line.count)
        add_entry(lineup, job, line_first(&bucket->line, &no_filter)->rank);
}

void lineup_join(struct engine *engine, struct job *job)
{
    struct lineup *lineup = job->party->lineup;
    job->place.rank = job_rank(engine, job);
    job->place.needs = job_needs(engine, job);
    struct lane *lane = lane_for(engine, job);
    job->bucket = map_get(&lineup->buckets, lane->index);
    if (!job->bucket) {
        job->bucket = xcalloc(1, sizeof *job->bucket);
        job->bucket->lane = lane;
        lane->buckets++;
        map_put(&lineup->buckets, lane->index, job->bucket);
    }
    enter_bucket(engine, job);
}

void lineup_leave(struct engine *engine, struct job *job)
{
    struct lineup *lineup = job->party->lineup;
    struct bucket *bucket = job->bucket;
    leave_bucket(engine, job);
    job->bucket = NULL;
    if (bucket->line.count)
        return;
    map_remove(&lineup->buckets, bucket->lane->index);
    bucket->lane->buckets--;
    lane_release(engine, bucket->lane);
    free(bucket);
}

void lineup_move(struct engine *engine, struct job *job, struct rank rank)
{
    leave_bucket(engine, job);
    job->place.rank = rank;
    enter_bucket(engine, job);
}

static const struct line_entry *first_unrefused(const struct engine *engine, struct bucket *bucket,
                                                enum aim aim)
{
    const struct staircase *common = kin_refusals(engine, bucket->lane->kin, aim);
    struct needs floors[STAIRCASE_STEPS + 1];
    struct line_filter filter = {.floors = floors, .floor_count = common->count};
    memcpy(floors, common->steps, sizeof common->steps);
    if (bucket->round != engine->order->round)
        return line_first(&bucket->line, &filter);
    filter.through = &bucket->refused_rank;
    if (!engine->without_shortcuts)
        filter.exactly = &bucket->refused_needs;
    if (!engine->without_shortcuts && !bucket->refused_exactly)
        floors[filter.floor_count++] = bucket->refused_needs;
    return line_first(&bucket->line, &filter);
}

struct job *lineup_next(struct engine *engine, struct lineup *lineup, enum aim aim,
                        int64_t most_tasks)
{
    if (most_tasks < lineup->queue->least_tasks)
        return NULL;
    if (lineup->round != engine->order->round)
        lineup->cursor = 0;
    lineup->round = engine->order->round;
    const struct bits *live = lanes_live(engine, aim);
    const struct line_entry *best = NULL;
    for (size_t i = lineup->cursor; i < lineup->entries.count; i++) {
        const struct lineup_entry *entry = &lineup->entries.items[i];
        if (best && rank_precedes(best->rank, entry->first))
            break;
        const struct line_entry *found = entry->tasks <= most_tasks && bits_has(live, entry->lane)
                                             ? first_unrefused(engine, entry->bucket, aim)
                                             : NULL;
        if (found && (!best || rank_precedes(found->rank, best->rank)))
            best = found;
        if (!best)
            lineup->cursor = i + 1;
    }
    if (!best)
        return NULL;
    struct job *job = entry_job(best);
    PREFETCH(job);
    return job;
}

void lineup_refuse(struct engine *engine, struct job *job, bool exactly)
{
    struct bucket *bucket = job->bucket;
    bucket->round = engine->order->round;
    bucket->refused_rank = job->place.rank;
    bucket->refused_needs = job->place.needs;
    bucket->refused_exactly = exactly;
}
