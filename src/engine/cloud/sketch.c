/* sketch.c - trying jobs on hosts that do not exist yet.
 * An engine cannot lose a host, so one that was imagined in vain stays as a spare: trials keep off
 * it until it is wanted. Nothing is dispatched here. Room that is given out only raises the counts.
 */
#include "engine/cloud/internal.h"

struct spares {
    struct cloud_kind kind;
    VEC(size_t) hosts; /* By index. */
    size_t taken;      /* From the front. */
};

struct sketch {
    const struct engine *real;
    bool as_now;
    struct policy policy;
    struct engine *engine;
    VEC(struct host *) originals; /* Of its first hosts. */
    VEC(struct spares) spares;
    struct bits unused;

    struct job job;
    VEC(struct party *) parties; /* They are kept, so that their meters go on counting. */
    VEC(struct shape *) shapes;
    struct map known_meters;
};

static void copy_shared_stocks(struct sketch *sketch)
{
    const struct supply *real = sketch->real->supply;
    struct supply *supply = sketch->engine->supply;
    for (size_t i = 0; i < sketch->policy.counter_count; i++) {
        const struct pool *counter = &real->counters[i];
        supply->counters[i].capacity = counter->capacity;
        supply->counters[i].running = sketch->as_now ? counter->running + counter->suspended : 0;
    }
    for (size_t i = 0; i < sketch->policy.load_source_count; i++)
        supply->readings[i].value = real->readings[i].value;
}

/* Guarantees and advance reservations set aside a part of the hosts that there are. Here they would
 * take it from the new ones. */
struct sketch *sketch_create(const struct engine *real, bool as_now)
{
    struct sketch *sketch = xcalloc(1, sizeof *sketch);
    *sketch = (struct sketch){real, as_now, *real->policy};
    sketch->policy.guarantee_count = 0;
    sketch->policy.advance_reservation_count = 0;
    sketch->engine = engine_create(&sketch->policy, real->now_ms);
    engine_set_utc_offset(sketch->engine, real->utc_offset_ms);
    copy_shared_stocks(sketch);
    quotas_keep_to_caps(sketch->engine);
    return sketch;
}

void sketch_destroy(struct sketch *sketch)
{
    VEC_EACH (shape, sketch->shapes)
        shape_drop(sketch->engine, *shape);
    VEC_EACH (party, sketch->parties)
        party_drop(sketch->engine, *party);
    VEC_EACH (spares, sketch->spares)
        VEC_FREE(spares->hosts);
    engine_destroy(sketch->engine);
    VEC_FREE(sketch->shapes);
    VEC_FREE(sketch->parties);
    VEC_FREE(sketch->spares);
    VEC_FREE(sketch->originals);
    map_free(&sketch->known_meters);
    bits_free(&sketch->unused);
    free(sketch);
}

static struct host *add_host(struct sketch *sketch, const char *name, const struct loan *loan,
                             const struct attribute *attributes, size_t count)
{
    struct host *host = engine_host(sketch->engine, name);
    engine_lend_host(sketch->engine, host, loan);
    engine_describe_host(sketch->engine, host, attributes, count);
    host->connected = true; /* Quietly, or it would be asked to report what hosts share. */
    host_reconsider(sketch->engine, host);
    return host;
}

void sketch_copy_host(struct sketch *sketch, struct host *real)
{
    INVARIANT(sketch->originals.count == sketch->engine->hosts.count);
    VEC_PUSH(sketch->originals, real);
    struct host *host =
        add_host(sketch, real->name, real->loan, real->reported, real->reported_count);
    for (size_t i = 0; i < sketch->policy.resource_count; i++)
        if (host->pools[i] && !host->pools[i]->shared)
            host->pools[i]->running = real->pools[i]->running + real->pools[i]->suspended;
    index_note_host(sketch->engine, host);
}

/* A new host is idle, and all that it has is free. */
static struct loan with_idle_load(struct arena *arena, struct loan loan)
{
    struct loan idle = {loan.account};
    EACH (resource, builtin_resources, BUILTIN_RESOURCES) {
        struct attribute load = {resource->name};
        if (resource == &builtin_resources[RESOURCE_IDLE_MINUTES])
            load.number = INT32_MAX;
        if (resource->measured && !resource->in_bytes)
            ARENA_PUSH(arena, idle.attributes, idle.attribute_count, load);
    }
    EACH (attribute, loan.attributes, loan.attribute_count) {
        const struct resource *builtin = builtin_resource_named(attribute->resource);
        ARENA_PUSH(arena, idle.attributes, idle.attribute_count, *attribute);
        if (!builtin || !builtin->in_bytes)
            continue;
        size_t gauge = resource_gauge((size_t)(builtin - builtin_resources));
        ARENA_PUSH(arena, idle.attributes, idle.attribute_count,
                   (struct attribute){RESOURCE_NAME(gauge), attribute->number});
    }
    return idle;
}

/* No list of hosts can hold its name, but by a wildcard. */
static void imagine_host(struct sketch *sketch, struct spares *spares)
{
    struct arena arena = {0};
    struct loan loan = kind_loan(spares->kind);
    struct loan idle = with_idle_load(&arena, loan);
    struct host *host = add_host(sketch, arena_printf(&arena, "(%zu)", sketch->engine->hosts.count),
                                 &loan, idle.attributes, idle.attribute_count);
    VEC_PUSH(spares->hosts, host->index);
    bits_put(&sketch->unused, host->index, true);
    arena_free(&arena);
}

static struct spares *spares_of(struct sketch *sketch, struct cloud_kind kind)
{
    VEC_EACH (spares, sketch->spares)
        if (spares->kind.template == kind.template &&
            text_equal(spares->kind.account, kind.account))
            return spares;
    VEC_PUSH(sketch->spares, (struct spares){kind});
    return &sketch->spares.items[sketch->spares.count - 1];
}

static void offer_spares(struct sketch *sketch, struct spares *spares, size_t count, bool offered)
{
    while (spares->hosts.count < spares->taken + count)
        imagine_host(sketch, spares);
    for (size_t i = 0; i < count; i++)
        bits_put(&sketch->unused, spares->hosts.items[spares->taken + i], !offered);
}

static void copy_meter(struct sketch *sketch, struct meter *meter, const struct meter *real)
{
    if (map_get(&sketch->known_meters, (uintptr_t)meter))
        return;
    map_put(&sketch->known_meters, (uintptr_t)meter, meter);
    meter->use = (struct use){meter_running(real), real->use.suspended};
    for (size_t i = 0; meter_is_per_host(meter) && i < sketch->originals.count; i++)
        *meter_use(meter, sketch->engine->hosts.items[i]) =
            meter_read(real, sketch->originals.items[i]);
}

void sketch_consider(struct sketch *sketch, const struct job *real)
{
    struct engine *engine = sketch->engine;
    struct job *job = &sketch->job;
    job_imagine(engine, job,
                &(struct admission){.queue = engine_queue(engine, job_queue(real)->name),
                                    .charge = real->party->charge,
                                    .run_limit_ms = real->run_limit_ms,
                                    .request = real->shape->asked});
    job->estimate_ms = real->estimate_ms;
    VEC_PUSH(sketch->parties, job->party);
    VEC_PUSH(sketch->shapes, job->shape);
    struct meters meters = job->party->lineup->meters;
    INVARIANT(meters.count == real->party->lineup->meters.count);
    for (size_t i = 0; sketch->as_now && i < meters.count; i++)
        copy_meter(sketch, meters.items[i], real->party->lineup->meters.items[i]);
}

static struct trial sketch_trial(struct sketch *sketch)
{
    calendar_update(sketch->engine);
    struct trial trial = hard_trial_for(sketch->engine, &sketch->job,
                                        sketch->as_now ? OUTLOOK_NOW : OUTLOOK_ANY_HOST);
    trial.impersonal = !sketch->as_now;
    trial.except = &sketch->unused;
    return trial;
}

struct widening {
    struct sketch *sketch;
    struct spares *spares;
};

static bool fits_with(void *context, int64_t hosts)
{
    const struct widening *widening = context;
    offer_spares(widening->sketch, widening->spares, (size_t)hosts, true);
    bool fits = hosts && trial_fits_any_choice(sketch_trial(widening->sketch));
    offer_spares(widening->sketch, widening->spares, (size_t)hosts, false);
    return fits;
}

int64_t sketch_hosts_needed(struct sketch *sketch, struct cloud_kind kind, int64_t most)
{
    struct widening widening = {sketch, spares_of(sketch, kind)};
    int64_t too_many = MIN(most, sketch->job.shape->tasks) + 1;
    int64_t hosts = search_least(too_many, fits_with, &widening);
    return hosts == too_many ? 0 : hosts;
}

void sketch_add_hosts(struct sketch *sketch, struct cloud_kind kind, int64_t count)
{
    struct spares *spares = spares_of(sketch, kind);
    offer_spares(sketch, spares, (size_t)count, true);
    spares->taken += (size_t)count;
}

static void charge_meters(const struct trial *trial, const struct plan *plan)
{
    struct meters meters = trial_meters(trial);
    EACH (meter, meters.items, meters.count) {
        if ((*meter)->limit->measure == MEASURE_STARTED_SIZE)
            (*meter)->use.running += trial_need(trial, *meter);
        else
            meter_charge(*meter, plan->claims.items, plan->claims.count, USE_FIELD(running), 1);
    }
}

enum sketched sketch_place(struct sketch *sketch, struct bits *beside)
{
    const struct plan *plan = sketch->engine->plan;
    struct trial trial = sketch_trial(sketch);
    if (!trial_place_any_choice(&trial))
        return SKETCHED_NOWHERE;
    plan_undo(&trial);
    charge_meters(&trial, plan);
    bool imagined = false;
    VEC_EACH (claim, plan->claims) {
        claim->pool->running += claim->amount;
        index_note_host(sketch->engine, claim->host);
        imagined |= claim->host->index >= sketch->originals.count;
    }
    VEC_EACH (claim, plan->claims)
        if (imagined && claim->host->index < sketch->originals.count)
            bits_put(beside, sketch->originals.items[claim->host->index]->index, true);
    return imagined ? SKETCHED_ON_NEW_HOSTS : SKETCHED_ON_COPIES;
}
