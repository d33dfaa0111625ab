/* docked.c - supervising a job in Docker. Only its very end waits for Docker, and not for long. */
#include "node/conduct/conduct.h"

#include <signal.h>

enum {
    REMOVAL_PATIENCE_MS = 2000 /* The node daemon tries again. */
};

bool docked_is_so(const struct supervisor *supervisor)
{
    return docker_is_used(&supervisor->job) && !preparation_is_under_way(supervisor);
}

void docked_hear_keepers(struct supervisor *supervisor)
{
    struct docker_watch *watch = &supervisor->docker;
    if (!docked_is_so(supervisor))
        return;
    docker_watch_update(watch, &supervisor->job);
    supervisor->warden.out_of_memory |= watch->ran_out_of_memory;
    if (watch->has_hidden)
        supervisor_note(supervisor, "this host does not show the processes of its container, so "
                                    "its use is not measured, and only Docker's limits hold");
    if (watch->lacks_nice)
        supervisor_note(supervisor, "NICE could not be applied to its container");
}

static void signal_keepers(struct supervisor *supervisor, int signal)
{
    signals_pass_to_group(supervisor, supervisor->leader, signal);
    VEC_EACH (conduit, supervisor->conduits)
        if (*conduit != supervisor->console)
            signals_pass_to_group(supervisor, (*conduit)->process, signal);
}

/* Keepers are stopped or killed first, so that none lets a container begin behind this one's back.
 */
void docked_signal(struct supervisor *supervisor, int signal)
{
    if (signal != SIGSTOP && signal != SIGCONT && signal != SIGKILL) {
        signal_keepers(supervisor, signal);
        return;
    }
    family_signal(&supervisor->family, supervisor->leader, signal);
    docked_hear_keepers(supervisor);
    docker_watch_signal(&supervisor->docker, signal);
    if (signal == SIGKILL)
        errand_hasten(supervisor, ERRAND_DOCKER, 0);
    else
        supervisor->wants_docker_paused = signal == SIGSTOP;
}

/* One call at a time, so that they cannot pass each other. */
void docked_review(struct supervisor *supervisor)
{
    bool pauses = supervisor->wants_docker_paused;
    if (pauses == supervisor->has_paused_docker || errand_is_running(supervisor, ERRAND_DOCKER))
        return;
    struct arena arena = {0};
    struct strings hidden = docker_watch_hidden(&supervisor->docker, &arena);
    supervisor->has_paused_docker = pauses;
    if (hidden.count && errand_fork(supervisor, ERRAND_DOCKER, DOCKER_PATIENCE_MS, false) == 0) {
        program_silence(-1);
        docker_execute(supervisor->job.container_folder,
                       docker_arguments(&arena, pauses ? "pause" : "unpause", hidden));
    }
    arena_free(&arena);
}

void docked_clear(struct supervisor *supervisor)
{
    if (docker_is_used(&supervisor->job) &&
        !docker_clear(supervisor->job.container_folder, REMOVAL_PATIENCE_MS))
        supervisor_note(supervisor, "Docker has not confirmed that its container is removed");
}
