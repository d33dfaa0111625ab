/* statuses.c - what the controller learns of attempts. Nodes state each one whole. */
#include "base/units.h"
#include "controller/core/internal.h"

/* A host keeps the cause of the first order to end, but a person may have killed a job since it was
 * evicted. */
static enum ending ending_of(const struct run *run, const Pb__Status *status)
{
    bool superseded = ending_is_eviction(status->ending) || status->ending == ENDING_LOST;
    if (superseded && run->ending != ENDING_NATURAL)
        return run->ending;
    return status->ending < ENDINGS ? status->ending : ENDING_LOST;
}

/* Launches that were sent together fail together, and count as one. */
static void count_failed_start(struct core *core, struct node *node, const char *why)
{
    struct host *host = node->host;
    if (host->failing_until_ms > core->engine->now_ms || host->closed.set ||
        ++node->failed_starts < core->engine->policy->tolerance.failed_starts)
        return;
    struct arena arena = {0};
    const char *comment = arena_printf(&arena, "jobs failed to start %ld times in a row: %.512s",
                                       node->failed_starts, why);
    node->failed_starts = 0;
    engine_close_host(core->engine, host, true, comment);
    audit_line(core, NULL, "hclose", "%s: closed, because %s", host->name, comment);
    arena_free(&arena);
}

/* A job that merely killed its supervisor would do so again, so only a reboot earns a rerun. */
static void lose(struct core *core, struct node *node, struct run *run)
{
    if (!text_equal(run->boot_id, node->host->boot_id))
        engine_run_broken(core->engine, run, node->host);
    else if (!run->start_ms)
        count_failed_start(core, node, "a supervisor was killed");
    run_declare_lost(core->engine, run);
}

/* A host that shuts down in good order ends its jobs itself, or lets its init system do so. */
static bool fell_with_its_host(const struct run *run, const struct host *host, enum ending ending)
{
    bool rebooted = !text_equal(run->boot_id, host->boot_id);
    return run->ending == ENDING_NATURAL &&
           (ending == ENDING_ADMIN || (ending == ENDING_OUTSIDE_SIGNAL && rebooted));
}

static struct sequel sequel_of(const Pb__Sequel *wire)
{
    enum {
        WHY_MAX_BYTES = 1024
    };
    if (!wire || (unsigned)wire->kind >= SEQUEL_KINDS || wire->n_hosts > REQUEST_MAX_HOSTS)
        return (struct sequel){SEQUEL_NONE};
    return (struct sequel){(unsigned)wire->kind,
                           wire->holds,
                           wire->avoids_host,
                           wire->goes_last,
                           {wire->hosts, wire->n_hosts},
                           strlen(wire->why) <= WHY_MAX_BYTES ? wire->why : NULL,
                           wire->of_container ? REASON_CONTAINER_RETRY : REASON_NONE,
                           wire->of_container ? REASON_HELD_FOR_CONTAINER : REASON_NONE};
}

static void take_result(struct engine *engine, struct run *run, const struct host *host,
                        const Pb__Status *status)
{
    enum ending ending = ending_of(run, status);
    if (run->job->rerunnable && fell_with_its_host(run, host, ending)) {
        engine_run_broken(engine, run, host);
        ending = ENDING_LOST;
    }
    engine_run_ended(engine, run,
                     &(struct outcome){ending, status->exit_code, status->end_ms,
                                       status->aftermath == PB__STATUS__AFTERMATH__FAILED,
                                       sequel_of(status->sequel)});
}

static void take_from_first_host(struct core *core, struct node *node, struct run *run,
                                 const Pb__Status *status)
{
    struct engine *engine = core->engine;
    if (status->start_ms && !run->start_ms) {
        node->failed_starts = 0;
        engine_run_started(engine, run, status->start_ms);
    }
    engine_run_halted(run, status->halted);
    if (status->phase == PB__PHASE__FINISHED) {
        take_result(engine, run, node->host, status);
    } else if (status->phase == PB__PHASE__REFUSED) {
        count_failed_start(core, node, status->note);
        engine_run_refused(engine, run, status->note);
    } else if (status->phase == PB__PHASE__LOST) {
        lose(core, node, run);
    }
}

static bool is_limit_of_a_host(enum ending ending)
{
    return ending == ENDING_MEMORY_LIMIT || ending == ENDING_CPU_LIMIT ||
           ending == ENDING_SWAP_LIMIT || ending == ENDING_PROCESS_LIMIT ||
           ending == ENDING_THREAD_LIMIT;
}

/* The supervisor on another host stays for as long as the job does, unless something is wrong. */
static void take_from_other_host(struct core *core, struct node *node, struct run *run,
                                 const Pb__Status *status)
{
    const struct link *first = link_to(core, run_first_host(run));
    if (status->phase == PB__PHASE__REFUSED)
        count_failed_start(core, node, status->note);
    if (status->phase < PB__PHASE__FINISHED || run->ending != ENDING_NATURAL)
        return;
    if (is_limit_of_a_host(status->ending) && first)
        order_send_end(core, first, run->attempt, status->ending);
    else
        engine_run_broken(core->engine, run, node->host);
}

static void forget_stray(struct core *core, struct node *node, uint64_t attempt)
{
    for (size_t i = node->strays.count; i-- > 0;) {
        if (node->strays.items[i] != attempt)
            continue;
        VEC_REMOVE(node->strays, i);
        node_assess(core, node);
    }
}

/* No host reports on another's attempts. */
static struct run *run_reported(const struct core *core, const struct node *node, uint64_t attempt)
{
    struct run *run = engine_find_run(core->engine, attempt);
    return run && run_is_on(run, node->host) ? run : NULL;
}

void status_take(struct core *core, struct node *node, const Pb__Status *status)
{
    struct run *run = run_reported(core, node, status->attempt);
    if (run) {
        int64_t cpu_ms = usage_note(run, node->host, status);
        if (cpu_ms > run->cpu_ms)
            engine_run_used(core->engine, run, cpu_ms);
        bool first = run_first_host(run) == node->host;
        (first ? take_from_first_host : take_from_other_host)(core, node, run, status);
    }
    if (status->phase >= PB__PHASE__FINISHED) {
        forget_stray(core, node, status->attempt);
        link_send(core, node->link,
                  (Pb__Link){.kind_case = PB__LINK__KIND_FORGET, .forget = status->attempt});
    } else if (!run) {
        order_send_end(core, node->link, status->attempt, ENDING_ADMIN_FORCED);
    }
}

static int compare_attempts(const void *a, const void *b)
{
    return COMPARE((*(Pb__Status *const *)a)->attempt, (*(Pb__Status *const *)b)->attempt);
}

static bool is_listed(const Pb__Hello *hello, uint64_t attempt)
{
    const Pb__Status *wanted = &(Pb__Status){.attempt = attempt};
    return hello->n_attempts && bsearch(&wanted, hello->attempts, hello->n_attempts,
                                        sizeof(Pb__Status *), compare_attempts);
}

/* A host keeps an attempt's record from before it starts until its result is committed. So with no
 * record and the same boot, it never started. After a reboot nobody can tell, and it must not start
 * twice. */
static void reconcile_first(struct core *core, struct node *node, struct run *run,
                            const Pb__Hello *hello)
{
    if (is_listed(hello, run->attempt) ||
        (!run->start_ms && text_equal(run->boot_id, hello->boot_id)))
        engine_repeat_wish(core->engine, run);
    else
        lose(core, node, run);
}

static void reconcile_other(struct core *core, struct node *node, struct run *run,
                            const Pb__Hello *hello)
{
    if (!text_equal(node->enrolment->boot_id, hello->boot_id))
        engine_run_broken(core->engine, run, node->host);
    else if (is_listed(hello, run->attempt))
        order_send(core, node->link, run);
}

void statuses_reconcile(struct core *core, struct node *node, const Pb__Hello *hello)
{
    sort_items(hello->attempts, hello->n_attempts, sizeof(Pb__Status *), compare_attempts);
    node->strays.count = 0;
    MESSAGE_EACH (status, hello, attempts) {
        if ((*status)->phase < PB__PHASE__FINISHED && !run_reported(core, node, (*status)->attempt))
            VEC_PUSH(node->strays, (*status)->attempt);
        status_take(core, node, *status);
    }
    struct arena arena = {0};
    struct runs runs = runs_on_host(node->host, &arena);
    EACH (run, runs.items, runs.count) {
        bool first = run_first_host(*run) == node->host;
        (first ? reconcile_first : reconcile_other)(core, node, *run, hello);
        if (job_revision((*run)->job) && is_listed(hello, (*run)->attempt) &&
            state_in((*run)->state, STATES_STARTED))
            order_send_revision(core, node->link, *run);
    }
    arena_free(&arena);
}
