/* runtimes.c - what each runtime is told. */
#include "node/container/container.h"

#include <unistd.h>

static void add_words(struct arena *arena, struct strings *line, const char *text)
{
    struct strings words = text_split(arena, text, " ");
    EACH (word, words.items, words.count)
        strings_add(arena, line, *word);
}

static void begin_apptainer(const struct job_context *job, const struct cargo *cargo,
                            struct strings *line)
{
    struct arena *arena = job->lsf.arena;
    add_words(arena, line, "--silent exec --pwd");
    strings_add(arena, line, cargo->directory);
    if (*container_gpus(job))
        strings_add(arena, line, "--nv");
}

/* Without cgroups of its own, the container is followed like any other job. Podman then insists on
 * a PID namespace, whose first process would ignore signals if it were the job's. */
static void begin_podman(const struct job_context *job, const struct cargo *cargo,
                         struct strings *line)
{
    struct arena *arena = job->lsf.arena;
    struct strings gpus = text_split(arena, container_gpus(job), ",");
    add_words(arena, line,
              "run --rm --interactive --cgroups=disabled --init --env-host --entrypoint=");
    strings_add(arena, line, arena_printf(arena, "--workdir=%s", cargo->directory));
    if (geteuid() != 0)
        add_words(arena, line, "--userns=keep-id --group-add=keep-groups");
    if (isatty(STDIN_FILENO))
        strings_add(arena, line, "--tty");
    EACH (gpu, gpus.items, gpus.count)
        strings_add(arena, line, arena_printf(arena, "--device=nvidia.com/gpu=%s", *gpu));
}

/* A name alone passes a variable on, and keeps its value out of the list of processes. */
static void begin_enroot(const struct job_context *job, const struct cargo *cargo,
                         struct strings *line)
{
    struct arena *arena = job->lsf.arena;
    strings_add(arena, line, "start");
    for (char **variable = cargo->environment; *variable; variable++) {
        const char *name = container_variable_name(arena, *variable);
        if (!name)
            continue;
        strings_add(arena, line, "--env");
        strings_add(arena, line, name);
    }
}

const struct runtime *runtime_of(const Pb__Container *container)
{
    static const struct runtime runtimes[] = {
        [PB__CONTAINER__RUNTIME__APPTAINER] = {"apptainer singularity", false, "--bind", "",
                                               begin_apptainer},
        [PB__CONTAINER__RUNTIME__PODMAN] = {"podman", true, "--volume", "", begin_podman},
        [PB__CONTAINER__RUNTIME__ENROOT] = {"enroot", true, "--mount", ":none:x-create=dir,rbind",
                                            begin_enroot, .needs_leading = true},
        [PB__CONTAINER__RUNTIME__DOCKER] = {"docker", true},
    };
    return (size_t)container->runtime < ARRAY_LEN(runtimes) ? &runtimes[container->runtime] : NULL;
}
