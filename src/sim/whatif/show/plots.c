#include "sim/whatif/show/plots.h"

#include "base/units.h"
#include "sim/whatif/show/svg.h"

#include <math.h>

enum {
    POINTS = 160,
    TIME_TICKS = 6,
    MOST_BAR_GROUPS = 12,
};

struct source {
    const char *name;
    const struct results *results;
};

/* What really happened comes first, so that the replays are drawn over it. */
struct plotter {
    struct arena *arena;
    const struct study *study;
    struct source sources[SIDES + 1];
    size_t source_count;
    struct period period;
};

static bool is_compared(const struct study *study, size_t index)
{
    return study->variants[SIDE_CURRENT].results.jobs[index].finished &&
           study->variants[SIDE_PROPOSED].results.jobs[index].finished;
}

/* Waits run from nothing to weeks, so their axis is logarithmic. */
static double wait_place(int64_t wait_ms, int64_t longest_ms)
{
    return log1p((double)wait_ms / SECOND_MS) / log1p((double)longest_ms / SECOND_MS);
}

static struct curve distribution_of(const struct plotter *plotter, struct source source,
                                    int64_t longest_ms)
{
    double *values = arena_alloc(plotter->arena, POINTS, sizeof *values);
    size_t jobs = 0;
    for (size_t i = 0; i < plotter->study->trace.jobs.count; i++) {
        const struct job_result *result = &source.results->jobs[i];
        if (!result->finished || !is_compared(plotter->study, i))
            continue;
        size_t point = (size_t)ceil(wait_place(result->wait_ms, longest_ms) * (POINTS - 1));
        values[MIN(point, POINTS - 1)]++;
        jobs++;
    }
    double so_far = 0;
    EACH (value, values, POINTS) {
        so_far += *value;
        *value = 100 * so_far / (double)MAX(jobs, 1);
    }
    return (struct curve){source.name, values, POINTS};
}

static void put_distribution(struct buffer *out, const struct plotter *plotter)
{
    static const struct {
        int64_t wait_ms;
        const char *label;
    } marks[] = {{0, "0"},
                 {10 * SECOND_MS, "10 s"},
                 {MINUTE_MS, "1 min"},
                 {10 * MINUTE_MS, "10 min"},
                 {HOUR_MS, "1 hour"},
                 {6 * HOUR_MS, "6 hours"},
                 {DAY_MS, "1 day"},
                 {7 * DAY_MS, "1 week"},
                 {30 * DAY_MS, "30 days"}};
    struct line_chart chart = {"Jobs that wait no longer than this", "%"};
    int64_t longest_ms = MINUTE_MS;
    EACH (source, plotter->sources, plotter->source_count)
        EACH (result, source->results->jobs, plotter->study->trace.jobs.count)
            longest_ms = MAX(longest_ms, result->wait_ms);
    EACH (mark, marks, ARRAY_LEN(marks))
        if (mark->wait_ms <= longest_ms)
            ARENA_PUSH(plotter->arena, chart.ticks, chart.tick_count,
                       (struct tick){wait_place(mark->wait_ms, longest_ms), mark->label});
    EACH (source, plotter->sources, plotter->source_count)
        ARENA_PUSH(plotter->arena, chart.curves, chart.curve_count,
                   distribution_of(plotter, *source, longest_ms));
    svg_put_lines(out, &chart);
}

/* Each point is the mean over its part of the period. `steps` holds the differences between points,
 * so that a long span costs no more than a short one. */
static void step_at(double *steps, struct period whole, int64_t time_ms, double amount)
{
    double place =
        (double)(time_ms - whole.from_ms) / (double)(whole.to_ms - whole.from_ms) * POINTS;
    size_t point = (size_t)MAX(place, 0);
    double part = place - floor(place);
    if (point >= POINTS)
        return;
    steps[point] += amount * (1 - part);
    steps[point + 1] += amount * part;
}

static void add_span(double *steps, struct period whole, struct period span, double amount)
{
    step_at(steps, whole, span.from_ms, amount);
    step_at(steps, whole, span.to_ms, -amount);
}

static double add_use(const struct plotter *plotter, const struct results *results, double *steps)
{
    EACH (spell, results->spells, results->spell_count)
        add_span(steps, plotter->period, spell->period, (double)spell->slots);
    return results == &plotter->study->real ? 0 : (double)results->slots;
}

/* Time spent suspended is drawn as if it came before the start. */
static double add_backlog(const struct plotter *plotter, const struct results *results,
                          double *steps)
{
    const struct trace *trace = &plotter->study->trace;
    for (size_t i = 0; i < trace->jobs.count; i++) {
        int64_t ready_ms = trace_job_ready_ms(&trace->jobs.items[i]);
        add_span(steps, plotter->period,
                 (struct period){ready_ms, ready_ms + results->jobs[i].wait_ms}, 1);
    }
    return 0;
}

static void add_dates(const struct plotter *plotter, struct line_chart *chart)
{
    int64_t span_ms = plotter->period.to_ms - plotter->period.from_ms;
    const char *of_days = span_ms > 10 * DAY_MS ? "%F" : "%b %d %R";
    for (int i = 0; i < TIME_TICKS; i++) {
        int64_t time_ms = plotter->period.from_ms + span_ms * i / (TIME_TICKS - 1);
        ARENA_PUSH(plotter->arena, chart->ticks, chart->tick_count,
                   (struct tick){(double)i / (TIME_TICKS - 1),
                                 units_format_time(plotter->arena,
                                                   span_ms > HOUR_MS ? of_days : "%T", time_ms)});
    }
}

/* `add` returns the curve's ceiling. */
static void put_over_time(struct buffer *out, const struct plotter *plotter, const char *title,
                          double (*add)(const struct plotter *plotter,
                                        const struct results *results, double *steps))
{
    struct line_chart chart = {title, ""};
    add_dates(plotter, &chart);
    EACH (source, plotter->sources, plotter->source_count) {
        double *values = arena_alloc(plotter->arena, POINTS + 1, sizeof *values);
        double ceiling = add(plotter, source->results, values);
        for (size_t point = 1; point < POINTS; point++)
            values[point] += values[point - 1];
        ARENA_PUSH(plotter->arena, chart.curves, chart.curve_count,
                   (struct curve){source->name, values, POINTS, ceiling});
    }
    svg_put_lines(out, &chart);
}

static void put_course(struct buffer *out, struct study *study, const struct comparison *comparison)
{
    int64_t first_ms = study->trace.jobs.items->submit_ms;
    struct plotter plotter = {&study->arena, study, .period = {first_ms, first_ms + 1}};
    if (comparison->fidelity.likeness != LIKENESS_UNKNOWN)
        plotter.sources[plotter.source_count++] = (struct source){"real", &study->real};
    for (enum side side = 0; side < SIDES; side++)
        plotter.sources[plotter.source_count++] =
            (struct source){side_names[side], &study->variants[side].results};
    EACH (source, plotter.sources, plotter.source_count)
        plotter.period.to_ms = MAX(plotter.period.to_ms, source->results->last_end_ms);
    if (comparison->overall.sides[SIDE_CURRENT].jobs)
        put_distribution(out, &plotter);
    put_over_time(out, &plotter, "Slots in use, and all slots (dashed)", add_use);
    /* A real backlog of quite another size would flatten the two that are to be compared. */
    if (comparison->fidelity.likeness == LIKENESS_POOR)
        memmove(plotter.sources, plotter.sources + 1,
                --plotter.source_count * sizeof *plotter.sources);
    put_over_time(out, &plotter, "Jobs waiting", add_backlog);
}

static void put_mean_waits(struct buffer *out, struct arena *arena, struct contrasts contrasts)
{
    struct bar_chart chart = {"Mean wait", side_names};
    EACH (row, contrasts.rows, MIN(contrasts.count, MOST_BAR_GROUPS)) {
        struct bar_group group = {row->name};
        for (enum side side = 0; side < SIDES; side++) {
            group.values[side] = row->sides[side].mean_wait_s;
            group.texts[side] = duration_text(arena, group.values[side]);
        }
        if (row->sides[SIDE_CURRENT].jobs)
            ARENA_PUSH(arena, chart.groups, chart.group_count, group);
    }
    if (chart.group_count)
        svg_put_bars(out, &chart);
}

void plots_put(struct buffer *out, struct study *study, const struct comparison *comparison,
               enum picture picture)
{
    const struct contrasts *bars[] = {[PICTURE_QUEUES] = &comparison->queues,
                                      [PICTURE_WINNERS] = &comparison->winners,
                                      [PICTURE_LOSERS] = &comparison->losers};
    if (picture == PICTURE_COURSE)
        put_course(out, study, comparison);
    else if (bars[picture])
        put_mean_waits(out, &study->arena, *bars[picture]);
}
