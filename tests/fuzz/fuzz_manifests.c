/* A job's manifest in YAML or JSON, as far as its pods and its status. */
#include "fuzz.h"
#include "workloads/cron/cron.h"
#include "workloads/life/life.h"
#include "workloads/syntax/yaml.h"

static void live(struct arena *arena, const struct workload *workload)
{
    struct scene scene = {FUZZ_NOW_MS, arena_alloc(arena, workload->size, sizeof *scene.pods)};
    struct logbook book;
    logbook_read(workload, object_annotation(workload->job, LOGBOOK_ANNOTATION), &book);
    life_advance(workload, &scene, &book);
    life_expiry_ms(workload, &book);
    logbook_text(workload, &book);
    json_decref(life_status(workload, &scene, &book,
                            (struct status_terms){field(workload->job, "status")}));
    logbook_free(&book);
}

static void read_job(struct arena *arena, const struct workload_kind *kind, const json_t *job)
{
    struct workload workload;
    struct error err = {""};
    bool read = workload_read(kind, job, &workload, &err);
    INVARIANT(read || *err.text);
    EACH (crew, workload.crews, read ? workload.crew_count : 0)
        if (crew->size)
            json_decref(workload_pod(&workload, (struct replica){crew, crew->size - 1},
                                     (struct pod_terms){0}));
    if (read) {
        workload_gang_requests(arena, &workload, &(int64_t){0});
        json_decref(workload_accessories(&workload));
        live(arena, &workload);
    }
    workload_free(&workload);
}

static void read_cron(const json_t *cron)
{
    json_t *runs = json_object();
    struct cron_plan plan = cron_decide(&(struct cron_scene){cron, runs, .now_ms = FUZZ_NOW_MS});
    json_decref(plan.job);
    json_decref(plan.status);
    json_decref(runs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    json_t *tree = yaml_decode_sized(arena_copy(&arena, data, size), size, &arena,
                                     &(struct strings){0}, &(struct error){""});
    EACH (kind, workload_kinds, WORKLOAD_KINDS)
        if (field_is(tree, "kind", kind->name))
            read_job(&arena, kind, tree);
    if (field_is(tree, "kind", "CronJob"))
        read_cron(tree);
    json_decref(tree);
    arena_free(&arena);
    return 0;
}
