/* restore.c - a backup, put in place of a store. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/units.h"
#include "controller/backup/backup.h"
#include "controller/backup/upgrade.h"
#include "store/location.h"
#include "wire/home.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct restore {
    struct arena *arena;
    const char *home;
    const struct restore_options *options;
    const char *present; /* The locations of the home's store until now, and from now on. */
    const char *target;
    struct store *backup;
    struct copied content;
    struct evidence evidence;
    struct stamp stamp; /* Of the restored store. */
};

static bool verify(struct store *backup, const char *file, struct stamp *stamp,
                   struct copied *content, struct error *err)
{
    if (store_is_blank(backup))
        return FAIL(err, "%s is empty", file);
    store_begin(backup, STORE_READ);
    store_check_file(backup);
    *stamp = store_read_stamp(backup);
    *content = store_copy(backup, stamp, NULL);
    if (!store_end(backup, err))
        return FAIL(err, "%s is damaged: %s", file, err->text);
    /* A store that an earlier restore set aside has no checksum. */
    return (!stamp->backup_ms && !stamp->checksum) || stamp->checksum == content->checksum ||
           FAIL(err, "%s is damaged: its checksum is wrong", file);
}

struct store *backup_open(const char *file, struct stamp *stamp, struct copied *content,
                          struct error *err)
{
    struct store *backup = store_open_backup(file, err);
    if (!backup || verify(backup, file, stamp, content, err))
        return backup;
    store_close(backup);
    return NULL;
}

static bool take_backup(struct restore *restore, struct error *err)
{
    const char *file = restore->options->file;
    struct stat status;
    if (stat(file, &status) < 0)
        return FAIL(err, "cannot read %s: %m", file);
    if (file_is_same(file, home_path(restore->arena, restore->home, HOME_STORE)))
        return FAIL(err, "%s is the store itself; copy it with \"sluice backup\"", file);
    if (!S_ISREG(status.st_mode))
        return FAIL(err, "%s is not a plain file", file);
    restore->backup = backup_open(file, &restore->evidence.backup, &restore->content, err);
    restore->evidence.highest = restore->evidence.backup.counters;
    return restore->backup != NULL;
}

enum finding {
    FOUND_NOTHING,
    FOUND_UNREADABLE,
    FOUND_IDLE,
    FOUND_IN_USE,
};

/* Sets `stamp` for a store that is idle, and `err` for one that is unreadable or in use. */
static enum finding inspect(struct arena *arena, const char *location, struct stamp *stamp,
                            struct error *err)
{
    if (!location_is_url(location) && access(location, F_OK) < 0)
        return FOUND_NOTHING;
    struct store *store = store_open(location, STORE_READ, err);
    enum finding finding = store ? FOUND_NOTHING : FOUND_UNREADABLE;
    if (store && !store_is_blank(store)) {
        store_begin(store, STORE_READ);
        *stamp = store_read_stamp(store);
        const char *active = store_active_controller(store, arena);
        finding = active ? FOUND_IN_USE : FOUND_IDLE;
        if (!store_end(store, err)) {
            finding = FOUND_UNREADABLE;
            error_set(err, "cannot read the store %s: %s", store_name(store), err->text);
        } else if (active) {
            error_set(err,
                      "the controller at %s holds the lease on %s; stop every controller, or "
                      "give one that has died a few seconds to lose it",
                      active, store_name(store));
        }
    }
    store_close(store);
    return finding;
}

/* A new home has no store, so there the target may be the one that the cluster last used. */
static bool gather_evidence(struct restore *restore, struct error *err)
{
    const char *locations[] = {restore->present, restore->target};
    size_t count = text_equal(restore->present, restore->target) ? 1 : 2;
    bool is_first = true;
    EACH (location, locations, count) {
        struct stamp stamp;
        enum finding finding = inspect(restore->arena, *location, &stamp, err);
        bool is_needed = text_equal(*location, restore->target) && location_is_url(*location);
        if (finding == FOUND_IN_USE || (finding == FOUND_UNREADABLE && is_needed))
            return false;
        if (finding == FOUND_UNREADABLE)
            fprintf(stderr, "sluice: warning: %s\n", err->text);
        if (finding == FOUND_IDLE)
            evidence_add(&restore->evidence, &stamp, is_first);
        is_first = is_first && finding == FOUND_NOTHING;
    }
    return true;
}

/* Finishes the write transaction that `store` has begun, or leaves it to be undone. */
static bool fill(struct restore *restore, struct store *store, struct error *err)
{
    const struct evidence *evidence = &restore->evidence;
    /* A controller may have come and gone since the store was inspected. */
    struct stamp replaced = store_read_stamp(store);
    evidence_add(&restore->evidence, &replaced, false);
    restore->stamp.cluster = evidence->backup.cluster;
    if (!numbers_choose(evidence, restore->options->next_job, clock_wall_ms(),
                        &restore->stamp.counters, err))
        return false;
    store_begin(restore->backup, STORE_READ);
    struct copied copied = store_copy(restore->backup, &evidence->backup, store);
    store_write_stamp(store, &restore->stamp);
    return (store_end(restore->backup, err) &&
            (copied.checksum == restore->content.checksum || FAIL(err, "the backup has changed")) &&
            store_end(store, err)) ||
           FAIL(err, "cannot write to %s: %s", store_name(store), err->text);
}

static bool restore_to_database(struct restore *restore, struct error *err)
{
    struct store *store = upgrade_open(restore->home, restore->target, NULL, err);
    if (!store)
        return false;
    store_begin_takeover(store);
    bool filled = fill(restore, store, err);
    store_close(store);
    return filled && home_choose_store(restore->home, restore->target, err) &&
           premises_replace_file(restore->arena, restore->home, NULL, err);
}

static bool restore_to_file(struct restore *restore, struct error *err)
{
    if (!location_suits_sqlite(file_parent(restore->arena, restore->target), err))
        return FAIL(err, "cannot make the store %s: %s", restore->target, err->text);
    const char *draft = draft_create(restore->arena, restore->target, err);
    struct store *store = draft ? store_create_backup(draft, store_latest_format(), err) : NULL;
    if (store)
        store_begin(store, STORE_WRITE);
    bool filled = store && fill(restore, store, err);
    store_close(store);
    bool restored = filled && sync_to_disk(draft, err) &&
                    premises_replace_file(restore->arena, restore->home, draft, err) &&
                    home_choose_store(restore->home, NULL, err) &&
                    sync_to_disk(file_parent(restore->arena, restore->target), err);
    draft_remove();
    return restored;
}

/* Its counters stand still from now on, and must not pass for the cluster's in a later restore.
 * Two URLs may name one database, which the new epoch gives away. */
static void disown_former_database(struct restore *restore)
{
    struct error err;
    struct stamp stamp = {0};
    if (!location_is_url(restore->present) ||
        inspect(restore->arena, restore->present, &stamp, &err) != FOUND_IDLE ||
        stamp.cluster != restore->stamp.cluster ||
        stamp.counters.epoch >= restore->stamp.counters.epoch)
        return;
    struct store *store = store_open_any_format(restore->present, &err);
    if (store) {
        store_begin(store, STORE_WRITE);
        store_disown(store);
    }
    if (!store || !store_end(store, &err))
        fprintf(stderr, "sluice: warning: the former store is not marked as left: %s\n", err.text);
    store_close(store);
}

static bool choose_locations(struct restore *restore, struct error *err)
{
    restore->present = home_store(restore->arena, restore->home, err);
    restore->target = text_or(restore->options->store, restore->present);
    if (restore->present && text_equal(restore->target, WORD_FOR_SQLITE))
        restore->target = home_path(restore->arena, restore->home, HOME_STORE);
    return restore->present != NULL;
}

static void report(const struct restore *restore)
{
    struct arena *arena = restore->arena;
    int64_t backup_ms = restore->evidence.backup.backup_ms;
    uint64_t jobs = restore->content.jobs;
    printf("Restored %lu job%s%s to %s.\n", jobs, jobs == 1 ? "" : "s",
           backup_ms ? units_format_time(arena, ", as of %F %T,", backup_ms) : "",
           location_is_url(restore->target)
               ? location_describe_url(arena, restore->target, &(struct error){0})
               : restore->target);
    numbers_explain(&restore->evidence, restore->options->next_job, &restore->stamp.counters);
}

bool backup_restore(struct arena *arena, const char *home, const struct restore_options *options,
                    struct error *err)
{
    struct restore restore = {arena, home, options};
    bool restored =
        take_backup(&restore, err) && premises_occupy(arena, home, err) &&
        choose_locations(&restore, err) && gather_evidence(&restore, err) &&
        (location_is_url(restore.target) ? restore_to_database : restore_to_file)(&restore, err);
    store_close(restore.backup);
    if (restored) {
        disown_former_database(&restore);
        report(&restore);
    }
    return restored;
}
