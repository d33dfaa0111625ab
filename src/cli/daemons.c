#include "cli/daemons.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/network.h"
#include "base/os/pidfile.h"
#include "base/os/spawn.h"
#include "base/units.h"
#include "cli/cli.h"
#include "wire/client.h"
#include "wire/home.h"
#include "wire/ties.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MS = 5,
    ANSWER_PATIENCE_MS = 1000,
    START_PATIENCE_MS = 300000, /* Loading millions of jobs takes a while. */
    ALONE_PATIENCE_MS = 5000,
    STORE_PATIENCE_MS = 15000, /* Enough to outwait a lease. */
    STOP_PATIENCE_MS = 20000,
    MAX_STARTS = 3,
    LOG_TAIL_BYTES = 400,
};

struct daemon {
    const char *pid_file;
    const char *log_file;
    struct strings argv;
    bool is_controller;
    pid_t child; /* If this process started it, and has not seen it end. */
    int starts;
};

struct daemons {
    struct daemon *items;
    size_t count;
};

bool daemons_take_charge(struct arena *arena, const char *home, struct error *err)
{
    struct stat status;
    int fd = open(home, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return FAIL(err, "cannot open %s: %m", home);
    /* Whoever can change the folder could make the daemons run anything. */
    if (fstat(fd, &status) < 0 || status.st_uid != geteuid())
        return FAIL(
            err, "%s belongs to another user; only its owner can start or stop that cluster", home);
    if (status.st_mode & S_IWOTH)
        return FAIL(err, "anyone can write in %s; give the cluster a folder of its own", home);
    return flock(fd, LOCK_EX) == 0 || FAIL(err, "cannot lock %s: %m", home);
}

const char *daemons_config_path(struct arena *arena, const char *home,
                                const struct up_settings *settings)
{
    return settings->config ? settings->config : home_path(arena, home, HOME_CONFIG);
}

static struct strings command(struct arena *arena, const char *program,
                              const char *const *arguments)
{
    struct strings argv = {0};
    strings_add(arena, &argv, file_resolve(arena, file_program_directory(arena), program));
    do
        strings_add(arena, &argv, *arguments);
    while (*arguments++);
    return argv;
}

static struct daemons describe_daemons(struct arena *arena, const char *home,
                                       const struct up_settings *settings, struct strings hosts)
{
    struct daemons all = {0};
    const char *config = daemons_config_path(arena, home, settings);
    bool joined = settings->joined > 0;
    const char *first_role = joined ? "joined" : "commands";
    if (!joined)
        ARENA_PUSH(arena, all.items, all.count,
                   (struct daemon){home_path(arena, home, HOME_CONTROLLER_PID),
                                   home_path(arena, home, HOME_LOG "/controller.log"),
                                   command(arena, "sluiced",
                                           (const char *[]){home, config, hosts.items[0],
                                                            settings->listen, NULL}),
                                   true});
    EACH (host, hosts.items, hosts.count) {
        const char *arguments[] = {home,
                                   *host,
                                   arena_printf(arena, "%ld", settings->slots),
                                   arena_printf(arena, "%ld", settings->memory_bytes),
                                   arena_printf(arena, "%ld", settings->gpus),
                                   host == hosts.items ? first_role : "no-commands",
                                   NULL};
        ARENA_PUSH(arena, all.items, all.count,
                   (struct daemon){home_path(arena, home, HOME_NODE_PID, *host),
                                   home_path(arena, home, HOME_LOG "/node-%s.log", *host),
                                   command(arena, "sluice-node", arguments)});
    }
    return all;
}

/* Its log's last line, and where to find the rest. */
static const char *last_words(struct arena *arena, const struct daemon *daemon)
{
    char tail[LOG_TAIL_BYTES + 1] = "";
    int fd = open(daemon->log_file, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        if (pread(fd, tail, LOG_TAIL_BYTES, MAX(lseek(fd, 0, SEEK_END) - LOG_TAIL_BYTES, 0)) < 0)
            *tail = '\0';
        close(fd);
    }
    const char *text = text_trim(tail);
    const char *last_line = strrchr(text, '\n');
    return arena_printf(arena, "%s (see %s)", last_line ? last_line + 1 : text, daemon->log_file);
}

/* A daemon that was just killed holds its lock until the kernel gets round to ending it. */
static bool is_alive(const struct daemon *daemon)
{
    static const char label[] = "\nShdPnd:";
    pid_t pid = pidfile_holder(daemon->pid_file);
    struct arena arena = {0};
    struct buffer status = {0};
    file_read(arena_printf(&arena, "/proc/%d/status", pid), MIB, &status);
    const char *line = strstr(buffer_finish(&status, &arena), label);
    uint64_t pending = line ? strtoull(line + strlen(label), NULL, 16) : 0;
    arena_free(&arena);
    return pid && !(pending >> (SIGKILL - 1) & 1) && pidfile_holder(daemon->pid_file) == pid;
}

static bool keep_started(struct arena *arena, struct daemon *daemon, struct error *err)
{
    int status = 0;
    if (daemon->child && waitpid(daemon->child, &status, WNOHANG) == daemon->child) {
        daemon->child = 0;
        if (WIFEXITED(status) || daemon->starts == MAX_STARTS)
            return FAIL(err, "%s did not start: %s", basename(daemon->argv.items[0]),
                        last_words(arena, daemon));
    }
    if (daemon->child || pidfile_holder(daemon->pid_file))
        return true;
    int log = open(daemon->log_file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return FAIL(err, "cannot open %s: %m", daemon->log_file);
    daemon->starts++;
    daemon->child = daemon->is_controller ? spawn_detached_retuned(daemon->argv.items, log, err)
                                          : spawn_detached(daemon->argv.items, -1, log, err);
    close(log);
    return daemon->child > 0;
}

/* A standby is of use only once the active controller has told the nodes of it. */
static bool all_have_joined(const char *home, struct strings hosts,
                            const struct up_settings *settings)
{
    const char *listen = settings->listen;
    struct arena arena = {0};
    struct client client = {home, .max_tries = 1,
                            .deadline_ms = clock_steady_ms() + ANSWER_PATIENCE_MS};
    Pb__Tend wanted = PB__TEND__INIT;
    wanted.names = hosts.items;
    wanted.n_names = hosts.count;
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_SHOW_HOSTS;
    call.show_hosts = &wanted;
    struct error err;
    const Pb__Reply *reply = client_call(&client, &call, &arena, &err);
    size_t joined = 0;
    const Pb__Roster *roster = reply ? reply->roster : NULL;
    if (roster &&
        (!listen || strings_contain((struct strings){roster->controllers, roster->n_controllers},
                                    network_public_address(&arena, listen))))
        MESSAGE_EACH (node, reply->roster, nodes)
            joined += (*node)->connected && (*node)->enrolment->own == (settings->joined < 0);
    arena_free(&arena);
    return joined == hosts.count;
}

static bool start_missing(struct arena *arena, const char *home, struct daemons all,
                          const struct up_settings *settings, bool may_be_alone, struct error *err)
{
    struct strings hosts = settings_host_names(arena, settings);
    int64_t alone_ms = settings->joined > 0 ? ALONE_PATIENCE_MS : STORE_PATIENCE_MS;
    int64_t deadline_ms = clock_steady_ms() + (may_be_alone ? alone_ms : START_PATIENCE_MS);
    INVARIANT(all.count);
    spawn_seal_inherited();
    if (chdir("/") < 0)
        return FAIL(err, "cannot enter /: %m");
    for (; clock_steady_ms() < deadline_ms; clock_sleep_ms(POLL_MS)) {
        bool all_alive = true;
        EACH (daemon, all.items, all.count) {
            if (!keep_started(arena, daemon, err))
                return false;
            all_alive = all_alive && is_alive(daemon);
        }
        if (all_alive && all_have_joined(home, hosts, settings))
            return true;
    }
    if (may_be_alone) {
        trouble("warning: the controller does not answer, and this host will keep trying: %s",
                last_words(arena, all.items));
        return true;
    }
    return FAIL(err, "the daemons are not ready after five minutes; see %s",
                home_path(arena, home, HOME_LOG));
}

bool daemons_start(struct arena *arena, const char *home, const struct up_settings *settings,
                   struct error *err)
{
    struct strings hosts = settings_host_names(arena, settings);
    struct daemons all = describe_daemons(arena, home, settings, hosts);
    bool was_down = access(home_path(arena, home, HOME_COMMAND_SOCKET), F_OK) < 0;
    struct ties ties;
    if (!ties_read(arena, home, &ties, err))
        return false;
    /* A host that boots before its controller or its database must not give up. */
    if (start_missing(arena, home, all, settings, ties.cluster_key && !ties.invitation, err))
        return true;
    /* Commands would wait for ever on half a cluster. */
    if (was_down) {
        EACH (daemon, all.items, all.count)
            if (daemon->child > 0 && kill(daemon->child, SIGKILL) == 0)
                waitpid(daemon->child, NULL, 0);
        daemons_shut_down(arena, home, &(struct error){0});
    }
    return false;
}

static size_t signal_daemons(struct arena *arena, const char *run, int signal)
{
    struct strings names = file_list(arena, run);
    size_t running = 0;
    EACH (name, names.items, names.count) {
        pid_t pid = text_ends(*name, ".pid") ? pidfile_holder(file_resolve(arena, run, *name)) : 0;
        running += pid > 0 && kill(pid, signal) == 0;
    }
    return running;
}

/* A script that reads one would take it at its word. */
static void remove_pid_files(struct arena *arena, const char *run)
{
    struct strings names = file_list(arena, run);
    EACH (name, names.items, names.count)
        if (text_ends(*name, ".pid"))
            unlink(file_resolve(arena, run, *name));
}

bool daemons_stop(struct arena *arena, const char *home, struct error *err)
{
    static const int signals[] = {SIGTERM, SIGKILL};
    const char *run = home_path(arena, home, HOME_RUN);
    EACH (signal, signals, ARRAY_LEN(signals)) {
        int64_t deadline_ms = clock_steady_ms() + STOP_PATIENCE_MS;
        signal_daemons(arena, run, *signal);
        for (; clock_steady_ms() < deadline_ms; clock_sleep_ms(POLL_MS)) {
            if (!signal_daemons(arena, run, 0)) {
                remove_pid_files(arena, run);
                return true;
            }
        }
    }
    return FAIL(err, "a daemon in %s does not stop", home);
}

bool daemons_shut_down(struct arena *arena, const char *home, struct error *err)
{
    if (!daemons_stop(arena, home, err))
        return false;
    unlink(home_path(arena, home, HOME_COMMAND_SOCKET));
    return true;
}

bool daemons_end_jobs(struct arena *arena, const char *home, struct error *err)
{
    struct strings hosts = file_list(arena, home_path(arena, home, HOME_SPOOL));
    bool ended = true;
    EACH (host, hosts.items, hosts.count) {
        struct strings argv =
            command(arena, "sluice-node", (const char *[]){home, *host, "end-jobs", NULL});
        ended &= spawn_detached(argv.items, -1, STDERR_FILENO, err) > 0;
    }
    for (int status; wait(&status) > 0;)
        if (status != 0)
            ended = FAIL(err, "some jobs are still running");
    return ended;
}
