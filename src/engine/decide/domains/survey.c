/* survey.c - how much room each domain has for a trial, and which comes first. */
#include "engine/decide/domains/domains.h"

struct sighting {
    int64_t tasks;
    bool listed;
};

static void note_members(struct tour *tour)
{
    VEC_EACH (host, tour->trial->engine->hosts) {
        struct district *district = tour_district(tour, *host);
        const struct pool *slots = (*host)->pools[RESOURCE_SLOTS];
        if (!district)
            continue;
        ARENA_PUSH(&tour->memory, district->members, district->member_count, *host);
        district->occupied |= pool_room(tour->trial, slots) < slots->capacity;
    }
}

/* The fewest tasks that a short last share can have, or 0 if there is no such share. */
static int64_t least_tail(const struct task_group *group)
{
    if (group_is_tiled(group))
        return group->min_tasks % group->tile;
    return group->spread == SPREAD_FILLED;
}

/* What the host could take beyond the `whole` that it offers, if it were the last. */
static int64_t tail_on(const struct placing *placing, struct host *host, int64_t whole)
{
    int64_t least = least_tail(placing->group);
    if (!least || (whole && placing->group->spread != SPREAD_BLOCKED))
        return 0;
    struct task_group unspread = *placing->group;
    struct placing loose = *placing;
    unspread.spread = SPREAD_ANY;
    loose.group = &unspread;
    int64_t tail = host_offer(&loose, host) - whole;
    return tail >= least ? tail : 0;
}

static void note_offer(struct tour *tour, struct placing *placing, struct host *host,
                       struct sighting *seen)
{
    struct district *district = tour_district(tour, host);
    if (!district || district->occupied)
        return;
    int64_t whole = host_offer(placing, host);
    int64_t tail = tail_on(placing, host, whole);
    if (!whole && !tail)
        return;
    if (!district->host_count)
        VEC_PUSH(tour->open, district);
    if (!seen->listed)
        ARENA_PUSH(&tour->memory, district->hosts, district->host_count, host);
    seen->listed = true;
    district->tail = MAX(district->tail, tail);
    if (!whole)
        return;
    int64_t slots = pool_room(tour->trial, host->pools[RESOURCE_SLOTS]);
    int64_t added = MIN(whole, slots - seen->tasks);
    district->free_slots += seen->tasks ? 0 : slots;
    district->preference = MAX(district->preference, trial_preference(tour->trial, host));
    district->room += added;
    seen->tasks += added;
}

static int compare_districts(const void *a, const void *b, void *context)
{
    static const int signs[DOMAIN_ORDERS] = {
        [DOMAINS_ROOMIEST] = -1, [DOMAINS_TIGHTEST] = 1, [DOMAINS_FEWEST] = 1};
    const struct district *first = *(struct district *const *)a;
    const struct district *second = *(struct district *const *)b;
    const struct tour *tour = context;
    const int orders[] = {
        COMPARE(second->preference, first->preference),
        signs[tour->locality->order] * COMPARE(first->free_slots, second->free_slots),
        COMPARE(first, second),
    };
    return first_difference(orders, ARRAY_LEN(orders));
}

void tour_survey(struct tour *tour)
{
    struct trial *trial = tour->trial;
    struct engine *engine = trial->engine;
    struct sighting *seen = arena_alloc(&tour->memory, engine->hosts.count, sizeof *seen);
    tour->districts =
        arena_alloc(&tour->memory, engine->policy->domains.count, sizeof *tour->districts);
    if (tour->locality->exclusive)
        note_members(tour);
    trial->stripe = UNLIMITED;
    engine->plan->claims.count = 0;
    for (size_t group = 0; group < trial->shape->request.group_count; group++) {
        struct placing placing = placing_begin(trial, group, 0);
        placing.surveys = true;
        for (struct host *host; (host = candidates_next(&placing));)
            note_offer(tour, &placing, host, &seen[host->index]);
    }
    if (tour->open.count)
        qsort_r(tour->open.items, tour->open.count, sizeof *tour->open.items, compare_districts,
                tour);
}
