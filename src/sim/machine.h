/* machine.h - the hosts that a trace is replayed on. */
#pragma once

#include "model/resource.h"
#include "sim/traces/trace.h"

struct machine_host {
    const char *name;
    int64_t slots;
    int64_t memory_bytes;               /* 0: as the machine says. */
    const struct attribute *attributes; /* All that a real host has. NULL for one from a log. */
    size_t attribute_count;
    const char *kind; /* The same for real hosts that are alike and in the same groups. */
};

/* Like hosts that a machine might be given. A policy treats them as it does their model. */
struct addition {
    const char *model;
    const char *pattern; /* Matches their names, and no others. */
    int64_t hosts;
    struct attribute *overrides; /* What they have whatever the policy says. */
    size_t override_count;
};

struct machine {
    struct machine_host *hosts;
    size_t host_count;
    int64_t slots;
    int64_t memory_bytes;       /* Of each host. 0: memory never runs short. */
    struct addition *additions; /* Their hosts are among the others. */
    size_t addition_count;
};

/* Each is 0 to leave it to the trace. Amounts are for one host. */
struct machine_wishes {
    int64_t hosts;
    int64_t slots;
    int64_t memory_bytes;
};

/* The result lives in `arena` and in the trace. Fails if nothing says how large the machine is. */
bool machine_build(struct arena *arena, const struct trace *trace, struct machine_wishes wishes,
                   struct machine *machine, struct error *err);
