/* training.c - PyTorch, TensorFlow and XGBoost: peers that find each other through variables. */
#include "workloads/kinds/kinds.h"

#define TORCHRUN "spec.torchrunConfig"

enum {
    XGBOOST_PORT = 9999,
};

static const char *const tensorflow_types[] = {"chief", "ps", "worker", "evaluator"};

static const struct crew *manned(const struct workload *workload, const char *name)
{
    const struct crew *crew = workload_crew(workload, name);
    return crew && crew->size ? crew : NULL;
}

static bool read_typed_crews(struct workload *workload, const char *types, struct error *err)
{
    if (!t9k_read_replica_specs(workload, err))
        return false;
    EACH (crew, workload->crews, workload->crew_count)
        if (!spec_choice(crew->spec, crew->path, "type", types, &(int){0}, err) ||
            !crew_require_container(workload, crew, err))
            return false;
    return t9k_read_run_policy(workload, err);
}

static bool uses_torchrun(const struct workload *workload)
{
    return field_flag(workload->spec, "torchrunConfig.enabled", false);
}

static bool check_torchrun(const struct workload *workload, struct error *err)
{
    const json_t *config = field(workload->spec, "torchrunConfig");
    int64_t number;
    if (workload->elastic && !uses_torchrun(workload))
        return FAIL(err, "spec.elastic needs " TORCHRUN ".enabled");
    return spec_number(config, TORCHRUN, "maxRestarts", (struct number_terms){0, 0, INT32_MAX},
                       &number, err) &&
           (spec_choice(config, TORCHRUN, "procPerNode", "gpu, cpu, auto", &(int){0}, err) ||
            spec_number(config, TORCHRUN, "procPerNode", (struct number_terms){1, 1, MOST_REPLICAS},
                        &number, err));
}

bool pytorch_read(struct workload *workload, struct error *err)
{
    workload->port = PYTORCH_PORT;
    if (!t9k_read_replica_specs(workload, err) || !t9k_read_run_policy(workload, err) ||
        !t9k_read_elastic(workload, err) || !check_torchrun(workload, err))
        return false;
    workload_follow(workload, workload->crews);
    workload->rendezvous = workload->crews;
    return workload->crews->size ||
           FAIL(err, "spec.replicaSpecs[0].replicas must be at least 1, since the first leads");
}

static void add_option(json_t *command, const char *option, const json_t *value, const char *usual)
{
    list_print(command, "%s", option);
    if (json_is_number(value))
        list_print(command, "%.0f", json_number_value(value));
    else
        list_print(command, "%s", text_or(node_text(value), usual));
}

static json_t *torchrun_command(const struct workload *workload)
{
    const json_t *config = field(workload->spec, "torchrunConfig");
    json_t *command = json_pack("[s, s]", "torchrun", "--nnodes");
    if (workload->elastic)
        list_print(command, "%ld:%ld", workload->least,
                   field_integer(workload->spec, "elastic.maxReplicas", MOST_REPLICAS));
    else
        list_print(command, "%zu", workload->size);
    add_option(command, "--nproc_per_node", field(config, "procPerNode"), "1");
    add_option(command, "--max_restarts", field(config, "maxRestarts"), "0");
    add_option(command, "--rdzv_backend", field(config, "rdzvBackend"), "c10d");
    add_option(command, "--rdzv_id", NULL, workload->name);
    list_print(command, "--rdzv_endpoint");
    list_print(command, "%s:%ld", replica_host(workload, (struct replica){workload->crews}).text,
               workload->port);
    list_extend(command, field(config, "extraOptions"));
    return command;
}

void pytorch_wire(const struct workload *workload, struct replica replica, json_t *pod)
{
    wire_torch(workload, pod, workload->crews, (int64_t)replica_ordinal(replica),
               (int64_t)workload->size);
    if (uses_torchrun(workload))
        json_object_set_new(workload_container(workload, pod), "command",
                            torchrun_command(workload));
}

bool tensorflow_read(struct workload *workload, struct error *err)
{
    workload->port = TENSORFLOW_PORT;
    if (!read_typed_crews(workload, "chief, worker, ps, evaluator", err))
        return false;
    const struct crew *chief = manned(workload, "chief");
    const struct crew *lead = chief ? chief : manned(workload, "worker");
    if (!lead)
        return FAIL(err, "spec.replicaSpecs needs a chief or a worker");
    workload_follow(workload, lead);
    return !chief || chief->size == 1 ||
           FAIL(err, "%s.replicas must be 1 for a chief", chief->path);
}

void tensorflow_wire(const struct workload *workload, struct replica replica, json_t *pod)
{
    wire_tensorflow(workload, replica, pod, tensorflow_types);
}

bool xgboost_read(struct workload *workload, struct error *err)
{
    if (!read_typed_crews(workload, "master, worker", err))
        return false;
    const struct crew *master = manned(workload, "master");
    if (!master || master->size != 1)
        return FAIL(err, "spec.replicaSpecs needs exactly one master");
    const json_t *ports = field(workload_container(workload, master->template), "ports");
    workload->port = field_integer(list_find_nocase(ports, "name", "xgboost-port"), "containerPort",
                                   XGBOOST_PORT);
    workload_follow(workload, master);
    workload->rendezvous = master;
    return true;
}

void xgboost_wire(const struct workload *workload, struct replica replica, json_t *pod)
{
    const struct crew *master = manned(workload, "master");
    wire_torch(workload, pod, master, replica.crew == master ? 0 : replica.index + 1,
               (int64_t)workload->size);
}
