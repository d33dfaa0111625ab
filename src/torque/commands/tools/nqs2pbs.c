/* nqs2pbs.c - copies an NQS script, and adds a #PBS line before each of its directives. */
#include "base/os/files.h"
#include "client/script.h"
#include "torque/commands/commands.h"
#include "torque/commands/tools/nqs.h"
#include "wire/frame.h"

#include <errno.h>
#include <stdio.h>

struct conversion {
    struct arena *arena;
    const char *path;
    int line;
    int errors;
    struct buffer out;
    struct buffer options; /* Of the line in hand. */
    const char *keeps;     /* qsub takes the last -k or -m, so each repeats those before it. */
    const char *mails;
};

static const char *as_it_is(struct arena *arena, const char *text)
{
    return *text ? text : NULL;
}

static const char *as_priority(struct arena *arena, const char *text)
{
    enum {
        PRIORITY_MAX = 1023
    };
    int64_t priority;
    return text_to_integer(text, INT32_MIN, INT32_MAX, &priority)
               ? arena_printf(arena, "%ld", MAX(MIN(priority, PRIORITY_MAX), -PRIORITY_MAX - 1))
               : NULL;
}

/* Of Cray's limits, only these have a meaning here. */
static const char *as_resource(struct arena *arena, const char *text)
{
    const char *value = text + strcspn(text, "=");
    if (text_starts(text, "mpp_p=") && text_to_integer(value + 1, 1, INT32_MAX, &(int64_t){0}))
        return arena_printf(arena, "procs%s", value);
    value = text_starts(text, "mpp_t=") ? nqs_duration(arena, value + 1) : NULL;
    return value ? arena_printf(arena, "walltime=%s", value) : NULL;
}

static const struct rule {
    const char *names;
    const char *lead; /* NULL: qsub has nothing like it. */
    const char *(*convert)(struct arena *arena, const char *value); /* NULL: it takes no value. */
    bool is_lenient; /* A value that does not convert may be good NQS. */
} rules[] = {
    {"-a", "-a ", nqs_date, true},
    {"-A", "-A ", as_it_is},
    {"-e", "-e ", as_it_is},
    {"-eo", "-j oe"},
    {"-ke -ko", "-k "},
    {"-l", "-l ", as_resource, true},
    {"-lf", "-l file=", nqs_size},
    {"-lm", "-l pmem=", nqs_size},
    {"-lM", "-l mem=", nqs_size},
    {"-ln", "-l nice=", as_it_is},
    {"-lt", "-l pcput=", nqs_duration},
    {"-lT", "-l cput=", nqs_duration},
    {"-mb -me", "-m "},
    {"-mu", "-M ", as_it_is},
    {"-nc", "-c n"},
    {"-nr", "-r n"},
    {"-o", "-o ", as_it_is},
    {"-p", "-p ", as_priority},
    {"-q", "-q ", as_it_is},
    {"-r", "-N ", as_it_is},
    {"-s", "-S ", as_it_is},
    {"-u", "-u ", as_it_is},
    {"-x", "-V"},
    {"-z", "-z"},
    {"-C -j -J -L -la -lc -ld -lF -lQ -lr -ls -lv -lV -lw", NULL, as_it_is},
    {"-lUa -lUb -lUc -lUd -lUe -lUf -lUg -lUh", NULL, as_it_is},
    {"-kj -mr -mt -re -ro -Rf", NULL},
};

static void remark(struct conversion *conversion, bool is_error, const char *word, const char *text)
{
    conversion->errors += is_error;
    complain("nqs2pbs: %s: line %d: %s: %.64s %s", conversion->path, conversion->line,
             is_error ? "error" : "warning", pbs_plain(conversion->arena, word), text);
}

static const struct rule *rule_for(struct arena *arena, const char *word)
{
    EACH (rule, rules, ARRAY_LEN(rules))
        if (strstr(rule->names, word) && strings_contain(text_split(arena, rule->names, " "), word))
            return rule;
    return NULL;
}

static const char *gathered(struct conversion *conversion, const char *word)
{
    const char **letters = word[1] == 'k' ? &conversion->keeps : &conversion->mails;
    if (!strchr(*letters, word[2]))
        *letters = arena_printf(conversion->arena, "%s%c", *letters, word[2]);
    return *letters;
}

static void convert_option(struct conversion *conversion, const struct rule *rule, const char *word,
                           const char *given)
{
    struct arena *arena = conversion->arena;
    const char *value = rule->convert ? rule->convert(arena, given) : "";
    if (!rule->lead || (!value && rule->is_lenient)) {
        remark(conversion, false, *given ? arena_printf(arena, "%s %s", word, given) : word,
               "has no form in PBS, and was not converted");
    } else if (!value) {
        remark(conversion, true, word, "has a value that is not understood");
    } else {
        value = !rule->convert && text_ends(rule->lead, " ") ? gathered(conversion, word) : value;
        buffer_printf(&conversion->options, " %s%s", rule->lead,
                      strpbrk(value, " \t\"'\\#") ? text_shell_quote(arena, value) : value);
    }
}

static void convert_directive(struct conversion *conversion, const char *text)
{
    struct strings words;
    struct error err;
    if (split_words(conversion->arena, text, &words, &err) != SPLIT_COMPLETE) {
        remark(conversion, true, "the directive cannot be read:", text_flatten(err.text));
        return;
    }
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const struct rule *rule = rule_for(conversion->arena, word);
        if (!rule || (rule->convert && i + 1 == words.count)) {
            remark(conversion, true, word, rule ? "lacks its value" : "is no option of NQS");
            return;
        }
        convert_option(conversion, rule, word, rule->convert ? words.items[++i] : "");
    }
}

/* What follows "#QSUB" or "#@$", or NULL. */
static const char *directive_in(const char *line)
{
    static const char *const marks[] = {"QSUB", "@$"};
    line = text_skip_blanks(line);
    line = *line == '#' ? text_skip_blanks(line + 1) : "";
    EACH (mark, marks, ARRAY_LEN(marks))
        if (text_starts(line, *mark) && strchr(" \t-", line[strlen(*mark)]))
            return line + strlen(*mark);
    return NULL;
}

static void convert_script(struct conversion *conversion, struct bytes script)
{
    const char *end = (const char *)script.data + script.size;
    for (const char *at = script.data, *next; at < end; at = next) {
        next = memchr(at, '\n', (size_t)(end - at));
        next = next ? next + 1 : end;
        conversion->line++;
        const char *directive =
            directive_in(arena_copy(conversion->arena, at, (size_t)(next - at)));
        if (directive)
            convert_directive(conversion, directive);
        if (conversion->options.size)
            buffer_printf(&conversion->out, "#PBS%s\n",
                          buffer_finish(&conversion->options, conversion->arena));
        buffer_append(&conversion->out, at, (size_t)(next - at));
    }
}

static bool read_script(struct conversion *conversion, struct bytes *script)
{
    struct buffer content = {0};
    bool read = file_read(conversion->path, PAYLOAD_MAX_BYTES, &content);
    const char *cause = errno == EFBIG ? "a script may have 12 MB" : strerror(errno);
    *script = script_normalise(conversion->arena, buffer_bytes(&content));
    buffer_free(&content);
    if (read && strlen(script->data) < script->size && !strchr(script->data, '\n')) {
        read = false;
        cause = "it is not text, or is saved as UTF-16";
    }
    if (!read)
        complain("nqs2pbs: cannot read %s: %s", conversion->path, cause);
    return read;
}

static bool write_script(const char *path, const struct buffer *text)
{
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(buffer_text(text), 1, text->size, file) == text->size;
    written &= file && fclose(file) == 0;
    if (!written)
        complain("nqs2pbs: cannot write %s: %m", path);
    return written;
}

static int run(struct pbs_session *session)
{
    struct strings operands = session->line.operands;
    if (operands.count < 1 || operands.count > 2)
        return pbs_usage(session, "it takes one or two files");
    struct conversion conversion = {&session->arena, operands.items[0], .keeps = "", .mails = ""};
    const char *target = operands.count > 1
                             ? operands.items[1]
                             : arena_printf(&session->arena, "%s.new", conversion.path);
    struct bytes script;
    if (!read_script(&conversion, &script))
        return EXIT_FAILURE;
    convert_script(&conversion, script);
    if (conversion.errors)
        complain("nqs2pbs: %s was not written", target);
    bool written = !conversion.errors && write_script(target, &conversion.out);
    if (written)
        printf("Script conversion complete, new PBS script in %s\n", target);
    buffer_free(&conversion.out);
    return written ? 0 : EXIT_FAILURE;
}

const struct pbs_command nqs2pbs_command = {"nqs2pbs", "", "nqs_script [pbs_script]", run};
