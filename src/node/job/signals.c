/* signals.c - signals for the job, and the freezing that goes with them. */
#include "base/os/clock.h"
#include "base/units.h"
#include "node/conduct/conduct.h"

#include <signal.h>

enum {
    STOP_PATIENCE_MS = 2000, /* A process that waits for a disk, or a child, may never stop. */
    STOP_POLL_MS = 10,
};

void signals_pass_on(struct supervisor *supervisor, int signal)
{
    if (docked_is_so(supervisor))
        docked_signal(supervisor, signal);
    else if (!helpers_signal_past(&supervisor->job, &supervisor->family, 0, signal))
        family_signal(&supervisor->family, supervisor->leader, signal);
    if (signal == SIGKILL)
        confine_kill(&supervisor->confinement);
}

void signals_pass_to_group(struct supervisor *supervisor, pid_t leader, int signal)
{
    if (!leader || helpers_signal_past(&supervisor->job, &supervisor->family, leader, signal))
        return;
    /* Until it has made its session, it has no group of its own. */
    if (kill(-leader, signal) < 0)
        kill(leader, signal);
}

void signals_thaw(struct supervisor *supervisor)
{
    supervisor->freeze_by_ms = NEVER_MS;
    confine_thaw(&supervisor->confinement);
}

void signals_carry_out(struct supervisor *supervisor, int signal)
{
    signals_pass_on(supervisor, signal);
    if (signal == SIGSTOP && confine_can_freeze(&supervisor->confinement))
        supervisor->freeze_by_ms =
            MIN(supervisor->freeze_by_ms, clock_steady_ms() + STOP_PATIENCE_MS);
    if (signal == SIGCONT)
        signals_thaw(supervisor);
}

static bool is_still(struct family *family)
{
    family_scan(family);
    VEC_EACH (process, family->members)
        if (!process->stopped)
            return false;
    return true;
}

/* Frozen before it has taken its SIGSTOP, a process would show as sleeping and not as stopped. */
int64_t signals_freeze_when_still(struct supervisor *supervisor)
{
    if (supervisor->freeze_by_ms == NEVER_MS)
        return NEVER_MS;
    int64_t now_ms = clock_steady_ms();
    if (now_ms < supervisor->freeze_by_ms && !is_still(&supervisor->family))
        return now_ms + STOP_POLL_MS;
    confine_freeze(&supervisor->confinement);
    supervisor->freeze_by_ms = NEVER_MS;
    return NEVER_MS;
}
