/* charts.c - slots by queue and by step of time. */
#include "base/units.h"
#include "controller/core/watch/watch.h"

#include <math.h>

Pb__UseChart *chart_create(struct arena *arena, int64_t start_ms, int64_t step_ms, size_t steps)
{
    Pb__UseChart *chart = MESSAGE_NEW(arena, use_chart);
    chart->start_ms = start_ms;
    chart->step_ms = step_ms;
    chart->capacity = arena_alloc(arena, steps, sizeof(double));
    chart->n_capacity = steps;
    return chart;
}

Pb__UseLine *chart_line(struct arena *arena, Pb__UseChart *chart, const char *queue)
{
    MESSAGE_EACH (line, chart, lines)
        if (text_equal((*line)->queue, queue))
            return *line;
    Pb__UseLine *line = MESSAGE_NEW(arena, use_line);
    line->queue = arena_string(arena, queue);
    line->running = arena_alloc(arena, chart->n_capacity, sizeof(double));
    line->pending = arena_alloc(arena, chart->n_capacity, sizeof(double));
    line->n_running = line->n_pending = chart->n_capacity;
    MESSAGE_PUSH(arena, chart, lines, line);
    return line;
}

/* The step of `chart` in which that of `part` lies. It is past the end if there is none. */
static size_t step_within(const Pb__UseChart *chart, const Pb__UseChart *part, size_t step)
{
    int64_t offset_ms = part->start_ms + (int64_t)step * part->step_ms - chart->start_ms;
    return offset_ms < 0 ? SIZE_MAX : (size_t)(offset_ms / chart->step_ms);
}

static void add_line(struct arena *arena, Pb__UseChart *chart, const Pb__UseChart *part,
                     const Pb__UseLine *from)
{
    double weight = (double)part->step_ms / (double)chart->step_ms;
    Pb__UseLine *to = NULL;
    for (size_t step = 0; step < part->n_capacity; step++) {
        size_t at = step_within(chart, part, step);
        if (at >= chart->n_capacity || from->running[step] + from->pending[step] == 0)
            continue;
        to = to ? to : chart_line(arena, chart, from->queue);
        to->running[at] += weight * from->running[step];
        to->pending[at] += weight * from->pending[step];
    }
}

void chart_add(struct arena *arena, Pb__UseChart *chart, const Pb__UseChart *part)
{
    if (part->step_ms > chart->step_ms)
        return;
    for (size_t step = 0; step < part->n_capacity; step++) {
        size_t at = step_within(chart, part, step);
        if (at < chart->n_capacity)
            chart->capacity[at] = MAX(chart->capacity[at], part->capacity[step]);
    }
    MESSAGE_EACH (line, part, lines)
        add_line(arena, chart, part, *line);
}

static bool are_amounts(const double *values, size_t count)
{
    EACH (value, values, count)
        if (!isfinite(*value) || *value < 0)
            return false;
    return true;
}

bool chart_is_sound(const Pb__UseChart *chart)
{
    MESSAGE_EACH (line, chart, lines)
        if ((*line)->n_running != chart->n_capacity || (*line)->n_pending != chart->n_capacity ||
            !are_amounts((*line)->running, chart->n_capacity) ||
            !are_amounts((*line)->pending, chart->n_capacity))
            return false;
    return chart->start_ms >= 0 && chart->start_ms <= AMOUNT_MAX &&
           chart->start_ms % HOUR_MS == 0 &&
           (chart->step_ms == MINUTE_MS || chart->step_ms == HOUR_MS) &&
           chart->step_ms * (int64_t)chart->n_capacity == HOUR_MS &&
           are_amounts(chart->capacity, chart->n_capacity);
}
