/* status_screen.c - as much of the status as fits. The panels take a line each in turn. */
#include "base/units.h"
#include "cli/cli.h"
#include "cli/overview/status.h"
#include "cli/overview/table.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BOLD "1"
#define RED "31"

enum {
    USUAL_ROWS = 24,
    USUAL_COLUMNS = 80,
    BAR_COLUMNS = 20,
    WIDEST_NAME = 22,
    PANEL_OVERHEAD = 2, /* A blank line and a heading. */
};

struct screen {
    struct arena *arena;
    size_t rows_left;
    size_t columns;
    bool coloured;
};

struct panel {
    const char *noun;
    const char *colour;      /* Of its entries, or NULL. */
    struct text_table table; /* The first row is the heading. */
    size_t shown;
};

static size_t extent(const char *variable, size_t measured, size_t usual)
{
    int64_t stated;
    if (text_to_integer(text_or(getenv(variable), ""), 1, INT32_MAX, &stated))
        return (size_t)stated;
    return measured ? measured : usual;
}

/* One row is left for the prompt. */
static struct screen screen_open(struct arena *arena)
{
    struct winsize size = {0};
    bool terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
    size_t rows = extent("LINES", size.ws_row, USUAL_ROWS);
    return (struct screen){arena, MAX(rows - 1, 1), extent("COLUMNS", size.ws_col, USUAL_COLUMNS),
                           terminal && !text_or(getenv("NO_COLOR"), NULL) &&
                               !text_equal(text_or(getenv("TERM"), ""), "dumb")};
}

static void put_line(struct screen *screen, const char *colour, const char *text)
{
    if (!screen->rows_left)
        return;
    screen->rows_left--;
    text = text_for_terminal(screen->arena, text, screen->columns);
    if (colour && screen->coloured)
        printf("\033[%sm%s\033[0m\n", colour, text);
    else
        puts(text);
}

/* The states go on to further lines, since the last of them must not be cut off. */
static void put_hosts(struct screen *screen, const struct cluster_status *status)
{
    const char *line = arena_printf(screen->arena, "Hosts: %zu", status->host_count);
    const char *separator = ": ";
    for (enum host_health health = HEALTHS; health-- > 0;) {
        if (!status->hosts[health])
            continue;
        const char *part =
            arena_printf(screen->arena, "%zu %s", status->hosts[health], health_names[health]);
        if (strlen(line) + strlen(separator) + strlen(part) > screen->columns) {
            put_line(screen, NULL, line);
            line = "";
            separator = "       ";
        }
        line = arena_printf(screen->arena, "%s%s%s", line, separator, part);
        separator = ", ";
    }
    put_line(screen, NULL, line);
}

static void put_head(struct screen *screen, const struct cluster_status *status)
{
    struct arena *arena = screen->arena;
    put_line(screen, BOLD,
             arena_printf(arena, "Cluster %s at %s, controller on %s", status->name,
                          units_format_time(arena, CLI_TIME, status->time_ms), status->controller));
    put_hosts(screen, status);
    put_line(screen, NULL,
             arena_printf(arena, "Jobs:  %ld running, %ld pending, %ld suspended",
                          status->jobs.running, status->jobs.pending, status->jobs.suspended));
}

static struct panel panel_open(struct arena *arena, const char *noun, unsigned left,
                               const char *heading)
{
    struct panel panel = {noun, .table = {arena, left, WIDEST_NAME}};
    table_add_heading(&panel.table, heading);
    return panel;
}

static void put_amount(struct text_table *table, const struct resource_use *use, double amount)
{
    double most = (double)AMOUNT_MAX;
    if (use->in_bytes)
        table_put(table, "%s",
                  units_format_size(table->arena, (int64_t)MIN(amount, most),
                                    (int64_t)MIN(use->total, most)));
    else
        table_put(table, "%.0f", amount);
}

static struct panel resource_panel(struct arena *arena, const struct cluster_status *status)
{
    struct panel panel = panel_open(arena, "resource", 1 | 1 << 4, "RESOURCE USED TOTAL USE");
    EACH (use, status->resources, status->resource_count) {
        double part = use->total > 0 ? use->used / use->total : 0;
        char bar[BAR_COLUMNS + 1] = "";
        memset(bar, '.', BAR_COLUMNS);
        memset(bar, '#', (size_t)(MIN(part, 1) * BAR_COLUMNS + 0.5));
        table_begin_row(&panel.table);
        table_put(&panel.table, "%s", use->name);
        put_amount(&panel.table, use, use->used);
        put_amount(&panel.table, use, use->total);
        table_put(&panel.table, "%.0f%%", 100 * part);
        table_put(&panel.table, "[%s]", bar);
    }
    return panel;
}

static void put_counts(struct text_table *table, struct workload_counts counts)
{
    table_put(table, "%ld", counts.running);
    table_put(table, "%ld", counts.pending);
    table_put(table, "%ld", counts.suspended);
}

static struct panel queue_panel(struct arena *arena, const struct cluster_status *status)
{
    struct panel panel =
        panel_open(arena, "queue", 1 | 1 << 1, "QUEUE STATE PRIO SLOTS_RUN PEND SUSP");
    EACH (queue, status->queues, status->queue_count) {
        table_begin_row(&panel.table);
        table_put(&panel.table, "%s", queue->name);
        table_put(&panel.table, "%s", queue->state);
        table_put(&panel.table, "%ld", queue->priority);
        put_counts(&panel.table, queue->slots);
    }
    return panel;
}

static struct panel user_panel(struct arena *arena, const struct cluster_status *status)
{
    struct panel panel = panel_open(arena, "user", 1, "USER JOBS SLOTS_RUN PEND SUSP");
    EACH (user, status->users, status->user_count) {
        table_begin_row(&panel.table);
        table_put(&panel.table, "%s", user->name);
        table_put(&panel.table, "%ld",
                  user->jobs.running + user->jobs.pending + user->jobs.suspended);
        put_counts(&panel.table, user->slots);
    }
    return panel;
}

static struct panel trouble_panel(struct arena *arena, const struct cluster_status *status)
{
    struct panel panel =
        panel_open(arena, "troubled host", 1 | 1 << 1 | 1 << 3, "HOST STATE SLOTS_HELD NOTE");
    panel.colour = RED;
    EACH (host, status->troubled, status->troubled_count) {
        table_begin_row(&panel.table);
        table_put(&panel.table, "%s", host->name);
        table_put(&panel.table, "%s", health_names[host->health]);
        table_put(&panel.table, "%ld", host->slots);
        table_put(&panel.table, "%s", host->note);
    }
    return panel;
}

static size_t left_out(const struct panel *panel)
{
    return panel->table.row_count - 1 - panel->shown;
}

/* Returns whether everything fits. */
static bool share_rows(struct panel *panels, size_t count, size_t rows)
{
    bool fits = true;
    EACH (panel, panels, count)
        panel->shown = 0;
    for (bool gave = true; gave;) {
        gave = false;
        EACH (panel, panels, count) {
            size_t cost = panel->shown ? 1 : 1 + PANEL_OVERHEAD;
            if (!left_out(panel) || cost > rows)
                continue;
            panel->shown++;
            rows -= cost;
            gave = true;
        }
    }
    EACH (panel, panels, count)
        fits &= !left_out(panel);
    return fits;
}

static void put_panel(struct screen *screen, const struct panel *panel)
{
    struct strings lines = table_lines(&panel->table, 1 + panel->shown);
    put_line(screen, NULL, "");
    EACH (line, lines.items, lines.count)
        put_line(screen, line == lines.items ? BOLD : panel->colour, *line);
}

void status_print_screen(struct arena *arena, const struct cluster_status *status)
{
    struct screen screen = screen_open(arena);
    struct panel panels[] = {resource_panel(arena, status), queue_panel(arena, status),
                             user_panel(arena, status), trouble_panel(arena, status)};
    struct strings omissions = {0};
    put_head(&screen, status);
    if (!share_rows(panels, ARRAY_LEN(panels), screen.rows_left) && screen.rows_left)
        share_rows(panels, ARRAY_LEN(panels), screen.rows_left - 1);
    EACH (panel, panels, ARRAY_LEN(panels)) {
        if (panel->shown)
            put_panel(&screen, panel);
        if (left_out(panel))
            strings_add(arena, &omissions,
                        arena_printf(arena, "%zu %s%s", left_out(panel), panel->noun,
                                     left_out(panel) == 1 ? "" : "s"));
    }
    if (omissions.count)
        put_line(&screen, NULL,
                 arena_printf(arena, "Not shown: %s.", strings_join(arena, omissions, ", ")));
}
