/* document.h - the answer in words and tables, for a terminal or a page to lay out. Its texts may
 * hold any bytes, and live in the study's arena. */
#pragma once

#include "sim/whatif/comparison.h"

enum tone {
    TONE_PLAIN,
    TONE_BETTER,
    TONE_WORSE,
};

struct cell {
    const char *text;
    enum tone tone;
};

struct heading {
    const char *above; /* May be empty. */
    const char *below;
};

/* Its first column names the rows, and the others hold figures. */
struct table {
    const struct heading *headings;
    size_t columns;
    struct cell **rows;
    size_t row_count;
    bool has_users_text;  /* In the first column. */
    const char *footnote; /* Or NULL. */
};

struct line {
    const char *text;
    bool is_detail; /* Of the line before. */
};

/* What a page shows below a chapter's table. */
enum picture {
    PICTURE_NONE,
    PICTURE_COURSE, /* The distribution of waits, and use and backlog over time. */
    PICTURE_QUEUES,
    PICTURE_WINNERS,
    PICTURE_LOSERS,
};

struct chapter {
    const char *title;
    struct line *lines;
    size_t line_count;
    struct table table; /* It may have no rows. */
    enum picture picture;
};

struct document {
    struct chapter *chapters;
    size_t count;
};

/* compose.c: of bounded size, but that --all-users lifts the bound on rows. */
struct document document_compose(struct study *study, const struct comparison *comparison);

/* tables.c */
struct table table_of_totals(struct study *study, const struct comparison *comparison);
struct table table_of_fidelity(struct arena *arena, const struct fidelity *fidelity);
struct table table_of_contrasts(struct arena *arena, const char *kind, struct contrasts contrasts);
struct table table_of_changes(struct arena *arena, struct contrasts users);

/* Such as "45s", "12m05s" or "2d03h". */
const char *duration_text(struct arena *arena, double seconds);

/* terminal.c: to standard output. */
void document_print(struct arena *arena, const struct document *document);

/* page.c: one HTML file that needs nothing else. */
bool document_write_page(struct study *study, const struct comparison *comparison,
                         const struct document *document, const char *path, struct error *err);
