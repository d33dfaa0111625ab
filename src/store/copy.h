/* copy.h - whole stores: backups, restores and upgrades. Failure is sticky, as in store.h. */
#pragma once

#include "store/store.h"

/* A SQLite file that nothing else has open, on any file system. One that is written has no journal,
 * so after a failure it must be thrown away. */
struct store *store_open_backup(const char *path, struct error *err);
struct store *store_create_backup(const char *path, size_t format, struct error *err);

/* As store_open() for writing, but it also takes an earlier format, and leaves that as it is. */
struct store *store_open_any_format(const char *location, struct error *err);

size_t store_format(const struct store *store);
size_t store_latest_format(void);
bool store_is_outdated(const struct store *store);

/* An upgrade is one transaction, during which nobody else writes, so a copy that is made inside it
 * misses nothing. Beginning reads the format again, and fails while a controller of an earlier one
 * holds the lease. To give up, close the store. */
bool store_begin_upgrade(struct store *store, struct error *err);
bool store_end_upgrade(struct store *store, struct error *err);

/* Its location, without any password. */
const char *store_name(const struct store *store);

/* Whether store_open() for reading found nothing there yet. */
bool store_is_blank(const struct store *store);

/* What a store says of itself. */
struct stamp {
    int64_t cluster; /* Random, made with a cluster's first store and handed on to its copies. */
    struct counters counters; /* With the lease's epoch, if that is higher. */
    int64_t backup_ms;        /* This and the next are 0 except in a backup. */
    uint64_t checksum;
};

struct stamp store_read_stamp(struct store *store);
void store_write_stamp(struct store *store, const struct stamp *stamp);

/* For a store that its cluster has left, whose counters no longer speak for that cluster. */
void store_disown(struct store *store);

struct copied {
    uint64_t jobs;
    uint64_t checksum; /* Of every row, and of `stamp` but for its own checksum. */
};

/* Replaces all that `to` holds but its stamp and lease, a row at a time. With NULL it only reads.
 * End the transaction of `from` first, and that of `to` only if that succeeds. */
struct copied store_copy(struct store *from, const struct stamp *stamp, struct store *to);

/* Fails the transaction if SQLite finds the file's structure damaged. */
void store_check_file(struct store *store);

/* The address of the holder of a lease that has not expired, or NULL. */
const char *store_active_controller(struct store *store, struct arena *arena);

/* Begins a write transaction in a shared store, during which nobody can take the lease and after
 * which its last holder is deposed. Fails while the lease has not expired. */
void store_begin_takeover(struct store *store);
