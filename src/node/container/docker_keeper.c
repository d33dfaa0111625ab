/* docker_keeper.c - the process that stands for one container, as the job's leader or as a task.
 * It alone waits for Docker. Its signals are blocked, so those that come while the container is
 * being made stay pending until there is something to give them to. */
#include "base/os/clock.h"
#include "node/container/docker.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 500,
    INIT_PATIENCE_MS = 3000,
};

struct keeper {
    const struct job_context *job;
    const char *entry;
    pid_t client; /* 0 once it has ended. */
    int exit_code;
    struct docker_facts facts;
    struct family family;
    bool has_init; /* Which the site's options may have turned off. */
};

static struct strings only_entry(struct keeper *keeper)
{
    return (struct strings){(char **)&keeper->entry, 1};
}

static const char *inspect(struct keeper *keeper, struct arena *arena, const char *format)
{
    const char *command = arena_printf(arena, "inspect --type=container --format=%s", format);
    return text_or(docker_ask(arena, command, only_entry(keeper), DOCKER_PATIENCE_MS), "");
}

/* In a group of its own it gets none of the job's signals, which it would pass on a second time. */
static pid_t start_client(const struct job_context *job, struct strings line)
{
    struct error err;
    pid_t client = fork();
    if (client < 0) {
        error_set(&err, "cannot start a process: %m");
        container_give_up(&err);
    }
    if (client)
        return client;
    setpgid(0, 0);
    if (isatty(STDIN_FILENO))
        tcsetpgrp(STDIN_FILENO, getpid());
    docker_execute(job->container_folder, line);
}

static bool client_runs(struct keeper *keeper)
{
    int status;
    if (keeper->client && waitpid(keeper->client, &status, WNOHANG) > 0) {
        keeper->client = 0;
        keeper->exit_code = process_exit_code(status);
    }
    return keeper->client != 0;
}

/* 0 until the container runs. */
static pid_t ask_for_process(struct keeper *keeper)
{
    struct arena arena = {0};
    pid_t pid =
        docker_take_answer(&arena, inspect(keeper, &arena, DOCKER_QUESTION), &keeper->facts);
    arena_free(&arena);
    return pid;
}

/* 0 if the client ends first. */
static pid_t await_container(struct keeper *keeper)
{
    int64_t pause_ms = FIRST_PAUSE_MS;
    pid_t pid = 0;
    while (!pid && client_runs(keeper)) {
        clock_sleep_ms(pause_ms);
        pause_ms = MIN(pause_ms * 3 / 2, LONGEST_PAUSE_MS);
        pid = ask_for_process(keeper);
    }
    return pid;
}

static bool has_begun_entry(struct keeper *keeper, const struct process *first)
{
    if (!docker_runs_entry(first->pid, keeper->entry))
        return false;
    struct strings words = process_words(keeper->job->lsf.arena, first->pid);
    keeper->has_init = words.count && !text_equal(words.items[0], "/bin/sh");
    keeper->facts.first = *first;
    keeper->family.founder = *first;
    family_scan(&keeper->family);
    return keeper->family.members.count > keeper->has_init;
}

/* Docker's number may be of another namespace, or of a virtual machine round the container. So it
 * counts only if that process runs the entry, which may take it a moment. */
static void recognise(struct keeper *keeper, pid_t pid)
{
    int64_t deadline_ms = clock_steady_ms() + INIT_PATIENCE_MS;
    struct process first;
    while (process_read(pid, &first) && !has_begun_entry(keeper, &first) &&
           clock_steady_ms() < deadline_ms)
        clock_sleep_ms(FIRST_PAUSE_MS);
}

/* Docker has no option for it. The job has not begun, and so inherits it throughout. */
static bool make_nice(struct keeper *keeper, int nice)
{
    bool is_done = keeper->family.members.count;
    VEC_EACH (process, keeper->family.members)
        is_done &= setpriority(PRIO_PROCESS, (id_t)process->pid, nice) == 0 || errno == ESRCH;
    return is_done;
}

/* Not to the init, which would pass it on again. */
static void signal_directly(struct keeper *keeper, int signal)
{
    family_scan(&keeper->family);
    VEC_EACH (process, keeper->family.members)
        if (!keeper->has_init || process->pid != keeper->facts.first.pid)
            process_signal(process, signal);
}

static void pass_on(struct keeper *keeper, int signal)
{
    struct arena arena = {0};
    if (keeper->facts.first.pid)
        signal_directly(keeper, signal);
    else
        docker_ask(&arena, arena_printf(&arena, "kill --signal=%d", signal), only_entry(keeper),
                   DOCKER_PATIENCE_MS);
    arena_free(&arena);
}

/* False if none has come in that time, which is NULL for no limit. */
static bool hear_signal(struct keeper *keeper, const struct timespec *patience)
{
    sigset_t all;
    sigfillset(&all);
    int signal = sigtimedwait(&all, NULL, patience);
    if (signal > 0 && signal != SIGCHLD)
        pass_on(keeper, signal);
    return signal > 0;
}

static bool let_job_begin(struct keeper *keeper, pid_t pid)
{
    int nice = keeper->job->lsf.launch->nice;
    recognise(keeper, pid);
    keeper->facts.lacks_nice = nice && !make_nice(keeper, nice);
    while (hear_signal(keeper, &(struct timespec){0}))
        continue;
    return docker_write_facts(keeper->entry, &keeper->facts);
}

static void follow(struct keeper *keeper)
{
    while (client_runs(keeper))
        hear_signal(keeper, NULL);
    keeper->facts.ran_out_of_memory =
        docker_memory_limit(keeper->job) &&
        text_equal(inspect(keeper, keeper->job->lsf.arena, "{{.State.OOMKilled}}"), "true");
    keeper->facts.is_over = true;
    docker_write_facts(keeper->entry, &keeper->facts);
}

void docker_keep(const struct job_context *job, const char *entry, struct strings line)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct keeper keeper = {job, entry, start_client(job, line), EXIT_CANNOT_RUN};
    /* The owner chose those streams, and this process keeps root's capabilities. */
    program_silence(-1);
    process_close_all_but(-1);
    pid_t pid = await_container(&keeper);
    if (pid && let_job_begin(&keeper, pid))
        follow(&keeper);
    docker_remove(only_entry(&keeper), DOCKER_PATIENCE_MS);
    _exit(keeper.exit_code);
}
