/* cloud.h - what administrators decide about borrowing hosts from a cloud. */
#pragma once

#include "base/text.h"

/* So many jobs have waited so long. */
struct demand_threshold {
    int64_t jobs;
    int64_t waited_ms;
};

/* Which borrowed hosts a queue uses, and when it asks for more. */
struct borrowing {
    bool any_kind;
    struct strings kinds; /* Boolean resources, of which a host must have one. */
    const char *account;  /* A host serves only the queues of the account that it was asked for. */
    struct demand_threshold *thresholds; /* One must be met, if there are any. */
    size_t threshold_count;
};

static inline bool borrowing_is_on(const struct borrowing *borrowing)
{
    return borrowing->any_kind || borrowing->kinds.count;
}

/* Its folders are absolute. */
struct cloud_provider {
    const char *name;
    const char *conf_folder;
    const char *script_folder;
    const char *data_folder; /* These two may be NULL. */
    const char *options;
};

enum cloud_trait {
    TRAIT_PROVIDER,
    TRAIT_TEMPLATE,
    TRAIT_ACCOUNT,
    CLOUD_TRAITS,
};

/* A limit on the hosts that match every list. An empty list matches all. */
struct cloud_cap {
    const char *name;
    struct strings lists[CLOUD_TRAITS];
    int64_t most;
};

struct cloud_sources {
    const char *top_folder;
    struct cloud_provider *providers;
    size_t provider_count;
    struct cloud_cap *caps;
    size_t cap_count;
};

struct cloud_policy {
    struct cloud_sources sources;
    struct strings kinds;       /* If there are any, a template must have one of these Booleans. */
    int64_t most_of_template;   /* 0: as the template says. */
    int64_t most_at_once;       /* Asked for in one reckoning. */
    int64_t most_coming;        /* Asked for, and not yet here. */
    int64_t demand_interval_ms; /* Between reckonings. */
    int64_t query_interval_ms;
    int64_t script_ms;
    int64_t arrival_ms;
    int64_t idle_ms; /* These two are 0 for no limit. */
    int64_t life_ms;
};
