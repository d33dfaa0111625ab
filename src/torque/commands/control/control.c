/* control.c - qdel, qsig, qrerun and qrun. */
#include "base/units.h"
#include "client/signals.h"
#include "torque/commands/commands.h"
#include "torque/commands/jobs.h"

static int require_operator(struct pbs_session *session, const struct pbs_job *job)
{
    const Pb__PbsServer *server = pbs_server(session, false);
    if (!server)
        return EXIT_NO_SERVER;
    return server->caller_operates
               ? 0
               : pbs_fail(session, PBS_PERMISSION, "that is for operators", job->text);
}

static int delete_job(struct pbs_session *session, const struct pbs_job *job)
{
    Pb__Control control = pbs_control(ACTION_KILL, 0);
    int64_t delay_s = -1;
    text_to_integer(text_or(pbs_option(session, 'W'), ""), 0, INT32_MAX, &delay_s);
    control.kill_delay_ms = delay_s < 0 ? 0 : 1 + delay_s * SECOND_MS;
    control.comment = field_text(pbs_option(session, 'm'));
    control.force = pbs_option(session, 'p') != NULL;
    int code = control.force ? require_operator(session, job) : 0;
    return code ? code : pbs_send_control(session, job, control);
}

static int run_qdel(struct pbs_session *session)
{
    if (!text_to_integer(text_or(pbs_option(session, 'W'), "0"), 0, INT32_MAX, &(int64_t){0}))
        return pbs_usage(session, "illegal -W value");
    return pbs_each_job(session, session->line.operands, STATES_UNFINISHED, delete_job);
}

static int signal_job(struct pbs_session *session, const struct pbs_job *job)
{
    const char *name = text_or(pbs_option(session, 's'), "TERM");
    Pb__Control control = pbs_control(ACTION_SIGNAL, STATES_STARTED);
    if (text_equal_nocase(name, "suspend") || text_equal_nocase(name, "resume")) {
        control.action = text_equal_nocase(name, "suspend") ? ACTION_STOP : ACTION_RESUME;
        int code = require_operator(session, job);
        return code ? code : pbs_send_control(session, job, control);
    }
    control.signal = signal_number(name);
    if (!control.signal && !text_equal(name, "0") && !text_equal(name, "SIGNULL"))
        return pbs_fail(session, PBS_BAD_SIGNAL, name, job->text);
    return pbs_send_control(session, job, control);
}

static int run_qsig(struct pbs_session *session)
{
    return pbs_each_job(session, session->line.operands, 0, signal_job);
}

static int rerun_job(struct pbs_session *session, const struct pbs_job *job)
{
    int code = require_operator(session, job);
    if (code)
        return code;
    bool is_queued = (job->states & STATE_BIT(STATE_PENDING)) && !(job->bars & BARS_HOLDING);
    if (!(job->states & STATES_STARTED))
        return is_queued ? 0 : pbs_fail(session, PBS_BAD_STATE, NULL, job->text);
    if (job->records[0]->spec->pbs && !job->records[0]->rerunnable && !pbs_option(session, 'f'))
        return pbs_fail(session, PBS_NOT_RERUNNABLE, NULL, job->text);
    Pb__Control control = pbs_control(ACTION_REQUEUE, STATES_STARTED);
    control.states = STATES_STARTED;
    return pbs_send_control(session, job, control);
}

static int run_qrerun(struct pbs_session *session)
{
    return pbs_each_job(session, session->line.operands, STATES_STARTED, rerun_job);
}

static int force_job(struct pbs_session *session, const struct pbs_job *job)
{
    struct strings hosts = text_split(&session->arena, text_or(pbs_option(session, 'H'), ""), "+");
    if (indices_count(&job->selection) > 1)
        return pbs_fail(session, PBS_BAD_ARRAY, "name one member", job->text);
    EACH (host, hosts.items, hosts.count)
        (*host)[strcspn(*host, ":/")] = '\0';
    return pbs_order(session, pbs_force_call(&session->arena, job, hosts), job->text);
}

static int run_qrun(struct pbs_session *session)
{
    return pbs_each_job(session, session->line.operands, 0, force_job);
}

const struct pbs_command qdel_command = {
    "qdel", "am:pt:W:", "[-W seconds] [-p] [-a] [-m message] [-t range] job_id ... | all",
    run_qdel};
const struct pbs_command qsig_command = {"qsig", "as:", "[-s signal | suspend | resume] job_id ...",
                                         run_qsig};
const struct pbs_command qrerun_command = {"qrerun", "f", "[-f] job_id ... | all", run_qrerun};
const struct pbs_command qrun_command = {"qrun", "aH:", "[-a] [-H host[+host ...]] job_id ...",
                                         run_qrun};
