/* checkpoints.c - passing on a request to checkpoint or migrate a job to the hosts that run it. */
#include "controller/core/describe.h"
#include "controller/core/partners/partners.h"

enum {
    MAX_MIGRATION_HOSTS = 256,
    NUMBERS_PER_RANGE = 3,
};

/* Only its host puts a job's rules together, so it is the host's word that counts. */
static bool is_checkpointable(struct arena *arena, const struct run *run)
{
    const Pb__Status *status = run_status(arena, run);
    return status && status->remarks && status->remarks->in_force &&
           *status->remarks->in_force->checkpoint_directory;
}

static struct refusal check_run(struct core *core, struct call *call, const struct run *run)
{
    const Pb__Checkpoint *order = call->message->checkpoint;
    if (run->trip)
        return trip_refusal(run, &call->arena);
    if (!run->start_ms || (order->if_suspended && run->state != STATE_SUSPENDED))
        return (struct refusal){REFUSED_NOT_STARTED};
    if (run->ending != ENDING_NATURAL)
        return (struct refusal){REFUSED_FINISHED};
    if (!link_to(core, run_first_host(run)))
        return (struct refusal){REFUSED_HOST_UNREACHABLE, run_first_host(run)->name};
    if (is_checkpointable(&call->arena, run) || (order->migrates && run->job->rerunnable))
        return (struct refusal){REFUSED_NOTHING};
    return (struct refusal){order->migrates ? REFUSED_NOT_MOVABLE : REFUSED_NOT_CHECKPOINTABLE};
}

static void pass_on(struct core *core, struct call *call, const struct run *run)
{
    Pb__Checkpoint order = *call->message->checkpoint;
    order.attempt = run->attempt;
    order.n_ranges = 0;
    link_send(core, link_to(core, run_first_host(run)),
              (Pb__Link){.kind_case = PB__LINK__KIND_CHECKPOINT, .checkpoint = &order});
    struct job_event event = {
        .kind = order.migrates ? EVENT_MIGRATION_ASKED : EVENT_CHECKPOINT_ASKED,
        .job = run->job->id,
        .first = run->position,
        .count = 1,
        .time_ms = core->engine->now_ms,
        .state = run->state,
        .actor = call->caller->user,
        .comment = strings_join(&call->arena, (struct strings){order.hosts, order.n_hosts}, " "),
    };
    records_write_event(core, &event, &call->arena);
}

static bool read_selection(struct call *call, struct indices *selection)
{
    const Pb__Checkpoint *order = call->message->checkpoint;
    const uint32_t *numbers = order->ranges;
    bool sound = order->n_ranges % NUMBERS_PER_RANGE == 0;
    for (size_t i = 0; sound && i < order->n_ranges; i += NUMBERS_PER_RANGE)
        sound = indices_add(&call->arena, selection,
                            (struct index_range){numbers[i], numbers[i + 1], numbers[i + 2]});
    return sound;
}

/* It is refused only if no element can be served. */
static struct refusal serve_elements(struct core *core, struct call *call, const struct job *job,
                                     const struct indices *selection)
{
    struct refusal outcome = {REFUSED_NOT_STARTED};
    EACH_MEMBER (member, job) {
        for (const struct run *run = member->runs; run; run = run->job_next) {
            if (!job_selects(job, selection, run->position))
                continue;
            struct refusal refusal = check_run(core, call, run);
            if (!refusal.code)
                pass_on(core, call, run);
            if (outcome.code)
                outcome = refusal;
        }
    }
    return outcome;
}

static struct refusal serve(struct core *core, struct call *call)
{
    const Pb__Checkpoint *order = call->message->checkpoint;
    struct indices selection = {0};
    if (order->period_ms < 0 || order->period_ms > AMOUNT_MAX ||
        order->n_hosts > MAX_MIGRATION_HOSTS || !read_selection(call, &selection))
        return (struct refusal){REFUSED_MALFORMED};
    struct job *job;
    enum refusal_code absence = find_unfinished(core, order->job, &job);
    if (absence)
        return (struct refusal){absence};
    enum role role = caller_role(core, call, job, &selection);
    if (role == ROLE_NOBODY)
        return (struct refusal){REFUSED_PERMISSION};
    MESSAGE_EACH (host, order, hosts)
        if (!names_hosts(core->engine, *host))
            return (struct refusal){REFUSED_NO_HOST, *host};
    struct refusal refusal = serve_elements(core, call, job, &selection);
    if (!refusal.code && role == ROLE_ADMIN)
        audit_line(core, call, order->migrates ? "migrate" : "checkpoint", "job %lu of %s", job->id,
                   job->party->charge.user);
    return refusal;
}

void handle_checkpoint(struct core *core, struct call *call)
{
    call_conclude(core, call, serve(core, call), NULL);
}
