/* mpi.c - MPIJob: a launcher runs Open MPI's mpirun. */
#include "workloads/kinds/launchers.h"

bool mpi_read(struct workload *workload, struct error *err)
{
    return read_workers(workload, field(workload->spec, "worker"), "spec.worker", err) &&
           crew_require_container(workload, workload->crews, err) &&
           (json_array_size(field(workload->spec, "worker.cmd")) ||
            FAIL(err, "spec.worker.cmd must list a command")) &&
           add_launcher(workload, launcher_template(workload), err);
}

bool mpi_option_counts_by_node(const json_t *word)
{
    static char *options[] = {"-N", "-npernode", "--npernode"};
    return strings_contain((struct strings){options, ARRAY_LEN(options)}, node_text(word));
}

/* As many as mpirun is told to start on each, or else one for each GPU. */
int64_t mpi_slots(const struct workload *workload)
{
    const json_t *words = field(workload->spec, "worker.extraMPIArgs");
    const json_t *container = workload_container(workload, workers_of(workload)->template);
    int64_t slots = 1;
    quantity_read(json_object_get(field(container, "resources.limits"), "nvidia.com/gpu"), "gpu",
                  &slots);
    EACH_ITEM (word, words)
        if (mpi_option_counts_by_node(word.value))
            text_to_integer(node_text(json_array_get(words, word.next)), 1, INT32_MAX, &slots);
    return MAX(slots, 1);
}

/* What sshd starts has none of the container's variables, unless mpirun passes them on. */
json_t *mpi_command(const struct workload *workload, const char *hostfile)
{
    const char *home = field_string(workload->spec, "mpiHome");
    const json_t *container = workload_container(workload, workers_of(workload)->template);
    json_t *command =
        json_pack("[s+, s, s]", home, *home ? "/bin/mpirun" : "mpirun", "--hostfile", hostfile);
    EACH_ENTRY (entry, field(workload->spec, "mca")) {
        list_print(command, "--mca");
        list_print(command, "%s", entry.key);
        list_print(command, "%s", node_text(entry.value));
    }
    EACH_ITEM (variable, field(container, "env")) {
        list_print(command, "-x");
        list_print(command, "%s", field_string(variable.value, "name"));
    }
    list_extend(command, field(workload->spec, "worker.extraMPIArgs"));
    list_extend(command, field(workload->spec, "worker.cmd"));
    return command;
}

void mpi_wire(const struct workload *workload, struct replica replica, json_t *pod)
{
    json_t *container = workload_container(workload, pod);
    wire_ssh(workload, pod, "ssh.sshAuthMountPath");
    if (replica.crew->awaits)
        container_run(container, mpi_command(workload, HOSTFILE));
    else
        run_sshd(workload, container);
}

void mpi_equip(const struct workload *workload, json_t *accessories)
{
    equip_ssh(workload, accessories, mpi_slots(workload));
}
