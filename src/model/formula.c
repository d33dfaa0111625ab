/* formula.c - which factors make up each component. */
#include "model/formula.h"

const enum factor first_factors[COMPONENTS + 1] = {
    [COMPONENT_CREDENTIALS] = FACTOR_PRIORITY_OF,
    [COMPONENT_FAIR_SHARE] = FACTOR_USAGE_OF,
    [COMPONENT_SERVICE] = FACTOR_WAIT_MINUTES,
    [COMPONENT_RESOURCES] = FACTOR_SLOTS,
    [COMPONENT_TARGETS] = FACTOR_TARGET_WAIT,
    [COMPONENT_WORK] = FACTOR_JOB_PRIORITY,
    [COMPONENTS] = FACTORS,
};

enum component component_of(enum factor factor)
{
    enum component component = 0;
    while (first_factors[component + 1] <= factor)
        component++;
    return component;
}
