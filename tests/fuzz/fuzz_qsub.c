/* A script with #PBS lines, as far as the request that its resources stand for. */
#include "client/script.h"
#include "fuzz.h"
#include "torque/commands/commands.h"
#include "torque/commands/submit/submit.h"
#include "torque/syntax/resources.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const struct policy *policy = site_policy();
    struct pbs_session session = {&qsub_command};
    struct pbs_draft draft = {&session, &arena, fence_folder(), MESSAGE_NEW(&arena, job_spec)};
    draft_begin_terms(&draft);
    if (!source_take_directives(&draft, script_normalise(&arena, (struct bytes){data, size})) &&
        !draft_finish_resources(&draft) && !exports_gather(&draft, &(struct bytes){0})) {
        resources_translate(&(struct translating){&arena, policy, size % 2}, draft.spec);
        resources_of_spec(&arena, draft.spec);
        message_pack(&arena, &draft.spec->base);
    }
    arena_free(&session.arena);
    arena_free(&arena);
    return 0;
}
