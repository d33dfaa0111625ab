#include "node/container/container.h"

#include "base/os/files.h"
#include "lsf/runtime/rules.h"
#include "lsf/syntax/container.h"
#include "node/container/docker.h"
#include "wire/granted.h"
#include "wire/variables.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

void container_give_up(const struct error *err)
{
    fprintf(stderr, "sluice: %s\n", err->text);
    _exit(EXIT_CANNOT_RUN);
}

const char *container_image(const struct job_context *job, struct error *err)
{
    return lsf_container_image(job->lsf.rules->container,
                               lsf_submitted_variable(job->lsf.launch, LSF_IMAGE_VARIABLE), err);
}

struct bytes container_script(const struct job_context *job)
{
    const Pb__Container *container = job->lsf.rules->container;
    const struct runtime *runtime = container ? runtime_of(container) : NULL;
    const char *script = runtime ? runtime->script : NULL;
    return (struct bytes){script, script ? strlen(script) : 0};
}

const char *container_find_program(struct arena *arena, const char *names, struct error *err)
{
    const char *path =
        arena_printf(arena, "%s:/usr/local/bin:" SYSTEM_PATH, text_or(getenv("PATH"), ""));
    struct strings folders = text_split(arena, path, ":");
    struct strings wanted = text_split(arena, names, " ");
    EACH (name, wanted.items, wanted.count) {
        EACH (folder, folders.items, folders.count) {
            const char *program = file_resolve(arena, *folder, *name);
            if (**folder == '/' && access(program, X_OK) == 0)
                return program;
        }
    }
    error_set(err, "%s is not on the node daemon's PATH", strings_join(arena, wanted, " or "));
    return NULL;
}

const char *container_variable_name(struct arena *arena, const char *variable)
{
    size_t length = 0;
    while (isalnum((unsigned char)variable[length]) || variable[length] == '_')
        length++;
    bool is_name = length && variable[length] == '=' && !isdigit((unsigned char)*variable);
    return is_name ? arena_copy(arena, variable, length) : NULL;
}

bool container_can_mount(const char *path, struct error *err)
{
    return !strpbrk(path, ",:\"\\\n\r\t") ||
           FAIL(err, "cannot mount %s: it has a comma, colon, quote, backslash, tab or line end",
                path);
}

void container_add_options(const struct job_context *job, struct strings *line)
{
    MESSAGE_EACH (option, job->lsf.rules->container, options)
        strings_add(job->lsf.arena, line, *option);
}

const char *container_gpus(const struct job_context *job)
{
    struct granted gpus = granted_to_variable(job->lsf.arena, job->lsf.launch, GPU_VARIABLE);
    return granted_list(job->lsf.arena, gpus.units, gpus.count);
}

const char *container_gpu_choice(const struct job_context *job)
{
    return arena_printf(job->lsf.arena, "NVIDIA_VISIBLE_DEVICES=%s",
                        text_or(container_gpus(job), "void"));
}

/* No runtime can put a dash before a program's name, so a login shell is asked for by option. */
char **container_words(struct arena *arena, char **words)
{
    struct strings plain = {0};
    strings_add(arena, &plain, words[0]);
    if (*words[1] == '-')
        strings_add(arena, &plain, "-l");
    for (char **word = words + 2; *word; word++)
        strings_add(arena, &plain, *word);
    strings_add(arena, &plain, NULL);
    return plain.items;
}

static struct strings list_of(char **words)
{
    struct strings list = {words};
    while (words[list.count])
        list.count++;
    return list;
}

static char **with_gpus_renumbered(const struct job_context *job, char **environment)
{
    struct arena *arena = job->lsf.arena;
    struct granted gpus = granted_to_variable(arena, job->lsf.launch, GPU_VARIABLE);
    uint32_t *numbers = arena_alloc(arena, gpus.count, sizeof *numbers);
    struct strings fresh = {0};
    for (uint32_t i = 0; i < gpus.count; i++)
        numbers[i] = i;
    strings_add(arena, &fresh, container_gpu_choice(job));
    if (gpus.count)
        strings_add(
            arena, &fresh,
            arena_printf(arena, GPU_VARIABLE "=%s", granted_list(arena, numbers, gpus.count)));
    return variables_settle(arena, fresh, list_of(environment), (struct strings){0});
}

static const char *bind_of(struct arena *arena, const struct runtime *runtime, const char *folder)
{
    struct buffer text = {0};
    for (const char *letter = folder; *letter; letter++) {
        if (*letter == ' ' && runtime->blank)
            buffer_puts(&text, runtime->blank);
        else
            buffer_putc(&text, *letter);
    }
    const char *path = buffer_finish(&text, arena);
    return arena_printf(arena, "%s:%s%s", path, path, runtime->bind_flags);
}

/* The cluster's home has the job's files. The host's root folder would hide the image. */
static bool add_binds(const struct job_context *job, const struct runtime *runtime,
                      const struct cargo *cargo, struct strings *line, struct error *err)
{
    struct arena *arena = job->lsf.arena;
    const Pb__JobRecord *record = job->lsf.launch->job;
    const char *scratch = variables_find(job->lsf.variables, "TMPDIR", strlen("TMPDIR"));
    const char *folders[] = {record->owner->home, record->spec->submit_directory, cargo->directory,
                             job->lsf.home, text_or(scratch, "")};
    struct strings bound = {0};
    EACH (folder, folders, ARRAY_LEN(folders)) {
        if (text_equal(*folder, "/") || strings_contain(bound, *folder) ||
            !file_is_directory(*folder) || access(*folder, X_OK) < 0)
            continue;
        if (!container_can_mount(*folder, err))
            return false;
        strings_add(arena, &bound, *folder);
        strings_add(arena, line, runtime->bind_option);
        strings_add(arena, line, bind_of(arena, runtime, *folder));
    }
    return true;
}

static _Noreturn void execute_rootless(const struct job_context *job, const struct runtime *runtime,
                                       struct cargo *cargo)
{
    struct arena *arena = job->lsf.arena;
    struct strings line = {0};
    struct error err;
    const char *image = container_image(job, &err);
    const char *program = image ? container_find_program(arena, runtime->programs, &err) : NULL;
    if (!program)
        container_give_up(&err);
    strings_add(arena, &line, program);
    runtime->begin(job, cargo, &line);
    if (!add_binds(job, runtime, cargo, &line, &err))
        container_give_up(&err);
    container_add_options(job, &line);
    strings_add(arena, &line, image);
    for (char **word = cargo->words; *word; word++)
        strings_add(arena, &line, *word);
    strings_add(arena, &line, NULL);
    program_execute(program, line.items, cargo->environment);
}

void container_execute(const struct job_context *job, struct cargo cargo)
{
    const struct runtime *runtime = runtime_of(job->lsf.rules->container);
    if (!runtime)
        container_give_up(&(struct error){"this host's Sluice is too old for that runtime"});
    if (runtime->renumbers_gpus)
        cargo.environment = with_gpus_renumbered(job, cargo.environment);
    if (!runtime->begin)
        docker_hand_over(job, &cargo);
    execute_rootless(job, runtime, &cargo);
}
