#include "lsf/syntax/requirement.h"

#include "base/units.h"
#include "lsf/syntax/locality.h"
#include "lsf/syntax/placing.h"
#include "lsf/syntax/select.h"
#include "lsf/syntax/values.h"

#include <ctype.h>

struct reading {
    struct arena *arena;
    int64_t unit;
    struct requirement *requirement;
    struct error *err;
    struct task_group *group;
    bool in_braces; /* In one term of a compound requirement. */
};

static bool note_unsupported(const struct reading *reading, const char *part)
{
    if (!reading->requirement->unsupported)
        reading->requirement->unsupported = part;
    return true;
}

static bool read_select(const struct reading *reading, char *body)
{
    struct predicate *all =
        reading->in_braces ? &reading->group->predicate : &reading->requirement->request.predicate;
    struct predicate one;
    if (!lsf_parse_select(reading->arena, body, reading->unit, &one, reading->err))
        return false;
    size_t *copied_bytes = &reading->requirement->copied_bytes;
    *copied_bytes += all->term_count * sizeof *all->terms + strlen(text_or(all->text, ""));
    if (*copied_bytes > REQUIREMENT_MAX_COPIED_BYTES)
        return FAIL(reading->err, "There are too many select[] sections, or too long ones");
    *all = predicate_both(reading->arena, all, &one);
    return true;
}

static bool read_order(const struct reading *reading, char *body)
{
    struct request *request = &reading->requirement->request;
    struct strings words = text_split(reading->arena, body, ":" BLANKS);
    request->order = NULL;
    request->order_count = 0;
    EACH (word, words.items, words.count) {
        /* A leading ! asks for the order to be renewed after each job, as it always is here. */
        const char *name = *word + (**word == '!');
        bool reversed = *name == '-';
        const char *stock = lsf_capacity_resource(name + reversed);
        if (name[reversed])
            ARENA_PUSH(reading->arena, request->order, request->order_count,
                       (struct host_order){text_or(stock, lsf_resource_name(name + reversed)),
                                           reversed, stock != NULL});
    }
    return true;
}

/* Splits "name = value" in place. The value is empty if there is none. */
static char *split_pair(char *item, char **value)
{
    *value = item;
    char *name = text_trim(strsep(value, "="));
    *value = *value ? text_trim(*value) : name + strlen(name);
    return name;
}

static bool take_scope(char *value, enum amount_scope *scope)
{
    static const char *const suffixes[AMOUNT_SCOPES] = {
        [SCOPE_PER_POOL] = "job", [SCOPE_PER_HOST] = "host", [SCOPE_PER_TASK] = "task"};
    char *slash = strchr(value, '/');
    if (!slash)
        return true;
    *slash = '\0';
    for (*scope = SCOPE_PER_POOL; *scope < AMOUNT_SCOPES; ++*scope)
        if (text_equal_nocase(slash + 1, suffixes[*scope]))
            return true;
    return false;
}

/* Takes duration= and decay= out of the items, and into `model`. */
static bool take_lapse(const struct reading *reading, struct strings *items, struct amount *model)
{
    static const int64_t units[] = {
        ['s'] = SECOND_MS, ['m'] = MINUTE_MS, ['h'] = HOUR_MS, [0] = MINUTE_MS};
    size_t kept = 0;
    EACH (item, items->items, items->count) {
        char *value;
        const char *name = split_pair(arena_string(reading->arena, *item), &value);
        const char *rest = value;
        double number = 0;
        bool valid = units_scan_decimal(&rest, &number) && number <= INT32_MAX;
        if (text_equal(name, "decay") && valid && !*rest)
            model->decays = number == 1;
        else if (text_equal(name, "duration") && valid && strchr("smh", *rest) &&
                 (!*rest || !rest[1]))
            model->duration_ms = (int64_t)(number * (double)units[(size_t)*rest]);
        else if (text_equal(name, "decay") || text_equal(name, "duration"))
            return FAIL(
                reading->err,
                "expected decay=0, decay=1 or a duration such as 90s, 10 or 2h, but found \"%s\"",
                value);
        else
            items->items[kept++] = *item;
    }
    items->count = kept;
    return true;
}

static bool read_amount(const struct reading *reading, char *item, struct amount amount)
{
    struct task_group *group = reading->group;
    char *value;
    amount.name = lsf_resource_name(split_pair(item, &value));
    int64_t unit = lsf_resource_unit(amount.name, reading->unit);
    if (!*amount.name || !take_scope(value, &amount.scope) ||
        !lsf_parse_quantity(value, unit, &amount.quantity))
        return FAIL(reading->err, "expected %s=%s, but found \"%s\"", text_or(amount.name, "name"),
                    unit > 1 ? "size" : "whole number", value);
    struct amount *earlier = (struct amount *)group_amount(group, amount.name);
    if (earlier)
        *earlier = amount;
    else
        ARENA_PUSH(reading->arena, group->amounts, group->amount_count, amount);
    return group->amount_count <= REQUEST_MAX_AMOUNTS ||
           FAIL(reading->err, "more than %d resources", REQUEST_MAX_AMOUNTS);
}

static bool read_rusage(const struct reading *reading, char *body)
{
    struct strings lists = text_split(reading->arena, text_trim(body), ",");
    EACH (list, lists.items, lists.count) {
        struct strings items = text_split(reading->arena, *list, ":");
        struct amount model = {0};
        if (!take_lapse(reading, &items, &model))
            return false;
        EACH (item, items.items, items.count)
            if (!read_amount(reading, *item, model))
                return false;
    }
    return true;
}

static bool read_tiling(const struct reading *reading, char *item)
{
    struct task_group *group = reading->group;
    struct tiling tiling = {text_trim(strsep(&item, ":"))};
    if (!item || !*tiling.kind ||
        !text_to_integer(text_trim(item), 1, REQUEST_MAX_TASKS, &tiling.tile))
        return FAIL(reading->err, "expected a type or model and a number, as in ptile='!',big:8");
    EACH (earlier, group->tilings, group->tiling_count)
        if (text_equal(earlier->kind, tiling.kind))
            return FAIL(reading->err, "%s may stand only once", tiling.kind);
    ARENA_PUSH(reading->arena, group->tilings, group->tiling_count, tiling);
    return group->tiling_count <= REQUEST_MAX_TILINGS ||
           FAIL(reading->err, "more than %d types or models", REQUEST_MAX_TILINGS);
}

/* "'!',big:8,small:2". Leaves in `*value` what holds for other hosts. */
static bool take_tilings(const struct reading *reading, char **value)
{
    char *rest = *value;
    bool has_usual = rest[strcspn(rest, ",:")] == ',';
    *value = has_usual ? text_trim(strsep(&rest, ",")) : arena_string(reading->arena, "1");
    while (rest)
        if (!read_tiling(reading, strsep(&rest, ",")))
            return false;
    return true;
}

static bool read_span(const struct reading *reading, char *body)
{
    static const struct {
        const char *name;
        const char *value; /* NULL: a number of tasks. */
        enum spread spread;
    } forms[] = {
        {"hosts", "1", SPREAD_ONE_HOST}, {"hosts", "-1", SPREAD_ANY},
        {"ptile", NULL, SPREAD_TILED},   {"block", NULL, SPREAD_BLOCKED},
        {"stripe", "", SPREAD_STRIPED},  {"stripe", NULL, SPREAD_STRIPED},
        {"ptile", "!", SPREAD_FILLED},
    };
    struct task_group *group = reading->group;
    char *value;
    const char *name = split_pair(body, &value);
    group->tilings = NULL;
    group->tiling_count = 0;
    value = lsf_unquote(value);
    if (text_equal(name, "ptile") && strchr(value, ':') && !take_tilings(reading, &value))
        return false;
    value = lsf_unquote(value);
    EACH (form, forms, ARRAY_LEN(forms)) {
        group->tile = 0;
        group->spread = form->spread;
        if (text_equal(name, form->name) &&
            (form->value ? text_equal(value, form->value)
                         : text_to_integer(value, 1, REQUEST_MAX_TASKS, &group->tile)))
            return true;
    }
    return FAIL(reading->err,
                "expected hosts=1, hosts=-1, ptile=N, ptile='!', block=N or stripe[=N]");
}

static bool read_same(const struct reading *reading, char *body)
{
    struct strings *same = &reading->requirement->request.same;
    struct strings words = text_split(reading->arena, body, ":" BLANKS);
    EACH (word, words.items, words.count) {
        if (!strings_contain(*same, lsf_resource_name(*word)))
            strings_add(reading->arena, same, lsf_resource_name(*word));
        if (same->count > REQUEST_MAX_AMOUNTS)
            return FAIL(reading->err, "more than %d resources", REQUEST_MAX_AMOUNTS);
    }
    return words.count || FAIL(reading->err, "expected a resource");
}

static bool read_near(const struct reading *reading, char *body)
{
    int64_t term;
    if (!text_to_integer(text_trim(body), 1, reading->group - reading->requirement->request.groups,
                         &term))
        return FAIL(reading->err, "expected the number of an earlier term, as in "
                                  "1*{...} + 4*{near[1]}");
    reading->group->near = (uint32_t)term;
    return true;
}

static bool read_affinity(const struct reading *reading, char *body)
{
    struct requirement *requirement = reading->requirement;
    const char *part = NULL;
    if (!lsf_parse_affinity(reading->arena, text_trim(body), &reading->group->affinity,
                            &requirement->request.numa_policy, &part, reading->err))
        return false;
    return !part ||
           note_unsupported(reading, arena_printf(reading->arena, "%s in affinity[]", part));
}

static bool read_cu(const struct reading *reading, char *body)
{
    return lsf_parse_locality(reading->arena, text_trim(body),
                              &reading->requirement->request.locality, reading->err);
}

static const struct section {
    const char *name;
    bool (*read)(const struct reading *reading, char *body);
    bool of_whole_job; /* In a compound requirement it follows the last term. */
} sections[] = {
    {"select", read_select}, {"order", read_order, true}, {"rusage", read_rusage},
    {"span", read_span},     {"same", read_same, true},   {"near", read_near},
    {"cu", read_cu, true},   {"affinity", read_affinity},
};

/* The section whose name and bracket begin `text`, or NULL. */
static const struct section *section_at(const char *text)
{
    EACH (section, sections, ARRAY_LEN(sections))
        if (strncasecmp(text, section->name, strlen(section->name)) == 0 &&
            *text_skip_blanks(text + strlen(section->name)) == '[')
            return section;
    return NULL;
}

static bool read_section(const struct reading *reading, const struct section *section, char *body,
                         unsigned *seen)
{
    unsigned bit = 1U << (section - sections);
    if (*seen & bit)
        return FAIL(reading->err, "Error near \"%s\" : duplicate section", section->name);
    *seen |= bit;
    if (reading->in_braces && section->of_whole_job)
        return note_unsupported(reading,
                                arena_printf(reading->arena, "%s[] inside { }", section->name));
    if (reading->requirement->compound && !reading->in_braces && !section->of_whole_job)
        return FAIL(reading->err,
                    "Error near \"%s\" : only order[], same[] and cu[] may follow the last }",
                    section->name);
    return section->read(reading, body) ||
           FAIL(reading->err, "Error in %s section: %s", section->name, reading->err->text);
}

/* Text before the first section is a selection. Returns where the sections begin, or NULL. */
static char *read_leading_selection(const struct reading *reading, char *text, unsigned *seen)
{
    char *end = text;
    while (*end && !(section_at(end) &&
                     (end == text || (!isalnum((unsigned char)end[-1]) && end[-1] != '_'))))
        end++;
    char *body = arena_copy(reading->arena, text, (size_t)(end - text));
    if (*body && !read_section(reading, &sections[0], body, seen))
        return NULL;
    return end;
}

static bool read_sections(const struct reading *reading, char *text)
{
    unsigned seen = 0;
    char *rest = read_leading_selection(reading, text_trim(text), &seen);
    while (rest && *rest) {
        const struct section *section = section_at(rest);
        if (!section)
            return FAIL(reading->err,
                        "Error near \"%.20s\" : expected a section such as rusage[...]", rest);
        rest = strchr(rest, '[') + 1;
        char *body = strsep(&rest, "]");
        if (!rest)
            return FAIL(reading->err, "Error in %s section: the bracket is not closed",
                        section->name);
        if (!read_section(reading, section, body, &seen))
            return false;
        rest += strspn(rest, SECTION_SEPARATORS);
    }
    return rest != NULL;
}

static bool parse_task_count(char *text, int64_t *tasks)
{
    if (!text_ends(text, "*"))
        return false;
    text[strlen(text) - 1] = '\0';
    return text_to_integer(text_trim(text), 1, REQUEST_MAX_TASKS, tasks);
}

/* Reads "[N*]{...}" as one more group, and moves past it. */
static bool read_term(struct reading reading, char **cursor)
{
    struct requirement *requirement = reading.requirement;
    struct request *request = &requirement->request;
    char *count = text_trim(strsep(cursor, "{"));
    char *body = strsep(cursor, "}");
    int64_t tasks = 1;
    if (!*cursor || strchr(body, '{') || (*count && !parse_task_count(count, &tasks)))
        return FAIL(reading.err, "Error in term %zu: expected N*{...}", request->group_count + 1);
    if (requirement->open_ended)
        return FAIL(reading.err, "Only the last term may leave out its number of tasks");
    if (request->group_count == REQUEST_MAX_GROUPS)
        return FAIL(reading.err, "There may be %d terms", REQUEST_MAX_GROUPS);
    requirement->open_ended = !*count;
    ARENA_PUSH(reading.arena, request->groups, request->group_count,
               (struct task_group){tasks, tasks});
    reading.group = &request->groups[request->group_count - 1];
    reading.in_braces = true;
    *cursor += strspn(*cursor, BLANKS);
    return read_sections(&reading, body);
}

static bool read_compound(const struct reading *reading, char *text)
{
    struct requirement *requirement = reading->requirement;
    const struct task_group asked = *reading->group;
    requirement->compound = true;
    requirement->request.groups = NULL;
    requirement->request.group_count = 0;
    do {
        if (!read_term(*reading, &text))
            return false;
    } while (*text == '+' && *text++);
    if (request_min_tasks(&requirement->request) > REQUEST_MAX_TASKS)
        return FAIL(reading->err, "There may be %d tasks", REQUEST_MAX_TASKS);
    return read_sections(reading, text) &&
           ((!requirement->has_tasks && asked.max_tasks == 1) ||
            lsf_choice_set_tasks(requirement, asked.min_tasks, asked.max_tasks, reading->err));
}

bool lsf_choice_add(struct arena *arena, const char *text, int64_t unit,
                    struct requirement *requirement, struct error *err)
{
    /* A copy, so that a failure never leaves the caller a request without groups. */
    struct requirement next = *requirement;
    const struct reading reading = {arena, unit, &next, err, next.request.groups};
    char *rest = text_trim(lsf_unquote(text_trim(arena_string(arena, text))));
    bool compound = strchr(rest, '{');
    if (!*rest)
        return true;
    if (next.compound || (compound && next.stated))
        return FAIL(err, "A compound requirement cannot be combined with another");
    next.stated = true;
    if (!(compound ? read_compound(&reading, rest) : read_sections(&reading, rest)))
        return false;
    if (!request_can_tile(&next.request))
        return FAIL(err, "ptile by host type or model needs same[type] or same[model] with it");
    *requirement = next;
    return true;
}

bool lsf_choice_set_tasks(struct requirement *requirement, int64_t least, int64_t most,
                          struct error *err)
{
    struct request *request = &requirement->request;
    struct task_group *last = &request->groups[request->group_count - 1];
    int64_t all = request_min_tasks(request);
    int64_t before_last = all - last->min_tasks;
    requirement->has_tasks = true;
    if (requirement->compound && !requirement->open_ended)
        return (least <= all && all <= most) ||
               FAIL(err, "The terms add up to %ld tasks, which is not the number asked for", all);
    if (most <= before_last)
        return FAIL(err, "No task is left for the last term, since the others take %ld",
                    before_last);
    last->min_tasks = MAX(least - before_last, 1);
    last->max_tasks = most - before_last;
    return true;
}
