#include "kube/load.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "workloads/syntax/times.h"

#define TIMEOUT_MS (10 * SECOND_MS)

/* Over ten minutes, from the node exporter's series, for every node at once. A series that is
 * younger has too low a rate, so idle time is set against all time, and not against the clock. */
#define CPU_QUERY                                                                                  \
    "1 - sum by (instance) (rate(node_cpu_seconds_total{mode=\"idle\"}[10m])) / "                  \
    "sum by (instance) (rate(node_cpu_seconds_total[10m]))"
#define MEMORY_QUERY                                                                               \
    "1 - avg_over_time(node_memory_MemAvailable_bytes[10m]) / node_memory_MemTotal_bytes"

static const struct load_source_terms *terms_of(const struct load_reader *reader)
{
    return &reader->cluster->tunings[DIALECT_VOLCANO]->load;
}

/* Returns the answer's JSON, or NULL. */
static json_t *take_reply(struct load_reader *reader, const struct reply *reply)
{
    json_t *tree = reply->problem ? NULL : reply_decode(reply);
    const char *problem = tree ? NULL : text_or(reply->problem, "the answer is no JSON");
    if (problem && !text_equal(problem, text_or(reader->problem, "")))
        log_line("cannot read the nodes' load from %s: %s",
                 terms_of(reader)->prometheus ? "Prometheus" : "metrics.k8s.io", problem);
    replace_string(&reader->problem, problem);
    reader->asking = false;
    reader->has_heard = true;
    cluster_set_time(reader->cluster, clock_wall_ms());
    reader->wake(reader->context);
    return tree;
}

static double part_in_use(const struct node *node, const json_t *usage, const char *name)
{
    const char *resource = resource_from_kube(name);
    int64_t used = 0;
    quantity_read(json_object_get(usage, name), resource, &used);
    return (double)used / (double)MAX(amounts_get(node->allocatable, resource), 1);
}

static void on_node_metrics(void *context, const struct reply *reply)
{
    struct load_reader *reader = context;
    json_t *list = take_reply(reader, reply);
    EACH_ITEM (item, field(list, "items")) {
        struct node *node = node_named(reader->cluster, field_string(item.value, "metadata.name"));
        const json_t *usage = field(item.value, "usage");
        if (node && usage)
            node_measure(reader->cluster, node, part_in_use(node, usage, CPU),
                         part_in_use(node, usage, "memory"),
                         timestamp_parse(field_string(item.value, "timestamp")));
    }
    json_decref(list);
}

/* An instance is a node's name, with or without a port. */
static struct node *node_of_sample(const struct cluster *cluster, const json_t *sample)
{
    struct arena passing = {0};
    const char *instance = field_string(sample, "metric.instance");
    struct node *node = node_named(cluster, arena_copy(&passing, instance, strcspn(instance, ":")));
    arena_free(&passing);
    return node;
}

static bool sample_value(const json_t *sample, double *value)
{
    bool known = node_number(json_array_get(field(sample, "value"), 1), value);
    *value = MAX(*value, 0);
    return known;
}

static void note_strangers(struct load_reader *reader, const char *instance)
{
    if (instance && !reader->told_of_strangers)
        log_line("Prometheus's instance \"%.100s\" is no node's name, so its load is not used, nor "
                 "that of others like it",
                 instance);
    reader->told_of_strangers = instance;
}

static void on_memory(void *context, const struct reply *reply)
{
    struct load_reader *reader = context;
    json_t *of_memory = take_reply(reader, reply);
    json_t *by_instance = json_object();
    const char *stranger = NULL;
    EACH_ITEM (sample, field(of_memory, "data.result"))
        json_object_set(by_instance, field_string(sample.value, "metric.instance"), sample.value);
    EACH_ITEM (sample, field(reader->of_cpu, "data.result")) {
        struct node *node = node_of_sample(reader->cluster, sample.value);
        const char *instance = field_string(sample.value, "metric.instance");
        double cpu;
        double memory;
        if (!sample_value(json_object_get(by_instance, instance), &memory))
            memory = 0;
        if (!node)
            stranger = instance;
        else if (of_memory && sample_value(sample.value, &cpu))
            node_measure(reader->cluster, node, cpu, memory, reader->cluster->now_ms);
    }
    note_strangers(reader, stranger);
    json_decref(by_instance);
    json_decref(of_memory);
}

static void query(struct load_reader *reader, const char *expression,
                  void (*answered)(void *context, const struct reply *reply))
{
    const char *address = terms_of(reader)->prometheus;
    struct arena passing = {0};
    const char *url =
        arena_printf(&passing, "%s%sapi/v1/query?query=%s", address,
                     text_ends(address, "/") ? "" : "/", url_escape(&passing, expression));
    reader->asking = true;
    api_send(reader->api,
             &(struct call){CHANNEL_OUTSIDE, .path = url, .insecure = terms_of(reader)->insecure,
                            .timeout_ms = TIMEOUT_MS, .answered = answered, .context = reader});
    arena_free(&passing);
}

static void on_cpu(void *context, const struct reply *reply)
{
    struct load_reader *reader = context;
    bool had_heard = reader->has_heard;
    json_decref(reader->of_cpu);
    reader->of_cpu = take_reply(reader, reply);
    if (!reader->of_cpu || !terms_of(reader)->prometheus)
        return;
    reader->has_heard = had_heard;
    query(reader, MEMORY_QUERY, on_memory);
}

int64_t load_reader_poll(struct load_reader *reader)
{
    int64_t due_ms = reader->asked_ms ? reader->asked_ms + terms_of(reader)->interval_ms : 0;
    if (!reader->cluster->tunings[DIALECT_VOLCANO]->reads_load || reader->asking)
        return NEVER_MS;
    if (due_ms > clock_steady_ms())
        return due_ms;
    reader->asked_ms = clock_steady_ms();
    reader->asking = true;
    if (terms_of(reader)->prometheus)
        query(reader, CPU_QUERY, on_cpu);
    else
        api_send(reader->api,
                 &(struct call){CHANNEL_READS, .path = "/apis/metrics.k8s.io/v1beta1/nodes",
                                .timeout_ms = TIMEOUT_MS, .answered = on_node_metrics,
                                .context = reader});
    return NEVER_MS;
}

bool load_reader_is_awaited(const struct load_reader *reader)
{
    return reader->asking && !reader->has_heard;
}

void load_reader_free(struct load_reader *reader)
{
    json_decref(reader->of_cpu);
    free(reader->problem);
}
