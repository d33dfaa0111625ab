/* controls.c - a site's own ways to suspend, resume and end a job. */
#include "client/signals.h"
#include "node/conduct/conduct.h"

#include <signal.h>

static const char *action_for(const struct supervisor *supervisor, enum control control)
{
    const Pb__Rules *rules = supervisor->conduct.rules;
    const char *actions[CONTROLS] = {rules->suspend_control, rules->resume_control,
                                     rules->terminate_control};
    return actions[control];
}

static bool is_checkpoint(const char *action)
{
    return text_equal(action, "CHKPNT");
}

/* A command runs once for the job, so on its other hosts the usual signals are sent. */
static enum handling handling_of(const struct supervisor *supervisor, enum control control)
{
    static const int usual[CONTROLS] = {SIGSTOP, SIGCONT, -1};
    const char *action = action_for(supervisor, control);
    int signal = signal_number(action);
    if (!*action || signal == usual[control] || (!signal && supervisor->hosts_only_tasks))
        return HANDLING_USUAL;
    if (!is_checkpoint(action))
        return HANDLING_REPLACED;
    return lsf_checkpoint_folder(&supervisor->job.lsf) ? HANDLING_PRECEDED : HANDLING_USUAL;
}

void controls_take(struct supervisor *supervisor)
{
    for (enum control control = 0; control < CONTROLS; control++)
        supervisor->warden.handlings[control] = handling_of(supervisor, control);
}

struct strings controls_variables(struct supervisor *supervisor)
{
    struct arena *arena = &supervisor->arena;
    struct strings pids = {0};
    struct strings groups = {0};
    struct strings variables = {0};
    supervisor_scan(supervisor);
    VEC_EACH (process, supervisor->family.members) {
        const char *group = arena_printf(arena, "%d", process->group);
        strings_add(arena, &pids, arena_printf(arena, "%d", process->pid));
        if (!strings_contain(groups, group))
            strings_add(arena, &groups, group);
    }
    strings_add(arena, &variables,
                arena_printf(arena, "LSB_JOBPIDS=%s", strings_join(arena, pids, " ")));
    strings_add(arena, &variables,
                arena_printf(arena, "LSB_JOBPGIDS=%s", strings_join(arena, groups, " ")));
    strings_add(arena, &variables, arena_printf(arena, "LS_JOBPID=%d", supervisor->status.pid));
    lsf_add_suspension_variables(arena, &variables, supervisor->conduct.cause,
                                 supervisor->conduct.load_index);
    return variables;
}

void controls_carry_out(struct supervisor *supervisor, enum control control)
{
    const char *action = action_for(supervisor, control);
    signals_thaw(supervisor);
    if (is_checkpoint(action))
        checkpoints_take_now(supervisor);
    else if (signal_number(action))
        signals_pass_on(supervisor, signal_number(action));
    else if (control == CONTROL_TERMINATE || !errand_is_running(supervisor, ERRAND_PAUSE))
        errand_run(supervisor, control == CONTROL_TERMINATE ? ERRAND_TERMINATE : ERRAND_PAUSE,
                   CONTROL_PATIENCE_MS,
                   &(struct hook){"a job control", action, HOOK_OWNER,
                                  .directory = supervisor->status.directory,
                                  .variables = controls_variables(supervisor)});
}
