/* calls.c - asking the cluster, and reporting a refusal as Maui does. */
#include "model/reason.h"
#include "torque/commands/maui/maui.h"
#include "torque/syntax/values.h"

#include <pwd.h>
#include <unistd.h>

int maui_fail(const struct pbs_session *session, const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(&arena, format, arguments);
    va_end(arguments);
    complain("ERROR:    '%s' failed\nERROR:  %s", session->command->name, text_flatten(text));
    arena_free(&arena);
    return EXIT_FAILURE;
}

const char *maui_caller(struct arena *arena)
{
    const struct passwd *account = getpwuid(geteuid());
    return account ? arena_string(arena, account->pw_name) : arena_printf(arena, "%u", geteuid());
}

int maui_forbid(const struct pbs_session *session)
{
    struct arena arena = {0};
    maui_fail(session, "  user '%s' is not authorized to execute command '%s'", maui_caller(&arena),
              session->command->name);
    arena_free(&arena);
    return EXIT_FAILURE;
}

static void report(struct pbs_session *session, const Pb__Refusal *refusal, const char *job)
{
    const char *detail = pbs_detail_of(&session->arena, refusal);
    if (refusal->code == REFUSED_PERMISSION && !*refusal->detail)
        maui_forbid(session);
    else if (job && !*refusal->detail &&
             (refusal->code == REFUSED_NO_JOB || refusal->code == REFUSED_FINISHED))
        maui_fail(session, "cannot locate job '%s'", job);
    else if (refusal->code == REFUSED_NO_RESERVATION)
        maui_fail(session, "cannot locate reservation '%s'", refusal->subject);
    else if (refusal->code == REFUSED_NO_QUEUE && *refusal->subject)
        maui_fail(session, "cannot locate class '%s'", refusal->subject);
    else
        maui_fail(session, "%s", text_or(detail, pbs_error_text(pbs_error_of(refusal))));
}

const Pb__Reply *maui_call(struct pbs_session *session, Pb__Call *call, const char *job)
{
    const Pb__Reply *reply = pbs_call(session, call);
    if (!reply)
        return NULL;
    const Pb__Refusal *refusal = reply->n_results ? reply->results[0]->refusal : reply->refusal;
    MESSAGE_EACH (warning, reply, warnings)
        complain("WARNING:  %s", *warning);
    if (refusal)
        report(session, refusal, job);
    return refusal ? NULL : reply;
}

const Pb__Outlook *maui_survey(struct pbs_session *session, Pb__Survey wanted, const char *job)
{
    Pb__Call call = PB__CALL__INIT;
    wanted.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__survey__descriptor);
    wanted.user = field_text(wanted.user);
    call.kind_case = PB__CALL__KIND_SURVEY;
    call.survey = &wanted;
    const Pb__Reply *reply = maui_call(session, &call, job);
    const Pb__Outlook *outlook = reply ? reply->outlook : NULL;
    for (size_t i = 0; outlook && i < outlook->n_cohorts; i++)
        MESSAGE_EACH (credential, outlook->cohorts[i], credentials)
            text_flatten(*credential);
    return outlook;
}

int maui_recall_job(struct pbs_session *session, const char *operand, struct pbs_job *job)
{
    if (!pbs_parse_job_id(operand, &(struct pbs_job_id){0}))
        return PBS_UNKNOWN_JOB;
    int code = pbs_recall_job(session, operand, NULL, job);
    if (code || !(job->states & STATES_UNFINISHED))
        return code ? code : PBS_UNKNOWN_JOB;
    const Pb__PbsTerms *terms = job->records[0]->spec->pbs;
    job->text =
        arena_string(&session->arena,
                     maui_name(job->id, pbs_first_index(job), terms ? terms->index_shift : 0).text);
    return 0;
}

bool maui_find_job(struct pbs_session *session, const char *operand, struct pbs_job *job)
{
    int code = maui_recall_job(session, operand, job);
    if (code == PBS_UNKNOWN_JOB)
        maui_fail(session, "cannot locate job '%s'", operand);
    return !code;
}

const Pb__Outlook *maui_survey_job(struct pbs_session *session, const struct pbs_job *job,
                                   bool with_verdicts)
{
    Pb__ElementName name = PB__ELEMENT_NAME__INIT;
    name.job = job->id;
    name.index = pbs_first_index(job);
    return maui_survey(
        session,
        (Pb__Survey){.element = &name, .with_obstacles = true, .with_verdicts = with_verdicts},
        job->text);
}

bool maui_check_partition(const struct pbs_session *session, const char *name)
{
    bool is_known = !name || text_equal(name, "ALL") || text_equal(name, "DEFAULT");
    if (!is_known)
        maui_fail(session, "cannot locate partition '%s': every node is in DEFAULT", name);
    return is_known;
}

bool maui_check_no_operands(const struct pbs_session *session)
{
    if (session->line.operands.count)
        pbs_usage(session, "unexpected argument '%s'", session->line.operands.items[0]);
    return !session->line.operands.count;
}
