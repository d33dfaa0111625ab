#include "lsf/commands/query/format.h"

#include "base/units.h"
#include "lsf/runtime/words.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>

enum {
    MAX_WIDTH = 4096
};

static const struct field *find_field(struct arena *arena, const struct format *format,
                                      const char *name)
{
    EACH (field, format->fields, format->field_count) {
        if (text_equal_nocase(field->name, name))
            return field;
        struct strings aliases = text_split(arena, text_or(field->aliases, ""), " ");
        EACH (alias, aliases.items, aliases.count)
            if (text_equal_nocase(*alias, name))
                return field;
    }
    return NULL;
}

static bool read_unit(const char *text, char *unit)
{
    *unit = (char)toupper((unsigned char)*text);
    return !*text || text_equal_nocase(text, "S") || (units_scan_suffix(&text) > 0 && !*text);
}

/* `shape` is what follows the name's colon: "[-][width][:unit]". */
static bool read_shape(char *shape, struct column *column)
{
    char *width = strsep(&shape, ":");
    int64_t number = column->field->width;
    column->right = *width == '-';
    width += column->right;
    if (*width && !text_to_integer(width, 0, MAX_WIDTH, &number))
        return false;
    column->width = (int)number;
    return read_unit(text_or(shape, ""), &column->unit);
}

static bool add_column(struct arena *arena, const struct field *field, const char *shape,
                       struct format *format)
{
    struct column column = {field};
    if (shape && !read_shape(arena_string(arena, shape), &column))
        return false;
    ARENA_PUSH(arena, format->columns, format->column_count, column);
    return true;
}

static bool read_column(struct arena *arena, char *word, struct format *format, struct error *err)
{
    char *shape = word;
    const char *name = strsep(&shape, ":");
    bool all = text_equal_nocase(name, "all");
    const struct field *first = all ? format->fields : find_field(arena, format, name);
    if (!first)
        return FAIL(err, "<%s> in the format string is not a valid field name.", name);
    EACH (field, first, all ? format->field_count : 1)
        if (!add_column(arena, field, shape, format))
            return FAIL(err, "<%s> in the format string has a bad width or unit.", name);
    return true;
}

/* Takes delimiter='c' out of the text, since c may be a blank. */
static bool take_delimiter(struct arena *arena, char *text, struct format *format,
                           struct error *err)
{
    char *start = strcasestr(text, "delimiter=");
    format->delimiter = " ";
    if (!start)
        return true;
    char *value = start + strlen("delimiter=");
    char *end = (*value == '\'' || *value == '"') && value[1] ? strchr(value + 2, *value) : NULL;
    if (!end)
        return FAIL(err, "The delimiter in the format string must stand in quotes.");
    format->delimiter = arena_copy(arena, value + 1, (size_t)(end - value - 1));
    if (text_equal(format->delimiter, "\\t"))
        format->delimiter = "\t";
    memset(start, ' ', (size_t)(end + 1 - start));
    return true;
}

static bool parse(struct arena *arena, const char *text, struct format *format, struct error *err)
{
    char *copy = arena_string(arena, text);
    if (!take_delimiter(arena, copy, format, err))
        return false;
    struct strings words = text_split(arena, copy, BLANKS);
    EACH (word, words.items, words.count)
        if (!read_column(arena, *word, format, err))
            return false;
    return format->column_count || FAIL(err, "The format string names no field.");
}

static const char *other_layout(struct session *session, const char *options)
{
    struct strings names = text_split(&session->arena, options, " ");
    EACH (name, names.items, names.count)
        if (option_given(&session->line, *name))
            return *name;
    return NULL;
}

bool layout_excludes(struct session *session, const char *layout, const char *others)
{
    const char *other = option_given(&session->line, layout) ? other_layout(session, others) : NULL;
    return !other || !complain("-%s cannot be used with -%s.", other, layout);
}

/* -w only says that nothing is to be cut, which also holds for a field without a width. */
bool format_choose(struct session *session, const char *setting, const char *other_layouts,
                   struct format *format)
{
    const char *text = option_value(&session->line, "o");
    const char *other = other_layout(session, other_layouts);
    struct error err;
    format->json = option_given(&session->line, "json");
    if (other && (text || format->json))
        return !complain("-%s cannot be used with -o or -json.", other);
    if (!text && !other && (format->json || !option_given(&session->line, "w")))
        text = session_setting(session, setting);
    if (!text)
        return !format->json || !complain("-json needs -o, or %s.", setting);
    return parse(&session->arena, text, format, &err) || !complain("%s", err.text);
}

bool format_choose_unit(const struct session *session, const char *setting, struct format *format)
{
    const char *text = text_or(session_setting(session, setting), "");
    char unit;
    if (!read_unit(text, &unit) && format->column_count)
        return !complain("%s: %s must be K, M, G, T, P, E, Z or S.", text, setting);
    EACH (column, format->columns, format->column_count)
        if (!column->unit)
            column->unit = unit;
    return true;
}

static void put_cell(const struct format *format, const struct column *column, const char *text,
                     bool whole, struct buffer *out)
{
    size_t length = whole ? strlen(text) : lsf_fitting_length(text, (size_t)column->width);
    if (column != format->columns)
        buffer_puts(out, format->delimiter);
    if (column->width)
        buffer_printf(out, column->right ? "%*.*s" : "%-*.*s", column->width, (int)length, text);
    else
        buffer_puts(out, text);
    if (column == &format->columns[format->column_count - 1])
        buffer_putc(out, '\n');
}

void format_header(const struct format *format, struct buffer *out)
{
    EACH (column, format->columns, format->column_count)
        put_cell(format, column, column->field->name, false, out);
}

static int append_json(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

/* LSF's own layout, which some clients read line by line. */
static void put_member(struct arena *arena, const char *key, const char *value, bool first,
                       struct buffer *out)
{
    json_t *string = json_string(text_to_utf8(arena, value));
    buffer_printf(out, "%s\n      \"%s\":", first ? "    {" : ",", key);
    json_dump_callback(string, append_json, out, JSON_ENCODE_ANY);
    json_decref(string);
}

static const char *shown_text(struct arena *arena, const struct column *column, const char *value)
{
    const char *text = text_flatten(arena_string(arena, value));
    if (column->width && column->field->keeps_tail)
        text = lsf_keep_tail(arena, text, (size_t)column->width);
    return text_or(text, "-");
}

void format_row(const struct format *format, const void *item, struct buffer *out)
{
    struct arena arena = {0};
    EACH (column, format->columns, format->column_count) {
        const struct field *field = column->field;
        struct cell cell = {&arena, item, format, column};
        const char *value = text_or(field->value ? field->value(&cell) : NULL, "");
        if (format->json)
            put_member(&arena, field->name, value, column == format->columns, out);
        else
            put_cell(format, column, shown_text(&arena, column, value), field->is_never_cut, out);
    }
    buffer_puts(out, format->json ? "\n    }" : "");
    arena_free(&arena);
}

void format_json_missing_job(const char *id, struct buffer *out)
{
    struct arena arena = {0};
    put_member(&arena, "JOBID", id, true, out);
    put_member(&arena, "ERROR", arena_printf(&arena, "Job <%s> is not found", id), false, out);
    buffer_puts(out, "\n    }");
    arena_free(&arena);
}

void format_json_open(const char *command, const char *noun, size_t count)
{
    printf("{\n  \"COMMAND\":\"%s\",\n  \"%s\":%zu,\n  \"RECORDS\":[\n", command, noun, count);
}

void format_json_close(size_t count)
{
    printf("%s  ]\n}\n", count ? "\n" : "");
}

void format_print(const struct session *session, const struct format *format, const char *command,
                  const char *noun, void *const *items, size_t count)
{
    struct buffer text = {0};
    if (format->json)
        format_json_open(command, noun, count);
    else if (!option_given(&session->line, "noheader"))
        format_header(format, &text);
    EACH (item, items, count) {
        buffer_separate(&text, format->json ? FORMAT_JSON_SEPARATOR : "");
        format_row(format, *item, &text);
    }
    fputs(buffer_text(&text), stdout);
    buffer_free(&text);
    if (format->json)
        format_json_close(count);
}
