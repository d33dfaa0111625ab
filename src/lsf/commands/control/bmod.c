/* bmod.c - bmod and bswitch. */
#include "base/vec.h"
#include "lsf/commands/commands.h"
#include "lsf/commands/control/choice.h"
#include "lsf/commands/control/redraft.h"
#include "lsf/commands/submit/conduct.h"
#include "wire/convert.h"

#include <stdio.h>

static int send_order(const struct query *query, Pb__SetPriority *order)
{
    struct arena *arena = &query->session->arena;
    EACH (target, query->targets, query->target_count) {
        if (target->indices.range_count)
            return complain("%s: A priority belongs to a whole array.", target->text);
        MESSAGE_PUSH(arena, order, jobs, target->job);
    }
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_SET_PRIORITY;
    call.set_priority = order;
    const Pb__Reply *reply = session_call(query->session, &call);
    int code = reply ? 0 : LSF_FAILURE;
    for (size_t i = 0; reply && i < MIN(query->target_count, reply->n_results); i++) {
        const char *job = query->targets[i].text;
        if (reply->results[i]->refusal)
            code = complain("Job <%s>: %s", job, refusal_text(arena, reply->results[i]->refusal));
        else
            printf("Parameters of job <%s> are being changed\n", job);
    }
    return code;
}

static int change_priority(struct query *query)
{
    const struct command_line *line = &query->session->line;
    Pb__SetPriority order = PB__SET_PRIORITY__INIT;
    const char *priority = option_value(line, "aps");
    if (line->use_count != 1)
        return complain("-aps and -apsn cannot be used with other options.");
    if (priority && !redraft_priority(priority, &order))
        return complain("%s: Bad argument for option -aps. It takes admin=number, or "
                        "system=number above zero.",
                        priority);
    return send_order(query, &order);
}

/* The records of the chosen elements. There are several if some were changed by themselves. */
struct look {
    struct query query;
    Pb__JobRecord **records;
    size_t count;
};

static void keep_record(struct query *query, const struct row *row)
{
    struct look *look = CONTAINER_OF(query, struct look, query);
    struct arena *arena = &query->session->arena;
    bool wanted = state_in(row->state, STATES_UNFINISHED);
    EACH (record, look->records, look->count)
        wanted &= (*record)->offshoot != row->job->offshoot;
    if (wanted)
        ARENA_PUSH(arena, look->records, look->count, message_copy(arena, &row->job->base));
}

static void forget_records(struct query *query)
{
    struct look *look = CONTAINER_OF(query, struct look, query);
    look->records = NULL;
    look->count = 0;
}

static bool fetch_records(struct look *look, struct session *session,
                          const struct query_target *target)
{
    query_prepare_for(&look->query, session, target->job, 0);
    look->query.targets->indices = target->indices;
    look->query.visit = keep_record;
    look->query.restart = forget_records;
    if (!query_run(&look->query))
        return false;
    if (!look->count)
        complain("Job <%s>: %s", target->text,
                 look->query.row_count ? "Job has already finished" : "No matching job found");
    return look->count > 0;
}

static const Pb__Reply *send_change(struct session *session, const struct query_target *target,
                                    Pb__Modify *order)
{
    Pb__Call call = PB__CALL__INIT;
    order->job = target->job;
    order->indices = indices_to_wire(&session->arena, &target->indices, &order->n_indices);
    call.kind_case = PB__CALL__KIND_MODIFY;
    call.modify = order;
    return call_about(session, target->text, &call);
}

static Pb__Redraft *redraft_record(struct session *session, const Pb__JobRecord *record,
                                   struct strings *warnings)
{
    struct draft draft = {session, &session->arena, record->spec, .modifies = true};
    struct command_line line = session->line;
    Pb__Redraft *order = MESSAGE_NEW(&session->arena, redraft);
    order->offshoot = record->offshoot;
    order->spec = record->spec;
    if (!filters_run(&draft, &line) || !redraft_job(&draft, &line, order)) {
        complain("%s. Job not modified.%s%s", draft.objection.words,
                 draft.objection.detail ? "\n" : "", text_or(draft.objection.detail, ""));
        return NULL;
    }
    EACH (warning, draft.warnings.items, draft.warnings.count)
        if (!strings_contain(*warnings, *warning))
            strings_add(&session->arena, warnings, *warning);
    return order;
}

static int compare_offshoots(const void *a, const void *b)
{
    return COMPARE((*(Pb__JobRecord *const *)a)->offshoot, (*(Pb__JobRecord *const *)b)->offshoot);
}

static int modify(struct session *session, const struct query_target *target)
{
    struct look look = {0};
    struct strings warnings = {0};
    Pb__Modify order = PB__MODIFY__INIT;
    if (!fetch_records(&look, session, target))
        return LSF_FAILURE;
    order.revision = look.records[0]->revision;
    sort_items(look.records, look.count, sizeof(Pb__JobRecord *), compare_offshoots);
    EACH (record, look.records, look.count) {
        Pb__Redraft *draft = redraft_record(session, *record, &warnings);
        if (!draft)
            return LSF_FAILURE;
        MESSAGE_PUSH(&session->arena, &order, drafts, draft);
    }
    const Pb__Reply *reply = send_change(session, target, &order);
    if (!reply)
        return LSF_FAILURE;
    MESSAGE_EACH (warning, reply, warnings)
        strings_add(&session->arena, &warnings, *warning);
    EACH (warning, warnings.items, warnings.count)
        complain("Warning: %s.", *warning);
    printf("Parameters of job <%s> are being changed\n", target->text);
    return 0;
}

static int run_bmod(struct session *session)
{
    const struct command_line *line = &session->line;
    struct query query;
    if (!query_read_ids(&query, session, line->operands))
        return LSF_FAILURE;
    if (!line->use_count || !query.target_count)
        return complain("Usage: bmod %s", bmod_command.usage);
    if (option_given(line, "aps") || option_given(line, "apsn"))
        return change_priority(&query);
    int code = 0;
    EACH (target, query.targets, query.target_count)
        code |= modify(session, target);
    return code;
}

static int run_bswitch(struct session *session)
{
    struct strings *operands = &session->line.operands;
    struct choice choice;
    Pb__Modify order = PB__MODIFY__INIT;
    if (!operands->count || !**operands->items)
        return complain("Usage: bswitch %s", bswitch_command.usage);
    order.queue = operands->items[0];
    *operands = (struct strings){operands->items + 1, operands->count - 1};
    if (!choice_make(&choice, session, STATES_UNFINISHED, true))
        return LSF_FAILURE;
    int code = choice_conclude(&choice);
    EACH (job, choice.jobs, choice.job_count) {
        const Pb__Reply *reply = send_change(session, job, &order);
        if (!reply) {
            code = LSF_FAILURE;
            continue;
        }
        MESSAGE_EACH (warning, reply, warnings)
            complain("Warning: %s.", *warning);
        printf("Job <%s> is switched to queue <%s>\n", job->text, order.queue);
    }
    return code;
}

const struct lsf_command bmod_command = {
    "bmod",
    OPTIONS(SPEC_OPTIONS SPEC_RESETS " aps: apsn Z:" CONDUCT_OPTIONS CONDUCT_RESETS,
            SPEC_UNSUPPORTED " env O an nnodesn qn Zn isn Zsn" CONDUCT_UNSUPPORTED),
    "[options of bsub; an n after one, as in -Wn, resets it] [-Z command] job_id ...\n"
    "       bmod -aps \"admin=number\" | -aps \"system=number\" | -apsn  job_id ...",
    run_bmod,
};

const struct lsf_command bswitch_command = {"bswitch", OPTIONS(FILTER_OPTIONS),
                                            FILTER_USAGE " queue [0 | job_id ...]", run_bswitch};
