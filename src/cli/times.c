/* times.c - times as administrators type them. */
#include "base/os/clock.h"
#include "base/units.h"
#include "cli/cli.h"
#include "lsf/syntax/values.h"

#include <ctype.h>
#include <time.h>

bool parse_span(const char *text, int64_t *span_ms)
{
    static const char letters[] = "smhd";
    static const int64_t units_ms[] = {SECOND_MS, MINUTE_MS, HOUR_MS, DAY_MS};
    *span_ms = 0;
    text += *text == '+';
    do {
        int64_t count;
        if (!text_scan_number(&text, &count) || count > INT32_MAX || !*text)
            return false;
        const char *letter = strchr(letters, tolower((unsigned char)*text++));
        if (!letter || *span_ms > AMOUNT_MAX)
            return false;
        *span_ms += count * units_ms[letter - letters];
    } while (*text);
    return true;
}

static bool parse_time_of_day(const char *text, int direction, int64_t *time_ms)
{
    time_t now = (time_t)(clock_wall_ms() / SECOND_MS);
    struct tm today;
    localtime_r(&now, &today);
    const char *rest = strptime(text, "%H:%M", &today);
    if (!rest || *rest)
        return false;
    today.tm_sec = 0;
    today.tm_isdst = -1;
    struct tm other_day = today;
    other_day.tm_mday += direction;
    time_t moment = mktime(&today);
    *time_ms = SECOND_MS * (COMPARE(moment, now) == -direction ? mktime(&other_day) : moment);
    return true;
}

static bool parse_date(const char *text, int64_t *time_ms)
{
    struct arena arena = {0};
    bool read = lsf_parse_moment(text, time_ms) ||
                lsf_parse_moment(arena_printf(&arena, "%sT0:00", text), time_ms);
    arena_free(&arena);
    return read;
}

static bool parse_time(const char *text, int direction, int64_t *time_ms)
{
    int64_t span_ms;
    if (!parse_span(text, &span_ms))
        return parse_time_of_day(text, direction, time_ms) || parse_date(text, time_ms);
    *time_ms = clock_wall_ms() + direction * span_ms;
    return true;
}

bool time_option_read(struct time_option option, const char *text, int64_t *time_ms)
{
    if (!text || parse_time(text, option.direction, time_ms))
        return true;
    trouble("%s takes a time such as %s or 2027-01-31T18:00, not \"%s\"", option.name,
            option.examples, text);
    return false;
}
