/* streams.c - the console of an interactive job, and the tasks that commands start in a job.
 * A task is a child of the supervisor, and so is measured, stopped and ended with all the rest. */
#include "base/os/clock.h"
#include "base/units.h"
#include "node/conduct/conduct.h"
#include "wire/convert.h"
#include "wire/frame.h"

#include <signal.h>
#include <unistd.h>

/* Long enough for a controller to be restarted by hand. */
#define CONSOLE_PATIENCE_MS (10 * MINUTE_MS)

enum {
    LAST_WORDS_MS = 2000, /* For the output of a job that has been killed. */
};

static bool is_interactive(const struct supervisor *supervisor)
{
    return supervisor->job.lsf.launch->job->spec->console != PB__JOB_SPEC__CONSOLE__BATCH &&
           !supervisor->hosts_only_tasks;
}

void streams_prepare(struct supervisor *supervisor)
{
    supervisor->warden.lacks_console = is_interactive(supervisor);
    supervisor->detached_ms = clock_steady_ms();
}

static void end_for_want_of_console(struct supervisor *supervisor, const char *why)
{
    if (supervisor->warden.order.wish != WISH_END && !supervisor->warden.all_gone)
        supervisor->status.note = field_text(why);
    struct warden_order order = {WISH_END, ENDING_OWNER,
                                 .kill_interval_ms = supervisor->warden.order.kill_interval_ms};
    warden_take_order(&supervisor->warden, order);
}

static void detach(struct supervisor *supervisor, struct conduit *conduit)
{
    if (conduit->stream && conduit == supervisor->console)
        supervisor->detached_ms = clock_steady_ms();
    conduit->stream = 0;
}

void streams_detach_all(struct supervisor *supervisor)
{
    VEC_EACH (conduit, supervisor->conduits)
        detach(supervisor, *conduit);
}

static void abandon(struct supervisor *supervisor, struct conduit *conduit)
{
    if (conduit == supervisor->console)
        end_for_want_of_console(supervisor, "the command that submitted it has gone");
    else
        signals_pass_to_group(supervisor, conduit->process, SIGTERM);
    conduit_abandon(conduit);
}

static struct conduit *find_asked(const struct supervisor *supervisor, const Pb__Attach *attach)
{
    if (attach->purpose == PB__ATTACH__PURPOSE__CONSOLE)
        return supervisor->console;
    VEC_EACH (conduit, supervisor->conduits)
        if (*conduit != supervisor->console && (*conduit)->attach->task->id == attach->task->id)
            return *conduit;
    return NULL;
}

static struct conduit *add_asked(struct supervisor *supervisor, const Pb__Attach *attach)
{
    const struct warden *warden = &supervisor->warden;
    bool is_console = attach->purpose == PB__ATTACH__PURPOSE__CONSOLE;
    if (attach->attempt || warden_is_ending(warden) || (is_console && !warden->lacks_console))
        return NULL;
    struct conduit *conduit =
        conduit_create(attach, is_console && supervisor->job.lsf.launch->job->spec->console ==
                                                 PB__JOB_SPEC__CONSOLE__TERMINAL);
    VEC_PUSH(supervisor->conduits, conduit);
    if (is_console) {
        supervisor->console = conduit;
        supervisor->warden.lacks_console = false;
    }
    return conduit;
}

static void open_stream(struct supervisor *supervisor, const struct frame *frame)
{
    struct arena arena = {0};
    const Pb__Open *open = MESSAGE_UNPACK(&arena, open, frame->body);
    struct conduit *conduit = open ? find_asked(supervisor, open->attach) : NULL;
    if (open && !conduit)
        conduit = add_asked(supervisor, open->attach);
    Pb__Reply reply = PB__REPLY__INIT;
    if (conduit && !conduit->abandoned) {
        conduit->stream = frame->stream;
        tether_reconnect(&conduit->tether);
        reply.attached = supervisor->status.attempt;
    } else {
        reply.refusal = refusal_to_wire(&arena, (struct refusal){REFUSED_FINISHED});
    }
    contact_send(supervisor,
                 &(struct frame){FRAME_REPLY, frame->stream, message_pack(&arena, &reply.base)});
    arena_free(&arena);
}

void streams_hear(struct supervisor *supervisor, const struct frame *frame)
{
    if (frame->kind == FRAME_OPEN) {
        open_stream(supervisor, frame);
        return;
    }
    VEC_EACH (each, supervisor->conduits) {
        struct conduit *conduit = *each;
        int signal = 0;
        if (conduit->stream != frame->stream)
            continue;
        if (frame->kind == FRAME_PAUSE) {
            detach(supervisor, conduit);
        } else if (frame->kind != FRAME_DATA || !conduit_hear(conduit, frame->body, &signal)) {
            contact_send(supervisor, &(struct frame){FRAME_CLOSE, frame->stream});
            abandon(supervisor, conduit);
        } else if (signal) {
            signals_pass_to_group(supervisor, conduit->process, signal);
        }
    }
}

void streams_note_exit(struct supervisor *supervisor, pid_t process, int exit_code)
{
    VEC_EACH (each, supervisor->conduits) {
        struct conduit *conduit = *each;
        if (conduit->process != process)
            continue;
        conduit->process = 0;
        conduit->exit_code = exit_code;
        /* The console serves the whole job, and not only its first process. */
        conduit->exited = conduit != supervisor->console;
    }
}

static void fail_task(struct conduit *conduit, const char *why, int exit_code)
{
    char *line = arena_printf(&conduit->arena, "sluice: %s\n", why);
    tether_queue(&conduit->tether, (Pb__Parcel){.kind = PB__PARCEL__KIND__ERRORS,
                                                .data = {strlen(line), (uint8_t *)line}});
    conduit->begun = true;
    conduit->exited = true;
    conduit->exit_code = exit_code;
}

/* While the job is suspended, or this host is being prepared for it, a new task waits. */
static void start_task(struct supervisor *supervisor, struct conduit *conduit)
{
    const struct warden *warden = &supervisor->warden;
    bool unprepared = supervisor->hosts_only_tasks && preparation_is_under_way(supervisor);
    int failure = supervisor->conduct.preparation.failure;
    struct error err;
    if (warden_is_ending(warden))
        fail_task(conduit, "the job is ending", EXIT_CANNOT_RUN);
    else if (display_is_task(conduit))
        display_accept(supervisor, conduit);
    else if (unprepared && failure)
        fail_task(
            conduit,
            arena_printf(&conduit->arena, "%s has failed", preparation_hook(supervisor)->name),
            failure);
    else if (!unprepared && warden_lets_run(warden) &&
             !children_start_task(supervisor, conduit, &err))
        fail_task(conduit, err.text, EXIT_CANNOT_RUN);
}

static void advance(struct supervisor *supervisor, struct conduit *conduit)
{
    if (!conduit->begun && !conduit->abandoned && conduit != supervisor->console)
        start_task(supervisor, conduit);
    conduit_pump(conduit, supervisor->warden.all_gone);
    if (conduit_is_spent(conduit)) {
        /* The job may end as soon as it hears of this, and its account must be whole by then. */
        if (supervisor->hosts_only_tasks && !supervisor->warden.all_gone) {
            supervisor_measure(supervisor);
            contact_report(supervisor);
        }
        conduit_conclude(conduit);
    }
    if (conduit->stream && !tether_send(&conduit->tether, supervisor->node, conduit->stream))
        contact_drop(supervisor);
}

int64_t streams_advance(struct supervisor *supervisor)
{
    for (size_t i = supervisor->conduits.count; i-- > 0;) {
        struct conduit *conduit = supervisor->conduits.items[i];
        advance(supervisor, conduit);
        if (conduit == supervisor->console || !conduit_is_over(conduit))
            continue;
        VEC_REMOVE(supervisor->conduits, i);
        conduit_destroy(conduit);
    }
    if (!supervisor->warden.lacks_console)
        return NEVER_MS;
    int64_t limit_ms = supervisor->detached_ms + CONSOLE_PATIENCE_MS;
    if (clock_steady_ms() >= limit_ms)
        end_for_want_of_console(supervisor, "the command that submitted it never came for it");
    return limit_ms;
}

int64_t streams_linger_until_ms(struct supervisor *supervisor, int64_t ended_ms)
{
    struct conduit *console = supervisor->console;
    if (!console || conduit_is_over(console))
        return 0;
    console->exited = true;
    advance(supervisor, console);
    /* The exit code reaches the command through the controller too. */
    bool only_exit_is_left = console->concluded && console->tether.kept.count == 1;
    if (supervisor->warden.order.wish == WISH_END || only_exit_is_left)
        return ended_ms + LAST_WORDS_MS;
    return (console->stream ? ended_ms : supervisor->detached_ms) + CONSOLE_PATIENCE_MS;
}
