/* openings.c - when a job would start, and what one could have at once. Both are trials. */
#include "engine/decide/decide.h"
#include "engine/survey/survey.h"

/* Each costs a placement. Without the later ones, a gap is shown as shorter than it is. */
enum {
    MOST_EDGES = 64
};

typedef VEC(int64_t) edges;

static int64_t start_of(struct engine *engine, struct job *job)
{
    if (job->reservation)
        return job->reservation->start_ms;
    if (survey_standing(engine, job).obstacle)
        return NEVER_MS;
    struct trial trial = hard_trial_for(engine, job, OUTLOOK_LATER);
    int64_t start_ms = forecast_start(&trial);
    if (start_ms >= UNKNOWN_MS)
        return start_ms;
    start_ms = queue_opens_ms(engine, trial.queue, start_ms);
    return start_ms ? start_ms : NEVER_MS;
}

struct prospect_view survey_prospect(struct engine *engine, struct job *job)
{
    struct prospect_view view = {job->counts[STATE_PENDING] ? start_of(engine, job) : NEVER_MS,
                                 .processor_equivalent = job_equivalents(engine, job)};
    struct trial trial = trial_for(engine, job, OUTLOOK_NOW);
    VEC_EACH (host, engine->hosts) {
        int64_t room = pool_room(&trial, (*host)->pools[RESOURCE_SLOTS]);
        view.idle_slots += host_obstacle(engine, *host) ? 0 : MAX(room, 0);
    }
    return view;
}

/* Of several groups, the host is judged by the one that it serves best. */
static void judge_hosts(struct trial *trial, size_t group, struct host_shares verdicts)
{
    struct placing placing = placing_begin(trial, group, 0);
    placing.surveys = true;
    EACH (verdict, verdicts.items, verdicts.count) {
        struct reasons *reasons = &trial->diagnosis->reasons;
        *reasons = (struct reasons){0};
        int64_t tasks = host_offer(&placing, trial->engine->hosts.items[verdict->host->index]);
        verdict->slots = MAX(verdict->slots, tasks);
        if (!group && reasons->count)
            verdict->reason = reasons->items[0];
    }
}

struct host_shares survey_verdicts(struct engine *engine, struct job *job, struct arena *arena)
{
    struct host_shares verdicts = {0};
    struct diagnosis diagnosis = {arena};
    struct trial trial = trial_for(engine, job, OUTLOOK_NOW);
    VEC_EACH (host, engine->hosts)
        if (!(*host)->gone)
            ARENA_PUSH(arena, verdicts.items, verdicts.count, (struct host_share){*host});
    trial.diagnosis = &diagnosis;
    trial.stripe = UNLIMITED;
    engine->plan->claims.count = 0;
    reservation_charge_meters(job->reservation, -1);
    for (size_t group = 0; group < job_request(job)->group_count; group++)
        judge_hosts(&trial, group, verdicts);
    reservation_charge_meters(job->reservation, 1);
    return verdicts;
}

struct prospect_view survey_probe(struct engine *engine, const struct admission *admission)
{
    struct job job;
    job_imagine(engine, &job, admission);
    struct prospect_view view = survey_prospect(engine, &job);
    job_drop_filing(engine, &job);
    return view;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The durations beyond which a job that starts now may get less, in order. The last is NEVER_MS. */
static edges list_edges(const struct engine *engine, const struct queue *queue)
{
    edges times = {0};
    VEC_PUSH(times, queue->run_window_end_ms);
    for (const struct reservation *each = engine->reservations; each; each = each->next)
        VEC_PUSH(times, each->start_ms);
    EACH (advance, engine->supply->advances, engine->supply->advance_count)
        VEC_PUSH(times, reservation_next(engine, advance, true, engine->now_ms));
    VEC_EACH (host, engine->hosts)
        VEC_PUSH(times, (*host)->drain_ms);
    VEC_SORT(times, compare_times);
    edges durations = {0};
    int64_t last_ms = engine->now_ms;
    VEC_EACH (time_ms, times) {
        if (*time_ms <= last_ms || *time_ms >= UNKNOWN_MS || durations.count == MOST_EDGES)
            continue;
        VEC_PUSH(durations, *time_ms - engine->now_ms);
        last_ms = *time_ms;
    }
    VEC_PUSH(durations, NEVER_MS);
    VEC_FREE(times);
    return durations;
}

static struct gap_view try_gap(struct engine *engine, struct job *job, bool soft,
                               struct arena *arena)
{
    struct gap_view gap = {job->run_limit_ms};
    struct trial trial = trial_for(engine, job, OUTLOOK_NOW);
    trial.soft = soft;
    if (trial_outlasts_window(&trial) || trial_full_meter(&trial) || !trial_place(&trial))
        return gap;
    plan_undo(&trial);
    gap.hosts = shares_of_holdings(engine->plan->claims.items, engine->plan->claims.count, arena);
    EACH (share, gap.hosts.items, gap.hosts.count)
        gap.slots += share->slots;
    return gap;
}

static struct gap_view widest_gap(struct engine *engine, struct job *job, struct arena *arena)
{
    struct gap_view within = try_gap(engine, job, true, arena);
    struct gap_view above =
        engine->supply->has_soft_limits ? try_gap(engine, job, false, arena) : within;
    return above.slots > within.slots ? above : within;
}

struct gap_views survey_gaps(struct engine *engine, const struct admission *admission,
                             struct arena *arena)
{
    struct gap_views gaps = {0};
    struct admission widest = *admission;
    struct task_group group = widest.request.groups[0];
    struct job job;
    group.max_tasks = REQUEST_MAX_TASKS;
    widest.request.groups = &group;
    widest.request.group_count = 1;
    job_imagine(engine, &job, &widest);
    edges durations = list_edges(engine, admission->queue);
    bool may_start = !admission->queue->blocked_by.job && !survey_standing(engine, &job).obstacle;
    EACH (duration_ms, durations.items, may_start ? durations.count : 0) {
        job.run_limit_ms = *duration_ms;
        struct gap_view gap = widest_gap(engine, &job, arena);
        if (gaps.count && gaps.items[gaps.count - 1].slots <= gap.slots)
            gaps.items[gaps.count - 1] = gap;
        else if (gap.slots)
            ARENA_PUSH(arena, gaps.items, gaps.count, gap);
    }
    VEC_FREE(durations);
    job_drop_filing(engine, &job);
    return gaps;
}
