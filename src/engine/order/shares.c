/* shares.c - what each account of a share tree has used, and the priority that follows.
 *
 * Use grows and fades by one linear law, so an account keeps the sum over its attempts and never
 * visits them. Only the use of ended attempts is in its ledger; a restart counts the rest again. */
#include "engine/order/order.h"

#include <math.h>

static double hours_of(int64_t duration_ms)
{
    return (double)MAX(duration_ms, 0) / (double)HOUR_MS;
}

/* What becomes, over some time, of an hour that was there and of a rate of one. */
struct fading {
    double kept;
    double gained;
};

static struct fading fading_over(int64_t fade_ms, int64_t duration_ms)
{
    if (!fade_ms || duration_ms <= 0)
        return (struct fading){1, hours_of(duration_ms)};
    double lifetime = hours_of(fade_ms) / M_LN10;
    double kept = exp(-hours_of(duration_ms) / lifetime);
    return (struct fading){kept, lifetime * (1 - kept)};
}

/* The part that is left, at the end of a stretch, of use that was spread evenly over it. */
static double kept_through(int64_t fade_ms, int64_t duration_ms)
{
    return duration_ms > 0 ? fading_over(fade_ms, duration_ms).gained / hours_of(duration_ms) : 1;
}

static bool fades(const struct share_factors *factors, enum share_use use)
{
    return use == USE_CPU || (use == USE_RUN && factors->fades_run_time);
}

static void live_hours(const struct share_node *node, int64_t now_ms, double hours[SHARE_USES])
{
    const struct share_factors *factors = &node->tree->factors;
    int64_t elapsed_ms = node->runs ? now_ms - node->stamp_ms : 0;
    const struct fading laws[] = {fading_over(0, elapsed_ms),
                                  fading_over(factors->fade_ms, elapsed_ms)};
    for (enum share_use use = 0; use < SHARE_USES; use++) {
        struct fading law = laws[fades(factors, use)];
        hours[use] = node->live[use].hours * law.kept + node->live[use].rate * law.gained;
    }
}

static void bring_up_to(struct share_node *node, int64_t now_ms)
{
    double hours[SHARE_USES];
    live_hours(node, now_ms, hours);
    for (enum share_use use = 0; use < SHARE_USES; use++)
        node->live[use].hours = hours[use];
    node->stamp_ms = now_ms;
}

static void all_hours(const struct share_node *node, int64_t now_ms, double hours[SHARE_USES])
{
    static const struct ledger nothing;
    const struct ledger *ended = node->ended ? node->ended : &nothing;
    double kept = fading_over(node->tree->factors.fade_ms, now_ms - ended->stamp_ms).kept;
    live_hours(node, now_ms, hours);
    for (enum share_use use = 0; use < SHARE_USES; use++)
        hours[use] = MAX(hours[use], 0) + ended->values[use] * kept;
}

double share_hours(const struct engine *engine, const struct share_node *node, enum share_use use)
{
    double hours[SHARE_USES];
    all_hours(node, engine->now_ms, hours);
    return hours[use];
}

double share_dominant(const struct engine *engine, const struct share_node *node,
                      const struct request *added)
{
    double most = 0;
    for (size_t i = 0; i < engine->policy->resource_count; i++) {
        double total = engine->supply->totals[i];
        if (total > 0)
            most =
                MAX(most, (double)(node->held[i] + (added ? request_least(added, i) : 0)) / total);
    }
    return most / (double)MAX(node->shares, 1);
}

static double holding_load(const struct engine *engine, const struct share_node *node)
{
    const struct share_factors *factors = &node->tree->factors;
    if (!node->weighed_amount)
        return 0;
    double unit = engine->policy->resources[factors->held_resource].in_bytes ? GIB : 1;
    return (double)node->weighed_amount / unit * factors->holding;
}

double share_priority(const struct engine *engine, const struct share_node *node)
{
    if (node->held)
        return node->tree->by_seniority ? 0 : -share_dominant(engine, node, NULL);
    const struct share_factors *factors = &node->tree->factors;
    double hours[SHARE_USES];
    all_hours(node, engine->now_ms, hours);
    double use =
        hours[USE_CPU] * factors->cpu_time + hours[USE_RUN] * factors->run_time +
        hours[USE_GPU] * factors->gpu_time + hours[USE_COMMITTED] * factors->committed_time +
        (double)(1 + node->forwarded_slots) * factors->forwarded + holding_load(engine, node) +
        (double)(1 + node->started_slots + node->reserved_slots) * factors->slots;
    return (double)node->shares / MAX(use, 0.01);
}

static double run_faded_cpu_hours(const struct engine *engine, const struct run *run)
{
    const struct share_node *leaf = run->job->party->lineup->share;
    int64_t fade_ms = leaf && run->faded_cpu_hours ? leaf->tree->factors.fade_ms : 0;
    return run->faded_cpu_hours * fading_over(fade_ms, engine->now_ms - run->cpu_stamp_ms).kept;
}

static void measure_run(const struct engine *engine, const struct run *run,
                        const struct share_factors *factors, struct accrual uses[SHARE_USES])
{
    int64_t ran_ms = run_ran_ms(run, engine->now_ms);
    double rate = run->state == STATE_RUNNING;
    int64_t fade_ms = fades(factors, USE_RUN) ? factors->fade_ms : 0;
    double kept = fading_over(fade_ms, rate ? 0 : engine->now_ms - run->state_since_ms).kept;
    double gpus = (double)run_amount(run, RESOURCE_GPUS);
    int64_t committed_ms = job_expected_ms(run->job);

    uses[USE_CPU] = (struct accrual){run_faded_cpu_hours(engine, run)};
    uses[USE_RUN] = (struct accrual){fading_over(fade_ms, ran_ms).gained * kept, rate};
    uses[USE_GPU] = (struct accrual){gpus * hours_of(ran_ms), gpus * rate};
    uses[USE_COMMITTED] = committed_ms == NEVER_MS
                              ? (struct accrual){0}
                              : (struct accrual){hours_of(committed_ms) - hours_of(ran_ms), -rate};
}

void shares_note_change(struct engine *engine, struct share_node *leaf)
{
    for (; leaf && leaf->parent; leaf = leaf->parent) {
        if (!leaf->stale)
            VEC_PUSH(engine->order->stale_shares, leaf);
        leaf->stale = true;
    }
}

void shares_hold(const struct run *run, int sign)
{
    for (struct share_node *node = run->job->party->lineup->share; node && node->held;
         node = node->parent)
        EACH (holding, run->holdings, run->state == STATE_RUNNING ? run->holding_count : 0)
            if (holding->number != NO_RESOURCE)
                node->held[holding->number] += sign * holding->amount;
}

void shares_charge(struct engine *engine, const struct run *run, int sign)
{
    struct share_node *node = run->job->party->lineup->share;
    if (!node)
        return;
    struct accrual uses[SHARE_USES];
    const struct share_factors *factors = &node->tree->factors;
    measure_run(engine, run, factors, uses);
    bool weighs = factors->holding && factors->held_resource && !run->evicted;
    int64_t weighed_amount = weighs ? run_amount(run, factors->held_resource) : 0;
    shares_hold(run, sign);
    shares_note_change(engine, node);
    for (; node->parent; node = node->parent) {
        bring_up_to(node, engine->now_ms);
        node->runs += sign;
        node->started_slots += run->evicted ? 0 : sign * run->slots;
        node->weighed_amount += sign * weighed_amount;
        /* With no attempt left, what remains is rounding error. */
        for (enum share_use use = 0; use < SHARE_USES; use++)
            node->live[use] = node->runs
                                  ? (struct accrual){node->live[use].hours + sign * uses[use].hours,
                                                     node->live[use].rate + sign * uses[use].rate}
                                  : (struct accrual){0};
    }
}

/* The first report after a restart covers the attempt's whole life, and is spread over it. */
void engine_run_used(struct engine *engine, struct run *run, int64_t cpu_ms)
{
    PREFETCH(run);
    if (cpu_ms <= run->cpu_ms || !state_in(run->state, STATES_STARTED))
        return;
    /* Most reports come with the attempt's end. */
    run_prefetch(engine, run);
    struct share_node *node = run->job->party->lineup->share;
    double hours = hours_of(cpu_ms - run->cpu_ms);
    if (node && run->restored)
        hours *= kept_through(node->tree->factors.fade_ms, engine->now_ms - run->dispatch_ms);
    run->faded_cpu_hours = run_faded_cpu_hours(engine, run) + hours;
    run->cpu_stamp_ms = engine->now_ms;
    run->cpu_ms = cpu_ms;
    run->restored = false;
    shares_note_change(engine, node);
    for (; node && node->parent; node = node->parent) {
        bring_up_to(node, engine->now_ms);
        node->live[USE_CPU].hours += hours;
    }
}

static void add_to_ledgers(struct engine *engine, struct share_node *node,
                           const double hours[SHARE_USES])
{
    for (; node->parent; node = node->parent) {
        struct ledger *ledger = node->ended;
        double kept =
            fading_over(node->tree->factors.fade_ms, engine->now_ms - ledger->stamp_ms).kept;
        for (enum share_use use = 0; use < SHARE_USES; use++)
            ledger->values[use] = ledger->values[use] * kept + hours[use];
        ledger->stamp_ms = engine->now_ms;
        ledger_note_change(engine, ledger);
    }
}

void shares_note_end(struct engine *engine, const struct run *run)
{
    struct share_node *node = run->job->party->lineup->share;
    if (!node || node->held || run->trip)
        return;
    const struct share_factors *factors = &node->tree->factors;
    struct accrual uses[SHARE_USES];
    measure_run(engine, run, factors, uses);
    const double hours[SHARE_USES] = {
        [USE_CPU] = uses[USE_CPU].hours,
        [USE_RUN] = factors->keeps_run_time ? uses[USE_RUN].hours : 0,
        [USE_GPU] = factors->keeps_gpu_time ? uses[USE_GPU].hours : 0,
    };
    if (hours[USE_CPU] || factors->keeps_run_time || factors->keeps_gpu_time)
        add_to_ledgers(engine, node, hours);
}

void shares_charge_past(struct engine *engine, struct share_node *leaf, const struct past_use *use)
{
    const struct share_factors *factors = &leaf->tree->factors;
    double kept = fading_over(factors->fade_ms, engine->now_ms - use->end_ms).kept;
    double spread = kept_through(factors->fade_ms, use->end_ms - use->start_ms);
    double run_hours = factors->keeps_run_time ? hours_of(use->run_ms) : 0;
    const double hours[SHARE_USES] = {
        [USE_CPU] = hours_of(use->cpu_ms) * spread * kept,
        [USE_RUN] = run_hours * (factors->fades_run_time ? spread : 1) * kept,
    };
    add_to_ledgers(engine, leaf, hours);
}

void shares_reserve(struct engine *engine, struct share_node *leaf, int64_t slots)
{
    shares_note_change(engine, leaf);
    for (; leaf; leaf = leaf->parent)
        leaf->reserved_slots += slots;
}

void shares_forward(struct engine *engine, struct share_node *leaf, int64_t slots)
{
    shares_note_change(engine, leaf);
    for (; leaf; leaf = leaf->parent)
        leaf->forwarded_slots += slots;
}

void shares_note_served(struct engine *engine, struct share_node *leaf)
{
    for (; leaf && !leaf->tree->of_jobs; leaf = leaf->parent)
        leaf->served = UINT64_MAX / 2 + ++engine->order->last_served;
}
