/* suitability.c - whether a node suits a pod and its queue, whoever else is on it, and how well.
 * Each node remembers its last few opinions, since like pods come together. */
#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"

/* Between these sizes for each container, having its image already is worth more and more. */
#define SMALL_IMAGE (23.0 * MIB)
#define LARGE_IMAGE (1000.0 * MIB)

/* A queue without an affinity has that of its parent. */
static const json_t *node_groups_of(const struct pod_queue *queue)
{
    while (queue->parent && !field(queue->spec, "affinity"))
        queue = queue->parent;
    return queue->dialect == DIALECT_VOLCANO ? field(queue->spec, "affinity") : NULL;
}

static const char *node_group(const struct node *node)
{
    return text_or(labels_get(node->labels, VOLCANO_NODE_GROUP), "");
}

static double node_group_liking(const json_t *affinity, const char *name)
{
    return 100 * list_has(field(affinity, "nodeGroupAffinity." AFFINITY_REQUIRED), name) +
           50 * list_has(field(affinity, "nodeGroupAffinity." AFFINITY_PREFERRED), name) -
           list_has(field(affinity, "nodeGroupAntiAffinity." AFFINITY_PREFERRED), name);
}

/* A queue that lists groups to use keeps to those that it lists. */
static bool queue_takes(const struct pod_queue *queue, const struct node *node)
{
    const json_t *affinity = node_groups_of(queue);
    bool lists = json_array_size(field(affinity, "nodeGroupAffinity." AFFINITY_REQUIRED)) ||
                 json_array_size(field(affinity, "nodeGroupAffinity." AFFINITY_PREFERRED));
    return selector_matches(&queue->nodes, node->labels) &&
           !list_has(field(affinity, "nodeGroupAntiAffinity." AFFINITY_REQUIRED),
                     node_group(node)) &&
           (!lists || node_group_liking(affinity, node_group(node)) != 0);
}

static const char *untolerated(const struct wishes *wishes, const struct node *node)
{
    EACH (blemish, node->taints, node->taint_count)
        if (blemish->objection && !wishes_tolerate(wishes, &blemish->taint))
            return blemish->objection;
    return NULL;
}

static double taints_liking(const struct wishes *wishes, const struct node *node)
{
    double count = 0;
    EACH (blemish, node->taints, node->taint_count)
        count += !blemish->objection && !wishes_tolerate(wishes, &blemish->taint);
    return count ? 0.1 / count : 1;
}

static double images_liking(const struct wishes *wishes, const struct node *node)
{
    double bytes = 0;
    EACH (name, wishes->images, node->image_count ? wishes->image_count : 0) {
        const struct image *image =
            bsearch(name, node->images, node->image_count, sizeof *image, compare_uint64);
        bytes += image ? (double)image->bytes : 0;
    }
    double most = LARGE_IMAGE * (double)MAX(wishes->image_count, 1);
    return (MIN(MAX(bytes, SMALL_IMAGE), most) - SMALL_IMAGE) / (most - SMALL_IMAGE);
}

static double liking_of(const struct tuning *tuning, const struct pod *pod, const struct node *node)
{
    const struct wishes *wishes = pod->wishes;
    const char *pool = tuning->pool.key ? labels_get(node->labels, tuning->pool.key) : NULL;
    double sum = tuning->tastes[TASTE_TAINTS] * taints_liking(wishes, node) +
                 tuning->tastes[TASTE_IMAGES] * images_liking(wishes, node) +
                 tuning->tastes[TASTE_NODE_POOL] * (pool && text_equal(pool, tuning->pool.value));
    EACH (preference, wishes->preferences, wishes->preference_count)
        if (node_term_matches(&preference->term, node->name, node->labels))
            sum += tuning->tastes[TASTE_NODE_AFFINITY] * preference->weight;
    return 100 * sum + node_group_liking(node_groups_of(pod->group->queue), node_group(node));
}

static struct opinion judge_node(const struct cluster *cluster, const struct pod *pod,
                                 const struct node *node)
{
    static const struct taint cordon = {"node.kubernetes.io/unschedulable", "", "NoSchedule"};
    const struct wishes *wishes = pod->wishes;
    struct opinion opinion = {
        .objection = untolerated(wishes, node),
        .liking = liking_of(cluster->tunings[pod->group->said.dialect], pod, node),
        .selected = selector_matches(&wishes->labels, node->labels) &&
                    node_selector_matches(&wishes->affinity, node->name, node->labels),
    };
    opinion.tolerated = !opinion.objection;
    if (node->unschedulable && !wishes_tolerate(wishes, &cordon))
        opinion.objection = "node(s) were unschedulable";
    if (!opinion.objection && !opinion.selected)
        opinion.objection = "node(s) didn't match Pod's node affinity/selector";
    if (!opinion.objection && !queue_takes(pod->group->queue, node))
        opinion.objection = "node(s) didn't match the queue's node selector";
    return opinion;
}

const struct opinion *opinion_on(const struct cluster *cluster, const struct pod *pod,
                                 struct node *node)
{
    uint64_t key = pod->wishes->digest + pod->group->queue->key + cluster->opinion_version;
    struct opinion *opinion = &node->opinions[key % OPINIONS];
    if (opinion->key != key) {
        *opinion = judge_node(cluster, pod, node);
        opinion->key = key;
    }
    return opinion;
}

static bool is_large_enough(const struct node *node, struct amounts requests)
{
    EACH (amount, requests.items, requests.count)
        if (amounts_get(node->allocatable, amount->name) < amount->quantity)
            return false;
    return true;
}

bool some_node_suits(const struct cluster *cluster, const struct pod *pod)
{
    VEC_EACH (node, cluster->nodes_by_host)
        if (*node && (*node)->exists && !opinion_on(cluster, pod, *node)->objection &&
            is_large_enough(*node, pod->spec.requests))
            return true;
    return false;
}
