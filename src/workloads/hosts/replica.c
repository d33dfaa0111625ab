/* replica.c - on a replica's host: takes its GPUs, variables and folder, and becomes its command.
 */
#include "base/os/files.h"
#include "workloads/hosts/hosts.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define GPU_VARIABLE "CUDA_VISIBLE_DEVICES"

static void take_gpus(struct arena *arena, const json_t *share)
{
    const char *of_job = getenv(GPU_VARIABLE);
    if (!share || !of_job)
        return;
    struct strings all = text_split(arena, of_job, ",");
    struct strings own = {0};
    size_t first = (size_t)field_integer(share, "first", 0);
    size_t end = MIN(first + (size_t)field_integer(share, "count", 0), all.count);
    for (size_t i = first; i < end; i++)
        strings_add(arena, &own, all.items[i]);
    setenv(GPU_VARIABLE, strings_join(arena, own, ","), true);
}

/* What a container's command leaves behind ends with it, and must not meet the next attempt. The
 * watcher is no child of the command, which might wait for all of those. */
static void watch_for_leftovers(void)
{
    struct pollfd command = {(int)syscall(SYS_pidfd_open, getpid(), 0), POLLIN};
    pid_t child = command.fd < 0 ? -1 : fork();
    if (child > 0)
        waitpid(child, NULL, 0);
    if (child)
        return;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (fork() == 0 && poll(&command, 1, -1) > 0)
        kill(0, SIGKILL);
    _exit(0);
}

static bool give_hostfile(struct arena *arena, const char *lines)
{
    const char *path = arena_printf(arena, "%s:%s", text_or(getenv("PATH"), "/usr/bin:/bin"),
                                    file_program_directory(arena));
    int fd = text_as_file(lines);
    return fd >= 0 && dup2(fd, HOSTFILE_FD) >= 0 && setenv("PATH", path, true) == 0;
}

static bool prepare(struct arena *arena, const json_t *orders, struct error *err)
{
    const char *directory = field_string(orders, "directory");
    char path[PATH_MAX];
    unsetenv(ORDERS_VARIABLE);
    take_gpus(arena, field(orders, "gpus"));
    if (*directory && (chdir(directory) < 0 || !getcwd(path, sizeof path)))
        return FAIL(err, "cannot enter %s: %m", directory);
    if (*directory)
        setenv("PWD", path, true);
    EACH_ENTRY (variable, field(orders, "variables"))
        setenv(variable.key, node_text(variable.value), true);
    return !field(orders, "hostfile") || give_hostfile(arena, field_string(orders, "hostfile")) ||
           FAIL(err, "cannot make the host file: %m");
}

static int become(struct arena *arena, const json_t *orders, struct error *err)
{
    struct strings words = {0};
    EACH_ITEM (word, field(orders, "words"))
        strings_add(arena, &words, node_text(word.value));
    if (!words.count || !prepare(arena, orders, err))
        return EXIT_CANNOT_START;
    strings_add(arena, &words, NULL);
    if (getpgrp() == getpid())
        watch_for_leftovers();
    execvp(words.items[0], words.items);
    int code = errno == ENOENT ? EXIT_NO_PROGRAM : EXIT_CANNOT_START;
    error_set(err, "cannot run %s: %m", words.items[0]);
    return code;
}

int replica_main(struct arena *arena)
{
    json_t *orders = json_loads(text_or(getenv(ORDERS_VARIABLE), ""), 0, NULL);
    struct error err = {"it has no command"};
    int code = become(arena, orders, &err);
    complain("sluice: %s: %s", text_or(field_string(orders, "name"), "a replica"),
             text_flatten(err.text));
    json_decref(orders);
    return code;
}
