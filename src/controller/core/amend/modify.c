/* modify.c - new terms, or another queue, for a job or for some of its elements. */
#include "controller/core/amend/amend.h"
#include "controller/core/partners/partners.h"

/* Of one member. */
struct revising {
    struct core *core;
    struct call *call;
    const Pb__Redraft *draft; /* It has no spec if only the queue changes. */
    const struct indices *selection;
    const struct picked *picked;
    struct job *job; /* The member that has the elements before any is set apart. */
    Pb__JobRecord *record;
    const Pb__JobSpec *stored; /* As it was. */
    struct spec_changes changes;
    struct condition dependency;
    struct admission admission;
};

static const struct refusal accepted = {REFUSED_NOTHING};

/* Only the owner is shown a script's command, so it comes from the store. */
static struct refusal take_spec(struct revising *revising)
{
    const Pb__Redraft *draft = revising->draft;
    struct arena *arena = &revising->call->arena;
    const Pb__JobSpec *stored = revising->record->spec;
    Pb__JobSpec *wanted = draft->spec ? draft->spec : arena_copy(arena, stored, sizeof *stored);
    wanted->command = draft->new_command ? wanted->command : stored->command;
    wanted->has_script = stored->has_script && !draft->new_command;
    wanted->arguments = stored->arguments;
    wanted->n_arguments = wanted->has_script ? stored->n_arguments : 0;
    wanted->dependency = draft->new_dependency ? wanted->dependency : stored->dependency;
    spec_keep_fixed(stored, wanted);
    spec_localise(revising->core, wanted, arena);
    revising->stored = stored;
    revising->record->spec = wanted;
    return accepted;
}

/* After the queue has had its say, which may turn resources into a request. */
static struct refusal check_changes(struct revising *revising)
{
    const Pb__JobSpec *wanted = revising->record->spec;
    if (!revising->draft->spec)
        return accepted;
    revising->changes = spec_compare(revising->stored, wanted, &revising->call->arena);
    if (revising->selection->range_count &&
        wanted->running_limit != revising->stored->running_limit)
        return (struct refusal){REFUSED_MALFORMED,
                                .detail = "The limit on running elements is the whole array's."};
    if (revising->changes.needs_owner && revising->job->owner != revising->call->caller->uid)
        return (struct refusal){REFUSED_PERMISSION,
                                .detail =
                                    "Only its owner can change what a job runs, or its files."};
    return accepted;
}

static struct refusal check_dependency(struct revising *revising)
{
    const Pb__JobSpec *spec = revising->record->spec;
    struct arena *arena = &revising->call->arena;
    struct condition *condition = &revising->dependency;
    if (!revising->draft->spec || !revising->draft->new_dependency || !spec->dependency)
        return accepted;
    struct refusal refusal = condition_check(revising->core, spec->dependency, condition, arena);
    EACH (clause, condition->clauses, refusal.code ? 0 : condition->clause_count)
        EACH (id, clause->jobs, clause->job_count)
            if (*id == revising->job->id)
                return (struct refusal){REFUSED_MALFORMED,
                                        .detail = "A job cannot depend on itself."};
    return refusal.code ? refusal : condition_check_pairs(revising->core, condition, spec, arena);
}

/* A class that took the job in is chosen afresh, since the new terms may not be for it. */
static struct refusal check_queue(struct revising *revising)
{
    Pb__JobRecord *record = revising->record;
    char **service_class = &record->spec->service_class;
    if (record->class_attached &&
        text_equal(*service_class, text_or(revising->job->party->charge.service_class, "")))
        *service_class = field_text(NULL);
    struct petition petition = {record->owner, record->submit_host, revising->job,
                                *revising->selection, revising->stored};
    record->spec->queues = (char *[]){field_text(text_or(revising->draft->queue, record->queue))};
    record->spec->n_queues = 1;
    revising->admission = spec_route(revising->core, revising->call, &petition, record->spec);
    record->spec->queues = revising->stored->queues;
    record->spec->n_queues = revising->stored->n_queues;
    return revising->admission.refusal;
}

static bool has_started(const struct revising *revising)
{
    for (const struct run *run = revising->job->runs; run; run = run->job_next)
        if (job_selects(revising->job, revising->selection, run->position))
            return true;
    return false;
}

static struct refusal check_started(const struct revising *revising)
{
    const struct job *job = revising->job;
    const struct request *request = &revising->admission.request;
    if (!has_started(revising))
        return accepted;
    bool needs_presence =
        revising->changes.needs_presence || revising->admission.queue != job_queue(job);
    for (const struct run *run = needs_presence ? job->runs : NULL; run; run = run->job_next)
        if (run->trip && job_selects(job, revising->selection, run->position))
            return trip_refusal(run, &revising->call->arena);
    if (revising->stored->pbs && revising->admission.run_limit_ms > job->run_limit_ms &&
        !caller_administers_queue(revising->core, revising->call, job_queue(job)))
        return (struct refusal){REFUSED_PERMISSION,
                                .detail = "Only an operator extends a running job from qsub."};
    bool regroups = request_min_tasks(request) != request_min_tasks(&job->shape->asked);
    if (revising->changes.needs_waiting || (revising->changes.resizes && regroups))
        return (struct refusal){
            REFUSED_STARTED,
            .detail =
                "Its limits, reserved amounts, output files, names and accounts can still change."};
    if (!revising->changes.resizes)
        return accepted;
    return engine_check_resize(revising->core->engine, job, revising->selection,
                               &revising->admission, &revising->call->arena);
}

static void note_revision(const struct revising *revising, const struct queue *before)
{
    struct core *core = revising->core;
    struct call *call = revising->call;
    const struct job *job = revising->picked->member;
    const char *queue = job_queue(job)->name;
    if (job_queue(job) != before)
        member_write_event(core, call, job, (struct job_event){EVENT_SWITCHED, .comment = queue});
    if (revising->draft->spec)
        member_write_event(core, call, job,
                           (struct job_event){EVENT_MODIFIED, .comment = revising->draft->text});
    if (job->owner != call->caller->uid)
        audit_line(core, call, "modify", "job %lu of %s, in queue %s: %s", job->id,
                   revising->record->owner->user, queue,
                   text_or(revising->draft->text, "switched"));
}

static void revise(struct revising *revising)
{
    struct core *core = revising->core;
    struct arena *arena = &revising->call->arena;
    struct job *job = revising->picked->member;
    Pb__JobRecord *record = revising->record;
    const struct queue *before = job_queue(job);
    struct job_terms terms;
    record_take_admission(core, record, &revising->admission, arena);
    INVARIANT(record_to_terms(core, record, &terms, arena));
    engine_modify_job(core->engine, job, &terms);
    if (revising->changes.resizes)
        engine_resize_runs(core->engine, job);
    if (revising->draft->spec && revising->draft->new_dependency)
        engine_depend(core->engine, job, &revising->dependency);
    note_revision(revising, before);
    for (const struct run *run = job->runs; run; run = run->job_next)
        orders_send_revision(core, run);
}

static struct refusal check(struct revising *revising)
{
    static struct refusal (*const steps[])(struct revising *) = {take_spec, check_dependency,
                                                                 check_queue, check_changes};
    struct refusal refusal = accepted;
    EACH (step, steps, ARRAY_LEN(steps))
        refusal = refusal.code ? refusal : (*step)(revising);
    return refusal;
}

/* Of the whole call. */
struct modifying {
    struct core *core;
    struct call *call;
    const Pb__Modify *order;
    struct picking picking;
    struct revising *parts; /* One for each picked member. */
    Pb__Reply reply;
};

static enum refusal_code pick(struct modifying *modifying)
{
    const Pb__Modify *order = modifying->order;
    struct picking *picking = &modifying->picking;
    struct call *call = modifying->call;
    if (!indices_from_wire(&call->arena, order->indices, order->n_indices, &picking->selection))
        return REFUSED_MALFORMED;
    struct job *job;
    enum refusal_code absence = find_unfinished(modifying->core, order->job, &job);
    if (absence)
        return absence;
    if (!caller_role(modifying->core, call, job, &picking->selection))
        return REFUSED_PERMISSION;
    members_pick(picking, job, &call->arena);
    if (!members_read(picking, call->inquiry.records[0], &call->arena) ||
        (order->n_drafts && order->revision != job_revision(job)))
        return REFUSED_CHANGED;
    return picking->count ? REFUSED_NOTHING : picking->lack;
}

/* A draft is passed over if its elements have finished since it was made. */
static enum refusal_code match_drafts(struct modifying *modifying)
{
    const Pb__Modify *order = modifying->order;
    struct call *call = modifying->call;
    struct picking *picking = &modifying->picking;
    Pb__Redraft *switching = MESSAGE_NEW(&call->arena, redraft);
    switching->queue = order->queue;
    modifying->parts = arena_alloc(&call->arena, picking->count, sizeof *modifying->parts);
    size_t next = 0;
    for (size_t i = 0; i < picking->count; i++) {
        const struct picked *picked = &picking->items[i];
        while (next < order->n_drafts && order->drafts[next]->offshoot != picked->record->offshoot)
            next++;
        if (order->n_drafts && next == order->n_drafts)
            return REFUSED_CHANGED;
        const Pb__Redraft *draft = order->n_drafts ? order->drafts[next] : switching;
        if (order->n_drafts && !draft->spec)
            return REFUSED_MALFORMED;
        modifying->parts[i] =
            (struct revising){modifying->core, call,           draft,         &picking->selection,
                              picked,          picked->member, picked->record};
    }
    return REFUSED_NOTHING;
}

/* The elements picked now are among those picked before. */
static void pick_again(struct modifying *modifying, unsigned states, unsigned spared_states)
{
    struct picking *picking = &modifying->picking;
    const struct revising *part = modifying->parts;
    picking->states = states;
    picking->spared_states = spared_states;
    members_pick(picking, part->job, &modifying->call->arena);
    for (size_t i = 0; i < picking->count; i++) {
        while (part->job != picking->items[i].member)
            part++;
        picking->items[i].record = part->record;
        modifying->parts[i] = *part;
        modifying->parts[i].picked = &picking->items[i];
    }
}

/* What cannot reach the elements that have started is for those that wait. Elements that have
 * finished keep the terms that they ran under, unless the array as a whole is renamed. */
static struct refusal settle_reach(struct modifying *modifying)
{
    const struct picking *picking = &modifying->picking;
    struct refusal refusal = accepted;
    bool has_waiting = false;
    bool renames_whole = false;
    EACH (part, modifying->parts, picking->count) {
        refusal = refusal.code ? refusal : check_started(part);
        has_waiting |= part->picked->has_waiting;
        renames_whole |= part->changes.renames && !picking->selection.range_count;
    }
    if (refusal.code && (!has_waiting || renames_whole))
        return refusal;
    if (refusal.code) {
        pick_again(modifying, STATES_WAITING, STATES_ALL);
        MESSAGE_PUSH(&modifying->call->arena, &modifying->reply, warnings,
                     field_text(refusal.code == REFUSED_FORWARDED
                                    ? "The elements that have been forwarded, or have started, "
                                      "keep their parameters"
                                    : "The elements that have started keep their parameters"));
    } else if (modifying->order->n_drafts && !renames_whole) {
        pick_again(modifying, STATES_UNFINISHED, STATES_ALL);
    }
    return accepted;
}

/* Finished elements that lie among the others in too many runs share the new terms after all. */
static struct refusal divide(struct modifying *modifying)
{
    struct picking *picking = &modifying->picking;
    struct call *call = modifying->call;
    Pb__JobRecord *whole = call->inquiry.records[0];
    struct refusal refusal = members_divide(modifying->core, picking, whole, &call->arena);
    if (!refusal.code || picking->selection.range_count)
        return refusal;
    pick_again(modifying, picking->states, STATES_UNFINISHED);
    return members_divide(modifying->core, picking, whole, &call->arena);
}

/* Every member is checked before any is changed. */
static struct refusal modify(struct modifying *modifying)
{
    const struct picking *picking = &modifying->picking;
    struct call *call = modifying->call;
    struct refusal refusal = {pick(modifying)};
    refusal.code = refusal.code ? refusal.code : match_drafts(modifying);
    for (size_t i = 0; i < picking->count && !refusal.code; i++)
        refusal = check(&modifying->parts[i]);
    refusal = refusal.code ? refusal : settle_reach(modifying);
    if (modifying->order->only_checks)
        return refusal;
    refusal = refusal.code ? refusal : divide(modifying);
    if (refusal.code)
        return refusal;
    EACH (part, modifying->parts, picking->count)
        revise(part);
    members_store(modifying->core, picking, call->inquiry.records[0], &call->arena);
    return accepted;
}

void handle_modify(struct core *core, struct call *call)
{
    struct modifying modifying = {core,
                                  call,
                                  call->message->modify,
                                  {.states = STATES_UNFINISHED, .spared_states = STATES_UNFINISHED},
                                  .reply = PB__REPLY__INIT};
    MESSAGE_EACH (draft, modifying.order, drafts)
        if (refuse_long_comment(core, call, (*draft)->text))
            return;
    call_conclude(core, call, modify(&modifying), &modifying.reply);
}
