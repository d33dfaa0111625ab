/* reports.c - what hosts say they have, and what they have once the policy has had its say. */
#include "engine/supply/supply.h"

static void set_value(const struct policy *policy, struct host *host,
                      const struct attribute *attribute)
{
    size_t resource = policy_resource(policy, attribute->resource);
    if (resource != NO_RESOURCE)
        host->values[resource] = (struct value){true, attribute->number, attribute->text};
}

static void set_reported(const struct policy *policy, struct host *host, const char *only)
{
    EACH (attribute, host->reported, host->reported_count)
        if (!only || text_equal(only, attribute->resource))
            set_value(policy, host, attribute);
}

static void set_as_reported(const struct policy *policy, struct host *host, const char *name)
{
    host->values[policy_resource(policy, name)] = (struct value){0};
    set_reported(policy, host, name);
}

static bool has_text(const struct host *host, enum builtin_resource resource, const char *text)
{
    return host->values[resource].text && text_equal(host->values[resource].text, text);
}

static bool rule_covers(const struct host_rule *rule, const struct host *host)
{
    switch (rule->selector) {
    case SELECT_BY_TYPE:
        return has_text(host, RESOURCE_HOST_TYPE, rule->name);
    case SELECT_BY_MODEL:
        return has_text(host, RESOURCE_HOST_MODEL, rule->name);
    case SELECT_BY_NAME:
        return subject_matches(&host->subject, rule->name);
    default:
        return true;
    }
}

struct rule_span {
    const struct host_rule *items;
    size_t count;
};

static bool names_earlier_host(const void *rule, const void *name)
{
    return strcmp(((const struct host_rule *)rule)->name, name) < 0;
}

static struct rule_span own_sorted_rules(const struct policy *policy, const struct host *host)
{
    size_t count = policy->sorted_rules.end - policy->sorted_rules.first;
    if (!count)
        return (struct rule_span){0};
    const struct host_rule *sorted = &policy->host_rules[policy->sorted_rules.first];
    size_t first = partition_point(sorted, count, sizeof *sorted, names_earlier_host, host->name);
    size_t end = first;
    while (end < count && text_equal(sorted[end].name, host->name))
        end++;
    return (struct rule_span){sorted + first, end - first};
}

static void apply_span(const struct policy *policy, struct host *host, struct rule_span rules,
                       enum host_selector selector, bool texts)
{
    EACH (rule, rules.items, rules.count) {
        if (rule->selector != selector || (rule->attribute.text != NULL) != texts ||
            !rule_covers(rule, host))
            continue;
        if (rule->as_reported)
            set_as_reported(policy, host, rule->attribute.resource);
        else
            set_value(policy, host, &rule->attribute);
    }
}

/* Rules that give a host its type or model go first, since other rules select by those. */
static void apply_rules(const struct policy *policy, struct host *host, bool texts)
{
    size_t end = policy->sorted_rules.end;
    if (!policy->host_rule_count)
        return;
    const struct rule_span spans[] = {{policy->host_rules, policy->sorted_rules.first},
                                      own_sorted_rules(policy, host),
                                      {policy->host_rules + end, policy->host_rule_count - end}};
    for (enum host_selector selector = 0; selector < HOST_SELECTORS; selector++)
        EACH (span, spans, ARRAY_LEN(spans))
            apply_span(policy, host, *span, selector, texts);
}

bool values_differ(const struct value *a, const struct value *b)
{
    return a->known != b->known || a->number != b->number ||
           !text_equal(text_or(a->text, ""), text_or(b->text, ""));
}

static void resize_pools(struct engine *engine, struct host *host)
{
    for (size_t i = 0; i < engine->policy->resource_count; i++) {
        struct pool *pool = host->pools[i];
        if (pool && pool->shared) {
            host->values[i] = (struct value){.known = true, .number = (double)pool->capacity};
        } else if (pool) {
            host->values[i].number = (double)pool_resize(engine, pool, host->values[i].number);
        }
    }
}

void host_refresh_values(struct engine *engine, struct host *host)
{
    const struct policy *policy = engine->policy;
    memset(host->values, 0, policy->resource_count * sizeof *host->values);
    if (host->gone) {
        resize_pools(engine, host);
        return;
    }
    set_reported(policy, host, NULL);
    if (host->loan)
        loan_apply(policy, host);
    EACH (reading, host->readings, host->reading_count)
        host->values[(*reading)->resource] = (*reading)->value;
    host->values[RESOURCE_HOST_NAME] = (struct value){.known = true, .text = host->name};
    apply_rules(policy, host, true);
    apply_rules(policy, host, false);
    resize_pools(engine, host);
}

static const struct unit *copy_units(struct arena *arena, const struct unit *from, size_t count)
{
    struct unit *units = count ? arena_copy(arena, from, count * sizeof *units) : NULL;
    EACH (unit, units, count) {
        unit->model = arena_string(arena, unit->model);
        unit->uuid = arena_string(arena, unit->uuid);
        unit->paths = unit->paths ? arena_copy(arena, unit->paths, count) : NULL;
    }
    return units;
}

/* The units go last, since anything after them would double what the arena takes. */
struct attribute *attributes_copy(struct arena *arena, const struct attribute *from, size_t count)
{
    struct attribute *attributes = arena_copy(arena, from, count * sizeof *from);
    EACH (attribute, attributes, count) {
        attribute->resource = arena_string(arena, attribute->resource);
        attribute->text = arena_string(arena, attribute->text);
    }
    EACH (attribute, attributes, count)
        attribute->units = copy_units(arena, attribute->units, attribute->unit_count);
    return attributes;
}

static bool has_other_units(const struct host *host, const struct attribute *attributes,
                            size_t count)
{
    size_t known = 0;
    EACH (earlier, host->reported, host->reported_count)
        known += earlier->unit_count > 0;
    EACH (attribute, attributes, count) {
        if (!attribute->unit_count)
            continue;
        const struct attribute *earlier = host_attribute(host, attribute->resource);
        if (!earlier || earlier->unit_count != attribute->unit_count ||
            units_differ(earlier->units, attribute->units, attribute->unit_count))
            return true;
        known--;
    }
    return known != 0;
}

static bool differs_beyond_load(const struct policy *policy, const struct host *host,
                                const struct value *before)
{
    for (size_t i = 0; i < policy->resource_count; i++)
        if (!policy->resources[i].measured && values_differ(&before[i], &host->values[i]))
            return true;
    return false;
}

void engine_describe_host(struct engine *engine, struct host *host,
                          const struct attribute *attributes, size_t count)
{
    bool other_units = has_other_units(host, attributes, count);
    struct arena *memory = &host->reported_memory;
    struct arena earlier = *memory;
    *memory = (struct arena){0};
    host->reported = attributes_copy(memory, attributes, count);
    host->reported_count = count;
    host->reported_ms = engine->now_ms;
    memset(host->unmeasured, 0, sizeof host->unmeasured);
    readings_take(engine, host);

    const struct value *before =
        arena_copy(&earlier, host->values, engine->policy->resource_count * sizeof *before);
    host_refresh_values(engine, host);
    load_note_change(engine, host, before);
    /* Load changes all the time, and is not worth storing. */
    if (other_units || differs_beyond_load(engine->policy, host, before)) {
        host_forget_layout(host);
        host_note_change(engine, host);
        host_reconsider(engine, host);
    }
    arena_free(&earlier);
    if (engine->supply->heeds_load && host->connected)
        runs_follow_load(engine, host);
}
