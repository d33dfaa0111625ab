/* routing.c - the engine's say in where a job goes, while qmgr's queues lead it there. */
#include "controller/core/internal.h"
#include "wire/explain.h"

struct routing {
    struct pbs_intake intake;
    struct core *core;
    struct call *call;
    const struct petition *petition;
    struct admission admission;
};

static struct refusal passes(struct pbs_intake *intake, const char *name)
{
    const struct queue *queue =
        engine_find_queue(CONTAINER_OF(intake, struct routing, intake)->core->engine, name);
    if (queue->closed.set)
        return (struct refusal){REFUSED_QUEUE_CLOSED, queue->name, queue->closed.comment};
    if (queue->inactive.set)
        return (struct refusal){REFUSED_NO_ROUTE, queue->name, "the routing queue is not started"};
    return (struct refusal){REFUSED_NOTHING};
}

static bool knows_any_slots(const struct engine *engine)
{
    VEC_EACH (host, engine->hosts)
        if ((*host)->pools[RESOURCE_SLOTS]->capacity)
            return true;
    return false;
}

/* Torque refuses what its nodes could never hold. Memory it leaves to the scheduler, and a node
 * that has yet to join has not said how much it has. */
static struct refusal check_feasible(struct routing *routing)
{
    struct engine *engine = routing->core->engine;
    struct arena *arena = &routing->call->arena;
    if (routing->admission.queue->outlets.count)
        return (struct refusal){REFUSED_NOTHING};
    struct reasons never = engine_why_never(engine, &routing->admission, arena);
    EACH (reason, never.items, never.count)
        if (reason->in_bytes || (reason->code == REASON_LIMIT || reason->code == REASON_HOST_LIMIT))
            never.count = 0;
    if (!never.count || !knows_any_slots(engine))
        return (struct refusal){REFUSED_NOTHING};
    size_t count;
    Pb__Reason **reasons = reasons_to_wire(arena, never, &count);
    return (struct refusal){REFUSED_TOO_MANY_TASKS,
                            .detail = explain_reason_in_full(arena, reasons[count - 1])};
}

static struct refusal admits(struct pbs_intake *intake, const Pb__JobSpec *spec)
{
    struct routing *routing = CONTAINER_OF(intake, struct routing, intake);
    routing->admission = spec_examine(routing->core, routing->call, routing->petition, spec);
    return routing->admission.refusal.code || !spec->pbs ? routing->admission.refusal
                                                         : check_feasible(routing);
}

struct admission spec_route(struct core *core, struct call *call, const struct petition *petition,
                            Pb__JobSpec *spec)
{
    const struct pbs_site *site = &core->site;
    if (!spec->pbs && !site->server && !site->queues.count && !core->stated->torque)
        return spec_examine(core, call, petition, spec);
    const struct job *replaced = petition->replaces;
    struct applicant applicant = {
        petition->owner,         petition->host,
        link_is_own(call->link), replaced ? job_queue(replaced)->name : NULL,
        petition->stored,        replaced && replaced->runs};
    struct routing routing = {{&call->arena, site, core->engine->policy, applicant, passes, admits},
                              core,
                              call,
                              petition};
    struct refusal refusal = intake_route(&routing.intake, spec);
    return refusal.code ? (struct admission){refusal} : routing.admission;
}
