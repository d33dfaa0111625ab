/* svg.h - charts as inline SVG. The page's style sheet gives them their colours. */
#pragma once

#include "base/buffer.h"

/* Any bytes, as text or as an attribute's value. */
void html_put_text(struct buffer *out, const char *text);

/* `name` is shown in the legend, and is also the class of what is drawn. */
struct curve {
    const char *name;
    const double *values; /* Evenly spaced, from the left edge to the right. */
    size_t count;
    double ceiling; /* Drawn as a dashed line, unless it is 0. */
};

struct tick {
    double place; /* From 0 to 1. */
    const char *label;
};

struct line_chart {
    const char *title;
    const char *unit; /* Follows each number of the upright axis. */
    struct curve *curves;
    size_t curve_count;
    struct tick *ticks;
    size_t tick_count;
};

void svg_put_lines(struct buffer *out, const struct line_chart *chart);

enum {
    BARS_IN_A_GROUP = 2
};

struct bar_group {
    const char *label;
    double values[BARS_IN_A_GROUP];
    const char *texts[BARS_IN_A_GROUP];
};

struct bar_chart {
    const char *title;
    const char *const *names; /* Of the bars in each group, as for a curve. */
    struct bar_group *groups;
    size_t group_count;
};

void svg_put_bars(struct buffer *out, const struct bar_chart *chart);
