/* volcano_status.c - the status of a Volcano Job. */
#include "workloads/life/course.h"

enum {
    MOST_CONDITIONS = 20,
};

struct tally {
    int64_t phases[PHASES];
    int64_t terminating;
    int64_t outdated; /* Pods of an earlier attempt. */
    json_t *by_task;
};

static void count_replica(const struct scene *scene, const struct logbook *book,
                          struct replica replica, struct tally *tally)
{
    size_t ordinal = replica_ordinal(replica);
    const struct sighting *pod = existing_pod(scene, ordinal);
    int64_t fate = book->lines[ordinal].fate;
    bool outdated = pod && !present_pod(scene, book, ordinal) && !book->fate;
    bool counts = fate || (pod && pod->uid && !pod->leaving && !outdated);
    tally->outdated += outdated;
    tally->terminating += pod && (pod->leaving || outdated);
    if (!counts)
        return;
    enum phase phase = !fate ? pod->phase : fate == FATE_FAILED ? PHASE_FAILED : PHASE_SUCCEEDED;
    json_t *phases = map_at(map_at(tally->by_task, replica.crew->name), "phase");
    json_object_set_new(phases, phase_names[phase],
                        json_integer(field_integer(phases, phase_names[phase], 0) + 1));
    tally->phases[phase]++;
}

static const char *phase_of(const struct workload *workload, const struct logbook *book,
                            const struct tally *tally)
{
    static const char *const endings[FATES][2] = {
        [FATE_SUCCEEDED] = {"Completed", "Completing"},
        [FATE_FAILED] = {"Failed", "Failed"},
        [FATE_ABORTED] = {"Aborted", "Aborting"},
        [FATE_TERMINATED] = {"Terminated", "Terminating"}};
    const int64_t *phases = tally->phases;
    if (book->fate)
        return endings[book->fate]
                      [tally->terminating || phases[PHASE_PENDING] || phases[PHASE_RUNNING]];
    if (tally->outdated)
        return "Restarting";
    return phases[PHASE_RUNNING] + phases[PHASE_SUCCEEDED] + phases[PHASE_FAILED] >=
                   MAX(workload->least, 1)
               ? "Running"
               : "Pending";
}

/* Its conditions are the phases that it has been through. */
static void add_state(json_t *status, const char *phase, const struct scene *scene,
                      struct status_terms terms)
{
    struct timestamp now = timestamp_of(scene->now_ms);
    bool changed = !text_equal(phase, status_phase(terms.previous));
    const char *since = changed ? "" : field_string(terms.previous, "state.lastTransitionTime");
    json_t *conditions = list_at(status, "conditions");
    map_print(map_at(status, "state"), "phase", "%s", phase);
    map_print(map_at(status, "state"), "lastTransitionTime", "%s", text_or(since, now.text));
    list_extend(conditions, field(terms.previous, "conditions"));
    if (changed)
        json_array_append_new(
            conditions, json_pack("{s:s, s:s}", "status", phase, "lastTransitionTime", now.text));
    while (json_array_size(conditions) > MOST_CONDITIONS)
        json_array_remove(conditions, 0);
}

json_t *volcano_status(const struct workload *workload, const struct scene *scene,
                       const struct logbook *book, struct status_terms terms)
{
    static const char *const keys[PHASES] = {"pending", "running", "succeeded", "failed",
                                             "unknown"};
    struct tally tally = {.by_task = json_object()};
    for (size_t ordinal = 0; ordinal < workload->size; ordinal++)
        count_replica(scene, book, workload_replica(workload, ordinal), &tally);
    json_t *status =
        json_pack("{s:{s:s*, s:s*}, s:I, s:I, s:I, s:I, s:o}", "state", "reason",
                  terms.trouble ? "FailedCreate" : text_or(book->reason, NULL), "message",
                  text_or(terms.trouble, text_or(book->message, NULL)), "minAvailable",
                  (json_int_t)workload->least, "terminating", (json_int_t)tally.terminating,
                  "version", (json_int_t)book->version, "retryCount", (json_int_t)book->restarts,
                  "taskStatusCount", tally.by_task);
    for (enum phase phase = 0; phase < PHASES; phase++)
        json_object_set_new(status, keys[phase], json_integer(tally.phases[phase]));
    add_state(status, phase_of(workload, book, &tally), scene, terms);
    int64_t created_ms = timestamp_parse(field_string(workload->job, "metadata.creationTimestamp"));
    if (book->ended_ms)
        map_print(status, "runningDuration", "%lds",
                  MAX(book->ended_ms - created_ms, 0) / SECOND_MS);
    return status;
}
