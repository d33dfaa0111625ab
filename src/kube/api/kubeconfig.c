/* kubeconfig.c - the cluster and the user of a kubeconfig's current context. */
#include "kube/api/credentials.h"

#include "base/os/files.h"
#include "base/os/log.h"
#include "workloads/syntax/yaml.h"

#include <ctype.h>
#include <openssl/evp.h>

struct kubeconfig {
    struct arena *arena;
    struct source {
        const char *path;
        json_t *tree;
    } * sources;
    size_t count;
};

/* One cluster, user or context. Its paths are relative to the file that defines it. */
struct definition {
    const json_t *tree;
    const char *folder;
};

static bool add_source(struct kubeconfig *config, const char *path, struct error *err)
{
    struct strings repeated = {0};
    struct buffer content = {0};
    bool read = credentials_read_bytes(path, &content, err);
    json_t *tree =
        read ? yaml_decode_sized(buffer_text(&content), content.size, config->arena, &repeated, err)
             : NULL;
    buffer_free(&content);
    if (!tree)
        return read && FAIL(err, "%s: %s", path, err->text);
    EACH (remark, repeated.items, repeated.count)
        log_line("%s: %s", path, *remark);
    ARENA_PUSH(config->arena, config->sources, config->count, (struct source){path, tree});
    return true;
}

static bool find(const struct kubeconfig *config, const char *kind, const char *name,
                 struct definition *found, struct error *err)
{
    const char *list = arena_printf(config->arena, "%ss", kind);
    EACH (source, config->sources, config->count) {
        EACH_ITEM (item, field(source->tree, list)) {
            if (!field_is(item.value, "name", name))
                continue;
            *found = (struct definition){field(item.value, kind),
                                         file_parent(config->arena, source->path)};
            return true;
        }
    }
    return FAIL(err, "the kubeconfig defines no %s \"%s\"", kind, name);
}

static const char *decode_base64(struct arena *arena, const char *text)
{
    const char *compact = strings_join(arena, text_split(arena, text, BLANKS), "");
    unsigned char *plain = arena_alloc(arena, strlen(compact) + 1, 1);
    return EVP_DecodeBlock(plain, (const unsigned char *)compact, (int)strlen(compact)) < 0
               ? NULL
               : (const char *)plain;
}

/* From the key with "-data" after it, or else from the file that the key names. */
static bool read_pem(struct arena *arena, struct definition owner, const char *key,
                     const char **pem, struct error *err)
{
    const char *data = field_string(owner.tree, arena_printf(arena, "%s-data", key));
    const char *path = field_string(owner.tree, key);
    if (*data)
        return (*pem = decode_base64(arena, data)) || FAIL(err, "%s-data is not in base64", key);
    if (*path)
        *pem = credentials_read_file(arena, file_resolve(arena, owner.folder, path), err);
    return !*path || *pem;
}

static const char *optional_text(struct arena *arena, struct definition owner, const char *key)
{
    return arena_string(arena, text_or(field_string(owner.tree, key), NULL));
}

static bool read_cluster(struct credentials *credentials, struct definition cluster,
                         struct error *err)
{
    struct arena *arena = &credentials->memory;
    char *server = arena_string(arena, field_string(cluster.tree, "server"));
    for (char *letter = server; isalpha((unsigned char)*letter); letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (!text_starts(server, "https://") && !text_starts(server, "http://"))
        return FAIL(err, "the kubeconfig's server must begin with https://, not \"%s\"", server);
    if (text_ends(server, "/"))
        server[strlen(server) - 1] = '\0';
    credentials->server = server;
    credentials->server_name = optional_text(arena, cluster, "tls-server-name");
    credentials->proxy = optional_text(arena, cluster, "proxy-url");
    credentials->insecure = field_flag(cluster.tree, "insecure-skip-tls-verify", false);
    return read_pem(arena, cluster, "certificate-authority", &credentials->authority, err);
}

static bool read_user(struct credentials *credentials, struct definition user, struct error *err)
{
    static const char *const unsupported[] = {"auth-provider", "username", "as"};
    struct arena *arena = &credentials->memory;
    EACH (key, unsupported, ARRAY_LEN(unsupported))
        if (*field_string(user.tree, *key) || json_object_size(field(user.tree, *key)) ||
            json_array_size(field(user.tree, *key)))
            return FAIL(err,
                        "the kubeconfig's user has \"%s\", which is not supported; use a token, "
                        "a client certificate or exec",
                        *key);
    const char *token_file = optional_text(arena, user, "tokenFile");
    replace_string(&credentials->token, optional_text(arena, user, "token"));
    credentials->token_file = token_file ? file_resolve(arena, user.folder, token_file) : NULL;
    credentials->plugin = json_incref(field(user.tree, "exec"));
    credentials->plugin_folder = user.folder;
    return read_pem(arena, user, "client-certificate", &credentials->certificate, err) &&
           read_pem(arena, user, "client-key", &credentials->key, err);
}

static bool read_context(struct credentials *credentials, const struct kubeconfig *config,
                         struct error *err)
{
    const char *current = "";
    EACH (source, config->sources, config->count)
        current = text_or(current, field_string(source->tree, "current-context"));
    if (!*current)
        return FAIL(err, "the kubeconfig has no current-context");
    struct definition context;
    struct definition part;
    if (!find(config, "context", current, &context, err) ||
        !find(config, "cluster", field_string(context.tree, "cluster"), &part, err) ||
        !read_cluster(credentials, part, err))
        return false;
    const char *user = field_string(context.tree, "user");
    return !*user || (find(config, "user", user, &part, err) && read_user(credentials, part, err));
}

bool kubeconfig_load(struct credentials *credentials, struct strings paths, struct error *err)
{
    struct kubeconfig config = {&credentials->memory};
    bool loaded = true;
    EACH (path, paths.items, paths.count)
        loaded = loaded && add_source(&config, *path, err);
    loaded = loaded && read_context(credentials, &config, err);
    EACH (source, config.sources, config.count)
        json_decref(source->tree);
    return loaded;
}
