/* readahead.c - the jobs that a search found, fetched in batches.
 *
 * Whoever searches goes on to read each job and its elements. Two round trips for each would make a
 * standby with a large backlog slow to take over, and even SQLite reads neighbours twice as fast in
 * one statement. What is not here is simply read as usual. */
#include "base/buffer.h"
#include "base/units.h"
#include "base/vec.h"
#include "store/sql.h"

enum {
    BATCH_JOBS = 256,
    BATCH_ELEMENTS = 4096,
    BATCH_BYTES = 16 * MIB,
};

struct readahead {
    job_id *ids;
    size_t count;
    size_t first; /* The batch is of the ids from `first` up to `end`. */
    size_t end;
    bool falls;  /* They are read from the highest down. */
    size_t last; /* Its place that was last found. */
    struct arena arena;
    struct fetched_job batch[BATCH_JOBS];
};

void readahead_stop(struct store *store)
{
    struct readahead *ahead = store->readahead;
    if (!ahead)
        return;
    arena_free(&ahead->arena);
    free(ahead->ids);
    free(ahead);
    store->readahead = NULL;
}

void job_ids_sort(struct job_ids ids)
{
    size_t rising = 1;
    while (rising < ids.count && ids.items[rising - 1] <= ids.items[rising])
        rising++;
    if (rising < ids.count)
        sort_items(ids.items, ids.count, sizeof(job_id), compare_uint64);
}

void store_expect_jobs(struct store *store, struct job_ids ids)
{
    readahead_stop(store);
    if (ids.count < 2 || store->writes)
        return;
    struct readahead *ahead = xcalloc(1, sizeof *ahead);
    ahead->ids = memcpy(xcalloc(ids.count, sizeof(job_id)), ids.items, ids.count * sizeof(job_id));
    job_ids_sort((struct job_ids){ahead->ids, ids.count});
    /* A job that is named twice must have one place, which gets all its elements. */
    EACH (id, ahead->ids, ids.count)
        if (!ahead->count || *id != ahead->ids[ahead->count - 1])
            ahead->ids[ahead->count++] = *id;
    ahead->falls = ids.items[0] > ids.items[1];
    ahead->first = ahead->end = ahead->falls ? ahead->count : 0;
    store->readahead = ahead;
}

/* Jobs are mostly asked for in order. */
static struct fetched_job *place_of(struct readahead *ahead, job_id id)
{
    const job_id *ids = &ahead->ids[ahead->first];
    size_t count = ahead->end - ahead->first;
    size_t next = ahead->last + 1 < count ? ahead->last + 1 : 0;
    const job_id *found =
        count && ids[next] == id ? &ids[next] : bsearch(&id, ids, count, sizeof id, compare_uint64);
    if (!found || !count)
        return NULL;
    ahead->last = (size_t)(found - ids);
    return &ahead->batch[ahead->last];
}

#define IN_BATCH " = ANY (convert_from(?1, 'UTF8')::bigint[])"

static void take_jobs(struct store *store)
{
    struct readahead *ahead = store->readahead;
    while (sql_next(store)) {
        struct fetched_job *place = place_of(ahead, (job_id)sql_number(store, 0));
        if (place && ahead->arena.total_bytes < BATCH_BYTES)
            *place = (struct fetched_job){job_of_row(store, &ahead->arena),
                                          .has_elements = store_is_shared(store)};
    }
}

static void fetch_elements(struct store *store, const char *ids)
{
    struct readahead *ahead = store->readahead;
    job_id last = 0;
    size_t rows = 0;
    QUERY(store,
          "SELECT job, record FROM elements WHERE record IS NOT NULL AND job" IN_BATCH
          " ORDER BY job, position LIMIT ?2",
          TEXT(ids), NUMBER(BATCH_ELEMENTS));
    for (; sql_next(store); rows++) {
        last = (job_id)sql_number(store, 0);
        struct fetched_job *place = place_of(ahead, last);
        if (place)
            ARENA_PUSH(&ahead->arena, place->elements.items, place->elements.count,
                       sql_bytes(store, 1, &ahead->arena));
    }
    EACH (fetched, ahead->batch, BATCH_JOBS)
        if (rows == BATCH_ELEMENTS && fetched->job.id >= last)
            fetched->has_elements = false;
}

static void fetch_from_server(struct store *store)
{
    struct readahead *ahead = store->readahead;
    struct buffer list = {0};
    for (size_t i = ahead->first; i < ahead->end; i++)
        buffer_printf(&list, "%c%ld", i == ahead->first ? '{' : ',', (int64_t)ahead->ids[i]);
    buffer_putc(&list, '}');
    QUERY(store, WHOLE_JOBS " WHERE id" IN_BATCH, TEXT(buffer_text(&list)));
    take_jobs(store);
    fetch_elements(store, buffer_text(&list));
    buffer_free(&list);
}

static void fetch_if_close(struct store *store)
{
    struct readahead *ahead = store->readahead;
    job_id first = ahead->ids[ahead->first];
    job_id last = ahead->ids[ahead->end - 1];
    if (last - first >= 2 * (ahead->end - ahead->first))
        return;
    QUERY(store, WHOLE_JOBS " WHERE id BETWEEN ?1 AND ?2", NUMBER(first), NUMBER(last));
    take_jobs(store);
}

static void fetch_batch(struct store *store, size_t first, size_t end)
{
    struct readahead *ahead = store->readahead;
    arena_free(&ahead->arena);
    memset(ahead->batch, 0, sizeof ahead->batch);
    ahead->first = first;
    ahead->end = end;
    (store_is_shared(store) ? fetch_from_server : fetch_if_close)(store);
}

/* Only onward, so that jobs asked for in no order cost no batch each. */
static void fetch_if_onward(struct store *store, job_id id)
{
    const struct readahead *ahead = store->readahead;
    const job_id *rest = ahead->falls ? ahead->ids : &ahead->ids[ahead->end];
    size_t left = ahead->falls ? ahead->first : ahead->count - ahead->end;
    const job_id *found = left && id >= *rest && id <= rest[left - 1]
                              ? bsearch(&id, rest, left, sizeof id, compare_uint64)
                              : NULL;
    size_t at = found ? (size_t)(found - ahead->ids) : 0;
    if (found && ahead->falls)
        fetch_batch(store, at + 1 - MIN(at + 1, BATCH_JOBS), at + 1);
    else if (found)
        fetch_batch(store, at, MIN(at + BATCH_JOBS, ahead->count));
}

const struct fetched_job *readahead_find(struct store *store, job_id id)
{
    struct readahead *ahead = store->readahead;
    if (!ahead)
        return NULL;
    fetch_if_onward(store, id);
    const struct fetched_job *fetched = place_of(ahead, id);
    return fetched && fetched->job.id && !store->failed ? fetched : NULL;
}
