/* beam.c - BeamJob: a Flink cluster, and then a Job that submits a pipeline to it. */
#include "base/buffer.h"
#include "workloads/kinds/kinds.h"

#define FLINK "flinkClusterTemplate.spec"
#define JOB_MANAGER "flinkcluster-jobmanager"
#define TASK_MANAGER "flinkcluster-taskmanager"

enum {
    RPC_PORT = 6123,
    BLOB_PORT = 6124,
    WEB_PORT = 8081,
    WORKER_POOL_PORT = 50000,
};

static const json_t *submitter_of(const struct workload *workload)
{
    return field(workload->spec, "jobTemplate.spec.template.spec");
}

/* `program` is what the Flink image's entry point is to run. */
static bool add_flink_crew(struct workload *workload, const char *name, const char *key,
                           const char *program, struct error *err)
{
    static const char *const pod_keys[] = {"nodeSelector", "tolerations", "volumes"};
    const json_t *flink = field(workload->spec, FLINK);
    const json_t *own = field(flink, key);
    json_t *container = json_pack("{s:s, s:s, s:[s]}", "name", program, "image",
                                  field_string(flink, "image.name"), "args", program);
    json_t *spec = workload_hold(
        workload, json_pack("{s:{s:{s:[o]}}}", "template", "spec", "containers", container));
    map_copy(spec, "replicas", field(own, "replicas"));
    map_copy(container, "imagePullPolicy", field(flink, "image.pullPolicy"));
    map_copy(container, "resources", field(own, "resources"));
    map_copy(container, "volumeMounts", field(own, "volumeMounts"));
    map_copy(container, "env", field(flink, "envVars"));
    map_copy(field(spec, "template.spec"), "imagePullSecrets", field(flink, "image.pullSecrets"));
    EACH (pod_key, pod_keys, ARRAY_LEN(pod_keys))
        map_copy(field(spec, "template.spec"), *pod_key, field(own, *pod_key));
    struct crew *crew = crew_read(workload, name, spec,
                                  arena_printf(&workload->memory, "spec." FLINK ".%s", key), err);
    if (!crew)
        return false;
    crew->restart = RESTART_ALWAYS;
    crew->cleanup =
        field_flag(workload->spec, "runPolicy.cleanUpCluster", false) ? CLEANUP_ALL : CLEANUP_NONE;
    return crew->size || FAIL(err, "%s.replicas must be at least 1", crew->path);
}

bool beam_read(struct workload *workload, struct error *err)
{
    if (!*field_string(workload->spec, FLINK ".image.name"))
        return FAIL(err, "spec." FLINK ".image.name is missing");
    if (!add_flink_crew(workload, JOB_MANAGER, "jobManager", "jobmanager", err) ||
        !add_flink_crew(workload, TASK_MANAGER, "taskManager", "taskmanager", err))
        return false;
    uint64_t cluster =
        crew_bit(workload, workload->crews) | crew_bit(workload, workload->crews + 1);
    struct crew *submitter =
        crew_read(workload, "batchjob", field(workload->spec, "jobTemplate.spec"),
                  "spec.jobTemplate.spec", err);
    if (!submitter)
        return false;
    submitter->spec = field(workload->spec, "jobTemplate");
    submitter->unnumbered = true;
    submitter->is_job = true;
    submitter->awaits = cluster;
    workload_follow(workload, submitter);
    return submitter->size == 1 || FAIL(err, "spec.jobTemplate.spec has no field replicas");
}

static void wire_flink(const struct workload *workload, json_t *container)
{
    struct buffer properties = {0};
    buffer_printf(&properties, "blob.server.port: %d\n", BLOB_PORT);
    EACH_ENTRY (entry, field(workload->spec, FLINK ".flinkProperties"))
        buffer_printf(&properties, "%s: %s\n", entry.key, node_text(entry.value));
    container_offer(container, "FLINK_PROPERTIES", "%s", buffer_text(&properties));
    container_offer(container, "JOB_MANAGER_RPC_ADDRESS", "%s-" JOB_MANAGER, workload->name);
    buffer_free(&properties);
}

/* The pipeline's Python runs beside each task manager, with the submitter's image and files. */
static void add_worker_pool(const struct workload *workload, json_t *pod)
{
    const json_t *submitter = json_array_get(field(submitter_of(workload), "containers"), 0);
    json_t *pool = json_pack("{s:s, s:s, s:[s], s:{s:{s:s, s:s}}}", "name", "beam-worker-pool",
                             "image", field_string(submitter, "image"), "args", "--worker_pool",
                             "resources", "requests", "cpu", "100m", "memory", "128Mi");
    map_copy(pool, "resources", field(submitter, "resources"));
    map_copy(pool, "volumeMounts", field(submitter, "volumeMounts"));
    json_array_append_new(field(pod, "spec.containers"), pool);
    EACH_ITEM (volume, field(submitter_of(workload), "volumes"))
        if (!list_find(field(pod, "spec.volumes"), "name", field_string(volume.value, "name")))
            pod_add_volume(pod, json_deep_copy(volume.value));
}

static void offer_option(json_t *container, const char *option, json_t *value)
{
    bool stated = false;
    EACH_ITEM (word, field(container, "args"))
        stated |= text_starts(node_text(word.value), option);
    if (!stated)
        list_print(list_at(container, "args"), "%s%s%s", option, value ? "=" : "",
                   node_text(value));
    json_decref(value);
}

static void wire_submitter(const struct workload *workload, json_t *container)
{
    offer_option(container, "--runner", json_string("FlinkRunner"));
    offer_option(container, "--flink_master",
                 json_sprintf("%s-" JOB_MANAGER ":%d", workload->name, WEB_PORT));
    offer_option(container, "--flink_submit_uber_jar", NULL);
    offer_option(container, "--environment_type", json_string("EXTERNAL"));
    offer_option(container, "--environment_config", json_sprintf("localhost:%d", WORKER_POOL_PORT));
}

void beam_wire(const struct workload *workload, struct replica replica, json_t *pod)
{
    json_t *container = workload_container(workload, pod);
    if (replica.crew->is_job) {
        wire_submitter(workload, container);
        return;
    }
    wire_flink(workload, container);
    if (replica.crew == workload->crews)
        json_object_set_new(
            container, "readinessProbe",
            json_pack("{s:{s:i}, s:i}", "tcpSocket", "port", WEB_PORT, "periodSeconds", 2));
    else
        add_worker_pool(workload, pod);
}

void beam_equip(const struct workload *workload, json_t *accessories)
{
    json_t *ports =
        json_pack("[{s:s, s:i}, {s:s, s:i}, {s:s, s:i}]", "name", "rpc", "port", RPC_PORT, "name",
                  "blob", "port", BLOB_PORT, "name", "ui", "port", WEB_PORT);
    json_array_append_new(
        accessories, t9k_service(workload, (struct replica){workload->crews}, JOB_MANAGER, ports));
    json_decref(ports);
}
