/* text.c - the report as tables. */
#include "base/units.h"
#include "sim/report/report.h"

#include <stdio.h>

enum {
    USERS_SHOWN = 20
};

const char *const incident_names[INCIDENTS] = {
    [INCIDENT_OTHER_QUEUE] = "Jobs sent to the default queue, as the configuration lacks theirs",
    [INCIDENT_PLAINER_REQUEST] = "Jobs replayed without a part of their resource requirement",
    [INCIDENT_RUN_LIMIT] = "Jobs ended at their run limit",
    [INCIDENT_SUSPENSION] = "Suspensions",
    [INCIDENT_REQUEUE] = "Requeues",
};

static void print_setting(struct arena *arena, const struct report *report)
{
    const struct results *results = report->results;
    printf("Replayed %zu of the %s log's jobs on %ld slot%s of %zu host%s, over %.1f days.\n",
           report->overall.jobs, report->trace->format, results->slots,
           results->slots == 1 ? "" : "s", report->hosts, report->hosts == 1 ? "" : "s",
           (double)(results->last_end_ms - report->trace->jobs.items->submit_ms) / DAY_MS);
    if (report->policy)
        printf("Policy: %s\n", report->policy);
    if (report->config)
        printf("Configuration: %s\n", text_printable(arena, report->config));
    if (report->trace->damaged_lines)
        printf("Damaged lines: %zu\n", report->trace->damaged_lines);
    for (enum incident incident = 0; incident < INCIDENTS; incident++)
        if (results->incidents[incident])
            printf("%s: %zu\n", incident_names[incident], results->incidents[incident]);
    EACH (omission, results->omissions, results->omission_count)
        puts(text_printable(arena, omission_text(arena, omission)));
}

/* Names come last, so that neither a long one nor a wide letter shifts a column. */
static void print_table(struct arena *arena, const char *heading, const struct figures *rows,
                        size_t count)
{
    printf("\n%8s %11s %10s %10s %10s %9s %7s  %s\n", "JOBS", "MEAN_WAIT_S", "MEDIAN_S", "P95_S",
           "MAX_S", "SLOWDOWN", "UTIL", heading);
    EACH (row, rows, count)
        printf("%8zu %11.1f %10.0f %10.0f %10.0f %9.2f %6.1f%%  %s\n", row->jobs, row->mean_wait_s,
               row->median_wait_s, row->p95_wait_s, row->max_wait_s, row->mean_bounded_slowdown,
               100 * row->utilization, text_printable(arena, row->name));
}

void report_print_text(struct arena *arena, const struct report *report, bool all_users)
{
    size_t users = all_users ? report->users.count : MIN(report->users.count, USERS_SHOWN);
    print_setting(arena, report);
    print_table(arena, "OVERALL", &report->overall, 1);
    print_table(arena, "QUEUE", report->queues.rows, report->queues.count);
    print_table(arena, "USER", report->users.rows, users);
    if (users < report->users.count)
        printf("These are the %zu busiest of %zu users. --all-users lists every one.\n", users,
               report->users.count);
}
