#include "workloads/syntax/phase.h"

const char *const phase_names[PHASES] = {"Pending", "Running", "Succeeded", "Failed", "Unknown"};

enum phase pod_phase(const json_t *pod)
{
    const char *stated = field_string(pod, "status.phase");
    for (enum phase phase = 0; phase < PHASES; phase++)
        if (text_equal(stated, phase_names[phase]))
            return phase;
    return PHASE_PENDING;
}
