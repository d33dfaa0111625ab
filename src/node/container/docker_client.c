/* docker_client.c - running Docker's client, with nothing of the job's about it. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "node/container/docker.h"

#include <linux/securebits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CLIENT_FILE_MAX_BYTES = 8192,
    ANSWER_MAX_BYTES = 8192,
    PAUSE_MS = 5,
};

bool docker_prepare(const struct job_context *job, struct error *err)
{
    struct arena *arena = job->lsf.arena;
    const Pb__Rules *rules = job->lsf.rules;
    const char *folder = job->container_folder;
    const char *program =
        container_find_program(arena, runtime_of(rules->container)->programs, err);
    return program && file_make_directories(folder, 0700, err) &&
           file_update(file_resolve(arena, folder, DOCKER_CLIENT_FILE),
                       arena_printf(arena, "%s\n%s\n", program, rules->container_user), 0600, err);
}

/* The client writes to files that the owner chose, so even as root it gets no capabilities. */
static bool become_client(struct arena *arena, const char *name, struct strings *environment,
                          struct error *err)
{
    Pb__Identity user;
    if (!account_find(arena, name, &user))
        return FAIL(err, "this host has no user %s to run Docker", text_or(name, "of the daemons"));
    strings_add(arena, environment, "PATH=" SYSTEM_PATH);
    strings_add(arena, environment, arena_printf(arena, "HOME=%s", user.home));
    strings_add(arena, environment, NULL);
    umask(022);
    return account_become(&user, err) &&
           ((chdir("/") == 0 && (geteuid() != 0 || prctl(PR_SET_SECUREBITS, SECBIT_NOROOT) == 0)) ||
            FAIL(err, "cannot give up root's capabilities: %m"));
}

void docker_execute(const char *folder, struct strings arguments)
{
    struct arena arena = {0};
    struct buffer content = {0};
    struct strings environment = {0};
    struct strings line = {0};
    struct error err;
    file_read(file_resolve(&arena, folder, DOCKER_CLIENT_FILE), CLIENT_FILE_MAX_BYTES, &content);
    struct strings client = text_split(&arena, buffer_text(&content), "\n");
    if (!client.count)
        container_give_up(&(struct error){"the note of Docker's client cannot be read"});
    if (!become_client(&arena, client.count > 1 ? client.items[1] : NULL, &environment, &err))
        container_give_up(&err);
    strings_add(&arena, &line, client.items[0]);
    EACH (word, arguments.items, arguments.count)
        strings_add(&arena, &line, *word);
    strings_add(&arena, &line, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    program_execute(line.items[0], line.items, environment.items);
}

struct strings docker_arguments(struct arena *arena, const char *command, struct strings entries)
{
    struct strings arguments = text_split(arena, command, " ");
    EACH (entry, entries.items, entries.count)
        strings_add(arena, &arguments, basename(*entry));
    return arguments;
}

static bool succeeds_in_time(pid_t child, int64_t patience_ms)
{
    int64_t deadline_ms = clock_steady_ms() + patience_ms;
    int status = -1;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (clock_steady_ms() >= deadline_ms) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            return false;
        }
        clock_sleep_ms(PAUSE_MS);
    }
    return status == 0;
}

char *docker_ask(struct arena *arena, const char *command, struct strings entries,
                 int64_t patience_ms)
{
    char *answer = arena_alloc(arena, ANSWER_MAX_BYTES + 1, 1);
    int transcript = memfd_create("docker", MFD_CLOEXEC);
    if (transcript < 0)
        return NULL;
    pid_t child = fork();
    if (child == 0) {
        /* Signals for the job go to its keeper's group. */
        setpgid(0, 0);
        program_silence(-1);
        dup2(transcript, STDOUT_FILENO);
        docker_execute(file_parent(arena, entries.items[0]),
                       docker_arguments(arena, command, entries));
    }
    bool has_answered = child > 0 && succeeds_in_time(child, patience_ms) &&
                        pread(transcript, answer, ANSWER_MAX_BYTES, 0) >= 0;
    close(transcript);
    return has_answered ? text_trim(answer) : NULL;
}
