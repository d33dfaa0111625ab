/* showq.c - the active, idle and blocked jobs. */
#include "torque/commands/maui/maui.h"

#define LEAST_EXPANDED_MS (2 * MINUTE_MS)

static double percent(int64_t part, int64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static struct short_text time_left(const Pb__Entry *entry)
{
    return maui_duration(entry_walltime_ms(entry) - entry->attempt->ran_ms / SECOND_MS * SECOND_MS);
}

static double expansion(const Pb__Entry *entry, int64_t until_ms)
{
    int64_t walltime_ms = entry_walltime_ms(entry);
    return (double)(MAX(until_ms - entry_eligible_ms(entry), 0) + walltime_ms) /
           (double)MAX(walltime_ms, LEAST_EXPANDED_MS);
}

static void print_plain(const struct line *line)
{
    const Pb__Entry *entry = line->entry;
    printf("%-18s %8s %10s %5ld %11s  %19s\n", line->name, line->credentials[CREDENTIAL_USER],
           entry_state(entry), entry->slots,
           entry->attempt ? time_left(entry).text : maui_duration(entry_walltime_ms(entry)).text,
           maui_date(entry->attempt ? entry->attempt->start_ms : entry->submit_ms).text);
}

static void print_section(const struct roll *roll, enum section section, const char *title)
{
    bool is_active = section == SECTION_ACTIVE;
    printf("%s\n%-18s %8s %10s %5s %11s %20s\n\n", title, "JOBNAME", "USERNAME", "STATE", "PROC",
           is_active ? "REMAINING" : "WCLIMIT", is_active ? "STARTTIME" : "QUEUETIME");
    roll_visit(roll, section, print_plain, NULL);
}

static void show_all(const struct roll *roll)
{
    const Pb__Outlook *outlook = roll->outlook;
    const int64_t *counts = roll->counts;
    print_section(roll, SECTION_ACTIVE, "ACTIVE JOBS--------------------");
    printf("\n%6ld Active Job%c    %4ld of %4ld Processors Active (%.2f%%)\n",
           counts[SECTION_ACTIVE], counts[SECTION_ACTIVE] == 1 ? ' ' : 's', outlook->busy_slots,
           outlook->slots, percent(outlook->busy_slots, outlook->slots));
    if (outlook->hosts != outlook->slots)
        printf("%21s %4u of %4u Nodes Active      (%.2f%%)\n", "", outlook->busy_hosts,
               outlook->hosts, percent(outlook->busy_hosts, outlook->hosts));
    print_section(roll, SECTION_IDLE, "\nIDLE JOBS----------------------");
    printf("\n%ld Idle Job%c\n", counts[SECTION_IDLE], counts[SECTION_IDLE] == 1 ? ' ' : 's');
    print_section(roll, SECTION_BLOCKED, "\nBLOCKED JOBS----------------");
    printf("\nTotal Jobs: %ld   Active Jobs: %ld   Idle Jobs: %ld   Blocked Jobs: %ld\n",
           counts[SECTION_ACTIVE] + counts[SECTION_IDLE] + counts[SECTION_BLOCKED],
           counts[SECTION_ACTIVE], counts[SECTION_IDLE], counts[SECTION_BLOCKED]);
}

static const char *qos_of(const struct line *line)
{
    return text_or(line->credentials[CREDENTIAL_SERVICE_CLASS], "-");
}

static void print_running(const struct line *line)
{
    const Pb__Entry *entry = line->entry;
    const Pb__Attempt *attempt = entry->attempt;
    const char *efficiency =
        attempt->ran_ms >= SECOND_MS
            ? arena_printf(line->arena, "%.2f",
                           percent(attempt->cpu_ms / MAX(entry->slots, 1), attempt->ran_ms))
            : "------";
    printf("%18s%c %c %3s %6s %8.1f %2.2s %9s %8s %8s %5ld %11s  %19s\n", line->name,
           attempt->backfilled ? '+' : ' ', *entry_state(entry), "DEF", efficiency,
           expansion(entry, attempt->start_ms), qos_of(line), line->credentials[CREDENTIAL_USER],
           line->credentials[CREDENTIAL_GROUP], attempt->host, entry->slots, time_left(entry).text,
           maui_date(attempt->start_ms).text);
}

static void show_running(const struct roll *roll)
{
    const Pb__Outlook *outlook = roll->outlook;
    printf("%18s  %1s %3s %6s %8s %2s %9s %8s %8s %5s %11s  %19s\n\n", "JobName", "S", "Par",
           "Effic", "XFactor", "Q", "User", "Group", "MHost", "Procs", "Remaining", "StartTime");
    roll_visit(roll, SECTION_ACTIVE, print_running, NULL);
    printf("\n%3ld Jobs   %5ld of %5ld Processors Active (%.2f%%)\n", roll->counts[SECTION_ACTIVE],
           outlook->busy_slots, outlook->slots, percent(outlook->busy_slots, outlook->slots));
}

static void print_idle(const struct line *line)
{
    const Pb__Entry *entry = line->entry;
    double *backlog_hours = line->context;
    *backlog_hours += (double)entry->slots * (double)entry_walltime_ms(entry) / HOUR_MS;
    printf("%18s%c%11.0f %8.1f %2.2s %9s %8s %6ld%12s %9s %20s\n", line->name,
           entry->planned ? '*' : ' ', entry_priority(entry), expansion(entry, line->now_ms),
           qos_of(line), line->credentials[CREDENTIAL_USER], line->credentials[CREDENTIAL_GROUP],
           entry->slots, maui_duration(entry_walltime_ms(entry)).text,
           line->credentials[CREDENTIAL_QUEUE], maui_date(entry_eligible_ms(entry)).text);
}

static void show_idle(const struct roll *roll)
{
    double backlog_hours = 0;
    printf("%18s %11s %8s %2s %9s %8s %6s %11s %9s %20s\n\n", "JobName", "Priority", "XFactor", "Q",
           "User", "Group", "Procs", "WCLimit", "Class", "SystemQueueTime");
    roll_visit(roll, SECTION_IDLE, print_idle, &backlog_hours);
    printf("\nJobs: %ld  Total Backlog:  %.2f ProcHours  (%.2f Hours)\n",
           roll->counts[SECTION_IDLE], backlog_hours,
           backlog_hours / (double)MAX(roll->outlook->slots, 1));
}

static void print_blocked(const struct line *line)
{
    printf("%18s %9s %s\n", line->name, line->credentials[CREDENTIAL_USER],
           entry_obstacle(line->arena, line->entry, line->cohort, line->name));
}

static void show_blocked(const struct roll *roll)
{
    printf("%18s %9s %20s\n\n", "JobName", "User", "Reason");
    roll_visit(roll, SECTION_BLOCKED, print_blocked, NULL);
}

static const struct layout {
    char letter;
    unsigned states;
    void (*show)(const struct roll *roll);
} layouts[] = {
    {'\0', STATES_UNFINISHED, show_all},
    {'r', STATES_STARTED, show_running},
    {'i', STATE_BIT(STATE_PENDING), show_idle},
    {'b', STATES_WAITING, show_blocked},
};

static int run(struct pbs_session *session)
{
    const struct layout *chosen = layouts;
    struct roll roll;
    if (pbs_given(session, "rib") > 1)
        return pbs_usage(session, "only one of -r, -i and -b may be given");
    EACH (layout, layouts, ARRAY_LEN(layouts))
        chosen = pbs_option(session, layout->letter) ? layout : chosen;
    if (!maui_check_no_operands(session) ||
        !maui_check_partition(session, pbs_option(session, 'p')))
        return EXIT_FAILURE;
    bool fetched = roll_fetch(&roll, session,
                              (Pb__Survey){.states = chosen->states,
                                           .user = field_text(pbs_option(session, 'u')),
                                           .with_obstacles = chosen->show == show_blocked});
    if (fetched)
        chosen->show(&roll);
    roll_free(&roll);
    return !fetched;
}

const struct pbs_command showq_command = {
    "showq", "bip:ru:", "[-r | -i | -b] [-u user] [-p partition]", run, true};
