#include "base/window.h"

#include "base/text.h"
#include "base/units.h"

#include <time.h>

/* Returns how many fields the moment was written with, or 0 if it is none. */
static int scan_moment(const char **cursor, int *minutes)
{
    int64_t fields[3] = {0};
    int count = 0;
    do {
        *cursor += count > 0;
        if (count == 3 || !text_scan_number(cursor, &fields[count++]))
            return 0;
    } while (**cursor == ':');
    int64_t day = count == 3 ? fields[0] : 0;
    int64_t hour = fields[count == 3];
    int64_t minute = fields[1 + (count == 3)];
    if (day > 7 || hour > 24 || minute > 59 || hour * 60 + minute > DAY_MINUTES)
        return 0;
    *minutes = (int)(day % 7 * DAY_MINUTES + hour * 60 + minute);
    return count;
}

bool window_parse(const char *text, struct window *window)
{
    int fields = scan_moment(&text, &window->begin);
    if (!fields || *text++ != '-')
        return false;
    int end_fields = scan_moment(&text, &window->end);
    window->period = fields == 3 ? WEEK_MINUTES : DAY_MINUTES;
    return end_fields && (end_fields == 3) == (fields == 3) && !*text;
}

bool window_is_open(struct window window, int week_minute)
{
    int minute = week_minute % window.period;
    if (window.begin <= window.end)
        return minute >= window.begin && minute < window.end;
    return minute >= window.begin || minute < window.end;
}

static struct tm local_time(int64_t time_ms)
{
    time_t seconds = time_ms / SECOND_MS;
    struct tm local = {0};
    localtime_r(&seconds, &local);
    return local;
}

int window_week_minute(int64_t time_ms)
{
    struct tm local = local_time(time_ms);
    return local.tm_wday * DAY_MINUTES + local.tm_hour * 60 + local.tm_min;
}

int64_t window_utc_offset_ms(int64_t time_ms)
{
    return local_time(time_ms).tm_gmtoff * SECOND_MS;
}

static bool any_is_open(struct windows windows, int64_t minute)
{
    EACH (window, windows.items, windows.count)
        if (window_is_open(*window, (int)(minute % WEEK_MINUTES)))
            return true;
    return !windows.count;
}

/* From 1 to a whole period. */
static int64_t minutes_to(int edge, int64_t period, int64_t minute)
{
    return (edge - minute % period + 2 * period - 1) % period + 1;
}

int64_t windows_next(struct windows windows, bool open, int64_t time_ms, int64_t utc_offset_ms)
{
    /* Counted from a Sunday: 1970 began on a Thursday. */
    int64_t shift_ms = utc_offset_ms + 4 * DAY_MS;
    int64_t first = (time_ms + shift_ms) / MINUTE_MS;
    for (int64_t minute = first; minute <= first + WEEK_MINUTES;) {
        if (any_is_open(windows, minute) == open)
            return MAX(minute * MINUTE_MS - shift_ms, time_ms);
        int64_t step = WEEK_MINUTES + 1;
        EACH (window, windows.items, windows.count)
            step =
                MIN(step, minutes_to(open ? window->begin : window->end, window->period, minute));
        minute += step;
    }
    return NEVER_MS;
}
