/* checkpoints.c - when a job is checkpointed, and what becomes of it afterwards. */
#include "base/os/clock.h"
#include "lsf/runtime/words.h"
#include "node/conduct/conduct.h"

enum {
    ASK_AGAIN_MS = 60000
};

static const Pb__Checkpoint plain = PB__CHECKPOINT__INIT;

static bool is_checkpointable(const struct supervisor *supervisor)
{
    return *supervisor->conduct.rules->usual->checkpoint_directory;
}

static void schedule_next(struct supervisor *supervisor)
{
    int64_t period_ms = supervisor->conduct.rules->usual->checkpoint_period_ms;
    supervisor->conduct.checkpointing.due_run_ms =
        period_ms ? supervisor->warden.run_ms + period_ms : NEVER_MS;
}

static void end_as_asked(struct supervisor *supervisor, const Pb__Checkpoint *request,
                         enum ending ending)
{
    struct warden *warden = &supervisor->warden;
    if (warden->order.wish == WISH_END || (warden->next_kill_signal && !warden->tidying))
        return;
    warden_take_order(warden,
                      (struct warden_order){WISH_END, ending,
                                            .kill_interval_ms = warden->order.kill_interval_ms});
    /* The site's program may have killed it already. */
    warden->ending = ending;
    if (!request->migrates)
        return;
    Pb__Sequel *sequel = MESSAGE_NEW(&supervisor->arena, sequel);
    sequel->kind = PB__SEQUEL__KIND__MOVE;
    sequel->avoids_host = true;
    sequel->hosts = request->hosts;
    sequel->n_hosts = request->n_hosts;
    sequel->why = field_text("it is being migrated");
    supervisor->status.sequel = sequel;
}

static void take(struct supervisor *supervisor, const Pb__Checkpoint *request)
{
    struct strings variables = controls_variables(supervisor);
    signals_thaw(supervisor);
    pid_t child = errand_fork(supervisor, ERRAND_CHECKPOINT, NEVER_MS, false);
    if (child == 0)
        owner_checkpoint(&supervisor->job, &supervisor->status, request, variables);
    if (child > 0)
        supervisor->conduct.checkpointing.current = request;
    schedule_next(supervisor);
}

void checkpoints_take_now(struct supervisor *supervisor)
{
    if (!supervisor->conduct.checkpointing.current)
        take(supervisor, &plain);
}

void checkpoints_note_exit(struct supervisor *supervisor, int exit_code)
{
    const Pb__Checkpoint *request = supervisor->conduct.checkpointing.current;
    supervisor->conduct.checkpointing.current = NULL;
    supervisor->warden.stirring = true;
    schedule_next(supervisor);
    if (exit_code) {
        supervisor_note(supervisor, "a checkpoint failed: echkpnt exited with code %d", exit_code);
        contact_report(supervisor);
    } else if (request->kills || request->migrates) {
        end_as_asked(supervisor, request, ENDING_CHECKPOINT);
    }
}

void checkpoints_take_request(struct supervisor *supervisor, const Pb__Checkpoint *request)
{
    struct arena *arena = &supervisor->arena;
    const Pb__Checkpoint **asked = &supervisor->conduct.checkpointing.asked;
    if (request->period_ms) {
        supervisor->conduct.rules->usual->checkpoint_period_ms = request->period_ms - 1;
        supervisor->conduct.remarks.in_force = lsf_rules_in_force(arena, supervisor->conduct.rules);
        schedule_next(supervisor);
    }
    bool only_stops_period = request->period_ms == 1 && !request->kills;
    /* One that is to end the job serves for a plain one too. */
    if (!only_stops_period && (!*asked || request->kills || request->migrates))
        *asked = message_copy(arena, &request->base);
}

/* A host is not told why a job is suspended, and only the scheduler's suspensions count. So it asks
 * as the owner would, on that condition. */
static void ask_to_migrate(struct supervisor *supervisor)
{
    struct arena *arena = &supervisor->arena;
    const struct lsf_job *job = &supervisor->job.lsf;
    const char *command = arena_printf(arena, "exec %s/bmig -suspended '%s'",
                                       text_shell_quote(arena, job->program_directory),
                                       lsf_element_id(arena, job->launch->job->id, job->index));
    errand_run(supervisor, ERRAND_MIGRATE, ASK_AGAIN_MS,
               &(struct hook){"bmig", command, HOOK_OWNER});
}

static int64_t review_migration(struct supervisor *supervisor)
{
    int64_t *at_ms = &supervisor->conduct.checkpointing.migrate_at_ms;
    int64_t threshold_ms = supervisor->conduct.rules->usual->migration_ms;
    bool movable = is_checkpointable(supervisor) || supervisor->job.lsf.launch->job->rerunnable;
    if (!threshold_ms || !movable || supervisor->warden.order.wish == WISH_RUN) {
        *at_ms = 0;
        return NEVER_MS;
    }
    int64_t now_ms = clock_steady_ms();
    if (!*at_ms)
        *at_ms = now_ms + threshold_ms - 1;
    if (now_ms >= *at_ms) {
        *at_ms = now_ms + MAX(threshold_ms, ASK_AGAIN_MS);
        if (!errand_is_running(supervisor, ERRAND_MIGRATE))
            ask_to_migrate(supervisor);
    }
    return *at_ms;
}

static int64_t review_period(struct supervisor *supervisor)
{
    int64_t *due_run_ms = &supervisor->conduct.checkpointing.due_run_ms;
    if (!*due_run_ms)
        *due_run_ms = supervisor->conduct.rules->usual->checkpoint_delay_ms;
    if (!*due_run_ms)
        schedule_next(supervisor);
    if (!is_checkpointable(supervisor) || *due_run_ms == NEVER_MS)
        return NEVER_MS;
    if (supervisor->warden.run_ms < *due_run_ms)
        return clock_steady_ms() + *due_run_ms - supervisor->warden.run_ms;
    take(supervisor, &plain);
    return NEVER_MS;
}

int64_t checkpoints_review(struct supervisor *supervisor)
{
    const struct warden *warden = &supervisor->warden;
    const Pb__Checkpoint *asked = supervisor->conduct.checkpointing.asked;
    if (warden->acting || warden->leader_gone || warden_is_ending(warden))
        return NEVER_MS;
    supervisor->conduct.checkpointing.asked = NULL;
    if (asked && is_checkpointable(supervisor))
        take(supervisor, asked);
    else if (asked && asked->migrates)
        end_as_asked(supervisor, asked, ENDING_OWNER_REQUEUED);
    if (asked)
        return 0;
    int64_t migrate_at_ms = review_migration(supervisor);
    return warden_lets_run(warden) ? review_period(supervisor) : migrate_at_ms;
}
