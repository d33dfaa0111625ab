/* offer.c - how many of a group's tasks one host takes, and if too few, why. */
#include "engine/decide/decide.h"

/* The tasks that are still on offer. The first thing to bring them below `needed` is the reason. */
struct offer {
    struct placing *placing;
    struct host *host;
    int64_t tasks;
    int64_t needed;
    bool wants_reason;
};

struct host_view {
    const struct trial *trial;
    const struct task_group *group;
    const struct host *host;
};

/* Returns whether the caller is to give the reason. */
static bool lower_to(struct offer *offer, int64_t tasks)
{
    offer->tasks = MIN(offer->tasks, tasks);
    bool explains = offer->wants_reason && tasks < offer->needed;
    offer->wants_reason &= !explains;
    return explains;
}

static void explain(const struct offer *offer, struct reason reason)
{
    reason.hosts = 1;
    reason.host = offer->host->name;
    diagnose(offer->placing->trial->diagnosis, reason);
}

static void refuse(struct offer *offer, enum reason_code code, const char *subject)
{
    if (lower_to(offer, 0))
        explain(offer, (struct reason){code, .subject = subject});
}

/* Where the index is used, it has settled this. */
static void check_lists(struct offer *offer)
{
    const struct trial *trial = offer->placing->trial;
    if (trial_takes_shortcuts(trial))
        return;
    if (trial->queue->host_preference.items[offer->host->index] == NOT_A_MEMBER)
        refuse(offer, REASON_HOST_NOT_IN_QUEUE, trial->queue->name);
    else if (!members_hold(&trial->shape->request.hosts, &offer->host->subject))
        refuse(offer, REASON_HOST_NOT_ASKED, NULL);
}

/* Such hosts are preferred, and so are asked first. */
static void check_leader(struct offer *offer)
{
    const struct placing *placing = offer->placing;
    const struct shape *shape = placing->trial->shape;
    if (shape->has_leaders && !placing->group_index && !placing->placed && !placing->surveys &&
        members_preference(&shape->request.hosts, &offer->host->subject) != PREFERENCE_TO_LEAD)
        refuse(offer, REASON_NOT_FIRST_HOST, NULL);
}

static void check_service(struct offer *offer)
{
    const struct trial *trial = offer->placing->trial;
    const struct engine *engine = trial->engine;
    const struct host *host = offer->host;
    enum reason_code code = host_obstacle(engine, host);
    if (!code || trial->outlook == OUTLOOK_ANY_HOST ||
        (code == REASON_HOST_FAILING && trial->outlook != OUTLOOK_NOW))
        return;
    if (code == REASON_HOST_FAILING)
        engine_retry_at(trial->engine, host->failing_until_ms);
    if (!lower_to(offer, 0))
        return;
    const char *subjects[REASON_CODES] = {[REASON_HOST_CLOSED] = host->closed.comment,
                                          [REASON_HOST_AILING] = host->ailment,
                                          [REASON_HOST_FAILING] = host->failure};
    struct reason reason = {code, .subject = subjects[code]};
    if (code == REASON_HOST_WINDOW)
        reason.time_ms = windows_next(host->windows, true, engine->now_ms, engine->utc_offset_ms);
    explain(offer, reason);
}

/* An interruptible job's needs say how little time is of use to it, not when it will end. */
static void check_drain(struct offer *offer)
{
    const struct trial *trial = offer->placing->trial;
    int64_t drain_ms = offer->host->drain_ms;
    if (!drain_ms || trial->outlook == OUTLOOK_ANY_HOST)
        return;
    bool in_time = !trial->queue->policy->interruptible_ms &&
                   time_after(trial->start_ms, trial->needs.duration_ms) <= drain_ms;
    if (!in_time && lower_to(offer, 0))
        explain(offer, (struct reason){REASON_HOST_DRAINING, .time_ms = drain_ms});
}

static void check_load(struct offer *offer)
{
    const struct trial *trial = offer->placing->trial;
    const struct threshold *passed =
        host_passed(trial->engine, offer->host, trial->queue, THRESHOLD_START, NO_RESOURCE);
    if (passed && lower_to(offer, 0))
        explain(offer, reason_for_load(trial->engine, offer->host, passed, REASON_LOAD_START));
    else if (!passed && host_is_overloaded(trial, offer->host))
        refuse(offer, REASON_HOST_BUSY, NULL);
}

static void check_pace_and_load(struct offer *offer)
{
    const struct trial *trial = offer->placing->trial;
    const struct host *host = offer->host;
    int64_t interval_ms = trial->queue->policy->accept_interval_ms;
    if (trial->outlook != OUTLOOK_NOW)
        return;
    if (interval_ms && host->last_start_ms && host->last_start_ms + interval_ms > trial->start_ms) {
        engine_retry_at(trial->engine, host->last_start_ms + interval_ms);
        refuse(offer, REASON_HOST_PACED, NULL);
    } else if (trial->engine->supply->heeds_load) {
        check_load(offer);
    }
}

static struct value read_value(const struct term *term, void *context)
{
    const struct host_view *view = context;
    if (term->resource == NO_RESOURCE)
        return (struct value){0};
    struct value value = view->host->values[term->resource];
    const struct pool *pool = view->host->pools[term->resource];
    if (!pool || term->op == TERM_CAPACITY)
        return value;
    /* Preemption frees only what the job reserves, so nothing else may count on it. */
    bool reserved = term->resource == RESOURCE_SLOTS || group_amount(view->group, term->text);
    value.number = (double)MAX(pool_vacancy(view->trial, pool) - (reserved ? 0 : pool->lifted), 0);
    return value;
}

static const struct predicate *failed_predicate(struct host_view view)
{
    const struct predicate *both[] = {&view.trial->shape->request.predicate,
                                      &view.group->predicate};
    EACH (predicate, both, ARRAY_LEN(both))
        if (!predicate_holds(*predicate, read_value, &view))
            return *predicate;
    return NULL;
}

size_t trial_predicates_holding(const struct trial *trial, const struct host *host)
{
    size_t count = 0;
    EACH (group, trial->shape->request.groups, trial->shape->request.group_count)
        count += !failed_predicate((struct host_view){trial, group, host});
    return count;
}

static void check_predicates(struct offer *offer)
{
    const struct placing *placing = offer->placing;
    const struct trial *trial = placing->trial;
    if (trial->shape->hosts[placing->group_index]->exact && trial_takes_shortcuts(trial))
        return;
    const struct predicate *failed =
        failed_predicate((struct host_view){trial, placing->group, offer->host});
    if (failed)
        refuse(offer, REASON_HOST_UNSUITABLE, failed->text);
}

static void heed(struct offer *offer, struct objection objection)
{
    offer->placing->trial->fickle |= objection.passing;
    if (objection.text)
        refuse(offer, REASON_OBJECTION, objection.text);
}

static void ask_about_host(struct offer *offer)
{
    struct steward *steward = trial_steward(offer->placing->trial);
    if (steward)
        heed(offer, steward->judge_host(steward, offer->host));
}

/* After the amounts, so that a host which is full anyway makes no refusal fickle. */
static void ask_about_company(struct offer *offer)
{
    struct steward *steward = trial_steward(offer->placing->trial);
    if (steward)
        heed(offer, steward->judge_company(steward, offer->host));
}

static void check_company(struct offer *offer)
{
    const struct trial *trial = offer->placing->trial;
    if (trial->anchor && trial_disagreement(trial, offer->host))
        refuse(offer, REASON_NOT_SAME, trial_disagreement(trial, offer->host));
    if (trial->tour)
        lower_to(offer, tour_allowance(trial->tour, offer->host));
    if (trial_meets_other_user(trial, offer->host)) {
        offer->placing->trial->personal = true;
        refuse(offer, REASON_HOST_OF_OTHER_USER, NULL);
    }
}

bool trial_meets_other_user(const struct trial *trial, const struct host *host)
{
    if (!trial->engine->policy->one_user_per_host || trial_is_empty(trial))
        return false;
    const char *user = trial->job->party->charge.user;
    const struct pool *slots = host->pools[RESOURCE_SLOTS];
    VEC_EACH (tenant, slots->tenants)
        if (!text_equal(tenant->run->party->charge.user, user) &&
            trial_must_avoid(trial, tenant, slots))
            return true;
    VEC_EACH (booking, slots->bookings) {
        const struct job *job = booking->reservation->job;
        if (job && !text_equal(job->party->charge.user, user) &&
            trial_overlaps(trial, booking->reservation))
            return true;
    }
    return false;
}

static void check_slots(struct offer *offer)
{
    const struct trial *trial = offer->placing->trial;
    const struct pool *slots = offer->host->pools[RESOURCE_SLOTS];
    int64_t room = pool_room(trial, slots);
    if (lower_to(offer, MAX(room, 0)))
        diagnose_shortage(trial, offer->host, slots, slots->resource->name, offer->needed);
    if (!trial->shape->request.exclusive || room + slots->claimed >= slots->capacity ||
        !lower_to(offer, 0))
        return;
    if (pool_vacancy(trial, slots) < slots->capacity)
        explain(offer, (struct reason){REASON_HOST_NOT_EMPTY});
    else
        diagnose_shortage(trial, offer->host, slots, slots->resource->name, slots->capacity);
}

static void check_amounts(struct offer *offer)
{
    const struct placing *placing = offer->placing;
    struct trial *trial = placing->trial;
    EACH (amount, placing->group->amounts, placing->group->amount_count) {
        const struct pool *pool = host_pool(offer->host, amount);
        int64_t room = pool ? pool_room(trial, pool) : 0;
        room = MAX(room, 0);
        if (placing_cost(placing, amount, pool, offer->tasks) <= room)
            continue;
        trial->fickle |= pool && pool->shared && pool->claimed;
        if (lower_to(offer, amount->scope == SCOPE_PER_TASK
                                ? room / trial_amount(trial, amount).quantity
                                : 0))
            diagnose_shortage(trial, offer->host, pool, amount->name,
                              placing_cost(placing, amount, pool, offer->needed));
    }
}

static void check_meters(struct offer *offer)
{
    const struct placing *placing = offer->placing;
    int64_t tasks = offer->tasks;
    const struct meter *meter = placing_meter(offer->placing, offer->host, &tasks);
    if (!meter || !lower_to(offer, tasks))
        return;
    int64_t need = meter->limit->measure == MEASURE_JOBS ? 1 : offer->needed;
    EACH (amount, placing->group->amounts, placing->group->amount_count)
        if (amount->resource == meter->resource)
            need = amount_for(amount, offer->needed);
    diagnose_meter(placing->trial, meter, offer->host, need);
}

static void check_guarantees(struct offer *offer)
{
    int64_t tasks = offer->tasks;
    const struct guarantee_state *state = placing_guarantee(offer->placing, offer->host, &tasks);
    if (!state || !lower_to(offer, tasks))
        return;
    int64_t allowed = trial_guarantee_allowance(offer->placing->trial, state);
    explain(offer, (struct reason){REASON_GUARANTEED, .subject = state->guarantee->name,
                                   .need = allowed + offer->needed - tasks, .have = allowed});
}

int64_t placing_least_share(const struct placing *placing)
{
    const struct task_group *group = placing->group;
    int64_t missing = MAX(group->min_tasks - placing->placed, 1);
    if (group->spread == SPREAD_ONE_HOST)
        return missing;
    return group_is_tiled(group) ? MIN(missing, group->tile) : 1;
}

static int64_t most_on_host(const struct placing *placing)
{
    int64_t wanted = placing->most - placing->placed;
    if (placing->group->spread == SPREAD_TILED)
        return MIN(wanted, placing->group->tile);
    if (placing->group->spread != SPREAD_STRIPED)
        return wanted;
    return MIN(MIN(wanted, placing->trial->stripe),
               placing->group->tile ? placing->group->tile : wanted);
}

/* It comes last, since units that serve some number of tasks need not serve a smaller one. */
static int64_t offer_units(struct offer *offer, int64_t least, int64_t missing)
{
    const struct trial *trial = offer->placing->trial;
    struct unit_query query = {
        offer->placing->group,
        least,
        offer->tasks,
        missing,
        trial->shape->request.group_count > 1 && trial->engine->plan->claims.count,
        offer->needed,
        trial->diagnosis,
    };
    int64_t tasks = units_offer(trial, offer->host, &query);
    if (lower_to(offer, tasks) && query.reason.code)
        explain(offer, query.reason);
    return tasks;
}

int64_t host_offer(struct placing *placing, struct host *host)
{
    static void (*const checks[])(struct offer *) = {
        check_lists,         check_leader,     check_service,    check_drain, ask_about_host,
        check_pace_and_load, check_predicates, check_company,    check_slots, check_amounts,
        ask_about_company,   check_meters,     check_guarantees,
    };
    const struct task_group *group = placing->group;
    int64_t missing = MAX(group->min_tasks - placing->placed, 1);
    int64_t wanted = most_on_host(placing);
    int64_t least = MAX(placing_least_share(placing), placing->least_share);
    if (group->spread == SPREAD_FILLED)
        least = MAX(MIN(missing, host->pools[RESOURCE_SLOTS]->capacity), 1);
    /* Among several hosts, one that takes a part is not at fault. */
    int64_t needed = placing->trial->engine->hosts.count > 1 ? least : MIN(missing, wanted);
    if (placing->trial->outlook == OUTLOOK_LATER && !placing->trial->shortlisted)
        host_prefetch_tenants(host);
    struct offer offer = {placing, host, wanted, needed, placing->trial->diagnosis};
    EACH (check, checks, ARRAY_LEN(checks)) {
        (*check)(&offer);
        if (offer.tasks < least)
            return 0;
    }
    return placing->trial->shape->picks_units ? offer_units(&offer, least, missing)
                                              : group_whole_share(group, missing, offer.tasks);
}
