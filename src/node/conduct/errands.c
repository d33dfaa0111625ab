/* errands.c - children that work beside the job, each for a limited time. */
#include "base/os/clock.h"
#include "node/conduct/conduct.h"

#include <signal.h>
#include <unistd.h>

enum {
    AFTER_THE_JOB_MS = 60000,
    AT_SHUTDOWN_MS = 10000,
};

bool errand_is_running(const struct supervisor *supervisor, enum errand errand)
{
    return supervisor->conduct.errands.pids[errand] != 0;
}

static void tell_warden(struct supervisor *supervisor)
{
    supervisor->warden.acting = errand_is_running(supervisor, ERRAND_PAUSE) ||
                                errand_is_running(supervisor, ERRAND_TERMINATE) ||
                                errand_is_running(supervisor, ERRAND_CHECKPOINT);
}

void errand_hasten(struct supervisor *supervisor, enum errand errand, int64_t patience_ms)
{
    int64_t *deadline_ms = &supervisor->conduct.errands.deadlines_ms[errand];
    if (patience_ms != NEVER_MS)
        *deadline_ms = MIN(*deadline_ms, clock_steady_ms() + patience_ms);
}

pid_t errand_fork(struct supervisor *supervisor, enum errand errand, int64_t patience_ms,
                  bool confined)
{
    struct errands *errands = &supervisor->conduct.errands;
    INVARIANT(!errand_is_running(supervisor, errand));
    pid_t child = children_fork(supervisor, confined);
    if (child == 0) {
        setsid();
        return 0;
    }
    if (child < 0)
        supervisor_note(supervisor, "cannot start a process beside the job: %m");
    errands->pids[errand] = MAX(child, 0);
    errands->exit_codes[errand] = EXIT_CANNOT_RUN;
    errands->deadlines_ms[errand] = NEVER_MS;
    errand_hasten(supervisor, errand, patience_ms);
    tell_warden(supervisor);
    return child;
}

void errand_run(struct supervisor *supervisor, enum errand errand, int64_t patience_ms,
                const struct hook *hook)
{
    if (errand_fork(supervisor, errand, patience_ms, hook->confined) == 0)
        owner_run_hook(&supervisor->job, &supervisor->confinement, hook);
}

void errands_note_exit(struct supervisor *supervisor, pid_t process, int exit_code)
{
    struct errands *errands = &supervisor->conduct.errands;
    for (enum errand errand = 0; errand < ERRANDS; errand++) {
        if (errands->pids[errand] != process)
            continue;
        errands->pids[errand] = 0;
        errands->exit_codes[errand] = exit_code;
        tell_warden(supervisor);
        if (errand == ERRAND_CHECKPOINT)
            checkpoints_note_exit(supervisor, exit_code);
        else if (errand == ERRAND_MAIL && exit_code)
            supervisor_note(supervisor, "the mail about its start could not be sent");
        else if (errand == ERRAND_DOCKER && exit_code && !warden_is_ending(&supervisor->warden))
            supervisor_note(supervisor, "Docker failed to pause or unpause its container");
        else if ((errand == ERRAND_PAUSE || errand == ERRAND_TERMINATE) && exit_code)
            supervisor_note(supervisor, "a job control command exited with code %d", exit_code);
    }
}

int64_t errands_review(struct supervisor *supervisor)
{
    struct errands *errands = &supervisor->conduct.errands;
    int64_t next_ms = NEVER_MS;
    for (enum errand errand = 0; errand < ERRANDS; errand++) {
        if (!errand_is_running(supervisor, errand))
            continue;
        if (supervisor->shut_down)
            errand_hasten(supervisor, errand, AT_SHUTDOWN_MS);
        bool job_is_over = supervisor->warden.leader_gone || supervisor->warden.last_kill_signal;
        if (job_is_over && errand != ERRAND_POST)
            errand_hasten(supervisor, errand, AFTER_THE_JOB_MS);
        /* It has no limit of its own, and suspending, resuming and ending may each wait for it. */
        if (errand == ERRAND_CHECKPOINT && warden_has_work_to_do(&supervisor->warden))
            errand_hasten(supervisor, errand, CONTROL_PATIENCE_MS);
        if (errands->deadlines_ms[errand] > clock_steady_ms()) {
            next_ms = MIN(next_ms, errands->deadlines_ms[errand]);
            continue;
        }
        /* Until it has made its session, it has no group of its own. */
        kill(-errands->pids[errand], SIGKILL);
        kill(errands->pids[errand], SIGKILL);
    }
    return next_ms;
}
