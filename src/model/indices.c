#include "model/indices.h"

#include "base/text.h"
#include "base/vec.h"

/* A few bytes of ranges that weave through each other can stand for millions of indices. */
enum {
    MOST_WOVEN = 100000
};

static uint32_t range_size(const struct index_range *range)
{
    return (range->last - range->first) / range->step + 1;
}

uint32_t indices_count(const struct indices *set)
{
    if (!set->range_count)
        return 1;
    const struct index_range *top = &set->ranges[set->range_count - 1];
    return top->position + range_size(top);
}

bool indices_add(struct arena *arena, struct indices *set, struct index_range range)
{
    uint32_t floor = set->range_count ? set->ranges[set->range_count - 1].last : 0;
    if (range.first <= floor || range.last < range.first || range.last > INDEX_MAX || !range.step)
        return false;
    range.last -= (range.last - range.first) % range.step;
    range.position = set->range_count ? indices_count(set) : 0;
    if (range.position + range_size(&range) > INDICES_MAX_COUNT)
        return false;
    ARENA_PUSH(arena, set->ranges, set->range_count, range);
    return true;
}

static bool scan_field(const char **cursor, char lead, int64_t *value)
{
    *cursor = text_skip_blanks(*cursor);
    if (**cursor != lead)
        return true;
    *cursor = text_skip_blanks(*cursor + 1);
    return text_scan_number(cursor, value);
}

static enum indices_problem parse_range(const char *text, struct index_range *range)
{
    int64_t first;
    int64_t step = 1;
    text = text_skip_blanks(text);
    if (!text_scan_number(&text, &first))
        return INDICES_MALFORMED;
    int64_t last = first;
    if (!scan_field(&text, '-', &last) || !scan_field(&text, ':', &step) ||
        *text_skip_blanks(text) || first < 1 || last < first || step < 1)
        return INDICES_MALFORMED;
    if (last > INDEX_MAX || step > INDEX_MAX)
        return INDICES_TOO_MANY;
    *range = (struct index_range){(uint32_t)first, (uint32_t)last, (uint32_t)step, 0};
    range->last -= (range->last - range->first) % range->step;
    return INDICES_OK;
}

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const struct index_range *)a)->first, ((const struct index_range *)b)->first);
}

static int compare_indices(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* For ranges that weave through each other, such as "1-9:2,2-10:2". */
static bool add_one_by_one(struct arena *arena, const struct indices *written, struct indices *set)
{
    VEC(uint32_t) all = {0};
    EACH (range, written->ranges, written->range_count)
        for (uint32_t i = 0; i < range_size(range); i++)
            VEC_PUSH(all, range->first + i * range->step);
    VEC_SORT(all, compare_indices);
    bool distinct = true;
    for (size_t first = 0, last = 0; distinct && first < all.count; first = ++last) {
        uint32_t step = first + 1 < all.count ? all.items[first + 1] - all.items[first] : 1;
        while (last + 1 < all.count && all.items[last + 1] - all.items[last] == step)
            last++;
        distinct = indices_add(arena, set,
                               (struct index_range){all.items[first], all.items[last], step, 0});
    }
    VEC_FREE(all);
    return distinct;
}

enum indices_problem indices_parse(struct arena *arena, const char *text, struct indices *set)
{
    struct indices written = {0};
    uint64_t total = 0;
    for (char *rest = arena_string(arena, text); rest;) {
        struct index_range range;
        enum indices_problem problem = parse_range(strsep(&rest, ","), &range);
        if (problem)
            return problem;
        total += range_size(&range);
        ARENA_PUSH(arena, written.ranges, written.range_count, range);
    }
    if (total > INDICES_MAX_COUNT)
        return INDICES_TOO_MANY;
    sort_items(written.ranges, written.range_count, sizeof *written.ranges, compare_ranges);
    *set = (struct indices){0};
    EACH (range, written.ranges, written.range_count) {
        if (indices_add(arena, set, *range))
            continue;
        if (indices_position(set, range->first) != NO_POSITION)
            return INDICES_REPEATED;
        if (total > MOST_WOVEN)
            return INDICES_TOO_MANY;
        *set = (struct indices){0};
        return add_one_by_one(arena, &written, set) ? INDICES_OK : INDICES_REPEATED;
    }
    return INDICES_OK;
}

/* The last range whose position, or first index, is at most `value`; or the first range. */
static const struct index_range *search(const struct indices *set, bool by_position, uint32_t value)
{
    size_t low = 0;
    for (size_t high = set->range_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        const struct index_range *range = &set->ranges[middle];
        if ((by_position ? range->position : range->first) <= value)
            low = middle;
        else
            high = middle;
    }
    return &set->ranges[low];
}

const struct index_range *indices_range_at(const struct indices *set, uint32_t position)
{
    return search(set, true, position);
}

uint32_t indices_at(const struct indices *set, uint32_t position)
{
    if (!set->range_count)
        return 0;
    const struct index_range *range = indices_range_at(set, position);
    return range->first + (position - range->position) * range->step;
}

uint32_t indices_position(const struct indices *set, uint32_t index)
{
    if (!set->range_count)
        return NO_POSITION;
    const struct index_range *range = search(set, false, index);
    if (index < range->first || index > range->last || (index - range->first) % range->step)
        return NO_POSITION;
    return range->position + (index - range->first) / range->step;
}
