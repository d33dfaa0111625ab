#include "lsf/syntax/values.h"

#include "base/units.h"

#include <limits.h>
#include <time.h>

bool lsf_parse_flag(const char *text, bool *value)
{
    static const char *const words[] = {"n", "y", "no", "yes", "0", "1"};
    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        if (text_equal_nocase(text, words[i])) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

bool lsf_scan_minutes(const char **cursor, double *minutes)
{
    static const double longest_minutes = 1e9;
    if (!units_scan_decimal(cursor, minutes))
        return false;
    if (**cursor == ':') {
        double hours = *minutes;
        ++*cursor;
        if (!units_scan_decimal(cursor, minutes))
            return false;
        *minutes += 60 * hours;
    }
    return *minutes <= longest_minutes;
}

bool lsf_parse_duration(const char *text, int64_t *duration_ms)
{
    double minutes;
    if (!lsf_scan_minutes(&text, &minutes) || (*text && (*text != '/' || !text[1])))
        return false;
    int64_t whole = (int64_t)minutes;
    *duration_ms = (whole + ((double)whole < minutes)) * MINUTE_MS;
    return true;
}

bool lsf_parse_number(const char *text, double *number)
{
    double sign = *text == '-' ? -1 : 1;
    text += *text == '-' || *text == '+';
    if (!units_scan_decimal(&text, number) || *text || *number > (double)AMOUNT_MAX)
        return false;
    *number *= sign;
    return true;
}

bool lsf_parse_quantity(const char *text, int64_t unit, int64_t *quantity)
{
    double number;
    if (unit > 1)
        return units_parse_size(text, unit, quantity);
    if (!units_scan_decimal(&text, &number) || *text || number > (double)AMOUNT_MAX)
        return false;
    *quantity = (int64_t)number;
    return (double)*quantity == number;
}

bool lsf_parse_moment(const char *text, int64_t *time_ms)
{
    struct tm written = {.tm_isdst = -1};
    const char *rest = strptime(text, "%Y-%m-%d", &written);
    if (rest)
        rest = *rest == 'T' || *rest == ' ' ? strptime(rest + 1, "%H:%M", &written) : NULL;
    if (!rest || (*rest && !text_equal(rest, "Z")))
        return false;
    struct tm real = written;
    *time_ms = (*rest ? timegm(&real) : mktime(&real)) * SECOND_MS;
    /* Both functions carry 30 February over into March. */
    return *time_ms >= 0 && real.tm_mday == written.tm_mday;
}

/* `given` has the minute first, and the year last. */
static bool time_of(const int64_t *given, size_t count, struct tm base, int64_t *time_ms)
{
    static const int origins[] = {0, 0, 0, 1, 1900};
    int *const fields[] = {&base.tm_min, &base.tm_hour, &base.tm_mday, &base.tm_mon, &base.tm_year};
    for (size_t i = 0; i < count; i++)
        *fields[i] = (int)given[i] - origins[i];
    base.tm_sec = 0;
    base.tm_isdst = -1;
    int day = base.tm_mday;
    *time_ms = mktime(&base) * SECOND_MS;
    return *time_ms >= 0 && (count < 3 || base.tm_mday == day);
}

bool lsf_parse_coming_time(const char *text, int64_t now_ms, int64_t *time_ms)
{
    enum {
        FIELDS = 5,
        LEAP_CYCLE = 8
    };
    static const int64_t least[FIELDS] = {0, 0, 1, 1, 1970};
    static const int64_t most[FIELDS] = {59, 23, 31, 12, 9999};
    int64_t given[FIELDS] = {0};
    size_t count = 0;
    do {
        memmove(given + 1, given, (FIELDS - 1) * sizeof *given);
        if (++count > FIELDS || !text_scan_number(&text, given))
            return false;
    } while (*text == ':' && *text++);
    for (size_t i = 0; i < count; i++)
        if (given[i] < least[i] || given[i] > most[i])
            return false;
    struct tm base;
    localtime_r(&(time_t){now_ms / SECOND_MS}, &base);
    int *const carries[FIELDS] = {[2] = &base.tm_mday, [3] = &base.tm_mon, [4] = &base.tm_year};
    if (*text || count < 2 || count == FIELDS)
        return !*text && count == FIELDS && time_of(given, count, base, time_ms);
    for (int tries = 0; tries <= LEAP_CYCLE; tries++, ++*carries[count])
        if (time_of(given, count, base, time_ms) && *time_ms + MINUTE_MS > now_ms)
            return true;
    return false;
}

bool lsf_parse_windows(struct arena *arena, const char *text, struct windows *windows,
                       struct error *err)
{
    enum {
        MAX_WINDOWS = 100
    };
    struct strings words = text_split(arena, text, BLANKS);
    *windows = (struct windows){0};
    EACH (word, words.items, words.count) {
        struct window window;
        if (!window_parse(*word, &window))
            return FAIL(err, "expected a window such as 18:30-8:30, but found \"%s\"", *word);
        if (window.begin == window.end)
            return FAIL(err, "the window %s ends as it begins", *word);
        ARENA_PUSH(arena, windows->items, windows->count, window);
    }
    return windows->count <= MAX_WINDOWS || FAIL(err, "there may be %d windows", MAX_WINDOWS);
}

/* The end of the period is 24:00 on its last day. */
static const char *edge_text(struct arena *arena, int period, int minute)
{
    int day = MIN(minute, period - 1) / DAY_MINUTES;
    const char *clock = arena_printf(arena, "%d:%02d", minute / 60 - 24 * day, minute % 60);
    return period == WEEK_MINUTES ? arena_printf(arena, "%d:%s", day, clock) : clock;
}

const char *lsf_format_window(struct arena *arena, struct window window)
{
    return arena_printf(arena, "%s-%s", edge_text(arena, window.period, window.begin),
                        edge_text(arena, window.period, window.end));
}

bool lsf_take_preference(char *word, int *preference)
{
    char *plus = strchr(word, '+');
    int64_t level = plus ? 1 : 0;
    if (plus && (plus == word || (plus[1] && !text_to_integer(plus + 1, 0, INT_MAX, &level))))
        return false;
    if (plus)
        *plus = '\0';
    *preference = (int)level;
    return true;
}

static bool parse_member(char *word, struct member *member, struct error *err)
{
    *member = (struct member){.excluded = *word == '~'};
    word += member->excluded;
    if (!lsf_take_preference(word, &member->preference))
        return FAIL(err, "in \"%s\", a whole number must follow the +", word);
    /* This is how bqueues and bmgroup show a group, so people copy it. */
    if (text_ends(word, "/"))
        word[strlen(word) - 1] = '\0';
    if (!*word || !member_name_is_valid(word))
        return FAIL(err, "\"%s\" is not a name, or a range such as h[1-4,9]", word);
    if (strpbrk(word, "\"'()=;") || (strchr(word, ',') && !strchr(word, '[')))
        return FAIL(err, "\"%s\" is not a name; separate names with blanks", word);
    member->name = word;
    member->excluded |= text_equal_nocase(word, "none");
    if (text_equal_nocase(word, "all") || text_equal_nocase(word, "none"))
        member->kind = MEMBER_ALL;
    else if (text_equal_nocase(word, "others"))
        member->kind = MEMBER_OTHERS;
    return true;
}

bool lsf_parse_members(struct arena *arena, const char *text, struct members *members,
                       struct error *err)
{
    struct strings words = text_split(arena, text, BLANKS);
    *members = (struct members){0};
    EACH (word, words.items, words.count) {
        struct member member;
        if (!parse_member(*word, &member, err))
            return false;
        ARENA_PUSH(arena, members->items, members->count, member);
    }
    return true;
}

char *lsf_unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || (*text != '"' && *text != '\'') ||
        strchr(text + 1, *text) != &text[length - 1])
        return text;
    text[length - 1] = '\0';
    return text + 1;
}
