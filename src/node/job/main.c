/* main.c - sluice-job: a small resident program that forks one supervisor for each attempt.
 *
 * The node daemon sends it locked records over its standard input. It stays until that daemon and
 * all its supervisors have gone, because it is also the one that inherits a job whose supervisor is
 * killed, and ends it. */
#include "base/os/files.h"
#include "base/os/helper.h"
#include "base/os/log.h"
#include "base/os/sockets.h"
#include "node/container/docker.h"
#include "node/job/supervisor.h"
#include "node/spool.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

struct launcher {
    struct site site;
    int node; /* -1 once the node daemon has gone. */
    int signals;
    VEC(pid_t) supervisors;
    VEC(uint64_t) attempts; /* Of each of those. */
};

static void remember_supervisor(struct launcher *launcher, pid_t pid, uint64_t attempt)
{
    VEC_PUSH(launcher->supervisors, pid);
    VEC_PUSH(launcher->attempts, attempt);
}

static void launch(struct launcher *launcher)
{
    uint64_t attempt;
    int record = socket_receive_file(launcher->node, &attempt);
    if (record < 0) {
        close(launcher->node);
        launcher->node = -1;
        return;
    }
    pid_t supervisor = fork();
    if (supervisor == 0) {
        close(launcher->node);
        close(launcher->signals);
        supervise(&launcher->site, record, attempt);
    }
    if (supervisor < 0)
        log_line("attempt %lu: cannot start a supervisor: %m", attempt);
    else
        remember_supervisor(launcher, supervisor, attempt);
    close(record);
}

/* Docker may be slow to answer while other jobs wait to start, so a child asks it. That stands in
 * for the attempt's supervisor meanwhile, or it would be killed as an orphan. */
static void clear_containers(struct launcher *launcher, uint64_t attempt, struct arena *arena)
{
    const char *folder = spool_path(arena, launcher->site.spool, attempt, SPOOL_CONTAINER_FOLDER);
    pid_t child = file_is_directory(folder) ? fork() : -1;
    if (child == 0) {
        process_close_all_but(-1);
        docker_clear(folder, DOCKER_PATIENCE_MS);
        _exit(0);
    }
    if (child > 0)
        remember_supervisor(launcher, child, attempt);
}

static void clear_remains(struct launcher *launcher, uint64_t attempt)
{
    struct arena arena = {0};
    confine_clear(spool_path(&arena, launcher->site.spool, attempt, SPOOL_CGROUP_LIST));
    clear_containers(launcher, attempt, &arena);
    arena_free(&arena);
}

static bool forget_supervisor(struct launcher *launcher, pid_t pid, int status)
{
    VEC_EACH (supervisor, launcher->supervisors) {
        if (*supervisor == pid) {
            uint64_t *attempt = &launcher->attempts.items[supervisor - launcher->supervisors.items];
            uint64_t ended = *attempt;
            *attempt = launcher->attempts.items[--launcher->attempts.count];
            *supervisor = launcher->supervisors.items[--launcher->supervisors.count];
            if (status != 0)
                clear_remains(launcher, ended);
            return true;
        }
    }
    return false;
}

/* Each death brings another SIGCHLD, so whatever this misses is caught next time. */
static void kill_orphans(const struct launcher *launcher)
{
    struct family orphans = {.spared = launcher->supervisors.items,
                             .spared_count = launcher->supervisors.count};
    family_scan(&orphans);
    VEC_EACH (process, orphans.members)
        process_signal(process, SIGKILL);
    family_free(&orphans);
}

/* Returns whether any child is left. */
static bool reap(struct launcher *launcher)
{
    bool orphaned = false;
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
        orphaned |= !forget_supervisor(launcher, ended, status) || status != 0;
    if (orphaned)
        kill_orphans(launcher);
    return ended == 0;
}

static bool set_up(struct launcher *launcher)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    launcher->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    launcher->node = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    /* Jobs inherit this as their standard input. */
    return launcher->signals >= 0 && launcher->node >= 0 && close(STDIN_FILENO) == 0 &&
           open("/dev/null", O_RDONLY) == STDIN_FILENO && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

static void serve(struct launcher *launcher)
{
    for (bool children = false; launcher->node >= 0 || children; children = reap(launcher)) {
        struct pollfd sources[] = {{launcher->node, POLLIN}, {launcher->signals, POLLIN}};
        struct signalfd_siginfo signal;
        poll(sources, ARRAY_LEN(sources), -1);
        if (sources[0].revents)
            launch(launcher);
        if (sources[1].revents && read(launcher->signals, &signal, sizeof signal) < 0)
            log_line("cannot read a signal: %m");
    }
}

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluice-node");
    if (argc == 2 && text_equal(argv[1], "read"))
        reader_serve();
    if (argc != 4) {
        fputs("usage: sluice-job HOME SPOOL FILE_LIMIT, by sluice-node alone\n", stderr);
        return 2;
    }
    struct arena arena = {0};
    struct launcher launcher = {
        {argv[1], argv[2], file_program_directory(&arena), strtoull(argv[3], NULL, 10)}};
    bool ready = set_up(&launcher);
    if (ready) {
        launcher.site.hierarchies = hierarchies_open(&arena, launcher.site.program_directory);
        serve(&launcher);
        hierarchies_close(&launcher.site.hierarchies);
    } else {
        log_line("sluice-job cannot start: %m");
    }
    VEC_FREE(launcher.attempts);
    VEC_FREE(launcher.supervisors);
    arena_free(&arena);
    return ready ? 0 : 1;
}
