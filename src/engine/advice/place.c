/* place.c - how many are ahead of a job in its queue, and the numbers that put them there. */
#include "engine/advice/internal.h"
#include "engine/views.h"

static void add_merit(struct advice *advice, struct arena *arena, struct merit merit)
{
    merit.subject = arena_string(arena, merit.subject);
    ARENA_PUSH(arena, advice->merits, advice->merit_count, merit);
}

static void add_shares(struct advice *advice, const struct engine *engine,
                       const struct share_node *node, struct arena *arena)
{
    if (!node || !node->parent)
        return;
    add_shares(advice, engine, node->parent, arena);
    add_merit(
        advice, arena,
        node->held
            ? (struct merit){MERIT_DOMINANT_SHARE, share_dominant(engine, node, NULL), node->path}
            : (struct merit){MERIT_FAIR_SHARE, share_priority(engine, node), node->path});
}

static void add_components(struct advice *advice, const struct engine *engine,
                           const struct job *job, struct arena *arena)
{
    static const enum merit_kind kinds[COMPONENTS] = {
        [COMPONENT_CREDENTIALS] = MERIT_CREDENTIALS, [COMPONENT_FAIR_SHARE] = MERIT_SHARE,
        [COMPONENT_SERVICE] = MERIT_WAITING,         [COMPONENT_RESOURCES] = MERIT_RESOURCES,
        [COMPONENT_TARGETS] = MERIT_TARGETS,         [COMPONENT_WORK] = MERIT_WORK,
    };
    for (enum component which = 0; which < COMPONENTS; which++) {
        double value = formula_component(engine, job, which);
        if (value != 0)
            add_merit(advice, arena, (struct merit){kinds[which], value});
    }
}

static void add_merits(struct advice *advice, const struct engine *engine, const struct job *job,
                       struct arena *arena)
{
    const struct queue *queue = job_queue(job);
    const struct standing *standing = job->standing;
    add_merit(advice, arena,
              (struct merit){MERIT_QUEUE_PRIORITY, (double)queue->policy->priority, queue->name});
    add_shares(advice, engine, job->party->lineup->share, arena);
    if (standing && standing->system_priority > 0) {
        add_merit(advice, arena, (struct merit){MERIT_SYSTEM_PRIORITY, standing->system_priority});
        return;
    }
    if (queue->policy->order == ORDER_BY_FORMULA)
        add_components(advice, engine, job, arena);
    else if (queue->policy->order == ORDER_ADAPTIVELY)
        add_merit(advice, arena,
                  (struct merit){MERIT_PREDICTED_MINUTES,
                                 (double)adaptive_prediction_ms(job) / (double)MINUTE_MS});
    else if (job_aged_priority(engine, job) != 0)
        add_merit(advice, arena,
                  (struct merit){MERIT_JOB_PRIORITY, job_aged_priority(engine, job)});
    if (standing && standing->added_priority != 0)
        add_merit(advice, arena, (struct merit){MERIT_ADDED, standing->added_priority});
}

static bool is_in_line(const struct job *job)
{
    return job->counts[STATE_PENDING] && (job->bucket || job->reservation);
}

/* The keys of the turns above a job are the same for all of its lineup, and dear to work out. */
static void find_position(struct advice *advice, const struct engine *engine, const struct job *job)
{
    struct arena passing = {0};
    struct map orders = {0}; /* By lineup: below 0 if its turns come before the job's. */
    struct place_view own = engine_view_turns(engine, job, &passing);
    advice->position = 1;
    for (const struct job *other = job_queue(job)->jobs; other; other = other->next) {
        if (!is_in_line(other))
            continue;
        int *order = map_get(&orders, (uintptr_t)other->party->lineup);
        if (!order) {
            order = ARENA_NEW(&passing, int);
            *order = places_compare(engine_view_turns(engine, other, &passing), own);
            map_put(&orders, (uintptr_t)other->party->lineup, order);
        }
        bool ahead =
            *order ? *order < 0
                   : rank_precedes(job_present_rank(engine, other), job_present_rank(engine, job));
        advice->position += ahead ? other->counts[STATE_PENDING] : 0;
        advice->line_length += other->counts[STATE_PENDING];
    }
    map_free(&orders);
    arena_free(&passing);
}

struct advice engine_advise(struct engine *engine, struct plea *plea, struct arena *arena)
{
    struct advice advice = {0};
    order_catch_up(engine);
    add_merits(&advice, engine, plea->job, arena);
    if (is_in_line(plea->job))
        find_position(&advice, engine, plea->job);
    for (uint32_t earlier = 0; advice.position && earlier < plea->position; earlier++)
        advice.position += job_has_pending_at(plea->job, earlier);
    if (!job_obstacle(engine, plea->job))
        advice_add_cures(&advice, engine, plea, arena);
    return advice;
}
