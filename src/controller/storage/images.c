/* images.c - stored jobs, unpacked. */
#include "controller/storage/storage.h"
#include "wire/convert.h"

#include <pthread.h>

enum {
    BATCH_BYTES = 1024 * 1024,
    SCRATCH_BYTES = 32 * 1024,
};

struct packed_job {
    struct stored_job job;
    struct records elements;
};

struct batch {
    struct store *store;
    struct job_ids unread;
    struct arena arena;
    VEC(struct packed_job) jobs;
};

static bool unpack_job(const struct stored_job *stored, struct arena *arena,
                       struct job_image *image)
{
    Pb__JobRecord *record = MESSAGE_UNPACK(arena, job_record, stored->record);
    *image = (struct job_image){record,
                                MESSAGE_UNPACK(arena, holds, stored->holds),
                                stored->end_ms,
                                stored->script,
                                stored->environment,
                                stored->is_untouched};
    struct indices indices;
    return record && record->id == stored->id && record->spec && record->owner && image->holds &&
           indices_from_wire(arena, record->spec->indices, record->spec->n_indices, &indices);
}

static bool unpack_elements(struct records rows, struct arena *arena, struct job_image *image)
{
    EACH (row, rows.items, rows.count) {
        Pb__Element *element = MESSAGE_UNPACK(arena, element, *row);
        if (!element || !element->count)
            return false;
        ARENA_PUSH(arena, image->elements, image->element_count, element);
    }
    return true;
}

bool image_read_job(struct store *store, job_id id, struct arena *arena, struct job_image *image)
{
    struct stored_job stored;
    if (!store_read_job(store, id, arena, &stored))
        return false;
    bool sound = unpack_job(&stored, arena, image);
    if (!sound)
        store_reject(store, "record", id);
    return sound;
}

void image_read_elements(struct store *store, uint32_t from, uint32_t limit, struct arena *arena,
                         struct job_image *image)
{
    job_id id = image->record->id;
    if (!image->is_untouched &&
        !unpack_elements(store_read_elements(store, id, from, limit, arena), arena, image))
        store_reject(store, "state", id);
}

static void *read_batch(void *context)
{
    struct batch *batch = context;
    struct job_ids *unread = &batch->unread;
    for (; unread->count && batch->arena.total_bytes < BATCH_BYTES; unread->count--) {
        struct packed_job packed = {0};
        job_id id = *unread->items++;
        if (!store_read_job(batch->store, id, &batch->arena, &packed.job))
            continue;
        if (!packed.job.is_untouched)
            packed.elements = store_read_elements(batch->store, id, 0, UINT32_MAX, &batch->arena);
        VEC_PUSH(batch->jobs, packed);
    }
    return NULL;
}

/* Returns the part that is damaged, or NULL. Unpacked here and not by the reader, a job never
 * leaves this processor's cache. */
static const char *visit_packed(const struct packed_job *packed, struct arena *scratch,
                                image_visitor *visit, void *context)
{
    struct job_image image;
    if (scratch->total_bytes > SCRATCH_BYTES)
        arena_free(scratch);
    if (!unpack_job(&packed->job, scratch, &image))
        return "record";
    return unpack_elements(packed->elements, scratch, &image) && visit(&image, context) ? NULL
                                                                                        : "state";
}

void images_visit(struct store *store, struct job_ids ids, image_visitor *visit, void *context)
{
    struct batch batch = {store, ids};
    struct arena scratch = {0};
    store_expect_jobs(store, ids);
    read_batch(&batch);
    while (batch.jobs.count) {
        struct batch next = {store, batch.unread};
        pthread_t reader;
        INVARIANT(pthread_create(&reader, NULL, read_batch, &next) == 0);
        const char *damaged = NULL;
        size_t visited = 0;
        while (!damaged && visited < batch.jobs.count)
            damaged = visit_packed(&batch.jobs.items[visited++], &scratch, visit, context);
        pthread_join(reader, NULL);
        if (damaged)
            store_reject(store, damaged, batch.jobs.items[visited - 1].job.id);
        arena_free(&batch.arena);
        VEC_FREE(batch.jobs);
        batch = next;
    }
    arena_free(&batch.arena);
    arena_free(&scratch);
}
