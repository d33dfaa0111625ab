/* t9k.c - what T9k's kinds share: the scheduler, run policies and modes, and elastic sizes. */
#include "workloads/kinds/kinds.h"

enum {
    USUAL_BACKOFF_LIMIT = 3,
};

static void remark_on_strangers(struct workload *workload, const char *path)
{
    EACH_ITEM (item, field(workload->spec, path))
        if (!workload_crew(workload, field_string(item.value, "type")))
            workload_remark(workload, "spec.%s names the type \"%s\", which no replica has", path,
                            field_string(item.value, "type"));
}

/* A crew that waits for others is created only once they run, so it cannot be in their gang. */
bool t9k_read_common(struct workload *workload, struct error *err)
{
    const json_t *scheduler = field(workload->spec, "scheduler.t9kScheduler");
    workload->queue = scheduler ? text_or(field_string(scheduler, "queue"), DEFAULT_QUEUE) : NULL;
    workload->paused = field_flag(workload->spec, "runMode.pause.enabled", false);
    workload->debugs = field_flag(workload->spec, "runMode.debug.enabled", false);
    EACH (crew, workload->crews, workload->elastic ? 0 : workload->crew_count)
        workload->least += crew->awaits ? 0 : crew->size;
    remark_on_strangers(workload, "runMode.debug.replicaSpecs");
    remark_on_strangers(workload, "runMode.pause.resumeSpecs");
    if (field(workload->spec, "tensorboardSpec"))
        workload_remark(workload, "spec.tensorboardSpec has no effect");
    return (workload->least || FAIL(err, "spec must have at least one replica")) &&
           spec_number(scheduler, "spec.scheduler.t9kScheduler", "priority",
                       (struct number_terms){0, 0, T9K_TOP_PRIORITY}, &workload->priority, err);
}

bool t9k_read_replica_specs(struct workload *workload, struct error *err)
{
    EACH_ITEM (item, field(workload->spec, "replicaSpecs")) {
        const char *path = arena_printf(&workload->memory, "spec.replicaSpecs[%zu]", item.next - 1);
        if (!*field_string(item.value, "type"))
            return FAIL(err, "%s.type is missing", path);
        if (!crew_read(workload, field_string(item.value, "type"), item.value, path, err))
            return false;
    }
    return workload->crew_count || FAIL(err, "spec.replicaSpecs must list a kind of replica");
}

bool t9k_read_cleanup(struct workload *workload, const json_t *tree, const char *path,
                      enum cleanup usual, struct error *err)
{
    int cleanup = (int)usual;
    bool valid = spec_choice(tree, path, "cleanUpPolicy", "None, Unfinished, All", &cleanup, err);
    EACH (crew, workload->crews, workload->crew_count)
        crew->cleanup = (enum cleanup)cleanup;
    return valid;
}

bool t9k_read_run_policy(struct workload *workload, struct error *err)
{
    const json_t *policy = field(workload->spec, "runPolicy");
    int64_t deadline_s;
    EACH (crew, workload->crews, workload->crew_count) {
        int restart = RESTART_ON_FAILURE;
        if (!spec_choice(crew->spec, crew->path, "restartPolicy",
                         "Never, OnFailure, Always, ExitCode", &restart, err))
            return false;
        crew->restart = (enum restart_policy)restart;
    }
    if (!spec_number(policy, "spec.runPolicy", "activeDeadlineSeconds",
                     (struct number_terms){0, 1, INT32_MAX}, &deadline_s, err))
        return false;
    workload->deadline_ms = deadline_s * SECOND_MS;
    return spec_number(policy, "spec.runPolicy", "backoffLimit",
                       (struct number_terms){USUAL_BACKOFF_LIMIT, 0, INT32_MAX},
                       &workload->restart_budget, err) &&
           t9k_read_cleanup(workload, policy, "spec.runPolicy", CLEANUP_UNFINISHED, err);
}

static int64_t scaling_weight(const struct crew *crew)
{
    return MIN(MAX(field_integer(crew->spec, "scalingWeight", 1), 0), INT32_MAX);
}

/* One at a time to the crew that has least for its weight, so that growing takes none away. */
static void share_out(struct workload *workload, int64_t size)
{
    EACH (crew, workload->crews, workload->crew_count) {
        crew->least = crew == workload->crews;
        crew->size = crew->least;
    }
    while (--size) {
        struct crew *next = workload->crews;
        EACH (crew, workload->crews, workload->crew_count)
            if ((crew->size + 1) * scaling_weight(next) < (next->size + 1) * scaling_weight(crew))
                next = crew;
        next->size++;
    }
    workload_number_replicas(workload);
}

bool t9k_read_elastic(struct workload *workload, struct error *err)
{
    const char *path = "spec.elastic";
    const json_t *elastic = field(workload->spec, "elastic");
    int64_t most;
    int64_t size;
    workload->elastic = field_flag(elastic, "enabled", false);
    if (!workload->elastic)
        return true;
    if (!spec_number(elastic, path, "minReplicas", (struct number_terms){1, 1, MOST_REPLICAS},
                     &workload->least, err) ||
        !spec_number(elastic, path, "maxReplicas",
                     (struct number_terms){MOST_REPLICAS, workload->least, MOST_REPLICAS}, &most,
                     err) ||
        !spec_number(elastic, path, "expectedReplicas",
                     (struct number_terms){workload->least, workload->least, most}, &size, err))
        return false;
    share_out(workload, size);
    return true;
}

/* `specs` has an item for each type of replica that is to differ. */
static void override(const struct workload *workload, struct replica replica, json_t *pod,
                     const char *specs)
{
    const json_t *own = list_find_nocase(field(workload->spec, specs), "type", replica.crew->name);
    json_t *container = workload_container(workload, pod);
    if (field_flag(own, "skipInitContainer", false))
        json_object_del(field(pod, "spec"), "initContainers");
    map_copy(container, "command", field(own, "command"));
    map_copy(container, "args", field(own, "args"));
}

void t9k_dress(const struct workload *workload, struct replica replica, json_t *pod)
{
    json_t *labels = field(pod, "metadata.labels");
    map_print(field(pod, "spec"), "restartPolicy", "Never");
    if (!workload->queue)
        return;
    map_print(field(pod, "spec"), "schedulerName", T9K_SCHEDULER);
    map_print(labels, T9K_QUEUE, "%s", workload->queue);
    map_print(labels, T9K_GROUP, "%s", workload->name);
    map_print(labels, T9K_ROLE, "%s", replica.crew->name);
}

void t9k_resume(const struct workload *workload, struct replica replica, json_t *pod)
{
    override(workload, replica, pod, "runMode.pause.resumeSpecs");
}

/* A worker that is reached by SSH goes on running sshd, unless it is told otherwise. */
void t9k_debug(const struct workload *workload, struct replica replica, json_t *pod)
{
    const char *specs = "runMode.debug.replicaSpecs";
    const json_t *own = list_find_nocase(field(workload->spec, specs), "type", replica.crew->name);
    json_t *container = workload_container(workload, pod);
    if (field(own, "command") || !replica.crew->serves_ssh) {
        container_run(container, json_pack("[s, s]", "sleep", "inf"));
        json_object_del(container, "readinessProbe");
        json_object_del(container, "livenessProbe");
        json_object_del(container, "startupProbe");
    }
    override(workload, replica, pod, specs);
}

void t9k_equip_group(const struct workload *workload, json_t *accessories)
{
    if (!workload->queue)
        return;
    json_t *group = owned_object(workload, T9K_VERSION, "PodGroup", "");
    json_t *roles = json_array();
    EACH (crew, workload->crews, workload->crew_count)
        if (crew->least && !crew->awaits)
            json_array_append_new(roles, json_pack("{s:s, s:I}", "name", crew->name, "minMember",
                                                   (json_int_t)crew->least));
    json_object_set_new(group, "spec",
                        json_pack("{s:I, s:s, s:I, s:o}", "minMember", (json_int_t)workload->least,
                                  "queue", workload->queue, "priority",
                                  (json_int_t)workload->priority, "roles", roles));
    json_array_append_new(accessories, group);
}

/* The replicas must find each other before any of them is ready. */
json_t *t9k_service(const struct workload *workload, struct replica replica, const char *name,
                    json_t *ports)
{
    struct short_text pod = replica_name(workload, replica);
    json_t *service = owned_object(workload, "v1", "Service",
                                   name ? name : pod.text + strlen(workload->name) + 1);
    json_object_set_new(service, "spec",
                        json_pack("{s:s, s:b, s:{s:s, s:s}}", "clusterIP", "None",
                                  "publishNotReadyAddresses", true, "selector", JOB_LABEL,
                                  workload->uid, REPLICA_LABEL, pod.text));
    if (ports)
        json_object_set(field(service, "spec"), "ports", ports);
    return service;
}

void t9k_equip_services(const struct workload *workload, json_t *accessories)
{
    for (size_t ordinal = 0; ordinal < workload->size; ordinal++)
        if (!workload_replica(workload, ordinal).crew->awaits)
            json_array_append_new(accessories,
                                  t9k_service(workload, workload_replica(workload, ordinal), NULL,
                                              field(workload->spec, "service.ports")));
}
