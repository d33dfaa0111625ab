/* scratch.c - a folder for one job on one host, which is its $TMPDIR and goes with it. */
#include "base/os/files.h"
#include "node/conduct/conduct.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anyone may be able to write beside it, so a folder that is there already is never used. */
static char *make_folder(struct arena *arena, const char *wanted)
{
    return mkdir(wanted, 0700) == 0 ? arena_string(arena, wanted)
                                    : mkdtemp(arena_printf(arena, "%s.XXXXXX", wanted));
}

static bool give_folder(const char *path, const Pb__Identity *owner)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool given =
        fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() && account_give(owner, fd);
    if (fd >= 0)
        close(fd);
    return given;
}

bool scratch_create(struct supervisor *supervisor, struct error *err)
{
    struct arena *arena = &supervisor->arena;
    const Pb__Launch *launch = supervisor->job.lsf.launch;
    const Pb__Housekeeping *site = launch->briefing ? launch->briefing->housekeeping : NULL;
    if (!site || !*site->scratch_folder)
        return true;
    if (!file_make_directories(site->scratch_folder, 0755, err))
        return false;
    const char *path =
        make_folder(arena, arena_printf(arena, "%s/%s", site->scratch_folder,
                                        pbs_attempt_id(attempt_of(&supervisor->job))));
    if (!path || !give_folder(path, launch->job->owner))
        return FAIL(err, "cannot make a folder in %s: %m", site->scratch_folder);
    supervisor->conduct.scratch = path;
    strings_add(arena, &supervisor->job.lsf.variables, arena_printf(arena, "TMPDIR=%s", path));
    return true;
}

/* The owner empties it, since the links in it could lead root anywhere. */
void scratch_remove(struct supervisor *supervisor)
{
    const char *path = supervisor->conduct.scratch;
    if (!path || rmdir(path) == 0)
        return;
    errand_run(
        supervisor, ERRAND_POST, CONTROL_PATIENCE_MS,
        &(struct hook){"the removal of $TMPDIR",
                       "chmod -R u+rwX \"$TMPDIR\"; find \"$TMPDIR\" -xdev -mindepth 1 -delete",
                       HOOK_QUEUE});
    while (errand_is_running(supervisor, ERRAND_POST))
        supervisor_wait(supervisor, NEVER_MS);
    if (rmdir(path) < 0 && access(path, F_OK) == 0)
        supervisor_note(supervisor, "cannot remove %s: something is left in it", path);
}
