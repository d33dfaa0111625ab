#include "lsf/runtime/ceilings.h"

#include "base/units.h"
#include "lsf/runtime/rules.h"
#include "lsf/syntax/conduct.h"

#include <limits.h>
#include <math.h>
#include <signal.h>

static bool is_amount(int64_t value)
{
    return value >= 0 && value <= AMOUNT_MAX;
}

static bool is_sound(const Pb__Conduct *asked)
{
    const int64_t others[] = {asked->warning_ms, asked->checkpoint_period_ms,
                              asked->checkpoint_delay_ms, asked->migration_ms,
                              asked->frequency_khz};
    bool sound = asked->warning_signal >= 0 && asked->warning_signal < NSIG &&
                 isfinite(asked->cpu_limit_factor) && asked->cpu_limit_factor >= 0 &&
                 lsf_is_method(asked->checkpoint_method) &&
                 strlen(asked->checkpoint_directory) < PATH_MAX;
    EACH (limit, lsf_limits, LSF_LIMITS)
        sound &= is_amount(lsf_limit_in(asked, limit));
    EACH (other, others, ARRAY_LEN(others))
        sound &= is_amount(*other);
    return sound;
}

static struct refusal check_ceilings(const Pb__Conduct *asked, const Pb__Rules *rules,
                                     const Pb__Rules *queue, const char *detail)
{
    if (!rules)
        return (struct refusal){REFUSED_NOTHING};
    double reference =
        queue && queue->reference_factor ? queue->reference_factor : rules->fallback_factor;
    EACH (limit, lsf_limits, LSF_LIMITS)
        if (lsf_limit_exceeds(asked, rules->ceilings, limit, reference))
            return (struct refusal){REFUSED_OTHER_LIMIT, limit->name, detail};
    return (struct refusal){REFUSED_NOTHING};
}

struct refusal lsf_vet_conduct(const struct queue_policy *queue,
                               const struct application_profile *profile, const void *conduct,
                               struct arena *arena)
{
    const Pb__Conduct *asked = conduct;
    if (!asked || !is_sound(asked))
        return (struct refusal){asked ? REFUSED_MALFORMED : REFUSED_NOTHING};
    struct refusal refusal =
        check_ceilings(asked, queue->conduct.rules, queue->conduct.rules, NULL);
    if (refusal.code || !profile)
        return refusal;
    return check_ceilings(
        asked, profile->conduct.rules, queue->conduct.rules,
        arena_printf(arena, "The limit is that of application %s.", profile->name));
}
