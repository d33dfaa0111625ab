#include "cli/overview/table.h"

#include "base/buffer.h"

#include <locale.h>
#include <wchar.h>

struct glyph {
    size_t bytes;
    size_t columns;
    bool printable;
};

/* Only here is text taken for UTF-8, so the process keeps its locale. */
static struct glyph glyph_at(const char *text)
{
    static locale_t utf8;
    if ((unsigned char)*text < 0x80)
        return (struct glyph){1, 1, *text >= ' ' && *text != 0x7f};
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    wchar_t wide;
    size_t available = strnlen(text, 4);
    size_t bytes = mbrtowc(&wide, text, available, &(mbstate_t){0});
    int columns = bytes <= available ? wcwidth(wide) : -1;
    uselocale(before);
    return (struct glyph){bytes <= available ? bytes : 1, columns < 0 ? 1 : (size_t)columns,
                          columns >= 0};
}

static size_t width_of(const char *text)
{
    size_t width = 0;
    for (struct glyph glyph; *text; text += glyph.bytes) {
        glyph = glyph_at(text);
        width += glyph.columns;
    }
    return width;
}

char *text_for_terminal(struct arena *arena, const char *text, size_t columns)
{
    struct buffer shown = {0};
    bool cut = width_of(text) > columns;
    size_t room = columns - cut;
    for (struct glyph glyph; *text && (glyph = glyph_at(text)).columns <= room;
         text += glyph.bytes) {
        buffer_append(&shown, glyph.printable ? text : "?", glyph.printable ? glyph.bytes : 1);
        room -= glyph.columns;
    }
    buffer_puts(&shown, cut ? "*" : "");
    return buffer_finish(&shown, arena);
}

void table_begin_row(struct text_table *table)
{
    ARENA_PUSH(table->arena, table->rows, table->row_count, (struct strings){0});
}

void table_put(struct text_table *table, const char *format, ...)
{
    struct strings *row = &table->rows[table->row_count - 1];
    INVARIANT(row->count < TABLE_MOST_COLUMNS);
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(table->arena, format, arguments);
    va_end(arguments);
    size_t columns = !row->count && table->widest_first ? table->widest_first : SIZE_MAX;
    strings_add(table->arena, row, text_for_terminal(table->arena, text, columns));
}

void table_add_heading(struct text_table *table, const char *words)
{
    struct strings titles = text_split(table->arena, words, " ");
    table_begin_row(table);
    EACH (title, titles.items, titles.count)
        table_put(table, "%s", *title);
}

static char *line_of(const struct text_table *table, struct strings row, const size_t *widths)
{
    struct buffer line = {0};
    for (size_t i = 0; i < row.count; i++) {
        size_t padding = widths[i] - width_of(row.items[i]);
        bool left = table->left >> i & 1;
        buffer_repeat(&line, ' ', (i ? 2 : 0) + (left ? 0 : padding));
        buffer_puts(&line, row.items[i]);
        buffer_repeat(&line, ' ', left ? padding : 0);
    }
    while (line.size && line.data[line.size - 1] == ' ')
        buffer_truncate(&line, line.size - 1);
    return buffer_finish(&line, table->arena);
}

struct strings table_lines(const struct text_table *table, size_t count)
{
    size_t widths[TABLE_MOST_COLUMNS] = {0};
    struct strings lines = {0};
    EACH (row, table->rows, count) {
        for (size_t i = 0; i < row->count; i++) {
            size_t width = width_of(row->items[i]);
            widths[i] = MAX(widths[i], width);
        }
    }
    EACH (row, table->rows, count)
        strings_add(table->arena, &lines, line_of(table, *row, widths));
    return lines;
}
