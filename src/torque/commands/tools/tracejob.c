/* tracejob.c - a job's history from the store, as the lines that Torque's logs would have of it. */
#include "base/os/clock.h"
#include "base/units.h"
#include "client/signals.h"
#include "torque/accounting/record.h"
#include "torque/commands/commands.h"
#include "torque/commands/query/job_sheet.h"
#include "torque/commands/query/walk.h"
#include "torque/words.h"

#include <ctype.h>
#include <stdio.h>

enum {
    MOST_DAYS = 100000
};

struct trace {
    struct pbs_session *session;
    int64_t since_ms;
    const struct row *row;
    bool row_has_lines;
    bool has_lines;
};

/* The actor, the other job and the comment follow the text, where the event has them. */
static const struct {
    char log;
    const char *text;
} wordings[EVENT_KINDS] = {
    [EVENT_HELD] = {'S', "Job held"},
    [EVENT_RELEASED] = {'S', "Job released"},
    [EVENT_DISPATCHED] = {'L', "Job Run"},
    [EVENT_STARTED] = {'M', "Job started"},
    [EVENT_PREEMPTED] = {'L', "Job suspended"},
    [EVENT_DISPLACED] = {'L', "Job preempted"},
    [EVENT_STOPPED] = {'S', "Job suspended"},
    [EVENT_CONTINUED] = {'S', "Job may resume"},
    [EVENT_RESUMED] = {'L', "Job resumed"},
    [EVENT_SIGNALLED] = {'S', "Job signalled"},
    [EVENT_KILLED] = {'S', "Job deleted"},
    [EVENT_REQUEUED] = {'S', "Job requeued"},
    [EVENT_FINISHED] = {'S', "Job ended"},
    [EVENT_EVICTED] = {'L', "Job told to give up its nodes"},
    [EVENT_WINDOW_CLOSED] = {'L', "Job suspended, since its queue's run window closed"},
    [EVENT_TASKS_RELEASED] = {'S', "Job gave up some of its cores"},
    [EVENT_PRIORITY_SET] = {'L', "Job priority set"},
    [EVENT_HOST_LOST] = {'S', "Node lost"},
    [EVENT_OVERLOADED] = {'L', "Job suspended for load"},
    [EVENT_SWITCHED] = {'S', "Job moved"},
    [EVENT_MODIFIED] = {'S', "Job Modified"},
    [EVENT_MOVED] = {'S', "Job reordered"},
    [EVENT_FORCED] = {'S', "Job forced to run"},
    [EVENT_REQUEUE_ASKED] = {'S', "Job to be rerun"},
    [EVENT_CHECKPOINT_ASKED] = {'S', "Job to be checkpointed"},
    [EVENT_MIGRATION_ASKED] = {'S', "Job to be migrated"},
    [EVENT_POSTED] = {'S', "Message posted"},
    [EVENT_BARRED] = {'S', "Holds set"},
    [EVENT_FORWARDED] = {'S', "Job forwarded to another cluster"},
    [EVENT_ACCEPTED] = {'S', "Job accepted by that cluster"},
    [EVENT_SUSPENDED_THERE] = {'S', "Job suspended by that cluster"},
    [EVENT_REBALANCED] = {'L', "Job told to leave its node, for rebalancing"},
};

/* An option of a log's own letter leaves it out. */
static void print_line(struct trace *trace, int64_t time_ms, char log, const char *message)
{
    const struct row *row = trace->row;
    if (time_ms < trace->since_ms || pbs_option(trace->session, (char)tolower((unsigned char)log)))
        return;
    if (!trace->row_has_lines)
        printf("\nJob: %s\n\n",
               pbs_job_id(row->arena, row->job, row->index, trace->session->server->suffix));
    trace->row_has_lines = trace->has_lines = true;
    printf("%-20s %-5c%s\n", units_format_time(row->arena, RECORD_TIME_LAYOUT, time_ms), log,
           pbs_plain(row->arena, message));
}

static void print_record(struct trace *trace, enum record_type type, int64_t time_ms,
                         const char *subject)
{
    const struct row *row = trace->row;
    struct pbs_record record = {.type = type,
                                .time_ms = time_ms,
                                .job = row->job,
                                .index = row->index,
                                .element = row->element,
                                .eligible_ms = row->view->wait_from_ms,
                                .subject = subject};
    print_line(trace, time_ms, 'A', pbs_record_message(row->arena, &record));
}

/* Of a job from bsub that has been moved, the first queue is no longer known. */
static void print_submission(struct trace *trace, struct row_events events)
{
    const Pb__JobRecord *job = trace->row->job;
    const Pb__PbsTerms *terms = job->spec->pbs;
    struct arena *arena = trace->row->arena;
    bool has_moved = false;
    EACH (event, events.items, events.count)
        has_moved |= (*event)->kind == EVENT_SWITCHED;
    print_line(trace, job->submit_ms, 'S',
               arena_printf(arena, "Job Queued at request of %s@%s, job name = %s",
                            job->owner->user, job->submit_host,
                            pbs_job_name(arena, job->spec, trace->row->index)));
    if (terms && terms->n_route) {
        MESSAGE_EACH (queue, terms, route)
            print_record(trace, RECORD_QUEUED, job->submit_ms, *queue);
    } else if (!has_moved) {
        print_record(trace, RECORD_QUEUED, job->submit_ms, job->queue);
    }
}

/* Only the last run's nodes and status are known. */
static bool is_of_last_run(const struct row *row, const Pb__Event *event)
{
    return row->element->dispatch_ms && event->time_ms >= row->element->dispatch_ms;
}

static const char *detail_of(const struct row *row, const Pb__Event *event)
{
    struct arena *arena = row->arena;
    if (event->other)
        return arena_printf(arena, " %sjob %lu", event->kind == EVENT_DISPLACED ? "" : "for ",
                            event->other->job);
    if (event->kind == EVENT_SIGNALLED)
        return arena_printf(arena, " with %s", signal_name(arena, event->signal));
    if (event->kind == EVENT_BARRED && !*event->comment)
        return " to none";
    if (event->kind == EVENT_DISPATCHED && is_of_last_run(row, event) && job_exec_host(row))
        return arena_printf(arena, " on %s", job_exec_host(row));
    return "";
}

static void print_event(struct trace *trace, const Pb__Event *event)
{
    const struct row *row = trace->row;
    const char *text = wordings[event->kind].text;
    print_line(trace, event->time_ms, (char)(text ? wordings[event->kind].log : 'S'),
               arena_printf(row->arena, "%s%s%s%s%s%s", text_or(text, "Job changed"),
                            detail_of(row, event), *event->actor ? " at request of " : "",
                            event->actor, *event->comment ? ": " : "", event->comment));
    if (event->kind == EVENT_SWITCHED)
        print_record(trace, RECORD_QUEUED, event->time_ms, event->comment);
    else if (event->kind == EVENT_KILLED && *event->actor)
        print_record(trace, RECORD_DELETED, event->time_ms,
                     arena_printf(row->arena, "%s@%s", event->actor, trace->session->server->name));
    else if (event->kind == EVENT_REQUEUED)
        print_record(trace, RECORD_RERUN, event->time_ms, NULL);
    else if (event->kind == EVENT_STARTED && is_of_last_run(row, event))
        print_record(trace, RECORD_STARTED, event->time_ms, NULL);
}

static void print_end(struct trace *trace)
{
    const struct row *row = trace->row;
    struct pairs used = pbs_resources_used(row->arena, row->element->status);
    struct buffer text = {0};
    buffer_printf(&text, "Exit_status=%d", pbs_exit_status(row->element));
    EACH (pair, used.items, used.count)
        buffer_printf(&text, " resources_used.%s=%s", (*pair)->name, (*pair)->value);
    print_line(trace, row->element->end_ms, 'S', buffer_finish(&text, row->arena));
    print_record(trace, RECORD_ENDED, row->element->end_ms, NULL);
}

static void print_job(const struct row *row, void *context)
{
    struct trace *trace = context;
    struct row_events events = row_events(row);
    trace->row = row;
    trace->row_has_lines = false;
    print_submission(trace, events);
    EACH (event, events.items, events.count)
        print_event(trace, *event);
    bool has_ended = state_in(row->state, STATES_FINISHED);
    if (has_ended && pbs_ending_is_abort(row->element->ending))
        print_record(trace, RECORD_ABORTED, row->element->end_ms, NULL);
    if (has_ended && row->element->attempt)
        print_end(trace);
}

static int trace_job(struct pbs_session *session, char *id, int64_t days)
{
    struct trace trace = {session, clock_wall_ms() - days * DAY_MS};
    struct job_walk walk = {session,          {.with_events = true},     .of_members = true,
                            .recalls = true,  .overlooks_unknown = true, .visit = print_job,
                            .context = &trace};
    if (!isdigit((unsigned char)*id))
        return pbs_usage(session, "illegally formed job identifier: %s", id);
    int code = walk_jobs(&walk, (struct strings){&id, 1});
    if (code || trace.has_lines)
        return code;
    if (!pbs_option(session, 'q'))
        complain("tracejob: Couldn't find Job Id %s in logs of past %ld day%s", id, days,
                 days == 1 ? "" : "s");
    return EXIT_FAILURE;
}

static int run(struct pbs_session *session)
{
    struct strings operands = session->line.operands;
    int64_t days;
    if (pbs_option(session, 'p'))
        return pbs_usage(session, "-p is not supported: the history comes from the server");
    const char *given = pbs_option(session, 'n');
    if (!text_to_integer(given ? given : "1", 1, MOST_DAYS, &days))
        return pbs_usage(session, "illegal -n value: it takes 1 to %d days", MOST_DAYS);
    int result = operands.count ? 0 : pbs_usage(session, "no job identifier specified");
    EACH (operand, operands.items, operands.count) {
        int code = trace_job(session, *operand, days);
        result = code ? code : result;
    }
    return result;
}

const struct pbs_command tracejob_command = {"tracejob", "almn:p:qs",
                                             "[-n days] [-q] [-a] [-s] [-l] [-m] job ...", run};
