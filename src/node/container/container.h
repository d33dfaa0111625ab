/* container.h - running a job, or one of its tasks, in the container that its rules name.
 * A rootless runtime is a prefix to the owner's words. For Docker, see docker.h. */
#pragma once

#include "node/job/family.h"
#include "node/job/owner.h"

#define GPU_VARIABLE "CUDA_VISIBLE_DEVICES"

/* What is to run in the container. */
struct cargo {
    const char *directory;
    char **words; /* The program, its arguments and NULL. */
    char **environment;
};

/* As the owner. Says why it fails on standard error. */
_Noreturn void container_execute(const struct job_context *job, struct cargo cargo);

/* For a manner's words, which name the program and then give its whole argv. */
char **container_words(struct arena *arena, char **words);

/* What the job's runtime needs in `runtime_file`. Without data if that is nothing. */
struct bytes container_script(const struct job_context *job);

/* Says what has failed, and exits. */
_Noreturn void container_give_up(const struct error *err);

/* Each of these two gives NULL on failure. `names` are sought on the daemon's PATH. */
const char *container_image(const struct job_context *job, struct error *err);
const char *container_find_program(struct arena *arena, const char *names, struct error *err);

/* The name in NAME=value, or NULL if a shell could not set it. */
const char *container_variable_name(struct arena *arena, const char *variable);

/* Whether no runtime would find syntax in this path. */
bool container_can_mount(const char *path, struct error *err);

void container_add_options(const struct job_context *job, struct strings *line); /* The site's. */

/* The job's GPUs on this host, as "1,3"; and what to tell NVIDIA's hook, even if it has none. */
const char *container_gpus(const struct job_context *job);
const char *container_gpu_choice(const struct job_context *job);

/* runtimes.c */

struct runtime {
    const char *programs;    /* The first of these that the host has is used. */
    bool renumbers_gpus;     /* It shows only the job's, which are then counted from 0. */
    const char *bind_option; /* Takes "path:path", and then `bind_flags`. */
    const char *bind_flags;

    /* Adds its command and options, and any variables. NULL for Docker. */
    void (*begin)(const struct job_context *job, struct cargo *cargo, struct strings *line);

    const char *blank; /* How one is written in a path to bind, if not as itself. */
    const char *script;
    const char *helpers; /* The names of its own processes, which stay beside the job. */
    const char *sleeper; /* A helper that stops itself, and unmounts the image when it is woken. */
};

const struct runtime *runtime_of(const Pb__Container *container); /* NULL if it is unknown. */

/* enroot.c */

extern const char enroot_script[];
void enroot_begin(const struct job_context *job, struct cargo *cargo, struct strings *line);

/* helpers.c */

/* Signals the family, or only that process group of it, but not the runtime's helpers. False if
 * there is no call for that, and it has done nothing. */
bool helpers_signal_past(const struct job_context *job, struct family *family, pid_t group,
                         int signal);

/* Ends those whose container has gone. The family has just been scanned. */
void helpers_dismiss(const struct job_context *job, const struct family *family);

/* trial.c */

/* Has `start` run a container that does nothing, in a child, and returns its exit code. After a
 * failure the note of `notice` has the runtime's last words. */
int container_try(const struct job_context *job, const struct confinement *confinement,
                  void (*start)(const struct job_context *, const struct confinement *),
                  Pb__Status *notice);
