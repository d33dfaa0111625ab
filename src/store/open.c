/* open.c - from a location to a store that is ready for use. */
#include "store/copy.h"
#include "store/location.h"
#include "store/sql.h"

struct opening {
    enum store_mode mode;
    bool is_backup;
    bool may_be_outdated;
    size_t new_format; /* Of the tables, if there are none yet. 0: the latest. */
};

static bool make_ready(struct store *store, struct opening how, struct error *err)
{
    sql_begin(store, STORE_READ);
    store->format = schema_read_format(store);
    if (!store_end(store, err))
        return false;
    if (how.mode == STORE_READ)
        return true;
    if (store_is_outdated(store) && !how.may_be_outdated)
        return FAIL(err, "it has format %zu, and has yet to be upgraded", store->format);
    if (!store_is_shared(store))
        sqlite_tune(store, how.is_backup);
    if (!store->format)
        return schema_create(store, how.new_format ? how.new_format : store_latest_format(), err);
    return !store->failed || store_end(store, err);
}

static struct store *open_as(const char *location, struct opening how, struct error *err)
{
    struct store *store = xcalloc(1, sizeof *store);
    if (!how.is_backup && location_is_url(location))
        postgres_attach(store, location);
    else
        sqlite_attach(store, location, how.mode, how.is_backup);
    if (make_ready(store, how, err))
        return store;
    error_set(err, "cannot open the %s %s: %s", how.is_backup ? "file" : "store", store->name,
              err->text);
    store_close(store);
    return NULL;
}

struct store *store_open(const char *location, enum store_mode mode, struct error *err)
{
    return open_as(location, (struct opening){mode}, err);
}

struct store *store_open_any_format(const char *location, struct error *err)
{
    return open_as(location, (struct opening){STORE_WRITE, .may_be_outdated = true}, err);
}

struct store *store_open_backup(const char *path, struct error *err)
{
    return open_as(path, (struct opening){STORE_READ, .is_backup = true}, err);
}

struct store *store_create_backup(const char *path, size_t format, struct error *err)
{
    return open_as(path, (struct opening){STORE_WRITE, .is_backup = true, .new_format = format},
                   err);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    store->driver->close(store);
    readahead_stop(store);
    payloads_forget(store);
    sweep_stop(store);
    arena_free(&store->arena);
    free(store);
}

const char *store_name(const struct store *store)
{
    return store->name;
}

bool store_is_shared(const struct store *store)
{
    return store->driver->dialect == DIALECT_POSTGRES;
}
