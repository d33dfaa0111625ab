/* roster.c - the hosts that belong to the cluster, and their keys. */
#include "controller/core/watch/watch.h"
#include "engine/cloud/cloud.h"

static void keep_enrolment(struct node *node, struct arena memory, Pb__Enrolment *enrolment)
{
    arena_free(&node->memory);
    node->memory = memory;
    node->enrolment = enrolment;
}

static struct node *known_node(const struct core *core, const struct host *host)
{
    return host && host->index < core->nodes.count ? core->nodes.items[host->index] : NULL;
}

struct node *node_of(struct core *core, struct host *host)
{
    struct node *node = known_node(core, host);
    if (node)
        return node;
    while (core->nodes.count <= host->index)
        VEC_PUSH(core->nodes, NULL);
    node = xcalloc(1, sizeof *node);
    node->host = host;
    node->enrolment = MESSAGE_NEW(&node->memory, enrolment);
    core->nodes.items[host->index] = node;
    return node;
}

struct node *node_find(const struct core *core, const char *name)
{
    return known_node(core, engine_find_host(core->engine, name));
}

struct link *link_to(const struct core *core, const struct host *host)
{
    const struct node *node = known_node(core, host);
    return node ? node->link : NULL;
}

void node_enrol(struct core *core, struct node *node, const Pb__Enrolment *enrolment)
{
    struct arena memory = {0};
    Pb__Enrolment *copy = message_copy(&memory, &enrolment->base);
    INVARIANT(copy);
    keep_enrolment(node, memory, copy);
    round_put_entity(core->round, ENTITY_MEMBER, node->host->name, &copy->base);
}

bool enrolment_restore(struct core *core, const struct entity *entity)
{
    struct arena memory = {0};
    Pb__Enrolment *enrolment = MESSAGE_UNPACK(&memory, enrolment, entity->record);
    if (enrolment)
        keep_enrolment(node_of(core, engine_host(core->engine, entity->name)), memory, enrolment);
    else
        arena_free(&memory);
    return enrolment != NULL;
}

void roster_expect_hosts(struct core *core)
{
    struct strings names = core->engine->policy->host_names;
    EACH (name, names.items, names.count)
        engine_host(core->engine, *name);
}

static void node_destroy(struct node *node)
{
    arena_free(&node->memory);
    VEC_FREE(node->strays);
    free(node->ailment);
    free(node);
}

/* The engine's changes are taken first, or they would store the host again. */
void roster_remove(struct core *core, struct node *node)
{
    struct host *host = node->host;
    links_sever_node(core, node);
    core_take_changes(core);
    tokens_revoke_of_host(core, host->name);
    round_put_entity(core->round, ENTITY_MEMBER, host->name, NULL);
    round_put_entity(core->round, ENTITY_HOST, host->name, NULL);
    engine_retire_host(core->engine, host);
    core->nodes.items[host->index] = NULL;
    node_destroy(node);
}

void roster_free(struct core *core)
{
    VEC_EACH (node, core->nodes)
        if (*node)
            node_destroy(*node);
    VEC_FREE(core->nodes);
}
