/* ceilings.h - the limits of queues and applications that the engine does not know, such as
 * CPULIMIT. */
#pragma once

#include "model/policy.h"
#include "model/reason.h"

/* For an application's `vet`. `conduct` is the job's Pb__Conduct. It and `profile` may be NULL. */
struct refusal lsf_vet_conduct(const struct queue_policy *queue,
                               const struct application_profile *profile, const void *conduct,
                               struct arena *arena);
