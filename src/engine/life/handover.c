/* handover.c - room that passes from one attempt to another, and the wait until it really has. */
#include "engine/supply/supply.h"

static void evict_for(struct engine *engine, struct run *run, enum ending ending, bool requeues,
                      struct element_name other)
{
    enum job_state state = run->state == STATE_STOPPED ? STATE_STOPPED : STATE_SUSPENDED;
    run_leave_state(engine, run);
    run->evicted = true;
    run->requeues = requeues;
    run->ending = ending;
    run->preempted_by = other;
    run_enter_state(engine, run, state);
    run_record(engine, run,
               ending == ENDING_REBALANCED
                   ? (struct job_event){EVENT_REBALANCED, .comment = run_first_host(run)->name}
                   : (struct job_event){EVENT_EVICTED, .other = other});
    run_note_change(engine, run, true);
    engine_gained(engine);
}

void run_evict(struct engine *engine, struct run *run, enum ending ending, bool requeues)
{
    evict_for(engine, run, ending, requeues, (struct element_name){0});
}

void run_preempt(struct engine *engine, struct run *run, enum lift how, struct element_name by)
{
    run->preemptions++;
    if (how == LIFT_EVICT) {
        bool requeues = job_queue(run->job)->policy->preempt_action != PREEMPT_KILL;
        evict_for(engine, run, ENDING_PREEMPTED, requeues, by);
        return;
    }
    run_set_state(engine, run, STATE_SUSPENDED);
    run->preempted_by = by;
    run_record(engine, run, (struct job_event){EVENT_PREEMPTED, .other = by});
    engine_gained(engine);
}

void run_resume(struct engine *engine, struct run *run)
{
    if (run->overloaded)
        run_use_load_turn(run);
    run->overloaded = false;
    run_set_state(engine, run, STATE_RUNNING);
    run->preempted_by = (struct element_name){0};
    run_record(engine, run, (struct job_event){.kind = EVENT_RESUMED});
    engine_forget_refusals(engine);
}

static bool really_uses(const struct run *run, const struct pool *pool)
{
    if (run->state == STATE_RUNNING)
        return !run->awaits_room;
    return run->evicted || (pool->resource->licence && !run->halted);
}

static bool lingers_on(const struct pool *pool, const struct run *other, const struct run *run)
{
    return other->state != STATE_RUNNING && really_uses(other, pool);
}

bool run_lacks_room(const struct run *run)
{
    EACH (holding, run->holdings, run->holding_count) {
        const struct pool *pool = holding->pool;
        if (!pool || !pool->suspended || pool_free(pool) >= 0)
            continue;
        int64_t in_use = 0;
        bool lingers = false;
        VEC_EACH (tenant, pool->tenants) {
            bool uses = tenant->run == run || really_uses(tenant->run, pool);
            in_use += uses ? tenant->amount : 0;
            lingers |= uses && tenant->run->state != STATE_RUNNING;
        }
        if (lingers && in_use > pool->capacity)
            return true;
    }
    return run->picks && run_find_clash(run, lingers_on).other;
}

void run_await_room(struct engine *engine, struct run *run)
{
    run->awaits_room = true;
    VEC_PUSH(engine->awaiting_room, run->attempt);
}

void runs_release_awaiting(struct engine *engine)
{
    size_t kept = 0;
    VEC_EACH (attempt, engine->awaiting_room) {
        struct run *run = engine_find_run(engine, *attempt);
        if (!run)
            continue;
        run->awaits_room = !run->start_ms && run_lacks_room(run);
        if (run->awaits_room)
            engine->awaiting_room.items[kept++] = *attempt;
        else
            run_note_change(engine, run, true);
    }
    engine->awaiting_room.count = kept;
}

/* A preemptor that is held back counts as a user, since it comes first. */
static const struct run *lingerer_in_way(const struct pool *pool, const struct run *run)
{
    const struct run *lingerer = NULL;
    int64_t in_use = pool->running;
    VEC_EACH (tenant, pool->tenants) {
        bool lingers = tenant->run != run && lingers_on(pool, tenant->run, run);
        in_use += lingers || tenant->run == run ? tenant->amount : 0;
        lingerer = lingers && !tenant->run->evicted ? tenant->run : lingerer;
    }
    return in_use > pool->capacity ? lingerer : NULL;
}

const struct run *run_awaited_halt(const struct run *run)
{
    EACH (holding, run->holdings, run->holding_count) {
        const struct pool *pool = holding->pool;
        if (!pool || !pool->resource->licence || pool_free(pool) >= 0 || pool_stays_held(pool))
            continue;
        const struct run *lingerer = lingerer_in_way(pool, run);
        if (lingerer)
            return lingerer;
    }
    return NULL;
}

void runs_notice_halts(struct engine *engine)
{
    VEC_EACH (attempt, engine->awaited_halts) {
        const struct run *run = engine_find_run(engine, *attempt);
        engine->pass_due |= run && run->halted;
    }
}
