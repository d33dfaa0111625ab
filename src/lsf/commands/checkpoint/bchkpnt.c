/* bchkpnt.c - bchkpnt and bmig. */
#include "lsf/commands/commands.h"
#include "lsf/commands/control/choice.h"
#include "lsf/syntax/conduct.h"

#include <stdio.h>

static int ask(struct session *session, Pb__Checkpoint order, const struct query_target *target)
{
    order.job = target->job;
    EACH (range, target->indices.ranges, target->indices.range_count) {
        MESSAGE_PUSH(&session->arena, &order, ranges, range->first);
        MESSAGE_PUSH(&session->arena, &order, ranges, range->last);
        MESSAGE_PUSH(&session->arena, &order, ranges, range->step);
    }
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_CHECKPOINT;
    call.checkpoint = &order;
    if (!call_about(session, target->text, &call))
        return LSF_FAILURE;
    printf("Job <%s> is being %s\n", target->text, order.migrates ? "migrated" : "checkpointed");
    return 0;
}

static int act(struct session *session, Pb__Checkpoint order)
{
    struct choice choice;
    order.forces = option_given(&session->line, "f");
    if (!choice_make(&choice, session, STATES_STARTED, !order.kills && !order.migrates))
        return LSF_FAILURE;
    int code = choice_conclude(&choice);
    EACH (job, choice.jobs, choice.job_count)
        code |= ask(session, order, job);
    return code;
}

static int run_bchkpnt(struct session *session)
{
    Pb__Checkpoint order = PB__CHECKPOINT__INIT;
    const char *period = option_value(&session->line, "p");
    struct error err;
    order.kills = option_given(&session->line, "k");
    if (period && !lsf_parse_minutes_or_zero((struct conduct_value){&session->arena, period},
                                             &order.period_ms, &err))
        return complain("%s: Bad time specification. -p takes minutes.", period);
    return act(session, order);
}

/* Here -m says where a job is to go, so the filters must not see it. */
static int run_bmig(struct session *session)
{
    struct command_line *line = &session->line;
    struct strings hosts = text_split(&session->arena, field_text(option_value(line, "m")), BLANKS);
    Pb__Checkpoint order = PB__CHECKPOINT__INIT;
    order.migrates = true;
    order.if_suspended = option_given(line, "suspended");
    order.hosts = hosts.items;
    order.n_hosts = hosts.count;
    *line = options_without(&session->arena, line, "m");
    return act(session, order);
}

const struct lsf_command bchkpnt_command = {
    "bchkpnt", OPTIONS("f k p:" FILTER_OPTIONS),
    "[-f] [-k] [-p minutes] " FILTER_USAGE " [0 | job_id ...]", run_bchkpnt};

const struct lsf_command bmig_command = {
    "bmig", OPTIONS("f m: J: u: suspended"),
    "[-f] [-m \"host ...\"] [-suspended] [-J name] [-u user | -u all] [0 | job_id ...]", run_bmig};
