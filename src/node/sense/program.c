#include "node/sense/program.h"

#include "base/os/files.h"
#include "node/job/process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_S = 1,
    MAX_PATHS = 41, /* The kernel follows 40 links. */
};

/* A link's target joins `paths`. In a sticky folder such as /tmp, others cannot replace an entry
 * of root's. */
static bool check_step(struct arena *arena, const char *step, struct strings *paths,
                       struct error *err)
{
    struct stat status;
    char target[PATH_MAX] = "";
    if (lstat(step, &status) < 0)
        return FAIL(err, "cannot be run: %m");
    bool link = S_ISLNK(status.st_mode);
    bool sticky = S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX;
    if (status.st_uid != 0 || (!link && !sticky && status.st_mode & (S_IWGRP | S_IWOTH)))
        return FAIL(err, "is refused, because someone other than root can write %s", step);
    if (!link)
        return true;
    if (readlink(step, target, sizeof target - 1) < 0)
        return FAIL(err, "cannot be run: %m");
    const char *further = file_resolve(arena, file_parent(arena, step), target);
    if (!strings_contain(*paths, further))
        strings_add(arena, paths, further);
    return paths->count <= MAX_PATHS || FAIL(err, "cannot be run: too many symbolic links");
}

/* Whether only root can change what `path` leads to. */
static bool is_roots_alone(const char *path, struct error *err)
{
    struct arena arena = {0};
    struct strings paths = {0};
    strings_add(&arena, &paths, path);
    bool safe = check_step(&arena, "/", &paths, err);
    for (size_t i = 0; safe && i < paths.count; i++) {
        struct strings names = text_split(&arena, paths.items[i], "/");
        const char *step = "/";
        EACH (name, names.items, names.count) {
            step = file_resolve(&arena, step, *name);
            safe = safe && check_step(&arena, step, &paths, err);
        }
    }
    arena_free(&arena);
    return safe;
}

static _Noreturn void execute(const struct program *program, struct error *trouble)
{
    struct arena arena = {0};
    struct strings variables = {0};
    strings_add(&arena, &variables,
                "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    strings_add(&arena, &variables, arena_printf(&arena, "SLUICE_HOST=%s", program->host));
    EACH (variable, program->variables.items, program->variables.count)
        strings_add(&arena, &variables, *variable);
    strings_add(&arena, &variables, NULL);
    process_unblock_signals();
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (program->errors_too)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    if (geteuid() != 0 || is_roots_alone(program->path, trouble)) {
        if (chdir("/") == 0)
            execvpe(program->path, (char *[]){(char *)program->path, NULL}, variables.items);
        error_set(trouble, "cannot be run: %m");
    }
    _exit(EXIT_CANNOT_RUN);
}

/* It is not waited for yet, so that its id still names its group. */
static bool has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid == pid;
}

static void see_to_its_end(pid_t pid, const sigset_t *heard)
{
    while (!has_ended(pid)) {
        if (sigwaitinfo(heard, NULL) == SIGTERM) {
            kill(-pid, SIGTERM);
            sigtimedwait(heard, NULL, &(struct timespec){GRACE_S});
            break;
        }
    }
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
}

int program_run(const void *program, struct error *trouble)
{
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGCHLD);
    sigaddset(&heard, SIGTERM);
    sigprocmask(SIG_BLOCK, &heard, NULL);
    pid_t pid = fork();
    if (pid == 0)
        execute(program, trouble);
    if (pid < 0) {
        error_set(trouble, "cannot be started: %m");
        return EXIT_CANNOT_RUN;
    }
    int status = 0;
    setpgid(pid, pid);
    see_to_its_end(pid, &heard);
    waitpid(pid, &status, 0);
    if (WIFSIGNALED(status))
        error_set(trouble, "was killed by signal %d", WTERMSIG(status));
    else if (!*trouble->text)
        error_set(trouble, "exited with code %d", WEXITSTATUS(status));
    return process_exit_code(status);
}
