/* lshosts.c - what hosts are, whatever their load. */
#include "lsf/commands/cluster/hosts.h"
#include "lsf/commands/commands.h"
#include "lsf/commands/query/format.h"

#include <stdio.h>

static const char *booleans(struct arena *arena, const Pb__Cluster *cluster,
                            const Pb__HostView *host)
{
    struct strings names = {0};
    MESSAGE_EACH (each, cluster, resources) {
        const Pb__ResourceView *view =
            (*each)->kind == RESOURCE_BOOLEAN ? host_resource(host, (*each)->name) : NULL;
        if (view && view->value != 0)
            strings_add(arena, &names, view->name);
    }
    return strings_join(arena, names, " ");
}

static const char *is_server(const Pb__HostView *host)
{
    return host->max_slots || !host_resource(host, RESOURCE_NAME(RESOURCE_CPUS)) ? "Yes" : "No";
}

static void print_row(struct arena *arena, const Pb__Cluster *cluster, const Pb__HostView *host,
                      bool wide)
{
    printf(wide ? "%-25s %10s %11s" : "%-11.11s %7.7s %8.8s", host->name,
           host_text_cell(host, RESOURCE_HOST_TYPE), host_text_cell(host, RESOURCE_HOST_MODEL));
    printf(" %5s %5s %6s %6s %6s (%s)\n", host_number_cell(arena, host, RESOURCE_CPU_FACTOR),
           host_number_cell(arena, host, RESOURCE_CPUS),
           host_number_cell(arena, host, RESOURCE_MEMORY),
           host_number_cell(arena, host, RESOURCE_SWAP), is_server(host),
           booleans(arena, cluster, host));
}

static void print_details(struct arena *arena, const Pb__Cluster *cluster, const Pb__HostView *host)
{
    printf("\nHOST_NAME:  %s\n"
           "type             model  cpuf ncpus ngpus maxmem maxswp maxtmp server\n"
           "%-10s %11s %5s %5s %5s %6s %6s %6s %6s\n\nRESOURCES: (%s)\n\nLOAD_THRESHOLDS:\n",
           host->name, host_text_cell(host, RESOURCE_HOST_TYPE),
           host_text_cell(host, RESOURCE_HOST_MODEL),
           host_number_cell(arena, host, RESOURCE_CPU_FACTOR),
           host_number_cell(arena, host, RESOURCE_CPUS),
           host_number_cell(arena, host, RESOURCE_GPUS),
           host_number_cell(arena, host, RESOURCE_MEMORY),
           host_number_cell(arena, host, RESOURCE_SWAP),
           host_number_cell(arena, host, RESOURCE_SCRATCH), is_server(host),
           booleans(arena, cluster, host));
    print_thresholds(arena, host->thresholds, host->n_thresholds);
}

static const char *name_value(const struct cell *cell)
{
    return ((const Pb__HostView *)cell->item)->name;
}

static const char *text_value(const struct cell *cell)
{
    return host_text_cell(cell->item, cell->column->field->which);
}

static const char *number_value(const struct cell *cell)
{
    const char *text = host_number_cell(cell->arena, cell->item, cell->column->field->which);
    return text_equal(text, "-") ? NULL : text;
}

static const char *server_value(const struct cell *cell)
{
    return is_server(cell->item);
}

static const char *booleans_value(const struct cell *cell)
{
    return arena_printf(cell->arena, "(%s)",
                        booleans(cell->arena, cell->format->context, cell->item));
}

/* Clients ask for the fields without a value too. */
static const struct field fields[] = {
    {"HOST_NAME", "hname", 20, name_value},
    {"type", NULL, 10, text_value, RESOURCE_HOST_TYPE},
    {"model", NULL, 10, text_value, RESOURCE_HOST_MODEL},
    {"cpuf", NULL, 10, number_value, RESOURCE_CPU_FACTOR},
    {"ncpus", NULL, 8, number_value, RESOURCE_CPUS},
    {"maxmem", NULL, 10, number_value, RESOURCE_MEMORY},
    {"maxswp", NULL, 10, number_value, RESOURCE_SWAP},
    {"server", NULL, 10, server_value},
    {"RESOURCES", "res", 20, booleans_value},
    {"ndisks", NULL, 8},
    {"maxtmp", NULL, 10, number_value, RESOURCE_SCRATCH},
    {"rexpri", NULL, 10},
    {"nprocs", NULL, 8},
    {"ncores", NULL, 8},
    {"nthreads", NULL, 8},
    {"RUN_WINDOWS", "runwin", 20},
};

static int run_lshosts(struct session *session)
{
    const struct command_line *line = &session->line;
    struct format format = {fields, ARRAY_LEN(fields)};
    if (!format_choose(session, "LSF_LSHOSTS_FORMAT", "l s T", &format) ||
        !layout_excludes(session, "T", "l"))
        return LSF_FAILURE;
    if (option_given(line, "s"))
        return list_shared(session, SHARED_FIXED);
    bool topology = option_given(line, "T");
    bool wide = option_given(line, "w");
    const Pb__Cluster *cluster = hosts_describe(session, (Pb__Describe){.units = topology});
    if (!cluster)
        return LSF_FAILURE;
    format.context = cluster;
    if (format.column_count) {
        format_print(session, &format, "lshosts", "HOSTS", (void **)cluster->hosts,
                     cluster->n_hosts);
        return 0;
    }
    if (!topology && !option_given(line, "l") && !option_given(line, "noheader"))
        printf(wide ? "%-25s %10s %11s%s" : "%-11s %7s %8s%s", "HOST_NAME", "type", "model",
               "  cpuf ncpus maxmem maxswp server RESOURCES\n");
    MESSAGE_EACH (host, cluster, hosts) {
        if (topology)
            print_topology(&session->arena, *host, false);
        else if (option_given(line, "l"))
            print_details(&session->arena, cluster, *host);
        else
            print_row(&session->arena, cluster, *host, wide);
    }
    return 0;
}

const struct lsf_command lshosts_command = {
    "lshosts", OPTIONS("w l T R: s o: json noheader", "a gpu cname"),
    "[-w | -l | -T | " FORMAT_USAGE "] [-R res_req] [-noheader] [host ...]\n"
    "       lshosts -s [resource ...]",
    run_lshosts};
