/* fence.c - keeps an input from leading the product to other files, or to a directory server. */
#include "base/os/files.h"
#include "fuzz.h"

#include <ftw.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>

__typeof__(file_resolve) fenced_resolve WRAPS(file_resolve), real_resolve IS_REAL(file_resolve);
__typeof__(file_is_directory) fenced_is_directory WRAPS(file_is_directory);
__typeof__(file_is_directory) real_is_directory IS_REAL(file_is_directory);
__typeof__(getpwnam_r) no_user_named WRAPS(getpwnam_r);
__typeof__(getgrnam_r) no_group_named WRAPS(getgrnam_r);
__typeof__(getpwuid) no_user_numbered WRAPS(getpwuid);

static char folder[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fence_folder(void)
{
    char made[PATH_MAX];
    if (*folder)
        return folder;
    snprintf(made, sizeof made, "%s/sluice-fuzz-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));
    INVARIANT(mkdtemp(made) && realpath(made, folder));
    atexit(remove_folder);
    return folder;
}

bool fence_holds(const char *path)
{
    return text_starts(path, fence_folder()) && strchr("/", path[strlen(folder)]) &&
           !strstr(path + strlen(folder), "..");
}

char *fenced_resolve(struct arena *arena, const char *directory, const char *path)
{
    char *whole = real_resolve(arena, directory, path);
    return fence_holds(whole) ? whole : arena_printf(arena, "%s/outside", folder);
}

bool fenced_is_directory(const char *path)
{
    return fence_holds(path) && real_is_directory(path);
}

int no_user_named(const char *name, struct passwd *user, char *room, size_t size,
                  struct passwd **found)
{
    *found = NULL;
    return 0;
}

int no_group_named(const char *name, struct group *group, char *room, size_t size,
                   struct group **found)
{
    *found = NULL;
    return 0;
}

struct passwd *no_user_numbered(uid_t uid)
{
    return NULL;
}
