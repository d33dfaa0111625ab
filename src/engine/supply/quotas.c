/* quotas.c - queue trees. Each branch has a meter for each resource, whose hard cap is what it may
 * borrow up to, and whose soft cap, on a leaf, is what it deserves. */
#include "engine/supply/supply.h"

#include <math.h>

static struct quota quota_of(const struct branch_state *state, size_t which)
{
    const char *resource = state->meters.items[which]->limit->resource;
    EACH (quota, state->branch->quotas, state->branch->quota_count)
        if (text_equal(quota->resource, resource))
            return *quota;
    return (struct quota){resource, 0, AS_WEIGHTED, UNLIMITED};
}

struct branch_state *quotas_find(const struct engine *engine, const char *name)
{
    const struct branch *branch = policy_branch(engine->policy, name);
    return branch ? &engine->supply->branches[branch - engine->policy->branches] : NULL;
}

static struct strings divided_resources(const struct policy *policy, const struct branch *root,
                                        struct arena *arena)
{
    struct strings names = {0};
    strings_add(arena, &names, RESOURCE_NAME(RESOURCE_SLOTS));
    if (root->slots_only)
        return names;
    strings_add(arena, &names, RESOURCE_NAME(RESOURCE_MEMORY));
    strings_add(arena, &names, RESOURCE_NAME(RESOURCE_GPUS));
    EACH (branch, policy->branches, policy->branch_count)
        EACH (quota, branch->quotas, branch->quota_count)
            if (!strings_contain(names, quota->resource) &&
                policy_resource(policy, quota->resource) != NO_RESOURCE)
                strings_add(arena, &names, quota->resource);
    return names;
}

static void add_meter(struct engine *engine, struct branch_state *state, const char *resource)
{
    struct arena *memory = &engine->supply->bound_memory;
    struct limit *limit = ARENA_NEW(memory, struct limit);
    *limit = (struct limit){state->branch->name, REASON_QUOTA, .resource = resource, .lends = true};
    ARENA_PUSH(memory, state->meters.items, state->meters.count,
               meter_take(engine, limit, (struct bytes){&limit, sizeof(void *)}));
}

static void bind_branch(struct engine *engine, struct branch_state *state)
{
    struct arena *memory = &engine->supply->bound_memory;
    struct branch_state *parent = quotas_find(engine, state->branch->parent);
    state->parent = parent;
    if (parent) {
        state->depth = parent->depth + 1;
        state->by_caps = parent->by_caps;
        VEC_PUSH(parent->children, state);
        EACH (meter, parent->meters.items, parent->meters.count)
            add_meter(engine, state, (*meter)->limit->resource);
    } else {
        struct strings names = divided_resources(engine->policy, state->branch, memory);
        EACH (name, names.items, names.count)
            add_meter(engine, state, *name);
        state->by_caps = state->branch->by_caps;
        state->hosts = host_set_of(engine, state->branch->hosts);
        state->totals = arena_alloc(memory, names.count, sizeof *state->totals);
    }
    state->caps = arena_alloc(memory, state->meters.count, sizeof *state->caps);
    state->deserved = arena_alloc(memory, state->meters.count, sizeof *state->deserved);
}

void quotas_bind(struct engine *engine)
{
    const struct policy *policy = engine->policy;
    struct supply *supply = engine->supply;
    supply->branches =
        arena_alloc(&supply->bound_memory, policy->branch_count, sizeof *supply->branches);
    for (size_t i = 0; i < policy->branch_count; i++) {
        supply->branches[i].branch = &policy->branches[i];
        bind_branch(engine, &supply->branches[i]);
    }
    supply->has_soft_limits = policy->branch_count;
    EACH (limit, policy->limits, policy->limit_count)
        supply->has_soft_limits |= limit->soft < limit->hard;
}

void quotas_unbind(struct engine *engine)
{
    EACH (state, engine->supply->branches, engine->policy->branch_count) {
        meters_drop(engine, state->meters);
        host_set_drop(engine, state->hosts);
        VEC_FREE(state->children);
    }
}

static void measure_root(const struct engine *engine, struct branch_state *root, size_t which)
{
    size_t resource = root->meters.items[which]->resource;
    int64_t total = 0;
    VEC_EACH (host, engine->hosts) {
        const struct pool *pool = (*host)->pools[resource];
        if (pool && !pool->shared && (*host)->connected &&
            bits_has(&root->hosts->hosts, (*host)->index))
            total = MIN(total + pool->capacity, AMOUNT_MAX);
    }
    EACH (counter, engine->supply->counters, engine->policy->counter_count)
        total += counter->resource == &engine->policy->resources[resource] ? counter->capacity : 0;
    root->totals[which] = total;
}

/* What it could use, but no less than its guarantee. */
static int64_t appetite(const struct branch_state *state, size_t which)
{
    const struct meter *meter = state->meters.items[which];
    int64_t demand = meter_running(meter) + meter->use.suspended + meter->waiting;
    return MIN(MAX(demand, quota_of(state, which).guarantee), state->caps[which]);
}

static bool is_hungry(const struct branch_state *state, size_t which)
{
    return quota_of(state, which).deserved == AS_WEIGHTED &&
           state->deserved[which] < appetite(state, which);
}

/* Gives each hungry child its weight's part, rounded up and in order, and returns what is left. */
static int64_t deal(struct branch_state *parent, size_t which, int64_t left, double weights)
{
    double each = (double)left / weights;
    VEC_EACH (child, parent->children) {
        if (!is_hungry(*child, which))
            continue;
        int64_t part = (int64_t)ceil(each * (double)(*child)->branch->weight - 1e-9);
        part = MIN(MIN(part, left), appetite(*child, which) - (*child)->deserved[which]);
        (*child)->deserved[which] += part;
        left -= part;
    }
    return left;
}

static double hungry_weights(const struct branch_state *parent, size_t which)
{
    double weights = 0;
    VEC_EACH (child, parent->children)
        weights += is_hungry(*child, which) ? (double)(*child)->branch->weight : 0;
    return weights;
}

static void divide(struct branch_state *parent, size_t which)
{
    int64_t left = parent->deserved[which];
    int64_t guaranteed = 0;
    VEC_EACH (child, parent->children)
        guaranteed += quota_of(*child, which).guarantee;
    VEC_EACH (child, parent->children) {
        struct quota quota = quota_of(*child, which);
        int64_t others = guaranteed - quota.guarantee;
        (*child)->caps[which] = MAX(MIN(quota.cap, parent->caps[which] - others), 0);
        (*child)->deserved[which] = MIN(MAX(quota.deserved, 0), (*child)->caps[which]);
        left -= (*child)->deserved[which];
    }
    if (parent->branch->leftover_by_priority) {
        left = deal(parent, which, MAX(left, 0), 100);
        left = deal(parent, which, left, 1);
    }
    for (double weights; left > 0 && (weights = hungry_weights(parent, which)) > 0;)
        left = deal(parent, which, left, weights);
    VEC_EACH (child, parent->children)
        (*child)->deserved[which] =
            MAX((*child)->deserved[which], quota_of(*child, which).guarantee);
}

static void allot_root(const struct engine *engine, struct branch_state *root, size_t which)
{
    if (root->measured_at != engine->supply->hosts_version)
        measure_root(engine, root, which);
    root->deserved[which] = MIN(root->totals[which], quota_of(root, which).cap);
    root->caps[which] = root->deserved[which];
}

/* The whole cluster is no limit: a job that finds it full lacks room, and may reserve. Nor is
 * a cap that a parent enforces already. */
static void set_meter(const struct branch_state *state, size_t which)
{
    const struct branch_state *root = state;
    while (root->parent)
        root = root->parent;
    int64_t everything = root->branch->hosts.count ? UNLIMITED : root->totals[which];
    struct meter *meter = state->meters.items[which];
    int64_t bound = state->parent ? MIN(state->parent->caps[which], everything) : everything;
    meter->hard = state->caps[which] < bound ? state->caps[which] : AMOUNT_MAX;
    bool borrows = !state->children.count && state->deserved[which] < bound;
    meter->soft = borrows ? state->deserved[which] : meter->hard;
}

/* A queue deserves all that its cap allows, so it neither borrows nor lends. */
static void keep_to_cap(struct branch_state *state, size_t which)
{
    struct meter *meter = state->meters.items[which];
    meter->hard = MIN(quota_of(state, which).cap, AMOUNT_MAX);
    meter->soft = meter->hard;
    state->caps[which] = meter->hard;
    state->deserved[which] = meter->hard;
}

void quotas_keep_to_caps(struct engine *engine)
{
    EACH (state, engine->supply->branches, engine->policy->branch_count)
        for (size_t which = 0; which < state->meters.count; which++)
            keep_to_cap(state, which);
}

bool queue_goes_by_caps(const struct queue *queue)
{
    return queue->branch && queue->branch->by_caps;
}

void quotas_allot(struct engine *engine)
{
    EACH (state, engine->supply->branches, engine->policy->branch_count) {
        for (size_t which = 0; which < state->meters.count; which++) {
            if (state->by_caps) {
                keep_to_cap(state, which);
                continue;
            }
            if (!state->parent)
                allot_root(engine, state, which);
            set_meter(state, which);
            divide(state, which);
        }
        state->measured_at = engine->supply->hosts_version;
    }
}

double branch_share(const struct branch_state *branch)
{
    double share = 0;
    for (size_t which = 0; which < branch->meters.count; which++) {
        double held = (double)branch->meters.items[which]->use.running;
        share = MAX(share, held / MAX((double)branch->deserved[which], 0.5));
    }
    return share;
}

static const struct branch_state *common_ancestor(const struct branch_state *a,
                                                  const struct branch_state *b)
{
    while (a && b && a != b) {
        if (a->depth >= b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a == b ? a : NULL;
}

int branch_distance(const struct branch_state *claimant, const struct branch_state *other)
{
    const struct branch_state *ancestor = common_ancestor(claimant, other);
    return ancestor ? claimant->depth - ancestor->depth : 0;
}

bool branch_has_borrowed(const struct branch_state *branch)
{
    bool borrowed = false;
    for (size_t which = 0; which < branch->meters.count; which++)
        borrowed |= meter_running(branch->meters.items[which]) > branch->deserved[which];
    return borrowed;
}

static bool can_spare(const struct branch_state *branch, const struct run *run)
{
    bool borrowed = false;
    for (size_t which = 0; which < branch->meters.count; which++) {
        const struct meter *meter = branch->meters.items[which];
        int64_t held = meter_running(meter) - meter->use.lifted;
        int64_t amount = run_amount(run, meter->resource);
        if (amount && held - amount < quota_of(branch, which).guarantee)
            return false;
        borrowed |= amount && held > branch->deserved[which];
    }
    return borrowed && !branch->branch->keeps_loans;
}

bool branch_may_reclaim(const struct branch_state *claimant, const struct run *run)
{
    const struct branch_state *branch = job_queue(run->job)->branch;
    for (const struct branch_state *top = common_ancestor(claimant, branch); branch != top;
         branch = branch->parent)
        if (!can_spare(branch, run))
            return false;
    return true;
}
