/* outlets.c - other clusters' queues, and the room that they have for our jobs. */
#include "engine/internal.h"

/* Bounds what is in transit, where the other cluster's limit does not. */
enum {
    MOST_UNANSWERED = 1000
};

struct outlet *engine_outlet(struct engine *engine, const char *name)
{
    VEC_EACH (known, engine->outlets)
        if (text_equal((*known)->name, name))
            return *known;
    struct outlet *outlet = xcalloc(1, sizeof *outlet);
    outlet->name = xstrdup(name);
    outlet->trouble = xstrdup("there is no link to that cluster");
    VEC_PUSH(engine->outlets, outlet);
    return outlet;
}

void engine_open_outlet(struct engine *engine, struct outlet *outlet, int64_t jobs, int64_t tasks)
{
    engine->pass_due |= outlet->trouble || jobs > outlet->most_jobs || tasks > outlet->most_tasks;
    replace_string(&outlet->trouble, NULL);
    outlet->most_jobs = jobs;
    outlet->most_tasks = tasks;
}

void engine_shut_outlet(struct outlet *outlet, const char *why)
{
    replace_string(&outlet->trouble, why);
}

bool outlet_has_room(const struct outlet *outlet, int64_t tasks)
{
    return !outlet->trouble && outlet->unanswered < MOST_UNANSWERED &&
           outlet->waiting_jobs < outlet->most_jobs &&
           outlet->waiting_tasks + tasks <= outlet->most_tasks;
}

void outlets_bind(struct engine *engine, struct queue *queue)
{
    struct strings names = queue->policy->sending.destinations;
    queue->outlets.count = 0;
    EACH (name, names.items, names.count)
        VEC_PUSH(queue->outlets, engine_outlet(engine, *name));
}

void outlets_free(struct engine *engine)
{
    VEC_EACH (outlet, engine->outlets) {
        free((*outlet)->name);
        free((*outlet)->trouble);
        free(*outlet);
    }
    VEC_FREE(engine->outlets);
}
