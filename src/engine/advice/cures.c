/* cures.c - the search for changes that would start a job now.
 *
 * Each knob is tried alone, and so is each other queue. If no knob is enough alone, all are turned
 * right down, and then each in turn as far back up as the job still starts. */
#include "engine/advice/internal.h"

enum {
    MOST_CURES = 4,

    /* The search runs on the scheduler's thread, and gives up past either. */
    MOST_TRIALS = 500,
    MOST_EFFORT = 2000000,
};

struct consultation {
    struct engine *engine;
    struct plea *plea;
    struct advice *advice;
    struct arena *arena;
    struct knobs knobs;
    int64_t *values; /* By knob. */
    size_t turning;  /* The knob whose value is being searched for. */
    int trials;
};

static bool is_held_up(const struct queue *queue, const struct job *job)
{
    return queue_obstacle(queue) || (queue->blocked_by.job && queue->blocked_by.job != job->id);
}

static bool finds_room(struct engine *engine, struct job *altered, const struct job *job)
{
    struct trial soft = trial_for(engine, altered, OUTLOOK_NOW);
    struct grant grant;
    soft.forgone = job->reservation;
    if (job->reservation && soft.queue == job_queue(job))
        soft.serial = job->reservation->serial;
    struct trial hard = soft;
    hard.soft = false;
    return trial_find_room(&soft, &grant) ||
           (engine->supply->has_soft_limits && trial_find_room(&hard, &grant));
}

static bool would_start(struct consultation *consultation, const struct admission *terms)
{
    struct engine *engine = consultation->engine;
    const struct job *job = consultation->plea->job;
    if (++consultation->trials > MOST_TRIALS || engine->effort > MOST_EFFORT ||
        !request_is_valid(&terms->request) || is_held_up(terms->queue, job))
        return false;
    struct job altered = *job;
    altered.bucket = NULL;
    altered.reservation = NULL;
    altered.run_limit_ms = terms->run_limit_ms;
    job_take_filing(engine, &altered, terms->queue, &terms->charge, &terms->request);
    bool starts = !job_obstacle(engine, &altered) && finds_room(engine, &altered, job);
    job_drop_filing(engine, &altered);
    return starts;
}

static int64_t run_limit_of(const struct cure *cure, int64_t unchanged_ms)
{
    EACH (change, cure->changes, cure->change_count)
        if (change->kind == CHANGE_RUN_LIMIT)
            return change->value;
    return unchanged_ms;
}

static struct cure cure_of_values(const struct consultation *consultation, struct arena *arena)
{
    struct cure cure = {0};
    for (size_t i = 0; i < consultation->knobs.count; i++) {
        struct change change = consultation->knobs.items[i].change;
        if (consultation->values[i] == change.value)
            continue;
        cure.cost += 1 - (double)consultation->values[i] / (double)change.value;
        change.value = consultation->values[i];
        ARENA_PUSH(arena, cure.changes, cure.change_count, change);
    }
    cure.request = request_changed(consultation->plea, cure.changes, cure.change_count, arena);
    return cure;
}

/* Whether the queue would admit them is asked only of the result, since a queue may refuse what is
 * too little as well as what is too much. */
static bool values_would_start(struct consultation *consultation)
{
    const struct job *job = consultation->plea->job;
    struct arena passing = {0};
    struct cure cure = cure_of_values(consultation, &passing);
    struct admission terms = {.queue = job_queue(job),
                              .charge = job->party->charge,
                              .run_limit_ms = run_limit_of(&cure, job->run_limit_ms),
                              .request = *cure.request};
    bool starts = would_start(consultation, &terms);
    arena_free(&passing);
    return starts;
}

static bool fails_steps_above_least(void *context, int64_t steps)
{
    struct consultation *consultation = context;
    const struct knob *knob = &consultation->knobs.items[consultation->turning];
    consultation->values[consultation->turning] = knob->least + (steps + 1) * knob->step;
    return !values_would_start(consultation);
}

/* People type whole gigabytes and hours, where little is lost by that. */
static int64_t rounded(const struct knob *knob, int64_t value)
{
    int64_t unit = knob->change.in_bytes ? GIB : 1;
    if (knob->change.kind == CHANGE_RUN_LIMIT)
        unit = HOUR_MS;
    return value < 8 * unit ? value : value - value % unit;
}

/* The job starts with the knob at its least, and not as it is. */
static void turn_up(struct consultation *consultation, size_t which)
{
    const struct knob *knob = &consultation->knobs.items[which];
    consultation->turning = which;
    int64_t steps = search_least((knob->change.value - knob->least - 1) / knob->step,
                                 fails_steps_above_least, consultation);
    consultation->values[which] = rounded(knob, knob->least + steps * knob->step);
}

static struct admission admit(const struct consultation *consultation, struct queue *queue,
                              const struct cure *cure)
{
    struct plea *plea = consultation->plea;
    return plea->admit(plea, queue, cure->request, run_limit_of(cure, plea->run_limit_ms),
                       consultation->arena);
}

static void keep_if_it_starts(struct consultation *consultation, struct cure cure,
                              const struct admission *admission)
{
    struct advice *advice = consultation->advice;
    if (!admission->refusal.code && would_start(consultation, admission))
        ARENA_PUSH(consultation->arena, advice->cures, advice->cure_count, cure);
}

static void conclude(struct consultation *consultation)
{
    struct cure cure = cure_of_values(consultation, consultation->arena);
    struct admission admission = admit(consultation, job_queue(consultation->plea->job), &cure);
    if (cure.change_count)
        keep_if_it_starts(consultation, cure, &admission);
}

static void try_alone(struct consultation *consultation, size_t which)
{
    const struct knob *knob = &consultation->knobs.items[which];
    consultation->values[which] = knob->least;
    if (values_would_start(consultation)) {
        turn_up(consultation, which);
        conclude(consultation);
    }
    consultation->values[which] = knob->change.value;
}

static void try_together(struct consultation *consultation)
{
    const struct knobs *knobs = &consultation->knobs;
    for (size_t i = 0; i < knobs->count; i++)
        consultation->values[i] = knobs->items[i].least;
    if (!values_would_start(consultation))
        return;
    for (size_t i = 0; i < knobs->count; i++) {
        consultation->values[i] = knobs->items[i].change.value;
        if (!values_would_start(consultation))
            turn_up(consultation, i);
    }
    conclude(consultation);
}

/* A queue that would give the job less time says so, as a second change. */
static void try_queue(struct consultation *consultation, struct queue *queue)
{
    const struct job *job = consultation->plea->job;
    const struct job_limit *limit = &queue->policy->run_limit_ms;
    int64_t asked_ms = consultation->plea->run_limit_ms;
    int64_t given_ms = asked_ms ? MIN(asked_ms, limit->ceiling) : limit->usual;
    struct cure cure = {.request = consultation->plea->request, .cost = 0.5};
    ARENA_PUSH(consultation->arena, cure.changes, cure.change_count,
               (struct change){CHANGE_QUEUE, .subject = queue->name});
    if (given_ms < job->run_limit_ms) {
        ARENA_PUSH(consultation->arena, cure.changes, cure.change_count,
                   (struct change){CHANGE_RUN_LIMIT, given_ms});
        cure.cost += 1 - (double)given_ms / (double)job->run_limit_ms;
    }
    struct admission admission = admit(consultation, queue, &cure);
    keep_if_it_starts(consultation, cure, &admission);
}

/* A job that leaves its queue gives up its reservation, and others could be first to the room. */
static bool is_worth_trying(const struct queue *queue, const struct job *job)
{
    return queue != job_queue(job) && !is_held_up(queue, job) &&
           (!job->reservation || queue->level > job_queue(job)->level);
}

static void search(struct consultation *consultation)
{
    const struct plea *plea = consultation->plea;
    for (size_t i = 0; i < consultation->knobs.count; i++)
        consultation->values[i] = consultation->knobs.items[i].change.value;
    if (values_would_start(consultation))
        return;
    for (size_t i = 0; i < consultation->knobs.count; i++)
        try_alone(consultation, i);
    if (!consultation->advice->cure_count && consultation->knobs.count > 1)
        try_together(consultation);
    VEC_EACH (queue, consultation->engine->queues_by_priority)
        if ((plea->kinds & CHANGE_BIT(CHANGE_QUEUE)) && is_worth_trying(*queue, plea->job))
            try_queue(consultation, *queue);
}

static int compare_cures(const void *a, const void *b)
{
    const struct cure *first = a;
    const struct cure *second = b;
    if (first->cost != second->cost)
        return COMPARE(first->cost, second->cost);
    if (first->changes->kind != second->changes->kind)
        return COMPARE(first->changes->kind, second->changes->kind);
    return strcmp(text_or(first->changes->subject, ""), text_or(second->changes->subject, ""));
}

void advice_add_cures(struct advice *advice, struct engine *engine, struct plea *plea,
                      struct arena *arena)
{
    struct consultation consultation = {engine, plea, advice, arena, knobs_of(engine, plea, arena)};
    int64_t effort = engine->effort;
    consultation.values = arena_alloc(arena, consultation.knobs.count, sizeof(int64_t));
    engine->effort = 0;
    reservation_charge_meters(plea->job->reservation, -1);
    search(&consultation);
    reservation_charge_meters(plea->job->reservation, 1);
    engine->effort = effort;
    sort_items(advice->cures, advice->cure_count, sizeof *advice->cures, compare_cures);
    advice->cure_count = MIN(advice->cure_count, MOST_CURES);
}
