/* describe.c - the cluster's hosts, queues and settings, for display. */
#include "controller/core/describe.h"

#include "base/units.h"

Pb__Setting **settings_to_wire(struct arena *arena, struct settings settings, size_t *count)
{
    Pb__Setting **wire = NULL;
    EACH (setting, settings.items, settings.count) {
        Pb__Setting *item = MESSAGE_NEW(arena, setting);
        item->key = field_text(setting->key);
        item->value = field_text(setting->value);
        ARENA_PUSH(arena, wire, *count, item);
    }
    return wire;
}

static bool binds_each_user_on_each_host(const struct limit *limit)
{
    const struct consumers *consumers = limit->consumers;
    for (enum consumer kind = 0; kind < CONSUMER_HOST; kind++)
        if (consumers[kind].members.count || consumers[kind].each != (kind == CONSUMER_USER))
            return false;
    return consumers[CONSUMER_HOST].each && limit->measure == MEASURE_HELD &&
           limit->scale == SCALE_ABSOLUTE &&
           text_equal(limit->resource, RESOURCE_NAME(RESOURCE_SLOTS));
}

static int64_t user_slot_limit(const struct policy *policy, const struct host *host)
{
    int64_t least = UNLIMITED;
    EACH (limit, policy->limits, policy->limit_count)
        if (binds_each_user_on_each_host(limit) && limit->hard < (double)AMOUNT_MAX &&
            members_hold(&limit->consumers[CONSUMER_HOST].members, &host->subject))
            least = MIN(least, (int64_t)limit->hard);
    return least;
}

static bool is_taken_whole(const struct host *host)
{
    VEC_EACH (tenant, host->pools[RESOURCE_SLOTS]->tenants)
        if (job_request(tenant->run->job)->exclusive)
            return true;
    return false;
}

Pb__Window **windows_to_wire(struct arena *arena, struct windows windows, size_t *count)
{
    Pb__Window **wire = NULL;
    EACH (window, windows.items, windows.count) {
        Pb__Window *item = MESSAGE_NEW(arena, window);
        item->period = window->period;
        item->begin = window->begin;
        item->end = window->end;
        ARENA_PUSH(arena, wire, *count, item);
    }
    return wire;
}

Pb__ThresholdView **thresholds_to_wire(struct arena *arena, const struct policy *policy,
                                       struct thresholds thresholds, size_t *count)
{
    Pb__ThresholdView **wire = NULL;
    EACH (threshold, thresholds.items, thresholds.count) {
        Pb__ThresholdView *item = MESSAGE_NEW(arena, threshold_view);
        item->resource = field_text(policy->resources[threshold->resource].name);
        item->start = threshold->limits[THRESHOLD_START];
        item->stop = threshold->limits[THRESHOLD_STOP];
        ARENA_PUSH(arena, wire, *count, item);
    }
    return wire;
}

static void add_unit_uses(struct arena *arena, const struct host *host, const struct run *run,
                          Pb__HostView *view)
{
    EACH (pick, run->picks->items, run->picks->count) {
        if (pick->host != host || !pick->held)
            continue;
        Pb__UnitUse *use = MESSAGE_NEW(arena, unit_use);
        use->resource = field_text(pick_resource(pick));
        use->units = pick->units;
        use->n_units = pick->held;
        use->holder = element_name_to_wire(arena, run_name(run));
        use->state = run->state;
        MESSAGE_PUSH(arena, view, unit_uses, use);
    }
}

/* An exclusive attempt is a tenant twice over, and the two lie together. */
static void add_units(struct arena *arena, const struct host *host, Pb__HostView *view)
{
    const struct pool *slots = host->pools[RESOURCE_SLOTS];
    EACH (attribute, host->reported, host->reported_count) {
        MESSAGE_EACH (resource, view, resources) {
            if (!text_equal((*resource)->name, attribute->resource))
                continue;
            (*resource)->units = units_to_wire(arena, attribute->units, attribute->unit_count);
            (*resource)->n_units = attribute->unit_count;
        }
    }
    VEC_EACH (tenant, slots->tenants)
        if (tenant->run->picks && (tenant == slots->tenants.items || tenant[-1].run != tenant->run))
            add_unit_uses(arena, host, tenant->run, view);
}

static Pb__ResourceDefinition *define_resource(struct arena *arena, const struct resource *resource)
{
    Pb__ResourceDefinition *wire = MESSAGE_NEW(arena, resource_definition);
    wire->name = field_text(resource->name);
    wire->kind = resource->kind;
    wire->increasing = resource->increasing;
    wire->consumable = resource->consumable;
    wire->releasable = resource->releasable;
    wire->dynamic = resource->measured || resource->reported;
    wire->description = field_text(resource->description);
    return wire;
}

static Pb__HostView *view_host(struct arena *arena, const struct core *core, struct host *host,
                               const Pb__Describe *wanted)
{
    const struct engine *engine = core->engine;
    const struct policy *policy = engine->policy;
    Pb__HostView *view = MESSAGE_NEW(arena, host_view);
    view->name = host->name;
    view->connected = host->connected;
    view->closed = latch_to_wire(arena, &host->closed);
    view->groups = host->subject.groups.items;
    view->n_groups = host->subject.groups.count;
    view->max_slots = host->pools[RESOURCE_SLOTS]->capacity;
    view->slots = host->slots;
    view->n_slots = JOB_STATES;
    view->reserved_slots = host->reserved_slots;
    view->user_slot_limit = user_slot_limit(policy, host);
    view->ailment = field_text(host->ailment);
    view->withheld = host->loan && node_find(core, host->name)->withheld;
    view->drain_ms = host->drain_ms;
    view->taken_whole = is_taken_whole(host);
    view->outside_windows = host->outside_windows;
    view->windows = windows_to_wire(arena, host->windows, &view->n_windows);
    view->thresholds = thresholds_to_wire(arena, policy, host->thresholds, &view->n_thresholds);
    view->busy = engine_host_is_busy(engine, host);
    for (size_t i = 0; i < policy->resource_count; i++) {
        const struct pool *pool = host->pools[i];
        if (!host->values[i].known)
            continue;
        Pb__ResourceView *resource = MESSAGE_NEW(arena, resource_view);
        resource->name = field_text(policy->resources[i].name);
        resource->value = host->values[i].number;
        resource->text = field_text(host->values[i].text);
        resource->reserved = pool ? pool->running + pool->suspended : 0;
        resource->consumable = pool != NULL;
        resource->in_bytes = policy->resources[i].in_bytes;
        resource->instance = (uint32_t)engine_shared_instance(engine, host, i);
        resource->measured = policy->resources[i].measured;
        MESSAGE_PUSH(arena, view, resources, resource);
    }
    if (wanted->units)
        add_units(arena, host, view);
    return view;
}

static Pb__JobLimit *limit_to_wire(struct arena *arena, struct job_limit limit)
{
    Pb__JobLimit *wire = MESSAGE_NEW(arena, job_limit);
    wire->usual = limit.usual;
    wire->ceiling = limit.ceiling;
    return wire;
}

static void add_traits(struct arena *arena, const struct policy *cluster,
                       const struct queue_policy *policy, Pb__QueueView *view)
{
    const struct share_tree *tree = policy_share_tree(cluster, policy->share_tree);
    const bool traits[] = {
        [PB__QUEUE_VIEW__TRAIT__FAIR_SHARE] = tree && !tree->by_dominant_resource,
        [PB__QUEUE_VIEW__TRAIT__DOMINANT_SHARE] = tree && tree->by_dominant_resource,
        [PB__QUEUE_VIEW__TRAIT__FORMULA] = policy->order == ORDER_BY_FORMULA,
        [PB__QUEUE_VIEW__TRAIT__ADAPTIVE] = policy->order == ORDER_ADAPTIVELY,
        [PB__QUEUE_VIEW__TRAIT__STRICT] = policy->strict,
        [PB__QUEUE_VIEW__TRAIT__RESERVES] = policy->reserving.depth > 0,
        [PB__QUEUE_VIEW__TRAIT__BACKFILLS] = policy->backfills,
        [PB__QUEUE_VIEW__TRAIT__EXCLUSIVE] = policy->allows_exclusive,
        [PB__QUEUE_VIEW__TRAIT__RECLAIMS] = policy->reclaims,
    };
    for (size_t trait = 0; trait < ARRAY_LEN(traits); trait++)
        if (traits[trait])
            MESSAGE_PUSH(arena, view, traits, (Pb__QueueView__Trait)trait);
}

static void add_shares(struct arena *arena, struct share_views shares, Pb__QueueView *view)
{
    EACH (share, shares.items, shares.count) {
        Pb__ShareView *item = MESSAGE_NEW(arena, share_view);
        item->path = field_text(share->path);
        item->shares = share->shares;
        item->priority = share->priority;
        item->started_slots = share->started_slots;
        item->reserved_slots = share->reserved_slots;
        item->cpu_hours = share->cpu_hours;
        item->run_hours = share->run_hours;
        MESSAGE_PUSH(arena, view, shares, item);
    }
}

static int64_t count_waiting(const struct queue *queue)
{
    int64_t count = 0;
    for (const struct job *job = queue->jobs; job; job = job->next)
        count += job->counts[STATE_PENDING] + job->counts[STATE_HELD];
    return count;
}

static Pb__QueueView *view_queue(struct arena *arena, struct engine *engine, struct queue *queue,
                                 const Pb__Describe *wanted)
{
    const struct queue_policy *policy = queue->policy;
    Pb__QueueView *view = MESSAGE_NEW(arena, queue_view);
    view->name = queue->name;
    view->description = field_text(policy->description);
    view->priority = policy->priority;
    view->nice = policy->nice;
    view->closed = latch_to_wire(arena, &queue->closed);
    view->inactive = latch_to_wire(arena, &queue->inactive);
    view->is_default = strings_contain(engine->policy->default_queues, queue->name);
    view->slots = queue->slots;
    view->n_slots = JOB_STATES;
    view->slot_limit = policy->slot_limit;
    view->user_slot_limit = policy->user_slot_limit;
    view->host_slot_limit = policy->host_slot_limit;
    view->processor_slot_limit = policy->processor_slot_limit;
    view->reserved_slots = queue->reserved_slots;
    view->outside_windows = queue->outside_windows || queue->outside_run_windows;
    view->run_limit_ms = limit_to_wire(arena, policy->run_limit_ms);
    view->memory_limit_bytes = limit_to_wire(arena, policy->memory_limit_bytes);
    view->accept_interval_ms = policy->accept_interval_ms;
    view->settings = settings_to_wire(arena, policy->settings, &view->n_settings);
    EACH (victim, policy->victims, policy->victim_count)
        MESSAGE_PUSH(arena, view, preempts, field_text(victim->name));
    VEC_EACH (other, engine->queues_by_priority)
        if ((*other)->victim_tier.count > queue->index && (*other)->victim_tier.items[queue->index])
            MESSAGE_PUSH(arena, view, preempted_by, (*other)->name);
    add_traits(arena, engine->policy, policy, view);
    view->thresholds =
        thresholds_to_wire(arena, engine->policy, policy->thresholds, &view->n_thresholds);
    if (wanted->groups) {
        struct strings hosts = hosts_spelled_out(arena, engine, &policy->hosts);
        view->hosts = hosts.items;
        view->n_hosts = hosts.count;
    }
    if (wanted->waiting_jobs)
        view->waiting_jobs = count_waiting(queue);
    if (wanted->shares && queue->shares)
        add_shares(arena, engine_view_shares(engine, queue, arena), view);
    return view;
}

static Pb__Cluster introduce(struct core *core, struct call *call)
{
    const struct policy *policy = core->engine->policy;
    Pb__Cluster cluster = PB__CLUSTER__INIT;
    cluster.name = field_text(policy->cluster_name);
    cluster.controller_host = core->host_name;
    cluster.caller_host = field_text(call->host_name);
    cluster.default_queues = policy->default_queues.items;
    cluster.n_default_queues = policy->default_queues.count;
    cluster.administrators = policy->administrators.items;
    cluster.n_administrators = policy->administrators.count;
    cluster.host_count = HASH_COUNT(core->engine->hosts_by_name);
    VEC_EACH (host, core->engine->hosts)
        cluster.server_count += (*host)->pools[RESOURCE_SLOTS]->capacity > 0;
    cluster.last_job = core->counters.last_job;
    cluster.last_attempt = core->engine->last_attempt;
    cluster.owner = core->owner;
    cluster.caller = call->caller;
    cluster.caller_administers = caller_is_administrator(core, call, &call->arena);
    return cluster;
}

bool names_hosts(const struct engine *engine, const char *name)
{
    return engine_find_host(engine, name) || groups_find(&engine->policy->host_groups, name);
}

bool names_cluster(const struct engine *engine, const char *name)
{
    return text_equal(name, engine->policy->cluster_name) && !names_hosts(engine, name);
}

void handle_describe(struct core *core, struct call *call)
{
    const Pb__Describe *wanted = call->message->describe;
    struct engine *engine = core->engine;
    struct arena *arena = &call->arena;
    const char *for_host = wanted->for_host;
    if (*for_host && !text_equal(for_host, "all") && !names_hosts(engine, for_host)) {
        call_refuse(core, call, (struct refusal){REFUSED_NO_HOST, for_host});
        return;
    }
    Pb__Cluster cluster = introduce(core, call);
    describe_consumers(arena, engine, wanted, &cluster);
    EACH (host, engine->hosts.items, wanted->hosts ? engine->hosts.count : 0)
        if (!(*host)->gone)
            MESSAGE_PUSH(arena, &cluster, hosts, view_host(arena, core, *host, wanted));
    EACH (queue, engine->queues_by_priority.items,
          wanted->queues ? engine->queues_by_priority.count : 0)
        if (queue_is_wanted(engine, *queue, wanted))
            MESSAGE_PUSH(arena, &cluster, queues, view_queue(arena, engine, *queue, wanted));
    EACH (resource, engine->policy->resources,
          wanted->resources ? engine->policy->resource_count : 0)
        MESSAGE_PUSH(arena, &cluster, resources, define_resource(arena, resource));
    if (wanted->settings)
        cluster.settings = settings_to_wire(arena, engine->policy->settings, &cluster.n_settings);
    Pb__Reply reply = PB__REPLY__INIT;
    reply.cluster = &cluster;
    core_answer(core, call, &reply);
}
