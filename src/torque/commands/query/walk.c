#include "torque/commands/query/walk.h"

#include "base/os/clock.h"
#include "torque/commands/commands.h"
#include "torque/syntax/values.h"
#include "torque/words.h"

#include <ctype.h>

enum {
    IDS_PER_CALL = 4096
};

/* Rises through a listing, so that what comes again after a restart is not shown twice. */
struct place {
    uint64_t job; /* Or the number of a target, plus one. */
    uint32_t position;
};

struct pass {
    const struct job_walk *walk;
    const Pb__PbsServer *server;
    int64_t now_ms;
    struct pbs_job_id *ids; /* By target, as is the next. NULL for a destination. */
    bool *found;
    struct place shown;

    /* The array that is to be one row, as the span that speaks for it so far. */
    struct arena array_memory;
    Pb__JobView *array;
    int64_t array_end_ms;
};

Pb__List list_of_kept_jobs(const Pb__PbsServer *server, Pb__List list, int64_t now_ms)
{
    int64_t keep_ms = pbs_keep_completed_ms(server, "");
    MESSAGE_EACH (queue, server, queues)
        keep_ms = MAX(keep_ms, pbs_keep_completed_ms(server, (*queue)->name));
    list.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__list__descriptor);
    list.all_users = true;
    list.states = STATES_ALL;
    list.scope = PB__SCOPE__ALL_HISTORY;
    list.since_ms = MAX(now_ms - keep_ms, 0);
    return list;
}

char span_state(const Pb__PbsServer *server, const Pb__JobView *view, const Pb__Span *span,
                int64_t now_ms)
{
    const Pb__Element *element = span->element;
    if (state_in(element->state, STATES_FINISHED) &&
        element->end_ms <= now_ms - pbs_keep_completed_ms(server, view->job->queue))
        return '\0';
    return pbs_state(&(struct row){.view = view, .element = element, .state = element->state});
}

static char state_of(const struct pass *pass, const Pb__JobView *view, const Pb__Span *span)
{
    return span_state(pass->server, view, span, pass->walk->recalls ? 0 : pass->now_ms);
}

static uint64_t turn_of(const struct pass *pass, const Pb__JobView *view)
{
    return pass->ids ? view->target + UINT64_C(1) : view->job->id;
}

static bool is_of_users(const struct row *row, struct strings users)
{
    const char *owner = row->job->owner->user;
    size_t length = strlen(owner);
    EACH (each, users.items, users.count) {
        const char *rest = text_starts(*each, owner) ? *each + length : NULL;
        if (rest && (!*rest || (*rest == '@' && pbs_host_matches(rest + 1, row->job->submit_host))))
            return true;
    }
    return !users.count;
}

static void show(struct pass *pass, const struct row *row)
{
    struct place place = {turn_of(pass, row->view), row->index ? row->position : 0};
    if (place.job < pass->shown.job ||
        (place.job == pass->shown.job && place.position <= pass->shown.position))
        return;
    pass->shown = place;
    if (pass->ids)
        pass->found[row->view->target] = true;
    if (is_of_users(row, pass->walk->users))
        pass->walk->visit(row, pass->walk->context);
}

static void visit_member(const struct row *row, void *context)
{
    struct pass *pass = context;
    const struct pbs_job_id *id = pass->ids ? &pass->ids[row->view->target] : NULL;
    if (state_of(pass, row->view, row->span) &&
        (!id || !id->has_index || pbs_index(row->spec, row->index) == id->index))
        show(pass, row);
}

static void visit_array(const struct row *member, void *context)
{
    struct row row = *member;
    row.index = 0;
    show(context, &row);
}

static void forget_array(void *context)
{
    struct pass *pass = context;
    arena_free(&pass->array_memory);
    pass->array = NULL;
    pass->array_end_ms = 0;
}

/* What one member has used, and where, says nothing of the whole. */
static void finish_array(struct pass *pass)
{
    if (!pass->array)
        return;
    Pb__Element *element = pass->array->spans[0]->element;
    element->count = 1;
    element->n_holdings = 0;
    element->status = NULL;
    element->start_ms = element->dispatch_ms = 0;
    element->end_ms = pass->array_end_ms;
    rows_visit(pass->array, visit_array, pass);
    forget_array(pass);
}

/* An array is in the state of its liveliest member. */
static void note_array(struct pass *pass, const Pb__JobView *view)
{
    static const char order[] = "RESQWHC";
    MESSAGE_EACH (span, view, spans) {
        const char *best =
            strchr(order, pass->array ? state_of(pass, pass->array, pass->array->spans[0]) : '\0');
        pass->array_end_ms = MAX(pass->array_end_ms, (*span)->element->end_ms);
        if (strchr(order, state_of(pass, view, *span)) >= best)
            continue;
        Pb__JobView one = *view;
        one.spans = span;
        one.n_spans = 1;
        pass->array = message_copy(&pass->array_memory, &one.base);
    }
}

static void visit_view(const Pb__JobView *view, void *context)
{
    struct pass *pass = context;
    const struct pbs_job_id *id = pass->ids ? &pass->ids[view->target] : NULL;
    bool is_array = view->job->spec->n_indices > 0;
    if (pass->array && turn_of(pass, pass->array) != turn_of(pass, view))
        finish_array(pass);
    if (!pass->array)
        pass->array_end_ms = 0;
    if (id && id->is_array && !is_array)
        return;
    if (is_array && !pass->walk->of_members && !(id && id->has_index))
        note_array(pass, view);
    else
        rows_visit(view, visit_member, pass);
}

static struct pass begin_pass(const struct job_walk *walk, Pb__List *list)
{
    struct pass pass = {walk, walk->session->server, clock_wall_ms()};
    *list = list_of_kept_jobs(pass.server, walk->list, walk->recalls ? 0 : pass.now_ms);
    return pass;
}

static int run_pass(struct pass *pass, Pb__List *list)
{
    int code =
        pbs_list(pass->walk->session, list, &(struct pbs_listing){visit_view, forget_array, pass});
    if (!code)
        finish_array(pass);
    forget_array(pass);
    return code;
}

int walk_destination(const struct job_walk *walk, const char *destination)
{
    if (!pbs_server(walk->session, false))
        return EXIT_NO_SERVER;
    struct arena *arena = &walk->session->arena;
    Pb__List list;
    struct pass pass = begin_pass(walk, &list);
    list.queue = pbs_without_server(arena, destination);
    if (*list.queue ? !server_queue(pass.server, list.queue) : *destination != '@')
        return pbs_fail(walk->session, PBS_UNKNOWN_QUEUE, NULL, destination);
    if (walk->users.count == 1) {
        list.user = pbs_without_server(arena, walk->users.items[0]);
        list.all_users = false;
    }
    return run_pass(&pass, &list);
}

static int walk_ids(const struct job_walk *walk, struct strings operands)
{
    struct pbs_session *session = walk->session;
    Pb__List list;
    struct pass pass = begin_pass(walk, &list);
    pass.ids = arena_alloc(&session->arena, operands.count, sizeof *pass.ids);
    pass.found = arena_alloc(&session->arena, operands.count, sizeof *pass.found);
    for (size_t i = 0; i < operands.count; i++) {
        pbs_parse_job_id(operands.items[i], &pass.ids[i]);
        MESSAGE_PUSH(&session->arena, &list, targets,
                     pbs_target_of_id(&session->arena, pass.ids[i]));
    }
    int code = run_pass(&pass, &list);
    for (size_t i = 0, count = code || walk->overlooks_unknown ? 0 : operands.count; i < count;
         i++) {
        const char *text = operands.items[i];
        if (!strpbrk(text, ".@") && *pass.server->suffix)
            text = arena_printf(&session->arena, "%s.%s", text, pass.server->suffix);
        if (!pass.found[i])
            code = pbs_fail(session, PBS_UNKNOWN_JOB, NULL, text);
    }
    return code;
}

static size_t leading_ids(char *const *operands, size_t count)
{
    size_t ids = 0;
    while (ids < MIN(count, IDS_PER_CALL) &&
           pbs_parse_job_id(operands[ids], &(struct pbs_job_id){0}))
        ids++;
    return ids;
}

static int walk_other(const struct job_walk *walk, const char *operand)
{
    if (!isdigit((unsigned char)*operand))
        return walk_destination(walk, operand);
    complain("%s: illegally formed job identifier: %s", walk->session->command->name, operand);
    return EXIT_FAILURE;
}

int walk_jobs(const struct job_walk *walk, struct strings operands)
{
    if (!pbs_server(walk->session, false))
        return EXIT_NO_SERVER;
    int result = operands.count ? 0 : walk_destination(walk, "@");
    for (size_t at = 0, ids; at < operands.count; at += MAX(ids, 1)) {
        ids = leading_ids(operands.items + at, operands.count - at);
        int code = ids ? walk_ids(walk, (struct strings){operands.items + at, ids})
                       : walk_other(walk, operands.items[at]);
        result = code ? code : result;
    }
    return result;
}
