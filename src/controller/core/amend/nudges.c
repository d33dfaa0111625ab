/* nudges.c - moving a job in its line, barring it, forcing it to run, and posting a message to it.
 */
#include "controller/core/amend/amend.h"
#include "controller/core/partners/partners.h"

/* Refuses the call, and gives NULL, unless the caller may act on those unfinished elements. */
static struct job *job_at_hand(struct core *core, struct call *call, job_id id,
                               const struct indices *selection)
{
    struct job *job;
    enum refusal_code refusal = find_unfinished(core, id, &job);
    if (!refusal && !caller_role(core, call, job, selection))
        refusal = REFUSED_PERMISSION;
    if (refusal)
        call_refuse(core, call, (struct refusal){refusal});
    return refusal ? NULL : job;
}

/* With 0, every element. */
static struct job *element_at_hand(struct core *core, struct call *call, job_id id, uint32_t index)
{
    struct indices selection = {0};
    indices_add(&call->arena, &selection, (struct index_range){index, index, 1});
    return job_at_hand(core, call, id, &selection);
}

/* The same for the elements named, of which it picks those in the picking's states. */
static struct job *pick_at_hand(struct core *core, struct call *call, const Pb__Target *target,
                                struct picking *picking)
{
    if (!target ||
        !indices_from_wire(&call->arena, target->indices, target->n_indices, &picking->selection)) {
        call_refuse(core, call, (struct refusal){REFUSED_MALFORMED});
        return NULL;
    }
    struct job *job = job_at_hand(core, call, target->job, &picking->selection);
    if (job)
        members_pick(picking, job, &call->arena);
    return job;
}

/* Elements need terms of their own in order to stand elsewhere than the rest of their array. */
static struct refusal set_apart(struct core *core, struct call *call, struct picking *picking)
{
    bool needed = false;
    EACH (picked, picking->items, picking->count)
        needed |= picked->has_bystanders;
    if (!needed)
        return (struct refusal){picking->count ? REFUSED_NOTHING : picking->lack};
    Pb__JobRecord *whole = call->inquiry.records[0];
    if (!members_read(picking, whole, &call->arena))
        return (struct refusal){REFUSED_CHANGED};
    struct refusal refusal = members_divide(core, picking, whole, &call->arena);
    if (!refusal.code)
        members_store(core, picking, whole, &call->arena);
    return refusal;
}

/* To the engine, a job that waits in another cluster has started. */
static struct refusal started_or_forwarded(struct refusal refusal, const struct job *job,
                                           struct call *call)
{
    bool abroad = refusal.code == REFUSED_STARTED && job->runs && job->runs->trip &&
                  !job->indices.range_count;
    return abroad ? trip_refusal(job->runs, &call->arena) : refusal;
}

static uint64_t move(struct core *core, struct call *call, struct job *member)
{
    const Pb__Move *order = call->message->move;
    bool among_all = caller_administers_queue(core, call, job_queue(member));
    uint64_t position =
        engine_move_job(core->engine, member, order->position, order->from_bottom, among_all);
    const char *place =
        arena_printf(&call->arena, "%lu from %s", position, order->from_bottom ? "bottom" : "top");
    member_write_event(core, call, member, (struct job_event){EVENT_MOVED, .comment = place});
    if (among_all)
        audit_line(core, call, "move", "job %lu: to %s", member->id, place);
    return position;
}

void handle_move(struct core *core, struct call *call)
{
    const Pb__Move *order = call->message->move;
    struct picking picking = {.states = STATES_WAITING, .spared_states = STATES_WAITING};
    Pb__Target target = {
        .job = order->job, .indices = order->indices, .n_indices = order->n_indices};
    struct job *job = pick_at_hand(core, call, &target, &picking);
    if (!job)
        return;
    struct refusal refusal = started_or_forwarded(set_apart(core, call, &picking), job, call);
    Pb__Reply reply = PB__REPLY__INIT;
    /* Each pushes on the one before it, so at the top the last goes first. */
    for (size_t i = 0; i < picking.count && !refusal.code; i++)
        reply.position =
            move(core, call, picking.items[order->from_bottom ? i : picking.count - 1 - i].member);
    call_conclude(core, call, refusal, &reply);
}

static bool has_system_priority(const struct job *job)
{
    return job->standing && job->standing->system_priority > 0;
}

static struct refusal check_swap(const struct job *first, const struct job *second, bool operates)
{
    if (!operates && (has_system_priority(first) || has_system_priority(second)))
        return (struct refusal){REFUSED_PERMISSION,
                                .detail = "Only an operator passes on a system priority."};
    if (first->runs || second->runs)
        return (struct refusal){REFUSED_STARTED};
    if (job_family(first) || job_family(second))
        return (struct refusal){REFUSED_MALFORMED,
                                .detail = "Some elements of the array have terms of their own."};
    return (struct refusal){first == second ? REFUSED_MALFORMED : REFUSED_NOTHING};
}

static void note_swap(struct core *core, struct call *call, const struct job *job,
                      const struct job *other)
{
    const char *place = arena_printf(&call->arena, "of job %lu", other->id);
    job_write_event(core, call, job, (struct job_event){EVENT_MOVED, .comment = place});
    if (job->owner != call->caller->uid)
        audit_line(core, call, "move", "job %lu: to the place %s", job->id, place);
}

void handle_swap(struct core *core, struct call *call)
{
    const Pb__Swap *order = call->message->swap;
    struct job *first = job_at_hand(core, call, order->first, &(struct indices){0});
    struct job *second =
        first ? job_at_hand(core, call, order->second, &(struct indices){0}) : NULL;
    if (!second)
        return;
    bool operates = caller_is_operator(core, call, &call->arena);
    struct refusal refusal = check_swap(first, second, operates);
    if (!refusal.code) {
        engine_swap_jobs(core->engine, first, second, operates);
        note_swap(core, call, first, second);
        note_swap(core, call, second, first);
    }
    call_conclude(core, call, refusal, NULL);
}

static void bar(struct core *core, struct call *call, struct job *member)
{
    const Pb__Bar *order = call->message->bar;
    unsigned before = member->standing ? member->standing->bars : 0;
    unsigned bars = (before | order->set) & ~order->cleared & (BARS_HOLDING | BARS_PAUSING);
    if (bars == before)
        return;
    const char *text = bars_text(&call->arena, bars);
    engine_set_bars(core->engine, member, bars);
    member_write_event(core, call, member, (struct job_event){EVENT_BARRED, .comment = text});
    if (member->owner != call->caller->uid)
        audit_line(core, call, "hold", "job %lu: %s", member->id, text_or(text, "released"));
}

static bool may_bar(struct core *core, struct call *call, unsigned bars)
{
    if (bars & BAR_SYSTEM)
        return caller_is_administrator(core, call, &call->arena);
    return !(bars & ~BARS_OF_OWNERS) || caller_is_operator(core, call, &call->arena);
}

void handle_bar(struct core *core, struct call *call)
{
    const Pb__Bar *order = call->message->bar;
    struct picking picking = {.states = STATES_UNFINISHED, .spared_states = STATES_UNFINISHED};
    if (!pick_at_hand(core, call, order->target, &picking))
        return;
    struct refusal refusal = may_bar(core, call, order->set | order->cleared)
                                 ? set_apart(core, call, &picking)
                                 : (struct refusal){REFUSED_PERMISSION};
    EACH (picked, picking.items, refusal.code ? 0 : picking.count)
        bar(core, call, picked->member);
    call_conclude(core, call, refusal, NULL);
}

static struct refusal force(struct core *core, struct call *call, struct job *job)
{
    const Pb__Force *order = call->message->force;
    struct forcing forcing = {
        job->indices.range_count ? indices_position(&job->indices, order->index) : 0,
        .shields = order->shields,
        .actor = call->caller->user,
        .comment = strings_join(&call->arena, (struct strings){order->hosts, order->n_hosts}, " "),
    };
    if (order->n_hosts > REQUEST_MAX_HOSTS)
        return (struct refusal){REFUSED_MALFORMED};
    if (forcing.position == NO_POSITION || (order->index && !job->indices.range_count))
        return (struct refusal){REFUSED_NO_JOB,
                                .detail = order->index ? NULL : "Name one element of the array."};
    MESSAGE_EACH (name, order, hosts) {
        struct host *host = engine_find_host(core->engine, *name);
        if (!host)
            return (struct refusal){REFUSED_NO_HOST, *name};
        ARENA_PUSH(&call->arena, forcing.hosts, forcing.host_count, host);
    }
    struct refusal refusal =
        engine_force(core->engine, job_member_at(job, forcing.position), &forcing);
    if (!refusal.code)
        audit_line(core, call, "run", "job %lu: on %s", job->id,
                   text_or(forcing.comment, "any host"));
    return refusal;
}

void handle_force(struct core *core, struct call *call)
{
    struct job *job =
        element_at_hand(core, call, call->message->force->job, call->message->force->index);
    if (job)
        call_conclude(core, call, started_or_forwarded(force(core, call, job), job, call), NULL);
}

void handle_post(struct core *core, struct call *call)
{
    const Pb__Post *order = call->message->post;
    if (refuse_long_comment(core, call, order->text))
        return;
    struct job *job = element_at_hand(core, call, order->job, order->index);
    if (!job)
        return;
    struct job_event event = {EVENT_POSTED, .comment = order->text, .signal = order->number};
    if (order->index) {
        event.first = indices_position(&job->indices, order->index);
        event.count = 1;
    } else {
        engine_post(core->engine, job, order->text);
    }
    if (event.first == NO_POSITION) {
        call_refuse(core, call, (struct refusal){REFUSED_NO_JOB});
        return;
    }
    job_write_event(core, call, job, event);
    core_answer(core, call, &(Pb__Reply)PB__REPLY__INIT);
}
