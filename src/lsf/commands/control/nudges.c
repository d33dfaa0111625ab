/* nudges.c - btop, bbot, brun, bpost and bread, each of which acts on one job. */
#include "base/units.h"
#include "lsf/commands/commands.h"
#include "lsf/commands/control/choice.h"
#include "wire/convert.h"

#include <stdio.h>

/* The first operand. Prints why it gives NULL. */
static const struct query_target *sole_job(struct query *query, struct session *session,
                                           size_t most_operands, const struct lsf_command *command)
{
    struct strings operands = session->line.operands;
    if (!query_read_ids(query, session, (struct strings){operands.items, MIN(operands.count, 1)}))
        return NULL;
    if (query->target_count && operands.count <= most_operands)
        return query->targets;
    complain("Usage: %s %s", command->name, command->usage);
    return NULL;
}

static int move(struct session *session, const struct lsf_command *command)
{
    struct strings operands = session->line.operands;
    struct query query;
    const struct query_target *job = sole_job(&query, session, 2, command);
    int64_t position = 1;
    if (!job)
        return LSF_FAILURE;
    if (operands.count > 1 && !text_to_integer(operands.items[1], 1, INT64_MAX, &position))
        return complain("%s: Position value must be a positive integer.", operands.items[1]);
    Pb__Move order = PB__MOVE__INIT;
    order.job = job->job;
    order.indices = indices_to_wire(&session->arena, &job->indices, &order.n_indices);
    order.position = (uint64_t)position;
    order.from_bottom = command == &bbot_command;
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_MOVE;
    call.move = &order;
    const Pb__Reply *reply = call_about(session, job->text, &call);
    if (reply)
        printf("Job <%s> has been moved to position %lu from %s.\n", job->text, reply->position,
               order.from_bottom ? "bottom" : "top");
    return reply ? 0 : LSF_FAILURE;
}

static int run_btop(struct session *session)
{
    return move(session, &btop_command);
}

static int run_bbot(struct session *session)
{
    return move(session, &bbot_command);
}

static int run_brun(struct session *session)
{
    struct strings hosts =
        text_split(&session->arena, text_or(option_value(&session->line, "m"), ""), BLANKS);
    struct query query;
    const struct query_target *job = sole_job(&query, session, 1, &brun_command);
    if (!job)
        return LSF_FAILURE;
    if (!hosts.count || indices_count(&job->indices) > 1)
        return complain("Usage: brun %s", brun_command.usage);
    Pb__Force order = PB__FORCE__INIT;
    order.job = job->job;
    order.index = indices_at(&job->indices, 0);
    order.hosts = hosts.items;
    order.n_hosts = hosts.count;
    order.shields = option_given(&session->line, "f");
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_FORCE;
    call.force = &order;
    if (!call_about(session, job->text, &call))
        return LSF_FAILURE;
    printf("Job <%s> is being forced to run.\n", job->text);
    return 0;
}

static bool read_number(const struct session *session, int64_t *number)
{
    const char *text = text_or(option_value(&session->line, "i"), "0");
    bool valid = text_to_integer(text, 0, INT32_MAX, number);
    if (!valid)
        complain("%s: Bad argument for option -i.", text);
    return valid;
}

static int run_bpost(struct session *session)
{
    struct query query;
    const struct query_target *job = sole_job(&query, session, 1, &bpost_command);
    int64_t number;
    if (!job || !read_number(session, &number))
        return LSF_FAILURE;
    if (!option_given(&session->line, "d") || indices_count(&job->indices) > 1)
        return complain("Usage: bpost %s", bpost_command.usage);
    Pb__Post order = PB__POST__INIT;
    order.job = job->job;
    order.index = indices_at(&job->indices, 0);
    order.number = (int32_t)number;
    order.text = field_text(option_value(&session->line, "d"));
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_POST;
    call.post = &order;
    return call_about(session, job->text, &call) ? 0 : LSF_FAILURE;
}

struct reading {
    struct query query;
    int64_t number;
    const char *line; /* Of the latest such message, or NULL. */
};

static void find_message(struct query *query, const struct row *row)
{
    struct reading *reading = CONTAINER_OF(query, struct reading, query);
    struct arena *arena = &query->session->arena;
    struct row_events events = query->row_count > 1 ? (struct row_events){0} : row_events(row);
    struct indices all = indices_of_job(row->arena, row->job);
    uint32_t addressees = query->targets->indices.range_count ? 1 : indices_count(&all);
    EACH (each, events.items, events.count) {
        const Pb__Event *event = *each;
        if (event->kind == EVENT_POSTED && event->signal == reading->number &&
            event->count >= addressees)
            reading->line = text_flatten(arena_printf(
                arena, "%-10s %-6d %-10s %-13s %s", query->targets->text, event->signal,
                event->actor, units_format_time(arena, LSF_TIME_SHORT, event->time_ms),
                event->comment));
    }
}

static void forget_message(struct query *query)
{
    CONTAINER_OF(query, struct reading, query)->line = NULL;
}

static int run_bread(struct session *session)
{
    struct query operand;
    const struct query_target *job = sole_job(&operand, session, 1, &bread_command);
    struct reading reading = {0};
    if (!job || !read_number(session, &reading.number))
        return LSF_FAILURE;
    if (indices_count(&job->indices) > 1)
        return complain("Usage: bread %s", bread_command.usage);
    query_prepare_for(&reading.query, session, job->job, indices_at(&job->indices, 0));
    reading.query.list.with_events = true;
    reading.query.visit = find_message;
    reading.query.restart = forget_message;
    if (!query_run(&reading.query))
        return LSF_FAILURE;
    if (!reading.line)
        return complain("Job <%s>: %s", job->text,
                        reading.query.row_count ? "No such message" : "No matching job found");
    printf("%-10s %-6s %-10s %-13s %s\n%s\n", "JOBID", "MSG_ID", "FROM", "POST_TIME", "DESCRIPTION",
           reading.line);
    return 0;
}

const struct lsf_command btop_command = {"btop", OPTIONS(""), "job_id [position]", run_btop};
const struct lsf_command bbot_command = {"bbot", OPTIONS(""), "job_id [position]", run_bbot};
const struct lsf_command brun_command = {
    "brun", OPTIONS("f m:", "b c"), "[-f] -m \"host ...\" job_id | \"job_id[index]\"", run_brun};
const struct lsf_command bpost_command = {"bpost", OPTIONS("i: d:", "a N"),
                                          "[-i number] -d \"text\" job_id | \"job_id[index]\"",
                                          run_bpost};
const struct lsf_command bread_command = {"bread", OPTIONS("i: w", "a N"),
                                          "[-i number] job_id | \"job_id[index]\"", run_bread};
