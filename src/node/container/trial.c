/* trial.c - a container that does nothing, before the job's own. An exit code cannot tell a
 * runtime's failure from a job's, but here there is no job. It also fetches the image. */
#include "node/container/container.h"
#include "node/job/process.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LAST_WORDS_BYTES = 600
};

static char *last_words(struct arena *arena, int transcript)
{
    char *text = arena_alloc(arena, LAST_WORDS_BYTES + 1, 1);
    off_t size = lseek(transcript, 0, SEEK_END);
    if (pread(transcript, text, LAST_WORDS_BYTES, MAX(size - LAST_WORDS_BYTES, 0)) < 0)
        return field_text(NULL);
    return text_trim(text_flatten(text_to_utf8(arena, text)));
}

int container_try(const struct job_context *job, const struct confinement *confinement,
                  void (*start)(const struct job_context *, const struct confinement *),
                  Pb__Status *notice)
{
    int transcript = memfd_create("container", MFD_CLOEXEC);
    int status;
    pid_t child = transcript < 0 ? -1 : fork();
    if (child == 0) {
        dup2(transcript, STDOUT_FILENO);
        dup2(transcript, STDERR_FILENO);
        start(job, confinement);
    }
    if (child < 0 || waitpid(child, &status, 0) != child) {
        notice->note = arena_printf(job->lsf.arena, "cannot start a process: %m");
        return EXIT_CANNOT_RUN;
    }
    if (status)
        notice->note = last_words(job->lsf.arena, transcript);
    return process_exit_code(status);
}
