#include "cage.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "fuzz.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* Defines what a function gives while the cage is shut. */
#define CAGED(type, function, parameters, arguments, result)                                       \
    type caged_##function parameters WRAPS(function);                                              \
    type real_##function parameters IS_REAL(function);                                             \
    type caged_##function parameters                                                               \
    {                                                                                              \
        return now_ms ? (result) : real_##function arguments;                                      \
    }

static const int64_t *now_ms; /* NULL while it is open. */

void cage_shut(const int64_t *clock_ms)
{
    fence_folder();
    now_ms = clock_ms;
}

void cage_open(void)
{
    now_ms = NULL;
}

static int refuse(void)
{
    errno = EPERM;
    return -1;
}

static int open_sink(void)
{
    return memfd_create("sink", MFD_CLOEXEC);
}

static bool only_reads(int flags)
{
    return !(flags & (O_ACCMODE | O_CREAT | O_TRUNC));
}

CAGED(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode),
      only_reads(flags) ? real_open(fence_in(path).text, flags, 0) : open_sink())
CAGED(int, __open_2, (const char *path, int flags), (path, flags), caged_open(path, flags, 0))

/* Only libFuzzer has the mode "wb", with which it saves an input that fails in here. */
CAGED(FILE *, fopen, (const char *path, const char *mode), (path, mode),
      real_fopen(text_equal(mode, "wb") ? path : "/dev/null", mode))
CAGED(gzFile, gzopen, (const char *path, const char *mode), (path, mode),
      real_gzopen(fence_in(path).text, "rbe"))
CAGED(int, scandir, (const char *path, struct dirent ***names, void *filter, void *order),
      (path, names, filter, order), real_scandir(fence_in(path).text, names, filter, order))
CAGED(int, stat, (const char *path, struct stat *status), (path, status),
      real_stat(fence_in(path).text, status))
CAGED(int, access, (const char *path, int mode), (path, mode),
      real_access(fence_in(path).text, mode))
CAGED(char *, file_working_directory, (struct arena * arena), (arena),
      arena_string(arena, fence_folder()))

CAGED(int, mkostemp, (char *pattern, int flags), (pattern, flags), open_sink())
CAGED(char *, mkdtemp, (char *pattern), (pattern), pattern)
CAGED(int, mkdir, (const char *path, mode_t mode), (path, mode), 0)
CAGED(int, rmdir, (const char *path), (path), 0)
CAGED(int, unlink, (const char *path), (path), 0)
CAGED(int, rename, (const char *from, const char *to), (from, to), 0)
CAGED(int, chdir, (const char *path), (path), 0)

CAGED(pid_t, fork, (void), (), refuse())
CAGED(int, posix_spawn,
      (pid_t * pid, const char *path, void *actions, void *terms, char **words, char **variables),
      (pid, path, actions, terms, words, variables), EPERM)
CAGED(int, execv, (const char *path, char **words), (path, words), refuse())
CAGED(int, execve, (const char *path, char **words, char **variables), (path, words, variables),
      refuse())
CAGED(int, execvp, (const char *name, char **words), (name, words), refuse())
CAGED(int, kill, (pid_t pid, int number), (pid, number), refuse())
CAGED(int, socket, (int domain, int type, int protocol), (domain, type, protocol), refuse())
CAGED(int, getaddrinfo, (const char *host, const char *port, void *wanted, void *found),
      (host, port, wanted, found), EAI_NONAME)

CAGED(struct passwd *, getpwnam, (const char *name), (name), NULL)
CAGED(struct group *, getgrnam, (const char *name), (name), NULL)
CAGED(struct group *, getgrgid, (gid_t gid), (gid), NULL)
CAGED(int, getgrouplist, (const char *user, gid_t own, gid_t *groups, int *count),
      (user, own, groups, count), *count = 0)

CAGED(int64_t, clock_wall_ms, (void), (), *now_ms)

__typeof__(clock_sleep_ms) no_sleep WRAPS(clock_sleep_ms);

void no_sleep(int64_t duration_ms)
{
}
