/* sentences.c - a job's heading, submission, start and end, as LSF's long forms word them. */
#include "base/units.h"
#include "client/signals.h"
#include "lsf/commands/query/details.h"
#include "lsf/commands/query/fields.h"
#include "lsf/runtime/words.h"
#include "lsf/syntax/placing.h"
#include "wire/convert.h"

void timeline_add(struct timeline *timeline, int64_t time_ms, const char *format, ...)
{
    struct arena *arena = timeline->row->arena;
    va_list arguments;
    va_start(arguments, format);
    struct happening happening = {time_ms, arena_vprintf(arena, format, arguments)};
    va_end(arguments);
    ARENA_PUSH(arena, timeline->items, timeline->count, happening);
}

/* Adds ", Label <value>", unless the value is empty. */
static void add_item(struct buffer *line, const char *label, const char *value)
{
    if (value && *value) {
        buffer_separate(line, ", ");
        buffer_printf(line, "%s <%s>", label, value);
    }
}

static void add_number(struct buffer *line, const char *label, int64_t value)
{
    if (value)
        buffer_printf(line, ", %s <%ld>", label, value);
}

static void add_remark(struct buffer *line, const char *remark, bool holds)
{
    if (holds)
        buffer_printf(line, ", %s", remark);
}

static void add_moment(struct buffer *line, const struct row *row, const char *label,
                       int64_t time_ms)
{
    add_item(line, label, time_ms ? units_format_time(row->arena, LSF_TIME_FULL, time_ms) : NULL);
}

char *details_heading(const struct row *row, bool for_history)
{
    const Pb__JobSpec *spec = row->spec;
    const char *share = row->view->share_path;
    struct buffer line = {0};
    add_item(&line, "Job", row_id(row));
    add_item(&line, "Job Name", *spec->name ? lsf_job_name(row->arena, spec, row->index) : NULL);
    add_item(&line, "User", row->job->owner->user);
    add_item(&line, "Project", spec->project);
    add_item(&line, "User Group", spec->user_group);
    add_item(&line, "Application", spec->application);
    add_item(&line, "Job Group", spec->job_group);
    add_item(&line, "Service Class", spec->service_class);
    add_item(&line, "License Project", spec->licence_project);
    add_item(&line, "Mail", row_conduct(row)->mail_to);
    add_item(&line, "Status", for_history ? NULL : row_state_name(row));
    add_item(&line, "Queue", for_history ? NULL : row->job->queue);
    add_remark(&line, "Interactive mode", spec->console == PB__JOB_SPEC__CONSOLE__PIPES);
    add_remark(&line, "Interactive pseudo-terminal shell mode",
               spec->console == PB__JOB_SPEC__CONSOLE__TERMINAL);
    add_number(&line, "Job Priority", row->job->priority);
    add_item(&line, "Command", spec->command);
    add_item(&line, "Share group charged", *share ? arena_printf(row->arena, "/%s", share) : NULL);
    add_item(&line, "Esub",
             strings_join(row->arena, (struct strings){spec->filters, spec->n_filters}, " "));
    add_item(&line, "Job Description", spec->description);
    return buffer_finish(&line, row->arena);
}

static void add_file(struct buffer *line, const char *label, const Pb__Redirection *file)
{
    if (file)
        buffer_printf(line, ", %s%s <%s>", label, file->overwrite ? " (overwrite)" : "",
                      file->path);
}

const char *details_gpus(struct arena *arena, const Pb__Request *wire)
{
    struct request request;
    if (!wire->gpus || !request_from_wire(arena, wire, &request))
        return "";
    const struct amount *merged = group_amount(request.groups, RESOURCE_NAME(RESOURCE_GPUS));
    if (merged) {
        request.gpus.count = merged->quantity;
        request.gpus.per_task = merged->scope == SCOPE_PER_TASK;
    }
    return text_or(lsf_format_gpus(arena, &request.gpus), "-");
}

static void add_request(struct buffer *line, const struct row *row)
{
    const Pb__JobSpec *spec = row->spec;
    struct task_range tasks = lsf_task_range(spec->request);
    if (tasks.most > tasks.least)
        buffer_printf(line, ", %ld-%ld Task(s)", tasks.least, tasks.most);
    else if (tasks.least > 1)
        buffer_printf(line, ", %ld Task(s)", tasks.least);
    add_remark(line, "Exclusive Execution", spec->request->exclusive);
    /* Parsers take any line with "Job <n>" for the next job's. */
    add_number(line, "Joins job", (int64_t)spec->leader);
    add_item(line, "Requested Resources",
             strings_join(row->arena, (struct strings){spec->request_texts, spec->n_request_texts},
                          " "));
    add_item(line, "Requested GPU", details_gpus(row->arena, spec->request));
    add_item(line, "Dependency Condition", spec->dependency ? spec->dependency->text : NULL);
    add_item(line, "Specified Hosts", strings_join(row->arena, row_asked_hosts(row), ">, <"));
}

static void add_minutes(struct buffer *line, const char *label, int64_t duration_ms)
{
    buffer_printf(line, ", %s %ld min", label, duration_ms / MINUTE_MS);
}

static void add_checkpointing(struct buffer *line, const Pb__Conduct *terms)
{
    add_item(line, "Checkpoint directory", terms->checkpoint_directory);
    if (terms->checkpoint_period_ms)
        add_minutes(line, "Checkpoint period", terms->checkpoint_period_ms);
    if (terms->checkpoint_delay_ms)
        add_minutes(line, "Initial checkpoint period", terms->checkpoint_delay_ms);
    add_item(line, "Checkpoint method", terms->checkpoint_method);
    if (terms->migration_ms)
        add_minutes(line, "Migration threshold", terms->migration_ms);
}

static void add_files(struct buffer *line, const struct row *row)
{
    const Pb__Conduct *conduct = row_conduct(row);
    add_item(line, "Input File", row->spec->input);
    add_item(line, "Input File (Spooled)", conduct->input ? conduct->input->path : NULL);
    add_item(line, "Command File (Spooled)", conduct->program ? conduct->program->path : NULL);
    add_file(line, "Output File", row->spec->output);
    add_file(line, "Error File", row->spec->errors);
    add_item(line, "Output Directory", conduct->output_directory);
    MESSAGE_EACH (each, conduct, transfers) {
        const Pb__Transfer *transfer = *each;
        buffer_printf(line, ", Copy Files \"%s %s%s%s %s\"", transfer->local,
                      transfer->before ? ">" : "", transfer->after ? "<" : "",
                      transfer->appends ? "<" : "", transfer->remote);
    }
}

static void add_conduct(struct buffer *line, const struct row *row)
{
    const Pb__Conduct *conduct = row_conduct(row);
    const Pb__Conduct *terms = row_terms(row);
    add_remark(line, "Notify when job begins", conduct->mails_start);
    add_remark(line, "Notify when job ends", conduct->mails_end);
    add_remark(line, "Notify when job exits", conduct->mails_failure);
    add_remark(line, "Re-runnable", row->job->rerunnable);
    add_remark(line, "ssh X11 forwarding mode", conduct->forwards_display);
    add_remark(line, "User limits", conduct->n_ulimits);
    add_remark(line, "Host-based memory limit", conduct->insists_on_memory_limit);
    add_item(line, "Requeue Exit Values", conduct->requeue_codes);
    add_item(line, "Login Shell", conduct->login_shell);
    add_checkpointing(line, *terms->checkpoint_directory || terms->migration_ms ? terms : conduct);
    add_item(line, "Restarted from", conduct->restart_from);
    add_item(line, "Pre-execute Command", conduct->pre_command);
    add_item(line, "Post-execute Command", conduct->post_command);
    add_item(line, "Warning Action",
             terms->warning_signal ? signal_name(row->arena, terms->warning_signal) : NULL);
    add_number(line, "Action Warning Time", terms->warning_ms / MINUTE_MS);
    if (conduct->frequency_khz)
        buffer_printf(line, ", CPU Frequency <%g GHz>", (double)conduct->frequency_khz / 1e6);
}

void timeline_add_submission(struct timeline *timeline)
{
    const struct row *row = timeline->row;
    struct buffer line = {0};
    add_item(&line, "Submitted from host", row->job->submit_host);
    add_number(&line, "Remote id", row->job->origin ? (int64_t)row->job->origin->job : 0);
    add_item(&line, "to Queue", timeline->for_history ? row->job->queue : NULL);
    add_item(&line, "CWD", lsf_home_relative(row, row->spec->submit_directory));
    add_item(&line, "Specified CWD", row->spec->directory);
    add_files(&line, row);
    add_conduct(&line, row);
    add_moment(&line, row, "Specified Start Time", row->spec->begin_ms);
    add_moment(&line, row, "Specified Termination Time", row->spec->deadline_ms);
    add_item(&line, "Reservation", row->spec->reservation);
    add_remark(&line, "Immediate orphan termination", row->spec->dies_orphaned);
    add_request(&line, row);
    timeline_add(timeline, row->job->submit_ms, "%s;", buffer_finish(&line, row->arena));
}

const char *details_allocation(const struct row *row)
{
    struct host_slots hosts = row_hosts(row);
    const char *list = lsf_join_hosts(row->arena, hosts, "> <", true);
    return arena_printf(row->arena,
                        "%ld Task(s) on Host(s) <%s>, Allocated %ld Slot(s) on Host(s) <%s>",
                        hosts.total, list, hosts.total, list);
}

void timeline_add_start(struct timeline *timeline)
{
    const struct row *row = timeline->row;
    struct buffer line = {0};
    buffer_puts(&line, details_allocation(row));
    add_item(&line, "Execution Home", row->element->start_ms ? row->job->owner->home : NULL);
    add_item(&line, "Execution CWD", row->status->directory);
    timeline_add(timeline, row->element->dispatch_ms, "%s %s;",
                 row->index ? arena_printf(row->arena, "[%u] started", row->index) : "Started",
                 buffer_finish(&line, row->arena));
}

void timeline_add_usage(struct timeline *timeline)
{
    const struct row *row = timeline->row;
    const Pb__Usage *usage = row->usage;
    struct buffer pids = {0};
    MESSAGE_EACH (pid, usage, pids)
        buffer_printf(&pids, " %d", *pid);
    timeline_add(timeline, usage->measured_ms,
                 "Resource usage collected. The CPU time used is %ld seconds. MEM: %s; SWAP: %s; "
                 "NTHREAD: %u; PGID: %d; PIDs:%s;",
                 usage->cpu_ms / SECOND_MS, lsf_bytes_text(row->arena, usage->memory_bytes, 0),
                 lsf_bytes_text(row->arena, usage->virtual_bytes, 0), usage->threads,
                 row->status->pid, buffer_finish(&pids, row->arena));
}

void timeline_add_ending(struct timeline *timeline)
{
    const struct row *row = timeline->row;
    const Pb__Element *element = row->element;
    char stop = timeline->for_history ? ';' : '.';
    const char *result = row->state == STATE_DONE ? "Done successfully" : "Exited";
    if (row->state != STATE_DONE && element->exit_code != NO_EXIT_CODE)
        result = arena_printf(row->arena, "Exited with exit code %d", element->exit_code);
    if (element->start_ms)
        result = arena_printf(row->arena, "%s. The CPU time used is %.1f seconds", result,
                              (double)row->usage->cpu_ms / SECOND_MS);
    timeline_add(timeline, element->end_ms, "%s%c", result, stop);
    const char *reason = lsf_ending_text(element->ending);
    if (row->state != STATE_DONE)
        timeline_add(timeline, element->end_ms, "Completed <exit>%s%s%c", reason ? "; " : "",
                     text_or(reason, ""), stop);
    if (row->status->aftermath)
        timeline_add(timeline, element->end_ms, "Post job process %s%c",
                     row->status->aftermath == PB__STATUS__AFTERMATH__SUCCEEDED
                         ? "done successfully"
                         : "failed",
                     stop);
}
