/* programs.c - running the site's commands and programs, in a child of the supervisor. */
#include "base/os/log.h"
#include "node/job/owner.h"
#include "node/job/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void program_execute(const char *path, char *const *argv, char *const *environment)
{
    process_unblock_signals();
    execve(path, argv, environment);
    int cause = errno;
    bool lacks_interpreter = cause == ENOENT && access(path, F_OK) == 0;
    fprintf(stderr, "sluice: cannot run %s: %s\n",
            lacks_interpreter ? "the interpreter on the script's #! line" : path, strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

void program_silence(int input)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(input >= 0 ? input : null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
}

int program_finish(const char *const *argv, char *const *environment, int input,
                   unsigned patience_s)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        program_silence(input);
        alarm(patience_s);
        program_execute(argv[0], (char *const *)argv, environment);
    }
    return child > 0 && waitpid(child, &status, 0) == child ? process_exit_code(status)
                                                            : EXIT_CANNOT_RUN;
}

static void set(struct lsf_job *job, const char *name, const char *value)
{
    strings_add(job->arena, &job->variables, arena_printf(job->arena, "%s=%s", name, value));
}

/* The job's own folder is no safe place for another's temporary files. */
static void drop_scratch(struct lsf_job *job)
{
    struct strings all = job->variables;
    job->variables = (struct strings){0};
    EACH (variable, all.items, all.count)
        if (!text_starts(*variable, "TMPDIR="))
            strings_add(job->arena, &job->variables, *variable);
}

/* Nothing that the submitter chose may steer a command that has another's rights. */
static bool become_other(struct lsf_job *job, const char *name, struct error *err)
{
    Pb__Identity user;
    if (!account_find(job->arena, name, &user))
        return FAIL(err, "this host has no user %s", text_or(name, "for the daemons"));
    job->inherits_nothing = true;
    drop_scratch(job);
    set(job, "HOME", user.home);
    set(job, "USER", user.user);
    set(job, "LOGNAME", user.user);
    umask(022);
    return account_become(&user, err);
}

static bool become_runner(struct job_context *job, const struct hook *hook, struct error *err)
{
    if (hook->kind != HOOK_OWNER)
        set(&job->lsf, "PATH",
            arena_printf(job->lsf.arena, "%s:" SYSTEM_PATH, job->lsf.program_directory));
    if (hook->user || hook->kind == HOOK_DAEMON)
        return become_other(&job->lsf, hook->user, err);
    return account_check(job->lsf.launch->job->owner, err) && owner_become(job, err);
}

void owner_run_hook(const struct job_context *context, const struct confinement *confinement,
                    const struct hook *hook)
{
    struct job_context job = *context;
    const char *directory = text_or(hook->directory, "/tmp");
    struct error err;
    setsid();
    if (hook->kind == HOOK_SCRIPT)
        owner_run_script(context, confinement, hook);
    EACH (variable, hook->variables.items, hook->variables.count)
        strings_add(job.lsf.arena, &job.lsf.variables, *variable);
    if ((hook->confined && !confine_enter(confinement, &err)) || !become_runner(&job, hook, &err) ||
        (chdir(directory) < 0 && chdir("/tmp") < 0 && !FAIL(&err, "cannot enter /tmp: %m"))) {
        log_line("job %lu: cannot run %s: %s", job.lsf.launch->job->id, hook->name, err.text);
        _exit(EXIT_CANNOT_RUN);
    }
    program_silence(-1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    program_execute("/bin/sh", (char *[]){"sh", "-c", (char *)hook->command, NULL},
                    lsf_environment(&job.lsf, directory, getpid()));
}
