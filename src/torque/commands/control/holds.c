#include "torque/commands/control/holds.h"

#include "torque/commands/commands.h"

static int send_bars(struct pbs_session *session, const struct pbs_job *job, unsigned set,
                     unsigned cleared)
{
    return pbs_order(session, pbs_bar_call(&session->arena, job, set, cleared), job->text);
}

static unsigned holds_named(const char *letters)
{
    return (strchr(letters, 'u') ? BAR_USER : 0) | (strchr(letters, 'o') ? BAR_OPERATOR : 0) |
           (strchr(letters, 's') ? BAR_SYSTEM : 0);
}

/* A user's hold on a waiting job is the one that bstop sets. On a started job it waits for a rerun.
 */
int holds_set(struct pbs_session *session, const struct pbs_job *job, const char *letters)
{
    unsigned holds = holds_named(letters);
    unsigned bars = job->states & STATES_WAITING ? holds & ~BAR_USER : holds;
    Pb__Control control = pbs_control(ACTION_STOP, STATES_WAITING);
    control.as_owner = true;
    int code = bars ? send_bars(session, job, bars, 0) : 0;
    return code || bars == holds ? code : pbs_send_control(session, job, control);
}

/* Torque keeps a job that depends on others under a system hold. */
static int lift_dependency(struct pbs_session *session, const struct pbs_job *job)
{
    if (!pbs_server(session, false))
        return EXIT_NO_SERVER;
    if (!session->server->caller_manages)
        return pbs_fail(session, PBS_PERMISSION, NULL, job->text);
    Pb__Call *call = pbs_modify_call(&session->arena, job, "the dependency is lifted");
    MESSAGE_EACH (draft, call->modify, drafts) {
        Pb__JobSpec *spec = (*draft)->spec;
        (*draft)->new_dependency = true;
        spec->dependency = NULL;
        spec->awaited_links = 0;
        if (spec->pbs)
            spec->pbs->depend = field_text(NULL);
    }
    return pbs_order(session, call, job->text);
}

static int release(struct pbs_session *session, const struct pbs_job *job, unsigned holds)
{
    bool resumes =
        (job->states & STATE_BIT(STATE_HELD)) && ((holds & BAR_USER) || job->held_by_administrator);
    int code = resumes && holds == BAR_USER && !(job->bars & BAR_USER)
                   ? 0
                   : send_bars(session, job, 0, holds);
    return code || !resumes
               ? code
               : pbs_send_control(session, job, pbs_control(ACTION_RESUME, STATES_WAITING));
}

int holds_release(struct pbs_session *session, const struct pbs_job *job, const char *letters)
{
    int code = job->depends && strchr(letters, 's') ? lift_dependency(session, job) : 0;
    return code ? code : release(session, job, holds_named(letters));
}

bool holds_are_known(const char *letters)
{
    return !letters[strspn(letters, "uos")] || text_equal(letters, "n");
}

static int change_holds(struct pbs_session *session, const struct pbs_job *job)
{
    return (session->command == &qhold_command ? holds_set : holds_release)(
        session, job, text_or(pbs_option(session, 'h'), "u"));
}

static int run_holding(struct pbs_session *session)
{
    if (!holds_are_known(text_or(pbs_option(session, 'h'), "u")))
        return pbs_usage(session, "illegal -h value");
    return pbs_each_job(session, session->line.operands, 0, change_holds);
}

const struct pbs_command qhold_command = {"qhold", "h:t:", "[-h uos] [-t range] job_id ...",
                                          run_holding};
const struct pbs_command qrls_command = {"qrls", "h:t:", "[-h uos] [-t range] job_id ...",
                                         run_holding};
