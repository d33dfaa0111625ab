#include "kube/admission/verdict.h"

#include "workloads/syntax/names.h"

struct hearing {
    struct cluster *cluster;
    const struct petition *petition;
    const struct petition *earlier; /* For nothing, if that was in another queue. */
    const struct pod_queue *queue;
    bool grows;
    struct arena *arena;
};

/* NULL if its PodGroup has yet to come. That will be judged when it does. */
static const char *queue_name_of(const struct cluster *cluster, const char *space,
                                 const struct petition *petition)
{
    if (!*petition->group)
        return petition->queue;
    const struct record *group =
        record_find(cluster, petition->dialect == DIALECT_T9K ? KIND_T9K_GROUP : KIND_VOLCANO_GROUP,
                    space, petition->group);
    return group ? text_or(field_string(group->object, "spec.queue"), DEFAULT_QUEUE) : NULL;
}

static bool grows(const struct petition *petition, const struct petition *earlier)
{
    EACH (need, petition->needs.items, petition->needs.count)
        if (need->quantity > amounts_get(earlier->needs, need->name))
            return true;
    return earlier->dialect != petition->dialect || petition->pod_count > earlier->pod_count;
}

static struct obstacle check_queue(const struct hearing *hearing, const char *name)
{
    struct space *space = space_take(hearing->cluster, name);
    struct obstacle obstacle = queue_obstacle_for(hearing->queue, space, hearing->arena);
    space_drop(hearing->cluster, space);
    return obstacle;
}

static bool was_admitted(const struct hearing *hearing, const struct specimen *specimen)
{
    EACH (earlier, hearing->earlier->specimens, hearing->earlier->specimen_count)
        if (earlier->size == specimen->size)
            return !hearing->grows;
    return false;
}

static struct obstacle check_specimens(const struct hearing *hearing)
{
    const struct petition *petition = hearing->petition;
    struct obstacle obstacle = {0};
    EACH (specimen, petition->specimens, petition->specimen_count) {
        struct membership terms = *specimen->terms;
        EACH (kind, petition->kinds, ARRAY_LEN(petition->kinds)) {
            terms.owner = *kind;
            if (!obstacle.reason && !was_admitted(hearing, specimen))
                obstacle = t9k_obstacle(hearing->cluster, hearing->queue, &terms, hearing->arena);
        }
    }
    return obstacle;
}

/* A pod that has come since the last turn has no home yet, so its group's word counts. */
static struct amounts allocated_in(const struct hearing *hearing)
{
    struct amounts sum = {0};
    INTERN_EACH (group, group, hearing->cluster->groups) {
        bool names_it = group->said.dialect == DIALECT_T9K &&
                        text_equal(group->said.queue_name, hearing->queue->name);
        for (const struct pod *pod = group->pods; pod; pod = pod->group_next)
            if (pod->node && (pod->home ? pod->home == hearing->queue->key : names_it))
                amounts_add(hearing->arena, &sum, pod->spec.requests);
    }
    return sum;
}

/* What an update had asked for before is not asked for again. */
static struct obstacle check_quota(const struct hearing *hearing)
{
    const struct pod_queue *queue = hearing->queue;
    bool later = hearing->petition->later;
    struct amounts allocated =
        later || !queue->caps.count ? (struct amounts){0} : allocated_in(hearing);
    EACH (cap, queue->caps.items, queue->caps.count) {
        int64_t whole = amounts_get(hearing->petition->needs, cap->name);
        int64_t more = whole - amounts_get(hearing->earlier->needs, cap->name);
        int64_t left = MAX(cap->quantity - amounts_get(allocated, cap->name), 0);
        if (more > left || (more > 0 && whole > cap->quantity))
            return quota_obstacle(queue->engine_name, *cap, more > left ? more : whole, left,
                                  hearing->arena);
    }
    return (struct obstacle){0};
}

/* Volcano's jobs wait for their turn, so only one that could never start is refused. */
static struct obstacle check_capability(const struct hearing *hearing)
{
    struct arena *arena = hearing->arena;
    for (const struct pod_queue *queue = hearing->queue; queue; queue = queue->parent)
        EACH (cap, queue->caps.items, queue->caps.count) {
            int64_t need = amounts_get(hearing->petition->needs, cap->name);
            if (need > MAX(cap->quantity, amounts_get(hearing->earlier->needs, cap->name)))
                return (struct obstacle){
                    QUOTA_EXCEEDED,
                    arena_printf(arena,
                                 "It needs %s %s to start, and queue %s has a capability of %s.",
                                 quantity_text(arena, cap->name, need), resource_to_kube(cap->name),
                                 queue->name, quantity_text(arena, cap->name, cap->quantity))};
        }
    return (struct obstacle){0};
}

static struct obstacle check_amounts(const struct hearing *hearing)
{
    if (hearing->queue->dialect == DIALECT_VOLCANO)
        return check_capability(hearing);
    struct obstacle obstacle = check_specimens(hearing);
    return obstacle.reason || !hearing->grows ? obstacle : check_quota(hearing);
}

struct obstacle verdict_on(struct cluster *cluster, const char *space,
                           const struct petition *petition, const struct petition *earlier,
                           struct arena *arena)
{
    static const struct petition nothing;
    const char *name = queue_name_of(cluster, space, petition);
    /* A job that is invalid already must still be able to lose its finalizers. */
    if (petition->flaw)
        return (struct obstacle){earlier->flaw ? NULL : "InvalidJob", (char *)petition->flaw};
    if (!name)
        return (struct obstacle){0};
    if (!text_equal(name, text_or(queue_name_of(cluster, space, earlier), "")) ||
        earlier->dialect != petition->dialect)
        earlier = &nothing;
    struct hearing hearing = {cluster,
                              petition,
                              earlier,
                              queue_find(cluster, petition->dialect, name),
                              grows(petition, earlier),
                              arena};
    struct obstacle obstacle = {0};
    if (hearing.grows)
        obstacle = hearing.queue ? check_queue(&hearing, space)
                                 : queue_absence(cluster, petition->dialect, name, arena);
    return obstacle.reason || !hearing.queue ? obstacle : check_amounts(&hearing);
}
