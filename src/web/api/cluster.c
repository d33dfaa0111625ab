/* cluster.c - the caller, the queues and the hosts. */
#include "base/os/clock.h"
#include "model/resource.h"
#include "web/api/api.h"

void serve_description(struct visit *visit)
{
    if (visit_describe(visit, (Pb__Describe){0}))
        visit_answer_with(visit, asset_named("openapi.json"));
}

void serve_caller(struct visit *visit)
{
    struct arena *arena = &visit->session.arena;
    const Pb__Cluster *cluster = visit_describe(visit, (Pb__Describe){0});
    if (cluster)
        visit_answer(visit, HTTP_OK,
                     json_pack("{so sb so ss sI}", "user", json_text(arena, cluster->caller->user),
                               "administrator", cluster->caller_administers, "cluster",
                               json_text(arena, cluster->name), "version", SLUICE_VERSION, "now_ms",
                               (json_int_t)clock_wall_ms()));
}

bool queue_is_active(const Pb__QueueView *queue)
{
    return !queue->inactive->set && !queue->outside_windows;
}

static json_t *shares_json(struct arena *arena, const Pb__QueueView *queue)
{
    json_t *shares = json_array();
    MESSAGE_EACH (each, queue, shares) {
        const Pb__ShareView *share = *each;
        json_array_append_new(
            shares, json_pack("{so sI sf sI sf sf}", "path", json_text(arena, share->path),
                              "shares", (json_int_t)share->shares, "priority", share->priority,
                              "slots", (json_int_t)share->started_slots, "cpu_hours",
                              share->cpu_hours, "run_hours", share->run_hours));
    }
    return shares;
}

static json_t *queue_json(struct arena *arena, const Pb__QueueView *queue)
{
    json_t *slots = json_object();
    for (enum job_state state = 0; state < MIN(queue->n_slots, STATE_DONE); state++)
        json_object_set_new(slots, state_word(state), json_integer(queue->slots[state]));
    return json_pack("{so so sI sb sb sb so so so}", "name", json_text(arena, queue->name),
                     "description", json_text(arena, queue->description), "priority",
                     (json_int_t)queue->priority, "open", !queue->closed->set, "active",
                     queue_is_active(queue), "default", queue->is_default, "slot_limit",
                     queue->slot_limit == INT64_MAX ? json_null() : json_integer(queue->slot_limit),
                     "slots", slots, "shares", shares_json(arena, queue));
}

void serve_queues(struct visit *visit)
{
    const Pb__Cluster *cluster =
        visit_describe(visit, (Pb__Describe){.queues = true, .shares = true});
    if (!cluster)
        return;
    json_t *queues = json_array();
    MESSAGE_EACH (queue, cluster, queues)
        json_array_append_new(queues, queue_json(&visit->session.arena, *queue));
    visit_answer(visit, HTTP_OK, json_pack("{so}", "queues", queues));
}

static const Pb__ResourceView *resource_of(const Pb__HostView *host, size_t builtin_resource)
{
    MESSAGE_EACH (resource, host, resources)
        if (text_equal((*resource)->name, RESOURCE_NAME(builtin_resource)))
            return *resource;
    return NULL;
}

/* A suspended job lends its slots, and keeps the rest. */
struct stock host_stock(const Pb__HostView *host, size_t builtin_resource)
{
    const Pb__ResourceView *resource = resource_of(host, builtin_resource);
    if (builtin_resource == RESOURCE_SLOTS)
        return (struct stock){host->max_slots,
                              host->n_slots > STATE_RUNNING ? host->slots[STATE_RUNNING] : 0};
    return resource ? (struct stock){(int64_t)resource->value, resource->reserved}
                    : (struct stock){0};
}

enum host_state host_state(const Pb__HostView *host)
{
    struct stock slots = host_stock(host, RESOURCE_SLOTS);
    const bool holds[HOST_STATES] = {
        [HOST_UNREACHABLE] = !host->connected,
        [HOST_AILING] = *host->ailment,
        [HOST_CLOSED] = host->closed->set || host->outside_windows || !slots.total,
        [HOST_DRAINING] = host->drain_ms,
        [HOST_BUSY] = host->busy,
        [HOST_FULL] = host->taken_whole || slots.used >= slots.total,
    };
    enum host_state state = 0;
    while (state < HOST_OK && !holds[state])
        state++;
    return state;
}

const char *host_state_word(enum host_state state)
{
    static const char *const words[HOST_STATES] = {"unreachable", "ailing", "closed", "draining",
                                                   "busy",        "full",   "ok"};
    return words[state];
}

static json_t *stock_json(const Pb__HostView *host, size_t builtin_resource)
{
    struct stock stock = host_stock(host, builtin_resource);
    return json_pack("{sI sI}", "total", (json_int_t)stock.total, "used", (json_int_t)stock.used);
}

static json_t *host_json(struct arena *arena, const Pb__HostView *host)
{
    const Pb__ResourceView *busy = resource_of(host, RESOURCE_CPU_BUSY);
    return json_pack("{so ss so so so so so so?}", "name", json_text(arena, host->name), "state",
                     host_state_word(host_state(host)), "comment",
                     json_text(arena, text_or(host->ailment, host->closed->comment)), "groups",
                     json_texts(arena, (struct strings){host->groups, host->n_groups}), "slots",
                     stock_json(host, RESOURCE_SLOTS), "memory_bytes",
                     stock_json(host, RESOURCE_MEMORY), "gpus", stock_json(host, RESOURCE_GPUS),
                     "cpu_use", busy ? json_real(busy->value) : NULL);
}

void serve_hosts(struct visit *visit)
{
    const Pb__Cluster *cluster = visit_describe(visit, (Pb__Describe){.hosts = true});
    if (!cluster)
        return;
    json_t *hosts = json_array();
    MESSAGE_EACH (host, cluster, hosts)
        json_array_append_new(hosts, host_json(&visit->session.arena, *host));
    visit_answer(visit, HTTP_OK, json_pack("{so}", "hosts", hosts));
}
