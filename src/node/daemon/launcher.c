/* launcher.c - starting sluice-job: the one that forks supervisors, and readers of jobs' output. */
#include "base/os/files.h"
#include "base/os/log.h"
#include "base/os/sockets.h"
#include "base/os/spawn.h"
#include "node/daemon/daemon.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Sets `argv[0]`. Returns a socket whose other end is the program's input, or -1. */
static int spawn_connected(char **argv, int socket_type, pid_t *pid, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, socket_type | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set(err, "cannot make a socket: %m");
        return -1;
    }
    struct arena arena = {0};
    argv[0] = file_resolve(&arena, file_program_directory(&arena), "sluice-job");
    *pid = spawn_detached(argv, ends[1], STDERR_FILENO, err);
    arena_free(&arena);
    close(ends[1]);
    if (*pid >= 0)
        return ends[0];
    close(ends[0]);
    return -1;
}

bool launcher_start(struct daemon *daemon, struct error *err)
{
    if (daemon->launcher >= 0) {
        log_line("sluice-job has gone; starting another");
        close(daemon->launcher);
        waitpid(daemon->launcher_pid, NULL, WNOHANG);
    }
    struct arena arena = {0};
    char *argv[] = {NULL, (char *)daemon->home, (char *)daemon->spool,
                    arena_printf(&arena, "%lu", daemon->job_file_limit), NULL};
    daemon->launcher = spawn_connected(argv, SOCK_SEQPACKET, &daemon->launcher_pid, err);
    arena_free(&arena);
    return daemon->launcher >= 0;
}

bool launcher_hand_on(struct daemon *daemon, int record, uint64_t attempt, struct error *err)
{
    if (socket_send_file(daemon->launcher, record, attempt))
        return true;
    return launcher_start(daemon, err) && (socket_send_file(daemon->launcher, record, attempt) ||
                                           FAIL(err, "cannot reach sluice-job: %m"));
}

/* The process that is started leaves a child and ends at once, so the wait is short. */
int launcher_spawn_reader(struct error *err)
{
    pid_t reader;
    int fd = spawn_connected((char *[]){NULL, field_text("read"), NULL}, SOCK_STREAM, &reader, err);
    if (fd >= 0)
        waitpid(reader, NULL, 0);
    return fd;
}
