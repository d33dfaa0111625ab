/* pattern.h - POSIX extended regular expressions that somebody else wrote. */
#pragma once

#include <regex.h>
#include <stdbool.h>

/* As regcomp() with REG_EXTENDED, REG_NOSUB and `flags`; release the result with regfree(). False
 * if the text is malformed, has a back-reference, or would cost too much time or memory. */
bool pattern_compile(regex_t *pattern, const char *text, int flags);
