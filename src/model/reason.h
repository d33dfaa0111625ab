/* reason.h - why something is refused or has to wait, in terms that no family owns.
 * Both enumerations travel on the wire: add at the end. */
#pragma once

#include "model/job.h"

enum refusal_code {
    REFUSED_NOTHING,
    REFUSED_MALFORMED,
    REFUSED_PERMISSION,
    REFUSED_STORE,
    REFUSED_CONFIGURATION,
    REFUSED_NO_QUEUE,
    REFUSED_QUEUE_CLOSED,
    REFUSED_QUEUE_USER,
    REFUSED_NO_HOST,
    REFUSED_QUEUE_HOST,
    REFUSED_TOO_MANY_TASKS,
    REFUSED_RUN_LIMIT,
    REFUSED_MEMORY_LIMIT,
    REFUSED_NO_RESOURCE,
    REFUSED_NOT_CONSUMABLE,
    REFUSED_QUEUE_RESERVATION,
    REFUSED_ARRAY_SIZE,
    REFUSED_NO_JOB,
    REFUSED_NOT_ARRAY,
    REFUSED_FINISHED,
    REFUSED_NOT_STARTED,
    REFUSED_NOT_STOPPED,
    REFUSED_NO_APPLICATION,
    REFUSED_NO_SERVICE_CLASS,
    REFUSED_SERVICE_CLASS_ACCESS,
    REFUSED_USER_GROUP,
    REFUSED_NO_SHARE,
    REFUSED_PARENT_QUEUE,
    REFUSED_EXCLUSIVE,
    REFUSED_JOB_PRIORITY,
    REFUSED_WAITING_LIMIT,
    REFUSED_INTERACTIVE,
    REFUSED_NOT_INTERACTIVE,
    REFUSED_HOST_UNREACHABLE,
    REFUSED_OTHER_LIMIT, /* `subject` names it as the queue does, as in CPULIMIT. */
    REFUSED_NOT_CHECKPOINTABLE,
    REFUSED_NOT_MOVABLE, /* It is neither checkpointable nor rerunnable. */
    REFUSED_TOO_FEW_TASKS,
    REFUSED_STARTED,
    REFUSED_ARRAY_MISMATCH,
    REFUSED_CHANGED, /* By somebody else, since the caller looked. */
    REFUSED_NO_RESERVATION,
    REFUSED_RESERVATION_USER,
    REFUSED_NO_JOB_GROUP,
    REFUSED_EXISTS,
    REFUSED_IN_USE,
    REFUSED_HOST_UNFIT,
    REFUSED_NO_DOMAIN_LEVEL,
    REFUSED_EXCLUSIVE_DOMAIN,
    REFUSED_NO_ROUTE,
    REFUSED_NO_ATTRIBUTE,
    REFUSED_READ_ONLY,
    REFUSED_BAD_VALUE,
    REFUSED_ROOT,
    REFUSED_DEPENDENCY_EXPIRED,
    REFUSED_TOKEN,
    REFUSED_FORWARDED,
    REFUSED_STOPPED_FROM_HOME,
    REFUSED_FLOOD,
    REFUSAL_CODES,
};

struct refusal {
    enum refusal_code code;
    const char *subject; /* The queue, host, resource or job in question, or NULL. */
    const char *detail;  /* A sentence with the amounts, or NULL. */
};

enum reason_code {
    REASON_NONE,
    REASON_NEW,
    REASON_HELD_BY_OWNER,
    REASON_HELD_BY_ADMIN,
    REASON_DEPENDENCY,
    REASON_DEPENDENCY_NEVER,
    REASON_ARRAY_LIMIT,
    REASON_QUEUE_REMOVED,
    REASON_QUEUE_INACTIVE,
    REASON_QUEUE_LIMIT,
    REASON_USER_LIMIT,
    REASON_NO_HOSTS,
    REASON_GANG,
    REASON_HOST_NOT_IN_QUEUE,
    REASON_HOST_NOT_ASKED,
    REASON_HOST_UNAVAILABLE,
    REASON_HOST_CLOSED,
    REASON_HOST_FAILING,
    REASON_HOST_PACED,
    REASON_HOST_UNSUITABLE,
    REASON_SHORTAGE,
    REASON_PREEMPTED,
    REASON_STOPPED_BY_OWNER,
    REASON_STOPPED_BY_ADMIN,
    REASON_AWAITING_RESUME,

    /* `subject` is the limit's name, and `resource` what it counts, or NULL for jobs. */
    REASON_LIMIT,
    REASON_HOST_LIMIT,
    REASON_QUOTA,

    /* `time_ms` is when that changes, if it is known. */
    REASON_QUEUE_WINDOW,
    REASON_HOST_WINDOW,
    REASON_WINDOW_TOO_SHORT,
    REASON_SUSPENDED_BY_WINDOW,
    REASON_RESERVED,         /* For the first holder, from `time_ms`. */
    REASON_ADVANCE_RESERVED, /* Under the name `subject`, from `time_ms`. */

    REASON_STRICT_ORDER, /* Behind the first holder. */
    REASON_GUARANTEED,   /* `need` units of the guarantee `subject`, of which it may take `have`. */
    REASON_HOST_BUSY,
    REASON_HOST_NOT_EMPTY,
    REASON_NOT_SAME,
    REASON_ABOVE_TARGET,  /* `subject` has had `have` percent, and may have `capacity`. */
    REASON_LEADER,        /* The first holder, which it is to join, is not running. */
    REASON_SPARED,        /* The first holder is not preempted, because of `subject`. */
    REASON_EVICTED,       /* It is being ended for the first holder. */
    REASON_AWAITING_ROOM, /* It has its room, which earlier jobs have yet to leave. */

    /* These say where a job stands, and are not what stops it. */
    REASON_STANDING,       /* `subject` is a sentence with the figures of its queue's order. */
    REASON_PLANNED,        /* It has a reservation for `time_ms`, or 0 if nobody knows when. */
    REASON_EARLIEST_START, /* `time_ms`, unless jobs ahead of it take the room. */

    REASON_PREEMPT_DELAY, /* Until `time_ms`. */
    REASON_HOST_TAKEN,    /* By the first holder, which is exclusive. */
    REASON_SOFT_LIMIT,    /* The limit named before it is soft. */
    REASON_HOST_AILING,   /* `subject` says how. */
    REASON_HOST_DRAINING, /* It must be empty by `time_ms`. */
    REASON_OUT_OF_TOUCH,  /* With `host`. `subject` says what will come of that. */

    /* `have` are free, of `capacity` that would suit. */
    REASON_DEVICES,     /* `subject` says of what sort. */
    REASON_PROCESSORS,  /* `resource` is what they are counted in, here and in the next. */
    REASON_NUMA_POLICY, /* The policy `subject` allows `capacity` NUMA nodes. */
    REASON_NO_BINDING,
    REASON_UNITS_IN_USE, /* Its own units of `subject`, by the first holder. */

    /* The index `subject` is at `have`, past the threshold `capacity`. `need` is 1 if a run queue
     * is that of the whole host. */
    REASON_LOAD_START,
    REASON_LOAD_STOP,
    REASON_LOAD_RESUME,

    REASON_STOP_CONDITION, /* `subject` is the condition, here and in the next. */
    REASON_RESUME_CONDITION,
    REASON_LOAD_TURN,
    REASON_ENDED_FOR_LOAD,

    REASON_BEGIN_TIME, /* Until `time_ms`, as are the next two. */
    REASON_RETRY,
    REASON_RESERVATION_CLOSED, /* `subject` names it, here and in the next. */
    REASON_RESERVATION_GONE,
    REASON_HELD_FOR_REQUEUES,
    REASON_HELD_FOR_RETRIES,
    REASON_GROUP_LIMIT,
    REASON_HOST_COUNT, /* It may span `capacity` hosts. */
    REASON_NOT_FIRST_HOST,
    REASON_LOCALITY, /* `subject` says how it must lie. The roomiest domain would `have` so many. */
    REASON_SEATING,  /* `subject` is the NUMA policy, if that narrows the choice. */
    REASON_BARRED,   /* `subject` names the bars, here and in the next. */
    REASON_PAUSED,
    REASON_AWAITED_LINKS, /* `need` of them. */
    REASON_NEGATIVE_PRIORITY,
    REASON_HOST_OF_OTHER_USER,
    REASON_OBJECTION, /* `subject` is a steward's. */
    REASON_REBALANCED,
    REASON_CONTAINER_RETRY, /* Until `time_ms`. */
    REASON_HELD_FOR_CONTAINER,
    REASON_NOT_FORWARDED, /* To `host`, if that is set, because of `subject`. Until `time_ms`. */
    REASON_FORWARD_FIRST, /* Until `time_ms`. */
    REASON_FORWARDED,     /* To `host`. `subject` is its id there. */
    REASON_WAITING_THERE, /* `subject` is the reason that `host` gives. */
    REASON_CLOUD_COMING,  /* `subject` is the latest failure of a provider, if there is one. */
    REASON_CLOUD_CAP,     /* `subject` allows `capacity` hosts. */
    REASON_CLOUD_THRESHOLD,
    REASON_CLOUD_FAILED, /* `subject` says how. */
    REASON_CODES,
};

enum {
    REASON_MAX_HOLDERS = 4,
    REASON_LOAD_SCALE = 1000, /* Load that is not in bytes is multiplied by this. */
};

struct holder {
    struct element_name element;
    int64_t amount;
};

/* For a reason about hosts, the details are those of the host that came closest. */
struct reason {
    enum reason_code code;
    uint32_t hosts; /* How many it rules out. 0 if it is about the job. */
    const char *host;
    const char *subject; /* The resource, queue, predicate or comment concerned. */
    bool in_bytes;
    bool shared;        /* Several hosts draw on the same counter. */
    bool unpreemptable; /* Some holders could be preempted, but not for this resource. */
    int64_t need;
    int64_t have;
    int64_t reachable; /* With all the preemption that the job is allowed. */
    int64_t capacity;
    uint32_t holder_count; /* All of them. Only the largest are listed. */
    struct holder holders[REASON_MAX_HOLDERS];
    const char *resource;
    int64_t time_ms;
};

struct reasons {
    struct reason *items;
    size_t count;
};
