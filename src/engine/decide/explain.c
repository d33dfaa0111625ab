/* explain.c - why a job waits: the tests of a pass, run again while someone takes notes. */
#include "engine/decide/decide.h"

static struct reasons only(struct arena *arena, struct reason reason)
{
    struct diagnosis diagnosis = {arena};
    diagnose(&diagnosis, reason);
    return diagnosis.reasons;
}

static struct reasons joined(struct arena *arena, struct reasons first, struct reasons rest)
{
    EACH (reason, rest.items, rest.count)
        ARENA_PUSH(arena, first.items, first.count, *reason);
    return first;
}

static int64_t next_open_ms(const struct engine *engine, struct windows windows)
{
    int64_t time_ms = windows_next(windows, true, engine->now_ms, engine->utc_offset_ms);
    return time_ms == NEVER_MS ? 0 : time_ms;
}

static struct reason own_obstacle(const struct engine *engine, const struct job *job,
                                  struct arena *arena)
{
    struct reason reason = {job_obstacle(engine, job), .capacity = job->running_limit};
    if (reason.code == REASON_LEADER) {
        reason.holder_count = 1;
        reason.holders->element.job = job->standing->leader;
    } else if (reason.code == REASON_BEGIN_TIME) {
        reason.time_ms = job->standing->timing.begin_ms;
    } else if (reason.code == REASON_BARRED || reason.code == REASON_PAUSED) {
        unsigned kind = reason.code == REASON_BARRED ? BARS_HOLDING : BARS_PAUSING;
        reason.subject = bars_text(arena, job->standing->bars & kind);
    } else if (reason.code == REASON_AWAITED_LINKS) {
        reason.need = job->standing->timing.awaited_links;
    } else if (job->standing && reason.code == job->standing->rests_for) {
        reason.time_ms = job->standing->retries_at_ms;
    } else if (reason.code == REASON_RESERVATION_CLOSED || reason.code == REASON_RESERVATION_GONE) {
        reason.subject = job->party->charge.reservation;
        if (job->party->advance)
            reason.time_ms = reservation_next(engine, job->party->advance, true, engine->now_ms);
    } else if (reason.code == REASON_LIMIT && job_crowded_meter(job)) {
        const struct meter *meter = job_crowded_meter(job);
        reason = reason_for_meter(engine, job, meter, NULL, false);
        reason.need = job_size(job, meter->limit->size, 0);
        reason.have = MAX(meter->hard - meter->use.running, 0);
    } else if (reason.code == REASON_ABOVE_TARGET) {
        const struct account *account = account_blocking(engine, job->party);
        reason.subject = account->terms.name;
        reason.have = (int64_t)(account_percent(engine, account) + 0.5);
        reason.capacity = (int64_t)account->terms.target_percent;
    }
    return reason;
}

static struct reason queues_obstacle(const struct engine *engine, const struct trial *trial)
{
    const struct queue *queue = trial->queue;
    struct reason reason = {queue_obstacle(queue), .subject = queue->name};
    if (reason.code == REASON_QUEUE_WINDOW)
        reason.time_ms = queue_opens_ms(engine, queue, engine->now_ms);
    if (!reason.code && trial_outlasts_window(trial))
        return (struct reason){REASON_WINDOW_TOO_SHORT, .time_ms = queue->run_window_end_ms};
    return reason;
}

/* No reasons, if it fits. */
static struct reasons why_choice_unplaced(struct trial trial, struct arena *arena)
{
    struct diagnosis diagnosis = {arena};
    trial.diagnosis = &diagnosis;
    if (trial_fits(&trial))
        return (struct reasons){0};
    if (trial_short_counter(&trial))
        diagnose_counter(&trial, trial_short_counter(&trial));
    if (!diagnosis.reasons.count)
        diagnose(&diagnosis, (struct reason){REASON_NO_HOSTS});
    return diagnosis.reasons;
}

static struct reasons why_unplaced(struct trial trial, struct arena *arena)
{
    struct reasons all = why_choice_unplaced(trial, arena);
    for (size_t choice = 1; all.count && choice <= trial.shape->request.alternative_count;
         choice++) {
        struct reasons more = why_choice_unplaced(trial_of_choice(&trial, choice), arena);
        if (!more.count)
            return more;
        EACH (reason, more.items, more.count)
            if (reason->code == REASON_SHORTAGE || reason->code == REASON_HOST_UNSUITABLE)
                ARENA_PUSH(arena, all.items, all.count, *reason);
    }
    return all;
}

static struct reasons why_not_by_preempting(struct trial trial, struct arena *arena)
{
    struct diagnosis spared = {arena};
    trial.diagnosis = &spared;
    victim_list prey = prey_gather(&trial);
    prey_lift_all(&trial, &prey);
    trial.lifting = prey.count > 0;
    struct reasons reasons = why_unplaced(trial, arena);
    prey_lower_all(&trial, &prey);
    VEC_FREE(prey);
    return reasons.count ? joined(arena, reasons, spared.reasons) : reasons;
}

/* Above its soft limits it may still have idle room, but can neither preempt nor reserve. */
static struct reasons why_no_room(struct trial soft, struct arena *arena)
{
    struct trial hard = soft;
    hard.soft = false;
    struct reasons reasons = job_may_preempt(soft.engine, soft.job)
                                 ? why_not_by_preempting(soft, arena)
                                 : why_unplaced(soft, arena);
    if (!reasons.count || !soft.engine->supply->has_soft_limits)
        return reasons;
    struct diagnosis diagnosis = {arena, why_unplaced(hard, arena)};
    const struct meter *full = trial_full_meter(&soft);
    if (!diagnosis.reasons.count || (full && trial_full_meter(&hard)))
        return diagnosis.reasons;
    if (!full)
        return reasons;
    EACH (reason, reasons.items, reasons.count)
        diagnose(&diagnosis, *reason);
    if (full->limit->reason != REASON_QUOTA)
        diagnose(&diagnosis, (struct reason){REASON_SOFT_LIMIT});
    return diagnosis.reasons;
}

static bool is_element_of(const struct job *job, struct element_name name)
{
    return name.job == job->id &&
           (!job_family(job) ||
            job_member_at(job, indices_position(&job->indices, name.index)) == job);
}

/* It goes first, since it says what is being done about the rest. */
static struct reasons with_cloud_reason(struct engine *engine, struct job *job, struct reasons rest,
                                        struct arena *arena)
{
    struct reason first = cloud_reason(engine, job, arena);
    return first.code && rest.count ? joined(arena, only(arena, first), rest) : rest;
}

static struct reasons why_not_here(struct engine *engine, struct job *job, struct trial trial,
                                   struct arena *arena)
{
    struct reasons reasons = engine_why_impossible(engine, job, arena);
    if (reasons.count)
        return reasons;
    struct element_name first = trial.queue->blocked_by;
    struct trial hard = trial;
    hard.soft = false;
    bool held_up = first.job && !is_element_of(job, first);
    struct reason order = {REASON_STRICT_ORDER, .holder_count = 1, .holders = {{first}}};
    if (held_up && !trial_full_meter(&hard))
        return only(arena, order);
    reservation_charge_meters(job->reservation, -1);
    reasons = why_no_room(trial, arena);
    reservation_charge_meters(job->reservation, 1);
    /* Another of its choices, or preemption, may get it past the full limit. */
    if (held_up && !reasons.count)
        return only(arena, order);
    if (reasons.count && trial.queue->preempts && !job_may_preempt(engine, job) &&
        job_guard(job, GUARD_DELAY_MS))
        ARENA_PUSH(arena, reasons.items, reasons.count,
                   (struct reason){REASON_PREEMPT_DELAY,
                                   .time_ms = job->submit_ms + job_guard(job, GUARD_DELAY_MS)});
    return with_cloud_reason(engine, job, reasons, arena);
}

static struct reasons why_not_started(struct engine *engine, struct job *job, struct arena *arena)
{
    struct trial trial = trial_for(engine, job, OUTLOOK_NOW);
    struct reason obstacle = own_obstacle(engine, job, arena);
    if (!obstacle.code)
        obstacle = queues_obstacle(engine, &trial);
    if (obstacle.code)
        return only(arena, obstacle);
    struct reasons staying = job_why_staying(engine, job, arena);
    if (job_may_only_travel(engine, job))
        return staying;
    struct reasons reasons = why_not_here(engine, job, trial, arena);
    return staying.count && reasons.count ? joined(arena, staying, reasons) : reasons;
}

struct reasons engine_why_waiting(struct engine *engine, struct job *job, uint32_t position,
                                  struct arena *arena)
{
    job = job_member_at(job, position);
    struct mark mark = job->marks[position];
    const struct setback *setback = mark.state == STATE_HELD ? job_setback(job, position) : NULL;
    if (setback && setback->held_for)
        return only(arena, (struct reason){setback->held_for});
    if (mark.state == STATE_HELD)
        return only(arena, (struct reason){mark.held_by == ROLE_ADMIN ? REASON_HELD_BY_ADMIN
                                                                      : REASON_HELD_BY_OWNER});
    enum verdict own = job->dependency && job->dependency->paired
                           ? watch_verdict_at(job->dependency, position)
                           : VERDICT_FOR_NOW;
    if (!verdict_holds(own))
        return only(arena, (struct reason){own == VERDICT_NEVER ? REASON_DEPENDENCY_NEVER
                                                                : REASON_DEPENDENCY});
    supply_refresh(engine);
    /* It may have started since the caller looked. */
    struct reasons reasons =
        mark.state == STATE_PENDING ? why_not_started(engine, job, arena) : (struct reasons){0};
    return reasons.count ? reasons : only(arena, (struct reason){REASON_NEW});
}

struct reasons engine_why_impossible(struct engine *engine, struct job *job, struct arena *arena)
{
    struct trial trial = hard_trial_for(engine, job, OUTLOOK_ANY_HOST);
    bool possible = trial_fits(&trial) || cloud_could_run(engine, job);
    return possible ? (struct reasons){0} : why_unplaced(trial, arena);
}

struct reasons engine_why_never(struct engine *engine, const struct admission *admission,
                                struct arena *arena)
{
    struct job job;
    job_imagine(engine, &job, admission);
    struct reasons reasons = engine_why_impossible(engine, &job, arena);
    job_drop_filing(engine, &job);
    return reasons;
}

static void explain_no_room(const struct engine *engine, struct diagnosis *diagnosis,
                            const struct run *run)
{
    const struct holding *holding = run_short_holding(run);
    const struct host *host;
    const struct meter *meter = run_full_meter(run, &host);
    struct clash clash = run_units_in_use(run);
    if (holding) {
        const struct pool *pool = holding->pool;
        int64_t room = MAX(pool_room_to_resume(pool, run), 0);
        struct reason amounts = {.subject = pool->resource->name,
                                 .need = holdings_in(run->holdings, run->holding_count, pool),
                                 .have = room,
                                 .reachable = room};
        diagnose(diagnosis, reason_for_pool(holding->host, pool, amounts, run));
    } else if (meter) {
        struct reason reason =
            reason_for_meter(engine, run->job, meter, meter->hosts ? host : NULL, false);
        reason.need = meter_need(meter, run->job->shape);
        reason.have = MAX(reason.capacity - meter_read(meter, host).running, 0);
        diagnose(diagnosis, reason);
    } else if (clash.other) {
        diagnose(diagnosis, (struct reason){REASON_UNITS_IN_USE, .host = clash.pick->host->name,
                                            .subject = pick_resource(clash.pick), .holder_count = 1,
                                            .holders = {{run_name(clash.other)}}});
    } else if ((host = run_host_of_other_user(engine, run))) {
        diagnose(diagnosis, (struct reason){REASON_HOST_OF_OTHER_USER, .host = host->name});
    } else if (run_awaited_halt(run)) {
        diagnose(diagnosis, (struct reason){REASON_AWAITING_RESUME});
    }
}

struct reasons engine_why_paused(struct engine *engine, const struct run *run, struct arena *arena)
{
    const struct queue *queue = job_queue(run->job);
    struct reason by = {.holder_count = run->preempted_by.job != 0,
                        .holders = {{run->preempted_by}}};
    if (run->state == STATE_RUNNING)
        return engine_wish(run) == WISH_STOP ? only(arena, (struct reason){REASON_AWAITING_ROOM})
                                             : (struct reasons){0};
    if (run->state == STATE_STOPPED)
        return only(arena, (struct reason){engine_pause_cause(engine, run).code});
    if (run->evicted && run->ending == ENDING_LOAD)
        return only(arena, (struct reason){REASON_ENDED_FOR_LOAD});
    if (run->evicted && run->ending == ENDING_REBALANCED)
        return only(arena, (struct reason){REASON_REBALANCED});
    if (run->evicted && run->ending == ENDING_DEADLINE)
        return only(arena, (struct reason){REASON_RESERVATION_GONE,
                                           .subject = run->job->party->charge.reservation});
    if (run->evicted && run->ending != ENDING_WINDOW) {
        by.code = REASON_EVICTED;
        return only(arena, by);
    }
    if (run->evicted || queue->outside_run_windows)
        return only(arena,
                    (struct reason){REASON_SUSPENDED_BY_WINDOW,
                                    .time_ms = next_open_ms(engine, queue->policy->run_windows)});
    struct diagnosis diagnosis = {arena};
    struct reason load = run_load_obstacle(engine, run);
    by.code = by.holder_count ? REASON_PREEMPTED : REASON_AWAITING_RESUME;
    if (by.holder_count || !load.code)
        diagnose(&diagnosis, by);
    if (load.code)
        diagnose(&diagnosis, load);
    explain_no_room(engine, &diagnosis, run);
    return diagnosis.reasons;
}

struct pause_cause engine_pause_cause(const struct engine *engine, const struct run *run)
{
    struct pause_cause cause = {REASON_NONE, NO_RESOURCE};
    if (run->state == STATE_STOPPED)
        cause.code =
            run->stopped_by == ROLE_ADMIN ? REASON_STOPPED_BY_ADMIN : REASON_STOPPED_BY_OWNER;
    if (run->state != STATE_SUSPENDED)
        return cause;
    if (run->preempted_by.job) {
        cause.code = REASON_PREEMPTED;
    } else if (run->overloaded) {
        struct reason load = run_load_obstacle(engine, run);
        cause.code = load.code == REASON_STOP_CONDITION ? load.code : REASON_LOAD_STOP;
        if (load.code == REASON_LOAD_STOP)
            cause.load_index = policy_resource(engine->policy, load.subject);
    } else {
        cause.code = job_queue(run->job)->outside_run_windows ? REASON_SUSPENDED_BY_WINDOW
                                                              : REASON_AWAITING_RESUME;
    }
    return cause;
}
