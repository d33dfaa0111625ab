/* premises.c - the home, and the SQLite store in it. */
#include "base/os/files.h"
#include "base/os/pidfile.h"
#include "controller/backup/backup.h"
#include "wire/home.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Root would otherwise open what another user has put there. */
bool premises_are_own(const char *home, struct error *err)
{
    struct stat status;
    if (stat(home, &status) < 0)
        return FAIL(err, "there is no cluster in %s: %m", home);
    if (status.st_uid != geteuid())
        return FAIL(err, "%s belongs to another user; only its owner can back it up or restore it",
                    home);
    return !(status.st_mode & S_IWOTH) ||
           FAIL(err, "anyone can write in %s; give the cluster a folder of its own", home);
}

static bool lock_until_exit(const char *folder, int how)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && flock(fd, how) == 0;
}

bool premises_occupy(struct arena *arena, const char *home, struct error *err)
{
    const char *state = home_path(arena, home, HOME_STATE);
    umask(022);
    if (!file_make_directories(home, 0755, err) || !premises_are_own(home, err))
        return false;
    /* `sluice up` takes the first lock, and a controller the second. */
    if (!lock_until_exit(home, LOCK_EX))
        return FAIL(err, "cannot lock %s: %m", home);
    if (pidfile_holder(home_path(arena, home, HOME_CONTROLLER_PID)))
        return FAIL(err, "the controller in %s is running; stop it with \"sluice down\"", home);
    return file_make_directories(state, 0700, err) &&
           (lock_until_exit(state, LOCK_EX | LOCK_NB) || FAIL(err, "cannot lock %s: %m", state));
}

static bool done_or_absent(int result)
{
    return result == 0 || errno == ENOENT;
}

bool premises_replace_file(struct arena *arena, const char *home, const char *successor,
                           struct error *err)
{
    const char *path = home_path(arena, home, HOME_STORE);
    const char *aside = arena_printf(arena, "%s.replaced-%s", path, moment_for_name(arena));
    bool exists = access(path, F_OK) == 0;
    /* Closing folds the log into the file, unless that is damaged. A log must never meet the
     * successor. */
    if (exists)
        store_close(store_open_any_format(path, &(struct error){0}));
    if (!done_or_absent(link(path, aside)) ||
        !done_or_absent(
            rename(arena_printf(arena, "%s-wal", path), arena_printf(arena, "%s-wal", aside))) ||
        !done_or_absent(unlink(arena_printf(arena, "%s-shm", path))) ||
        !(successor ? rename(successor, path) == 0 : done_or_absent(unlink(path))))
        return FAIL(err, "cannot replace %s: %m", path);
    if (exists)
        printf("The former store is kept as %s.\n", aside);
    return sync_to_disk(file_parent(arena, path), err);
}
