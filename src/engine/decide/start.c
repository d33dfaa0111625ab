/* start.c - making a trial real. */
#include "engine/decide/decide.h"

/* The first reservation that the claims would be in the way of, on other terms; or NULL. */
static const struct reservation *first_obstacle(const struct trial *trial)
{
    const struct reservation *first = NULL;
    VEC_EACH (claim, trial->engine->plan->claims) {
        bool whole = trial->shape->request.exclusive && claim->number == RESOURCE_SLOTS;
        const struct reservation *met =
            pool_obstacle(trial, claim->pool, whole ? claim->pool->capacity : 0);
        if (met && (!first || trial_meets_ms(trial, met, trial->start_ms) <
                                  trial_meets_ms(trial, first, trial->start_ms)))
            first = met;
    }
    return first;
}

/* Groups that meet on a host share their holdings, and each one's part lapses in its own time. */
static void add_group_tasks(struct engine *engine)
{
    struct arena passing = {0};
    VEC_EACH (portion, engine->plan->portions) {
        const char *name = arena_printf(&passing, GROUP_TASKS "%zu", portion->group_index);
        VEC_PUSH(engine->plan->claims, (struct holding){portion->host, engine_name(engine, name),
                                                        portion->tasks, NO_RESOURCE});
    }
    arena_free(&passing);
}

struct grant trial_grant(const struct trial *trial)
{
    const struct plan *plan = trial->engine->plan;
    struct grant grant = {0};
    struct trial other = *trial;
    other.backfills = false;
    grant.backfilled = trial->backfills && trial->engine->reservations && first_obstacle(&other);
    if (trial->queue->policy->interruptible_ms) {
        other.backfills = true;
        other.needs.duration_ms = job_expected_ms(trial->job);
        const struct reservation *met = first_obstacle(&other);
        grant.deadline_ms = met ? trial_meets_ms(&other, met, trial->start_ms) : 0;
    }
    if (trial->shape->picks_units)
        units_grant(trial, &grant);
    plan_undo(trial);
    if (grant.pick_count || trial->engine->supply->has_devices)
        units_add_holdings(trial->engine, &grant);
    if (trial_steward(trial) || (trial->shape->lapses && trial->shape->request.group_count > 1))
        add_group_tasks(trial->engine);
    grant.holdings = plan->claims.items;
    grant.holding_count = plan->claims.count;
    return grant;
}

/* Hosts taken in another order could fall short of what a reservation has found. */
static bool place_as_reserved(struct trial *trial)
{
    const struct reservation *reservation = trial->job->reservation;
    if (!reservation || reservation->dormant || reservation->start_ms > trial->start_ms)
        return false;
    trial->route = reservation;
    bool placed = trial_place(trial);
    trial->route = NULL;
    return placed;
}

/* Later reservations count on its keeping to the hosts that it was given. */
static bool find_free_room(struct trial *trial, struct grant *grant)
{
    bool is_followed = trial->job->reservation && trial->job->reservation->next;
    bool placed = is_followed ? place_as_reserved(trial) || trial_place(trial)
                              : trial_place(trial) || place_as_reserved(trial);
    if (!placed)
        return false;
    *grant = trial_grant(trial);
    return true;
}

/* A task that is told to leave may take long about it, so idle room is worth a search of its own.
 */
static bool find_idle_room(struct trial *trial, struct grant *grant)
{
    if (!trial_steward(trial) || !trial->queue->preempts ||
        bits_next(&trial->engine->supply->lending, 0) == NO_BIT)
        return false;
    trial->idle_only = true;
    bool found = find_free_room(trial, grant);
    trial->idle_only = false;
    return found;
}

static bool find_for_any_choice(struct trial *trial, struct grant *grant,
                                bool (*find)(struct trial *trial, struct grant *grant))
{
    if (find(trial, grant))
        return true;
    for (size_t choice = 1; choice <= trial->shape->request.alternative_count; choice++) {
        struct trial other = trial_of_choice(trial, choice);
        bool found = find(&other, grant);
        grant->choice = (uint8_t)choice;
        trial->personal |= other.personal;
        trial->fickle |= other.fickle;
        if (found)
            return true;
    }
    return false;
}

/* Free room for a later choice is better than preempting for an earlier one. */
bool trial_find_room(struct trial *trial, struct grant *grant)
{
    trial->engine->plan->victims.count = 0;
    if (trial->shape->picks_units || trial->shape->alternatives)
        arena_free(&trial->engine->plan->picked);
    if (trial_outlasts_window(trial))
        return false;
    return (trial->engine->steward && find_for_any_choice(trial, grant, find_idle_room)) ||
           find_for_any_choice(trial, grant, find_free_room) ||
           (trial->soft && job_may_preempt(trial->engine, trial->job) &&
            find_for_any_choice(trial, grant, trial_preempt));
}

void trial_commit(const struct trial *trial, const struct grant *grant)
{
    struct engine *engine = trial->engine;
    struct job *job = trial->job;
    if (job->reservation) {
        /* Preemption frees none of what it takes from a limit, until it has become an attempt. */
        engine->pass_due |= meters_lend(job->party->lineup->meters);
        reservation_drop(engine, job);
    }
    VEC_EACH (victim, engine->plan->victims)
        run_preempt(engine, victim->run, victim->how, job_next_name(job));
    if (trial_steward(trial)) {
        stand_in_hand_over(trial, grant);
        return;
    }
    struct run *run = run_dispatch(engine, job, grant);
    /* It may have paid off more of a guarantee than it took from the pool. */
    if (engine->supply->has_odd_guarantees && job->party->service_class)
        engine_gained(engine);
    /* It may have taken room that a job ahead of it had reserved. */
    if ((job->party->flags & FLAG_PREEMPTS) && engine->reservations)
        engine_gained(engine);
    VEC_EACH (victim, engine->plan->victims)
        run_record(engine, run,
                   (struct job_event){EVENT_DISPLACED, .other = run_name(victim->run)});
}
