#include "engine/order/line.h"

enum {
    WIDEST = 64
};

static struct line_entry *entries_of(const struct line *line)
{
    return line->entries ? line->entries + line->gone : NULL;
}

static void widen(struct line_entry *summary, const struct line_entry *entry)
{
    summary->least = needs_least(summary->least, entry->least);
    summary->most.memory_bytes = MAX(summary->most.memory_bytes, entry->most.memory_bytes);
    summary->most.duration_ms = MAX(summary->most.duration_ms, entry->most.duration_ms);
}

static struct line_entry summarise(struct line *part)
{
    struct line_entry summary = *entries_of(part);
    EACH (entry, entries_of(part), part->count)
        widen(&summary, entry);
    summary.part = part;
    return summary;
}

static void relocate(struct line *line, uint32_t capacity)
{
    struct line_entry *entries = xrealloc(NULL, capacity, sizeof *entries);
    if (line->count)
        memcpy(entries, entries_of(line), line->count * sizeof *entries);
    free(line->entries);
    line->entries = entries;
    line->gone = 0;
    line->capacity = capacity;
}

static void insert_at(struct line *line, size_t at, const struct line_entry *entry)
{
    if (line->gone + line->count == line->capacity)
        relocate(line, line->count + line->count / 2 + 2);
    struct line_entry *entries = entries_of(line);
    if (at < line->count)
        memmove(&entries[at + 1], &entries[at], (line->count - at) * sizeof *entries);
    else
        line->last = entry->rank;
    entries[at] = *entry;
    line->count++;
}

static void remove_at(struct line *line, size_t at)
{
    struct line_entry *entries = entries_of(line);
    memmove(&entries[1], &entries[0], at * sizeof *entries);
    line->gone++;
    if (--line->count)
        return;
    free(line->entries);
    *line = (struct line){0};
}

/* Most members join at the back and leave from the front, so those are looked at first. */
static size_t count_up_to(const struct line *line, struct rank rank)
{
    const struct line_entry *entries = entries_of(line);
    if (!rank_precedes(rank, line->last))
        return line->count;
    size_t count = 0;
    while (count < line->count && !rank_precedes(rank, entries[count].rank))
        count++;
    return count;
}

/* Moves the entries from `from` on into a part of their own. */
static struct line_entry split(struct line *line, uint32_t from)
{
    struct line *part = xcalloc(1, sizeof *part);
    part->height = line->height;
    part->last = line->last;
    relocate(part, line->count - from);
    part->count = part->capacity;
    memcpy(part->entries, entries_of(line) + from, part->count * sizeof *part->entries);
    line->count = from;
    line->last = part->entries->rank;
    return summarise(part);
}

static void insert(struct line *line, const struct line_entry *entry)
{
    size_t before = count_up_to(line, entry->rank);
    if (!line->height) {
        insert_at(line, before, entry);
        return;
    }
    size_t at = before ? before - 1 : 0;
    struct line_entry *summary = &entries_of(line)[at];
    struct line *part = summary->part;
    if (!before)
        summary->rank = entry->rank;
    widen(summary, entry);
    insert(part, entry);
    if (part->count <= WIDEST)
        return;
    struct line_entry rest = split(part, WIDEST / 2);
    insert_at(line, at + 1, &rest);
}

void line_add(struct line *line, struct line_member *member)
{
    insert(line, &(struct line_entry){member->rank, member->needs, member->needs, {member}});
    if (line->count <= WIDEST)
        return;
    struct line_entry back = split(line, WIDEST / 2);
    struct line_entry front = split(line, 0);
    line->height++;
    insert_at(line, 0, &front);
    insert_at(line, 1, &back);
}

void line_remove(struct line *line, const struct line_member *member)
{
    size_t before = count_up_to(line, member->rank);
    INVARIANT(before);
    struct line_entry *entry = &entries_of(line)[before - 1];
    if (line->height) {
        line_remove(entry->part, member);
        if (entry->part->count)
            return;
        free(entry->part);
    } else {
        INVARIANT(entry->member == member);
    }
    remove_at(line, before - 1);
}

static bool all_filtered(const struct line_filter *filter, const struct line_entry *entry)
{
    return needs_reach(entry->least, filter->floors, filter->floor_count) ||
           (filter->exactly && needs_equal(entry->least, *filter->exactly) &&
            needs_equal(entry->least, entry->most));
}

const struct line_entry *line_first(struct line *line, const struct line_filter *filter)
{
    size_t passed = filter->through ? count_up_to(line, *filter->through) : 0;
    for (size_t i = line->height && passed ? passed - 1 : passed; i < line->count; i++) {
        struct line_entry *entry = &entries_of(line)[i];
        if (all_filtered(filter, entry))
            continue;
        if (!line->height)
            return entry;
        const struct line_entry *found = line_first(entry->part, filter);
        if (found)
            return found;
        /* Members that have left may have been what made this part look promising. */
        *entry = summarise(entry->part);
        if (rank_precedes(line->last, entry->rank))
            line->last = entry->rank;
    }
    return NULL;
}
