/* credentials.h - where the API server is, and how to prove who we are. */
#pragma once

#include "base/buffer.h"
#include "workloads/syntax/fields.h"

/* A text that is not set is NULL. */
struct credentials {
    struct arena memory;
    const char *server;      /* Without a slash at its end. */
    const char *server_name; /* That its certificate bears, if not its address. */
    const char *proxy;
    bool insecure;
    const char *authority; /* These three are in PEM. */
    const char *certificate;
    const char *key;

    char *token; /* On the heap. */
    const char *token_file;
    json_t *plugin;            /* A kubeconfig's `exec`, */
    const char *plugin_folder; /* and where that file lies. */
    int64_t stale_ms;          /* When the token is to be got again, by the steady clock. */
};

/* From `path`, else KUBECONFIG, else the pod's service account, else ~/.kube/config. */
bool credentials_load(struct credentials *credentials, const char *path, struct error *err);

/* Reads the token's file, or runs the plugin, again. The old token stays if that fails. */
bool credentials_refresh(struct credentials *credentials, struct error *err);
void credentials_free(struct credentials *credentials);

/* kubeconfig.c. `paths` are merged, and the first definition of anything wins. */
bool kubeconfig_load(struct credentials *credentials, struct strings paths, struct error *err);

/* plugin.c. A plugin that outlasts `patience_ms` is killed. */
bool plugin_run(struct credentials *credentials, int64_t patience_ms, struct error *err);
bool plugin_take_output(struct credentials *credentials, const char *output, struct error *err);

/* The caller frees the content, whatever the result. */
bool credentials_read_bytes(const char *path, struct buffer *content, struct error *err);

/* NULL on failure. */
const char *credentials_read_file(struct arena *arena, const char *path, struct error *err);
