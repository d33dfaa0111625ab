/* Random objects come, change and go while deals are made, refused and lost. At each binding the
 * node must have room, the gang must be whole and no anti-affinity broken, all judged from the
 * objects alone. At rest, every pod that waits must have a reason. */
#include "kube/stage.h"
#include "workloads/syntax/times.h"

enum {
    NODES = 5,
    NODE_CPUS = 4,
    GROUPS = 4,
    PODS = 40,
    STEPS = 250,
};

struct world {
    uint64_t seed;
    struct cluster *cluster;
    json_t *pods[PODS];
    bool unseen[PODS]; /* It has been bound, and the watch has yet to say so. */
    int64_t least[GROUPS];
    int made;
    struct arena memory;
};

static int64_t bindings, gang_bindings, evictions;

#define ONE_OF(world, ...)                                                                         \
    ((const char *[]){                                                                             \
        __VA_ARGS__}[random_below(&(world)->seed, ARRAY_LEN(((const char *[]){__VA_ARGS__})))])
#define RULE(kind, key)                                                                            \
    "affinity: {" kind ": {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " key    \
    ", labelSelector: {matchLabels: {app: web}}}]}},"

static int below(struct world *world, int bound)
{
    return (int)random_below(&world->seed, (uint32_t)bound);
}

static const char *any_name(struct world *world, const char *prefix, int count)
{
    return arena_printf(&world->memory, "%s%d", prefix, below(world, count));
}

static void put_or_delete(struct world *world, enum kind kind, json_t *object)
{
    if (below(world, 5))
        cluster_put(world->cluster, kind, object);
    else
        cluster_delete(world->cluster, kind, object);
    json_decref(object);
}

static void change_node(struct world *world)
{
    const char *name = any_name(world, "n", NODES);
    const char *zone = any_name(world, "z", 2);
    put_or_delete(
        world, KIND_NODE,
        stage_object(KIND_NODE, name,
                     "{metadata: {labels: {host: %s, zone: %s}}, spec: {unschedulable: %s},"
                     "status: {allocatable: {cpu: %d, pods: 6}}}",
                     name, zone, below(world, 8) ? "no" : "yes", NODE_CPUS));
}

static void change_group(struct world *world)
{
    int number = below(world, GROUPS);
    const char *queue = any_name(world, "q", 2);
    const char *marks =
        ONE_OF(world, "", "", "sla-waiting-time: 5s", "volcano.sh/task-topology-anti-affinity: a");
    const char *more = ONE_OF(world, "", "", "networkTopology: {mode: soft},",
                              "networkTopology: {highestTierAllowed: 1},");
    enum kind kind = number % 2 ? KIND_T9K_GROUP : KIND_VOLCANO_GROUP;
    put_or_delete(
        world, kind,
        stage_object(kind, arena_printf(&world->memory, "g%d", number),
                     "{metadata: {annotations: {%s}}, spec: {%s queue: %s, minMember: %ld}}", marks,
                     more, queue, world->least[number]));
}

static void change_queue(struct world *world)
{
    enum kind kind = below(world, 2) ? KIND_T9K_QUEUE : KIND_VOLCANO_QUEUE;
    const char *name = any_name(world, "q", 2);
    const char *more = ONE_OF(world, "", "", "capability: {cpu: 6}, requests: {cpu: 6},",
                              "guarantee: {resource: {cpu: 3}},", "deserved: {cpu: 5},");
    put_or_delete(world, kind,
                  stage_object(kind, name,
                               "spec: {%s priority: %d, namespaceSelector: {matchExpressions: "
                               "[{key: none, operator: DoesNotExist}]}}",
                               more, below(world, 2)));
}

static void change_other(struct world *world)
{
    const char *plugins = ONE_OF(world, "{name: proportion}, {name: drf}",
                                 "{name: capacity}, {name: gang}", "{name: binpack}");
    const char *nodes = ONE_OF(world, "n[01]", "n[234]");
    int number = below(world, 3);
    if (number == 0)
        put_or_delete(world, KIND_VOLCANO_CONFIG,
                      stage_object(KIND_VOLCANO_CONFIG, "config",
                                   "data: {any: '{actions: \"allocate, preempt, reclaim\", "
                                   "tiers: [{plugins: [{name: priority}, %s]}]}'}",
                                   plugins));
    else if (number == 1)
        put_or_delete(
            world, KIND_HYPERNODE,
            stage_object(KIND_HYPERNODE, nodes,
                         "spec: {tier: 1, members: [{selector: {regexMatch: {pattern: '%s'}}}]}",
                         nodes));
    else
        put_or_delete(world, KIND_BUDGET,
                      stage_object(KIND_BUDGET, "budget",
                                   "{spec: {selector: {}}, status: {disruptionsAllowed: %d}}",
                                   below(world, 3)));
}

static json_t *random_pod(struct world *world)
{
    const char *group = any_name(world, "g", GROUPS);
    const char *queue = any_name(world, "q", 2);
    bool grouped = below(world, 3);
    bool of_t9k = (group[1] - '0') % 2;
    const char *app = ONE_OF(world, "web", "db", "db");
    const char *scheduler =
        grouped ? "sluice" : ONE_OF(world, "t9k-scheduler", "volcano", "sluice");
    const char *key = !grouped ? "scheduler.tensorstack.dev/queue"
                      : of_t9k ? "scheduler.tensorstack.dev/group-name"
                               : "other";
    const char *rule =
        ONE_OF(world, "", "", "", "", RULE("podAntiAffinity", "host"), RULE("podAffinity", "zone"),
               "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, labelSelector: "
               "{matchLabels: {app: web}}}],");
    int priority = below(world, 3);
    return stage_object(KIND_POD, arena_printf(&world->memory, "p%d", ++world->made),
                        "{metadata: {labels: {app: %s, %s: %s, volcano.sh/task-spec: a}, "
                        "annotations: {%s: %s}}, status: {phase: Pending},"
                        "spec: {%s schedulerName: %s, priority: %d, containers: [{resources: "
                        "{requests: {cpu: %d}}}]}}",
                        app, key, grouped ? group : queue,
                        grouped && !of_t9k ? "scheduling.k8s.io/group-name" : "other", group, rule,
                        scheduler, priority, 1 + below(world, 2));
}

static void show(struct world *world, int number)
{
    world->unseen[number] = false;
    cluster_put(world->cluster, KIND_POD, world->pods[number]);
}

static void set_text(json_t *pod, const char *path, const char *key, const char *text)
{
    json_object_set_new(field(pod, path), key, json_string(text));
}

static void remove_pod(struct world *world, int number)
{
    cluster_delete(world->cluster, KIND_POD, world->pods[number]);
    json_decref(world->pods[number]);
    world->pods[number] = NULL;
    world->unseen[number] = false;
}

static void mark_leaving(struct world *world, int number)
{
    set_text(world->pods[number], "metadata", "deletionTimestamp",
             timestamp_of(world->cluster->now_ms + 9 * SECOND_MS).text);
}

static void change_pod(struct world *world)
{
    int number = below(world, PODS);
    json_t *pod = world->pods[number];
    int change = below(world, 8);
    bool bound = field(pod, "spec.nodeName");
    if (!pod) {
        world->pods[number] = random_pod(world);
    } else if (change == 0 || field(pod, "metadata.deletionTimestamp") ||
               field_is(pod, "status.phase", "Succeeded")) {
        remove_pod(world, number);
        return;
    } else if (change == 1) {
        set_text(pod, "metadata.labels", "any", any_name(world, "v", 9));
    } else if (change == 2 && bound) {
        mark_leaving(world, number);
    } else if (change == 3 && !bound && !below(world, 3)) {
        set_text(pod, "spec", "nodeName", any_name(world, "n", NODES));
    } else if (bound) {
        set_text(pod, "status", "phase", change == 4 ? "Succeeded" : "Running");
    }
    show(world, number);
}

static int number_of(const struct world *world, const struct pod *pod)
{
    int number = 0;
    while (!field_is(world->pods[number], "metadata.name", pod->spec.name))
        number++;
    return number;
}

static bool shuns(const json_t *pod, const json_t *other)
{
    return pod != other && field(pod, "spec.affinity.podAntiAffinity") &&
           field_is(other, "metadata.labels.app", "web");
}

static void check_node(const struct world *world, const json_t *pod)
{
    int64_t cpus = 0;
    EACH (other, world->pods, PODS) {
        if (!field_is(*other, "spec.nodeName", field_string(pod, "spec.nodeName")) ||
            field_is(*other, "status.phase", "Succeeded"))
            continue;
        cpus += field_integer(json_array_get(field(*other, "spec.containers"), 0),
                              "resources.requests.cpu", 0);
        assert_false(shuns(pod, *other) || shuns(*other, pod));
    }
    assert_in_range(cpus, 1, NODE_CPUS);
}

static void check_gang(const struct world *world, const struct group *group)
{
    int64_t count = 0;
    for (const struct pod *pod = group->pods; pod; pod = pod->group_next) {
        const json_t *object = world->pods[number_of(world, pod)];
        count += field(object, "spec.nodeName") &&
                 (!field(object, "metadata.deletionTimestamp") || pod->phase == PHASE_SUCCEEDED);
    }
    assert_in_range(count, world->least[group->name[1] - '0'], PODS);
}

static void bind_deal(struct world *world, struct deal *deal)
{
    const struct group *group = deal->pods.items[0]->group;
    VEC_EACH (pod, deal->pods) {
        int number = number_of(world, *pod);
        set_text(world->pods[number], "spec", "nodeName", (*pod)->node->name);
        world->unseen[number] = true;
        check_node(world, world->pods[number]);
        bindings++;
    }
    if (group->record)
        check_gang(world, group);
    gang_bindings += deal->pods.count > 1;
    deal_close(world->cluster, deal);
}

static void carry_out_evictions(struct world *world, bool refusing)
{
    struct cluster *cluster = world->cluster;
    VEC_EACH (eviction, cluster->evictions) {
        struct pod *pod = pod_find(cluster, eviction->pod);
        int number = number_of(world, pod);
        free(eviction->why);
        assert_non_null(field(world->pods[number], "spec.nodeName"));
        evictions++;
        if (refusing && !below(world, 4)) {
            pod_reprieve(cluster, pod);
            continue;
        }
        mark_leaving(world, number);
        show(world, number);
    }
    cluster->evictions.count = 0;
}

/* Returns whether it did anything. */
static bool take_turn(struct world *world, bool refusing)
{
    struct cluster *cluster = world->cluster;
    stage_wait(cluster, 1);
    bool acted = cluster->evictions.count || cluster->deals;
    for (struct deal *deal = cluster->deals, *next; deal && !(refusing && !below(world, 3));
         deal = next) {
        next = deal->next;
        enum prospect prospect = deal_prospect(cluster, deal);
        if (prospect == PROSPECT_CLEAR)
            bind_deal(world, deal);
        if (prospect != PROSPECT_LOST)
            continue;
        deal_undo(cluster, deal, true);
        break;
    }
    carry_out_evictions(world, refusing);
    return acted;
}

static void show_all(struct world *world, bool reaping)
{
    for (int number = 0; number < PODS; number++) {
        if (reaping && field(world->pods[number], "metadata.deletionTimestamp"))
            remove_pod(world, number);
        if (world->pods[number])
            show(world, number);
    }
}

static void come_to_rest(struct world *world)
{
    struct map memo = {0};
    int turns = 0;
    stage_wait(world->cluster, 10);
    do {
        carry_out_evictions(world, false);
        show_all(world, true);
        assert_in_range(++turns, 1, 50);
    } while (take_turn(world, false));
    EACH (slot, world->cluster->pods.slots, world->cluster->pods.capacity) {
        const struct pod *pod = slot->value;
        if (pod && pod->state == POD_WAITING &&
            !pod_explain(world->cluster, pod, &memo, &world->memory).reason)
            fail_msg("%s waits for no reason", pod->spec.name);
    }
    map_free(&memo);
}

static void play(struct world *world)
{
    static void (*const changes[])(struct world *) = {
        change_node, change_group, change_group, change_queue, change_other,
        change_pod,  change_pod,   change_pod,   change_pod,   change_pod,
        change_pod,  change_pod,   change_pod,   change_pod};
    for (int step = 1; step <= STEPS; step++) {
        for (int count = 1 + below(world, 4); count > 0; count--)
            changes[below(world, ARRAY_LEN(changes))](world);
        if (!below(world, 50)) {
            cluster_stand_by(world->cluster);
            show_all(world, false);
        }
        take_turn(world, true);
        if (step % 50 == 0)
            come_to_rest(world);
    }
}

static void nothing_is_over_committed_and_every_wait_has_a_reason(void **state)
{
    int64_t factor = 1;
    text_to_integer(text_or(getenv("SEEDS"), "1"), 1, 100000, &factor);
    for (uint64_t seed = 0; next_seed(&seed, 100 * (uint64_t)factor);) {
        struct world world = {seed, stage_create(), .least = {2, 3, 1, 4}};
        world.cluster->engine->patience = (int64_t)(seed % 2 * seed);
        play(&world);
        cluster_destroy(world.cluster);
        EACH (pod, world.pods, PODS)
            json_decref(*pod);
        arena_free(&world.memory);
    }
    assert_true(getenv("SEED") || (bindings > 3000 && gang_bindings > 100 && evictions > 100));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(nothing_is_over_committed_and_every_wait_has_a_reason)};
    return RUN_SUITE(tests);
}
