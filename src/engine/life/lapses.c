/* lapses.c - attempts whose holdings change as they run: by time, or by a person's order. */
#include "engine/order/order.h"

enum {
    DECAY_STEPS = 10
};

/* Devices are given by number, and are the attempt's until it ends. */
static bool is_adjustable(const struct holding *holding)
{
    return holding->pool && holding->number != RESOURCE_SLOTS && holding->number != NO_RESOURCE &&
           !holding->pool->resource->variable;
}

static int64_t steps_of(const struct amount *amount)
{
    return amount->decays ? DECAY_STEPS : 1;
}

static int64_t steps_taken(const struct amount *amount, int64_t ran_ms)
{
    return amount->duration_ms
               ? MIN(ran_ms, amount->duration_ms) * steps_of(amount) / amount->duration_ms
               : 0;
}

static int64_t left_of(const struct amount *amount, int64_t whole, int64_t ran_ms)
{
    return whole - whole * steps_taken(amount, ran_ms) / steps_of(amount);
}

size_t holding_group(const struct holding *holding)
{
    return text_starts(holding->resource, GROUP_TASKS)
               ? strtoul(holding->resource + strlen(GROUP_TASKS), NULL, 10)
               : NO_GROUP;
}

/* What one of several groups took from the holding's pool, on all the hosts that share that. */
static int64_t taken_by_group(const struct run *run, const struct holding *holding, size_t group,
                              const struct amount *amount)
{
    int64_t whole = 0;
    EACH (tasks, run->holdings, run->holding_count)
        if (!tasks->pool && tasks->host->pools[holding->number] == holding->pool &&
            holding_group(tasks) == group)
            whole =
                amount_for(amount, tasks->amount) + (amount->scope == SCOPE_PER_POOL ? 0 : whole);
    return whole;
}

/* Of the holdings in one pool, the last gives back first. */
static int64_t due_among_groups(const struct run *run, const struct holding *holding,
                                const struct request *request, int64_t ran_ms)
{
    int64_t due = -holdings_in(run->holdings, (size_t)(holding - run->holdings), holding->pool);
    for (size_t group = 0; group < request->group_count; group++) {
        const struct amount *amount = group_amount(&request->groups[group], holding->resource);
        if (amount)
            due += left_of(amount, taken_by_group(run, holding, group, amount), ran_ms);
    }
    return MAX(due, 0);
}

static int64_t tasks_on(const struct run *run, const struct host *host)
{
    int64_t tasks = 0;
    EACH (holding, run->holdings, run->holding_count)
        tasks += holding->host == host && holding->number == RESOURCE_SLOTS ? holding->amount : 0;
    return tasks;
}

/* What the holding should be under that request. */
static int64_t amount_due(const struct run *run, const struct holding *holding,
                          const struct request *request, int64_t ran_ms)
{
    if (request->group_count > 1)
        return due_among_groups(run, holding, request, ran_ms);
    const struct amount *amount = group_amount(request->groups, holding->resource);
    return amount ? left_of(amount, amount_for(amount, tasks_on(run, holding->host)), ran_ms) : 0;
}

/* A queue may be given a duration later, when nobody knows any more where the groups lie. */
static bool lapses(const struct run *run, const struct holding *holding)
{
    const struct request *request = run_request(run);
    bool timed = false;
    EACH (group, request->groups, is_adjustable(holding) ? request->group_count : 0) {
        const struct amount *amount = group_amount(group, holding->resource);
        timed |= amount && amount->duration_ms;
    }
    return timed && (request->group_count == 1 ||
                     text_starts(run->holdings[run->holding_count - 1].resource, GROUP_TASKS));
}

static int64_t next_step_ms(const struct amount *amount, int64_t ran_ms)
{
    if (!amount || ran_ms >= amount->duration_ms)
        return NEVER_MS;
    int64_t steps = steps_of(amount);
    return (amount->duration_ms * (steps_taken(amount, ran_ms) + 1) + steps - 1) / steps;
}

int64_t run_next_lapse_ms(const struct run *run, int64_t ran_ms)
{
    const struct request *request = run_request(run);
    int64_t next_ms = NEVER_MS;
    EACH (holding, run->holdings, run->holding_count) {
        if (!lapses(run, holding))
            continue;
        if (!holding->amount || holding->amount > amount_due(run, holding, request, ran_ms))
            return ran_ms;
        EACH (group, request->groups, request->group_count)
            next_ms = MIN(next_ms, next_step_ms(group_amount(group, holding->resource), ran_ms));
    }
    return next_ms;
}

static void adjust(struct engine *engine, struct run *run, bool only_lapses)
{
    int64_t ran_ms = run_ran_ms(run, engine->now_ms);
    size_t kept = 0;
    run_charge(engine, run, -1);
    EACH (holding, run->holdings, run->holding_count) {
        if (!(only_lapses ? lapses(run, holding) : is_adjustable(holding)))
            continue;
        int64_t due = amount_due(run, holding, run_request(run), ran_ms);
        holding->amount = only_lapses ? MIN(due, holding->amount) : due;
    }
    EACH (holding, run->holdings, run->holding_count)
        if (holding->amount || !is_adjustable(holding))
            run->holdings[kept++] = *holding;
    run->holding_count = kept;
    run_charge(engine, run, 1);
    run_note_change(engine, run, false);
    engine_gained(engine);
}

void run_shed_lapsed(struct engine *engine, struct run *run)
{
    adjust(engine, run, true);
}

void engine_resize_runs(struct engine *engine, struct job *job)
{
    for (struct run *run = job->runs; run; run = run->job_next)
        adjust(engine, run, false);
}

static const char *objection_to(const struct engine *engine, const struct run *run,
                                const struct request *request, struct arena *arena)
{
    EACH (amount, request->groups->amounts, request->groups->amount_count) {
        bool held = !amount->quantity ||
                    steps_taken(amount, run_ran_ms(run, engine->now_ms)) == steps_of(amount);
        EACH (holding, run->holdings, run->holding_count)
            held |= holding->number == amount->resource;
        if (!held)
            return arena_printf(arena, "It cannot begin to reserve %s.", amount->name);
    }
    EACH (holding, run->holdings, run->holding_count) {
        if (!is_adjustable(holding))
            continue;
        int64_t more =
            amount_due(run, holding, request, run_ran_ms(run, engine->now_ms)) - holding->amount;
        holding->pool->claimed += MAX(more, 0);
        if (more > 0 && holding->pool->claimed > pool_free(holding->pool))
            return arena_printf(arena, "Too little %s is free on %s.", holding->resource,
                                holding->host->name);
    }
    return NULL;
}

struct refusal engine_check_resize(struct engine *engine, const struct job *job,
                                   const struct indices *selection,
                                   const struct admission *admission, struct arena *arena)
{
    struct party *party = party_take(engine, admission->queue, &admission->charge);
    struct shape *shape = shape_take(engine, party, &admission->request);
    const char *objection = NULL;
    if (shape->request.group_count > 1 || shape->request.alternative_count ||
        job_request(job)->group_count > 1)
        objection = "A compound or alternative requirement cannot change now.";
    for (const struct run *run = job->runs; run && !objection; run = run->job_next)
        if (job_selects(job, selection, run->position))
            objection = objection_to(engine, run, &shape->request, arena);
    for (const struct run *run = job->runs; run; run = run->job_next)
        EACH (holding, run->holdings, run->holding_count)
            if (holding->pool)
                holding->pool->claimed = 0;
    shape_drop(engine, shape);
    party_drop(engine, party);
    return (struct refusal){objection ? REFUSED_STARTED : REFUSED_NOTHING, .detail = objection};
}
