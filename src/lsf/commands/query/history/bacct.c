/* bacct.c - what finished jobs have used, one by one and in all. */
#include "base/units.h"
#include "lsf/commands/commands.h"
#include "lsf/commands/query/details.h"
#include "lsf/commands/query/fields.h"
#include "lsf/commands/query/history/interval.h"
#include "lsf/commands/query/history/logfile.h"
#include "lsf/runtime/words.h"

#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

enum figure {
    FIGURE_CPU,
    FIGURE_WAIT,
    FIGURE_TURNAROUND,
    FIGURE_HOG, /* CPU time over turnaround time. */
    FIGURE_RUN,
    FIGURES,
};

struct spread_of {
    double total;
    double most;
    double least;
};

struct totals {
    int64_t jobs[JOB_STATES];
    int64_t count;
    struct spread_of figures[FIGURES];
    int64_t first_submit_ms;
    int64_t last_end_ms;
};

struct bacct {
    struct query query;
    struct time_filter filter;
    struct strings projects; /* Each is empty for all. */
    struct strings licence_projects;
    struct strings reservations;
    struct buffer text;
    struct totals totals;
};

/* In whole seconds where LSF has only those. */
static void measure(const struct row *row, double figures[FIGURES])
{
    int64_t turnaround_ms = MAX(row->element->end_ms - row->job->submit_ms, 0);
    const int64_t whole[FIGURES] = {[FIGURE_WAIT] = row_waited_ms(row, 0) / SECOND_MS,
                                    [FIGURE_TURNAROUND] = turnaround_ms / SECOND_MS,
                                    [FIGURE_RUN] = row_run_ms(row, 0) / SECOND_MS};
    for (enum figure figure = 0; figure < FIGURES; figure++)
        figures[figure] = (double)whole[figure];
    figures[FIGURE_CPU] = (double)row->usage->cpu_ms / SECOND_MS;
    figures[FIGURE_HOG] = turnaround_ms ? (double)row->usage->cpu_ms / (double)turnaround_ms : 0;
}

static void add_to_totals(struct totals *totals, const struct row *row, const double *figures)
{
    bool first = !totals->count++;
    totals->jobs[row->state]++;
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        struct spread_of *spread = &totals->figures[figure];
        spread->total += figures[figure];
        spread->most = MAX(spread->most, figures[figure]);
        spread->least = first ? figures[figure] : MIN(spread->least, figures[figure]);
    }
    if (first || row->job->submit_ms < totals->first_submit_ms)
        totals->first_submit_ms = row->job->submit_ms;
    totals->last_end_ms = MAX(totals->last_end_ms, row->element->end_ms);
}

static struct timeline timeline_of(const struct row *row)
{
    const Pb__Element *element = row->element;
    struct host_slots hosts = row_hosts(row);
    const char *reason = row->state == STATE_DONE ? NULL : lsf_ending_text(element->ending);
    struct timeline timeline = {row};
    timeline_add_submission(&timeline);
    if (hosts.count)
        timeline_add(&timeline, element->dispatch_ms, "%s to <%s>;",
                     row->index ? arena_printf(row->arena, "[%u] dispatched", row->index)
                                : "Dispatched",
                     lsf_join_hosts(row->arena, hosts, "> <", false));
    timeline_add(&timeline, element->end_ms, "Completed <%s>%s%s.",
                 row->state == STATE_DONE ? "done" : "exit", reason ? "; " : "",
                 text_or(reason, ""));
    return timeline;
}

static const char *megabytes(const struct row *row, int64_t bytes)
{
    return arena_printf(row->arena, "%ldM", (bytes + MIB - 1) / MIB);
}

/* Clients read the table from the last two lines before the dashes. */
static void put_details(struct bacct *bacct, const struct row *row, const double *figures)
{
    struct page page = {&bacct->text, row, !option_given(&bacct->query.session->line, "UF")};
    struct timeline timeline = timeline_of(row);
    page_open(&page, &timeline);
    page_exceptions(&page);
    buffer_printf(page.out,
                  "\nAccounting information about this job:\n"
                  "     CPU_T     WAIT     TURNAROUND   STATUS     HOG_FACTOR    MEM    SWAP\n"
                  "%10.2f %8.0f %14.0f %8s %14.4f %6s %7s\n" DETAILS_SEPARATOR,
                  figures[FIGURE_CPU], figures[FIGURE_WAIT], figures[FIGURE_TURNAROUND],
                  row->state == STATE_DONE ? "done" : "exit", figures[FIGURE_HOG],
                  megabytes(row, row->usage->max_memory_bytes),
                  megabytes(row, row->usage->virtual_bytes));
}

static void put_brief(struct bacct *bacct, const struct row *row, const double *figures)
{
    enum {
        NAME_WIDTH = 10
    };
    bool wide = option_given(&bacct->query.session->line, "w");
    const char *name = lsf_job_name(row->arena, row->spec, row->index);
    if (!bacct->text.size)
        buffer_puts(&bacct->text, "\nU/UID    QUEUE      SUBMIT_TIME    CPU_T  TURNAROUND FROM     "
                                  "  EXEC_ON    JOB_NAME\n");
    buffer_printf(&bacct->text,
                  wide ? "%-8s %-10s %s %7.1f %11.0f %-10s %-10s %s\n"
                       : "%-8.8s %-10.10s %s %7.1f %11.0f %-10.10s %-10.10s %s\n",
                  row->job->owner->user, row->job->queue,
                  units_format_time(row->arena, LSF_TIME_SHORT, row->job->submit_ms),
                  figures[FIGURE_CPU], figures[FIGURE_TURNAROUND], row->job->submit_host,
                  row->element->n_holdings ? row->element->holdings[0]->host : "-",
                  wide ? name : lsf_keep_tail(row->arena, name, NAME_WIDTH));
}

static bool is_among(struct strings names, const char *name)
{
    return !names.count || strings_contain(names, name);
}

static bool admits(const struct query *query, const struct row *row)
{
    const struct bacct *bacct = CONTAINER_OF(query, struct bacct, query);
    const Pb__JobSpec *spec = row->spec;
    bool any_reservation = *spec->reservation && strings_contain(bacct->reservations, "all");
    return time_filter_passes(&bacct->filter, row) && is_among(bacct->projects, spec->project) &&
           is_among(bacct->licence_projects, spec->licence_project) &&
           (any_reservation || is_among(bacct->reservations, spec->reservation)) &&
           (!option_given(&query->session->line, "x") || row_exceptions(row).count);
}

static void visit(struct query *query, const struct row *row)
{
    struct bacct *bacct = CONTAINER_OF(query, struct bacct, query);
    const struct command_line *line = &query->session->line;
    double figures[FIGURES];
    measure(row, figures);
    add_to_totals(&bacct->totals, row, figures);
    if (option_given(line, "l") || option_given(line, "UF"))
        put_details(bacct, row, figures);
    else if (option_given(line, "b"))
        put_brief(bacct, row, figures);
}

static void restart(struct query *query)
{
    struct bacct *bacct = CONTAINER_OF(query, struct bacct, query);
    buffer_truncate(&bacct->text, 0);
    bacct->totals = (struct totals){0};
}

static void print_choice(struct arena *arena, const char *verb, const char *noun, const char *names)
{
    if (names && *names)
        printf("  - %s %s %s.\n", verb, noun, text_flatten(arena_string(arena, names)));
    else
        printf("  - %s all %s.\n", verb, noun);
}

static void print_interval(struct arena *arena, const char *verb, struct interval interval)
{
    if (interval.first_ms > 1)
        printf("  - %s from %s.\n", verb,
               units_format_time(arena, LSF_TIME_FULL, interval.first_ms));
    if (interval.last_ms < INT64_MAX)
        printf("  - %s until %s.\n", verb,
               units_format_time(arena, LSF_TIME_FULL, interval.last_ms));
}

static void print_preamble(const struct bacct *bacct, const char *caller)
{
    const Pb__List *list = &bacct->query.list;
    struct session *session = bacct->query.session;
    struct arena *arena = &session->arena;
    const char *how = list->states == STATE_BIT(STATE_DONE) ? "completed normally." : "exited.";
    puts("\nAccounting information about jobs that are:");
    print_choice(arena, "submitted by", "users",
                 list->all_users ? NULL : text_or(list->user, caller));
    print_choice(arena, "accounted on", "projects", option_value(&session->line, "P"));
    printf("  - %s\n", list->states == STATES_FINISHED ? "completed normally or exited" : how);
    print_interval(arena, "submitted", bacct->filter.submitted);
    print_interval(arena, "dispatched", bacct->filter.dispatched);
    print_interval(arena, "completed", bacct->filter.ended);
    print_choice(arena, "executed on", "hosts", list->host);
    print_choice(arena, "submitted to", "queues", list->queue);
    print_choice(arena, "accounted on", "service classes", list->service_class);
    fputs(DETAILS_SEPARATOR, stdout);
}

static void print_throughput(struct arena *arena, const struct totals *totals)
{
    double hours = (double)MAX(totals->last_end_ms - totals->first_submit_ms, 1) / HOUR_MS;
    printf(" Total throughput:       %9.2f (jobs/hour)  during %7.2f hours\n"
           " Beginning time:       %s      Ending time:          %s\n",
           (double)totals->count / hours, hours,
           units_format_time(arena, LSF_TIME_SHORT, totals->first_submit_ms),
           units_format_time(arena, LSF_TIME_SHORT, totals->last_end_ms));
}

static void print_summary(const struct totals *totals)
{
    const struct spread_of *cpu = &totals->figures[FIGURE_CPU];
    const struct spread_of *wait = &totals->figures[FIGURE_WAIT];
    const struct spread_of *turn = &totals->figures[FIGURE_TURNAROUND];
    const struct spread_of *hog = &totals->figures[FIGURE_HOG];
    const struct spread_of *ran = &totals->figures[FIGURE_RUN];
    double count = (double)MAX(totals->count, 1);
    printf("\nSUMMARY:      ( time unit: second )\n"
           " Total number of done jobs: %7ld      Total number of exited jobs: %5ld\n"
           " Total CPU time consumed: %9.1f      Average CPU time consumed: %7.1f\n"
           " Maximum CPU time of a job: %7.1f      Minimum CPU time of a job: %7.1f\n",
           totals->jobs[STATE_DONE], totals->jobs[STATE_FAILED], cpu->total, cpu->total / count,
           cpu->most, cpu->least);
    printf(" Total wait time in queues: %7.1f\n"
           " Average wait time in queue: %6.1f\n"
           " Maximum wait time in queue: %6.1f      Minimum wait time in queue: %6.1f\n"
           " Average turnaround time: %9.0f (seconds/job)\n"
           " Maximum turnaround time: %9.0f      Minimum turnaround time: %9.0f\n",
           wait->total, wait->total / count, wait->most, wait->least, turn->total / count,
           turn->most, turn->least);
    printf(" Average hog factor of a job: %5.2f ( cpu time / turnaround time )\n"
           " Maximum hog factor of a job: %5.2f      Minimum hog factor of a job: %5.2f\n"
           " Total Run time consumed: %9.0f      Average Run time consumed: %7.0f\n"
           " Maximum Run time of a job: %7.0f      Minimum Run time of a job: %7.0f\n",
           hog->total / count, hog->most, hog->least, ran->total, ran->total / count, ran->most,
           ran->least);
}

static int print(const struct bacct *bacct, const char *caller)
{
    print_preamble(bacct, caller);
    fputs(buffer_text(&bacct->text), stdout);
    print_summary(&bacct->totals);
    if (bacct->totals.count)
        print_throughput(&bacct->query.session->arena, &bacct->totals);
    return query_report_missing(&bacct->query);
}

/* Takes over a filter for which the listing knows only one name. That may hold blanks too. */
static struct strings take_names(struct arena *arena, char **filter)
{
    struct strings names = text_split(arena, *filter, BLANKS);
    if (names.count)
        strings_add(arena, &names, *filter);
    *filter = field_text(NULL);
    return names;
}

static void choose_jobs(struct bacct *bacct, struct session *session)
{
    Pb__List *list = &bacct->query.list;
    bacct->projects = take_names(&session->arena, &list->project);
    bacct->licence_projects = take_names(&session->arena, &list->licence_project);
    bacct->reservations = take_names(&session->arena, &list->reservation);
    list->states = (option_given(&session->line, "d") ? STATE_BIT(STATE_DONE) : 0) |
                   (option_given(&session->line, "e") ? STATE_BIT(STATE_FAILED) : 0);
    list->states = list->states ? list->states : STATES_FINISHED;
    list->scope = PB__SCOPE__ALL_HISTORY;
    bacct->query.admits = admits;
    bacct->query.visit = visit;
    bacct->query.restart = restart;
}

static int run(struct session *session)
{
    struct bacct bacct = {0};
    if (!query_prepare(&bacct.query, session) || !time_filter_prepare(&bacct.filter, &bacct.query))
        return LSF_FAILURE;
    choose_jobs(&bacct, session);
    const struct passwd *account = getpwuid(geteuid());
    const char *caller = account ? arena_string(&session->arena, account->pw_name)
                                 : arena_printf(&session->arena, "%u", geteuid());
    const char *path = option_value(&session->line, "f");
    size_t damaged = 0;
    bool read =
        path ? query_run_on_log(&bacct.query, path, caller, &damaged) : query_run(&bacct.query);
    int code = read ? print(&bacct, caller) : LSF_FAILURE;
    buffer_free(&bacct.text);
    return damaged ? LSF_FAILURE : code;
}

const struct lsf_command bacct_command = {
    "bacct",
    OPTIONS("b l UF w d e x f:" TIME_FILTER_OPTIONS FILTER_OPTIONS, "E M N aff gpu rc rcalloc"),
    "[-b [-w] | -l | -UF] [-d] [-e] [-x] [-f lsb.acct]\n"
    "             " TIME_FILTER_USAGE "\n"
    "             " FILTER_USAGE " [job_id ...]",
    run,
};
