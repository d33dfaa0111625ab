#include "lsf/commands/query/query.h"

#include "lsf/commands/cluster/hosts.h"
#include "lsf/runtime/words.h"
#include "model/members.h"
#include "wire/convert.h"

/* Takes "[1-3]" off the end of `text`, if it is there. */
static bool take_indices(struct arena *arena, char *text, struct indices *indices)
{
    char *bracket = strchr(text, '[');
    if (!bracket)
        return true;
    if (!text_ends(bracket, "]"))
        return false;
    text[strlen(text) - 1] = '\0';
    *bracket = '\0';
    return indices_parse(arena, bracket + 1, indices) == INDICES_OK;
}

static bool read_operand(struct query *query, const char *operand)
{
    struct arena *arena = &query->session->arena;
    struct query_target target = {operand};
    char *number = arena_string(arena, operand);
    bool well_indexed = take_indices(arena, number, &target.indices);
    const char *rest = number;
    int64_t id;
    if (!text_scan_number(&rest, &id) || (*rest && *rest != '[') || (!id && strchr(operand, '['))) {
        complain(*operand == '-' ? "%s: Illegal job ID. Options go before job IDs."
                                 : "%s: Illegal job ID.",
                 operand);
        return false;
    }
    if (!well_indexed) {
        complain("%s: Bad job array index list.", operand);
        return false;
    }
    target.job = (job_id)id;
    query->all_matching |= !id;
    if (id)
        ARENA_PUSH(arena, query->targets, query->target_count, target);
    return true;
}

static const char *const filters[] = {"u",   "q",   "m", "J",  "P",  "G",
                                      "app", "sla", "g", "Lp", "Jd", "U"};

/* With an unset variable, `bkill -J "$name" 0` would otherwise mean every job. */
static bool filters_have_values(const struct command_line *line)
{
    EACH (filter, filters, ARRAY_LEN(filters)) {
        const char *value = option_value(line, *filter);
        if (value && !*text_skip_blanks(value)) {
            complain("-%s: This option needs a value.", *filter);
            return false;
        }
    }
    return true;
}

bool query_read_ids(struct query *query, struct session *session, struct strings ids)
{
    *query = (struct query){session, PB__LIST__INIT};
    EACH (id, ids.items, ids.count)
        if (!read_operand(query, *id))
            return false;
    return !query->all_matching || !query->target_count ||
           !complain("0: Illegal job ID. It means every job, so it cannot stand beside others.");
}

bool query_prepare(struct query *query, struct session *session)
{
    const struct command_line *line = &session->line;
    if (!filters_have_values(line) || !query_read_ids(query, session, line->operands))
        return false;
    Pb__List *list = &query->list;
    const char *user = option_value(line, "u");
    list->all_users = user ? text_equal(user, "all") : query->target_count > 0;
    list->user = field_text(list->all_users ? NULL : user);
    list->queue = field_text(option_value(line, "q"));
    list->host = field_text(option_value(line, "m"));
    list->project = field_text(option_value(line, "P"));
    list->user_group = field_text(option_value(line, "G"));
    list->application = field_text(option_value(line, "app"));
    list->service_class = field_text(option_value(line, "sla"));
    list->job_group = field_text(option_value(line, "g"));
    list->licence_project = field_text(option_value(line, "Lp"));
    list->description = field_text(option_value(line, "Jd"));
    list->reservation = field_text(option_value(line, "U"));
    if (*list->job_group && !path_is_valid(list->job_group))
        return !complain("%s: Bad job group name. It is such as /a or /a/b.", list->job_group);
    const char *name = field_text(option_value(line, "J"));
    list->name = arena_string(&session->arena, name);
    /* A name taken from a command may hold any brackets. */
    if (!take_indices(&session->arena, list->name, &query->name_indices)) {
        list->name = field_text(name);
        query->name_indices = (struct indices){0};
    }
    return true;
}

void query_prepare_for(struct query *query, struct session *session, job_id job, uint32_t index)
{
    struct arena *arena = &session->arena;
    *query = (struct query){session, PB__LIST__INIT, ARENA_NEW(arena, struct query_target), 1};
    *query->targets = (struct query_target){lsf_element_id(arena, job, index), job};
    if (index)
        indices_add(arena, &query->targets->indices, (struct index_range){index, index, 1});
    query->list.all_users = true;
    query->list.states = STATES_ALL;
    query->list.scope = PB__SCOPE__ALL_HISTORY;
}

bool query_has_filter(const struct query *query)
{
    EACH (filter, filters, ARRAY_LEN(filters))
        if (!text_equal(*filter, "J") && option_given(&query->session->line, *filter))
            return true;
    /* -J "[1-3]" alone names no job. */
    return *query->list.name;
}

Pb__Target *query_target_to_wire(struct arena *arena, const struct query_target *target)
{
    Pb__Target *wire = MESSAGE_NEW(arena, target);
    wire->job = target->job;
    wire->indices = indices_to_wire(arena, &target->indices, &wire->n_indices);
    return wire;
}

static bool selects(const struct indices *selection, uint32_t index)
{
    return !selection->range_count || indices_position(selection, index) != NO_POSITION;
}

static void take_row(struct query *query, struct query_target *target, const struct row *row)
{
    if (target)
        target->found = true;
    query->row_count++;
    query->visit(query, row);
}

static void consider_row(const struct row *row, void *context)
{
    struct query *query = context;
    struct query_target *target = query->target_count ? &query->targets[row->view->target] : NULL;
    if (selects(&query->name_indices, row->index) &&
        (!target || selects(&target->indices, row->index)) &&
        (!query->admits || query->admits(query, row)))
        take_row(query, target, row);
}

void query_visit(struct query *query, const Pb__JobView *view)
{
    rows_visit(view, consider_row, query);
}

static void take_slice(const Pb__Reply *reply, void *context)
{
    struct query *query = context;
    if (reply->refusal) {
        query->refused = true;
        complain_of_refusal(&query->session->arena, reply->refusal, "");
    }
    MESSAGE_EACH (view, reply, jobs)
        query_visit(query, *view);
}

static void start_again(void *context)
{
    struct query *query = context;
    query->row_count = 0;
    EACH (target, query->targets, query->target_count)
        target->found = false;
    query->restart(query);
}

bool query_run(struct query *query)
{
    struct arena *arena = &query->session->arena;
    Pb__List list = query->list;
    if (!host_filter_resolve(query->session, &list.host))
        return false;
    EACH (target, query->targets, query->target_count)
        MESSAGE_PUSH(arena, &list, targets, query_target_to_wire(arena, target));
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_LIST;
    call.list = &list;
    struct error err;
    start_again(query);
    if (client_stream(&query->session->client, &call,
                      &(struct receiver){take_slice, start_again, query}, &err))
        return !query->refused;
    complain("%s", err.text);
    return false;
}

int query_report_missing(const struct query *query)
{
    int code = 0;
    EACH (target, query->targets, query->target_count)
        if (!target->found)
            code = complain("Job <%s>: No matching job found", target->text);
    return code;
}
