#include "model/review/internal.h"

enum {
    MOST_STEPS = 400 * 1000 * 1000, /* A few seconds. */
    MISTAKE_STEPS = 4000,           /* So that there are at most 100,000. */
};

static void add_mistake(struct policy_review *review, struct citation cited, const char *code,
                        const char *message)
{
    cited.file = arena_string(review->lasting, cited.file);
    cited.key = arena_string(review->lasting, cited.key);
    ARENA_PUSH(review->lasting, review->mistakes.items, review->mistakes.count,
               (struct mistake){cited, code, message});
}

void review_blame(struct policy_review *review, struct citation cited, const char *code,
                  const char *format, ...)
{
    if (!cited.key || !effort_spend(&review->effort, MISTAKE_STEPS))
        return;
    va_list arguments;
    va_start(arguments, format);
    add_mistake(review, cited, code, arena_vprintf(review->lasting, format, arguments));
    va_end(arguments);
}

struct citation review_citation(const struct queue_policy *queue, enum queue_topic topic)
{
    return queue->cited[queue->cited[topic].key ? topic : TOPIC_NAME];
}

const struct queue_policy *review_queue(const struct policy_review *review, const char *name)
{
    size_t number = population_find(&review->populations[CONSUMER_QUEUE], text_or(name, ""));
    return number < review->policy->queue_count ? &review->policy->queues[number] : NULL;
}

const struct cohort *review_hosts(struct policy_review *review, const struct members *list)
{
    return cohort_of(&review->populations[CONSUMER_HOST], list);
}

bool review_is_parent(const struct policy_review *review, const struct queue_policy *queue)
{
    return review->is_parent[queue - review->policy->queues];
}

const char *review_count(struct policy_review *review, int64_t count, const char *noun)
{
    return arena_printf(&review->scratch, "%ld %s%s", count, noun, count == 1 ? "" : "s");
}

const char *review_amount(struct policy_review *review, int64_t amount, const char *resource)
{
    struct arena *arena = &review->scratch;
    size_t number = policy_resource(review->policy, resource);
    if (number == RESOURCE_SLOTS)
        return review_count(review, amount, "slot");
    if (number != NO_RESOURCE && review->policy->resources[number].in_bytes)
        return arena_printf(arena, "%s of %s", units_format_size(arena, amount, amount), resource);
    return arena_printf(arena, "%ld of %s", amount, resource);
}

static bool any_may_be_group(const char *name)
{
    return true;
}

static void add_known_names(struct policy_review *review)
{
    const struct policy *policy = review->policy;
    const struct circumstances *known = review->circumstances;
    struct population *users = &review->populations[CONSUMER_USER];
    struct population *hosts = &review->populations[CONSUMER_HOST];
    users->may_be_group = known->partial ? any_may_be_group : known->is_system_group;
    hosts->may_be_group = known->partial ? any_may_be_group : NULL;
    EACH (queue, policy->queues, policy->queue_count)
        population_add(&review->populations[CONSUMER_QUEUE], queue->name);
    EACH (name, policy->host_names.items, policy->host_names.count)
        population_add(hosts, *name);
    EACH (host, known->hosts, known->host_count)
        population_add(hosts, host->name);
    hosts->closed = (policy->lists_hosts || known->host_count) && !known->dynamic_hosts;
    population_mention_groups(users, &policy->user_groups);
    population_mention_groups(hosts, &policy->host_groups);
}

static void mention_shares(struct population *users, struct shares shares)
{
    EACH (share, shares.items, shares.count)
        if (share->kind == SHARE_NAMED || share->kind == SHARE_EACH_MEMBER)
            population_mention_name(users, share->name);
}

static void mention_lists(struct policy_review *review)
{
    const struct policy *policy = review->policy;
    struct population *users = &review->populations[CONSUMER_USER];
    struct population *hosts = &review->populations[CONSUMER_HOST];
    EACH (queue, policy->queues, policy->queue_count) {
        population_mention(users, &queue->users);
        population_mention(hosts, &queue->hosts);
    }
    EACH (tree, policy->share_trees, policy->share_tree_count)
        mention_shares(users, tree->shares);
    EACH (group, policy->group_shares, policy->group_share_count)
        mention_shares(users, group->shares);
    EACH (limit, policy->limits, policy->limit_count)
        for (enum consumer kind = 0; kind < CONSUMERS; kind++)
            population_mention(&review->populations[kind], &limit->consumers[kind].members);
    EACH (guarantee, policy->guarantees, policy->guarantee_count)
        population_mention(hosts, &guarantee->hosts);
    EACH (rule, policy->host_rules, policy->host_rule_count)
        if (rule->selector == SELECT_BY_NAME && member_name_is_pattern(rule->name))
            population_mention_name(hosts, rule->name);
}

static void prepare(struct policy_review *review)
{
    const struct policy *policy = review->policy;
    const struct groups groups[CONSUMERS] = {
        [CONSUMER_USER] = policy->user_groups, [CONSUMER_HOST] = policy->host_groups};
    EACH (population, review->populations, CONSUMERS)
        *population = (struct population){&review->scratch, &review->effort};
    add_known_names(review);
    mention_lists(review);
    for (enum consumer kind = 0; kind < CONSUMERS; kind++)
        population_complete(&review->populations[kind], &groups[kind]);
    review->is_parent = arena_alloc(&review->scratch, policy->queue_count, sizeof(bool));
    EACH (branch, policy->branches, policy->branch_count) {
        const struct queue_policy *parent = review_queue(review, branch->parent);
        if (parent)
            review->is_parent[parent - policy->queues] = true;
    }
    capacity_prepare(review);
}

struct mistakes policy_review(struct arena *arena, const struct policy *policy,
                              const struct circumstances *circumstances)
{
    struct policy_review review = {policy, circumstances, arena, .effort = {MOST_STEPS}};
    prepare(&review);
    review_access(&review);
    review_guarantees(&review);
    review_preemption(&review);
    review_limits(&review);
    if (!effort_spend(&review.effort, 0))
        add_mistake(&review, (struct citation){circumstances->path, 0, ""}, "review-incomplete",
                    "the policy is too large to review in full, so it may have more mistakes");
    EACH (population, review.populations, CONSUMERS)
        population_free(population);
    arena_free(&review.scratch);
    return review.mistakes;
}
