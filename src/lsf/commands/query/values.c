/* values.c - the value of each field of `bjobs -o`. */
#include "base/units.h"
#include "client/signals.h"
#include "lsf/commands/query/fields.h"
#include "lsf/commands/query/levels.h"
#include "lsf/commands/query/reasons.h"
#include "lsf/runtime/words.h"
#include "model/forwarding.h"
#include "model/resource.h"
#include "wire/explain.h"

enum {
    NEEDS_RECORD,
    NEEDS_LITTLE, /* A brief listing has it. */
    NEEDS_REASONS,
    NEEDS_EVENTS,
    NEEDS_PROSPECTS,
};

const char *lsf_home_relative(const struct row *row, const char *directory)
{
    const char *home = row->job->owner->home;
    size_t length = strlen(home);
    if (length < 2 || !text_starts(directory, home) ||
        (directory[length] && directory[length] != '/'))
        return directory;
    return arena_printf(row->arena, "$HOME%s", directory + length);
}

const char *row_pids_text(const struct row *row)
{
    struct strings all = {0};
    if (!state_in(row->state, STATES_STARTED) || !row->status->pid)
        return NULL;
    MESSAGE_EACH (pid, row->usage, pids)
        strings_add(row->arena, &all, arena_printf(row->arena, "%d", *pid));
    return all.count ? strings_join(row->arena, all, ",")
                     : arena_printf(row->arena, "%d", row->status->pid);
}

static const struct job_style *style(const struct cell *cell)
{
    return cell->format->context;
}

static const char *number(const struct cell *cell, int64_t value)
{
    return arena_printf(cell->arena, "%ld", value);
}

static const char *nonzero(const struct cell *cell, int64_t value)
{
    return value ? number(cell, value) : NULL;
}

static const char *moment(const struct cell *cell, int64_t time_ms)
{
    return time_ms ? units_format_time(cell->arena, LSF_TIME_SHORT, time_ms) : NULL;
}

static const char *size(const struct cell *cell, int64_t bytes)
{
    return bytes ? lsf_bytes_text(cell->arena, bytes, cell->column->unit) : NULL;
}

/* `layout` takes the whole seconds. */
static const char *seconds(const struct cell *cell, const char *layout, int64_t duration_ms)
{
    return style(cell)->hms ? lsf_hms_text(cell->arena, duration_ms)
                            : arena_printf(cell->arena, layout, duration_ms / SECOND_MS);
}

static const char *minutes(const struct cell *cell, int64_t duration_ms)
{
    if (duration_ms <= 0)
        return NULL;
    return style(cell)->hms ? lsf_hms_text(cell->arena, duration_ms)
                            : usage_limit_text(cell->arena, LIMIT_RUN, duration_ms, 0);
}

static const char *time_allowed(const struct cell *cell, int64_t limit_ms, int64_t used_ms)
{
    return limit_ms ? seconds(cell, "%ld", limit_ms - used_ms) : NULL;
}

static const char *words(const struct cell *cell, char **items, size_t count)
{
    return strings_join(cell->arena, (struct strings){items, count}, " ");
}

static const char *path(const Pb__Redirection *redirection)
{
    return redirection ? redirection->path : NULL;
}

/* For the fields whose value is one expression, of `cell` and its `row`. */
#define VALUE(name, expression)                                                                    \
    static const char *name(const struct cell *cell)                                               \
    {                                                                                              \
        const struct row *row = cell->item;                                                        \
        return expression;                                                                         \
    }

/* clang-format off */
VALUE(id, number(cell, (int64_t)row->job->id))
VALUE(element_index, number(cell, row->index))
VALUE(state, row_state_name(row))
VALUE(user, row->job->owner->user)
VALUE(queue, row->job->queue)
VALUE(job_name, lsf_job_name(row->arena, row->spec, row->index))
VALUE(project, row->spec->project)
VALUE(user_group, row->spec->user_group)
VALUE(application, row->spec->application)
VALUE(service_class, row->spec->service_class)
VALUE(priority, nonzero(cell, row->job->priority))
VALUE(exclusive, row->spec->request->exclusive ? "Y" : NULL)
VALUE(leader, nonzero(cell, (int64_t)row->spec->leader))
VALUE(dependency, row->spec->dependency ? row->spec->dependency->text : NULL)
VALUE(command, row->spec->command)
VALUE(input_file, row->spec->input)
VALUE(output_file, path(row->spec->output))
VALUE(error_file, path(row->spec->errors))
VALUE(submit_directory, lsf_home_relative(row, row->spec->submit_directory))
VALUE(home, row->element->start_ms ? row->job->owner->home : NULL)
VALUE(directory, row->status->directory)
VALUE(exit_reason, row->state == STATE_FAILED ? lsf_ending_text(row->element->ending) : NULL)
VALUE(from_host, row->job->submit_host)
VALUE(forward_cluster, row->element->trip ? destination_cluster(row->element->trip->destination) : NULL)
VALUE(forward_time, moment(cell, row->element->trip ? row->element->trip->forwarded_ms : 0))
VALUE(remote_job, nonzero(cell, row->element->trip ? (int64_t)row->element->trip->job : 0))
VALUE(source_cluster, row->job->origin ? row->job->origin->cluster : NULL)
VALUE(source_job, nonzero(cell, row->job->origin ? (int64_t)row->job->origin->job : 0))
VALUE(first_host, row->element->n_holdings ? row->element->holdings[0]->host : NULL)
VALUE(exec_host, lsf_join_hosts(row->arena, row_hosts(row), ":", style(cell)->short_host_list))
VALUE(host_count, nonzero(cell, (int64_t)row_hosts(row).count))
VALUE(slots, nonzero(cell, row_hosts(row).total))
VALUE(min_tasks, number(cell, lsf_task_range(row->spec->request).least))
VALUE(max_tasks, number(cell, lsf_task_range(row->spec->request).most))
VALUE(submit_time, moment(cell, row->job->submit_ms))
VALUE(start_time, moment(cell, row->element->dispatch_ms))
VALUE(memory, size(cell, row->usage->memory_bytes))
VALUE(max_memory, size(cell, row->usage->max_memory_bytes))
VALUE(mean_memory, size(cell, row->usage->mean_memory_bytes))
VALUE(swap, size(cell, row->usage->virtual_bytes))
VALUE(threads, nonzero(cell, row->usage->threads))
VALUE(combined, lsf_requirement_text(row->arena, row_request(row)))
VALUE(effective, row_effective_requirement(row))
VALUE(description, row->spec->description)
VALUE(job_group, row->spec->job_group)
VALUE(reservation, row->spec->reservation)
VALUE(licence_project, row->spec->licence_project)
VALUE(pre_command, row_conduct(row)->pre_command)
VALUE(post_command, row_conduct(row)->post_command)
VALUE(output_directory, row_conduct(row)->output_directory)
VALUE(filters, words(cell, row->spec->filters, row->spec->n_filters))
VALUE(interactive, row->spec->console ? "Y" : NULL)
VALUE(share_path,
      *row->view->share_path ? arena_printf(cell->arena, "/%s", row->view->share_path) : NULL)
VALUE(pids, row_pids_text(row))
VALUE(gpus, nonzero(cell, lsf_amount_held(row->element->holdings, row->element->n_holdings,
                                          RESOURCE_NAME(RESOURCE_GPUS))))
VALUE(begin_time, moment(cell, row->spec->begin_ms))
VALUE(deadline, moment(cell, row->spec->deadline_ms))
VALUE(time_left, row_time_left(row, style(cell)))
VALUE(finish_time, row_finish_time(row, style(cell)))
VALUE(completeness, row_completeness(row, style(cell)))
VALUE(run_time, seconds(cell, "%ld second(s)", row_run_ms(row, style(cell)->now_ms)))
VALUE(pending_time, seconds(cell, "%ld", row_waited_ms(row, style(cell)->now_ms)))
VALUE(run_limit, minutes(cell, row->job->run_limit_ms))
VALUE(estimate, time_allowed(cell, row->spec->estimate_ms, 0))
VALUE(own_wait_limit, time_allowed(cell, row->spec->wait_limit_ms, 0))
VALUE(own_eligible_limit, time_allowed(cell, row->spec->eligible_wait_limit_ms, 0))
VALUE(effective_wait_limit, time_allowed(cell, row->job->wait_limit_ms, 0))
VALUE(effective_eligible_limit, time_allowed(cell, row->job->eligible_wait_limit_ms, 0))
VALUE(warning_action, row_terms(row)->warning_signal
                          ? signal_name(cell->arena, row_terms(row)->warning_signal) : NULL)
VALUE(warning_time, nonzero(cell, row_terms(row)->warning_ms / MINUTE_MS))
VALUE(exceptions, strings_join(cell->arena, row_exceptions(row), " "))
VALUE(full_id, row_id(row))
VALUE(asked_hosts, strings_join(cell->arena, row_asked_hosts(row), ":"))
VALUE(dies_orphaned, row->spec->dies_orphaned ? "Y" : NULL)
VALUE(gpu_list, row_gpus_text(row))
VALUE(cpu_efficiency, row_cpu_efficiency(row))
VALUE(memory_efficiency, row_memory_efficiency(row))
/* clang-format on */

static const char *exit_code(const struct cell *cell)
{
    const struct row *row = cell->item;
    bool has_one = row->state == STATE_FAILED && row->element->exit_code != NO_EXIT_CODE;
    return has_one ? number(cell, row->element->exit_code) : NULL;
}

static const char *pending_reason(const struct cell *cell)
{
    const struct row *row = cell->item;
    if (!state_in(row->state, STATES_WAITING))
        return NULL;
    return text_trim(lsf_reasons_text(row->arena, row->span, "", " "));
}

static const char *pending_state(const struct cell *cell)
{
    const struct row *row = cell->item;
    if (!state_in(row->state, STATES_WAITING))
        return "NOTPEND";
    return row_is_eligible(row) ? "EPEND" : "IPEND";
}

/* Its field's `which` has a bit for each kind of event. */
static const char *last_comment(const struct cell *cell)
{
    const Pb__Event *last = NULL;
    struct row_events events = row_events(cell->item);
    EACH (event, events.items, events.count)
        if ((uint64_t)cell->column->field->which & UINT64_C(1) << (*event)->kind)
            last = *event;
    return last ? last->comment : NULL;
}

static const char *cpu_used(const struct cell *cell)
{
    const struct row *row = cell->item;
    if (!row->element->start_ms)
        return NULL;
    if (style(cell)->hms)
        return lsf_hms_text(cell->arena, row->usage->cpu_ms);
    return arena_printf(cell->arena, "%.1f second(s)", (double)row->usage->cpu_ms / SECOND_MS);
}

static const char *idle_factor(const struct cell *cell)
{
    const struct row *row = cell->item;
    int64_t ran_ms = row_run_ms(row, row->usage->measured_ms);
    return ran_ms ? arena_printf(cell->arena, "%.2f", (double)row->usage->cpu_ms / (double)ran_ms)
                  : NULL;
}

static const char *wait_left(const struct cell *cell)
{
    const struct row *row = cell->item;
    if (!state_in(row->state, STATES_WAITING))
        return NULL;
    return time_allowed(cell, row->job->wait_limit_ms, row_waited_ms(row, style(cell)->now_ms));
}

static const char *expected_start(const struct cell *cell)
{
    const struct row *row = cell->item;
    int64_t start_ms = row->view->expected_start_ms;
    bool known = row->state == STATE_PENDING && explain_time_is_known(start_ms);
    return known ? moment(cell, start_ms) : NULL;
}

static const char *limit(const struct cell *cell)
{
    enum usage_limit which = cell->column->field->which;
    return usage_limit_text(cell->arena, which, row_limit(cell->item, which), cell->column->unit);
}

/* Clients ask for the fields without a value too. They are for what Sluice does not have. */
static const struct field fields[] = {
    {"JOBID", "id", 7, id, .is_never_cut = true, .needs = NEEDS_LITTLE},
    {"JOBINDEX", NULL, 8, element_index, .is_never_cut = true, .needs = NEEDS_LITTLE},
    {"STAT", NULL, 5, state, .needs = NEEDS_LITTLE},
    {"USER", NULL, 7, user, .needs = NEEDS_LITTLE},
    {"USER_GROUP", "ugroup", 15, user_group},
    {"QUEUE", NULL, 10, queue, .needs = NEEDS_LITTLE},
    {"JOB_NAME", "name", 10, job_name, .keeps_tail = true, .needs = NEEDS_LITTLE},
    {"JOB_DESCRIPTION", "description", 17, description},
    {"PROJ_NAME", "proj project", 11, project},
    {"APPLICATION", "app", 13, application},
    {"SERVICE_CLASS", "sla", 13, service_class},
    {"JOB_GROUP", "group", 10, job_group},
    {"JOB_PRIORITY", "priority", 12, priority},
    {"DEPENDENCY", NULL, 15, dependency},
    {"COMMAND", "cmd", 15, command},
    {"PRE_EXEC_COMMAND", "pre_cmd", 16, pre_command},
    {"POST_EXEC_COMMAND", "post_cmd", 17, post_command},
    {"RESIZE_NOTIFICATION_COMMAND", "resize_cmd", 27},
    {"PIDS", NULL, 20, pids},
    {"EXIT_CODE", NULL, 10, exit_code, .needs = NEEDS_LITTLE},
    {"EXIT_REASON", NULL, 50, exit_reason, .needs = NEEDS_LITTLE},
    {"PEND_REASON", NULL, 11, pending_reason, .needs = NEEDS_REASONS},
    {"KILL_REASON", NULL, 50, last_comment, 1 << EVENT_KILLED, .needs = NEEDS_EVENTS},
    {"SUSPEND_REASON", NULL, 50, last_comment, 1 << EVENT_HELD | 1 << EVENT_STOPPED,
     .needs = NEEDS_EVENTS},
    {"FROM_HOST", NULL, 11, from_host, .needs = NEEDS_LITTLE},
    {"FIRST_HOST", NULL, 11, first_host, .needs = NEEDS_LITTLE},
    {"EXEC_HOST", NULL, 11, exec_host, .needs = NEEDS_LITTLE},
    {"NEXEC_HOST", NULL, 10, host_count},
    {"SLOTS", NULL, 5, slots},
    {"ALLOC_SLOT", NULL, 20, exec_host},
    {"NALLOC_SLOT", NULL, 11, slots},
    {"NREQ_SLOT", NULL, 10, min_tasks},
    {"MIN_REQ_PROC", NULL, 12, min_tasks},
    {"MAX_REQ_PROC", NULL, 12, max_tasks},
    {"SUBMIT_TIME", NULL, 15, submit_time, .needs = NEEDS_LITTLE},
    {"START_TIME", NULL, 15, start_time, .needs = NEEDS_LITTLE},
    {"ESTIMATED_START_TIME", "estart_time", 20, expected_start, .needs = NEEDS_PROSPECTS},
    {"SPECIFIED_START_TIME", "sstart_time", 20, begin_time},
    {"SPECIFIED_TERMINATE_TIME", "sterminate_time", 24, deadline},
    {"TIME_LEFT", NULL, 11, time_left},
    {"FINISH_TIME", NULL, 16, finish_time},
    {"%COMPLETE", NULL, 11, completeness},
    {"WARNING_ACTION", "warn_act", 15, warning_action},
    {"ACTION_WARNING_TIME", "warn_time", 19, warning_time},
    {"PEND_TIME", NULL, 12, pending_time},
    {"CPU_USED", NULL, 10, cpu_used},
    {"RUN_TIME", NULL, 15, run_time},
    {"IDLE_FACTOR", NULL, 11, idle_factor},
    {"EXCEPTION_STATUS", "except_stat", 16, exceptions},
    {"MEM", NULL, 10, memory},
    {"MAX_MEM", NULL, 10, max_memory},
    {"AVG_MEM", NULL, 10, mean_memory},
    {"MEMLIMIT", NULL, 10, limit, LIMIT_MEMORY},
    {"SWAP", NULL, 10, swap},
    {"SWAPLIMIT", NULL, 10, limit, LIMIT_SWAP},
    {"NTHREADS", NULL, 10, threads},
    {"EFFECTIVE_RESREQ", "eresreq", 17, effective},
    {"COMBINED_RESREQ", "cresreq", 20, combined},
    {"NETWORK_REQ", NULL, 15},
    {"FILELIMIT", NULL, 10, limit, LIMIT_FILE},
    {"CORELIMIT", NULL, 10, limit, LIMIT_CORE},
    {"STACKLIMIT", NULL, 10, limit, LIMIT_STACK},
    {"PROCESSLIMIT", NULL, 12, limit, LIMIT_PROCESSES},
    {"RUNTIMELIMIT", NULL, 12, run_limit},
    {"INPUT_FILE", NULL, 10, input_file},
    {"OUTPUT_FILE", NULL, 11, output_file},
    {"ERROR_FILE", NULL, 10, error_file},
    {"OUTPUT_DIR", NULL, 15, output_directory},
    {"SUB_CWD", NULL, 10, submit_directory},
    {"EXEC_HOME", NULL, 10, home},
    {"EXEC_CWD", NULL, 10, directory},
    {"FORWARD_CLUSTER", "fwd_cluster", 15, forward_cluster},
    {"FORWARD_TIME", "fwd_time", 15, forward_time},
    {"DSTCLUSTER", NULL, 15, forward_cluster},
    {"DSTJOBID", NULL, 10, remote_job, .is_never_cut = true},
    {"SRCCLUSTER", NULL, 15, source_cluster},
    {"SRCJOBID", NULL, 10, source_job, .is_never_cut = true},
    {"CHARGED_SAAP", "saap", 50, share_path},
    {"INTERACTIVE", NULL, 11, interactive},
    {"EXCLUSIVE", NULL, 9, exclusive},
    {"ESUB", NULL, 20, filters},
    {"ESTIMATED_RUN_TIME", "ertime", 20, estimate},
    {"JOINED_JOB", "join", 10, leader, .is_never_cut = true},
    {"RSVID", NULL, 40, reservation},
    {"LICPROJECT", NULL, 20, licence_project},
    {"GPU_NUM", "gnum", 10, gpus},
    {"PLIMIT", NULL, 10, own_wait_limit},
    {"EPLIMIT", NULL, 10, own_eligible_limit},
    {"EFFECTIVE_PLIMIT", NULL, 18, effective_wait_limit},
    {"EFFECTIVE_EPLIMIT", NULL, 19, effective_eligible_limit},
    {"PLIMIT_REMAIN", NULL, 15, wait_left},
    {"PENDSTATE", NULL, 9, pending_state, .needs = NEEDS_REASONS},
    {"RESUME_REASON", NULL, 50, last_comment, 1 << EVENT_RELEASED | 1 << EVENT_CONTINUED,
     .needs = NEEDS_EVENTS},
    {"ASK_HOSTS", NULL, 30, asked_hosts},
    {"LONGJOBID", NULL, 10, full_id, .is_never_cut = true, .needs = NEEDS_LITTLE},
    {"IMMEDIATE_ORPHAN_TERM", NULL, 21, dies_orphaned},
    {"PLAN_START_TIME", NULL, 20, expected_start, .needs = NEEDS_PROSPECTS},
    {"GPU_ALLOC", "galloc", 30, gpu_list},
    {"AVERAGE_CPU_EFFICIENCY", NULL, 10, cpu_efficiency},
    {"MEM_EFFICIENCY", NULL, 10, memory_efficiency},
    {"CPU_PEAK", NULL, 10},
    {"CPU_PEAK_EFFICIENCY", "cpu_efficiency", 10},
    {"CPU_PEAK_REACHED_DURATION", NULL, 10},
    {"RU_UTIME", NULL, 12},
    {"RU_STIME", NULL, 12},
    {"HRUSAGE", NULL, 50},
    {"EPENDTIME", NULL, 12},
    {"IPENDTIME", NULL, 12},
    {"EPLIMIT_REMAIN", NULL, 16},
    {"ESTIMATED_SIM_START_TIME", "esstart_time", 24},
    {"KILL_ISSUE_HOST", NULL, 50},
    {"SUSPEND_ISSUE_HOST", NULL, 50},
    {"RESUME_ISSUE_HOST", NULL, 50},
    {"GPU_MODE", "gmode", 20},
    {"J_EXCLUSIVE", "j_excl", 15},
    {"HOST_FILE", NULL, 10},
    {"APS", NULL, 10},
    {"ENERGY", NULL, 10},
    {"GPFSIO", NULL, 10},
    {"SOURCE_CLUSTER", "srcluster", 15, source_cluster},
};

struct format job_format(const struct job_style *job_style)
{
    return (struct format){fields, ARRAY_LEN(fields), job_style};
}

void job_format_ask_for(const struct format *format, Pb__List *list)
{
    EACH (column, format->columns, format->column_count) {
        list->brief &= column->field->needs == NEEDS_LITTLE;
        list->with_reasons |= column->field->needs == NEEDS_REASONS;
        list->with_events |= column->field->needs == NEEDS_EVENTS;
        list->with_prospects |= column->field->needs == NEEDS_PROSPECTS;
    }
}
