/* exceptions.c - jobs that idle, or run too long or too briefly. Each is flagged once. */
#include "base/os/files.h"
#include "lsf/runtime/words.h"
#include "node/conduct/conduct.h"

#include <unistd.h>

#define USUAL_INTERVAL_MS MINUTE_MS
#define USUAL_IDLE_AFTER_MS (20 * MINUTE_MS)
#define EADMIN_PATIENCE_MS MINUTE_MS

static const struct {
    const char *name;
    const char *variable;
} exceptions[ERRANDS] = {
    [ERRAND_IDLE] = {"idle", "LSB_IDLE_JOBS"},
    [ERRAND_OVERRUN] = {"overrun", "LSB_OVERRUN_JOBS"},
    [ERRAND_UNDERRUN] = {"underrun", "LSB_UNDERRUN_JOBS"},
};

static void call_eadmin(struct supervisor *supervisor, enum errand kind)
{
    struct arena *arena = &supervisor->arena;
    const struct lsf_job *job = &supervisor->job.lsf;
    const char *program = file_resolve(arena, lsf_site_programs(job), "eadmin");
    const char *id = lsf_element_id(arena, job->launch->job->id, job->index);
    if (access(program, F_OK) < 0)
        return;
    struct hook hook = {"eadmin",
                        arena_printf(arena, "exec %s %s '%s'", text_shell_quote(arena, program),
                                     exceptions[kind].name, id),
                        HOOK_DAEMON};
    strings_add(arena, &hook.variables,
                arena_printf(arena, "%s=%s", exceptions[kind].variable, id));
    errand_run(supervisor, kind, EADMIN_PATIENCE_MS, &hook);
}

static void flag(struct supervisor *supervisor, enum errand kind)
{
    Pb__Remarks *remarks = &supervisor->conduct.remarks;
    const char *name = exceptions[kind].name;
    if (strings_contain((struct strings){remarks->exceptions, remarks->n_exceptions}, name))
        return;
    MESSAGE_PUSH(&supervisor->arena, remarks, exceptions, field_text(name));
    supervisor->status.remarks = remarks;
    contact_report(supervisor);
    call_eadmin(supervisor, kind);
}

/* Much of a parallel job's work is on hosts that this one knows nothing of. */
static bool is_on_one_host(const Pb__Launch *launch)
{
    struct arena arena = {0};
    size_t hosts = lsf_host_slots(&arena, launch->holdings, launch->n_holdings).count;
    arena_free(&arena);
    return hosts == 1;
}

void exceptions_review(struct supervisor *supervisor)
{
    const Pb__Rules *rules = supervisor->conduct.rules;
    int64_t run_ms = supervisor->warden.run_ms;
    int64_t interval_ms =
        rules->exception_interval_ms ? rules->exception_interval_ms : USUAL_INTERVAL_MS;
    int64_t idle_after_ms = rules->idle_after_ms ? rules->idle_after_ms : USUAL_IDLE_AFTER_MS;
    if (run_ms < supervisor->conduct.judged_run_ms + interval_ms)
        return;
    supervisor->conduct.judged_run_ms = run_ms - run_ms % interval_ms;
    if (rules->overrun_ms && run_ms > rules->overrun_ms)
        flag(supervisor, ERRAND_OVERRUN);
    if (rules->idle_factor > 0 && run_ms >= idle_after_ms &&
        (double)supervisor->meter.usage.cpu_ms < rules->idle_factor * (double)run_ms &&
        is_on_one_host(supervisor->job.lsf.launch))
        flag(supervisor, ERRAND_IDLE);
}

void exceptions_judge_end(struct supervisor *supervisor)
{
    const Pb__Status *status = &supervisor->status;
    if (status->start_ms && !supervisor->hosts_only_tasks && !status->sequel &&
        !lsf_succeeded(status) && status->run_ms < supervisor->conduct.rules->underrun_ms)
        flag(supervisor, ERRAND_UNDERRUN);
}
