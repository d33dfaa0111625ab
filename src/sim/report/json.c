/* json.c - the report as one JSON object. */
#include "base/units.h"
#include "sim/report/report.h"

static const char *const incident_keys[INCIDENTS] = {
    [INCIDENT_OTHER_QUEUE] = "sent_to_default_queue",
    [INCIDENT_PLAINER_REQUEST] = "simplified_requests",
    [INCIDENT_RUN_LIMIT] = "ended_at_run_limit",
    [INCIDENT_SUSPENSION] = "suspensions",
    [INCIDENT_REQUEUE] = "requeues",
};

json_t *json_with_figures(json_t *object, const struct figures *figures)
{
    json_object_update_new(
        object,
        json_pack("{sI sf sf sf sf sf sf}", "jobs", (json_int_t)figures->jobs, "mean_wait_s",
                  figures->mean_wait_s, "median_wait_s", figures->median_wait_s, "p95_wait_s",
                  figures->p95_wait_s, "max_wait_s", figures->max_wait_s, "mean_bounded_slowdown",
                  figures->mean_bounded_slowdown, "utilization", figures->utilization));
    return object;
}

json_t *json_with_incidents(json_t *object, const struct results *results)
{
    for (enum incident incident = 0; incident < INCIDENTS; incident++)
        json_object_set_new(object, incident_keys[incident],
                            json_integer((json_int_t)results->incidents[incident]));
    return object;
}

void json_print(json_t *object)
{
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    putchar('\n');
    json_decref(object);
}

static json_t *rows_of(struct arena *arena, struct breakdown breakdown)
{
    json_t *rows = json_array();
    EACH (row, breakdown.rows, breakdown.count)
        json_array_append_new(
            rows,
            json_with_figures(json_pack("{so}", "name", json_text_or_null(arena, row->name)), row));
    return rows;
}

static json_t *omissions_of(struct arena *arena, const struct results *results)
{
    json_t *list = json_array();
    EACH (omission, results->omissions, results->omission_count)
        json_array_append_new(list, json_pack("{so sI so}", "reason",
                                              json_text_or_null(arena, omission->reason), "jobs",
                                              (json_int_t)omission->jobs, "first",
                                              json_text_or_null(arena, omission->example)));
    return list;
}

void report_print_json(struct arena *arena, const struct report *report)
{
    const struct trace *trace = report->trace;
    const struct results *results = report->results;
    json_t *object = json_pack("{ss so so sI sI}", "format", trace->format, "policy",
                               json_text_or_null(arena, report->policy), "config",
                               json_text_or_null(arena, report->config), "hosts",
                               (json_int_t)report->hosts, "slots", (json_int_t)results->slots);
    json_with_figures(object, &report->overall);
    json_object_set_new(object, "last_end_s",
                        json_real((double)(results->last_end_ms - trace->origin_ms) / SECOND_MS));
    json_with_incidents(object, results);
    json_object_set_new(object, "damaged_lines", json_integer((json_int_t)trace->damaged_lines));
    json_object_set_new(object, "left_out", omissions_of(arena, results));
    json_object_set_new(object, "queues", rows_of(arena, report->queues));
    json_object_set_new(object, "users", rows_of(arena, report->users));
    json_print(object);
}
