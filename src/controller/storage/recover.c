/* recover.c - from the store to a working core, at start-up and after a failed commit. */
#include "controller/storage/storage.h"

struct recovery {
    struct store *store;
    struct core *core;
    VEC(struct job *) recalled; /* Finished jobs that unfinished ones depend on. */
    VEC(job_id) dependants;
};

static struct job *restore_job(struct recovery *recovery, job_id id, struct arena *arena,
                               struct job_image *image)
{
    if (!image_read_job(recovery->store, id, arena, image))
        return NULL;
    image_read_elements(recovery->store, 0, UINT32_MAX, arena, image);
    struct job *job = core_restore_job(recovery->core, image);
    if (!job)
        store_reject(recovery->store, "state", id);
    return job;
}

/* Those that are not in the engine by now have finished. */
static void recall_targets(struct recovery *recovery, const Pb__Condition *dependency)
{
    MESSAGE_EACH (clause, dependency, clauses) {
        MESSAGE_EACH (id, *clause, jobs) {
            if (engine_find_job(recovery->core->engine, *id))
                continue;
            struct arena arena = {0};
            struct job_image image;
            struct job *job = restore_job(recovery, *id, &arena, &image);
            if (job && image.end_ms)
                VEC_PUSH(recovery->recalled, job);
            arena_free(&arena);
        }
    }
}

static bool restore_unfinished(const struct job_image *image, void *context)
{
    struct recovery *recovery = context;
    const Pb__JobRecord *record = image->record;
    if (!core_restore_job(recovery->core, image))
        return false;
    if (record->spec->dependency || record->n_offshoots)
        VEC_PUSH(recovery->dependants, record->id);
    return true;
}

static void restore_member_dependency(struct recovery *recovery, struct job *member,
                                      const Pb__JobRecord *record)
{
    if (!record || !record->spec->dependency)
        return;
    recall_targets(recovery, record->spec->dependency);
    if (!core_restore_dependency(recovery->core, member, record->spec->dependency))
        store_reject(recovery->store, "dependency", member->id);
}

/* After all unfinished jobs, since one that has been modified may name a later one. */
static void restore_dependency(struct recovery *recovery, job_id id)
{
    struct arena arena = {0};
    struct job_image image;
    struct job *job = engine_find_job(recovery->core->engine, id);
    if (job && job->party && image_read_job(recovery->store, id, &arena, &image)) {
        EACH_MEMBER (member, job)
            restore_member_dependency(
                recovery, member,
                record_of_member(&arena, image.record, job_member_number(member)));
    }
    arena_free(&arena);
}

bool storage_recover(struct store *store, struct core *core, struct error *err)
{
    struct recovery recovery = {store, core};
    struct arena arena = {0};
    const char *damaged = NULL;
    store_begin(store, STORE_READ);
    core_restore_counters(core, store_read_counters(store));
    struct entities entities = store_read_entities(store, &arena);
    EACH (entity, entities.items, entities.count)
        if (!core_restore_entity(core, entity))
            damaged = entity->name;
    core_restore_policy(core);
    struct job_ids ids = store_find_jobs(store, &(struct job_search){INT64_MAX}, &arena);
    images_visit(store, ids, restore_unfinished, &recovery);
    VEC_EACH (id, recovery.dependants)
        restore_dependency(&recovery, *id);
    VEC_EACH (job, recovery.recalled)
        engine_unpin(core->engine, *job);
    core_begin(core);
    bool recovered = store_end(store, err) &&
                     (!damaged || FAIL(err, "the stored state of %s is damaged", damaged)) &&
                     core_check_policy(core, core->stated, err);
    VEC_FREE(recovery.recalled);
    VEC_FREE(recovery.dependants);
    arena_free(&arena);
    return recovered;
}
