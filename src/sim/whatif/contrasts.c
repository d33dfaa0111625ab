/* contrasts.c - the two replays' figures side by side, overall and for each queue, user and
 * project. */
#include "base/units.h"
#include "sim/whatif/comparison.h"

#include <math.h>

enum {
    MOST_WINNERS = 10
};

const char *const side_names[SIDES] = {"current", "proposed"};

struct draft {
    struct contrast contrast;
    struct tally tallies[SIDES];
};

static void add(struct draft *draft, const struct study *study, const struct trace_job *job)
{
    struct contrast *contrast = &draft->contrast;
    const struct job_result *current =
        &study->variants[SIDE_CURRENT].results.jobs[job - study->trace.jobs.items];
    const struct job_result *proposed =
        &study->variants[SIDE_PROPOSED].results.jobs[job - study->trace.jobs.items];
    bool in_both = current->finished && proposed->finished;
    struct job_result results[SIDES] = {*current, *proposed};
    for (enum side side = 0; side < SIDES; side++) {
        contrast->finished[side] += results[side].finished;
        contrast->preemptions[side] += results[side].preemptions;
        results[side].finished = in_both;
        tally_add(&draft->tallies[side], job, &results[side]);
    }
    contrast->submitted++;
    contrast->shorter += in_both && current->wait_ms - proposed->wait_ms >= SECOND_MS;
    contrast->longer += in_both && proposed->wait_ms - current->wait_ms >= SECOND_MS;
    contrast->lost += current->finished && !proposed->finished;
}

static struct contrast conclude(struct draft *draft, const struct study *study, const char *name)
{
    draft->contrast.name = name;
    for (enum side side = 0; side < SIDES; side++)
        draft->contrast.sides[side] =
            tally_conclude(&draft->tallies[side], name, &study->variants[side].results);
    return draft->contrast;
}

static int compare_sizes(const void *a, const void *b)
{
    const struct contrast *first = a;
    const struct contrast *second = b;
    int order = COMPARE(second->submitted, first->submitted);
    return order ? order : strverscmp(first->name, second->name);
}

static const struct label *queue_of(const struct trace *trace, const struct trace_job *job)
{
    return job->queue;
}

static const struct label *user_of(const struct trace *trace, const struct trace_job *job)
{
    return job->user;
}

static const struct label *project_of(const struct trace *trace, const struct trace_job *job)
{
    return job->project ? labels_find(&trace->charges, job->project) : NULL;
}

/* Jobs without a label come after the last. */
static struct contrasts break_down(struct study *study, const struct labels *labels,
                                   const struct label *(*label_of)(const struct trace *trace,
                                                                   const struct trace_job *job))
{
    size_t count = labels->all.count;
    struct draft *drafts = xcalloc(count + 1, sizeof *drafts);
    VEC_EACH (job, study->trace.jobs) {
        const struct label *label = label_of(&study->trace, job);
        add(&drafts[label ? label->index : count], study, job);
    }
    struct contrasts all = {0};
    for (size_t i = 0; i <= count; i++)
        if (drafts[i].contrast.submitted)
            ARENA_PUSH(
                &study->arena, all.rows, all.count,
                conclude(&drafts[i], study, i < count ? labels->all.items[i]->text : "(none)"));
    free(drafts);
    sort_items(all.rows, all.count, sizeof *all.rows, compare_sizes);
    return all;
}

static int compare_changes(const void *a, const void *b)
{
    int order = COMPARE(fabs(contrast_total_change_s(b)), fabs(contrast_total_change_s(a)));
    return order ? order : compare_sizes(a, b);
}

/* By the total, since the mean would pick those with one lucky job. */
static struct contrasts most_changed(struct arena *arena, struct contrasts users, int sign)
{
    struct contrasts chosen = {0};
    EACH (user, users.rows, users.count)
        if (sign * contrast_total_change_s(user) >= 1)
            ARENA_PUSH(arena, chosen.rows, chosen.count, *user);
    sort_items(chosen.rows, chosen.count, sizeof *chosen.rows, compare_changes);
    chosen.count = MIN(chosen.count, MOST_WINNERS);
    return chosen;
}

void comparison_contrast(struct study *study, struct comparison *comparison)
{
    struct draft overall = {0};
    VEC_EACH (job, study->trace.jobs)
        add(&overall, study, job);
    comparison->overall = conclude(&overall, study, "all");
    comparison->queues = break_down(study, &study->trace.queues, queue_of);
    comparison->users = break_down(study, &study->trace.users, user_of);
    comparison->projects = break_down(study, &study->trace.charges, project_of);
    comparison->winners = most_changed(&study->arena, comparison->users, -1);
    comparison->losers = most_changed(&study->arena, comparison->users, 1);
}
