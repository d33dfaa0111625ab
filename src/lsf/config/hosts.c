/* hosts.c - the Host table of lsb.hosts. For each host, the most specific row counts. */
#include "base/vec.h"
#include "lsf/config/builder.h"
#include "lsf/syntax/conduct.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

/* From the most specific. */
enum reach {
    REACH_ONE,
    REACH_MANY,
    REACH_MODEL,
    REACH_TYPE,
    REACH_EVERY,
};

struct host_row {
    const char *name;
    int64_t slots; /* -1: as the host reports. */
    struct cap user_slots;
    struct windows windows;
    struct thresholds thresholds;
    bool binds;
    int64_t migration_ms;
    enum reach reach;
    struct place place;
    size_t position;
};

static bool read_slots(struct builder *builder, const struct key *key, const struct entry *entry,
                       void *field, struct error *err)
{
    *(int64_t *)field = -1;
    return text_equal(entry->value, "!") || read_integer(builder, key, entry, field, err);
}

static bool read_migration(struct builder *builder, const struct key *key,
                           const struct entry *entry, void *field, struct error *err)
{
    return lsf_parse_minutes_or_zero((struct conduct_value){builder->arena, entry->value}, field,
                                     err);
}

static enum reach reach_of(struct builder *builder, const char *name)
{
    const struct host_sort *sort = names_item(&builder->names[NAME_HOST_SORT], name);
    if (text_equal_nocase(name, "default"))
        return REACH_EVERY;
    if (member_name_is_pattern(name) || is_group(builder, NAME_HOST, name))
        return REACH_MANY;
    if (sort)
        return sort->is_model ? REACH_MODEL : REACH_TYPE;
    return REACH_ONE;
}

/* Limits, windows and thresholds go by hosts' names, so a type that only the hosts report cannot
 * have them. */
static void check_reach(struct builder *builder, const struct host_row *row)
{
    const struct entry *entry = section_any_entry(&builder->section, "JL/U DISPATCH_WINDOW MIG");
    const struct entry terms = {builder->section.place, "HOST_NAME", row->name};
    if (!entry && (row->thresholds.count || !row->binds))
        entry = &terms;
    if (!entry || reach_of(builder, row->name) != REACH_ONE)
        return;
    refer_to(builder, NAME_HOST, entry, row->name);
    if (!builder->policy.lists_hosts && !strpbrk(row->name, LOWER_CASE))
        WARN_ABOUT(builder, entry, STATUS_ENFORCED,
                   "if %s is a model or a type, lsf.cluster must say which hosts have it",
                   row->name);
}

/* A row may name a host, a model or a type, and often only the hosts themselves can tell which. */
static void finish_host(struct builder *builder, void *memory, struct place place)
{
    struct host_row *row = memory;
    struct policy *policy = &builder->policy;
    if (!row->name || !member_name_is_valid(row->name)) {
        NOTE_ERROR(builder->notebook, place, "HOST_NAME", "expected a name, a pattern or default");
        return;
    }
    bool every = text_equal_nocase(row->name, "default");
    struct attribute slots = {RESOURCE_NAME(RESOURCE_SLOTS), (double)row->slots};
    for (enum host_selector selector = 0; selector < HOST_SELECTORS; selector++)
        if (every == (selector == SELECT_EVERY_HOST))
            ARENA_PUSH(builder->arena, policy->host_rules, policy->host_rule_count,
                       (struct host_rule){selector, row->name, slots, row->slots < 0});
    row->thresholds = builder->section.thresholds;
    check_reach(builder, row);
    row->place = place;
    row->position = builder->host_row_count;
    ARENA_PUSH(&builder->scratch, builder->host_rows, builder->host_row_count, row);
}

static bool names_many(struct builder *builder, const struct host_rule *rule)
{
    return rule->selector == SELECT_BY_NAME &&
           (member_name_is_pattern(rule->name) || is_group(builder, NAME_HOST, rule->name));
}

/* Of two rules by name the later wins, so a host's own go after those for groups and patterns. */
static void order_rules(struct builder *builder)
{
    struct policy *policy = &builder->policy;
    struct host_rule *ordered =
        arena_alloc(builder->arena, policy->host_rule_count, sizeof *ordered);
    size_t count = 0;
    EACH (rule, policy->host_rules, policy->host_rule_count)
        if (names_many(builder, rule))
            ordered[count++] = *rule;
    EACH (rule, policy->host_rules, policy->host_rule_count)
        if (!names_many(builder, rule))
            ordered[count++] = *rule;
    policy->host_rules = ordered;
}

static void list_hosts(struct builder *builder, const struct host_row *row, bool excluded,
                       struct members *hosts)
{
    const struct host_sort *sort = names_item(&builder->names[NAME_HOST_SORT], row->name);
    if (row->reach == REACH_MODEL || row->reach == REACH_TYPE) {
        EACH (host, sort->hosts.items, sort->hosts.count)
            ARENA_PUSH(builder->arena, hosts->items, hosts->count,
                       (struct member){MEMBER_NAME, *host, excluded});
    } else if (row->reach != REACH_EVERY) {
        ARENA_PUSH(builder->arena, hosts->items, hosts->count,
                   (struct member){MEMBER_NAME, row->name, excluded});
    }
}

static int compare_precedence(const void *a, const void *b)
{
    const struct host_row *first = *(struct host_row *const *)a;
    const struct host_row *second = *(struct host_row *const *)b;
    int order = COMPARE(second->reach, first->reach);
    return order ? order : COMPARE(first->position, second->position);
}

/* A row without windows is listed only where it may cancel an earlier one's. */
static void add_windows(struct builder *builder)
{
    struct policy *policy = &builder->policy;
    sort_items(builder->host_rows, builder->host_row_count, sizeof *builder->host_rows,
               compare_precedence);
    EACH (row, builder->host_rows, builder->host_row_count) {
        struct host_windows entry = {.windows = (*row)->windows};
        if (!entry.windows.count && !policy->host_window_count)
            continue;
        list_hosts(builder, *row, false, &entry.hosts);
        ARENA_PUSH(builder->arena, policy->host_windows, policy->host_window_count, entry);
    }
}

/* After add_windows(), which sorts the rows, and likewise. */
static void add_terms(struct builder *builder)
{
    struct policy *policy = &builder->policy;
    EACH (row, builder->host_rows, builder->host_row_count) {
        struct host_terms terms = {.thresholds = (*row)->thresholds, !(*row)->binds};
        if (!terms.thresholds.count && !terms.refuses_binding && !policy->host_terms_count)
            continue;
        list_hosts(builder, *row, false, &terms.hosts);
        ARENA_PUSH(builder->arena, policy->host_terms, policy->host_terms_count, terms);
    }
}

static void add_migrations(struct builder *builder)
{
    struct conduct *conduct = &builder->policy.conduct;
    EACH (row, builder->host_rows, builder->host_row_count) {
        struct host_migration entry = {.migration_ms = (*row)->migration_ms};
        if (!entry.migration_ms && !conduct->migration_count)
            continue;
        list_hosts(builder, *row, false, &entry.hosts);
        ARENA_PUSH(builder->arena, conduct->migrations, conduct->migration_count, entry);
    }
}

static int compare_limits(const void *a, const void *b)
{
    const struct host_row *first = *(struct host_row *const *)a;
    const struct host_row *second = *(struct host_row *const *)b;
    const int orders[] = {
        COMPARE(first->reach, second->reach),
        COMPARE(first->user_slots.is_set, second->user_slots.is_set),
        COMPARE(first->user_slots.hard, second->user_slots.hard),
        COMPARE(first->user_slots.soft, second->user_slots.soft),
    };
    return first_difference(orders, ARRAY_LEN(orders));
}

static void add_user_limit(struct builder *builder, struct host_row **alike, size_t count)
{
    struct limit limit = {"JL/U of lsb.hosts", .consumers[CONSUMER_USER].each = true,
                          .consumers[CONSUMER_HOST].each = true};
    struct members *hosts = &limit.consumers[CONSUMER_HOST].members;
    EACH (row, alike, count)
        list_hosts(builder, *row, false, hosts);
    for (struct host_row **row = builder->host_rows; (*row)->reach < (*alike)->reach; row++)
        list_hosts(builder, *row, true, hosts);
    limit_add(builder, limit, (*alike)->user_slots);
}

/* Like rows make one limit, since a site may have a row for each of thousands of hosts. */
static void add_user_limits(struct builder *builder)
{
    /* Each of these lists every more specific row. */
    enum {
        MAX_WIDE_LIMITS = 100
    };
    int wide = 0;
    struct host_row **rows = builder->host_rows;
    size_t count = builder->host_row_count;
    sort_items(rows, count, sizeof *rows, compare_limits);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_limits(&rows[first], &rows[end]) == 0)
            end++;
        if (!rows[first]->user_slots.is_set)
            continue;
        if (rows[first]->reach != REACH_ONE && ++wide > MAX_WIDE_LIMITS) {
            NOTE_ERROR(builder->notebook, rows[first]->place, "JL/U",
                       "rows for more than one host may have %d different values", MAX_WIDE_LIMITS);
            return;
        }
        add_user_limit(builder, &rows[first], end - first);
    }
}

/* Without a list of hosts, a name in capitals is more likely a model or a type. */
static void expect_hosts(struct builder *builder)
{
    EACH (row, builder->host_rows, builder->policy.lists_hosts ? 0 : builder->host_row_count)
        if ((*row)->reach == REACH_ONE && strpbrk((*row)->name, LOWER_CASE))
            strings_add(builder->arena, &builder->policy.host_names, (*row)->name);
}

void hosts_complete(struct builder *builder)
{
    order_rules(builder);
    EACH (row, builder->host_rows, builder->host_row_count)
        (*row)->reach = reach_of(builder, (*row)->name);
    expect_hosts(builder);
    add_windows(builder);
    add_terms(builder);
    add_migrations(builder);
    add_user_limits(builder);
}

static const struct key host_keys[] = {
    {"HOST_NAME", read_text, offsetof(struct host_row, name),
     .doc = "A host, pattern, model or type, or default. The most specific row wins."},
    {"MXJ", read_slots, offsetof(struct host_row, slots), .max = REQUEST_MAX_TASKS, .fallback = "!",
     .doc = "Slots. ! is what the host reports: its processors, or sluice up --slots."},
    {"JL/U", read_cap, offsetof(struct host_row, user_slots),
     .doc = "Most slots that one user may hold on the host."},
    {"DISPATCH_WINDOW", read_windows, offsetof(struct host_row, windows),
     .doc = "When the host takes new jobs."},
    {"AFFINITY", read_flag, offsetof(struct host_row, binds), .fallback = "Y",
     .doc = "N: jobs with affinity[] do not run there."},
    {"MIG", read_migration, offsetof(struct host_row, migration_ms),
     .doc = "As in a queue. The lower of the two counts."},
};

const struct section_kind host_section = {
    FILE_HOSTS,
    "Host",
    BODY_TABLE,
    KEYS(host_keys),
    "EXIT_RATE CHKPNT",
    .has_thresholds = true,
    .draft_size = sizeof(struct host_row),
    .finish = finish_host,
};
