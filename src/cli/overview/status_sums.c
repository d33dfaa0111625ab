/* status_sums.c - from the cluster's description to the few numbers that are shown. */
#include "base/intern.h"
#include "base/units.h"
#include "base/vec.h"
#include "cli/cli.h"
#include "cli/overview/status.h"
#include "model/resource.h"

const char *const health_names[HEALTHS] = {
    [HEALTH_UNAVAILABLE] = "unavailable",
    [HEALTH_UNFIT] = "unfit",
    [HEALTH_CLOSED] = "closed",
    [HEALTH_DRAINING] = "draining",
    [HEALTH_OVERLOADED] = "overloaded",
    [HEALTH_OFF_HOURS] = "off-hours",
    [HEALTH_NO_SLOTS] = "no-slots",
    [HEALTH_FULL] = "full",
    [HEALTH_OK] = "ok",
};

/* Where a name stands in one of the lists. */
struct position {
    struct interned interned;
    size_t index;
};

/* `count` for a name that is new, which the caller then adds. */
static size_t position_of(struct intern_table *positions, const char *name, size_t count)
{
    struct position *position = intern_take(positions, text_as_bytes(name), sizeof *position);
    if (position->interned.uses == 1)
        position->index = count;
    return position->index;
}

static void add_counts(struct workload_counts *sum, const int64_t *by_state)
{
    sum->running += by_state[STATE_RUNNING];
    sum->pending += by_state[STATE_PENDING] + by_state[STATE_HELD];
    sum->suspended += by_state[STATE_SUSPENDED] + by_state[STATE_STOPPED];
}

static bool is_idle(struct workload_counts counts)
{
    return !counts.running && !counts.pending && !counts.suspended;
}

static enum host_health health_of(const Pb__HostView *host, int64_t held)
{
    const bool holds[HEALTHS] = {
        [HEALTH_UNAVAILABLE] = !host->connected,
        [HEALTH_UNFIT] = *host->ailment,
        [HEALTH_CLOSED] = host->closed->set,
        [HEALTH_DRAINING] = host->drain_ms,
        [HEALTH_OVERLOADED] = host->busy,
        [HEALTH_OFF_HOURS] = host->outside_windows,
        [HEALTH_NO_SLOTS] = !host->max_slots,
        [HEALTH_FULL] = host->taken_whole || held >= host->max_slots,
    };
    enum host_health health = 0;
    while (health < HEALTH_OK && !holds[health])
        health++;
    return health;
}

static const char *note_on(struct arena *arena, const Pb__HostView *host, const Pb__NodeView *node)
{
    if (node && node->lost_ms && !host->connected)
        return units_format_time(arena, "since " CLI_TIME, node->lost_ms);
    if (node && !node->enrolment->own && !*node->enrolment->key)
        return node->enrolment->revoked_ms ? "revoked" : "it has not joined";
    const char *drain =
        host->drain_ms ? units_format_time(arena, "empty by " CLI_TIME, host->drain_ms) : "";
    return text_or(host->ailment, text_or(host->closed->comment, drain));
}

/* `node` is NULL for a host that came between the two calls. */
static void count_host(struct arena *arena, struct cluster_status *status, Pb__HostView *host,
                       const Pb__NodeView *node)
{
    struct workload_counts slots = {0};
    add_counts(&slots, host->slots);
    int64_t held = slots.running + slots.suspended;
    /* The controller keeps jobs off a login host by calling it unfit. */
    if (node && node->enrolment->login) {
        host->ailment = field_text(NULL);
        host->max_slots = 0;
    }
    enum host_health health = health_of(host, held);
    status->hosts[health]++;
    if (health < HEALTH_OFF_HOURS)
        ARENA_PUSH(arena, status->troubled, status->troubled_count,
                   (struct troubled_host){host->name, health, held, note_on(arena, host, node)});
}

static void count_hosts(struct arena *arena, struct cluster_status *status,
                        const Pb__Cluster *cluster, const Pb__Roster *roster)
{
    struct intern_table positions = {0};
    for (size_t i = 0; i < roster->n_nodes; i++)
        position_of(&positions, roster->nodes[i]->name, i);
    MESSAGE_EACH (host, cluster, hosts) {
        size_t index = position_of(&positions, (*host)->name, roster->n_nodes);
        count_host(arena, status, *host, index < roster->n_nodes ? roster->nodes[index] : NULL);
    }
    intern_clear(&positions);
}

/* Swap, scratch space and bound processors are of interest only where jobs reserve them. */
static bool is_worth_showing(const struct resource_use *use)
{
    const struct resource *builtin = builtin_resource_named(use->name);
    bool always = !builtin || builtin == &builtin_resources[RESOURCE_MEMORY] ||
                  builtin == &builtin_resources[RESOURCE_GPUS];
    return use->used > 0 || (always && use->total > 0);
}

/* A counter that hosts share comes with each of them, and counts once. */
static void add_resources(struct arena *arena, struct cluster_status *status,
                          const Pb__HostView *host, struct intern_table *positions,
                          struct map *counters)
{
    status->resources->used += (double)host->slots[STATE_RUNNING];
    status->resources->total += (double)host->max_slots;
    MESSAGE_EACH (each, host, resources) {
        Pb__ResourceView *view = *each;
        if (!view->consumable || text_equal(view->name, RESOURCE_NAME(RESOURCE_SLOTS)) ||
            (view->instance ? map_get(counters, view->instance) != NULL : !host->max_slots))
            continue;
        if (view->instance)
            map_put(counters, view->instance, view);
        size_t index = position_of(positions, view->name, status->resource_count);
        if (index == status->resource_count)
            ARENA_PUSH(arena, status->resources, status->resource_count,
                       (struct resource_use){view->name, view->in_bytes});
        status->resources[index].used += (double)view->reserved;
        status->resources[index].total += view->value;
    }
}

static void sum_resources(struct arena *arena, struct cluster_status *status,
                          const Pb__Cluster *cluster)
{
    struct intern_table positions = {0};
    struct map counters = {0};
    ARENA_PUSH(arena, status->resources, status->resource_count,
               (struct resource_use){RESOURCE_NAME(RESOURCE_SLOTS)});
    MESSAGE_EACH (host, cluster, hosts)
        if ((*host)->connected)
            add_resources(arena, status, *host, &positions, &counters);
    size_t kept = 1;
    for (size_t i = 1; i < status->resource_count; i++)
        if (is_worth_showing(&status->resources[i]))
            status->resources[kept++] = status->resources[i];
    status->resource_count = kept;
    intern_clear(&positions);
    map_free(&counters);
}

static const char *queue_state(const Pb__QueueView *queue)
{
    static const char *const states[2][2] = {{"open", "inactive"}, {"closed", "closed,inactive"}};
    bool latched = queue->closed->set || queue->inactive->set;
    return queue->outside_windows && !latched ? "off-hours"
                                              : states[queue->closed->set][queue->inactive->set];
}

/* They come by priority. Those with jobs go first, so that a short screen loses only idle ones. */
static void list_queues(struct arena *arena, struct cluster_status *status,
                        const Pb__Cluster *cluster, bool idle)
{
    MESSAGE_EACH (queue, cluster, queues) {
        struct queue_load load = {(*queue)->name, queue_state(*queue), (*queue)->priority};
        add_counts(&load.slots, (*queue)->slots);
        if (is_idle(load.slots) == idle)
            ARENA_PUSH(arena, status->queues, status->queue_count, load);
    }
}

static void sum_users(struct arena *arena, struct cluster_status *status,
                      const Pb__Cluster *cluster)
{
    struct intern_table positions = {0};
    MESSAGE_EACH (tally, cluster, tallies) {
        struct workload_counts jobs = {0};
        add_counts(&jobs, (*tally)->jobs);
        if (is_idle(jobs))
            continue;
        size_t index = position_of(&positions, (*tally)->user, status->user_count);
        if (index == status->user_count)
            ARENA_PUSH(arena, status->users, status->user_count,
                       (struct user_load){(*tally)->user});
        INVARIANT(index < status->user_count && status->users);
        add_counts(&status->users[index].jobs, (*tally)->jobs);
        add_counts(&status->users[index].slots, (*tally)->slots);
        add_counts(&status->jobs, (*tally)->jobs);
    }
    intern_clear(&positions);
}

static int compare_users(const void *first, const void *second)
{
    const struct user_load *a = first;
    const struct user_load *b = second;
    int order = COMPARE(b->slots.running, a->slots.running);
    order = order ? order : COMPARE(b->slots.pending, a->slots.pending);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_troubled(const void *first, const void *second)
{
    const struct troubled_host *a = first;
    const struct troubled_host *b = second;
    int order = COMPARE(a->health, b->health);
    order = order ? order : COMPARE(b->slots, a->slots);
    return order ? order : strverscmp(a->name, b->name);
}

struct cluster_status status_sum_up(struct arena *arena, Pb__Cluster *cluster,
                                    const Pb__Roster *roster, int64_t now_ms)
{
    struct cluster_status status = {cluster->name, cluster->controller_host, now_ms,
                                    cluster->n_hosts};
    count_hosts(arena, &status, cluster, roster);
    sum_resources(arena, &status, cluster);
    list_queues(arena, &status, cluster, false);
    list_queues(arena, &status, cluster, true);
    sum_users(arena, &status, cluster);
    sort_items(status.users, status.user_count, sizeof *status.users, compare_users);
    sort_items(status.troubled, status.troubled_count, sizeof *status.troubled, compare_troubled);
    return status;
}
