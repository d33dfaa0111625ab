/* breakdown.c - running sums. Of each job only the wait is kept, for exact percentiles. */
#include "base/text.h"
#include "base/units.h"
#include "cli/overview/report.h"

#include <math.h>

const char *const facet_names[FACETS] = {[FACET_USER] = "user",
                                         [FACET_QUEUE] = "queue",
                                         [FACET_PROJECT] = "project",
                                         [FACET_NAME] = "name"};

static struct subtotal *subtotal_for(struct breakdown *breakdown, const char *const *names)
{
    struct buffer key = {0};
    EACH (facet, breakdown->facets, breakdown->facet_count)
        key_add_text(&key, names[*facet]);
    struct subtotal *sum = intern_take(&breakdown->subtotals, key_bytes(&key), sizeof *sum);
    buffer_free(&key);
    const char *name = intern_key(&sum->interned);
    EACH (facet, breakdown->facets, sum->jobs ? 0 : breakdown->facet_count) {
        sum->names[*facet] = name;
        name += strlen(name) + 1;
    }
    return sum;
}

void breakdown_add(struct breakdown *breakdown, const struct consumption *job)
{
    struct subtotal *sum = subtotal_for(breakdown, job->names);
    sum->jobs++;
    sum->failed += job->failed;
    if (!job->started)
        return;
    VEC_PUSH(sum->waits_ms, job->wait_ms);
    sum->slot_ms += job->slot_ms;
    sum->cpu_ms += job->cpu_ms;
    sum->gpu_ms += job->gpu_ms;
    sum->peak_bytes = MAX(sum->peak_bytes, job->peak_bytes);
    sum->unasked += !job->asked_bytes;
    if (job->asked_bytes && job->peak_bytes) {
        sum->compared++;
        sum->asked_bytes += job->asked_bytes;
        sum->used_bytes += job->peak_bytes;
    }
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* By nearest rank, so it is a wait that some job had. */
static double wait_percentile_s(const struct subtotal *sum, size_t percent)
{
    size_t rank = (sum->waits_ms.count * percent + 99) / 100;
    return rank ? (double)sum->waits_ms.items[rank - 1] / SECOND_MS : NAN;
}

static void work_out(struct subtotal *sum)
{
    double waited_s = 0;
    VEC_SORT(sum->waits_ms, compare_uint64);
    VEC_EACH (wait_ms, sum->waits_ms)
        waited_s += (double)*wait_ms / SECOND_MS;
    const double statistics[STATISTICS] = {
        [STATISTIC_JOBS] = (double)sum->jobs,
        [STATISTIC_FAILED] = (double)sum->failed,
        [STATISTIC_SLOT_HOURS] = sum->slot_ms / HOUR_MS,
        [STATISTIC_CPU_HOURS] = sum->cpu_ms / HOUR_MS,
        [STATISTIC_CPU_PERCENT] = ratio(100 * sum->cpu_ms, sum->slot_ms),
        [STATISTIC_GPU_HOURS] = sum->gpu_ms / HOUR_MS,
        [STATISTIC_MEAN_WAIT] = ratio(waited_s, (double)sum->waits_ms.count),
        [STATISTIC_MEDIAN_WAIT] = wait_percentile_s(sum, 50),
        [STATISTIC_P95_WAIT] = wait_percentile_s(sum, 95),
        [STATISTIC_MAX_WAIT] = wait_percentile_s(sum, 100),
        [STATISTIC_MEMORY_ASKED] = ratio(sum->asked_bytes, (double)sum->compared),
        [STATISTIC_MEMORY_USED] = ratio(sum->used_bytes, (double)sum->compared),
        [STATISTIC_MEMORY_PERCENT] = ratio(100 * sum->used_bytes, sum->asked_bytes),
        [STATISTIC_MEMORY_PEAK] = sum->peak_bytes ? sum->peak_bytes : NAN,
        [STATISTIC_UNASKED] = (double)sum->unasked,
    };
    memcpy(sum->statistics, statistics, sizeof statistics);
}

static int compare_subtotals(const void *first, const void *second)
{
    const struct subtotal *a = *(struct subtotal *const *)first;
    const struct subtotal *b = *(struct subtotal *const *)second;
    int order = COMPARE(b->slot_ms, a->slot_ms);
    for (enum facet facet = 0; facet < FACETS && !order; facet++)
        order = strcmp(text_or(a->names[facet], ""), text_or(b->names[facet], ""));
    return order;
}

void breakdown_finish(struct breakdown *breakdown)
{
    /* There is a total even of no jobs. */
    if (!breakdown->facet_count)
        intern_take(&breakdown->subtotals, (struct bytes){"", 0}, sizeof(struct subtotal));
    INTERN_EACH (subtotal, sum, breakdown->subtotals) {
        work_out(sum);
        VEC_PUSH(breakdown->rows, sum);
    }
    VEC_SORT(breakdown->rows, compare_subtotals);
}

void breakdown_clear(struct breakdown *breakdown)
{
    INTERN_EACH (subtotal, sum, breakdown->subtotals)
        VEC_FREE(sum->waits_ms);
    intern_clear(&breakdown->subtotals);
    VEC_FREE(breakdown->rows);
}
