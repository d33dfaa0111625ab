/* A folder of Maui's and Torque's files, as far as a controller that has laid them over its policy.
 */
#include "controller/core/core.h"
#include "fuzz.h"

#define NAMES "maui.cfg torque.cfg nodes mom_priv/config more"

static void lay(const struct torque_config *config, const struct policy *stated)
{
    struct policy *policy = policy_derive(stated);
    policy->torque = config;
    struct core *core = core_create(policy, 0, "h1", FUZZ_NOW_MS);
    core_restore_policy(core);
    core_begin(core);
    core_schedule(core, FUZZ_NOW_MS);
    core_destroy(core);
    policy_destroy(policy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const struct policy *stated = site_policy();
    struct torque_config *config =
        torque_config_read(site_write(&arena, NAMES, arena_copy(&arena, data, size)));
    struct findings findings = config ? config->findings : (struct findings){0};
    EACH (finding, findings.items, findings.count)
        finding_text(&arena, finding);
    if (config && config->loads)
        lay(config, stated);
    torque_config_destroy(config);
    arena_free(&arena);
    return 0;
}
