#include "lsf/config/lines.h"

#include "base/os/files.h"
#include "base/units.h"
#include "lsf/syntax/values.h"

#include <ctype.h>
#include <sys/stat.h>

enum {
    FILE_MAX_MB = 16, /* With all that it includes. */
    INCLUDE_MAX_DEPTH = 8,
    INCLUDE_MAX_FILES = 1000,
};

struct reader {
    struct notebook notebook;
    bool directives;
    int depth;
    const char *includers[INCLUDE_MAX_DEPTH]; /* The first `depth` are being read. */
    int files;
    size_t bytes;
    struct source_lines lines;
};

static void read_file(struct reader *reader, const char *path, struct place asked_at);

static void add_line(struct reader *reader, enum line_kind kind, struct place place, char *text)
{
    text = text_trim(text);
    if (*text || kind != LINE_TEXT)
        ARENA_PUSH(reader->notebook.arena, reader->lines.items, reader->lines.count,
                   (struct source_line){kind, place, arena_string(reader->notebook.arena, text)});
}

/* Returns whether there was a comment. A quote that is never closed protects nothing. */
static bool cut_comment(char *line)
{
    for (char *at = line; (at = strpbrk(at, "#\"")); at++) {
        if (*at == '#') {
            *at = '\0';
            return true;
        }
        char *close = strchr(at + 1, '"');
        at = close ? close : at;
    }
    return false;
}

static char *after_word(char *line, const char *word)
{
    size_t length = strlen(word);
    bool matches = strncasecmp(line, word, length) == 0 && !isalnum((unsigned char)line[length]) &&
                   line[length] != '_';
    if (matches)
        cut_comment(line + length);
    return matches ? text_trim(line + length) : NULL;
}

/* Following a circle to the greatest depth would read every line hundreds of times. */
static bool is_being_read(const struct reader *reader, struct place place, const char *path)
{
    EACH (includer, reader->includers, reader->depth)
        if (file_is_same(*includer, path))
            return true;
    return file_is_same(place.file, path);
}

static void include(struct reader *reader, struct place place, const char *name)
{
    struct arena *arena = reader->notebook.arena;
    const char *path = file_resolve(arena, file_parent(arena, place.file), name);
    if (reader->depth >= INCLUDE_MAX_DEPTH || ++reader->files > INCLUDE_MAX_FILES ||
        is_being_read(reader, place, path)) {
        NOTE_ERROR(reader->notebook, place, "#INCLUDE",
                   "includes may nest %d deep and number %d; does a file include itself?",
                   INCLUDE_MAX_DEPTH, INCLUDE_MAX_FILES);
        return;
    }
    reader->includers[reader->depth++] = place.file;
    read_file(reader, path, place);
    reader->depth--;
}

static bool is_condition(const char *text)
{
    text += strspn(text, "(! ");
    return strncasecmp(text, "time", strlen("time")) == 0 &&
           *text_skip_blanks(text + strlen("time")) == '(';
}

/* Prose such as "#if you need more time (ask first)" or "#include the new hosts" is a comment. */
static bool read_directive(struct reader *reader, struct place place, char *line)
{
    bool capitals = text_starts(line, "#INCLUDE");
    char *rest = after_word(line, "#include");
    if (rest && (*rest == '"' || (capitals && *rest)))
        include(reader, place, lsf_unquote(rest));
    else if ((rest = after_word(line, "#if")) && is_condition(rest))
        add_line(reader, LINE_IF, place, rest);
    else if ((rest = after_word(line, "#elif")))
        add_line(reader, LINE_ELIF, place, rest);
    else if ((rest = after_word(line, "#else")) && !*rest)
        add_line(reader, LINE_ELSE, place, rest);
    else if ((rest = after_word(line, "#endif")))
        add_line(reader, LINE_ENDIF, place, rest);
    else
        return false;
    return true;
}

/* Web pages bring no-break spaces, and Chinese input methods wide ones. 0 for anything else. */
static size_t odd_blank_length(const char *text)
{
    static const char *const blanks[] = {"\t", "\xC2\xA0", "\xE3\x80\x80"};
    EACH (blank, blanks, ARRAY_LEN(blanks))
        if (*text == **blank && text_starts(text, *blank))
            return strlen(*blank);
    return 0;
}

static void make_blanks_plain(char *line)
{
    char *to = line;
    for (const char *from = line; *from;) {
        size_t length = odd_blank_length(from);
        *to++ = (char)(length ? ' ' : *from);
        from += MAX(length, 1);
    }
    *to = '\0';
}

/* In GBK the second byte of a character can be a backslash. Taken for one, it would swallow the
 * next line, which may be USERS. */
static bool ends_with_backslash(const char *line)
{
    if (!text_ends(line, "\\"))
        return false;
    const char *at = line;
    while (at[0] && at[1])
        at += (unsigned char)*at > 0x80 ? 2 : 1;
    struct arena scratch = {0};
    bool stands_alone = *at || text_equal(text_to_utf8(&scratch, line), line);
    arena_free(&scratch);
    return stands_alone;
}

/* Ends a line at LF, CRLF or CR. Files that were joined have a byte order mark at each seam. */
static char *next_line(char **rest)
{
    char *line = (char *)text_skip_bom(*rest);
    char *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    *end = '\0';
    make_blanks_plain(line);
    return text_trim(line);
}

static void split_lines(struct reader *reader, const char *path, char *text)
{
    struct buffer joined = {0};
    struct place start = {path};
    for (int number = 1; text; number++) {
        char *line = next_line(&text);
        struct place place = {path, number};
        if (!joined.size && reader->directives && read_directive(reader, place, line))
            continue;
        if (!joined.size)
            start = place;
        bool continues = !cut_comment(line) && ends_with_backslash(line);
        if (continues)
            line[strlen(line) - 1] = '\0';
        buffer_separate(&joined, " ");
        buffer_puts(&joined, text_trim(line));
        if (joined.size && (!continues || !text)) {
            add_line(reader, LINE_TEXT, start, joined.data);
            buffer_truncate(&joined, 0);
        }
    }
    buffer_free(&joined);
}

static bool load(struct reader *reader, const char *path, struct buffer *content, struct error *err)
{
    struct stat status;
    bool found = stat(path, &status) == 0;
    size_t room = FILE_MAX_MB * MIB - reader->bytes;
    if (found && !S_ISREG(status.st_mode))
        return FAIL(err, "%s is not a regular file", path);
    if (found && (size_t)status.st_size > room)
        return FAIL(err, "%s is too large: a file and all that it includes may have %d MB", path,
                    FILE_MAX_MB);
    if (!file_read(path, room, content))
        return FAIL(err, "cannot read %s: %m", path);
    reader->bytes += content->size;
    return strlen(buffer_text(content)) == content->size ||
           FAIL(err, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
}

static void read_file(struct reader *reader, const char *path, struct place asked_at)
{
    struct buffer content = {0};
    struct error err;
    if (!load(reader, path, &content, &err))
        NOTE_ERROR(reader->notebook, asked_at, reader->depth ? "#INCLUDE" : "", "%s", err.text);
    else if (content.size)
        split_lines(reader, path, content.data);
    buffer_free(&content);
}

struct source_lines lines_read(struct notebook notebook, const char *path, bool directives)
{
    struct reader reader = {notebook, directives};
    read_file(&reader, path, (struct place){path});
    return reader.lines;
}
