/* values.c - the values of settings, by their types. */
#include "torque/syntax/values.h"
#include "base/pattern.h"
#include "base/units.h"
#include "torque/config/maui/reader.h"

#define NUMBER_MAX 1e15
#define SEPARATORS " ,:;"

enum {
    EXPRESSION_MAX_BYTES = 256,
    NAME_MAX_BYTES = 256,
};

static bool parse_number(const char *text, double *number)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    bool read = units_scan_decimal(&text, number) && !*text && *number <= NUMBER_MAX;
    *number = negative ? -*number : *number;
    return read;
}

static bool parse_seconds(const char *text, double *seconds)
{
    int64_t duration_ms = 0;
    bool read = pbs_parse_duration(text, &duration_ms);
    *seconds = (double)duration_ms / SECOND_MS;
    return read && *seconds <= NUMBER_MAX / SECOND_MS;
}

static bool is_in_range(const struct maui_setting *setting, struct error *err)
{
    const struct maui_key *key = setting->key;
    return !key->most || (setting->number >= key->least && setting->number <= key->most) ||
           FAIL(err, "it may be from %.15g to %.15g%s", key->least, key->most,
                key->type == MAUI_DURATION ? " seconds" : "");
}

static bool expected(const char *what, const struct maui_setting *setting, struct error *err)
{
    return FAIL(err, "expected %s, but found \"%.100s\"", what, setting->text);
}

static bool read_name(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    return (!strpbrk(setting->text, SEPARATORS) && strlen(setting->text) <= NAME_MAX_BYTES) ||
           expected("one name", setting, err);
}

static bool read_number(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    return parse_number(setting->text, &setting->number) ? is_in_range(setting, err)
                                                         : expected("a number", setting, err);
}

static bool read_count(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    int64_t count;
    if (!text_to_integer(setting->text, 0, INT32_MAX, &count))
        return expected("a whole number from 0 to 2147483647", setting, err);
    setting->number = (double)count;
    return is_in_range(setting, err);
}

static bool read_duration(struct maui_reader *reader, struct maui_setting *setting,
                          struct error *err)
{
    return parse_seconds(setting->text, &setting->number)
               ? is_in_range(setting, err)
               : expected("a time as [[[DD:]HH:]MM:]SS", setting, err);
}

static bool read_switch(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    bool on = text_equal_nocase(setting->text, "ON");
    if (!on && !text_equal_nocase(setting->text, "OFF") && !pbs_parse_flag(setting->text, &on))
        return expected("TRUE or FALSE", setting, err);
    setting->number = on;
    return true;
}

static const struct maui_word *find_word(struct maui_reader *reader,
                                         const struct maui_setting *setting, const char *text,
                                         struct maui_guess *guess)
{
    *guess = (struct maui_guess){text};
    for (const struct maui_word *word = setting->key->words; word->name; word++) {
        maui_consider(guess, word->name);
        if (!text_equal_nocase(word->name, text))
            continue;
        if (word->remark)
            note(reader->notebook,
                 (struct finding){setting->place, setting->typed, word->status,
                                  word->status == STATUS_NO_EFFECT ? SEVERITY_NONE
                                                                   : SEVERITY_WARNING},
                 "%s%s%s", word->status == STATUS_UNSUPPORTED ? word->name : "",
                 word->status == STATUS_UNSUPPORTED ? " is not supported: " : "", word->remark);
        return word;
    }
    return NULL;
}

static bool read_choice(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    struct maui_guess guess;
    const struct maui_word *word = find_word(reader, setting, setting->text, &guess);
    if (word) {
        setting->number = (double)word->value;
        return true;
    }
    struct strings names = {0};
    for (word = setting->key->words; word->name; word++)
        if (!word->remark || word->status == STATUS_NO_EFFECT)
            strings_add(reader->arena, &names, word->name);
    return FAIL(err, "\"%.100s\" is none of %s%s", setting->text,
                strings_join(reader->arena, names, ", "), maui_suggestion(reader->arena, guess));
}

static bool read_list(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    const char *separators = setting->key->type == MAUI_HOSTS ? " ," : SEPARATORS;
    setting->words = text_split(reader->arena, setting->text, separators);
    return (setting->words.count && setting->words.count <= MAUI_MOST_WORDS) ||
           FAIL(err, "a list has from 1 to %d names", MAUI_MOST_WORDS);
}

/* Maui marks a name with an affinity or a default, which changes nobody's access. */
static bool read_names(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    if (!read_list(reader, setting, err))
        return false;
    EACH (name, setting->words.items, setting->key->guards ? setting->words.count : 0) {
        char *last = *name + strlen(*name) - 1;
        if (strchr("!~", **name) || strchr("&*", *last))
            return FAIL(err, "\"%.100s\": a list cannot exclude or require a name", *name);
        if (last == *name || !strchr("+-=^", *last))
            continue;
        NOTE_WARNING(reader->notebook, setting->place, setting->typed, STATUS_ENFORCED,
                     "the mark %c after a name is left out", *last);
        *last = '\0';
    }
    return true;
}

static bool read_flags(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    int64_t flags = 0;
    if (!read_list(reader, setting, err))
        return false;
    EACH (name, setting->words.items, setting->words.count) {
        struct maui_guess guess;
        const struct maui_word *word = find_word(reader, setting, *name, &guess);
        if (!word && setting->key->words == maui_days)
            return FAIL(err, "\"%.100s\" is no day, such as MON", *name);
        if (!word)
            NOTE_WARNING(reader->notebook, setting->place, setting->typed, STATUS_UNKNOWN,
                         "unknown flag %.100s%s", *name, maui_suggestion(reader->arena, guess));
        flags |= word ? word->value : 0;
    }
    setting->number = (double)flags;
    return true;
}

/* Counted repeats and back-references could take the matcher all but for ever. */
static bool read_hosts(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    if (!read_list(reader, setting, err))
        return false;
    EACH (word, setting->words.items, setting->words.count) {
        regex_t compiled;
        const char *brace = strchr(*word, '{');
        bool tame = strlen(*word) <= EXPRESSION_MAX_BYTES &&
                    (!brace || (!strchr(brace + 1, '{') && strcspn(brace, "}") <= 3));
        for (const char *at = *word; (at = strchr(at, '\\')); at++)
            tame &= at[1] < '0' || at[1] > '9';
        if (!tame || !pattern_compile(&compiled, *word, 0))
            return FAIL(err,
                        "\"%.100s\" is no regular expression of up to %d bytes, with at most one "
                        "{n}, few repeats of repeats and no back-reference",
                        *word, EXPRESSION_MAX_BYTES);
        regfree(&compiled);
    }
    return true;
}

/* "matlab:2,tape". The words become pairs of a name and a count. */
static bool read_amounts(struct maui_reader *reader, struct maui_setting *setting,
                         struct error *err)
{
    struct strings parts = text_split(reader->arena, setting->text, " ,;+");
    EACH (part, parts.items, parts.count) {
        char *count = *part;
        const char *name = strsep(&count, ":=");
        int64_t number;
        if (!*name || (count && !text_to_integer(count, -1, INT32_MAX, &number)))
            return expected("names with counts, as in PROCS:4", setting, err);
        strings_add(reader->arena, &setting->words, name);
        strings_add(reader->arena, &setting->words, text_or(count, "1"));
    }
    return true;
}

static bool parse_bound(const struct maui_key *key, const char *text, double *bound)
{
    int64_t whole = 0;
    if (key->which >= SIZE_SLOT_SECONDS)
        return parse_seconds(text, bound);
    bool is_size = key->which == SIZE_MEMORY_MB;
    bool read = is_size ? units_parse_size(text, MIB, &whole)
                        : text_to_integer(text, 0, (int64_t)NUMBER_MAX, &whole);
    *bound = (double)whole / (is_size ? (double)MIB : 1);
    return read;
}

static bool read_limit(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    char *hard = arena_string(reader->arena, setting->text);
    const char *soft = strsep(&hard, ",");
    if (!parse_bound(setting->key, soft, &setting->number) ||
        !parse_bound(setting->key, hard ? hard : soft, &setting->second))
        return expected("a limit, or a soft and a hard one as in 2,4", setting, err);
    if (setting->number > setting->second)
        return FAIL(err, "the soft limit is above the hard one");
    if (hard && setting->key->role == MAUI_IDLE_LIMIT)
        NOTE_WARNING(reader->notebook, setting->place, setting->typed, STATUS_ENFORCED,
                     "only the hard limit counts for idle jobs");
    if (!setting->second)
        NOTE_WARNING(reader->notebook, setting->place, setting->typed, STATUS_ENFORCED,
                     "0 means no limit, as in Maui");
    return true;
}

static bool read_target(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    static const struct maui_word marks[] = {{"", TARGET_BOTH_WAYS},
                                             {"+", TARGET_ONLY_RAISES},
                                             {"-", TARGET_ONLY_LOWERS},
                                             {"^", TARGET_BLOCKS},
                                             {"%", TARGET_BLOCKS}};
    const char *rest = setting->text;
    bool read = units_scan_decimal(&rest, &setting->number) && setting->number <= 100;
    EACH (mark, marks, read ? ARRAY_LEN(marks) : 0) {
        setting->second = (double)mark->value;
        if (text_equal(rest, mark->name))
            return true;
    }
    return expected("a percentage, then +, -, ^ or % if any", setting, err);
}

bool maui_read_value(struct maui_reader *reader, struct maui_setting *setting, struct error *err)
{
    static bool (*const readers[MAUI_TYPES])(struct maui_reader *, struct maui_setting *,
                                             struct error *) = {
        [MAUI_NAME] = read_name,
        [MAUI_NUMBER] = read_number,
        [MAUI_COUNT] = read_count,
        [MAUI_DURATION] = read_duration,
        [MAUI_SWITCH] = read_switch,
        [MAUI_CHOICE] = read_choice,
        [MAUI_LIMIT] = read_limit,
        [MAUI_TARGET] = read_target,
        [MAUI_FORMULA] = maui_read_host_formula,
        [MAUI_LIST] = read_names,
        [MAUI_HOSTS] = read_hosts,
        [MAUI_AMOUNTS] = read_amounts,
        [MAUI_FLAGS] = read_flags,
    };
    if (!*setting->text)
        return FAIL(err, "it has no value");
    return readers[setting->key->type](reader, setting, err);
}
