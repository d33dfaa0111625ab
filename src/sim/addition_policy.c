/* addition_policy.c - gives new hosts their model's place in a policy. Where a list names a group,
 * they are in it by being added to that group. */
#include "sim/additions.h"

static bool names_model(const struct addition *addition, const char *name)
{
    return subject_matches(&(struct subject){addition->model}, name);
}

static void extend(struct policy *policy, struct members *hosts, const struct addition *addition)
{
    struct members all = {0};
    EACH (member, hosts->items, hosts->count) {
        ARENA_PUSH(&policy->arena, all.items, all.count, *member);
        if (member->kind == MEMBER_NAME && names_model(addition, member->name))
            ARENA_PUSH(&policy->arena, all.items, all.count,
                       (struct member){MEMBER_NAME, addition->pattern, member->excluded,
                                       member->preference});
    }
    *hosts = all;
}

/* For a list whose items have `hosts`, and that policy_derive() has left shared. */
#define EXTEND_EACH(policy, items, count, addition)                                                \
    do {                                                                                           \
        (items) = arena_copy(&(policy)->arena, items, (count) * sizeof *(items));                  \
        EACH (item, items, count)                                                                  \
            extend(policy, &item->hosts, addition);                                                \
    } while (0)

/* The last rule by name wins, so the overrides come at the end. */
static void extend_rules(struct policy *policy, const struct addition *addition)
{
    for (size_t i = 0, count = policy->host_rule_count; i < count; i++) {
        struct host_rule rule = policy->host_rules[i];
        if (rule.selector != SELECT_BY_NAME || !names_model(addition, rule.name))
            continue;
        rule.name = addition->pattern;
        ARENA_PUSH(&policy->arena, policy->host_rules, policy->host_rule_count, rule);
    }
    EACH (override, addition->overrides, addition->override_count)
        ARENA_PUSH(&policy->arena, policy->host_rules, policy->host_rule_count,
                   (struct host_rule){SELECT_BY_NAME, addition->pattern, *override});
}

void addition_lay(struct policy *policy, const struct addition *addition)
{
    EACH (group, policy->host_groups.items, policy->host_groups.count)
        extend(policy, &group->members, addition);
    EACH (queue, policy->queues, policy->queue_count)
        extend(policy, &queue->hosts, addition);
    EACH (limit, policy->limits, policy->limit_count)
        extend(policy, &limit->consumers[CONSUMER_HOST].members, addition);
    EACH (terms, policy->host_terms, policy->host_terms_count)
        extend(policy, &terms->hosts, addition);
    EXTEND_EACH(policy, policy->counters, policy->counter_count, addition);
    EXTEND_EACH(policy, policy->load_sources, policy->load_source_count, addition);
    EXTEND_EACH(policy, policy->host_windows, policy->host_window_count, addition);
    EXTEND_EACH(policy, policy->branches, policy->branch_count, addition);
    EXTEND_EACH(policy, policy->guarantees, policy->guarantee_count, addition);
    extend_rules(policy, addition);
}
