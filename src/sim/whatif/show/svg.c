#include "sim/whatif/show/svg.h"

#include "base/text.h"

#include <math.h>

enum {
    WIDTH = 900,
    LEFT = 64,
    RIGHT = WIDTH - 44,
    TOP = 12,
    BOTTOM = 202,
    HEIGHT = BOTTOM + 26,
    MOST_GRID_STEPS = 5,
    BAR_LEFT = 170,
    BAR_RIGHT = WIDTH - 80,
    BAR_HEIGHT = 13,
    GROUP_HEIGHT = BARS_IN_A_GROUP * BAR_HEIGHT + 10,
    LABEL_BYTES = 22,
};

void html_put_text(struct buffer *out, const char *text)
{
    struct arena arena = {0};
    for (const char *at = text_printable(&arena, text); *at; at++) {
        if (strchr("<>&\"'", *at))
            buffer_printf(out, "&#%d;", *at);
        else
            buffer_putc(out, *at);
    }
    arena_free(&arena);
}

static void put_key(struct buffer *out, const char *name)
{
    buffer_printf(out, "<span class=\"key %s\">%s</span>", name, name);
}

static void open_picture(struct buffer *out, const char *title, int height)
{
    buffer_printf(out,
                  "</figcaption>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
                  WIDTH, height, title);
}

/* 1, 2 or 5 times a power of ten. */
static double grid_step(double most)
{
    static const double factors[] = {1, 2, 5};
    double power = pow(10, floor(log10(most / MOST_GRID_STEPS)));
    EACH (factor, factors, ARRAY_LEN(factors))
        if (*factor * power * MOST_GRID_STEPS >= most)
            return *factor * power;
    return 10 * power;
}

static double highest_value(const struct line_chart *chart)
{
    double most = 1;
    EACH (curve, chart->curves, chart->curve_count) {
        most = MAX(most, curve->ceiling);
        EACH (value, curve->values, curve->count)
            most = MAX(most, *value);
    }
    return most;
}

static double across(double place)
{
    return LEFT + place * (RIGHT - LEFT);
}

static double up(double place)
{
    return BOTTOM - place * (BOTTOM - TOP);
}

/* Returns the value at the top. */
static double put_axes(struct buffer *out, const struct line_chart *chart)
{
    double most = highest_value(chart);
    double step = grid_step(most);
    /* Rounding in a sum must not add a whole step. */
    int steps = (int)ceil(most / step - 1e-6);
    for (int i = 0; i <= steps; i++) {
        double y = up((double)i / steps);
        buffer_printf(out,
                      "<path class=\"grid\" d=\"M%d %.1fH%d\"/><text x=\"%d\" y=\"%.1f\" "
                      "text-anchor=\"end\">%.10g%s</text>\n",
                      LEFT, y, RIGHT, LEFT - 8, y + 4, i * step, chart->unit);
    }
    EACH (tick, chart->ticks, chart->tick_count)
        buffer_printf(out,
                      "<path class=\"grid\" d=\"M%.1f %dV%d\"/><text x=\"%.1f\" y=\"%d\" "
                      "text-anchor=\"middle\">%s</text>\n",
                      across(tick->place), TOP, BOTTOM + 4, across(tick->place), BOTTOM + 19,
                      tick->label);
    return steps * step;
}

static void put_curve(struct buffer *out, const struct curve *curve, double top)
{
    if (curve->ceiling > 0)
        buffer_printf(out, "<path class=\"ceiling %s\" d=\"M%d %.1fH%d\"/>\n", curve->name, LEFT,
                      up(curve->ceiling / top), RIGHT);
    buffer_printf(out, "<polyline class=\"%s\" points=\"", curve->name);
    for (size_t i = 0; i < curve->count; i++)
        buffer_printf(out, "%.1f,%.1f ", across((double)i / (double)(curve->count - 1)),
                      up(curve->values[i] / top));
    buffer_puts(out, "\"/>\n");
}

void svg_put_lines(struct buffer *out, const struct line_chart *chart)
{
    buffer_printf(out, "<figure><figcaption>%s", chart->title);
    EACH (curve, chart->curves, chart->curve_count)
        put_key(out, curve->name);
    open_picture(out, chart->title, HEIGHT);
    double top = put_axes(out, chart);
    EACH (curve, chart->curves, chart->curve_count)
        put_curve(out, curve, top);
    buffer_puts(out, "</svg></figure>\n");
}

/* A long one is cut between two characters. */
static void put_label(struct buffer *out, const char *label, int y)
{
    char start[LABEL_BYTES + 1] = "";
    size_t length = strnlen(label, LABEL_BYTES);
    while (length && ((unsigned char)label[length] & 0xC0) == 0x80)
        length--;
    memcpy(start, label, length);
    buffer_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">", BAR_LEFT - 8, y);
    html_put_text(out, start);
    buffer_printf(out, "%s</text>", label[length] ? "&#8230;" : "");
}

static void put_group(struct buffer *out, const struct bar_chart *chart, size_t number, double most)
{
    const struct bar_group *group = &chart->groups[number];
    int y = (int)number * GROUP_HEIGHT + 4;
    put_label(out, group->label, y + BAR_HEIGHT + 4);
    for (int bar = 0; bar < BARS_IN_A_GROUP; bar++, y += BAR_HEIGHT) {
        double width = MAX(group->values[bar] / most * (BAR_RIGHT - BAR_LEFT), 1);
        buffer_printf(out,
                      "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\"/><text "
                      "x=\"%.1f\" y=\"%d\">%s</text>\n",
                      chart->names[bar], BAR_LEFT, y, width, BAR_HEIGHT - 1, BAR_LEFT + width + 6,
                      y + BAR_HEIGHT - 3, group->texts[bar]);
    }
}

void svg_put_bars(struct buffer *out, const struct bar_chart *chart)
{
    double most = 1;
    EACH (group, chart->groups, chart->group_count)
        most = MAX(most, MAX(group->values[0], group->values[1]));
    buffer_printf(out, "<figure><figcaption>%s", chart->title);
    EACH (name, chart->names, BARS_IN_A_GROUP)
        put_key(out, *name);
    open_picture(out, chart->title, (int)chart->group_count * GROUP_HEIGHT);
    for (size_t number = 0; number < chart->group_count; number++)
        put_group(out, chart, number, most);
    buffer_puts(out, "</svg></figure>\n");
}
