#include "lsf/commands/query/tables.h"

#include "base/units.h"
#include "lsf/runtime/words.h"

#include <stdio.h>

#define HEADER "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME"
#define TIME_WITHOUT_BLANKS "%m/%d-%H:%M:%S"

enum {
    ID_WIDTH = 7,
    NAME_WIDTH = 10,
    HOST_COLUMN = 45,
};

/* As "%-W.Ws ", which would take a quarter of a long listing's time. */
static void put_cell(struct buffer *out, const char *text, size_t width)
{
    memcpy(memset(buffer_extend(out, width + 1), ' ', width + 1), text, strnlen(text, width));
}

/* `last` is the cell of a further column, or NULL. */
static void put_cut(struct buffer *out, const struct row *row, const char *last)
{
    struct arena *arena = row->arena;
    const Pb__JobRecord *job = row->job;
    struct strings cells = text_split(arena, lsf_join_hosts(arena, row_hosts(row), " ", true), " ");
    size_t start = out->size;
    buffer_put_number(out, (int64_t)job->id);
    buffer_repeat(out, ' ', ID_WIDTH + 1 - MIN(out->size - start, ID_WIDTH));
    put_cell(out, job->owner->user, 7);
    put_cell(out, row_state_name(row), 5);
    put_cell(out, job->queue, 10);
    put_cell(out, job->submit_host, 11);
    put_cell(out, cells.count ? cells.items[0] : "", 11);
    put_cell(out, lsf_keep_tail(arena, lsf_job_name(arena, row->spec, row->index), NAME_WIDTH),
             NAME_WIDTH);
    buffer_puts(out, units_format_time(arena, LSF_TIME_SHORT, job->submit_ms));
    if (last)
        buffer_printf(out, " %s", last);
    buffer_putc(out, '\n');
    for (size_t i = 1; i < cells.count; i++)
        buffer_printf(out, "%*s%.11s\n", HOST_COLUMN, "", cells.items[i]);
}

static void put_plain(struct buffer *out, const struct row *row, const struct job_style *style)
{
    put_cut(out, row, NULL);
}

static void put_time_left(struct buffer *out, const struct row *row, const struct job_style *style)
{
    put_cut(out, row, text_or(row_time_left(row, style), "-"));
}

static void put_finish(struct buffer *out, const struct row *row, const struct job_style *style)
{
    put_cut(out, row, text_or(row_finish_time(row, style), "-"));
}

static void put_progress(struct buffer *out, const struct row *row, const struct job_style *style)
{
    put_cut(out, row, text_or(row_completeness(row, style), "-"));
}

static void put_uncut(struct buffer *out, const struct row *row, const struct job_style *style,
                      const char *time_layout)
{
    const Pb__JobRecord *job = row->job;
    const char *hosts = lsf_join_hosts(row->arena, row_hosts(row), ":", style->short_host_list);
    buffer_printf(out, "%-7lu %-7s %-5s %-10s %-11s %-11s %-10s %s", job->id, job->owner->user,
                  row_state_name(row), job->queue, job->submit_host, text_or(hosts, "   -"),
                  lsf_job_name(row->arena, row->spec, row->index),
                  units_format_time(row->arena, time_layout, job->submit_ms));
}

static void put_wide(struct buffer *out, const struct row *row, const struct job_style *style)
{
    put_uncut(out, row, style, LSF_TIME_SHORT);
    buffer_putc(out, '\n');
}

static const char *moment(const struct row *row, int64_t time_ms)
{
    return time_ms ? units_format_time(row->arena, TIME_WITHOUT_BLANKS, time_ms) : "-";
}

/* Clients count these cells from the end of the line, so each is one word. */
static void put_usage(struct buffer *out, const struct row *row, const struct job_style *style)
{
    struct arena *arena = row->arena;
    const Pb__Usage *usage = row->usage;
    const char *project = text_flatten(arena_string(arena, row->spec->project));
    int64_t hundredths = usage->cpu_ms / 10;
    bool finished = state_in(row->state, STATES_FINISHED);
    put_uncut(out, row, style, TIME_WITHOUT_BLANKS);
    buffer_printf(out, " %-10s %03ld:%02ld:%02ld.%02ld %-6ld %-6ld %s %s %s %ld\n",
                  text_or(strings_join(arena, text_split(arena, project, " "), "_"), "-"),
                  hundredths / 360000, hundredths / 6000 % 60, hundredths / 100 % 60,
                  hundredths % 100,
                  (finished ? usage->max_memory_bytes : usage->memory_bytes) / style->unit_bytes,
                  usage->virtual_bytes / style->unit_bytes, text_or(row_pids_text(row), "-"),
                  moment(row, row->element->dispatch_ms), moment(row, row->element->end_ms),
                  row_hosts(row).total);
}

const struct job_table *job_table_chosen(const struct command_line *line)
{
    static const struct job_table plain = {NULL, HEADER "\n", put_plain, true};
    static const struct job_table tables[] = {
        {"W", HEADER "  PROJ_NAME CPU_USED MEM SWAP PIDS START_TIME FINISH_TIME SLOTS\n",
         put_usage},
        {"WL", HEADER "  TIME_LEFT\n", put_time_left},
        {"WF", HEADER "  FINISH_TIME\n", put_finish},
        {"WP", HEADER "  %COMPLETE\n", put_progress},
        {"w", HEADER "\n", put_wide, true},
    };
    EACH (table, tables, ARRAY_LEN(tables))
        if (option_given(line, table->option))
            return table;
    return &plain;
}

const char array_header[] =
    "JOBID    ARRAY_SPEC  OWNER   NJOBS PEND DONE  RUN EXIT SSUSP USUSP PSUSP\n";

/* "name[1-9:2,20]%4". */
static const char *array_spec(struct arena *arena, const Pb__JobSpec *spec)
{
    struct buffer text = {0};
    buffer_puts(&text, lsf_job_name(arena, spec, 0));
    MESSAGE_EACH (each, spec, indices) {
        const Pb__IndexRange *range = *each;
        buffer_printf(&text, "%c%u", each == spec->indices ? '[' : ',', range->first);
        if (range->last > range->first)
            buffer_printf(&text, "-%u", range->last);
        if (range->last > range->first && range->step > 1)
            buffer_printf(&text, ":%u", range->step);
    }
    buffer_putc(&text, ']');
    if (spec->running_limit)
        buffer_printf(&text, "%%%u", spec->running_limit);
    return buffer_finish(&text, arena);
}

const char *array_label(struct arena *arena, const struct row *row, bool wide)
{
    enum {
        SPEC_WIDTH = 8
    };
    const char *spec = array_spec(row->arena, row->spec);
    if (wide)
        return arena_printf(arena, "%-8lu %-8s %8s", row->job->id, spec, row->job->owner->user);
    return arena_printf(arena, "%-8lu %-8.*s %8.8s", row->job->id,
                        (int)lsf_fitting_length(spec, SPEC_WIDTH), spec, row->job->owner->user);
}

void array_put(struct buffer *out, const struct array_counts *counts)
{
    const int64_t *of = counts->elements;
    int64_t all = 0;
    EACH (count, of, JOB_STATES)
        all += *count;
    buffer_printf(out, "%s %7ld %4ld %4ld %4ld %4ld %5ld %5ld %5ld\n", counts->label, all,
                  of[STATE_PENDING], of[STATE_DONE], of[STATE_RUNNING], of[STATE_FAILED],
                  of[STATE_SUSPENDED], of[STATE_STOPPED], of[STATE_HELD]);
}

void slots_count(struct slot_counts *counts, const struct row *row)
{
    int64_t slots = state_in(row->state, STATES_WAITING) ? lsf_task_range(row->spec->request).least
                                                         : row_hosts(row).total;
    if (row->span->out_of_touch)
        counts->unknown += slots;
    else if (row->state == STATE_PENDING && row->element->trip)
        counts->forwarded += slots;
    else
        counts->slots[row->state] += slots;
}

void slots_print(const struct slot_counts *counts, bool heading)
{
    const int64_t *slots = counts->slots;
    if (heading)
        puts("RUN        SSUSP       USUSP      UNKNOWN    PEND       FWD_PEND  PSUSP");
    printf("%-10ld %-11ld %-10ld %-10ld %-10ld %-9ld %ld\n", slots[STATE_RUNNING],
           slots[STATE_SUSPENDED], slots[STATE_STOPPED], counts->unknown, slots[STATE_PENDING],
           counts->forwarded, slots[STATE_HELD]);
}
