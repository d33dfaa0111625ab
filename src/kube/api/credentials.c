#include "kube/api/credentials.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/units.h"

#include <unistd.h>

#define ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"
#define MOST_FILE_BYTES (16 * MIB)
#define PLUGIN_PATIENCE_MS (30 * SECOND_MS)

bool credentials_read_bytes(const char *path, struct buffer *content, struct error *err)
{
    return file_read(path, MOST_FILE_BYTES, content) || FAIL(err, "cannot read %s: %m", path);
}

const char *credentials_read_file(struct arena *arena, const char *path, struct error *err)
{
    struct buffer content = {0};
    if (credentials_read_bytes(path, &content, err))
        return buffer_finish(&content, arena);
    buffer_free(&content);
    return NULL;
}

static bool load_account(struct credentials *credentials, const char *host, struct error *err)
{
    const char *port = text_or(getenv("KUBERNETES_SERVICE_PORT"), "443");
    credentials->server = strchr(host, ':')
                              ? arena_printf(&credentials->memory, "https://[%s]:%s", host, port)
                              : arena_printf(&credentials->memory, "https://%s:%s", host, port);
    credentials->token_file = ACCOUNT_FOLDER "/token";
    credentials->authority =
        credentials_read_file(&credentials->memory, ACCOUNT_FOLDER "/ca.crt", err);
    return credentials->authority;
}

/* As with kubectl, the variable may name files that do not exist. */
static bool load_listed(struct credentials *credentials, const char *list, struct error *err)
{
    struct strings listed = text_split(&credentials->memory, list, ":");
    struct strings paths = {0};
    EACH (path, listed.items, listed.count)
        if (access(*path, F_OK) == 0)
            strings_add(&credentials->memory, &paths, *path);
    return paths.count
               ? kubeconfig_load(credentials, paths, err)
               : FAIL(err, "there is no kubeconfig at %s; name one with --kubeconfig", list);
}

static bool load_from_first_source(struct credentials *credentials, const char *path,
                                   struct error *err)
{
    const char *list = text_or(getenv("KUBECONFIG"), NULL);
    const char *host = text_or(getenv("KUBERNETES_SERVICE_HOST"), NULL);
    if (path)
        return kubeconfig_load(credentials, (struct strings){(char **)&path, 1}, err);
    if (!list && host)
        return load_account(credentials, host, err);
    if (!list)
        list = arena_printf(&credentials->memory, "%s/.kube/config", text_or(getenv("HOME"), ""));
    return load_listed(credentials, list, err);
}

bool credentials_load(struct credentials *credentials, const char *path, struct error *err)
{
    *credentials = (struct credentials){0};
    return load_from_first_source(credentials, path, err) && credentials_refresh(credentials, err);
}

static bool reread_token(struct credentials *credentials, struct error *err)
{
    struct arena passing = {0};
    char *content = (char *)credentials_read_file(&passing, credentials->token_file, err);
    const char *token = content ? text_trim((char *)text_skip_bom(content)) : NULL;
    bool read = token && (*token || FAIL(err, "%s is empty", credentials->token_file));
    if (read)
        replace_string(&credentials->token, token);
    arena_free(&passing);
    return read;
}

bool credentials_refresh(struct credentials *credentials, struct error *err)
{
    credentials->stale_ms = clock_steady_ms() + MINUTE_MS;
    if (credentials->token_file && !reread_token(credentials, err))
        return false;
    if (credentials->plugin && !plugin_run(credentials, PLUGIN_PATIENCE_MS, err))
        return false;
    if (!credentials->token || !strpbrk(credentials->token, "\r\n"))
        return true;
    replace_string(&credentials->token, NULL);
    return FAIL(err, "the token has a line break in it");
}

void credentials_free(struct credentials *credentials)
{
    json_decref(credentials->plugin);
    free(credentials->token);
    arena_free(&credentials->memory);
}
