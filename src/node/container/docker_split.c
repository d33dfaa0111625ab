/* docker_split.c - one process for the owner's part of starting a container, and one for root's. */
#include "base/os/files.h"
#include "base/os/random.h"
#include "base/os/sockets.h"
#include "node/container/docker.h"
#include "node/job/conduit.h"
#include "node/job/process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool send_streams(int channel)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        if (!socket_send_file(channel, fd, 0))
            return false;
    return true;
}

static bool take_streams(int channel)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        int stream = socket_receive_file(channel, &(uint64_t){0});
        if (stream < 0 || dup2(stream, fd) < 0)
            return false;
    }
    return true;
}

bool docker_is_used(const struct job_context *job)
{
    const Pb__Container *container = job->lsf.rules->container;
    return container && container->runtime == PB__CONTAINER__RUNTIME__DOCKER;
}

/* The random part keeps apart the tasks of a job, and the clusters that share a machine. */
static const char *create_entry(struct job_context *job, struct error *err)
{
    const Pb__Launch *launch = job->lsf.launch;
    const char *entry =
        arena_printf(job->lsf.arena, "%s/sluice-%lu-%lu-%016lx", job->container_folder,
                     launch->job->id, launch->order->attempt, random_number());
    job->entry_fd = open(entry, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    if (job->entry_fd >= 0 &&
        mknod(docker_facts_file(job->lsf.arena, entry), S_IFREG | 0600, 0) == 0 &&
        account_give(launch->job->owner, job->entry_fd))
        return entry;
    error_set(err, "cannot write %s: %m", entry);
    return NULL;
}

/* A child that fails has already said why. */
static _Noreturn void become_keeper(const struct job_context *job, const char *entry, pid_t child,
                                    int channel)
{
    struct strings line;
    struct error err;
    int status = 0;
    bool is_ready = take_streams(channel);
    waitpid(child, &status, 0);
    if (!is_ready)
        _exit(status ? process_exit_code(status) : EXIT_CANNOT_RUN);
    if (!docker_run_line(job, entry, &line, &err))
        container_give_up(&err);
    docker_keep(job, entry, line);
}

void docker_split(struct job_context *job)
{
    struct error err;
    int ends[2];
    if (!docker_is_used(job))
        return;
    const char *entry = docker_prepare(job, &err) ? create_entry(job, &err) : NULL;
    if (!entry)
        container_give_up(&err);
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        error_set(&err, "cannot start a process: %m");
        container_give_up(&err);
    }
    close(ends[child != 0]);
    if (child)
        become_keeper(job, entry, child, ends[0]);
    job->client_fd = ends[1];
    job->entry = entry;
}

/* The image's PATH leads to the image's programs, so it stays. `command` lets the shell go on past
 * a variable that it keeps to itself. */
static char *entry_text(const struct job_context *job, const struct cargo *cargo)
{
    struct arena *arena = job->lsf.arena;
    struct buffer text = {0};
    buffer_printf(&text, "until [ -s %s ]; do sleep 0.02 2>/dev/null; done\n",
                  text_shell_quote(arena, docker_facts_file(arena, job->entry)));
    buffer_printf(&text, "umask %o\ncd %s || exit %d\n", job->lsf.launch->job->spec->umask & 0777,
                  text_shell_quote(arena, cargo->directory), EXIT_CANNOT_RUN);
    for (char **variable = cargo->environment; *variable; variable++)
        if (container_variable_name(arena, *variable) && !text_starts(*variable, "PATH="))
            buffer_printf(&text, "command export %s 2>/dev/null\n",
                          text_shell_quote(arena, *variable));
    buffer_puts(&text, "exec");
    for (char **word = cargo->words; *word; word++)
        buffer_printf(&text, " %s", text_shell_quote(arena, *word));
    buffer_putc(&text, '\n');
    return buffer_finish(&text, arena);
}

void docker_hand_over(const struct job_context *job, const struct cargo *cargo)
{
    const char *text = entry_text(job, cargo);
    struct error err;
    if (file_write_fd(job->entry_fd, text, strlen(text)) && send_streams(job->client_fd))
        _exit(0);
    error_set(&err, "cannot hand the job to Docker: %m");
    container_give_up(&err);
}
