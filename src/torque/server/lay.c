/* lay.c - qmgr's objects as policy. */
#include "base/units.h"
#include "torque/config/maui/maui.h"
#include "torque/server/stop.h"
#include "torque/syntax/resources.h"

#include <ctype.h>

struct laying {
    struct policy *policy;
    struct arena *arena;
    const struct pbs_site *site;
};

/* False if the policy has a resource of that name and another kind. */
static bool declare_property(struct policy *policy, const char *name)
{
    size_t number = policy_resource(policy, name);
    if (number != NO_RESOURCE)
        return policy->resources[number].kind == RESOURCE_BOOLEAN;
    ARENA_PUSH(&policy->arena, policy->resources, policy->resource_count,
               (struct resource){name, RESOURCE_BOOLEAN, .description = "A property of nodes"});
    return true;
}

static void add_host_rule(struct policy *policy, const char *host, const char *resource,
                          int64_t number)
{
    if (number >= 0)
        ARENA_PUSH(&policy->arena, policy->host_rules, policy->host_rule_count,
                   (struct host_rule){SELECT_BY_NAME, host, {resource, (double)number}});
}

static void lay_node(const struct laying *laying, const Pb__PbsObject *node)
{
    struct policy *policy = laying->policy;
    const Pb__PbsObject *server = laying->site->server;
    int64_t cores = object_number(node, "np", object_number(server, "np_default", -1));
    strings_add(laying->arena, &policy->host_names, node->name);
    add_host_rule(policy, node->name, RESOURCE_NAME(RESOURCE_SLOTS),
                  object_flag(server, "auto_node_np", false) ? -1 : cores);
    add_host_rule(policy, node->name, RESOURCE_NAME(RESOURCE_GPUS),
                  object_number(node, "gpus", -1));
    struct strings properties = object_list(laying->arena, node, "properties");
    EACH (property, properties.items, properties.count)
        if (declare_property(policy, *property))
            add_host_rule(policy, node->name, *property, 1);
}

static void add_limit(const struct laying *laying, const Pb__PbsObject *object, struct limit limit,
                      int64_t most)
{
    struct policy *policy = laying->policy;
    bool of_queue = object->kind == PB__PBS_OBJECT__KIND__QUEUE;
    struct members *queues = &limit.consumers[CONSUMER_QUEUE].members;
    if (of_queue)
        ARENA_PUSH(laying->arena, queues->items, queues->count,
                   (struct member){MEMBER_NAME, object->name});
    limit.name = arena_printf(laying->arena, "%s of %s%s", limit.name,
                              of_queue ? "queue " : "the server", of_queue ? object->name : "");
    limit.soft = (double)most;
    limit.hard = (double)most;
    ARENA_PUSH(laying->arena, policy->limits, policy->limit_count, limit);
}

static void lay_totals(const struct laying *laying, const Pb__PbsObject *object)
{
    MESSAGE_EACH (each, object, attributes) {
        const Pb__Pair *pair = *each;
        if (!text_starts(pair->name, "resources_available.") ||
            attribute_no_effect(object->kind, pair->name))
            continue;
        const char *resource = strchr(pair->name, '.') + 1;
        const struct resource_type *type = resource_type_named(resource);
        int64_t most;
        if (resource_measure(resource, pair->value, &most))
            add_limit(laying, object,
                      (struct limit){pair->name, REASON_LIMIT,
                                     .resource = type && type->shapes
                                                     ? RESOURCE_NAME(RESOURCE_SLOTS)
                                                     : resource},
                      most);
    }
}

static void lay_limits(const struct laying *laying, const Pb__PbsObject *object)
{
    static struct scope each_group = {CREDENTIAL_GROUP};
    static const struct limit limits[] = {
        {"max_group_run", REASON_LIMIT, .measure = MEASURE_JOBS, .scopes = &each_group,
         .scope_count = 1},
        {"max_running", REASON_LIMIT, .measure = MEASURE_JOBS},
        {"max_user_run", REASON_LIMIT, .consumers[CONSUMER_USER].each = true,
         .measure = MEASURE_JOBS},
        {"max_queuable", REASON_LIMIT, .measure = MEASURE_WAITING_JOBS, .with_started = true},
        {"max_user_queuable", REASON_LIMIT, .consumers[CONSUMER_USER].each = true,
         .measure = MEASURE_WAITING_JOBS, .with_started = true},
    };
    EACH (limit, limits, ARRAY_LEN(limits))
        if (object_text(object, limit->name))
            add_limit(laying, object, *limit, object_number(object, limit->name, 0));
    lay_totals(laying, object);
}

/* These are for jobs from bsub. Those from qsub have been given their defaults already. */
static struct job_limit walltime_of(const struct pbs_site *site, const Pb__PbsObject *object)
{
    struct job_limit limit = {UNLIMITED, UNLIMITED};
    const char *usual = site_default(site, object, "walltime");
    const char *most = site_text(site, object, "resources_max.walltime");
    if (most)
        resource_measure("walltime", most, &limit.ceiling);
    if (usual)
        resource_measure("walltime", usual, &limit.usual);
    return limit;
}

static void tie_to_nodes(const struct laying *laying, const Pb__PbsObject *object,
                         struct queue_policy *queue)
{
    const struct policy *policy = laying->policy;
    const char *needed = site_default(laying->site, object, "neednodes");
    if (needed && !isdigit((unsigned char)*needed)) {
        queue->request = request_plain(laying->arena);
        queue->request.predicate = predicate_of_words(&(struct translating){laying->arena, policy},
                                                      text_split(laying->arena, needed, ":"));
        request_bind(&queue->request, policy);
    }
    /* Maui takes a list that does not guard submission for the queue's nodes. */
    if (!policy->torque || !policy->torque->maui || object_flag(object, "acl_host_enable", false))
        return;
    struct strings hosts = object_list(laying->arena, object, "acl_hosts");
    EACH (host, hosts.items, hosts.count) {
        const char *name = *host + (**host == '+' || **host == '-');
        const char *names[] = {name, arena_copy(laying->arena, name, strcspn(name, "."))};
        EACH (each, names, ARRAY_LEN(names))
            ARENA_PUSH(laying->arena, queue->hosts.items, queue->hosts.count,
                       (struct member){MEMBER_NAME, *each, **host == '-'});
    }
}

static void lay_queue(const struct laying *laying, const Pb__PbsObject *object)
{
    struct policy *policy = laying->policy;
    struct queue_policy *present = policy_queue(policy, object->name);
    struct queue_policy queue = queue_policy_default(object->name);
    const char *packs = object_text(laying->site->server, "node_pack");
    if (present && present->origin == QUEUE_FROM_FILE)
        return;
    queue.origin = QUEUE_MANAGED;
    queue.description = text_or(object_text(object, "comment"), "Made with qmgr.");
    queue.priority = object_number(object, "Priority", 0);
    queue.allows_exclusive = true;
    queue.run_limit_ms = walltime_of(laying->site, object);
    queue.host_limit = bounds_most_nodes(laying->site, object);
    if (packs)
        queue.placement.weights[text_equal(packs, "True") ? SCORE_PACK : SCORE_SPREAD] = 1;
    tie_to_nodes(laying, object, &queue);
    lay_limits(laying, object);
    if (present)
        *present = queue;
    else
        ARENA_PUSH(laying->arena, policy->queues, policy->queue_count, queue);
}

static void add_people(const struct laying *laying, const char *attribute, struct strings *people)
{
    struct strings entries = object_list(laying->arena, laying->site->server, attribute);
    EACH (entry, entries.items, entries.count)
        strings_add(laying->arena, people, arena_copy(laying->arena, *entry, strcspn(*entry, "@")));
}

static void lay_server(const struct laying *laying, const Pb__PbsObject *server)
{
    struct policy *policy = laying->policy;
    const char *usual = object_text(server, "default_queue");
    const struct queue_policy *stated =
        policy->default_queues.count ? policy_queue(policy, policy->default_queues.items[0]) : NULL;
    if (usual && (!stated || stated->origin != QUEUE_FROM_FILE)) {
        policy->default_queues = (struct strings){0};
        strings_add(laying->arena, &policy->default_queues, usual);
    }
    add_people(laying, "managers", &policy->managers);
    add_people(laying, "operators", &policy->operators);
    policy->hides_others_jobs = !object_flag(server, "query_other_jobs", true);
    policy->max_array_size =
        object_number(server, "max_job_array_size",
                      object_number(server, "max_array_size", policy->max_array_size));
    EACH (queue, policy->queues, policy->queue_count)
        queue->paused =
            queue->origin != QUEUE_FROM_FILE && !object_flag(server, "scheduling", true);
    lay_limits(laying, server);
}

static void add_joined_hosts(const struct laying *laying, struct pbs_objects nodes)
{
    EACH (host, laying->site->hosts.items, laying->site->hosts.count)
        if (!nodes_find(nodes, *host))
            strings_add(laying->arena, &laying->policy->host_names, *host);
}

void site_lay(struct policy *policy, const struct pbs_site *site)
{
    struct laying laying = {policy, &policy->arena, site};
    struct pbs_objects nodes = site_nodes(laying.arena, site, policy);
    policy->sorted_rules.first = policy->host_rule_count;
    EACH (node, nodes.items, nodes.count)
        lay_node(&laying, *node);
    policy->sorted_rules.end = policy->host_rule_count;
    if (site->queues.count && policy_has_only_implied_queue(policy)) {
        policy->queues = NULL;
        policy->queue_count = 0;
        policy->default_queues = (struct strings){0};
    }
    EACH (queue, site->queues.items, site->queues.count)
        lay_queue(&laying, *queue);
    if (site->server)
        lay_server(&laying, site->server);
    if (!policy->torque || !policy->torque->maui)
        return;
    add_joined_hosts(&laying, nodes);
    maui_lay(policy, policy->torque->maui);
}
