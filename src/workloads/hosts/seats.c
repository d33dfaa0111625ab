/* seats.c - which replica runs where. The job is told only its sums on each host, so this finds a
 * way in which the replicas add up to those. */
#include "base/os/files.h"
#include "base/units.h"
#include "model/resource.h"
#include "workloads/hosts/packing.h"

#define HOST_FILE_MAX_BYTES (64 * MIB)

struct need {
    size_t ordinal;
    struct demand demand;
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
                berth->free[stock] += MIN(amount, INT64_MAX - berth->free[stock]);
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

static struct need *sorted_needs(struct arena *arena, const struct workload *workload)
{
    struct need *needs = arena_alloc(arena, workload->size, sizeof *needs);
    EACH (crew, workload->crews, workload->crew_count) {
        struct demand demand = demand_of(workload, crew);
        for (size_t ordinal = crew->first; ordinal < crew->first + (size_t)crew->size; ordinal++)
            needs[ordinal] = (struct need){ordinal, demand};
    }
    qsort(needs, workload->size, sizeof *needs, compare_needs);
    return needs;
}

static void give_seat(struct seating *seating, struct berth *berth, const struct need *need)
{
    seating->seats[need->ordinal] = (struct seat){berth, berth->gpus_given};
    berth->gpus_given += need->demand.amounts[STOCK_GPUS];
}

static bool seat_all(struct arena *arena, struct seating *seating, const struct need *needs,
                     size_t count)
{
    struct sort *sorts = NULL;
    size_t sort_count = 0;
    EACH (need, needs, count) {
        if (!sort_count || compare_demands(&need->demand, &sorts[sort_count - 1].demand))
            ARENA_PUSH(arena, sorts, sort_count, (struct sort){need->demand});
        sorts[sort_count - 1].count++;
    }
    const int64_t *seated = packing_find(arena, seating, sorts, sort_count);
    for (size_t sort = 0; seated && sort < sort_count; sort++)
        for (size_t berth = 0; berth < seating->berth_count; berth++)
            for (int64_t left = seated[berth * sort_count + sort]; left; left--)
                give_seat(seating, &seating->berths[berth], needs++);
    return seated;
}

bool seats_assign(struct arena *arena, const struct workload *workload, struct seating *seating,
                  struct error *err)
{
    *seating = (struct seating){.seats = arena_alloc(arena, workload->size, sizeof(struct seat))};
    if (!read_slots(arena, seating, err))
        return false;
    read_holdings(arena, seating);
    return seat_all(arena, seating, sorted_needs(arena, workload), workload->size) ||
           FAIL(err, "found no way to fit the replicas into what the job was given");
}
