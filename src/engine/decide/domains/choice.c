/* choice.c - which domains a job gets, judged by their sums alone. */
#include "engine/decide/domains/domains.h"

static void take(struct tour *tour, struct district *district, int64_t quota)
{
    district->quota = quota;
    VEC_PUSH(tour->chosen, district);
}

/* Returns the room that goes with it. */
static int64_t give_up(struct tour *tour, size_t place)
{
    struct district *district = tour->chosen.items[place];
    district->quota = 0;
    VEC_REMOVE(tour->chosen, place);
    return district->room;
}

static void give_up_all(struct tour *tour)
{
    while (tour->chosen.count)
        give_up(tour, tour->chosen.count - 1);
}

static size_t smallest_chosen(const struct tour *tour)
{
    size_t smallest = 0;
    for (size_t i = 1; i < tour->chosen.count; i++)
        if (tour->chosen.items[i]->room <= tour->chosen.items[smallest]->room)
            smallest = i;
    return smallest;
}

static bool is_ample(const struct tour *tour, const struct district *district)
{
    return district->room >= MAX(tour->locality->least_tasks, 1);
}

/* A district that came too early to be the last may yet hold what is `missing`. */
static bool finish_with_any(struct tour *tour, int64_t missing)
{
    VEC_EACH (each, tour->open) {
        struct district *district = *each;
        if ((district->quota ? 0 : district->room) + district->tail < missing)
            continue;
        for (size_t i = 0; district->quota; i++)
            if (tour->chosen.items[i] == district)
                give_up(tour, i);
        take(tour, district, UNLIMITED);
        return true;
    }
    return false;
}

/* One that is chosen already can take the short last share, and then needs no further place. */
static bool finish_with_chosen(struct tour *tour, int64_t missing)
{
    for (size_t i = 0; i < tour->chosen.count; i++) {
        struct district *district = tour->chosen.items[i];
        if (district->tail < missing)
            continue;
        give_up(tour, i);
        take(tour, district, UNLIMITED);
        return true;
    }
    return false;
}

/* Goes no further down the order than it must. Of the districts that it has passed it keeps the
 * largest, and one place free for the district that will complete the job. */
static bool choose_within(void *context, int64_t most)
{
    struct tour *tour = context;
    int64_t missing = tour->trial->shape->tasks;
    give_up_all(tour);
    if (!most)
        return false;
    VEC_EACH (each, tour->open) {
        bool completes = (*each)->room + (*each)->tail >= missing;
        if (!completes && !is_ample(tour, *each))
            continue;
        take(tour, *each, UNLIMITED);
        if (completes)
            return true;
        missing -= (*each)->room;
        if ((int64_t)tour->chosen.count < most)
            continue;
        if (finish_with_chosen(tour, missing))
            return true;
        missing += give_up(tour, smallest_chosen(tour));
    }
    return finish_with_any(tour, missing);
}

/* For tasks beyond the minimum, for a stripe, and for a group that the first do not suit. */
static void add_spares(struct tour *tour, int64_t most)
{
    if (!is_ample(tour, tour->chosen.items[tour->chosen.count - 1]))
        return;
    VEC_EACH (district, tour->open)
        if (!(*district)->quota && is_ample(tour, *district) && (int64_t)tour->chosen.count < most)
            take(tour, *district, UNLIMITED);
}

/* Tiles are shared out whole. */
static int64_t piece_of(const struct trial *trial)
{
    const struct task_group *group = trial_group(trial, 0);
    return group_is_tiled(group) && trial->shape->request.group_count == 1 ? group->tile : 1;
}

/* The largest shares are given first, since the fewest districts can take them. */
static bool split_evenly(struct tour *tour, int64_t ways)
{
    int64_t missing = tour->trial->shape->tasks;
    int64_t piece = piece_of(tour->trial);
    int64_t pieces = (missing + piece - 1) / piece;
    int64_t earlier = 0;
    size_t next = 0;
    give_up_all(tour);
    for (int64_t way = 0; way < ways && missing; way++) {
        int64_t share = MIN((pieces / ways + (way < pieces % ways)) * piece, missing);
        next = share == earlier ? next : 0;
        for (; next < tour->open.count; next++) {
            const struct district *district = tour->open.items[next];
            if (!district->quota &&
                district->room + (share == missing ? district->tail : 0) >= share)
                break;
        }
        if (next == tour->open.count)
            return false;
        take(tour, tour->open.items[next], share);
        missing -= share;
        earlier = share;
    }
    return true;
}

static bool choose_evenly(struct tour *tour, int64_t most)
{
    for (int64_t ways = 1; ways <= MIN(most, tour->trial->shape->tasks); ways++)
        if (split_evenly(tour, ways))
            return true;
    return false;
}

bool tour_choose(struct tour *tour)
{
    const struct locality *locality = tour->locality;
    int64_t most = (int64_t)tour->open.count;
    most = locality->most_domains ? MIN(most, locality->most_domains) : most;
    if (!choose_within(tour, most))
        return false;
    if (locality->balanced)
        return choose_evenly(tour, most);
    if (locality->order == DOMAINS_FEWEST)
        choose_within(tour, search_least((int64_t)tour->chosen.count, choose_within, tour));
    if (locality->order != DOMAINS_FEWEST || tour->trial->shape->request.group_count > 1)
        add_spares(tour, most);
    return true;
}
