/* seats.c - which replica runs where. The job is told only its sums on each host, so this finds a
 * way in which the replicas add up to those. */
#include "base/os/files.h"
#include "base/units.h"
#include "model/resource.h"
#include "workloads/hosts/hosts.h"

#define HOST_FILE_MAX_BYTES (64 * MIB)

enum {
    MOST_STEPS = 100000000,
};

struct need {
    size_t ordinal;
    struct demand demand;
    size_t berth; /* Where it sits, or is to be tried next. */
};

static struct berth *find_berth(const struct seating *seating, const char *host)
{
    for (size_t i = seating->berth_count; i--;)
        if (text_equal(seating->berths[i].host, host))
            return &seating->berths[i];
    return NULL;
}

static bool read_slots(struct arena *arena, struct seating *seating, struct error *err)
{
    struct buffer text = {0};
    bool read = file_read(text_or(getenv("LSB_DJOB_HOSTFILE"), ""), HOST_FILE_MAX_BYTES, &text) ||
                FAIL(err, "cannot read $LSB_DJOB_HOSTFILE: %m");
    struct strings slots = text_split(arena, buffer_finish(&text, arena), BLANKS);
    EACH (host, slots.items, slots.count) {
        if (!find_berth(seating, *host))
            ARENA_PUSH(arena, seating->berths, seating->berth_count, (struct berth){*host});
        find_berth(seating, *host)->free[STOCK_SLOTS]++;
    }
    return read && (seating->berth_count || FAIL(err, "the job has no hosts"));
}

/* A job of one term is not told these, and its slots say all. */
static void read_holdings(struct arena *arena, struct seating *seating)
{
    const char *const names[STOCKS] = {[STOCK_MEMORY] = RESOURCE_NAME(RESOURCE_MEMORY),
                                       [STOCK_GPUS] = RESOURCE_NAME(RESOURCE_GPUS)};
    struct strings words = text_split(arena, text_or(getenv("SLUICE_HOLDINGS"), ""), " ");
    for (enum stock stock = STOCK_MEMORY; stock < STOCKS; stock++) {
        EACH (berth, seating->berths, seating->berth_count)
            berth->free[stock] = words.count ? 0 : INT64_MAX;
        for (size_t i = 0; i + 2 < words.count; i += 3) {
            struct berth *berth = find_berth(seating, words.items[i]);
            int64_t amount;
            if (berth && text_equal(words.items[i + 1], names[stock]) &&
                text_to_integer(words.items[i + 2], 0, INT64_MAX, &amount))
                berth->free[stock] += amount;
        }
    }
}

/* Those that are hardest to seat come first. */
static int compare_demands(const struct demand *a, const struct demand *b)
{
    int order = strcmp(b->host, a->host);
    for (int stock = STOCKS; !order && stock--;)
        order = COMPARE(b->amounts[stock], a->amounts[stock]);
    return order;
}

static int compare_needs(const void *left, const void *right)
{
    const struct need *a = left;
    const struct need *b = right;
    int order = compare_demands(&a->demand, &b->demand);
    return order ? order : COMPARE(a->ordinal, b->ordinal);
}

static bool fits(const struct demand *demand, const struct berth *berth)
{
    for (int stock = 0; stock < STOCKS; stock++)
        if (demand->amounts[stock] > berth->free[stock])
            return false;
    return !*demand->host || text_equal_nocase(demand->host, berth->host);
}

static void charge(const struct need *need, struct seating *seating, int sign)
{
    for (int stock = 0; stock < STOCKS; stock++)
        seating->berths[need->berth].free[stock] -= sign * need->demand.amounts[stock];
}

/* Backtracks. Like replicas keep to the order of the hosts, so no arrangement is tried twice. */
static bool search(struct need *needs, size_t count, struct seating *seating)
{
    size_t next = 0;
    for (int steps = 0; next < count && steps < MOST_STEPS; steps++) {
        struct need *need = &needs[next];
        if (need->berth == seating->berth_count) {
            if (!next)
                return false;
            charge(&needs[--next], seating, -1);
            needs[next].berth++;
        } else if (!fits(&need->demand, &seating->berths[need->berth])) {
            need->berth++;
        } else {
            charge(need, seating, 1);
            if (++next < count)
                need[1].berth = compare_demands(&need->demand, &need[1].demand) ? 0 : need->berth;
        }
    }
    return next == count;
}

bool seats_assign(struct arena *arena, const struct workload *workload, struct seating *seating,
                  struct error *err)
{
    struct need *needs = arena_alloc(arena, workload->size, sizeof *needs);
    *seating = (struct seating){.seats = arena_alloc(arena, workload->size, sizeof(struct seat))};
    if (!read_slots(arena, seating, err))
        return false;
    read_holdings(arena, seating);
    EACH (crew, workload->crews, workload->crew_count) {
        struct demand demand = demand_of(workload, crew);
        for (size_t ordinal = crew->first; ordinal < crew->first + (size_t)crew->size; ordinal++)
            needs[ordinal] = (struct need){ordinal, demand};
    }
    qsort(needs, workload->size, sizeof *needs, compare_needs);
    if (!search(needs, workload->size, seating))
        return FAIL(err, "found no way to fit the replicas into what the job was given");
    EACH (need, needs, workload->size) {
        struct berth *berth = &seating->berths[need->berth];
        seating->seats[need->ordinal] = (struct seat){berth, berth->gpus_given};
        berth->gpus_given += need->demand.amounts[STOCK_GPUS];
    }
    return true;
}
