/* review.h - mistakes in a policy that loads: settings that cannot do what they say.
 * A mistake is reported only if it is certain. What is not known counts in the policy's favour. */
#pragma once

#include "model/policy.h"

struct mistake {
    struct citation cited;
    const char *code; /* Scripts rely on it. */
    const char *message;
};

struct mistakes {
    struct mistake *items;
    size_t count;
};

/* A host of the running cluster. */
struct seen_host {
    const char *name;
    bool connected; /* Then it has no more than its attributes say. */
    struct attribute *attributes;
    size_t attribute_count;
};

/* What the policy does not say. */
struct circumstances {
    const char *path;   /* Of the configuration. */
    bool partial;       /* It is one file of several, so any name may be a group's. */
    bool dynamic_hosts; /* Hosts that no file names are expected to join. */
    struct seen_host *hosts;
    size_t host_count;
    bool (*is_system_group)(const char *name); /* Whether it may stand for other users. */
};

/* The result lives in `arena`, and needs neither of the other two. */
struct mistakes policy_review(struct arena *arena, const struct policy *policy,
                              const struct circumstances *circumstances);
