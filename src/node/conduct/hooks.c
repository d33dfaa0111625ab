/* hooks.c - the commands that run before and after a job, and what follows from them. */
#include "lsf/runtime/words.h"
#include "node/conduct/conduct.h"
#include "node/container/docker.h"

#include <sys/wait.h>

/* For a job's own last command, which would otherwise hold its slots for as long as it liked. */
#define AFTER_A_KILL_MS MINUTE_MS
#define PAST_THE_RUN_LIMIT_MS (10 * MINUTE_MS)

struct levels {
    const Pb__Rules *queue;
    const Pb__Rules *application;
    const Pb__Conduct *job;
    const char *user; /* For the queue's commands. NULL: the job's owner. */
};

static struct levels levels_of(struct supervisor *supervisor)
{
    struct arena *arena = &supervisor->arena;
    const Pb__Launch *launch = supervisor->job.lsf.launch;
    const Pb__Briefing *briefing = launch->briefing;
    const Pb__Conduct *asked = launch->job->spec->conduct;
    return (struct levels){lsf_rules_of(arena, briefing ? briefing->queue : NULL),
                           lsf_rules_of(arena, briefing ? briefing->application : NULL),
                           asked ? asked : MESSAGE_NEW(arena, conduct),
                           text_or(supervisor->conduct.rules->command_user, NULL)};
}

static void add(struct supervisor *supervisor, struct hooks *hooks, struct hook hook)
{
    if (*hook.command)
        ARENA_PUSH(&supervisor->arena, hooks->items, hooks->count, hook);
}

static void add_scripts(struct supervisor *supervisor, struct hooks *hooks,
                        const Pb__Status *result)
{
    struct pbs_scripts scripts = pbs_scripts_for(attempt_of(&supervisor->job), result);
    EACH (script, scripts.items, scripts.count)
        ARENA_PUSH(&supervisor->arena, hooks->items, hooks->count,
                   (struct hook){script->name, "", HOOK_SCRIPT,
                                 .confined = script->kind == SCRIPT_OF_JOB,
                                 .directory = supervisor->status.directory, .script = script});
}

static void add_container(struct supervisor *supervisor, struct hooks *hooks)
{
    const struct job_context *job = &supervisor->job;
    if (!job->lsf.rules->container)
        return;
    ARENA_PUSH(&supervisor->arena, hooks->items, hooks->count,
               (struct hook){"the container", "", HOOK_CONTAINER, .confined = true});
    if (docker_is_used(job) && *docker_shortfalls(job))
        supervisor_note(supervisor, "not in force under Docker: %s", docker_shortfalls(job));
}

static const char *name_of_call(const struct job_context *job)
{
    if (job->lsf.rules->container)
        return "the container, or a command before it, on another host";
    return pbs_has_parallel_scripts(job->lsf.launch) ? "a prologue on another host"
                                                     : "HOST_PRE_EXEC on another host";
}

/* Another host hears of a job from its first task there, and holds that back until its own commands
 * have succeeded. So a task that does nothing has them run, and tells how they went. */
static const char *call_to_other_hosts(struct supervisor *supervisor, struct levels levels)
{
    struct arena *arena = &supervisor->arena;
    const Pb__Launch *launch = supervisor->job.lsf.launch;
    if (!*levels.queue->host_pre_command && !*levels.queue->host_post_command &&
        !*levels.application->host_pre_command && !*levels.application->host_post_command &&
        !pbs_has_parallel_scripts(launch) && !supervisor->conduct.rules->container)
        return "";
    struct host_slots hosts = lsf_host_slots(arena, launch->holdings, launch->n_holdings);
    struct strings others = {0};
    EACH (host, hosts.items, hosts.count)
        if (!text_equal((*host)->host, launch->holdings[0]->host))
            strings_add(arena, &others, (*host)->host);
    if (!others.count)
        return "";
    return arena_printf(arena, "exec %s/blaunch -n -no-shell -z %s /bin/true",
                        text_shell_quote(arena, supervisor->site->program_directory),
                        text_shell_quote(arena, strings_join(arena, others, " ")));
}

void preparation_begin(struct supervisor *supervisor)
{
    struct hooks *hooks = &supervisor->conduct.preparation.hooks;
    struct levels levels = levels_of(supervisor);
    supervisor->conduct.preparation.due = true;
    add(supervisor, hooks,
        (struct hook){"HOST_PRE_EXEC", levels.queue->host_pre_command, HOOK_QUEUE, levels.user,
                      .confined = !levels.user});
    add(supervisor, hooks,
        (struct hook){"HOST_PRE_EXEC", levels.application->host_pre_command, HOOK_OWNER,
                      .confined = true});
    add_scripts(supervisor, hooks, NULL);
    if (supervisor->hosts_only_tasks) {
        add_container(supervisor, hooks);
        return;
    }
    if (!pbs_has_named_scripts(supervisor->job.lsf.launch))
        supervisor_note(supervisor, "the site has no prologue or epilogue that -T could name");
    add(supervisor, hooks,
        (struct hook){name_of_call(&supervisor->job), call_to_other_hosts(supervisor, levels),
                      HOOK_OWNER});
    add(supervisor, hooks,
        (struct hook){"PRE_EXEC", levels.queue->usual->pre_command, HOOK_QUEUE, levels.user,
                      .confined = !levels.user});
    add_container(supervisor, hooks);
    add(supervisor, hooks,
        (struct hook){"the pre-execution command",
                      text_or(levels.job->pre_command, levels.application->usual->pre_command),
                      HOOK_AS_THE_JOB, .confined = true});
}

bool preparation_is_under_way(const struct supervisor *supervisor)
{
    const struct preparation *preparation = &supervisor->conduct.preparation;
    return preparation->passed < preparation->hooks.count;
}

const struct hook *preparation_hook(const struct supervisor *supervisor)
{
    const struct preparation *preparation = &supervisor->conduct.preparation;
    return &preparation->hooks.items[preparation->passed];
}

/* From here on, and on its way from another host, the code has the meaning that LSF gives it. */
static int verdict_of(const struct hook *hook, int exit_code)
{
    if (hook->kind == HOOK_CONTAINER && exit_code)
        return EXIT_CANNOT_RUN;
    if (hook->kind != HOOK_SCRIPT || !exit_code)
        return exit_code;
    return exit_code == PROLOGUE_EXIT_ABORT ? LSF_EXIT_PRE_ABORT : PROLOGUE_EXIT_REQUEUE;
}

void preparation_note_exit(struct supervisor *supervisor, int exit_code)
{
    struct preparation *preparation = &supervisor->conduct.preparation;
    preparation->failure = verdict_of(preparation_hook(supervisor), exit_code);
    preparation->due = !exit_code;
    preparation->passed += !exit_code;
    supervisor->warden.leader_gone = exit_code && !supervisor->hosts_only_tasks;
}

static void decide_after_preparation(struct supervisor *supervisor)
{
    const struct preparation *preparation = &supervisor->conduct.preparation;
    Pb__Status *status = &supervisor->status;
    const char *why = arena_printf(&supervisor->arena, "%s exited with code %d",
                                   preparation_hook(supervisor)->name,
                                   process_exit_code(supervisor->wait_status));
    supervisor_note(supervisor, "%s", why);
    status->sequel =
        lsf_sequel_of_preparation(&supervisor->arena, supervisor->job.lsf.launch,
                                  supervisor->conduct.rules, preparation->failure, why);
    if (!status->sequel)
        status->ending = ENDING_PREPARATION;
}

/* The note has the runtime's last words. */
static void decide_after_trial(struct supervisor *supervisor)
{
    Pb__Status *status = &supervisor->status;
    const Pb__Launch *launch = supervisor->job.lsf.launch;
    const char *why = arena_printf(
        &supervisor->arena, "its container did not start on %.100s (exit code %d): %.800s",
        launch->holdings[0]->host, process_exit_code(supervisor->wait_status),
        text_or(status->note, "the runtime said nothing"));
    status->sequel =
        lsf_sequel_of_container(&supervisor->arena, launch, supervisor->conduct.rules, why);
}

/* A job may answer the signal at its run limit by saving its work and exiting. If the signal has
 * killed its program, it is only the shell round that which exits. */
static bool has_chosen_its_code(const struct supervisor *supervisor)
{
    const Pb__Status *status = &supervisor->status;
    if (!status->start_ms || !WIFEXITED(supervisor->wait_status))
        return false;
    if (status->ending != ENDING_RUN_LIMIT)
        return status->ending == ENDING_NATURAL;
    bool was_killed = supervisor->warden.next_kill_signal && !supervisor->warden.tidying;
    return !was_killed && status->exit_code != process_exit_code(W_EXITCODE(0, SIGUSR2));
}

void sequel_decide(struct supervisor *supervisor)
{
    Pb__Status *status = &supervisor->status;
    if (supervisor->hosts_only_tasks || status->sequel)
        return;
    bool is_unprepared =
        supervisor->conduct.preparation.failure && status->ending == ENDING_NATURAL;
    if (is_unprepared && preparation_hook(supervisor)->kind == HOOK_CONTAINER)
        decide_after_trial(supervisor);
    else if (is_unprepared)
        decide_after_preparation(supervisor);
    else if (has_chosen_its_code(supervisor))
        status->sequel = lsf_sequel_of_exit(&supervisor->arena, supervisor->job.lsf.launch,
                                            supervisor->conduct.rules, status->exit_code);
}

static struct hooks list_aftermath(struct supervisor *supervisor)
{
    struct levels levels = levels_of(supervisor);
    struct hooks hooks = {0};
    if (!supervisor->hosts_only_tasks && supervisor->status.start_ms)
        add(supervisor, &hooks,
            (struct hook){
                "the post-execution command",
                text_or(levels.job->post_command, levels.application->usual->post_command),
                HOOK_OWNER, .confined = *levels.job->post_command,
                .directory = supervisor->status.directory});
    if (!supervisor->hosts_only_tasks)
        add(supervisor, &hooks,
            (struct hook){"POST_EXEC", levels.queue->usual->post_command, HOOK_QUEUE, levels.user});
    add(supervisor, &hooks,
        (struct hook){"HOST_POST_EXEC", levels.application->host_post_command, HOOK_OWNER});
    add(supervisor, &hooks,
        (struct hook){"HOST_POST_EXEC", levels.queue->host_post_command, HOOK_QUEUE, levels.user});
    return hooks;
}

static struct strings outcome_variables(struct supervisor *supervisor)
{
    struct arena *arena = &supervisor->arena;
    const Pb__Status *status = &supervisor->status;
    struct strings variables = {0};
    strings_add(
        arena, &variables,
        arena_printf(arena, "LSB_JOBEXIT_STAT=%d", status->start_ms ? supervisor->wait_status : 0));
    if (supervisor->refused ||
        (status->sequel && status->sequel->kind != PB__SEQUEL__KIND__SUCCESS))
        strings_add(arena, &variables, "LSB_JOBPEND=Y");
    return variables;
}

static void await_own_command(struct supervisor *supervisor)
{
    const struct warden *warden = &supervisor->warden;
    bool was_killed = warden->order.wish == WISH_END;
    if (warden->run_limit_ms)
        errand_hasten(supervisor, ERRAND_POST,
                      MAX(warden->run_limit_ms - warden->run_ms, 0) + PAST_THE_RUN_LIMIT_MS);
    while (errand_is_running(supervisor, ERRAND_POST)) {
        if (warden->order.wish == WISH_END)
            errand_hasten(supervisor, ERRAND_POST,
                          was_killed ? AFTER_A_KILL_MS : warden->order.kill_interval_ms);
        supervisor_wait(supervisor, NEVER_MS);
    }
}

/* The job's cgroups have been emptied for good, so its own command gets new ones. */
static bool confine_again(struct supervisor *supervisor)
{
    struct error err;
    if (supervisor_confine(supervisor, &err))
        return true;
    supervisor_note(supervisor, "%s", err.text);
    return false;
}

static int run_afterwards(struct supervisor *supervisor, const struct hook *hook)
{
    /* A script keeps its own time, but passing its output on could stall. */
    int64_t timeout_ms = hook->script ? hook->script->patience_ms + MINUTE_MS
                                      : supervisor->conduct.rules->post_timeout_ms;
    if (hook->confined && !confine_again(supervisor))
        return EXIT_CANNOT_RUN;
    errand_run(supervisor, ERRAND_POST, timeout_ms ? timeout_ms : NEVER_MS, hook);
    if (hook->confined)
        await_own_command(supervisor);
    while (errand_is_running(supervisor, ERRAND_POST))
        supervisor_wait(supervisor, NEVER_MS);
    ending_clear_up(supervisor);
    return supervisor->conduct.errands.exit_codes[ERRAND_POST];
}

/* Returns whether all succeeded. */
static bool run_all_afterwards(struct supervisor *supervisor, struct hooks hooks)
{
    bool succeeded = true;
    EACH (hook, hooks.items, hooks.count) {
        hook->variables = outcome_variables(supervisor);
        int exit_code = run_afterwards(supervisor, hook);
        confine_remove(&supervisor->confinement);
        if (exit_code)
            supervisor_note(supervisor, "%s exited with code %d", hook->name, exit_code);
        succeeded &= !exit_code;
    }
    return succeeded;
}

void epilogues_run(struct supervisor *supervisor)
{
    struct hooks hooks = {0};
    if (supervisor->warden.started)
        add_scripts(supervisor, &hooks, &supervisor->status);
    supervisor->job.has_written |= supervisor->status.start_ms != 0;
    run_all_afterwards(supervisor, hooks);
}

void aftermath_run(struct supervisor *supervisor)
{
    struct hooks hooks =
        supervisor->warden.started ? list_aftermath(supervisor) : (struct hooks){0};
    if (!hooks.count)
        return;
    supervisor->status.aftermath = PB__STATUS__AFTERMATH__SUCCEEDED;
    if (!run_all_afterwards(supervisor, hooks))
        supervisor->status.aftermath = PB__STATUS__AFTERMATH__FAILED;
}
