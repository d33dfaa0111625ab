/* meters.c - limits, as running counters. */
#include "engine/supply/supply.h"

#include <math.h>

bool meter_is_per_host(const struct meter *meter)
{
    return meter->limit->consumers[CONSUMER_HOST].each;
}

bool meter_covers(const struct meter *meter, const struct host *host)
{
    return !meter->hosts || bits_has(&meter->hosts->hosts, host->index);
}

/* The margin keeps a product such as 0.1 * 30 from rounding up to 4. */
static int64_t whole(double amount)
{
    return amount >= (double)AMOUNT_MAX ? AMOUNT_MAX : (int64_t)ceil(amount - 1e-9);
}

struct meter *meter_take(struct engine *engine, const struct limit *limit, struct bytes key)
{
    struct meter *meter = intern_take(&engine->supply->meters, key, sizeof *meter);
    if (meter->limit)
        return meter;
    const struct consumers *hosts = &limit->consumers[CONSUMER_HOST];
    meter->limit = limit;
    meter->resource = limit->measure == MEASURE_HELD
                          ? policy_resource(engine->policy, limit->resource)
                          : RESOURCE_SLOTS;
    meter->soft = whole(limit->soft);
    meter->hard = whole(limit->hard);
    if (hosts->members.count || hosts->each)
        meter->hosts = host_set_of(engine, hosts->members);
    meter->counts_tasks = !meter->hosts && meter->resource == RESOURCE_SLOTS;
    meter->spares_suspended = limit->lends && meter->resource != NO_RESOURCE &&
                              engine->policy->resources[meter->resource].preemptable;
    return meter;
}

/* Adds to the key which of the limit's counters is meant. False if none is. */
static bool name_counter(const struct limit *limit, const struct subject *subjects,
                         struct buffer *key)
{
    for (enum consumer kind = 0; kind < CONSUMER_HOST; kind++) {
        const struct consumers *consumers = &limit->consumers[kind];
        bool concerned = consumers->each || consumers->members.count;
        if (concerned && (text_equal(subjects[kind].name, "") ||
                          !members_hold(&consumers->members, &subjects[kind])))
            return false;
        if (consumers->each)
            key_add_text(key, subjects[kind].name);
    }
    return true;
}

/* Likewise, for its credentials. */
static bool name_scopes(const struct limit *limit, const struct charge *charge,
                        const struct queue *queue, struct buffer *key)
{
    EACH (scope, limit->scopes, limit->scope_count) {
        const char *name = charge_credential(charge, queue, scope->kind);
        if (!*name ||
            (scope->name ? !text_equal(scope->name, name) : strings_contain(scope->except, name)))
            return false;
        key_add_text(key, name);
    }
    return !strings_contain(limit->exempt_classes, text_or(charge->service_class, ""));
}

static bool binds(const struct limit *limit, const struct charge *charge)
{
    return (!limit->of_guests || charge->guest) &&
           (!limit->job_group ||
            path_is_within(text_or(charge->job_group, ""), limit->job_group)) &&
           (!limit->reservation ||
            text_equal(limit->reservation, text_or(charge->reservation, "")));
}

struct meters meters_take(struct engine *engine, const struct queue *queue,
                          const struct charge *charge, const struct subject *user,
                          struct arena *arena)
{
    const struct subject subjects[CONSUMERS] = {
        [CONSUMER_USER] = *user,
        [CONSUMER_QUEUE] = {queue->name},
        [CONSUMER_PROJECT] = {text_or(charge->project, "")},
        [CONSUMER_APPLICATION] = {text_or(charge->application, "")},
    };
    struct meters meters = {0};
    struct buffer key = {0};
    EACH (limit, engine->policy->limits, engine->policy->limit_count) {
        buffer_truncate(&key, 0);
        key_add_address(&key, limit);
        if (binds(limit, charge) && name_counter(limit, subjects, &key) &&
            name_scopes(limit, charge, queue, &key))
            ARENA_PUSH(arena, meters.items, meters.count,
                       meter_take(engine, limit, key_bytes(&key)));
    }
    buffer_free(&key);
    for (const struct branch_state *branch = queue->branch; branch; branch = branch->parent) {
        EACH (meter, branch->meters.items, branch->meters.count) {
            (*meter)->interned.uses++;
            ARENA_PUSH(arena, meters.items, meters.count, *meter);
        }
    }
    return meters;
}

void meters_drop(struct engine *engine, struct meters meters)
{
    EACH (each, meters.items, meters.count) {
        struct meter *meter = *each;
        if (!intern_drop(&engine->supply->meters, &meter->interned))
            continue;
        EACH (slot, meter->uses_by_host.slots, meter->uses_by_host.capacity)
            free(slot->value);
        map_free(&meter->uses_by_host);
        VEC_FREE(meter->crowded_out);
        host_set_drop(engine, meter->hosts);
        free(meter);
    }
}

bool meters_include(struct meters meters, const struct meter *meter)
{
    EACH (each, meters.items, meters.count)
        if (*each == meter)
            return true;
    return false;
}

bool meters_lend(struct meters meters)
{
    EACH (meter, meters.items, meters.count)
        if ((*meter)->limit->lends)
            return true;
    return false;
}

struct use *meter_use(struct meter *meter, const struct host *host)
{
    if (!meter_is_per_host(meter))
        return &meter->use;
    struct use *use = map_get(&meter->uses_by_host, host->index);
    if (!use) {
        use = xcalloc(1, sizeof *use);
        map_put(&meter->uses_by_host, host->index, use);
    }
    return use;
}

struct use meter_read(const struct meter *meter, const struct host *host)
{
    const struct use *use =
        meter_is_per_host(meter) ? map_get(&meter->uses_by_host, host->index) : &meter->use;
    return use ? *use : (struct use){0};
}

int64_t meter_cap(const struct meter *meter, const struct host *host, bool soft)
{
    const struct limit *limit = meter->limit;
    if (limit->scale == SCALE_ABSOLUTE || !meter_is_per_host(meter))
        return soft ? meter->soft : meter->hard;
    double stated = soft ? limit->soft : limit->hard;
    if (limit->scale == SCALE_PER_PROCESSOR)
        return whole(stated * MAX(host->values[RESOURCE_CPUS].number, 1));
    return meter->resource == NO_RESOURCE
               ? 0
               : whole(stated * host->values[meter->resource].number / 100);
}

static bool counts_jobs(const struct meter *meter)
{
    return meter->limit->measure == MEASURE_JOBS || meter->limit->measure == MEASURE_WAITING_JOBS;
}

int64_t meter_need(const struct meter *meter, const struct shape *shape)
{
    if (counts_jobs(meter))
        return 1;
    return meter->resource == RESOURCE_SLOTS ? shape->tasks
                                             : request_least(&shape->request, meter->resource);
}

void meter_charge(struct meter *meter, const struct holding *holdings, size_t count, size_t field,
                  int sign)
{
    if ((meter->limit->measure > MEASURE_JOBS && !meter->limit->with_started) ||
        meter->resource == NO_RESOURCE)
        return;
    if (meter->counts_tasks && meter->limit->measure == MEASURE_HELD) {
        int64_t slots = holdings_of(holdings, count, RESOURCE_SLOTS);
        *(int64_t *)((char *)&meter->use + field) += sign * slots;
        return;
    }
    EACH (holding, holdings, count) {
        if (holding->number != meter->resource || !meter_covers(meter, holding->host))
            continue;
        int64_t *counter = (int64_t *)((char *)meter_use(meter, holding->host) + field);
        *counter += sign * (counts_jobs(meter) ? 1 : holding->amount);
        if (counts_jobs(meter) && !meter_is_per_host(meter))
            return;
    }
}
