/* place.c - which hosts a request gets: every group's minimum at once, or nothing. */
#include "engine/decide/decide.h"

struct trial trial_for(struct engine *engine, struct job *job, enum outlook outlook)
{
    const struct queue *queue = job_queue(job);
    struct needs needs = job->bucket ? job->place.needs : job_needs(engine, job);
    if (outlook != OUTLOOK_NOW)
        needs.duration_ms = job_expected_ms(job);
    return (struct trial){
        engine,
        job,
        queue,
        job->shape,
        needs,
        outlook,
        .start_ms = engine->now_ms,
        .serial =
            job->reservation && !job->reservation->dormant ? job->reservation->serial : INT64_MAX,
        .backfills = (queue->policy->backfills && !(job->party->flags & FLAG_NO_BACKFILL)) ||
                     queue->policy->interruptible_ms,
        .soft = true,
        .owed = class_is_owed(engine, job->party->service_class),
    };
}

struct trial hard_trial_for(struct engine *engine, struct job *job, enum outlook outlook)
{
    struct trial trial = trial_for(engine, job, outlook);
    trial.soft = false;
    return trial;
}

struct trial trial_of_choice(const struct trial *trial, size_t choice)
{
    struct trial other = *trial;
    other.shape = &trial->shape->alternatives[choice - 1];
    other.needs.memory_bytes = other.shape->memory_bytes;
    return other;
}

bool trial_outlasts_window(const struct trial *trial)
{
    const struct queue *queue = trial->queue;
    return queue->policy->run_windows.count && !queue->policy->ignores_deadline &&
           job_expected_ms(trial->job) != NEVER_MS &&
           time_after(trial->start_ms, trial->needs.duration_ms) > queue->run_window_end_ms;
}

const char *trial_disagreement(const struct trial *trial, const struct host *host)
{
    struct strings same = trial->shape->request.same;
    EACH (name, same.items, same.count) {
        size_t resource = policy_resource(trial->engine->policy, *name);
        if (resource != NO_RESOURCE &&
            values_differ(&host->values[resource], &trial->anchor->values[resource]))
            return *name;
    }
    return NULL;
}

/* The model says more than the type, and so goes first. 0 if neither has a tiling. */
static int64_t anchors_tile(const struct trial *trial, const struct task_group *group)
{
    static const enum builtin_resource kinds[] = {RESOURCE_HOST_MODEL, RESOURCE_HOST_TYPE};
    EACH (kind, kinds, ARRAY_LEN(kinds)) {
        const char *name = trial->anchor->values[*kind].text;
        bool agreed = name && strings_contain(trial->shape->request.same, RESOURCE_NAME(*kind));
        EACH (tiling, group->tilings, agreed ? group->tiling_count : 0)
            if (text_equal(tiling->kind, name))
                return tiling->tile;
    }
    return 0;
}

const struct task_group *trial_group(const struct trial *trial, size_t index)
{
    const struct task_group *group = &trial->shape->request.groups[index];
    if (!group->tiling_count)
        return group;
    int64_t tile = trial->anchor ? anchors_tile(trial, group) : 0;
    if (trial->anchor && !tile)
        return group;
    /* While the anchor is sought, any host that takes a task may become it. */
    struct task_group *retiled = &trial->engine->plan->retiled[index];
    *retiled = *group;
    retiled->spread = tile ? SPREAD_TILED : SPREAD_ANY;
    retiled->tile = tile;
    return retiled;
}

struct placing placing_begin(struct trial *trial, size_t index, int64_t spare_tasks)
{
    struct plan *plan = trial->engine->plan;
    const struct task_group *group = trial_group(trial, index);
    int64_t most = group->min_tasks + MIN(spare_tasks, group->max_tasks - group->min_tasks);
    struct placing placing = {trial, index, group, .most = most};
    plan->placings++;
    if (trial_steward(trial))
        steward_consider(trial, index, ANY_TASK);
    candidates_begin(&placing);
    return placing;
}

static bool is_complete(const struct placing *placing)
{
    const struct task_group *group = placing->group;
    return placing->placed >= placing->most || group->spread == SPREAD_ONE_HOST ||
           (group_is_tiled(group) && placing->placed % group->tile);
}

static void place_freely(struct placing *placing)
{
    for (struct host *host; (host = candidates_next(placing));) {
        int64_t tasks = host_offer(placing, host);
        if (!tasks)
            continue;
        placing_claim(placing, host, tasks);
        if (is_complete(placing))
            break;
    }
}

static int64_t hosts_claimed(const struct plan *plan)
{
    struct bits hosts = {0};
    int64_t count = 0;
    VEC_EACH (claim, plan->claims) {
        count += !bits_has(&hosts, claim->host->index);
        bits_put(&hosts, claim->host->index, true);
    }
    bits_free(&hosts);
    return count;
}

/* Each host must take an even part of what is missing. If any hosts that few would do, then so will
 * the first to pass that test, with the best of the rest. */
static void place_within(struct placing *placing, int64_t host_limit)
{
    const struct plan *plan = placing->trial->engine->plan;
    enum spread spread = placing->group->spread;
    bool drains = spread <= SPREAD_ANY || spread == SPREAD_BLOCKED;
    struct bits used = {0};
    for (int64_t left; (left = host_limit - hosts_claimed(plan)) > 0;) {
        int64_t missing = placing->group->min_tasks - placing->placed;
        placing->least_share = drains ? (missing + left - 1) / left : 0;
        struct host *host;
        int64_t tasks = 0;
        while (!tasks && (host = candidates_next(placing)))
            tasks = bits_has(&used, host->index) ? 0 : host_offer(placing, host);
        if (!tasks)
            break;
        placing_claim(placing, host, tasks);
        bits_put(&used, host->index, true);
        if (is_complete(placing))
            break;
        if (drains) {
            placing->next = 0;
            placing->unoffered = 0;
            candidates_begin(placing);
        }
    }
    bits_free(&used);
}

static bool place_one_by_one(struct trial *trial, size_t index)
{
    const struct plan *plan = trial->engine->plan;
    int64_t placed = stand_in_place(trial, index);
    trial->most_placed = MAX(trial->most_placed, placed);
    if (placed == trial_group(trial, index)->min_tasks)
        return true;
    trial->fickle |= (int64_t)plan->portions.count > placed;
    diagnose_gang(trial, trial->shape->tasks, (int64_t)plan->portions.count);
    return false;
}

static bool place_group(struct trial *trial, size_t index, int64_t spare_tasks)
{
    struct placing placing = placing_begin(trial, index, spare_tasks);
    const struct task_group *group = placing.group;
    size_t first = trial->engine->plan->claims.count;
    int64_t host_limit = trial->queue->policy->host_limit;
    bool confined =
        host_limit && (placing.most > host_limit || trial->shape->request.group_count > 1);
    if (confined)
        place_within(&placing, host_limit);
    else
        place_freely(&placing);
    if (confined && placing.placed < group->min_tasks)
        diagnose(trial->diagnosis, (struct reason){REASON_HOST_COUNT, .capacity = host_limit});
    trial->most_placed = MAX(trial->most_placed, placing.placed);
    if (placing.placed >= group->min_tasks)
        return true;
    bool order_matters = confined || group->spread == SPREAD_FILLED ||
                         (group->tile && group->min_tasks % group->tile);
    trial->fickle |= first > 0 || (placing.placed && order_matters);
    if (trial->engine->hosts.count > 1 || group->spread == SPREAD_TILED)
        diagnose_gang(trial, group->min_tasks, placing.placed);
    return false;
}

/* Extra tasks for any but the last could crowd out the minimum of another. */
static int64_t spare_tasks_for(const struct trial *trial, const struct task_group *group)
{
    if (group->max_tasks == group->min_tasks || trial->outlook != OUTLOOK_NOW || trial->lifting ||
        trial->impersonal || trial->diagnosis)
        return 0;
    int64_t allowed = meters_allowance(trial_meters(trial), trial->queue, trial->soft, false);
    return MAX(allowed - trial->shape->tasks, 0);
}

/* Returns how many of the groups, in this order, found room. */
static size_t place_in_order(struct trial *trial, const size_t *order, size_t count)
{
    struct plan *plan = trial->engine->plan;
    plan->claims.count = 0;
    plan->portions.count = 0;
    memset(plan->of_group, 0, count * sizeof *plan->of_group);
    if (trial->tour)
        tour_restart(trial->tour);
    for (size_t i = 0; i < count; i++) {
        const struct task_group *group = &trial->shape->request.groups[order[i]];
        size_t first = plan->claims.count;
        bool placed =
            trial_steward(trial)
                ? place_one_by_one(trial, order[i])
                : place_group(trial, order[i], i + 1 == count ? spare_tasks_for(trial, group) : 0);
        plan->of_group[order[i]] = (struct claim_range){first, plan->claims.count};
        if (!placed) {
            plan_undo(trial);
            return i;
        }
    }
    if (trial->tour && !tour_conclude(trial->tour)) {
        plan_undo(trial);
        return 0;
    }
    /* The job is led from the first group's first host. */
    struct holding first = plan->claims.items[plan->of_group[0].first];
    memmove(plan->claims.items + 1, plan->claims.items, plan->of_group[0].first * sizeof first);
    plan->claims.items[0] = first;
    return count;
}

/* A group that finds its hosts taken by easier ones goes first the next time. */
static bool place_groups(struct trial *trial)
{
    size_t count = trial->shape->request.group_count;
    size_t order[REQUEST_MAX_GROUPS];
    INVARIANT(count);
    struct diagnosis *diagnosis = trial->diagnosis;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    size_t placed = place_in_order(trial, order, count);
    trial->diagnosis = NULL;
    for (size_t tries = 1; placed && placed < count && tries < count; tries++) {
        size_t failed = order[placed];
        memmove(order + 1, order, placed * sizeof *order);
        order[0] = failed;
        placed = place_in_order(trial, order, count);
    }
    trial->diagnosis = diagnosis;
    return placed == count;
}

static bool fits_with_stripe(void *context, int64_t stripe)
{
    struct trial narrow = *(struct trial *)context;
    narrow.stripe = stripe;
    if (!stripe || !place_groups(&narrow))
        return false;
    plan_undo(&narrow);
    return true;
}

static bool place_striped(struct trial *trial)
{
    int64_t widest = 0;
    EACH (group, trial->shape->request.groups, trial->shape->request.group_count)
        widest = group->spread == SPREAD_STRIPED ? MAX(widest, group->max_tasks) : widest;
    trial->stripe = widest;
    if (!place_groups(trial))
        return false;
    if (widest <= 1 || trial->diagnosis)
        return true;
    plan_undo(trial);
    trial->stripe = search_least(widest, fits_with_stripe, trial);
    return place_groups(trial);
}

static bool place_locally(struct trial *trial)
{
    return trial->shape->request.locality.wanted ? place_in_domains(trial, place_striped)
                                                 : place_striped(trial);
}

typedef VEC(const struct host *) host_list;

/* The best host of each kind that could take the first tasks. */
static host_list find_anchors(struct trial *trial)
{
    host_list anchors = {0};
    trial->stripe = UNLIMITED;
    trial->engine->plan->claims.count = 0;
    struct placing placing = placing_begin(trial, 0, 0);
    for (struct host *host; (host = candidates_next(&placing));) {
        bool known = false;
        for (size_t i = 0; i < anchors.count && !known; i++) {
            trial->anchor = anchors.items[i];
            known = !trial_disagreement(trial, host);
        }
        trial->anchor = NULL;
        if (!known && host_offer(&placing, host))
            VEC_PUSH(anchors, host);
    }
    return anchors;
}

/* What is explained is the kind of host that came closest. */
static bool place_alike(struct trial *trial)
{
    struct diagnosis *diagnosis = trial->diagnosis;
    trial->diagnosis = NULL;
    host_list anchors = find_anchors(trial);
    const struct host *closest = NULL;
    bool placed = false;
    for (size_t i = 0; i < anchors.count && !placed; i++) {
        int64_t before = trial->most_placed;
        trial->anchor = anchors.items[i];
        placed = place_locally(trial);
        closest = !closest || trial->most_placed > before ? trial->anchor : closest;
    }
    trial->diagnosis = diagnosis;
    trial->anchor = closest;
    if (!placed && diagnosis)
        placed = place_locally(trial);
    trial->anchor = NULL;
    VEC_FREE(anchors);
    return placed;
}

const struct pool *trial_short_counter(const struct trial *trial)
{
    const struct request *request = &trial->shape->request;
    EACH (group, request->groups, trial->engine->policy->counter_count ? request->group_count : 0) {
        EACH (amount, group->amounts, group->amount_count) {
            struct amount asked = trial_amount(trial, amount);
            const struct pool *pool = universal_counter(trial->engine, amount);
            int64_t need = pool ? amount_for(&asked, group->min_tasks) : 0;
            /* The first test spares a look at its reservations. */
            if (need && (need > pool_vacancy(trial, pool) || need > pool_room(trial, pool)))
                return pool;
        }
    }
    return NULL;
}

static bool is_plainly_short(const struct trial *trial)
{
    const struct engine *engine = trial->engine;
    if (!trial_takes_shortcuts(trial))
        return false;
    if (trial->outlook == OUTLOOK_NOW && !trial->queue->preempts &&
        trial->shape->tasks > engine->supply->free_slots)
        return true;
    return trial_short_counter(trial);
}

bool trial_place(struct trial *trial)
{
    if (is_plainly_short(trial))
        return false;
    const struct meter *full = trial_full_meter(trial);
    if (full) {
        trial->personal = true;
        diagnose_meter(trial, full, NULL, trial_need(trial, full));
        return false;
    }
    trial->fickle |= trial->shape->fickle;
    return trial->shape->request.same.count ? place_alike(trial) : place_locally(trial);
}

bool trial_fits(struct trial *trial)
{
    if (!trial_place(trial))
        return false;
    plan_undo(trial);
    return true;
}

bool trial_place_any_choice(struct trial *trial)
{
    const struct trial first = *trial;
    for (size_t choice = 1; !trial_place(trial); choice++) {
        if (choice > first.shape->request.alternative_count)
            return false;
        *trial = trial_of_choice(&first, choice);
    }
    return true;
}

bool trial_fits_any_choice(struct trial trial)
{
    if (!trial_place_any_choice(&trial))
        return false;
    plan_undo(&trial);
    return true;
}
