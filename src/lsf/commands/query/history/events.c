/* events.c - LSF's words for the events of a job's history. */
#include "client/signals.h"
#include "lsf/commands/query/details.h"
#include "lsf/runtime/words.h"
#include "wire/explain.h"

/* In a text, {a} is the actor, {o} the other job, {s} the signal and {n} its number. {c} is the
 * comment, and {:} is that after a colon, if there is one. A newline begins another sentence. */
static const struct wording {
    const char *text;
    const char *bare; /* For an event with no comment and no other job, if that differs. */
} wordings[EVENT_KINDS] = {
#define REQUEST(signal) "Signal <" signal "> requested by user or administrator <{a}>{:}"
    [EVENT_HELD] = {REQUEST("STOP") "\nSuspended by the user or administrator while pending"},
    [EVENT_RELEASED] = {REQUEST("CONT")},
    [EVENT_DISPATCHED] = {"Dispatched"},
    [EVENT_STARTED] = {"Starting"},
    [EVENT_PREEMPTED] = {"Suspended: Job was preempted by job <{o}>"},
    [EVENT_DISPLACED] = {"Displaced job <{o}>, which it preempted"},
    [EVENT_STOPPED] = {REQUEST("STOP") "\nSuspended by the user or administrator"},
    [EVENT_CONTINUED] = {REQUEST("CONT")},
    [EVENT_RESUMED] = {"Running: Job was resumed"},
    [EVENT_SIGNALLED] = {REQUEST("{s}")},
    [EVENT_KILLED] = {REQUEST("KILL")},
    [EVENT_REQUEUED] = {"Pending: Job has been requeued{:}"},
    [EVENT_FINISHED] = {"Done successfully"},
    [EVENT_EVICTED] = {"Terminating: Job was preempted by job <{o}>",
                       "Terminating: Job has to give up its resources"},
    [EVENT_WINDOW_CLOSED] = {"Suspended: The run windows of the queue are closed"},
    [EVENT_TASKS_RELEASED] = {"Some tasks released their resources"},
    [EVENT_PRIORITY_SET] =
        {"Parameters of Job are changed by <{a}>: Absolute priority changes to {c}",
         "Parameters of Job are changed by <{a}>: Absolute priority is cleared"},
    [EVENT_HOST_LOST] = {"Host <{c}> has failed"},
    [EVENT_OVERLOADED] = {"Suspended: Host load exceeded threshold: {c}",
                          "Suspended: STOP_COND is true with current host load"},
    [EVENT_SWITCHED] = {"Switched to Queue <{c}> by user or administrator <{a}>"},
    [EVENT_MODIFIED] = {"Parameters of Job are changed by <{a}>{:}"},
    [EVENT_MOVED] = {"Job moved to position {c} by user or administrator <{a}>"},
    [EVENT_FORCED] = {"Job is forced to run on <{c}> by user or administrator <{a}>",
                      "Job is forced to run by user or administrator <{a}>"},
    [EVENT_REQUEUE_ASKED] = {REQUEST("REQUEUE_PEND")},
    [EVENT_CHECKPOINT_ASKED] = {"Checkpoint requested by user or administrator <{a}>{:}"},
    [EVENT_MIGRATION_ASKED] =
        {"Migration requested by user or administrator <{a}>; Specified Hosts <{c}>",
         "Migration requested by user or administrator <{a}>"},
    [EVENT_POSTED] = {"External Message \"{c}\" was posted from \"{a}\" to message box {n}"},
    [EVENT_BARRED] = {"Holds are set to <{c}> by user or administrator <{a}>",
                      "Holds are released by user or administrator <{a}>"},
    [EVENT_REBALANCED] = {"Terminating: Job has to leave host <{c}> to rebalance the hosts"},
    [EVENT_FORWARDED] = {"Forwarded job to <{c}>"},
    [EVENT_ACCEPTED] = {"Accepted by the remote cluster as job {c}"},
    [EVENT_SUSPENDED_THERE] = {"Suspended in <{c}>"},
#undef REQUEST
};

static const char *filling(struct arena *arena, const Pb__Event *event, char letter)
{
    switch (letter) {
    case 'a':
        return event->actor;
    case 'o':
        return explain_element(arena, event->other);
    case 's':
        return signal_name(arena, event->signal);
    case 'n':
        return arena_printf(arena, "%d", event->signal);
    case 'c':
        return event->comment;
    default:
        return *event->comment ? arena_printf(arena, ": %s", event->comment) : "";
    }
}

static void add_worded(struct timeline *timeline, const Pb__Event *event)
{
    struct arena *arena = timeline->row->arena;
    const struct wording *wording = &wordings[event->kind];
    bool bare = wording->bare && !*event->comment && !event->other;
    struct strings sentences =
        text_split(arena, bare ? wording->bare : text_or(wording->text, "Other event{:}"), "\n");
    EACH (sentence, sentences.items, sentences.count) {
        struct buffer text = {0};
        for (const char *at = *sentence; *at; at += *at == '{' ? strlen("{a}") : 1)
            if (*at == '{')
                buffer_puts(&text, filling(arena, event, at[1]));
            else
                buffer_putc(&text, *at);
        timeline_add(timeline, event->time_ms, "%s;", buffer_finish(&text, arena));
    }
}

/* Only the last attempt's hosts and processes are known. */
static void add_event(struct timeline *timeline, const Pb__Event *event)
{
    const struct row *row = timeline->row;
    if (event->kind == EVENT_DISPATCHED && event->time_ms == row->element->dispatch_ms) {
        timeline_add(timeline, event->time_ms, "Dispatched %s, Effective RES_REQ <%s>;",
                     details_allocation(row), text_or(row_effective_requirement(row), ""));
    } else if (event->kind == EVENT_STARTED && event->time_ms == row->element->start_ms) {
        timeline_add(timeline, event->time_ms, "Starting (Pid %d);", row->status->pid);
        timeline_add(timeline, event->time_ms,
                     "Running with execution home <%s>, Execution CWD <%s>, Execution Pid <%d>;",
                     row->job->owner->home, row->status->directory, row->status->pid);
    } else if (event->kind == EVENT_FINISHED && event->state != STATE_DONE) {
        timeline_add(timeline, event->time_ms,
                     event->signal == NO_EXIT_CODE ? "Exited;" : "Exited with exit code %d;",
                     event->signal);
    } else {
        add_worded(timeline, event);
    }
}

/* An end that was followed by a requeue is only an event. The last is told from the record. */
struct timeline timeline_of_history(const struct row *row)
{
    struct timeline timeline = {row, true};
    struct row_events events = row_events(row);
    bool finished = state_in(row->state, STATES_FINISHED);
    const Pb__Event *last_end = NULL;
    EACH (event, events.items, finished ? events.count : 0)
        last_end = (*event)->kind == EVENT_FINISHED ? *event : last_end;
    timeline_add_submission(&timeline);
    EACH (event, events.items, events.count)
        if (*event != last_end)
            add_event(&timeline, *event);
    if (finished)
        timeline_add_ending(&timeline);
    return timeline;
}
