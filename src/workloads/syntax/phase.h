/* phase.h - how far a pod has come. */
#pragma once

#include "workloads/syntax/fields.h"

enum phase {
    PHASE_PENDING,
    PHASE_RUNNING,
    PHASE_SUCCEEDED,
    PHASE_FAILED,
    PHASE_UNKNOWN,
    PHASES,
};

extern const char *const phase_names[PHASES];

enum phase pod_phase(const json_t *pod); /* Pending unless it states another. */

static inline bool phase_is_final(enum phase phase)
{
    return phase == PHASE_SUCCEEDED || phase == PHASE_FAILED;
}
