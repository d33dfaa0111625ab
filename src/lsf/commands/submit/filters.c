/* filters.c - running the site's esub programs, as the submitter. */
#include "base/os/files.h"
#include "base/units.h"
#include "lsf/commands/submit/submit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define ABORTED "Request aborted by esub"

enum {
    ABORT_VALUE = 97
};

enum file {
    FILE_PARAMETERS,
    FILE_CHANGES,
    FILE_VARIABLES,
    FILES,
};

static const char *const file_variables[FILES] = {"LSB_SUB_PARM_FILE", "LSB_SUB_MODIFY_FILE",
                                                  "LSB_SUB_MODIFY_ENVFILE"};

struct filter {
    struct draft *draft;
    struct strings argv;
    const char *paths[FILES];
};

static char **environment_of(const struct filter *filter)
{
    struct draft *draft = filter->draft;
    struct strings environment = {0};
    EACH (setting, draft->settings.items, draft->settings.count)
        strings_add(draft->arena, &environment, *setting);
    for (enum file file = 0; file < FILES; file++)
        strings_add(draft->arena, &environment,
                    arena_printf(draft->arena, "%s=%s", file_variables[file], filter->paths[file]));
    strings_add(draft->arena, &environment,
                arena_printf(draft->arena, "LSB_SUB_ABORT_VALUE=%d", ABORT_VALUE));
    return environment_with(draft->arena, environment);
}

/* Clients take the first number on standard output for the job's id, so the filter gets none.
 * Returns an errno, or 0. */
static int spawn_and_wait(const struct filter *filter, char **argv, int *status)
{
    /* A client that ignores SIGCHLD would have the filter's verdict thrown away. */
    signal(SIGCHLD, SIG_DFL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child;
    int failure = posix_spawn(&child, argv[0], &actions, NULL, argv, environment_of(filter));
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return failure;
    return waitpid(child, status, 0) < 0 ? errno : 0;
}

static char **through_shell(const struct filter *filter)
{
    struct strings argv = {0};
    strings_add(filter->draft->arena, &argv, "/bin/sh");
    EACH (word, filter->argv.items, filter->argv.count)
        strings_add(filter->draft->arena, &argv, *word);
    return argv.items;
}

/* The file is known to exist, so what is missing is its interpreter. */
static const char *failure_text(struct arena *arena, const char *program, const char *head,
                                int failure)
{
    if (failure == ENOENT && text_starts(head, "#!"))
        return arena_printf(arena, "Cannot run %s: the interpreter in \"%s\" does not exist",
                            program, text_flatten(arena_copy(arena, head, strcspn(head, "\n"))));
    return arena_printf(arena, "Cannot run %s: %s", program, strerror(failure));
}

static bool execute(const struct filter *filter)
{
    struct draft *draft = filter->draft;
    const char *program = filter->argv.items[0];
    struct bytes head = program_head(draft->arena, program);
    const char *flaw = program_flaw(draft->arena, program, head.data);
    int status = 0;
    int failure = spawn_and_wait(filter, filter->argv.items, &status);
    if (failure == ENOEXEC && !flaw && strlen(head.data) == head.size)
        failure = spawn_and_wait(filter, through_shell(filter), &status);
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (code == ABORT_VALUE)
        return OBJECT(draft, ABORTED);
    /* Some interpreters bear with the flaw, so it is blamed only for a filter that has failed. */
    if (flaw && (failure == ENOENT || failure == ENOEXEC || code > 1))
        return OBJECT(draft, ABORTED, arena_printf(draft->arena, "%s.", flaw));
    if (failure)
        return OBJECT(draft, ABORTED, failure_text(draft->arena, program, head.data, failure));
    if (!WIFEXITED(status))
        return OBJECT(draft, ABORTED, arena_printf(draft->arena, "%s was killed.", program));
    /* Sites' filters often end on a test that happens to be false. */
    if (code > 1)
        draft_warn(draft, arena_printf(draft->arena, "%s exited with code %d", program, code));
    return true;
}

static const char *written_to(const struct filter *filter, enum file file)
{
    struct draft *draft = filter->draft;
    struct buffer text = {0};
    bool read = file_read(filter->paths[file], 16 * MIB, &text) || errno == ENOENT ||
                OBJECT(draft, ABORTED,
                       arena_printf(draft->arena, "Cannot read its %s: %m", file_variables[file]));
    const char *content = text_skip_bom(buffer_finish(&text, draft->arena));
    return read ? content : NULL;
}

static bool consult(const struct filter *filter, struct command_line *line)
{
    struct draft *draft = filter->draft;
    struct error err;
    if (!file_replace(filter->paths[FILE_PARAMETERS], filter_parameters(draft, line), 0600, &err))
        return OBJECT(draft, ABORTED, arena_string(draft->arena, err.text));
    if (!execute(filter))
        return false;
    const char *changes = written_to(filter, FILE_CHANGES);
    const char *variables = written_to(filter, FILE_VARIABLES);
    return changes && variables && filter_take_changes(draft, changes, line) &&
           filter_take_variables(draft, variables);
}

/* A job that submits others may have inherited a TMPDIR that only its first host has. */
static const char *make_folder(struct arena *arena)
{
    const char *own =
        mkdtemp(file_resolve(arena, text_or(getenv("TMPDIR"), "/tmp"), "esub.XXXXXX"));
    return own ? own : mkdtemp(arena_string(arena, "/tmp/esub.XXXXXX"));
}

static bool run_filter(struct draft *draft, struct strings argv, struct command_line *line)
{
    struct filter filter = {draft, argv};
    const char *folder = make_folder(draft->arena);
    if (!folder)
        return OBJECT(draft, ABORTED,
                      arena_printf(draft->arena, "Cannot make a folder in /tmp: %m"));
    for (enum file file = 0; file < FILES; file++)
        filter.paths[file] = file_resolve(draft->arena, folder, file_variables[file]);
    strings_add(draft->arena, &filter.argv, NULL);
    bool passed = consult(&filter, line);
    EACH (path, filter.paths, FILES)
        unlink(*path);
    rmdir(folder);
    return passed;
}

/* Takes "name" or "name(argument,argument)" off the front, as a program and its arguments. */
static bool take_method(struct draft *draft, const char *folder, const char **cursor,
                        struct strings *argv)
{
    const char *name = *cursor;
    size_t length = strcspn(name, "(" BLANKS);
    const char *end = name[length] == '(' ? strchr(name + length, ')') : name + length;
    if (!end || !length || memchr(name, '/', length))
        return OBJECT(draft, arena_printf(draft->arena, "%s: Bad argument for option -a", name),
                      "It takes names, as in \"x y(one,two)\".");
    strings_add(draft->arena, argv,
                arena_printf(draft->arena, "%s/esub.%.*s", folder, (int)length, name));
    size_t inside = name[length] == '(' ? (size_t)(end - name) - length - 1 : 0;
    struct strings arguments =
        text_split(draft->arena, arena_copy(draft->arena, name + length + 1, inside), ",");
    EACH (argument, arguments.items, arguments.count)
        strings_add(draft->arena, argv, text_trim(*argument));
    *cursor = text_skip_blanks(end + (*end == ')'));
    return true;
}

static bool run_methods(struct draft *draft, const char *folder, const char *methods,
                        struct strings *done, struct command_line *line)
{
    for (const char *rest = text_skip_blanks(text_or(methods, "")); *rest;) {
        struct strings argv = {0};
        if (!take_method(draft, folder, &rest, &argv))
            return false;
        if (strings_contain(*done, argv.items[0]))
            continue;
        strings_add(draft->arena, done, argv.items[0]);
        if (access(argv.items[0], F_OK) < 0)
            draft_warn(draft, arena_printf(draft->arena, "there is no %s", argv.items[0]));
        else if (!run_filter(draft, argv, line))
            return false;
    }
    return true;
}

/* What the site has set comes before the environment, so that no variable turns its filters off. */
static const char *site_setting(const struct session *session, const char *name)
{
    return text_or(session_configured(session, name), getenv(name));
}

bool filters_run(struct draft *draft, struct command_line *line)
{
    const char *folder = text_or(site_setting(draft->session, "LSF_SERVERDIR"), "$LSF_SERVERDIR");
    struct strings asked = option_values(draft->arena, line, "a");
    struct strings plain = {0};
    struct strings done = {0};
    strings_add(draft->arena, &plain, file_resolve(draft->arena, folder, "esub"));
    return run_methods(draft, folder, site_setting(draft->session, "LSB_ESUB_METHOD"), &done,
                       line) &&
           (access(plain.items[0], F_OK) < 0 || run_filter(draft, plain, line)) &&
           run_methods(draft, folder, strings_join(draft->arena, asked, " "), &done, line);
}

bool filters_are_required(struct session *session)
{
    const char *folder = text_or(site_setting(session, "LSF_SERVERDIR"), NULL);
    return *text_or(site_setting(session, "LSB_ESUB_METHOD"), "") ||
           (folder &&
            (access(file_resolve(&session->arena, folder, "esub"), F_OK) == 0 || errno != ENOENT));
}
