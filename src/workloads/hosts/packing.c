/* It fills one host at a time, and backtracks. A job is given no more than it needs, so a host that
 * is not filled shows at once. And what cannot be seated on the later hosts is tried only once. */
#include "workloads/hosts/packing.h"

#include "base/hash.h"
#include "base/map.h"

enum {
    MOST_STEPS = 10000000,
};

/* Sums of thousands of amounts can pass 64 bits. */
typedef __int128 total;

struct packing {
    struct berth *berths;
    const struct sort *sorts;
    size_t sort_count;
    int64_t *seated;
    size_t cell;           /* In `seated`: the next to be filled. */
    int64_t *waiting;      /* By sort. */
    total wanted[STOCKS];  /* By those. */
    total offered[STOCKS]; /* By the berths that the search has yet to come to. */
    struct map dead_ends;
};

static struct berth *berth_at(const struct packing *packing)
{
    return &packing->berths[packing->cell / packing->sort_count];
}

static size_t sort_at(const struct packing *packing)
{
    return packing->cell % packing->sort_count;
}

static int64_t room_for(const struct demand *demand, const struct berth *berth)
{
    int64_t room = !*demand->host || text_equal_nocase(demand->host, berth->host) ? INT64_MAX : 0;
    for (int stock = 0; stock < STOCKS; stock++)
        if (demand->amounts[stock])
            room = MIN(room, berth->free[stock] / demand->amounts[stock]);
    return room;
}

/* A negative count unseats. */
static void seat(struct packing *packing, int64_t count)
{
    packing->seated[packing->cell] += count;
    packing->waiting[sort_at(packing)] -= count;
    for (int stock = 0; stock < STOCKS; stock++) {
        int64_t amount = count * packing->sorts[sort_at(packing)].demand.amounts[stock];
        berth_at(packing)->free[stock] -= amount;
        packing->wanted[stock] -= amount;
    }
}

static void offer(struct packing *packing, const struct berth *berth, int sign)
{
    for (int stock = 0; stock < STOCKS; stock++)
        packing->offered[stock] += sign * berth->free[stock];
}

static uint64_t situation(const struct packing *packing)
{
    return hash_bytes(packing->waiting, packing->sort_count * sizeof *packing->waiting) +
           packing->cell;
}

/* Between two berths. */
static bool is_hopeless(const struct packing *packing)
{
    for (int stock = 0; stock < STOCKS; stock++)
        if (packing->wanted[stock] > packing->offered[stock])
            return true;
    return map_get(&packing->dead_ends, situation(packing));
}

static void advance(struct packing *packing)
{
    size_t sort = sort_at(packing);
    if (!sort)
        offer(packing, berth_at(packing), -1);
    seat(packing,
         MIN(packing->waiting[sort], room_for(&packing->sorts[sort].demand, berth_at(packing))));
    packing->cell++;
}

/* Not if it names its host, or takes nothing. */
static bool may_gain_elsewhere(const struct demand *demand)
{
    return !*demand->host && demand->amounts[STOCK_SLOTS];
}

/* Goes back one cell. Returns whether that has another choice, with which it goes on. */
static bool retreat(struct packing *packing)
{
    packing->cell--;
    int64_t seated = packing->seated[packing->cell];
    if (seated && may_gain_elsewhere(&packing->sorts[sort_at(packing)].demand)) {
        seat(packing, -1);
        packing->cell++;
        return true;
    }
    seat(packing, -seated);
    if (!sort_at(packing)) {
        offer(packing, berth_at(packing), 1);
        map_put(&packing->dead_ends, situation(packing), packing);
    }
    return false;
}

/* After the last berth nothing is offered, so only a packing in which nobody waits gets there. */
static bool search(struct packing *packing, size_t cells)
{
    bool advances = true;
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        advances = advances && (sort_at(packing) || !is_hopeless(packing));
        if (packing->cell == (advances ? cells : 0))
            return advances;
        if (advances)
            advance(packing);
        else
            advances = retreat(packing);
    }
    return false;
}

const int64_t *packing_find(struct arena *arena, struct seating *seating, const struct sort *sorts,
                            size_t sort_count)
{
    size_t cells = seating->berth_count * sort_count;
    struct packing packing = {seating->berths, sorts, sort_count,
                              arena_alloc(arena, cells, sizeof(int64_t)),
                              .waiting = arena_alloc(arena, sort_count, sizeof(int64_t))};
    EACH (berth, seating->berths, seating->berth_count)
        offer(&packing, berth, 1);
    EACH (sort, sorts, sort_count) {
        packing.waiting[sort - sorts] = sort->count;
        for (int stock = 0; stock < STOCKS; stock++)
            packing.wanted[stock] += (total)sort->count * sort->demand.amounts[stock];
    }
    bool found = !sort_count || search(&packing, cells);
    map_free(&packing.dead_ends);
    return found ? packing.seated : NULL;
}
