/* standings.c - where one job stands: its rank, the terms of that, and whether it is eligible. */
#include "engine/decide/decide.h"
#include "engine/survey/survey.h"

void survey_begin(struct engine *engine)
{
    order_catch_up(engine);
}

/* A reservation has passed the limits, and is charged to them already. */
static const struct meter *full_meter(struct engine *engine, struct job *job)
{
    if (job->reservation || !job->party->lineup->meters.count)
        return NULL;
    struct trial trial = hard_trial_for(engine, job, OUTLOOK_NOW);
    return trial_full_meter(&trial);
}

static enum reason_code plain_obstacle(const struct engine *engine, const struct job *job)
{
    enum reason_code own = job_obstacle(engine, job);
    return own && own != REASON_NEW ? own : queue_obstacle(job_queue(job));
}

struct standing_view survey_standing(struct engine *engine, struct job *job)
{
    struct standing_view view = {job_present_rank(engine, job), job_score(engine, job)};
    if (job->standing && job->standing->system_priority > 0)
        view.priority = 0;
    if (!job->counts[STATE_PENDING])
        return view;
    view.obstacle = plain_obstacle(engine, job);
    const struct meter *full = view.obstacle ? NULL : full_meter(engine, job);
    if (full)
        view.obstacle = full->limit->reason;
    return view;
}

struct hindrance_view survey_hindrance(struct engine *engine, struct job *job, uint32_t position,
                                       struct arena *arena)
{
    bool is_held = job->marks[position].state == STATE_HELD;
    enum reason_code plain = plain_obstacle(engine, job);
    const struct meter *full = is_held || plain ? NULL : full_meter(engine, job);
    if (!full) {
        const struct meter *crowded =
            !is_held && plain == REASON_LIMIT ? job_crowded_meter(job) : NULL;
        return (struct hindrance_view){engine_why_waiting(engine, job, position, arena).items[0],
                                       crowded ? crowded->limit : NULL,
                                       crowded ? crowded->use.running : 0};
    }
    struct diagnosis diagnosis = {arena};
    struct trial trial = hard_trial_for(engine, job, OUTLOOK_NOW);
    trial.diagnosis = &diagnosis;
    diagnose_meter(&trial, full, NULL, trial_need(&trial, full));
    return (struct hindrance_view){diagnosis.reasons.items[0], full->limit,
                                   full->use.running + full->use.suspended};
}

const char *survey_credential(const struct party *party, enum credential_kind kind)
{
    return charge_credential(&party->charge, party->queue, kind);
}

struct formula_view survey_formula(const struct engine *engine, const struct job *job)
{
    const struct queue_policy *queue = job_queue(job)->policy;
    struct formula_view view = {0};
    if (queue->order != ORDER_BY_FORMULA)
        return view;
    for (enum component which = 0; which < COMPONENTS; which++) {
        view.components[which].weight = queue->formula->components[which].factor;
        view.components[which].weighted = formula_component(engine, job, which);
    }
    for (enum factor factor = 0; factor < FACTORS; factor++) {
        struct formula_term *term = &view.factors[factor];
        term->weighted = formula_factor(engine, job, factor, &term->weight, &term->value);
    }
    return view;
}

int64_t survey_ran_ms(const struct engine *engine, const struct run *run)
{
    return run_ran_ms(run, engine->now_ms);
}
