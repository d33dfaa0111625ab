#include "node/confine/binding.h"

#include "model/resource.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_PROCESSORS = 8192, /* The most that Linux can be built for. */
    MAX_NODES = 1024,
    WORD_BITS = 8 * sizeof(unsigned long),
    POLICY_PREFERRED_MANY = 5, /* Headers before Linux 5.15 lack it. */
};

struct mask {
    unsigned long words[MAX_PROCESSORS / WORD_BITS];
};

struct binding binding_of_launch(struct arena *arena, const Pb__Launch *launch)
{
    struct granted nodes = granted_of_resource(arena, launch, NUMA_MEMORY);
    return (struct binding){granted_of_resource(arena, launch, RESOURCE_NAME(RESOURCE_CPUS)), nodes,
                            nodes.count && nodes.amount};
}

static struct mask mask_of(struct granted granted)
{
    struct mask mask = {0};
    EACH (unit, granted.units, granted.count)
        if (*unit < MAX_PROCESSORS)
            mask.words[*unit / WORD_BITS] |= 1UL << *unit % WORD_BITS;
    return mask;
}

static bool set_policy(int policy, struct granted nodes)
{
    struct mask mask = mask_of(nodes);
    return syscall(SYS_set_mempolicy, policy, mask.words, MAX_NODES + 1) == 0;
}

bool binding_apply(const struct binding *binding, bool in_cpuset, struct error *err)
{
    struct mask processors = mask_of(binding->processors);
    if (binding->processors.count &&
        sched_setaffinity(0, sizeof processors, (cpu_set_t *)processors.words) < 0)
        return FAIL(err, "cannot bind the job to its processors: %m");
    /* A kernel without the call has only one node. */
    if (binding->nodes_only)
        return set_policy(MPOL_BIND, binding->nodes) || in_cpuset || errno == ENOSYS ||
               FAIL(err, "cannot bind the job to its NUMA nodes: %m");
    /* The older policy takes the first of the nodes. A preference that fails stops no job. */
    if (binding->nodes.count && !set_policy(POLICY_PREFERRED_MANY, binding->nodes))
        set_policy(MPOL_PREFERRED, binding->nodes);
    return true;
}
