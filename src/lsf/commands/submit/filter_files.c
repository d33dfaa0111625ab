/* filter_files.c - a job's options as the variables that esub programs read and write. */
#include "base/os/clock.h"
#include "base/units.h"
#include "lsf/commands/submit/submit.h"
#include "lsf/syntax/conduct.h"
#include "lsf/syntax/requirement.h"
#include "lsf/syntax/values.h"

#define PREFIX "LSB_SUB_"
#define LATER_PREFIX "LSB_SUB3_"

enum form {
    FORM_TEXT,
    FORM_FLAG,
    FORM_SECONDS,         /* Of an option that counts in whole minutes. */
    FORM_EXACT_SECONDS,   /* Of one that takes fractions of a minute. */
    FORM_KILOBYTES,       /* Of an option that counts in LSF_UNIT_FOR_LIMITS. */
    FORM_PLAIN_KILOBYTES, /* Of one that counts in kilobytes. */
    FORM_TIME,
    FORM_LEAST_TASKS,
    FORM_MOST_TASKS,
    FORM_CHECKPOINT_DIRECTORY,
    FORM_CHECKPOINT_PERIOD,
};

static const struct variable {
    const char *name;
    const char *options; /* It stands for any of these, and sets the first. */
    enum form form;
    const char *lesser; /* What is left of its option when it is reset. */
    bool later;         /* LSF gives it the later prefix, so it is written with both. */
} variables[] = {
    {"QUEUE", "q"},
    {"JOB_NAME", "J"},
    {"PROJECT_NAME", "P"},
    {"RES_REQ", "R"},
    {"HOSTS", "m"},
    {"NUM_PROCESSORS", "n", FORM_LEAST_TASKS},
    {"MAX_NUM_PROCESSORS", "n", FORM_MOST_TASKS},
    {"IN_FILE", "i is"},
    {"OUT_FILE", "o oo"},
    {"ERR_FILE", "e eo"},
    {"DEPEND_COND", "w"},
    {"BEGIN_TIME", "b", FORM_TIME},
    {"TERM_TIME", "t", FORM_TIME},
    {"EXCLUSIVE", "x", FORM_FLAG},
    {"HOLD", "H", FORM_FLAG},
    {"INTERACTIVE", "I Ip Is IS ISp ISs", FORM_FLAG},
    {"PTY", "Ip Is ISp ISs", FORM_FLAG, .lesser = "I"},
    {"PTY_SHELL", "Is ISs", FORM_FLAG, .lesser = "Ip"},
    {"RERUNNABLE", "r", FORM_FLAG},
    {"PRE_EXEC", "E"},
    {"POST_EXEC", "Ep", .later = true},
    {"LOGIN_SHELL", "L"},
    {"MAIL_USER", "u"},
    {"NOTIFY_BEGIN", "B", FORM_FLAG},
    {"NOTIFY_END", "N", FORM_FLAG},
    {"NOTIFY_EXIT", "Ne", FORM_FLAG},
    {"CHKPNT_DIR", "k", FORM_CHECKPOINT_DIRECTORY},
    {"CHKPNT_PERIOD", "k", FORM_CHECKPOINT_PERIOD},
    {"JOB_REQUEUE", "Q", .later = true},
    {"JOB_WARNING_ACTION", "wa"},
    {"JOB_ACTION_WARNING_TIME", "wt", FORM_EXACT_SECONDS},
    {"USER_SHELL_LIMITS", "ul", FORM_FLAG, .later = true},
    {"OUTDIR", "outdir"},
    {"NNODES", "nnodes"},
    {"JOB_DESCRIPTION", "Jd"},
    {"ADDITIONAL", "a"},
    {"USER_GROUP", "G"},
    {"JOB_GROUP", "g"},
    {"APP", "app", .later = true},
    {"SLA", "sla"},
    {"JOB_PRIORITY", "sp"},
    {"USE_RSV", "U"},
    {"LICENSE_PROJECT", "Lp"},
    {"CWD", "cwd", .later = true},
    {"GPU_REQ", "gpu"},
    {"RUNTIME_ESTIMATION", "We", FORM_SECONDS, .later = true},
    {"RLIMIT_CPU", "c", FORM_SECONDS},
    {"RLIMIT_RUN", "W", FORM_SECONDS},
    {"RLIMIT_RSS", "M", FORM_KILOBYTES},
    {"RLIMIT_SWAP", "v", FORM_KILOBYTES},
    {"RLIMIT_STACK", "S", FORM_KILOBYTES},
    {"RLIMIT_CORE", "C", FORM_KILOBYTES},
    {"RLIMIT_DATA", "D", FORM_PLAIN_KILOBYTES},
    {"RLIMIT_FSIZE", "F", FORM_PLAIN_KILOBYTES},
    {"RLIMIT_PROCESS", "p"},
    {"RLIMIT_THREAD", "T"},
};

/* NULL if no option of the variable is given. Several -R become one that a filter can hand back. */
static const char *value_given(struct arena *arena, const struct variable *variable,
                               const struct command_line *line)
{
    struct strings values = option_values(arena, line, variable->options);
    if (!values.count)
        return NULL;
    if (text_equal(variable->options, "R"))
        return lsf_join_requirements(arena, values);
    return text_equal(variable->options, "a") ? strings_join(arena, values, " ")
                                              : values.items[values.count - 1];
}

static const char *exact_seconds(struct arena *arena, const char *minutes)
{
    int64_t duration_ms;
    struct error err;
    if (!minutes || !lsf_parse_minutes((struct conduct_value){arena, minutes}, &duration_ms, &err))
        return minutes;
    return arena_printf(arena, "%ld", (duration_ms + SECOND_MS - 1) / SECOND_MS);
}

/* NULL if the option lacks that part. A value that makes no sense is passed as it is, and refused
 * later unless the filter mends it. */
static const char *to_form(const struct draft *draft, enum form form, const char *value)
{
    struct arena *arena = draft->arena;
    const char *comma = strchr(value, ',');
    int64_t unit = form == FORM_KILOBYTES ? session_unit(draft->session) : KIB;
    int64_t number;
    if (form == FORM_SECONDS && lsf_parse_duration(value, &number))
        return arena_printf(arena, "%ld", number / SECOND_MS);
    if (form == FORM_EXACT_SECONDS)
        return exact_seconds(arena, value);
    if (form == FORM_CHECKPOINT_PERIOD)
        return exact_seconds(arena, checkpoint_period_in(arena, value));
    if (form == FORM_CHECKPOINT_DIRECTORY)
        return checkpoint_directory_in(arena, value);
    if (form == FORM_TIME && lsf_parse_coming_time(value, clock_wall_ms(), &number))
        return arena_printf(arena, "%ld", number / SECOND_MS);
    if ((form == FORM_KILOBYTES || form == FORM_PLAIN_KILOBYTES) &&
        units_parse_size(arena_copy(arena, value, strcspn(value, "!")), unit, &number))
        return arena_printf(arena, "%ld", number / KIB);
    if (form == FORM_LEAST_TASKS)
        return arena_copy(arena, value, strcspn(value, ","));
    if (form == FORM_MOST_TASKS && comma)
        return comma + 1;
    return form == FORM_FLAG ? "Y" : value;
}

/* Filters source the file, so nothing in a value may be left for the shell to expand. */
static void put_variable(struct buffer *out, const char *prefix, const char *name,
                         const char *value)
{
    bool bare = *value && (!value[strspn(value, "0123456789")] || text_equal(value, "Y"));
    buffer_printf(out, "%s%s=%s", prefix, name, bare ? "" : "\"");
    for (; *value; value++) {
        if (strchr("\"\\$`", *value))
            buffer_putc(out, '\\');
        buffer_putc(out, (char)(*value == '\n' ? ' ' : *value));
    }
    buffer_puts(out, bare ? "\n" : "\"\n");
}

static void put_transfers(struct buffer *out, struct arena *arena, const struct command_line *line)
{
    int number = 0;
    if (option_given(line, "fn"))
        put_variable(out, PREFIX, "OTHER_FILES", FILTER_RESET);
    EACH (use, line->uses, line->use_count)
        if (text_equal(use->name, "f"))
            put_variable(out, PREFIX, arena_printf(arena, "OTHER_FILES_%d", number++), use->value);
}

static const char *command_of(const struct draft *draft, const struct command_line *line)
{
    return option_given(line, "Z") ? option_value(line, "Z") : draft->spec->command;
}

char *filter_parameters(const struct draft *draft, const struct command_line *line)
{
    struct buffer out = {0};
    EACH (variable, variables, ARRAY_LEN(variables)) {
        const char *given = value_given(draft->arena, variable, line);
        const char *value = given ? to_form(draft, variable->form, given) : NULL;
        if (value)
            put_variable(&out, PREFIX, variable->name, value);
        if (value && variable->later)
            put_variable(&out, LATER_PREFIX, variable->name, value);
    }
    put_transfers(&out, draft->arena, line);
    if (draft->modifies)
        put_variable(&out, PREFIX, "MODIFY", "Y");
    put_variable(&out, PREFIX, "COMMAND_LINE", command_of(draft, line));
    return buffer_finish(&out, draft->arena);
}

static char *unquote(char *value)
{
    bool escapes = *value == '"';
    char *text = lsf_unquote(value);
    char *to = text;
    for (const char *from = text; *from; from++) {
        from += escapes && *from == '\\' && from[1] && strchr("\"\\$`", from[1]);
        *to++ = *from;
    }
    *to = '\0';
    return text;
}

static const char *tasks_after(const struct draft *draft, enum form form, int64_t number,
                               const char *before)
{
    int64_t least = number;
    int64_t most = number;
    if (before) {
        text_to_integer(to_form(draft, FORM_LEAST_TASKS, before), 1, INT64_MAX, &least);
        text_to_integer(to_form(draft, FORM_MOST_TASKS, before), 1, INT64_MAX, &most);
    }
    if (form == FORM_MOST_TASKS)
        return arena_printf(draft->arena, "%ld,%ld", MIN(least, number), number);
    return arena_printf(draft->arena, "%ld,%ld", number,
                        least == most ? number : MAX(most, number));
}

static const char *from_form(const struct draft *draft, enum form form, const char *value,
                             const char *before)
{
    int64_t number;
    if (form == FORM_FLAG)
        return "";
    if (form == FORM_TEXT || form == FORM_CHECKPOINT_DIRECTORY ||
        !text_to_integer(value, 0, INT64_C(1) << 40, &number))
        return value;
    if (form == FORM_SECONDS)
        return arena_printf(draft->arena, "%ld", (number * SECOND_MS + MINUTE_MS - 1) / MINUTE_MS);
    if (form == FORM_EXACT_SECONDS || form == FORM_CHECKPOINT_PERIOD)
        return arena_printf(draft->arena, "%.9g", (double)(number * SECOND_MS) / MINUTE_MS);
    if (form == FORM_TIME)
        return units_format_time(draft->arena, "%Y:%m:%d:%H:%M", number * SECOND_MS);
    if (form == FORM_LEAST_TASKS || form == FORM_MOST_TASKS)
        return tasks_after(draft, form, number, before);
    return arena_printf(draft->arena, "%ldKB", number);
}

/* The whole of the option's new value, or NULL if it is to go. */
static const char *value_after(const struct draft *draft, enum form form, const char *value,
                               const char *before)
{
    struct arena *arena = draft->arena;
    bool wanted = !text_equal(value, FILTER_RESET);
    if (form == FORM_FLAG)
        lsf_parse_flag(value, &wanted);
    const char *after = wanted ? from_form(draft, form, value, before) : NULL;
    if (before && form == FORM_CHECKPOINT_PERIOD)
        return checkpoint_with(arena, before, checkpoint_directory_in(arena, before), after);
    if (before && after && form == FORM_CHECKPOINT_DIRECTORY)
        return checkpoint_with(arena, before, after, checkpoint_period_in(arena, before));
    return after;
}

/* An option that is there keeps its kind, so -oo still overwrites and -Is is still a shell. */
static bool change_option(struct draft *draft, const struct variable *variable, const char *value,
                          struct command_line *line)
{
    struct strings options = text_split(draft->arena, variable->options, " ");
    const char *before = value_given(draft->arena, variable, line);
    struct option_use fresh = {options.items[0], value_after(draft, variable->form, value, before)};
    if (variable->form == FORM_CHECKPOINT_PERIOD && !before)
        return !fresh.value;
    struct command_line changed = {.operands = line->operands};
    EACH (use, line->uses, line->use_count) {
        if (strings_contain(options, use->name))
            fresh.name = use->name;
        else
            ARENA_PUSH(draft->arena, changed.uses, changed.use_count, *use);
    }
    if (before && !fresh.value && variable->lesser)
        fresh = (struct option_use){variable->lesser, ""};
    if (fresh.value)
        ARENA_PUSH(draft->arena, changed.uses, changed.use_count, fresh);
    *line = changed;
    return true;
}

/* Only a command that this call gives can be replaced: not a script, nor what a job already has. */
static bool change_command(struct draft *draft, const char *value, struct command_line *line)
{
    static const struct variable new_command = {"COMMAND_LINE", "Z"};
    if (text_equal(value, command_of(draft, line)))
        return true;
    if (!*value || text_equal(value, FILTER_RESET))
        return false;
    if (draft->modifies)
        return option_given(line, "Z") && change_option(draft, &new_command, value, line);
    if (!draft->spec->has_script)
        draft->spec->command = field_text(value);
    return !draft->spec->has_script;
}

struct assignment {
    const char *name;
    const char *value;
};

struct assignments {
    struct assignment *items;
    size_t count;
};

static bool take_change(struct draft *draft, struct assignment change, struct command_line *line)
{
    /* Later releases number the prefix of their later variables, as in LSB_SUB3_APP. */
    const char *name = text_starts(change.name, "LSB_SUB") ? change.name + strlen("LSB_SUB") : "";
    name += strspn(name, "0123456789");
    name += *name == '_';
    EACH (variable, variables, ARRAY_LEN(variables))
        if (text_equal(variable->name, name))
            return change_option(draft, variable, change.value, line);
    if (text_equal(name, "COMMAND_LINE"))
        return change_command(draft, change.value, line);
    return transfers_change(draft->arena, name, change.value, line);
}

static bool read_assignments(struct draft *draft, const char *text, struct assignments *all)
{
    struct strings lines = text_split(draft->arena, text, "\r\n");
    EACH (each, lines.items, lines.count) {
        char *value = text_trim(*each);
        const char *name = text_trim(strsep(&value, "="));
        if (*name == '#' || (!*name && !value))
            continue;
        if (!value || !*name)
            return OBJECT(
                draft, "Request aborted by esub",
                arena_printf(draft->arena, "It wrote \"%s\", which is not NAME=value.", name));
        ARENA_PUSH(draft->arena, all->items, all->count,
                   (struct assignment){name, unquote(text_trim(value))});
    }
    return true;
}

static void take_changes(struct draft *draft, struct assignments changes, bool periods,
                         struct command_line *line)
{
    EACH (change, changes.items, changes.count)
        if (text_ends(change->name, "_CHKPNT_PERIOD") == periods &&
            !take_change(draft, *change, line))
            draft_warn(draft, arena_printf(draft->arena, "esub cannot set %s", change->name));
}

bool filter_take_changes(struct draft *draft, const char *text, struct command_line *line)
{
    struct assignments changes = {0};
    if (!read_assignments(draft, text, &changes))
        return false;
    /* A checkpoint's period needs its directory, which may be written after it. */
    take_changes(draft, changes, false, line);
    take_changes(draft, changes, true, line);
    transfers_settle(draft->arena, line);
    return true;
}

bool filter_take_variables(struct draft *draft, const char *text)
{
    struct arena *arena = draft->arena;
    struct assignments settings = {0};
    if (!read_assignments(draft, text, &settings))
        return false;
    EACH (setting, settings.items, settings.count) {
        strings_add(arena, &draft->settings,
                    arena_printf(arena, "%s=%s", setting->name, setting->value));
        if (draft->modifies)
            draft_warn(draft, arena_printf(
                                  arena, "esub cannot set %s, since bmod keeps a job's environment",
                                  setting->name));
    }
    return true;
}
