/* lookahead.c - asks for the records that the next turns will read. It changes no decision.
 *
 * From a seat to its job's hosts is a chain of a dozen records, and on a large cluster few are in
 * the cache. Following several chains side by side takes hardly longer than following one. */
#include "engine/order/order.h"

struct scout {
    const struct bits *live;
    const struct turn *turn;
    const struct lineup *lineup;
    const struct bucket *bucket;
    const struct job *job;
};

/* Each step reads only what the one before has asked for, and returns whether to go on. */

static bool from_turn(struct scout *scout)
{
    const struct turn *turn = scout->turn;
    if (turn->share)
        PREFETCH(turn->share);
    if (turn->seats.count)
        PREFETCH(turn->seats.items);
    return true;
}

static bool from_seat(struct scout *scout)
{
    const struct turn *turn = scout->turn;
    if (turn->share) {
        PREFETCH_VEC(turn->share->turns);
        share_prefetch_ledger(turn->share);
    }
    if (turn->seats.count)
        scout->turn = turn->seats.items->turn;
    PREFETCH(scout->turn);
    return true;
}

static bool from_leaf(struct scout *scout)
{
    const struct share_node *share = scout->turn->parent->share;
    EACH (turn, share ? share->turns.items : NULL, share ? share->turns.count : 0)
        PREFETCH(*turn);
    scout->lineup = scout->turn->lineup;
    if (scout->lineup)
        lineup_prefetch(scout->lineup);
    return scout->lineup;
}

static bool from_lineup(struct scout *scout)
{
    const struct lineup *lineup = scout->lineup;
    prefetch(lineup->entries.items,
             MIN(lineup->entries.count * sizeof *lineup->entries.items, PREFETCH_MOST_BYTES));
    EACH (meter, lineup->meters.items, lineup->meters.count)
        PREFETCH(*meter);
    return true;
}

static bool from_entries(struct scout *scout)
{
    VEC_EACH (entry, scout->lineup->entries) {
        if (bits_has(scout->live, entry->lane)) {
            scout->bucket = entry->bucket;
            PREFETCH(scout->bucket);
            return true;
        }
    }
    return false;
}

static bool from_bucket(struct scout *scout)
{
    const struct line *line = &scout->bucket->line;
    PREFETCH(scout->bucket->lane);
    prefetch(line->entries + line->gone, 2 * sizeof *line->entries);
    return true;
}

static bool from_line(struct scout *scout)
{
    const struct line *line = &scout->bucket->line;
    PREFETCH(scout->bucket->lane->kin);
    while (line->height)
        line = line->entries[line->gone].part;
    scout->job = entry_job(&line->entries[line->gone]);
    PREFETCH(scout->job);
    return true;
}

static bool from_job(struct scout *scout)
{
    PREFETCH(scout->job->party);
    PREFETCH(scout->job->shape);
    return true;
}

static bool from_shape(struct scout *scout)
{
    PREFETCH(scout->job->shape->request.groups);
    PREFETCH(scout->job->shape->hosts);
    return true;
}

static bool from_group(struct scout *scout)
{
    const struct shape *shape = scout->job->shape;
    const struct task_group *group = shape->request.groups;
    prefetch(group->amounts, group->amount_count * sizeof *group->amounts);
    prefetch(shape->hosts[0], offsetof(struct host_set, rule));
    return true;
}

static bool from_host_set(struct scout *scout)
{
    const struct shape *shape = scout->job->shape;
    const struct predicate *predicate = &shape->request.predicate;
    PREFETCH_VEC(shape->hosts[0]->hosts.words);
    if (!shape->hosts[0]->exact)
        prefetch(predicate->terms, predicate->term_count * sizeof *predicate->terms);
    return true;
}

void turns_look_ahead(struct engine *engine, struct turn *const *turns, size_t count)
{
    static bool (*const steps[])(struct scout *) = {
        from_turn, from_seat, from_leaf,  from_lineup, from_entries,  from_bucket,
        from_line, from_job,  from_shape, from_group,  from_host_set,
    };
    struct scout scouts[LOOKAHEAD_TURNS];
    for (size_t i = 0; i < count; i++) {
        scouts[i] = (struct scout){lanes_live(engine, AIM_START), turns[i]};
        PREFETCH(turns[i]);
    }
    EACH (step, steps, ARRAY_LEN(steps)) {
        for (size_t i = count; i-- > 0;)
            if (!(*step)(&scouts[i]))
                scouts[i] = scouts[--count];
    }
}
