/* prey.c - whom a job may preempt, and in what order. */
#include "engine/decide/decide.h"

static bool passes_percent(int64_t part_ms, int64_t whole_ms, int64_t percent)
{
    return percent && whole_ms != NEVER_MS &&
           (double)part_ms * 100 >= (double)whole_ms * (double)percent;
}

/* The guards that never let go of a running attempt, once they hold. */
static const char *lasting_guard(const struct run *run, int64_t time_ms)
{
    const struct job *job = run->job;
    int64_t ran_ms = run_ran_ms(run, time_ms);
    int64_t left_ms = job_guard(job, GUARD_LEFT_MS);
    int64_t left_percent = job_guard(job, GUARD_LEFT_PERCENT);
    if (guard_is_reached(run->preemptions, job_guard(job, GUARD_MOST_TIMES)))
        return "how often it has been preempted";
    if (guard_is_reached(run->preempted_ms, job_guard(job, GUARD_MOST_TOTAL_MS)))
        return "how long it has been preempted in all";
    if (guard_is_reached(ran_ms, job_guard(job, GUARD_RAN_MS)) ||
        passes_percent(ran_ms, run->expected_ms, job_guard(job, GUARD_RAN_PERCENT)))
        return "how long it has run";
    if ((left_ms && run->expected_ms - ran_ms <= left_ms) ||
        (left_percent && passes_percent(ran_ms, run->expected_ms, MAX(100 - left_percent, 1))))
        return "how soon it will end";
    return NULL;
}

/* When it will have run unbroken for long enough, which may be now. */
static int64_t settled_ms(const struct engine *engine, const struct run *run)
{
    int64_t stretch_ms = job_guard(run->job, GUARD_LEAST_STRETCH_MS);
    return stretch_ms ? MAX(time_after(run->state_since_ms, stretch_ms), engine->now_ms)
                      : engine->now_ms;
}

static const char *standing_protection(const struct trial *trial, const struct run *run)
{
    const struct policy *policy = trial->engine->policy;
    const struct job *job = run->job;
    const struct class_state *service = job->party->service_class;
    if (trial->job->standing && trial->job->standing->leader == job->id)
        return "its being the job that this one joins";
    if (run->shielded)
        return "its having been forced to run";
    bool flagged = party_outranks(trial->job->party, job->party);
    if (flagged && !job->rerunnable && job_queue(job)->policy->preempt_action == PREEMPT_REQUEUE)
        return "its not being rerunnable";
    if (job_request(job)->exclusive && !policy->preempts_exclusive && !flagged)
        return "its exclusive hold on its hosts";
    if (run->backfilled && !policy->preempts_backfilled && !flagged)
        return "its start by backfill";
    if (service && service->guaranteed && !trial->queue->policy->ignores_guarantees)
        return "its service class's guarantee";
    if (job_queue(job)->policy->protects_gangs && run->slots > 1 &&
        !(job->standing && job->standing->leader))
        return "the protection of gangs";
    return NULL;
}

const char *run_guard(struct engine *engine, const struct run *run)
{
    const char *guard = lasting_guard(run, engine->now_ms);
    if (guard || settled_ms(engine, run) == engine->now_ms)
        return guard;
    engine_retry_at(engine, settled_ms(engine, run));
    return "how lately it started or resumed";
}

static const char *steward_spares(const struct trial *trial, const struct run *run)
{
    struct steward *steward = trial_steward(trial);
    return steward ? steward->spares(steward, trial->job, run) : NULL;
}

/* Why the attempt is spared, or NULL. */
static const char *run_protection(const struct trial *trial, const struct run *run)
{
    const char *protection = standing_protection(trial, run);
    protection = protection ? protection : run_guard(trial->engine, run);
    return protection ? protection : steward_spares(trial, run);
}

int64_t run_exposed_ms(const struct trial *trial, const struct run *run)
{
    int64_t time_ms = settled_ms(trial->engine, run);
    bool spared = time_ms == NEVER_MS || standing_protection(trial, run) ||
                  lasting_guard(run, time_ms) || steward_spares(trial, run);
    return spared ? NEVER_MS : time_ms;
}

/* Whether it holds anything that the job could use. */
static bool is_relevant(const struct trial *trial, const struct run *run)
{
    if (trial->shape->request.locality.exclusive)
        return true;
    EACH (holding, run->holdings, run->holding_count) {
        if (holding->pool && holding->pool->shared)
            return true;
        EACH (set, trial->shape->hosts, trial->shape->request.group_count)
            if (bits_has(&(*set)->hosts, holding->host->index))
                return true;
    }
    return meters_lend(trial->job->party->lineup->meters);
}

/* How much of what the job needs it holds. More than that is no more useful. */
static double usefulness(const struct trial *trial, const struct run *run)
{
    const struct request *request = &trial->shape->request;
    double sum = (double)MIN(run->slots, trial->shape->tasks) / (double)trial->shape->tasks;
    EACH (amount, request->groups->amounts, request->groups->amount_count) {
        int64_t need = request_least(request, amount->resource);
        int64_t held = run_amount(run, amount->resource);
        sum += need ? (double)MIN(held, need) / (double)need : 0;
    }
    return sum;
}

static bool is_outranked(const struct trial *trial, const struct run *run)
{
    const struct share_node *own = trial->job->party->lineup->share;
    const struct share_node *other = run->job->party->lineup->share;
    bool by_priority = trial->queue->policy->preempts_within == WITHIN_BY_JOB_PRIORITY;
    if (own && own->tree->of_jobs &&
        (by_priority || run->lineup->tier != trial->job->party->lineup->tier))
        return run->lineup->tier < trial->job->party->lineup->tier;
    if (by_priority)
        return run->job->priority < trial->job->priority;
    return own && other && own != other && own->held;
}

static bool is_within_soft_limits(const struct trial *trial, const struct run *run)
{
    return party_outranks_only_excess(trial->job->party, run->party) &&
           !run_is_above_soft_limit(run);
}

/* A job that is further ahead, or has waited longer, might get it. */
static const char *weigh_flagged(struct trial *trial, struct victim *victim)
{
    struct engine *engine = trial->engine;
    if (is_within_soft_limits(trial, victim->run))
        return "its being within its soft limits";
    double score = run_score(engine, victim->run);
    victim->cost = (score + formula_progress(engine, victim->run)) /
                   (double)MAX(MIN(victim->run->slots, trial->shape->tasks), 1);
    if (score <= job_score(engine, trial->job))
        return NULL;
    trial->personal = true;
    engine_retry_at(engine, MAX(engine->tick_ms + engine->policy->tick_ms, engine->now_ms + 1));
    return "its higher priority";
}

static void gather_from(struct trial *trial, const struct queue *queue, struct victim model,
                        victim_list *prey)
{
    for (struct run *run = queue->runs; run; run = run->queue_next) {
        /* A job that is being killed has to keep running in order to end. */
        if (!run_is_at_work(run) || (model.kind == VICTIM_OWN_QUEUE && !is_outranked(trial, run)) ||
            (model.kind == VICTIM_FLAGGED && !party_outranks(trial->job->party, run->party)) ||
            !is_relevant(trial, run))
            continue;
        const char *spared = model.kind == VICTIM_BORROWER && queue->branch->branch->keeps_loans
                                 ? "its queue's right to keep what it borrows"
                                 : run_protection(trial, run);
        model.run = run;
        if (!spared && model.kind == VICTIM_FLAGGED)
            spared = weigh_flagged(trial, &model);
        if (spared)
            diagnose(trial->diagnosis,
                     (struct reason){REASON_SPARED, .subject = spared, .holder_count = 1,
                                     .holders = {{run_name(run), run->slots}}});
        else
            VEC_PUSH(*prey, model);
    }
}

int jobs_compare_worth(const struct job *first, const struct job *second)
{
    int order = COMPARE(first->party->charge.tier, second->party->charge.tier);
    order = order ? order : COMPARE(first->priority, second->priority);
    return order ? order : COMPARE(second->frailty, first->frailty);
}

static int compare_victims(const void *a, const void *b)
{
    const struct victim *first = a;
    const struct victim *second = b;
    const struct job *own = first->run->job;
    const struct job *other = second->run->job;
    const int orders[] = {
        COMPARE(first->kind, second->kind),
        COMPARE(first->tier, second->tier),
        COMPARE(first->cost, second->cost),
        first->kind == VICTIM_FLAGGED ? COMPARE(first->run->slots, second->run->slots) : 0,
        COMPARE(job_queue(own)->policy->priority, job_queue(other)->policy->priority),
        first->kind == VICTIM_LOWER_QUEUE && !queue_goes_by_caps(job_queue(own))
            ? 0
            : jobs_compare_worth(own, other),
        COMPARE(second->usefulness, first->usefulness),
        COMPARE(second->run->attempt, first->run->attempt),
    };
    return first_difference(orders, ARRAY_LEN(orders));
}

void prey_sort_by_usefulness(const struct trial *trial, victim_list *prey)
{
    VEC_EACH (victim, *prey)
        victim->usefulness = usefulness(trial, victim->run);
    VEC_SORT(*prey, compare_victims);
}

victim_list prey_gather(struct trial *trial)
{
    const struct queue *own = trial->queue;
    victim_list prey = {0};
    VEC_EACH (each, trial->engine->queues) {
        const struct queue *queue = *each;
        int tier = queue_victim_tier(own, queue);
        int distance = own->policy->reclaims ? branch_distance(own->branch, queue->branch) : 0;
        enum lift how =
            queue->policy->preempt_action == PREEMPT_SUSPEND ? LIFT_SUSPEND : LIFT_EVICT;
        double cost = tier && queue_goes_by_caps(queue) ? -branch_share(queue->branch) : 0;
        if (tier)
            gather_from(trial, queue,
                        (struct victim){NULL, how, VICTIM_LOWER_QUEUE, tier, .cost = cost}, &prey);
        else if (distance && branch_has_borrowed(queue->branch))
            gather_from(trial, queue, (struct victim){NULL, LIFT_EVICT, VICTIM_BORROWER, distance},
                        &prey);
        else if (queue->head == own->head && own->policy->preempts_within == WITHIN_BY_FLAGS)
            gather_from(trial, queue, (struct victim){NULL, how, VICTIM_FLAGGED}, &prey);
        else if (queue == own && own->policy->preempts_within)
            gather_from(trial, queue, (struct victim){NULL, LIFT_EVICT, VICTIM_OWN_QUEUE}, &prey);
    }
    /* Who is prey then changes as jobs start. */
    bool shifts =
        own->policy->preempts_within == WITHIN_BY_SHARE || own->policy->preempts_above_soft;
    trial->personal |= shifts;
    trial->fickle |= shifts;
    VEC_SORT(prey, compare_victims);
    return prey;
}

void victim_lift(const struct trial *trial, const struct victim *victim, bool lifted)
{
    struct run *run = victim->run;
    if (lifted == (run->lift != LIFT_NONE))
        return;
    int sign = lifted ? 1 : -1;
    run->lift = lifted ? victim->how : LIFT_NONE;
    EACH (holding, run->holdings, run->holding_count) {
        if (holding->pool && (victim->how == LIFT_EVICT || holding->pool->resource->preemptable))
            holding->pool->lifted += sign * holding->amount;
        if (lifted)
            bits_put(&trial->engine->plan->touched, holding->host->index, true);
    }
    struct meters meters = run->job->party->lineup->meters;
    EACH (meter, meters.items, meters.count)
        if (victim->how == LIFT_EVICT ? (*meter)->limit->lends : (*meter)->spares_suspended)
            meter_charge(*meter, run->holdings, run->holding_count, USE_FIELD(lifted), sign);
    shares_hold(run, -sign);
    if (trial_steward(trial))
        trial->engine->steward->lift(trial->engine->steward, run, lifted);
    if (trial->queue->policy->preempts_above_soft)
        run_shed(run, sign);
}

/* The victim's share, once it has gone, must be no less than the preemptor's once it has started.
 * Otherwise the two would take turns for ever. */
static bool evens_shares(const struct trial *trial, const struct run *run)
{
    const struct engine *engine = trial->engine;
    shares_hold(run, -1);
    double left = share_dominant(engine, run->job->party->lineup->share, NULL);
    shares_hold(run, 1);
    return share_dominant(engine, trial->job->party->lineup->share, &trial->shape->request) <=
           left + 1e-9;
}

static bool is_within_reach(const struct trial *trial, const struct victim *victim)
{
    if (steward_spares(trial, victim->run))
        return false;
    if (victim->kind == VICTIM_BORROWER)
        return branch_may_reclaim(trial->queue->branch, victim->run);
    if (victim->kind == VICTIM_FLAGGED)
        return !is_within_soft_limits(trial, victim->run);
    return victim->kind == VICTIM_LOWER_QUEUE ||
           trial->queue->policy->preempts_within != WITHIN_BY_SHARE ||
           victim->run->lineup->tier < trial->job->party->lineup->tier ||
           evens_shares(trial, victim->run);
}

void prey_lift_all(struct trial *trial, victim_list *prey)
{
    size_t kept = 0;
    bits_fill(&trial->engine->plan->touched, false);
    for (const struct reservation *each = trial->engine->reservations; each; each = each->next)
        EACH (holding, each->holdings.items,
              trial_overrides(trial, each) ? each->holdings.count : 0)
            bits_put(&trial->engine->plan->touched, holding->host->index, true);
    VEC_EACH (victim, *prey) {
        if (!is_within_reach(trial, victim)) {
            trial->fickle = true;
            continue;
        }
        victim_lift(trial, victim, true);
        prey->items[kept++] = *victim;
    }
    prey->count = kept;
}

void prey_lower_all(const struct trial *trial, const victim_list *prey)
{
    VEC_EACH (victim, *prey)
        victim_lift(trial, victim, false);
}
