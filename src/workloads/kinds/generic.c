/* generic.c - GenericJob: users' own rules for its end, and variables in place of wiring. */
#include "base/buffer.h"
#include "workloads/kinds/kinds.h"

enum {
    LONGEST_VARIABLE = 200,
};

struct substitution {
    const struct workload *workload;
    struct replica replica;
    struct buffer text;
    struct error *err;
    bool failed;
};

static void refuse(struct substitution *substitution, const char *name, const char *why)
{
    if (!substitution->failed)
        error_set(substitution->err, "%s.template uses $(%s), but %s",
                  substitution->replica.crew->path, name, why);
    substitution->failed = true;
}

static void put_size(struct substitution *substitution, const char *name, const char *type)
{
    const struct crew *crew = workload_crew(substitution->workload, type);
    if (crew)
        buffer_printf(&substitution->text, "%ld", crew->size);
    else
        refuse(substitution, name, "no replica has that type");
}

static void put_port(struct substitution *substitution, const char *name, const char *port_name)
{
    const json_t *port =
        list_find_nocase(field(substitution->workload->spec, "service.ports"), "name", port_name);
    if (port)
        buffer_printf(&substitution->text, "%ld", field_integer(port, "port", 0));
    else
        refuse(substitution, name, "spec.service.ports has no such port");
}

static void put_host(struct substitution *substitution, const char *name, const char *type,
                     const char *index)
{
    const struct workload *workload = substitution->workload;
    struct replica replica = {workload_crew(workload, type)};
    if (!field(workload->spec, "service"))
        refuse(substitution, name, "there is no spec.service");
    else if (!replica.crew || !text_to_integer(index, 0, replica.crew->size - 1, &replica.index))
        refuse(substitution, name, "there is no such replica");
    else
        buffer_puts(&substitution->text, replica_host(workload, replica).text);
}

/* Any other name is Kubernetes' own, or the shell's. */
static void put_variable(struct substitution *substitution, const char *name)
{
    struct arena passing = {0};
    struct strings parts = text_split(&passing, name, "[]");
    if (text_equal(name, "type"))
        buffer_puts(&substitution->text, substitution->replica.crew->name);
    else if (text_equal(name, "rank"))
        buffer_printf(&substitution->text, "%ld", substitution->replica.index);
    else if (parts.count == 2 && text_equal(parts.items[0], "replicas"))
        put_size(substitution, name, parts.items[1]);
    else if (parts.count == 2 && text_equal(parts.items[0], "service.port"))
        put_port(substitution, name, parts.items[1]);
    else if (parts.count == 3 && text_starts(name, "service.") &&
             text_equal(parts.items[2], ".host"))
        put_host(substitution, name, parts.items[0] + strlen("service."), parts.items[1]);
    else
        buffer_printf(&substitution->text, "$(%s)", name);
    arena_free(&passing);
}

/* `$$` is Kubernetes' way to write a plain dollar, so what follows it is no variable. */
static void substitute(struct substitution *substitution, json_t *word)
{
    buffer_truncate(&substitution->text, 0);
    for (const char *at = node_text(word); *at;) {
        size_t size = text_starts(at, "$(") ? strcspn(at + 2, "$()") : 0;
        if (size && size < LONGEST_VARIABLE && at[2 + size] == ')') {
            char name[LONGEST_VARIABLE] = "";
            put_variable(substitution, memcpy(name, at + 2, size));
            at += size + 3;
            continue;
        }
        size_t plain = text_starts(at, "$$") ? 2 : 1;
        buffer_append(&substitution->text, at, plain);
        at += plain;
    }
    json_string_set(word, buffer_text(&substitution->text));
}

static void substitute_in(struct substitution *substitution, const json_t *containers)
{
    EACH_ITEM (container, containers) {
        EACH_ITEM (word, field(container.value, "command"))
            substitute(substitution, word.value);
        EACH_ITEM (word, field(container.value, "args"))
            substitute(substitution, word.value);
        EACH_ITEM (variable, field(container.value, "env"))
            substitute(substitution, field(variable.value, "value"));
    }
}

static bool substitute_all(const struct workload *workload, struct replica replica, json_t *pod,
                           struct error *err)
{
    struct substitution substitution = {workload, replica, .err = err};
    substitute_in(&substitution, field(pod, "spec.containers"));
    substitute_in(&substitution, field(pod, "spec.initContainers"));
    buffer_free(&substitution.text);
    return !substitution.failed;
}

/* -1 unless it is a whole number below `size`. */
static int64_t index_of(const json_t *node, int64_t size)
{
    double index;
    bool within = node_number(node, &index) && index >= 0 && index < (double)size;
    return within && index == (double)(int64_t)index ? (int64_t)index : -1;
}

static bool lists_indexes(const json_t *list, int64_t size)
{
    EACH_ITEM (item, list)
        if (index_of(item.value, size) < 0)
            return false;
    return json_is_array(list) || json_is_null(list);
}

static bool read_rule(struct workload *workload, json_t *tree, const char *path,
                      struct finish_rule *rule, struct error *err)
{
    struct arena *arena = &workload->memory;
    struct strings names = {0};
    EACH_ENTRY (entry, tree) {
        struct replica replica = {workload_crew(workload, entry.key)};
        if (!replica.crew)
            return FAIL(err, "%s names the type \"%s\", which no replica has", path, entry.key);
        if (!lists_indexes(entry.value, replica.crew->size))
            return FAIL(err, "%s.%s must list indexes below %ld", path, entry.key,
                        replica.crew->size);
        EACH_ITEM (item, entry.value) {
            replica.index = index_of(item.value, replica.crew->size);
            ARENA_PUSH(arena, rule->ordinals, rule->count, replica_ordinal(replica));
            strings_add(arena, &names, arena_string(arena, replica_name(workload, replica).text));
        }
    }
    rule->text = strings_join(arena, names, ", ");
    return rule->count || FAIL(err, "%s must name a replica, as in {worker: [0]}", path);
}

static bool read_rules(struct workload *workload, const char *key, struct finish_rules *rules,
                       struct error *err)
{
    const json_t *list = field(workload->spec, key);
    if (list && !json_is_array(list))
        return FAIL(err, "spec.%s must be a list", key);
    EACH_ITEM (item, list) {
        struct finish_rule rule = {0};
        const char *path = arena_printf(&workload->memory, "spec.%s[%zu]", key, item.next - 1);
        if (!read_rule(workload, item.value, path, &rule, err))
            return false;
        ARENA_PUSH(&workload->memory, rules->items, rules->count, rule);
    }
    return true;
}

static bool read_crew(struct workload *workload, struct crew *crew, struct error *err)
{
    const char *path = arena_printf(&workload->memory, "%s.restartPolicy", crew->path);
    const json_t *policy = field(crew->spec, "restartPolicy");
    int restart = RESTART_ON_FAILURE;
    bool valid = (!policy || json_is_object(policy) ||
                  FAIL(err, "%s must be a map, as in {policy: OnFailure, limit: 3}", path)) &&
                 spec_choice(policy, path, "policy", "Never, OnFailure, Always", &restart, err) &&
                 spec_number(policy, path, "limit", (struct number_terms){0, 0, INT32_MAX},
                             &crew->restart_limit, err) &&
                 substitute_all(workload, (struct replica){crew},
                                workload_hold(workload, json_deep_copy(crew->template)), err);
    crew->restart = (enum restart_policy)restart;
    return valid;
}

bool generic_read(struct workload *workload, struct error *err)
{
    if (!t9k_read_replica_specs(workload, err))
        return false;
    EACH (crew, workload->crews, workload->crew_count)
        if (!read_crew(workload, crew, err))
            return false;
    workload->fails_with_any = !json_array_size(field(workload->spec, "successRules")) &&
                               !json_array_size(field(workload->spec, "failureRules"));
    return read_rules(workload, "successRules", &workload->successes, err) &&
           read_rules(workload, "failureRules", &workload->failures, err) &&
           t9k_read_cleanup(workload, workload->spec, "spec", CLEANUP_NONE, err);
}

void generic_wire(const struct workload *workload, struct replica replica, json_t *pod)
{
    json_t *labels = field(pod, "metadata.labels");
    map_print(labels, "genericjob", "%s", workload->name);
    map_print(labels, "genericjob-replica", "%s", field_string(pod, "metadata.name"));
    map_print(labels, "tensorstack.dev/component", "genericjob");
    map_print(labels, "tensorstack.dev/component-type", "user");
    substitute_all(workload, replica, pod, &(struct error){""});
}

void generic_equip(const struct workload *workload, json_t *accessories)
{
    if (field(workload->spec, "service"))
        t9k_equip_services(workload, accessories);
}
