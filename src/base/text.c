#include "base/text.h"

#include "base/buffer.h"

#include <ctype.h>
#include <iconv.h>
#include <strings.h>

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
    ARENA_PUSH(arena, list->items, list->count, (char *)text);
}

void strings_add_all(struct arena *arena, struct strings *list, struct strings more)
{
    EACH (text, more.items, more.count)
        strings_add(arena, list, *text);
}

bool strings_contain(struct strings list, const char *text)
{
    EACH (item, list.items, list.count)
        if (text_equal(*item, text))
            return true;
    return false;
}

char *strings_join(struct arena *arena, struct strings list, const char *separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < list.count; i++) {
        buffer_puts(&joined, i ? separator : "");
        buffer_puts(&joined, list.items[i]);
    }
    return buffer_finish(&joined, arena);
}

struct strings text_split(struct arena *arena, const char *text, const char *separators)
{
    struct strings pieces = {0};
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        strings_add(arena, &pieces, arena_copy(arena, text, length));
        text += length;
    }
    return pieces;
}

char *text_trim(char *text)
{
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, BLANKS);
}

const char *text_skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

const char *text_skip_bom(const char *text)
{
    static const char mark[] = "\xEF\xBB\xBF";
    return text_starts(text, mark) ? text + strlen(mark) : text;
}

static char *convert_letters(struct arena *arena, const char *text, int (*convert)(int))
{
    char *copy = arena_string(arena, text);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)convert((unsigned char)*letter);
    return copy;
}

char *text_lower(struct arena *arena, const char *text)
{
    return convert_letters(arena, text, tolower);
}

char *text_upper(struct arena *arena, const char *text)
{
    return convert_letters(arena, text, toupper);
}

bool text_is_hexadecimal(const char *text, size_t digits)
{
    return strspn(text, "0123456789abcdef") == digits && !text[digits];
}

bool text_equal(const char *a, const char *b)
{
    return *a == *b && strcmp(a, b) == 0;
}

bool text_equal_nocase(const char *a, const char *b)
{
    return strcasecmp(a, b) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && text_equal(text + length - strlen(suffix), suffix);
}

const char *text_or(const char *text, const char *fallback)
{
    return text && *text ? text : fallback;
}

bool text_scan_number(const char **cursor, int64_t *value)
{
    const char *at = *cursor;
    int64_t total = 0;
    for (; isdigit((unsigned char)*at); at++)
        if (__builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, *at - '0', &total))
            return false;
    if (at == *cursor)
        return false;
    *cursor = at;
    *value = total;
    return true;
}

bool text_to_integer(const char *text, int64_t min, int64_t max, int64_t *value)
{
    int64_t sign = *text == '-' ? -1 : 1;
    int64_t size;
    text += *text == '-' || *text == '+';
    if (!text_scan_number(&text, &size) || *text || sign * size < min || sign * size > max)
        return false;
    *value = sign * size;
    return true;
}

static uint8_t folded(char letter)
{
    return (uint8_t)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

/* A column of the usual table of distances, with a bit for each row. Neighbours in that table
 * differ by at most one, so it is enough to know where they do. */
struct distance_column {
    uint64_t rises; /* From the row above, as the next. */
    uint64_t falls;
    uint64_t level;   /* With the cell above and to the left. */
    uint64_t matches; /* The rows that have the column's letter. */
};

/* Myers' bit-parallel step, with Hyyro's term for swaps. */
static struct distance_column next_column(struct distance_column left, uint64_t matches)
{
    uint64_t swaps = (~left.level & matches) << 1 & left.matches;
    uint64_t carried = ((matches & left.rises) + left.rises) ^ left.rises;
    uint64_t level = carried | matches | left.falls | swaps;
    uint64_t above_left = (left.falls | ~(level | left.rises)) << 1 | 1;
    uint64_t below_left = (level & left.rises) << 1;
    return (struct distance_column){below_left | ~(level | above_left), above_left & level, level,
                                    matches};
}

/* Every unknown key of a configuration is put to this with every known one. */
size_t text_distance(const char *a, const char *b)
{
    enum {
        LONGEST = 48
    };
    size_t rows = strnlen(a, LONGEST + 1);
    size_t columns = strnlen(b, LONGEST + 1);
    if (rows > LONGEST || columns > LONGEST)
        return LONGEST;

    uint64_t rows_with[UINT8_MAX + 1] = {0};
    for (size_t row = 0; row < rows; row++)
        rows_with[folded(a[row])] |= UINT64_C(1) << row;
    struct distance_column column = {.rises = UINT64_MAX};
    EACH (letter, b, columns)
        column = next_column(column, rows_with[folded(*letter)]);

    uint64_t all_rows = (UINT64_C(1) << rows) - 1;
    return columns + (size_t)__builtin_popcountll(column.rises & all_rows) -
           (size_t)__builtin_popcountll(column.falls & all_rows);
}

bool text_glob(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

char *text_shell_quote(struct arena *arena, const char *text)
{
    struct buffer quoted = {0};
    buffer_putc(&quoted, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buffer_puts(&quoted, "'\\''");
        else
            buffer_putc(&quoted, *text);
    }
    buffer_putc(&quoted, '\'');
    return buffer_finish(&quoted, arena);
}

char *text_to_utf8(struct arena *arena, const char *text)
{
    char *result = arena_string(arena, text);
    char *in = result;
    while (*in && isascii(*in))
        in++;
    size_t in_left = strlen(in);
    if (!in_left)
        return result;
    /* The output is thrown away: UTF-32 is the target because it refuses all that JSON does. */
    size_t out_left = 4 * (in_left + 1);
    char *out = arena_alloc(arena, out_left, 1);
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    INVARIANT((intptr_t)converter != -1);
    while (in_left && iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1)
        *in = '?';
    iconv_close(converter);
    return result;
}

char *text_flatten(char *text)
{
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    return text;
}

char *text_printable(struct arena *arena, const char *text)
{
    char *result = text_flatten(text_to_utf8(arena, text));
    /* Terminals also obey U+0080 to U+009F. */
    for (char *at = result; (at = strchr(at, '\xC2')); at++)
        if ((unsigned char)at[1] < 0xA0)
            memset(at, '?', 2);
    return result;
}
