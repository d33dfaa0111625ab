/* prospects.c - where a waiting job stands in its queue's order, and when it may start. */
#include "engine/decide/decide.h"

#include <math.h>

static void put_branch(struct buffer *text, const struct queue *queue)
{
    int64_t held = meter_running(queue->branch->meters.items[0]);
    if (queue_goes_by_caps(queue))
        buffer_printf(text,
                      "queue %s has filled %.0f%% of its capacity, and the emptiest goes next",
                      queue->name, 100 * branch_share(queue->branch));
    else
        buffer_printf(text, "queue %s holds %ld slot%s, and deserves %ld at present", queue->name,
                      held, held == 1 ? "" : "s", queue->branch->deserved[0]);
}

static void put_share(struct buffer *text, const struct engine *engine,
                      const struct share_node *node)
{
    if (!node || !node->parent)
        return;
    put_share(text, engine, node->parent);
    buffer_separate(text, "; ");
    if (node->held)
        buffer_printf(text, "%s has a dominant share of %.3f, and the smallest goes next",
                      node->path, share_dominant(engine, node, NULL));
    else
        buffer_printf(text,
                      "%s has fair-share priority %.3f (shares %ld, slots %ld, run hours %.1f, "
                      "CPU hours %.1f)",
                      node->path, share_priority(engine, node), node->shares,
                      node->started_slots + node->reserved_slots,
                      share_hours(engine, node, USE_RUN), share_hours(engine, node, USE_CPU));
}

static double to_thousandths(double number)
{
    return round(number * 1000) / 1000;
}

static void put_formula(struct buffer *text, const struct engine *engine, const struct job *job)
{
    static const char *const names[COMPONENTS] = {
        [COMPONENT_CREDENTIALS] = "credentials", [COMPONENT_FAIR_SHARE] = "fair share",
        [COMPONENT_SERVICE] = "waiting",         [COMPONENT_RESOURCES] = "resources",
        [COMPONENT_TARGETS] = "targets",         [COMPONENT_WORK] = "job and queue priority",
    };
    buffer_printf(text, "its priority is %.10g", to_thousandths(job_score(engine, job)));
    for (enum component which = 0; which < COMPONENTS; which++)
        if (formula_component(engine, job, which))
            buffer_printf(text, ", %.10g for %s",
                          to_thousandths(formula_component(engine, job, which)), names[which]);
    if (job->standing && job->standing->added_priority)
        buffer_printf(text, ", %.10g from an administrator", job->standing->added_priority);
}

static void put_rank(struct buffer *text, const struct engine *engine, const struct job *job)
{
    enum job_order order = job_queue(job)->policy->order;
    if (job->standing && job->standing->system_priority > 0)
        buffer_printf(text, "it has the system priority %g", job->standing->system_priority);
    else if (order == ORDER_BY_FORMULA)
        put_formula(text, engine, job);
    else if (order == ORDER_ADAPTIVELY)
        buffer_printf(text,
                      "its owner's past jobs predict that it will run %.0f minutes; short, small "
                      "and long-waiting jobs go first",
                      adaptive_prediction_ms(job) / (double)MINUTE_MS);
    else if (job_score(engine, job))
        buffer_printf(text, "its job priority is %g", job_score(engine, job));
}

static void add_standing(struct diagnosis *diagnosis, struct buffer *text)
{
    if (text->size)
        diagnose(diagnosis, (struct reason){REASON_STANDING, .subject = buffer_text(text)});
    buffer_truncate(text, 0);
}

static void explain_standing(struct diagnosis *diagnosis, const struct engine *engine,
                             const struct job *job)
{
    const struct queue *queue = job_queue(job);
    struct buffer text = {0};
    if (queue->branch)
        put_branch(&text, queue);
    add_standing(diagnosis, &text);
    put_share(&text, engine, job->party->lineup->share);
    add_standing(diagnosis, &text);
    put_rank(&text, engine, job);
    add_standing(diagnosis, &text);
    buffer_free(&text);
}

static void explain_start(struct diagnosis *diagnosis, struct engine *engine, struct job *job)
{
    const struct reservation *reservation = job->reservation;
    if (reservation && reservation->holdings.count) {
        struct reason reason = {REASON_PLANNED, .host = reservation->holdings.items->host->name,
                                .time_ms =
                                    reservation->start_ms < UNKNOWN_MS ? reservation->start_ms : 0};
        VEC_EACH (holding, reservation->holdings)
            reason.hosts += holding->number == RESOURCE_SLOTS;
        diagnose(diagnosis, reason);
        return;
    }
    struct trial trial = hard_trial_for(engine, job, OUTLOOK_LATER);
    int64_t start_ms =
        job->bucket && !queue_obstacle(trial.queue) ? forecast_start(&trial) : NEVER_MS;
    start_ms = start_ms < UNKNOWN_MS ? queue_opens_ms(engine, trial.queue, start_ms) : 0;
    if (start_ms > engine->now_ms)
        diagnose(diagnosis, (struct reason){REASON_EARLIEST_START, .time_ms = start_ms});
}

struct reasons engine_prospects(struct engine *engine, struct job *job, struct arena *arena)
{
    struct diagnosis diagnosis = {arena};
    if (!job->counts[STATE_PENDING])
        return diagnosis.reasons;
    order_catch_up(engine);
    explain_standing(&diagnosis, engine, job);
    explain_start(&diagnosis, engine, job);
    return diagnosis.reasons;
}
