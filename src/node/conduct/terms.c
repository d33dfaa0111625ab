/* terms.c - the limits that a supervisor holds its job to, as launched and as revised. */
#include "base/os/clock.h"
#include "node/conduct/conduct.h"
#include "node/confine/frequency.h"

static void tell_warden(struct supervisor *supervisor)
{
    const Pb__Launch *launch = supervisor->job.lsf.launch;
    const Pb__JobRecord *record = launch->job;
    const Pb__Conduct *conduct = supervisor->conduct.rules->usual;
    struct warden *warden = &supervisor->warden;
    warden->memory_limit_bytes = launch->enforce_memory_limit ? record->memory_limit_bytes : 0;
    supervisor->conduct.remarks.in_force =
        lsf_rules_in_force(&supervisor->arena, supervisor->conduct.rules);
    if (supervisor->conduct.remarks.in_force)
        supervisor->status.remarks = &supervisor->conduct.remarks;
    if (warden->order.wish != WISH_END) {
        warden->kill_delay_ms = supervisor->job.manner->kill_delay_ms(record->spec);
        warden->is_curt = warden->kill_delay_ms > 0;
    }
    if (supervisor->hosts_only_tasks)
        return;
    int64_t left_ms = MIN(MAX(record->spec->deadline_ms, 0), AMOUNT_MAX) - clock_wall_ms();
    warden->run_limit_ms = record->run_limit_ms;
    warden->deadline_ms = record->spec->deadline_ms ? MAX(clock_steady_ms() + left_ms, 1) : 0;
    warden->warning_signal = conduct->warning_signal;
    warden->warning_ms = conduct->warning_ms;
}

void terms_take(struct supervisor *supervisor, Pb__Launch *launch)
{
    Pb__Rules *rules = lsf_rules_for(&supervisor->arena, launch);
    launch->enforce_memory_limit |= rules->usual->insists_on_memory_limit;
    if (rules->has_nice)
        launch->nice = (int32_t)rules->nice;
    supervisor->job.manner->adapt(launch, rules);
    supervisor->conduct.rules = rules;
    supervisor->conduct.remarks = (Pb__Remarks)PB__REMARKS__INIT;
    supervisor->job.lsf.rules = rules;
    tell_warden(supervisor);
}

/* What the job's processes were given at their start stays as it is, and so do the site's commands
 * after the job, which undo what those before it did. */
static void revise_conduct(Pb__Conduct *conduct, const Pb__Conduct *revised)
{
    conduct->cpu_limit_ms = revised->cpu_limit_ms;
    conduct->swap_limit_bytes = revised->swap_limit_bytes;
    conduct->process_limit = revised->process_limit;
    conduct->thread_limit = revised->thread_limit;
    conduct->warning_signal = revised->warning_signal;
    conduct->warning_ms = revised->warning_ms;
    conduct->requeue_codes = revised->requeue_codes;
    conduct->migration_ms = revised->migration_ms;
    conduct->mail_to = revised->mail_to;
    conduct->mails_end = revised->mails_end;
    conduct->mails_failure = revised->mails_failure;
}

/* Docker limits each container alone, so their sum is still for the warden. */
void terms_leave_memory_to_kernel(struct supervisor *supervisor)
{
    if (confine_limits_memory(&supervisor->confinement) && !docker_is_used(&supervisor->job))
        supervisor->warden.memory_limit_bytes = 0;
}

static bool is_raised(int64_t limit, int64_t revised)
{
    return limit && (!revised || revised > limit);
}

static void note_dockers_limits(struct supervisor *supervisor, const Pb__JobRecord *record,
                                const Pb__Conduct *revised)
{
    const Pb__Conduct *limits = supervisor->conduct.rules->usual;
    if (docked_is_so(supervisor) &&
        (is_raised(docker_memory_limit(&supervisor->job), record->memory_limit_bytes) ||
         is_raised(limits->cpu_limit_ms, revised->cpu_limit_ms) ||
         is_raised(limits->thread_limit, revised->thread_limit)))
        supervisor_note(supervisor,
                        "a limit cannot be raised in a container that Docker has begun");
}

void terms_revise(struct supervisor *supervisor, const Pb__Launch *launch)
{
    struct arena *arena = &supervisor->arena;
    Pb__Launch *present = (Pb__Launch *)supervisor->job.lsf.launch;
    if (!launch->job || !launch->job->spec || launch->job->revision <= present->job->revision)
        return;
    Pb__Launch terms = *launch;
    terms.script = (ProtobufCBinaryData){0};
    terms.environment = (ProtobufCBinaryData){0};
    const Pb__Launch *revised = message_copy(arena, &terms.base);
    INVARIANT(revised);
    /* Errors that have been kept apart would otherwise never be delivered. */
    if (!revised->job->spec->errors)
        revised->job->spec->errors = present->job->spec->errors;
    revised->job->owner = present->job->owner;
    /* Its manner was chosen for good. */
    if (!revised->job->spec->pbs)
        revised->job->spec->pbs = present->job->spec->pbs;
    const Pb__Conduct *conduct = lsf_rules_for(arena, revised)->usual;
    note_dockers_limits(supervisor, revised->job, conduct);
    present->job = revised->job;
    revise_conduct(supervisor->conduct.rules->usual, conduct);
    tell_warden(supervisor);
    confine_change_memory_limit(&supervisor->confinement, supervisor->warden.memory_limit_bytes);
    terms_leave_memory_to_kernel(supervisor);
    if (supervisor->sample_at_ms != NEVER_MS)
        supervisor->sample_at_ms = 0;
    contact_report(supervisor);
}

void terms_check(struct supervisor *supervisor)
{
    const Pb__Conduct *limits = supervisor->conduct.rules->usual;
    const Pb__Usage *usage = &supervisor->meter.usage;
    const struct {
        int64_t limit;
        int64_t used;
        enum ending ending;
    } gauges[] = {
        {limits->cpu_limit_ms, usage->cpu_ms, ENDING_CPU_LIMIT},
        {limits->swap_limit_bytes, usage->virtual_bytes, ENDING_SWAP_LIMIT},
        {limits->process_limit, (int64_t)supervisor->family.members.count, ENDING_PROCESS_LIMIT},
        {limits->thread_limit, usage->threads, ENDING_THREAD_LIMIT},
    };
    EACH (gauge, gauges, ARRAY_LEN(gauges))
        if (gauge->limit && gauge->used > gauge->limit && !supervisor->warden.exceeded)
            supervisor->warden.exceeded = gauge->ending;
}

bool terms_need_watching(const struct supervisor *supervisor)
{
    const Pb__Conduct *limits = supervisor->conduct.rules->usual;
    /* What a container has used is lost when it ends, back to the last sample. */
    return docked_is_so(supervisor) || supervisor->warden.memory_limit_bytes ||
           limits->cpu_limit_ms || limits->swap_limit_bytes || limits->process_limit ||
           limits->thread_limit;
}

/* The job is worth running at any speed, so a failure is only noted. */
void terms_set_frequency(struct supervisor *supervisor)
{
    int64_t khz = supervisor->conduct.rules->usual->frequency_khz;
    struct error err;
    if (khz && !supervisor->job.lsf.launch->request->exclusive)
        supervisor_note(supervisor, "the CPU frequency is set only for an exclusive job");
    else if (khz && !frequency_set(khz, supervisor_file(supervisor, SPOOL_FREQUENCY_LIST), &err))
        supervisor_note(supervisor, "the CPU frequency was not set: %s", err.text);
}

void terms_restore_frequency(struct supervisor *supervisor)
{
    if (supervisor->conduct.rules && supervisor->conduct.rules->usual->frequency_khz)
        frequency_restore(supervisor_file(supervisor, SPOOL_FREQUENCY_LIST));
}
