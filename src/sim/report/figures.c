/* figures.c - sums up waits, slowdown and utilisation. */
#include "base/units.h"
#include "sim/report/report.h"

/* Shorter jobs count as this long, or a few of them would swamp the mean. */
#define SLOWDOWN_BOUND_MS (10 * SECOND_MS)

void tally_add(struct tally *tally, const struct trace_job *job, const struct job_result *result)
{
    tally->busy_slot_ms += (double)result->busy_ms * (double)job->slots;
    if (!result->finished)
        return;
    double slowdown =
        (double)(result->wait_ms + result->run_ms) / (double)MAX(result->run_ms, SLOWDOWN_BOUND_MS);
    VEC_PUSH(tally->waits_ms, (uint64_t)result->wait_ms);
    tally->wait_ms += (double)result->wait_ms;
    tally->slowdown += MAX(slowdown, 1);
}

/* The least wait that so many percent of the jobs did not exceed. */
static double percentile_s(const struct tally *tally, size_t percent)
{
    size_t rank = howmany(tally->waits_ms.count * percent, 100);
    return (double)tally->waits_ms.items[rank - 1] / SECOND_MS;
}

struct figures tally_conclude(struct tally *tally, const char *name, const struct results *results)
{
    struct figures figures = {name, tally->waits_ms.count};
    if (tally->busy_slot_ms > 0)
        figures.utilization = tally->busy_slot_ms / MAX(results->offered_slot_ms, 1);
    if (!figures.jobs)
        return figures;
    VEC_SORT(tally->waits_ms, compare_uint64);
    figures.mean_wait_s = tally->wait_ms / SECOND_MS / (double)figures.jobs;
    figures.median_wait_s = percentile_s(tally, 50);
    figures.p95_wait_s = percentile_s(tally, 95);
    figures.max_wait_s = percentile_s(tally, 100);
    figures.mean_bounded_slowdown = tally->slowdown / (double)figures.jobs;
    VEC_FREE(tally->waits_ms);
    return figures;
}

static int compare_rows(const void *a, const void *b)
{
    const struct figures *first = a;
    const struct figures *second = b;
    if (first->jobs != second->jobs)
        return COMPARE(second->jobs, first->jobs);
    return strverscmp(first->name, second->name);
}

static struct breakdown break_down(struct arena *arena, const struct labels *labels,
                                   struct tally *tallies, const struct results *results)
{
    struct breakdown breakdown = {0};
    VEC_EACH (label, labels->all) {
        struct figures row = tally_conclude(&tallies[(*label)->index], (*label)->text, results);
        if (row.jobs || row.utilization > 0)
            ARENA_PUSH(arena, breakdown.rows, breakdown.count, row);
    }
    sort_items(breakdown.rows, breakdown.count, sizeof *breakdown.rows, compare_rows);
    return breakdown;
}

void report_compute(struct arena *arena, struct report *report)
{
    const struct trace *trace = report->trace;
    struct tally overall = {0};
    struct tally *queues = arena_alloc(arena, trace->queues.all.count, sizeof *queues);
    struct tally *users = arena_alloc(arena, trace->users.all.count, sizeof *users);
    VEC_EACH (job, trace->jobs) {
        const struct job_result *result = &report->results->jobs[job - trace->jobs.items];
        tally_add(&overall, job, result);
        tally_add(&queues[job->queue->index], job, result);
        tally_add(&users[job->user->index], job, result);
    }
    report->overall = tally_conclude(&overall, "all", report->results);
    report->queues = break_down(arena, &trace->queues, queues, report->results);
    report->users = break_down(arena, &trace->users, users, report->results);
}
