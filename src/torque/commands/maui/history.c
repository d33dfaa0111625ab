/* history.c - what checkjob -v adds: a job's use, its history and its environment. */
#include "torque/commands/maui/maui.h"
#include "torque/words.h"

static const char *const event_words[EVENT_KINDS] = {
    [EVENT_HELD] = "held",
    [EVENT_RELEASED] = "released",
    [EVENT_DISPATCHED] = "given its nodes",
    [EVENT_STARTED] = "started",
    [EVENT_PREEMPTED] = "suspended for",
    [EVENT_DISPLACED] = "preempted",
    [EVENT_STOPPED] = "suspended",
    [EVENT_CONTINUED] = "allowed to resume",
    [EVENT_RESUMED] = "resumed",
    [EVENT_SIGNALLED] = "signalled",
    [EVENT_KILLED] = "cancelled",
    [EVENT_REQUEUED] = "requeued",
    [EVENT_FINISHED] = "ended",
    [EVENT_EVICTED] = "told to make way",
    [EVENT_WINDOW_CLOSED] = "suspended by its class's run window",
    [EVENT_TASKS_RELEASED] = "gave up some tasks",
    [EVENT_PRIORITY_SET] = "priority adjusted",
    [EVENT_HOST_LOST] = "lost a node",
    [EVENT_OVERLOADED] = "suspended for load",
    [EVENT_SWITCHED] = "moved to another class",
    [EVENT_MODIFIED] = "modified",
    [EVENT_MOVED] = "reordered",
    [EVENT_FORCED] = "forced to run",
    [EVENT_REQUEUE_ASKED] = "rerun requested",
    [EVENT_CHECKPOINT_ASKED] = "checkpoint requested",
    [EVENT_MIGRATION_ASKED] = "migration requested",
    [EVENT_POSTED] = "message posted",
    [EVENT_BARRED] = "holds adjusted",
    [EVENT_FORWARDED] = "forwarded to another cluster",
    [EVENT_ACCEPTED] = "accepted by that cluster",
    [EVENT_SUSPENDED_THERE] = "suspended by that cluster",
    [EVENT_REBALANCED] = "told to leave its node, for rebalancing",
};

void checkjob_print_use(const struct row *row)
{
    const Pb__Usage *usage = row->usage;
    if (state_in(row->state, STATES_STARTED))
        printf("\nUtilized Resources:  CPUTIME: %s  MEM: %s  MAXMEM: %s  VMEM: %s\n",
               maui_duration(usage->cpu_ms).text, maui_size(usage->memory_bytes).text,
               maui_size(usage->max_memory_bytes).text, maui_size(usage->virtual_bytes).text);
}

static void print_event(struct arena *arena, const Pb__Event *event)
{
    printf("  %s  %s", maui_date(event->time_ms).text,
           text_or(event->kind < EVENT_KINDS ? event_words[event->kind] : NULL, "changed"));
    if (event->other)
        printf("%s job %lu", event->kind == EVENT_EVICTED ? " for" : "", event->other->job);
    if (*event->actor)
        printf(" by %s", pbs_plain(arena, event->actor));
    if (*event->comment)
        printf(": %s", pbs_plain(arena, event->comment));
    putchar('\n');
}

void checkjob_print_history(const struct row *row)
{
    struct row_events events = row_events(row);
    printf("\nHistory:\n  %s  submitted from %s\n", maui_date(row->job->submit_ms).text,
           pbs_plain(row->arena, row->job->submit_host));
    EACH (event, events.items, events.count)
        print_event(row->arena, *event);
}

void checkjob_print_environment(const struct row *row)
{
    if (!row->view->reveals_payloads) {
        puts("\nEnvironment:  only for the job's owner and administrators");
        return;
    }
    struct strings variables =
        pbs_variables(row->arena, row->job, bytes_of(row->view->environment));
    puts("\nEnvironment:");
    EACH (variable, variables.items, variables.count)
        printf("  %s\n", pbs_plain(row->arena, *variable));
}
