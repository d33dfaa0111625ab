#include "torque/commands/query/job_sheet.h"

#include "base/buffer.h"
#include "base/units.h"
#include "model/reason.h"
#include "model/resource.h"
#include "torque/accounting/record.h"
#include "torque/commands/query/sheet.h"
#include "torque/syntax/values.h"
#include "torque/words.h"
#include "wire/explain.h"

struct filling {
    const struct row *row;
    const struct job_sheet_style *style;
    const Pb__PbsTerms *terms; /* Never NULL. */
    struct row_events events;
    struct pairs sheet;
};

struct pairs job_resources(const struct row *row)
{
    struct pairs resources = pbs_resources_asked(row->arena, row->job);
    return row->spec->pbs
               ? resources
               : pairs_with(row->arena, resources, "procs", pairs_get(resources, "procct"));
}

const char *job_hold_types(const struct row *row)
{
    unsigned bars = row->view->bars;
    uint32_t obstacle = state_in(row->state, STATES_WAITING) ? row->view->obstacle : REASON_NONE;
    if (row->state == STATE_HELD)
        bars |= row->element->stopped_by == ROLE_ADMIN ? BAR_OPERATOR : BAR_USER;
    if (obstacle == REASON_DEPENDENCY || obstacle == REASON_DEPENDENCY_NEVER ||
        obstacle == REASON_AWAITED_LINKS)
        bars |= BAR_SYSTEM;
    if (!(bars & BARS_HOLDING) || state_in(row->state, STATES_FINISHED))
        return "n";
    return arena_printf(row->arena, "%s%s%s", bars & BAR_USER ? "u" : "",
                        bars & BAR_OPERATOR ? "o" : "", bars & BAR_SYSTEM ? "s" : "");
}

const char *job_checkpoint(const struct row *row)
{
    return text_or(row->spec->pbs ? row->spec->pbs->checkpoint : NULL, "u");
}

bool job_is_rerunnable(const struct row *row)
{
    return row->job->rerunnable || row->spec->rerun == ANSWER_YES;
}

const char *job_exec_host(const struct row *row)
{
    const Pb__Element *element = row->element;
    return text_or(pbs_exec_host(row->arena, element->holdings, element->n_holdings), NULL);
}

/* Whether another job's array counts from 0 is not known here, so only its number is given. */
static const char *explain(struct arena *arena, const Pb__Reason *reason)
{
    Pb__Reason *copy = message_copy(arena, &reason->base);
    if (!copy)
        return "";
    MESSAGE_EACH (holder, copy, holders)
        if ((*holder)->element)
            (*holder)->element->index = 0;
    return explain_reason_in_full(arena, copy);
}

const char *job_comment(const struct row *row)
{
    /* The usual sentences for these name LSF's commands. */
    static const char *const own_words[REASON_CODES] = {
        [REASON_HELD_BY_OWNER] = "it has a user hold; qrls releases it",
        [REASON_STOPPED_BY_OWNER] = "its owner suspended it",
        [REASON_QUEUE_INACTIVE] = "its queue is not started",
    };
    struct strings parts = {0};
    MESSAGE_EACH (reason, row->span, reasons) {
        const char *own = (*reason)->code < REASON_CODES ? own_words[(*reason)->code] : NULL;
        strings_add(row->arena, &parts, own ? own : explain(row->arena, *reason));
    }
    if (!parts.count)
        return text_or(row->status->note, NULL);
    return arena_printf(row->arena, "%s%s", row->state == STATE_RUNNING ? "" : "Not Running: ",
                        strings_join(row->arena, parts, "; "));
}

static void put(struct filling *filling, const char *name, const char *value)
{
    sheet_add(filling->row->arena, &filling->sheet, name, value);
}

/* What only a submitted job has. */
static void put_fact(struct filling *filling, const char *name, const char *value)
{
    put(filling, name, filling->style->only_asked ? NULL : value);
}

static void put_number(struct filling *filling, const char *name, int64_t value)
{
    put(filling, name, arena_printf(filling->row->arena, "%ld", value));
}

static void put_time(struct filling *filling, const char *name, int64_t time_ms)
{
    if (time_ms && filling->style->in_epoch_seconds)
        put_number(filling, name, time_ms / SECOND_MS);
    else if (time_ms)
        put(filling, name, units_format_time(filling->row->arena, "%a %b %e %H:%M:%S %Y", time_ms));
}

/* When the last event of one of these kinds happened, or else the submission. */
static int64_t last_time(const struct filling *filling, uint64_t kinds)
{
    int64_t time_ms = filling->row->job->submit_ms;
    EACH (event, filling->events.items, filling->events.count)
        if (kinds >> (*event)->kind & 1)
            time_ms = MAX(time_ms, (*event)->time_ms);
    return time_ms;
}

static void put_usage(struct filling *filling)
{
    const struct row *row = filling->row;
    if (!row->element->start_ms)
        return;
    /* The host's figure is as old as its last report. */
    const char *elapsed = pbs_duration_text(row->arena, row_run_ms(row, filling->style->now_ms));
    struct pairs used = pbs_resources_used(row->arena, row->status);
    if (state_in(row->state, STATES_STARTED))
        used = pairs_with(row->arena, used, "walltime", elapsed);
    EACH (pair, used.items, used.count)
        put(filling, arena_printf(row->arena, "resources_used.%s", (*pair)->name), (*pair)->value);
}

/* bsub names no file unless it is asked to. */
static void put_path(struct filling *filling, const char *name, bool of_errors)
{
    const struct row *row = filling->row;
    const Pb__Redirection *asked = of_errors ? row->spec->errors : row->spec->output;
    const char *path = asked ? asked->path : NULL;
    if (filling->style->only_asked || !row->spec->pbs)
        put(filling, name, path);
    else
        put(filling, name,
            arena_printf(row->arena, "%s:%s", row->job->submit_host,
                         pbs_output_path(row->arena, row->job, row->index, of_errors)));
}

static const char *exec_gpus(const struct row *row)
{
    struct buffer text = {0};
    MESSAGE_EACH (holding, row->element, holdings) {
        if (!text_equal((*holding)->resource, RESOURCE_NAME(RESOURCE_GPUS)))
            continue;
        MESSAGE_EACH (unit, *holding, units) {
            buffer_separate(&text, "+");
            buffer_printf(&text, "%s-gpu/%u", (*holding)->host, *unit);
        }
    }
    return buffer_finish(&text, row->arena);
}

static void put_resources(struct filling *filling)
{
    struct pairs resources = job_resources(filling->row);
    EACH (pair, resources.items, resources.count)
        if (!text_equal((*pair)->name, "procct"))
            put(filling, arena_printf(filling->row->arena, "Resource_List.%s", (*pair)->name),
                (*pair)->value);
}

static const char *variable_list(const struct row *row)
{
    struct strings variables =
        pbs_variables(row->arena, row->job, bytes_of(row->view->environment));
    struct buffer text = {0};
    EACH (variable, variables.items, variables.count) {
        buffer_separate(&text, ",");
        for (const char *at = *variable; *at; at++) {
            if (*at == ',' || *at == '\\')
                buffer_putc(&text, '\\');
            buffer_putc(&text, *at);
        }
    }
    return buffer_finish(&text, row->arena);
}

static const char *array_request(const struct row *row)
{
    struct buffer text = {0};
    MESSAGE_EACH (each, row->spec, indices) {
        const Pb__IndexRange *range = *each;
        buffer_separate(&text, ",");
        buffer_printf(&text, "%u", pbs_index(row->spec, range->first));
        if (range->last > range->first)
            buffer_printf(&text, "-%u", pbs_index(row->spec, range->last));
        if (range->last > range->first && range->step > 1)
            buffer_printf(&text, ":%u", range->step);
    }
    if (text.size && row->spec->running_limit)
        buffer_printf(&text, "%%%u", row->spec->running_limit);
    return buffer_finish(&text, row->arena);
}

static void put_identity(struct filling *filling)
{
    const struct row *row = filling->row;
    const Pb__JobRecord *job = row->job;
    put(filling, "Job_Name", pbs_job_name(row->arena, row->spec, row->index));
    put_fact(filling, "Job_Owner",
             arena_printf(row->arena, "%s@%s", job->owner->user, job->submit_host));
    put_usage(filling);
    put_fact(filling, "job_state", arena_printf(row->arena, "%c", pbs_state(row)));
    put(filling, "queue", job->queue);
    put_fact(filling, "server", filling->style->server);
    put(filling, "Account_Name", pbs_account(row->spec));
    put(filling, "Checkpoint", job_checkpoint(row));
    put_time(filling, "ctime", job->submit_ms);
}

static void put_terms(struct filling *filling)
{
    static const char *const joins[] = {"n", "oe", "eo"};
    static const char *const keeps[] = {"n", "o", "e", "oe"};
    const struct row *row = filling->row;
    const Pb__JobSpec *spec = row->spec;
    const Pb__PbsTerms *terms = filling->terms;
    put(filling, "depend", spec->pbs || !spec->dependency ? terms->depend : spec->dependency->text);
    put_path(filling, "Error_Path", true);
    put(filling, "exec_host", job_exec_host(row));
    put(filling, "exec_gpus", exec_gpus(row));
    put_time(filling, "Execution_Time", spec->begin_ms);
    put(filling, "group_list", spec->user_group);
    put(filling, "Hold_Types", job_hold_types(row));
    put(filling, "interactive", spec->console ? "True" : NULL);
    put(filling, "Join_Path", joins[(unsigned)terms->join % ARRAY_LEN(joins)]);
    put(filling, "Keep_Files",
        keeps[(terms->keeps_output ? 1 : 0) + (terms->keeps_errors ? 2 : 0)]);
    put(filling, "Mail_Points", text_or(terms->mail_points, "a"));
    put(filling, "Mail_Users", spec->conduct ? spec->conduct->mail_to : NULL);
    put_time(filling, "mtime", last_time(filling, UINT64_MAX));
    put_path(filling, "Output_Path", false);
    put_number(filling, "Priority", terms->priority);
    put_time(filling, "qtime", last_time(filling, UINT64_C(1) << EVENT_SWITCHED));
    put(filling, "Rerunable", job_is_rerunnable(row) ? "True" : "False");
    put_resources(filling);
}

/* A held job is not eligible. One that waited for a time became so then. */
static int64_t eligible_ms(const struct filling *filling)
{
    const struct row *row = filling->row;
    if (strchr("HW", pbs_state(row)))
        return 0;
    int64_t since_ms = MAX(MAX(row->view->wait_from_ms, row->job->submit_ms), row->spec->begin_ms);
    return filling->style->only_asked ? 0 : MIN(since_ms, filling->style->now_ms);
}

static void put_progress(struct filling *filling)
{
    const struct row *row = filling->row;
    const Pb__Element *element = row->element;
    bool has_ended = state_in(row->state, STATES_FINISHED);
    int64_t starts = 0;
    EACH (event, filling->events.items, filling->events.count)
        starts += (*event)->kind == EVENT_DISPATCHED;
    put_time(filling, "etime", eligible_ms(filling));
    if (has_ended && element->dispatch_ms)
        put_number(filling, "exit_status", pbs_exit_status(element));
    /* They may hold the values of -v. */
    put(filling, "submit_args", row->view->reveals_payloads ? filling->terms->submit_args : NULL);
    if (row->index)
        put_number(filling, "job_array_id", pbs_index(row->spec, row->index));
    put(filling, "job_array_request", array_request(row));
    put_time(filling, "start_time", element->start_ms);
    if (element->start_ms && !has_ended && row->job->run_limit_ms)
        put_number(filling, "Walltime.Remaining",
                   row->job->run_limit_ms / SECOND_MS -
                       row_run_ms(row, filling->style->now_ms) / SECOND_MS);
    if (starts && (row->index || !row->spec->n_indices))
        put_number(filling, "start_count", starts);
    put_time(filling, "comp_time", has_ended ? element->end_ms : 0);
}

struct pairs job_sheet(const struct row *row, const struct job_sheet_style *style)
{
    static const Pb__PbsTerms no_terms = PB__PBS_TERMS__INIT;
    struct filling filling = {row, style, row->spec->pbs ? row->spec->pbs : &no_terms,
                              row_events(row)};
    put_identity(&filling);
    put_terms(&filling);
    if (row->status->pid)
        put_number(&filling, "session_id", row->status->supervisor_pid);
    put(&filling, "Shell_Path_List", filling.terms->shell);
    put(&filling, "Variable_List", row->view->reveals_payloads ? variable_list(row) : NULL);
    put(&filling, "comment", job_comment(row));
    put_progress(&filling);
    return filling.sheet;
}
