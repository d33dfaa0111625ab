/* options.h - the command line of `sluice kube`. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct object_name {
    const char *space;
    const char *name;
};

struct kube_options {
    struct arena memory;
    bool crds;
    bool install;
    const char *kubeconfig; /* Or NULL, as the next four. */
    const char *listen;
    const char *webhook;
    const char *webhook_certificate;
    const char *webhook_key;
    struct strings scheduler_names;
    struct strings job_kinds; /* Names, "*", and names with a minus in front. */
    bool dry_run;
    bool without_events;
    bool without_election;
    struct object_name lease;
    int64_t lease_s;
    const char *t9k_space;
    struct object_name volcano_config;
    struct object_name pod; /* With a name, it only says why that pod waits. */
    bool as_json;
};

/* The caller frees their memory, whatever the result. */
bool kube_options_parse(int argc, char **argv, struct kube_options *options, struct error *err);

/* Whether it runs the controller of that kind, such as "MPIJob", or "Job" for Volcano's. */
bool kube_options_control(const struct kube_options *options, const char *kind);
