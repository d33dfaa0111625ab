/* options.c - the options of qsub and qalter. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/units.h"
#include "client/script.h"
#include "torque/commands/commands.h"
#include "torque/commands/submit/submit.h"
#include "torque/syntax/arrays.h"
#include "torque/syntax/resources.h"
#include "wire/convert.h"

#include <ctype.h>
#include <pwd.h>
#include <unistd.h>

enum {
    NAME_MAX_BYTES = 256,
    PRIORITY_MAX = 1023,
    MOST_WARNINGS = 100,
};

void draft_add_warning(struct pbs_draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *warning = arena_vprintf(draft->arena, format, arguments);
    va_end(arguments);
    if (draft->warnings.count >= MOST_WARNINGS)
        warning = "further warnings are left out";
    if (!strings_contain(draft->warnings, warning))
        strings_add(draft->arena, &draft->warnings, warning);
}

void draft_print_warnings(const struct pbs_draft *draft)
{
    EACH (warning, draft->warnings.items, draft->warnings.count)
        complain("%s: warning: %s", draft->session->command->name, *warning);
}

static bool take_begin(struct pbs_draft *draft, const char *value)
{
    return pbs_parse_date(value, clock_wall_ms(), &draft->spec->begin_ms) ||
           FAIL(&draft->err, "it takes [[[[CC]YY]MM]DD]hhmm[.SS]");
}

static bool take_account(struct pbs_draft *draft, const char *value)
{
    draft->spec->project = field_text(value);
    return true;
}

static bool take_patience(struct pbs_draft *draft, const char *value)
{
    enum {
        TRIES_IN_FIRST_SECOND = 8
    };
    int64_t seconds;
    if (!text_to_integer(value, 0, INT32_MAX, &seconds))
        return FAIL(&draft->err, "it takes seconds");
    draft->session->client.max_tries = TRIES_IN_FIRST_SECOND + seconds;
    return true;
}

static bool take_checkpoint(struct pbs_draft *draft, const char *value)
{
    draft->spec->pbs->checkpoint = field_text(value);
    if (!text_equal(value, "n") && !text_equal(value, "none") && !text_equal(value, "u"))
        draft_add_warning(draft, "-c has no effect: jobs from qsub are not checkpointed");
    return true;
}

static bool take_directory(struct pbs_draft *draft, const char *value)
{
    Pb__JobSpec *spec = draft->spec;
    spec->directory = file_resolve(draft->arena, draft->directory, value);
    return file_is_directory(spec->directory) ||
           FAIL(&draft->err, "%.400s is no directory", spec->directory);
}

static bool take_work_directory(struct pbs_draft *draft, const char *value)
{
    draft->spec->pbs->work_directory = file_resolve(draft->arena, draft->directory, value);
    return true;
}

/* The file is written where the job runs, so a host before the path is dropped. */
static Pb__Redirection *redirection_to(const struct pbs_draft *draft, const char *value)
{
    Pb__Redirection *redirection = MESSAGE_NEW(draft->arena, redirection);
    size_t host_length = strcspn(value, ":/");
    value += value[host_length] == ':' ? host_length + 1 : 0;
    if (text_starts(value, "~/") || text_equal(value, "~"))
        value = arena_printf(draft->arena, "$HOME%s", text_or(value + 1, "/"));
    char *path = text_starts(value, "$HOME") || text_starts(value, "${HOME}") ||
                         text_starts(value, "$PBS_O_") || text_starts(value, "${PBS_O_")
                     ? field_text(value)
                     : file_resolve(draft->arena, draft->directory, value);
    redirection->path = file_is_directory(path) && !text_ends(path, "/")
                            ? arena_printf(draft->arena, "%s/", path)
                            : path;
    redirection->overwrite = true;
    return redirection;
}

static bool take_output(struct pbs_draft *draft, const char *value)
{
    draft->spec->output = redirection_to(draft, value);
    return true;
}

static bool take_errors(struct pbs_draft *draft, const char *value)
{
    draft->spec->errors = redirection_to(draft, value);
    return true;
}

static bool take_arguments(struct pbs_draft *draft, const char *value)
{
    struct strings words;
    if (split_words(draft->arena, value, &words, &draft->err) != SPLIT_COMPLETE)
        return false;
    draft->spec->arguments = words.items;
    draft->spec->n_arguments = words.count;
    return true;
}

static bool take_join(struct pbs_draft *draft, const char *value)
{
    static const char *const words[] = {"n", "oe", "eo"};
    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        if (text_equal(value, words[i])) {
            draft->spec->pbs->join = (Pb__PbsTerms__Join)i;
            return true;
        }
    }
    return FAIL(&draft->err, "it takes oe, eo or n");
}

static bool take_keep(struct pbs_draft *draft, const char *value)
{
    draft->spec->pbs->keeps_output = strchr(value, 'o') != NULL;
    draft->spec->pbs->keeps_errors = strchr(value, 'e') != NULL;
    return !value[strspn(value, "oe")] || text_equal(value, "n") ||
           FAIL(&draft->err, "it takes o, e, oe or n");
}

static bool take_kill_delay(struct pbs_draft *draft, const char *value)
{
    int64_t seconds;
    if (!text_to_integer(value, 0, INT32_MAX, &seconds))
        return FAIL(&draft->err, "it takes seconds");
    draft->spec->pbs->kill_delay_ms = 1 + seconds * SECOND_MS;
    return true;
}

/* Under qalter, a new way to give the job's size replaces the one that it has. */
static bool take_resources(struct pbs_draft *draft, const char *value)
{
    static const char *const shapes[] = {"nodes", "select", "ncpus", "procs"};
    struct pairs given = {0};
    bool reshapes = false;
    if (!resources_parse(draft->arena, value, &given, &draft->err))
        return false;
    EACH (shape, shapes, ARRAY_LEN(shapes))
        reshapes |= draft->alters && !draft->has_new_resources && pairs_get(given, *shape);
    EACH (shape, shapes, reshapes ? ARRAY_LEN(shapes) : 0)
        draft->resources = pairs_with(draft->arena, draft->resources, *shape, NULL);
    EACH (pair, given.items, given.count) {
        const struct resource_type *type = resource_type_named((*pair)->name);
        const char *text = (*pair)->value;
        if (type && type->is_inert)
            draft_add_warning(draft, "-l %s has no effect", type->name);
        if (text_equal((*pair)->name, "prologue") || text_equal((*pair)->name, "epilogue"))
            text = file_resolve(draft->arena, draft->directory, text);
        draft->resources = pairs_with(draft->arena, draft->resources, (*pair)->name, text);
    }
    draft->has_new_resources = true;
    return true;
}

static bool take_exclusive(struct pbs_draft *draft, const char *value)
{
    return take_resources(draft, "naccesspolicy=singlejob");
}

static bool take_mail_points(struct pbs_draft *draft, const char *value)
{
    Pb__Conduct *conduct = draft->spec->conduct;
    draft->spec->pbs->mail_points = field_text(value);
    conduct->mails_start = strchr(value, 'b') != NULL;
    conduct->mails_end = strchr(value, 'e') != NULL;
    conduct->mails_failure = strpbrk(value, "af") != NULL;
    return !value[strspn(value, "abef")] || text_equal(value, "n") || text_equal(value, "p") ||
           FAIL(&draft->err, "it takes any of abef, or n or p");
}

static bool take_mail_users(struct pbs_draft *draft, const char *value)
{
    draft->spec->conduct->mail_to = field_text(value);
    return true;
}

static bool take_name(struct pbs_draft *draft, const char *value)
{
    bool is_plain = strlen(value) <= NAME_MAX_BYTES;
    for (const char *at = value; *at; at++)
        is_plain &= !isspace((unsigned char)*at) && !iscntrl((unsigned char)*at);
    draft->spec->name = field_text(value);
    return is_plain ||
           FAIL(&draft->err, "a name has up to %d bytes, and no blanks", NAME_MAX_BYTES);
}

static bool take_priority(struct pbs_draft *draft, const char *value)
{
    int64_t priority;
    if (!text_to_integer(value, -PRIORITY_MAX - 1, PRIORITY_MAX, &priority))
        return FAIL(&draft->err, "it takes -1024 to 1023");
    draft->spec->pbs->priority = (int32_t)priority;
    return true;
}

static bool take_proxy(struct pbs_draft *draft, const char *value)
{
    draft->proxy = value;
    return true;
}

static bool take_queue(struct pbs_draft *draft, const char *value)
{
    char *name = pbs_without_server(draft->arena, value);
    draft->spec->queues = arena_copy(draft->arena, &name, sizeof name);
    draft->spec->n_queues = *name != '\0';
    return true;
}

static bool take_rerun(struct pbs_draft *draft, const char *value)
{
    bool reruns;
    if (!pbs_parse_flag(value, &reruns))
        return FAIL(&draft->err, "it takes y or n");
    draft->spec->rerun = reruns ? ANSWER_YES : ANSWER_NO;
    return true;
}

static bool take_shell(struct pbs_draft *draft, const char *value)
{
    struct strings paths = text_split(draft->arena, value, ",");
    draft->spec->pbs->shell =
        paths.count == 1 && !strchr(value, '@') ? paths.items[0] : field_text(NULL);
    return *draft->spec->pbs->shell == '/' ||
           FAIL(&draft->err, "it takes one absolute path, for every host");
}

static bool take_array(struct pbs_draft *draft, const char *value)
{
    Pb__JobSpec *spec = draft->spec;
    char *limit = arena_string(draft->arena, value);
    const char *list = strsep(&limit, "%");
    struct indices indices;
    int64_t most = 0;
    if (limit && !text_to_integer(limit, 0, INDICES_MAX_COUNT, &most))
        return FAIL(&draft->err, "a number must follow the %%");
    if (draft->alters && !limit)
        return true;
    spec->running_limit = (uint32_t)most;
    if (draft->alters)
        return (limit && !*list && spec->n_indices) ||
               FAIL(&draft->err, "it takes members, or a whole array's limit as in %%5");
    spec->pbs->index_shift = array_shift_needed(list);
    if (!array_parse(draft->arena, list, spec->pbs->index_shift, &indices))
        return FAIL(&draft->err, "it takes indices such as 0-9,15%%2, each once");
    spec->indices = indices_to_wire(draft->arena, &indices, &spec->n_indices);
    return true;
}

static bool take_script_name(struct pbs_draft *draft, const char *value)
{
    draft->spec->pbs->script_name = field_text(value);
    return !strchr(value, '/') || FAIL(&draft->err, "it takes a name, not a path");
}

static bool take_users(struct pbs_draft *draft, const char *value)
{
    const struct passwd *account = getpwuid(geteuid());
    struct strings users = text_split(draft->arena, value, ",");
    EACH (user, users.items, users.count)
        if (!account || !text_equal(pbs_without_server(draft->arena, *user), account->pw_name))
            return FAIL(&draft->err, "a job runs as whoever submits it");
    return true;
}

static bool take_variables(struct pbs_draft *draft, const char *value)
{
    strings_add(draft->arena, &draft->variable_lists, value);
    return true;
}

static bool take_idle_limit(struct pbs_draft *draft, const char *value)
{
    draft_add_warning(draft, "-i has no effect: an array's members cost nothing while they wait");
    return true;
}

static bool refuse_unsupported(struct pbs_draft *draft, const char *value)
{
    return FAIL(&draft->err, "this option is not supported");
}

static bool (*const takers[])(struct pbs_draft *draft, const char *value) = {
    ['a'] = take_begin,         ['A'] = take_account,
    ['b'] = take_patience,      ['c'] = take_checkpoint,
    ['d'] = take_directory,     ['D'] = refuse_unsupported,
    ['e'] = take_errors,        ['F'] = take_arguments,
    ['i'] = take_idle_limit,    ['j'] = take_join,
    ['J'] = take_array,         ['k'] = take_keep,
    ['K'] = take_kill_delay,    ['l'] = take_resources,
    ['L'] = refuse_unsupported, ['m'] = take_mail_points,
    ['M'] = take_mail_users,    ['n'] = take_exclusive,
    ['N'] = take_name,          ['o'] = take_output,
    ['p'] = take_priority,      ['P'] = take_proxy,
    ['q'] = take_queue,         ['r'] = take_rerun,
    ['S'] = take_shell,         ['t'] = take_array,
    ['T'] = take_script_name,   ['u'] = take_users,
    ['v'] = take_variables,     ['w'] = take_work_directory,
    ['W'] = draft_take_extras,  ['z'] = NULL,
};

/* -C has been read before the script, and qalter sees to its own -h. */
static void take_switch(struct pbs_draft *draft, char letter)
{
    Pb__JobSpec *spec = draft->spec;
    spec->pbs->fault_tolerant |= letter == 'f';
    spec->held |= letter == 'h';
    spec->conduct->forwards_display |= letter == 'X';
    draft->exports_all |= letter == 'V';
    draft->runs_command |= letter == 'x';
    draft->is_quiet |= letter == 'z';
    if (letter == 'I')
        spec->console =
            isatty(STDIN_FILENO) ? PB__JOB_SPEC__CONSOLE__TERMINAL : PB__JOB_SPEC__CONSOLE__PIPES;
}

void draft_begin_terms(struct pbs_draft *draft)
{
    Pb__JobSpec *spec = draft->spec;
    spec->pbs = spec->pbs ? spec->pbs : MESSAGE_NEW(draft->arena, pbs_terms);
    spec->conduct = spec->conduct ? spec->conduct : MESSAGE_NEW(draft->arena, conduct);
}

int draft_take_options(struct pbs_draft *draft, const struct pbs_line *line)
{
    draft->depend_parts = (struct strings){0};
    EACH (option, line->options, line->option_count) {
        __auto_type take = takers[(unsigned char)option->letter];
        bool lacks_value =
            take && take != take_exclusive && take != take_arguments && !*option->value;
        if (!take)
            take_switch(draft, option->letter);
        else if (lacks_value ? !FAIL(&draft->err, "it is empty") : !take(draft, option->value))
            return pbs_usage(draft->session, "illegal -%c value: %s", option->letter,
                             text_flatten(draft->err.text));
    }
    if (draft->depend_parts.count)
        draft->depend = strings_join(draft->arena, draft->depend_parts, ",");
    return 0;
}

/* The controller translates them again, with its defaults. This finds mistakes before it is asked.
 */
int draft_finish_resources(struct pbs_draft *draft)
{
    Pb__JobSpec *spec = draft->spec;
    spec->pbs->resources = draft->resources.items;
    spec->pbs->n_resources = draft->resources.count;
    spec->pbs->translated = false;
    Pb__JobSpec trial = *spec;
    struct refusal refusal = resources_translate(&(struct translating){draft->arena}, &trial);
    if (refusal.code && text_starts(refusal.detail, "Jobs may not mix")) {
        complain("%s: %s", draft->session->command->name, refusal.detail);
        return EXIT_BAD_USAGE;
    }
    if (!refusal.code && trial.request->n_groups > 1 &&
        strcasestr(text_or(pairs_get(draft->resources, "place"), ""), "scatter"))
        draft_add_warning(draft, "place=scatter keeps apart only chunks that are alike");
    return refusal.code ? pbs_usage(draft->session, "illegal -l value: %s", refusal.detail) : 0;
}
