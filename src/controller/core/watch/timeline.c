/* timeline.c - use over the last month, as a chart for each hour in which there were jobs.
 *
 * Slots are summed over time, so a job too short for any sampling still counts. An hour keeps its
 * minutes for a day. No timer is needed: between two notes, nothing has changed. */
#include "base/units.h"
#include "controller/core/watch/watch.h"

#define MINUTES_KEPT_MS (DAY_MS + HOUR_MS)

/* The charts go to the store with other changes, or else after so long. */
#define UNSAVED_MS (10 * MINUTE_MS)

enum {
    KEPT_HOURS = 31 * 24,
    MOST_STEPS = 24 * 60,
};

struct hour {
    struct arena memory;
    Pb__UseChart *chart; /* Or NULL. */
    bool unsaved;
};

struct queue_use {
    int64_t running;
    int64_t pending;
    double running_ms; /* These two have yet to go into a chart. */
    double pending_ms;
};

struct timeline {
    int64_t noted_ms;
    int64_t unsaved_since_ms;      /* Or 0. */
    VEC(struct queue_use) queues;  /* By index. */
    struct hour hours[KEPT_HOURS]; /* In a ring. */
};

static struct timeline *timeline_of(struct core *core)
{
    if (!core->timeline) {
        core->timeline = xcalloc(1, sizeof *core->timeline);
        core->timeline->noted_ms = core->engine->now_ms;
    }
    return core->timeline;
}

static struct hour *hour_at(struct timeline *timeline, int64_t time_ms)
{
    return &timeline->hours[time_ms / HOUR_MS % KEPT_HOURS];
}

/* With what `earlier` holds, unless that is NULL. */
static void remake(struct hour *hour, int64_t start_ms, int64_t step_ms,
                   const Pb__UseChart *earlier)
{
    struct arena memory = {0};
    hour->chart = chart_create(&memory, start_ms, step_ms, (size_t)(HOUR_MS / step_ms));
    if (earlier)
        chart_add(&memory, hour->chart, earlier);
    arena_free(&hour->memory);
    hour->memory = memory;
}

bool timeline_restore(struct core *core, const struct entity *entity)
{
    struct arena arena = {0};
    const Pb__UseChart *chart = MESSAGE_UNPACK(&arena, use_chart, entity->record);
    bool sound = chart && chart_is_sound(chart);
    if (sound)
        remake(hour_at(timeline_of(core), chart->start_ms), chart->start_ms, chart->step_ms, chart);
    arena_free(&arena);
    return sound;
}

static void fold_old_minutes(struct timeline *timeline, int64_t now_ms)
{
    EACH (hour, timeline->hours, KEPT_HOURS) {
        const Pb__UseChart *chart = hour->chart;
        if (!chart || chart->step_ms == HOUR_MS || chart->start_ms >= now_ms - MINUTES_KEPT_MS)
            continue;
        remake(hour, chart->start_ms, HOUR_MS, chart);
        hour->unsaved = true;
    }
}

static struct hour *open_hour(struct timeline *timeline, int64_t time_ms)
{
    struct hour *hour = hour_at(timeline, time_ms);
    int64_t start_ms = time_ms - time_ms % HOUR_MS;
    if (!hour->chart || hour->chart->start_ms != start_ms || hour->chart->step_ms != MINUTE_MS) {
        remake(hour, start_ms, MINUTE_MS, NULL);
        fold_old_minutes(timeline, start_ms);
    }
    hour->unsaved = true;
    timeline->unsaved_since_ms = timeline->unsaved_since_ms ? timeline->unsaved_since_ms : time_ms;
    return hour;
}

static double slots_in_service(const struct engine *engine)
{
    double slots = 0;
    VEC_EACH (host, engine->hosts)
        slots += (*host)->connected ? (double)(*host)->pools[RESOURCE_SLOTS]->capacity : 0;
    return slots;
}

/* Moves the sums into the chart of the minute in which `time_ms` lies. */
static void deposit(struct timeline *timeline, const struct engine *engine, int64_t time_ms)
{
    size_t minute = (size_t)(time_ms % HOUR_MS / MINUTE_MS);
    struct hour *hour = NULL;
    for (size_t i = 0; i < timeline->queues.count; i++) {
        struct queue_use *use = &timeline->queues.items[i];
        if (use->running_ms + use->pending_ms == 0)
            continue;
        hour = hour ? hour : open_hour(timeline, time_ms);
        Pb__UseLine *line = chart_line(&hour->memory, hour->chart, engine->queues.items[i]->name);
        line->running[minute] += use->running_ms / MINUTE_MS;
        line->pending[minute] += use->pending_ms / MINUTE_MS;
        use->running_ms = use->pending_ms = 0;
    }
    if (hour)
        hour->chart->capacity[minute] =
            MAX(hour->chart->capacity[minute], slots_in_service(engine));
}

static void pass_time(struct timeline *timeline, const struct engine *engine)
{
    int64_t from_ms = MAX(timeline->noted_ms, engine->now_ms - MINUTES_KEPT_MS);
    while (from_ms < engine->now_ms) {
        int64_t minute_end_ms = from_ms - from_ms % MINUTE_MS + MINUTE_MS;
        int64_t until_ms = MIN(minute_end_ms, engine->now_ms);
        VEC_EACH (use, timeline->queues) {
            use->running_ms += (double)use->running * (double)(until_ms - from_ms);
            use->pending_ms += (double)use->pending * (double)(until_ms - from_ms);
        }
        if (until_ms == minute_end_ms)
            deposit(timeline, engine, from_ms);
        from_ms = until_ms;
    }
    timeline->noted_ms = engine->now_ms;
}

static void save(struct core *core, struct timeline *timeline)
{
    for (size_t i = 0; i < KEPT_HOURS; i++) {
        struct hour *hour = &timeline->hours[i];
        if (hour->unsaved)
            round_put_entity(core->round, ENTITY_USE, arena_printf(&core->round->arena, "%zu", i),
                             &hour->chart->base);
        hour->unsaved = false;
    }
    timeline->unsaved_since_ms = 0;
}

void timeline_note(struct core *core)
{
    const struct engine *engine = core->engine;
    struct timeline *timeline = timeline_of(core);
    pass_time(timeline, engine);
    while (timeline->queues.count < engine->queues.count)
        VEC_PUSH(timeline->queues, (struct queue_use){0});
    for (size_t i = 0; i < engine->queues.count; i++) {
        timeline->queues.items[i].running = engine->queues.items[i]->slots[STATE_RUNNING];
        timeline->queues.items[i].pending = engine->queues.items[i]->slots[STATE_PENDING];
    }
    int64_t since_ms = timeline->unsaved_since_ms;
    if (since_ms && (round_writes(core->round) || engine->now_ms >= since_ms + UNSAVED_MS))
        save(core, timeline);
}

/* The present step counts only for as long as it has lasted. Nothing notes the capacity while there
 * are no jobs, so it is taken to have been as it was next. */
static void finish_chart(Pb__UseChart *chart, const struct engine *engine)
{
    size_t last = chart->n_capacity - 1;
    double weight = (double)chart->step_ms / (double)MAX(engine->now_ms % chart->step_ms, 1);
    MESSAGE_EACH (line, chart, lines) {
        (*line)->running[last] *= weight;
        (*line)->pending[last] *= weight;
    }
    double later = slots_in_service(engine);
    for (size_t step = last + 1; step-- > 0;) {
        if (chart->capacity[step] == 0)
            chart->capacity[step] = later;
        later = chart->capacity[step];
    }
}

void handle_read_use(struct core *core, struct call *call)
{
    const Pb__ReadUse *wanted = call->message->read_use;
    const struct engine *engine = core->engine;
    if (!wanted->steps || wanted->steps > (wanted->by_hour ? KEPT_HOURS : MOST_STEPS)) {
        call_refuse(core, call, (struct refusal){REFUSED_MALFORMED});
        return;
    }
    struct timeline *timeline = timeline_of(core);
    pass_time(timeline, engine);
    deposit(timeline, engine, engine->now_ms);
    int64_t step_ms = wanted->by_hour ? HOUR_MS : MINUTE_MS;
    int64_t start_ms = (engine->now_ms / step_ms + 1 - wanted->steps) * step_ms;
    Pb__Reply reply = PB__REPLY__INIT;
    reply.use = chart_create(&call->arena, start_ms, step_ms, wanted->steps);
    EACH (hour, timeline->hours, KEPT_HOURS)
        if (hour->chart && hour->chart->start_ms + HOUR_MS > start_ms)
            chart_add(&call->arena, reply.use, hour->chart);
    finish_chart(reply.use, engine);
    core_answer(core, call, &reply);
}

void timeline_free(struct core *core)
{
    if (!core->timeline)
        return;
    EACH (hour, core->timeline->hours, KEPT_HOURS)
        arena_free(&hour->memory);
    VEC_FREE(core->timeline->queues);
    free(core->timeline);
}
