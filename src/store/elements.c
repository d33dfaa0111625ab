/* elements.c - elements and their events.
 *
 * A commit costs what it has touched of different pages. So an element and its events share one
 * row, and rows lie in the order in which they were begun: jobs that start together are written
 * together, however far apart their ids are. A row without a record holds only events, each after
 * its size. */
#include "base/buffer.h"
#include "store/sql.h"

#include <arpa/inet.h>

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define OF_ELEMENT " WHERE job = ?1 AND position = ?2"
#define IS_LONG " AND length(events) > 1024"

enum {
    EVENTS_PER_LOOK = 32
};

/* A row is written whole, so a long history moves out of it. Looking after every event would double
 * the statements. The looks follow no period, so no element is always passed over. */
static void shed_older_events(struct store *store, job_id job, int64_t position)
{
    if (++store->events_added * GOLDEN_RATIO > UINT64_MAX / EVENTS_PER_LOOK)
        return;
    EXECUTE(store,
            "INSERT INTO older_events SELECT job, position, coalesce((SELECT part FROM "
            "older_events" OF_ELEMENT
            " ORDER BY part DESC LIMIT 1), 0) + 1, events FROM elements" OF_ELEMENT IS_LONG,
            NUMBER(job), NUMBER(position));
    EXECUTE(store, "UPDATE elements SET events = ?3" OF_ELEMENT IS_LONG, NUMBER(job),
            NUMBER(position), TEXT(""));
}

static void write_row(struct store *store, job_id job, int64_t position, struct parameter record,
                      struct bytes event)
{
    struct buffer sized = {0};
    uint32_t size = htonl((uint32_t)event.size);
    buffer_append(&sized, &size, event.data ? sizeof size : 0);
    buffer_append(&sized, event.data, event.size);
    EXECUTE(store,
            "INSERT INTO elements VALUES (?1, ?2, ?3, ?4) ON CONFLICT (job, position) DO UPDATE"
            " SET record = coalesce(excluded.record, elements.record),"
            " events = CAST(elements.events || excluded.events AS {BLOB|BYTEA})",
            NUMBER(job), NUMBER(position), record, BLOB(buffer_bytes(&sized)));
    buffer_free(&sized);
    if (event.data)
        shed_older_events(store, job, position);
}

void store_write_element(struct store *store, job_id job, uint32_t first, struct bytes record)
{
    write_row(store, job, first, BLOB(record), (struct bytes){0});
}

void store_add_event(struct store *store, job_id job, int64_t position, struct bytes record)
{
    write_row(store, job, position, TEXT(NULL), record);
}

void store_write_step(struct store *store, job_id job, uint32_t first, struct bytes element,
                      struct bytes event)
{
    write_row(store, job, first, BLOB(element), event);
}

void store_delete_element(struct store *store, job_id job, uint32_t first)
{
    EXECUTE(store, "UPDATE elements SET record = NULL" OF_ELEMENT, NUMBER(job), NUMBER(first));
}

#define ELEMENTS_OF_JOB " FROM elements WHERE job = ?1 AND record IS NOT NULL"

struct records store_read_elements(struct store *store, job_id job, uint32_t from, uint32_t limit,
                                   struct arena *arena)
{
    const struct fetched_job *fetched = from ? NULL : readahead_find(store, job);
    if (fetched && fetched->has_elements) {
        struct records records = {0};
        EACH (record, fetched->elements.items, MIN(fetched->elements.count, limit))
            ARENA_PUSH(arena, records.items, records.count, arena_bytes(arena, *record));
        return records;
    }
    QUERY(store,
          "SELECT record" ELEMENTS_OF_JOB
          " AND position >= coalesce((SELECT position" ELEMENTS_OF_JOB
          " AND position <= ?2 ORDER BY position DESC LIMIT 1), 0) ORDER BY position LIMIT ?3",
          NUMBER(job), NUMBER(from), NUMBER(limit));
    return sql_records(store, arena);
}

/* Returns whether they are sound. */
static bool split_events(struct bytes row, struct records *events, struct arena *arena)
{
    const char *rest = row.data;
    uint32_t size;
    for (size_t left = row.size; left; left -= sizeof size + size, rest += sizeof size + size) {
        if (left < sizeof size)
            return false;
        memcpy(&size, rest, sizeof size);
        size = ntohl(size);
        if (size > left - sizeof size)
            return false;
        ARENA_PUSH(arena, events->items, events->count, (struct bytes){rest + sizeof size, size});
    }
    return true;
}

#define IN_RANGE " WHERE job = ?1 AND position >= ?2 AND position < ?3"

struct records store_read_events(struct store *store, job_id job, int64_t first, int64_t end,
                                 struct arena *arena)
{
    QUERY(store,
          "SELECT events, position, part FROM older_events" IN_RANGE
          " UNION ALL SELECT events, position, ?4 FROM elements" IN_RANGE " ORDER BY 2, 3",
          NUMBER(job), NUMBER(first), NUMBER(end), NUMBER(INT64_MAX));
    struct records rows = sql_records(store, arena);
    struct records events = {0};
    EACH (row, rows.items, rows.count)
        if (!split_events(*row, &events, arena))
            store_reject(store, "history", job);
    return events;
}
