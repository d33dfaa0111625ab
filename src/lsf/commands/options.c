#include "lsf/commands/options.h"

struct match {
    size_t length;
    bool takes_value;
    bool unsupported;
};

/* Improves on `best` with the longest of `names` that begins `text`, and takes a value if `kind`
 * does. */
static void find_longest(const char *names, struct match kind, const char *text, struct match *best)
{
    for (const char *name = text_skip_blanks(text_or(names, "")); *name;
         name += strspn(name, ": ")) {
        size_t length = strcspn(name, ": ");
        bool takes_value = name[length] == ':';
        if (length > best->length && *name == *text && strncmp(name, text, length) == 0 &&
            (takes_value || !kind.takes_value))
            *best = (struct match){length, takes_value, kind.unsupported};
        name += length;
    }
}

/* -Pnew is -P with its value, and not the reset -Pn with more options bundled behind it. */
static struct match match_option(const struct option_syntax *syntax, const char *text)
{
    struct match best = {0};
    struct match with_value = {0};
    find_longest(syntax->known, (struct match){0}, text, &best);
    find_longest(syntax->known, (struct match){.takes_value = true}, text, &with_value);
    if (with_value.length && text[best.length])
        best = with_value;
    find_longest(syntax->unsupported, (struct match){.unsupported = true}, text, &best);
    return best;
}

/* Only as whole words: `bsub -hold x` must not print the usage and succeed. */
static const char *universal_option(const char *word)
{
    static const char *const spellings[][2] = {
        {"-h", "h"}, {"-help", "h"}, {"--help", "h"}, {"-V", "V"}, {"--version", "V"}};
    for (size_t i = 0; i < ARRAY_LEN(spellings); i++)
        if (text_equal(word, spellings[i][0]))
            return spellings[i][1];
    return NULL;
}

/* Reads the options in the first of `words`, and takes off the words that it used. */
static bool read_word(struct arena *arena, const struct option_syntax *syntax,
                      struct strings *words, struct command_line *line, struct error *err)
{
    const char *word = words->items[0];
    *words = (struct strings){words->items + 1, words->count - 1};
    if (universal_option(word)) {
        ARENA_PUSH(arena, line->uses, line->use_count,
                   (struct option_use){universal_option(word), ""});
        return true;
    }
    for (const char *rest = word + 1; *rest;) {
        struct match match = match_option(syntax, rest);
        if (!match.length)
            return FAIL(err, "%s: Illegal option", word);
        struct option_use use = {arena_copy(arena, rest, match.length), ""};
        rest += match.length;
        if (match.unsupported)
            return FAIL(err, "-%s: This option is not supported", use.name);
        if (match.takes_value && *rest) {
            use.value = text_skip_blanks(rest);
            rest = "";
        } else if (match.takes_value && words->count) {
            use.value = words->items[0];
            *words = (struct strings){words->items + 1, words->count - 1};
        } else if (match.takes_value) {
            return FAIL(err, "-%s: This option needs a value", use.name);
        }
        ARENA_PUSH(arena, line->uses, line->use_count, use);
    }
    return true;
}

bool options_parse(struct arena *arena, const struct option_syntax *syntax, struct strings words,
                   struct command_line *line, struct error *err)
{
    while (words.count && words.items[0][0] == '-' && words.items[0][1]) {
        if (text_equal(words.items[0], "--")) {
            words = (struct strings){words.items + 1, words.count - 1};
            break;
        }
        if (!read_word(arena, syntax, &words, line, err))
            return false;
    }
    line->operands = words;
    return true;
}

const char *option_value(const struct command_line *line, const char *name)
{
    for (size_t i = line->use_count; i-- > 0;)
        if (text_equal(line->uses[i].name, name))
            return line->uses[i].value;
    return NULL;
}

bool option_given(const struct command_line *line, const char *name)
{
    return option_value(line, name) != NULL;
}

struct strings option_values(struct arena *arena, const struct command_line *line,
                             const char *names)
{
    struct strings wanted = text_split(arena, names, " ");
    struct strings values = {0};
    EACH (use, line->uses, line->use_count)
        if (strings_contain(wanted, use->name))
            strings_add(arena, &values, use->value);
    return values;
}

struct command_line options_without(struct arena *arena, const struct command_line *line,
                                    const char *names)
{
    struct strings dropped = text_split(arena, names, " ");
    struct command_line rest = {.operands = line->operands};
    EACH (use, line->uses, line->use_count)
        if (!strings_contain(dropped, use->name))
            ARENA_PUSH(arena, rest.uses, rest.use_count, *use);
    return rest;
}
