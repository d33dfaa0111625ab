/* lanes.c - remembering refusals, so that each is made once for all the jobs that it covers. */
#include "engine/order/order.h"

/* Everything but limits and needs that can change whether a job finds room. It has no padding. */
struct traits {
    const struct interned *pattern;
    const struct class_state *service_class;
    uint64_t admissions;
    job_id leader;    /* Which it may not preempt. */
    int64_t whole_ms; /* See hidden_duration_ms(). */
    int64_t tier;     /* This and the next say whom it outranks. */
    int32_t priority;
    bool may_reserve;
    bool may_preempt;
    bool endless;
    uint8_t flags;
    uint32_t outlets;
    uint32_t only_travels;
};

static int octave(int64_t amount)
{
    return amount > 0 ? 64 - __builtin_clzll((uint64_t)amount) : 0;
}

static int octaves_of(struct needs needs)
{
    return octave(needs.memory_bytes) << 8 | octave(needs.duration_ms);
}

static size_t size_class(int64_t tasks)
{
    enum {
        EXACT = 16
    };
    return tasks < EXACT ? (size_t)MAX(tasks, 0)
                         : (size_t)MIN(EXACT + octave(tasks / EXACT) - 1, SIZE_CLASSES - 1);
}

struct needs job_needs(const struct engine *engine, struct job *job)
{
    int64_t duration_ms = engine->supply->durations_matter ? job_expected_ms(job) : 0;
    if (job_queue(job)->policy->interruptible_ms)
        duration_ms = MIN(duration_ms, job_least_gap_ms(job));
    return (struct needs){job->shape->memory_bytes, duration_ms};
}

void kin_drop(struct engine *engine, struct kin *kin)
{
    if (!kin || !intern_drop(&engine->order->kins, &kin->interned))
        return;
    VEC_FREE(kin->lanes);
    free(kin);
}

void kin_prefetch(const struct kin *kin)
{
    prefetch(kin, kin ? sizeof *kin + sizeof(struct traits) : 0);
}

/* An interruptible job's needs give only the shortest gap of use to it. But it reserves, holds up
 * its queue and borrows for all of its time. */
static int64_t hidden_duration_ms(const struct engine *engine, const struct job *job)
{
    const struct queue_policy *policy = job_queue(job)->policy;
    bool matters = policy->reserving.depth || policy->strict || engine->policy->guarantee_count;
    return policy->interruptible_ms && matters ? job_expected_ms(job) : 0;
}

static struct kin *kin_for(struct engine *engine, const struct job *job)
{
    const struct queue_policy *policy = job_queue(job)->policy;
    struct traits traits = {
        job->shape->pattern,
        job->party->service_class,
        job->party->admissions,
        job->standing && job_queue(job)->preempts ? job->standing->leader : 0,
        hidden_duration_ms(engine, job),
        policy->preempts_within ? job->party->charge.tier : 0,
        policy->preempts_within == WITHIN_BY_JOB_PRIORITY ? job->priority : 0,
        job_may_reserve(engine, job),
        job_may_preempt(engine, job),
        job_expected_ms(job) == NEVER_MS,
        (uint8_t)job->party->flags,
        job_outlets(engine, job),
        job_may_only_travel(engine, job),
    };
    struct kin *kin = job->shape->kin;
    if (!kin || memcmp(intern_key(&kin->interned), &traits, sizeof traits) != 0) {
        kin_drop(engine, kin);
        kin =
            intern_take(&engine->order->kins, (struct bytes){&traits, sizeof traits}, sizeof *kin);
        job->shape->kin = kin;
    }
    kin->queue = job_queue(job);
    kin->insists = policy->strict || traits.may_reserve;
    kin->outlets = traits.outlets;
    kin->only_travels = traits.only_travels;
    kin->least = kin->lanes.count ? needs_least(kin->least, job->place.needs) : job->place.needs;
    return kin;
}

const struct staircase *kin_refusals(const struct engine *engine, const struct kin *kin,
                                     enum aim aim)
{
    static const struct staircase none;
    const struct staircase *staircase = &kin->refused[kin->insists ? aim : AIM_START];
    return staircase->epoch == engine->epoch ? staircase : &none;
}

bool kin_is_refused(const struct engine *engine, const struct kin *kin, enum aim aim,
                    struct needs needs)
{
    const struct staircase *staircase = kin_refusals(engine, kin, aim);
    return needs_reach(needs, staircase->steps, staircase->count);
}

const struct bits *lanes_live(struct engine *engine, enum aim aim)
{
    struct order *order = engine->order;
    EACH (live, order->live, order->live_epoch == engine->epoch ? 0 : AIMS)
        bits_fill(live, true);
    order->live_epoch = engine->epoch;
    return &order->live[aim];
}

static void note_liveness(struct engine *engine, const struct lane *lane)
{
    lanes_live(engine, AIM_START);
    for (enum aim aim = 0; aim < AIMS; aim++)
        bits_put(&engine->order->live[aim], lane->index,
                 !kin_is_refused(engine, lane->kin, aim, lane->least));
}

bool lanes_any_live(struct engine *engine, const struct bits *lanes, enum aim aim,
                    int64_t most_tasks)
{
    const uint64_t *live = lanes_live(engine, aim)->words.items;
    const uint64_t *small = engine->order->small_enough[size_class(most_tasks)].words.items;
    size_t words = MIN(lanes->words.count, (engine->order->lane_count + WORD_BITS - 1) / WORD_BITS);
    for (size_t i = 0; most_tasks > 0 && i < words; i++)
        if (lanes->words.items[i] & live[i] & small[i])
            return true;
    return false;
}

/* Memory is left out, since its amount differs within a lane. */
static void note_counters(struct engine *engine, const struct lane *lane,
                          const struct request *request)
{
    for (size_t i = 0; i < engine->policy->counter_count; i++) {
        size_t resource =
            (size_t)(engine->supply->counters[i].resource - engine->policy->resources);
        bits_put(&engine->order->drawing_on[i], lane->index,
                 resource != RESOURCE_MEMORY && !request->alternative_count &&
                     request_least(request, resource));
    }
}

void lanes_refuse_counter(struct engine *engine, const struct queue *queue,
                          const struct pool *counter)
{
    const struct bits *drawing = &engine->order->drawing_on[counter - engine->supply->counters];
    const struct bits *live = lanes_live(engine, AIM_START);
    for (size_t i = 0; i < live->words.count; i++)
        live->words.items[i] &= ~(bits_word(drawing, i) & bits_word(&queue->lanes, i));
}

static struct lane *add_lane(struct engine *engine, struct kin *kin, const struct job *job,
                             int octaves)
{
    struct order *order = engine->order;
    struct lane *lane = xcalloc(1, sizeof *lane);
    lane->kin = kin;
    lane->least = job->place.needs;
    lane->index = order->spare_lanes.count ? order->spare_lanes.items[--order->spare_lanes.count]
                                           : order->lane_count++;
    size_t own = size_class(job->shape->tasks);
    for (size_t size = 0; size < SIZE_CLASSES; size++)
        bits_put(&order->small_enough[size], lane->index, size >= own);
    note_counters(engine, lane, job_request(job));
    kin->queue->least_tasks = MIN(kin->queue->least_tasks, job->shape->tasks);
    bits_put(&kin->queue->lanes, lane->index, true);
    VEC_PUSH(kin->lanes, (struct kin_lane){octaves, lane->index, lane});
    kin->interned.uses++;
    return lane;
}

const struct kin_lane *kin_find_lane(const struct kin *kin, struct needs needs)
{
    int octaves = octaves_of(needs);
    VEC_EACH (entry, kin->lanes)
        if (entry->octaves == octaves)
            return entry;
    return NULL;
}

struct lane *lane_for(struct engine *engine, const struct job *job)
{
    struct needs needs = job->place.needs;
    struct kin *kin = kin_for(engine, job);
    const struct kin_lane *entry = kin_find_lane(kin, needs);
    struct lane *lane = entry ? entry->lane : add_lane(engine, kin, job, octaves_of(needs));
    lane->least = needs_least(lane->least, needs);
    note_liveness(engine, lane);
    return lane;
}

void lane_release(struct engine *engine, struct lane *lane)
{
    if (lane->buckets)
        return;
    struct kin *kin = lane->kin;
    size_t at = 0;
    while (kin->lanes.items[at].lane != lane)
        at++;
    bits_put(&kin->queue->lanes, lane->index, false);
    VEC_REMOVE(kin->lanes, at);
    VEC_PUSH(engine->order->spare_lanes, lane->index);
    free(lane);
    kin_drop(engine, kin);
}

/* A full staircase forgets a step, which costs only time. */
void kin_refuse(struct engine *engine, struct kin *kin, enum aim aim, struct needs needs)
{
    struct staircase *staircase = &kin->refused[aim];
    size_t kept = 0;
    EACH (step, staircase->steps, staircase->epoch == engine->epoch ? staircase->count : 0)
        if (!needs_reach(*step, &needs, 1) && kept < STAIRCASE_STEPS - 1)
            staircase->steps[kept++] = *step;
    staircase->steps[kept] = needs;
    staircase->count = kept + 1;
    staircase->epoch = engine->epoch;
    VEC_EACH (each, kin->lanes)
        note_liveness(engine, each->lane);
}
