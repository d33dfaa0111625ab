#include "sim/cluster/cluster.h"

bool cluster_accepted(const Pb__Reply *reply, struct error *err)
{
    if (!reply->refusal)
        return true;
    struct arena arena = {0};
    error_set(err, "%s. %s", refusal_text(&arena, reply->refusal), reply->refusal->detail);
    arena_free(&arena);
    return false;
}

static const Pb__Reply *ask(struct cluster *cluster, Pb__Call call, struct error *err)
{
    call.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__call__descriptor);
    Pb__Reply *reply = client_call(&cluster->session.client, &call, &cluster->session.arena, err);
    return reply && cluster_accepted(reply, err) ? reply : NULL;
}

static bool ask_description(struct cluster *cluster, bool with_hosts, struct error *err)
{
    Pb__Describe wanted = PB__DESCRIBE__INIT;
    wanted.hosts = wanted.resources = with_hosts;
    wanted.units = with_hosts && !cluster->lacks_units;
    const Pb__Reply *reply =
        ask(cluster, (Pb__Call){.kind_case = PB__CALL__KIND_DESCRIBE, .describe = &wanted}, err);
    cluster->description = reply ? reply->cluster : NULL;
    return reply;
}

static bool ask_server(struct cluster *cluster, struct error *err)
{
    Pb__ShowServer wanted = PB__SHOW_SERVER__INIT;
    wanted.with_nodes = true;
    const Pb__Reply *reply = ask(
        cluster, (Pb__Call){.kind_case = PB__CALL__KIND_SHOW_SERVER, .show_server = &wanted}, err);
    cluster->server = reply ? reply->server : NULL;
    return reply;
}

static bool ask_amendments(struct cluster *cluster, struct error *err)
{
    const Pb__Reply *reply =
        ask(cluster,
            (Pb__Call){.kind_case = PB__CALL__KIND_SHOW_AMENDMENTS, .show_amendments = true}, err);
    if (!reply)
        return false;
    MESSAGE_EACH (each, reply, amendments) {
        const Pb__Amendment *made = *each;
        cluster->amendments +=
            made->kind_case == PB__AMENDMENT__KIND_HOST_GROUP ||
            (made->kind_case == PB__AMENDMENT__KIND_JOB_GROUP && made->job_group->limited) ||
            (made->kind_case == PB__AMENDMENT__KIND_RESERVATION && !made->reservation->configured);
    }
    return true;
}

bool cluster_ask(struct cluster *cluster, bool for_history, struct error *err)
{
    session_open(&cluster->session);
    if (!for_history)
        cluster->session.client.max_tries = 1;
    if (!ask_amendments(cluster, err))
        return false;
    /* A reply has a greatest size, which thousands of large hosts can pass. */
    cluster->lacks_units = !ask_description(cluster, for_history, err);
    return (!cluster->lacks_units || ask_description(cluster, for_history, err)) &&
           ask_server(cluster, err);
}

void cluster_close(struct cluster *cluster)
{
    session_close(&cluster->session);
}

bool cluster_shows_all_jobs(const struct cluster *cluster)
{
    return cluster->server->caller_operates ||
           object_flag(cluster->server->server, "query_other_jobs", true);
}

/* NULL if qmgr has set nothing of it. */
static const Pb__PbsObject *changes_to_node(struct arena *arena, const Pb__PbsObject *node,
                                            const struct torque_config *files)
{
    const Pb__PbsObject *listed =
        node->from_file && files ? nodes_find(files->nodes_by_name, node->name) : NULL;
    if (node->from_file && !listed)
        return NULL;
    Pb__PbsObject *changes =
        object_with(arena, node_difference(arena, node, listed), "state", NULL);
    changes->from_file = false;
    return changes->n_attributes ? changes : NULL;
}

struct pbs_site cluster_site(struct cluster *cluster, const struct torque_config *files)
{
    struct arena *arena = &cluster->session.arena;
    /* That scheduling is switched off just now says nothing of the past. */
    const Pb__PbsObject *server = object_with(arena, cluster->server->server, "scheduling", NULL);
    server = object_with(arena, server, "next_job_number", NULL);
    struct pbs_site site = {server->n_attributes ? server : NULL};
    MESSAGE_EACH (queue, cluster->server, queues)
        if (!(*queue)->from_file)
            ARENA_PUSH(arena, site.queues.items, site.queues.count, *queue);
    MESSAGE_EACH (node, cluster->server, nodes) {
        const Pb__PbsObject *changes = changes_to_node(arena, *node, files);
        if (changes)
            ARENA_PUSH(arena, site.nodes.items, site.nodes.count, changes);
    }
    nodes_sort(site.nodes);
    return site;
}
