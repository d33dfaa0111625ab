/* qstat_queues.c - the layouts in which qstat shows queues and the server. */
#include "torque/commands/query/qstat.h"
#include "torque/commands/query/report.h"
#include "torque/commands/query/sheet.h"
#include "torque/commands/query/walk.h"
#include "torque/server/attributes.h"
#include "torque/syntax/values.h"

#include <stdio.h>

struct queues {
    const Pb__PbsObject **items;
    size_t count;
};

static int choose_queues(struct pbs_session *session, struct queues *queues)
{
    struct strings operands = session->line.operands;
    int code = 0;
    for (size_t i = 0; i < MAX(operands.count, 1); i++) {
        const char *operand = operands.count ? operands.items[i] : "@";
        const char *name = pbs_without_server(&session->arena, operand);
        MESSAGE_EACH (queue, session->server, queues)
            if (*operand == '@' || text_equal((*queue)->name, name))
                ARENA_PUSH(&session->arena, queues->items, queues->count, *queue);
        if (*operand != '@' && !server_queue(session->server, name))
            code = pbs_fail(session, PBS_UNKNOWN_QUEUE, NULL, operand);
    }
    return code;
}

static void print_full(struct pbs_session *session, const Pb__PbsObject *object)
{
    struct pairs sheet;
    object_report(session, object, &sheet);
    printf("%s: %s\n", *object->name ? "Queue" : "Server",
           text_or(object->name, session->server->name));
    sheet_print(&session->arena, sheet, "    ", !pbs_given(session, "1"));
    putchar('\n');
}

static void print_unfinished(const struct job_counts *counts)
{
    static const enum tallied columns[] = {TALLIED_QUEUED,  TALLIED_RUNNING, TALLIED_HELD,
                                           TALLIED_WAITING, TALLIED_TRANSIT, TALLIED_EXITING};
    EACH (column, columns, ARRAY_LEN(columns))
        printf(" %5ld", counts->jobs[*column]);
}

static void print_counts(struct pbs_session *session, struct queues queues)
{
    puts("Queue              Max    Tot   Ena   Str   Que   Run   Hld   Wat   Trn   Ext T   Cpt\n"
         "----------------   ---   ----    --    --   ---   ---   ---   ---   ---   --- -   ---");
    EACH (each, queues.items, queues.count) {
        const Pb__PbsObject *queue = *each;
        const struct job_counts *counts = object_counts(session, queue);
        printf("%-16.16s %5ld %6ld %5s %5s", queue->name, object_number(queue, "max_running", 0),
               counts->total, object_flag(queue, "enabled", false) ? "yes" : "no",
               object_flag(queue, "started", false) ? "yes" : "no");
        print_unfinished(counts);
        printf(" %c %5ld\n", *text_or(object_text(queue, "queue_type"), "*"),
               counts->jobs[TALLIED_COMPLETE]);
    }
}

static void print_limits(struct pbs_session *session, struct queues queues)
{
    int64_t all_running = 0;
    int64_t all_queued = 0;
    printf("\nserver: %s\n\n"
           "Queue            Memory CPU Time Walltime Node  Run Que Lm  State\n"
           "---------------- ------ -------- -------- ----  --- --- --  -----\n",
           session->server->name);
    EACH (each, queues.items, queues.count) {
        const Pb__PbsObject *queue = *each;
        const int64_t *jobs = object_counts(session, queue)->jobs;
        int64_t queued = jobs[TALLIED_QUEUED] + jobs[TALLIED_HELD] + jobs[TALLIED_WAITING];
        const char *memory = object_text(queue, "resources_max.mem");
        printf("%-16.16s %6s %8s %8s %5s %3ld %3ld %2s   %c %c\n", queue->name,
               text_or(qstat_size(session, &session->arena, memory), "--  "),
               text_or(object_text(queue, "resources_max.cput"), "--   "),
               text_or(object_text(queue, "resources_max.walltime"), "--   "),
               text_or(object_text(queue, "resources_max.nodect"), "-- "), jobs[TALLIED_RUNNING],
               queued, text_or(object_text(queue, "max_running"), "--"),
               object_flag(queue, "enabled", false) ? 'E' : 'D',
               object_flag(queue, "started", false) ? 'R' : 'S');
        all_running += jobs[TALLIED_RUNNING];
        all_queued += queued;
    }
    printf("%47s----- -----\n%47s%5ld %5ld\n", "", "", all_running, all_queued);
}

int qstat_queues(struct pbs_session *session)
{
    struct queues queues = {0};
    int code = choose_queues(session, &queues);
    if (!queues.count)
        return code;
    if (!reports_prepare(session, PB__PBS_OBJECT__KIND__QUEUE))
        return EXIT_NO_SERVER;
    if (pbs_given(session, "f")) {
        EACH (queue, queues.items, queues.count)
            print_full(session, *queue);
    } else {
        (pbs_given(session, "q") ? print_limits : print_counts)(session, queues);
    }
    return code;
}

int qstat_server(struct pbs_session *session)
{
    const Pb__PbsServer *server = session->server;
    if (session->line.operands.count > 1)
        return pbs_usage(session, "there is only one server");
    const struct job_counts *counts = object_counts(session, server->server);
    if (!counts)
        return EXIT_NO_SERVER;
    if (pbs_given(session, "f")) {
        print_full(session, server->server);
        return 0;
    }
    printf("Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext   Com Status    \n"
           "----------------   ---   ---   ---   ---   ---   ---   ---   ---   --- ----------\n"
           "%-16.16s %5ld %5ld",
           server->name, object_number(server->server, "max_running", 0), counts->total);
    print_unfinished(counts);
    printf(" %5ld %-10s\n", counts->jobs[TALLIED_COMPLETE], server_state(server));
    return 0;
}
