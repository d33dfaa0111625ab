/* guarantees.c - promises of more than there is, to service classes and to queues.
 * The reader has refused percentages above 100, and children that outgrow their parent. */
#include "model/review/internal.h"

#define BEYOND_CAPACITY "guarantee-beyond-capacity"

static const char *units_text(struct policy_review *review, const struct guarantee *pool,
                              int64_t units)
{
    if (pool->package_count == 1 && pool->package->quantity == 1)
        return review_amount(review, units, pool->package->name);
    return review_count(review, units, pool->package_count ? "package" : "host");
}

/* Rounded as the engine does. */
static int64_t owed(const struct entitlement *entitlement, int64_t total)
{
    double scale = entitlement->is_percent ? (double)total / 100 : 1;
    return (int64_t)(entitlement->units * scale + 1e-6);
}

static int64_t owed_in_all(const struct guarantee *pool, int64_t total)
{
    int64_t sum = 0;
    EACH (entitlement, pool->entitlements, pool->entitlement_count)
        sum += owed(entitlement, total);
    return sum;
}

static bool have_same_unit(const struct guarantee *a, const struct guarantee *b)
{
    bool same = a->package_count == b->package_count;
    for (size_t i = 0; same && i < a->package_count; i++)
        same = text_equal(a->package[i].name, b->package[i].name) &&
               a->package[i].quantity == b->package[i].quantity;
    return same;
}

struct debt {
    struct interned interned;
    int64_t units;
};

/* A class's jobs count in all its pools at once, so only the largest promise to it adds up.
 * Returns by how much the sum grows. */
static int64_t add_debts(struct intern_table *debts, const struct guarantee *pool, int64_t total)
{
    int64_t growth = 0;
    EACH (entitlement, pool->entitlements, pool->entitlement_count) {
        const char *name = entitlement->service_class;
        struct debt *debt = intern_take(debts, text_as_bytes(name), sizeof *debt);
        int64_t more = MAX(owed(entitlement, total) - debt->units, 0);
        debt->units += more;
        growth += more;
    }
    return growth;
}

/* Pools on the same hosts draw on the same room. Of two with equal hosts, the later is blamed. */
static void check_with_others(struct policy_review *review, const struct guarantee *pool,
                              const struct cohort *hosts, int64_t total)
{
    struct intern_table debts = {0};
    int64_t sum = add_debts(&debts, pool, total);
    EACH (other, review->policy->guarantees, review->policy->guarantee_count) {
        if (!effort_spend(&review->effort, 20 * other->entitlement_count))
            break;
        const struct cohort *theirs = review_hosts(review, &other->hosts);
        if (!have_same_unit(pool, other) || !cohort_is_within(&review->effort, theirs, hosts) ||
            (other >= pool && cohort_is_within(&review->effort, hosts, theirs)))
            continue;
        int64_t size =
            other->predicate.term_count
                ? 0
                : capacity_in_units(review, theirs, other->package, other->package_count);
        sum += add_debts(&debts, other, MAX(size, 0));
    }
    intern_clear(&debts);
    if (sum > total)
        review_blame(review, pool->cited, BEYOND_CAPACITY,
                     "pool %s and other pools on its hosts guarantee %s in all, but its capacity "
                     "is at most %s, %s",
                     pool->name, units_text(review, pool, sum), units_text(review, pool, total),
                     capacity_basis(review));
}

/* No pool is large enough for this. */
static void check_percentages(struct policy_review *review, const struct guarantee *pool)
{
    double percent = 0;
    EACH (entitlement, pool->entitlements, pool->entitlement_count)
        percent += entitlement->is_percent ? entitlement->units : 0;
    if (percent > 100 - 1e-9 && owed_in_all(pool, 0))
        review_blame(review, pool->cited, BEYOND_CAPACITY,
                     "pool %s guarantees 100%% of its capacity, and %s more", pool->name,
                     units_text(review, pool, owed_in_all(pool, 0)));
}

static void check_pool(struct policy_review *review, const struct guarantee *pool)
{
    const struct cohort *hosts = review_hosts(review, &pool->hosts);
    int64_t total = capacity_in_units(review, hosts, pool->package, pool->package_count);
    if (total == UNKNOWN_AMOUNT)
        check_percentages(review, pool);
    else if (owed_in_all(pool, total) > total)
        review_blame(review, pool->cited, BEYOND_CAPACITY,
                     "pool %s guarantees %s, but its capacity is at most %s, %s", pool->name,
                     units_text(review, pool, owed_in_all(pool, total)),
                     units_text(review, pool, total), capacity_basis(review));
    else if (!total)
        review_blame(review, pool->cited, BEYOND_CAPACITY,
                     "pool %s guarantees parts of a capacity of %s, %s", pool->name,
                     units_text(review, pool, 0), capacity_basis(review));
    else
        check_with_others(review, pool, hosts, total);
}

/* Returns whether it is at fault. A parent's own hosts and limits do not bind its children. */
static bool check_queue(struct policy_review *review, const struct queue_policy *queue,
                        const struct quota *quota)
{
    const struct members *hosts =
        review_is_parent(review, queue) ? &(struct members){0} : &queue->hosts;
    int64_t total = capacity_in_all(review, review_hosts(review, hosts), quota->resource);
    const char *promise = review_amount(review, quota->guarantee, quota->resource);
    if (total != UNKNOWN_AMOUNT && quota->guarantee > total) {
        review_blame(review, queue->cited[TOPIC_GUARANTEE], BEYOND_CAPACITY,
                     "queue %s has a guarantee of %s, but the capacity of its hosts is %s, %s",
                     queue->name, promise, review_amount(review, total, quota->resource),
                     capacity_basis(review));
        return true;
    }
    if (text_equal(quota->resource, RESOURCE_NAME(RESOURCE_SLOTS)) && queue->slot_limit &&
        quota->guarantee > queue->slot_limit && !review_is_parent(review, queue))
        review_blame(
            review, queue->cited[TOPIC_GUARANTEE], "guarantee-beyond-limit",
            "queue %s has a guarantee of %s, but may hold only %ld, so the rest stays idle",
            queue->name, promise, queue->slot_limit);
    return false;
}

/* The queue that takes a sum past the capacity is blamed. `sums` is by resource. */
static void check_quota(struct policy_review *review, const struct branch *branch,
                        const struct quota *quota, int64_t *sums)
{
    const struct queue_policy *queue = review_queue(review, branch->name);
    size_t resource = policy_resource(review->policy, quota->resource);
    if (!queue || !quota->guarantee || resource == NO_RESOURCE)
        return;
    bool blamed = check_queue(review, queue, quota);
    if (review_queue(review, branch->parent))
        return;
    int64_t before = sums[resource];
    int64_t total =
        capacity_in_all(review, review->populations[CONSUMER_HOST].everyone, quota->resource);
    sums[resource] = MIN(before + quota->guarantee, AMOUNT_MAX);
    if (!blamed && before <= total && sums[resource] > total)
        review_blame(review, queue->cited[TOPIC_GUARANTEE], BEYOND_CAPACITY,
                     "with queue %s, the guarantees of queues add up to %s, but the cluster's "
                     "capacity is %s, %s",
                     queue->name, review_amount(review, sums[resource], quota->resource),
                     review_amount(review, total, quota->resource), capacity_basis(review));
}

/* In such a tree, weights are percentages. */
static void check_slot_pool(struct policy_review *review, const struct branch *root)
{
    const struct queue_policy *last = NULL;
    int64_t percent = 0;
    EACH (branch, review->policy->branches, review->policy->branch_count) {
        if (!branch->parent || !text_equal(branch->parent, root->name))
            continue;
        percent += branch->weight;
        last = review_queue(review, branch->name);
    }
    if (last && percent > 100)
        review_blame(review, last->cited[TOPIC_POOL_SHARE], BEYOND_CAPACITY,
                     "the shares in %s add up to %ld%% of its capacity", root->name, percent);
}

void review_guarantees(struct policy_review *review)
{
    const struct policy *policy = review->policy;
    int64_t *sums = arena_alloc(&review->scratch, policy->resource_count, sizeof *sums);
    EACH (pool, policy->guarantees, policy->guarantee_count)
        check_pool(review, pool);
    EACH (branch, policy->branches, policy->branch_count) {
        if (branch->slots_only)
            check_slot_pool(review, branch);
        EACH (quota, branch->quotas, branch->quota_count)
            check_quota(review, branch, quota, sums);
    }
}
