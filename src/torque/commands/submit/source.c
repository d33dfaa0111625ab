/* source.c - a job's script, and its #PBS lines. */
#include "base/os/files.h"
#include "client/script.h"
#include "torque/commands/commands.h"
#include "torque/commands/submit/submit.h"
#include "wire/frame.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

int source_read(struct pbs_draft *draft, const char *path, struct bytes *script)
{
    struct buffer content = {0};
    bool read = path ? file_read(path, PAYLOAD_MAX_BYTES, &content)
                     : file_read_fd(STDIN_FILENO, PAYLOAD_MAX_BYTES, &content);
    int cause = errno;
    *script = script_normalise(draft->arena, buffer_bytes(&content));
    buffer_free(&content);
    const char *command = draft->session->command->name;
    const char *text = script->data;
    /* A script may carry an archive behind its text. */
    bool is_binary = strlen(text) < script->size && !strchr(text, '\n');
    if (!read)
        complain("%s: script file '%s' cannot be loaded - %s", command, text_or(path, "STDIN"),
                 cause == EFBIG ? "a script may have 12 MB" : strerror(cause));
    else if (is_binary)
        complain("%s:  file must be an ascii script", command);
    else if (!script->size)
        complain("%s: the script is empty", command);
    return !read || is_binary || !script->size ? EXIT_FAILURE : 0;
}

struct scan {
    const char *prefix;
    const char *line; /* NULL after the last. */
    int number;
    size_t reread_bytes;
};

static void advance(struct scan *scan)
{
    const char *end = scan->line ? strchr(scan->line, '\n') : NULL;
    scan->line = end ? end + 1 : NULL;
    scan->number++;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

/* What follows the prefix, or NULL. */
static const char *directive_in(const struct scan *scan)
{
    const char *line = skip_spaces(scan->line);
    const char *rest = text_starts(line, scan->prefix) ? line + strlen(scan->prefix) : NULL;
    return rest && strchr(" \t\n-", *rest) ? rest : NULL;
}

/* Follows trailing backslashes, and stays at the last line that it took. */
static bool split_directive(struct pbs_draft *draft, struct scan *scan, struct strings *words)
{
    const char *text = "";
    for (int parts = 0; scan->line && parts < DIRECTIVE_MAX_LINES; parts++) {
        scan->reread_bytes += strlen(text);
        if (scan->reread_bytes > DIRECTIVES_MAX_REREAD_BYTES)
            return FAIL(&draft->err, "the " DIRECTIVES_TOO_LONG);
        const char *directive = directive_in(scan);
        const char *part = directive ? directive : scan->line;
        part = parts && text_ends(text, ",") ? skip_spaces(part) : part;
        char *joined = arena_printf(draft->arena, "%s%.*s", text, (int)strcspn(part, "\n"), part);
        enum split_result result = split_words(draft->arena, joined, words, &draft->err);
        if (result != SPLIT_CONTINUED || !strchr(scan->line, '\n'))
            return result == SPLIT_COMPLETE;
        *strrchr(joined, '\\') = '\0';
        text = joined;
        advance(scan);
    }
    return FAIL(&draft->err, "a directive goes on for more than %d lines", DIRECTIVE_MAX_LINES);
}

static bool read_directive(struct pbs_draft *draft, struct scan *scan, struct pbs_line *options)
{
    struct strings words;
    return split_directive(draft, scan, &words) &&
           pbs_parse_line(draft->arena, QSUB_LETTERS, words, options, &draft->err) &&
           (!options->operands.count ||
            FAIL(&draft->err, "\"%.64s\" belongs to no option", options->operands.items[0]));
}

static void warn_of_near_miss(struct pbs_draft *draft, const struct scan *scan)
{
    const char *line = skip_spaces(scan->line);
    size_t length = strlen(scan->prefix);
    const char *rest =
        strncasecmp(line, scan->prefix, length) == 0 ? skip_spaces(line + length) : "";
    if (*rest == '-' || (unsigned char)*rest >= 0x80)
        draft_add_warning(
            draft, "line %d of the script is a comment: write %s, a plain blank and a plain -",
            scan->number, scan->prefix);
}

/* Past a here-document they are most likely another script's. */
static void warn_of_late_directive(struct pbs_draft *draft, struct scan scan)
{
    for (; scan.line && !memmem(scan.line, strcspn(scan.line, "\n"), "<<", 2); advance(&scan)) {
        if (directive_in(&scan)) {
            draft_add_warning(
                draft,
                "line %d of the script is not read, since directives end at the first command",
                scan.number);
            return;
        }
    }
}

int source_take_directives(struct pbs_draft *draft, struct bytes script)
{
    const char *given = pbs_option(draft->session, 'C');
    const char *usual = getenv("PBS_DPREFIX");
    usual = usual ? usual : "#PBS";
    struct scan scan = {given ? given : usual, script.data, 1};
    struct pbs_line options = {0};
    if (!*scan.prefix)
        return 0;
    for (; scan.line && (directive_in(&scan) || strchr("#:\n", *skip_spaces(scan.line)));
         advance(&scan)) {
        if (!directive_in(&scan))
            warn_of_near_miss(draft, &scan);
        else if (!read_directive(draft, &scan, &options))
            return pbs_usage(draft->session, "directive error on line %d: %s", scan.number,
                             text_flatten(draft->err.text));
    }
    warn_of_late_directive(draft, scan);
    return draft_take_options(draft, &options);
}
