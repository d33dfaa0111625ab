/* addition_policy.c - gives new hosts their model's place in a policy. Where a list names a group,
 * they are in it by being added to that group. */
#include "sim/additions.h"

/* For a list that is still shared with the policy from which this one was derived. */
#define UNSHARE(policy, items, count)                                                              \
    ((policy)->items =                                                                             \
         arena_copy(&(policy)->arena, (policy)->items, (policy)->count * sizeof *(policy)->items))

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

static void extend_shared_lists(struct policy *policy, const struct addition *addition)
{
    UNSHARE(policy, counters, counter_count);
    EACH (counter, policy->counters, policy->counter_count)
        extend(policy, &counter->hosts, addition);
    UNSHARE(policy, load_sources, load_source_count);
    EACH (source, policy->load_sources, policy->load_source_count)
        extend(policy, &source->hosts, addition);
    UNSHARE(policy, host_windows, host_window_count);
    EACH (windows, policy->host_windows, policy->host_window_count)
        extend(policy, &windows->hosts, addition);
    UNSHARE(policy, branches, branch_count);
    EACH (branch, policy->branches, policy->branch_count)
        extend(policy, &branch->hosts, addition);
    UNSHARE(policy, guarantees, guarantee_count);
    EACH (guarantee, policy->guarantees, policy->guarantee_count)
        extend(policy, &guarantee->hosts, addition);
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
    extend_shared_lists(policy, addition);
    extend_rules(policy, addition);
}
