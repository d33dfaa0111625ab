/* script.c - job scripts and their #BSUB lines. */
#include "base/buffer.h"
#include "lsf/commands/submit/submit.h"
#include "lsf/runtime/words.h"

enum {
    DIGEST_MAX_BYTES = 4094,
};

/* These read a normalised script, which ends with a NUL. Any text after an earlier NUL is data. */
static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : NULL;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

/* The options of a #BSUB line, or NULL. */
static const char *directive_in(const char *line)
{
    line = skip_spaces(line);
    if (*line != '#' || !text_starts(skip_spaces(line + 1), "BSUB"))
        return NULL;
    line = skip_spaces(skip_spaces(line + 1) + strlen("BSUB"));
    return *line == '-' ? line : NULL;
}

bool script_has_directive(struct bytes script)
{
    for (const char *line = script.data; line; line = next_line(line))
        if (directive_in(line))
            return true;
    return false;
}

bool script_has_command(struct bytes script)
{
    for (const char *line = script.data; line; line = next_line(line))
        if (!strchr("#\n", *skip_spaces(line)))
            return true;
    return false;
}

/* What a line adds to the directive before it. */
static const char *continuation_in(const char *line)
{
    if (directive_in(line))
        return directive_in(line);
    line = skip_spaces(line);
    line = skip_spaces(line + (*line == '#'));
    return text_starts(line, "BSUB ") ? line + strlen("BSUB ") : line;
}

/* Follows trailing backslashes, and leaves `*line` at the last line that it took. */
static bool split_directive(struct arena *arena, const char **line, int *number,
                            size_t *reread_bytes, struct strings *words, struct error *err)
{
    const char *text = "";
    for (int parts = 0; parts < DIRECTIVE_MAX_LINES; parts++) {
        *reread_bytes += strlen(text);
        if (*reread_bytes > DIRECTIVES_MAX_REREAD_BYTES)
            return FAIL(err, "The " DIRECTIVES_TOO_LONG);
        const char *part = continuation_in(*line);
        char *joined = arena_printf(arena, "%s%.*s", text, (int)strcspn(part, "\n"), part);
        enum split_result result = split_words(arena, joined, words, err);
        if (result != SPLIT_CONTINUED || !next_line(*line))
            return result == SPLIT_COMPLETE;
        *strrchr(joined, '\\') = ' ';
        text = joined;
        *line = next_line(*line);
        ++*number;
    }
    return FAIL(err, "A directive goes on for more than %d lines", DIRECTIVE_MAX_LINES);
}

/* Typed in the wrong case, or without a plain dash, it would be dropped as a comment. */
static bool is_near_miss(const char *line)
{
    line = skip_spaces(line);
    const char *name = *line == '#' ? skip_spaces(line + 1) : "";
    if (strncasecmp(name, "BSUB", strlen("BSUB")) != 0 || directive_in(line))
        return false;
    const char *rest = skip_spaces(name + strlen("BSUB"));
    bool odd_dash = (unsigned char)*rest >= 0x80;
    if (name != line + 1) /* "# bsub -q short < job" is how people note a script's use. */
        return odd_dash && text_starts(name, "BSUB");
    return *rest == '-' || odd_dash || (text_starts(name, "BSUB") && !strchr("\r\n", *rest));
}

static bool has_carriage_return(const char *line)
{
    size_t length = strcspn(line, "\n");
    return length && line[length - 1] == '\r';
}

static void warn_of_doubtful_lines(struct draft *draft)
{
    static const struct {
        bool (*applies)(const char *line);
        const char *words;
    } doubts[] = {
        {is_near_miss,
         "is a comment, not a directive: write #BSUB in capitals, then a blank and a plain -"},
        {has_carriage_return,
         "ends with a carriage return, which stays because the first line has none"},
    };
    EACH (doubt, doubts, ARRAY_LEN(doubts)) {
        int number = 1;
        const char *line = draft->script.data;
        for (; line && !doubt->applies(line); line = next_line(line))
            number++;
        if (line)
            draft_warn(draft, arena_printf(draft->arena, "line %d of the script %s", number,
                                           doubt->words));
    }
}

bool script_read_directives(struct draft *draft, struct command_line *options)
{
    int number = 1;
    size_t reread_bytes = 0;
    warn_of_doubtful_lines(draft);
    for (const char *line = draft->script.data; line; line = next_line(line), number++) {
        if (!directive_in(line))
            continue;
        struct strings words;
        struct error err;
        bool read = split_directive(draft->arena, &line, &number, &reread_bytes, &words, &err) &&
                    options_parse(draft->arena, &bsub_syntax, words, options, &err) &&
                    (!options->operands.count ||
                     FAIL(&err, "%s: Bad argument", options->operands.items[0]));
        if (!read)
            return OBJECT(
                draft, arena_string(draft->arena, err.text),
                arena_printf(draft->arena, "It stands on line %d of the script.", number));
    }
    return true;
}

char *script_digest(struct arena *arena, struct bytes script)
{
    char *text = arena_copy(arena, script.data, lsf_fitting_length(script.data, DIGEST_MAX_BYTES));
    return text_flatten(strings_join(arena, text_split(arena, text, "\n"), ";"));
}
