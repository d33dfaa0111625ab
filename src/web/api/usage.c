/* usage.c - slots over time. */
#include "web/api/api.h"

static json_t *numbers_json(const double *numbers, size_t count)
{
    json_t *array = json_array();
    EACH (number, numbers, count)
        json_array_append_new(array, json_real(*number));
    return array;
}

static json_t *chart_json(struct arena *arena, const Pb__UseChart *chart)
{
    json_t *times = json_array();
    json_t *queues = json_array();
    for (size_t step = 0; step < chart->n_capacity; step++)
        json_array_append_new(times,
                              json_integer(chart->start_ms + (int64_t)step * chart->step_ms));
    MESSAGE_EACH (each, chart, lines) {
        const Pb__UseLine *line = *each;
        json_array_append_new(queues,
                              json_pack("{so so so}", "name", json_text(arena, line->queue),
                                        "running", numbers_json(line->running, line->n_running),
                                        "pending", numbers_json(line->pending, line->n_pending)));
    }
    return json_pack("{sI so so so}", "step_ms", (json_int_t)chart->step_ms, "times_ms", times,
                     "capacity", numbers_json(chart->capacity, chart->n_capacity), "queues",
                     queues);
}

void serve_usage(struct visit *visit)
{
    static const struct {
        bool by_hour;
        uint32_t steps;
    } periods[] = {{false, 60}, {false, 24 * 60}, {true, 7 * 24}, {true, 30 * 24}};
    size_t period = 1;
    if (!visit_choice(visit, "period", "hour day week month", &period))
        return;
    Pb__ReadUse wanted = PB__READ_USE__INIT;
    wanted.by_hour = periods[period].by_hour;
    wanted.steps = periods[period].steps;
    const Pb__Reply *reply =
        visit_call(visit, (Pb__Call){.kind_case = PB__CALL__KIND_READ_USE, .read_use = &wanted});
    if (reply)
        visit_answer(visit, HTTP_OK, chart_json(&visit->session.arena, reply->use));
}
