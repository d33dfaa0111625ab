/* A folder of LSF's files, as far as a policy that is reviewed and given to the engine. */
#include "controller/server.h"
#include "fuzz.h"
#include "lsf/config/config.h"
#include "model/review/review.h"

#define NAMES                                                                                      \
    "lsb.queues lsb.params lsb.hosts lsb.users lsb.resources lsb.applications "                    \
    "lsb.serviceclasses lsb.modules lsf.conf lsf.shared lsf.cluster.test more"

static bool is_system_group(const char *name)
{
    return text_equal(name, "staff");
}

static void use_policy(struct arena *arena, struct policy *policy, const char *folder)
{
    policy_review(arena, policy,
                  &(struct circumstances){folder, .is_system_group = is_system_group});
    struct engine *engine = engine_create(policy, FUZZ_NOW_MS);
    engine_connect_host(engine, engine_host(engine, "h1"), "boot");
    engine_schedule(engine);
    engine_destroy(engine);
    policy_destroy(policy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *folder = site_write(&arena, NAMES, arena_copy(&arena, data, size));
    struct lsf_config *config = lsf_config_read(folder);
    EACH (finding, config->findings.items, config->findings.count)
        finding_text(&arena, finding);
    if (config->loads) {
        use_policy(&arena, lsf_config_policy(config, 0), folder);
        INVARIANT(!configuration_changes(&arena, config, config).count);
    }
    lsf_config_destroy(config);
    arena_free(&arena);
    return 0;
}
