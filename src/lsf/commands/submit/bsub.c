/* bsub.c - submits a job, and with -K or -I waits for it. */
#include "lsf/commands/commands.h"
#include "lsf/commands/console/console.h"
#include "lsf/commands/query/query.h"
#include "lsf/commands/submit/conduct.h"

#include <stdio.h>

enum {
    EXIT_NEVER_RAN = 126,
    SETTLE_MS = 200,
};

struct outcome {
    struct query query;
    const char *host;
    int code; /* Of the first element that failed. */
    enum job_state state;
    uint64_t attempt;
};

static void visit(struct query *query, const struct row *row)
{
    struct outcome *outcome = CONTAINER_OF(query, struct outcome, query);
    const Pb__Element *element = row->element;
    outcome->state = row->state;
    outcome->attempt = element->attempt;
    if (!outcome->host && element->n_holdings)
        outcome->host = arena_string(&query->session->arena, element->holdings[0]->host);
    if (!outcome->code && row->state == STATE_FAILED)
        outcome->code = element->start_ms ? MAX(element->exit_code, 1) : EXIT_NEVER_RAN;
}

static void restart(struct query *query)
{
    CONTAINER_OF(query, struct outcome, query)->code = 0;
}

static bool await(struct session *session, job_id job, unsigned states, struct outcome *outcome)
{
    query_prepare_for(&outcome->query, session, job, 0);
    outcome->query.visit = visit;
    outcome->query.restart = restart;
    return session_wait_for(session, job, 0, states, 0) == WAIT_SATISFIED &&
           query_run(&outcome->query);
}

static int wait_for_job(struct session *session, job_id job)
{
    struct outcome outcome = {0};
    fputs("<<Waiting for dispatch ...>>\n", stderr);
    if (session_flag(session, "LSB_SUBK_SHOW_EXEC_HOST") &&
        await(session, job, STATES_STARTED | STATES_FINISHED, &outcome) && outcome.host)
        fprintf(stderr, "<<Starting on %s>>\n", outcome.host);
    if (!await(session, job, STATES_FINISHED, &outcome))
        return LSF_FAILURE;
    fputs(outcome.host ? "<<Job is finished>>\n" : "<<Terminated while pending>>\n", stderr);
    return outcome.code;
}

/* A job that is requeued gets this command's console again when it next starts. */
static int attend_job(struct session *session, job_id job, const struct console *console)
{
    uint64_t attended = 0;
    session->lifeline = job;
    fputs("<<Waiting for dispatch ...>>\n", stderr);
    for (;;) {
        struct outcome outcome = {0};
        if (!await(session, job, STATES_STARTED | STATES_FINISHED, &outcome))
            return LSF_FAILURE;
        if (!outcome.host && state_in(outcome.state, STATES_FINISHED))
            fputs("<<Terminated while pending>>\n", stderr);
        if (state_in(outcome.state, STATES_FINISHED))
            return outcome.code;
        if (outcome.host && outcome.attempt != attended) {
            fprintf(stderr, "<<Starting on %s>>\n", outcome.host);
            attended = outcome.attempt;
            int code = interactive_attend(session, job, console);
            if (code)
                return code;
        }
        session_wait_for(session, job, 0, STATES_WAITING | STATES_FINISHED, SETTLE_MS);
    }
}

/* It outlives the draft. */
static Pb__Redirection *take_over(struct draft *draft, Pb__Redirection **redirection)
{
    const Pb__Redirection *asked = *redirection;
    if (!draft->transcribes || !asked)
        return NULL;
    *redirection = NULL;
    return message_copy(&draft->session->arena, &asked->base);
}

static struct console take_console(struct draft *draft)
{
    return (struct console){draft->spec->console, take_over(draft, &draft->spec->output),
                            take_over(draft, &draft->spec->errors)};
}

static int run(struct session *session)
{
    const struct command_line *line = &session->line;
    const char *pack = option_value(line, "pack");
    if (pack && (line->use_count > 1 || line->operands.count))
        return complain(
            "-pack cannot be used with other options, or a command. Job not submitted.");
    if (pack)
        return submit_pack(session, pack);
    struct batch batch;
    batch_open(&batch, session, false);
    struct draft draft = {session, &batch.arena};
    bool made = draft_make(&draft, line, true) && batch_add(&batch, &draft, 0);
    struct console console = made ? take_console(&draft) : (struct console){0};
    if (!made)
        complain_of_draft(&draft, 0);
    if (!batch_send(&batch) || !made || batch.any_refused)
        return LSF_FAILURE;
    if (console.kind != PB__JOB_SPEC__CONSOLE__BATCH)
        return attend_job(session, batch.last_job, &console);
    return draft.waits ? wait_for_job(session, batch.last_job) : 0;
}

const struct lsf_command bsub_command = {
    "bsub",
    &bsub_syntax,
    "[-q queue] [-J name | -J \"name[1-10]%2\"] [-n min[,max]] [-R \"requirement\"] [-m hosts]\n"
    "            [-o file | -oo file] [-e file | -eo file] [-i file] [-cwd dir] [-env list]\n"
    "            [-W [hours:]minutes] [-M size] [-P project] [-w \"condition\"] [-H] [-K]\n"
    "            [-We [hours:]minutes] [-sp priority] [-G user_group] [-app profile] [-sla class]\n"
    "            [-x] [-join job_id] [-r | -rn] [-I | -Ip | -Is] [-gpu \"num=1:...\" | -gpu -]\n"
    "            [-b time] [-t time] [-ti] [-g /group] [-Jd text] [-U reservation] [-Lp project]\n"
    "            [-nnodes n] [-a esub] [-ptl minutes] [-eptl minutes] [-tty]\n" CONDUCT_USAGE
    "            [command [argument ...] | < script]\n"
    "       bsub -pack file",
    run,
};
