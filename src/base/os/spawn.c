#include "base/os/spawn.h"

#include "base/huge_pages.h"
#include "base/os/files.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

pid_t spawn_detached(char *const argv[], int input, int log, struct error *err)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
    if (input < 0)
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);

    pid_t pid;
    int failure = posix_spawn(&pid, argv[0], &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure)
        error_set(err, "cannot start %s: %s", argv[0], strerror(failure));
    return failure ? -1 : pid;
}

void spawn_seal_inherited(void)
{
    struct arena arena = {0};
    struct strings numbers = file_list(&arena, "/proc/self/fd");
    int64_t fd;
    EACH (number, numbers.items, numbers.count)
        if (text_to_integer(*number, STDERR_FILENO + 1, INT32_MAX, &fd))
            fcntl((int)fd, F_SETFD, FD_CLOEXEC);
    arena_free(&arena);
}

#define TUNABLES "GLIBC_TUNABLES"

static bool set_tunables(void)
{
    return !getenv(TUNABLES) && setenv(TUNABLES, "glibc.malloc.tcache_count=256", 1) == 0;
}

void spawn_deepen_allocator_cache(char *const argv[])
{
    if (set_tunables())
        execvp(argv[0], argv);
}

pid_t spawn_detached_retuned(char *const argv[], int log, struct error *err)
{
    bool was_unset = set_tunables();
    pid_t pid = spawn_detached(argv, -1, log, err);
    if (was_unset)
        unsetenv(TUNABLES);
    return pid;
}

void spawn_retune_allocator(char *const argv[])
{
    spawn_deepen_allocator_cache(argv);
    huge_pages_enable();
}
