/* control.c - what people do to jobs: kill, stop, resume, signal and requeue. */
#include "engine/internal.h"

#include <signal.h>

struct control {
    struct engine *engine;
    struct job *job;
    const struct command *command;
    bool affected_any;
    enum refusal_code refusal; /* For the elements that were not affected. */
    const struct job *only;    /* The one member to act on, or NULL. */
    struct job_event stretch;  /* Consecutive waiting elements that changed alike. */
};

static struct job_event event_for(const struct command *command, enum event_kind kind)
{
    return (struct job_event){kind, .actor = command->actor, .comment = command->comment,
                              .signal = command->signal};
}

static enum ending ending_for(const struct command *command)
{
    if (command->ending)
        return command->ending;
    if (command->role == ROLE_OWNER)
        return command->force ? ENDING_OWNER_FORCED : ENDING_OWNER;
    return command->force ? ENDING_ADMIN_FORCED : ENDING_ADMIN;
}

static bool may_undo(const struct control *control, enum role stopped_by)
{
    return stopped_by != ROLE_ADMIN || control->command->administrator ||
           control->engine->policy->owner_may_resume;
}

static void conclude(struct control *control, enum refusal_code code)
{
    control->affected_any |= !code;
    /* In a mixed array, a lack of permission says most, and the finished elements least. */
    if (code && control->refusal != REFUSED_PERMISSION &&
        (code != REFUSED_FINISHED || control->refusal == REFUSED_NO_JOB))
        control->refusal = code;
}

static enum refusal_code kill_run(struct control *control, struct run *run)
{
    struct engine *engine = control->engine;
    const struct command *command = control->command;
    if (run->ending != ENDING_NATURAL && !run->requeues && !command->force)
        return REFUSED_NOTHING;
    run->requeues = false;
    run->ending = ending_for(command);
    run->counts_as_done = command->as_done;
    run_record(engine, run, event_for(command, EVENT_KILLED));
    run_note_change(engine, run, true);
    if (command->force)
        run_end_now(engine, run);
    return REFUSED_NOTHING;
}

static enum refusal_code stop_run(struct control *control, struct run *run)
{
    run->stopped_by = MAX(run->stopped_by, control->command->role);
    run_note_change(control->engine, run, false);
    if (run->state == STATE_STOPPED)
        return REFUSED_NOTHING;
    run_set_state(control->engine, run, STATE_STOPPED);
    trip_recall(control->engine, run);
    run_record(control->engine, run, event_for(control->command, EVENT_STOPPED));
    engine_gained(control->engine);
    return REFUSED_NOTHING;
}

/* What the other cluster has stopped, it alone can resume, and it may decline to. */
static enum refusal_code resume_abroad(struct control *control, struct run *run)
{
    if (run->trip->state != STATE_HELD && run->trip->state != STATE_STOPPED)
        return REFUSED_NOT_STOPPED;
    run_record(control->engine, run, event_for(control->command, EVENT_CONTINUED));
    VEC_PUSH(control->engine->changes.signals, (struct signal_order){run->attempt, SIGCONT});
    return REFUSED_NOTHING;
}

static enum refusal_code resume_run(struct control *control, struct run *run)
{
    if (run->trip && run->state != STATE_STOPPED)
        return resume_abroad(control, run);
    if (run->state != STATE_STOPPED)
        return REFUSED_NOT_STOPPED;
    if (!may_undo(control, run->stopped_by))
        return REFUSED_PERMISSION;
    run->stopped_by = ROLE_NOBODY;
    run_set_state(control->engine, run, run->trip ? STATE_RUNNING : STATE_SUSPENDED);
    run_record(control->engine, run, event_for(control->command, EVENT_CONTINUED));
    engine_gained(control->engine);
    return REFUSED_NOTHING;
}

static bool is_fatal(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGKILL;
}

static enum refusal_code signal_run(struct control *control, struct run *run)
{
    if (state_in(run_shown_state(run), STATES_WAITING))
        return is_fatal(control->command->signal) ? kill_run(control, run) : REFUSED_NOT_STARTED;
    run_record(control->engine, run, event_for(control->command, EVENT_SIGNALLED));
    VEC_PUSH(control->engine->changes.signals,
             (struct signal_order){run->attempt, control->command->signal});
    return REFUSED_NOTHING;
}

static enum refusal_code requeue_run(struct control *control, struct run *run)
{
    const struct command *command = control->command;
    if (!state_in(run->state, command->states))
        return REFUSED_STARTED;
    if (run->ending != ENDING_NATURAL && !run->requeues)
        return REFUSED_FINISHED;
    if (run->ending == ENDING_NATURAL)
        run->ending = command->role == ROLE_OWNER ? ENDING_OWNER_REQUEUED : ENDING_ADMIN_REQUEUED;
    run->requeues = true;
    /* An administrator's stop is not to be shaken off by requeueing. */
    if (may_undo(control, run->stopped_by))
        run->stopped_by = command->holds ? command->role : ROLE_NOBODY;
    run_record(control->engine, run, event_for(command, EVENT_REQUEUE_ASKED));
    run_note_change(control->engine, run, true);
    return REFUSED_NOTHING;
}

static void end_stretch(struct control *control)
{
    struct engine *engine = control->engine;
    struct job_event stretch = control->stretch;
    if (!stretch.count)
        return;
    control->stretch.count = 0;
    engine_record(engine, stretch);
    if (stretch.kind == EVENT_REQUEUED)
        VEC_PUSH(engine->changes.revivals,
                 (struct cancellation){stretch.job, stretch.first, stretch.count});
    if (stretch.kind == EVENT_KILLED)
        VEC_PUSH(engine->changes.cancellations,
                 (struct cancellation){stretch.job, stretch.first, stretch.count, stretch.state,
                                       ending_for(control->command), engine->now_ms});
}

static enum refusal_code change_waiting(struct control *control, uint32_t position,
                                        enum event_kind kind, struct mark mark)
{
    struct job *job = control->job;
    struct job_event *stretch = &control->stretch;
    if (job->marks[position].state == STATE_HELD || mark.state == STATE_HELD)
        job_note_holds(control->engine, job);
    job_set_mark(control->engine, job, position, mark);
    if (stretch->first + stretch->count != position)
        end_stretch(control);
    if (!stretch->count) {
        *stretch = event_for(control->command, kind);
        stretch->job = job->id;
        stretch->first = position;
        stretch->state = mark.state;
    }
    stretch->count++;
    return REFUSED_NOTHING;
}

static enum refusal_code kill_waiting(struct control *control, uint32_t position)
{
    struct mark mark = {.state = control->command->as_done ? STATE_DONE : STATE_FAILED};
    return change_waiting(control, position, EVENT_KILLED, mark);
}

static enum refusal_code stop_waiting(struct control *control, uint32_t position)
{
    enum role role = control->command->role;
    if (control->job->marks[position].held_by >= role)
        return REFUSED_NOTHING;
    return change_waiting(control, position, EVENT_HELD,
                          (struct mark){.state = STATE_HELD, .held_by = role});
}

static enum refusal_code resume_waiting(struct control *control, uint32_t position)
{
    struct mark mark = control->job->marks[position];
    if (mark.state != STATE_HELD)
        return REFUSED_NOT_STOPPED;
    if (!may_undo(control, mark.held_by))
        return REFUSED_PERMISSION;
    if (job_setback(control->job, position))
        job_setback(control->job, position)->held_for = REASON_NONE;
    return change_waiting(control, position, EVENT_RELEASED, (struct mark){.state = STATE_PENDING});
}

static enum refusal_code signal_waiting(struct control *control, uint32_t position)
{
    return is_fatal(control->command->signal) ? kill_waiting(control, position)
                                              : REFUSED_NOT_STARTED;
}

static enum refusal_code requeue_waiting(struct control *control, uint32_t position)
{
    return REFUSED_NOT_STARTED;
}

static enum refusal_code control_finished(struct control *control, uint32_t position)
{
    const struct command *command = control->command;
    if (command->action != ACTION_REQUEUE ||
        !state_in(control->job->marks[position].state, command->states))
        return REFUSED_FINISHED;
    struct mark held = {.state = STATE_HELD, .held_by = command->role};
    return change_waiting(control, position, EVENT_REQUEUED,
                          command->holds ? held : (struct mark){.state = STATE_PENDING});
}

static const struct {
    enum refusal_code (*on_run)(struct control *control, struct run *run);
    enum refusal_code (*on_waiting)(struct control *control, uint32_t position);
} handlers[ACTIONS] = {
    [ACTION_KILL] = {kill_run, kill_waiting},
    [ACTION_STOP] = {stop_run, stop_waiting},
    [ACTION_RESUME] = {resume_run, resume_waiting},
    [ACTION_SIGNAL] = {signal_run, signal_waiting},
    [ACTION_REQUEUE] = {requeue_run, requeue_waiting},
};

static bool reaches(const struct control *control, enum job_state state)
{
    return !control->command->within || state_in(state, control->command->within);
}

static void control_unstarted(struct control *control, uint32_t position)
{
    enum job_state state = control->job->marks[position].state;
    if (control->only && job_member_at(control->job, position) != control->only)
        return;
    if (state_in(state, STATES_WAITING) && !reaches(control, state))
        conclude(control, REFUSED_NOT_STARTED);
    else if (state_in(state, STATES_WAITING))
        conclude(control, handlers[control->command->action].on_waiting(control, position));
    else if (state_in(state, STATES_FINISHED))
        conclude(control, control_finished(control, position));
}

/* Walks whichever is shorter, the selection or the job. */
static void control_each_unstarted(struct control *control, const struct indices *selection)
{
    const struct indices *all = &control->job->indices;
    if (selection->range_count && indices_count(selection) < indices_count(all)) {
        for (uint32_t i = 0; i < indices_count(selection); i++) {
            uint32_t position = indices_position(all, indices_at(selection, i));
            if (position != NO_POSITION)
                control_unstarted(control, position);
        }
    } else {
        for (uint32_t position = 0; position < indices_count(all); position++)
            if (job_selects(control->job, selection, position))
                control_unstarted(control, position);
    }
    end_stretch(control);
}

static void control_runs(struct control *control, struct job *member,
                         const struct indices *selection)
{
    struct run *run;
    struct run *following;
    DL_FOREACH_SAFE2 (member->runs, run, following, job_next)
        if (job_selects(member, selection, run->position))
            conclude(control, reaches(control, run_shown_state(run))
                                  ? handlers[control->command->action].on_run(control, run)
                                  : REFUSED_STARTED);
}

enum refusal_code engine_control(struct engine *engine, struct job *job,
                                 const struct indices *selection, const struct command *command)
{
    struct control control = {engine, job, command, .refusal = REFUSED_NO_JOB};
    control_each_unstarted(&control, selection);
    EACH_MEMBER (member, job)
        control_runs(&control, member, selection);
    EACH_MEMBER (member, job)
        (command->action == ACTION_REQUEUE ? job_refile : job_refresh)(engine, member);
    return control.affected_any ? REFUSED_NOTHING : control.refusal;
}

void job_cancel(struct engine *engine, struct job *job, enum ending ending)
{
    struct control control = {engine, job, &(struct command){ACTION_KILL, .ending = ending},
                              .only = job};
    control_each_unstarted(&control, &(struct indices){0});
    job_refresh(engine, job);
}
