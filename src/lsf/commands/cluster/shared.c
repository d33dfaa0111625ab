/* shared.c - the resources that several hosts have together, for the option -s. */
#include "base/map.h"
#include "lsf/commands/cluster/hosts.h"
#include "lsf/commands/query/format.h"

#include <stdio.h>

struct instance {
    const Pb__ResourceView *resource;
    struct strings hosts;
};

struct instances {
    struct instance **items;
    size_t count;
};

static struct instances gather(struct arena *arena, const Pb__Cluster *cluster)
{
    struct instances instances = {0};
    struct map by_number = {0};
    MESSAGE_EACH (host, cluster, hosts) {
        MESSAGE_EACH (each, *host, resources) {
            if (!(*each)->instance)
                continue;
            struct instance *instance = map_get(&by_number, (*each)->instance);
            if (!instance) {
                instance = ARENA_NEW(arena, struct instance);
                instance->resource = *each;
                map_put(&by_number, (*each)->instance, instance);
                ARENA_PUSH(arena, instances.items, instances.count, instance);
            }
            strings_add(arena, &instance->hosts, (*host)->name);
        }
    }
    map_free(&by_number);
    return instances;
}

static void print_instance(struct arena *arena, const struct instance *instance,
                           enum shared_kind kind)
{
    const Pb__ResourceView *resource = instance->resource;
    double held = kind == SHARED_ALL ? (double)resource->reserved : 0;
    double left = held > 0 ? MAX(resource->value - held, 0) : resource->value;
    printf("%-24s %14s", resource->name,
           text_or(text_flatten(resource->text), load_cell(arena, resource->name, left)));
    if (kind == SHARED_ALL)
        printf(" %14s", load_cell(arena, resource->name, held));
    printf("   %s\n", strings_join(arena, instance->hosts, " "));
}

int list_shared(struct session *session, enum shared_kind kind)
{
    struct strings names = session->line.operands;
    if (!layout_excludes(session, "s", "R n I l T gpu gpuload aff rc rconly"))
        return LSF_FAILURE;
    Pb__Cluster *cluster =
        session_describe(session, (Pb__Describe){.hosts = true, .resources = true});
    if (!cluster || !resources_are_known(cluster, names))
        return LSF_FAILURE;
    hosts_sort(cluster);
    if (!option_given(&session->line, "noheader"))
        puts(kind == SHARED_ALL
                 ? "RESOURCE                          TOTAL       RESERVED   LOCATION"
                 : "RESOURCE                          VALUE   LOCATION");
    struct instances instances = gather(&session->arena, cluster);
    EACH (each, instances.items, instances.count) {
        const Pb__ResourceView *resource = (*each)->resource;
        if ((kind == SHARED_ALL || resource->measured == (kind == SHARED_MEASURED)) &&
            (!names.count || strings_contain(names, resource->name)))
            print_instance(&session->arena, *each, kind);
    }
    return 0;
}
