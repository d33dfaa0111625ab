/* replay.c - the clock: finds the next instant, and applies what happens in it. */
#include "sim/replay/internal.h"

/* Every window comes round within a week, so a job that is still waiting after that is stuck. */
#define PATIENCE_MS (8 * DAY_MS)

#define CPU_REPORT_MS (5 * MINUTE_MS)

/* For each slot, where memory is not to run short. */
#define AMPLE_BYTES (KIB * GIB)

struct clock {
    int64_t policy_until_ms;
    int64_t next_cpu_report_ms;
    int64_t last_busy_ms; /* When a job last became ready or ran. */
};

static void connect_hosts(struct engine *engine, const struct machine *machine)
{
    EACH (each, machine->hosts, machine->host_count) {
        double slots = (double)each->slots;
        double ample = slots * AMPLE_BYTES;
        int64_t memory_bytes = each->memory_bytes ? each->memory_bytes : machine->memory_bytes;
        const struct attribute attributes[] = {
            {RESOURCE_NAME(RESOURCE_SLOTS), slots},
            {RESOURCE_NAME(RESOURCE_CPUS), slots},
            {RESOURCE_NAME(RESOURCE_MEMORY), memory_bytes ? (double)memory_bytes : ample},
            {RESOURCE_NAME(RESOURCE_SWAP), ample},
            {RESOURCE_NAME(RESOURCE_SCRATCH), ample},
            {RESOURCE_NAME(RESOURCE_CPU_FACTOR), 1},
            {RESOURCE_NAME(RESOURCE_HOST_TYPE), .text = "X86_64"},
            {RESOURCE_NAME(RESOURCE_HOST_MODEL), .text = "X86_64"},
        };
        struct host *host = engine_host(engine, each->name);
        if (each->attributes)
            engine_describe_host(engine, host, each->attributes, each->attribute_count);
        else
            engine_describe_host(engine, host, attributes, ARRAY_LEN(attributes));
        engine_connect_host(engine, host, "simulated");
    }
}

static int64_t count_slots(const struct engine *engine)
{
    int64_t slots = 0;
    VEC_EACH (host, engine->hosts)
        slots += (*host)->pools[RESOURCE_SLOTS]->capacity;
    return slots;
}

static int64_t utc_offset_ms(const struct trace *trace, int64_t time_ms)
{
    return trace->has_utc_offset ? trace->utc_offset_ms : window_utc_offset_ms(time_ms);
}

static void set_time(struct replay *replay, struct clock *clock, int64_t now_ms)
{
    struct engine *engine = replay->engine;
    int64_t offset_ms = utc_offset_ms(replay->scenario.trace, now_ms);
    replay->offered_slot_ms += (double)replay->slots * (double)(now_ms - engine->now_ms);
    engine_set_time(engine, now_ms);
    if (offset_ms != engine->utc_offset_ms)
        engine_set_utc_offset(engine, offset_ms);
    struct policy_in_force due = timetable_at(replay->scenario.timetable, now_ms, offset_ms);
    clock->policy_until_ms = due.until_ms;
    if (due.policy != engine->policy) {
        engine_configure(engine, due.policy);
        replay->slots = count_slots(engine);
    }
}

/* A second pass follows only where a victim has made way, as it would on a live cluster. */
static void play_instant(struct replay *replay, struct clock *clock)
{
    struct engine *engine = replay->engine;
    size_t arrived_before = replay->arrived;
    bool was_running = heap_first(&replay->ends);
    replay_end_due_processes(replay);
    replay_submit_due_jobs(replay);
    if (was_running || replay->arrived > arrived_before)
        clock->last_busy_ms = MAX(engine->now_ms, replay->last_ready_ms);
    if (engine->policy->share_tree_count && engine->now_ms >= clock->next_cpu_report_ms) {
        clock->next_cpu_report_ms = engine->now_ms + CPU_REPORT_MS;
        replay_report_cpu_use(replay);
    }
    do
        engine_schedule(engine);
    while (replay_obey_changes(replay));
}

/* NEVER_MS when the replay is over. */
static int64_t next_instant(const struct replay *replay, const struct clock *clock)
{
    const struct trace *trace = replay->scenario.trace;
    const struct heap_node *end = heap_first(&replay->ends);
    int64_t event_ms = end ? end->key : NEVER_MS;
    if (replay->arrived < trace->jobs.count)
        event_ms = MIN(event_ms, trace->jobs.items[replay->arrived].submit_ms);
    int64_t wake_ms = MIN(engine_wake_ms(replay->engine), clock->policy_until_ms);
    if (replay->settled == replay->arrived ||
        (event_ms == NEVER_MS && wake_ms > clock->last_busy_ms + PATIENCE_MS))
        return event_ms;
    INVARIANT(wake_ms > replay->engine->now_ms);
    return MIN(event_ms, wake_ms);
}

static void withdraw_the_rest(struct replay *replay)
{
    for (job_id id = 1; replay->settled < replay->arrived && id <= replay->arrived; id++) {
        struct job *job = engine_find_job(replay->engine, id);
        if (job)
            replay_withdraw_as_stuck(replay, job);
    }
}

struct results replay_run(struct scenario scenario, struct progress *progress)
{
    const struct trace *trace = scenario.trace;
    int64_t now_ms = trace->jobs.count ? trace->jobs.items->submit_ms : trace->origin_ms;
    const struct policy *policy =
        timetable_at(scenario.timetable, now_ms, utc_offset_ms(trace, now_ms)).policy;
    struct replay replay = {scenario, results_create(trace), engine_create(policy, now_ms),
                            xcalloc(trace->jobs.count, sizeof *replay.processes)};
    connect_hosts(replay.engine, scenario.machine);
    replay.slots = count_slots(replay.engine);
    replay.results.slots = replay.slots;
    for (struct clock clock = {0}; now_ms != NEVER_MS; now_ms = next_instant(&replay, &clock)) {
        set_time(&replay, &clock, now_ms);
        play_instant(&replay, &clock);
        progress_replaying(progress, replay.settled, trace->jobs.count);
    }
    withdraw_the_rest(&replay);
    INVARIANT(replay.settled == trace->jobs.count);
    engine_destroy(replay.engine);
    heap_free(&replay.ends);
    free(replay.processes);
    return replay.results;
}
