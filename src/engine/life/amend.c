/* amend.c - changing a job after its submission: its terms, its queue, and its place in line. */
#include "engine/decide/decide.h"

static void change_queue(struct job *job, struct queue *from, struct queue *to)
{
    DL_DELETE(from->jobs, job);
    DL_APPEND(to->jobs, job);
    job->backfills_before = to->head->backfills;
    for (struct run *run = job->runs; run; run = run->job_next) {
        INVARIANT(!run->trip);
        DL_DELETE2(from->runs, run, queue_prev, queue_next);
        DL_APPEND2(to->runs, run, queue_prev, queue_next);
        if (run->state != STATE_SUSPENDED)
            continue;
        DL_DELETE2(from->suspended, run, paused_prev, paused_next);
        DL_APPEND2(to->suspended, run, paused_prev, paused_next);
    }
}

static struct shape *take_steered_shape(struct engine *engine, struct job *job,
                                        const struct party *party, const struct request *asked)
{
    struct arena arena = {0};
    struct request steered = course_apply(job, asked, &arena);
    struct shape *shape = shape_take(engine, party, &steered);
    arena_free(&arena);
    return shape;
}

/* It takes over the use of `party`. `terms` may be NULL. */
static void rehouse(struct engine *engine, struct job *job, struct party *party,
                    const struct request *asked, const struct job_terms *terms)
{
    struct shape *shape = take_steered_shape(engine, job, party, asked);
    job_unbind(engine, job);
    if (party->queue != job_queue(job))
        change_queue(job, job_queue(job), party->queue);
    job_drop_filing(engine, job);
    job->shape = shape;
    job->party = party;
    if (terms)
        job_take_terms(engine, job, terms);
    for (struct run *run = terms ? job->runs : NULL; run; run = run->job_next)
        run->expected_ms = job_expected_ms(job);
    job_bind(engine, job);
    engine_gained(engine);
}

void job_steer(struct engine *engine, struct job *job)
{
    rehouse(engine, job, party_take(engine, job_queue(job), &job->party->charge),
            &job_course(job)->stated, NULL);
}

static bool asks_for_no_more(struct engine *engine, const struct job *job,
                             const struct party *party, const struct job_terms *terms)
{
    struct shape *shape = shape_take(engine, party, terms->request);
    const struct request *before = job_request(job);
    bool modest = party == job->party && shape->tasks <= job->shape->tasks &&
                  shape->request.exclusive <= before->exclusive &&
                  shape->request.locality.exclusive <= before->locality.exclusive &&
                  (terms->run_limit_ms ? terms->run_limit_ms : NEVER_MS) <= job->run_limit_ms &&
                  terms->estimate_ms == job->estimate_ms;
    for (size_t resource = 0; resource < engine->policy->resource_count; resource++)
        modest &= request_least(&shape->request, resource) <= request_least(before, resource);
    shape_drop(engine, shape);
    return modest;
}

/* New terms are a person's last word on where it runs. A job that only asks for less keeps its turn
 * among the reservations, or that would send it behind them all. */
void engine_modify_job(struct engine *engine, struct job *job, const struct job_terms *terms)
{
    if (job->standing && job->standing->course) {
        course_destroy(job->standing->course);
        job->standing->course = NULL;
        job_note_holds(engine, job);
    }
    job_forget_spurning(job);
    struct party *party = party_take(engine, terms->queue, &terms->charge);
    int32_t priority = job->priority;
    bool keeps_turn = job->reservation && !job->reservation->dormant &&
                      asks_for_no_more(engine, job, party, terms);
    struct reservation former = keeps_turn ? *job->reservation : (struct reservation){0};
    rehouse(engine, job, party, terms->request, terms);
    if (keeps_turn && job->priority >= priority && job->bucket && job_may_reserve(engine, job))
        reservation_keep_place(engine, job, &former);
}

void engine_reopen(struct engine *engine, struct job *job, const struct job_terms *terms)
{
    INVARIANT(job->end_ms);
    job->end_ms = 0;
    job->party = party_take(engine, terms->queue, &terms->charge);
    job->shape = take_steered_shape(engine, job, job->party, terms->request);
    job_take_terms(engine, job, terms);
    job_standing(job)->leader = 0;
    /* Its old place may have passed to another job. */
    job_send_to_back(engine, job);
    DL_APPEND(terms->queue->jobs, job);
}

void engine_post(struct engine *engine, struct job *job, const char *message)
{
    job_standing(job)->word = condition_word_hash(message);
    job_note_holds(engine, job);
    job_tell_watchers(engine, job);
}

void engine_set_bars(struct engine *engine, struct job *job, unsigned bars)
{
    job_standing(job)->bars = bars;
    for (struct run *run = bars ? job->runs : NULL; run; run = run->job_next)
        trip_recall(engine, run);
    engine->unbarred = true;
    job_note_holds(engine, job);
    job_refresh(engine, job);
}

struct side {
    struct job *job;
    uint64_t place;
    double score;
    double system_priority;
};

static struct side leave_side(struct engine *engine, struct job *job)
{
    struct standing *standing = job_standing(job);
    struct side side = {job, job_place(job), .system_priority = standing->system_priority};
    if (job->bucket)
        lineup_leave(engine, job);
    standing->system_priority = 0;
    side.score = job_score(engine, job);
    return side;
}

static void take_side(struct engine *engine, struct job *job, struct side side, int64_t since_ms)
{
    struct standing *standing = job->standing;
    standing->eligible_ms = since_ms;
    standing->added_priority += side.score - job_score(engine, job);
    standing->system_priority = side.system_priority;
    standing->place = side.place;
    job_note_holds(engine, job);
    job_refile(engine, job);
}

/* Only their waits can set such jobs apart. */
static bool are_alike(const struct job *first, const struct job *second)
{
    return first->party == second->party && first->shape == second->shape &&
           first->run_limit_ms == second->run_limit_ms &&
           first->standing->added_priority == second->standing->added_priority &&
           indices_count(&first->indices) == indices_count(&second->indices);
}

/* The better side comes down to the other's score, and stays just ahead of it. */
static void level_sides(struct side *ahead, struct side *behind)
{
    uint64_t earlier = MIN(ahead->place, behind->place);
    behind->place = MAX(ahead->place, behind->place);
    ahead->place = earlier;
    ahead->score = behind->score;
}

/* From here on both have waited equally long, so that ageing does not undo the swap. */
void engine_swap_jobs(struct engine *engine, struct job *first, struct job *second, bool may_gain)
{
    struct side one = leave_side(engine, first);
    struct side other = leave_side(engine, second);
    int64_t since_ms = MAX(MAX(first->standing->eligible_ms, first->submit_ms),
                           MAX(second->standing->eligible_ms, second->submit_ms));
    if (!may_gain && one.score != other.score && !are_alike(first, second))
        level_sides(one.score > other.score ? &one : &other,
                    one.score > other.score ? &other : &one);
    take_side(engine, first, other, since_ms);
    take_side(engine, second, one, since_ms);
    engine_gained(engine);
}

static int compare_places(const void *a, const void *b)
{
    return COMPARE(job_place(*(struct job *const *)a), job_place(*(struct job *const *)b));
}

/* The jobs from `first` to `last` pass their places round, so no other job's changes. */
static void rotate(struct engine *engine, struct job **first, struct job **last, bool upward)
{
    size_t count = (size_t)(last - first) + 1;
    uint64_t *places = xcalloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        places[i] = job_place(first[i]);
        if (first[i]->bucket)
            lineup_leave(engine, first[i]);
    }
    /* Refiling one member of an array can put the others in line too. */
    for (size_t i = 0; i < count; i++)
        job_standing(first[i])->place = places[(i + (upward ? 1 : count - 1)) % count];
    for (size_t i = 0; i < count; i++) {
        job_note_holds(engine, first[i]);
        job_refile(engine, first[i]);
    }
    free(places);
}

size_t engine_move_job(struct engine *engine, struct job *job, size_t position, bool from_bottom,
                       bool among_all)
{
    VEC(struct job *) line = {0};
    size_t from = 0;
    VEC_PUSH(line, job);
    for (struct job *other = job_queue(job)->jobs; other; other = other->next) {
        if (other == job || !job_is_waiting(other) || other->priority != job->priority ||
            (!among_all && other->owner != job->owner))
            continue;
        VEC_PUSH(line, other);
        from += job_place(other) < job_place(job);
    }
    VEC_SORT(line, compare_places);
    position = MIN(MAX(position, 1), line.count);
    size_t to = from_bottom ? line.count - position : position - 1;
    if (to != from)
        rotate(engine, &line.items[MIN(from, to)], &line.items[MAX(from, to)], to < from);
    VEC_FREE(line);
    engine_gained(engine);
    return position;
}
