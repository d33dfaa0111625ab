#include "torque/syntax/values.h"

#include "base/units.h"
#include "model/indices.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"

enum {
    WORD_BYTES = 8
};

static const char size_prefixes[] = "kmgtpe";

bool pbs_parse_duration(const char *text, int64_t *duration_ms)
{
    static const int64_t units_ms[] = {SECOND_MS, MINUTE_MS, HOUR_MS, DAY_MS};
    int64_t fields[ARRAY_LEN(units_ms)];
    size_t count = 0;
    for (bool more = true; more; text += more) {
        if (count == ARRAY_LEN(fields) || !text_scan_number(&text, &fields[count]) ||
            fields[count++] > INT32_MAX)
            return false;
        more = *text == ':';
    }
    if (*text == '.')
        text += 1 + strspn(text + 1, DIGITS);
    *duration_ms = 0;
    for (size_t i = 0; i < count; i++)
        *duration_ms += fields[count - 1 - i] * units_ms[i];
    /* It is stored as text that begins with the hours, and must be readable again. */
    return !*text && *duration_ms / HOUR_MS <= INT32_MAX;
}

char *pbs_duration_text(struct arena *arena, int64_t duration_ms)
{
    return arena_printf(arena, "%02ld:%02ld:%02ld", duration_ms / HOUR_MS,
                        duration_ms % HOUR_MS / MINUTE_MS, duration_ms % MINUTE_MS / SECOND_MS);
}

bool pbs_parse_size(const char *text, int64_t *bytes)
{
    int64_t number;
    if (!text_scan_number(&text, &number))
        return false;
    const char *prefix = *text ? strchr(size_prefixes, tolower((unsigned char)*text)) : NULL;
    text += prefix != NULL;
    bool in_words = text_equal_nocase(text, "w");
    int64_t unit = prefix ? INT64_C(1) << 10 * (prefix - size_prefixes + 1) : 1;
    if ((*text && !in_words && !text_equal_nocase(text, "b")) ||
        number > AMOUNT_MAX / unit / (in_words ? WORD_BYTES : 1))
        return false;
    *bytes = number * unit * (in_words ? WORD_BYTES : 1);
    return true;
}

char *pbs_size_text(struct arena *arena, int64_t bytes)
{
    int powers = 0;
    for (; bytes && bytes % KIB == 0; bytes /= KIB)
        powers++;
    return arena_printf(arena, "%ld%.*sb", bytes, powers > 0, size_prefixes + MAX(powers - 1, 0));
}

bool pbs_parse_flag(const char *text, bool *value)
{
    static const char *const spellings[][2] = {
        {"false", "true"}, {"f", "t"}, {"no", "yes"}, {"n", "y"}, {"0", "1"}};
    for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
        if (text_equal_nocase(text, spellings[i][0]) || text_equal_nocase(text, spellings[i][1])) {
            *value = text_equal_nocase(text, spellings[i][1]);
            return true;
        }
    }
    return false;
}

static int two_digits(const char *text)
{
    return 10 * (text[0] - '0') + text[1] - '0';
}

/* -1 for a day that the month lacks. */
static time_t exact_time(struct tm wanted)
{
    struct tm made = wanted;
    made.tm_isdst = -1;
    time_t time = mktime(&made);
    return made.tm_mday == wanted.tm_mday ? time : -1;
}

/* `fields` is how many pairs of digits were given. */
static void advance(struct tm *date, size_t fields)
{
    enum {
        WITH_DAY = 3
    };
    if (fields < WITH_DAY) {
        struct tm tomorrow = {
            .tm_year = date->tm_year, .tm_mon = date->tm_mon, .tm_mday = date->tm_mday + 1};
        timegm(&tomorrow);
        date->tm_year = tomorrow.tm_year;
        date->tm_mon = tomorrow.tm_mon;
        date->tm_mday = tomorrow.tm_mday;
    } else {
        date->tm_mon += fields == WITH_DAY ? 1 : 12;
    }
}

bool pbs_parse_date(const char *text, int64_t now_ms, int64_t *time_ms)
{
    enum {
        WITH_YEAR = 5,
        MOST_TRIES = 9 /* The 29th of February can be eight years away. */
    };
    size_t length = strspn(text, DIGITS);
    size_t fields = length / 2;
    const char *end = text + length;
    bool has_seconds = *end == '.' && strspn(end + 1, DIGITS) == 2 && !end[3];
    if (length % 2 || fields < 2 || fields > WITH_YEAR + 1 || (*end && !has_seconds))
        return false;
    time_t now = now_ms / SECOND_MS;
    struct tm date;
    localtime_r(&now, &date);
    date.tm_sec = has_seconds ? two_digits(end + 1) : 0;
    date.tm_min = two_digits(end - 2);
    date.tm_hour = two_digits(end - 4);
    date.tm_mday = fields > 2 ? two_digits(end - 6) : date.tm_mday;
    date.tm_mon = fields > 3 ? two_digits(end - 8) - 1 : date.tm_mon;
    if (fields >= WITH_YEAR)
        date.tm_year =
            two_digits(end - 10) + (fields > WITH_YEAR ? 100 * two_digits(text) - 1900 : 100);
    if (date.tm_sec > 61 || date.tm_min > 59 || date.tm_hour > 23 || date.tm_mon < 0 ||
        date.tm_mon > 11)
        return false;
    for (int tries = 1; fields < WITH_YEAR && exact_time(date) < now && tries < MOST_TRIES; tries++)
        advance(&date, fields);
    *time_ms = exact_time(date) * SECOND_MS;
    return *time_ms > 0;
}

bool pbs_parse_job_id(const char *text, struct pbs_job_id *id)
{
    int64_t job;
    int64_t index = 0;
    if (!text_scan_number(&text, &job))
        return false;
    *id = (struct pbs_job_id){(job_id)job, *text == '['};
    if (id->is_array) {
        text++;
        id->has_index = text_scan_number(&text, &index);
        id->index = (uint32_t)index;
        if (*text++ != ']' || index >= INDEX_MAX)
            return false;
    }
    return !*text || *text == '.' || *text == '@';
}

char *pbs_without_server(struct arena *arena, const char *destination)
{
    return arena_copy(arena, destination, strcspn(destination, "@"));
}

bool pbs_host_matches(const char *name, const char *host)
{
    size_t name_length = strlen(name);
    size_t host_length = strlen(host);
    if (*name == '*')
        return host_length >= name_length - 1 &&
               text_equal_nocase(host + host_length - (name_length - 1), name + 1);
    size_t shorter = MIN(name_length, host_length);
    char next = (name_length > host_length ? name : host)[shorter];
    return strncasecmp(name, host, shorter) == 0 && (!next || next == '.');
}
