/* jobs.c - jobs and the states of their elements. */
#include "engine/decide/decide.h"

struct job *engine_find_job(const struct engine *engine, job_id id)
{
    return map_get(&engine->jobs, id);
}

static void count_waiting(struct job *job, enum job_state state, int64_t change)
{
    const struct party *party = job->party;
    party->queue->slots[state] += change * job->shape->tasks;
    if (party->service_class && state == STATE_PENDING)
        party->service_class->waiting += change;
    EACH (meter, party->lineup->meters.items, party->lineup->meters.count) {
        const struct limit *limit = (*meter)->limit;
        if (limit->measure == MEASURE_WAITING_JOBS || limit->measure == MEASURE_WAITING_SLOTS ||
            (limit->reason == REASON_QUOTA && state == STATE_PENDING))
            (*meter)->waiting += change * meter_need(*meter, job->shape);
    }
}

void job_count_waiting(struct job *job, int sign)
{
    count_waiting(job, STATE_PENDING, sign * (int64_t)job->counts[STATE_PENDING]);
    count_waiting(job, STATE_HELD, sign * (int64_t)job->counts[STATE_HELD]);
}

/* Started elements are counted by the slots they were given, where those are charged. */
static void count_elements(struct job *job, enum job_state state, int64_t change)
{
    job->counts[state] = (uint32_t)(job->counts[state] + change);
    if (job_family(job))
        job_family(job)->counts[state] += (uint32_t)change;
    if (state_in(state, STATES_WAITING))
        count_waiting(job, state, change);
}

struct standing *job_standing(struct job *job)
{
    if (!job->standing)
        job->standing = xcalloc(1, sizeof *job->standing);
    return job->standing;
}

void job_follow(struct engine *engine, struct job *job, job_id leader)
{
    struct clause runs = {CLAUSE_COUNT, STATE_BIT(STATE_RUNNING), TERM_GREATER, .jobs = &leader,
                          .job_count = 1};
    struct standing *standing = job_standing(job);
    standing->leader = leader;
    standing->leader_watch = engine_watch(engine, &(struct condition){&runs, 1}, NULL);
    standing->leader_watch->job = job;
}

void job_take_terms(const struct engine *engine, struct job *job, const struct job_terms *terms)
{
    const struct timing *timing = &terms->timing;
    job->running_limit = terms->running_limit;
    job->run_limit_ms = terms->run_limit_ms ? terms->run_limit_ms : NEVER_MS;
    job->estimate_ms = terms->estimate_ms;
    job->rerunnable = terms->rerunnable;
    job->frailty = terms->frailty;
    if (terms->place)
        job_standing(job)->place = terms->place;
    job->priority =
        (int32_t)(terms->priority ? terms->priority : engine->policy->max_job_priority / 2);
    if (!terms->revision && !timing->begin_ms && !timing->deadline_ms && !timing->dies_orphaned &&
        !timing->awaited_links && !timing->reserve_ms)
        return;
    job_standing(job)->timing = *timing;
    job_stem(job)->standing->revision = terms->revision;
}

void job_take_filing(struct engine *engine, struct job *job, struct queue *queue,
                     const struct charge *charge, const struct request *asked)
{
    job->party = party_take(engine, queue, charge);
    job->shape = shape_take(engine, job->party, asked);
}

void job_drop_filing(struct engine *engine, struct job *job)
{
    shape_drop(engine, job->shape);
    party_drop(engine, job->party);
    job->shape = NULL;
    job->party = NULL;
}

void job_imagine(struct engine *engine, struct job *job, const struct admission *admission)
{
    *job = (struct job){.submit_ms = engine->now_ms,
                        .run_limit_ms = admission->run_limit_ms,
                        .counts[STATE_PENDING] = 1,
                        .marks = &job->only_mark};
    job_take_filing(engine, job, admission->queue, &admission->charge, &admission->request);
}

struct job *job_create(struct engine *engine, const struct job_terms *terms, size_t extra_bytes)
{
    struct party *party = party_take(engine, terms->queue, &terms->charge);
    struct shape *shape = shape_take(engine, party, terms->request);
    kin_prefetch(shape->kin);
    struct job *job = xcalloc(1, sizeof *job + extra_bytes);
    job->id = terms->id;
    job->party = party;
    job->shape = shape;
    job->owner = terms->owner;
    job->submit_ms = terms->submit_ms;
    job_take_terms(engine, job, terms);
    job->backfills_before = terms->queue->head->backfills;
    DL_APPEND(terms->queue->jobs, job);
    return job;
}

static void set_alarm(struct engine *engine, struct job *job)
{
    heap_remove(&engine->alarms, &job->alarm);
    int64_t alarm_ms = job_next_alarm_ms(engine, job);
    job->alarm.tie = (int64_t)job->id;
    if (alarm_ms != NEVER_MS)
        heap_add(&engine->alarms, &job->alarm, alarm_ms);
}

struct job *engine_add_job(struct engine *engine, const struct job_terms *terms)
{
    size_t range_bytes = terms->indices.range_count * sizeof(struct index_range);
    uint32_t elements = indices_count(&terms->indices);
    struct job *job = job_create(engine, terms, range_bytes);
    job->indices.range_count = terms->indices.range_count;
    if (range_bytes)
        job->indices.ranges = memcpy(job + 1, terms->indices.ranges, range_bytes);
    job->marks = elements > 1 ? xcalloc(elements, sizeof *job->marks) : &job->only_mark;
    engine->last_job = MAX(engine->last_job, job->id);
    map_put(&engine->jobs, job->id, job);
    map_prefetch(&engine->jobs, job->id + 1);
    count_elements(job, STATE_PENDING, elements);
    if (terms->leader)
        job_follow(engine, job, terms->leader);
    set_alarm(engine, job);
    arrivals_add(engine, job);
    return job;
}

void job_set_mark(struct engine *engine, struct job *job, uint32_t position, struct mark mark)
{
    job = job_member_at(job, position);
    count_elements(job, job->marks[position].state, -1);
    count_elements(job, mark.state, 1);
    if (mark.waits_abroad != job->marks[position].waits_abroad)
        job_standing(job_stem(job))->waiting_abroad += mark.waits_abroad ? 1 : -1;
    job->marks[position] = mark;
    if (mark.state == STATE_PENDING)
        job->next_pending = MIN(job->next_pending, position);
    if (job_stem(job)->watchers)
        job_tell_watchers(engine, job_stem(job));
}

uint32_t job_first_pending(struct job *job)
{
    INVARIANT(job->counts[STATE_PENDING]);
    if (job->dependency && job->dependency->paired && verdict_holds(job->dependency->verdict))
        return job->dependency->open;
    while (!job_has_pending_at(job, job->next_pending))
        job->next_pending++;
    return job->next_pending;
}

struct element_name job_next_name(struct job *job)
{
    return (struct element_name){job->id, indices_at(&job->indices, job_first_pending(job))};
}

static void job_note_change(struct engine *engine, struct job *job)
{
    job = job_stem(job);
    if (job->changed)
        return;
    job->changed = true;
    engine_pin(job);
    VEC_PUSH(engine->changes.jobs, job);
}

void job_note_holds(struct engine *engine, struct job *job)
{
    job_stem(job)->holds_changed = true;
    job_note_change(engine, job);
}

void job_unwatch(struct engine *engine, struct watch **watch)
{
    if (*watch)
        engine_unwatch(engine, *watch);
    *watch = NULL;
}

/* A job that comes or goes can change what others deserve, or whom they wait behind. */
static void stand_in_line(struct engine *engine, struct job *job, bool ready)
{
    if (job->reservation && !ready) {
        reservation_drop(engine, job);
        engine_gained(engine);
    }
    bool stands = ready && (!job->reservation || job->reservation->dormant);
    if (stands == (job->bucket != NULL))
        return;
    (stands ? lineup_join : lineup_leave)(engine, job);
    engine->pass_due |= !engine->passing;
}

/* Leaves only what other jobs' conditions may still ask about. */
static void retire(struct engine *engine, struct job *job, int64_t end_ms)
{
    job->end_ms = end_ms;
    heap_remove(&engine->alarms, &job->alarm);
    stand_in_line(engine, job, false);
    job_drop_eligibility(engine, job);
    job_unwatch(engine, &job->dependency);
    if (job->standing)
        job_unwatch(engine, &job->standing->leader_watch);
    DL_DELETE(job_queue(job)->jobs, job);
    job_drop_filing(engine, job);
}

static void retire_members(struct engine *engine, struct job *job, int64_t end_ms)
{
    EACH_MEMBER (member, job)
        retire(engine, member, end_ms);
}

void job_restart_clock(struct engine *engine, struct job *job)
{
    const struct formula *formula = job_queue(job)->policy->formula;
    if (!formula || !formula->hold_restarts_clock)
        return;
    job_standing(job)->eligible_ms = engine->now_ms;
    job_note_holds(engine, job);
}

static bool stops_clock(const struct job *job, enum reason_code obstacle)
{
    if (obstacle == REASON_PAUSED || obstacle == REASON_ABOVE_TARGET) {
        const struct formula *formula = job_queue(job)->policy->formula;
        return formula && formula->limit_restarts_clock;
    }
    return obstacle == REASON_DEPENDENCY || obstacle == REASON_BARRED ||
           obstacle == REASON_AWAITED_LINKS || obstacle == REASON_BEGIN_TIME ||
           obstacle == REASON_LIMIT;
}

static enum reason_code review_eligibility(struct engine *engine, struct job *job,
                                           enum reason_code obstacle)
{
    if (job->counts[STATE_PENDING] && (!obstacle || obstacle == REASON_LIMIT))
        return job_become_eligible(job) ? REASON_NONE : REASON_LIMIT;
    job_drop_eligibility(engine, job);
    return obstacle;
}

static enum reason_code review_obstacle(struct engine *engine, struct job *job)
{
    enum reason_code obstacle =
        job->counts[STATE_PENDING] ? job_obstacle(engine, job) : REASON_NONE;
    return engine->supply->limits_eligibility ? review_eligibility(engine, job, obstacle)
                                              : obstacle;
}

static void review_readiness(struct engine *engine, struct job *job)
{
    if (job->dependency && job->dependency->paired)
        watch_find_open(job->dependency);
    enum reason_code obstacle = review_obstacle(engine, job);
    if (job->barred && job->counts[STATE_PENDING] &&
        (!obstacle || obstacle == REASON_NEGATIVE_PRIORITY)) {
        job_restart_clock(engine, job);
        obstacle = review_obstacle(engine, job); /* Its priority has changed. */
    }
    bool ready = job->counts[STATE_PENDING] && !obstacle;
    if (obstacle == REASON_ABOVE_TARGET || obstacle == REASON_NEGATIVE_PRIORITY)
        ranks_await_tick(engine);
    if (obstacle == REASON_DEPENDENCY_NEVER && job->standing && job->standing->timing.dies_orphaned)
        VEC_PUSH(engine->orphans, job->id);
    job->barred = !ready && obstacle != REASON_NEGATIVE_PRIORITY &&
                  (job->counts[STATE_HELD] || stops_clock(job, obstacle));
    /* The gap that it needs goes by what has befallen its next element. */
    if (ready && job->bucket && job_queue(job)->policy->interruptible_ms &&
        !needs_equal(job->place.needs, job_needs(engine, job)))
        lineup_leave(engine, job);
    stand_in_line(engine, job, ready);
}

void job_refresh(struct engine *engine, struct job *job)
{
    if (!job->party)
        return;
    const uint32_t *counts = job_whole_counts(job);
    if (counts[STATE_DONE] + counts[STATE_FAILED] == indices_count(&job->indices)) {
        job_note_change(engine, job);
        retire_members(engine, job, MAX(engine->now_ms, 1));
        return;
    }
    EACH_MEMBER (member, job)
        if (member == job || member->running_limit)
            review_readiness(engine, member);
}

void job_refile(struct engine *engine, struct job *job)
{
    if (job->bucket)
        lineup_leave(engine, job);
    set_alarm(engine, job);
    job_refresh(engine, job);
}

static void ring(struct engine *engine, struct job *job)
{
    struct standing *standing = job->standing;
    struct course *course = standing ? standing->course : NULL;
    engine->pass_due |= job->reservation != NULL;
    if (course && course->shunned && course->shunned_until_ms <= engine->now_ms) {
        course->shunned = NULL;
        job_steer(engine, job);
    }
    if (standing && standing->timing.deadline_ms && standing->timing.deadline_ms <= engine->now_ms)
        job_cancel(engine, job, ENDING_DEADLINE);
    if (job->party)
        job_refile(engine, job);
}

void jobs_ring_alarms(struct engine *engine)
{
    for (struct heap_node *due; (due = first_due(&engine->alarms, engine->now_ms));)
        ring(engine, CONTAINER_OF(due, struct job, alarm));
}

void engine_restore_marks(struct engine *engine, struct job *job, uint32_t first, uint32_t count,
                          struct mark mark)
{
    INVARIANT((uint64_t)first + count <= indices_count(&job->indices));
    for (uint32_t position = first; position < first + count; position++)
        job_set_mark(engine, job, position, mark);
}

void engine_restore_standing(struct engine *engine, struct job *job, const struct standing *stored)
{
    struct standing *standing = job_standing(job);
    VEC_EACH (setback, stored->setbacks)
        standing_keep_setback(standing, *setback);
    standing->eligible_ms = stored->eligible_ms;
    standing->added_priority = stored->added_priority;
    standing->system_priority = stored->system_priority;
    standing->place = stored->place;
    engine->last_place = MAX(engine->last_place, stored->place);
    standing->word = stored->word;
    standing->bars = stored->bars;
    if (stored->course) {
        VEC_EACH (name, stored->course->only)
            VEC_PUSH(job_course(job)->only, engine_name(engine, *name));
        VEC_EACH (name, stored->course->avoided)
            VEC_PUSH(job_course(job)->avoided, engine_name(engine, *name));
        job_steer(engine, job);
    }
    if (job->bucket)
        lineup_move(engine, job, job_rank(engine, job));
}

void engine_restore_done(struct engine *engine, struct job *job, int64_t end_ms)
{
    if (end_ms) {
        engine_pin(job);
        retire_members(engine, job, end_ms);
    }
    EACH_MEMBER (member, job)
        job_refresh(engine, member);
}

void engine_pin(struct job *job)
{
    job_stem(job)->pins++;
}

void engine_unpin(struct engine *engine, struct job *job)
{
    job = job_stem(job);
    INVARIANT(job->pins);
    if (--job->pins || !job->end_ms)
        return;
    map_remove(&engine->jobs, job->id);
    job_destroy(engine, job);
}

/* Other jobs may have gone already, if the whole engine is being destroyed. */
void job_destroy(struct engine *engine, struct job *job)
{
    if (job_family(job))
        offshoots_destroy(engine, job);
    if (job->party)
        job_drop_filing(engine, job);
    if (job->dependency)
        watch_free(job->dependency);
    if (job->standing && job->standing->leader_watch)
        watch_free(job->standing->leader_watch);
    if (job->standing) {
        VEC_FREE(job->standing->setbacks);
        map_free(&job->standing->setback_index);
        course_destroy(job->standing->course);
    }
    job_forget_spurning(job);
    free(job->standing);
    if (job->marks != &job->only_mark)
        free(job->marks);
    free(job);
}
