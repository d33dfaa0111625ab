/* objects.c - the server, queues and nodes as qmgr sees them, whoever defined them. */
#include "controller/core/amend/amend.h"
#include "torque/syntax/values.h"

static int compare_serials(const void *a, const void *b)
{
    return COMPARE((*(const Pb__PbsObject *const *)a)->serial,
                   (*(const Pb__PbsObject *const *)b)->serial);
}

struct pbs_site site_gather(const struct core *core, struct arena *arena)
{
    struct pbs_site site = {0};
    for (const struct amendment *each = core->amendments; each; each = each->hh.next) {
        if (each->terms->kind_case != PB__AMENDMENT__KIND_PBS_OBJECT)
            continue;
        const Pb__PbsObject *object = message_copy(arena, &each->terms->pbs_object->base);
        struct pbs_objects *list =
            object->kind == PB__PBS_OBJECT__KIND__QUEUE ? &site.queues : &site.nodes;
        if (object->kind == PB__PBS_OBJECT__KIND__SERVER)
            site.server = object;
        else
            ARENA_PUSH(arena, list->items, list->count, object);
    }
    VEC_EACH (host, core->engine->hosts)
        strings_add(arena, &site.hosts, (*host)->name);
    sort_items(site.queues.items, site.queues.count, sizeof(Pb__PbsObject *), compare_serials);
    nodes_sort(site.nodes);
    return site;
}

static Pb__PbsObject *bare_object(struct arena *arena, Pb__PbsObject__Kind kind, const char *name)
{
    Pb__PbsObject *object = MESSAGE_NEW(arena, pbs_object);
    object->kind = kind;
    object->name = field_text(name);
    return object;
}

static const char *flag_text(bool value)
{
    return value ? "True" : "False";
}

static const char *limit_text(struct arena *arena, int64_t limit_ms)
{
    return limit_ms == UNLIMITED ? NULL : pbs_duration_text(arena, limit_ms);
}

static const Pb__PbsObject *describe_stated_queue(const struct queue_policy *policy,
                                                  struct arena *arena)
{
    Pb__PbsObject *object = bare_object(arena, PB__PBS_OBJECT__KIND__QUEUE, policy->name);
    object->from_file = true;
    object = object_with(arena, object, "queue_type", "Execution");
    object = object_with(arena, object, "Priority", arena_printf(arena, "%ld", policy->priority));
    object = object_with(arena, object, "resources_max.walltime",
                         limit_text(arena, policy->run_limit_ms.ceiling));
    return object_with(arena, object, "resources_default.walltime",
                       limit_text(arena, policy->run_limit_ms.usual));
}

static Pb__PbsObject *view_queue(const struct core *core, const struct queue *queue,
                                 struct arena *arena)
{
    const Pb__PbsObject *object = queue->policy->origin == QUEUE_MANAGED
                                      ? objects_find(core->site.queues, queue->name)
                                      : describe_stated_queue(queue->policy, arena);
    object = object_with(arena, object, "enabled", flag_text(!queue->closed.set));
    return object_with(arena, object, "started", flag_text(!queue->inactive.set));
}

/* `defined` is NULL for a host that has only joined. */
static Pb__PbsObject *view_node(const struct host *host, const Pb__PbsObject *defined,
                                struct arena *arena)
{
    return object_with(
        arena, defined ? defined : bare_object(arena, PB__PBS_OBJECT__KIND__NODE, host->name),
        "state", host->closed.set ? "offline" : "free");
}

static Pb__PbsObject *view_server(const struct core *core, struct arena *arena)
{
    const Pb__PbsObject *server = core->site.server;
    return object_with(arena,
                       server ? server : bare_object(arena, PB__PBS_OBJECT__KIND__SERVER, ""),
                       "next_job_number", arena_printf(arena, "%lu", core->counters.last_job + 1));
}

const Pb__PbsObject *object_view(const struct core *core, Pb__PbsObject__Kind kind,
                                 const char *name, struct arena *arena)
{
    if (kind == PB__PBS_OBJECT__KIND__SERVER)
        return view_server(core, arena);
    if (kind == PB__PBS_OBJECT__KIND__QUEUE) {
        const struct queue *queue = engine_find_queue(core->engine, name);
        return queue && !queue->removed ? view_queue(core, queue, arena) : NULL;
    }
    const struct host *host = engine_find_host(core->engine, name);
    const Pb__PbsObject *defined =
        node_merged(arena, node_listed(core->stated, name), nodes_find(core->site.nodes, name));
    return host ? view_node(host, defined, arena) : NULL;
}

/* A host that qmgr once named, and that never joined, is gone once nothing names it. */
static void add_nodes(const struct core *core, Pb__PbsServer *server, struct arena *arena)
{
    const struct engine *engine = core->engine;
    struct pbs_objects nodes = site_nodes(arena, &core->site, engine->policy);
    const Pb__PbsObject **defined =
        arena_alloc(arena, engine->hosts.count, sizeof(Pb__PbsObject *));
    EACH (node, nodes.items, nodes.count) {
        const struct host *host = engine_find_host(engine, (*node)->name);
        if (host)
            defined[host->index] = *node;
    }
    VEC_EACH (each, engine->hosts) {
        const struct host *host = *each;
        if (defined[host->index] || host->pools[RESOURCE_SLOTS]->capacity)
            MESSAGE_PUSH(arena, server, nodes, view_node(host, defined[host->index], arena));
    }
}

void handle_show_server(struct core *core, struct call *call)
{
    const struct policy *policy = core->engine->policy;
    struct arena *arena = &call->arena;
    Pb__Reply reply = PB__REPLY__INIT;
    Pb__PbsServer *server = MESSAGE_NEW(arena, pbs_server);
    server->name = field_text(site_server_name(&core->site, policy));
    server->suffix = field_text(site_suffix(&core->site, policy));
    server->server = view_server(core, arena);
    server->caller_operates = caller_is_operator(core, call, arena);
    server->caller_manages = caller_is_administrator(core, call, arena);
    EACH (queue, policy->queues, policy->queue_count)
        MESSAGE_PUSH(arena, server, queues,
                     view_queue(core, engine_find_queue(core->engine, queue->name), arena));
    if (call->message->show_server->with_nodes)
        add_nodes(core, server, arena);
    reply.server = server;
    core_answer(core, call, &reply);
}

bool core_check_policy(const struct core *core, const struct policy *policy, struct error *err)
{
    const char *queue = site_clash(&core->site, policy);
    return !queue ||
           FAIL(err,
                "lsb.queues: error: queue %s was made with qmgr; a queue is defined in one place",
                queue);
}
