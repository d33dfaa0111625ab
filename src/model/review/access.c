/* access.c - queues whose jobs have nowhere to run, or that nobody can submit to. */
#include "model/review/internal.h"

enum {
    MOST_SHARE_LEVELS = 32 /* As in the engine. */
};

static void check_hosts(struct policy_review *review, const struct queue_policy *queue)
{
    const struct population *all = &review->populations[CONSUMER_HOST];
    const struct cohort *hosts = review_hosts(review, &queue->hosts);
    struct citation cited = review_citation(queue, TOPIC_HOSTS);
    if (cohort_is_empty(hosts) && all->closed)
        review_blame(review, cited, "queue-no-hosts",
                     "queue %s has no hosts, so its jobs never start: of the cluster's %s it may "
                     "use none, %s",
                     queue->name, review_count(review, (int64_t)all->personas.count, "host"),
                     capacity_basis(review));
    else if (cohort_is_empty(hosts))
        review_blame(review, cited, "queue-no-hosts",
                     "queue %s has no hosts, so its jobs never start: its list comes to nothing",
                     queue->name);
    else if (capacity_of_largest(review, hosts) == 0)
        review_blame(review, cited, "queue-no-hosts",
                     "queue %s has no hosts with a slot, so its jobs never start, %s", queue->name,
                     capacity_basis(review));
}

/* A group that divides its part admits only those who have a share of that. */
static bool may_admit(struct policy_review *review, struct shares shares,
                      const struct cohort *users, int level)
{
    const struct policy *policy = review->policy;
    EACH (share, shares.items, level < MOST_SHARE_LEVELS ? shares.count : 0) {
        if (share->kind == SHARE_EACH_OTHER || share->kind == SHARE_OTHERS ||
            !effort_spend(&review->effort, 100 + policy->group_share_count))
            return true;
        const struct cohort *named = cohort_named(&review->populations[CONSUMER_USER], share->name);
        if (cohorts_are_apart(&review->effort, users, named))
            continue;
        const struct group_shares *inner =
            share->kind == SHARE_NAMED ? policy_group_shares(policy, share->name) : NULL;
        if (!inner || may_admit(review, inner->shares, users, level + 1))
            return true;
    }
    return false;
}

static void check_users(struct policy_review *review, const struct queue_policy *queue)
{
    const struct cohort *users = cohort_of(&review->populations[CONSUMER_USER], &queue->users);
    const struct share_tree *tree = policy_share_tree(review->policy, queue->share_tree);
    if (cohort_is_empty(users))
        review_blame(review, review_citation(queue, TOPIC_USERS), "queue-no-users",
                     "queue %s has no users, so only administrators can submit: its list comes to "
                     "nobody",
                     queue->name);
    else if (tree && !may_admit(review, tree->shares, users, 0))
        review_blame(
            review,
            review_citation(queue, queue->cited[TOPIC_SHARES].key ? TOPIC_SHARES : TOPIC_USERS),
            "queue-no-shares",
            "queue %s has no users with a share in the fair share of queue %s, so none of "
            "them can submit",
            queue->name, tree->name);
}

void review_access(struct policy_review *review)
{
    EACH (queue, review->policy->queues, review->policy->queue_count) {
        if (review_is_parent(review, queue))
            continue;
        if (!queue->sending.destinations.count)
            check_hosts(review, queue);
        check_users(review, queue);
    }
}
