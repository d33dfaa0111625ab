/* ties.h - how the nodes of a home find their controller over the network, and know it.
 * In a home that has joined a cluster the node keeps this file. In a controller's home the
 * controller does, if it shares its store with others. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum {
    FINGERPRINT_DIGITS = 64,
    INVITATION_ID_DIGITS = 8,
    INVITATION_SECRET_DIGITS = 32,
};

struct ties {
    const char *cluster_key; /* A fingerprint. NULL if the home has no ties. */
    struct strings controllers;
    int64_t epoch;          /* The highest that has been seen. */
    const char *invitation; /* NULL once it has been accepted. */
    const char *joined_by;  /* Then its id. */
};

bool ties_read(struct arena *arena, const char *home, struct ties *ties, struct error *err);
bool ties_write(const char *home, const struct ties *ties, struct error *err);

/* Letters, digits, dots, dashes and underscores, so that it is safe in paths and tables. */
bool host_name_is_valid(const char *name);
