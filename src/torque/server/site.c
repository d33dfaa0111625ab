#include "torque/server/site.h"

#include "base/vec.h"
#include "torque/syntax/resources.h"

const Pb__PbsObject *objects_find(struct pbs_objects objects, const char *name)
{
    EACH (object, objects.items, objects.count)
        if (text_equal((*object)->name, name))
            return *object;
    return NULL;
}

const char *site_server_name(const struct pbs_site *site, const struct policy *policy)
{
    return text_or(object_text(site->server, "server_name"), policy->cluster_name);
}

const char *site_suffix(const struct pbs_site *site, const struct policy *policy)
{
    bool named = object_flag(site->server, "display_job_server_suffix", true);
    return text_or(object_text(site->server, "job_suffix_alias"),
                   named ? site_server_name(site, policy) : "");
}

/* The file's comes before what qmgr has changed of it. */
static int compare_nodes(const void *first, const void *second)
{
    const Pb__PbsObject *a = *(const Pb__PbsObject *const *)first;
    const Pb__PbsObject *b = *(const Pb__PbsObject *const *)second;
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(b->from_file, a->from_file);
}

void nodes_sort(struct pbs_objects nodes)
{
    sort_items(nodes.items, nodes.count, sizeof(Pb__PbsObject *), compare_nodes);
}

static int compare_with_node(const void *name, const void *node)
{
    return strcmp(name, (*(const Pb__PbsObject *const *)node)->name);
}

const Pb__PbsObject *nodes_find(struct pbs_objects sorted, const char *name)
{
    const Pb__PbsObject **found = sorted.count ? bsearch(name, sorted.items, sorted.count,
                                                         sizeof(Pb__PbsObject *), compare_with_node)
                                               : NULL;
    return found ? *found : NULL;
}

const Pb__PbsObject *node_listed(const struct policy *policy, const char *name)
{
    return policy->torque ? nodes_find(policy->torque->nodes_by_name, name) : NULL;
}

const Pb__PbsObject *node_difference(struct arena *arena, const Pb__PbsObject *node,
                                     const Pb__PbsObject *listed)
{
    struct pairs attributes = PAIRS_OF(listed, attributes);
    EACH (pair, attributes.items, attributes.count) {
        const char *value = text_or(object_text(node, (*pair)->name), "");
        node = object_with(arena, node, (*pair)->name,
                           text_equal(value, (*pair)->value) ? NULL : value);
    }
    return node;
}

const Pb__PbsObject *node_merged(struct arena *arena, const Pb__PbsObject *listed,
                                 const Pb__PbsObject *changed)
{
    const Pb__PbsObject *node = listed ? listed : changed;
    struct pairs changes = PAIRS_OF(changed, attributes);
    EACH (pair, changes.items, changes.count)
        if (listed || !*(*pair)->value)
            node = object_with(arena, node, (*pair)->name, text_or((*pair)->value, NULL));
    return node;
}

struct pbs_objects site_nodes(struct arena *arena, const struct pbs_site *site,
                              const struct policy *policy)
{
    struct pbs_objects all = {0};
    const struct pbs_objects sources[] = {policy->torque ? policy->torque->nodes : all,
                                          site->nodes};
    EACH (source, sources, ARRAY_LEN(sources))
        EACH (node, source->items, source->count)
            ARENA_PUSH(arena, all.items, all.count, *node);
    nodes_sort(all);
    size_t kept = 0;
    EACH (node, all.items, all.count) {
        bool is_change = kept && text_equal(all.items[kept - 1]->name, (*node)->name);
        kept += !is_change;
        all.items[kept - 1] = node_merged(arena, is_change ? all.items[kept - 1] : NULL, *node);
    }
    all.count = kept;
    return all;
}

const char *site_text(const struct pbs_site *site, const Pb__PbsObject *queue, const char *name)
{
    return text_or(object_text(queue, name), object_text(site->server, name));
}

const char *site_default(const struct pbs_site *site, const Pb__PbsObject *queue,
                         const char *resource)
{
    const struct resource_type *type = resource_type_named(resource);
    struct arena arena = {0};
    const char *value =
        site_text(site, queue, arena_printf(&arena, "resources_default.%s", resource));
    /* A job that says nothing of its size does not want the largest that there is. */
    if (!value && type && (type->value == VALUE_DURATION || type->value == VALUE_SIZE))
        value = site_text(site, queue, arena_printf(&arena, "resources_max.%s", resource));
    arena_free(&arena);
    return value;
}

const char *site_clash(const struct pbs_site *site, const struct policy *stated)
{
    EACH (queue, stated->queues, stated->queue_count)
        if (queue->origin == QUEUE_FROM_FILE && objects_find(site->queues, queue->name))
            return queue->name;
    return NULL;
}

bool policy_has_only_implied_queue(const struct policy *stated)
{
    return stated->queue_count == 1 && stated->queues->origin == QUEUE_IMPLIED;
}
