/* job.h - the words for a job's life. Every enumeration here is stored: add at the end.
 *
 * A job has one element, or many if it is an array. Each time an element is given resources, that
 * is an attempt, with a number that the cluster never uses again. */
#pragma once

#include "base/arena.h"

typedef uint64_t job_id;

#define NO_EXIT_CODE (-1)

enum job_state {
    STATE_PENDING,
    STATE_HELD,
    STATE_RUNNING,
    STATE_SUSPENDED, /* By the scheduler, which resumes it when there is room. */
    STATE_STOPPED,   /* By a person. */
    STATE_DONE,
    STATE_FAILED,
    JOB_STATES,
};

#define STATE_BIT(state) (1U << (state))
#define STATES_WAITING (STATE_BIT(STATE_PENDING) | STATE_BIT(STATE_HELD))
#define STATES_PAUSED (STATE_BIT(STATE_SUSPENDED) | STATE_BIT(STATE_STOPPED))
#define STATES_STARTED (STATE_BIT(STATE_RUNNING) | STATES_PAUSED)
#define STATES_FINISHED (STATE_BIT(STATE_DONE) | STATE_BIT(STATE_FAILED))
#define STATES_UNFINISHED (STATES_WAITING | STATES_STARTED)
#define STATES_ALL (STATES_UNFINISHED | STATES_FINISHED)

static inline bool state_in(enum job_state state, unsigned states)
{
    return state < JOB_STATES && (STATE_BIT(state) & states);
}

/* A yes or no that may be left to whoever decides next: the job, its application, then its queue.
 */
enum answer {
    ANSWER_UNSET,
    ANSWER_YES,
    ANSWER_NO,
};

/* Who acted on a job. */
enum role {
    ROLE_NOBODY,
    ROLE_OWNER,
    ROLE_ADMIN,
};

/* Holds on all of a job's elements, each of which is set and lifted by itself. */
enum bar {
    BAR_USER = 1 << 0,
    BAR_OPERATOR = 1 << 1,
    BAR_SYSTEM = 1 << 2,
    BAR_USER_PAUSE = 1 << 3, /* Through these three, its wait goes on counting. */
    BAR_SYSTEM_PAUSE = 1 << 4,
    BAR_BATCH_PAUSE = 1 << 5,

    BARS_HOLDING = BAR_USER | BAR_OPERATOR | BAR_SYSTEM,
    BARS_PAUSING = BAR_USER_PAUSE | BAR_SYSTEM_PAUSE | BAR_BATCH_PAUSE,
    BARS_OF_OWNERS = BAR_USER | BAR_USER_PAUSE,
};

/* What cut an element short. */
enum ending {
    ENDING_NATURAL,
    ENDING_OWNER,
    ENDING_ADMIN,
    ENDING_OWNER_FORCED,
    ENDING_ADMIN_FORCED,
    ENDING_RUN_LIMIT,
    ENDING_MEMORY_LIMIT,
    ENDING_OUTSIDE_SIGNAL,
    ENDING_LOST, /* One of its hosts restarted or vanished, or its supervisor was killed. */
    ENDING_PREEMPTED,
    ENDING_WINDOW, /* Its queue's run window closed. */
    ENDING_LOAD,
    ENDING_CPU_LIMIT,
    ENDING_SWAP_LIMIT,
    ENDING_PROCESS_LIMIT,
    ENDING_THREAD_LIMIT,
    ENDING_DEADLINE,
    ENDING_OWNER_REQUEUED,
    ENDING_ADMIN_REQUEUED,
    ENDING_CHECKPOINT,
    ENDING_NO_DIRECTORY,
    ENDING_ORPHANED,    /* Its dependency can never hold. */
    ENDING_PREPARATION, /* A command that must succeed before it starts has failed for good. */
    ENDING_REBALANCED,  /* To start again on another host. */
    ENDING_SENT_HOME,   /* Before it started, to the cluster that had forwarded it. */
    ENDINGS,
};

static inline bool ending_is_eviction(enum ending ending)
{
    return ending == ENDING_PREEMPTED || ending == ENDING_WINDOW || ending == ENDING_LOAD ||
           ending == ENDING_REBALANCED;
}

/* What the scheduler wants of an attempt. Asking again changes nothing. */
enum wish {
    WISH_RUN,
    WISH_WARN_AND_STOP, /* SIGTSTP, then SIGSTOP after a grace. */
    WISH_STOP,
    WISH_END,
};

/* What a person can ask for. */
enum action {
    ACTION_KILL,
    ACTION_STOP,
    ACTION_RESUME,
    ACTION_SIGNAL,
    ACTION_REQUEUE,
    ACTIONS,
};

enum event_kind {
    EVENT_HELD,
    EVENT_RELEASED,
    EVENT_DISPATCHED,
    EVENT_STARTED,
    EVENT_PREEMPTED, /* By the other job. */
    EVENT_DISPLACED, /* The other job. */
    EVENT_STOPPED,
    EVENT_CONTINUED, /* By a person. It still needs room. */
    EVENT_RESUMED,
    EVENT_SIGNALLED,
    EVENT_KILLED,
    EVENT_REQUEUED,
    EVENT_FINISHED,
    EVENT_EVICTED, /* Told to end, for the other job if there is one. */
    EVENT_WINDOW_CLOSED,
    EVENT_TASKS_RELEASED,
    EVENT_PRIORITY_SET, /* The comment has the new value, or is empty. */
    EVENT_HOST_LOST,    /* The comment names it. */
    EVENT_OVERLOADED,   /* The comment names the load index, or is empty for a condition. */
    EVENT_SWITCHED,     /* The comment names its new queue. */
    EVENT_MODIFIED,     /* The comment says what, as typed. */
    EVENT_MOVED,        /* The comment is such as "1 from top". */
    EVENT_FORCED,       /* To run, on the hosts in the comment. */
    EVENT_REQUEUE_ASKED,
    EVENT_CHECKPOINT_ASKED,
    EVENT_MIGRATION_ASKED, /* The comment names the hosts, if any. */
    EVENT_POSTED,          /* The comment is a message, and `signal` its number. */
    EVENT_BARRED,          /* The comment names the bars that now stand, if any. */
    EVENT_REBALANCED,      /* Told to end, so as to leave the host in the comment. */
    EVENT_FORWARDED,       /* The comment is "queue@cluster". */
    EVENT_ACCEPTED,        /* The comment is its id there. */
    EVENT_SUSPENDED_THERE, /* Or held. The comment is "queue@cluster". */
    EVENT_KINDS,
};

/* Such as "user, batch". */
const char *bars_text(struct arena *arena, unsigned bars);

struct element_name {
    job_id job;
    uint32_t index;
};

/* One line of history, for `count` elements from position `first`. */
struct job_event {
    enum event_kind kind;
    job_id job;
    uint32_t first;
    uint32_t count;
    int64_t time_ms;
    enum job_state state; /* Afterwards. */
    struct element_name other;
    const char *actor;
    const char *comment;
    int signal; /* Or the exit code of an end, or the number of a posted message. */
};
