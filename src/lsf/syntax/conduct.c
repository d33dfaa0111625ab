#include "lsf/syntax/conduct.h"

#include "base/units.h"
#include "client/signals.h"
#include "lsf/syntax/values.h"

#include <ctype.h>
#include <signal.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define HIGHEST_KHZ 1e8

enum {
    LINE_MAX_BYTES = 4094,
    ADDRESS_MAX_BYTES = 254,
    MAX_TRANSFERS = 1000,
};

static bool expected(struct conduct_value value, const char *what, struct error *err)
{
    return FAIL(err, "expected %s, but found \"%.200s\"", what, value.text);
}

static struct conduct_value part_of(struct conduct_value value, const char *text)
{
    value.text = text;
    return value;
}

bool lsf_parse_line(struct conduct_value value, void *field, struct error *err)
{
    *(const char **)field = value.text;
    return (*text_skip_blanks(value.text) && strlen(value.text) <= LINE_MAX_BYTES) ||
           FAIL(err, "expected from 1 to %d bytes", LINE_MAX_BYTES);
}

bool lsf_parse_program_path(struct conduct_value value, void *field, struct error *err)
{
    return *value.text == '/' ? lsf_parse_line(value, field, err)
                              : expected(value, "a path that begins with /", err);
}

bool lsf_is_address(const char *text)
{
    return *text && !strchr("-/|", *text) && strlen(text) <= ADDRESS_MAX_BYTES &&
           !text[strspn(text, NAME_BYTES "@.+=!%")];
}

bool lsf_parse_addresses(struct conduct_value value, void *field, struct error *err)
{
    struct strings addresses = text_split(value.arena, value.text, ", ");
    bool sound = addresses.count > 0;
    EACH (address, addresses.items, addresses.count)
        sound &= lsf_is_address(*address);
    return sound ? lsf_parse_line(value, field, err)
                 : expected(value, "mail addresses, such as name@example.org", err);
}

bool lsf_is_method(const char *text)
{
    return !text[strspn(text, NAME_BYTES)];
}

bool lsf_parse_method(struct conduct_value value, void *field, struct error *err)
{
    return lsf_is_method(value.text) ? lsf_parse_line(value, field, err)
                                     : expected(value, "a name of letters, digits, _ and -", err);
}

static bool add_codes(struct arena *arena, const char *list, bool *codes)
{
    struct strings words = text_split(arena, list, BLANKS);
    EACH (word, words.items, words.count) {
        bool removes = **word == '~';
        int64_t code;
        if (text_equal_nocase(*word, "all"))
            memset(codes, true, EXIT_CODES);
        else if (text_to_integer(*word + removes, 0, EXIT_CODES - 1, &code))
            codes[code] = !removes;
        else
            return false;
    }
    return true;
}

static bool add_all_codes(struct arena *arena, char *rest, struct exit_codes *codes)
{
    for (char *word; (word = strcasestr(rest, "EXCLUDE"));) {
        char *inner = (char *)text_skip_blanks(word + strlen("EXCLUDE"));
        char *end = strchr(inner, ')');
        if (*inner != '(' || !end)
            return false;
        *word = '\0';
        *end = '\0';
        if (!add_codes(arena, rest, codes->listed) ||
            !add_codes(arena, inner + 1, codes->excluding))
            return false;
        rest = end + 1;
    }
    return add_codes(arena, rest, codes->listed);
}

bool lsf_parse_exit_codes(struct arena *arena, const char *text, struct exit_codes *codes,
                          struct error *err)
{
    *codes = (struct exit_codes){0};
    if (!add_all_codes(arena, arena_string(arena, text), codes))
        return FAIL(err, "expected exit codes from 0 to 255, but found \"%.200s\"", text);
    for (int code = 0; code < EXIT_CODES; code++)
        codes->listed[code] |= codes->excluding[code];
    return true;
}

bool lsf_parse_requeue_codes(struct conduct_value value, void *field, struct error *err)
{
    struct exit_codes codes;
    return lsf_parse_line(value, field, err) &&
           lsf_parse_exit_codes(value.arena, value.text, &codes, err);
}

bool lsf_parse_success_codes(struct conduct_value value, void *field, struct error *err)
{
    return strchr(value.text, '(') ? expected(value, "exit codes without EXCLUDE", err)
                                   : lsf_parse_requeue_codes(value, field, err);
}

static bool parse_exact_minutes(const char *text, int64_t *duration_ms)
{
    double minutes;
    if (!lsf_scan_minutes(&text, &minutes) || *text)
        return false;
    *duration_ms = (int64_t)(minutes * (double)MINUTE_MS + 0.5);
    return true;
}

bool lsf_parse_minutes(struct conduct_value value, void *field, struct error *err)
{
    return (parse_exact_minutes(value.text, field) && *(int64_t *)field) ||
           expected(value, "[hours:]minutes above zero", err);
}

bool lsf_parse_minutes_or_zero(struct conduct_value value, void *field, struct error *err)
{
    if (!parse_exact_minutes(value.text, field))
        return expected(value, "minutes", err);
    ++*(int64_t *)field;
    return true;
}

bool lsf_parse_cpu_limit(struct conduct_value value, int64_t *limit_ms, const char **host,
                         struct error *err)
{
    char *rest = arena_string(value.arena, value.text);
    const char *time = strsep(&rest, "/");
    *host = rest;
    return (parse_exact_minutes(time, limit_ms) && *limit_ms && (!rest || *rest)) ||
           expected(value, "[hours:]minutes[/host], above zero", err);
}

struct strings lsf_split_limits(struct arena *arena, const char *text)
{
    struct strings words = text_split(arena, text, BLANKS);
    bool has_unit = words.count == 2 && isalpha((unsigned char)*words.items[1]);
    return has_unit ? text_split(arena, text, "") : words;
}

bool lsf_parse_size(struct conduct_value value, void *field, struct error *err)
{
    return (units_parse_size(value.text, value.unit, field) && *(int64_t *)field) ||
           expected(value, "a size above zero, such as 500 or 4G", err);
}

bool lsf_parse_size_or_zero(struct conduct_value value, void *field, struct error *err)
{
    if (!units_parse_size(value.text, value.unit, field))
        return expected(value, "a size, such as 0 or 4G", err);
    ++*(int64_t *)field;
    return true;
}

bool lsf_parse_kilobytes(struct conduct_value value, void *field, struct error *err)
{
    value.unit = KIB;
    return lsf_parse_size(value, field, err);
}

bool lsf_parse_count(struct conduct_value value, void *field, struct error *err)
{
    return text_to_integer(value.text, 1, INT32_MAX, field) ||
           expected(value, "a whole number from 1 up", err);
}

bool lsf_parse_frequency(struct conduct_value value, void *field, struct error *err)
{
    static const struct {
        const char *name;
        double khz;
    } units[] = {{"", 1e6}, {"GHz", 1e6}, {"MHz", 1e3}, {"KHz", 1}};
    const char *rest = value.text;
    double number = 0;
    double khz = 0;
    bool scanned = units_scan_decimal(&rest, &number);
    EACH (unit, units, ARRAY_LEN(units))
        if (scanned && text_equal_nocase(unit->name, text_skip_blanks(rest)))
            khz = number * unit->khz;
    if (khz < 1 || khz > HIGHEST_KHZ)
        return expected(value, "a frequency such as 2.5GHz or 1800MHz", err);
    *(int64_t *)field = (int64_t)(khz + 0.5);
    return true;
}

bool lsf_parse_signal(struct conduct_value value, void *field, struct error *err)
{
    int signal = signal_number(value.text);
    *(int32_t *)field = signal;
    return (signal && signal != SIGSTOP) || expected(value, "a signal such as URG", err);
}

static bool parse_checkpoint_word(struct conduct_value word, Pb__Conduct *conduct,
                                  struct error *err)
{
    if (text_starts(word.text, "method="))
        return lsf_parse_method(part_of(word, word.text + strlen("method=")),
                                &conduct->checkpoint_method, err);
    if (text_starts(word.text, "init="))
        return lsf_parse_minutes(part_of(word, word.text + strlen("init=")),
                                 &conduct->checkpoint_delay_ms, err);
    return lsf_parse_minutes(word, &conduct->checkpoint_period_ms, err);
}

bool lsf_parse_checkpointing(struct conduct_value value, void *field, struct error *err)
{
    Pb__Conduct *conduct = field;
    struct strings words = text_split(value.arena, value.text, BLANKS);
    conduct->checkpoint_period_ms = 0;
    conduct->checkpoint_delay_ms = 0;
    conduct->checkpoint_method = field_text(NULL);
    for (size_t i = 1; i < words.count; i++)
        if (!parse_checkpoint_word(part_of(value, words.items[i]), conduct, err))
            return false;
    return lsf_parse_line(part_of(value, words.count ? words.items[0] : ""),
                          &conduct->checkpoint_directory, err);
}

bool lsf_parse_transfer(struct conduct_value value, void *field, struct error *err)
{
    Pb__Conduct *conduct = field;
    size_t start = strcspn(value.text, "<>");
    size_t length = strspn(value.text + start, "<>");
    const char *sign = arena_copy(value.arena, value.text + start, length);
    Pb__Transfer *transfer = MESSAGE_NEW(value.arena, transfer);
    transfer->local = text_trim(arena_copy(value.arena, value.text, start));
    transfer->remote = text_trim(arena_string(value.arena, value.text + start + length));
    transfer->remote = field_text(text_or(transfer->remote, transfer->local));
    transfer->before = strchr(sign, '>') != NULL;
    transfer->after = strchr(sign, '<') != NULL;
    transfer->appends = text_equal(sign, "<<");
    if (!length || length > 2 || text_equal(sign, ">>") || !*transfer->local ||
        strpbrk(transfer->remote, "<>") || strlen(value.text) > LINE_MAX_BYTES)
        return expected(value, "\"local > remote\", with >, <, <<, >< or <>", err);
    /* The list may have been unpacked, and then has no room to grow in. */
    Pb__Transfer **all = arena_alloc(value.arena, conduct->n_transfers + 1, sizeof *all);
    for (size_t i = 0; i < conduct->n_transfers; i++)
        all[i] = conduct->transfers[i];
    all[conduct->n_transfers++] = transfer;
    conduct->transfers = all;
    return conduct->n_transfers <= MAX_TRANSFERS ||
           FAIL(err, "expected at most %d files", MAX_TRANSFERS);
}
