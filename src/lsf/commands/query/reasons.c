#include "lsf/commands/query/reasons.h"

#include "base/buffer.h"
#include "base/text.h"
#include "model/reason.h"
#include "model/resource.h"

static const char *const texts[REASON_CODES] = {
    [REASON_NONE] = "Unknown pending reason",
    [REASON_NEW] = "New job is waiting for scheduling",
    [REASON_HELD_BY_OWNER] = "The job was suspended by the user while pending",
    [REASON_HELD_BY_ADMIN] = "The job was suspended by LSF admin or root while pending",
    [REASON_DEPENDENCY] = "Job dependency condition not satisfied",
    [REASON_DEPENDENCY_NEVER] = "Dependency condition invalid or never satisfied",
    [REASON_ARRAY_LIMIT] = "The job array has reached its running element limit",
    [REASON_QUEUE_REMOVED] = "The job's queue is no longer in the configuration",
    [REASON_QUEUE_INACTIVE] = "The queue is inactivated by the administrator",
    [REASON_QUEUE_LIMIT] = "The queue has reached its job slot limit",
    [REASON_USER_LIMIT] = "User has reached the per-user job slot limit of the queue",
    [REASON_NO_HOSTS] = "No host is available",
    [REASON_GANG] = "Not enough hosts to meet the job's spanning requirement",
    [REASON_HOST_NOT_IN_QUEUE] = "Not usable to the queue",
    [REASON_HOST_NOT_ASKED] = "Not specified in job submission",
    [REASON_HOST_UNAVAILABLE] = "Unable to reach slave batch server",
    [REASON_HOST_CLOSED] = "Closed by LSF administrator",
    [REASON_HOST_FAILING] = "Failed in starting a job on the host",
    [REASON_HOST_PACED] = "Just started a job recently",
    [REASON_HOST_UNSUITABLE] = "Job's resource requirements not satisfied",
    [REASON_SHORTAGE] = "Not enough job slot(s)",
    [REASON_PREEMPTED] = "Preempted by a higher priority job",
    [REASON_STOPPED_BY_OWNER] = "The job was suspended by user",
    [REASON_STOPPED_BY_ADMIN] = "The job was suspended by LSF admin or root",
    [REASON_AWAITING_RESUME] = "Waiting for re-scheduling after being resumed by user",
    [REASON_LIMIT] = "Resource limit has been reached",
    [REASON_HOST_LIMIT] = "Resource limit on the host has been reached",
    [REASON_QUOTA] = "The queue has reached its share of the cluster",
    [REASON_QUEUE_WINDOW] = "The queue is inactivated by its time windows",
    [REASON_HOST_WINDOW] = "Dispatch windows closed",
    [REASON_WINDOW_TOO_SHORT] = "The job would not finish before the queue's run window closes",
    [REASON_SUSPENDED_BY_WINDOW] = "The run windows of the queue are closed",
    [REASON_RESERVED] = "Resources are reserved for another job",
    [REASON_ADVANCE_RESERVED] = "Job slots are kept for an advance reservation",
    [REASON_STRICT_ORDER] = "An earlier job of the queue must start first",
    [REASON_GUARANTEED] = "Resources are kept for a guarantee",
    [REASON_HOST_BUSY] = "The host's load is beyond threshold",
    [REASON_HOST_NOT_EMPTY] = "Job's requirement for exclusive execution not satisfied",
    [REASON_NOT_SAME] = "Not enough hosts to meet the job's same[] requirement",
    [REASON_ABOVE_TARGET] = "Recent usage is above the fair share target",
    [REASON_LEADER] = "The job to be joined is not running",
    [REASON_SPARED] = "A running job is protected from preemption",
    [REASON_EVICTED] = "The job is being terminated after preemption",
    [REASON_HOST_TAKEN] = "Running an exclusive job",
    [REASON_SOFT_LIMIT] = "The limit is soft, and no idle room is left beyond it",
    [REASON_PREEMPT_DELAY] = "The job's preemption delay has not passed",
    [REASON_AWAITING_ROOM] = "Waiting for preempted jobs to release their resources",
    [REASON_HOST_AILING] = "The host is not fit to run jobs",
    [REASON_HOST_DRAINING] = "The job would not finish before the host is drained",
    [REASON_OUT_OF_TOUCH] = "Unable to reach the execution host",
    [REASON_DEVICES] = "Not enough devices of the kind that the job requires",
    [REASON_PROCESSORS] =
        "Affinity resource requirement cannot be met because there are not enough processor units",
    [REASON_NUMA_POLICY] = "Affinity resource requirement cannot be met under the NUMA policy",
    [REASON_NO_BINDING] = "The host is not enabled for affinity scheduling",
    [REASON_UNITS_IN_USE] = "The job's processors or devices are in use",
    [REASON_STOP_CONDITION] = "STOP_COND is true with current host load",
    [REASON_RESUME_CONDITION] = "RESUME_COND is false with current host load",
    [REASON_REBALANCED] = "The job is being requeued to rebalance the hosts",
    [REASON_ENDED_FOR_LOAD] = "The job is being terminated because of the host load",
    [REASON_LOAD_TURN] = "Waiting for re-scheduling after the host load has fallen",
    [REASON_BEGIN_TIME] = "The job has a specified start time",
    [REASON_RETRY] = "The job's pre-exec command exited with non-zero status",
    [REASON_RESERVATION_CLOSED] = "The job's advance reservation is not active",
    [REASON_RESERVATION_GONE] = "The job's advance reservation has expired or been removed",
    [REASON_HELD_FOR_REQUEUES] = "The job has reached its requeue limit",
    [REASON_CONTAINER_RETRY] = "The job's container could not be started",
    [REASON_HELD_FOR_CONTAINER] = "The job's container could not be started within its retry limit",
    [REASON_HELD_FOR_RETRIES] = "The job's pre-exec command has reached its retry limit",
    [REASON_GROUP_LIMIT] = "The specified job group has reached its job limit",
    [REASON_HOST_COUNT] = "The job cannot be placed within the queue's per-job host limit",
    [REASON_NOT_FIRST_HOST] = "Not specified as a first execution host",
    [REASON_SEATING] =
        "Affinity resource requirement cannot be met by the layout of the free processor units",
    [REASON_BARRED] = "Job has a hold, which qrls releases",
    [REASON_PAUSED] = "Job has a hold, which releasehold releases",
    [REASON_AWAITED_LINKS] = "Job dependency condition not satisfied",
    [REASON_NEGATIVE_PRIORITY] = "Job's priority is negative",
    [REASON_HOST_OF_OTHER_USER] = "Host is used by another user",
    [REASON_OBJECTION] = "Host does not suit the task",
    [REASON_NOT_FORWARDED] = "The job cannot be forwarded",
    [REASON_FORWARD_FIRST] = "The job waits to be forwarded before it may start locally",
    [REASON_FORWARDED] = "The job has been forwarded to a remote cluster",
    [REASON_WAITING_THERE] = "The job is waiting in the remote cluster",
    [REASON_LOCALITY] = "The job's compute unit requirement is not satisfied",
    [REASON_CLOUD_COMING] = "Waiting for hosts that were requested from a resource provider",
    [REASON_CLOUD_CAP] = "The limit on borrowed hosts has been reached",
    [REASON_CLOUD_THRESHOLD] = "The queue's RC_DEMAND_POLICY threshold has not been reached",
    [REASON_CLOUD_FAILED] = "Failed to borrow hosts",
};

static const char *threshold_text(struct arena *arena, const char *index)
{
    if (text_equal(index, RESOURCE_NAME(RESOURCE_CPU_BUSY)))
        return "The CPU utilization (ut) is beyond threshold";
    if (text_equal(index, RESOURCE_NAME(RESOURCE_MEMORY)))
        return "The available memory (mem) is low";
    return arena_printf(arena, "The load index (%s) is beyond threshold", index);
}

static bool is_about_cloud(const Pb__Reason *reason)
{
    return reason->code >= REASON_CLOUD_COMING && reason->code <= REASON_CLOUD_FAILED;
}

const char *lsf_reason_text(struct arena *arena, const Pb__Reason *reason)
{
    const char *text =
        text_or(reason->code < REASON_CODES ? texts[reason->code] : NULL, texts[REASON_NONE]);
    if (reason->code == REASON_SHORTAGE &&
        !text_equal(reason->subject, RESOURCE_NAME(RESOURCE_SLOTS)))
        text = arena_printf(arena, "Job's requirements for reserving resource (%s) not satisfied",
                            reason->subject);
    else if (reason->code == REASON_SHORTAGE && reason->need == 1)
        text = "Job slot limit reached";
    else if (reason->code == REASON_LIMIT || reason->code == REASON_HOST_LIMIT ||
             (is_about_cloud(reason) && *reason->subject))
        text = text_flatten(arena_printf(arena, "%s (%s)", text, reason->subject));
    else if (reason->code == REASON_NOT_FORWARDED || reason->code == REASON_WAITING_THERE)
        text = text_flatten(arena_printf(arena, "%s (%s%s%s)", text, reason->host,
                                         *reason->host ? ": " : "", reason->subject));
    else if (reason->code == REASON_FORWARDED)
        text = arena_printf(arena, "%s (%s)", text, reason->host);
    else if (reason->code == REASON_LOAD_START)
        text = threshold_text(arena, reason->subject);
    else if (reason->code == REASON_LOAD_STOP || reason->code == REASON_LOAD_RESUME)
        text = arena_printf(arena, "Host load exceeded threshold: %s", reason->subject);
    if (!reason->hosts)
        return arena_printf(arena, "%s;", text);
    return arena_printf(arena, "%s: %u host%s;", text, reason->hosts, reason->hosts > 1 ? "s" : "");
}

char *lsf_reasons_text(struct arena *arena, const Pb__Span *span, const char *before,
                       const char *after)
{
    struct buffer out = {0};
    /* What keeps a suspended job from resuming is more than LSF tells; `sluice why` has it. */
    size_t count =
        state_in(span->element->state, STATES_PAUSED) ? MIN(span->n_reasons, 1) : span->n_reasons;
    EACH (reason, span->reasons, count)
        buffer_printf(&out, "%s%s%s", before, lsf_reason_text(arena, *reason), after);
    return buffer_finish(&out, arena);
}
