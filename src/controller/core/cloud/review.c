/* review.c - when each part of borrowing has its turn. */
#include "controller/core/cloud/internal.h"

static int64_t tick_ms(const struct core *core)
{
    return MIN(cloud_terms(core)->query_interval_ms, SECOND_MS);
}

/* Nothing is stored before the first review, since the store may be in trouble. */
void lending_configure(struct core *core)
{
    if (!core->lending && (!cloud_terms(core)->sources.provider_count || !core->draw_digits))
        return;
    struct lending *lending = lending_of(core);
    providers_configure(core);
    catalogue_publish(core);
    lending->review_ms = 0;
    lending->reckoning_ms = 0;
}

void lending_begin(struct core *core)
{
    lending_configure(core);
    if (core->lending)
        machines_resume(core);
}

/* If a host has only just come, an idle one may be about to start a gang with it. */
static void reckon(struct core *core, bool hosts_changed)
{
    core->lending->reckoning_ms = core->engine->now_ms + cloud_terms(core)->demand_interval_ms;
    invitations_withdraw_expired(core);
    demand_reckon(core);
    if (!hosts_changed)
        machines_give_back_idle(core);
}

void lending_review(struct core *core)
{
    struct lending *lending = core->lending;
    int64_t now_ms = core->engine->now_ms;
    if (now_ms < lending->review_ms)
        return;
    int64_t epoch = core->engine->epoch;
    requests_review(core);
    machines_review(core);
    if (now_ms >= lending->reckoning_ms)
        reckon(core, core->engine->epoch != epoch);
    if (lending->catalogue_is_stale)
        catalogue_publish(core);
    providers_drop_unused(core);
    lending->review_ms = MIN(lending->reckoning_ms, now_ms + tick_ms(core));
    EACH_RECORD (provider, lending->providers) {
        int64_t due_ms = provider_call_next(core, provider);
        lending->review_ms = MIN(lending->review_ms, due_ms);
    }
    records_store(core);
    if (!lending->providers.count)
        lending_free(core);
}

void lending_hurry(struct core *core)
{
    core->lending->review_ms = 0;
}

int64_t lending_wake_ms(const struct core *core)
{
    return core->lending ? MAX(core->lending->review_ms, core->engine->now_ms) : NEVER_MS;
}
