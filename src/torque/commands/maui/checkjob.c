/* checkjob.c - one job: what it asks for, where it stands, and what keeps it waiting. */
#include "model/reason.h"
#include "model/resource.h"
#include "torque/commands/maui/maui.h"
#include "torque/words.h"
#include "wire/explain.h"

#include <unistd.h>

struct check {
    struct pbs_session *session;
    const char *name;
    bool verbose;
    const Pb__Outlook *outlook;
    const Pb__Entry *entry;
    const Pb__Cohort *cohort;
    Pb__JobView *view;
};

static void print_credentials(const struct check *check, const struct row *row)
{
    char *const *credentials = check->cohort->credentials;
    printf("Creds:  user:%s  group:%s", credentials[CREDENTIAL_USER],
           credentials[CREDENTIAL_GROUP]);
    if (pbs_account(row->spec))
        printf("  account:%s", credentials[CREDENTIAL_PROJECT]);
    printf("  class:%s  qos:%s\n", credentials[CREDENTIAL_QUEUE],
           text_or(credentials[CREDENTIAL_SERVICE_CLASS], "DEFAULT"));
}

static void print_times(const struct check *check)
{
    const Pb__Entry *entry = check->entry;
    int64_t until_ms = entry->attempt ? entry->attempt->start_ms : check->outlook->now_ms;
    int64_t eligible_ms =
        text_equal(entry_state(entry), "Hold") ? 0 : MAX(until_ms - entry_eligible_ms(entry), 0);
    printf("WallTime: %s of %s\n", maui_duration(entry->attempt ? entry->attempt->ran_ms : 0).text,
           maui_duration(entry_walltime_ms(entry)).text);
    printf("SubmitTime: %s\n  (Time Queued  Total: %s  Eligible: %s)\n\n",
           maui_date(entry->submit_ms).text, maui_duration(until_ms - entry->submit_ms).text,
           maui_duration(eligible_ms).text);
    if (entry->attempt)
        printf("StartTime: %s\n", maui_date(entry->attempt->start_ms).text);
    printf("Total Tasks: %ld\n\n", entry->slots);
}

static struct short_text amount_of(const Pb__TaskGroup *group, enum builtin_resource resource)
{
    MESSAGE_EACH (amount, group, amounts)
        if (text_equal((*amount)->resource, RESOURCE_NAME(resource)) && (*amount)->quantity)
            return maui_size((*amount)->quantity);
    return (struct short_text){"0"};
}

static const char *features_of(struct arena *arena, const Pb__Request *request,
                               const Pb__TaskGroup *group)
{
    const char *const texts[] = {request->predicate_text, group->predicate_text};
    struct buffer features = {0};
    EACH (text, texts, ARRAY_LEN(texts))
        if (**text)
            buffer_printf(&features, "[%s]", pbs_plain(arena, *text));
    return text_or(buffer_finish(&features, arena), "[NONE]");
}

static void print_request(const struct check *check, const struct row *row)
{
    const Pb__Request *request = row_request(row);
    for (size_t i = 0; i < request->n_groups; i++) {
        const Pb__TaskGroup *group = request->groups[i];
        printf("Req[%zu]  TaskCount: %ld  Partition: %s\n", i, group->min_tasks,
               check->entry->attempt ? "DEFAULT" : "ALL");
        printf("Network: [NONE]  Memory >= %s  Disk >= %s  Swap >= %s\n",
               amount_of(group, RESOURCE_MEMORY).text, amount_of(group, RESOURCE_SCRATCH).text,
               amount_of(group, RESOURCE_SWAP).text);
        printf("Opsys: [NONE]  Arch: [NONE]  Features: %s\n\n",
               features_of(row->arena, request, group));
    }
    if (!check->entry->attempt || !check->outlook->n_bookings)
        return;
    puts("Allocated Nodes:");
    MESSAGE_EACH (share, check->outlook->bookings[0], hosts)
        printf("[%s:%ld]", (*share)->host, (*share)->slots);
    puts("\n");
}

static void print_standing(const struct check *check, const struct row *row)
{
    const Pb__Entry *entry = check->entry;
    struct row_events events = row_events(row);
    size_t starts = 0;
    EACH (event, events.items, events.count)
        starts += (*event)->kind == EVENT_DISPATCHED;
    printf(
        "IWD: %s  Executable:  %s\n",
        check->verbose ? pbs_plain(row->arena, text_or(row->spec->directory, "[NONE]")) : "[NONE]",
        check->verbose ? pbs_plain(row->arena, text_or(row->spec->command, "[NONE]")) : "[NONE]");
    printf("Bypass: %u  StartCount: %zu\nPartitionMask: [ALL]\n",
           entry->attempt ? 0 : check->outlook->prospect->bypasses, starts);
    if (entry->system_priority > 0)
        printf("SystemPriority: %.0f\n", entry->system_priority);
    if (row->job->rerunnable)
        puts("Flags:       RESTARTABLE");
    putchar('\n');
    if (entry->bars & BARS_PAUSING)
        printf("Holds:    %s%s%s\n", entry->bars & BAR_USER_PAUSE ? "User  " : "",
               entry->bars & BAR_SYSTEM_PAUSE ? "System  " : "",
               entry->bars & BAR_BATCH_PAUSE ? "Batch  " : "");
    MESSAGE_EACH (booking, check->outlook, bookings)
        printf("Reservation '%s' (%s  Duration: %s)\n", check->name,
               booking_span(row->arena, *booking, check->outlook->now_ms),
               booking_duration(*booking).text);
    printf("PE:  %.2f  StartPriority:  %.0f\n", check->outlook->prospect->processor_equivalent,
           entry_priority(entry));
}

static void print_obstacle(const struct check *check, struct arena *arena)
{
    const char *state = entry_state(check->entry);
    const char *why = entry_obstacle(arena, check->entry, check->cohort, check->name);
    if (text_ends(state, "Hold"))
        printf("job cannot run  (job has hold in place)\n  %s\n", why);
    else if (text_equal(state, "Deferred"))
        printf("job is deferred.  Reason:  RMFailure  (%s)\n", why);
    else
        printf("cannot select job %s for partition DEFAULT (%s\n)\n", check->name, why);
}

static void print_verdict(const struct check *check, const struct row *row)
{
    int64_t idle = check->outlook->prospect->idle_slots;
    int64_t needed = check->entry->slots;
    const Pb__Span *span = row->span;
    bool can_run = !span->n_reasons || span->reasons[0]->code == REASON_NEW;
    if (can_run)
        printf("job can run in partition DEFAULT (%ld procs available.  %ld procs required)\n",
               idle, needed);
    else if (idle < needed)
        printf(
            "job cannot run in partition DEFAULT (insufficient idle procs available: %ld < %ld)\n",
            idle, needed);
    else
        puts("job cannot run in partition DEFAULT (idle procs do not meet requirements)");
}

static void print_reasons(const struct row *row)
{
    MESSAGE_EACH (reason, row->span, reasons)
        if ((*reason)->code != REASON_NEW)
            printf("  %s\n", pbs_plain(row->arena, explain_reason_in_full(row->arena, *reason)));
}

static const char *rejection_word(const Pb__Reason *reason)
{
    static const char *const words[REASON_CODES] = {
        [REASON_HOST_NOT_IN_QUEUE] = "Class",
        [REASON_HOST_NOT_ASKED] = "HostList",
        [REASON_HOST_UNAVAILABLE] = "State",
        [REASON_HOST_CLOSED] = "State",
        [REASON_HOST_FAILING] = "State",
        [REASON_HOST_AILING] = "State",
        [REASON_HOST_UNSUITABLE] = "Features",
        [REASON_RESERVED] = "ReserveTime",
        [REASON_HOST_DRAINING] = "ReserveTime",
        [REASON_ADVANCE_RESERVED] = "ReserveTime",
        [REASON_HOST_OF_OTHER_USER] = "CPU",
        [REASON_HOST_NOT_EMPTY] = "CPU",
        [REASON_HOST_TAKEN] = "CPU",
        [REASON_PROCESSORS] = "CPU",
        [REASON_DEVICES] = "GRes",
    };
    static const char *const shortages[] = {[RESOURCE_SLOTS] = "CPU",
                                            [RESOURCE_MEMORY] = "Memory",
                                            [RESOURCE_SWAP] = "Swap",
                                            [RESOURCE_SCRATCH] = "Disk"};
    if (reason->code != REASON_SHORTAGE)
        return text_or(reason->code < REASON_CODES ? words[reason->code] : NULL, "Policy");
    for (size_t resource = 0; resource < ARRAY_LEN(shortages); resource++)
        if (text_equal(reason->subject, RESOURCE_NAME(resource)))
            return shortages[resource];
    return "GRes";
}

static void print_nodes(const Pb__Prospect *prospect, struct arena *arena)
{
    puts("\nDetailed Node Availability Information:\n");
    MESSAGE_EACH (each, prospect, verdicts) {
        const Pb__HostShare *verdict = *each;
        if (verdict->slots)
            printf("%-24s accepted : %ld tasks supported\n", verdict->host, verdict->slots);
        else if (!verdict->reason)
            printf("%-24s rejected : CPU\n", verdict->host);
        else
            printf("%-24s rejected : %s (%s)\n", verdict->host, rejection_word(verdict->reason),
                   pbs_plain(arena, explain_reason_in_full(arena, verdict->reason)));
    }
}

static void print_job(const struct row *row, void *context)
{
    const struct check *check = context;
    printf("\n\nchecking job %s\n\nState: %s\n", check->name, entry_state(check->entry));
    print_credentials(check, row);
    print_times(check);
    print_request(check, row);
    print_standing(check, row);
    if (check->entry->hindrance)
        print_obstacle(check, row->arena);
    else if (!check->entry->attempt)
        print_verdict(check, row);
    if (!check->entry->hindrance)
        print_reasons(row);
    if (check->verbose) {
        if (check->outlook->prospect->n_verdicts)
            print_nodes(check->outlook->prospect, row->arena);
        checkjob_print_use(row);
        checkjob_print_history(row);
        checkjob_print_environment(row);
    }
    putchar('\n');
}

static void keep_view(const Pb__JobView *view, void *context)
{
    struct check *check = context;
    struct arena *arena = &check->session->arena;
    check->view = message_copy(arena, &view->base);
}

static void forget_view(void *context)
{
    ((struct check *)context)->view = NULL;
}

static int fetch_view(struct check *check)
{
    struct arena *arena = &check->session->arena;
    const Pb__Entry *entry = check->entry;
    Pb__List list = PB__LIST__INIT;
    MESSAGE_PUSH(arena, &list, targets,
                 pbs_target_between(arena, entry->job, entry->first, entry->first));
    list.all_users = true;
    list.states = STATES_ALL;
    list.scope = PB__SCOPE__ALL_HISTORY;
    list.with_reasons = true;
    list.with_events = true;
    list.with_environment = check->verbose;
    int code =
        pbs_list(check->session, &list, &(struct pbs_listing){keep_view, forget_view, check});
    return code || check->view ? code
                               : maui_fail(check->session, "cannot locate job '%s'", check->name);
}

static int check_job(struct pbs_session *session, const char *operand)
{
    struct check check = {session, .verbose = pbs_option(session, 'v') != NULL};
    struct pbs_job job;
    if (!maui_find_job(session, operand, &job) ||
        !(check.outlook = maui_survey_job(session, &job, check.verbose)))
        return EXIT_FAILURE;
    if (!check.outlook->caller_observes && job.records[0]->owner->uid != geteuid())
        return maui_forbid(session);
    const Pb__PbsTerms *terms = job.records[0]->spec->pbs;
    check.entry = check.outlook->entries[0];
    check.cohort = check.outlook->cohorts[0];
    struct short_text name = maui_name(job.id, check.entry->first, terms ? terms->index_shift : 0);
    check.name = name.text;
    int code = fetch_view(&check);
    if (!code)
        rows_visit(check.view, print_job, &check);
    return code;
}

static int run(struct pbs_session *session)
{
    int code = session->line.operands.count ? 0 : pbs_usage(session, "no job specified");
    EACH (operand, session->line.operands.items, session->line.operands.count)
        code |= check_job(session, *operand);
    return code;
}

const struct pbs_command checkjob_command = {"checkjob", "v", "[-v] job_id ...", run, true};
