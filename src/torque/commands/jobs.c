#include "torque/commands/jobs.h"

#include "base/os/clock.h"
#include "base/units.h"
#include "base/vec.h"
#include "torque/commands/commands.h"
#include "torque/server/attributes.h"
#include "torque/syntax/arrays.h"
#include "torque/words.h"
#include "wire/convert.h"

enum {
    DEFAULT_KEEP_COMPLETED_S = 300
};

struct search {
    struct arena *arena;
    struct indices wanted; /* As Torque counts, plus one. */
    struct pbs_job *job;
    Pb__JobRecord *ended;
};

static Pb__JobRecord *copy_record(struct arena *arena, const struct row *row)
{
    return message_copy(arena, &row->job->base);
}

static void note_row(const struct row *row, void *context)
{
    struct search *search = context;
    struct pbs_job *job = search->job;
    if (search->wanted.range_count) {
        if (!row->index ||
            indices_position(&search->wanted, pbs_index(row->spec, row->index) + 1) == NO_POSITION)
            return;
        indices_add(search->arena, &job->selection,
                    (struct index_range){row->index, row->index, 1});
    }
    job->states |= STATE_BIT(row->state);
    job->bars |= row->view->bars;
    job->held_by_administrator |=
        row->state == STATE_HELD && row->element->stopped_by == ROLE_ADMIN;
    job->depends |=
        state_in(row->state, STATES_WAITING) && (row->spec->dependency || row->spec->awaited_links);
    job->end_ms = MAX(job->end_ms, row->element->end_ms);
    bool is_new = state_in(row->state, STATES_UNFINISHED);
    EACH (record, job->records, job->record_count)
        is_new &= (*record)->offshoot != row->job->offshoot;
    if (is_new)
        ARENA_PUSH(search->arena, job->records, job->record_count, copy_record(search->arena, row));
    else if (!search->ended)
        search->ended = copy_record(search->arena, row);
}

static void note_view(const Pb__JobView *view, void *context)
{
    rows_visit(view, note_row, context);
}

static void forget(void *context)
{
    struct search *search = context;
    *search->job = (struct pbs_job){.id = search->job->id};
}

static int compare_offshoots(const void *a, const void *b)
{
    return COMPARE((*(Pb__JobRecord *const *)a)->offshoot, (*(Pb__JobRecord *const *)b)->offshoot);
}

static int list_job(struct pbs_session *session, struct pbs_job_id id, struct search *search)
{
    Pb__List list = PB__LIST__INIT;
    MESSAGE_PUSH(&session->arena, &list, targets, pbs_target_of_id(&session->arena, id));
    list.all_users = true;
    list.states = STATES_ALL;
    list.scope = PB__SCOPE__ALL_HISTORY;
    return pbs_list(session, &list, &(struct pbs_listing){note_view, forget, search});
}

int pbs_recall_job(struct pbs_session *session, const char *operand, const char *range,
                   struct pbs_job *job)
{
    struct search search = {&session->arena, .job = job};
    struct pbs_job_id id;
    *job = (struct pbs_job){0};
    if (!pbs_parse_job_id(operand, &id)) {
        complain("%s: illegally formed job identifier: %s", session->command->name, operand);
        return EXIT_FAILURE;
    }
    range = id.has_index ? arena_printf(search.arena, "%u", id.index) : range;
    if (range && !array_parse(search.arena, range, 1, &search.wanted))
        return pbs_fail(session, PBS_BAD_ARRAY, NULL, operand);
    job->id = id.job;
    int code = list_job(session, id, &search);
    if (code || !job->states)
        return code ? code : PBS_UNKNOWN_JOB;
    if (!job->record_count)
        ARENA_PUSH(search.arena, job->records, job->record_count, search.ended);
    sort_items(job->records, job->record_count, sizeof(Pb__JobRecord *), compare_offshoots);
    job->text =
        pbs_job_id(search.arena, job->records[0], id.has_index ? pbs_first_index(job) : 0, "");
    return 0;
}

const Pb__PbsObject *server_queue(const Pb__PbsServer *server, const char *name)
{
    MESSAGE_EACH (queue, server, queues)
        if (text_equal((*queue)->name, name))
            return *queue;
    return NULL;
}

int64_t pbs_keep_completed_ms(const Pb__PbsServer *server, const char *queue)
{
    int64_t seconds = object_number(server->server, "keep_completed", DEFAULT_KEEP_COMPLETED_S);
    return object_number(server_queue(server, queue), "keep_completed", seconds) * SECOND_MS;
}

int pbs_find_job(struct pbs_session *session, const char *operand, const char *range,
                 struct pbs_job *job)
{
    int code = pbs_recall_job(session, operand, range, job);
    if (!code && !(job->states & STATES_UNFINISHED)) {
        const Pb__PbsServer *server = pbs_server(session, false);
        if (!server)
            return EXIT_NO_SERVER;
        if (job->end_ms + pbs_keep_completed_ms(server, job->records[0]->queue) <= clock_wall_ms())
            code = PBS_UNKNOWN_JOB;
    }
    if (code != PBS_UNKNOWN_JOB)
        return code;
    if (session->command != &qdel_command)
        return pbs_fail(session, PBS_UNKNOWN_JOB, NULL, operand);
    complain("qdel: nonexistent job id: %s", operand);
    return pbs_exit_code(PBS_UNKNOWN_JOB);
}

Pb__Target *pbs_target(struct arena *arena, const struct pbs_job *job)
{
    Pb__Target *target = MESSAGE_NEW(arena, target);
    target->job = job->id;
    target->indices = indices_to_wire(arena, &job->selection, &target->n_indices);
    return target;
}

Pb__Target *pbs_target_between(struct arena *arena, job_id id, uint32_t first, uint32_t last)
{
    struct pbs_job job = {.id = id};
    if (last)
        indices_add(arena, &job.selection, (struct index_range){first, last, 1});
    return pbs_target(arena, &job);
}

Pb__Target *pbs_target_of_id(struct arena *arena, struct pbs_job_id id)
{
    return pbs_target_between(arena, id.job, MAX(id.index, 1), id.has_index ? id.index + 1 : 0);
}

uint32_t pbs_first_index(const struct pbs_job *job)
{
    return job->selection.range_count ? job->selection.ranges->first : 0;
}

struct roll {
    struct arena *arena;
    struct strings ids;
};

static void enrol(const Pb__JobView *view, void *context)
{
    struct roll *roll = context;
    const char *id = arena_printf(roll->arena, "%lu", view->job->id);
    if (!roll->ids.count || !text_equal(roll->ids.items[roll->ids.count - 1], id))
        strings_add(roll->arena, &roll->ids, id);
}

static void clear_roll(void *context)
{
    ((struct roll *)context)->ids = (struct strings){0};
}

static int list_all(struct pbs_session *session, unsigned states, struct strings *ids)
{
    struct roll roll = {&session->arena};
    Pb__List list = PB__LIST__INIT;
    if (!pbs_server(session, false))
        return EXIT_NO_SERVER;
    list.all_users = session->server->caller_operates;
    list.states = states;
    list.brief = true;
    int code = pbs_list(session, &list, &(struct pbs_listing){enrol, clear_roll, &roll});
    *ids = roll.ids;
    return code;
}

int pbs_each_job(struct pbs_session *session, struct strings operands, unsigned all_means,
                 int (*act)(struct pbs_session *session, const struct pbs_job *job))
{
    if (!operands.count)
        return pbs_usage(session, "no job identifier specified");
    bool of_all = all_means && operands.count == 1 && text_equal_nocase(operands.items[0], "all");
    int result = of_all ? list_all(session, all_means, &operands) : 0;
    const char *range = pbs_option(session, 't');
    range = range && *range == '%' && session->command == &qalter_command ? NULL : range;
    EACH (operand, operands.items, operands.count) {
        struct pbs_job job;
        int code = (of_all ? pbs_recall_job : pbs_find_job)(session, *operand, range, &job);
        /* "all" means those that have the members asked for, and that are still there. */
        if (of_all && code == PBS_UNKNOWN_JOB)
            continue;
        if (!code && (!of_all || (job.states & all_means)))
            code = act(session, &job);
        result = code ? code : result;
    }
    return result;
}

Pb__Call *pbs_modify_call(struct arena *arena, const struct pbs_job *job, const char *text)
{
    Pb__Call *call = MESSAGE_NEW(arena, call);
    Pb__Modify *order = MESSAGE_NEW(arena, modify);
    call->kind_case = PB__CALL__KIND_MODIFY;
    call->modify = order;
    order->job = job->id;
    order->indices = indices_to_wire(arena, &job->selection, &order->n_indices);
    order->revision = job->records[0]->revision;
    EACH (record, job->records, job->record_count) {
        Pb__Redraft *draft = MESSAGE_NEW(arena, redraft);
        draft->offshoot = (*record)->offshoot;
        draft->spec = (*record)->spec;
        draft->text = arena_printf(arena, "%.4000s", text);
        MESSAGE_PUSH(arena, order, drafts, draft);
    }
    return call;
}

Pb__Control pbs_control(enum action action, unsigned within)
{
    Pb__Control control = PB__CONTROL__INIT;
    control.action = action;
    control.within = within;
    return control;
}

Pb__Call *pbs_control_call(struct arena *arena, const struct pbs_job *job, Pb__Control control)
{
    Pb__Call *call = MESSAGE_NEW(arena, call);
    call->kind_case = PB__CALL__KIND_CONTROL;
    call->control = arena_copy(arena, &control, sizeof control);
    MESSAGE_PUSH(arena, call->control, targets, pbs_target(arena, job));
    return call;
}

int pbs_send_control(struct pbs_session *session, const struct pbs_job *job, Pb__Control control)
{
    return pbs_order(session, pbs_control_call(&session->arena, job, control), job->text);
}

Pb__Call *pbs_bar_call(struct arena *arena, const struct pbs_job *job, unsigned set,
                       unsigned cleared)
{
    Pb__Call *call = MESSAGE_NEW(arena, call);
    call->kind_case = PB__CALL__KIND_BAR;
    call->bar = MESSAGE_NEW(arena, bar);
    call->bar->target = pbs_target(arena, job);
    call->bar->set = set;
    call->bar->cleared = cleared;
    return call;
}

Pb__Call *pbs_force_call(struct arena *arena, const struct pbs_job *job, struct strings hosts)
{
    Pb__Call *call = MESSAGE_NEW(arena, call);
    call->kind_case = PB__CALL__KIND_FORCE;
    call->force = MESSAGE_NEW(arena, force);
    call->force->job = job->id;
    call->force->index = pbs_first_index(job);
    call->force->hosts = hosts.items;
    call->force->n_hosts = hosts.count;
    return call;
}
