/* partings.c - when a machine enters service, and the many reasons for which it leaves. */
#include "controller/core/cloud/internal.h"

static bool is_empty(const struct node *node)
{
    return !node->host->pools[RESOURCE_SLOTS]->tenants.count;
}

/* The machine will not be back with a result, so even a job that is not rerunnable is given up. */
static size_t give_up_jobs(struct core *core, struct host *host)
{
    struct arena arena = {0};
    struct runs runs = runs_on_host(host, &arena);
    EACH (run, runs.items, runs.count)
        run_give_up(core->engine, *run, host);
    arena_free(&arena);
    return runs.count;
}

void machine_give_back(struct core *core, struct record *record, const char *why)
{
    Pb__Machine *machine = record->body->machine;
    struct node *node = machine_node(core, machine);
    machine->why = record_text(record, why);
    machine->setbacks->due_ms = core->engine->now_ms;
    machine_set_state(core, record, PB__MACHINE__STATE__RETURNING);
    audit_line(core, NULL, "return", "%s: giving it back to %s: %s", machine_label(machine),
               machine->origin->provider, why);
    size_t jobs = node ? give_up_jobs(core, node->host) : 0;
    if (jobs)
        audit_line(core, NULL, "lost", "%s: jobs given up: %zu", machine->host, jobs);
}

static void drain(struct core *core, struct record *record, const char *why)
{
    record->body->machine->why = record_text(record, why);
    machine_set_state(core, record, PB__MACHINE__STATE__DRAINING);
}

void machine_take_reclaim(struct core *core, const char *provider, const Pb__MachineNews *news)
{
    static const char why[] = "its provider has reclaimed it";
    EACH_RECORD (record, core->lending->machines) {
        Pb__Machine *machine = record->body->machine;
        if (machine->state >= PB__MACHINE__STATE__RETURNING ||
            !text_equal(machine->origin->provider, provider) || !machine_answers_to(machine, news))
            continue;
        int64_t end_ms = core->engine->now_ms + news->grace_ms;
        if (machine->state == PB__MACHINE__STATE__COMING)
            template_fail(core, machine->origin, "a machine was reclaimed before it joined");
        if (machine->state < PB__MACHINE__STATE__SERVING) {
            machine_give_back(core, record, why);
        } else if (!machine->reclaimed_ms || end_ms < machine->reclaimed_ms) {
            machine->reclaimed_ms = end_ms;
            drain(core, record, why);
        }
    }
}

static void review_coming(struct core *core, struct record *record)
{
    const Pb__Machine *machine = record->body->machine;
    const Pb__Origin *origin = machine->origin;
    const struct node *node = machine_node(core, machine);
    if (node && node->host->connected) {
        record->busy_ms = core->engine->now_ms;
        template_note_arrival(core, origin, node->host);
        machine_set_state(core, record, PB__MACHINE__STATE__SERVING);
        audit_line(core, NULL, "borrow", "%s: in service, from %s, template %s, for account %s",
                   machine->host, origin->provider, origin->template_name, origin->account);
    } else if (core->engine->now_ms >= origin->asked_ms + cloud_terms(core)->arrival_ms) {
        template_fail(core, origin, "a host did not arrive in time");
        machine_give_back(core, record, "it did not arrive in time");
    }
}

/* A host that has only joined is given time to be listed, since a provider may need its id. */
static void review_stray(struct core *core, struct record *record)
{
    const Pb__Machine *machine = record->body->machine;
    const Pb__Origin *origin = machine->origin;
    bool has_waited = core->engine->now_ms >= origin->asked_ms + cloud_terms(core)->arrival_ms;
    if ((*machine->id || has_waited) &&
        !requests_are_open(core, origin->provider, origin->asked_ms))
        machine_give_back(core, record, "no request accounts for it");
}

/* Hosts that are lost together may only be cut off, so their jobs wait for an administrator. */
static bool has_vanished(const struct core *core, const struct node *node)
{
    int64_t grace_ms = core->engine->policy->tolerance.silence_ms;
    return node->lost_ms && core->engine->now_ms >= node->lost_ms + grace_ms &&
           (node->loss != LOSS_AWAITS_ADMINISTRATOR || is_empty(node));
}

static void review_serving(struct core *core, struct record *record)
{
    const Pb__Machine *machine = record->body->machine;
    const struct node *node = machine_node(core, machine);
    int64_t life_ms = cloud_terms(core)->life_ms;
    if (!is_empty(node))
        record->busy_ms = core->engine->now_ms;
    if (has_vanished(core, node))
        machine_give_back(core, record, "it has vanished");
    else if (life_ms && core->engine->now_ms >= machine->joined_ms + life_ms)
        drain(core, record, "it has reached LSB_RC_EXTERNAL_HOST_MAX_TTL");
    else if (!lending_has_provider(core, machine->origin->provider))
        drain(core, record, "its provider is no longer configured");
}

static void review_draining(struct core *core, struct record *record)
{
    const Pb__Machine *machine = record->body->machine;
    const struct node *node = machine_node(core, machine);
    bool is_taken = machine->reclaimed_ms && core->engine->now_ms >= machine->reclaimed_ms;
    if (is_taken || is_empty(node))
        machine_give_back(core, record, machine->why);
    else if (has_vanished(core, node))
        machine_give_back(core, record, "it has vanished");
}

/* brun can put a job even on a host that is being returned. */
static void review_returned(struct core *core, struct record *record)
{
    struct node *node = machine_node(core, record->body->machine);
    if (node && node->link) {
        links_sever_node(core, node);
        give_up_jobs(core, node->host);
    }
    if (node && !is_empty(node))
        return;
    if (node)
        roster_remove(core, node);
    record->dropped = true;
}

void machines_review(struct core *core)
{
    static void (*const reviews[])(struct core *, struct record *) = {
        [PB__MACHINE__STATE__COMING] = review_coming,
        [PB__MACHINE__STATE__STRAY] = review_stray,
        [PB__MACHINE__STATE__SERVING] = review_serving,
        [PB__MACHINE__STATE__DRAINING] = review_draining,
        [PB__MACHINE__STATE__RETURNED] = review_returned,
    };
    EACH_RECORD (record, core->lending->machines)
        if (reviews[record->body->machine->state])
            reviews[record->body->machine->state](core, record);
}

/* A short job may have come and gone between two reviews. */
void machines_give_back_idle(struct core *core)
{
    int64_t idle_ms = cloud_terms(core)->idle_ms;
    EACH_RECORD (record, core->lending->machines) {
        const Pb__Machine *machine = record->body->machine;
        const struct node *node = machine_node(core, machine);
        if (idle_ms && machine->state == PB__MACHINE__STATE__SERVING && is_empty(node) &&
            core->engine->now_ms >= MAX(record->busy_ms, node->host->last_start_ms) + idle_ms)
            machine_give_back(core, record, "it is idle");
    }
}
