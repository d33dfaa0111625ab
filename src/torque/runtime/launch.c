/* launch.c - how a job's script is started, and where its output goes. */
#include "base/os/files.h"
#include "torque/runtime/runtime.h"
#include "wire/variables.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Login files may change directory, and set a PATH that lacks the cluster's commands, or has
 * another scheduler's under the same names. This line means the same to sh and to csh. */
static const char *login_line(const struct pbs_attempt *job, const char *directory,
                              struct strings words)
{
    struct arena *arena = job->arena;
    struct buffer line = {0};
    buffer_printf(&line, "cd %s && exec /usr/bin/env PATH=%s:\"$PATH\"",
                  text_shell_quote(arena, directory),
                  text_shell_quote(arena, job->program_directory));
    EACH (word, words.items, words.count)
        buffer_printf(&line, " %s", text_shell_quote(arena, *word));
    return buffer_finish(&line, arena);
}

char **pbs_job_words(const struct pbs_attempt *job, const char *directory, const char *file,
                     struct bytes content, struct strings arguments)
{
    struct arena *arena = job->arena;
    const Pb__JobSpec *spec = job->launch->job->spec;
    if (!spec->has_script && text_equal(spec->command, PBS_SESSION_COMMAND)) {
        const char *plain[] = {file, file, NULL};
        return arena_copy(arena, plain, sizeof plain);
    }
    const char *shell = pbs_shell(job);
    struct strings words = {0};
    if (content.size < 2 || memcmp(content.data, "#!", 2) != 0)
        strings_add(arena, &words, shell);
    strings_add(arena, &words, file);
    EACH (argument, arguments.items, arguments.count)
        strings_add(arena, &words, *argument);
    /* A dash before its name tells a shell to read its login files. */
    const char *login[] = {shell, arena_printf(arena, "-%s", basename(shell)), "-c",
                           login_line(job, directory, words), NULL};
    return arena_copy(arena, login, sizeof login);
}

bool pbs_goes_to_errors(const Pb__JobSpec *spec, bool of_errors)
{
    return spec->pbs->join ? spec->pbs->join == PB__PBS_TERMS__JOIN__INTO_ERRORS : of_errors;
}

const char *pbs_expand(const struct pbs_attempt *job, const char *directory, const char *path)
{
    if (!strchr(path, '$'))
        return path;
    struct strings variables = {pbs_environment(job, directory)};
    struct buffer expanded = {0};
    while (variables.items[variables.count])
        variables.count++;
    while (*path && expanded.size < PATH_MAX) {
        bool braced = text_starts(path, "${");
        const char *name = path + 1 + braced;
        size_t length = *path == '$' ? strspn(name, NAME_LETTERS) : 0;
        const char *value = length && (!braced || name[length] == '}')
                                ? variables_find(variables, name, length)
                                : NULL;
        buffer_append(&expanded, value ? value : path, value ? strlen(value) : 1);
        path = value ? name + length + braced : path + 1;
    }
    return buffer_finish(&expanded, job->arena);
}

const char *pbs_destination(const struct pbs_attempt *job, const char *directory, bool of_errors)
{
    Pb__JobRecord record = *job->launch->job;
    Pb__JobSpec spec = *record.spec;
    Pb__Redirection expanded = PB__REDIRECTION__INIT;
    of_errors = pbs_goes_to_errors(&spec, of_errors);
    Pb__Redirection **asked = of_errors ? &spec.errors : &spec.output;
    if (*asked) {
        char *path = file_resolve(job->arena, spec.submit_directory,
                                  pbs_expand(job, directory, (*asked)->path));
        bool lacks_slash = !text_ends(path, "/") && file_is_directory(path);
        expanded.path = lacks_slash ? arena_printf(job->arena, "%s/", path) : path;
        *asked = &expanded;
    }
    record.spec = &spec;
    return pbs_output_path(job->arena, &record, job->index, of_errors);
}
