/* t9k_status.c - the status of a T9k job. */
#include "workloads/life/course.h"

#include <ctype.h>

#define CREATING "Creating"
#define DELETED "Deleted"

struct report {
    const struct workload *workload;
    const struct scene *scene;
    const struct logbook *book;
    struct status_terms terms;
    json_t *status;
};

static int64_t tally(const struct report *report, const char *key)
{
    return field_integer(field(report->status, "aggregate"), key, 0);
}

static const char *phase_of_replica(const struct report *report, size_t ordinal)
{
    const struct logbook *book = report->book;
    const struct sighting *pod = existing_pod(report->scene, ordinal);
    if (pod && pod->uid && !pod->leaving)
        return phase_names[pod->phase];
    return book->fate || book->paused || book->lines[ordinal].fate ? DELETED : CREATING;
}

static json_t *describe_replica(const struct report *report, struct replica replica)
{
    const struct sighting *pod = existing_pod(report->scene, replica_ordinal(replica));
    const char *phase = phase_of_replica(report, replica_ordinal(replica));
    char key[16];
    snprintf(key, sizeof key, "%c%s", tolower((unsigned char)*phase), phase + 1);
    json_object_set_new(field(report->status, "aggregate"), key,
                        json_integer(tally(report, key) + 1));
    return json_pack("{s:s, s:s*, s:s, s:O*}", "name", replica_name(report->workload, replica).text,
                     "uid", pod ? pod->uid : NULL, "phase", phase, "containers",
                     pod ? pod->containers : NULL);
}

static json_t *describe_crew(const struct report *report, const struct crew *crew)
{
    json_t *replicas = json_array();
    json_int_t restarts = 0;
    for (int64_t index = 0; index < crew->size; index++) {
        restarts += report->book->lines[crew->first + (size_t)index].restarts;
        json_array_append_new(replicas, describe_replica(report, (struct replica){crew, index}));
    }
    return json_pack("{s:s, s:I, s:o}", "type", crew->name, "restartCount", restarts, "replicas",
                     replicas);
}

static void add_condition(const struct report *report, const char *type, bool holds,
                          const char *reason, const char *message)
{
    const json_t *earlier = list_find(field(report->terms.previous, "conditions"), "type", type);
    const char *truth = holds ? "True" : "False";
    struct timestamp now = timestamp_of(report->scene->now_ms);
    const char *since =
        field_is(earlier, "status", truth) ? field_string(earlier, "lastTransitionTime") : "";
    json_array_append_new(list_at(report->status, "conditions"),
                          json_pack("{s:s, s:s, s:s*, s:s*, s:s}", "type", type, "status", truth,
                                    "reason", text_or(reason, NULL), "message",
                                    text_or(message, NULL), "lastTransitionTime",
                                    text_or(since, now.text)));
}

static bool is_beam(const struct report *report)
{
    return text_equal(report->workload->kind->name, "BeamJob");
}

/* Once it has run, restarts do not make it pending again. */
static const char *phase_of_job(const struct report *report)
{
    const struct logbook *book = report->book;
    int64_t started =
        tally(report, "running") + tally(report, "succeeded") + tally(report, "failed");
    if (book->fate)
        return book->fate == FATE_SUCCEEDED ? "Succeeded" : "Failed";
    if (book->paused)
        return "Paused";
    if (text_equal(status_phase(report->terms.previous), "Running") ||
        started >= report->workload->least + is_beam(report))
        return "Running";
    if (is_beam(report))
        return "Initializing";
    return book->resumed_ms ? "Resuming" : "Pending";
}

/* All that is not waiting its turn has been created. */
static bool is_initialized(const struct report *report)
{
    const struct workload *workload = report->workload;
    if (field_is(list_find(field(report->terms.previous, "conditions"), "type", "Initialized"),
                 "status", "True"))
        return !report->terms.trouble;
    return workload->size && !report->terms.trouble &&
           (int64_t)workload->size - tally(report, "creating") - tally(report, "deleted") >=
               workload->least;
}

static void add_conditions(const struct report *report, const char *phase)
{
    const struct logbook *book = report->book;
    const char *trouble = report->terms.trouble;
    bool succeeded = book->fate == FATE_SUCCEEDED;
    bool failed = book->fate && !succeeded;
    add_condition(report, "Initialized", is_initialized(report), trouble ? "FailedCreate" : "",
                  trouble);
    add_condition(report, "Running", text_equal(phase, "Running"), "", "");
    add_condition(report, "ReplicaFailure",
                  tally(report, "failed") ||
                      count_fates(book, 0, report->workload->size, FATE_FAILED),
                  "", "");
    add_condition(report, "Paused", book->paused && !book->fate, "", "");
    add_condition(report, "Completed", succeeded, book->reason, book->message);
    add_condition(report, "Failed", failed, book->reason, book->message);
}

static void add_flink(const struct report *report, const char *phase)
{
    const struct workload *workload = report->workload;
    size_t running = 0;
    for (size_t ordinal = 0; ordinal + 1 < workload->size; ordinal++)
        running += text_equal(phase_of_replica(report, ordinal), "Running");
    add_condition(report, "ClusterRunning", running + 1 == workload->size, "", "");
    add_condition(report, "JobRunning", text_equal(phase, "Running"), "", "");
    map_print(report->status, "jobURL", "http://%s-flinkcluster-jobmanager.%s.svc:8081/",
              workload->name, workload->space);
}

json_t *t9k_status(const struct workload *workload, const struct scene *scene,
                   const struct logbook *book, struct status_terms terms)
{
    struct report report = {workload, scene, book, terms,
                            json_pack("{s:I, s:[], s:{s:i, s:i, s:i, s:i, s:i, s:i, s:i}}",
                                      "backoffCount", (json_int_t)book->restarts, "tasks",
                                      "aggregate", "creating", 0, "pending", 0, "running", 0,
                                      "succeeded", 0, "failed", 0, "unknown", 0, "deleted", 0)};
    EACH (crew, workload->crews, workload->crew_count)
        json_array_append_new(field(report.status, "tasks"), describe_crew(&report, crew));
    const char *phase = phase_of_job(&report);
    map_print(report.status, "phase", "%s", phase);
    add_conditions(&report, phase);
    if (is_beam(&report))
        add_flink(&report, phase);
    return report.status;
}
