/* draft.c - where a job comes from: words, a named script or standard input. */
#include "base/os/files.h"
#include "lsf/commands/submit/submit.h"
#include "wire/frame.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void draft_warn(struct draft *draft, const char *warning)
{
    if (!strings_contain(draft->warnings, warning))
        strings_add(draft->arena, &draft->warnings, warning);
}

bool draft_object_to(struct draft *draft, const char *value, const char *words, const char *detail)
{
    return OBJECT(draft, arena_printf(draft->arena, "%s: %s", value, words),
                  arena_string(draft->arena, detail));
}

static bool take_script(struct draft *draft, struct buffer *content, bool read)
{
    int cause = errno;
    draft->script = script_normalise(draft->arena, buffer_bytes(content));
    buffer_free(content);
    if (!read && cause == EFBIG)
        return OBJECT(draft, "The script is too large", "It may have 12 MB.");
    return read ||
           OBJECT(draft, arena_printf(draft->arena, "Cannot read the script: %s", strerror(cause)));
}

static bool read_standard_input(struct draft *draft)
{
    struct buffer content = {0};
    if (!isatty(STDIN_FILENO))
        return take_script(draft, &content,
                           file_read_fd(STDIN_FILENO, PAYLOAD_MAX_BYTES, &content));
    char line[4096];
    while (fputs("bsub> ", stdout) >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin))
        buffer_puts(&content, line);
    putchar('\n');
    return take_script(draft, &content, true);
}

/* A glance at the first line spares reading the whole of a program. */
static bool begins_as_text(int fd)
{
    char start[512] = "";
    ssize_t got = pread(fd, start, sizeof start - 1, 0);
    return got > 0 &&
           (strlen(start) == (size_t)got || strchr(start, '\n') || script_is_utf16(start));
}

/* A named file is taken as the script only if it is text with a directive in it, or UTF-16, which
 * is then refused. Any other is a command, to be found when the job starts. */
static bool read_named_script(struct draft *draft, const char *path)
{
    struct stat status;
    if (!session_flag(draft->session, "LSB_BSUB_PARSE_SCRIPT") || stat(path, &status) < 0 ||
        !S_ISREG(status.st_mode))
        return true;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true;
    struct buffer content = {0};
    bool whole = take_script(draft, &content,
                             begins_as_text(fd) && file_read_fd(fd, PAYLOAD_MAX_BYTES, &content));
    close(fd);
    if (script_has_directive(draft->script) || script_is_utf16(draft->script.data))
        return whole;
    draft->script = (struct bytes){0};
    return true;
}

/* -o and -oo are one option, and so on. */
static bool same_option(const char *a, const char *b)
{
    static const char *const twins[][2] = {{"o", "oo"}, {"e", "eo"}, {"i", "is"}};
    for (size_t i = 0; i < ARRAY_LEN(twins); i++) {
        a = text_equal(a, twins[i][1]) ? twins[i][0] : a;
        b = text_equal(b, twins[i][1]) ? twins[i][0] : b;
    }
    return text_equal(a, b);
}

/* The command line beats the script, option by option. */
static bool merge_directives(struct draft *draft, const struct command_line *line,
                             struct command_line *merged)
{
    struct command_line directives = {0};
    if (draft->script.data && !script_read_directives(draft, &directives))
        return false;
    EACH (directive, directives.uses, directives.use_count) {
        bool overridden = false;
        EACH (use, line->uses, line->use_count)
            overridden |= same_option(use->name, directive->name);
        if (!overridden)
            ARENA_PUSH(draft->arena, merged->uses, merged->use_count, *directive);
    }
    EACH (use, line->uses, line->use_count)
        ARENA_PUSH(draft->arena, merged->uses, merged->use_count, *use);
    return true;
}

static bool read_script(struct draft *draft, struct strings words, bool read_input)
{
    return words.count ? read_named_script(draft, words.items[0])
                       : !read_input || read_standard_input(draft);
}

static bool take_command(struct draft *draft, struct strings words)
{
    Pb__JobSpec *spec = draft->spec;
    spec->has_script = draft->script.data != NULL;
    if (spec->has_script && (script_is_utf16(draft->script.data) ||
                             memchr(draft->script.data, '\0', MIN(draft->script.size, 4))))
        return OBJECT(draft, "The script is not plain text", "If it is UTF-16, save it as UTF-8.");
    if (spec->has_script ? !script_has_command(draft->script)
                         : !words.count || !*text_skip_blanks(words.items[0]))
        return OBJECT(draft, "No command is specified");
    spec->command = spec->has_script ? script_digest(draft->arena, draft->script)
                                     : join_command(draft->arena, words);
    if (spec->has_script && words.count) {
        spec->arguments = words.items + 1;
        spec->n_arguments = words.count - 1;
    }
    return true;
}

static bool take_surroundings(struct draft *draft)
{
    Pb__JobSpec *spec = draft->spec;
    spec->submit_directory = file_working_directory(draft->arena);
    if (!spec->submit_directory)
        return OBJECT(draft, arena_printf(draft->arena, "Cannot tell the working directory: %m"));
    spec->umask = umask(0);
    umask(spec->umask);
    spec->direct_output = session_flag(draft->session, "LSB_STDOUT_DIRECT");
    spec->project = field_text(getenv("LSB_DEFAULTPROJECT"));
    spec->job_group = field_text(getenv("LSB_DEFAULT_JOBGROUP"));
    struct strings queues =
        text_split(draft->arena, field_text(getenv("LSB_DEFAULTQUEUE")), BLANKS);
    spec->queues = queues.items;
    spec->n_queues = queues.count;
    return true;
}

static bool check_interactive(struct draft *draft, bool alone)
{
    const Pb__JobSpec *spec = draft->spec;
    const struct {
        bool holds;
        const char *words;
    } conflicts[] = {
        {!alone, "An interactive job cannot be in a pack"},
        {draft->waits, "-K cannot be used with -I, -Ip or -Is"},
        {spec->n_indices > 0, "A job array cannot be interactive"},
        {spec->rerun == ANSWER_YES, "An interactive job cannot be rerunnable"},
        {*spec->input && spec->console == PB__JOB_SPEC__CONSOLE__TERMINAL,
         "-i cannot be used with -Ip or -Is"},
    };
    if (draft->transcribes && spec->console == PB__JOB_SPEC__CONSOLE__BATCH)
        return OBJECT(draft, "-tty needs -I, -Ip or -Is");
    EACH (conflict, conflicts, ARRAY_LEN(conflicts))
        if (conflict->holds && spec->console != PB__JOB_SPEC__CONSOLE__BATCH)
            return OBJECT(draft, conflict->words);
    return true;
}

bool draft_make(struct draft *draft, const struct command_line *line, bool read_input)
{
    struct command_line merged = {0};
    draft->spec = MESSAGE_NEW(draft->arena, job_spec);
    if (!take_surroundings(draft) || !read_script(draft, line->operands, read_input) ||
        !take_command(draft, line->operands) || !merge_directives(draft, line, &merged) ||
        !filters_run(draft, &merged))
        return false;
    return draft_apply_options(draft, &merged) && check_interactive(draft, read_input);
}

static bool needs_no_command(struct draft *draft, const struct command_line *line)
{
    struct strings local =
        text_split(draft->arena, "a env is Zs pack K I Ip Is IS ISp ISs IX XF tty", BLANKS);
    EACH (use, line->uses, line->use_count)
        if (strings_contain(local, use->name))
            return OBJECT(draft,
                          arena_printf(draft->arena, "-%s needs the bsub command", use->name));
    return true;
}

bool draft_make_remote(struct draft *draft, const struct command_line *line, const char *directory)
{
    struct command_line merged = {0};
    draft->is_remote = true;
    draft->spec = MESSAGE_NEW(draft->arena, job_spec);
    draft->spec->submit_directory = field_text(directory);
    draft->spec->umask = S_IWGRP | S_IWOTH;
    draft->spec->direct_output = session_flag(draft->session, "LSB_STDOUT_DIRECT");
    return take_command(draft, line->operands) && merge_directives(draft, line, &merged) &&
           needs_no_command(draft, &merged) && draft_apply_options(draft, &merged);
}
