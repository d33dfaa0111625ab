/* obstacles.c - what keeps a pod from being tried on any node. */
#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"

#include <ctype.h>

void obstacle_set(struct obstacle *kept, struct obstacle obstacle)
{
    kept->reason = obstacle.reason;
    if (!text_equal(text_or(kept->text, ""), text_or(obstacle.text, "")))
        replace_string(&kept->text, obstacle.text);
}

static bool lists_meet(struct arena *arena, const char *first, const char *second)
{
    struct strings own = text_split(arena, first, "," BLANKS);
    struct strings others = text_split(arena, second, "," BLANKS);
    EACH (name, own.items, own.count)
        if (strings_contain(others, *name))
            return true;
    return false;
}

/* Unlike anywhere else in Kubernetes, an empty selector lets nobody in. */
bool queue_admits(const struct pod_queue *queue, const struct space *space)
{
    if (queue->dialect != DIALECT_T9K)
        return true;
    struct arena passing = {0};
    const json_t *object = queue->record->object;
    bool admits = (queue->spaces.count && selector_matches(&queue->spaces, space->labels)) ||
                  lists_meet(&passing, object_annotation(space->object, SPACE_OWNER),
                             object_annotation(object, QUEUE_USERS)) ||
                  lists_meet(&passing, object_annotation(space->object, SPACE_OWNER_GROUPS),
                             object_annotation(object, QUEUE_GROUPS));
    arena_free(&passing);
    return admits;
}

struct obstacle queue_obstacle_for(const struct pod_queue *queue, const struct space *space,
                                   struct arena *arena)
{
    if (queue->flaw)
        return (struct obstacle){
            "InvalidQueue",
            arena_printf(arena, "The queue %s is malformed: %s.", queue->name, queue->flaw)};
    if (queue->has_children)
        return (struct obstacle){
            "InvalidQueue",
            arena_printf(arena, "The queue %s has child queues, and so takes no pods itself.",
                         queue->name)};
    if (!queue_admits(queue, space))
        return (struct obstacle){
            "QueueNotPermitted",
            arena_printf(arena, "The namespace %s has no permission to use the queue %s.",
                         space->name, queue->name)};
    if (queue->closed)
        return (struct obstacle){QUEUE_CLOSED,
                                 arena_printf(arena, "The queue %s is closed.", queue->name)};
    return (struct obstacle){0};
}

struct obstacle queue_absence(const struct cluster *cluster, enum dialect dialect, const char *name,
                              struct arena *arena)
{
    return (struct obstacle){"QueueNotFound",
                             arena_printf(arena, "The queue %s does not exist%s%s.", name,
                                          dialect == DIALECT_T9K ? " in namespace " : "",
                                          dialect == DIALECT_T9K ? cluster->terms.t9k_space : "")};
}

struct obstacle quota_obstacle(const char *branch, struct amount cap, int64_t need, int64_t left,
                               struct arena *arena)
{
    const char *slash = strrchr(branch, '/');
    return (struct obstacle){
        QUOTA_EXCEEDED,
        arena_printf(arena, "It needs %s %s, and queue %s has %s left of its %s of %s.",
                     quantity_text(arena, cap.name, need), resource_to_kube(cap.name),
                     slash ? slash + 1 : branch, quantity_text(arena, cap.name, left),
                     text_starts(branch, "t9k") ? "quota" : "share or capability",
                     quantity_text(arena, cap.name, cap.quantity))};
}

static bool omits(const struct outlay *outlay, const char *resource)
{
    return (outlay->omits_cpu && text_equal(resource, CPU)) ||
           (outlay->omits_memory && text_equal(resource, RESOURCE_NAME(RESOURCE_MEMORY)));
}

static char *check_quota(const struct pod_queue *queue, const struct membership *ours,
                         struct arena *arena)
{
    EACH (cap, queue->caps.items, queue->caps.count)
        if (omits(&ours->outlays[0], cap->name))
            return arena_printf(
                arena, "The queue %s has a quota of %s, so every container must request it.",
                queue->name, resource_to_kube(cap->name));
    return NULL;
}

static char *check_shape(const char *queue, const struct membership *ours, const json_t *shape,
                         struct arena *arena)
{
    static const char *const keys[] = {"requests", "limits"};
    for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
        const struct outlay *outlay = &ours->outlays[i];
        struct amounts bounds;
        amounts_read(arena, field(shape, keys[i]), &bounds, &(struct error){""});
        EACH (bound, bounds.items, bounds.count) {
            const char *name = resource_to_kube(bound->name);
            int64_t sum = amounts_get(outlay->sum, bound->name);
            if (omits(outlay, bound->name))
                return arena_printf(
                    arena, "The resource shape of queue %s needs %s of %s on every container.",
                    queue, keys[i], name);
            if (sum > bound->quantity)
                return arena_printf(
                    arena, "Its %s of %s %s pass the resource shape of queue %s, which allows %s.",
                    keys[i], quantity_text(arena, bound->name, sum), name, queue,
                    quantity_text(arena, bound->name, bound->quantity));
        }
    }
    return NULL;
}

static bool rule_names(const json_t *rule, const char *group, const char *plural)
{
    const json_t *groups = field(rule, "apiGroups");
    const json_t *plurals = field(rule, "resources");
    return (list_has(groups, "*") || list_has(groups, group)) &&
           (list_has(plurals, "*") || list_has(plurals, plural));
}

char *owner_plural(struct arena *arena, const struct owner *owner)
{
    return text_lower(arena, arena_printf(arena, "%ss", owner->kind));
}

/* A rule for a kind of workload holds for each of its pods. */
static bool rule_covers(const json_t *rule, const struct owner *owner, struct arena *arena)
{
    const char *slash = strchr(owner->version, '/');
    const char *group =
        arena_copy(arena, owner->version, slash ? (size_t)(slash - owner->version) : 0);
    return rule_names(rule, "", "pods") ||
           (*owner->kind && rule_names(rule, group, owner_plural(arena, owner))) ||
           (text_equal(owner->kind, "ReplicaSet") && rule_names(rule, group, "deployments"));
}

static char *check_shapes(const struct cluster *cluster, const struct pod_queue *queue,
                          const struct membership *ours, struct arena *arena)
{
    const char *wanted = field_string(queue->spec, "resourceShapeProfile");
    char *text = NULL;
    EACH_ITEM (profile, *wanted ? field(cluster->shapes, "profiles") : NULL)
        EACH_ITEM (rule,
                   field_is(profile.value, "name", wanted) ? field(profile.value, "rules") : NULL)
            if (!text && rule_covers(rule.value, &ours->owner, arena))
                text = check_shape(queue->name, ours, field(rule.value, "resourceShape"), arena);
    return text;
}

struct obstacle t9k_obstacle(const struct cluster *cluster, const struct pod_queue *queue,
                             const struct membership *ours, struct arena *arena)
{
    char *text = check_quota(queue, ours, arena);
    if (text)
        return (struct obstacle){QUOTA_EXCEEDED, text};
    text = check_shapes(cluster, queue, ours, arena);
    return (struct obstacle){text ? "ResourceShapeExceeded" : NULL, text};
}

struct obstacle pod_obstacle(struct cluster *cluster, const struct pod *pod, struct arena *arena)
{
    const char *flaw = pod->spec.ours->flaw ? pod->spec.ours->flaw : pod->wishes->flaw;
    if (pod->spec.ours->gated)
        return (struct obstacle){SCHEDULING_GATED};
    if (flaw)
        return (struct obstacle){UNSUPPORTED,
                                 arena_printf(arena, "Sluice cannot evaluate %s.", flaw)};
    if (pod->rests_until_ms > cluster->now_ms) {
        cluster_retry_at(cluster, pod->rests_until_ms);
        return (struct obstacle){"SchedulerError", pod->refusal};
    }
    struct obstacle obstacle = {0};
    if (pod->spec.dialect == DIALECT_T9K && pod->group->queue)
        obstacle = t9k_obstacle(cluster, pod->group->queue, pod->spec.ours, arena);
    if (!obstacle.reason)
        obstacle = claims_obstacle(cluster, pod, arena);
    return obstacle.reason ? obstacle : devices_obstacle(cluster, pod, arena);
}
