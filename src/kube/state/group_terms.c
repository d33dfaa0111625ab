/* group_terms.c - what a group asks for, and whether its queue takes it. */
#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"
#include "workloads/syntax/times.h"

static void read_count(struct group *group, const json_t *node, const char *name, int64_t most,
                       int64_t *count)
{
    double number = 0;
    if (node && (!node_number(node, &number) || number < 0 || number > (double)most))
        group->said.flaw =
            arena_printf(&group->memory, "%s must be a number from 0 to %ld", name, most);
    else if (node)
        *count = (int64_t)number;
}

static void add_quorum(struct group *group, const char *role, const json_t *least)
{
    struct quorum quorum = {arena_string(&group->memory, role)};
    read_count(group, least, "the minimum of a role", INT32_MAX, &quorum.least);
    if (quorum.least)
        ARENA_PUSH(&group->memory, group->said.quorums, group->said.quorum_count, quorum);
}

static void read_waiting_time(struct group *group, const char *text)
{
    if (*text && !go_duration_parse(text, &group->said.waiting_ms))
        group->said.flaw =
            arena_printf(&group->memory, "%s must be a time such as 90s, not \"%.100s\"",
                         VOLCANO_OLD_WAITING_TIME, text);
}

static void read_t9k(struct group *group, const json_t *object)
{
    read_count(group, field(object, "spec.priority"), "spec.priority", T9K_TOP_PRIORITY,
               &(int64_t){0});
    EACH_ITEM (role, field(object, "spec.roles"))
        add_quorum(group, field_string(role.value, "name"), field(role.value, "minMember"));
}

/* The minima of tasks count only if the group's own covers them. */
static void read_volcano(struct group *group, const json_t *object)
{
    struct error err;
    int64_t sum = 0;
    EACH_ENTRY (task, field(object, "spec.minTaskMember"))
        add_quorum(group, task.key, task.value);
    EACH (quorum, group->said.quorums, group->said.quorum_count)
        sum += quorum->least;
    group->said.quorum_count = sum > group->said.min_member ? 0 : group->said.quorum_count;
    if (!amounts_read(&group->memory, field(object, "spec.minResources"),
                      &group->said.min_resources, &err))
        group->said.flaw = arena_printf(&group->memory, "spec.minResources: %s", err.text);
    read_waiting_time(group, waiting_time_of(object));
    group->said.unpreemptable =
        text_equal_nocase(object_mark(object, VOLCANO_PREEMPTABLE), "false");
    group->said.network = field(object, "spec.networkTopology");
    group->said.kinships = kinships_read(&group->memory, object);
    if (json_array_size(field(object, "spec.subGroupPolicy")))
        group->said.flaw = "Sluice cannot evaluate spec.subGroupPolicy";
}

static void read_first_pod(struct group *group, const struct pod_spec *spec)
{
    group->said.dialect = spec->dialect;
    group->said.queue_name =
        arena_string(&group->memory, text_or(spec->ours->queue, DEFAULT_QUEUE));
    group->said.created_ms = spec->created_ms;
    group->said.min_member = spec->ours->min_member;
    if (group->kind == GROUP_VIRTUAL)
        read_waiting_time(group, spec->ours->waiting_time);
}

void group_read_object(struct cluster *cluster, struct group *group)
{
    const json_t *object = group->record ? group->record->object : NULL;
    arena_free(&group->memory);
    group->said = (struct group_statement){DIALECT_PLAIN, DEFAULT_QUEUE};
    if (group->pods)
        read_first_pod(group, &group->pods->spec);
    if (!object)
        return;
    group->said.created_ms = timestamp_parse(field_string(object, "metadata.creationTimestamp"));
    group->said.min_member = 1;
    read_count(group, field(object, "spec.minMember"), "spec.minMember", INT32_MAX,
               &group->said.min_member);
    if (group->kind == GROUP_COSCHEDULING)
        return;
    group->said.dialect = group->kind == GROUP_T9K ? DIALECT_T9K : DIALECT_VOLCANO;
    group->said.queue_name = text_or(field_string(object, "spec.queue"), DEFAULT_QUEUE);
    (group->kind == GROUP_T9K ? read_t9k : read_volcano)(group, object);
    if (group->said.flaw && cluster_serves(cluster, group->said.dialect))
        record_complain(cluster, group->record, MALFORMED, group->said.flaw);
}

static int64_t highest_priority(const struct group *group)
{
    int64_t priority = group->pods ? group->pods->spec.priority : 0;
    for (const struct pod *pod = group->pods; pod; pod = pod->group_next)
        priority = MAX(priority, pod->spec.priority);
    return priority;
}

/* A Volcano group without a class, or with one that is missing, has that of its highest pod. */
static int64_t tier_of(const struct cluster *cluster, const struct group *group)
{
    const json_t *object = group->record ? group->record->object : NULL;
    if (!cluster->tunings[group->said.dialect]->by_priority)
        return 0;
    if (group->said.dialect == DIALECT_T9K)
        return field_integer(object, "spec.priority", 0);
    const struct record *class = object
                                     ? record_find(cluster, KIND_PRIORITY_CLASS, "",
                                                   field_string(object, "spec.priorityClassName"))
                                     : NULL;
    return class ? field_integer(class->object, "value", 0) : highest_priority(group);
}

static struct obstacle find_obstacle(const struct cluster *cluster, const struct group *group,
                                     struct arena *arena)
{
    if (group->kind != GROUP_VIRTUAL && !group->record)
        return (struct obstacle){"PodGroupNotFound",
                                 arena_printf(arena,
                                              "The PodGroup %s does not exist in namespace %s.",
                                              group->name, group->space->name)};
    if (group->said.flaw)
        return (struct obstacle){
            "InvalidPodGroup",
            arena_printf(arena, "Its group cannot be scheduled: %s.", group->said.flaw)};
    if (!group->queue)
        return queue_absence(cluster, group->said.dialect, group->said.queue_name, arena);
    if (group_must_be_close(group) && !network_reach(cluster, group))
        return (struct obstacle){
            UNSCHEDULABLE, "No HyperNode has a tier that its group's networkTopology allows."};
    return queue_obstacle_for(group->queue, group->space, arena);
}

void group_settle_terms(struct cluster *cluster, struct group *group)
{
    struct arena passing = {0};
    bool known = group->kind == GROUP_VIRTUAL || group->record;
    group->queue = known ? queue_find(cluster, group->said.dialect, group->said.queue_name) : NULL;
    group->tier = tier_of(cluster, group);
    obstacle_set(&group->obstacle, find_obstacle(cluster, group, &passing));
    arena_free(&passing);
}
