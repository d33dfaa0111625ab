/* docker_watch.c - measuring, stopping and killing containers by their own processes and cgroups.
 */
#include "node/container/docker.h"

#include <unistd.h>

struct docker_container {
    struct arena arena;
    const char *entry;
    struct family family; /* Without a founder if it is hidden, and then it stays empty. */
    struct confinement cgroups;
    int64_t cpu_ms;
};

static bool is_hidden(const struct docker_container *container)
{
    return !container->family.founder.pid;
}

static size_t position_of(const struct docker_watch *watch, const char *entry)
{
    size_t at = 0;
    while (at < watch->containers.count && !text_equal(watch->containers.items[at]->entry, entry))
        at++;
    return at;
}

static void add(struct docker_watch *watch, const char *entry, const struct docker_facts *facts,
                int64_t limit_bytes)
{
    struct docker_container *container = xcalloc(1, sizeof *container);
    container->entry = arena_string(&container->arena, entry);
    container->family.founder = facts->first;
    container->cgroups =
        confine_observe(&container->arena, facts->first.pid, facts->id, limit_bytes);
    VEC_PUSH(watch->containers, container);
}

static void forget(struct docker_watch *watch, size_t at)
{
    struct docker_container *container = watch->containers.items[at];
    watch->ended_cpu_ms += container->cpu_ms;
    confine_remove(&container->cgroups);
    family_free(&container->family);
    arena_free(&container->arena);
    free(container);
    VEC_REMOVE(watch->containers, at);
}

static void take_facts(struct docker_watch *watch, const char *entry,
                       const struct docker_facts *facts, int64_t limit_bytes)
{
    size_t at = position_of(watch, entry);
    bool is_known = at < watch->containers.count;
    watch->has_hidden |= !facts->first.pid;
    watch->lacks_nice |= facts->lacks_nice;
    watch->ran_out_of_memory |= facts->ran_out_of_memory;
    if (facts->is_over && is_known)
        forget(watch, at);
    else if (!facts->is_over && !is_known)
        add(watch, entry, facts, limit_bytes);
}

void docker_watch_update(struct docker_watch *watch, const struct job_context *job)
{
    struct arena arena = {0};
    struct strings entries = docker_entries_with_facts(&arena, job->container_folder);
    EACH (entry, entries.items, entries.count) {
        struct docker_facts facts;
        if (!docker_read_facts(*entry, &facts))
            continue;
        take_facts(watch, *entry, &facts, docker_memory_limit(job));
        /* A job may run any number of tasks in turn. */
        if (facts.is_over && access(*entry, F_OK) < 0)
            unlink(docker_facts_file(&arena, *entry));
    }
    VEC_EACH (container, watch->containers)
        watch->ran_out_of_memory |= confine_is_out_of_memory(&(*container)->cgroups);
    if (watch->ran_out_of_memory)
        watch->peak_memory_bytes = MAX(watch->peak_memory_bytes, docker_memory_limit(job));
    arena_free(&arena);
}

void docker_watch_scan(struct docker_watch *watch, struct family *family)
{
    family->members.count = 0;
    VEC_EACH (container, watch->containers) {
        if (!is_hidden(*container))
            family_scan(&(*container)->family);
        VEC_EACH (process, (*container)->family.members)
            VEC_PUSH(family->members, *process);
    }
}

/* From its processes, where it has no cgroup. */
static struct confined_usage measure(struct docker_container *container)
{
    struct confined_usage exact = confine_sample(&container->cgroups);
    struct confined_usage summed = {0};
    VEC_EACH (process, container->family.members) {
        summed.cpu_ms += process->cpu_ms;
        summed.memory_bytes += process->resident_bytes;
    }
    return (struct confined_usage){
        exact.cpu_ms < 0 ? summed.cpu_ms : exact.cpu_ms,
        exact.memory_bytes < 0 ? summed.memory_bytes : exact.memory_bytes, exact.peak_memory_bytes};
}

struct confined_usage docker_watch_sample(struct docker_watch *watch, struct confined_usage own)
{
    struct confined_usage total = {MAX(own.cpu_ms, 0) + watch->ended_cpu_ms};
    VEC_EACH (container, watch->containers) {
        struct confined_usage usage = measure(*container);
        (*container)->cpu_ms = MAX((*container)->cpu_ms, usage.cpu_ms);
        watch->peak_memory_bytes = MAX(watch->peak_memory_bytes, usage.peak_memory_bytes);
        total.cpu_ms += (*container)->cpu_ms;
        total.memory_bytes += usage.memory_bytes;
    }
    total.peak_memory_bytes = MAX(own.peak_memory_bytes, watch->peak_memory_bytes);
    return total;
}

void docker_watch_signal(struct docker_watch *watch, int signal)
{
    VEC_EACH (container, watch->containers)
        if (!is_hidden(*container))
            family_signal(&(*container)->family, 0, signal);
}

struct strings docker_watch_hidden(const struct docker_watch *watch, struct arena *arena)
{
    struct strings entries = {0};
    VEC_EACH (container, watch->containers)
        if (is_hidden(*container))
            strings_add(arena, &entries, (*container)->entry);
    return entries;
}
