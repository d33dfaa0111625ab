/* engine.c - the engine as a whole: its policy, its time and its changes. */
#include "engine/decide/decide.h"

void engine_each_job(struct engine *engine, void (*visit)(struct engine *, struct job *))
{
    VEC_EACH (queue, engine->queues) {
        struct job *job;
        struct job *following;
        DL_FOREACH_SAFE ((*queue)->jobs, job, following)
            visit(engine, job);
    }
}

void job_unbind(struct engine *engine, struct job *job)
{
    if (job->reservation)
        reservation_drop(engine, job);
    if (job->bucket)
        lineup_leave(engine, job);
    job_drop_eligibility(engine, job);
    job_count_waiting(job, -1);
    for (struct run *run = job->runs; run; run = run->job_next)
        run_charge(engine, run, -1);
}

void job_bind(struct engine *engine, struct job *job)
{
    job_count_waiting(job, 1);
    for (struct run *run = job->runs; run; run = run->job_next) {
        run_bind(engine, run);
        run_charge(engine, run, 1);
    }
    job_refile(engine, job);
}

static void bind(struct engine *engine, const struct policy *policy)
{
    engine->policy = policy;
    supply_bind(engine);
    VEC_EACH (host, engine->hosts)
        host_bind(engine, *host);
    supply_bind_rules(engine);
    queues_bind(engine);
    order_bind(engine);
    engine_each_job(engine, job_bind);
    engine_gained(engine);
}

struct engine *engine_create(const struct policy *policy, int64_t now_ms)
{
    struct engine *engine = xcalloc(1, sizeof *engine);
    engine->now_ms = now_ms;
    engine->retry_ms = NEVER_MS;
    engine->rebalanced_ms = now_ms;
    engine->supply = xcalloc(1, sizeof *engine->supply);
    engine->supply->lowest_reserved_level = INT64_MAX;
    engine->order = xcalloc(1, sizeof *engine->order);
    engine->plan = xcalloc(1, sizeof *engine->plan);
    bind(engine, policy);
    return engine;
}

void engine_configure(struct engine *engine, const struct policy *policy)
{
    engine_each_job(engine, job_unbind);
    order_unbind(engine);
    supply_unbind(engine);
    bind(engine, policy);
}

static void destroy_jobs(struct engine *engine)
{
    engine_each_job(engine, job_unbind);
    EACH (slot, engine->runs.slots, engine->runs.capacity)
        if (slot->value)
            run_destroy(slot->value);
    EACH (slot, engine->jobs.slots, engine->jobs.capacity)
        if (slot->value)
            job_destroy(engine, slot->value);
    map_free(&engine->runs);
    map_free(&engine->jobs);
    EACH (slot, engine->mentions.slots, engine->mentions.capacity)
        free(slot->value);
    map_free(&engine->mentions);
}

static void free_changes(struct changes *changes)
{
    VEC_FREE(changes->events);
    VEC_FREE(changes->runs);
    VEC_FREE(changes->jobs);
    VEC_FREE(changes->cancellations);
    VEC_FREE(changes->revivals);
    VEC_FREE(changes->signals);
    VEC_FREE(changes->hosts);
    VEC_FREE(changes->reassigned);
    VEC_FREE(changes->queues);
    VEC_FREE(changes->ledgers);
    VEC_FREE(changes->settled);
    arena_free(&changes->memory);
}

void engine_destroy(struct engine *engine)
{
    engine_clear_changes(engine);
    destroy_jobs(engine);
    order_unbind(engine);
    supply_unbind(engine);
    HASH_CLEAR(hh, engine->hosts_by_name);
    HASH_CLEAR(hh, engine->queues_by_name);
    VEC_EACH (host, engine->hosts)
        host_destroy(*host);
    VEC_EACH (queue, engine->queues)
        queue_destroy(*queue);
    VEC_FREE(engine->hosts);
    VEC_FREE(engine->queues);
    VEC_FREE(engine->queues_by_priority);
    VEC_FREE(engine->queues_by_level);
    outlets_free(engine);
    VEC_FREE(engine->news);
    VEC_FREE(engine->awaiting_room);
    VEC_FREE(engine->awaited_halts);
    heap_free(&engine->alarms);
    heap_free(&engine->deadlines);
    heap_free(&engine->reviews);
    VEC_FREE(engine->orphans);
    intern_clear(&engine->names);
    index_free(engine->supply);
    order_free(engine->order);
    plan_free(engine->plan);
    cloud_destroy(engine->cloud);
    free(engine->supply);
    free(engine);
}

void engine_set_time(struct engine *engine, int64_t now_ms)
{
    engine->now_ms = now_ms;
}

void engine_set_utc_offset(struct engine *engine, int64_t offset_ms)
{
    if (offset_ms != engine->utc_offset_ms)
        engine->supply->next_edge_ms = 0;
    engine->utc_offset_ms = offset_ms;
}

static int64_t first_key(const struct heap *heap)
{
    return heap_first(heap) ? heap_first(heap)->key : NEVER_MS;
}

int64_t engine_wake_ms(const struct engine *engine)
{
    int64_t wake_ms = MIN(MIN(engine->retry_ms, engine->supply->next_edge_ms),
                          MIN(first_key(&engine->alarms), first_key(&engine->deadlines)));
    wake_ms = MIN(wake_ms, MIN(first_key(&engine->reviews), rebalance_due_ms(engine)));
    return engine->pass_due ? engine->now_ms : MAX(wake_ms, engine->now_ms);
}

void engine_forget_refusals(struct engine *engine)
{
    engine->epoch++;
    engine->version++;
}

void engine_gained(struct engine *engine)
{
    engine_forget_refusals(engine);
    engine->pass_due = true;
}

void engine_retry_at(struct engine *engine, int64_t time_ms)
{
    engine->retry_ms = MIN(engine->retry_ms, time_ms);
}

const char *engine_name(struct engine *engine, const char *text)
{
    if (!text)
        return NULL;
    return intern_key(
        intern_take(&engine->names, (struct bytes){text, strlen(text)}, sizeof(struct interned)));
}

void engine_record(struct engine *engine, struct job_event event)
{
    if (!event.time_ms)
        event.time_ms = engine->now_ms;
    event.actor = arena_string(&engine->changes.memory, event.actor);
    event.comment = arena_string(&engine->changes.memory, event.comment);
    VEC_PUSH(engine->changes.events, event);
}

void latch_set(struct latch *latch, bool set, const char *comment)
{
    latch->set = set;
    replace_string(&latch->comment, set ? text_or(comment, NULL) : NULL);
}

void engine_clear_changes(struct engine *engine)
{
    struct changes *changes = &engine->changes;
    VEC_EACH (job, changes->jobs)
        map_prefetch(&engine->jobs, (*job)->id);
    VEC_EACH (run, changes->runs) {
        struct job *job = (*run)->job;
        (*run)->changed = false;
        (*run)->wish_changed = false;
        if (!state_in((*run)->state, STATES_STARTED))
            run_destroy(*run);
        engine_unpin(engine, job);
    }
    VEC_EACH (job, changes->jobs) {
        (*job)->changed = false;
        (*job)->holds_changed = false;
        engine_unpin(engine, *job);
    }
    VEC_EACH (host, changes->hosts)
        (*host)->changed = false;
    VEC_EACH (queue, changes->queues)
        (*queue)->changed = false;
    VEC_EACH (ledger, changes->ledgers)
        (*ledger)->changed = false;
    free_changes(changes);
}
