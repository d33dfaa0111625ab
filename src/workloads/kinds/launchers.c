#include "workloads/kinds/launchers.h"

const struct crew *workers_of(const struct workload *workload)
{
    return workload_crew(workload, "worker");
}

json_t *equip_ssh(const struct workload *workload, json_t *accessories, int64_t slots)
{
    struct arena passing = {0};
    json_t *hosts = owned_object(workload, "v1", "ConfigMap", "hosts");
    map_print(map_at(hosts, "data"), "hostfile", "%s",
              crew_hosts(&passing, workload, workers_of(workload),
                         arena_printf(&passing, " slots=%ld\n", slots), ""));
    json_array_append_new(accessories, hosts);
    json_array_append_new(accessories, ssh_secret(workload, ""));
    t9k_equip_services(workload, accessories);
    arena_free(&passing);
    return field(hosts, "data");
}

void wire_ssh(const struct workload *workload, json_t *pod, const char *folder_key)
{
    ssh_mount(workload, pod, text_or(field_string(workload->spec, folder_key), SSH_HOME));
    pod_add_volume(pod, json_pack("{s:s, s:{s:s+}}", "name", HOSTS_VOLUME, "configMap", "name",
                                  workload->name, "-hosts"));
    pod_mount(pod, HOSTS_VOLUME, HOSTFILE, "hostfile");
}

void run_sshd(const struct workload *workload, json_t *container)
{
    container_run(container,
                  json_pack("[s, s]",
                            text_or(field_string(workload->spec, "ssh.sshdPath"), USUAL_SSHD),
                            "-D"));
    if (!field(container, "readinessProbe"))
        json_object_set_new(
            container, "readinessProbe",
            json_pack("{s:{s:i}, s:i}", "tcpSocket", "port", SSH_PORT, "periodSeconds", 2));
}

/* The workers' image, files and variables, without their accelerators and their other containers.
 */
json_t *launcher_template(struct workload *workload)
{
    static const char *const dropped[] = {"ports", "readinessProbe", "livenessProbe",
                                          "startupProbe"};
    json_t *template = workload_hold(workload, json_deep_copy(workers_of(workload)->template));
    json_t *container = json_incref(workload_container(workload, template));
    EACH (key, dropped, ARRAY_LEN(dropped))
        json_object_del(container, *key);
    json_object_set_new(container, "resources",
                        json_pack("{s:{s:s, s:s}, s:{s:s, s:s}}", "requests", "cpu", "100m",
                                  "memory", "128Mi", "limits", "cpu", "1", "memory", "1Gi"));
    json_object_set_new(field(template, "spec"), "containers", json_pack("[o]", container));
    json_object_del(field(template, "spec"), "initContainers");
    json_object_del(field(template, "spec"), "resourceClaims");
    json_object_del(field(template, "spec"), "topologySpreadConstraints");
    /* Workers that keep apart would otherwise keep the launcher off every node. */
    if (json_object_del(field(template, "spec.affinity"), "podAntiAffinity") == 0)
        json_object_del(field(template, "metadata"), "labels");
    return template;
}

/* A worker that is restarted would not rejoin, so none is. */
bool add_launcher(struct workload *workload, json_t *template, struct error *err)
{
    struct crew *workers = workload->crews;
    workers->cleanup =
        field_flag(workload->spec, "runPolicy.cleanUpWorkers", false) ? CLEANUP_ALL : CLEANUP_NONE;
    workload->fails_with_any = true;
    if (!workers->size)
        return FAIL(err, "%s.replicas must be at least 1", workers->path);
    workload_follow(workload,
                    crew_add(workload, (struct crew){"launcher", workers->path, workers->spec,
                                                     template, 1, 1, .unnumbered = true,
                                                     .awaits = crew_bit(workload, workers)}));
    return true;
}

bool read_workers(struct workload *workload, const json_t *spec, const char *path,
                  struct error *err)
{
    struct crew *workers = crew_read(workload, "worker", spec, path, err);
    if (workers)
        workers->serves_ssh = true;
    return workers;
}
