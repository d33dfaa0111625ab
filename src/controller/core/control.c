/* control.c - calls that act on jobs. */
#include "controller/core/amend/amend.h"
#include "controller/core/partners/partners.h"

#include <math.h>
#include <signal.h>

enum {
    COMMENT_MAX_BYTES = 4096
};

enum refusal_code find_unfinished(const struct core *core, job_id id, struct job **job)
{
    *job = engine_find_job(core->engine, id);
    if (*job && !(*job)->end_ms)
        return REFUSED_NOTHING;
    /* Only finished jobs leave memory. An id that was skipped cannot be told from one of those. */
    return id && id <= core->counters.last_job ? REFUSED_FINISHED : REFUSED_NO_JOB;
}

bool caller_administers_queue(const struct core *core, struct call *call, const struct queue *queue)
{
    if (caller_is_operator(core, call, &call->arena))
        return true;
    if (!queue || !queue->policy->administrators.count)
        return false;
    struct subject caller = identity_subject(core, call->caller, &call->arena);
    return members_hold(&queue->policy->administrators, &caller);
}

/* The elements of one array may be in different queues. */
static bool administers_elements(const struct core *core, struct call *call, const struct job *job,
                                 const struct indices *selection)
{
    struct picking picking = {.selection = *selection, .states = STATES_ALL};
    if (!job_family(job))
        return caller_administers_queue(core, call, job_queue(job));
    members_pick(&picking, job, &call->arena);
    EACH (picked, picking.items, picking.count)
        if (!caller_administers_queue(core, call, job_queue(picked->member)))
            return false;
    return true;
}

enum role caller_role(const struct core *core, struct call *call, const struct job *job,
                      const struct indices *selection)
{
    if (job->owner == call->caller->uid)
        return ROLE_OWNER;
    return administers_elements(core, call, job, selection) ? ROLE_ADMIN : ROLE_NOBODY;
}

static void depend_again(struct core *core, struct job *job, const Pb__JobRecord *record,
                         struct arena *arena)
{
    EACH_MEMBER (member, job) {
        const Pb__JobSpec *spec = record_of_member(arena, record, job_member_number(member))->spec;
        if (spec->dependency)
            core_restore_dependency(core, member, spec->dependency);
    }
}

static void set_kill_delay(struct core *core, struct job *job, const struct indices *selection,
                           int64_t delay_ms)
{
    EACH_MEMBER (member, job) {
        for (struct run *run = member->runs; run; run = run->job_next) {
            if (run->ending == ENDING_NATURAL || !job_selects(job, selection, run->position))
                continue;
            run->kill_delay_ms = delay_ms;
            engine_repeat_wish(core->engine, run);
        }
    }
}

static enum refusal_code control_target(struct core *core, struct call *call, size_t which,
                                        struct command command, struct strings *of_others)
{
    const Pb__Target *target = call->message->control->targets[which];
    struct indices selection;
    if (!indices_from_wire(&call->arena, target->indices, target->n_indices, &selection))
        return REFUSED_MALFORMED;
    struct job *job;
    enum refusal_code absence = find_unfinished(core, target->job, &job);
    bool revives = absence == REFUSED_FINISHED && job && call_subject_count(call);
    Pb__JobRecord *record = revives ? call->inquiry.records[which] : NULL;
    if (revives)
        absence = job_revive(core, call, job, record, &selection);
    if (absence)
        return absence;
    command.role = caller_role(core, call, job, &selection);
    command.administrator =
        command.administrator || administers_elements(core, call, job, &selection);
    if (!command.role)
        return REFUSED_PERMISSION;
    if ((command.action == ACTION_RESUME || command.action == ACTION_REQUEUE) &&
        guest_is_stopped_from_home(core, job->id))
        return REFUSED_STOPPED_FROM_HOME;
    bool of_another = command.role == ROLE_ADMIN;
    if (call->message->control->as_owner) {
        command.role = ROLE_OWNER;
        command.administrator = false;
    }
    char *name = arena_printf(&call->arena, "job %lu of %s%s%s%s", job->id, job->party->charge.user,
                              selection.range_count ? ", in part" : "",
                              *command.comment ? ": " : "", command.comment);
    enum refusal_code refusal = engine_control(core->engine, job, &selection, &command);
    if (!refusal && call->message->control->kill_delay_ms > 0)
        set_kill_delay(core, job, &selection, call->message->control->kill_delay_ms);
    if (!refusal && record)
        depend_again(core, job, record, &call->arena);
    if (!refusal && of_another)
        strings_add(&call->arena, of_others, name);
    return refusal;
}

bool refuse_long_comment(struct core *core, struct call *call, const char *comment)
{
    bool too_long = strlen(comment) > COMMENT_MAX_BYTES;
    if (too_long)
        call_refuse(
            core, call,
            (struct refusal){REFUSED_MALFORMED, .detail = "A comment may have 4096 bytes."});
    return too_long;
}

static const char *action_name(struct arena *arena, const struct command *command)
{
    static const char *const names[ACTIONS] = {[ACTION_KILL] = "kill",
                                               [ACTION_STOP] = "stop",
                                               [ACTION_RESUME] = "resume",
                                               [ACTION_REQUEUE] = "requeue"};
    return command->action == ACTION_SIGNAL ? arena_printf(arena, "signal %d", command->signal)
                                            : names[command->action];
}

void handle_control(struct core *core, struct call *call)
{
    const Pb__Control *control = call->message->control;
    if (control->action >= ACTIONS || control->signal < 0 || control->signal >= NSIG) {
        call_refuse(core, call, (struct refusal){REFUSED_MALFORMED});
        return;
    }
    if (refuse_long_comment(core, call, control->comment))
        return;
    struct command command = {
        .action = control->action,
        .administrator = caller_is_administrator(core, call, &call->arena),
        .actor = call->caller->user,
        .comment = control->comment,
        .within = control->within,
        .signal = control->signal,
        .force = control->force,
        .as_done = control->as_done,
        .states = control->states,
        .holds = control->holds,
    };
    Pb__Reply reply = PB__REPLY__INIT;
    struct strings of_others = {0};
    /* An element's end must be written before it is taken back. */
    if (call_subject_count(call))
        core_take_changes(core);
    for (size_t i = 0; i < control->n_targets; i++)
        reply_add_result(&call->arena, &reply,
                         (struct refusal){control_target(core, call, i, command, &of_others)});
    if (call_subject_count(call))
        engine_relink(core->engine);
    if (of_others.count)
        core_audit(core, call, action_name(&call->arena, &command), of_others);
    core_answer(core, call, &reply);
}

static const char *priority_text(struct arena *arena, const Pb__SetPriority *order)
{
    if (order->system > 0)
        return arena_printf(arena, "system=%.15g", order->system);
    return order->added != 0 ? arena_printf(arena, "admin=%.15g", order->added) : "";
}

void job_write_event(struct core *core, struct call *call, const struct job *job,
                     struct job_event event)
{
    event.job = job->id;
    event.count = event.count ? event.count : indices_count(&job->indices);
    event.time_ms = core->engine->now_ms;
    event.state = JOB_STATES; /* Each element stays in its own. */
    event.actor = call->caller->user;
    records_write_event(core, &event, &call->arena);
}

static void set_priority(struct core *core, struct call *call, struct job *job)
{
    const Pb__SetPriority *order = call->message->set_priority;
    const char *text = priority_text(&call->arena, order);
    EACH_MEMBER (member, job)
        engine_set_priority(core->engine, member, order->added, order->system);
    job_write_event(core, call, job, (struct job_event){EVENT_PRIORITY_SET, .comment = text});
    audit_line(core, call, "priority", "job %lu: %s", job->id, text_or(text, "cleared"));
}

void handle_set_priority(struct core *core, struct call *call)
{
    const Pb__SetPriority *order = call->message->set_priority;
    if (!isfinite(order->added) || !isfinite(order->system) || order->system < 0) {
        call_refuse(core, call, (struct refusal){REFUSED_MALFORMED});
        return;
    }
    Pb__Reply reply = PB__REPLY__INIT;
    MESSAGE_EACH (id, order, jobs) {
        struct job *job;
        enum refusal_code absence = find_unfinished(core, *id, &job);
        if (!absence)
            set_priority(core, call, job);
        reply_add_result(&call->arena, &reply, (struct refusal){absence});
    }
    core_answer(core, call, &reply);
}
