/* queues.c - queues, which outlive their definitions for as long as jobs may be in them. */
#include "engine/order/order.h"

/* Jobs in a removed queue keep running, and resume, but none starts. */
static const struct queue_policy removed_queue = {.name = "", .description = ""};

struct queue *engine_find_queue(const struct engine *engine, const char *name)
{
    struct queue *queue;
    HASH_FIND_STR(engine->queues_by_name, name, queue);
    return queue;
}

static struct queue *find_or_add(struct engine *engine, const char *name)
{
    struct queue *queue = engine_find_queue(engine, name);
    if (queue)
        return queue;
    queue = xcalloc(1, sizeof *queue);
    queue->name = xstrdup(name);
    queue->least_tasks = AMOUNT_MAX;
    queue->index = engine->queues.count;
    VEC_PUSH(engine->queues, queue);
    HASH_ADD_KEYPTR(hh, engine->queues_by_name, queue->name, strlen(name), queue);
    return queue;
}

void queue_learn_host(struct queue *queue, const struct host *host)
{
    INVARIANT(queue->host_preference.count == host->index);
    VEC_PUSH(queue->host_preference, queue_host_preference(queue, host));
}

static void bind_victims(const struct engine *engine, struct queue *queue)
{
    const struct queue_policy *policy = queue->policy;
    queue->victim_tier.count = 0;
    queue->deepest_tier = 0;
    while (policy->victim_count && queue->victim_tier.count < engine->queues.count)
        VEC_PUSH(queue->victim_tier, 0);
    EACH (victim, policy->victims, policy->victim_count) {
        const struct queue *lower = engine_find_queue(engine, victim->name);
        INVARIANT(lower && victim->tier > 0);
        queue->victim_tier.items[lower->index] = victim->tier;
        queue->deepest_tier = MAX(queue->deepest_tier, victim->tier);
    }
    queue->preempts =
        queue->deepest_tier || policy->preempts_within || (policy->reclaims && queue->branch);
}

static void bind_hosts(const struct engine *engine, struct queue *queue)
{
    queue->host_preference.count = 0;
    VEC_EACH (host, engine->hosts)
        queue_learn_host(queue, *host);
}

static void bind_queue(struct engine *engine, struct queue *queue)
{
    const struct policy *policy = engine->policy;
    const struct queue_policy *defined = policy_queue(policy, queue->name);
    queue->removed = !defined;
    queue->policy = defined ? defined : &removed_queue;
    const struct queue_policy *companion = policy_queue(policy, queue->policy->served_with);
    const struct share_tree *tree = policy_share_tree(policy, queue->policy->share_tree);
    queue->level = (companion ? companion : queue->policy)->priority;
    queue->head =
        queue->policy->pooled && companion ? engine_find_queue(engine, companion->name) : queue;
    queue->shares = tree ? share_root(engine, tree) : NULL;
    queue->branch = quotas_find(engine, queue->policy->branch);
    queue->has_companions = false;
    queue->borrows =
        policy->cloud.sources.provider_count && borrowing_is_on(&queue->policy->borrowing);
    queue->prefers_hosts = queue->borrows;
    EACH (member, queue->policy->hosts.items, queue->policy->hosts.count)
        queue->prefers_hosts |= member->preference > 0;
    bind_hosts(engine, queue);
    bind_victims(engine, queue);
    outlets_bind(engine, queue);
}

static int compare_by(int64_t first, int64_t second, const void *a, const void *b)
{
    if (first != second)
        return COMPARE(second, first);
    return COMPARE((*(struct queue *const *)a)->policy, (*(struct queue *const *)b)->policy);
}

static int compare_priority(const void *a, const void *b)
{
    return compare_by((*(struct queue *const *)a)->policy->priority,
                      (*(struct queue *const *)b)->policy->priority, a, b);
}

static int compare_level(const void *a, const void *b)
{
    return compare_by((*(struct queue *const *)a)->level, (*(struct queue *const *)b)->level, a, b);
}

static void bind_turn(struct engine *engine, struct queue *queue, int64_t place)
{
    queue->turn = turn_of_queue(engine, queue, place);
    queue->meters = meters_take(engine, queue, &(struct charge){0}, &(struct subject){""},
                                &engine->order->bound_memory);
}

void queues_bind(struct engine *engine)
{
    engine->queues_by_priority.count = 0;
    engine->queues_by_level.count = 0;
    EACH (defined, engine->policy->queues, engine->policy->queue_count)
        VEC_PUSH(engine->queues_by_priority, find_or_add(engine, defined->name));
    VEC_EACH (queue, engine->queues)
        bind_queue(engine, *queue);
    VEC_EACH (queue, engine->queues_by_priority) {
        bind_turn(engine, *queue, (int64_t)engine->queues_by_level.count);
        VEC_PUSH(engine->queues_by_level, *queue);
    }
    VEC_EACH (queue, engine->queues)
        if ((*queue)->removed)
            bind_turn(engine, *queue, INT64_MAX);
    VEC_SORT(engine->queues_by_priority, compare_priority);
    VEC_SORT(engine->queues_by_level, compare_level);
    VEC_EACH (guest, engine->queues_by_level)
        if ((*guest)->level != (*guest)->policy->priority)
            VEC_EACH (queue, engine->queues_by_level)
                (*queue)->has_companions |= (*queue)->level == (*guest)->level;
}

enum reason_code queue_obstacle(const struct queue *queue)
{
    if (queue->removed)
        return REASON_QUEUE_REMOVED;
    if (queue->inactive.set || queue->policy->paused)
        return REASON_QUEUE_INACTIVE;
    return queue->outside_windows || queue->outside_run_windows ? REASON_QUEUE_WINDOW : REASON_NONE;
}

int queue_victim_tier(const struct queue *queue, const struct queue *victim)
{
    return victim->index < queue->victim_tier.count ? queue->victim_tier.items[victim->index] : 0;
}

/* 0 for a job that can only be a victim, 2 for one that can only preempt, and 1 for both. */
static int clout(const struct party *party)
{
    return !!(party->flags & FLAG_PREEMPTS) + !(party->flags & FLAG_PREEMPTIBLE);
}

static bool has_more_clout(const struct party *party, const struct party *victim)
{
    return clout(party) > clout(victim) && (victim->flags & FLAG_PREEMPTIBLE);
}

bool party_outranks(const struct party *party, const struct party *victim)
{
    return party->queue->policy->preempts_within == WITHIN_BY_FLAGS &&
           party->queue->head == victim->queue->head && (party->flags & FLAG_PREEMPTS) &&
           (has_more_clout(party, victim) || (victim->flags & FLAG_PREEMPTIBLE_ABOVE_SOFT));
}

bool party_outranks_only_excess(const struct party *party, const struct party *victim)
{
    return party_outranks(party, victim) && !has_more_clout(party, victim);
}

bool party_borrows_from(const struct party *party, const struct party *victim)
{
    return queue_victim_tier(party->queue, victim->queue) || party_outranks(party, victim);
}

void queue_hold_up(struct engine *engine, struct job *job)
{
    struct queue *own = job_queue(job);
    own->blocked_by = job_next_name(job);
    EACH (other, engine->queues.items, own->policy->pooled ? engine->queues.count : 0)
        if ((*other)->head == own->head)
            (*other)->blocked_by = own->blocked_by;
}

struct queue *engine_queue(struct engine *engine, const char *name)
{
    struct queue *queue = find_or_add(engine, name);
    if (!queue->turn) {
        bind_queue(engine, queue);
        bind_turn(engine, queue, INT64_MAX);
    }
    return queue;
}

void engine_latch_queue(struct engine *engine, struct queue *queue, struct latch *latch, bool set,
                        const char *comment)
{
    latch_set(latch, set, comment);
    if (!queue->changed)
        VEC_PUSH(engine->changes.queues, queue);
    queue->changed = true;
    engine_gained(engine);
}

void queue_destroy(struct queue *queue)
{
    VEC_FREE(queue->host_preference);
    VEC_FREE(queue->victim_tier);
    VEC_FREE(queue->outlets);
    bits_free(&queue->lanes);
    free(queue->closed.comment);
    free(queue->inactive.comment);
    free(queue->name);
    free(queue);
}
