/* qstat_jobs.c - the layouts in which qstat shows jobs. */
#include "base/os/clock.h"
#include "model/resource.h"
#include "torque/commands/query/job_sheet.h"
#include "torque/commands/query/qstat.h"
#include "torque/commands/query/sheet.h"
#include "torque/commands/query/walk.h"
#include "torque/server/attributes.h"
#include "torque/syntax/values.h"
#include "torque/words.h"

#include <stdio.h>

#define UNSET " -- "

enum {
    NAME_COLUMNS = 16,
    HOST_COLUMNS = 77,
};

struct table {
    struct pbs_session *session;
    struct job_sheet_style style;
    const char *states; /* The letters of those to show. */
    void (*print)(const struct table *table, const struct row *row, const char *id);
    bool has_begun;
};

static const char *short_name(const struct table *table, const struct row *row)
{
    const char *name = pbs_job_name(row->arena, row->spec, row->index);
    size_t length = strlen(name);
    if (length <= NAME_COLUMNS || pbs_given(table->session, "l"))
        return name;
    return text_to_utf8(row->arena,
                        arena_printf(row->arena, "...%s", name + length - (NAME_COLUMNS - 3)));
}

static const char *processor_time(const struct row *row, const char *unset)
{
    return row->element->start_ms ? pbs_duration_text(row->arena, row->usage->cpu_ms) : unset;
}

static void print_plain(const struct table *table, const struct row *row, const char *id)
{
    if (!table->has_begun)
        puts("Job ID                    Name             User            Time Use S Queue\n"
             "------------------------- ---------------- --------------- -------- - -----");
    printf("%-26.29s %-16s %-15s %8s %c %-15s\n", id, short_name(table, row),
           pbs_plain(row->arena, row->job->owner->user), processor_time(row, "0"), pbs_state(row),
           row->job->queue);
}

static void print_wide_heading(const struct table *table)
{
    const Pb__PbsServer *server = table->session->server;
    printf("\n%s: %s\n", server->name,
           pbs_plain(&table->session->arena, text_or(object_text(server->server, "comment"), "")));
    if (pbs_given(table->session, "R"))
        printf("%58sReq'd     Req'd       Elap\n"
               "Job ID                  Username    Queue    NDS   TSK    Memory    Time      S "
               "Time       BIG  FAST   PFS\n"
               "----------------------- ----------- -------- ----- ------ --------- --------- - "
               "--------- ----- ----- -----\n",
               "");
    else
        printf("%82sReq'd       Req'd       Elap\n"
               "Job ID                  Username    Queue    Jobname          SessID  NDS   TSK   "
               "Memory      Time    S   Time\n"
               "----------------------- ----------- -------- ---------------- ------ ----- ------ "
               "--------- --------- - ---------\n",
               "");
}

static const char *node_count(const struct row *row, struct pairs resources)
{
    size_t held = 0;
    MESSAGE_EACH (holding, row->element, holdings)
        held += text_equal((*holding)->resource, RESOURCE_NAME(RESOURCE_SLOTS));
    if (!held && text_equal(pairs_get(resources, "procct"), "1"))
        held = 1;
    return text_or(pairs_get(resources, "nodect"),
                   held ? arena_printf(row->arena, "%zu", held) : UNSET);
}

static const char *memory_asked(const struct table *table, const struct row *row,
                                struct pairs resources)
{
    static const char *const names[] = {"mem", "pmem", "vmem", "pvmem"};
    const char *size = NULL;
    EACH (name, names, ARRAY_LEN(names))
        size = text_or(size, pairs_get(resources, *name));
    return text_or(qstat_size(table->session, row->arena, size), UNSET);
}

static void print_demand(const struct table *table, const struct row *row)
{
    struct pairs resources = job_resources(row);
    const char *processor_limit = pairs_get(resources, "cput");
    const char *elapsed = state_in(row->state, STATES_STARTED) && row->element->dispatch_ms
                              ? pbs_duration_text(row->arena, row_run_ms(row, table->style.now_ms))
                              : UNSET;
    printf("%5s %6s %9.9s %9s %c %9s", node_count(row, resources), pairs_get(resources, "procct"),
           memory_asked(table, row, resources),
           text_or(processor_limit, text_or(pairs_get(resources, "walltime"), UNSET)),
           pbs_state(row), processor_limit ? processor_time(row, UNSET) : elapsed);
}

/* A line that is full goes on with the next host's "+". */
static void print_hosts(const char *hosts, bool folds)
{
    size_t column = 0;
    fputs("   ", stdout);
    for (size_t length; *hosts; hosts += length, column += length) {
        length = 1 + strcspn(hosts + 1, "+");
        if (folds && column && column + length > HOST_COLUMNS) {
            fputs("\n   ", stdout);
            column = 0;
        }
        fwrite(hosts, 1, length, stdout);
    }
}

static void print_wide(const struct table *table, const struct row *row, const char *id)
{
    const struct pbs_session *session = table->session;
    bool folds = !pbs_given(session, "1");
    if (!table->has_begun)
        print_wide_heading(table);
    printf("%-23.22s %-11.11s %-8.8s ", id, pbs_plain(row->arena, row->job->owner->user),
           row->job->queue);
    if (!pbs_given(session, "R"))
        printf(
            "%-16s %6s ",
            text_to_utf8(row->arena, arena_printf(row->arena, "%.16s",
                                                  pbs_job_name(row->arena, row->spec, row->index))),
            row->status->pid ? arena_printf(row->arena, "%d", row->status->supervisor_pid) : UNSET);
    print_demand(table, row);
    if (pbs_given(session, "R"))
        printf(" %5s %5s %5s", UNSET, UNSET, UNSET);
    if (pbs_given(session, "n")) {
        fputs(folds ? "\n" : "", stdout);
        print_hosts(text_or(job_exec_host(row), UNSET), folds);
    }
    if (pbs_given(session, "s"))
        printf("%s   %s", folds || pbs_given(session, "n") ? "\n" : "",
               pbs_plain(row->arena, text_or(job_comment(row), UNSET)));
    putchar('\n');
}

static void print_full(const struct table *table, const struct row *row, const char *id)
{
    printf("Job Id: %s\n", id);
    sheet_print(row->arena, job_sheet(row, &table->style), "    ", !pbs_given(table->session, "1"));
    putchar('\n');
}

static void print_xml(const struct table *table, const struct row *row, const char *id)
{
    struct pairs attributes = job_sheet(row, &table->style);
    struct pairs sheet = {0};
    sheet_add(row->arena, &sheet, "Job_Id", id);
    EACH (pair, attributes.items, attributes.count)
        ARENA_PUSH(row->arena, sheet.items, sheet.count, *pair);
    if (!table->has_begun)
        fputs("<?xml version=\"1.0\"?>\n<Data>", stdout);
    sheet_print_xml(row->arena, sheet, "Job");
}

static void visit(const struct row *row, void *context)
{
    struct table *table = context;
    if (!strchr(table->states, pbs_state(row)))
        return;
    table->print(table, row,
                 pbs_job_id(row->arena, row->job, row->index, table->session->server->suffix));
    table->has_begun = true;
}

static const char *states_wanted(const struct pbs_session *session)
{
    if (pbs_given(session, "ir"))
        return pbs_given(session, "i") ? "QHW" : "RSE";
    return pbs_given(session, "c") ? "QHWRSE" : "QHWRSEC";
}

/* -e needs nothing: a job never rests in a routing queue. */
int qstat_jobs(struct pbs_session *session)
{
    const char *users = pbs_option(session, 'u');
    bool is_xml = pbs_given(session, "x");
    struct table table = {
        session, {session->server->name, clock_wall_ms(), is_xml}, states_wanted(session)};
    struct job_walk walk = {session, .of_members = pbs_given(session, "t"),
                            .users = text_split(&session->arena, text_or(users, ""), "," BLANKS),
                            .visit = visit, .context = &table};
    if (users && !walk.users.count)
        return pbs_usage(session, "illegal -u value: it is empty");
    if (pbs_given(session, "fx")) {
        table.print = is_xml ? print_xml : print_full;
        walk.list = (Pb__List){.with_reasons = true, .with_events = true, .with_environment = true};
    } else if (pbs_given(session, "airunsRGM")) {
        table.print = print_wide;
        walk.list = (Pb__List){.with_reasons = pbs_given(session, "s")};
    } else {
        table.print = print_plain;
        walk.list = (Pb__List){.brief = true, .with_usage = true};
    }
    int code = walk_jobs(&walk, session->line.operands);
    if (is_xml && (table.has_begun || !code))
        puts(table.has_begun ? "</Data>" : "<Data></Data>");
    return code;
}
