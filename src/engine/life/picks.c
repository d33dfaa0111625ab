/* picks.c - the numbered units that attempts hold, and where two attempts hold the same. */
#include "engine/supply/supply.h"

void run_keep_picks(struct engine *engine, struct run *run, const struct pick *picks, size_t count)
{
    size_t units = 0;
    EACH (pick, picks, count)
        units += pick->count;
    run->picks = xcalloc(1, sizeof *run->picks + count * sizeof *picks + units * sizeof(uint32_t));
    uint32_t *next = (uint32_t *)&run->picks->items[count];
    EACH (pick, picks, count) {
        struct pick copy = *pick;
        copy.resource = engine_name(engine, pick->resource);
        copy.variable = engine_name(engine, text_or(pick->variable, NULL));
        copy.units = memcpy(next, pick->units, pick->count * sizeof *next);
        next += pick->count;
        run->picks->items[run->picks->count++] = copy;
    }
}

const struct pool *host_pool_of_units(const struct host *host, const char *resource)
{
    EACH (pool, host->device_pools, host->device_pool_count)
        if (text_equal((*pool)->resource->name, resource))
            return *pool;
    return host->pools[RESOURCE_SLOTS];
}

void picks_mark(const struct pick *picks, size_t count, const struct host *host,
                const char *resource, struct bits *units)
{
    EACH (pick, picks, count)
        if (pick->host == host && text_equal(pick_resource(pick), resource))
            EACH (unit, pick->units, pick->held)
                bits_put(units, *unit, true);
}

static bool overlaps(const struct pick *pick, const struct run *other)
{
    struct bits held = {0};
    bool found = false;
    picks_mark(other->picks->items, other->picks->count, pick->host, pick_resource(pick), &held);
    EACH (unit, pick->units, pick->held)
        found |= bits_has(&held, *unit);
    bits_free(&held);
    return found;
}

struct clash run_find_clash(const struct run *run, clash_test *is_in_way)
{
    EACH (pick, run->picks->items, run->picks->count) {
        const struct pool *pool = host_pool_of_units(pick->host, pick->resource);
        VEC_EACH (tenant, pick->host->pools[RESOURCE_SLOTS]->tenants) {
            const struct run *other = tenant->run;
            if (other != run && other->picks && is_in_way(pool, other, run) &&
                overlaps(pick, other))
                return (struct clash){pick, other};
        }
    }
    return (struct clash){0};
}
