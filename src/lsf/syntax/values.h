/* values.h - the small notations that LSF's files and commands share. */
#pragma once

#include "base/error.h"
#include "base/window.h"
#include "model/members.h"

/* Y, yes, N, no, 1 or 0, in any case. */
bool lsf_parse_flag(const char *text, bool *value);

/* Reads "[hours:]minutes" at `*cursor`, and moves past it. */
bool lsf_scan_minutes(const char **cursor, double *minutes);

/* "[hours:]minutes[/host]". A fraction of a minute rounds up. The host is not used: limits are not
 * scaled by processor speed. */
bool lsf_parse_duration(const char *text, int64_t *duration_ms);

/* The whole of `text` as an optionally signed decimal. */
bool lsf_parse_number(const char *text, double *number);

/* A size in `unit` bytes if that is above 1, and otherwise a whole number. */
bool lsf_parse_quantity(const char *text, int64_t unit, int64_t *quantity);

/* "2027-01-31T18:30", in local time unless Z follows. A blank may stand for the T. */
bool lsf_parse_moment(const char *text, int64_t *time_ms);

/* "[[[year:]month:]day:]hour:minute", in local time. What is left out is such that the moment is
 * the next one from the minute of `now_ms` on. */
bool lsf_parse_coming_time(const char *text, int64_t now_ms, int64_t *time_ms);

/* "20:00-7:00 5:19:00-1:7:00". */
bool lsf_parse_windows(struct arena *arena, const char *text, struct windows *windows,
                       struct error *err);

/* One of those. */
const char *lsf_format_window(struct arena *arena, struct window window);

/* "all ~h1 group+2 others h[1-4]". `none` excludes everyone. */
bool lsf_parse_members(struct arena *arena, const char *text, struct members *members,
                       struct error *err);

/* Takes a trailing "+N" off `word`. Without one, the preference is 0. */
bool lsf_take_preference(char *word, int *preference);

/* Takes one pair of like quotes off the whole of `text`, if it has them. */
char *lsf_unquote(char *text);
