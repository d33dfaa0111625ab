/* advice.h - a waiting job's place in line, and the smallest changes that would start it now.
 * Each change is put to the same trial that starts jobs. Nothing in the engine is altered. */
#pragma once

#include "engine/engine.h"
#include "model/advice.h"

struct plea {
    struct job *job;
    const struct request *request; /* As the job asked, before its queue added to it. */
    int64_t run_limit_ms;          /* Likewise; 0 if it did not ask. */
    unsigned kinds;                /* Of change, that its owner could make. */

    /* Whether that queue would take the job with those terms in place of its own. */
    struct admission (*admit)(struct plea *plea, struct queue *queue, const struct request *request,
                              int64_t run_limit_ms, struct arena *arena);
    uint32_t position; /* Of the element in question. */
};

/* For a job with a pending element. It looks at every job of the queue. */
struct advice engine_advise(struct engine *engine, struct plea *plea, struct arena *arena);
