/* internal.h - what the parts of a review share. */
#pragma once

#include "base/units.h"
#include "model/review/cohort.h"
#include "model/review/review.h"

#define UNKNOWN_AMOUNT (-1)

struct policy_review {
    const struct policy *policy;
    const struct circumstances *circumstances;
    struct arena *lasting; /* For the mistakes. */
    struct mistakes mistakes;
    struct arena scratch;
    struct effort effort;

    /* A queue's persona has its position in the policy for a number. */
    struct population populations[CONSUMERS];
    bool *is_parent;            /* By queue. Such a one takes no jobs. */
    struct value **host_values; /* By resource and then persona, once they have been needed. */
    bool rules_name_all_hosts;  /* So the stranger among hosts is taken to have nothing. */
};

/* review.c */

/* Does nothing without a key to blame, or once the effort is spent. */
void review_blame(struct policy_review *review, struct citation cited, const char *code,
                  const char *format, ...) PRINTF_LIKE(4);

/* The queue's name stands in for a key that it lacks. */
struct citation review_citation(const struct queue_policy *queue, enum queue_topic topic);
const struct queue_policy *review_queue(const struct policy_review *review, const char *name);
const struct cohort *review_hosts(struct policy_review *review, const struct members *list);
bool review_is_parent(const struct policy_review *review, const struct queue_policy *queue);

/* "1 job" or "2 jobs"; and "4 slots", "2 GB of mem" or "3 of lic". */
const char *review_count(struct policy_review *review, int64_t count, const char *noun);
const char *review_amount(struct policy_review *review, int64_t amount, const char *resource);

/* capacity.c. Each gives a number that the truth is not above, or UNKNOWN_AMOUNT. */

void capacity_prepare(struct policy_review *review);

/* How many such packages the hosts have, or with an empty one, how many hosts run jobs. */
int64_t capacity_in_units(struct policy_review *review, const struct cohort *hosts,
                          const struct amount *package, size_t package_count);
int64_t capacity_in_all(struct policy_review *review, const struct cohort *hosts,
                        const char *resource);
int64_t capacity_of_largest(struct policy_review *review, const struct cohort *hosts);

/* Where knowledge of hosts comes from, to end a sentence with. */
const char *capacity_basis(const struct policy_review *review);

/* One for each kind of mistake. */

void review_access(struct policy_review *review);
void review_preemption(struct policy_review *review);
void review_limits(struct policy_review *review);
void review_guarantees(struct policy_review *review);
