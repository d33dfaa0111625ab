#include "base/units.h"
#include "controller/core/amend/amend.h"
#include "controller/core/cloud/cloud.h"
#include "controller/core/partners/partners.h"
#include "controller/core/watch/watch.h"

/* A command that has waited longer than this for its answer is long dead. */
#define RECEIPT_LIFE_MS (30 * DAY_MS)

/* A round holds each launch's environment, and keeps every call waiting. So a pass that could fill
 * a whole cluster is cut into several. */
enum {
    ROUND_STARTS = 1500
};

struct core *core_create(const struct policy *policy, uint32_t owner, const char *host_name,
                         int64_t now_ms)
{
    struct core *core = xcalloc(1, sizeof *core);
    core->engine = engine_create(policy, now_ms);
    core->stated = policy;
    core->owner = owner;
    core->host_name = xstrdup(host_name);
    core->round = xcalloc(1, sizeof *core->round);
    core->review_ms = NEVER_MS;
    return core;
}

void core_destroy(struct core *core)
{
    while (core->links)
        core_link_lost(core, core->links->id);
    VEC_EACH (call, core->errands)
        call_take_back(*call);
    round_destroy(core->round);
    engine_destroy(core->engine);
    VEC_FREE(core->errands);
    VEC_FREE(core->retention.found);
    map_free(&core->links_by_id);
    roster_free(core);
    invitations_free(core);
    partners_free(core);
    amendments_free(core);
    tokens_free(core);
    timeline_free(core);
    lending_free(core);
    free(core->news);
    free(core->store_trouble);
    free(core->host_name);
    free(core);
}

void core_restore_policy(struct core *core)
{
    if (core->amendments || core->stated->torque)
        amendments_apply(core);
}

void core_begin(struct core *core)
{
    roster_expect_hosts(core);
    outages_begin_all(core);
    partners_begin(core);
    lending_begin(core);
}

void core_configure(struct core *core, const struct policy *policy)
{
    core->stated = policy;
    amendments_apply(core);
    roster_expect_hosts(core);
    core->review_ms = core->engine->now_ms;
    lending_configure(core);
    links_welcome_all(core);
    core->partners.berths_stale = true;
    outlets_review(core);
}

void core_set_front(struct core *core, struct front front)
{
    core->front = front;
    links_welcome_all(core);
}

void core_take_changes(struct core *core)
{
    bool has_partners = core->partners.all.count > 0;
    if (has_partners)
        visits_dismiss_unfit(core);
    records_write_changes(core);
    links_welcome_reassigned(core);
    orders_send_changes(core);
    if (has_partners) {
        trips_send_changes(core);
        visits_report_changes(core);
    }
    waits_answer_settled(core);
    engine_clear_changes(core->engine);
}

void core_schedule(struct core *core, int64_t now_ms)
{
    struct engine *engine = core->engine;
    const struct torque_config *torque = core->stated->torque;
    engine_set_time(engine, now_ms);
    if (core->store_trouble)
        return;
    /* A new host may match an expression of maui.cfg, and must not be used before that is known. */
    if (torque && torque->maui && core->site.hosts.count != engine->hosts.count)
        amendments_apply(core);
    if (engine->now_ms >= core->review_ms)
        outages_review(core);
    engine->patience = ROUND_STARTS - (int64_t)(engine->last_attempt - core->counters.last_attempt);
    if (engine->patience > 0)
        engine_schedule(engine);
    if (core->lending)
        lending_review(core);
    core_take_changes(core);
    visits_refresh(core);
    timeline_note(core);
    if (engine->now_ms >= core->next_sweep_ms && round_writes(core->round)) {
        core->round->drop_receipts_before_ms = MAX(engine->now_ms - RECEIPT_LIFE_MS, 0);
        core->next_sweep_ms = engine->now_ms + HOUR_MS;
    }
}

struct round *core_flush(struct core *core, int64_t now_ms)
{
    core_schedule(core, now_ms);
    if (!core->store_trouble)
        retention_plan(core);
    struct round *round = core->round;
    if (round_is_empty(round))
        return NULL;
    core->counters.last_attempt = core->engine->last_attempt;
    round->counters = core->counters;
    core->round = xcalloc(1, sizeof *core->round);
    return round;
}

/* A finished job stays in memory until the round that stores its end is settled. So an inquiry that
 * saw it unfinished, being in an earlier round, still finds it in the engine. */
void core_settle(struct core *core, struct round *round, int64_t now_ms)
{
    engine_set_time(core->engine, now_ms);
    VEC_EACH (call, round->inquiries)
        if (call_take_back(*call))
            call_resume(core, *call);
    round->inquiries.count = 0;
    retention_settle(core, &round->pruning);
    VEC_EACH (id, round->retired)
        engine_unpin(core->engine, engine_find_job(core->engine, *id));
    round_destroy(round);
}

int64_t core_wake_ms(const struct core *core)
{
    int64_t own_ms = MIN(MIN(core->review_ms, retention_wake_ms(core)),
                         MIN(lending_wake_ms(core), visits_wake_ms(core)));
    return core->store_trouble ? NEVER_MS : MIN(engine_wake_ms(core->engine), own_ms);
}
