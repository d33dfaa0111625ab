/* requests.h - what a pod takes of its node. */
#pragma once

#include "workloads/syntax/quantity.h"

/* Sums over a hundred thousand pods must not overflow. */
#define MOST_REQUESTED (INT64_C(1) << 46)

/* Sorted by name, without zeros, and within the engine's bounds. Returns false, with the amounts
 * as near as they can be, if the pod asks for more than can be counted. */
bool requests_effective(struct arena *arena, const json_t *pod, struct amounts *requests,
                        struct error *err);

/* As T9k's quotas and shapes see a pod: summed over its containers. */
struct outlay {
    struct amounts sum;
    bool omits_cpu; /* Some container does. */
    bool omits_memory;
};

/* `kind` is "requests" or "limits". */
struct outlay requests_outlay(struct arena *arena, const json_t *pod, const char *kind);

/* Limits stand in for missing requests. The API server sees to that in a pod, but not here. */
void requests_follow_limits(json_t *template);

/* Adds what so many pods of the template would take. */
void requests_add_pods(struct arena *arena, struct amounts *sum, const json_t *template,
                       int64_t count);

bool container_is_sidecar(const json_t *container);
