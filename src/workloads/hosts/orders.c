/* orders.c - a replica's pod, as the words and variables of a process. */
#include "base/buffer.h"
#include "workloads/hosts/hosts.h"

/* As Kubernetes does it: `$$` is a dollar, and a name that is not defined stays as it is. */
static json_t *expand(const char *text, const json_t *variables)
{
    struct buffer result = {0};
    while (*text) {
        const char *end = text_starts(text, "$(") ? strchr(text, ')') : NULL;
        size_t size = end ? (size_t)(end - text) + 1 : 1;
        const json_t *value = end ? json_object_getn(variables, text + 2, size - 3) : NULL;
        if (value)
            buffer_puts(&result, node_text(value));
        else
            buffer_append(&result, text, size);
        text += text_starts(text, "$$") ? 2 : size;
        if (result.size > MANIFEST_MAX_BYTES) /* Values can double, and no process takes this. */
            break;
    }
    json_t *expanded = json_string(buffer_text(&result));
    buffer_free(&result);
    return expanded;
}

static json_t *variables_of(const json_t *container)
{
    json_t *variables = json_object();
    size_t bytes = 0;
    EACH_ITEM (variable, field(container, "env")) {
        if (field(variable.value, "valueFrom") || bytes > MANIFEST_MAX_BYTES)
            continue;
        json_t *value = expand(field_string(variable.value, "value"), variables);
        bytes += json_string_length(value);
        json_object_set_new(variables, field_string(variable.value, "name"), value);
    }
    return variables;
}

static json_t *words_of(const json_t *container, const json_t *variables)
{
    static const char *const lists[] = {"command", "args"};
    json_t *words = json_array();
    size_t bytes = 0;
    EACH (key, lists, ARRAY_LEN(lists))
        EACH_ITEM (word, field(container, *key)) {
            json_t *expanded =
                expand(bytes > MANIFEST_MAX_BYTES ? "" : node_text(word.value), variables);
            bytes += json_string_length(expanded);
            json_array_append_new(words, expanded);
        }
    return words;
}

/* Workers that share a host are one node to mpirun, so a count for each node would start too few.
 * Without it mpirun fills the slots, which come from that count. */
static json_t *mpi_words(const struct workload *workload, const struct seating *seating)
{
    json_t *words = mpi_command(workload, HOSTFILE_PATH);
    size_t after = json_array_size(field(workload->spec, "worker.cmd"));
    bool shared = seating->berth_count < (size_t)workload->crews->size;
    for (size_t i = 0; shared && i + 1 + after < json_array_size(words);) {
        if (mpi_option_counts_by_node(json_array_get(words, i))) {
            json_array_remove(words, i);
            json_array_remove(words, i);
        } else {
            i++;
        }
    }
    return words;
}

/* Open MPI would bind every job on a host to its first cores. The manifest's `mca` beats both. */
static void order_mpi(const struct workload *workload, const struct seating *seating,
                      json_t *orders)
{
    struct buffer lines = {0};
    EACH (berth, seating->berths, seating->berth_count) {
        int64_t workers = 0;
        EACH (seat, seating->seats, (size_t)workload->crews->size)
            workers += seat->berth == berth;
        if (workers)
            buffer_printf(&lines, "%s slots=%ld\n", berth->host, workers * mpi_slots(workload));
    }
    map_print(orders, "hostfile", "%s", buffer_text(&lines));
    buffer_free(&lines);
    json_object_update_missing_new(field(orders, "variables"),
                                   json_pack("{s:s, s:s}", "OMPI_MCA_plm_rsh_agent", "blaunch",
                                             "OMPI_MCA_hwloc_base_binding_policy", "none"));
}

json_t *orders_for(const struct workload *workload, const struct seating *seating, size_t ordinal)
{
    struct replica replica = workload_replica(workload, ordinal);
    json_t *pod = workload_pod(workload, replica, (struct pod_terms){0});
    json_t *container = workload_container(workload, pod);
    if (workload_is_mpi(workload))
        json_object_set_new(container, "command", mpi_words(workload, seating));
    json_t *variables = variables_of(container);
    json_t *words = words_of(container, variables);
    json_t *orders = json_pack("{s:s, s:o, s:o, s:s}", "name", replica_name(workload, replica).text,
                               "words", words, "variables", variables, "directory",
                               field_string(container, "workingDir"));
    if (workload_is_mpi(workload))
        order_mpi(workload, seating, orders);
    else
        json_object_set_new(
            orders, "gpus",
            json_pack("{s:I, s:I}", "first", (json_int_t)seating->seats[ordinal].first_gpu, "count",
                      (json_int_t)demand_of(workload, replica.crew).amounts[STOCK_GPUS]));
    json_decref(pod);
    return orders;
}
