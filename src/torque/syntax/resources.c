/* resources.c - the names and values of a resource list. */
#include "torque/syntax/resources.h"

#include "base/units.h"
#include "torque/syntax/values.h"

#include <ctype.h>

static const struct resource_type types[] = {
    {"nodes", VALUE_TEXT, .shapes = true},
    {"select", VALUE_TEXT, .shapes = true},
    {"procs", VALUE_COUNT, .shapes = true},
    {"ncpus", VALUE_COUNT, .shapes = true},
    {"nodect", VALUE_COUNT, .shapes = true},
    {"procct", VALUE_COUNT, .shapes = true},
    {"walltime", VALUE_DURATION},
    {"cput", VALUE_DURATION},
    {"pcput", VALUE_DURATION},
    {"mem", VALUE_SIZE},
    {"pmem", VALUE_SIZE},
    {"vmem", VALUE_SIZE},
    {"pvmem", VALUE_SIZE},
    {"file", VALUE_SIZE},
    {"gpus", VALUE_COUNT},
    {"ngpus", VALUE_COUNT},
    {"tpn", VALUE_COUNT},
    {"nice", VALUE_COUNT},
    {"place"},
    {"neednodes"},
    {"feature"},
    {"partition"},
    {"host"},
    {"hostlist"},
    {"gres"},
    {"software"},
    {"naccesspolicy"},
    {"qos"},
    {"advres"},
    {"flags"},
    {"prologue"},
    {"epilogue"},
    {"arch", .is_inert = true},
    {"opsys", .is_inert = true},
    {"nodeset", .is_inert = true},
    {"other", .is_inert = true},
};

const struct resource_type *resource_type_named(const char *name)
{
    EACH (type, types, ARRAY_LEN(types))
        if (text_equal(type->name, name))
            return type;
    return NULL;
}

bool resource_measure(const char *name, const char *value, int64_t *measure)
{
    const struct resource_type *type = resource_type_named(name);
    if (type && type->value == VALUE_DURATION)
        return pbs_parse_duration(value, measure);
    if (!type || type->value == VALUE_SIZE)
        return pbs_parse_size(value, measure);
    return (type->value == VALUE_COUNT || type->shapes) &&
           text_to_integer(value, 0, REQUEST_MAX_TASKS, measure);
}

bool resource_measure_bound(const char *name, const char *value, int64_t *measure)
{
    if (!text_equal(name, "nodes") && !text_equal(name, "select"))
        return resource_measure(name, value, measure);
    return text_scan_number(&value, measure) && (!*value || *value == ':');
}

const char *resource_normalise(struct arena *arena, const char *name, const char *value)
{
    const struct resource_type *type = resource_type_named(name);
    int64_t measure;
    if (!type || type->value == VALUE_TEXT)
        return text_or(value, NULL);
    if (!resource_measure(name, value, &measure))
        return NULL;
    if (type->value == VALUE_DURATION)
        return pbs_duration_text(arena, measure);
    const char *unit = type->value == VALUE_SIZE && !strpbrk(value, "bBwW") ? "b" : "";
    return arena_printf(arena, "%s%s", text_lower(arena, value), unit);
}

static const char *expectation(const char *name)
{
    static const char *const texts[] = {
        [VALUE_TEXT] = "a value",
        [VALUE_COUNT] = "a whole number",
        [VALUE_DURATION] = "a time such as 01:30:00",
        [VALUE_SIZE] = "a whole number with a unit, such as 1500mb",
    };
    const struct resource_type *type = resource_type_named(name);
    return texts[type ? type->value : VALUE_TEXT];
}

bool resources_parse(struct arena *arena, const char *text, struct pairs *resources,
                     struct error *err)
{
    struct strings items = text_split(arena, text, ",");
    EACH (item, items.items, items.count) {
        char *rest = *item;
        const char *name = text_lower(arena, text_trim(strsep(&rest, "=")));
        const char *value = rest && *name ? resource_normalise(arena, name, text_trim(rest)) : NULL;
        if (!value)
            return FAIL(err, "%.64s needs %s", text_or(name, "a resource"), expectation(name));
        *resources = pairs_with(arena, *resources, name, value);
        if (resources->count > RESOURCES_MAX)
            return FAIL(err, "a job may name %d resources", RESOURCES_MAX);
    }
    return items.count || FAIL(err, "the list is empty");
}

static struct pairs with_duration(struct arena *arena, struct pairs pairs, const char *name,
                                  int64_t duration_ms)
{
    return pairs_with(arena, pairs, name,
                      duration_ms > 0 ? pbs_duration_text(arena, duration_ms) : NULL);
}

struct pairs resources_of_spec(struct arena *arena, const Pb__JobSpec *spec)
{
    struct pairs pairs = PAIRS_OF(spec->pbs, resources);
    int64_t tasks = 0;
    for (size_t i = 0; spec->request && i < spec->request->n_groups; i++)
        tasks += MIN(MAX(spec->request->groups[i]->min_tasks, 0), REQUEST_MAX_TASKS);
    pairs = with_duration(arena, pairs, "walltime", spec->run_limit_ms);
    pairs = with_duration(arena, pairs, "cput", spec->conduct ? spec->conduct->cpu_limit_ms : 0);
    if (!spec->pbs && spec->memory_limit_bytes > 0)
        pairs = pairs_with(arena, pairs, "mem", pbs_size_text(arena, spec->memory_limit_bytes));
    return pairs_with(arena, pairs, "procct", arena_printf(arena, "%ld", tasks));
}
