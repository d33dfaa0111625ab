/* topology.h - the things in a host that jobs are given by number, and how jobs ask for them.
 * Every enumeration here is stored: add at the end. */
#pragma once

#include "base/memory.h"

enum {
    UNITS_MAX = 8192, /* Of one resource on one host. */
    UNIT_INDEX_MAX = 65535,
};

/* The NUMA nodes from which a job takes its memory. An amount of 1 binds it, and 0 only prefers. */
#define NUMA_MEMORY "numa memory"

/* Processors that a job holds only to keep other jobs away from its own. */
#define IDLE_PROCESSORS "idle processors"

/* How two devices reach each other, the best first. */
enum path {
    PATH_ITSELF,
    PATH_NVLINK,
    PATH_PCIE_SWITCH,
    PATH_HOST_BRIDGE,
    PATH_NUMA_NODE,
    PATH_SYSTEM,
};

/* A logical processor, a NUMA node or a device. */
struct unit {
    uint32_t index;
    uint32_t numa;
    uint32_t socket;
    uint32_t core;
    int64_t memory_bytes;
    const char *model; /* These two may be NULL. */
    const char *uuid;
    const uint8_t *paths;      /* To each unit of its resource, in their order. Or NULL. */
    int64_t used_memory_bytes; /* This and the next are load. */
    double busy;
};

/* What processors are counted in. */
enum grain {
    GRAIN_NONE,
    GRAIN_THREAD,
    GRAIN_CORE,
    GRAIN_SOCKET,
    GRAIN_NUMA,
    GRAINS,
};

enum memory_binding {
    MEMORY_ANYWHERE,
    MEMORY_PREFER_LOCAL,
    MEMORY_ONLY_LOCAL,
    MEMORY_BINDINGS,
};

/* Flags: whose processors must be kept away from each of a task's. */
enum apartness {
    APART_IN_TASK = 1, /* Its own others. */
    APART_FROM_TASKS = 2,
    APART_FROM_JOBS = 4,
    APART_FROM_ALL = 7,
};

/* The processors that each task has to itself. */
struct affinity {
    enum grain grain; /* GRAIN_NONE: the tasks are not bound. */
    int64_t count;
    enum grain binding; /* If it is wider, a task may also run on its processors' neighbours. */
    enum memory_binding memory;
    bool balanced;       /* Over the NUMA nodes. Otherwise packed into the fewest. */
    enum grain together; /* Each `bundle` of them lies in one such. Or GRAIN_NONE. */
    int64_t bundle;
    enum grain apart; /* They share no such with those of `apart_from`. Or GRAIN_NONE. */
    unsigned apart_from;
};

/* How many NUMA nodes the processors that a group has on one host may lie in. */
enum numa_policy {
    NUMA_UNSET,
    NUMA_BEST_EFFORT,
    NUMA_RESTRICTED, /* The fewest that would hold them if the host were empty. */
    NUMA_SINGLE_NODE,
    NUMA_POLICIES,
};

/* What is 0 or NULL is left to whoever decides next: the application, the queue, the cluster. */
struct gpu_request {
    bool wanted;
    int64_t count;
    bool per_task;     /* Otherwise `count` is for each host. */
    const char *model; /* A part of the model's name. */
    int64_t memory_bytes;
};

bool affinity_is_valid(const struct affinity *affinity);

/* Whether it matters how its processors lie to each other, and not only how many they are. */
static inline bool affinity_has_rules(const struct affinity *affinity)
{
    return affinity->together || affinity->apart;
}

/* Names are compared by their letters and digits alone, in any case. */
bool unit_suits(const struct unit *unit, const struct gpu_request *request);

/* Whether the two lists differ in more than their load. */
bool units_differ(const struct unit *first, const struct unit *second, size_t count);

/* Between the units at two places of one list. */
enum path unit_path(const struct unit *units, size_t from, size_t to);

const char *grain_name(enum grain grain);
const char *numa_policy_name(enum numa_policy policy);
