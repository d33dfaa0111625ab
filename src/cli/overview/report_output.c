/* report_output.c - a report as a table, as CSV or as JSON. */
#include "base/units.h"
#include "cli/cli.h"
#include "cli/overview/report.h"
#include "cli/overview/table.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum {
    WIDEST_NAME = 40 /* In the table. One long name would push every row off the screen. */
};

enum quantity {
    IN_JOBS,
    IN_HOURS,
    IN_PERCENT,
    IN_SECONDS,
    IN_BYTES,
};

static const struct column {
    const char *key;
    const char *title;
    enum quantity quantity;
} columns[STATISTICS] = {
    [STATISTIC_JOBS] = {"jobs", "JOBS", IN_JOBS},
    [STATISTIC_FAILED] = {"failed", "FAILED", IN_JOBS},
    [STATISTIC_SLOT_HOURS] = {"slot_hours", "SLOT_H", IN_HOURS},
    [STATISTIC_CPU_HOURS] = {"cpu_hours", "CPU_H", IN_HOURS},
    [STATISTIC_CPU_PERCENT] = {"cpu_percent", "CPU%", IN_PERCENT},
    [STATISTIC_GPU_HOURS] = {"gpu_hours", "GPU_H", IN_HOURS},
    [STATISTIC_MEAN_WAIT] = {"mean_wait_s", "WAIT", IN_SECONDS},
    [STATISTIC_MEDIAN_WAIT] = {"median_wait_s", "W_P50", IN_SECONDS},
    [STATISTIC_P95_WAIT] = {"p95_wait_s", "W_P95", IN_SECONDS},
    [STATISTIC_MAX_WAIT] = {"max_wait_s", "W_MAX", IN_SECONDS},
    [STATISTIC_MEMORY_ASKED] = {"mean_memory_requested_bytes", "MEM_REQ", IN_BYTES},
    [STATISTIC_MEMORY_USED] = {"mean_memory_used_bytes", "MEM_USED", IN_BYTES},
    [STATISTIC_MEMORY_PERCENT] = {"memory_percent", "MEM%", IN_PERCENT},
    [STATISTIC_MEMORY_PEAK] = {"max_memory_used_bytes", "MEM_MAX", IN_BYTES},
    [STATISTIC_UNASKED] = {"jobs_without_memory_request", "NO_REQ", IN_JOBS},
};

static int64_t rounded(double value)
{
    return (int64_t)MIN(value + 0.5, (double)AMOUNT_MAX);
}

static const char *wait_text(struct arena *arena, double seconds)
{
    static const struct {
        double seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}};
    EACH (unit, units, ARRAY_LEN(units))
        if (seconds >= unit->seconds)
            return arena_printf(arena, "%.1f%c", seconds / unit->seconds, unit->letter);
    return arena_printf(arena, "%.1fs", seconds);
}

static const char *for_people(struct arena *arena, enum quantity quantity, double value)
{
    if (isnan(value))
        return "-";
    if (quantity == IN_SECONDS)
        return wait_text(arena, value);
    if (quantity != IN_BYTES)
        return arena_printf(arena, "%.*f", quantity == IN_HOURS ? 2 : 0, value);
    struct scaled_size size = units_scale(rounded(value), rounded(value));
    return arena_printf(arena, "%s%c", size.number, size.prefix);
}

static void add_heading(struct text_table *table, const struct breakdown *breakdown)
{
    static const char *const titles[FACETS] = {"USER", "QUEUE", "PROJECT", "NAME"};
    table_begin_row(table);
    EACH (facet, breakdown->facets, breakdown->facet_count)
        table_put(table, "%s", titles[*facet]);
    EACH (column, columns, STATISTICS)
        table_put(table, "%s", column->title);
}

/* The total is padded to as many names as the rows above it have. */
static void add_row(struct text_table *table, const struct breakdown *breakdown,
                    const struct subtotal *sum, size_t name_count)
{
    table_begin_row(table);
    EACH (facet, breakdown->facets, breakdown->facet_count)
        table_put(table, "%s",
                  text_for_terminal(table->arena, text_or(sum->names[*facet], "-"), WIDEST_NAME));
    for (size_t i = breakdown->facet_count; i < name_count; i++)
        table_put(table, "%s", i ? "" : "TOTAL");
    for (enum statistic i = 0; i < STATISTICS; i++)
        table_put(table, "%s", for_people(table->arena, columns[i].quantity, sum->statistics[i]));
}

static void print_period(struct arena *arena, const struct usage_report *report)
{
    bool whole = !report->since_ms && report->until_ms == NEVER_MS;
    printf("%s that finished%s%s%s.\n", report->own_jobs_only ? "Your own jobs" : "Jobs",
           whole ? ", in all of the history" : "",
           report->since_ms ? units_format_time(arena, " from " CLI_TIME, report->since_ms) : "",
           report->until_ms != NEVER_MS
               ? units_format_time(arena, " before " CLI_TIME, report->until_ms)
               : "");
}

void usage_print_table(struct arena *arena, const struct usage_report *report)
{
    size_t name_count = report->breakdowns->facet_count;
    struct text_table table = {arena, (1U << name_count) - 1};
    EACH (breakdown, report->breakdowns, report->breakdown_count) {
        table_begin_row(&table);
        if (breakdown->facet_count)
            add_heading(&table, breakdown);
        VEC_EACH (sum, breakdown->rows)
            add_row(&table, breakdown, *sum, name_count);
    }
    print_period(arena, report);
    struct strings lines = table_lines(&table, table.row_count);
    EACH (line, lines.items, lines.count)
        puts(*line);
}

/* An apostrophe keeps a spreadsheet from taking the cell for a formula. Some skip blanks first, and
 * some split at tabs or semicolons unless they are quoted. */
static void print_text_cell(const char *text)
{
    const char *start = text_skip_blanks(text);
    bool risky = (*start && strchr("=+-@", *start)) || (*text && strchr("\t\r\n", *text));
    bool quoted = risky || strpbrk(text, "\",;\t\r\n");
    printf("%s%s", quoted ? "\"" : "", risky ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
    fputs(quoted ? "\"" : "", stdout);
}

static void print_number_cell(enum quantity quantity, double value)
{
    static const int decimals[] = {
        [IN_HOURS] = 6, [IN_PERCENT] = 2, [IN_SECONDS] = 3, [IN_BYTES] = 0};
    putchar(',');
    if (!isnan(value))
        printf("%.*f", decimals[quantity], value);
}

static void print_record(struct arena *arena, const char *by, const struct breakdown *layout,
                         const struct subtotal *sum, bool to_terminal)
{
    print_text_cell(by);
    EACH (facet, layout->facets, layout->facet_count) {
        const char *name = text_or(sum->names[*facet], "");
        putchar(',');
        print_text_cell(to_terminal ? text_for_terminal(arena, name, SIZE_MAX) : name);
    }
    for (enum statistic i = 0; i < STATISTICS; i++)
        print_number_cell(columns[i].quantity, sum->statistics[i]);
    fputs("\r\n", stdout);
}

/* One header serves all breakdowns, so each record says which it is of. */
void usage_print_csv(struct arena *arena, const struct usage_report *report)
{
    struct breakdown layout = {0};
    bool to_terminal = isatty(STDOUT_FILENO);
    EACH (breakdown, report->breakdowns, report->breakdown_count)
        EACH (facet, breakdown->facets, breakdown->facet_count)
            layout.facets[layout.facet_count++] = *facet;
    fputs("by", stdout);
    EACH (facet, layout.facets, layout.facet_count)
        printf(",%s", facet_names[*facet]);
    EACH (column, columns, STATISTICS)
        printf(",%s", column->key);
    fputs("\r\n", stdout);
    EACH (breakdown, report->breakdowns, report->breakdown_count)
        VEC_EACH (sum, breakdown->rows)
            print_record(arena, breakdown->name, &layout, *sum, to_terminal);
}

static json_t *number_as_json(enum quantity quantity, double value)
{
    if (isnan(value))
        return json_null();
    return quantity == IN_JOBS || quantity == IN_BYTES ? json_integer(rounded(value))
                                                       : json_real(value);
}

static json_t *subtotal_as_json(struct arena *arena, const struct subtotal *sum)
{
    json_t *row = json_object();
    for (enum facet facet = 0; facet < FACETS; facet++)
        if (sum->names[facet])
            json_object_set_new(row, facet_names[facet], json_text(arena, sum->names[facet]));
    for (enum statistic i = 0; i < STATISTICS; i++)
        json_object_set_new(row, columns[i].key,
                            number_as_json(columns[i].quantity, sum->statistics[i]));
    return row;
}

void usage_print_json(struct arena *arena, const struct usage_report *report)
{
    const struct breakdown *total = &report->breakdowns[report->breakdown_count - 1];
    json_t *by = json_object();
    for (const struct breakdown *breakdown = report->breakdowns; breakdown < total; breakdown++) {
        json_t *rows = json_array();
        VEC_EACH (sum, breakdown->rows)
            json_array_append_new(rows, subtotal_as_json(arena, *sum));
        json_object_set_new(by, breakdown->name, rows);
    }
    print_json(
        json_pack("{so so sb so so}", "since_ms",
                  report->since_ms ? json_integer(report->since_ms) : json_null(), "until_ms",
                  report->until_ms != NEVER_MS ? json_integer(report->until_ms) : json_null(),
                  "own_jobs_only", report->own_jobs_only, "by", by, "total",
                  subtotal_as_json(arena, total->rows.items[0])));
}
