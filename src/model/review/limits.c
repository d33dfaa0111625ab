/* limits.c - limits that never stop a job, because a lower one counts all that they count. */
#include "model/review/internal.h"

/* A limit, with its lists worked out. */
struct bound {
    struct limit limit;
    size_t serial;
    const struct cohort *cohorts[CONSUMERS];
    const struct cohort *queue_hosts; /* Of its queue, if it has just one. Otherwise NULL. */
    bool binds_preemptors;
    bool counts_slots;
};

typedef VEC(struct bound) bound_list;

/* The queues whose jobs may suspend others. */
static const struct cohort *suspenders(struct policy_review *review)
{
    struct members list = {0};
    EACH (queue, review->policy->queues, review->policy->queue_count) {
        /* Such a queue speaks for those that only the running cluster knows. */
        if (queue->preempts_within == WITHIN_BY_FLAGS && queue->preempt_action == PREEMPT_SUSPEND)
            return review->populations[CONSUMER_QUEUE].everyone;
        if (queue->victim_count)
            ARENA_PUSH(&review->scratch, list.items, list.count,
                       (struct member){MEMBER_NAME, queue->name});
    }
    return list.count ? cohort_of(&review->populations[CONSUMER_QUEUE], &list) : NULL;
}

static void add_bound(struct policy_review *review, bound_list *bounds, const struct limit *limit,
                      const struct cohort *preemptors)
{
    struct bound bound = {*limit, bounds->count};
    for (enum consumer kind = 0; kind < CONSUMERS; kind++) {
        bound.cohorts[kind] =
            cohort_of(&review->populations[kind], &limit->consumers[kind].members);
        if (cohort_is_empty(bound.cohorts[kind]))
            return;
    }
    const struct cohort *queues = bound.cohorts[CONSUMER_QUEUE];
    if (queues->single && queues->first < review->policy->queue_count)
        bound.queue_hosts = review_hosts(review, &review->policy->queues[queues->first].hosts);
    bound.binds_preemptors = preemptors && !cohorts_are_apart(&review->effort, queues, preemptors);
    bound.counts_slots = limit->measure == MEASURE_HELD &&
                         text_equal(limit->resource, RESOURCE_NAME(RESOURCE_SLOTS));
    /* A limit of 0 is how sites pause a queue or a user, which is meant to hide the rest. */
    if (limit->hard > 0 && !limit->job_group && !limit->reservation && !limit->of_guests &&
        !(bound.queue_hosts && cohort_is_empty(bound.queue_hosts)))
        VEC_PUSH(*bounds, bound);
}

/* By branch, the queues in it or below it. */
static struct members *queues_under_branches(struct policy_review *review)
{
    const struct policy *policy = review->policy;
    struct members *lists = arena_alloc(&review->scratch, policy->branch_count, sizeof *lists);
    EACH (queue, policy->queues, policy->queue_count) {
        for (const struct branch *branch = policy_branch(policy, queue->branch); branch;
             branch = policy_branch(policy, branch->parent)) {
            struct members *list = &lists[branch - policy->branches];
            ARENA_PUSH(&review->scratch, list->items, list->count,
                       (struct member){MEMBER_NAME, queue->name});
        }
    }
    return lists;
}

/* Where a tree goes by caps, one that is never reached still orders the queues. */
static void add_caps(struct policy_review *review, bound_list *bounds,
                     const struct cohort *preemptors)
{
    const struct policy *policy = review->policy;
    const struct members *lists = queues_under_branches(review);
    bool by_caps = false;
    EACH (branch, policy->branches, policy->branch_count) {
        const struct queue_policy *queue = review_queue(review, branch->name);
        struct limit limit = {
            arena_printf(&review->scratch, "the cap of %s%s", queue ? "queue " : "", branch->name),
            .consumers[CONSUMER_QUEUE] = {lists[branch - policy->branches]}, .lends = true};
        by_caps |= branch->by_caps;
        if (queue && !by_caps)
            limit.cited = queue->cited[TOPIC_CAP];
        EACH (quota, branch->quotas, branch->quota_count) {
            limit.resource = quota->resource;
            limit.soft = limit.hard = (double)quota->cap;
            if (quota->cap != UNLIMITED)
                add_bound(review, bounds, &limit, preemptors);
        }
    }
}

/* Every job has a slot, so a limit on slots bounds jobs too. */
static bool measures_as_much(const struct bound *outer, const struct bound *inner)
{
    const struct limit *wide = &outer->limit;
    const struct limit *narrow = &inner->limit;
    if (wide->scale != narrow->scale &&
        (wide->scale != SCALE_ABSOLUTE || narrow->scale != SCALE_PER_PROCESSOR))
        return false;
    if (narrow->with_started && !wide->with_started)
        return false;
    if (wide->measure != narrow->measure)
        return (narrow->measure == MEASURE_JOBS && outer->counts_slots) ||
               (narrow->measure == MEASURE_WAITING_JOBS && wide->measure == MEASURE_WAITING_SLOTS);
    return wide->measure == MEASURE_HELD ? text_equal(wide->resource, narrow->resource)
                                         : wide->size == narrow->size;
}

static bool is_concerned(const struct consumers *consumers)
{
    return consumers->each || consumers->members.count;
}

/* Whether each of the inner limit's counters lies within one of the outer's, as to this kind. */
static bool covers_kind(struct policy_review *review, const struct bound *outer,
                        const struct bound *inner, enum consumer kind)
{
    const struct consumers *wide = &outer->limit.consumers[kind];
    const struct consumers *narrow = &inner->limit.consumers[kind];
    if (!is_concerned(wide))
        return true;
    if (wide->each && !narrow->each && !(narrow->members.count && inner->cohorts[kind]->single))
        return false;
    /* Even `all` leaves out the jobs that have no application. */
    if (kind == CONSUMER_APPLICATION && !is_concerned(narrow))
        return false;
    return cohort_is_within(&review->effort, inner->cohorts[kind], outer->cohorts[kind]) ||
           (kind == CONSUMER_HOST && inner->queue_hosts &&
            cohort_is_within(&review->effort, inner->queue_hosts, outer->cohorts[kind]));
}

static bool has_all(struct policy_review *review, struct strings list, struct strings wanted)
{
    EACH (name, wanted.items, wanted.count)
        if (!effort_spend(&review->effort, list.count) || !strings_contain(list, *name))
            return false;
    return true;
}

static bool keeps_to_scope(struct policy_review *review, const struct limit *limit,
                           const struct scope *wide)
{
    EACH (own, limit->scopes, limit->scope_count) {
        if (own->kind != wide->kind)
            continue;
        effort_spend(&review->effort, wide->except.count);
        if (wide->name  ? own->name && text_equal(own->name, wide->name)
            : own->name ? !strings_contain(wide->except, own->name)
                        : has_all(review, own->except, wide->except))
            return true;
    }
    return wide->kind == CREDENTIAL_USER && !wide->name && !wide->except.count &&
           limit->consumers[CONSUMER_USER].each;
}

static bool hides(struct policy_review *review, const struct bound *outer,
                  const struct bound *inner)
{
    if (!measures_as_much(outer, inner))
        return false;
    /* Then suspended jobs can fill the one limit and not the other. */
    if (outer->limit.lends && !inner->limit.lends && inner->binds_preemptors)
        return false;
    for (enum consumer kind = 0; kind < CONSUMERS; kind++)
        if (!covers_kind(review, outer, inner, kind))
            return false;
    EACH (scope, outer->limit.scopes, outer->limit.scope_count)
        if (!keeps_to_scope(review, &inner->limit, scope))
            return false;
    const struct scope unexempt = {CREDENTIAL_SERVICE_CLASS, .except = outer->limit.exempt_classes};
    return has_all(review, inner->limit.exempt_classes, unexempt.except) ||
           keeps_to_scope(review, &inner->limit, &unexempt);
}

static const char *allowance(struct policy_review *review, const struct limit *limit)
{
    static const char *const nouns[] = {[MEASURE_JOBS] = "job",
                                        [MEASURE_WAITING_JOBS] = "waiting job",
                                        [MEASURE_WAITING_SLOTS] = "waiting slot"};
    int64_t whole = (int64_t)MIN(limit->hard, (double)AMOUNT_MAX);
    if (limit->scale != SCALE_ABSOLUTE)
        return arena_printf(&review->scratch, "%g%s", limit->hard,
                            limit->scale == SCALE_PERCENT ? "%" : " for each processor");
    if (limit->measure == MEASURE_HELD)
        return review_amount(review, whole, limit->resource);
    return limit->measure < ARRAY_LEN(nouns) ? review_count(review, whole, nouns[limit->measure])
                                             : arena_printf(&review->scratch, "%ld", whole);
}

static void blame(struct policy_review *review, const struct limit *limit, const char *cause)
{
    review_blame(review, limit->cited, "limit-hidden",
                 "%s allows %s, but is hidden and never stops a job: %s", limit->name,
                 allowance(review, limit), cause);
}

static const char *cause_of(struct policy_review *review, const struct limit *lower)
{
    struct arena *arena = &review->scratch;
    struct citation cited = lower->cited;
    return arena_printf(
        arena, "%s%s allows only %s", lower->name,
        cited.file ? arena_printf(arena, " (%s:%d)", basename(cited.file), cited.line) : "",
        allowance(review, lower));
}

/* A limit that equals another can still be reached, and a soft one below it still has its say. */
static bool is_below(double amount, const struct limit *limit)
{
    return amount < limit->hard && amount <= limit->soft;
}

/* A host's slots are a limit too, and one that lends. */
static void check_against_hosts(struct policy_review *review, const struct bound *bound)
{
    const struct limit *limit = &bound->limit;
    const struct consumers *hosts = &limit->consumers[CONSUMER_HOST];
    if (!hosts->each || limit->scale != SCALE_ABSOLUTE ||
        (!bound->counts_slots && limit->measure != MEASURE_JOBS) ||
        (bound->binds_preemptors && !limit->lends))
        return;
    int64_t slots = capacity_of_largest(review, bound->queue_hosts && !hosts->members.count
                                                    ? bound->queue_hosts
                                                    : bound->cohorts[CONSUMER_HOST]);
    if (slots > 0 && is_below((double)slots, limit))
        blame(review, limit,
              arena_printf(&review->scratch, "its largest host has only %s, %s",
                           review_count(review, slots, "slot"), capacity_basis(review)));
}

/* The bounds rise, so the first that hides it is the lowest. */
static void check_bound(struct policy_review *review, const bound_list *bounds,
                        const struct bound *inner)
{
    for (const struct bound *outer = bounds->items;
         is_below(outer->limit.hard, &inner->limit) && effort_spend(&review->effort, 2); outer++) {
        if (hides(review, outer, inner)) {
            blame(review, &inner->limit, cause_of(review, &outer->limit));
            return;
        }
    }
    check_against_hosts(review, inner);
}

static int compare_bounds(const void *first, const void *second)
{
    const struct bound *a = first;
    const struct bound *b = second;
    int order = COMPARE(a->limit.hard, b->limit.hard);
    return order ? order : COMPARE(a->serial, b->serial);
}

void review_limits(struct policy_review *review)
{
    bound_list bounds = {0};
    const struct cohort *preemptors = suspenders(review);
    EACH (limit, review->policy->limits, review->policy->limit_count)
        add_bound(review, &bounds, limit, preemptors);
    add_caps(review, &bounds, preemptors);
    VEC_SORT(bounds, compare_bounds);
    VEC_EACH (bound, bounds)
        if (bound->limit.cited.key)
            check_bound(review, &bounds, bound);
    VEC_FREE(bounds);
}
