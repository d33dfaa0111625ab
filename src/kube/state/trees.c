/* trees.c - the queues as the engine's trees: T9k's under one root that goes by caps, and Volcano's
 * by their parents, or by the older annotations. */
#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"

#define VOLCANO_ROOT "root"

enum {
    MOST_DEPTH = 32,
    MOST_WEIGHT = 65535,
};

struct builder {
    struct cluster *cluster;
    struct policy *policy;
    struct arena *arena;
    struct amounts stated; /* The resources of which some queue states what it deserves. */
};

static void add_branch(const struct builder *builder, struct branch branch)
{
    ARENA_PUSH(builder->arena, builder->policy->branches, builder->policy->branch_count, branch);
}

/* Where any queue states what it deserves of a resource, one that does not only borrows it. */
static void add_quotas(const struct builder *builder, const struct pod_queue *queue,
                       struct branch *branch)
{
    EACH (resource, builder->policy->resources, builder->policy->resource_count) {
        const char *name = resource->name;
        const struct amount *cap = amounts_find(queue->caps, name);
        bool stated = queue->dialect == DIALECT_VOLCANO && amounts_find(builder->stated, name);
        struct quota quota = {name, amounts_get(queue->guarantee, name),
                              stated ? amounts_get(queue->deserved, name) : AS_WEIGHTED,
                              cap ? cap->quantity : UNLIMITED};
        if (cap || stated || quota.guarantee)
            ARENA_PUSH(builder->arena, branch->quotas, branch->quota_count, quota);
    }
}

static void add_root(const struct builder *builder, const char *name, bool by_caps)
{
    struct branch root = {name, .weight = 1, .by_caps = by_caps};
    for (size_t i = BUILTIN_RESOURCES; !by_caps && i < builder->policy->resource_count; i++)
        ARENA_PUSH(builder->arena, root.quotas, root.quota_count,
                   (struct quota){builder->policy->resources[i].name, 0, AS_WEIGHTED, UNLIMITED});
    add_branch(builder, root);
}

/* Makes a branch for each step of the queue's path, and returns the last one's name. */
static const char *follow_annotations(const struct builder *builder, struct pod_queue *queue)
{
    const json_t *object = queue->record ? queue->record->object : NULL;
    struct strings steps =
        text_split(builder->arena, object_annotation(object, VOLCANO_HIERARCHY), "/");
    struct strings weights = text_split(
        builder->arena, object_annotation(object, VOLCANO_HIERARCHY_WEIGHTS), "/" BLANKS);
    const char *parent = "volcano";
    for (size_t i = 1; i < steps.count; i++) {
        struct branch branch = {arena_printf(builder->arena, "%s//%s", parent, steps.items[i]),
                                parent};
        if (weights.count != steps.count || steps.count > MOST_DEPTH ||
            !text_to_integer(weights.items[i], 1, MOST_WEIGHT, &branch.weight)) {
            queue->flaw = VOLCANO_HIERARCHY_WEIGHTS " must give a whole weight from 1 up for each "
                                                    "step of " VOLCANO_HIERARCHY ", of at most 32";
            break;
        }
        if (!policy_branch(builder->policy, branch.name))
            add_branch(builder, branch);
        parent = branch.name;
    }
    return parent;
}

static void add_queue(const struct builder *builder, struct pod_queue *queue)
{
    if (policy_branch(builder->policy, queue->engine_name))
        return;
    if (queue->parent)
        add_queue(builder, queue->parent);
    struct branch branch = {queue->engine_name, "t9k",
                            MIN(MAX(field_integer(queue->spec, "weight", 1), 1), MOST_WEIGHT),
                            .keeps_loans = !queue->yields};
    if (queue->dialect == DIALECT_VOLCANO)
        branch.parent =
            queue->parent ? queue->parent->engine_name : follow_annotations(builder, queue);
    if (!queue->flaw)
        add_quotas(builder, queue, &branch);
    add_branch(builder, branch);
}

static struct pod_queue *stated_parent(const struct cluster *cluster, const struct pod_queue *queue)
{
    const char *name = field_string(queue->spec, "parent");
    return text_equal(name, VOLCANO_ROOT) ? NULL : queue_find(cluster, DIALECT_VOLCANO, name);
}

static void link_to_parent(const struct builder *builder, struct pod_queue *queue)
{
    const char *name = text_or(field_string(queue->spec, "parent"), VOLCANO_ROOT);
    const struct pod_queue *above = queue;
    for (int depth = 0; above && depth < MOST_DEPTH; depth++)
        above = stated_parent(builder->cluster, above);
    queue->parent = above ? NULL : stated_parent(builder->cluster, queue);
    if (queue->parent)
        queue->parent->has_children = true;
    else if (above)
        queue->flaw = "its parents form a loop, or are more than 32";
    else if (!text_equal(name, VOLCANO_ROOT))
        queue->flaw = arena_printf(builder->arena, "its parent %s does not exist", name);
    queue->has_children |= text_equal(queue->name, VOLCANO_ROOT);
}

/* Volcano's own webhook refuses these. Here the parent's amount prevails. */
static void check_sums(const struct builder *builder, const struct pod_queue *parent)
{
    struct queue_table *queues = &builder->cluster->queues;
    struct amounts deserved = {0};
    EACH (child, queues->items, queues->count)
        if ((*child)->parent == parent)
            amounts_add(builder->arena, &deserved, (*child)->deserved);
    EACH (own, parent->deserved.items, parent->deserved.count) {
        if (amounts_get(deserved, own->name) <= own->quantity)
            continue;
        record_complain(builder->cluster, parent->record, "Oversubscribed",
                        arena_printf(builder->arena, "Its children deserve more %s than it does",
                                     resource_to_kube(own->name)));
        return;
    }
}

void trees_build(struct cluster *cluster, struct policy *policy)
{
    const struct tuning *volcano = cluster->tunings[DIALECT_VOLCANO];
    struct builder builder = {cluster, policy, &policy->arena};
    EACH (queue, cluster->queues.items, cluster->queues.count) {
        if ((*queue)->dialect == DIALECT_VOLCANO)
            link_to_parent(&builder, *queue);
        if (volcano->takes_deserved && !text_equal((*queue)->name, VOLCANO_ROOT))
            amounts_raise(builder.arena, &builder.stated, (*queue)->deserved);
    }
    add_root(&builder, "t9k", true);
    add_root(&builder, "volcano", !volcano->divides);
    EACH (each, cluster->queues.items, cluster->queues.count) {
        struct pod_queue *queue = *each;
        bool is_root = queue->dialect == DIALECT_VOLCANO && text_equal(queue->name, VOLCANO_ROOT);
        if (queue->dialect != DIALECT_PLAIN && !is_root)
            add_queue(&builder, queue);
        if (!queue->record || !cluster_serves(cluster, queue->dialect))
            continue;
        if (queue->flaw)
            record_complain(cluster, queue->record, MALFORMED, queue->flaw);
        else if (queue->has_children)
            check_sums(&builder, queue);
    }
}
