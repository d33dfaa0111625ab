/* backup.c - one moment of the store, copied to a file. */
#include "controller/backup/backup.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "store/location.h"
#include "wire/home.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool may_create(struct arena *arena, const char *home, const char *file, struct error *err)
{
    struct stat status;
    /* A name there that is free now may be the store's, or its log's, at the next start. */
    if (file_is_same(file_parent(arena, file), home_path(arena, home, HOME_STATE)))
        return FAIL(err, "%s is in the store's own folder; put the backup elsewhere", file);
    return lstat(file, &status) < 0 ||
           FAIL(err, "%s exists already; remove it, or choose another name", file);
}

static bool fill(struct store *store, const char *draft, uint64_t *jobs, struct error *err)
{
    /* In the store's own format, so that the release that wrote it can restore it. */
    struct store *backup = store_create_backup(draft, store_format(store), err);
    if (!backup)
        return false;
    /* Read before the snapshot, so that the backup never seems younger than it is. */
    int64_t now_ms = clock_wall_ms();
    store_begin(store, STORE_READ);
    store_begin(backup, STORE_WRITE);
    struct stamp stamp = store_read_stamp(store);
    stamp.backup_ms = now_ms;
    struct copied copied = store_copy(store, &stamp, backup);
    stamp.checksum = copied.checksum;
    store_write_stamp(backup, &stamp);
    bool filled = store_end(store, err) && store_end(backup, err);
    store_close(backup);
    *jobs = copied.jobs;
    return filled || FAIL(err, "no backup was made: %s", err->text);
}

/* Unlike rename(), link() replaces nothing that has appeared meanwhile. */
static bool publish(struct arena *arena, const char *draft, const char *file, struct error *err)
{
    return sync_to_disk(draft, err) &&
           (link(draft, file) == 0 || FAIL(err, "cannot create %s: %m", file)) &&
           sync_to_disk(file_parent(arena, file), err);
}

bool backup_write(struct arena *arena, struct store *store, const char *file, uint64_t *jobs,
                  struct error *err)
{
    const char *draft = draft_create(arena, file, err);
    bool made = draft && fill(store, draft, jobs, err) && publish(arena, draft, file, err);
    draft_remove();
    return made;
}

static bool copy_to_file(struct arena *arena, struct store *store, const char *file,
                         struct error *err)
{
    if (store_is_blank(store))
        return FAIL(err, "no cluster has used the store %s yet", store_name(store));
    uint64_t jobs = 0;
    bool made = backup_write(arena, store, file, &jobs, err);
    if (made)
        printf("Backed up %lu job%s to %s.\n", jobs, jobs == 1 ? "" : "s", file);
    return made;
}

bool backup_make(struct arena *arena, const char *home, const char *file, struct error *err)
{
    if (!premises_are_own(home, err) || !may_create(arena, home, file, err))
        return false;
    const char *location = home_store(arena, home, err);
    if (location && !location_is_url(location) && access(location, F_OK) < 0)
        return FAIL(err, "there is no store in %s; make the backup on a controller's host", home);
    struct store *store = location ? store_open(location, STORE_READ, err) : NULL;
    bool made = store && copy_to_file(arena, store, file, err);
    store_close(store);
    return made;
}
