/* schema.c - the tables, and the number of their format. */
#include "store/copy.h"
#include "store/sql.h"

#define APPLICATION_ID "1399612261" /* "Slce" */

/* SQLite keeps rows in the order of such a key. */
#define KEY "{INTEGER|BIGINT} PRIMARY KEY"
#define INTEGER "BIGINT NOT NULL"
#define BYTES "{BLOB|BYTEA} NOT NULL"

#define POSTGRES_TABLES                                                                            \
    "'sluice_format', 'origin', 'counters', 'contents', 'jobs', 'records', 'elements', "           \
    "'older_events', 'receipts', 'entities', 'audit', 'ends', 'lease', 'controllers'"

/* Format 1 was never released. */
enum {
    FIRST_FORMAT = 2
};

/* The first entry makes a store of FIRST_FORMAT, and each other takes it one further. Released
 * entries never change. A table that a backup must hold also needs a row in copy.c, which copies
 * stores of every format. docs/upgrading.md lists what else a new entry needs.
 *
 * What changes in a job lies apart from its record, so that many such rows share a page. An
 * unfinished job's end_ms is 0, so one index finds both those and the recent ones. An entry of a
 * PostgreSQL index holds under 3 kB, so a name goes in as its beginning or its digest. */
static const char *const migrations[] = {
    "CREATE TABLE origin (one " KEY ", cluster " INTEGER ", backup_ms " INTEGER ","
    "  checksum " INTEGER ");"
    "INSERT INTO origin VALUES (1, " RANDOM_CLUSTER ", 0, 0);"
    "CREATE TABLE counters (one " KEY ", epoch " INTEGER ", last_job " INTEGER ","
    "  last_attempt " INTEGER ", last_event " INTEGER ");"
    "INSERT INTO counters VALUES (1, 0, 0, 0, 0);"
    "CREATE TABLE contents (sha256 " BYTES " UNIQUE, content " BYTES ");"
    "CREATE TABLE jobs (id " KEY ", owner " BYTES ", queue " BYTES ", name {BLOB|BYTEA},"
    "  end_ms " INTEGER ", holds " BYTES ");"
    "CREATE TABLE records (id " KEY ", script " BYTES ", environment " BYTES ", record " BYTES ");"
    "CREATE INDEX jobs_by_end ON jobs (end_ms, owner{, id, queue|});"
    "CREATE INDEX jobs_by_name ON jobs (owner, {name|substr(name, 1, 256)}, end_ms)"
    "  WHERE name IS NOT NULL;"
    "CREATE TABLE elements (job " INTEGER ", position " INTEGER ", record {BLOB|BYTEA},"
    "  events " BYTES ", UNIQUE (job, position));"
    "CREATE TABLE older_events (job " INTEGER ", position " INTEGER ", part " INTEGER ","
    "  events " BYTES ", UNIQUE (job, position, part));"
    "CREATE TABLE receipts (id " KEY ", key " BYTES ", uid " INTEGER ", time_ms " INTEGER ","
    "  reply " BYTES ", UNIQUE (key, uid));"
    "CREATE TABLE entities (id " KEY ", kind " INTEGER ", name " BYTES ", record " BYTES ");"
    "CREATE UNIQUE INDEX entities_by_name ON entities (kind, {name|sha256(name)});"
    "CREATE TABLE audit (id " KEY ", time_ms " INTEGER ", record " BYTES ");"
    "CREATE TABLE ends (id " KEY ", job " INTEGER ", record " BYTES ");"
    "{PRAGMA application_id = " APPLICATION_ID "|"
    "CREATE TABLE sluice_format (version BIGINT NOT NULL);"
    "INSERT INTO sluice_format VALUES (0);"
    "CREATE TABLE lease (epoch BIGINT PRIMARY KEY, holder BYTEA NOT NULL,"
    "  address BYTEA NOT NULL, expiry_ms BIGINT NOT NULL);"
    "INSERT INTO lease VALUES (0, '', '', 0);"
    "CREATE TABLE controllers (address BYTEA PRIMARY KEY, seen_ms BIGINT NOT NULL)}",

    /* Format 3 may hold partners, visits, borrowed hosts and forwarded elements. They fit the same
     * tables, but a program from before them would misread them, and the number keeps it out. */
    "SELECT 1",
};

size_t store_latest_format(void)
{
    return FIRST_FORMAT + ARRAY_LEN(migrations) - 1;
}

#define VISIBLE_TABLES "SELECT count(*) FROM pg_class WHERE pg_table_is_visible(oid) AND relname "

static bool is_marked_as_ours(struct store *store)
{
    return QUERY_NUMBER(store,
                        "{SELECT application_id = " APPLICATION_ID " FROM pragma_application_id"
                        "|" VISIBLE_TABLES "= 'sluice_format'}",
                        NO_PARAMETERS);
}

/* A file must be all ours. A database may hold others' tables, under other names. */
static bool is_taken(struct store *store)
{
    return QUERY_NUMBER(store,
                        "{SELECT user_version OR application_id"
                        " OR EXISTS (SELECT 1 FROM sqlite_master)"
                        " FROM pragma_user_version, pragma_application_id"
                        "|" VISIBLE_TABLES "IN (" POSTGRES_TABLES ")}",
                        NO_PARAMETERS);
}

size_t schema_read_format(struct store *store)
{
    int64_t format = 0;
    if (is_marked_as_ours(store))
        format = QUERY_NUMBER(store, "{PRAGMA user_version|SELECT version FROM sluice_format}",
                              NO_PARAMETERS);
    if (format < 1 && is_taken(store))
        sql_fail(store, "it is not a Sluice store%s",
                 store_is_shared(store) ? ", and has tables whose names Sluice needs" : "");
    else if ((size_t)format > store_latest_format())
        sql_fail(store, "a later release wrote it (format %ld; this release reads up to %zu)",
                 format, store_latest_format());
    else if (format > 0 && format < FIRST_FORMAT)
        sql_fail(store, "a build from before the first release wrote it (format %ld)", format);
    return (size_t)format;
}

static void migrate(struct store *store, size_t present, size_t wanted)
{
    INVARIANT(wanted <= store_latest_format());
    struct arena arena = {0};
    for (size_t format = MAX(present + 1, FIRST_FORMAT); format <= wanted; format++) {
        sql_run_script(store, migrations[format - FIRST_FORMAT]);
        sql_run_script(store,
                       arena_printf(&arena,
                                    "{PRAGMA user_version|UPDATE sluice_format SET version} = %zu",
                                    format));
    }
    arena_free(&arena);
}

bool schema_create(struct store *store, size_t format, struct error *err)
{
    sql_begin(store, STORE_WRITE);
    /* Another controller may be at it too, so the format is read again under a lock. */
    if (store_is_shared(store))
        sql_run_script(store, "SELECT pg_advisory_xact_lock(" APPLICATION_ID ")");
    store->format = schema_read_format(store);
    if (!store->format) {
        migrate(store, 0, format);
        store->format = format;
    }
    return store_end(store, err);
}

size_t store_format(const struct store *store)
{
    return store->format;
}

bool store_is_outdated(const struct store *store)
{
    return store->format && store->format < store_latest_format();
}

bool store_begin_upgrade(struct store *store, struct error *err)
{
    sql_begin(store, STORE_WRITE);
    store->depth++;
    if (store_is_shared(store))
        lease_lock(store);
    store->format = schema_read_format(store);
    if (store_is_shared(store) && store_is_outdated(store))
        lease_depose(store);
    return !store->failed || store_end(store, err);
}

bool store_end_upgrade(struct store *store, struct error *err)
{
    migrate(store, store->format, store_latest_format());
    if (!store_end(store, err))
        return false;
    store->format = store_latest_format();
    return true;
}
