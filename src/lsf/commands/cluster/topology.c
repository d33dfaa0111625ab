/* topology.c - a host's GPUs and processors, and the jobs that hold them. */
#include "base/vec.h"
#include "lsf/commands/cluster/hosts.h"
#include "model/job.h"
#include "wire/explain.h"

#include <stdio.h>

static bool uses(const Pb__UnitUse *use, enum builtin_resource resource, uint32_t index)
{
    EACH (unit, use->units, text_equal(use->resource, RESOURCE_NAME(resource)) ? use->n_units : 0)
        if (*unit == index)
            return true;
    return false;
}

/* Parsers split on blanks. */
static const char *model_cell(struct arena *arena, const char *model)
{
    return text_or(
        strings_join(arena, text_split(arena, text_flatten(arena_string(arena, model)), " "), ""),
        "-");
}

static void print_gpu(struct arena *arena, const Pb__HostView *host, const Pb__Unit *gpu, bool wide)
{
    int running = 0;
    int paused = 0;
    MESSAGE_EACH (use, host, unit_uses)
        if (uses(*use, RESOURCE_GPUS, gpu->index))
            ++*((*use)->state == STATE_RUNNING ? &running : &paused);
    printf(wide ? " %6u %15s" : " %6u %15.15s", gpu->index, model_cell(arena, gpu->model));
    printf(" %9s %9s %6d %6d %6d %6d\n", size_cell(arena, (double)gpu->used_memory_bytes),
           size_cell(arena, running + paused ? (double)gpu->memory_bytes : 0), running + paused,
           running, paused, 0);
}

void print_gpus(struct arena *arena, const Pb__Cluster *cluster, bool heading, bool wide)
{
    if (heading)
        puts("HOST_NAME          GPU_ID           MODEL     MUSED      MRSV  NJOBS    RUN   SUSP"
             "    RSV");
    MESSAGE_EACH (host, cluster, hosts) {
        const Pb__ResourceView *gpus = host_resource(*host, RESOURCE_NAME(RESOURCE_GPUS));
        uint32_t count = gpus ? (uint32_t)MIN(gpus->value, UNITS_MAX) : 0;
        for (uint32_t i = 0; i < count; i++) {
            Pb__Unit plain = PB__UNIT__INIT;
            plain.index = i;
            printf(wide ? "%-18s" : "%-18.18s", i ? "" : (*host)->name);
            print_gpu(arena, *host, gpus->n_units >= count ? gpus->units[i] : &plain, wide);
        }
    }
}

void print_gpu_loads(struct arena *arena, const Pb__Cluster *cluster, bool heading, bool wide)
{
    if (heading)
        puts("HOST_NAME           gpuid       gpu_model gpu_ut gpu_mtotal gpu_mused");
    MESSAGE_EACH (host, cluster, hosts) {
        const Pb__ResourceView *gpus = host_resource(*host, RESOURCE_NAME(RESOURCE_GPUS));
        for (size_t i = 0; gpus && (*host)->connected && i < gpus->n_units; i++) {
            const Pb__Unit *gpu = gpus->units[i];
            printf(wide ? "%-18s %6u %15s" : "%-18.18s %6u %15.15s", i ? "" : (*host)->name,
                   gpu->index, model_cell(arena, gpu->model));
            printf(" %5.0f%% %10s %9s\n", 100 * gpu->busy,
                   size_cell(arena, (double)gpu->memory_bytes),
                   size_cell(arena, (double)gpu->used_memory_bytes));
        }
    }
}

static int compare_places(const void *a, const void *b)
{
    const Pb__Unit *first = *(Pb__Unit *const *)a;
    const Pb__Unit *second = *(Pb__Unit *const *)b;
    const int orders[] = {
        COMPARE(first->socket, second->socket),
        COMPARE(first->numa, second->numa),
        COMPARE(first->core, second->core),
        COMPARE(first->index, second->index),
    };
    return first_difference(orders, ARRAY_LEN(orders));
}

static void print_numa_node(struct arena *arena, const Pb__HostView *host, uint32_t node)
{
    const Pb__ResourceView *memory = host_resource(host, RESOURCE_NAME(RESOURCE_MEMORY));
    const Pb__ResourceView *gpus = host_resource(host, RESOURCE_NAME(RESOURCE_GPUS));
    printf("\n        NUMA[%u", node);
    EACH (unit, memory ? memory->units : NULL, memory ? memory->n_units : 0)
        if ((*unit)->index == node)
            printf(": %s", size_cell(arena, (double)(*unit)->memory_bytes));
    putchar(']');
    EACH (gpu, gpus ? gpus->units : NULL, gpus ? gpus->n_units : 0)
        if ((*gpu)->numa == node)
            printf(" gpu%u", (*gpu)->index);
}

/* Returns whether a job holds it. */
static bool note_holders(struct arena *arena, const Pb__HostView *host, uint32_t processor,
                         struct strings *holders)
{
    bool held = false;
    MESSAGE_EACH (use, host, unit_uses) {
        if (!uses(*use, RESOURCE_CPUS, processor))
            continue;
        const char *holder = explain_element(arena, (*use)->holder);
        if (!strings_contain(*holders, holder))
            strings_add(arena, holders, holder);
        held = true;
    }
    return held;
}

static void print_core(struct arena *arena, const Pb__HostView *host, Pb__Unit *const *threads,
                       size_t count, bool with_holders)
{
    struct strings holders = {0};
    printf("\n            core%u(", (*threads)->core);
    EACH (thread, threads, count) {
        bool held = with_holders && note_holders(arena, host, (*thread)->index, &holders);
        printf("%s%s%u", thread == threads ? "" : " ", held ? "*" : "", (*thread)->index);
    }
    putchar(')');
    if (holders.count)
        printf("  job %s", strings_join(arena, holders, ", "));
}

void print_topology(struct arena *arena, const Pb__HostView *host, bool with_holders)
{
    const Pb__ResourceView *cpus = host_resource(host, RESOURCE_NAME(RESOURCE_CPUS));
    const Pb__ResourceView *memory = host_resource(host, RESOURCE_NAME(RESOURCE_MEMORY));
    size_t count = cpus ? cpus->n_units : 0;
    Pb__Unit **threads = cpus ? cpus->units : NULL;
    sort_items(threads, count, sizeof(Pb__Unit *), compare_places);
    printf("Host[%s] %s", memory ? size_cell(arena, memory->value) : "-", host->name);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && threads[end]->core == threads[first]->core)
            end++;
        bool new_socket = !first || threads[first - 1]->socket != threads[first]->socket;
        if (new_socket)
            printf("\n    Socket%u", threads[first]->socket);
        if (new_socket || threads[first - 1]->numa != threads[first]->numa)
            print_numa_node(arena, host, threads[first]->numa);
        print_core(arena, host, threads + first, end - first, with_holders);
    }
    puts("\n");
}
