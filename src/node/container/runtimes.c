/* runtimes.c - what each runtime is told. */
#include "node/container/container.h"

#include <unistd.h>

static void add_words(struct arena *arena, struct strings *line, const char *text)
{
    struct strings words = text_split(arena, text, " ");
    EACH (word, words.items, words.count)
        strings_add(arena, line, *word);
}

static void begin_apptainer(const struct job_context *job, struct cargo *cargo,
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
static void begin_podman(const struct job_context *job, struct cargo *cargo, struct strings *line)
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

const struct runtime *runtime_of(const Pb__Container *container)
{
    static const struct runtime runtimes[] = {
        [PB__CONTAINER__RUNTIME__APPTAINER] = {"apptainer singularity", false, "--bind", "",
                                               begin_apptainer,
                                               .helpers = "Apptainer Singularity appinit sinit "
                                                          "squashfuse squashfuse_ll fuse-overlayfs "
                                                          "fuse2fs gocryptfs"},
        [PB__CONTAINER__RUNTIME__PODMAN] = {"podman", true, "--volume", "", begin_podman,
                                            .helpers = "podman conmon podman-init catatonit pasta "
                                                       "pasta.avx2 slirp4netns rootlessport "
                                                       "fuse-overlayfs"},
        [PB__CONTAINER__RUNTIME__ENROOT] = {"enroot", true, "--mount", ":none:x-create=dir,rbind",
                                            enroot_begin, .script = enroot_script, .blank = "\\040",
                                            .helpers = "fuse-shim squashfuse fuse-overlayfs",
                                            .sleeper = "fuse-shim"},
        [PB__CONTAINER__RUNTIME__DOCKER] = {"docker", true},
    };
    return (size_t)container->runtime < ARRAY_LEN(runtimes) ? &runtimes[container->runtime] : NULL;
}
