/* abroad.h - jobs that are forwarded to other clusters.
 *
 * A forwarded element is an attempt that holds nothing here, and is in no host's or queue's list.
 * Its own state is only what people here wish: running or stopped. Its trip has the state that the
 * other cluster reported. It is killed, stopped, signalled and ended like any attempt. */
#pragma once

#include "engine/engine.h"

/* A queue of another cluster. It lives as long as the engine. */
struct outlet {
    char *name;        /* "queue@cluster" */
    char *trouble;     /* Why it takes nothing, or NULL. */
    int64_t most_jobs; /* Of ours that may wait there. */
    int64_t most_tasks;
    int64_t waiting_jobs;
    int64_t waiting_tasks;
    int64_t unanswered;
};

struct trip {
    struct outlet *outlet;
    job_id job; /* Its id there. 0 until it has been accepted. */
    enum job_state state;
    int64_t reviewed_ms; /* When it was last left there for want of another place, or 0. */
    bool recalled;       /* It is to come back, unless it has started. */
    bool offered;        /* The rest is the owner's to use. The engine only frees it. */
    struct buffer note;
    char *excuse;
};

/* As people should see it. */
static inline enum job_state run_shown_state(const struct run *run)
{
    if (!run->trip || !state_in(run->state, STATES_STARTED))
        return run->state;
    if (run->state != STATE_STOPPED)
        return run->trip->state;
    return state_in(run->trip->state, STATES_WAITING) ? STATE_HELD : STATE_STOPPED;
}

struct outlet *engine_outlet(struct engine *engine, const char *name); /* Shut, if it is new. */
void engine_open_outlet(struct engine *engine, struct outlet *outlet, int64_t jobs, int64_t tasks);
void engine_shut_outlet(struct outlet *outlet, const char *why);

/* What the other cluster says of an element that has not finished. Times are 0 until they come. */
struct trip_news {
    job_id job;
    enum job_state state;
    int64_t slots;
    int64_t dispatch_ms;
    int64_t start_ms;
};

void engine_trip_reported(struct engine *engine, struct run *run, const struct trip_news *news);

/* It certainly has not run there, and never will. It waits here again, and if it was `spurned`
 * leaves that outlet alone for a while. */
void engine_trip_returned(struct engine *engine, struct run *run, const char *why, bool spurned);

/* Nobody can tell any more what has become of it. */
void engine_trip_lost(struct engine *engine, struct run *run);

/* As engine_restore_run(). */
struct run *engine_restore_trip(struct engine *engine, struct job *job, const struct run *stored,
                                const struct trip *trip);

/* Whether its queue would forward it, sooner or later. */
bool job_may_travel(const struct job *job);
