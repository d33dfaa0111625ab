/* containers.h - the little that the controller knows of a job's container. */
#pragma once

#include "controller/core/core.h"

/* Refuses a new job that must name its image and has no good name in `environment`. Otherwise
 * `chosen` is that name, or is left alone if the job has no choice. */
struct refusal containers_check_image(const struct core *core, const struct admission *admission,
                                      struct bytes environment, const char **chosen,
                                      struct arena *arena);

/* For struct request: stands for the job's image under DOCKER_IMAGE_AFFINITY, and is else 0. */
uint64_t containers_keepsake(const struct core *core, const struct queue *queue,
                             const Pb__JobRecord *record);
