/* queues.c - reading Queue objects. One that is malformed takes no pods, and holds up no other. */
#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"
#include "workloads/syntax/times.h"

static const char *const dialect_names[DIALECTS] = {"", "t9k", "volcano", "plain"};

static uint64_t key_of(enum dialect dialect, const char *name)
{
    return digest_text(dialect, name);
}

struct pod_queue *queue_find(const struct cluster *cluster, enum dialect dialect, const char *name)
{
    return map_get(&cluster->queues.by_key, key_of(dialect, name));
}

uint64_t queue_key_of(const char *engine_name)
{
    const char *slash = strchr(engine_name, '/');
    for (enum dialect dialect = DIALECT_T9K; slash && dialect < DIALECTS; dialect++)
        if (text_starts(engine_name, dialect_names[dialect]))
            return key_of(dialect, slash + 1);
    return 0;
}

static struct pod_queue *add(struct cluster *cluster, struct arena *arena, enum dialect dialect,
                             const char *name)
{
    struct pod_queue *queue = ARENA_NEW(arena, struct pod_queue);
    *queue = (struct pod_queue){arena_string(arena, name),
                                arena_printf(arena, "%s/%s", dialect_names[dialect], name),
                                key_of(dialect, name), dialect, .yields = true};
    ARENA_PUSH(arena, cluster->queues.items, cluster->queues.count, queue);
    map_put(&cluster->queues.by_key, queue->key, queue);
    return queue;
}

static void read_amounts(struct arena *arena, struct pod_queue *queue, const char *path,
                         struct amounts *amounts)
{
    struct error err;
    if (!amounts_read(arena, field(queue->spec, path), amounts, &err))
        queue->flaw = arena_printf(arena, "spec.%s: %s", path, err.text);
}

static void read_selector(struct arena *arena, struct pod_queue *queue, const char *path,
                          struct selector *selector)
{
    struct error err;
    if (field(queue->spec, path) && !selector_read(arena, field(queue->spec, path), selector, &err))
        queue->flaw = arena_printf(arena, "spec.%s: %s", path, err.text);
}

static void read_priority(struct arena *arena, struct pod_queue *queue, int64_t most)
{
    int64_t priority =
        field_integer(queue->spec, "priority", field(queue->spec, "priority") ? -1 : 0);
    if (priority < 0 || priority > most)
        queue->flaw = arena_printf(arena, "spec.priority must be a number from 0 to %ld", most);
    else
        queue->priority = priority;
}

static void read_t9k(struct arena *arena, struct pod_queue *queue)
{
    const char *max_age = field_string(queue->spec, "maxDuration");
    read_priority(arena, queue, T9K_TOP_PRIORITY);
    queue->closed = field_flag(queue->spec, "closed", false);
    queue->yields = field_flag(queue->spec, "preemptible", true);
    read_amounts(arena, queue, field(queue->spec, "quota") ? "quota.requests" : "requests",
                 &queue->caps);
    read_selector(arena, queue, "nodeSelector", &queue->nodes);
    read_selector(arena, queue, "namespaceSelector", &queue->spaces);
    if (*max_age && !t9k_duration_parse(max_age, &queue->max_age_ms))
        queue->flaw = arena_printf(
            arena, "spec.maxDuration must be a time such as 2h45m or 3w, not \"%.100s\"", max_age);
}

static void read_volcano(struct arena *arena, struct pod_queue *queue)
{
    read_priority(arena, queue, INT32_MAX);
    queue->closed = text_starts(field_string(queue->record->object, "status.state"), "Clos");
    queue->yields = field_flag(queue->spec, "reclaimable", true);
    read_amounts(arena, queue, "capability", &queue->caps);
    read_amounts(arena, queue, "deserved", &queue->deserved);
    read_amounts(arena, queue, "guarantee.resource", &queue->guarantee);
}

static void read_all(struct cluster *cluster, struct arena *arena, enum dialect dialect)
{
    bool of_t9k = dialect == DIALECT_T9K;
    INTERN_EACH (record, record, cluster->records[of_t9k ? KIND_T9K_QUEUE : KIND_VOLCANO_QUEUE]) {
        if (of_t9k && !text_equal(record->space, cluster->terms.t9k_space)) {
            if (cluster_serves(cluster, dialect))
                record_complain(cluster, record, NO_EFFECT,
                                arena_printf(arena, "Only the queues in namespace %s count",
                                             cluster->terms.t9k_space));
            continue;
        }
        struct pod_queue *queue = add(cluster, arena, dialect, record->name);
        queue->record = record;
        queue->spec = field(record->object, "spec");
        (of_t9k ? read_t9k : read_volcano)(arena, queue);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct pod_queue *const *)a)->engine_name,
                  (*(struct pod_queue *const *)b)->engine_name);
}

/* Volcano makes its default queue itself, so that one is implied. */
void queues_read(struct cluster *cluster, struct arena *arena)
{
    map_free(&cluster->queues.by_key);
    cluster->queues = (struct queue_table){0};
    read_all(cluster, arena, DIALECT_T9K);
    read_all(cluster, arena, DIALECT_VOLCANO);
    if (!queue_find(cluster, DIALECT_VOLCANO, DEFAULT_QUEUE))
        add(cluster, arena, DIALECT_VOLCANO, DEFAULT_QUEUE);
    add(cluster, arena, DIALECT_PLAIN, DEFAULT_QUEUE);
    sort_items(cluster->queues.items, cluster->queues.count, sizeof *cluster->queues.items,
               compare_names);
}
