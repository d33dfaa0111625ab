/* table.h - aligned columns of text that may come from users. */
#pragma once

#include "base/text.h"

enum {
    TABLE_MOST_COLUMNS = 24
};

struct text_table {
    struct arena *arena;
    unsigned left;       /* A bit for each column that is aligned left. */
    size_t widest_first; /* The first column is cut to this. 0: it is not. */
    struct strings *rows;
    size_t row_count;
};

/* Begins a row, to which table_put() then adds cells. */
void table_begin_row(struct text_table *table);
void table_put(struct text_table *table, const char *format, ...) PRINTF_LIKE(2);

/* A row with a cell for each word. */
void table_add_heading(struct text_table *table, const char *words);

/* The first `count` rows, each fit for a terminal. */
struct strings table_lines(const struct text_table *table, size_t count);

/* At most `columns` wide, ending in `*` if it was cut. Whatever is not printable UTF-8 becomes `?`.
 */
char *text_for_terminal(struct arena *arena, const char *text, size_t columns);
