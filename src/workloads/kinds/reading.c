/* reading.c - the parts of a manifest that every kind has. */
#include "workloads/kinds/kinds.h"

#include <ctype.h>

bool spec_number(const json_t *tree, const char *path, const char *key, struct number_terms terms,
                 int64_t *number, struct error *err)
{
    double exact;
    *number = field_integer(tree, key, terms.usual);
    if (!field(tree, key) || (node_number(field(tree, key), &exact) && exact == (double)*number &&
                              *number >= terms.least && *number <= terms.most))
        return true;
    return FAIL(err, "%s.%s must be a whole number from %ld to %ld", path, key, terms.least,
                terms.most);
}

bool spec_choice(const json_t *tree, const char *path, const char *key, const char *words,
                 int *choice, struct error *err)
{
    struct arena passing = {0};
    struct strings all = text_split(&passing, words, ", ");
    bool known = !field(tree, key);
    for (size_t i = 0; i < all.count && !known; i++) {
        known = text_equal_nocase(all.items[i], field_string(tree, key));
        *choice = known ? (int)i : *choice;
    }
    arena_free(&passing);
    return known || FAIL(err, "%s.%s must be one of %s", path, key, words);
}

json_t *workload_hold(struct workload *workload, json_t *tree)
{
    json_array_append_new(workload->held, tree);
    return tree;
}

void workload_remark(struct workload *workload, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(&workload->memory, &workload->remarks,
                arena_vprintf(&workload->memory, format, arguments));
    va_end(arguments);
}

void workload_number_replicas(struct workload *workload)
{
    workload->size = 0;
    EACH (crew, workload->crews, workload->crew_count) {
        crew->first = workload->size;
        workload->size += (size_t)crew->size;
    }
}

struct crew *crew_add(struct workload *workload, struct crew crew)
{
    ARENA_PUSH(&workload->memory, workload->crews, workload->crew_count, crew);
    workload_number_replicas(workload);
    return &workload->crews[workload->crew_count - 1];
}

static bool check_template(const struct crew *crew, struct error *err)
{
    const json_t *containers = field(crew->template, "spec.containers");
    bool valid = json_array_size(containers);
    if (json_array_size(containers) +
            json_array_size(field(crew->template, "spec.initContainers")) >
        MOST_CONTAINERS)
        return FAIL(err, "%s.template has more than %d containers", crew->path, MOST_CONTAINERS);
    EACH_ITEM (container, containers)
        valid &= json_is_object(container.value);
    return valid || FAIL(err, "%s.template.spec.containers must list a container", crew->path);
}

struct crew *crew_read(struct workload *workload, const char *name, const json_t *spec,
                       const char *path, struct error *err)
{
    struct crew crew = {text_lower(&workload->memory, name), path, spec, field(spec, "template"),
                        .restart_limit = NO_LIMIT};
    bool valid =
        (workload->crew_count < MOST_CREWS ||
         FAIL(err, "%s: at most %d kinds of replica are allowed", path, MOST_CREWS)) &&
        (!workload_crew(workload, name) || FAIL(err, "%s repeats the name %s", path, name)) &&
        spec_number(spec, path, "replicas", (struct number_terms){1, 0, MOST_REPLICAS}, &crew.size,
                    err) &&
        check_template(&crew, err);
    crew.least = crew.size;
    return valid ? crew_add(workload, crew) : NULL;
}

bool crew_require_container(const struct workload *workload, const struct crew *crew,
                            struct error *err)
{
    const char *name = workload->kind->container;
    return list_find_nocase(field(crew->template, "spec.containers"), "name", name) ||
           FAIL(err, "%s.template.spec.containers needs a container named %s", crew->path, name);
}

uint64_t crew_bit(const struct workload *workload, const struct crew *crew)
{
    return UINT64_C(1) << (crew - workload->crews);
}

void workload_follow(struct workload *workload, const struct crew *lead)
{
    struct arena *arena = &workload->memory;
    struct finish_rule *rule = ARENA_NEW(arena, struct finish_rule);
    *rule = (struct finish_rule){
        arena_string(arena, replica_name(workload, (struct replica){lead}).text),
        arena_copy(arena, &lead->first, sizeof lead->first), 1};
    workload->successes = (struct finish_rules){rule, 1};
    workload->failures = workload->successes;
}
