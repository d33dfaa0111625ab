/* nodes.c - nodes, as the engine's hosts.
 * The engine never forgets a host. So hosts have numbers for names, and serve node after node. */
#include "kube/rules/rules.h"

#define LOAD_LIFE_MS (5 * MINUTE_MS)

/* Sums over all nodes must not overflow. */
#define MOST_ALLOCATABLE (INT64_C(1) << 50)

enum {
    MOST_RESOURCES = 500 /* In the whole cluster. */
};

struct node *node_named(const struct cluster *cluster, const char *name)
{
    return intern_find(&cluster->nodes, text_as_bytes(name));
}

static struct host *spare_host(struct cluster *cluster)
{
    if (cluster->spare_hosts.count)
        return cluster->engine->hosts
            .items[cluster->spare_hosts.items[--cluster->spare_hosts.count]];
    struct arena passing = {0};
    struct host *host =
        engine_host(cluster->engine, arena_printf(&passing, "%zu", cluster->nodes_by_host.count));
    VEC_PUSH(cluster->nodes_by_host, NULL);
    arena_free(&passing);
    return host;
}

struct node *node_take(struct cluster *cluster, const char *name)
{
    struct node *node = intern_take(&cluster->nodes, text_as_bytes(name), sizeof *node);
    if (node->name)
        return node;
    node->name = intern_key(&node->interned);
    node->key = digest_text(0, name);
    node->host = spare_host(cluster);
    cluster->nodes_by_host.items[node->host->index] = node;
    const struct record *cells = record_find(cluster, KIND_NUMA, "", name);
    node->cells = cells ? cells->reading : NULL;
    axes_note_node(cluster, node);
    return node;
}

void node_drop(struct cluster *cluster, struct node *node)
{
    if (!intern_drop(&cluster->nodes, &node->interned))
        return;
    cluster->nodes_by_host.items[node->host->index] = NULL;
    VEC_PUSH(cluster->spare_hosts, node->host->index);
    VEC_FREE(node->residents);
    arena_free(&node->memory);
    free(node);
}

static void describe(struct cluster *cluster, const struct node *node)
{
    VEC(struct attribute) attributes = {0};
    EACH (amount, node->allocatable.items, node->allocatable.count)
        VEC_PUSH(attributes, (struct attribute){amount->name, (double)amount->quantity});
    if (node->exists && cluster->now_ms < node->measured_ms + LOAD_LIFE_MS) {
        VEC_PUSH(attributes, (struct attribute){RESOURCE_NAME(RESOURCE_CPU_BUSY), node->loads[0]});
        VEC_PUSH(attributes,
                 (struct attribute){RESOURCE_NAME(RESOURCE_MEMORY_BUSY), node->loads[1]});
    }
    engine_describe_host(cluster->engine, node->host, attributes.items, attributes.count);
    VEC_FREE(attributes);
}

void node_measure(struct cluster *cluster, struct node *node, double cpu, double memory,
                  int64_t time_ms)
{
    if (time_ms == node->measured_ms && cluster->now_ms < time_ms + LOAD_LIFE_MS)
        return;
    node->loads[0] = cpu;
    node->loads[1] = memory;
    node->measured_ms = time_ms;
    cluster->changes++;
    describe(cluster, node);
}

static void read_allocatable(struct cluster *cluster, struct node *node, const json_t *object)
{
    struct error err;
    if (!amounts_read(&node->memory, field(object, "status.allocatable"), &node->allocatable, &err))
        VEC_PUSH(cluster->complaints,
                 (struct complaint){object_reference("v1", "Node", "", node->name,
                                                     field_string(object, "metadata.uid")),
                                    MALFORMED, xstrdup(err.text)});
    EACH (amount, node->allocatable.items, node->allocatable.count) {
        struct bytes name = {amount->name, strlen(amount->name)};
        amount->quantity = MIN(amount->quantity, MOST_ALLOCATABLE);
        if (intern_find(&cluster->resources, name) || !amount->quantity ||
            cluster->resources.by_hash.count == MOST_RESOURCES)
            continue;
        intern_take(&cluster->resources, name, sizeof(struct interned));
        cluster->policy_stale = true;
    }
}

static void read_taints(struct node *node, const json_t *list)
{
    struct arena *arena = &node->memory;
    EACH_ITEM (item, list) {
        struct blemish blemish = {{arena_string(arena, field_string(item.value, "key")),
                                   arena_string(arena, field_string(item.value, "value")),
                                   arena_string(arena, field_string(item.value, "effect"))}};
        if (!text_equal(blemish.taint.effect, "PreferNoSchedule"))
            blemish.objection = arena_printf(arena, "node(s) had untolerated taint {%s: %s}",
                                             blemish.taint.key, blemish.taint.value);
        ARENA_PUSH(arena, node->taints, node->taint_count, blemish);
    }
}

static void read_images(struct node *node, const json_t *list)
{
    EACH_ITEM (image, list)
        EACH_ITEM (name, field(image.value, "names"))
            ARENA_PUSH(&node->memory, node->images, node->image_count,
                       (struct image){image_digest(node_text(name.value)),
                                      field_integer(image.value, "sizeBytes", 0)});
    sort_items(node->images, node->image_count, sizeof *node->images, compare_uint64);
}

static void count_residents(struct node *node, int sign)
{
    VEC_EACH (pod, node->residents)
        tallies_count(*pod, sign);
}

/* `object` is NULL for a node that has gone. */
static void reread(struct cluster *cluster, struct node *node, const json_t *object)
{
    count_residents(node, -1);
    arena_free(&node->memory);
    memset(node->opinions, 0, sizeof node->opinions);
    node->exists = object;
    node->labels = labels_read(&node->memory, field(object, "metadata.labels"));
    node->unschedulable = field_flag(object, "spec.unschedulable", false);
    node->taints = NULL;
    node->taint_count = 0;
    node->images = NULL;
    node->image_count = 0;
    read_allocatable(cluster, node, object);
    read_taints(node, field(object, "spec.taints"));
    read_images(node, field(object, "status.images"));
    axes_note_node(cluster, node);
    count_residents(node, 1);
    cluster->waiting_stale = true;
    cluster_reconsider(cluster);
}

static uint64_t essence_of(const json_t *object, const char *const *paths)
{
    uint64_t essence = 0;
    for (; *paths; paths++)
        essence = digest_tree(essence, field(object, *paths));
    return essence;
}

void node_put(struct cluster *cluster, const json_t *object)
{
    static const char *const marks[] = {"metadata.labels", NULL};
    static const char *const means[] = {"status.allocatable", NULL};
    static const char *const rest[] = {"spec.taints", "spec.unschedulable", "status.images", NULL};
    const char *name = field_string(object, "metadata.name");
    struct node *node = node_named(cluster, name);
    bool fresh = !node || !node->exists;
    node = fresh ? node_take(cluster, name) : node;
    node->listing = cluster->listings[KIND_NODE];
    struct node_essence was = node->essence;
    node->essence = (struct node_essence){essence_of(object, marks), essence_of(object, means),
                                          essence_of(object, rest)};
    if (!fresh && memcmp(&was, &node->essence, sizeof was) == 0)
        return;
    reread(cluster, node, object);
    if (fresh || was.means != node->essence.means)
        describe(cluster, node);
    if (fresh)
        engine_connect_host(cluster->engine, node->host, "");
    if (fresh || was.marks != node->essence.marks)
        cluster->policy_stale |= cluster->records[KIND_HYPERNODE].records != NULL;
}

void node_delete(struct cluster *cluster, const char *name)
{
    struct node *node = node_named(cluster, name);
    if (!node || !node->exists)
        return;
    reread(cluster, node, NULL);
    describe(cluster, node);
    engine_disconnect_host(cluster->engine, node->host);
    node_drop(cluster, node);
}

void nodes_sweep(struct cluster *cluster, bool all)
{
    VEC_EACH (node, cluster->nodes_by_host)
        if (*node && (all || (*node)->listing != cluster->listings[KIND_NODE]))
            node_delete(cluster, (*node)->name);
}
