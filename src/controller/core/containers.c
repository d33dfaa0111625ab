#include "controller/core/containers.h"

#include "base/hash.h"
#include "lsf/syntax/container.h"
#include "wire/variables.h"

struct housing {
    const Pb__Container *container; /* Or NULL. */
    enum answer affinity;
};

static struct housing housing_of(const struct core *core, const struct queue *queue,
                                 const char *application)
{
    const struct policy *policy = core->engine->policy;
    const struct application_profile *profile = policy_application(policy, application);
    const Pb__Rules *levels[] = {policy->conduct.rules, queue->policy->conduct.rules,
                                 profile ? profile->conduct.rules : NULL};
    struct housing housing = {0};
    EACH (level, levels, ARRAY_LEN(levels)) {
        if (*level && (*level)->container)
            housing.container = (*level)->container;
        if (*level && (*level)->image_affinity)
            housing.affinity = (*level)->image_affinity;
    }
    return housing;
}

struct refusal containers_check_image(const struct core *core, const struct admission *admission,
                                      struct bytes environment, const char **chosen,
                                      struct arena *arena)
{
    const Pb__Container *container =
        housing_of(core, admission->queue, admission->charge.application).container;
    struct error err;
    if (!container || !container->job_chooses)
        return (struct refusal){REFUSED_NOTHING};
    *chosen = variables_find(variables_unpack(arena, environment), LSF_IMAGE_VARIABLE,
                             strlen(LSF_IMAGE_VARIABLE));
    if (lsf_container_image(container, *chosen, &err))
        return (struct refusal){REFUSED_NOTHING};
    return (struct refusal){REFUSED_MALFORMED, LSF_IMAGE_VARIABLE,
                            arena_printf(arena, "It runs in a container, and %s.", err.text)};
}

/* Two names with one number would only share a preference. */
uint64_t containers_keepsake(const struct core *core, const struct queue *queue,
                             const Pb__JobRecord *record)
{
    struct housing housing = housing_of(core, queue, record->spec->application);
    struct error err;
    if (housing.affinity != ANSWER_YES || !housing.container ||
        housing.container->runtime != PB__CONTAINER__RUNTIME__DOCKER)
        return 0;
    const char *image = lsf_container_image(housing.container, record->chosen_image, &err);
    return image ? hash_bytes(image, strlen(image)) : 0;
}
