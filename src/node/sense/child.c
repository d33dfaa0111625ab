#include "node/sense/child.h"

#include "base/os/clock.h"
#include "node/job/process.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

enum {
    CHUNK_BYTES = 16384,
    LAST_CHUNKS = 64, /* A process that the child has left behind may write for ever. */
};

struct child {
    const struct child_task *task; /* NULL once it is abandoned. */
    void *owner;
    pid_t pid;
    int pipe;
    struct event *readable;
    struct buffer output;
    struct error *trouble; /* In memory shared with the process. */
    struct child *next;
};

struct children {
    struct event_base *loop;
    struct event *ended;
    struct child *all;
};

static bool read_some(struct child *child)
{
    char chunk[CHUNK_BYTES];
    ssize_t size = read(child->pipe, chunk, sizeof chunk);
    if (size == 0)
        event_del(child->readable);
    if (size > 0 && child->task) {
        buffer_append(&child->output, chunk, (size_t)size);
        child->task->on_output(child->owner, &child->output);
    }
    return size > 0;
}

static void on_readable(evutil_socket_t pipe, short what, void *child)
{
    read_some(child);
}

static void discard(struct children *children, struct child *child)
{
    LL_DELETE(children->all, child);
    event_free(child->readable);
    close(child->pipe);
    munmap(child->trouble, sizeof *child->trouble);
    buffer_free(&child->output);
    free(child);
}

static void conclude(struct child *child, int status)
{
    for (int chunks = 0; chunks < LAST_CHUNKS && read_some(child); chunks++)
        continue;
    if (WIFSIGNALED(status))
        error_set(child->trouble, "was killed by signal %d", WTERMSIG(status));
    if (child->task)
        child->task->on_exit(child->owner, process_exit_code(status), child->trouble->text);
}

/* The daemon has other children, which are not for this module to wait for. */
static void on_ended(evutil_socket_t signal, short what, void *context)
{
    struct children *children = context;
    int status;
    for (struct child *child = children->all, *next; child; child = next) {
        next = child->next;
        if (waitpid(child->pid, &status, WNOHANG) == child->pid) {
            child->pid = 0;
            conclude(child, status);
            discard(children, child);
        }
    }
}

struct children *children_open(struct event_base *loop)
{
    struct children *children = xcalloc(1, sizeof *children);
    children->loop = loop;
    children->ended = evsignal_new(loop, SIGCHLD, on_ended, children);
    event_add(children->ended, NULL);
    return children;
}

void children_close(struct children *children)
{
    while (children->all) {
        child_abandon(children->all);
        discard(children, children->all);
    }
    event_free(children->ended);
    free(children);
}

/* The daemon's descriptors hold its locks and connections, and its handlers speak to its loop. */
static void leave_daemon(pid_t daemon, int pipe)
{
    dup2(pipe, STDOUT_FILENO);
    process_close_all_but(-1);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    prctl(PR_SET_NAME, "sluice-sensor");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != daemon)
        _exit(1);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static pid_t fork_task(const struct child_task *task, const void *argument, int pipe,
                       struct error *trouble)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pid_t daemon = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        leave_daemon(daemon, pipe);
        _exit(task->run(argument, trouble));
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return pid;
}

struct child *child_start(struct children *children, const struct child_task *task,
                          const void *argument, void *owner, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        error_set(err, "cannot be started: %m");
        return NULL;
    }
    struct child *child = xcalloc(1, sizeof *child);
    *child = (struct child){task, owner, .pipe = ends[0]};
    child->trouble = mmap(NULL, sizeof *child->trouble, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    INVARIANT(child->trouble != MAP_FAILED);
    child->readable =
        event_new(children->loop, child->pipe, EV_READ | EV_PERSIST, on_readable, child);
    LL_PREPEND(children->all, child);
    child->pid = fork_task(task, argument, ends[1], child->trouble);
    if (child->pid < 0)
        error_set(err, "cannot be started: %m");
    close(ends[1]);
    if (child->pid < 0) {
        discard(children, child);
        return NULL;
    }
    fcntl(child->pipe, F_SETFL, O_NONBLOCK);
    event_add(child->readable, NULL);
    return child;
}

void child_signal(const struct child *child, int signal)
{
    if (child->pid > 0)
        kill(child->pid, signal);
}

void child_abandon(struct child *child)
{
    if (!child)
        return;
    child->task = NULL;
    child_signal(child, SIGTERM);
}

bool child_await(struct child *child, int64_t deadline_ms)
{
    struct pollfd source = {child->pipe, POLLIN};
    return TEMP_FAILURE_RETRY(poll(&source, 1, (int)MAX(deadline_ms - clock_steady_ms(), 0))) > 0 &&
           read_some(child);
}
