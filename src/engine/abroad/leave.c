/* leave.c - whether a waiting job has leave to go to another cluster, and if not, why. */
#include "engine/internal.h"

#define FIRST_REST_MS SECOND_MS

enum {
    MOST_DOUBLINGS = 9
};

/* Or NULL. */
static const char *tie_to_home(const struct job *job)
{
    const struct party *party = job->party;
    if (party->charge.guest)
        return "it has been forwarded once already";
    if (party->charge.interactive)
        return "it is interactive";
    if (!party->may_forward)
        return "its queue forwards only other users' jobs";
    if (*party->charge.reservation)
        return "it uses a reservation of this cluster";
    if (job->standing && job->standing->leader)
        return "it joins a job of this cluster";
    return job->shape->asked.hosts.count ? "it names hosts of this cluster" : NULL;
}

bool job_may_travel(const struct job *job)
{
    return job_queue(job)->outlets.count && !tie_to_home(job);
}

static int64_t delay_end_ms(const struct job *job)
{
    return job_after_delay(job, labs(job_queue(job)->policy->sending.delay_ms));
}

static bool must_stay_for_now(const struct engine *engine, const struct job *job)
{
    return job_queue(job)->policy->sending.delay_ms > 0 && delay_end_ms(job) > engine->now_ms;
}

/* NULL once its rest is over. */
static const struct spurning *spurning_of(const struct engine *engine, const struct job *job)
{
    const struct spurning *spurning = job->standing ? job->standing->spurning : NULL;
    return spurning && spurning->until_ms > engine->now_ms ? spurning : NULL;
}

bool job_is_resting(const struct engine *engine, const struct job *job)
{
    return spurning_of(engine, job) != NULL;
}

uint32_t job_outlets(const struct engine *engine, const struct job *job)
{
    if (!job_may_travel(job) || must_stay_for_now(engine, job))
        return 0;
    const struct spurning *spurning = spurning_of(engine, job);
    uint32_t all = UINT32_MAX >> (MAX_DESTINATIONS - job_queue(job)->outlets.count);
    return spurning ? all & ~spurning->outlets : all;
}

bool job_may_only_travel(const struct engine *engine, const struct job *job)
{
    return job_queue(job)->policy->sending.delay_ms < 0 && delay_end_ms(job) > engine->now_ms &&
           job_outlets(engine, job);
}

int64_t job_travel_alarm_ms(const struct engine *engine, const struct job *job)
{
    const struct spurning *spurning = spurning_of(engine, job);
    int64_t alarm_ms = spurning ? spurning->until_ms : NEVER_MS;
    return delay_end_ms(job) > engine->now_ms ? MIN(alarm_ms, delay_end_ms(job)) : alarm_ms;
}

/* Elements of an array that were sent together come back together, and count as one. A further
 * outlet begins the rest anew, or a job could go to and fro between two and never try a third. */
void job_note_spurning(struct engine *engine, struct job *job, const struct outlet *outlet,
                       const char *why)
{
    const struct queue *queue = job_queue(job);
    struct standing *standing = job_standing(job);
    if (!standing->spurning)
        standing->spurning = xcalloc(1, sizeof *standing->spurning);
    struct spurning *spurning = standing->spurning;
    if (!spurning_of(engine, job)) {
        spurning->outlets = 0;
        spurning->rest_ms = spurning->rest_ms
                                ? MIN(2 * spurning->rest_ms, FIRST_REST_MS << MOST_DOUBLINGS)
                                : FIRST_REST_MS;
    }
    spurning->until_ms = engine->now_ms + spurning->rest_ms;
    for (size_t i = 0; i < queue->outlets.count; i++)
        spurning->outlets |= (uint32_t)(queue->outlets.items[i] == outlet) << i;
    spurning->last = outlet;
    replace_string(&spurning->why, why);
}

void job_forget_spurning(struct job *job)
{
    if (!job->standing || !job->standing->spurning)
        return;
    free(job->standing->spurning->why);
    free(job->standing->spurning);
    job->standing->spurning = NULL;
}

static const char *lack_of_room(const struct outlet *outlet, int64_t tasks, struct arena *arena)
{
    if (outlet->trouble)
        return arena_string(arena, outlet->trouble);
    if (outlet->waiting_jobs >= outlet->most_jobs)
        return arena_printf(arena, "%ld of this cluster's jobs may wait there, and %ld do",
                            outlet->most_jobs, outlet->waiting_jobs);
    if (outlet->waiting_tasks + tasks > outlet->most_tasks)
        return arena_printf(arena, "%ld of this cluster's tasks may wait there, and %ld do",
                            outlet->most_tasks, outlet->waiting_tasks);
    return "earlier jobs are on their way there";
}

static struct reason why_not_to(const struct engine *engine, const struct job *job, size_t which,
                                struct arena *arena)
{
    const struct outlet *outlet = job_queue(job)->outlets.items[which];
    const struct spurning *spurning = spurning_of(engine, job);
    struct reason reason = {REASON_NOT_FORWARDED, .host = outlet->name};
    if (!outlet->trouble && spurning && (spurning->outlets >> which & 1)) {
        reason.subject = spurning->last == outlet ? arena_string(arena, spurning->why)
                                                  : "it has come back from there";
        reason.time_ms = spurning->until_ms;
    } else {
        reason.subject = lack_of_room(outlet, job->shape->tasks, arena);
    }
    return reason;
}

struct reasons job_why_staying(const struct engine *engine, const struct job *job,
                               struct arena *arena)
{
    struct reasons reasons = {0};
    size_t count = job_queue(job)->outlets.count;
    struct reason general = {REASON_NOT_FORWARDED, .subject = count ? tie_to_home(job) : NULL};
    if (!general.subject && count && must_stay_for_now(engine, job)) {
        general.subject = "its queue tries this cluster first";
        general.time_ms = delay_end_ms(job);
    }
    if (general.subject)
        ARENA_PUSH(arena, reasons.items, reasons.count, general);
    for (size_t i = 0; i < count && !general.subject; i++)
        ARENA_PUSH(arena, reasons.items, reasons.count, why_not_to(engine, job, i, arena));
    if (job_may_only_travel(engine, job))
        ARENA_PUSH(arena, reasons.items, reasons.count,
                   (struct reason){REASON_FORWARD_FIRST, .time_ms = delay_end_ms(job)});
    return reasons;
}
