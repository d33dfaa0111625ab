/* invocation.h - the command line of sluice-store. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct invocation {
    bool (*run)(struct arena *arena, const struct invocation *order, struct error *err);
    struct strings files;
    const char *store;
    const char *config;
    int64_t next_job;
};

/* The result points into `argv`, which is reordered. */
bool invocation_parse(int argc, char **argv, struct invocation *order, struct error *err);
