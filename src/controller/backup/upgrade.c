#include "controller/backup/upgrade.h"

#include "base/os/files.h"
#include "base/os/log.h"
#include "controller/backup/backup.h"
#include "wire/home.h"

#include <unistd.h>

#define BACKUP_PREFIX "backup-format-"

/* What kill -9 left of earlier tries would take the room that this one needs. */
static void remove_drafts(struct arena *arena, const char *folder)
{
    struct strings names = file_list(arena, folder);
    EACH (name, names.items, names.count)
        if (text_starts(*name, BACKUP_PREFIX) && strstr(*name, DRAFT_MARK))
            unlink(file_resolve(arena, folder, *name));
}

/* An earlier release refuses to write over a database of a later format. */
static void tell_way_back(struct arena *arena, const struct store *store, const char *file)
{
    log_line("upgrading the store from format %zu to %zu; to go back, stop every controller and "
             "run the earlier release's \"sluice restore %s%s\"",
             store_format(store), store_latest_format(), text_shell_quote(arena, file),
             store_is_shared(store) ? " --store URL_OF_AN_EMPTY_DATABASE" : "");
}

static bool back_up(const char *home, struct store *store, struct error *err)
{
    struct arena arena = {0};
    const char *file = home_path(&arena, home, HOME_STATE "/" BACKUP_PREFIX "%zu-%s",
                                 store_format(store), moment_for_name(&arena));
    uint64_t jobs;
    remove_drafts(&arena, file_parent(&arena, file));
    bool made = backup_write(&arena, store, file, &jobs, err);
    if (made)
        tell_way_back(&arena, store, file);
    arena_free(&arena);
    return made ||
           FAIL(err, "that needs room for a backup in %s/" HOME_STATE ": %s", home, err->text);
}

static bool upgrade(const char *home, struct store *store, bool *is_hopeless, struct error *err)
{
    if (!store_begin_upgrade(store, err))
        return false;
    /* Another controller may have done it while this one waited. */
    bool upgraded =
        (!store_is_outdated(store) || back_up(home, store, err)) && store_end_upgrade(store, err);
    if (is_hopeless)
        *is_hopeless = !upgraded;
    return upgraded;
}

struct store *upgrade_open(const char *home, const char *location, bool *is_hopeless,
                           struct error *err)
{
    struct store *store = store_open_any_format(location, err);
    if (!store || !store_is_outdated(store) || upgrade(home, store, is_hopeless, err))
        return store;
    error_set(err, "cannot upgrade the store %s: %s", store_name(store), err->text);
    store_close(store);
    return NULL;
}
