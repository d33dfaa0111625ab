/* hooks.h - what the rest of the engine asks about borrowed hosts. */
#pragma once

#include "engine/state.h"

/* loans.c */

/* As members_preference(). A queue that borrows prefers the cluster's own hosts, so that borrowed
 * ones fall idle. */
int queue_host_preference(const struct queue *queue, const struct host *host);
void loan_apply(const struct policy *policy, struct host *host); /* To its values. */
void loan_end(struct host *host);

/* catalogue.c */

/* The slots of all the hosts that the queue could borrow. AMOUNT_MAX while that is not known. */
int64_t cloud_slots_for(const struct engine *engine, const struct queue *queue);
void cloud_destroy(struct cloud *cloud); /* Accepts NULL. */

/* outlook.c */

/* Whether hosts that can be borrowed would run it, or may turn out to. */
bool cloud_could_run(struct engine *engine, struct job *job);

/* For a job that waits for room. Its code is REASON_NONE if borrowing has no bearing on that. */
struct reason cloud_reason(struct engine *engine, struct job *job, struct arena *arena);
