/* prologues.c - running one prologue or epilogue, in a child of the supervisor.
 * What it prints belongs in the job's files, which root must not open. So it is gathered in memory,
 * and added to them once the script has ended and this process has become the job's owner. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/log.h"
#include "base/units.h"
#include "node/job/owner.h"
#include "node/job/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCRIPT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define OUTPUT_MAX_BYTES (16 * MIB)

struct capture {
    int output;
    int errors;
};

/* Nothing that the submitter chose may steer a script that has another's rights. */
static char **bare_environment(const struct job_context *job)
{
    const struct pbs_attempt *attempt = attempt_of(job);
    struct arena *arena = attempt->arena;
    const char *const variables[] = {
        arena_printf(arena, "PATH=%s:" SCRIPT_PATH, attempt->program_directory),
        arena_printf(arena, "SLUICE_HOME=%s", attempt->home),
        arena_printf(arena, "PBS_JOBID=%s", pbs_attempt_id(attempt)),
        arena_printf(arena, "PBS_NODEFILE=%s", attempt->node_file),
        NULL,
    };
    return arena_copy(arena, variables, sizeof variables);
}

static _Noreturn void become_script(const struct job_context *job, const struct pbs_script *script,
                                    struct capture capture)
{
    bool is_privileged = script->kind == SCRIPT_PRIVILEGED;
    uint32_t trusted_uid =
        script->kind == SCRIPT_OF_JOB ? job->lsf.launch->job->owner->uid : geteuid();
    struct error err;
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(capture.output, STDOUT_FILENO);
    dup2(capture.errors, STDERR_FILENO);
    umask(022);
    if ((!is_privileged &&
         !(account_check(job->lsf.launch->job->owner, &err) && owner_become(job, &err))) ||
        !pbs_script_is_safe(script->words[0], script->kind, trusted_uid, &err) ||
        (chdir(script->folder) < 0 && chdir("/") < 0 && !FAIL(&err, "%m"))) {
        fprintf(stderr, "sluice: cannot run %s: %s\n", script->words[0], err.text);
        _exit(script->kind == SCRIPT_OF_JOB ? PROLOGUE_EXIT_ABORT : EXIT_CANNOT_RUN);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    program_execute(script->words[0], script->words,
                    is_privileged ? bare_environment(job)
                                  : job->manner->environment(job, script->folder));
}

/* Every signal is blocked here. The script's own process gets those that are sent to the job. */
static int await(pid_t child, const struct pbs_script *script, struct capture capture)
{
    int64_t limit_ms = clock_steady_ms() + script->patience_ms;
    int status = 0;
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGCHLD);
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (clock_steady_ms() >= limit_ms) {
            dprintf(capture.errors, "sluice: %s took longer than %ld seconds, and was killed\n",
                    script->name, script->patience_ms / SECOND_MS);
            kill(-child, SIGKILL);
            return process_exit_code(W_EXITCODE(0, SIGKILL));
        }
        sigtimedwait(&heard, NULL, &(struct timespec){.tv_sec = 1});
    }
    return process_exit_code(status);
}

static struct buffer take_text(int fd)
{
    struct buffer text = {0};
    if (lseek(fd, 0, SEEK_SET) == 0)
        file_read_fd(fd, OUTPUT_MAX_BYTES, &text);
    return text;
}

static bool has_files(const struct job_context *job)
{
    const Pb__Launch *launch = job->lsf.launch;
    return owner_has_output(job) &&
           text_equal(text_or(launch->host, launch->holdings[0]->host), launch->holdings[0]->host);
}

static void pass_on(const struct job_context *job, const struct hook *hook, struct buffer output,
                    struct buffer errors)
{
    Pb__Status notice = PB__STATUS__INIT;
    struct error err;
    notice.directory =
        field_text(text_or(hook->directory, job->manner->directory(job, &(bool){false})));
    if (has_files(job) && owner_become(job, &err) && output_redirect(job, &notice, &err)) {
        file_write_fd(STDOUT_FILENO, output.data, output.size);
        file_write_fd(STDERR_FILENO, errors.data, errors.size);
    }
}

void owner_run_script(const struct job_context *context, const struct confinement *confinement,
                      const struct hook *hook)
{
    enum {
        LOGGED_BYTES = 400
    };
    struct capture capture = {memfd_create("output", MFD_CLOEXEC),
                              memfd_create("errors", MFD_CLOEXEC)};
    struct error err;
    bool is_ready = !hook->confined || confine_enter(confinement, &err);
    pid_t child = is_ready && capture.output >= 0 && capture.errors >= 0 ? fork() : -1;
    if (child == 0)
        become_script(context, hook->script, capture);
    if (child < 0) {
        log_line("job %lu: cannot start a prologue or epilogue: %m", context->lsf.launch->job->id);
        _exit(EXIT_CANNOT_RUN);
    }
    int exit_code = await(child, hook->script, capture);
    struct buffer errors = take_text(capture.errors);
    if (exit_code && hook->script->kind != SCRIPT_OF_JOB)
        log_line("job %lu: %s exited with code %d: %s", context->lsf.launch->job->id, hook->name,
                 exit_code,
                 text_flatten(
                     arena_printf(context->lsf.arena, "%.*s", LOGGED_BYTES, buffer_text(&errors))));
    pass_on(context, hook, take_text(capture.output), errors);
    _exit(exit_code);
}
