#include "torque/commands/query/report.h"

#include "base/buffer.h"
#include "base/os/clock.h"
#include "model/resource.h"
#include "torque/commands/nodes/node_sheet.h"
#include "torque/commands/query/sheet.h"
#include "torque/commands/query/walk.h"
#include "torque/server/attributes.h"

struct census {
    const Pb__PbsServer *server;
    int64_t now_ms;
    struct job_counts *counts; /* By queue, and then the server's. */
    size_t queue;              /* That of the last job, which is most likely the next one's too. */
};

static size_t queue_number(const Pb__PbsServer *server, const char *name, size_t guess)
{
    if (guess < server->n_queues && text_equal(server->queues[guess]->name, name))
        return guess;
    size_t number = 0;
    while (number < server->n_queues && !text_equal(server->queues[number]->name, name))
        number++;
    return number;
}

static void count_span(struct job_counts *counts, const Pb__Element *element, char state)
{
    static const char letters[] = "TQHWREC";
    counts->jobs[strchr(letters, state == 'S' ? 'R' : state) - letters] += element->count;
    counts->total += element->count;
    EACH (holding, element->holdings, element->state == STATE_RUNNING ? element->n_holdings : 0) {
        if (text_equal((*holding)->resource, RESOURCE_NAME(RESOURCE_SLOTS))) {
            counts->nodes++;
            counts->cores += (*holding)->amount;
        }
    }
}

static void count_view(const Pb__JobView *view, void *context)
{
    struct census *census = context;
    size_t all = census->server->n_queues;
    census->queue = queue_number(census->server, view->job->queue, census->queue);
    MESSAGE_EACH (span, view, spans) {
        char state = span_state(census->server, view, *span, census->now_ms);
        if (state)
            count_span(&census->counts[all], (*span)->element, state);
        if (state && census->queue < all)
            count_span(&census->counts[census->queue], (*span)->element, state);
    }
}

static void count_again(void *context)
{
    struct census *census = context;
    memset(census->counts, 0, (census->server->n_queues + 1) * sizeof *census->counts);
}

const struct job_counts *object_counts(struct pbs_session *session, const Pb__PbsObject *object)
{
    const Pb__PbsServer *server = session->server;
    if (!session->counts) {
        struct census census = {
            server, clock_wall_ms(),
            arena_alloc(&session->arena, server->n_queues + 1, sizeof *census.counts)};
        Pb__List list = list_of_kept_jobs(server, (Pb__List){.brief = true}, census.now_ms);
        if (pbs_list(session, &list, &(struct pbs_listing){count_view, count_again, &census}))
            return NULL;
        session->counts = census.counts;
    }
    return &session->counts[queue_number(server, object->name, 0)];
}

const char *server_state(const Pb__PbsServer *server)
{
    return object_flag(server->server, "scheduling", true) ? "Active" : "Idle";
}

static void add_counts(struct arena *arena, struct pairs *sheet, const struct job_counts *counts)
{
    static const char *const names[TALLIED_STATES] = {"Transit", "Queued",  "Held",    "Waiting",
                                                      "Running", "Exiting", "Complete"};
    struct buffer text = {0};
    for (enum tallied state = 0; state < TALLIED_STATES; state++) {
        buffer_separate(&text, " ");
        buffer_printf(&text, "%s:%ld", names[state], counts->jobs[state]);
    }
    sheet_add(arena, sheet, "total_jobs", arena_printf(arena, "%ld", counts->total));
    sheet_add(arena, sheet, "state_count", buffer_finish(&text, arena));
}

static bool leads(const char *name)
{
    return text_equal(name, "queue_type") || text_equal(name, "Priority") ||
           text_equal(name, "scheduling");
}

bool reports_prepare(struct pbs_session *session, Pb__PbsObject__Kind kind)
{
    return kind == PB__PBS_OBJECT__KIND__NODE
               ? nodes_survey(session)
               : object_counts(session, session->server->server) != NULL;
}

void object_report(struct pbs_session *session, const Pb__PbsObject *object, struct pairs *sheet)
{
    struct arena *arena = &session->arena;
    bool is_server = object->kind == PB__PBS_OBJECT__KIND__SERVER;
    *sheet = (struct pairs){0};
    if (object->kind == PB__PBS_OBJECT__KIND__NODE) {
        node_sheet(session, object, sheet);
        return;
    }
    const struct job_counts *counts = object_counts(session, object);
    INVARIANT(counts);
    struct pairs set = attributes_in_order(arena, object);
    size_t at = 0;
    sheet_add(arena, sheet, "server_state", is_server ? server_state(session->server) : NULL);
    for (; at < set.count && leads(set.items[at]->name); at++)
        sheet_add(arena, sheet, set.items[at]->name, set.items[at]->value);
    add_counts(arena, sheet, counts);
    for (; at < set.count; at++)
        sheet_add(arena, sheet, set.items[at]->name, set.items[at]->value);
    if (counts->nodes) {
        sheet_add(arena, sheet, "resources_assigned.ncpus",
                  arena_printf(arena, "%ld", counts->cores));
        sheet_add(arena, sheet, "resources_assigned.nodect",
                  arena_printf(arena, "%ld", counts->nodes));
    }
    sheet_add(arena, sheet, "pbs_version", is_server ? PBS_VERSION : NULL);
}
