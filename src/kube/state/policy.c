/* policy.c - the engine's policy, from the queues and the two schedulers' ConfigMaps. */
#include "kube/objects/shapes.h"
#include "kube/rules/rules.h"
#include "workloads/syntax/trees.h"

enum {
    MOST_RESERVATIONS = 32, /* In one queue. */
    MOST_RESOURCES = 1000,
};

static void add_resource(struct policy *policy, const char *name)
{
    if (policy_resource(policy, name) == NO_RESOURCE && policy->resource_count < MOST_RESOURCES)
        ARENA_PUSH(&policy->arena, policy->resources, policy->resource_count,
                   (struct resource){arena_string(&policy->arena, name), RESOURCE_NUMERIC, true});
}

static void add_resources(const struct cluster *cluster, struct policy *policy)
{
    add_resource(policy, CPU);
    for (const struct interned *each = cluster->resources.records; each; each = each->next)
        add_resource(policy, intern_key(each));
    EACH (queue, cluster->queues.items, cluster->queues.count)
        EACH (cap, (*queue)->caps.items, (*queue)->caps.count)
            add_resource(policy, cap->name);
}

/* The engine gives a weight of 1 to a resource that is not listed. */
static struct resource_weight *weigh_all(struct policy *policy,
                                         const struct resource_weight *stated, size_t count)
{
    struct resource_weight *all = arena_alloc(&policy->arena, policy->resource_count, sizeof *all);
    for (size_t i = 0; i < policy->resource_count; i++) {
        all[i].resource = policy->resources[i].name;
        EACH (each, stated, count)
            all[i].weight =
                text_equal(each->resource, all[i].resource) ? each->weight : all[i].weight;
    }
    return all;
}

static struct placement placement_of(struct policy *policy, const struct tuning *tuning,
                                     enum dialect dialect)
{
    const struct resource_weight basics[] = {{CPU, 1}, {RESOURCE_NAME(RESOURCE_MEMORY), 1}};
    struct placement placement = tuning->placement;
    placement.resources = weigh_all(policy, placement.resources, placement.resource_count);
    placement.resource_count = policy->resource_count;
    placement.spread_resources = weigh_all(policy, basics, ARRAY_LEN(basics));
    placement.spread_resource_count = dialect == DIALECT_T9K ? 0 : policy->resource_count;
    return placement;
}

static void add_victims(const struct cluster *cluster, struct policy *policy,
                        struct queue_policy *own)
{
    EACH (each, cluster->queues.items, cluster->queues.count) {
        const struct pod_queue *queue = *each;
        if (queue->dialect == DIALECT_T9K && queue->yields && queue->priority < own->priority)
            ARENA_PUSH(&policy->arena, own->victims, own->victim_count,
                       (struct victim_queue){queue->engine_name, (int)queue->priority + 1});
    }
}

static enum preempt_within preemption_within(const struct tuning *tuning)
{
    if (!tuning->evicts[OCCASION_PREEMPT])
        return WITHIN_NEVER;
    if (tuning->preempts_by_share)
        return WITHIN_BY_SHARE;
    return tuning->preempts_by_priority ? WITHIN_BY_JOB_PRIORITY : WITHIN_NEVER;
}

static struct queue_policy translate(const struct cluster *cluster, struct policy *policy,
                                     const struct pod_queue *queue)
{
    const struct tuning *tuning = cluster->tunings[queue->dialect];
    struct queue_policy own = queue_policy_default(queue->engine_name);
    own.priority = queue->priority;
    own.branch = queue->engine_name;
    own.share_tree = policy->share_trees[tuning->by_share].name;
    own.preempt_action = PREEMPT_KILL;
    own.preempts_within = preemption_within(tuning);
    own.reclaims = tuning->evicts[OCCASION_RECLAIM] && tuning->divides;
    if (queue->dialect == DIALECT_T9K && tuning->evicts[OCCASION_PREEMPT])
        add_victims(cluster, policy, &own);
    if (queue->dialect != DIALECT_VOLCANO)
        return own;
    own.reserving = (struct reserving){MOST_RESERVATIONS, .delay_ms = NEVER_MS};
    own.rebalanced =
        !tuning->rebalanced_queues.count || strings_contain(tuning->rebalanced_queues, queue->name);
    return own;
}

static void add_queues(const struct cluster *cluster, struct policy *policy)
{
    struct placement placements[DIALECTS];
    for (enum dialect dialect = DIALECT_T9K; dialect < DIALECTS; dialect++)
        placements[dialect] = placement_of(policy, cluster->tunings[dialect], dialect);
    ARENA_PUSH(&policy->arena, policy->share_trees, policy->share_tree_count,
               (struct share_tree){"by age", .by_dominant_resource = true, .of_jobs = true,
                                   .by_seniority = true});
    ARENA_PUSH(&policy->arena, policy->share_trees, policy->share_tree_count,
               (struct share_tree){"by share", .by_dominant_resource = true, .of_jobs = true});
    ARENA_PUSH(&policy->arena, policy->queues, policy->queue_count,
               queue_policy_default(FOREIGN_QUEUE));
    EACH (queue, cluster->queues.items, cluster->queues.count) {
        struct queue_policy own = translate(cluster, policy, *queue);
        own.placement = placements[(*queue)->dialect];
        ARENA_PUSH(&policy->arena, policy->queues, policy->queue_count, own);
    }
}

static void check_profiles(struct cluster *cluster, struct arena *arena)
{
    EACH (each, cluster->queues.items, cluster->queues.count) {
        const struct pod_queue *queue = *each;
        const char *name = field_string(queue->spec, "resourceShapeProfile");
        if (queue->dialect == DIALECT_T9K && *name && !queue->flaw &&
            !list_find(field(cluster->shapes, "profiles"), "name", name))
            record_complain(cluster, queue->record, NO_EFFECT,
                            arena_printf(arena,
                                         "The ConfigMap resource-shapes has no profile %s, so pods "
                                         "of any size may use this queue",
                                         name));
    }
}

void policy_rebuild(struct cluster *cluster)
{
    const struct tuning *volcano = cluster->tunings[DIALECT_VOLCANO];
    struct policy *earlier = cluster->policy;
    struct policy *policy = xcalloc(1, sizeof *policy);
    policy_init(policy);
    queues_read(cluster, &policy->arena);
    if (cluster_serves(cluster, DIALECT_T9K))
        check_profiles(cluster, &policy->arena);
    add_resources(cluster, policy);
    trees_build(cluster, policy);
    network_build(cluster, policy);
    add_queues(cluster, policy);
    policy->tick_ms = 10 * SECOND_MS;
    policy->rebalancing = volcano->rebalancing;
    policy->presumption = volcano->presumption;
    policy->presumption.processors = policy_resource(policy, CPU);
    if (earlier)
        engine_configure(cluster->engine, policy);
    else
        cluster->engine = engine_create(policy, cluster->now_ms);
    cluster->policy = policy;
    policy_destroy(earlier);
    cluster->policy_stale = false;
    cluster->opinion_version++;
    cluster_reconsider(cluster);
    INTERN_EACH (group, group, cluster->groups)
        group_note_change(cluster, group);
}

/* Volcano's installer has used several names for its one key. NULL if the object has gone. */
static const char *config_text(const struct record *record, const char *key, struct error *err)
{
    json_t *data = field(record->object, "data");
    const json_t *text = json_object_get(data, key);
    if (!text && json_object_size(data) == 1)
        text = json_object_iter_value(json_object_iter(data));
    if (!text)
        error_set(err, "it has no key %s", key);
    return json_string_value(text);
}

static void refuse_config(struct cluster *cluster, struct record *record, const char *why)
{
    record_complain(cluster, record, MALFORMED,
                    arena_printf(&record->memory, "%s; the settings stay as they were", why));
}

void tuning_changed(struct cluster *cluster, struct record *record)
{
    enum dialect dialect = record->kind == KIND_T9K_CONFIG ? DIALECT_T9K : DIALECT_VOLCANO;
    struct error err;
    const char *text = config_text(
        record, dialect == DIALECT_T9K ? "scheduler.conf" : "volcano-scheduler.conf", &err);
    struct tuning *tuning = text || !record->object ? tuning_read(dialect, text, &err) : NULL;
    bool ours = cluster_serves(cluster, dialect);
    if (!tuning) {
        if (ours)
            refuse_config(cluster, record, err.text);
        return;
    }
    if (ours && tuning->remarks.count)
        record_complain(cluster, record, NO_EFFECT,
                        strings_join(&record->memory, tuning->remarks, "; "));
    tuning_destroy(cluster->tunings[dialect]);
    cluster->tunings[dialect] = tuning;
    cluster->policy_stale = true;
}

void shapes_changed(struct cluster *cluster, struct record *record)
{
    struct error err;
    struct strings remarks = {0};
    const char *text = config_text(record, "config.yaml", &err);
    json_t *shapes = text ? shapes_read(text, &record->memory, &remarks, &err) : NULL;
    if (record->object && !shapes) {
        strings_add(&record->memory, &remarks, err.text);
        refuse_config(cluster, record, strings_join(&record->memory, remarks, "; "));
        return;
    }
    if (remarks.count)
        record_complain(cluster, record, NO_EFFECT, strings_join(&record->memory, remarks, "; "));
    json_decref(cluster->shapes);
    cluster->shapes = shapes;
    cluster->policy_stale = true;
}
