#include "kube/rules/balancers.h"

#define CLASS_LIKING 1e4 /* More than all the usual scores together. */

struct ranking {
    struct node_class {
        struct selector nodes;
        int64_t priority;
    } * classes;
    size_t count;
};

struct balancer {
    struct target {
        struct selector spaces;
        const json_t *workloads;
    } * targets;
    size_t count;
    int64_t weight;
    const char *template;
};

static bool read_balancer(struct arena *arena, const json_t *spec, struct balancer *balancer,
                          struct error *err)
{
    balancer->weight = field_integer(spec, "weight", 0);
    balancer->template = field_string(spec, "balancerPolicyTemplateName");
    EACH_ITEM (item, field(spec, "targets")) {
        struct target target = {.workloads = field(item.value, "objectSelectors")};
        const json_t *spaces = field(item.value, "namespaceSelector");
        if (spaces && !selector_read(arena, spaces, &target.spaces, err))
            return false;
        ARENA_PUSH(arena, balancer->targets, balancer->count, target);
    }
    return true;
}

static bool read_ranking(struct arena *arena, const json_t *spec, struct ranking *ranking,
                         struct error *err)
{
    EACH_ITEM (item, field(spec, "policy.priorities.priorityGroups")) {
        struct node_class class = {.priority = field_integer(item.value, "priority", 0)};
        json_t *term = json_pack("{s:O*}", "matchExpressions", field(item.value, "requirements"));
        bool valid = node_term_read(arena, term, &class.nodes, err);
        json_decref(term);
        if (!valid)
            return false;
        ARENA_PUSH(arena, ranking->classes, ranking->count, class);
    }
    return ranking->count || FAIL(err, "spec.policy.priorities.priorityGroups must list a group");
}

static void keep(struct cluster *cluster, struct record *record, void *reading,
                 const struct error *err)
{
    record->reading = cluster->terms.balances ? reading : NULL;
    if (!reading && record->object && cluster->terms.balances)
        record_complain(cluster, record, MALFORMED, err->text);
}

void balancer_changed(struct cluster *cluster, struct record *record)
{
    struct error err = {""};
    struct balancer *balancer = ARENA_NEW(&record->memory, struct balancer);
    bool valid = read_balancer(&record->memory, field(record->object, "spec"), balancer, &err);
    keep(cluster, record, valid ? balancer : NULL, &err);
}

void ranking_changed(struct cluster *cluster, struct record *record)
{
    struct error err = {""};
    struct ranking *ranking = ARENA_NEW(&record->memory, struct ranking);
    bool valid = read_ranking(&record->memory, field(record->object, "spec"), ranking, &err);
    keep(cluster, record, valid ? ranking : NULL, &err);
}

static const struct record *template_of(const struct cluster *cluster, const struct record *record)
{
    const struct balancer *balancer = record->reading;
    return record_find(cluster, KIND_BALANCER_TEMPLATE, record->space, balancer->template);
}

void balancers_check(struct cluster *cluster)
{
    struct arena passing = {0};
    INTERN_EACH (record, record, cluster->records[KIND_BALANCER])
        if (record->reading && !template_of(cluster, record))
            record_complain(cluster, record, NO_EFFECT,
                            arena_printf(&passing, "There is no BalancerPolicyTemplate %s",
                                         ((struct balancer *)record->reading)->template));
    arena_free(&passing);
}

static bool is_replica(const struct pod *pod)
{
    return text_equal(pod->spec.ours->owner.kind, "ReplicaSet");
}

/* A Deployment's ReplicaSets have its name and their pods' hash, so they need not be watched. */
static bool belongs_to(const struct pod *pod, const json_t *workload)
{
    const struct owner *owner = &pod->spec.ours->owner;
    const char *name = field_string(workload, "name");
    const char *hash = labels_get(pod->spec.labels, "pod-template-hash");
    if (!field_is(workload, "kind", "Deployment"))
        return field_is(workload, "kind", owner->kind) && text_equal(name, owner->name);
    return is_replica(pod) && hash && text_starts(owner->name, name) &&
           owner->name[strlen(name)] == '-' && text_equal(owner->name + strlen(name) + 1, hash);
}

static bool picks(const struct balancer *balancer, const struct pod *pod)
{
    EACH (target, balancer->targets, balancer->count) {
        bool named = !json_array_size(target->workloads) && is_replica(pod);
        EACH_ITEM (workload, target->workloads)
            named |= belongs_to(pod, workload.value);
        if (named && selector_matches(&target->spaces, pod->space->labels))
            return true;
    }
    return false;
}

static bool outweighs(const struct record *record, const struct record *other)
{
    int order = COMPARE(((const struct balancer *)record->reading)->weight,
                        ((const struct balancer *)other->reading)->weight);
    return order ? order > 0 : strcmp(record->name, other->name) < 0;
}

const struct ranking *ranking_for(const struct cluster *cluster, const struct pod *pod)
{
    const struct record *best = NULL;
    const struct ranking *ranking = NULL;
    INTERN_EACH (record, record, cluster->records[KIND_BALANCER]) {
        if (!record->reading || (best && !outweighs(record, best)) || !picks(record->reading, pod))
            continue;
        const struct record *template = template_of(cluster, record);
        if (template && template->reading) {
            best = record;
            ranking = template->reading;
        }
    }
    return ranking;
}

static int64_t priority_of(const struct ranking *ranking, const struct node *node)
{
    int64_t priority = 0;
    EACH (class, ranking->classes, ranking->count)
        if (class->priority > priority &&
            node_term_matches(&class->nodes, node->name, node->labels))
            priority = class->priority;
    return priority;
}

/* By rank, since a priority may be large enough to outweigh a nomination. */
double ranking_liking(const struct ranking *ranking, const struct node *node)
{
    if (!ranking)
        return 0;
    int64_t priority = priority_of(ranking, node);
    double rank = 0;
    EACH (class, ranking->classes, ranking->count)
        rank += class->priority <= priority;
    return CLASS_LIKING * rank;
}

/* Only a ReplicaSet heeds it. */
int64_t pod_due_cost(const struct cluster *cluster, const struct pod *pod)
{
    const struct ranking *ranking =
        pod->spec.ours && is_replica(pod) && pod->node->exists ? ranking_for(cluster, pod) : NULL;
    return ranking ? priority_of(ranking, pod->node) : NO_COST;
}
