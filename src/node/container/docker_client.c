/* docker_client.c - running Docker's client, with nothing of the job's about it. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/log.h"
#include "node/container/docker.h"

#include <linux/securebits.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The program and the user, a line each. With them a dead supervisor's containers can be removed.
 */
#define CLIENT_FILE ".client"

enum {
    CLIENT_FILE_MAX_BYTES = 8192,
    PATIENCE_MS = 20000,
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
           file_update(file_resolve(arena, folder, CLIENT_FILE),
                       arena_printf(arena, "%s\n%s\n", program, rules->container_user), 0600, err);
}

/* The client writes to files that the owner chose, so even as root it gets no capabilities. */
static bool become_client(struct arena *arena, const char *name, struct strings *environment,
                          struct error *err)
{
    const struct passwd *account = name ? getpwnam(name) : getpwuid(geteuid());
    if (!account)
        return FAIL(err, "this host has no user %s to run Docker", text_or(name, "of the daemons"));
    Pb__Identity user = {.uid = account->pw_uid,
                         .gid = account->pw_gid,
                         .user = arena_string(arena, account->pw_name)};
    strings_add(arena, environment, "PATH=" SYSTEM_PATH);
    strings_add(arena, environment, arena_printf(arena, "HOME=%s", account->pw_dir));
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
    file_read(file_resolve(&arena, folder, CLIENT_FILE), CLIENT_FILE_MAX_BYTES, &content);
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

static bool ends_in_time(pid_t child)
{
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    while (waitpid(child, NULL, WNOHANG) == 0) {
        if (clock_steady_ms() >= deadline_ms) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            return false;
        }
        clock_sleep_ms(PAUSE_MS);
    }
    return true;
}

/* The exit code says nothing, since some of the containers may have ended. */
static void tell_all(struct arena *arena, const char *folder, const char *command)
{
    struct strings names = file_list(arena, folder);
    struct strings arguments = text_split(arena, command, " ");
    if (!names.count)
        return;
    EACH (name, names.items, names.count)
        strings_add(arena, &arguments, *name);
    pid_t child = fork();
    if (child == 0) {
        program_silence(-1);
        docker_execute(folder, arguments);
    }
    if (child < 0 || !ends_in_time(child))
        log_line("docker %s %s did not finish", command, names.items[0]);
}

void docker_signal(const char *folder, int signal)
{
    static const char *const commands[NSIG] = {
        [SIGSTOP] = "pause", [SIGCONT] = "unpause", [SIGKILL] = "rm --force"};
    struct arena arena = {0};
    if (signal > 0 && signal < NSIG)
        tell_all(&arena, folder,
                 text_or(commands[signal], arena_printf(&arena, "kill --signal=%d", signal)));
    arena_free(&arena);
}

void docker_clear(const char *folder)
{
    if (!file_is_directory(folder))
        return;
    struct arena arena = {0};
    docker_signal(folder, SIGKILL);
    struct strings names = file_list(&arena, folder);
    EACH (name, names.items, names.count)
        unlink(file_resolve(&arena, folder, *name));
    unlink(file_resolve(&arena, folder, CLIENT_FILE));
    rmdir(folder);
    arena_free(&arena);
}
