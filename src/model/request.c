#include "model/request.h"

#include "model/resource.h"

#include "base/units.h"

struct request request_plain(struct arena *arena)
{
    struct request request = {.groups = ARENA_NEW(arena, struct task_group), .group_count = 1};
    request.groups->min_tasks = 1;
    request.groups->max_tasks = 1;
    return request;
}

static bool group_is_valid(const struct task_group *group)
{
    if (group->amount_count > REQUEST_MAX_AMOUNTS || group->tiling_count > REQUEST_MAX_TILINGS)
        return false;
    EACH (tiling, group->tilings, group->tiling_count)
        if (tiling->tile < 1 || tiling->tile > REQUEST_MAX_TASKS)
            return false;
    EACH (amount, group->amounts, group->amount_count)
        if (amount->quantity < 0 || amount->quantity > AMOUNT_MAX || amount->duration_ms < 0 ||
            amount->duration_ms > AMOUNT_MAX || amount->scope >= AMOUNT_SCOPES ||
            group_amount(group, amount->name) != amount)
            return false;
    return group->min_tasks >= 1 && group->min_tasks <= group->max_tasks &&
           group->max_tasks <= REQUEST_MAX_TASKS && group->spread < SPREADS && group->tile >= 0 &&
           predicate_is_valid(&group->predicate) && affinity_is_valid(&group->affinity) &&
           ((group->spread != SPREAD_TILED && group->spread != SPREAD_BLOCKED) || group->tile >= 1);
}

static bool gpus_are_valid(const struct gpu_request *gpus)
{
    return gpus->count >= 0 && gpus->count <= UNITS_MAX && gpus->memory_bytes >= 0 &&
           gpus->memory_bytes <= AMOUNT_MAX && (!gpus->model || strlen(gpus->model) <= NAME_MAX);
}

bool request_can_tile(const struct request *request)
{
    EACH (group, request->groups, request->group_count)
        if (group->tiling_count)
            return strings_contain(request->same, RESOURCE_NAME(RESOURCE_HOST_TYPE)) ||
                   strings_contain(request->same, RESOURCE_NAME(RESOURCE_HOST_MODEL));
    return true;
}

static bool choice_is_valid(const struct request *request)
{
    if (request->group_count < 1 || request->group_count > REQUEST_MAX_GROUPS ||
        request->hosts.count > REQUEST_MAX_HOSTS || request->order_count > REQUEST_MAX_AMOUNTS ||
        request->same.count > REQUEST_MAX_AMOUNTS || request->numa_policy >= NUMA_POLICIES ||
        !gpus_are_valid(&request->gpus) || !locality_is_valid(&request->locality))
        return false;
    EACH (group, request->groups, request->group_count)
        if (!group_is_valid(group) || group->near > group - request->groups)
            return false;
    EACH (member, request->hosts.items, request->hosts.count)
        if (member->kind >= MEMBER_KINDS || member->preference < 0)
            return false;
    return predicate_is_valid(&request->predicate) && request_can_tile(request);
}

bool request_is_valid(const struct request *request)
{
    if (!choice_is_valid(request) || request->alternative_count > REQUEST_MAX_ALTERNATIVES)
        return false;
    EACH (other, request->alternatives, request->alternative_count)
        if (!choice_is_valid(other) || other->alternative_count ||
            other->exclusive != request->exclusive ||
            request_min_tasks(other) != request_min_tasks(request))
            return false;
    return true;
}

int64_t request_min_tasks(const struct request *request)
{
    int64_t tasks = 0;
    EACH (group, request->groups, request->group_count)
        tasks += group->min_tasks;
    return tasks;
}

int64_t amount_for(const struct amount *amount, int64_t tasks)
{
    if (amount->scope != SCOPE_PER_TASK)
        return amount->quantity;
    int64_t total;
    return __builtin_mul_overflow(amount->quantity, tasks, &total) || total > AMOUNT_MAX
               ? AMOUNT_MAX + 1
               : total;
}

int64_t request_least(const struct request *request, size_t resource)
{
    if (resource == RESOURCE_SLOTS)
        return request_min_tasks(request);
    int64_t least = 0;
    EACH (group, request->groups, request->group_count)
        EACH (amount, group->amounts, group->amount_count)
            if (amount->resource == resource)
                least += amount_for(amount, group->min_tasks);
    return least;
}

const struct amount *group_amount(const struct task_group *group, const char *resource)
{
    EACH (amount, group->amounts, group->amount_count)
        if (text_equal(amount->name, resource))
            return amount;
    return NULL;
}

static void add_missing_amounts(struct arena *arena, struct task_group *to,
                                const struct task_group *from)
{
    EACH (amount, from->amounts, from->amount_count) {
        if (group_amount(to, amount->name))
            continue;
        struct amount copy = *amount;
        copy.name = arena_string(arena, amount->name);
        ARENA_PUSH(arena, to->amounts, to->amount_count, copy);
    }
}

static void add_missing_gpus(struct arena *arena, struct task_group *to,
                             const struct gpu_request *gpus)
{
    if (gpus->count && !group_amount(to, RESOURCE_NAME(RESOURCE_GPUS)))
        ARENA_PUSH(arena, to->amounts, to->amount_count,
                   (struct amount){RESOURCE_NAME(RESOURCE_GPUS), gpus->count,
                                   gpus->per_task ? SCOPE_PER_TASK : SCOPE_PER_HOST});
}

/* The count has become an amount, and is left out. */
static struct gpu_request merge_gpus(struct arena *arena, const struct gpu_request *specific,
                                     const struct gpu_request *general)
{
    return (struct gpu_request){
        specific->wanted || general->wanted,
        .model = arena_string(arena, text_or(specific->model, general->model)),
        .memory_bytes = specific->memory_bytes ? specific->memory_bytes : general->memory_bytes,
    };
}

static struct task_group merge_group(struct arena *arena, const struct task_group *specific,
                                     const struct gpu_request *own_gpus,
                                     const struct task_group *general)
{
    const struct task_group *layout = specific->spread != SPREAD_DEFAULT ? specific : general;
    struct task_group merged = {
        .min_tasks = specific->min_tasks,
        .max_tasks = specific->max_tasks,
        .spread = layout->spread,
        .tile = layout->tile,
        .predicate = predicate_both(arena, &specific->predicate, &(struct predicate){0}),
        .near = specific->near,
        .dossier = specific->dossier,
        .affinity = specific->affinity.grain ? specific->affinity : general->affinity,
    };
    EACH (tiling, layout->tilings, layout->tiling_count)
        ARENA_PUSH(arena, merged.tilings, merged.tiling_count,
                   (struct tiling){arena_string(arena, tiling->kind), tiling->tile});
    add_missing_amounts(arena, &merged, specific);
    add_missing_gpus(arena, &merged, own_gpus);
    add_missing_amounts(arena, &merged, general);
    return merged;
}

static struct request merge_choice(struct arena *arena, const struct request *specific,
                                   const struct request *general)
{
    static const struct task_group no_defaults;
    const struct task_group *defaults = general->group_count ? general->groups : &no_defaults;
    struct request merged = {
        .predicate = predicate_both(arena, &specific->predicate, &general->predicate),
        .exclusive = specific->exclusive || general->exclusive,
        .numa_policy = specific->numa_policy ? specific->numa_policy : general->numa_policy,
        .gpus = merge_gpus(arena, &specific->gpus, &general->gpus),
        .locality = specific->locality.wanted ? specific->locality : general->locality,
        .keepsake = specific->keepsake,
    };
    merged.locality.level = arena_string(arena, merged.locality.level);
    const struct strings same[] = {specific->same, general->same};
    EACH (list, same, ARRAY_LEN(same))
        EACH (name, list->items, list->count)
            if (!strings_contain(merged.same, *name))
                strings_add(arena, &merged.same, arena_string(arena, *name));
    EACH (group, specific->groups, specific->group_count)
        ARENA_PUSH(arena, merged.groups, merged.group_count,
                   merge_group(arena, group, &specific->gpus, defaults));
    EACH (group, merged.groups, merged.group_count)
        add_missing_gpus(arena, group, &general->gpus);
    EACH (member, specific->hosts.items, specific->hosts.count) {
        struct member copy = *member;
        copy.name = arena_string(arena, member->name);
        ARENA_PUSH(arena, merged.hosts.items, merged.hosts.count, copy);
    }
    const struct request *ranking = specific->order_count ? specific : general;
    EACH (order, ranking->order, ranking->order_count) {
        struct host_order copy = *order;
        copy.name = arena_string(arena, order->name);
        ARENA_PUSH(arena, merged.order, merged.order_count, copy);
    }
    return merged;
}

struct request request_merge(struct arena *arena, const struct request *specific,
                             const struct request *general)
{
    struct request merged = merge_choice(arena, specific, general);
    EACH (other, specific->alternatives, specific->alternative_count)
        ARENA_PUSH(arena, merged.alternatives, merged.alternative_count,
                   merge_choice(arena, other, general));
    EACH (other, general->alternatives,
          specific->alternative_count ? 0 : general->alternative_count)
        ARENA_PUSH(arena, merged.alternatives, merged.alternative_count,
                   merge_choice(arena, specific, other));
    return merged;
}

static void put_entry(struct buffer *key, char tag, const char *name, int64_t first, int64_t second)
{
    const int64_t numbers[] = {first, second};
    size_t name_size = name ? strlen(name) + 1 : 1;
    char *entry = buffer_extend(key, 1 + name_size + sizeof numbers);
    *entry = tag;
    memcpy(entry + 1, name ? name : "", name_size);
    memcpy(entry + 1 + name_size, numbers, sizeof numbers);
}

static void put_predicate(struct buffer *key, const struct predicate *predicate)
{
    EACH (term, predicate->terms, predicate->term_count) {
        int64_t bits;
        memcpy(&bits, &term->number, sizeof bits);
        put_entry(key, 't', term->text, term->op, bits);
    }
    if (predicate->term_count)
        put_entry(key, 'p', predicate->text, 0, 0);
}

static void put_affinity(struct buffer *key, const struct affinity *affinity)
{
    put_entry(key, 'c', NULL, affinity->grain, affinity->count);
    put_entry(key, affinity->balanced ? 'B' : 'b', NULL, affinity->binding, affinity->memory);
    if (affinity->together)
        put_entry(key, 'w', NULL, affinity->together, affinity->bundle);
    if (affinity->apart)
        put_entry(key, 'e', NULL, affinity->apart, affinity->apart_from);
}

static void put_amount(struct buffer *key, const struct amount *amount)
{
    put_entry(key, 'a', amount->name, amount->quantity, amount->scope);
    if (amount->duration_ms)
        put_entry(key, 'l', NULL, amount->duration_ms, amount->decays);
}

static void put_locality(struct buffer *key, const struct locality *locality)
{
    put_entry(key, 'u', locality->level, locality->most_domains, locality->least_tasks);
    put_entry(key, locality->exclusive ? 'V' : 'v', NULL, locality->order, locality->balanced);
}

static void put_choice(struct buffer *key, const struct request *request)
{
    put_predicate(key, &request->predicate);
    EACH (group, request->groups, request->group_count) {
        put_entry(key, 'g', NULL, group->min_tasks, group->max_tasks);
        put_entry(key, 's', NULL, group->spread + (int64_t)SPREADS * group->near, group->tile);
        EACH (tiling, group->tilings, group->tiling_count)
            put_entry(key, 'k', tiling->kind, tiling->tile, 0);
        EACH (amount, group->amounts, group->amount_count)
            put_amount(key, amount);
        put_predicate(key, &group->predicate);
        if (group->affinity.grain)
            put_affinity(key, &group->affinity);
        if (group->dossier)
            put_entry(key, 'r', NULL, (int64_t)group->dossier, 0);
    }
    EACH (member, request->hosts.items, request->hosts.count)
        put_entry(key, member->excluded ? 'x' : 'h', member->name, member->kind,
                  member->preference);
    EACH (order, request->order, request->order_count)
        put_entry(key, 'o', order->name, order->reversed, order->by_capacity);
    EACH (name, request->same.items, request->same.count)
        put_entry(key, '=', *name, 0, 0);
    if (request->gpus.wanted)
        put_entry(key, request->gpus.per_task ? 'D' : 'd', request->gpus.model, request->gpus.count,
                  request->gpus.memory_bytes);
    if (request->numa_policy)
        put_entry(key, 'n', NULL, request->numa_policy, 0);
    if (request->locality.wanted)
        put_locality(key, &request->locality);
    if (request->keepsake)
        put_entry(key, 'K', NULL, (int64_t)request->keepsake, 0);
    buffer_putc(key, request->exclusive ? 'X' : '.');
}

void request_fingerprint(const struct request *request, struct buffer *key)
{
    for (size_t number = 0; number <= request->alternative_count; number++)
        put_choice(key, request_choice(request, number));
}
