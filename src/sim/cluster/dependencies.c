#include "sim/cluster/dependencies.h"

#include "base/units.h"
#include "wire/convert.h"

struct past_job {
    struct indices indices;
    size_t first_fate; /* Those of its elements follow, by position. */
    size_t fate_count;
    struct fate whole; /* The latest times of any element, and a failure if any failed. */
    const struct condition *condition; /* Or NULL. */
};

struct dependent {
    size_t index;
    uint32_t position;
    const struct condition *condition;
};

static struct past_job *meet(struct dependencies *dependencies, const Pb__JobRecord *record)
{
    struct past_job *job = map_get(&dependencies->jobs, record->id);
    if (job)
        return job;
    job = ARENA_NEW(&dependencies->arena, struct past_job);
    job->indices = indices_of_job(&dependencies->arena, record);
    job->first_fate = dependencies->fates.count;
    map_put(&dependencies->jobs, record->id, job);
    return job;
}

void dependencies_note_fate(struct dependencies *dependencies, const struct row *row)
{
    const Pb__Element *element = row->element;
    struct past_job *job = meet(dependencies, row->job);
    struct fate fate = {
        row->state, .end_ms = state_in(row->state, STATES_FINISHED) ? element->end_ms : NEVER_MS};
    fate.start_ms = element->dispatch_ms ? element->dispatch_ms : fate.end_ms;
    VEC_PUSH(dependencies->fates, fate);
    job->fate_count++;
    job->whole =
        (struct fate){job->whole.state == STATE_FAILED ? STATE_FAILED : fate.state,
                      MAX(job->whole.start_ms, fate.start_ms), MAX(job->whole.end_ms, fate.end_ms)};
}

static const struct condition *keep_condition(struct arena *arena, const struct row *row)
{
    struct condition *condition = ARENA_NEW(arena, struct condition);
    const Pb__Condition *kept = message_copy(arena, &row->spec->dependency->base);
    return kept && condition_from_wire(arena, kept, condition) ? condition : NULL;
}

void dependencies_note_job(struct dependencies *dependencies, const struct row *row, size_t index)
{
    if (!row->spec->dependency || !row->spec->dependency->n_clauses)
        return;
    struct past_job *job = meet(dependencies, row->job);
    if (!job->condition)
        job->condition = keep_condition(&dependencies->arena, row);
    if (job->condition)
        VEC_PUSH(dependencies->dependents,
                 (struct dependent){index, row->position, job->condition});
}

static struct fate fate_asked(const struct dependencies *dependencies, const struct past_job *job,
                              const struct clause *test, uint32_t own_position)
{
    uint32_t position = test->index ? indices_position(&job->indices, test->index) : NO_POSITION;
    position = test->paired ? own_position : position;
    return position < job->fate_count ? dependencies->fates.items[job->first_fate + position]
                                      : job->whole;
}

static int64_t time_passed(const struct clause *test, struct fate fate)
{
    bool is_of_states = test->op == CLAUSE_STATE || test->op == CLAUSE_COUNT;
    if (is_of_states && (test->states & STATES_STARTED))
        return fate.start_ms;
    return test->op != CLAUSE_STATE || state_in(fate.state, test->states) ? fate.end_ms : NEVER_MS;
}

/* A job that is not listed ended before the period, or is forgotten. */
static int64_t time_of_test(const struct dependencies *dependencies, const struct clause *test,
                            uint32_t own_position)
{
    int64_t time_ms = 0;
    EACH (id, test->jobs, test->job_count) {
        const struct past_job *job = map_get(&dependencies->jobs, *id);
        int64_t passed_ms =
            job ? time_passed(test, fate_asked(dependencies, job, test, own_position)) : 0;
        time_ms = MAX(time_ms, passed_ms);
    }
    return time_ms;
}

/* A negation holds from the beginning, if it ever does. */
static int64_t time_of_condition(const struct dependencies *dependencies,
                                 const struct dependent *dependent)
{
    int64_t times_ms[CONDITION_MAX_DEPTH + 1] = {0};
    size_t top = 0;
    EACH (clause, dependent->condition->clauses, dependent->condition->clause_count) {
        if (clause_is_test(clause)) {
            times_ms[++top] = time_of_test(dependencies, clause, dependent->position);
        } else if (clause->op == CLAUSE_NOT) {
            times_ms[top] = 0;
        } else {
            INVARIANT(top >= 2);
            int64_t second_ms = times_ms[top--];
            times_ms[top] = clause->op == CLAUSE_AND ? MAX(times_ms[top], second_ms)
                                                     : MIN(times_ms[top], second_ms);
        }
    }
    return times_ms[top];
}

void dependencies_apply(const struct dependencies *dependencies, struct trace *trace)
{
    VEC_EACH (dependent, dependencies->dependents) {
        struct trace_job *job = &trace->jobs.items[dependent->index];
        int64_t held_until_ms = time_of_condition(dependencies, dependent);
        job->held_ms = MAX(job->held_ms, MIN(held_until_ms, job->start_ms) - job->submit_ms);
    }
}

void dependencies_free(struct dependencies *dependencies)
{
    VEC_FREE(dependencies->fates);
    VEC_FREE(dependencies->dependents);
    map_free(&dependencies->jobs);
    arena_free(&dependencies->arena);
}
