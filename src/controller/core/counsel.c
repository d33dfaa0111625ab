/* counsel.c - the engine's advice on a job, held to what bmod or qalter would be allowed. */
#include "controller/core/internal.h"
#include "engine/advice/advice.h"
#include "wire/advice.h"

struct counsel {
    struct plea plea;
    struct core *core;
    struct call *call;
    const Pb__JobRecord *record;
};

static Pb__JobSpec *spec_in_queue(const struct counsel *counsel, const struct queue *queue,
                                  struct arena *arena)
{
    Pb__JobSpec *spec = message_copy(arena, &counsel->record->spec->base);
    spec->queues = arena_copy(arena, &queue->name, sizeof queue->name);
    spec->n_queues = 1;
    if (counsel->record->class_attached)
        spec->service_class = field_text(NULL);
    return spec;
}

/* qmgr's rules translate a job's resource list afresh, so they are asked only about the queue. */
static struct admission admit(struct plea *plea, struct queue *queue, const struct request *request,
                              int64_t run_limit_ms, struct arena *arena)
{
    const struct counsel *counsel = CONTAINER_OF(plea, struct counsel, plea);
    const Pb__JobRecord *record = counsel->record;
    struct petition petition = {record->owner, record->submit_host, plea->job,
                                .stored = record->spec};
    Pb__JobSpec *spec = spec_in_queue(counsel, queue, arena);
    spec->run_limit_ms = run_limit_ms;
    if (queue != job_queue(plea->job)) {
        struct admission routed = spec_route(counsel->core, counsel->call, &petition, spec);
        return routed.queue == queue ? routed : (struct admission){{REFUSED_NO_ROUTE}};
    }
    spec->request = request_to_wire(arena, request);
    return spec_examine(counsel->core, counsel->call, &petition, spec);
}

Pb__Advice *counsel_on_element(struct core *core, struct call *call, const Pb__JobRecord *record,
                               struct job *job, uint32_t position, struct arena *arena)
{
    struct request asked;
    if (!request_from_wire(arena, record->spec->request, &asked))
        return NULL;
    struct counsel counsel = {
        {job, &asked, record->spec->run_limit_ms, CHANGES_OF_ANY_KIND, admit, position},
        core,
        call,
        record};
    struct advice advice = engine_advise(core->engine, &counsel.plea, arena);
    return advice_to_wire(arena, &advice, HASH_COUNT(core->engine->hosts_by_name));
}
