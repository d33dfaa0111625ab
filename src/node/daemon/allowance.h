/* allowance.h - how much of a node's descriptors and memory one user's commands may hold. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct allowance;

/* What one connection holds. */
struct allowance_share {
    struct allowance *allowance;
    size_t bytes;
};

/* Each returns why the user may have no more, or NULL. The daemon's own user has no limit. */
const char *allowance_connect(struct allowance **all, uid_t uid, struct allowance_share *share);
const char *allowance_hold(struct allowance_share *share, size_t bytes); /* In place of the last. */

void allowance_disconnect(struct allowance **all, struct allowance_share *share);
