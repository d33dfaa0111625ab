/* additions.c - reads what is to be bought, and adds it to a machine. */
#include "sim/additions.h"

#include "base/units.h"

static bool read_term(const char *key, const char *value, struct purchase *purchase,
                      struct error *err)
{
    if (text_equal(key, "like")) {
        purchase->model = value;
        return *value || FAIL(err, "like takes the name of a host");
    }
    if (text_equal(key, "slots"))
        return text_to_integer(value, 1, REQUEST_MAX_TASKS, &purchase->slots) ||
               FAIL(err, "slots takes a whole number from 1 to %d", REQUEST_MAX_TASKS);
    if (text_equal(key, "gpus"))
        return text_to_integer(value, 0, UNITS_MAX, &purchase->gpus) ||
               FAIL(err, "gpus takes a whole number from 0 to %d", UNITS_MAX);
    if (text_equal(key, "mem"))
        return (units_parse_size(value, MIB, &purchase->memory_bytes) && purchase->memory_bytes) ||
               FAIL(err, "mem takes a size such as 512G");
    return FAIL(err, "expected like, slots, mem or gpus, not \"%s\"", key);
}

bool purchase_parse(struct arena *arena, const char *text, struct purchase *purchase,
                    struct error *err)
{
    char *rest = arena_string(arena, text);
    *purchase = (struct purchase){.slots = -1, .memory_bytes = -1, .gpus = -1, .parts = 1};
    bool sound = text_to_integer(strsep(&rest, ":"), 1, TRACE_MAX_HOSTS, &purchase->hosts) ||
                 FAIL(err, "expected a number of hosts from 1 to %d", TRACE_MAX_HOSTS);
    struct strings keys = {0};
    while (sound && rest) {
        char *value = strsep(&rest, ",:");
        const char *key = strsep(&value, "=");
        sound = strings_contain(keys, key) ? FAIL(err, "%s is given twice", key)
                                           : read_term(key, text_or(value, ""), purchase, err);
        strings_add(arena, &keys, key);
    }
    return sound || FAIL(err, "--add-hosts %s: %s", text, err->text);
}

/* Of kinds that are equally common, the one with the most slots. */
static const struct machine_host *commonest_host(struct arena *arena, const struct machine *machine)
{
    struct labels kinds = {0};
    size_t *counts = arena_alloc(arena, machine->host_count, sizeof *counts);
    const struct machine_host **firsts = arena_alloc(arena, machine->host_count, sizeof *firsts);
    EACH (host, machine->hosts, machine->host_count) {
        if (!host->slots)
            continue;
        const char *text = arena_printf(arena, "%ld %s", host->slots, text_or(host->kind, ""));
        size_t kind = labels_add(&kinds, text)->index;
        if (!counts[kind]++)
            firsts[kind] = host;
    }
    size_t best = 0;
    for (size_t kind = 1; kind < kinds.all.count; kind++)
        if (counts[kind] > counts[best] ||
            (counts[kind] == counts[best] && firsts[kind]->slots > firsts[best]->slots))
            best = kind;
    labels_free(&kinds);
    return firsts[best];
}

static const struct machine_host *host_named(const struct machine *machine, const char *name)
{
    EACH (host, machine->hosts, machine->host_count)
        if (text_equal(host->name, name))
            return host;
    return NULL;
}

/* Devices are all like the model's first. Nothing is known of the layout of other processors or
 * memory. */
static struct attribute resized(struct arena *arena, struct attribute attribute, int64_t amount)
{
    bool has_devices =
        attribute.unit_count && text_equal(attribute.resource, RESOURCE_NAME(RESOURCE_GPUS));
    size_t count = has_devices ? (size_t)amount : 0;
    struct unit *units = arena_alloc(arena, count, sizeof *units);
    for (uint32_t index = 0; index < count; index++)
        units[index] = (struct unit){index, .memory_bytes = attribute.units->memory_bytes,
                                     .model = attribute.units->model};
    return (struct attribute){attribute.resource, (double)amount, NULL, units, count};
}

static void give(struct arena *arena, struct machine_host *host, struct addition *addition,
                 enum builtin_resource resource, int64_t amount)
{
    struct attribute given = {RESOURCE_NAME(resource), (double)amount};
    if (amount < 0)
        return;
    ARENA_PUSH(arena, addition->overrides, addition->override_count, given);
    if (!host->attributes)
        return;
    struct attribute *attributes =
        arena_copy(arena, host->attributes, host->attribute_count * sizeof *attributes);
    EACH (attribute, attributes, host->attribute_count)
        if (text_equal(attribute->resource, given.resource))
            *attribute = resized(arena, *attribute, amount);
    host->attributes = attributes;
}

static struct machine_host design_host(struct arena *arena, const struct machine *present,
                                       struct machine_host host, struct purchase purchase,
                                       struct addition *addition)
{
    host.slots = purchase.slots < 0 ? MAX(host.slots / purchase.parts, 1) : purchase.slots;
    host.memory_bytes = present->memory_bytes / purchase.parts;
    give(arena, &host, addition, RESOURCE_SLOTS, purchase.parts > 1 ? host.slots : purchase.slots);
    give(arena, &host, addition, RESOURCE_CPUS, purchase.slots);
    give(arena, &host, addition, RESOURCE_MEMORY, purchase.memory_bytes);
    give(arena, &host, addition, RESOURCE_MEMORY_FREE, purchase.memory_bytes);
    give(arena, &host, addition, RESOURCE_GPUS, purchase.gpus);
    return host;
}

bool machine_extend(struct arena *arena, struct machine *machine, const struct machine *present,
                    struct purchase purchase, struct error *err)
{
    const struct machine_host *model =
        purchase.model ? host_named(present, purchase.model) : commonest_host(arena, present);
    if (!model)
        return FAIL(err, "--add-hosts: there is no host \"%s\" to copy", purchase.model);
    size_t count = machine->host_count + (size_t)purchase.hosts;
    if (count > TRACE_MAX_HOSTS)
        return FAIL(err, "--add-hosts: a replay may have %d hosts", TRACE_MAX_HOSTS);
    /* No real host has such a name, so no pattern of the site's takes it in by chance. */
    size_t number = machine->addition_count + 1;
    struct addition addition = {model->name, arena_printf(arena, "(added %zu.*)", number),
                                purchase.hosts};
    struct machine_host host = design_host(arena, present, *model, purchase, &addition);
    struct machine_host *hosts = arena_alloc(arena, count, sizeof *hosts);
    memcpy(hosts, machine->hosts, machine->host_count * sizeof *hosts);
    machine->hosts = hosts;
    for (int64_t i = 1; i <= purchase.hosts; i++) {
        host.name = arena_printf(arena, "(added %zu.%ld)", number, i);
        hosts[machine->host_count++] = host;
        machine->slots += host.slots;
    }
    ARENA_PUSH(arena, machine->additions, machine->addition_count, addition);
    return true;
}
