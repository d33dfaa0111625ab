#include "torque/errors.h"

#include "base/text.h"
#include "model/reason.h"
#include "torque/words.h"

const char *pbs_error_text(enum pbs_error error)
{
    static const struct {
        enum pbs_error error;
        const char *text;
    } rows[] = {
        {PBS_UNKNOWN_JOB, "Unknown Job Id Error"},
        {PBS_NO_ATTRIBUTE, "Undefined attribute "},
        {PBS_READ_ONLY, "Cannot set attribute, read only or insufficient permission "},
        {PBS_BAD_REQUEST, "Invalid request"},
        {PBS_PERMISSION, "Unauthorized Request "},
        {PBS_SYSTEM, "System error"},
        {PBS_BAD_SIGNAL, "Unknown/illegal signal name"},
        {PBS_BAD_VALUE, "Illegal attribute or resource value for"},
        {PBS_RUNNING, "Cannot modify attribute while job running "},
        {PBS_BAD_STATE, "Request invalid for state of job"},
        {PBS_UNKNOWN_QUEUE, "Unknown queue"},
        {PBS_QUEUE_DISABLED, "Queue is not enabled"},
        {PBS_QUEUE_ACCESS, "Access to queue is denied"},
        {PBS_BAD_USER, "Bad UID for job execution"},
        {PBS_QUEUE_EXISTS, "Queue already exists"},
        {PBS_QUEUE_BUSY, "Cannot delete busy queue"},
        {PBS_UNKNOWN_RESOURCE, "Unknown resource type "},
        {PBS_EXCEEDS_LIMITS, "Job exceeds queue resource limits"},
        {PBS_NO_DEFAULT_QUEUE, "No default queue specified"},
        {PBS_NOT_RERUNNABLE, "job is not rerunnable"},
        {PBS_NO_ROUTE,
         "Job rejected by all possible destinations (check syntax, queue resources, ...)"},
        {PBS_UNAVAILABLE, "Resource temporarily unavailable"},
        {PBS_QUEUE_FULL, "Maximum number of jobs already in queue"},
        {PBS_BAD_DEPENDENCY, "Invalid Job Dependency"},
        {PBS_UNKNOWN_NODE, "Unknown node "},
        {PBS_NODE_EXISTS, "Node name already exists"},
        {PBS_USER_FULL, "Maximum number of jobs already in queue for user"},
        {PBS_BAD_ARRAY, "Bad Job Array Request"},
    };
    EACH (row, rows, ARRAY_LEN(rows))
        if (row->error == error)
            return row->text;
    return "Invalid request";
}

int pbs_exit_code(enum pbs_error error)
{
    return (int)error % 256;
}

enum pbs_error pbs_error_of(const Pb__Refusal *refusal)
{
    static const enum pbs_error errors[REFUSAL_CODES] = {
        [REFUSED_NO_JOB] = PBS_UNKNOWN_JOB,
        [REFUSED_PERMISSION] = PBS_PERMISSION,
        [REFUSED_SERVICE_CLASS_ACCESS] = PBS_PERMISSION,
        [REFUSED_RESERVATION_USER] = PBS_PERMISSION,
        [REFUSED_STORE] = PBS_SYSTEM,
        [REFUSED_FLOOD] = PBS_SYSTEM,
        [REFUSED_CONFIGURATION] = PBS_SYSTEM,
        [REFUSED_NO_QUEUE] = PBS_UNKNOWN_QUEUE,
        [REFUSED_QUEUE_CLOSED] = PBS_QUEUE_DISABLED,
        [REFUSED_QUEUE_USER] = PBS_QUEUE_ACCESS,
        [REFUSED_NO_SHARE] = PBS_QUEUE_ACCESS,
        [REFUSED_PARENT_QUEUE] = PBS_QUEUE_ACCESS,
        [REFUSED_EXCLUSIVE] = PBS_QUEUE_ACCESS,
        [REFUSED_INTERACTIVE] = PBS_QUEUE_ACCESS,
        [REFUSED_NOT_INTERACTIVE] = PBS_QUEUE_ACCESS,
        [REFUSED_QUEUE_HOST] = PBS_QUEUE_ACCESS,
        [REFUSED_NO_HOST] = PBS_UNKNOWN_NODE,
        [REFUSED_TOO_MANY_TASKS] = PBS_EXCEEDS_LIMITS,
        [REFUSED_TOO_FEW_TASKS] = PBS_EXCEEDS_LIMITS,
        [REFUSED_RUN_LIMIT] = PBS_EXCEEDS_LIMITS,
        [REFUSED_MEMORY_LIMIT] = PBS_EXCEEDS_LIMITS,
        [REFUSED_OTHER_LIMIT] = PBS_EXCEEDS_LIMITS,
        [REFUSED_QUEUE_RESERVATION] = PBS_EXCEEDS_LIMITS,
        [REFUSED_NO_RESOURCE] = PBS_EXCEEDS_LIMITS,
        [REFUSED_NOT_CONSUMABLE] = PBS_UNKNOWN_RESOURCE,
        [REFUSED_ARRAY_SIZE] = PBS_BAD_ARRAY,
        [REFUSED_NOT_ARRAY] = PBS_BAD_ARRAY,
        [REFUSED_ARRAY_MISMATCH] = PBS_BAD_ARRAY,
        [REFUSED_FINISHED] = PBS_BAD_STATE,
        [REFUSED_NOT_STARTED] = PBS_BAD_STATE,
        [REFUSED_NOT_STOPPED] = PBS_BAD_STATE,
        [REFUSED_STARTED] = PBS_BAD_STATE,
        [REFUSED_BAD_VALUE] = PBS_BAD_VALUE,
        [REFUSED_NO_SERVICE_CLASS] = PBS_BAD_VALUE,
        [REFUSED_USER_GROUP] = PBS_BAD_VALUE,
        [REFUSED_NO_RESERVATION] = PBS_BAD_VALUE,
        [REFUSED_NO_APPLICATION] = PBS_BAD_VALUE,
        [REFUSED_JOB_PRIORITY] = PBS_BAD_VALUE,
        [REFUSED_WAITING_LIMIT] = PBS_QUEUE_FULL,
        [REFUSED_HOST_UNREACHABLE] = PBS_UNAVAILABLE,
        [REFUSED_HOST_UNFIT] = PBS_UNAVAILABLE,
        [REFUSED_CHANGED] = PBS_UNAVAILABLE,
        [REFUSED_EXISTS] = PBS_QUEUE_EXISTS,
        [REFUSED_IN_USE] = PBS_QUEUE_BUSY,
        [REFUSED_NO_ROUTE] = PBS_NO_ROUTE,
        [REFUSED_NO_ATTRIBUTE] = PBS_NO_ATTRIBUTE,
        [REFUSED_READ_ONLY] = PBS_READ_ONLY,
        [REFUSED_ROOT] = PBS_BAD_USER,
    };
    if (refusal->code == REFUSED_NO_QUEUE && !*refusal->subject)
        return PBS_NO_DEFAULT_QUEUE;
    if (refusal->code == REFUSED_WAITING_LIMIT && text_starts(refusal->detail, "max_user_queuable"))
        return PBS_USER_FULL;
    return refusal->code < REFUSAL_CODES && errors[refusal->code] ? errors[refusal->code]
                                                                  : PBS_BAD_REQUEST;
}

const char *pbs_detail_of(struct arena *arena, const Pb__Refusal *refusal)
{
    static const char *const leads[REFUSAL_CODES] = {
        [REFUSED_TOO_MANY_TASKS] = "cannot locate feasible nodes",
        [REFUSED_NO_RESOURCE] = "cannot locate feasible nodes, since none has the resource",
        [REFUSED_RUN_LIMIT] = "cannot satisfy queue max walltime requirement",
        [REFUSED_MEMORY_LIMIT] = "cannot satisfy queue max mem requirement",
        [REFUSED_NO_SERVICE_CLASS] = "no such QOS",
        [REFUSED_SERVICE_CLASS_ACCESS] = "the job may not use the QOS",
        [REFUSED_USER_GROUP] = "the owner is not in the group",
        [REFUSED_NO_RESERVATION] = "no such reservation",
        [REFUSED_RESERVATION_USER] = "the job may not use the reservation",
        [REFUSED_QUEUE_HOST] = "the queue does not use the node",
        [REFUSED_EXCLUSIVE] = "the queue takes no exclusive jobs",
        [REFUSED_INTERACTIVE] = "the queue takes no interactive jobs",
        [REFUSED_NOT_INTERACTIVE] = "the queue takes only interactive jobs",
        [REFUSED_NO_SHARE] = "the owner has no share in the queue",
        [REFUSED_FINISHED] = "invalid state for job - COMPLETE",
        [REFUSED_STARTED] = "invalid state for job - RUNNING",
        [REFUSED_NOT_STARTED] = "invalid state for job - QUEUED",
        [REFUSED_CHANGED] = "another command is changing the job",
    };
    const char *lead = refusal->code < REFUSAL_CODES ? leads[refusal->code] : NULL;
    const char *subject = refusal->subject;
    const char *detail = refusal->detail;
    if (*subject && !strstr(detail, subject))
        detail = *detail ? arena_printf(arena, "%s: %s", subject, detail) : subject;
    if (lead && *detail)
        detail = arena_printf(arena, "%s (%s)", lead, detail);
    return *detail ? pbs_plain(arena, detail) : lead;
}
