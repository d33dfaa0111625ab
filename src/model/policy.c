#include "model/policy.h"

#include "base/units.h"

void policy_init(struct policy *policy)
{
    *policy = (struct policy){0};
    EACH (builtin, builtin_resources, BUILTIN_RESOURCES)
        ARENA_PUSH(&policy->arena, policy->resources, policy->resource_count, *builtin);
    policy->cluster_name = "sluice";
    policy->default_project = "default";
    policy->max_array_size = UNLIMITED;
    policy->default_gpus.count = 1;
    policy->tick_ms = MINUTE_MS;
    policy->presumption = (struct presumption){.part = 0.7, .risky_part = 0.7};
    policy->usage_windows = (struct usage_windows){12 * HOUR_MS, 8, 1};
}

/* ARENA_PUSH takes a list's capacity from its count, so the copy grows as the original did. */
static void *copy_list(struct arena *arena, const void *items, size_t count, size_t size)
{
    char *copy = NULL;
    for (size_t i = 0; i < count; i++) {
        copy = arena_room(arena, copy, i, size);
        memcpy(copy + i * size, (const char *)items + i * size, size);
    }
    return copy;
}

#define OWN_LIST(policy, items, count)                                                             \
    ((policy)->items =                                                                             \
         copy_list(&(policy)->arena, (policy)->items, (policy)->count, sizeof *(policy)->items))

struct policy *policy_derive(const struct policy *stated)
{
    struct policy *policy = xcalloc(1, sizeof *policy);
    *policy = *stated;
    policy->arena = (struct arena){0};
    OWN_LIST(policy, resources, resource_count);
    OWN_LIST(policy, queues, queue_count);
    OWN_LIST(policy, host_groups.items, host_groups.count);
    OWN_LIST(policy, managers.items, managers.count);
    OWN_LIST(policy, operators.items, operators.count);
    OWN_LIST(policy, observers.items, observers.count);
    OWN_LIST(policy, host_names.items, host_names.count);
    OWN_LIST(policy, host_rules, host_rule_count);
    OWN_LIST(policy, host_terms, host_terms_count);
    OWN_LIST(policy, limits, limit_count);
    OWN_LIST(policy, service_classes, service_class_count);
    OWN_LIST(policy, advance_reservations, advance_reservation_count);
    OWN_LIST(policy, credentials, credential_count);
    return policy;
}

void policy_destroy(struct policy *policy)
{
    if (policy)
        arena_free(&policy->arena);
    free(policy);
}

struct queue_policy queue_policy_default(const char *name)
{
    return (struct queue_policy){
        .name = name,
        .description = "",
        .priority = 1,
        .run_limit_ms = {UNLIMITED, UNLIMITED},
        .memory_limit_bytes = {UNLIMITED, UNLIMITED},
        .slot_limit = UNLIMITED,
        .user_slot_limit = UNLIMITED,
        .host_slot_limit = UNLIMITED,
        .preempt_grace_ms = 2 * SECOND_MS,
    };
}

/* For structures whose first member is their name. */
static void *find_named(void *items, size_t count, size_t size, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (text_equal(*(const char **)((char *)items + i * size), name))
            return (char *)items + i * size;
    return NULL;
}

#define FIND_NAMED(items, count, name) find_named(items, count, sizeof *(items), name)

struct queue_policy *policy_queue(const struct policy *policy, const char *name)
{
    return FIND_NAMED(policy->queues, policy->queue_count, name);
}

struct application_profile *policy_application(const struct policy *policy, const char *name)
{
    return FIND_NAMED(policy->applications, policy->application_count, name);
}

struct share_tree *policy_share_tree(const struct policy *policy, const char *name)
{
    return FIND_NAMED(policy->share_trees, policy->share_tree_count, name);
}

struct group_shares *policy_group_shares(const struct policy *policy, const char *name)
{
    return FIND_NAMED(policy->group_shares, policy->group_share_count, name);
}

struct branch *policy_branch(const struct policy *policy, const char *name)
{
    return FIND_NAMED(policy->branches, policy->branch_count, name);
}

struct advance_reservation *policy_reservation(const struct policy *policy, const char *name)
{
    return FIND_NAMED(policy->advance_reservations, policy->advance_reservation_count, name);
}

struct service_class *policy_service_class(const struct policy *policy, const char *name)
{
    return FIND_NAMED(policy->service_classes, policy->service_class_count, name);
}

size_t policy_resource(const struct policy *policy, const char *name)
{
    for (size_t i = 0; i < policy->resource_count; i++)
        if (text_equal(policy->resources[i].name, name))
            return i;
    return NO_RESOURCE;
}

void predicate_bind(struct predicate *predicate, const struct policy *policy)
{
    EACH (term, predicate->terms, predicate->term_count)
        if (term_names_resource(term))
            term->resource = policy_resource(policy, term->text);
}

void request_bind(struct request *request, const struct policy *policy)
{
    predicate_bind(&request->predicate, policy);
    EACH (order, request->order, request->order_count)
        order->resource = policy_resource(policy, order->name);
    EACH (group, request->groups, request->group_count) {
        predicate_bind(&group->predicate, policy);
        EACH (amount, group->amounts, group->amount_count) {
            amount->resource = policy_resource(policy, amount->name);
            if (amount->scope == SCOPE_DEFAULT)
                amount->scope = policy->reserve_per_task ? SCOPE_PER_TASK : SCOPE_PER_POOL;
        }
    }
}

static const char *unknown_in(const struct predicate *predicate, const struct policy *policy)
{
    EACH (term, predicate->terms, predicate->term_count)
        if (term_names_resource(term) && term->op != TERM_WORD &&
            policy_resource(policy, term->text) == NO_RESOURCE)
            return term->text;
    return NULL;
}

const char *request_unknown_resource(const struct request *request, const struct policy *policy)
{
    EACH (order, request->order, request->order_count)
        if (policy_resource(policy, order->name) == NO_RESOURCE)
            return order->name;
    EACH (name, request->same.items, request->same.count)
        if (policy_resource(policy, *name) == NO_RESOURCE)
            return *name;
    EACH (group, request->groups, request->group_count) {
        if (unknown_in(&group->predicate, policy))
            return unknown_in(&group->predicate, policy);
        EACH (amount, group->amounts, group->amount_count)
            if (policy_resource(policy, amount->name) == NO_RESOURCE)
                return amount->name;
    }
    return unknown_in(&request->predicate, policy);
}

const char *request_unreservable(const struct request *request, const struct policy *policy)
{
    EACH (group, request->groups, request->group_count) {
        EACH (amount, group->amounts, group->amount_count) {
            size_t resource = policy_resource(policy, amount->name);
            if (resource == RESOURCE_SLOTS ||
                (resource != NO_RESOURCE && !policy->resources[resource].consumable))
                return amount->name;
        }
    }
    return NULL;
}

bool policy_names_administrator(const struct policy *policy, const char *user,
                                struct strings system_groups, struct arena *arena)
{
    if (strings_contain(policy->managers, user) || strings_contain(policy->administrators, user))
        return true;
    if (!policy->administrators.count)
        return false;
    struct subject subject = subject_create(arena, user, system_groups, &policy->user_groups);
    EACH (group, subject.groups.items, subject.groups.count)
        if (strings_contain(policy->administrators, *group))
            return true;
    return false;
}
