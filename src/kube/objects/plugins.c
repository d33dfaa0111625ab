/* plugins.c - what each plugin of a scheduler's ConfigMap sets in the engine's policy. */
#include "base/units.h"
#include "kube/objects/tuning.h"

#define MOST_WEIGHT 1e6

enum {
    T9K_MOST_WEIGHT = 10
};

static bool is_enabled(struct tuner *tuner, const char *key)
{
    return tuner_flag(tuner, tuner->options, key, true);
}

static double weight(struct tuner *tuner, const char *key, double fallback)
{
    return tuner_number(tuner, tuner->arguments, key, fallback, MOST_WEIGHT);
}

static double percentage(struct tuner *tuner, json_t *map, const char *key, double fallback)
{
    return tuner_number(tuner, map, key, fallback, 100) / 100;
}

static void weigh_resource(struct tuner *tuner, const char *name, const char *key, double most)
{
    struct placement *placement = &tuner->tuning->placement;
    double number = tuner_number(tuner, tuner->arguments, key, 1, most);
    if (!resource_from_kube(name))
        tuner_refuse(tuner, name, "the name of a resource");
    else
        ARENA_PUSH(&tuner->tuning->memory, placement->resources, placement->resource_count,
                   (struct resource_weight){resource_from_kube(name), number});
}

/* The list is under `key`, and each one's weight under the key, a dot and its name. */
static void weigh_resources(struct tuner *tuner, const char *key, const char *also, double most)
{
    struct arena *arena = &tuner->tuning->memory;
    const char *listed =
        arena_printf(arena, "%s,%s", also, tuner_text(tuner, tuner->arguments, key));
    struct strings names = text_split(arena, listed, "," BLANKS);
    EACH (name, names.items, names.count)
        if (!strings_contain((struct strings){names.items, (size_t)(name - names.items)}, *name))
            weigh_resource(tuner, *name, arena_printf(arena, "%s.%s", key, *name), most);
}

/* Filters cannot be switched off, and so their preferences are not either. */
static void read_t9k_basics(struct tuner *tuner)
{
    struct tuning *tuning = tuner->tuning;
    tuning->by_priority = true;
    for (enum taste taste = TASTE_NODE_AFFINITY; taste <= TASTE_TAINTS; taste++)
        tuning->tastes[taste] = 1;
}

static void read_t9k_binpack(struct tuner *tuner)
{
    const char *strategy =
        text_or(tuner_text(tuner, tuner->arguments, "strategy"), "MostAllocated");
    bool spreads = text_equal_nocase(strategy, "LeastAllocated");
    if (!spreads && !text_equal_nocase(strategy, "MostAllocated"))
        tuner_refuse(tuner, "strategy", "MostAllocated or LeastAllocated");
    tuner->tuning->placement.weights[spreads ? SCORE_SPREAD : SCORE_PACK] =
        tuner_number(tuner, tuner->arguments, "weight", 1, T9K_MOST_WEIGHT);
    weigh_resources(tuner, "resources", "cpu,memory", T9K_MOST_WEIGHT);
}

const struct plugin t9k_plugins[] = {
    {"basic", read_t9k_basics},    {"resource"}, {"affinity"}, {"predicates"},
    {"binpack", read_t9k_binpack}, {0},
};

static void read_priority(struct tuner *tuner)
{
    tuner->tuning->by_priority = is_enabled(tuner, "enableJobOrder");
    tuner->tuning->preempts_by_priority = is_enabled(tuner, "enablePreemptable");
}

static void read_gang(struct tuner *tuner)
{
    tuner->tuning->protects_gangs[OCCASION_PREEMPT] = is_enabled(tuner, "enablePreemptable");
    tuner->tuning->protects_gangs[OCCASION_RECLAIM] = is_enabled(tuner, "enableReclaimable");
}

static void read_drf(struct tuner *tuner)
{
    tuner->tuning->by_share = is_enabled(tuner, "enableJobOrder");
    tuner->tuning->preempts_by_share = is_enabled(tuner, "enablePreemptable");
    tuner->tuning->divides |= tuner_flag(tuner, tuner->options, "enableHierarchy", false);
}

static void read_proportion(struct tuner *tuner)
{
    tuner->tuning->divides = true;
}

/* Queues that name a parent form a tree, whatever the option says. */
static void read_capacity(struct tuner *tuner)
{
    tuner->tuning->divides = true;
    tuner->tuning->takes_deserved = true;
    is_enabled(tuner, "enableHierarchy");
}

static void read_overcommit(struct tuner *tuner)
{
    tuner->tuning->overcommit = weight(tuner, "overcommit-factor", 1.2);
    if (tuner->tuning->overcommit < 1)
        tuner_refuse(tuner, "overcommit-factor", "at least 1");
}

static void read_nodeorder(struct tuner *tuner)
{
    static const struct {
        const char *key;
        enum taste taste;
        double usual;
    } tastes[] = {
        {"nodeaffinity.weight", TASTE_NODE_AFFINITY, 2},
        {"podaffinity.weight", TASTE_POD_AFFINITY, 2},
        {"podtopologyspread.weight", TASTE_SPREAD, 2},
        {"tainttoleration.weight", TASTE_TAINTS, 3},
        {"imagelocality.weight", TASTE_IMAGES, 1},
    };
    double *weights = tuner->tuning->placement.weights;
    double on = is_enabled(tuner, "enableNodeOrder");
    EACH (row, tastes, ARRAY_LEN(tastes))
        tuner->tuning->tastes[row->taste] = on * weight(tuner, row->key, row->usual);
    /* The fullest host is the least empty, so one score serves for both. */
    weights[SCORE_SPREAD] =
        on * (weight(tuner, "leastrequested.weight", 1) - weight(tuner, "mostrequested.weight", 0));
    weights[SCORE_BALANCE] = on * weight(tuner, "balancedresource.weight", 1);
}

static void read_binpack(struct tuner *tuner)
{
    tuner->tuning->placement.weights[SCORE_PACK] =
        is_enabled(tuner, "enableNodeOrder") * weight(tuner, "binpack.weight", 1);
    weigh_resource(tuner, CPU, "binpack.cpu", MOST_WEIGHT);
    weigh_resource(tuner, "memory", "binpack.memory", MOST_WEIGHT);
    weigh_resources(tuner, "binpack.resources", "", MOST_WEIGHT);
}

static void read_unasked(struct tuner *tuner, json_t *section, const char *key, int64_t scale,
                         int64_t *amount)
{
    const char *text = tuner_text(tuner, section, key);
    if (*text && (!quantity_parse(text, scale, amount) || *amount > MOST_REQUESTED))
        tuner_refuse(tuner, key, "a quantity such as 250m or 200Mi");
}

static void read_estimator(struct tuner *tuner, json_t *section)
{
    struct presumption *presumption = &tuner->tuning->presumption;
    presumption->part = tuner_number(tuner, section, "request_ratio", 0.7, 1);
    presumption->risky_load = tuner_number(tuner, section, "risk_threshold", 0.6, 1);
    presumption->risky_part =
        presumption->part * tuner_number(tuner, section, "risk_factor", 1.2, 100);
    read_unasked(tuner, section, "be_cpu", MILLI, &presumption->unasked[0]);
    read_unasked(tuner, section, "be_mem", 1, &presumption->unasked[1]);
}

static void read_usage(struct tuner *tuner)
{
    struct placement *placement = &tuner->tuning->placement;
    json_t *thresholds = tuner_section(tuner, tuner->arguments, "thresholds");
    double filters = is_enabled(tuner, "enablePredicate");
    double of_cpu = weight(tuner, "cpu.weight", 1);
    double of_memory = weight(tuner, "memory.weight", 1);
    tuner->tuning->reads_load = true;
    placement->weights[SCORE_LOAD] = weight(tuner, "usage.weight", 5);
    placement->memory_bias = of_cpu || of_memory ? (of_memory - of_cpu) / (of_memory + of_cpu) : 0;
    placement->load_ceiling = filters * percentage(tuner, thresholds, "cpu", 80);
    placement->memory_ceiling = filters * percentage(tuner, thresholds, "mem", 80);
    read_estimator(tuner, tuner_section(tuner, tuner->arguments, "estimator"));
}

static void read_bounds(struct tuner *tuner, json_t *section, double usual, double bounds[2])
{
    bounds[0] = percentage(tuner, section, CPU, usual);
    bounds[1] = percentage(tuner, section, "memory", usual);
}

/* A resource that a map leaves out makes no node hot, and keeps none from being cold. */
static bool read_strategy(struct tuner *tuner, json_t *strategy)
{
    struct rebalancing *rebalancing = &tuner->tuning->rebalancing;
    const char *name = tuner_text(tuner, strategy, "name");
    bool drains = text_equal_nocase(name, "highNodeUtilization");
    if (!drains && !text_equal_nocase(name, "lowNodeUtilization")) {
        tuner_remark(tuner, "rescheduling: the strategy %s has no effect", name);
        return false;
    }
    json_t *params = tuner_section(tuner, strategy, "params");
    json_t *cold = tuner_section(tuner, params, "thresholds");
    json_t *hot = tuner_section(tuner, params, "targetThresholds");
    rebalancing->drains = drains;
    read_bounds(tuner, cold, cold ? 100 : 30, rebalancing->cold);
    read_bounds(tuner, hot, hot || drains ? 100 : 80, rebalancing->hot);
    return true;
}

static void read_rescheduling(struct tuner *tuner)
{
    struct tuning *tuning = tuner->tuning;
    json_t *labels = tuner_section(tuner, tuner->arguments, "labelSelector");
    json_t *strategies = field(tuner->arguments, "strategies");
    int64_t interval_ms = tuner_duration(tuner, tuner->arguments, "interval", 5 * MINUTE_MS);
    bool wanted = is_enabled(tuner, "enabledVictim") && is_enabled(tuner, "enableVictim");
    bool chosen = !strategies;
    tuning->rebalancing = (struct rebalancing){0, {0.3, 0.3}, {0.8, 0.8}};
    EACH_ITEM (strategy, strategies)
        chosen = chosen || read_strategy(tuner, strategy.value);
    tuning->rebalancing.interval_ms = wanted && chosen ? interval_ms : 0;
    if (field(tuner->arguments, "queueSelector") &&
        !json_is_array(field(tuner->arguments, "queueSelector")))
        tuner_refuse(tuner, "queueSelector", "a list");
    EACH_ITEM (queue, field(tuner->arguments, "queueSelector"))
        strings_add(&tuning->memory, &tuning->rebalanced_queues,
                    arena_string(&tuning->memory, node_text(queue.value)));
    EACH_ENTRY (label, labels)
        selector_require(&tuning->memory, &tuning->rebalanced_pods,
                         (struct label){label.key, node_text(label.value)});
    json_object_del(tuner->arguments, "queueSelector");
    json_object_del(tuner->arguments, "labelSelector");
}

static void read_sla(struct tuner *tuner)
{
    tuner->tuning->waiting_ms = tuner_duration(tuner, tuner->arguments, "sla-waiting-time", 0);
}

static void read_numa(struct tuner *tuner)
{
    tuner->tuning->tastes[TASTE_NUMA] = weight(tuner, "weight", 1);
}

static void read_task_topology(struct tuner *tuner)
{
    tuner->tuning->tastes[TASTE_TASK_TOPOLOGY] = weight(tuner, "task-topology.weight", 1);
}

static void read_network(struct tuner *tuner)
{
    tuner->tuning->tastes[TASTE_NETWORK] = weight(tuner, "weight", 1);
}

static void read_node_pool(struct tuner *tuner)
{
    char *label = (char *)tuner_text(tuner, tuner->arguments, "nodepoolaffinity.label");
    char *sign = strchr(label, '=');
    tuner->tuning->tastes[TASTE_NODE_POOL] = weight(tuner, "nodepoolaffinity.weight", 10000);
    if (!sign) {
        tuner_refuse(tuner, "nodepoolaffinity.label", "a label such as pool=new");
        return;
    }
    *sign = '\0';
    tuner->tuning->pool = (struct label){text_trim(label), text_trim(sign + 1)};
}

const struct plugin volcano_plugins[] = {
    {"priority", read_priority},
    {"gang", read_gang},
    {"drf", read_drf},
    {"proportion", read_proportion},
    {"capacity", read_capacity},
    {"overcommit", read_overcommit},
    {"nodeorder", read_nodeorder},
    {"binpack", read_binpack},
    {"usage", read_usage},
    {"rescheduling", read_rescheduling},
    {"sla", read_sla},
    {"numa-aware", read_numa},
    {"task-topology", read_task_topology},
    {"network-topology-aware", read_network},
    {"nodepoolaffinity", read_node_pool},
    {"conformance"},
    {"predicates"},
    {"nodegroup"},
    {"pdb"},
    {"cdp"},
    {0},
};
