/* lsload.c - the load that hosts have measured. */
#include "lsf/commands/cluster/hosts.h"
#include "lsf/commands/commands.h"
#include "lsf/commands/query/format.h"
#include "lsf/syntax/select.h"

#include <math.h>
#include <stdio.h>

static struct strings all_indices(struct arena *arena, const Pb__Cluster *cluster)
{
    struct strings indices = text_split(arena, LOAD_INDICES, " ");
    MESSAGE_EACH (resource, cluster, resources)
        if ((*resource)->dynamic && !builtin_resource_named((*resource)->name))
            strings_add(arena, &indices, (*resource)->name);
    return indices;
}

/* Prints why it fails. */
static bool choose_indices(struct session *session, const Pb__Cluster *cluster,
                           struct strings *indices)
{
    struct arena *arena = &session->arena;
    const char *asked = text_or(option_value(&session->line, "I"), NULL);
    struct strings names =
        text_split(arena, text_or(asked, "r15s r1m r15m ut pg ls it tmp swp mem"), ": ");
    if (!asked && option_given(&session->line, "l"))
        names = all_indices(arena, cluster);
    EACH (name, names.items, names.count)
        strings_add(arena, indices, lsf_resource_name(*name));
    return resources_are_known(cluster, *indices);
}

static int column_width(const char *index)
{
    static const struct {
        const char *index;
        int width;
    } narrow[] = {{"ut", 4}, {"ls", 3}};
    EACH (column, narrow, ARRAY_LEN(narrow))
        if (text_equal(column->index, index))
            return column->width;
    return (int)MAX(strlen(index), 5);
}

static const char *index_text(struct arena *arena, const Pb__HostView *host, const char *index,
                              bool per_processor)
{
    const Pb__ResourceView *gauge = host_gauge(host, index);
    if (gauge && *gauge->text)
        return text_flatten(gauge->text);
    double value = gauge ? gauge->value : NAN;
    return load_cell(arena, index, per_processor ? load_per_processor(host, index, value) : value);
}

static const char *status(const Pb__HostView *host)
{
    if (!host->connected)
        return "unavail";
    return host->busy ? "busy" : "ok";
}

static const char *name_value(const struct cell *cell)
{
    return ((const Pb__HostView *)cell->item)->name;
}

static const char *status_value(const struct cell *cell)
{
    return status(cell->item);
}

static const char *index_value(const struct cell *cell)
{
    const Pb__HostView *host = cell->item;
    const char *text = index_text(cell->arena, host, cell->column->field->name,
                                  option_given(cell->format->context, "E"));
    return host->connected && !text_equal(text, "-") ? text : NULL;
}

/* There is a field for each of the site's indices too. */
static struct format format_for(struct session *session, const Pb__Cluster *cluster)
{
    enum {
        INDEX_WIDTH = 6
    };
    struct arena *arena = &session->arena;
    struct strings indices = all_indices(arena, cluster);
    struct field *fields = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, fields, count, (struct field){"HOST_NAME", "hname", 20, name_value});
    ARENA_PUSH(arena, fields, count, (struct field){"status", "stat", 15, status_value});
    EACH (index, indices.items, indices.count)
        ARENA_PUSH(
            arena, fields, count,
            (struct field){*index, NULL, (int)MAX(strlen(*index), INDEX_WIDTH), index_value});
    return (struct format){fields, count, &session->line};
}

static void print_row(struct session *session, const Pb__HostView *host, struct strings indices)
{
    const struct command_line *line = &session->line;
    printf(option_given(line, "w") || option_given(line, "l") ? "%-14s %7s" : "%-14.14s %7s",
           host->name, status(host));
    EACH (index, indices.items, host->connected ? indices.count : 0)
        printf(" %*s", column_width(*index),
               index_text(&session->arena, host, *index, option_given(line, "E")));
    putchar('\n');
}

/* Prints why it gives NULL. */
static const Pb__Cluster *choose_hosts(struct session *session, bool with_units)
{
    const char *count = option_value(&session->line, "n");
    int64_t most = INT32_MAX;
    if (count && !text_to_integer(count, 1, INT32_MAX, &most)) {
        complain("%s: Bad argument for option -n. It takes a number of hosts.", count);
        return NULL;
    }
    Pb__Cluster *cluster = hosts_describe_load(session, (Pb__Describe){.units = with_units});
    if (cluster)
        cluster->n_hosts = MIN(cluster->n_hosts, (size_t)most);
    return cluster;
}

static int run(struct session *session)
{
    const struct command_line *line = &session->line;
    if (option_given(line, "s"))
        return format_choose(session, "LSF_LSLOAD_FORMAT", "s", &(struct format){0})
                   ? list_shared(session, SHARED_MEASURED)
                   : LSF_FAILURE;
    bool gpus = option_given(line, "gpuload");
    bool heading = !option_given(line, "noheader");
    const Pb__Cluster *cluster = choose_hosts(session, gpus);
    struct strings indices = {0};
    if (!cluster || !choose_indices(session, cluster, &indices))
        return LSF_FAILURE;
    struct format format = format_for(session, cluster);
    if (!format_choose(session, "LSF_LSLOAD_FORMAT", "l I gpuload", &format) ||
        !layout_excludes(session, "gpuload", "l I"))
        return LSF_FAILURE;
    if (format.column_count) {
        format_print(session, &format, "lsload", "HOSTS", (void **)cluster->hosts,
                     cluster->n_hosts);
        return 0;
    }
    if (gpus) {
        print_gpu_loads(&session->arena, cluster, heading, option_given(line, "w"));
        return 0;
    }
    if (heading) {
        fputs("HOST_NAME       status", stdout);
        EACH (index, indices.items, indices.count)
            printf(" %*s", column_width(*index), *index);
        putchar('\n');
    }
    MESSAGE_EACH (host, cluster, hosts)
        print_row(session, *host, indices);
    return 0;
}

const struct lsf_command lsload_command = {
    "lsload", OPTIONS("l w E I: R: n: s gpuload o: json noheader", "a N gpu cname"),
    "[-l | -w | " FORMAT_USAGE "] [-E] [-I index[:index...]]\n"
    "              [-R res_req] [-n hosts] [-gpuload] [-noheader] [host ...]\n"
    "       lsload -s [resource ...]",
    run};
