#include "lsf/commands/session.h"

#include "base/os/clock.h"
#include "base/units.h"
#include "client/settings.h"
#include "lsf/syntax/values.h"
#include "wire/convert.h"
#include "wire/home.h"

#include <stdio.h>

void session_open(struct session *session)
{
    *session =
        (struct session){.client.notice = "batch system daemon not responding ... still trying"};
    session->client.home = home_locate(&session->arena);
    session->settings = settings_read_published(&session->arena, session->client.home);
    text_to_integer(text_or(session_setting(session, "LSB_NTRIES"), ""), 1, INT64_MAX,
                    &session->client.max_tries);
}

void session_close(struct session *session)
{
    arena_free(&session->arena);
}

const char *session_configured(const struct session *session, const char *name)
{
    return settings_find(session->settings, name);
}

const char *session_setting(const struct session *session, const char *name)
{
    const char *value = text_or(getenv(name), NULL);
    return value ? value : session_configured(session, name);
}

bool session_flag(const struct session *session, const char *name)
{
    bool value = false;
    return lsf_parse_flag(text_or(session_setting(session, name), ""), &value) && value;
}

/* Never from the environment: a job's sizes must mean what the queues' do. */
int64_t session_unit(const struct session *session)
{
    const char *unit = text_or(session_configured(session, "LSF_UNIT_FOR_LIMITS"), "");
    double bytes = units_scan_suffix(&unit);
    return bytes > 0 && bytes <= (double)AMOUNT_MAX ? (int64_t)bytes : MIB;
}

const char *refusal_text(struct arena *arena, const Pb__Refusal *refusal)
{
    static const char *const texts[REFUSAL_CODES] = {
        [REFUSED_NOTHING] = "Request refused",
        [REFUSED_MALFORMED] = "Bad argument",
        [REFUSED_PERMISSION] = "User permission denied",
        [REFUSED_STORE] = "The cluster cannot use its store",
        [REFUSED_CONFIGURATION] = "There are fatal errors in the configuration",
        [REFUSED_NO_QUEUE] = "No such queue",
        [REFUSED_QUEUE_CLOSED] = "Queue has been closed",
        [REFUSED_QUEUE_USER] = "User cannot use the queue",
        [REFUSED_NO_HOST] = "Bad host name, host group name or cluster name",
        [REFUSED_QUEUE_HOST] = "Host or host group is not used by the queue",
        [REFUSED_TOO_MANY_TASKS] = "Too many processors requested",
        [REFUSED_RUN_LIMIT] = "RUNLIMIT: Cannot exceed queue's hard limit(s)",
        [REFUSED_MEMORY_LIMIT] = "MEMLIMIT: Cannot exceed queue's hard limit(s)",
        [REFUSED_NO_RESOURCE] = "Bad resource name",
        [REFUSED_NOT_CONSUMABLE] = "Bad resource requirement syntax: it cannot be reserved",
        [REFUSED_QUEUE_RESERVATION] = "Cannot exceed queue's resource reservation",
        [REFUSED_ARRAY_SIZE] = "Job array index too large",
        [REFUSED_NO_JOB] = "No matching job found",
        [REFUSED_NOT_ARRAY] = "Job array does not exist",
        [REFUSED_FINISHED] = "Job has already finished",
        [REFUSED_NOT_STARTED] = "Job has not started yet",
        [REFUSED_NOT_STOPPED] = "Job is not suspended by a user",
        [REFUSED_NO_APPLICATION] = "No such application profile",
        [REFUSED_NO_SERVICE_CLASS] = "No such service class",
        [REFUSED_SERVICE_CLASS_ACCESS] = "Job cannot use the service class",
        [REFUSED_USER_GROUP] = "Bad user group name",
        [REFUSED_NO_SHARE] = "User has no share in the queue",
        [REFUSED_PARENT_QUEUE] = "Queue has child queues, and accepts no jobs itself",
        [REFUSED_EXCLUSIVE] = "Queue does not accept EXCLUSIVE jobs",
        [REFUSED_JOB_PRIORITY] = "Bad user priority",
        [REFUSED_WAITING_LIMIT] = "Pending job threshold reached",
        [REFUSED_INTERACTIVE] = "Queue does not accept interactive jobs",
        [REFUSED_NOT_INTERACTIVE] = "Queue only accepts interactive jobs",
        [REFUSED_HOST_UNREACHABLE] = "Host cannot be reached",
        [REFUSED_OTHER_LIMIT] = "Cannot exceed queue's hard limit(s)",
        [REFUSED_NOT_CHECKPOINTABLE] = "Job is not checkpointable",
        [REFUSED_DEPENDENCY_EXPIRED] = "A job that it depends on is no longer in the history",
        [REFUSED_NOT_MOVABLE] = "Job is not checkpointable or rerunnable",
        [REFUSED_TOO_FEW_TASKS] = "Too few processors requested",
        [REFUSED_STARTED] = "Job has already started",
        [REFUSED_ARRAY_MISMATCH] = "Dependent arrays do not have the same size",
        [REFUSED_CHANGED] = "Job is being modified by another command",
        [REFUSED_NO_RESERVATION] = "No such reservation",
        [REFUSED_RESERVATION_USER] = "User cannot use the reservation",
        [REFUSED_NO_JOB_GROUP] = "Job group does not exist",
        [REFUSED_EXISTS] = "It already exists",
        [REFUSED_IN_USE] = "It is in use",
        [REFUSED_HOST_UNFIT] = "Host cannot run the job",
        [REFUSED_NO_DOMAIN_LEVEL] = "No such compute unit type",
        [REFUSED_EXCLUSIVE_DOMAIN] = "Queue does not accept cu[excl] for this compute unit type",
        [REFUSED_NO_ROUTE] = "No destination of the routing queue accepts the job",
        [REFUSED_NO_ATTRIBUTE] = "No such attribute",
        [REFUSED_READ_ONLY] = "It cannot be changed",
        [REFUSED_BAD_VALUE] = "Bad value",
        [REFUSED_TOKEN] = "The token is not valid",
        [REFUSED_FORWARDED] = "Job has been forwarded to another cluster",
        [REFUSED_STOPPED_FROM_HOME] = "Job must be resumed in the cluster that forwarded it",
        [REFUSED_FLOOD] = "Too many requests",
        [REFUSED_ROOT] = "Root job submission is disabled",
    };
    const char *text = texts[refusal->code < REFUSAL_CODES ? refusal->code : REFUSED_NOTHING];
    return *refusal->subject ? arena_printf(arena, "%s: %s", refusal->subject, text) : text;
}

int complain_of_refusal(struct arena *arena, const Pb__Refusal *refusal, const char *ending)
{
    return complain("%s%s%s%s", refusal_text(arena, refusal), ending, *refusal->detail ? "\n" : "",
                    refusal->detail);
}

Pb__Reply *session_call(struct session *session, Pb__Call *call)
{
    struct error err;
    Pb__Reply *reply = client_call(&session->client, call, &session->arena, &err);
    if (!reply && !session->client.timed_out)
        complain("%s", err.text);
    else if (reply && reply->refusal)
        complain_of_refusal(&session->arena, reply->refusal, "");
    return reply && !reply->refusal ? reply : NULL;
}

Pb__Cluster *session_describe(struct session *session, Pb__Describe wanted)
{
    Pb__Call call = PB__CALL__INIT;
    wanted.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__describe__descriptor);
    call.kind_case = PB__CALL__KIND_DESCRIBE;
    call.describe = &wanted;
    const Pb__Reply *reply = session_call(session, &call);
    return reply ? reply->cluster : NULL;
}

const Pb__Cluster *session_hosts(struct session *session)
{
    if (!session->hosts)
        session->hosts = session_describe(session, (Pb__Describe){.hosts = true});
    return session->hosts;
}

enum wait_result session_wait(struct session *session, const struct condition *condition,
                              int64_t timeout_ms)
{
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_WAIT;
    call.lifeline = timeout_ms ? 0 : session->lifeline;
    call.wait = condition_to_wire(&session->arena, condition, NULL);
    session->client.deadline_ms = timeout_ms ? clock_steady_ms() + timeout_ms : 0;
    const Pb__Reply *reply = session_call(session, &call);
    bool timed_out = session->client.timed_out;
    session->client.deadline_ms = 0;
    session->client.timed_out = false;
    if (!reply)
        return timed_out ? WAIT_TIMED_OUT : WAIT_FAILED;
    return reply->satisfied ? WAIT_SATISFIED : WAIT_NEVER;
}

enum wait_result session_wait_for(struct session *session, job_id job, uint32_t index,
                                  unsigned states, int64_t timeout_ms)
{
    struct clause test = {CLAUSE_STATE, states, .jobs = &job, .job_count = 1, .index = index};
    return session_wait(session, &(struct condition){&test, 1}, timeout_ms);
}
