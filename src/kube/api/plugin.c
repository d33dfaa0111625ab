/* plugin.c - the program that a kubeconfig's `exec` names, which prints a token or a certificate.
 * It runs while everything else waits, as it does in Kubernetes' own clients. */
#include "kube/api/credentials.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "workloads/syntax/times.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WATCH_INTERVAL_MS = 5
};

static char **arguments_of(const struct credentials *credentials, struct arena *arena)
{
    const char *command = field_string(credentials->plugin, "command");
    struct strings words = {0};
    strings_add(arena, &words,
                strchr(command, '/') ? file_resolve(arena, credentials->plugin_folder, command)
                                     : command);
    EACH_ITEM (word, field(credentials->plugin, "args"))
        strings_add(arena, &words, node_text(word.value));
    strings_add(arena, &words, NULL);
    return words.items;
}

static char *describe_call(const struct credentials *credentials, struct arena *arena)
{
    json_t *call = json_pack("{s:s, s:s, s:{s:b}}", "apiVersion",
                             field_string(credentials->plugin, "apiVersion"), "kind",
                             "ExecCredential", "spec", "interactive", false);
    if (field_flag(credentials->plugin, "provideClusterInfo", false))
        json_object_set_new(field(call, "spec"), "cluster",
                            json_pack("{s:s}", "server", credentials->server));
    char *text = json_dumps(call, JSON_COMPACT);
    char *variable = arena_printf(arena, "KUBERNETES_EXEC_INFO=%s", text);
    free(text);
    json_decref(call);
    return variable;
}

static char **environment_of(const struct credentials *credentials, struct arena *arena)
{
    json_t *stated = json_object();
    struct strings variables = {0};
    strings_add(arena, &variables, describe_call(credentials, arena));
    EACH_ITEM (each, field(credentials->plugin, "env")) {
        const char *name = field_string(each.value, "name");
        json_object_set(stated, name, each.value);
        strings_add(arena, &variables,
                    arena_printf(arena, "%s=%s", name, field_string(each.value, "value")));
    }
    for (char **own = environ; *own; own++)
        if (!json_object_getn(stated, *own, strcspn(*own, "=")))
            strings_add(arena, &variables, *own);
    strings_add(arena, &variables, NULL);
    json_decref(stated);
    return variables.items;
}

/* It leads a process group, so that all of it can be ended. But only a terminal's foreground group
 * may ask for a password, or hears an interrupt. Returns an errno, or 0. */
static int spawn(char **arguments, char **environment, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, isatty(STDIN_FILENO) ? 0 : POSIX_SPAWN_SETPGROUP);
    int failure = posix_spawnp(child, *arguments, &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Until it has closed its output and ended. Returns what went wrong, or NULL. */
static const char *await(pid_t child, int pipe, int64_t patience_ms, struct buffer *output,
                         struct arena *arena)
{
    int64_t deadline_ms = clock_steady_ms() + patience_ms;
    bool overflows = false;
    fcntl(pipe, F_SETFL, O_NONBLOCK);
    while (!overflows && clock_steady_ms() < deadline_ms) {
        int status = 0;
        if (file_read_fd(pipe, MIB, output) && waitpid(child, &status, WNOHANG))
            return status ? "gave no credentials" : NULL;
        overflows = output->size > MIB;
        clock_sleep_ms(WATCH_INTERVAL_MS);
    }
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return overflows ? "printed over 1 MB, and was killed"
                     : arena_printf(arena, "did not end within %g s, and was killed",
                                    (double)patience_ms / SECOND_MS);
}

static bool capture(const struct credentials *credentials, int64_t patience_ms,
                    struct buffer *output, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(err, "cannot make a pipe: %m");
    struct arena passing = {0};
    char **arguments = arguments_of(credentials, &passing);
    pid_t child;
    int failure = spawn(arguments, environment_of(credentials, &passing), ends[1], &child);
    close(ends[1]);
    const char *trouble = failure ? NULL : await(child, ends[0], patience_ms, output, &passing);
    close(ends[0]);
    if (failure)
        error_set(err, "cannot run %s: %s", *arguments, strerror(failure));
    if (trouble)
        error_set(err, "%s %s", *arguments, trouble);
    arena_free(&passing);
    return !failure && !trouble;
}

static void keep_if_new(struct arena *arena, const char **kept, const char *text)
{
    if (*text && !text_equal(text_or(*kept, ""), text))
        *kept = arena_string(arena, text);
}

static bool take_result(struct credentials *credentials, const json_t *status, struct error *err)
{
    const char *token = field_string(status, "token");
    const char *certificate = field_string(status, "clientCertificateData");
    if (!*token && !*certificate)
        return FAIL(err, "%s printed neither a token nor a certificate",
                    field_string(credentials->plugin, "command"));
    replace_string(&credentials->token, text_or(token, NULL));
    keep_if_new(&credentials->memory, &credentials->certificate, certificate);
    keep_if_new(&credentials->memory, &credentials->key, field_string(status, "clientKeyData"));
    int64_t expiry_ms = timestamp_parse(field_string(status, "expirationTimestamp"));
    int64_t left_ms = MAX(expiry_ms - clock_wall_ms() - 10 * SECOND_MS, SECOND_MS);
    credentials->stale_ms = expiry_ms ? clock_steady_ms() + left_ms : NEVER_MS;
    return true;
}

bool plugin_take_output(struct credentials *credentials, const char *output, struct error *err)
{
    json_t *result = json_loads(output, 0, NULL);
    bool taken = take_result(credentials, field(result, "status"), err);
    json_decref(result);
    return taken;
}

bool plugin_run(struct credentials *credentials, int64_t patience_ms, struct error *err)
{
    struct buffer output = {0};
    bool done = capture(credentials, patience_ms, &output, err) &&
                plugin_take_output(credentials, buffer_text(&output), err);
    buffer_free(&output);
    return done;
}
