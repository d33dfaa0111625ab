/* plugin.c - the program that a kubeconfig's `exec` names, which prints a token or a certificate.
 * It runs while everything else waits, as it does in Kubernetes' own clients. */
#include "kube/api/credentials.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "workloads/syntax/times.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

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

static bool capture(char **arguments, char **environment, struct buffer *output, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(err, "cannot make a pipe: %m");
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int failure = posix_spawnp(&child, *arguments, &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    bool read = file_read_fd(ends[0], MIB, output);
    close(ends[0]);
    if (failure)
        return FAIL(err, "cannot run %s: %s", *arguments, strerror(failure));
    waitpid(child, &status, 0);
    return (read && !status) || FAIL(err, "%s gave no credentials", *arguments);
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

bool plugin_run(struct credentials *credentials, struct error *err)
{
    struct arena passing = {0};
    struct buffer output = {0};
    bool done = capture(arguments_of(credentials, &passing), environment_of(credentials, &passing),
                        &output, err) &&
                plugin_take_output(credentials, buffer_text(&output), err);
    buffer_free(&output);
    arena_free(&passing);
    return done;
}
