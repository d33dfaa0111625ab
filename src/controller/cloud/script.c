#include "controller/cloud/script.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/log.h"
#include "lsf/connector/connector.h"
#include "wire/home.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WATCH_INTERVAL_NS = 20 * 1000 * 1000
};

static char **environment_for(const struct script *script)
{
    static const char *const inherited[] = {"HOME",     "USER",       "LOGNAME",     "LANG",
                                            "TZ",       "JAVA_HOME",  "http_proxy",  "https_proxy",
                                            "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"};
    struct arena *arena = script->arena;
    const Pb__Provider *provider = script->call->provider;
    const char *const own[][2] = {
        {"PATH", arena_printf(arena, "%s:%s", file_program_directory(arena),
                              text_or(getenv("PATH"), "/usr/bin:/bin"))},
        {"PROVIDER_NAME", provider->name},
        {"PRO_CONF_DIR", provider->conf_folder},
        {"PRO_DATA_DIR", script->data_folder},
        {"PRO_LSF_LOGDIR", home_path(arena, script->home, HOME_LOG)},
        {"PRO_LSF_TOP", provider->top_folder},
        {"SCRIPT_OPTIONS", provider->options},
        {"SLUICE_JOIN_ADDRESS", script->call->join_addresses},
        {"SLUICE_JOIN_TOKEN", script->call->join_token},
    };
    struct strings variables = {0};
    EACH (name, inherited, ARRAY_LEN(inherited))
        if (getenv(*name))
            strings_add(arena, &variables, arena_printf(arena, "%s=%s", *name, getenv(*name)));
    EACH (pair, own, ARRAY_LEN(own))
        strings_add(arena, &variables, arena_printf(arena, "%s=%s", (*pair)[0], (*pair)[1]));
    strings_add(arena, &variables, NULL);
    return variables.items;
}

static char *path_of(const struct script *script, const char *name)
{
    return file_resolve(script->arena, script->folder, name);
}

/* It leads a process group of its own, so that all of it can be killed. Returns an errno, or 0. */
static int spawn(const struct script *script, const int streams[2], pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, streams[0], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, streams[1], STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    char *argv[] = {field_text(script->program), "-f", path_of(script, SCRIPT_INPUT), NULL};
    int failure = posix_spawn(pid, argv[0], &files, &attributes, argv, environment_for(script));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* Returns whether it had grown too large. */
static bool discard_overflow(int stream)
{
    struct stat status;
    if (fstat(stream, &status) < 0 || status.st_size <= SCRIPT_MOST_OUTPUT_BYTES)
        return false;
    if (ftruncate(stream, 0) < 0)
        log_line("cannot cut a script's output short: %m");
    return true;
}

static const char *verdict_on(struct arena *arena, int status)
{
    if (WIFSIGNALED(status))
        return arena_printf(arena, "it was killed by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) ? arena_printf(arena, "it exited with %d", WEXITSTATUS(status)) : "";
}

static const char *await(const struct script *script, const int streams[2], pid_t pid,
                         const sigset_t *of_children)
{
    int64_t timeout_ms = script->call->timeout_ms;
    int64_t deadline_ms = clock_steady_ms() + timeout_ms;
    const char *offence = NULL;
    int status = 0;
    for (bool has_ended = false; !has_ended;) {
        sigtimedwait(of_children, NULL, &(struct timespec){0, WATCH_INTERVAL_NS});
        has_ended = waitpid(pid, &status, WNOHANG) != 0;
        if (discard_overflow(streams[0]) || discard_overflow(streams[1]))
            offence = arena_printf(script->arena, "it printed over %ld MB",
                                   SCRIPT_MOST_OUTPUT_BYTES / MIB);
        else if (!offence && !has_ended && clock_steady_ms() >= deadline_ms)
            offence = arena_printf(script->arena, "it did not end within %g s",
                                   (double)timeout_ms / SECOND_MS);
        if (offence && !has_ended)
            kill(-pid, SIGKILL);
    }
    return offence ? offence : verdict_on(script->arena, status);
}

static const char *run_with(const struct script *script, const int streams[2])
{
    sigset_t of_children;
    pid_t pid;
    sigemptyset(&of_children);
    sigaddset(&of_children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &of_children, NULL);
    int failure = spawn(script, streams, &pid);
    if (failure)
        return arena_printf(script->arena, "cannot run %s: %s", script->program, strerror(failure));
    return await(script, streams, pid, &of_children);
}

/* A new file, since something that the last run left behind may still write to the old one. */
static int open_stream(const struct script *script, const char *name)
{
    unlink(path_of(script, name));
    return open(path_of(script, name), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
}

/* Only what must not run twice is worth the wait for the disk. */
static bool leave_mark(const struct script *script)
{
    return !*script->call->key || (file_sync_directory(script->folder) &&
                                   file_sync_directory(file_parent(script->arena, script->folder)));
}

bool script_run(const struct script *script, struct error *err)
{
    if (!file_make_directories(script->folder, 0700, err) ||
        !file_make_directories(script->data_folder, 0700, err) ||
        !file_update(path_of(script, SCRIPT_INPUT), connector_input(script->arena, script->call),
                     0600, err))
        return false;
    const int streams[] = {open_stream(script, SCRIPT_OUTPUT), open_stream(script, SCRIPT_ERRORS)};
    bool ran = (streams[0] >= 0 && streams[1] >= 0 && leave_mark(script)) ||
               FAIL(err, "cannot write in %s: %m", script->folder);
    if (ran) {
        const char *verdict = run_with(script, streams);
        if (*script->call->key)
            fdatasync(streams[0]);
        ran = file_update(path_of(script, SCRIPT_VERDICT), verdict, 0600, err);
    }
    EACH (fd, streams, ARRAY_LEN(streams))
        if (*fd >= 0)
            close(*fd);
    return ran;
}
