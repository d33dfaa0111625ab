#include "node/job/owner.h"

#include "base/os/files.h"
#include "lsf/runtime/rules.h"
#include "node/container/docker.h"
#include "node/job/conduit.h"
#include "wire/frame.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXIT_NO_DIRECTORY = 2
};

static bool blame_host(Pb__Status *notice)
{
    notice->phase = PB__PHASE__REFUSED;
    return false;
}

bool owner_become(const struct job_context *job, struct error *err)
{
    umask(job->lsf.launch->job->spec->umask & 0777);
    return account_become(job->lsf.launch->job->owner, err);
}

static void send_notice(int fd, const Pb__Status *notice)
{
    struct buffer frame = {0};
    frame_append(&frame, FRAME_LINK, &notice->base);
    file_write_fd(fd, frame.data, frame.size);
    buffer_free(&frame);
}

/* As in LSF, a job whose directory cannot be entered runs in /tmp, if only to leave its report. */
static bool enter_directory(const struct job_context *job, Pb__Status *notice, struct error *err)
{
    bool create;
    notice->directory = job->manner->directory(job, &create);
    if (create)
        file_make_directories(notice->directory, 0777, err);
    if (chdir(notice->directory) == 0)
        return true;
    bool needed = job->lsf.rules->needs_directory;
    notice->note = arena_printf(job->lsf.arena, "cannot enter %s (%m), so the job %s",
                                notice->directory, needed ? "did not run" : "ran in /tmp");
    notice->ending = needed ? ENDING_NO_DIRECTORY : ENDING_NATURAL;
    notice->directory = field_text("/tmp");
    return chdir(notice->directory) == 0 || FAIL(err, "cannot enter /tmp: %m") ||
           blame_host(notice);
}

static bool open_input(const struct job_context *job, const char *directory, struct error *err)
{
    const char *input = job->lsf.launch->job->spec->input;
    bool enclosed = job->lsf.rules->usual->input;
    if (!*input && !enclosed)
        return true;
    const char *path =
        enclosed ? job->lsf.input_file : lsf_file_path(&job->lsf, directory, input, "in");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return (fd >= 0 && dup2(fd, STDIN_FILENO) >= 0) ||
           FAIL(err, "cannot read the input %s: %m", path);
}

/* SIGTSTP does not stop a group that leads its own session, so only a terminal gets it one. */
static void lead_group(bool has_terminal)
{
    if (has_terminal && setsid() > 0)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    else
        setpgid(0, 0);
}

static void take_process_settings(const struct job_context *job, const int *streams)
{
    struct rlimit files;
    for (int fd = 0; streams && fd < STANDARD_STREAMS; fd++)
        dup2(streams[fd], fd);
    lead_group(streams && isatty(STDIN_FILENO));
    /* Without root this can only make a job nicer, which is all that a user's own cluster needs. */
    if (job->lsf.launch->nice)
        setpriority(PRIO_PROCESS, 0, job->lsf.launch->nice);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE,
                  &(struct rlimit){MIN(job->file_limit, files.rlim_max), files.rlim_max});
}

/* PAM goes first, since its modules may move the process into cgroups of their own. */
static bool admit(struct job_context *job, const struct confinement *confinement, int kept,
                  Pb__Status *notice, struct error *err)
{
    struct confinement entered = *confinement;
    bool uses_pam = job->lsf.rules->pam >= PB__RULES__PAM__LIMITS && !docker_is_used(job);
    entered.born_inside &= !uses_pam;
    return account_check(job->lsf.launch->job->owner, err) &&
           (!uses_pam || pam_admit(job, kept, err)) &&
           ((confine_enter(&entered, err) && owner_become(job, err)) || blame_host(notice));
}

/* A login shell builds the environment anew. */
static void take_login_variables(struct lsf_job *job)
{
    const char *shell = job->rules->usual->login_shell;
    const char *terminal = lsf_submitted_variable(job->launch, "TERM");
    if (!*shell)
        return;
    job->inherits_nothing = true;
    strings_add(job->arena, &job->variables, arena_printf(job->arena, "SHELL=%s", shell));
    strings_add(job->arena, &job->variables,
                arena_printf(job->arena, "LOGNAME=%s", job->launch->job->owner->user));
    if (terminal)
        strings_add(job->arena, &job->variables, arena_printf(job->arena, "TERM=%s", terminal));
}

/* Docker is told the limits, and they must not keep the entry from being written. */
static void take_last_settings(const struct job_context *job, bool is_contained)
{
    /* After the change of user, which would clear it. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!is_contained || !docker_is_used(job))
        rlimits_apply(job->lsf.rules->usual);
}

/* `command` is NULL for the job file. */
static _Noreturn void execute(struct job_context *job, const char *directory, const char *command,
                              bool is_contained)
{
    char *line[] = {"/bin/sh", "/bin/sh", "-c", (char *)command, NULL};
    char **words = command ? line : job->manner->words(job, directory);
    job->lsf.directory = directory;
    if (!command)
        take_login_variables(&job->lsf);
    char **environment = job->manner->environment(job, directory);
    take_last_settings(job, is_contained);
    if (is_contained)
        container_execute(
            job, (struct cargo){directory, container_words(job->lsf.arena, words), environment});
    program_execute(words[0], words + 1, environment);
}

static bool settle_in(struct job_context *job, const struct confinement *confinement, int notice_fd,
                      Pb__Status *notice, struct error *err)
{
    return admit(job, confinement, notice_fd, notice, err) && enter_directory(job, notice, err) &&
           output_redirect(job, notice, err);
}

/* `is_heard` if standard error now leads to the user. `err` is NULL if all is ready. */
static void give_notice(Pb__Status *notice, int fd, bool is_heard, struct error *err)
{
    if (err)
        notice->note = err->text;
    if (is_heard && *notice->note)
        fprintf(stderr, "sluice: %s\n", notice->note);
    send_notice(fd, notice);
    if (err || notice->ending)
        _exit(err ? EXIT_CANNOT_RUN : EXIT_NO_DIRECTORY);
}

void owner_run_job(const struct job_context *context, const struct confinement *confinement,
                   const int *streams, int notice_fd)
{
    struct job_context job = *context;
    Pb__Status notice = PB__STATUS__INIT;
    const char *command = NULL;
    struct error err;
    take_process_settings(&job, streams);
    docker_split(&job);
    bool redirected = settle_in(&job, confinement, notice_fd, &notice, &err);
    bool ready =
        redirected && (notice.ending || (transfers_before(&job, notice.directory, &err) &&
                                         open_input(&job, notice.directory, &err) &&
                                         restart_prepare(&job, notice.directory, &command, &err)));
    give_notice(&notice, notice_fd, redirected || streams, ready ? NULL : &err);
    execute(&job, notice.directory, command, job.lsf.rules->container);
}

void owner_run_prelude(const struct job_context *context, const struct confinement *confinement,
                       const char *command, int notice_fd)
{
    struct job_context job = *context;
    Pb__Status notice = PB__STATUS__INIT;
    struct error err;
    take_process_settings(&job, NULL);
    /* An interactive job's console is for the job alone. */
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    bool ready = settle_in(&job, confinement, notice_fd, &notice, &err);
    give_notice(&notice, notice_fd, ready, ready ? NULL : &err);
    execute(&job, notice.directory, command, false);
}

static _Noreturn void start_idle_container(const struct job_context *context,
                                           const struct confinement *confinement)
{
    struct job_context job = *context;
    Pb__Status notice = PB__STATUS__INIT;
    struct error err;
    docker_split(&job);
    if (!admit(&job, confinement, -1, &notice, &err) || !enter_directory(&job, &notice, &err))
        container_give_up(&err);
    execute(&job, notice.directory, ":", true);
}

void owner_try_container(const struct job_context *context, const struct confinement *confinement,
                         int notice_fd)
{
    Pb__Status notice = PB__STATUS__INIT;
    take_process_settings(context, NULL);
    int exit_code = container_try(context, confinement, start_idle_container, &notice);
    send_notice(notice_fd, &notice);
    _exit(exit_code);
}

/* It has the variables of whoever started it, but for those that differ from host to host. */
static char **task_environment(const struct job_context *job, const Pb__Task *task)
{
    Pb__Launch launch = *job->lsf.launch;
    struct job_context context = *job;
    launch.environment = task->environment;
    context.lsf.launch = &launch;
    context.lsf.task_number = task->number;
    return job->manner->environment(&context, task->directory);
}

void owner_run_task(const struct job_context *context, const struct confinement *confinement,
                    const int *streams, const Pb__Task *task)
{
    struct job_context own = *context;
    struct job_context *job = &own;
    const char *host = job->lsf.launch->host;
    struct error err;
    take_process_settings(job, streams);
    docker_split(job);
    if (!admit(job, confinement, -1, &(Pb__Status){0}, &err)) {
        fprintf(stderr, "sluice: %s: %s\n", host, err.text);
        _exit(EXIT_CANNOT_RUN);
    }
    const char *directory = task->directory;
    if (chdir(directory) < 0) {
        fprintf(stderr, "sluice: %s: cannot enter %s (%m), so the task runs in /tmp\n", host,
                task->directory);
        directory = "/tmp";
        if (chdir(directory) < 0)
            _exit(EXIT_CANNOT_RUN);
    }
    struct strings words = {0};
    MESSAGE_EACH (word, task, words)
        strings_add(job->lsf.arena, &words, *word);
    strings_add(job->lsf.arena, &words, NULL);
    char **environment = task_environment(job, task);
    take_last_settings(job, job->lsf.rules->container);
    if (job->lsf.rules->container)
        container_execute(job, (struct cargo){directory, words.items, environment});
    environ = environment;
    process_unblock_signals();
    execvp(task->words[0], words.items);
    int code = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    fprintf(stderr, "sluice: %s: cannot run %s: %m\n", host, task->words[0]);
    _exit(code);
}

void owner_deliver(const struct job_context *job, const Pb__Status *result, int notice_fd)
{
    Pb__Status notice = *result;
    notice.note = field_text(NULL);
    struct error err;
    if (owner_become(job, &err))
        output_deliver(job, result, &notice);
    else
        notice.note = err.text;
    send_notice(notice_fd, &notice);
    _exit(0);
}
