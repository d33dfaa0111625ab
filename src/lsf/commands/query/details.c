#include "lsf/commands/query/details.h"

#include "base/units.h"
#include "lsf/commands/cluster/hosts.h"
#include "lsf/commands/query/fields.h"
#include "lsf/runtime/words.h"
#include "wire/convert.h"
#include "wire/explain.h"

enum {
    FOLD_COLUMN = 79,
    FOLD_INDENT = 21,
};

void page_line(const struct page *page, const char *text)
{
    char *line = arena_string(page->row->arena, text);
    size_t room = FOLD_COLUMN;
    size_t left = strlen(text_flatten(line));
    for (; page->folded && left > room; room = FOLD_COLUMN - FOLD_INDENT) {
        room = lsf_fitting_length(line, room);
        buffer_append(page->out, line, room);
        buffer_putc(page->out, '\n');
        buffer_repeat(page->out, ' ', FOLD_INDENT);
        line += room;
        left -= room;
    }
    buffer_printf(page->out, "%s\n", line);
}

void page_open(const struct page *page, const struct timeline *timeline)
{
    struct arena *arena = page->row->arena;
    buffer_putc(page->out, '\n');
    page_line(page, details_heading(page->row, timeline->for_history));
    EACH (item, timeline->items, timeline->count)
        page_line(page,
                  arena_printf(arena, "%s: %s",
                               units_format_time(arena, LSF_TIME_LONG, item->time_ms), item->text));
}

static void put_minutes(const struct page *page, const char *name, int64_t duration_ms)
{
    if (duration_ms)
        buffer_printf(page->out, "\n %s\n %.1f min\n", name, (double)duration_ms / MINUTE_MS);
}

void page_limits(const struct page *page)
{
    const struct row *row = page->row;
    const Pb__Element *element = row->element;
    const char *host = element->n_holdings ? element->holdings[0]->host : row->job->submit_host;
    for (enum usage_limit which = 0; which < USAGE_LIMITS; which++)
        buffer_puts(page->out, usage_limit_block(row->arena, which, row_limit(row, which), host));
    put_minutes(page, "RUNTIME", row->spec->estimate_ms);
    put_minutes(page, "PENDING TIME LIMIT", row->job->wait_limit_ms);
    put_minutes(page, "ELIGIBLE PENDING TIME LIMIT", row->job->eligible_wait_limit_ms);
}

void page_exceptions(const struct page *page)
{
    char *words = strings_join(page->row->arena, row_exceptions(page->row), " ");
    if (*words)
        buffer_printf(page->out, "\n EXCEPTION STATUS:  %s\n", text_flatten(words));
}

/* Never folded, so that a path can be copied. */
static void put_output(const struct page *page)
{
    const struct row *row = page->row;
    const char *verb = state_in(row->state, STATES_FINISHED) ? "is kept in" : "is being written to";
    const char *lines[][2] = {
        {arena_printf(row->arena, "Output %s", verb), row->status->output_at},
        {arena_printf(row->arena, "Error output %s", verb), row->status->errors_at},
        {"Note:", row->status->note},
    };
    const char *heading = "\n JOB OUTPUT:\n";
    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        if (!*lines[i][1])
            continue;
        buffer_printf(page->out, "%s %s %s\n", heading, lines[i][0],
                      text_flatten(arena_string(row->arena, lines[i][1])));
        heading = "";
    }
}

static void put_prospects(const struct page *page)
{
    const struct row *row = page->row;
    const Pb__JobView *view = row->view;
    if (row_has_prospects(row)) {
        buffer_puts(page->out, "\n PROSPECTS:\n");
        MESSAGE_EACH (prospect, view, prospects)
            page_line(page,
                      arena_printf(row->arena, " %s;", explain_reason(row->arena, *prospect)));
    }
    if (view->system_priority != 0)
        buffer_printf(page->out, "\n ABSOLUTE PRIORITY:\n system=%.15g\n", view->system_priority);
    else if (view->added_priority != 0)
        buffer_printf(page->out, "\n ABSOLUTE PRIORITY:\n admin=%.15g\n", view->added_priority);
}

static void put_devices(const struct page *page)
{
    const char *heading = "\n DEVICES:\n HOST             RESOURCE         IDS\n";
    MESSAGE_EACH (each, page->row->element, holdings) {
        if (!(*each)->n_units || !*(*each)->variable)
            continue;
        buffer_printf(page->out, "%s %-16s %-16s %s\n", heading, (*each)->host, (*each)->resource,
                      holding_units_text(page->row->arena, *each));
        heading = "";
    }
}

static const char *memory_binding_text(const struct row *row, const char *host)
{
    MESSAGE_EACH (each, row->element, holdings)
        if (text_equal((*each)->resource, NUMA_MEMORY) && text_equal((*each)->host, host))
            return arena_printf(row->arena, "%s %s", (*each)->amount ? "localonly" : "localprefer",
                                holding_units_text(row->arena, *each));
    return "-";
}

/* A line for each task. */
static void put_bindings(const struct page *page)
{
    const struct row *row = page->row;
    const char *heading = "\n AFFINITY:\n HOST             CPUS             NUMA MEMORY\n";
    const char *host = "";
    const char *memory = "";
    MESSAGE_EACH (each, row->element, holdings) {
        if (!text_equal((*each)->resource, RESOURCE_NAME(RESOURCE_CPUS)))
            continue;
        memory = text_equal(host, (*each)->host) ? memory : memory_binding_text(row, (*each)->host);
        host = (*each)->host;
        buffer_printf(page->out, "%s %-16s %-16s %s\n", heading, host,
                      holding_units_text(row->arena, *each), memory);
        heading = "";
    }
}

static void put_closing_blocks(const struct page *page)
{
    const struct row *row = page->row;
    struct arena *arena = row->arena;
    const Pb__Usage *usage = row->usage;
    if (usage->max_memory_bytes)
        buffer_printf(page->out, "\n MEMORY USAGE:\n MAX MEM: %s;  AVG MEM: %s\n",
                      lsf_bytes_text(arena, usage->max_memory_bytes, 0),
                      lsf_bytes_text(arena,
                                     usage->mean_memory_bytes ? usage->mean_memory_bytes
                                                              : usage->max_memory_bytes,
                                     0));
    put_output(page);
    put_devices(page);
    put_bindings(page);
    buffer_puts(page->out, "\n SCHEDULING PARAMETERS:\n");
    put_thresholds(page->out, arena, row->view->thresholds, row->view->n_thresholds);
    page_exceptions(page);
    buffer_puts(page->out, "\n RESOURCE REQUIREMENT DETAILS:\n");
    const char *combined =
        text_trim(arena_string(arena, lsf_requirement_text(arena, row_request(row))));
    page_line(page, arena_printf(arena, " Combined: %s", combined));
    char *effective = arena_string(arena, text_or(row_effective_requirement(row), "-"));
    page_line(page, arena_printf(arena, " Effective: %s", text_trim(effective)));
    if (row_request(row)->gpus)
        buffer_printf(page->out, "\n GPU REQUIREMENT DETAILS:\n Combined: %s\n",
                      text_flatten(arena_string(arena, details_gpus(arena, row_request(row)))));
}

void details_print(const struct page *page, struct reason_detail detail)
{
    const struct row *row = page->row;
    struct timeline timeline = {row};
    timeline_add_submission(&timeline);
    if (row->element->trip)
        timeline_add(&timeline, row->element->trip->forwarded_ms, "Forwarded job to <%s>;",
                     row->element->trip->destination);
    if (row->element->n_holdings)
        timeline_add_start(&timeline);
    if (state_in(row->state, STATES_STARTED) && row->usage->measured_ms)
        timeline_add_usage(&timeline);
    if (state_in(row->state, STATES_FINISHED))
        timeline_add_ending(&timeline);
    page_open(page, &timeline);
    if (row->span->n_reasons) {
        buffer_printf(page->out, " %s REASONS:\n",
                      state_in(row->state, STATES_WAITING) ? "PENDING" : "SUSPENDING");
        reasons_put(page->out, row, detail);
    }
    put_prospects(page);
    page_limits(page);
    put_closing_blocks(page);
}
