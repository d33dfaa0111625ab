/* stand_ins.c - placing the tasks that a steward knows one by one, and handing them over. */
#include "engine/decide/decide.h"

void steward_consider(const struct trial *trial, size_t group, int64_t task)
{
    struct inquiry inquiry = {trial->job, group, task, COMPANY_NONE,
                              .for_later = trial->outlook == OUTLOOK_EMPTY ||
                                           trial->outlook == OUTLOOK_LATER};
    if (trial->outlook == OUTLOOK_NOW)
        inquiry.company =
            trial->queue->preempts && !trial->idle_only ? COMPANY_STAYING : COMPANY_ALL;
    trial->engine->steward->consider(trial->engine->steward, &inquiry);
}

/* Each task changes what the next one may do and prefers, so the hosts are ranked again. */
static bool place_task(struct trial *trial, size_t group, int64_t task)
{
    struct placing placing = {trial, group, trial_group(trial, group), .most = 1, .sifts = true};
    trial->engine->plan->placings++;
    steward_consider(trial, group, task);
    trial->engine->effort += (int64_t)trial->engine->hosts.count;
    candidates_begin(&placing);
    for (struct host *host; (host = candidates_next(&placing));) {
        if (!placing.ranked && !host_offer(&placing, host))
            continue;
        placing_claim(&placing, host, 1);
        trial->engine->steward->claim(trial->engine->steward, host);
        return true;
    }
    return false;
}

/* Only the task that finds no host is explained. */
int64_t stand_in_place(struct trial *trial, size_t group)
{
    struct diagnosis *diagnosis = trial->diagnosis;
    int64_t wanted = trial_group(trial, group)->min_tasks;
    int64_t placed = 0;
    trial->diagnosis = NULL;
    while (placed < wanted && place_task(trial, group, placed))
        placed++;
    trial->diagnosis = diagnosis;
    if (placed < wanted && diagnosis)
        place_task(trial, group, placed);
    return placed;
}

/* Only a victim from its own queue could bring it under its own cap. */
bool stand_in_is_hopeless(const struct trial *trial)
{
    if (queue_goes_by_caps(trial->queue) && !trial->queue->policy->preempts_within &&
        trial_full_meter(trial))
        return true;
    struct trial ever = *trial;
    ever.outlook = OUTLOOK_ANY_HOST;
    ever.impersonal = true;
    /* One at a time, tasks may miss a way to fit that they would find among others. */
    return trial->shape->tasks == 1 && !trial_fits(&ever);
}

void stand_in_hand_over(const struct trial *trial, const struct grant *grant)
{
    struct engine *engine = trial->engine;
    struct handover handover = {trial->job};
    EACH (holding, grant->holdings, grant->holding_count)
        if (holding_group(holding) != NO_GROUP)
            VEC_PUSH(handover.postings, (struct posting){holding_group(holding), holding->host});
    VEC_EACH (victim, engine->plan->victims)
        VEC_PUSH(handover.victims, victim->run);
    engine->steward->take_over(engine->steward, &handover);
    job_cancel(engine, trial->job, ENDING_NATURAL);
    VEC_FREE(handover.postings);
    VEC_FREE(handover.victims);
}

bool engine_try_first(struct engine *engine, struct job *job)
{
    supply_refresh(engine);
    struct trial trial = hard_trial_for(engine, job, OUTLOOK_NOW);
    struct grant grant;
    trial.serial = FIRST_OF_LEVEL;
    if (job_obstacle(engine, job) || queue_obstacle(trial.queue) ||
        !trial_find_room(&trial, &grant))
        return false;
    trial_commit(&trial, &grant);
    /* It may have taken room that others had reserved. */
    if (engine->reservations)
        engine_gained(engine);
    return true;
}
