/* hosts.c - a cluster's hosts as a machine to replay on. */
#include "base/units.h"
#include "sim/cluster/cluster.h"
#include "wire/convert.h"

static const Pb__ResourceView *resource_of(const Pb__HostView *host, size_t builtin)
{
    MESSAGE_EACH (resource, host, resources)
        if (text_equal((*resource)->name, RESOURCE_NAME(builtin)))
            return *resource;
    return NULL;
}

static double amount_of(const Pb__HostView *host, size_t builtin)
{
    const Pb__ResourceView *resource = resource_of(host, builtin);
    return resource ? resource->value : 0;
}

/* The site's other resources come from the files, and other files may place them otherwise. */
static bool is_reported(const Pb__Cluster *cluster, const char *name)
{
    MESSAGE_EACH (resource, cluster, resources)
        if ((*resource)->dynamic && text_equal((*resource)->name, name))
            return true;
    return builtin_resource_named(name);
}

/* The load of this moment must not bar a host for the whole replay. */
static double value_when_idle(const Pb__HostView *host, const Pb__ResourceView *resource)
{
    const struct resource *builtin = builtin_resource_named(resource->name);
    if (!builtin || !builtin->measured)
        return resource->value;
    for (size_t stock = RESOURCE_MEMORY; stock <= RESOURCE_SCRATCH; stock++)
        if (builtin == &builtin_resources[resource_gauge(stock)])
            return amount_of(host, stock);
    return builtin->increasing ? 0 : resource->value;
}

static struct machine_host host_of(struct arena *arena, const Pb__Cluster *cluster,
                                   const Pb__HostView *view)
{
    Pb__Load load = PB__LOAD__INIT;
    MESSAGE_EACH (each, view, resources) {
        if (!is_reported(cluster, (*each)->name))
            continue;
        Pb__Attribute *attribute = MESSAGE_NEW(arena, attribute);
        attribute->resource = (*each)->name;
        attribute->number = value_when_idle(view, *each);
        attribute->text = (*each)->text;
        attribute->units = (*each)->units;
        attribute->n_units = (*each)->n_units;
        MESSAGE_PUSH(arena, &load, attributes, attribute);
    }
    /* Like hosts differ a little in the memory that their kernels leave. */
    const char *kind =
        arena_printf(arena, "%.0f %.0f %s", amount_of(view, RESOURCE_MEMORY) / GIB,
                     amount_of(view, RESOURCE_GPUS),
                     strings_join(arena, (struct strings){view->groups, view->n_groups}, " "));
    return (struct machine_host){
        view->name, view->max_slots,
        .attributes = attributes_from_wire(arena, load.attributes, load.n_attributes),
        .attribute_count = load.n_attributes, .kind = kind};
}

bool cluster_machine(struct cluster *cluster, struct machine *machine, struct error *err)
{
    struct arena *arena = &cluster->session.arena;
    *machine = (struct machine){0};
    MESSAGE_EACH (view, cluster->description, hosts) {
        /* Files may name a host, and even give it slots, that has never said what it has. */
        if (!resource_of(*view, RESOURCE_CPUS))
            continue;
        ARENA_PUSH(arena, machine->hosts, machine->host_count,
                   host_of(arena, cluster->description, *view));
        machine->slots += (*view)->max_slots;
    }
    return machine->slots || FAIL(err, "the cluster has no host with a slot");
}
