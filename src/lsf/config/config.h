/* config.h - an LSF configuration: read from a folder or a file, checked, and turned into a policy.
 */
#pragma once

#include "lsf/config/keys.h"

struct lsf_config {
    struct arena arena;
    struct source_lines files[LSF_FILES];
    const char *cluster_name; /* If the layout of the files gives it. */
    bool whole_cluster;
    struct cloud_sources cloud;
    struct findings findings;       /* For every hour of the week, by file and line. */
    bool loads;                     /* No finding is an error. */
    struct source_lines conditions; /* Its #if and #elif lines. */
};

/* `path` is a flat folder, an LSF_ENVDIR tree or one file. Every file is optional. Never NULL. */
struct lsf_config *lsf_config_read(const char *path);
void lsf_config_destroy(struct lsf_config *config); /* Accepts NULL. */

/* The policy at that minute of the week, from the text as it was read. It does no I/O, and the
 * result does not depend on `config`, which must load. */
struct policy *lsf_config_policy(const struct lsf_config *config, int week_minute);
bool lsf_config_differs(const struct lsf_config *config, int week_minute, int other_week_minute);

struct week_minutes {
    int *items;
    size_t count;
};

/* One minute for each different outcome of the conditions. There is at least one. */
struct week_minutes lsf_config_versions(const struct lsf_config *config, struct arena *arena);

/* layout.c: finds and reads the files. */
void layout_read(struct lsf_config *config, const char *path);
