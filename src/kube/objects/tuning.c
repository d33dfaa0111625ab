#include "kube/objects/tuning.h"

#include "workloads/syntax/times.h"
#include "workloads/syntax/yaml.h"

enum {
    MOST_REMARKS = 100
};

static const char *const usual_texts[DIALECTS] = {
    [DIALECT_T9K] = "{actions: 'allocate, preempt', tiers: [{plugins: [{name: binpack}]}]}",
    [DIALECT_VOLCANO] = "{actions: 'enqueue, allocate, backfill', tiers: [{plugins: ["
                        "{name: priority}, {name: gang, enablePreemptable: false},"
                        "{name: overcommit}, {name: drf, enablePreemptable: false},"
                        "{name: proportion}, {name: nodeorder}, {name: binpack}]}]}",
    [DIALECT_PLAIN] = "{actions: 'allocate, preempt', tiers: [{plugins: ["
                      "{name: priority}, {name: gang}, {name: nodeorder}]}]}",
};

void tuner_remark(struct tuner *tuner, const char *format, ...)
{
    struct arena *arena = &tuner->tuning->memory;
    va_list arguments;
    va_start(arguments, format);
    const char *remark = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    if (tuner->tuning->remarks.count < MOST_REMARKS &&
        !strings_contain(tuner->tuning->remarks, remark))
        strings_add(arena, &tuner->tuning->remarks, remark);
}

void tuner_refuse(struct tuner *tuner, const char *key, const char *wanted)
{
    if (!tuner->failed)
        error_set(tuner->err, "%s%s%s must be %s", tuner->plugin, *tuner->plugin ? ": " : "", key,
                  wanted);
    tuner->failed = true;
}

const char *tuner_text(struct tuner *tuner, json_t *map, const char *key)
{
    const json_t *node = json_object_get(map, key);
    const char *text = text_trim(arena_string(&tuner->tuning->memory, node_text(node)));
    if (json_is_array(node) || json_is_object(node))
        tuner_refuse(tuner, key, "a single value");
    json_object_del(map, key);
    return text;
}

bool tuner_flag(struct tuner *tuner, json_t *map, const char *key, bool fallback)
{
    const char *text = tuner_text(tuner, map, key);
    bool flag = fallback;
    if (*text && !flag_parse(text, &flag))
        tuner_refuse(tuner, key, "true or false");
    return flag;
}

double tuner_number(struct tuner *tuner, json_t *map, const char *key, double fallback, double most)
{
    double number;
    bool valid = node_number(json_object_get(map, key), &number) && number >= 0 && number <= most;
    if (*tuner_text(tuner, map, key) && !valid)
        tuner_refuse(tuner, key,
                     arena_printf(&tuner->tuning->memory, "a number from 0 to %.0f", most));
    return valid ? number : fallback;
}

int64_t tuner_duration(struct tuner *tuner, json_t *map, const char *key, int64_t fallback_ms)
{
    const char *text = tuner_text(tuner, map, key);
    int64_t duration_ms = fallback_ms;
    if (*text && (!go_duration_parse(text, &duration_ms) || !duration_ms))
        tuner_refuse(tuner, key, "a time such as 30s or 5m");
    return duration_ms;
}

static json_t *part_of_type(struct tuner *tuner, json_t *map, const char *key, json_type type)
{
    json_t *part = json_object_get(map, key);
    if (part && !json_is_null(part) && json_typeof(part) != type)
        tuner_refuse(tuner, key, type == JSON_ARRAY ? "a list" : "a map");
    return part && json_typeof(part) == type ? part : NULL;
}

json_t *tuner_section(struct tuner *tuner, json_t *map, const char *key)
{
    return part_of_type(tuner, map, key, JSON_OBJECT);
}

static void remark_on_leftovers(struct tuner *tuner, const char *path, json_t *tree)
{
    if (json_is_string(tree))
        tuner_remark(tuner, "%s%s%s has no effect", tuner->plugin, *tuner->plugin ? ": " : "",
                     path);
    EACH_ENTRY (entry, tree) {
        char inner[200];
        snprintf(inner, sizeof inner, "%.120s%s%.70s", path, *path ? "." : "", entry.key);
        remark_on_leftovers(tuner, inner, entry.value);
    }
    EACH_ITEM (item, tree)
        remark_on_leftovers(tuner, path, item.value);
}

static void read_plugin(struct tuner *tuner, const struct plugin *known, json_t *options)
{
    tuner->plugin = "";
    const char *name = tuner_text(tuner, options, "name");
    if (!*name)
        tuner_refuse(tuner, "each plugin", "a map with a name");
    while (known->name && !text_equal_nocase(known->name, name))
        known++;
    tuner->plugin = name;
    tuner->options = options;
    tuner->arguments = tuner_section(tuner, options, "arguments");
    if (known->read)
        known->read(tuner);
    if (known->name) {
        remark_on_leftovers(tuner, "", tuner->arguments);
        json_object_del(options, "arguments");
        remark_on_leftovers(tuner, "", options);
    } else {
        tuner_remark(tuner, "the plugin %s is not supported, and has no effect", name);
    }
    json_object_clear(options);
    tuner->plugin = "";
}

static void read_actions(struct tuner *tuner, json_t *tree)
{
    struct tuning *tuning = tuner->tuning;
    bool allocates = false;
    bool backfills = false;
    const struct {
        const char *name;
        bool *flag;
    } known[] = {{"allocate", &allocates},
                 {"backfill", &backfills},
                 {"enqueue", &tuning->enqueues},
                 {"preempt", &tuning->evicts[OCCASION_PREEMPT]},
                 {"reclaim", &tuning->evicts[OCCASION_RECLAIM]},
                 {"shuffle", &tuner->shuffles}};
    struct strings names =
        text_split(&tuning->memory, tuner_text(tuner, tree, "actions"), "," BLANKS);
    EACH (name, names.items, names.count) {
        size_t i = 0;
        while (i < ARRAY_LEN(known) && !text_equal_nocase(known[i].name, *name))
            i++;
        if (i < ARRAY_LEN(known))
            *known[i].flag = true;
        else
            tuner_remark(tuner, "the action %s is not supported, and has no effect", *name);
    }
    if (!allocates)
        tuner_refuse(tuner, "actions", "a list such as \"enqueue, allocate\", with allocate in it");
}

static void read_metrics(struct tuner *tuner, json_t *section)
{
    struct load_source_terms *load = &tuner->tuning->load;
    tuner->plugin = "metrics";
    const char *type = tuner_text(tuner, section, "type");
    const char *address = tuner_text(tuner, section, "address");
    load->interval_ms = tuner_duration(tuner, section, "interval", 30 * SECOND_MS);
    load->insecure = tuner_flag(tuner, section, "tls.insecureSkipVerify", false);
    load->insecure = tuner_flag(tuner, tuner_section(tuner, section, "tls"), "insecureSkipVerify",
                                load->insecure);
    if (text_equal_nocase(type, "prometheus") || (!*type && *address))
        load->prometheus = address;
    else if (*type)
        tuner_remark(tuner, "metrics: load is read from metrics.k8s.io, in place of %s", type);
    if (load->prometheus && !text_starts(address, "http://") && !text_starts(address, "https://"))
        tuner_refuse(tuner, "address", "a URL such as http://prometheus:9090");
    tuner->plugin = "";
}

static void read_document(struct tuner *tuner, enum dialect dialect, json_t *tree)
{
    static const double usual_tastes[TASTES] = {
        [TASTE_NUMA] = 1, [TASTE_TASK_TOPOLOGY] = 1, [TASTE_NETWORK] = 1};
    struct tuning *tuning = tuner->tuning;
    memcpy(tuning->tastes, usual_tastes, sizeof usual_tastes);
    tuning->presumption = (struct presumption){0, {250, 200 * MIB}, 0.7, 0.6, 0.7 * 1.2};
    read_actions(tuner, tree);
    read_metrics(tuner, tuner_section(tuner, tree, "metrics"));
    if (dialect == DIALECT_T9K)
        t9k_plugins->read(tuner);
    EACH_ITEM (tier, part_of_type(tuner, tree, "tiers", JSON_ARRAY))
        EACH_ITEM (plugin, part_of_type(tuner, tier.value, "plugins", JSON_ARRAY))
            read_plugin(tuner, dialect == DIALECT_T9K ? t9k_plugins : volcano_plugins,
                        plugin.value);
    remark_on_leftovers(tuner, "", tree);
    if (tuning->rebalancing.interval_ms && !tuner->shuffles) {
        tuner_remark(tuner, "rescheduling has no effect without the action shuffle");
        tuning->rebalancing.interval_ms = 0;
    }
    tuning->reads_load |= tuning->rebalancing.interval_ms && !tuning->rebalancing.drains;
}

struct tuning *tuning_read(enum dialect dialect, const char *text, struct error *err)
{
    struct tuning *tuning = xcalloc(1, sizeof *tuning);
    struct tuner tuner = {tuning, "", .err = err};
    json_t *tree =
        yaml_decode(text ? text : usual_texts[dialect], &tuning->memory, &tuning->remarks, err);
    tuner.failed = !tree;
    if (tree)
        read_document(&tuner, dialect, tree);
    json_decref(tree);
    if (!tuner.failed)
        return tuning;
    tuning_destroy(tuning);
    return NULL;
}

void tuning_destroy(struct tuning *tuning)
{
    if (tuning)
        arena_free(&tuning->memory);
    free(tuning);
}
