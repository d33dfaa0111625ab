/* terminal.c - a document as plain text. */
#include "sim/whatif/show/document.h"

#include <stdio.h>

static size_t *widths_of(struct arena *arena, const struct table *table)
{
    size_t *widths = arena_alloc(arena, table->columns, sizeof *widths);
    for (size_t column = 0; column < table->columns; column++) {
        const struct heading *heading = &table->headings[column];
        widths[column] = MAX(strlen(heading->above), strlen(heading->below));
        EACH (row, table->rows, table->row_count)
            widths[column] = MAX(widths[column], strlen((*row)[column].text));
    }
    return widths;
}

/* Users' names come last, so that neither a long one nor a wide letter shifts a column. */
static void print_row(struct arena *arena, const struct table *table, const size_t *widths,
                      const struct cell *cells)
{
    if (!table->has_users_text)
        printf("  %-*s", (int)widths[0], cells[0].text);
    for (size_t column = 1; column < table->columns; column++)
        printf("  %*s", (int)widths[column], cells[column].text);
    if (table->has_users_text && *cells[0].text)
        printf("  %s", text_printable(arena, cells[0].text));
    putchar('\n');
}

static void print_table(struct arena *arena, const struct table *table)
{
    const size_t *widths = widths_of(arena, table);
    struct cell *above = arena_alloc(arena, table->columns, sizeof *above);
    struct cell *below = arena_alloc(arena, table->columns, sizeof *below);
    bool has_above = false;
    for (size_t column = 0; column < table->columns; column++) {
        above[column].text = table->headings[column].above;
        below[column].text = table->headings[column].below;
        has_above = has_above || *above[column].text;
    }
    if (has_above)
        print_row(arena, table, widths, above);
    print_row(arena, table, widths, below);
    EACH (row, table->rows, table->row_count)
        print_row(arena, table, widths, *row);
    if (table->footnote)
        printf("  %s\n", table->footnote);
}

void document_print(struct arena *arena, const struct document *document)
{
    EACH (chapter, document->chapters, document->count) {
        printf("%s%s\n", chapter == document->chapters ? "" : "\n", chapter->title);
        EACH (line, chapter->lines, chapter->line_count)
            printf("  %s%s\n", line->is_detail ? "  " : "", text_printable(arena, line->text));
        if (chapter->table.row_count)
            print_table(arena, &chapter->table);
    }
}
