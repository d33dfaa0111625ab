/* store.c - the queries. */
#include "base/vec.h"
#include "store/sql.h"

/* Writers take turns, so this keeps rows in the order of their arrival, in a copy too. */
#define INSERT_LAST(table, values)                                                                 \
    "INSERT INTO " table " VALUES (coalesce((SELECT id FROM " table                                \
    " ORDER BY id DESC LIMIT 1), 0) + 1, " values ")"

struct counters store_read_counters(struct store *store)
{
    struct counters counters = {0};
    QUERY(store, "SELECT epoch, last_job, last_attempt, last_event FROM counters", NO_PARAMETERS);
    while (sql_next(store)) {
        counters.epoch = (uint64_t)sql_number(store, 0);
        counters.last_job = (uint64_t)sql_number(store, 1);
        counters.last_attempt = (uint64_t)sql_number(store, 2);
        counters.last_event = (uint64_t)sql_number(store, 3);
    }
    return counters;
}

void store_write_counters(struct store *store, const struct counters *counters)
{
    EXECUTE(store,
            "UPDATE counters SET epoch = ?1, last_job = ?2, last_attempt = ?3, last_event = ?4",
            NUMBER(counters->epoch), NUMBER(counters->last_job), NUMBER(counters->last_attempt),
            NUMBER(counters->last_event));
}

void store_add_job(struct store *store, const struct stored_job *job)
{
    EXECUTE(store, "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, 0, ?5)", NUMBER(job->id),
            TEXT(job->user), TEXT(job->queue), TEXT(job->name), BLOB(job->holds));
    EXECUTE(store, "INSERT INTO records VALUES (?1, ?2, ?3, ?4)", NUMBER(job->id),
            DIGEST(job->script), DIGEST(job->environment), BLOB(job->record));
}

void store_replace_job(struct store *store, const struct stored_job *job)
{
    EXECUTE(store, "UPDATE jobs SET queue = ?1, name = ?2 WHERE id = ?3", TEXT(job->queue),
            TEXT(job->name), NUMBER(job->id));
    EXECUTE(store, "UPDATE records SET record = ?1 WHERE id = ?2", BLOB(job->record),
            NUMBER(job->id));
}

void store_write_holds(struct store *store, job_id job, struct bytes holds)
{
    EXECUTE(store, "UPDATE jobs SET holds = ?1 WHERE id = ?2", BLOB(holds), NUMBER(job));
}

void store_finish_job(struct store *store, job_id job, int64_t end_ms)
{
    EXECUTE(store, "UPDATE jobs SET end_ms = ?1 WHERE id = ?2", NUMBER(end_ms), NUMBER(job));
}

struct stored_job job_of_row(struct store *store, struct arena *arena)
{
    return (struct stored_job){
        .id = (job_id)sql_number(store, 0),
        .end_ms = sql_number(store, 1),
        .script = sql_digest(store, 2),
        .environment = sql_digest(store, 3),
        .record = sql_bytes(store, 4, arena),
        .holds = sql_bytes(store, 5, arena),
        .is_untouched = sql_number(store, 6),
    };
}

bool store_read_job(struct store *store, job_id id, struct arena *arena, struct stored_job *job)
{
    const struct fetched_job *fetched = readahead_find(store, id);
    if (fetched) {
        *job = fetched->job;
        job->record = arena_bytes(arena, job->record);
        job->holds = arena_bytes(arena, job->holds);
        return true;
    }
    *job = (struct stored_job){0};
    QUERY(store, WHOLE_JOBS " WHERE id = ?1", NUMBER(id));
    while (sql_next(store))
        *job = job_of_row(store, arena);
    return job->id != 0;
}

struct stored_job store_read_record(struct store *store, job_id id, struct arena *arena)
{
    struct stored_job job = {id};
    QUERY(store, "SELECT script, environment, record FROM records WHERE id = ?1", NUMBER(id));
    while (sql_next(store))
        job = (struct stored_job){id, .script = sql_digest(store, 0),
                                  .environment = sql_digest(store, 1),
                                  .record = sql_bytes(store, 2, arena)};
    return job;
}

/* Sorted here, because ORDER BY would tempt SQLite to walk all of history instead of the index. */
static struct job_ids collect_ids(struct store *store, struct arena *arena)
{
    VEC(job_id) found = {0};
    while (sql_next(store))
        VEC_PUSH(found, (job_id)sql_number(store, 0));
    job_ids_sort((struct job_ids){found.items, found.count});
    struct job_ids ids = {arena_copy(arena, found.items, found.count * sizeof(job_id)),
                          found.count};
    VEC_FREE(found);
    return ids;
}

#define JOBS_BY_END "SELECT id FROM jobs {INDEXED BY jobs_by_end|} WHERE "
#define OF_USER " AND (?2 IS NULL OR owner = ?2)"
#define IN_QUEUE " AND (?3 IS NULL OR queue = ?3 OR length(queue) = 0)"
#define AND_THE_ENDED " UNION ALL " JOBS_BY_END "end_ms >= ?1" OF_USER IN_QUEUE

struct job_ids store_find_jobs(struct store *store, const struct job_search *search,
                               struct arena *arena)
{
    const struct parameter parameters[] = {NUMBER(MAX(search->since_ms, 1)), TEXT(search->user),
                                           TEXT(search->queue), NO_PARAMETERS};
    /* One user's unfinished jobs lie together in the index, if the query says so plainly. */
    const char *sql = search->user ? JOBS_BY_END "end_ms = 0 AND owner = ?2" IN_QUEUE AND_THE_ENDED
                                   : JOBS_BY_END "end_ms = 0" IN_QUEUE AND_THE_ENDED;
    sql_query(store, sql, parameters);
    return collect_ids(store, arena);
}

struct job_ids store_find_latest(struct store *store, const struct job_search *search,
                                 job_id before, uint32_t limit, struct arena *arena)
{
    QUERY(store,
          "SELECT id FROM jobs {NOT INDEXED|} WHERE id < ?1" OF_USER IN_QUEUE
          " ORDER BY id DESC LIMIT ?4",
          NUMBER(before), TEXT(search->user), TEXT(search->queue), NUMBER(limit));
    return collect_ids(store, arena);
}

#define JOBS_BY_NAME "SELECT id FROM jobs {INDEXED BY jobs_by_name|} WHERE owner = ?2 AND "
#define NAME_IS "name = ?3{| AND substr(name, 1, 256) = substr(?3, 1, 256)}"
#define NAME_BEGINS                                                                                \
    "name >= ?3 AND name < ?4"                                                                     \
    "{| AND substr(name, 1, 256) BETWEEN substr(?3, 1, 256) AND substr(?4, 1, 256)}"

struct job_ids store_find_named(struct store *store, const struct name_search *search,
                                struct arena *arena)
{
    /* No name in any encoding in use goes on with two bytes of 0xFF. */
    const char *beyond = arena_printf(arena, "%s\xFF\xFF", search->name);
    struct parameter since = NUMBER(MAX(search->since_ms, 1));
    if (search->prefix)
        QUERY(store, JOBS_BY_NAME NAME_BEGINS " AND (end_ms = 0 OR end_ms >= ?1)", since,
              TEXT(search->user), TEXT(search->name), TEXT(beyond));
    else
        QUERY(store,
              JOBS_BY_NAME NAME_IS " AND end_ms = 0 UNION ALL " JOBS_BY_NAME NAME_IS
                                   " AND end_ms >= ?1",
              since, TEXT(search->user), TEXT(search->name));
    struct job_ids ids = collect_ids(store, arena);
    return search->latest_only && ids.count ? (struct job_ids){&ids.items[ids.count - 1], 1} : ids;
}

/* A caller that uses one key twice must not fail everyone's commit. */
#define OR_RENEW_RECEIPT                                                                           \
    " ON CONFLICT (key, uid) DO UPDATE"                                                            \
    " SET id = excluded.id, time_ms = excluded.time_ms, reply = excluded.reply"

void store_add_receipt(struct store *store, const struct receipt *receipt)
{
    EXECUTE(store, INSERT_LAST("receipts", "?1, ?2, ?3, ?4") OR_RENEW_RECEIPT, BLOB(receipt->key),
            NUMBER(receipt->uid), NUMBER(receipt->time_ms), BLOB(receipt->reply));
}

bool store_find_receipt(struct store *store, struct receipt *receipt, struct arena *arena)
{
    QUERY(store, "SELECT reply FROM receipts WHERE key = ?1 AND uid = ?2", BLOB(receipt->key),
          NUMBER(receipt->uid));
    struct records found = sql_records(store, arena);
    if (found.count)
        receipt->reply = found.items[0];
    return found.count > 0;
}

void store_drop_receipts(struct store *store, int64_t before_ms)
{
    EXECUTE(store,
            "DELETE FROM receipts WHERE id <"
            " coalesce((SELECT id FROM receipts WHERE time_ms >= ?1 ORDER BY id LIMIT 1), ?2)",
            NUMBER(before_ms), NUMBER(INT64_MAX));
}

#define OR_REPLACE_ENTITY                                                                          \
    " ON CONFLICT (kind, {name|sha256(name)}) DO UPDATE SET record = excluded.record"

void store_write_entity(struct store *store, const struct entity *entity)
{
    EXECUTE(store, INSERT_LAST("entities", "?1, ?2, ?3") OR_REPLACE_ENTITY, NUMBER(entity->kind),
            TEXT(entity->name), BLOB(entity->record));
}

void store_delete_entity(struct store *store, enum entity_kind kind, const char *name)
{
    EXECUTE(store, "DELETE FROM entities WHERE kind = ?1 AND {name = ?2|sha256(name) = sha256(?2)}",
            NUMBER(kind), TEXT(name));
}

struct entities store_read_entities(struct store *store, struct arena *arena)
{
    struct entities entities = {0};
    QUERY(store, "SELECT kind, name, record FROM entities ORDER BY id", NO_PARAMETERS);
    while (sql_next(store))
        ARENA_PUSH(arena, entities.items, entities.count,
                   (struct entity){(enum entity_kind)sql_number(store, 0),
                                   sql_bytes(store, 1, arena).data, sql_bytes(store, 2, arena)});
    return entities;
}

void store_add_audit(struct store *store, int64_t time_ms, struct bytes record)
{
    EXECUTE(store, INSERT_LAST("audit", "?1, ?2"), NUMBER(time_ms), BLOB(record));
}

struct records store_read_audit(struct store *store, int64_t since_ms, int64_t *cursor,
                                uint32_t limit, struct arena *arena)
{
    struct records records = {0};
    QUERY(store,
          "SELECT id, record FROM audit WHERE id > ?1 AND time_ms >= ?2 ORDER BY id LIMIT ?3",
          NUMBER(*cursor), NUMBER(since_ms), NUMBER(limit));
    while (sql_next(store)) {
        *cursor = sql_number(store, 0);
        ARENA_PUSH(arena, records.items, records.count, sql_bytes(store, 1, arena));
    }
    return records;
}
