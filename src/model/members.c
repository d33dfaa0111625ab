#include "model/members.h"

struct number_range {
    int64_t low;
    int64_t high;
    size_t digits; /* Of `low` as written: h[001-016] keeps its padding. */
};

/* `*cursor` is at the bracket or comma before the range, and ends at the one after. */
static bool scan_range(const char **cursor, struct number_range *range)
{
    const char *start = ++*cursor;
    if (!text_scan_number(cursor, &range->low))
        return false;
    range->digits = (size_t)(*cursor - start);
    range->high = range->low;
    if (**cursor == '-' && (++*cursor, !text_scan_number(cursor, &range->high)))
        return false;
    return range->low <= range->high && (**cursor == ',' || **cursor == ']');
}

bool member_name_is_valid(const char *name)
{
    const char *cursor = strchr(name, '[');
    if (!cursor)
        return !strchr(name, ']');
    for (struct number_range range; *cursor != ']';)
        if (!scan_range(&cursor, &range))
            return false;
    return !strchr(name, '*') && !strpbrk(cursor + 1, "[]");
}

static bool range_list_matches(const char *pattern, const char *list, const char *name)
{
    size_t stem = (size_t)(list - pattern);
    const char *close = strchr(list, ']');
    if (!close || strncmp(pattern, name, stem) != 0)
        return false;
    const char *rest = name + stem;
    int64_t number;
    if (!text_scan_number(&rest, &number) || !text_equal(rest, close + 1))
        return false;
    size_t digits = (size_t)(rest - name) - stem;
    for (struct number_range range; *list != ']' && scan_range(&list, &range);) {
        bool padded_alike = digits == range.digits || (digits > range.digits && name[stem] != '0');
        if (number >= range.low && number <= range.high && padded_alike)
            return true;
    }
    return false;
}

struct strings member_name_expand(struct arena *arena, const char *name, size_t most)
{
    struct strings names = {0};
    const char *list = strchr(name, '[');
    const char *close = list ? strchr(list, ']') : NULL;
    const char *cursor = list;
    for (struct number_range range; close && *cursor != ']' && scan_range(&cursor, &range);) {
        if ((uint64_t)(range.high - range.low) >= most - names.count)
            return (struct strings){0};
        for (int64_t step = 0; step <= range.high - range.low; step++)
            strings_add(arena, &names,
                        arena_printf(arena, "%.*s%0*ld%s", (int)(list - name), name,
                                     (int)range.digits, range.low + step, close + 1));
    }
    return names;
}

bool member_name_is_pattern(const char *name)
{
    return strpbrk(name, "*[") != NULL;
}

bool subject_matches(const struct subject *subject, const char *name)
{
    const char *list = strchr(name, '[');
    if (list)
        return range_list_matches(name, list, subject->name);
    return text_glob(name, subject->name) || strings_contain(subject->groups, name);
}

int members_preference(const struct members *members, const struct subject *subject)
{
    int named = NOT_A_MEMBER;
    int unnamed = NOT_A_MEMBER;
    bool includes_any = false;
    EACH (member, members->items, members->count) {
        includes_any |= !member->excluded;
        if (member->kind == MEMBER_NAME && !subject_matches(subject, member->name))
            continue;
        if (member->excluded)
            return NOT_A_MEMBER;
        int *best = member->kind == MEMBER_NAME ? &named : &unnamed;
        *best = MAX(*best, member->preference);
    }
    if (!includes_any)
        return 0;
    return named != NOT_A_MEMBER ? named : unnamed;
}

bool members_hold(const struct members *members, const struct subject *subject)
{
    return members_preference(members, subject) != NOT_A_MEMBER;
}

struct subject subject_create(struct arena *arena, const char *name, struct strings known_groups,
                              const struct groups *groups)
{
    struct subject subject = {.name = name};
    EACH (known, known_groups.items, known_groups.count)
        if (!groups_find(groups, *known))
            strings_add(arena, &subject.groups, *known);
    EACH (group, groups->items, groups->count) {
        /* A group may share its name with a known one, and take that one in by naming it. */
        struct subject within = subject;
        if (strings_contain(known_groups, group->name))
            strings_add(arena, &within.groups, group->name);
        if (members_hold(&group->members, &within))
            strings_add(arena, &subject.groups, group->name);
    }
    return subject;
}

const struct member_group *groups_find(const struct groups *groups, const char *name)
{
    EACH (group, groups->items, groups->count)
        if (text_equal(group->name, name))
            return group;
    return NULL;
}

bool path_is_valid(const char *path)
{
    enum {
        PATH_MAX_BYTES = 512
    };
    for (const char *at = path; *at; at++)
        if ((unsigned char)*at <= ' ' || strchr("*[]\x7f", *at) ||
            (*at == '/' && (at[1] == '/' || !at[1])))
            return false;
    return *path == '/' && strlen(path) <= PATH_MAX_BYTES;
}

bool path_is_within(const char *path, const char *top)
{
    return text_starts(path, top) && (!path[strlen(top)] || path[strlen(top)] == '/');
}
