/* outages.c - hosts that are out of touch, and when to stop waiting for their jobs. */
#include "base/units.h"
#include "controller/core/internal.h"

static int compare_runs(const void *a, const void *b)
{
    return COMPARE((*(struct run *const *)a)->attempt, (*(struct run *const *)b)->attempt);
}

void runs_sort(struct runs runs)
{
    sort_items(runs.items, runs.count, sizeof(struct run *), compare_runs);
}

struct runs runs_on_host(const struct host *host, struct arena *arena)
{
    struct runs all = {0};
    VEC_EACH (tenant, host->pools[RESOURCE_SLOTS]->tenants)
        ARENA_PUSH(arena, all.items, all.count, tenant->run);
    runs_sort(all);
    struct runs distinct = {all.items};
    EACH (run, all.items, all.count)
        if (!distinct.count || *run != distinct.items[distinct.count - 1])
            distinct.items[distinct.count++] = *run;
    return distinct;
}

void run_declare_lost(struct engine *engine, struct run *run)
{
    enum ending ending = run->ending != ENDING_NATURAL ? run->ending : ENDING_LOST;
    engine_run_ended(engine, run, &(struct outcome){ending, NO_EXIT_CODE, engine->now_ms});
}

void run_give_up(struct engine *engine, struct run *run, const struct host *lost)
{
    engine_run_broken(engine, run, lost);
    if (run_first_host(run) == lost)
        run_declare_lost(engine, run);
}

static int64_t grace_end_ms(const struct core *core, const struct node *node)
{
    return node->lost_ms + core->engine->policy->tolerance.silence_ms;
}

void outage_begin(struct core *core, struct node *node)
{
    node->lost_ms = MAX(core->engine->now_ms, 1);
    node->loss = LOSS_IN_GRACE;
    core->review_ms = MIN(core->review_ms, grace_end_ms(core, node));
}

/* One without jobs may have been retired long ago, and is no sign of a failed switch. */
void outages_begin_all(struct core *core)
{
    VEC_EACH (each, core->nodes) {
        struct node *node = *each;
        if (!node || !*node->enrolment->boot_id)
            continue;
        outage_begin(core, node);
        if (!node->host->pools[RESOURCE_SLOTS]->tenants.count)
            node->loss = LOSS_SETTLED;
    }
}

/* Any other job may yet finish where it is, and holds nothing that another host could use. */
static bool is_worth_giving_up(const struct run *run)
{
    return run->job->rerunnable || run->requeues || run_spans_hosts(run);
}

static size_t count_at_stake(const struct node *node)
{
    size_t count = 0;
    VEC_EACH (tenant, node->host->pools[RESOURCE_SLOTS]->tenants)
        count += is_worth_giving_up(tenant->run);
    return count;
}

size_t outage_give_up(struct core *core, struct node *node)
{
    struct arena arena = {0};
    struct runs runs = runs_on_host(node->host, &arena);
    size_t count = 0;
    node->loss = LOSS_SETTLED;
    EACH (run, runs.items, runs.count) {
        if (!is_worth_giving_up(*run))
            continue;
        count++;
        run_give_up(core->engine, *run, node->host);
    }
    arena_free(&arena);
    return count;
}

static int64_t count_lost_since(const struct core *core, int64_t since_ms)
{
    int64_t count = 0;
    VEC_EACH (node, core->nodes)
        count += *node && (*node)->lost_ms && (*node)->lost_ms >= since_ms &&
                 (*node)->loss != LOSS_SETTLED;
    return count;
}

/* Hosts that vanish together are more likely cut off than dead, and their jobs still running. */
static void end_grace(struct core *core, struct node *node)
{
    const struct tolerance *tolerance = &core->engine->policy->tolerance;
    const char *name = node->host->name;
    int64_t together = count_lost_since(core, node->lost_ms - tolerance->silence_ms);
    if (together >= tolerance->mass_loss) {
        node->loss = LOSS_AWAITS_ADMINISTRATOR;
        if (count_at_stake(node))
            audit_line(core, NULL, "lost",
                       "%s: one of %ld hosts lost together, so its jobs are kept", name, together);
        return;
    }
    size_t count = outage_give_up(core, node);
    if (count)
        audit_line(core, NULL, "lost", "%s: jobs given up: %zu", name, count);
}

void outages_review(struct core *core)
{
    core->review_ms = NEVER_MS;
    VEC_EACH (each, core->nodes) {
        struct node *node = *each;
        if (!node || !node->lost_ms || node->loss != LOSS_IN_GRACE)
            continue;
        if (grace_end_ms(core, node) <= core->engine->now_ms)
            end_grace(core, node);
        else
            core->review_ms = MIN(core->review_ms, grace_end_ms(core, node));
    }
}

static const char *outlook_for(const struct core *core, const struct node *node,
                               const struct run *run, struct arena *arena)
{
    const char *fate = run->job->rerunnable || run->requeues ? "requeued" : "ended";
    if (!is_worth_giving_up(run))
        return "its result will come when the host is back, and bkill -r gives it up";
    if (node->loss == LOSS_AWAITS_ADMINISTRATOR)
        return arena_printf(
            arena, "many hosts were lost together, so it is %s only by \"sluice abandon\"", fate);
    int64_t left_ms = MAX(grace_end_ms(core, node) - core->engine->now_ms, 0);
    return arena_printf(arena, "it will be %s in %ld s, unless the host is back", fate,
                        left_ms / SECOND_MS);
}

struct reason outage_explain(const struct core *core, const struct run *run, struct arena *arena)
{
    EACH (holding, run->holdings, run->holding_count) {
        const struct host *host = holding->host;
        const struct node *node =
            host->connected || holding_is_idle(holding) ? NULL : node_find(core, host->name);
        bool noticed =
            node && node->lost_ms && core->engine->now_ms >= node->lost_ms + UNNOTICED_MS;
        /* Only the first host has to confirm a job's end. */
        if (noticed && (host == run_first_host(run) || run->ending == ENDING_NATURAL))
            return (struct reason){REASON_OUT_OF_TOUCH, 1, host->name,
                                   outlook_for(core, node, run, arena)};
    }
    return (struct reason){REASON_NONE};
}
