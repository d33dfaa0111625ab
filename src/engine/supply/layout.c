/* layout.c - a host's processors and devices, in the form in which they are chosen from. */
#include "engine/supply/supply.h"

const struct attribute *host_attribute(const struct host *host, const char *resource)
{
    EACH (attribute, host->reported, host->reported_count)
        if (text_equal(attribute->resource, resource))
            return attribute;
    return NULL;
}

struct unit *host_units(const struct host *host, const char *resource, size_t count,
                        struct arena *arena)
{
    const struct attribute *reported = host_attribute(host, resource);
    if (reported && reported->unit_count >= count)
        return arena_copy(arena, reported->units, count * sizeof *reported->units);
    struct unit *units = arena_alloc(arena, count, sizeof *units);
    for (uint32_t i = 0; i < count; i++)
        units[i] = (struct unit){i, .core = i};
    return units;
}

static int compare_places(const void *a, const void *b)
{
    const struct unit *first = a;
    const struct unit *second = b;
    const int orders[] = {
        COMPARE(first->numa, second->numa),
        COMPARE(first->socket, second->socket),
        COMPARE(first->core, second->core),
        COMPARE(first->index, second->index),
    };
    return first_difference(orders, ARRAY_LEN(orders));
}

static uint32_t name_in(const struct unit *unit, enum grain grain)
{
    const uint32_t names[GRAINS] = {0, unit->index, unit->core, unit->socket, unit->numa};
    return names[grain];
}

/* Numbers the blocks of one grain from 0, in the order in which they are first met. */
static void number_blocks(struct layout *layout, const struct unit *units, enum grain grain)
{
    struct map first_by_name = {0};
    for (size_t i = 0; i < layout->count; i++) {
        uint64_t key = (uint64_t)name_in(&units[i], grain) + 1;
        const struct thread *first = map_get(&first_by_name, key);
        if (!first)
            map_put(&first_by_name, key, &layout->threads[i]);
        layout->threads[i].block[grain] =
            first ? first->block[grain] : (uint16_t)layout->blocks[grain]++;
    }
    map_free(&first_by_name);
}

const struct layout *host_layout(struct host *host)
{
    if (host->layout)
        return host->layout;
    const struct attribute *reported = host_attribute(host, RESOURCE_NAME(RESOURCE_CPUS));
    double stated = MIN(host->values[RESOURCE_CPUS].number, UNITS_MAX);
    size_t count =
        reported && reported->unit_count ? reported->unit_count : (size_t)(stated > 0 ? stated : 0);
    struct arena passing = {0};
    struct unit *units = host_units(host, RESOURCE_NAME(RESOURCE_CPUS), count, &passing);
    sort_items(units, count, sizeof *units, compare_places);
    struct layout *layout = xcalloc(1, sizeof *layout + count * sizeof *layout->threads);
    layout->count = count;
    for (size_t i = 0; i < count; i++)
        layout->threads[i] = (struct thread){units[i].index, units[i].numa};
    for (enum grain grain = GRAIN_THREAD; grain < GRAINS; grain++)
        number_blocks(layout, units, grain);
    arena_free(&passing);
    host->layout = layout;
    return layout;
}

void host_forget_layout(struct host *host)
{
    free(host->layout);
    host->layout = NULL;
}
