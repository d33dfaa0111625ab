/* shapes.c - what follows from a request in a queue, worked out once for all its jobs. */
#include "engine/order/order.h"
#include "model/compound.h"

static struct amount *sole_memory(const struct request *request)
{
    EACH (amount, request->groups->amounts, request->groups->amount_count)
        if (request->group_count == 1 && amount->resource == RESOURCE_MEMORY)
            return amount;
    return NULL;
}

static void bind_pattern(struct engine *engine, struct shape *shape)
{
    struct request *request = &shape->request;
    struct amount *memory = sole_memory(request);
    struct buffer *key = order_key(engine);
    key_add_address(key, shape->queue);
    if (memory)
        memory->quantity = 0;
    request_fingerprint(request, key);
    if (memory)
        memory->quantity = shape->memory_bytes;
    shape->pattern = intern_take(&engine->order->patterns, key_bytes(key), sizeof *shape->pattern);
}

static bool ranks_hosts(const struct shape *shape)
{
    const struct request *request = &shape->request;
    bool ranks = request->order_count || request->keepsake || shape->queue->prefers_hosts ||
                 shape->queue->policy->placement.term_count;
    EACH (member, request->hosts.items, request->hosts.count)
        ranks |= member->preference > 0;
    EACH (group, request->groups, request->group_count)
        ranks |= group->near > 0 || group->dossier;
    EACH (weight, shape->queue->policy->placement.weights, SCORERS)
        ranks |= *weight != 0;
    return ranks;
}

static bool picks_units(const struct policy *policy, const struct task_group *group)
{
    EACH (amount, group->amounts, group->amount_count)
        if (amount->resource != NO_RESOURCE && policy->resources[amount->resource].variable)
            return true;
    return group->affinity.grain;
}

/* With less room on one host, another is asked for more tasks, and may then use more NUMA nodes. */
static bool widens_with_need(const struct request *request, const struct task_group *group)
{
    return group->affinity.grain && request->numa_policy == NUMA_RESTRICTED &&
           group->max_tasks > 1 && group->spread != SPREAD_ONE_HOST;
}

/* A domain with too little room is passed over, and so less room can lead to better ones. */
static bool skips_domains(const struct locality *locality)
{
    return locality->least_tasks > 1 || locality->balanced;
}

/* Who has a domain to itself has its hosts so too. All choices must agree on that. */
static void settle_exclusion(struct request *request)
{
    for (size_t number = 0; number <= request->alternative_count; number++)
        request->exclusive |= request_choice(request, number)->locality.exclusive;
    EACH (other, request->alternatives, request->alternative_count)
        other->exclusive = request->exclusive;
}

static void bind_choice(struct engine *engine, struct shape *shape, struct arena *memory)
{
    const struct policy *policy = engine->policy;
    const struct advance_reservation *advance = policy_reservation(policy, shape->reservation);
    struct request *request = &shape->request;
    if (advance && !request->hosts.count)
        request->hosts = advance->hosts;
    load_note_request(engine, request);
    shape->tasks = request_min_tasks(request);
    shape->memory_bytes = sole_memory(request) ? sole_memory(request)->quantity : 0;
    shape->ranks_hosts = ranks_hosts(shape);
    shape->picks_units = false;
    shape->lapses = false;
    shape->has_leaders = false;
    shape->fickle =
        !predicate_is_monotone(&request->predicate, policy) || skips_domains(&request->locality);
    shape->hosts = arena_alloc(memory, request->group_count, sizeof *shape->hosts);
    EACH (member, request->hosts.items, request->hosts.count)
        shape->has_leaders |= member->preference == PREFERENCE_TO_LEAD;
    EACH (group, request->groups, request->group_count)
        EACH (amount, group->amounts, group->amount_count)
            shape->lapses |= amount->duration_ms > 0;
    for (size_t i = 0; i < request->group_count; i++) {
        const struct predicate *own = &request->groups[i].predicate;
        shape->fickle |=
            !predicate_is_monotone(own, policy) || widens_with_need(request, &request->groups[i]);
        /* Seats are taken greedily, so fewer can lead to better ones. */
        shape->fickle |= affinity_has_rules(&request->groups[i].affinity);
        shape->picks_units |= picks_units(policy, &request->groups[i]);
        shape->hosts[i] =
            host_set_take(engine, shape->queue, request->hosts, &request->predicate, own);
    }
}

void shape_bind(struct engine *engine, struct shape *shape)
{
    const struct policy *policy = engine->policy;
    const struct application_profile *profile = policy_application(policy, shape->application);
    struct request *request = &shape->request;
    struct arena *memory = &shape->bound_memory;
    const struct request *compound = compound_for(&shape->asked, shape->queue->policy, profile);
    *request = compound ? compound_divide(memory, compound, &shape->asked) : shape->asked;
    if (profile)
        *request = request_merge(memory, request, &profile->request);
    *request = request_merge(memory, request, &shape->queue->policy->request);
    if (request->gpus.wanted)
        *request = request_merge(memory, request, &(struct request){.gpus = policy->default_gpus});
    settle_exclusion(request);
    for (size_t number = 0; number <= request->alternative_count; number++)
        request_choice(request, number)->keepsake = shape->asked.keepsake;
    request_bind(request, policy);
    bind_choice(engine, shape, memory);
    size_t count = request->alternative_count;
    shape->alternatives = count ? arena_alloc(memory, count, sizeof *shape) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct shape *other = &shape->alternatives[i];
        *other = (struct shape){.request = request->alternatives[i],
                                .queue = shape->queue,
                                .reservation = shape->reservation};
        request_bind(&other->request, policy);
        bind_choice(engine, other, memory);
        shape->lapses |= other->lapses;
    }
    bind_pattern(engine, shape);
}

void shape_unbind(struct engine *engine, struct shape *shape)
{
    EACH (hosts, shape->hosts, shape->request.group_count)
        host_set_drop(engine, *hosts);
    EACH (other, shape->alternatives, shape->request.alternative_count)
        EACH (hosts, other->hosts, other->request.group_count)
            host_set_drop(engine, *hosts);
    kin_drop(engine, shape->kin);
    shape->kin = NULL;
    free(shape->cloud_needs);
    shape->cloud_needs = NULL;
    if (intern_drop(&engine->order->patterns, shape->pattern))
        free(shape->pattern);
    arena_free(&shape->bound_memory);
}

struct shape *shape_take(struct engine *engine, const struct party *party,
                         const struct request *asked)
{
    struct buffer *key = order_key(engine);
    key_add_address(key, party->queue);
    key_add_text(key, party->charge.application);
    key_add_text(key, party->charge.reservation);
    request_fingerprint(asked, key);
    struct shape *shape = intern_take(&engine->order->shapes, key_bytes(key), sizeof *shape);
    if (shape->queue)
        return shape;
    shape->queue = party->queue;
    shape->application = arena_string(&shape->memory, party->charge.application);
    shape->reservation = arena_string(&shape->memory, party->charge.reservation);
    shape->asked = request_merge(&shape->memory, asked, &(struct request){0});
    shape_bind(engine, shape);
    return shape;
}

void shape_drop(struct engine *engine, struct shape *shape)
{
    if (!intern_drop(&engine->order->shapes, &shape->interned))
        return;
    shape_unbind(engine, shape);
    arena_free(&shape->memory);
    free(shape);
}
