#include "workloads/life/reflexes.h"

#include "workloads/syntax/times.h"

const char *const job_event_names[JOB_EVENTS] = {"PodFailed",     "PodEvicted", "PodPending",
                                                 "TaskCompleted", "TaskFailed", "Unknown"};

const char *const job_action_names[JOB_ACTIONS] = {
    "",         "RestartJob",   "RestartTask", "RestartPartition", "RestartPod",
    "AbortJob", "TerminateJob", "CompleteJob", "ResumeJob"};

enum job_action job_action_named(const char *name)
{
    enum job_action action = JOB_ACTIONS - 1;
    while (action && !text_equal(name, job_action_names[action]))
        action--;
    return action;
}

static bool is_event(const char *name)
{
    EACH (known, job_event_names, JOB_EVENTS)
        if (text_equal(name, *known))
            return true;
    return text_equal(name, "*");
}

static bool names_event(const json_t *policy, const char *name)
{
    return field_is(policy, "event", name) || list_has(field(policy, "events"), name);
}

static const char *flaw_of(const json_t *policy)
{
    const char *event = field_string(policy, "event");
    const char *timeout = field_string(policy, "timeout");
    bool events_known = !*event || is_event(event);
    EACH_ITEM (item, field(policy, "events"))
        events_known &= is_event(node_text(item.value));
    if (!job_action_named(field_string(policy, "action")))
        return ".action is none that a policy can take";
    if (!events_known)
        return ".event must be *, PodFailed, PodEvicted, PodPending, TaskCompleted, TaskFailed or "
               "Unknown";
    if ((*event || json_array_size(field(policy, "events"))) == !!field(policy, "exitCode"))
        return " needs either events or an exitCode";
    if (!field_integer(policy, "exitCode", 1))
        return ".exitCode cannot be 0";
    if (*timeout && !go_duration_parse(timeout, &(int64_t){0}))
        return ".timeout must be a time such as 30s";
    return !*timeout && names_event(policy, "PodPending") ? ".timeout is needed for PodPending"
                                                          : NULL;
}

bool reflexes_check(const json_t *owner, const char *path, struct error *err)
{
    EACH_ITEM (policy, field(owner, "policies"))
        if (flaw_of(policy.value))
            return FAIL(err, "%s.policies[%zu]%s", path, policy.next - 1, flaw_of(policy.value));
    return true;
}

/* Every pod is pending at first, so that event counts only with a timeout. */
static bool applies(const json_t *policy, enum job_event event, int64_t exit_code)
{
    if (field(policy, "exitCode"))
        return exit_code == field_integer(policy, "exitCode", 0);
    return (names_event(policy, job_event_names[event]) || names_event(policy, "*")) &&
           (event != EVENT_POD_PENDING || field(policy, "timeout"));
}

struct reflex reflex_for(const struct workload *workload, const struct crew *crew,
                         enum job_event event, int64_t exit_code)
{
    const json_t *owners[] = {crew->spec, workload->spec};
    struct reflex reflex = {0};
    EACH (owner, owners, ARRAY_LEN(owners))
        EACH_ITEM (policy, field(*owner, "policies")) {
            if (!applies(policy.value, event, exit_code))
                continue;
            reflex.action = job_action_named(field_string(policy.value, "action"));
            if (!go_duration_parse(field_string(policy.value, "timeout"), &reflex.timeout_ms))
                reflex.timeout_ms = 0;
            return reflex;
        }
    return reflex;
}
