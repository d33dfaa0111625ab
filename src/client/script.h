/* script.h - the text of job scripts, and the words of their directives. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Takes off a byte-order mark, and makes a script saved with CRLF or CR end its lines with LF. */
struct bytes script_normalise(struct arena *arena, struct bytes script);
bool script_is_utf16(const char *start);

enum {
    DIRECTIVE_MAX_LINES = 200,
    /* A continued directive is split afresh with each line. This bounds that for a whole script. */
    DIRECTIVES_MAX_REREAD_BYTES = 32 << 20,
    NAMED_VARIABLES_MAX = 10000, /* By one job's options. Each is compared with all the others. */
};

#define DIRECTIVES_TOO_LONG "directives that go on over several lines are too long"

enum split_result {
    SPLIT_COMPLETE,
    SPLIT_CONTINUED, /* It ends with a backslash. `err` is filled, in case nothing may follow. */
    SPLIT_FAILED,
};

/* Splits at blanks outside quotes, and stops at a word that begins with #. A backslash protects a
 * quote, a blank and the like, and is otherwise kept. Nothing is expanded. */
enum split_result split_words(struct arena *arena, const char *line, struct strings *words,
                              struct error *err);
