/* candidates.c - the hosts worth asking, the best first.
 * Unless something ranks them, that is the most free slots first, and the index gives that order
 * without a look at any host that is not asked. */
#include "engine/decide/decide.h"

/* Whether every reservation would be in the trial's way. */
static bool meets_all_reservations(const struct trial *trial)
{
    const struct supply *supply = trial->engine->supply;
    return trial->outlook == OUTLOOK_NOW && !trial->owed && trial->serial > supply->last_serial &&
           supply->lowest_reserved_level >= trial->queue->level &&
           (!trial->backfills ||
            supply->latest_reserved_ms < time_after(trial->start_ms, trial->needs.duration_ms));
}

static int64_t memory_for(const struct placing *placing, int64_t tasks)
{
    EACH (amount, placing->group->amounts, placing->group->amount_count)
        if (amount->resource == RESOURCE_MEMORY)
            return placing_cost(placing, amount, NULL, tasks);
    return 0;
}

/* The last tile may be smaller than the rest. */
static int64_t least_on_any_host(const struct placing *placing)
{
    const struct task_group *group = placing->group;
    if (!group_is_tiled(group))
        return placing_least_share(placing);
    if (placing->most > group->min_tasks)
        return 1;
    return group->min_tasks % group->tile ? group->min_tasks % group->tile : group->tile;
}

static struct sieve sieve_for(const struct placing *placing)
{
    const struct trial *trial = placing->trial;
    const struct supply *supply = trial->engine->supply;
    const struct plan *plan = trial->engine->plan;
    struct sieve sieve = {trial->shortlisted ? &plan->shortlist : NULL, trial->except};
    if (!trial_takes_shortcuts(trial))
        return sieve;
    sieve.suitable = &trial->shape->hosts[placing->group_index]->hosts;
    if (trial->outlook != OUTLOOK_NOW)
        return sieve;
    int64_t tasks = least_on_any_host(placing);
    int memory_rung = ladder_rung(LADDER_MEMORY, memory_for(placing, tasks));
    sieve.with_memory = memory_rung ? &supply->by_memory[memory_rung] : &supply->open;
    sieve.spoken_for = meets_all_reservations(trial) ? &supply->spoken_for : NULL;
    sieve.lending = trial->queue->preempts ? &supply->lending : NULL;
    sieve.touched = trial->lifting ? &plan->touched : NULL;
    sieve.least_rung = ladder_rung(LADDER_SLOTS, tasks);
    return sieve;
}

/* Of 64 hosts on the present rung, those that have room, or could be given it. */
static uint64_t roomy_in_word(const struct sieve *sieve, bool has_slots, size_t word)
{
    uint64_t roomy = has_slots ? bits_word(sieve->with_memory, word) : 0;
    if (sieve->spoken_for)
        roomy &= ~bits_word(sieve->spoken_for, word);
    if (sieve->lending)
        roomy |= bits_word(sieve->lending, word);
    if (sieve->touched)
        roomy |= bits_word(sieve->touched, word);
    return roomy;
}

static uint64_t sift(const struct sieve *sieve, bool has_slots, size_t word, uint64_t hosts)
{
    if (sieve->shortlist)
        hosts &= bits_word(sieve->shortlist, word);
    if (sieve->except)
        hosts &= ~bits_word(sieve->except, word);
    if (sieve->suitable)
        hosts &= bits_word(sieve->suitable, word);
    return sieve->with_memory ? hosts & roomy_in_word(sieve, has_slots, word) : hosts;
}

/* Returns whether it found a word with hosts to offer. */
static bool advance_on_rung(struct placing *placing)
{
    const struct rung *rung = &placing->trial->engine->supply->by_slots[placing->rung];
    const struct sieve sieve = placing->sieve;
    bool has_slots = placing->rung >= sieve.least_rung;
    uint64_t wanted = UINT64_MAX << (placing->next % WORD_BITS);
    for (size_t i = placing->next / WORD_BITS; i < rung->words.words.count; i++) {
        for (uint64_t left = rung->words.words.items[i] & wanted; left; left &= left - 1) {
            size_t word = i * WORD_BITS + (size_t)__builtin_ctzll(left);
            uint64_t hosts = sift(&sieve, has_slots, word, rung->hosts.words.items[word]);
            if (hosts) {
                placing->unoffered = hosts;
                placing->next = word + 1;
                return true;
            }
        }
        wanted = UINT64_MAX;
    }
    return false;
}

static struct host *walk_rungs(struct placing *placing)
{
    const struct trial *trial = placing->trial;
    int lowest = trial->queue->preempts ? 0 : placing->sieve.least_rung;
    if (trial->shortlisted)
        lowest = MAX(lowest, trial->engine->plan->shortlist_rung);
    while (placing->rung >= lowest) {
        if (!placing->unoffered && !advance_on_rung(placing)) {
            placing->rung = index_rung_below(trial->engine->supply, placing->rung);
            placing->next = 0;
            continue;
        }
        struct host **of_word = &trial->engine->hosts.items[(placing->next - 1) * WORD_BITS];
        struct host *host = of_word[__builtin_ctzll(placing->unoffered)];
        placing->unoffered &= placing->unoffered - 1;
        host_prefetch(host);
        if (placing->unoffered)
            host_prefetch(of_word[__builtin_ctzll(placing->unoffered)]);
        return host;
    }
    return NULL;
}

/* Lower is better. */
static double busyness(const struct engine *engine, const struct host *host,
                       const struct host_order *order)
{
    if (order->resource == NO_RESOURCE)
        return 0;
    const struct pool *pool = order->by_capacity ? NULL : host->pools[order->resource];
    double value = pool ? (double)pool_free(pool) : host->values[order->resource].number;
    bool more_is_busier = !pool && engine->policy->resources[order->resource].increasing;
    return more_is_busier != order->reversed ? value : -value;
}

static int compare_candidates(const void *a, const void *b, void *context)
{
    const struct candidate *first = a;
    const struct candidate *second = b;
    const struct trial *trial = context;
    const struct request *request = &trial->shape->request;
    if (first->stage != second->stage)
        return COMPARE(first->stage, second->stage);
    if (first->preference != second->preference)
        return COMPARE(second->preference, first->preference);
    if (first->near != second->near)
        return COMPARE(second->near, first->near);
    /* More free slots mean fewer victims, which matters more than any order. */
    EACH (order, request->order, trial->lifting ? 0 : request->order_count) {
        double own = busyness(trial->engine, first->host, order);
        double other = busyness(trial->engine, second->host, order);
        if (own != other)
            return COMPARE(own, other);
    }
    if (first->score != second->score)
        return COMPARE(second->score, first->score);
    if (first->host->rungs[LADDER_SLOTS] != second->host->rungs[LADDER_SLOTS])
        return COMPARE(second->host->rungs[LADDER_SLOTS], first->host->rungs[LADDER_SLOTS]);
    return COMPARE(first->host->index, second->host->index);
}

int trial_preference(const struct trial *trial, const struct host *host)
{
    const struct members *asked = &trial->shape->request.hosts;
    return asked->count ? members_preference(asked, &host->subject)
                        : trial->queue->host_preference.items[host->index];
}

/* A sifting search stops asking hosts that could not beat the best so far. */
void candidates_add(struct placing *placing, struct host *host, const struct bits *near,
                    size_t stage)
{
    const struct trial *trial = placing->trial;
    struct plan *plan = trial->engine->plan;
    uint64_t keepsake = trial->shape->request.keepsake;
    bool is_first = !plan->candidates.count;
    if (placing->sifts && is_first && !host_offer(placing, host))
        return;
    struct candidate candidate = {
        host,
        stage,
        trial_preference(trial, host),
        bits_has(near, host->index) || (keepsake && host_has_keepsake(host, keepsake)),
        trial->lifting ? 0 : host_score(placing, host),
    };
    if (!placing->sifts || is_first)
        VEC_PUSH(plan->candidates, candidate);
    else if (compare_candidates(&candidate, plan->candidates.items, (void *)trial) < 0 &&
             host_offer(placing, host))
        *plan->candidates.items = candidate;
}

static void rank_hosts(struct placing *placing)
{
    struct engine *engine = placing->trial->engine;
    struct plan *plan = engine->plan;
    struct bits near = {0};
    size_t group = placing->group->near;
    struct claim_range range = group ? plan->of_group[group - 1] : (struct claim_range){0};
    for (size_t i = range.first; i < MIN(range.end, plan->claims.count); i++)
        bits_put(&near, plan->claims.items[i].host->index, true);
    plan->candidates.count = 0;
    scores_begin(placing);
    if (placing->trial->tour)
        tour_list_hosts(placing, &near);
    else
        for (struct host *host; (host = walk_rungs(placing));)
            candidates_add(placing, host, &near, 0);
    placing->next = 0;
    bits_free(&near);
}

/* Most jobs take the first host, so the rest are sorted only when a second is asked for. */
static struct host *next_ranked(struct placing *placing)
{
    struct trial *trial = placing->trial;
    struct candidate *all = trial->engine->plan->candidates.items;
    size_t count = trial->engine->plan->candidates.count;
    if (placing->next >= count)
        return NULL;
    for (size_t i = 1; !placing->next && i < count; i++) {
        struct candidate other = all[i];
        if (compare_candidates(&other, all, trial) < 0) {
            all[i] = all[0];
            all[0] = other;
        }
    }
    if (placing->next == 1)
        qsort_r(all + 1, count - 1, sizeof *all, compare_candidates, trial);
    return all[placing->next++].host;
}

void candidates_begin(struct placing *placing)
{
    const struct trial *trial = placing->trial;
    if (trial->route && !trial->tour)
        return;
    placing->ranked = trial->shape->ranks_hosts || trial->tour || !trial_takes_shortcuts(trial);
    placing->sieve = sieve_for(placing);
    placing->rung = index_rung_below(trial->engine->supply, RUNGS);
    if (placing->ranked)
        rank_hosts(placing);
}

static struct host *next_on_route(struct placing *placing)
{
    const struct reservation *route = placing->trial->route;
    const struct bits *set = &placing->trial->shape->hosts[placing->group_index]->hosts;
    while (placing->next < route->holdings.count) {
        const struct holding *holding = &route->holdings.items[placing->next++];
        if (holding->number == RESOURCE_SLOTS && bits_has(set, holding->host->index))
            return holding->host;
    }
    return NULL;
}

struct host *candidates_next(struct placing *placing)
{
    if (placing->ranked)
        return next_ranked(placing);
    return placing->trial->route ? next_on_route(placing) : walk_rungs(placing);
}
