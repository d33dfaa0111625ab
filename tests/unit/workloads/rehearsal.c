#include "workloads/rehearsal.h"

#include "testing.h"
#include "workloads/syntax/trees.h"
#include "workloads/syntax/yaml.h"

static json_t *decoded(const char *text)
{
    struct error err;
    json_t *tree = yaml_decode(text, scratch, &(struct strings){0}, &err);
    if (!tree)
        fail_msg("%s", err.text);
    return tree;
}

const char *rehearsal_read(struct rehearsal *rehearsal, const char *kind, const char *spec)
{
    const char *version = text_equal(kind, "Job") ? VOLCANO_JOB_VERSION : T9K_JOB_VERSION;
    struct error err = {""};
    *rehearsal = (struct rehearsal){
        decoded(arena_printf(scratch, "{metadata: {name: j, uid: u}, spec: {%s}}", spec)),
        .scene = {1, rehearsal->sighted, .group_phase = "Inqueue"}};
    bool valid =
        workload_read(workload_kind_of(version, kind), rehearsal->job, &rehearsal->workload, &err);
    logbook_read(&rehearsal->workload, "", &rehearsal->book);
    return valid ? "" : arena_string(scratch, err.text);
}

void rehearsal_free(struct rehearsal *rehearsal)
{
    logbook_free(&rehearsal->book);
    workload_free(&rehearsal->workload);
    json_decref(rehearsal->job);
}

void rehearsal_begin(struct rehearsal *rehearsal, const char *kind, const char *spec)
{
    assert_string_equal(rehearsal_read(rehearsal, kind, spec), "");
    rehearsal_settle(rehearsal);
}

static const char *store(struct rehearsal *rehearsal)
{
    const char *text = arena_string(scratch, logbook_text(&rehearsal->workload, &rehearsal->book));
    logbook_free(&rehearsal->book);
    return text;
}

void rehearsal_amend(struct rehearsal *rehearsal, const char *map, const char *key,
                     const char *value)
{
    const struct workload_kind *kind = rehearsal->workload.kind;
    const char *text = store(rehearsal);
    workload_free(&rehearsal->workload);
    json_object_set_new(map_at(field(rehearsal->job, "spec"), map), key, decoded(value));
    assert_true(workload_read(kind, rehearsal->job, &rehearsal->workload, &(struct error){""}));
    logbook_read(&rehearsal->workload, text, &rehearsal->book);
}

static void meet(struct rehearsal *rehearsal, size_t ordinal, enum need need, struct strings *done)
{
    const struct workload *workload = &rehearsal->workload;
    rehearsal->pods[ordinal] =
        (struct sighting){"uid", life_pod_terms(&rehearsal->book, ordinal).attempt,
                          .created_ms = rehearsal->scene.now_ms};
    rehearsal->sighted[ordinal] = need == NEED_START ? &rehearsal->pods[ordinal] : NULL;
    strings_add(scratch, done,
                arena_printf(scratch, "%c%s", need == NEED_START ? '+' : '-',
                             replica_name(workload, workload_replica(workload, ordinal)).text + 2));
}

const char *rehearsal_settle(struct rehearsal *rehearsal)
{
    const struct workload *workload = &rehearsal->workload;
    struct strings done = {0};
    for (size_t before = SIZE_MAX; before != done.count;) {
        enum need needs[ARRAY_LEN(rehearsal->pods)];
        before = done.count;
        rehearsal->wake_ms = life_advance(workload, &rehearsal->scene, &rehearsal->book);
        logbook_read(workload, store(rehearsal), &rehearsal->book);
        life_needs(workload, &rehearsal->scene, &rehearsal->book, needs);
        for (size_t ordinal = 0; ordinal < workload->size; ordinal++)
            if (needs[ordinal])
                meet(rehearsal, ordinal, needs[ordinal], &done);
    }
    return strings_join(scratch, done, " ");
}

const char *rehearsal_run_all(struct rehearsal *rehearsal)
{
    EACH (pod, rehearsal->pods, ARRAY_LEN(rehearsal->pods)) {
        pod->ready |= pod->phase == PHASE_PENDING;
        pod->phase = pod->phase == PHASE_PENDING ? PHASE_RUNNING : pod->phase;
    }
    return rehearsal_settle(rehearsal);
}

const char *rehearsal_exit(struct rehearsal *rehearsal, size_t ordinal, int64_t code)
{
    struct sighting *pod = &rehearsal->pods[ordinal];
    assert_non_null(rehearsal->sighted[ordinal]);
    pod->phase = code ? PHASE_FAILED : PHASE_SUCCEEDED;
    pod->ready = false;
    pod->exit_code = code;
    pod->ended_ms = rehearsal->scene.now_ms;
    return rehearsal_settle(rehearsal);
}

const char *rehearsal_evict(struct rehearsal *rehearsal, size_t ordinal)
{
    rehearsal->sighted[ordinal] = NULL;
    return rehearsal_settle(rehearsal);
}

const char *rehearsal_pass(struct rehearsal *rehearsal, int64_t span_ms)
{
    rehearsal->scene.now_ms += span_ms;
    return rehearsal->scene.now_ms >= rehearsal->wake_ms ? rehearsal_settle(rehearsal) : "";
}

const char *rehearsal_phase(struct rehearsal *rehearsal)
{
    json_t *status = life_status(&rehearsal->workload, &rehearsal->scene, &rehearsal->book,
                                 (struct status_terms){0});
    const char *phase = arena_string(scratch, status_phase(status));
    json_decref(status);
    return phase;
}
