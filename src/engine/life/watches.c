/* watches.c - conditions on other jobs, kept true to those jobs as they change.
 * A test is linked to each job that it names, and counts the verdicts of its links. So a change
 * costs the links of the job that changed, however many jobs a test covers. */
#include "engine/internal.h"

struct watch_step {
    struct clause clause; /* Without its names and ids. */
    size_t verdicts[VERDICT_FOR_GOOD + 1];
    struct watch_link *links;
    size_t link_count;
};

struct watch_link {
    struct watch *watch;
    struct watch_step *step;
    struct job *target; /* NULL once it has finished. */
    enum verdict verdict;
    job_id id;
    struct job *partner; /* The target of a paired test, which it pins; or NULL. */
    struct watch_link *prev;
    struct watch_link *next;
};

/* The elements that a test looks at. */
struct sample {
    const struct mark *marks;
    uint32_t size;
    uint32_t matching;
    uint32_t finished_matching;
    uint32_t unfinished;
};

static enum verdict verdict_of(bool holds, bool settled)
{
    if (holds)
        return settled ? VERDICT_FOR_GOOD : VERDICT_FOR_NOW;
    return settled ? VERDICT_NEVER : VERDICT_NOT_YET;
}

/* Of the element at `position`, or of all if that is NO_POSITION. */
static void take_sample(const struct job *job, const struct clause *test, uint32_t position,
                        struct sample *sample)
{
    uint32_t counts[JOB_STATES] = {0};
    uint32_t waiting_abroad = job->standing ? job->standing->waiting_abroad : 0;
    if (position == NO_POSITION) {
        *sample = (struct sample){job->marks, indices_count(&job->indices)};
        memcpy(counts, job_whole_counts(job), sizeof counts);
    } else {
        *sample = (struct sample){&job->marks[position], 1};
        counts[sample->marks->state] = 1;
        waiting_abroad = sample->marks->waits_abroad;
    }
    counts[STATE_RUNNING] -= waiting_abroad;
    counts[STATE_PENDING] += waiting_abroad;
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        sample->matching += state_in(state, test->states) ? counts[state] : 0;
        sample->finished_matching +=
            state_in(state, test->states & STATES_FINISHED) ? counts[state] : 0;
        sample->unfinished += state_in(state, STATES_UNFINISHED) ? counts[state] : 0;
    }
}

static bool result_passes(const struct clause *test, struct mark mark)
{
    if (test->op == CLAUSE_AFTERMATH)
        return mark.failed_afterwards == test->value;
    return term_compares(test->comparison, mark.exit_code, (double)test->value);
}

static bool results_pass(const struct clause *test, const struct sample *sample)
{
    EACH (mark, sample->marks, sample->size)
        if (!mark->has_exit_code || !result_passes(test, *mark))
            return false;
    return true;
}

/* In the end the count will lie between the matching elements that have finished, and those plus
 * all that have not. The verdict is settled if it is the same throughout that span. */
static enum verdict judge_count(enum term_op comparison, int64_t value, const struct sample *sample)
{
    double low = sample->finished_matching;
    double high = low + sample->unfinished;
    double nearest = MIN(MAX((double)value, low), high);
    bool holds = term_compares(comparison, sample->matching, (double)value);
    bool settled = term_compares(comparison, low, (double)value) == holds &&
                   term_compares(comparison, high, (double)value) == holds &&
                   term_compares(comparison, nearest, (double)value) == holds;
    return verdict_of(holds, settled);
}

static enum verdict judge_at(const struct job *job, const struct clause *test, uint32_t position)
{
    struct sample sample;
    if (test->op == CLAUSE_WORD)
        return verdict_of(job->standing && job->standing->word == test->value, job->end_ms);
    take_sample(job, test, position, &sample);
    if (test->op == CLAUSE_COUNT)
        return judge_count(test->comparison, test->value, &sample);
    enum verdict verdict = judge_count(TERM_EQUAL, sample.size, &sample);
    if (test->op != CLAUSE_STATE && verdict_holds(verdict) && !results_pass(test, &sample))
        return VERDICT_NEVER;
    return verdict;
}

static enum verdict judge(const struct job *job, const struct clause *test)
{
    uint32_t position = test->index ? indices_position(&job->indices, test->index) : NO_POSITION;
    return test->index && position == NO_POSITION ? VERDICT_NEVER : judge_at(job, test, position);
}

static enum verdict negate(enum verdict verdict)
{
    return verdict_of(!verdict_holds(verdict),
                      verdict == VERDICT_NEVER || verdict == VERDICT_FOR_GOOD);
}

static enum verdict both(enum verdict a, enum verdict b)
{
    if (a == VERDICT_NEVER || b == VERDICT_NEVER)
        return VERDICT_NEVER;
    return MIN(a, b);
}

static enum verdict paired_verdict(const struct watch_step *step, uint32_t position)
{
    enum verdict verdict = VERDICT_FOR_GOOD;
    EACH (link, step->links, step->link_count) {
        bool exists = link->partner && position < indices_count(&link->partner->indices);
        verdict = both(verdict,
                       exists ? judge_at(link->partner, &step->clause, position) : VERDICT_NEVER);
    }
    return verdict;
}

static enum verdict step_verdict(const struct watch_step *step, uint32_t position)
{
    enum verdict verdict = VERDICT_FOR_GOOD;
    if (step->clause.paired && position != NO_POSITION)
        return paired_verdict(step, position);
    for (enum verdict each = 0; each <= VERDICT_FOR_GOOD; each++)
        if (step->verdicts[each])
            verdict = both(verdict, each);
    return verdict;
}

enum verdict watch_verdict_at(const struct watch *watch, uint32_t position)
{
    enum verdict stack[CONDITION_MAX_DEPTH];
    stack[0] = VERDICT_FOR_GOOD;
    size_t depth = 0;
    EACH (step, watch->steps, watch->step_count) {
        enum clause_op op = step->clause.op;
        if (clause_is_test(&step->clause)) {
            stack[depth++] = step_verdict(step, position);
            continue;
        }
        INVARIANT(depth >= (op == CLAUSE_NOT ? 1 : 2));
        enum verdict right = stack[--depth];
        enum verdict left = op == CLAUSE_NOT ? VERDICT_NEVER : stack[--depth];
        if (op == CLAUSE_NOT)
            stack[depth++] = negate(right);
        else if (op == CLAUSE_AND)
            stack[depth++] = both(left, right);
        else
            stack[depth++] = negate(both(negate(left), negate(right)));
    }
    return stack[0];
}

static enum verdict evaluate(const struct watch *watch)
{
    return watch_verdict_at(watch, NO_POSITION);
}

void watch_find_open(struct watch *watch)
{
    const struct job *job = watch->job;
    uint32_t unseen = job->counts[STATE_PENDING];
    watch->verdict = unseen ? VERDICT_NEVER : VERDICT_NOT_YET;
    for (uint32_t position = job->next_pending; unseen && !verdict_holds(watch->verdict);
         position++) {
        if (!job_has_pending_at(job, position))
            continue;
        unseen--;
        enum verdict verdict = watch_verdict_at(watch, position);
        watch->verdict = verdict == VERDICT_NEVER ? watch->verdict : verdict;
        watch->open = position;
    }
}

static void attach(struct watch_link *link, struct job *target)
{
    link->verdict = target ? judge(target, &link->step->clause) : VERDICT_NEVER;
    link->step->verdicts[link->verdict]++;
    link->target = target && !target->end_ms ? target : NULL;
    if (link->target)
        DL_APPEND(target->watchers, link);
}

static void mention(struct engine *engine, job_id id)
{
    size_t *count = map_get(&engine->mentions, id);
    if (!count) {
        count = xcalloc(1, sizeof *count);
        map_put(&engine->mentions, id, count);
    }
    (*count)++;
}

static void unmention(struct engine *engine, job_id id)
{
    size_t *count = map_get(&engine->mentions, id);
    if (--*count)
        return;
    map_remove(&engine->mentions, id);
    free(count);
}

bool engine_needs_job(const struct engine *engine, job_id id)
{
    return map_get(&engine->jobs, id) || map_get(&engine->mentions, id);
}

static void add_link(struct engine *engine, struct watch *watch, struct watch_step *step, job_id id)
{
    struct job *target = engine_find_job(engine, id);
    mention(engine, id);
    struct watch_link *link = &watch->links[watch->link_count++];
    *link =
        (struct watch_link){watch, step, .id = id, .partner = step->clause.paired ? target : NULL};
    step->link_count++;
    if (link->partner)
        engine_pin(target);
    attach(link, target);
}

struct watch *engine_watch(struct engine *engine, const struct condition *condition, void *owner)
{
    struct watch *watch = xcalloc(1, sizeof *watch);
    size_t links = 0;
    EACH (clause, condition->clauses, condition->clause_count)
        links += clause->job_count;
    watch->owner = owner;
    watch->steps = xcalloc(condition->clause_count, sizeof *watch->steps);
    watch->links = xcalloc(links, sizeof *watch->links);
    EACH (clause, condition->clauses, condition->clause_count) {
        struct watch_step *step = &watch->steps[watch->step_count++];
        step->clause = *clause;
        step->clause.name = NULL;
        step->clause.jobs = NULL;
        step->links = &watch->links[watch->link_count];
        EACH (id, clause->jobs, clause->job_count)
            add_link(engine, watch, step, *id);
    }
    watch->verdict = evaluate(watch);
    return watch;
}

/* The jobs that it names may have been forgotten since, and so cannot be asked again. */
struct watch *watch_copy(struct engine *engine, const struct watch *watch, struct job *job)
{
    if (!watch)
        return NULL;
    struct watch *copy = xcalloc(1, sizeof *copy);
    *copy = *watch;
    copy->job = job;
    copy->steps = xcalloc(watch->step_count, sizeof *copy->steps);
    copy->links = xcalloc(watch->link_count, sizeof *copy->links);
    for (size_t i = 0; i < watch->step_count; i++) {
        copy->steps[i] = watch->steps[i];
        copy->steps[i].links = copy->links + (watch->steps[i].links - watch->links);
    }
    for (size_t i = 0; i < watch->link_count; i++) {
        struct watch_link *link = &copy->links[i];
        *link = watch->links[i];
        mention(engine, link->id);
        link->watch = copy;
        link->step = copy->steps + (link->step - watch->steps);
        if (link->partner)
            engine_pin(link->partner);
        if (link->target)
            DL_APPEND(link->target->watchers, link);
    }
    return copy;
}

void engine_depend(struct engine *engine, struct job *job, const struct condition *condition)
{
    job_unwatch(engine, &job->dependency);
    if (condition->clause_count) {
        job->dependency = engine_watch(engine, condition, NULL);
        job->dependency->job = job;
    }
    EACH (clause, condition->clauses, condition->clause_count)
        job->dependency->paired |= clause->paired;
    job_refresh(engine, job);
}

static void relink(struct engine *engine, struct job *job)
{
    struct watch *watch = job->dependency;
    if (!watch)
        return;
    EACH (link, watch->links, watch->link_count) {
        struct job *target = link->target ? NULL : engine_find_job(engine, link->id);
        if (!target || target->end_ms)
            continue;
        link->step->verdicts[link->verdict]--;
        attach(link, target);
    }
    watch->verdict = evaluate(watch);
    job_refresh(engine, job);
}

void engine_relink(struct engine *engine)
{
    engine_each_job(engine, relink);
}

void watch_free(struct watch *watch)
{
    free(watch->steps);
    free(watch->links);
    free(watch);
}

void engine_unwatch(struct engine *engine, struct watch *watch)
{
    EACH (link, watch->links, watch->link_count) {
        unmention(engine, link->id);
        if (link->target)
            DL_DELETE(link->target->watchers, link);
    }
    EACH (link, watch->links, watch->link_count)
        if (link->partner)
            engine_unpin(engine, link->partner);
    if (!watch->job)
        VEC_EACH (settled, engine->changes.settled)
            *settled = *settled == watch ? NULL : *settled;
    watch_free(watch);
}

typedef VEC(struct watch *) watch_list;

/* A finished job has nothing more to tell, so its links are cut and it can be forgotten. */
static void tell_watchers(struct job *job, watch_list *stale)
{
    struct watch_link *link;
    DL_FOREACH (job->watchers, link) {
        enum verdict verdict = judge(job, &link->step->clause);
        if ((verdict != link->verdict || link->partner) && !link->watch->stale) {
            link->watch->stale = true;
            VEC_PUSH(*stale, link->watch);
        }
        link->step->verdicts[link->verdict]--;
        link->step->verdicts[verdict]++;
        link->verdict = verdict;
        link->target = job->end_ms ? NULL : job;
    }
    if (job->end_ms)
        job->watchers = NULL;
}

static void reconsider(struct engine *engine, struct watch *watch)
{
    watch->stale = false;
    if (watch->job) {
        watch->verdict = evaluate(watch);
        job_refresh(engine, watch->job);
    } else if (watch->verdict == VERDICT_NOT_YET) {
        watch->verdict = evaluate(watch);
        if (watch->verdict != VERDICT_NOT_YET)
            VEC_PUSH(engine->changes.settled, watch);
    }
}

void job_tell_watchers(struct engine *engine, struct job *job)
{
    if (job->news_for_watchers)
        return;
    job->news_for_watchers = true;
    engine_pin(job);
    VEC_PUSH(engine->news, job);
}

static void spread_news(struct engine *engine)
{
    watch_list stale = {0};
    VEC_EACH (job, engine->news) {
        (*job)->news_for_watchers = false;
        tell_watchers(*job, &stale);
        engine_unpin(engine, *job);
    }
    engine->news.count = 0;
    VEC_EACH (watch, stale)
        reconsider(engine, *watch);
    VEC_FREE(stale);
}

static void kill_orphans(struct engine *engine)
{
    for (size_t i = 0, count = engine->orphans.count; i < count; i++) {
        struct job *job = engine_find_job(engine, engine->orphans.items[i]);
        if (!job)
            continue;
        EACH_MEMBER (member, job)
            if (member->party && member->standing->timing.dies_orphaned && job_is_waiting(member) &&
                job_obstacle(engine, member) == REASON_DEPENDENCY_NEVER)
                job_cancel(engine, member, ENDING_ORPHANED);
    }
    engine->orphans.count = 0;
}

/* An orphan's end may orphan others in turn. */
void watch_update_all(struct engine *engine)
{
    do {
        spread_news(engine);
        kill_orphans(engine);
    } while (engine->news.count);
}
