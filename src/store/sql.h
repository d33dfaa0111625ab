/* sql.h - statements with sticky failure, over either database. Private to this folder.
 *
 * A statement is written once. Its parameters are ?1, ?2 and so on, and where the databases differ
 * it says {this for SQLite|that for PostgreSQL}. Two bars are still SQL's own. */
#pragma once

#include "store/store.h"

enum {
    STORE_MAX_STATEMENTS = 128, /* Above the number of different ones in this folder. */
    STORE_MAX_PARAMETERS = 6,
    STORE_LOCK_PATIENCE_MS = 10000,
};

enum dialect {
    DIALECT_SQLITE,
    DIALECT_POSTGRES,
};

enum parameter_type {
    PARAMETER_END,
    PARAMETER_NUMBER,
    PARAMETER_BYTES,
};

struct parameter {
    enum parameter_type type;
    int64_t number;
    struct bytes bytes; /* SQL's NULL if `data` is NULL. */
};

struct statement {
    const char *source;
    const char *text; /* In the store's dialect. */
    void *prepared;   /* The driver's. */
};

/* A driver reports failure with sql_fail(). After that only abandon() and close() are called. */
struct driver {
    enum dialect dialect;
    void (*begin)(struct store *store, enum store_mode mode);
    void (*commit)(struct store *store);
    void (*abandon)(struct store *store);

    /* These two may put the work off, and so fail only at a later call. */
    void (*run_script)(struct store *store, const char *text);
    void (*execute)(struct store *store, struct statement *statement,
                    const struct parameter *parameters);

    void (*query)(struct store *store, struct statement *statement,
                  const struct parameter *parameters);
    bool (*next)(struct store *store);
    int64_t (*number)(struct store *store, int column);
    struct bytes (*bytes)(struct store *store, int column);
    void (*close)(struct store *store);
};

struct store {
    const struct driver *driver;
    void *connection; /* The driver's. */
    struct arena arena;
    const char *name; /* For messages: it holds no password. */
    size_t format;    /* 0: opened for reading, and nothing has created the tables yet. */
    int depth;        /* Of calls to store_begin(). Only the outermost is a transaction. */
    bool failed;
    struct error failure;
    struct statement statements[STORE_MAX_STATEMENTS];

    struct readahead *readahead;             /* Or NULL. */
    struct recent_payloads *recent_payloads; /* Or NULL. */
    uint64_t events_added;
    struct sweep *sweep;  /* Or NULL. */
    int64_t sweep_due_in; /* Below 0, another is due. */
    uint64_t fence;       /* An epoch, or 0. */
    bool writes;          /* This and the next are of the transaction. */
    bool locks_out_writers;
};

#define NUMBER(value) ((struct parameter){PARAMETER_NUMBER, .number = (int64_t)(value)})
#define NO_PARAMETERS ((struct parameter){0})

/* Texts are bytes too, since they come in any encoding. */
#define TEXT(value) sql_text_parameter(value)
#define BLOB(value) sql_blob_parameter(value)
struct parameter sql_text_parameter(const char *text);
struct parameter sql_blob_parameter(struct bytes bytes);

/* `sql` must be a literal, since statements are cached by its address. Values reach the database
 * only as parameters. */
#define PARAMETERS(...) ((struct parameter[]){__VA_ARGS__, {0}})
#define EXECUTE(store, sql, ...) sql_execute(store, "" sql, PARAMETERS(__VA_ARGS__))
#define QUERY(store, sql, ...) sql_query(store, "" sql, PARAMETERS(__VA_ARGS__))
#define QUERY_NUMBER(store, sql, ...) (QUERY(store, sql, __VA_ARGS__), sql_only_number(store))

void sql_execute(struct store *store, const char *sql, const struct parameter *parameters);

/* Statements without parameters, with semicolons between them and nowhere else. */
void sql_run_script(struct store *store, const char *sql);

/* Call sql_next() until it gives false before starting any other statement. */
void sql_query(struct store *store, const char *sql, const struct parameter *parameters);
bool sql_next(struct store *store);
int64_t sql_number(struct store *store, int column);
struct bytes sql_bytes(struct store *store, int column, struct arena *arena);

/* Both read the first column of the query under way. Without a row, the number is 0. */
int64_t sql_only_number(struct store *store);
struct records sql_records(struct store *store, struct arena *arena);

/* Begins a transaction that is neither fenced nor waits for other writers. */
void sql_begin(struct store *store, enum store_mode mode);

/* Keeps the first failure of the transaction. */
void sql_fail(struct store *store, const char *format, ...) PRINTF_LIKE(2);

/* Each sets the store's driver and name. */
void sqlite_attach(struct store *store, const char *path, enum store_mode mode, bool is_backup);
void postgres_attach(struct store *store, const char *url);

/* For a SQLite file that is known to be ours, or empty. */
void sqlite_tune(struct store *store, bool is_backup);

/* checkpoints.c: copies a writing connection's log into its file. Close it before the connection.
 */
struct sqlite3;
struct checkpoints *checkpoints_open(struct sqlite3 *db);
void checkpoints_close(struct checkpoints *checkpoints); /* Accepts NULL. */

/* The format of the store, 0 if it is empty. Fails for a later one, and for what is no store. */
size_t schema_read_format(struct store *store);

/* Makes the tables of that format, unless another program has made some meanwhile. */
bool schema_create(struct store *store, size_t format, struct error *err);

#define RANDOM_CLUSTER "{abs(random() / 2)|(random() * 4e18)::bigint}"

/* PostgreSQL runs writers side by side unless they queue for this. */
#define LOCK_OUT_WRITERS "SELECT 1 FROM counters FOR UPDATE"

/* The start of a write transaction in a shared store. */
void lease_admit_writer(struct store *store);

/* The two halves of a takeover: keeping all others out, and ending the last holder's epoch. */
void lease_lock(struct store *store);
void lease_depose(struct store *store);

/* For when what this connection wrote may no longer be there. */
void payloads_forget(struct store *store);
void sweep_stop(struct store *store);

#define WHOLE_JOBS                                                                                 \
    "SELECT id, end_ms, script, environment, record, holds, NOT EXISTS (SELECT 1 FROM elements "   \
    "WHERE job = id) FROM jobs JOIN records USING (id)"
struct digest sql_digest(struct store *store, int column);
struct parameter sql_digest_parameter(const struct digest *digest);
#define DIGEST(value) sql_digest_parameter(&(value))
struct stored_job job_of_row(struct store *store, struct arena *arena);

struct fetched_job {
    struct stored_job job;
    struct records elements;
    bool has_elements; /* All of them. */
};

/* NULL unless the job was expected. The result lasts until the next call. */
const struct fetched_job *readahead_find(struct store *store, job_id id);
void readahead_stop(struct store *store);
