/* qsub.c - submits a job. */
#include "base/os/files.h"
#include "client/settings.h"
#include "model/reason.h"
#include "torque/commands/commands.h"
#include "torque/commands/submit/submit.h"
#include "torque/words.h"
#include "wire/explain.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct submission {
    struct pbs_draft draft;
    struct strings settings;
    struct bytes script;
    struct bytes environment;
    struct job_links links;
};

static bool site_says(const struct submission *submission, const char *name, bool fallback)
{
    pbs_parse_flag(text_or(settings_find(submission->settings, name), ""), &fallback);
    return fallback;
}

static void begin_spec(struct submission *submission, const char *path)
{
    struct pbs_draft *draft = &submission->draft;
    Pb__JobSpec *spec = draft->spec;
    draft_begin_terms(draft);
    spec->submit_directory = field_text(draft->directory);
    spec->name = field_text(path ? basename(path) : "STDIN");
    spec->command = field_text(text_or(path, "STDIN"));
    spec->rerun = site_says(submission, "PBS_RERUNNABLEBYDEFAULT", true) ? ANSWER_YES : ANSWER_NO;
    spec->pbs->fault_tolerant = site_says(submission, "PBS_FAULT_TOLERANT_BY_DEFAULT", false);
    spec->conduct->mails_failure = true;
    spec->umask = umask(0);
    umask(spec->umask);
    spec->pbs->submit_args = arena_printf(draft->arena, "%.4000s",
                                          strings_join(draft->arena, draft->session->words, " "));
}

/* An interactive job's script is read only for its directives. */
static int read_job(struct submission *submission)
{
    struct pbs_draft *draft = &submission->draft;
    struct pbs_session *session = draft->session;
    struct strings operands = session->line.operands;
    bool has_command = pbs_option(session, 'I') && pbs_option(session, 'x');
    const char *path = operands.count && !has_command && !text_equal(operands.items[0], "-")
                           ? operands.items[0]
                           : NULL;
    if (operands.count > 1 && !has_command)
        return pbs_usage(session, "there is more than one script; give its arguments with -F");
    begin_spec(submission, path);
    const char *filter = settings_find(submission->settings, "PBS_SUBMITFILTER");
    int code =
        path || !pbs_option(session, 'I') ? source_read(draft, path, &submission->script) : 0;
    code = code || !filter ? code : filter_apply(draft, filter, &submission->script);
    code = code ? code : source_take_directives(draft, submission->script);
    return code ? code : draft_take_options(draft, &session->line);
}

static int settle_kind(struct submission *submission)
{
    struct pbs_draft *draft = &submission->draft;
    struct strings operands = draft->session->line.operands;
    Pb__JobSpec *spec = draft->spec;
    spec->has_script = spec->console == PB__JOB_SPEC__CONSOLE__BATCH;
    if (!*spec->pbs->work_directory)
        spec->pbs->work_directory = spec->directory;
    if (spec->has_script && (draft->runs_command || spec->conduct->forwards_display))
        return pbs_usage(draft->session, "-x and -X need -I");
    if (spec->has_script)
        return 0;
    if (spec->n_indices)
        return pbs_usage(draft->session, "an interactive job cannot be an array");
    submission->script = (struct bytes){0};
    spec->rerun = ANSWER_NO;
    spec->command = draft->runs_command && operands.count
                        ? strings_join(draft->arena, operands, " ")
                        : field_text(PBS_SESSION_COMMAND);
    return 0;
}

/* Root submits as that user, by becoming them. From anyone else it is PBS Pro's project. */
static int take_proxy(struct pbs_draft *draft)
{
    char *group = arena_string(draft->arena, draft->proxy);
    const struct passwd *account = group && geteuid() == 0 ? getpwnam(strsep(&group, ":")) : NULL;
    if (!account) {
        draft->spec->project = field_text(text_or(draft->spec->project, draft->proxy));
        return 0;
    }
    draft->spec->user_group = field_text(text_or(group, draft->spec->user_group));
    bool became = initgroups(account->pw_name, account->pw_gid) == 0 &&
                  setgid(account->pw_gid) == 0 && setuid(account->pw_uid) == 0;
    return became ? 0 : pbs_fail(draft->session, PBS_BAD_USER, NULL, draft->proxy);
}

static uint32_t add_payload(struct arena *arena, Pb__Submit *submit, struct bytes content)
{
    if (!content.size)
        return 0;
    MESSAGE_PUSH(arena, submit, payloads, binary_of(content));
    return (uint32_t)submit->n_payloads;
}

static int refuse(struct pbs_draft *draft, const Pb__Refusal *refusal)
{
    bool of_dependency = refusal->code == REFUSED_NO_JOB || refusal->code == REFUSED_NOT_ARRAY;
    enum pbs_error error = of_dependency ? PBS_BAD_DEPENDENCY : pbs_error_of(refusal);
    const char *detail = pbs_detail_of(draft->arena, refusal);
    complain("qsub: submit error (%s%s%s)", pbs_error_text(error), detail ? " MSG=" : "",
             text_or(detail, ""));
    return pbs_exit_code(error);
}

static int send_job(struct submission *submission, const Pb__Result **result)
{
    struct pbs_draft *draft = &submission->draft;
    Pb__Submission job = PB__SUBMISSION__INIT;
    Pb__Submit submit = PB__SUBMIT__INIT;
    Pb__Call call = PB__CALL__INIT;
    job.spec = draft->spec;
    job.script = add_payload(draft->arena, &submit, submission->script);
    job.environment = add_payload(draft->arena, &submit, submission->environment);
    MESSAGE_PUSH(draft->arena, &submit, jobs, &job);
    call.kind_case = PB__CALL__KIND_SUBMIT;
    call.submit = &submit;
    const Pb__Reply *reply = pbs_call(draft->session, &call);
    if (!reply || (!reply->refusal && !reply->n_results))
        return EXIT_NO_SERVER;
    *result = reply->refusal ? NULL : reply->results[0];
    const Pb__Refusal *refusal = *result ? (*result)->refusal : reply->refusal;
    return refusal ? refuse(draft, refusal) : 0;
}

static void withdraw(struct pbs_session *session, job_id id)
{
    Pb__Control control = pbs_control(ACTION_KILL, 0);
    control.comment = field_text("a job that was to wait for it could not be changed");
    pbs_send_control(session, &(struct pbs_job){.id = id}, control);
}

static int conclude(struct submission *submission, const Pb__Result *result)
{
    struct pbs_draft *draft = &submission->draft;
    Pb__JobRecord record = {.id = result->job, .spec = draft->spec};
    draft->spec->pbs->server = result->suffix;
    const char *text = pbs_job_id(draft->arena, &record, 0, "");
    int code = links_complete(draft->session, &submission->links, result->job, text);
    if (code) {
        withdraw(draft->session, result->job);
        return code;
    }
    if (!draft->is_quiet && draft->spec->has_script)
        puts(draft->session->command == &msub_command
                 ? arena_printf(draft->arena, "%lu", result->job)
                 : text);
    MESSAGE_EACH (reason, result, impossible)
        draft_add_warning(draft, "no node could ever run the job, so it will wait: %s",
                          explain_reason_in_full(draft->arena, *reason));
    draft_print_warnings(draft);
    return draft->spec->has_script ? 0
                                   : qsub_attend(draft->session, result->job, text, draft->spec);
}

static int run(struct pbs_session *session)
{
    struct arena *arena = &session->arena;
    struct submission submission = {
        {session, arena, file_working_directory(arena), MESSAGE_NEW(arena, job_spec)},
        settings_read_published(arena, session->client.home)};
    struct pbs_draft *draft = &submission.draft;
    const Pb__Result *result = NULL;
    if (!draft->directory) {
        complain("qsub: cannot find the working directory: %m");
        return EXIT_FAILURE;
    }
    int code = read_job(&submission);
    code = code ? code : settle_kind(&submission);
    code = code ? code : draft_finish_resources(draft);
    code = code ? code : exports_gather(draft, &submission.environment);
    code = code ? code : take_proxy(draft);
    code = code ? code : links_prepare(draft, &submission.links);
    code = code ? code : send_job(&submission, &result);
    return code || !result ? code : conclude(&submission, result);
}

const struct pbs_command qsub_command = {
    "qsub",
    QSUB_LETTERS,
    "[-N name] [-q queue] [-l resources] [-A account] [-t indices[%limit]] [-W attribute=value]\n"
    "            [-o path] [-e path] [-j oe|eo|n] [-k oe|o|e|n] [-d directory] [-w directory]\n"
    "            [-v variables] [-V] [-S shell] [-F arguments] [-a time] [-h] [-r y|n] [-n] [-z]\n"
    "            [-m abef|n] [-M users] [-p priority] [-K seconds] [-C prefix] [-P user[:group]]\n"
    "            [-I [-X] [-x command]] [script]",
    run,
};
const struct pbs_command msub_command = {"msub", QSUB_LETTERS, "[the options of qsub] [script]",
                                         run};
