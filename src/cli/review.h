/* review.h - the policy mistakes of a configuration that loads. */
#pragma once

#include "lsf/config/config.h"
#include "model/review/review.h"
#include "torque/config/config.h"

/* By file and line, in `arena`. Either family may be NULL. */
struct mistakes configuration_review(struct arena *arena, struct circumstances known,
                                     const struct lsf_config *lsf,
                                     const struct torque_config *torque);

/* circumstances.c: asks this machine, and the running cluster if `path` is its folder or is
 * `meant_for_it`. */
struct circumstances circumstances_gather(struct arena *arena, const char *path,
                                          const struct lsf_config *lsf, bool meant_for_it);
