/* orders.c - what the controller tells nodes to do.
 * It states its wishes whole. So after any lost message or restart, saying them again is enough. */
#include "controller/core/internal.h"
#include "lsf/runtime/rules.h"
#include "lsf/syntax/conduct.h"

bool run_is_on(const struct run *run, const struct host *host)
{
    EACH (holding, run->holdings, run->holding_count)
        if (holding->host == host && !holding_is_idle(holding))
            return true;
    return false;
}

bool run_spans_hosts(const struct run *run)
{
    EACH (holding, run->holdings, run->holding_count)
        if (holding->host != run_first_host(run) && !holding_is_idle(holding))
            return true;
    return false;
}

static Pb__Order order_to_end(const struct core *core, uint64_t attempt, enum ending ending)
{
    Pb__Order order = PB__ORDER__INIT;
    order.attempt = attempt;
    order.wish = WISH_END;
    order.ending = ending;
    order.kill_interval_ms = core->engine->policy->kill_interval_ms;
    return order;
}

/* Once a job has ended its room is given away, so the tasks that it left get no grace. */
static Pb__Order order_for(const struct core *core, const struct run *run)
{
    Pb__Order order = order_to_end(core, run->attempt, run->ending);
    if (state_in(run->state, STATES_STARTED)) {
        struct pause_cause cause = engine_pause_cause(core->engine, run);
        order.wish = engine_wish(run);
        order.kill_delay_ms = run->kill_delay_ms;
        order.cause = cause.code;
        order.load_index = cause.code == REASON_LOAD_STOP ? (uint32_t)cause.load_index : 0;
        order.grace_ms = job_queue(run->job)->policy->preempt_grace_ms;
    } else if (run_spans_hosts(run)) {
        order.kill_interval_ms = 0;
    }
    return order;
}

void order_send(struct core *core, const struct link *link, const struct run *run)
{
    Pb__Order order = order_for(core, run);
    link_send(core, link, (Pb__Link){.kind_case = PB__LINK__KIND_ORDER, .order = &order});
}

void order_send_end(struct core *core, const struct link *link, uint64_t attempt,
                    enum ending ending)
{
    Pb__Order order = order_to_end(core, attempt, ending);
    link_send(core, link, (Pb__Link){.kind_case = PB__LINK__KIND_ORDER, .order = &order});
}

static Pb__Briefing *briefing_for(const struct core *core, const struct run *run,
                                  const struct host *host, struct arena *arena)
{
    const struct policy *policy = core->engine->policy;
    const struct application_profile *profile =
        policy_application(policy, run->job->party->charge.application);
    Pb__Briefing *briefing = MESSAGE_NEW(arena, briefing);
    briefing->cluster = policy->conduct.rules;
    briefing->queue = job_queue(run->job)->policy->conduct.rules;
    briefing->application = profile ? profile->conduct.rules : NULL;
    briefing->cpu_factor =
        conduct_cpu_factor(&policy->conduct, host->values[RESOURCE_HOST_MODEL].text);
    briefing->migration_ms = conduct_migration_ms(&policy->conduct, &host->subject);
    briefing->site_programs = field_text(policy->duties.elim_directory);
    briefing->housekeeping = policy->torque ? policy->torque->housekeeping : NULL;
    briefing->server_name = field_text(site_server_name(&core->site, policy));
    briefing->id_suffix = field_text(site_suffix(&core->site, policy));
    return briefing;
}

void launch_send(struct core *core, const struct link *link, const struct run *run,
                 const Pb__Launch *bare)
{
    struct outgoing *outgoing = round_send(core->round, link->id, FRAME_LINK, 0, &bare->base);
    outgoing->launch_of = run->job->id;
    outgoing->is_array = run->job->indices.range_count > 0;
}

static void send_terms(struct core *core, const struct link *link, const struct run *run,
                       bool revises)
{
    const struct policy *policy = core->engine->policy;
    struct arena arena = {0};
    Pb__Order order = order_for(core, run);
    struct request chosen = *run_request(run);
    chosen.alternative_count = 0;
    Pb__Launch launch = PB__LAUNCH__INIT;
    launch.order = &order;
    launch.host = link->node->host->name;
    launch.position = run->position;
    launch.holdings = holdings_to_wire(&arena, run);
    launch.n_holdings = run->holding_count;
    launch.request = request_to_wire(&arena, &chosen);
    launch.cluster = field_text(policy->cluster_name);
    launch.nice = (int32_t)job_queue(run->job)->policy->nice;
    launch.enforce_memory_limit = policy->enforce_memory_limit;
    launch.briefing = briefing_for(core, run, link->node->host, &arena);
    launch.keeps_output = run->preemptions > 0 || run->job->rerunnable || run->tally.has_run;
    launch.requeues = run->tally.requeues;
    launch.retries = run->tally.retries;
    launch.restarts = run->tally.has_run;
    launch.revises = revises;
    launch_send(core, link, run, &launch);
    arena_free(&arena);
}

void order_send_launch(struct core *core, const struct link *link, const struct run *run)
{
    send_terms(core, link, run, false);
}

void order_send_revision(struct core *core, const struct link *link, const struct run *run)
{
    send_terms(core, link, run, true);
}

void orders_send_revision(struct core *core, const struct run *run)
{
    struct bits told = {0};
    EACH (holding, run->holdings, run->holding_count) {
        const struct link *link = link_to(core, holding->host);
        if (link && !bits_has(&told, holding->host->index))
            order_send_revision(core, link, run);
        bits_put(&told, holding->host->index, true);
    }
    bits_free(&told);
}

/* A host that has been given none of the job's tasks ignores what it is told of it. */
static void tell_other_hosts(struct core *core, const struct run *run, Pb__Link message)
{
    struct bits told = {0};
    EACH (holding, run->holdings, run->may_have_tasks ? run->holding_count : 0) {
        const struct link *link = link_to(core, holding->host);
        if (!link || holding->host == run_first_host(run) || bits_has(&told, holding->host->index))
            continue;
        bits_put(&told, holding->host->index, true);
        link_send(core, link, message);
    }
    bits_free(&told);
}

/* Until the first host confirms the start, the wish goes as a launch, which it takes only once. */
static void send_wish(struct core *core, const struct run *run)
{
    const struct link *link = link_to(core, run_first_host(run));
    bool lasts = state_in(run->state, STATES_STARTED);
    if (link && run->wish_changed)
        (lasts && !run->start_ms ? order_send_launch : order_send)(core, link, run);
    if (run->may_have_tasks && (!lasts || (run->wish_changed && run->start_ms))) {
        Pb__Order order = order_for(core, run);
        tell_other_hosts(core, run, (Pb__Link){.kind_case = PB__LINK__KIND_ORDER, .order = &order});
    }
}

static void send_signal(struct core *core, const struct signal_order *order)
{
    const struct run *run = engine_find_run(core->engine, order->attempt);
    if (!run)
        return;
    Pb__Signal signal = PB__SIGNAL__INIT;
    signal.attempt = order->attempt;
    signal.number = order->signal;
    Pb__Link message = {.kind_case = PB__LINK__KIND_SIGNAL, .signal = &signal};
    const struct link *link = link_to(core, run_first_host(run));
    if (link)
        link_send(core, link, message);
    tell_other_hosts(core, run, message);
}

void orders_send_changes(struct core *core)
{
    const struct changes *changes = &core->engine->changes;
    /* Stops go first, so that a victim has its signal before its successor starts. */
    VEC_EACH (run, changes->runs)
        if ((*run)->state != STATE_RUNNING)
            send_wish(core, *run);
    VEC_EACH (run, changes->runs)
        if ((*run)->state == STATE_RUNNING)
            send_wish(core, *run);
    VEC_EACH (order, changes->signals)
        send_signal(core, order);
}
