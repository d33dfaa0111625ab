/* text.h - small operations on strings of bytes. Only those that say so assume UTF-8. */
#pragma once

#include "base/arena.h"

#define BLANKS " \t\r\n\f\v"

struct strings {
    char **items;
    size_t count;
};

/* For lists that began empty and grew only through this function. Keeps the pointer. */
void strings_add(struct arena *arena, struct strings *list, const char *text);
void strings_add_all(struct arena *arena, struct strings *list, struct strings more);
bool strings_contain(struct strings list, const char *text);
char *strings_join(struct arena *arena, struct strings list, const char *separator);

/* Without its NUL. */
static inline struct bytes text_as_bytes(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

/* Splits at any of `separators`, dropping empty pieces. */
struct strings text_split(struct arena *arena, const char *text, const char *separators);

/* Cuts trailing blanks in place, and returns the first byte that is not blank. */
char *text_trim(char *text);
const char *text_skip_blanks(const char *text);
const char *text_skip_bom(const char *text);

/* Copies in which the letters of ASCII have one case. */
char *text_lower(struct arena *arena, const char *text);
char *text_upper(struct arena *arena, const char *text);

bool text_equal(const char *a, const char *b);
bool text_equal_nocase(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);

/* `text`, unless it is NULL or empty. */
const char *text_or(const char *text, const char *fallback);

/* Reads decimal digits at `*cursor` and moves past them. False if there are none, or too many. */
bool text_scan_number(const char **cursor, int64_t *value);

/* The whole of `text` as an optionally signed integer within [min, max]. */
bool text_to_integer(const char *text, int64_t min, int64_t max, int64_t *value);

/* Whether it is exactly so many hexadecimal digits, in lower case. */
bool text_is_hexadecimal(const char *text, size_t digits);

/* Single-letter edits and swaps that turn `a` into `b`, ignoring case. Long texts are far apart. */
size_t text_distance(const char *a, const char *b);

/* Whether `text` matches `pattern`, in which only `*` is special. */
bool text_glob(const char *pattern, const char *text);

/* `text` as one word that a shell takes literally. */
char *text_shell_quote(struct arena *arena, const char *text);

/* `text` with each byte that is not part of valid UTF-8 replaced by `?`. */
char *text_to_utf8(struct arena *arena, const char *text);

/* Moves `text` onto one line in place, and disarms it for terminals: control bytes become blanks.
 */
char *text_flatten(char *text);

/* A copy of any bytes that is valid UTF-8 and that a terminal takes as text. */
char *text_printable(struct arena *arena, const char *text);
