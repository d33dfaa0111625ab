/* seats.c - attempts whose coming and going the engine is told of, and does not decide. */
#include "engine/supply/supply.h"

void engine_set_steward(struct engine *engine, struct steward *steward)
{
    engine->steward = steward;
}

void engine_reconsider(struct engine *engine)
{
    engine_gained(engine);
}

struct run *engine_seat(struct engine *engine, const struct job_terms *terms, struct host *host)
{
    struct job *job = engine_add_job(engine, terms);
    const struct task_group *group = job_request(job)->groups;
    VEC(struct holding) holdings = {0};
    VEC_PUSH(holdings, (struct holding){host, RESOURCE_NAME(RESOURCE_SLOTS), 1});
    EACH (amount, group->amounts, group->amount_count)
        VEC_PUSH(holdings,
                 (struct holding){host, engine_name(engine, amount->name), amount->quantity});
    VEC_EACH (holding, holdings)
        holding_bind(engine, holding);
    struct run *run = run_dispatch(engine, job, &(struct grant){holdings.items, holdings.count});
    VEC_FREE(holdings);
    return run;
}

void engine_evict(struct engine *engine, struct run *run)
{
    if (!run->evicted)
        run_evict(engine, run, ENDING_PREEMPTED, false);
}

void engine_dismiss(struct engine *engine, struct job *job)
{
    engine_control(engine, job, &(struct indices){0},
                   &(struct command){ACTION_KILL, ROLE_ADMIN, .force = true});
}
