#include "store/copy.h"

#include "store/sql.h"

#include <endian.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct table {
    const char *columns; /* A letter for each: n for a number, b for bytes. */
    const char *select;
    const char *clear;
    const char *insert;
};

#define TABLE(name, columns, places)                                                               \
    {                                                                                              \
        columns, "SELECT * FROM " name, "DELETE FROM " name,                                       \
            "INSERT INTO " name " VALUES (" places ")"                                             \
    }

/* Jobs come first, to be counted. */
static const struct table tables[] = {
    TABLE("jobs", "nbbbnb", "?1, ?2, ?3, ?4, ?5, ?6"),
    TABLE("records", "nbbb", "?1, ?2, ?3, ?4"),
    TABLE("contents", "bb", "?1, ?2"),
    TABLE("elements", "nnbb", "?1, ?2, ?3, ?4"),
    TABLE("older_events", "nnnb", "?1, ?2, ?3, ?4"),
    TABLE("receipts", "nbnnb", "?1, ?2, ?3, ?4, ?5"),
    TABLE("entities", "nnbb", "?1, ?2, ?3, ?4"),
    TABLE("audit", "nnb", "?1, ?2, ?3"),
    TABLE("ends", "nnb", "?1, ?2, ?3"),
};

static uint64_t hash_row(const struct parameter *row)
{
    uint64_t hash = 0;
    for (; row->type; row++) {
        uint64_t number = htole64((uint64_t)row->number);
        hash = row->type == PARAMETER_NUMBER ? XXH64(&number, sizeof number, hash)
                                             : XXH64(row->bytes.data, row->bytes.size, hash);
    }
    return hash;
}

/* Hashes are added up, since the two databases give rows in different orders. */
static uint64_t copy_table(struct store *from, const struct table *table, struct store *to,
                           uint64_t *checksum)
{
    uint64_t count = 0;
    if (to)
        sql_execute(to, table->clear, &NO_PARAMETERS);
    sql_query(from, table->select, &NO_PARAMETERS);
    for (; sql_next(from); count++) {
        struct parameter row[STORE_MAX_PARAMETERS + 1] = {0};
        for (int i = 0; table->columns[i]; i++)
            row[i] =
                table->columns[i] == 'n'
                    ? NUMBER(sql_number(from, i))
                    : (struct parameter){PARAMETER_BYTES, .bytes = from->driver->bytes(from, i)};
        *checksum += hash_row(row);
        if (to)
            sql_execute(to, table->insert, row);
        if (to && to->failed)
            sql_fail(from, "%s", to->failure.text);
    }
    return count;
}

struct copied store_copy(struct store *from, const struct stamp *stamp, struct store *to)
{
    const struct counters *counters = &stamp->counters;
    struct copied copied = {
        .checksum =
            hash_row(PARAMETERS(NUMBER(stamp->cluster), NUMBER(stamp->backup_ms),
                                NUMBER(counters->epoch), NUMBER(counters->last_job),
                                NUMBER(counters->last_attempt), NUMBER(counters->last_event))),
    };
    EACH (table, tables, ARRAY_LEN(tables)) {
        uint64_t rows = copy_table(from, table, to, &copied.checksum);
        if (table == tables)
            copied.jobs = rows;
    }
    return copied;
}

bool store_is_blank(const struct store *store)
{
    return !store->format;
}

struct stamp store_read_stamp(struct store *store)
{
    struct stamp stamp = {.counters = store_read_counters(store)};
    QUERY(store, "SELECT cluster, backup_ms, checksum, {0|(SELECT epoch FROM lease)} FROM origin",
          NO_PARAMETERS);
    while (sql_next(store)) {
        stamp.cluster = sql_number(store, 0);
        stamp.backup_ms = sql_number(store, 1);
        stamp.checksum = (uint64_t)sql_number(store, 2);
        stamp.counters.epoch = MAX(stamp.counters.epoch, (uint64_t)sql_number(store, 3));
    }
    if (!stamp.cluster)
        sql_fail(store, "it does not say which cluster it is of");
    return stamp;
}

void store_write_stamp(struct store *store, const struct stamp *stamp)
{
    store_write_counters(store, &stamp->counters);
    EXECUTE(store, "UPDATE origin SET cluster = ?1, backup_ms = ?2, checksum = ?3",
            NUMBER(stamp->cluster), NUMBER(stamp->backup_ms), NUMBER(stamp->checksum));
}

void store_disown(struct store *store)
{
    EXECUTE(store, "UPDATE origin SET cluster = " RANDOM_CLUSTER, NO_PARAMETERS);
}

void store_check_file(struct store *store)
{
    if (!QUERY_NUMBER(store, "SELECT quick_check = 'ok' FROM pragma_quick_check(1)", NO_PARAMETERS))
        sql_fail(store, "its pages do not fit together");
}
