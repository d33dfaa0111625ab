#include "wire/convert.h"

static Pb__Term **terms_to_wire(struct arena *arena, const struct predicate *predicate,
                                size_t *count)
{
    Pb__Term **wire = NULL;
    EACH (term, predicate->terms, predicate->term_count) {
        Pb__Term *item = MESSAGE_NEW(arena, term);
        item->op = term->op;
        item->number = term->number;
        item->text = field_text(term->text);
        ARENA_PUSH(arena, wire, *count, item);
    }
    return wire;
}

static struct predicate terms_from_wire(struct arena *arena, Pb__Term *const *wire, size_t count,
                                        const char *text)
{
    struct predicate predicate = {.text = text};
    EACH (item, wire, count)
        ARENA_PUSH(arena, predicate.terms, predicate.term_count,
                   (struct term){(*item)->op, (*item)->number, (*item)->text});
    return predicate;
}

static Pb__Affinity *affinity_to_wire(struct arena *arena, const struct affinity *affinity)
{
    Pb__Affinity *wire = MESSAGE_NEW(arena, affinity);
    wire->grain = affinity->grain;
    wire->count = affinity->count;
    wire->binding = affinity->binding;
    wire->memory = affinity->memory;
    wire->balanced = affinity->balanced;
    wire->together = affinity->together;
    wire->bundle = affinity->bundle;
    wire->apart = affinity->apart;
    wire->apart_from = affinity->apart_from;
    return wire;
}

static Pb__GpuRequest *gpus_to_wire(struct arena *arena, const struct gpu_request *gpus)
{
    Pb__GpuRequest *wire = MESSAGE_NEW(arena, gpu_request);
    wire->count = gpus->count;
    wire->per_task = gpus->per_task;
    wire->model = field_text(gpus->model);
    wire->memory_bytes = gpus->memory_bytes;
    return wire;
}

static Pb__Locality *locality_to_wire(struct arena *arena, const struct locality *locality)
{
    Pb__Locality *wire = MESSAGE_NEW(arena, locality);
    wire->level = field_text(locality->level);
    wire->order = locality->order;
    wire->most_domains = locality->most_domains;
    wire->least_tasks = locality->least_tasks;
    wire->balanced = locality->balanced;
    wire->exclusive = locality->exclusive;
    return wire;
}

static struct locality locality_from_wire(const Pb__Locality *wire)
{
    return (struct locality){true,
                             text_or(wire->level, NULL),
                             wire->order,
                             wire->most_domains,
                             wire->least_tasks,
                             wire->balanced,
                             wire->exclusive};
}

static Pb__TaskGroup *group_to_wire(struct arena *arena, const struct task_group *group)
{
    Pb__TaskGroup *wire = MESSAGE_NEW(arena, task_group);
    wire->min_tasks = group->min_tasks;
    wire->max_tasks = group->max_tasks;
    wire->spread = group->spread;
    wire->tile = group->tile;
    wire->near = group->near;
    wire->affinity = group->affinity.grain ? affinity_to_wire(arena, &group->affinity) : NULL;
    wire->predicate_text = field_text(group->predicate.text);
    wire->predicate = terms_to_wire(arena, &group->predicate, &wire->n_predicate);
    EACH (amount, group->amounts, group->amount_count) {
        Pb__Amount *item = MESSAGE_NEW(arena, amount);
        item->resource = field_text(amount->name);
        item->quantity = amount->quantity;
        item->scope = amount->scope;
        item->duration_ms = amount->duration_ms;
        item->decays = amount->decays;
        MESSAGE_PUSH(arena, wire, amounts, item);
    }
    EACH (tiling, group->tilings, group->tiling_count) {
        Pb__Tiling *item = MESSAGE_NEW(arena, tiling);
        item->kind = field_text(tiling->kind);
        item->tile = tiling->tile;
        MESSAGE_PUSH(arena, wire, tilings, item);
    }
    return wire;
}

static Pb__Request *choice_to_wire(struct arena *arena, const struct request *request)
{
    Pb__Request *wire = MESSAGE_NEW(arena, request);
    wire->predicate_text = field_text(request->predicate.text);
    EACH (group, request->groups, request->group_count)
        MESSAGE_PUSH(arena, wire, groups, group_to_wire(arena, group));
    wire->predicate = terms_to_wire(arena, &request->predicate, &wire->n_predicate);
    wire->same = request->same.items;
    wire->n_same = request->same.count;
    wire->exclusive = request->exclusive;
    wire->numa_policy = request->numa_policy;
    wire->gpus = request->gpus.wanted ? gpus_to_wire(arena, &request->gpus) : NULL;
    wire->locality = request->locality.wanted ? locality_to_wire(arena, &request->locality) : NULL;
    EACH (member, request->hosts.items, request->hosts.count) {
        Pb__Member *item = MESSAGE_NEW(arena, member);
        item->kind = member->kind;
        item->name = field_text(member->name);
        item->excluded = member->excluded;
        item->preference = member->preference;
        MESSAGE_PUSH(arena, wire, hosts, item);
    }
    EACH (order, request->order, request->order_count) {
        Pb__HostOrder *item = MESSAGE_NEW(arena, host_order);
        item->resource = field_text(order->name);
        item->reversed = order->reversed;
        item->by_capacity = order->by_capacity;
        MESSAGE_PUSH(arena, wire, order, item);
    }
    return wire;
}

Pb__Request *request_to_wire(struct arena *arena, const struct request *request)
{
    Pb__Request *wire = choice_to_wire(arena, request);
    EACH (other, request->alternatives, request->alternative_count)
        MESSAGE_PUSH(arena, wire, alternatives,
                     binary_of(message_pack(arena, &choice_to_wire(arena, other)->base)));
    return wire;
}

static struct task_group group_from_wire(struct arena *arena, const Pb__TaskGroup *wire)
{
    struct task_group group = {wire->min_tasks, wire->max_tasks, wire->spread, wire->tile,
                               .near = wire->near};
    const Pb__Affinity *affinity = wire->affinity;
    if (affinity)
        group.affinity =
            (struct affinity){affinity->grain,  affinity->count,    affinity->binding,
                              affinity->memory, affinity->balanced, affinity->together,
                              affinity->bundle, affinity->apart,    affinity->apart_from};
    group.predicate =
        terms_from_wire(arena, wire->predicate, wire->n_predicate, wire->predicate_text);
    MESSAGE_EACH (item, wire, tilings)
        ARENA_PUSH(arena, group.tilings, group.tiling_count,
                   (struct tiling){(*item)->kind, (*item)->tile});
    MESSAGE_EACH (item, wire, amounts)
        ARENA_PUSH(arena, group.amounts, group.amount_count,
                   (struct amount){(*item)->resource, (*item)->quantity, (*item)->scope,
                                   .duration_ms = (*item)->duration_ms, .decays = (*item)->decays});
    return group;
}

static void choice_from_wire(struct arena *arena, const Pb__Request *wire, struct request *request)
{
    *request = (struct request){
        .predicate =
            terms_from_wire(arena, wire->predicate, wire->n_predicate, wire->predicate_text),
        .same = {wire->same, wire->n_same},
        .exclusive = wire->exclusive,
        .numa_policy = wire->numa_policy,
    };
    if (wire->locality)
        request->locality = locality_from_wire(wire->locality);
    if (wire->gpus)
        request->gpus =
            (struct gpu_request){true, wire->gpus->count, wire->gpus->per_task,
                                 text_or(wire->gpus->model, NULL), wire->gpus->memory_bytes};
    MESSAGE_EACH (item, wire, groups)
        ARENA_PUSH(arena, request->groups, request->group_count, group_from_wire(arena, *item));
    MESSAGE_EACH (item, wire, hosts)
        ARENA_PUSH(
            arena, request->hosts.items, request->hosts.count,
            (struct member){(*item)->kind, (*item)->name, (*item)->excluded, (*item)->preference});
    MESSAGE_EACH (item, wire, order)
        ARENA_PUSH(arena, request->order, request->order_count,
                   (struct host_order){(*item)->resource, (*item)->reversed, (*item)->by_capacity});
}

bool request_from_wire(struct arena *arena, const Pb__Request *wire, struct request *request)
{
    if (!wire || wire->n_alternatives > REQUEST_MAX_ALTERNATIVES)
        return false;
    choice_from_wire(arena, wire, request);
    MESSAGE_EACH (item, wire, alternatives) {
        const Pb__Request *packed = MESSAGE_UNPACK(arena, request, bytes_of(*item));
        struct request other;
        if (!packed)
            return false;
        choice_from_wire(arena, packed, &other);
        ARENA_PUSH(arena, request->alternatives, request->alternative_count, other);
    }
    return request_is_valid(request);
}

Pb__IndexRange **indices_to_wire(struct arena *arena, const struct indices *set, size_t *count)
{
    Pb__IndexRange **wire = NULL;
    *count = 0;
    EACH (range, set->ranges, set->range_count) {
        Pb__IndexRange *item = MESSAGE_NEW(arena, index_range);
        item->first = range->first;
        item->last = range->last;
        item->step = range->step;
        ARENA_PUSH(arena, wire, *count, item);
    }
    return wire;
}

bool indices_from_wire(struct arena *arena, Pb__IndexRange *const *wire, size_t count,
                       struct indices *set)
{
    *set = (struct indices){0};
    EACH (item, wire, count)
        if (!indices_add(arena, set,
                         (struct index_range){(*item)->first, (*item)->last, (*item)->step}))
            return false;
    return true;
}

struct indices indices_of_job(struct arena *arena, const Pb__JobRecord *job)
{
    struct indices set;
    INVARIANT(indices_from_wire(arena, job->spec->indices, job->spec->n_indices, &set));
    return set;
}

Pb__Condition *condition_to_wire(struct arena *arena, const struct condition *condition,
                                 const char *text)
{
    Pb__Condition *wire = MESSAGE_NEW(arena, condition);
    wire->text = field_text(text);
    EACH (clause, condition->clauses, condition->clause_count) {
        Pb__Clause *item = MESSAGE_NEW(arena, clause);
        item->op = clause->op;
        item->states = clause->states;
        item->comparison = clause->comparison;
        item->value = clause->value;
        item->name = field_text(clause->name);
        item->jobs = clause->jobs;
        item->n_jobs = clause->job_count;
        item->index = clause->index;
        item->paired = clause->paired;
        MESSAGE_PUSH(arena, wire, clauses, item);
    }
    return wire;
}

bool condition_from_wire(struct arena *arena, const Pb__Condition *wire,
                         struct condition *condition)
{
    *condition = (struct condition){0};
    MESSAGE_EACH (each, wire, clauses) {
        const Pb__Clause *item = *each;
        ARENA_PUSH(arena, condition->clauses, condition->clause_count,
                   (struct clause){item->op, item->states, item->comparison, item->value,
                                   item->name, item->jobs, item->n_jobs, item->index,
                                   item->paired});
    }
    return condition_is_valid(condition);
}

Pb__ElementName *element_name_to_wire(struct arena *arena, struct element_name name)
{
    if (!name.job)
        return NULL;
    Pb__ElementName *wire = MESSAGE_NEW(arena, element_name);
    wire->job = name.job;
    wire->index = name.index;
    return wire;
}

struct element_name element_name_from_wire(const Pb__ElementName *wire)
{
    return wire ? (struct element_name){wire->job, wire->index} : (struct element_name){0};
}

static Pb__Reason *reason_to_wire(struct arena *arena, const struct reason *reason)
{
    Pb__Reason *wire = MESSAGE_NEW(arena, reason);
    wire->code = reason->code;
    wire->hosts = reason->hosts;
    wire->host = field_text(reason->host);
    wire->subject = field_text(reason->subject);
    wire->in_bytes = reason->in_bytes;
    wire->shared = reason->shared;
    wire->unpreemptable = reason->unpreemptable;
    wire->need = reason->need;
    wire->have = reason->have;
    wire->reachable = reason->reachable;
    wire->capacity = reason->capacity;
    wire->holder_count = reason->holder_count;
    wire->resource = field_text(reason->resource);
    wire->time_ms = reason->time_ms;
    size_t listed = MIN(reason->holder_count, REASON_MAX_HOLDERS);
    EACH (holder, reason->holders, listed) {
        Pb__Holder *item = MESSAGE_NEW(arena, holder);
        item->element = element_name_to_wire(arena, holder->element);
        item->amount = holder->amount;
        MESSAGE_PUSH(arena, wire, holders, item);
    }
    return wire;
}

Pb__Reason **reasons_to_wire(struct arena *arena, struct reasons reasons, size_t *count)
{
    Pb__Reason **wire = NULL;
    *count = 0;
    EACH (reason, reasons.items, reasons.count)
        ARENA_PUSH(arena, wire, *count, reason_to_wire(arena, reason));
    return wire;
}

Pb__Refusal *refusal_to_wire(struct arena *arena, struct refusal refusal)
{
    if (!refusal.code)
        return NULL;
    Pb__Refusal *wire = MESSAGE_NEW(arena, refusal);
    wire->code = refusal.code;
    wire->subject = field_text(arena_string(arena, refusal.subject));
    wire->detail = field_text(arena_string(arena, refusal.detail));
    return wire;
}

Pb__Reply *refusal_as_reply(struct arena *arena, enum refusal_code code, const char *detail)
{
    Pb__Reply *reply = MESSAGE_NEW(arena, reply);
    reply->refusal = refusal_to_wire(arena, (struct refusal){code, .detail = detail});
    return reply;
}
