/* fence.c - keeps an input from leading the product to other files, or to a directory server. */
#include "base/os/files.h"
#include "fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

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

struct fenced_path fence_in(const char *path)
{
    struct fenced_path whole;
    size_t length = strlen(fence_folder());
    int size = snprintf(whole.text, sizeof whole.text, "%s%s%s", *path == '/' ? "" : folder,
                        *path == '/' ? "" : "/", path);
    bool is_inside = size < PATH_MAX && text_starts(whole.text, folder) &&
                     strchr("/", whole.text[length]) && !strstr(whole.text + length, "..");
    if (!is_inside)
        snprintf(whole.text, sizeof whole.text, "%.*s/outside", PATH_MAX / 2, folder);
    return whole;
}

char *fence_write(struct arena *arena, const char *name, const void *data, size_t size)
{
    char *path = arena_string(arena, fence_in(name).text);
    if (strchr(name, '/'))
        INVARIANT(file_make_directories(file_parent(arena, path), 0700, &(struct error){""}));
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    INVARIANT(fd >= 0 && file_write_fd(fd, data, size));
    close(fd);
    return path;
}

char *fenced_resolve(struct arena *arena, const char *directory, const char *path)
{
    return arena_string(arena, fence_in(real_resolve(arena, directory, path)).text);
}

bool fenced_is_directory(const char *path)
{
    return real_is_directory(fence_in(path).text);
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
