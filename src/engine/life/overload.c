/* overload.c - suspending attempts for their hosts' load, and letting them go on.
 * A host loses or regains one attempt for each report, since the next may show that it sufficed. */
#include "engine/decide/decide.h"

static struct value read_load(const struct term *term, void *context)
{
    const struct host *host = context;
    if (term->resource == NO_RESOURCE)
        return (struct value){0};
    if (term->op == TERM_CAPACITY)
        return host->values[term->resource];
    const struct pool *pool = host->pools[term->resource];
    struct value value = host->values[resource_gauge(term->resource)];
    if (pool && !pool->resource->measured && resource_gauge(term->resource) == term->resource)
        value.number = (double)MAX(pool_free(pool), 0);
    return value;
}

static struct reason reason_to_stop(const struct engine *engine, const struct queue *queue,
                                    struct host *host, size_t except)
{
    const struct predicate *condition = &queue->policy->stop_condition;
    const struct threshold *passed = host_passed(engine, host, queue, THRESHOLD_STOP, except);
    if (passed)
        return reason_for_load(engine, host, passed, REASON_LOAD_STOP);
    if (condition->term_count && predicate_holds(condition, read_load, host))
        return (struct reason){REASON_STOP_CONDITION, .host = host->name,
                               .subject = condition->text};
    return (struct reason){REASON_NONE};
}

static struct reason reason_to_stay(const struct engine *engine, const struct queue *queue,
                                    struct host *host)
{
    const struct predicate *condition = &queue->policy->resume_condition;
    struct reason stop = reason_to_stop(engine, queue, host, NO_RESOURCE);
    if (stop.code)
        return stop;
    if (!predicate_holds(condition, read_load, host))
        return (struct reason){REASON_RESUME_CONDITION, .host = host->name,
                               .subject = condition->text};
    const struct threshold *passed = host_passed(engine, host, queue, THRESHOLD_START, NO_RESOURCE);
    return passed && !condition->term_count
               ? reason_for_load(engine, host, passed, REASON_LOAD_RESUME)
               : (struct reason){REASON_NONE};
}

struct reason run_load_obstacle(const struct engine *engine, const struct run *run)
{
    struct reason turn = {REASON_NONE};
    EACH (holding, run->holdings, engine->supply->heeds_load ? run->holding_count : 0) {
        if (holding->number != RESOURCE_SLOTS)
            continue;
        struct reason reason = reason_to_stay(engine, job_queue(run->job), holding->host);
        if (reason.code)
            return reason;
        if (run->overloaded && !holding->host->may_resume)
            turn = (struct reason){REASON_LOAD_TURN, .host = holding->host->name};
    }
    return turn;
}

void run_use_load_turn(struct run *run)
{
    EACH (holding, run->holdings, run->holding_count)
        holding->host->may_resume = false;
}

static bool goes_before(const struct run *run, const struct run *other)
{
    const int orders[] = {
        COMPARE(job_queue(run->job)->policy->priority, job_queue(other->job)->policy->priority),
        COMPARE(run->job->priority, other->job->priority),
        COMPARE(other->attempt, run->attempt),
    };
    return first_difference(orders, ARRAY_LEN(orders)) < 0;
}

static bool has_several_at_work(const struct host *host)
{
    const struct run *first = NULL;
    VEC_EACH (tenant, host->pools[RESOURCE_SLOTS]->tenants) {
        if (!run_is_at_work(tenant->run))
            continue;
        if (first && first != tenant->run)
            return true;
        first = tenant->run;
    }
    return false;
}

static void suspend(struct engine *engine, struct run *run, struct reason cause)
{
    if (job_queue(run->job)->policy->killed_by_load) {
        run_evict(engine, run, ENDING_LOAD, false);
        return;
    }
    run->overloaded = true;
    run_use_load_turn(run);
    run_set_state(engine, run, STATE_SUSPENDED);
    run_record(engine, run,
               (struct job_event){EVENT_OVERLOADED,
                                  .comment = cause.code == REASON_LOAD_STOP ? cause.subject : ""});
    engine_gained(engine);
}

/* With nobody at the host's keyboard, its last job disturbs no one, and neither does paging. */
static void shed_one(struct engine *engine, struct host *host)
{
    struct value idle = host->values[RESOURCE_IDLE_MINUTES];
    bool attended = idle.known && idle.number < 1;
    struct run *chosen = NULL;
    struct reason cause = {REASON_NONE};
    if (!attended && !has_several_at_work(host))
        return;
    VEC_EACH (tenant, host->pools[RESOURCE_SLOTS]->tenants) {
        struct run *run = tenant->run;
        if (!run_is_at_work(run) || run->shielded || (chosen && !goes_before(run, chosen)))
            continue;
        struct reason reason = reason_to_stop(engine, job_queue(run->job), host,
                                              attended ? NO_RESOURCE : RESOURCE_PAGING);
        chosen = reason.code ? run : chosen;
        cause = reason.code ? reason : cause;
    }
    if (chosen)
        suspend(engine, chosen, cause);
}

void runs_follow_load(struct engine *engine, struct host *host)
{
    host->may_resume = true;
    shed_one(engine, host);
    VEC_EACH (tenant, host->pools[RESOURCE_SLOTS]->tenants)
        if (tenant->run->state == STATE_SUSPENDED && run_may_resume(engine, tenant->run))
            engine->pass_due = true;
}
