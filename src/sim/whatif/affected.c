/* affected.c - the jobs to which the proposal does more than change their wait, by reason. */
#include "base/units.h"
#include "sim/whatif/comparison.h"

static const enum effect effects_of_losses[] = {
    [LOSS_REFUSED] = EFFECT_REFUSED,
    [LOSS_NEVER_RUNS] = EFFECT_NEVER_RUNS,
    [LOSS_KILLED] = EFFECT_KILLED,
};

/* Without a reason if nothing has changed. */
static struct affected effect_on(const struct job_result *current,
                                 const struct job_result *proposed)
{
    const struct failure *before = current->failure;
    const struct failure *after = proposed->failure;
    if (before)
        return (struct affected){after ? EFFECT_FAILS_EITHER_WAY : EFFECT_RESCUED,
                                 .reason = before->reason, before->detail};
    if (after)
        return (struct affected){
            effects_of_losses[after->loss],
            .reason = after->reason + (after->loss == LOSS_REFUSED ? strlen(REFUSAL_PREFIX) : 0),
            after->detail};
    return (struct affected){EFFECT_CUT_SHORT, .reason = proposed->run_ms < current->run_ms
                                                             ? "a lower run limit"
                                                             : NULL};
}

static int compare_groups(const void *a, const void *b)
{
    const struct affected *first = a;
    const struct affected *second = b;
    const int orders[] = {
        COMPARE(first->effect, second->effect),
        COMPARE(second->jobs.count, first->jobs.count),
        strverscmp(first->queue, second->queue),
        strcmp(first->reason, second->reason),
    };
    return first_difference(orders, ARRAY_LEN(orders));
}

void comparison_find_affected(struct study *study, struct comparison *comparison)
{
    struct arena *arena = &study->arena;
    struct labels groups = {0};
    struct buffer key = {0};
    for (size_t i = 0; i < study->trace.jobs.count; i++) {
        const struct trace_job *job = &study->trace.jobs.items[i];
        const struct job_result *proposed = &study->variants[SIDE_PROPOSED].results.jobs[i];
        struct affected own = effect_on(&study->variants[SIDE_CURRENT].results.jobs[i], proposed);
        if (!own.reason)
            continue;
        buffer_truncate(&key, 0);
        buffer_printf(&key, "%d %zu %s", own.effect, job->queue->index, own.reason);
        size_t group = labels_add(&groups, buffer_text(&key))->index;
        if (group == comparison->affected_count) {
            own.queue = job->queue->text;
            if (own.effect == EFFECT_CUT_SHORT)
                own.detail = arena_printf(arena, "It ran for %ld s, and would get %ld s.",
                                          job->run_ms / SECOND_MS, proposed->run_ms / SECOND_MS);
            ARENA_PUSH(arena, comparison->affected, comparison->affected_count, own);
        }
        strings_add(arena, &comparison->affected[group].jobs, job->name);
        comparison->effects[own.effect]++;
    }
    buffer_free(&key);
    labels_free(&groups);
    sort_items(comparison->affected, comparison->affected_count, sizeof *comparison->affected,
               compare_groups);
}
