/* ending.c - from the last of a job's processes to its result. */
#include "base/os/clock.h"
#include "base/os/log.h"
#include "node/conduct/conduct.h"
#include "node/spool.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHORTEST_STALL_MS = 1000,
    LEFTOVER_PATIENCE_MS = 5000, /* A mail program may go on in the background. */
    REPEAT_KILL_MS = 250,
};

/* If the disk has no room for the result, this process is the only place that has it. */
static _Noreturn void conclude(struct supervisor *supervisor, Pb__Phase phase)
{
    supervisor->status.phase = phase;
    for (;; clock_sleep_ms(SECOND_MS)) {
        bool safe = record_note(supervisor->record, &supervisor->status) ||
                    phase == PB__PHASE__REFUSED || record_is_removed(supervisor->record);
        contact_report(supervisor);
        if (safe)
            _exit(0);
    }
}

void ending_refuse(struct supervisor *supervisor, const char *why)
{
    log_line("attempt %lu: %s", supervisor->status.attempt, why);
    supervisor->status.note = field_text(why);
    supervisor->status.start_ms = 0;
    confine_remove(&supervisor->confinement);
    conclude(supervisor, PB__PHASE__REFUSED);
}

static bool has_children(void)
{
    siginfo_t child;
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Left to the launcher, a child would look like a job that has lost its supervisor. */
void ending_clear_up(struct supervisor *supervisor)
{
    int64_t kill_at_ms = clock_steady_ms() + LEFTOVER_PATIENCE_MS;
    while (!supervisor->has_stalled && has_children()) {
        if (clock_steady_ms() >= kill_at_ms) {
            family_signal(&supervisor->family, 0, SIGKILL);
            kill_at_ms = clock_steady_ms() + REPEAT_KILL_MS;
        }
        supervisor_wait(supervisor, kill_at_ms);
    }
}

/* Returns whether the supervisor's children have used a processor since `cpu_ms` was taken. */
static bool has_worked_since(struct supervisor *supervisor, int64_t *cpu_ms)
{
    int64_t before_ms = *cpu_ms;
    family_scan(&supervisor->family);
    *cpu_ms = 0;
    VEC_EACH (process, supervisor->family.members)
        *cpu_ms += process->cpu_ms;
    return *cpu_ms > before_ms;
}

/* Copying may take as long as it needs. But a destination can stall for ever, on a lock or a dead
 * file server, and that must not make the job impossible to kill. */
static void deliver_output(struct supervisor *supervisor)
{
    const struct warden_order *order = &supervisor->warden.order;
    int64_t looked_ms = clock_steady_ms();
    int64_t cpu_ms = 0;
    children_start_delivery(supervisor);
    while (supervisor->notice >= 0) {
        int64_t look_at_ms = looked_ms + MAX(order->kill_interval_ms, SHORTEST_STALL_MS);
        supervisor_wait(supervisor, look_at_ms);
        if (clock_steady_ms() < look_at_ms || supervisor->notice < 0)
            continue;
        looked_ms = clock_steady_ms();
        if (!has_worked_since(supervisor, &cpu_ms) && order->wish == WISH_END) {
            supervisor_note(supervisor, "delivering the output stalled, and was given up");
            family_signal(&supervisor->family, 0, SIGKILL);
            supervisor->has_stalled = true;
            return;
        }
    }
}

static enum ending ending_of(const struct supervisor *supervisor)
{
    int result = supervisor->wait_status;
    if (supervisor->warden.ending != ENDING_NATURAL)
        return supervisor->warden.ending;
    if (supervisor->lacks_directory)
        return ENDING_NO_DIRECTORY;
    /* An init system signals the job's processes at the same moment as this one. */
    if (result && supervisor->shut_down)
        return ENDING_ADMIN;
    return WIFSIGNALED(result) && !supervisor->signalled && supervisor->status.start_ms
               ? ENDING_OUTSIDE_SIGNAL
               : ENDING_NATURAL;
}

static void take_stock(struct supervisor *supervisor)
{
    Pb__Status *status = &supervisor->status;
    supervisor->family.members.count = 0;
    supervisor->sample_at_ms = NEVER_MS;
    status->end_ms = clock_wall_ms();
    status->run_ms = supervisor->warden.run_ms;
    status->ending = ending_of(supervisor);
    meter_sample(&supervisor->meter, &supervisor->family, supervisor_sample(supervisor),
                 status->end_ms);
    confine_remove(&supervisor->confinement);
    docked_clear(supervisor);
    terms_restore_frequency(supervisor);
    if (status->start_ms || supervisor->conduct.preparation.failure)
        status->exit_code = process_exit_code(supervisor->wait_status);
    if (status->start_ms && WIFSIGNALED(supervisor->wait_status))
        status->fatal_signal = WTERMSIG(supervisor->wait_status);
}

/* Whoever has killed the job does not want it to come back. */
static void heed_kill(struct supervisor *supervisor)
{
    const Pb__Sequel *sequel = supervisor->status.sequel;
    if (supervisor->told_to_end && sequel && sequel->kind != PB__SEQUEL__KIND__SUCCESS)
        supervisor->status.sequel = NULL;
}

/* Clients take a missing report to mean that the job still runs, so one that is over before it has
 * entered its directory leaves one too. */
static void settle_directory(struct supervisor *supervisor)
{
    Pb__Status *status = &supervisor->status;
    if (!*status->directory && !status->sequel && supervisor->warden.started &&
        !supervisor->hosts_only_tasks)
        status->directory = supervisor->job.manner->directory(&supervisor->job, &(bool){false});
}

void ending_finish(struct supervisor *supervisor)
{
    while (supervisor->notice >= 0)
        children_hear_notice(supervisor);
    take_stock(supervisor);
    /* Under a tiny memory limit anything can fail, and that is no fault of the host's. */
    if (supervisor->refused && !supervisor->warden.out_of_memory) {
        supervisor->status.start_ms = 0;
        epilogues_run(supervisor);
        aftermath_run(supervisor);
        scratch_remove(supervisor);
        ending_refuse(supervisor, supervisor->status.note);
    }
    sequel_decide(supervisor);
    heed_kill(supervisor);
    exceptions_judge_end(supervisor);
    settle_directory(supervisor);
    epilogues_run(supervisor);
    deliver_output(supervisor);
    ending_clear_up(supervisor);
    aftermath_run(supervisor);
    scratch_remove(supervisor);
    int64_t ended_ms = clock_steady_ms();
    for (int64_t until_ms;
         (until_ms = streams_linger_until_ms(supervisor, ended_ms)) > clock_steady_ms();)
        supervisor_wait(supervisor, until_ms);
    streams_advance(supervisor);
    heed_kill(supervisor);
    conclude(supervisor, PB__PHASE__FINISHED);
}
