/* The resource connector's hostProviders.json and policy_config.json. */
#include "fuzz.h"
#include "lsf/config/cloud.h"

#define NAMES "resource_connector/hostProviders.json resource_connector/policy_config.json"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct findings findings = {0};
    const char *folder = site_write(&arena, NAMES, arena_copy(&arena, data, size));
    struct cloud_sources sources = cloud_sources_read((struct notebook){&arena, &findings}, folder);
    cloud_sources_copy(&arena, &sources);
    EACH (finding, findings.items, findings.count)
        finding_text(&arena, finding);
    arena_free(&arena);
    return 0;
}
