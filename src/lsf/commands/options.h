/* options.h - LSF's options: single-dash words, which may be bundled or have their value attached.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Names without their dash, separated by blanks. A colon follows one that takes a value. -h and -V
 * are always known. */
struct option_syntax {
    const char *known;
    const char *unsupported; /* LSF has these; each is refused by name. */
};

#define OPTIONS(...) (&(const struct option_syntax){__VA_ARGS__})

struct option_use {
    const char *name;
    const char *value; /* "" for an option that takes none. */
};

struct command_line {
    struct option_use *uses;
    size_t use_count;
    struct strings operands; /* From the first word that is no option. */
};

/* Adds to the uses already in `line`. */
bool options_parse(struct arena *arena, const struct option_syntax *syntax, struct strings words,
                   struct command_line *line, struct error *err);

/* The value of its last use, or NULL. */
const char *option_value(const struct command_line *line, const char *name);
bool option_given(const struct command_line *line, const char *name);

/* In these two, blanks separate the `names`. The values come in the order in which they were given.
 */
struct strings option_values(struct arena *arena, const struct command_line *line,
                             const char *names);
struct command_line options_without(struct arena *arena, const struct command_line *line,
                                    const char *names);
