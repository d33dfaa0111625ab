/* preemption.c - lists of victims, or of preemptors, that can never apply. */
#include "model/review/internal.h"

struct pairing {
    const struct queue_policy *high;
    const struct queue_policy *low;
};

/* What is worked out once, since queues are looked at in pairs. */
struct hunt {
    struct policy_review *review;
    const struct cohort **hosts; /* By queue, as the next. */
    bool *always_spared;
    bool has_preemptable_counter;
    VEC(const struct limit *) lenders; /* Limits under which a victim on any host makes room. */
};

static size_t position(const struct hunt *hunt, const struct queue_policy *queue)
{
    return (size_t)(queue - hunt->review->policy->queues);
}

/* A job can be preempted only from and until these times into its run. */
struct exposure {
    int64_t from_ms;
    int64_t until_ms;
};

static struct exposure exposure_of(const struct queue_policy *queue, const int64_t *overrides)
{
    int64_t guards[GUARDS];
    for (enum guard guard = 0; guard < GUARDS; guard++)
        guards[guard] = overrides[guard] ? overrides[guard] : queue->guards[guard];
    struct exposure exposure = {guards[GUARD_LEAST_STRETCH_MS],
                                guards[GUARD_RAN_MS] ? guards[GUARD_RAN_MS] : NEVER_MS};
    int64_t longest_ms = queue->run_limit_ms.ceiling;
    if (longest_ms > AMOUNT_MAX || queue->extension.base_ms)
        return exposure;
    int64_t percent = MIN(guards[GUARD_RAN_PERCENT] ? guards[GUARD_RAN_PERCENT] : 100,
                          MAX(100 - guards[GUARD_LEFT_PERCENT], 1));
    int64_t until_ms = MIN(longest_ms * percent / 100, longest_ms - guards[GUARD_LEFT_MS]);
    exposure.until_ms = MIN(exposure.until_ms, MAX(until_ms, 0));
    return exposure;
}

static bool is_ever_exposed(struct exposure exposure)
{
    return exposure.from_ms < exposure.until_ms;
}

static const int64_t no_overrides[GUARDS];

static bool is_always_spared(const struct policy *policy, const struct queue_policy *queue)
{
    if (is_ever_exposed(exposure_of(queue, no_overrides)))
        return false;
    EACH (application, policy->applications, policy->application_count)
        if (is_ever_exposed(exposure_of(queue, application->guards)))
            return false;
    return true;
}

static bool may_bind(const struct hunt *hunt, const struct limit *limit,
                     const struct queue_policy *queue)
{
    struct policy_review *review = hunt->review;
    return members_hold(&limit->consumers[CONSUMER_QUEUE].members,
                        &(struct subject){queue->name}) &&
           !cohorts_are_apart(&review->effort, hunt->hosts[position(hunt, queue)],
                              review_hosts(review, &limit->consumers[CONSUMER_HOST].members));
}

/* A victim on another host can still free a licence, a compute unit, or room under a limit. */
static bool may_compete_from_afar(const struct hunt *hunt, struct pairing pair)
{
    bool evicts = pair.low->preempt_action != PREEMPT_SUSPEND;
    if (hunt->has_preemptable_counter || (evicts && hunt->review->policy->counter_count) ||
        pair.high->exclusive_levels || (pair.high->branch && pair.low->branch))
        return true;
    VEC_EACH (limit, hunt->lenders)
        if (!effort_spend(&hunt->review->effort, 20) ||
            (may_bind(hunt, *limit, pair.high) && may_bind(hunt, *limit, pair.low)))
            return true;
    return false;
}

enum hindrance {
    HINDRANCE_NONE,
    HINDRANCE_PRIORITY,
    HINDRANCE_NO_JOBS,
    HINDRANCE_GUARDS,
    HINDRANCE_HOSTS,
};

static bool runs_nothing(const struct hunt *hunt, const struct queue_policy *queue)
{
    return review_is_parent(hunt->review, queue) ||
           cohort_is_empty(hunt->hosts[position(hunt, queue)]);
}

static enum hindrance hindrance_of(const struct hunt *hunt, struct pairing pair)
{
    if (pair.high->priority <= pair.low->priority)
        return HINDRANCE_PRIORITY;
    if (runs_nothing(hunt, pair.high) || runs_nothing(hunt, pair.low))
        return HINDRANCE_NO_JOBS;
    if (hunt->always_spared[position(hunt, pair.low)])
        return HINDRANCE_GUARDS;
    bool apart = cohorts_are_apart(&hunt->review->effort, hunt->hosts[position(hunt, pair.high)],
                                   hunt->hosts[position(hunt, pair.low)]);
    return apart && !may_compete_from_afar(hunt, pair) ? HINDRANCE_HOSTS : HINDRANCE_NONE;
}

static const char *explain(const struct hunt *hunt, struct pairing pair, enum hindrance hindrance)
{
    struct arena *arena = &hunt->review->scratch;
    struct exposure exposure = exposure_of(pair.low, no_overrides);
    switch (hindrance) {
    case HINDRANCE_PRIORITY:
        return arena_printf(arena, "its priority of %ld is not above %ld", pair.high->priority,
                            pair.low->priority);
    case HINDRANCE_NO_JOBS:
        return arena_printf(arena, "queue %s runs no jobs",
                            (runs_nothing(hunt, pair.low) ? pair.low : pair.high)->name);
    case HINDRANCE_GUARDS:
        return arena_printf(arena,
                            "those jobs are spared until minute %g of their run, and from minute "
                            "%g they are spared or have ended",
                            (double)exposure.from_ms / MINUTE_MS,
                            (double)exposure.until_ms / MINUTE_MS);
    default:
        return "they have no host in common, and share nothing else that preemption frees";
    }
}

static void blame_pair(const struct hunt *hunt, const struct queue_policy *stating,
                       struct pairing pair, enum hindrance hindrance)
{
    static const char *const codes[] = {
        [HINDRANCE_PRIORITY] = "preemption-priority",
        [HINDRANCE_NO_JOBS] = "preemption-no-jobs",
        [HINDRANCE_GUARDS] = "preemption-guarded",
        [HINDRANCE_HOSTS] = "preemption-no-common-hosts",
    };
    if (effort_spend(&hunt->review->effort, 1))
        review_blame(hunt->review, stating->cited[TOPIC_PREEMPTION], codes[hindrance],
                     "queue %s can never preempt queue %s: %s", pair.high->name, pair.low->name,
                     explain(hunt, pair, hindrance));
}

/* One of a queue's two lists. */
struct claim {
    const struct queue_policy *queue;
    const struct members *list;
    bool of_victims;
};

static struct pairing pair_with(struct claim claim, const struct queue_policy *other)
{
    return claim.of_victims ? (struct pairing){claim.queue, other}
                            : (struct pairing){other, claim.queue};
}

/* Each queue that is named was meant. Returns whether any is out of reach. */
static bool check_names(const struct hunt *hunt, struct claim claim, const struct cohort *held)
{
    bool blamed = false;
    EACH (member, claim.list->items, claim.list->count) {
        const struct queue_policy *other =
            member->kind == MEMBER_NAME ? review_queue(hunt->review, member->name) : NULL;
        if (!other || !bits_has(&held->must, position(hunt, other)))
            continue;
        enum hindrance hindrance = hindrance_of(hunt, pair_with(claim, other));
        if (hindrance)
            blame_pair(hunt, claim.queue, pair_with(claim, other), hindrance);
        blamed |= hindrance != HINDRANCE_NONE;
    }
    return blamed;
}

/* A pattern, or a word without a list, is sound if it applies to any queue. */
static void check_claim(const struct hunt *hunt, struct claim claim)
{
    struct policy_review *review = hunt->review;
    const struct cohort *held = cohort_of(&review->populations[CONSUMER_QUEUE], claim.list);
    const struct queue_policy *example = NULL;
    if (check_names(hunt, claim, held))
        return;
    EACH (other, review->policy->queues, review->policy->queue_count) {
        if (!bits_has(&held->must, position(hunt, other)))
            continue;
        enum hindrance hindrance = hindrance_of(hunt, pair_with(claim, other));
        if (!hindrance)
            return;
        if (hindrance != HINDRANCE_PRIORITY && (!example || runs_nothing(hunt, example)))
            example = other;
    }
    if (example)
        blame_pair(hunt, claim.queue, pair_with(claim, example),
                   hindrance_of(hunt, pair_with(claim, example)));
    else
        review_blame(
            review, claim.queue->cited[TOPIC_PREEMPTION],
            claim.of_victims ? "preemption-no-victim" : "preemption-no-preemptor",
            "the list of queues that %s %s can never apply: it holds none with a priority %s %ld",
            claim.of_victims ? "are preempted by" : "may preempt", claim.queue->name,
            claim.of_victims ? "below" : "above", claim.queue->priority);
}

static void begin_hunt(struct hunt *hunt)
{
    struct policy_review *review = hunt->review;
    const struct policy *policy = review->policy;
    hunt->hosts = arena_alloc(&review->scratch, policy->queue_count, sizeof(struct cohort *));
    hunt->always_spared = arena_alloc(&review->scratch, policy->queue_count, sizeof(bool));
    for (size_t i = 0; i < policy->queue_count; i++) {
        hunt->hosts[i] = review_hosts(review, &policy->queues[i].hosts);
        hunt->always_spared[i] = is_always_spared(policy, &policy->queues[i]);
    }
    EACH (counter, policy->counters, policy->counter_count)
        hunt->has_preemptable_counter |=
            policy->resources[policy_resource(policy, counter->resource)].preemptable;
    EACH (limit, policy->limits, policy->limit_count)
        if (limit->lends && !limit->consumers[CONSUMER_HOST].each &&
            !limit->consumers[CONSUMER_QUEUE].each)
            VEC_PUSH(hunt->lenders, limit);
}

void review_preemption(struct policy_review *review)
{
    struct hunt hunt = {review};
    begin_hunt(&hunt);
    EACH (queue, review->policy->queues, review->policy->queue_count) {
        if (queue->stated_victims)
            check_claim(&hunt, (struct claim){queue, queue->stated_victims, true});
        if (queue->stated_preemptors)
            check_claim(&hunt, (struct claim){queue, queue->stated_preemptors, false});
    }
    VEC_FREE(hunt.lenders);
}
