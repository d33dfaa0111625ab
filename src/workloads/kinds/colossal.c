/* colossal.c - ColossalAIJob: a launcher runs `colossalai run`. */
#include "base/buffer.h"
#include "workloads/kinds/launchers.h"

/* The manual has `worker` and `launcher`. The published example has `replicaSpecs`, `torchConfig`.
 */
static const json_t *colossal_setting(const struct workload *workload, const char *key,
                                      const char *other_key)
{
    const json_t *own = field(field(workload->spec, "worker"), key);
    return own ? own : field(field(workload->spec, "torchConfig"), other_key);
}

static int64_t colossal_slots(const struct workload *workload)
{
    return field_integer(workload->spec, "worker.procPerWorker",
                         field_integer(workload->spec, "torchConfig.procPerWorker", 1));
}

static json_t *colossal_launcher(struct workload *workload)
{
    static const char *const keys[] = {"image", "workingDir", "env", "resources"};
    json_t *stated = field(
        list_find_nocase(field(workload->spec, "replicaSpecs"), "type", "launcher"), "template");
    if (json_is_object(json_array_get(field(stated, "spec.containers"), 0)))
        return stated;
    json_t *template = launcher_template(workload);
    EACH (key, keys, ARRAY_LEN(keys))
        map_copy(workload_container(workload, template), *key,
                 field(field(workload->spec, "launcher"), *key));
    return template;
}

bool colossal_read(struct workload *workload, struct error *err)
{
    const json_t *listed =
        list_find_nocase(field(workload->spec, "replicaSpecs"), "type", "worker");
    workload->port = PYTORCH_PORT;
    return read_workers(workload, listed ? listed : field(workload->spec, "worker"),
                        listed ? "spec.replicaSpecs[worker]" : "spec.worker", err) &&
           crew_require_container(workload, workload->crews, err) &&
           (json_array_size(colossal_setting(workload, "command", "script")) ||
            FAIL(err, "spec.worker.command must list a script")) &&
           (colossal_slots(workload) > 0 ||
            FAIL(err, "spec.worker.procPerWorker must be above 0")) &&
           add_launcher(workload, colossal_launcher(workload), err);
}

/* It takes torchrun's options as one word, without their dashes. */
static void add_torch_options(const struct workload *workload, json_t *command)
{
    struct buffer options = {0};
    EACH_ITEM (word, colossal_setting(workload, "torchArgs", "torchArgs")) {
        const char *text = node_text(word.value);
        buffer_separate(&options, *text == '-' || strchr(text, '=') ? "," : "=");
        buffer_puts(&options, text + strspn(text, "-"));
    }
    if (options.size) {
        list_print(command, "--extra_launch_args");
        list_print(command, "%s", buffer_text(&options));
    }
    buffer_free(&options);
}

static json_t *colossal_command(const struct workload *workload)
{
    struct arena passing = {0};
    const struct crew *workers = workers_of(workload);
    json_t *command =
        json_pack("[s, s, s, s, s, s, s, s, s, s]", "colossalai", "run", "--host",
                  crew_hosts(&passing, workload, workers, "", ","), "--master_addr",
                  replica_host(workload, (struct replica){workers}).text, "--master_port",
                  arena_printf(&passing, "%ld", workload->port), "--nproc_per_node",
                  arena_printf(&passing, "%ld", colossal_slots(workload)));
    add_torch_options(workload, command);
    list_extend(command, colossal_setting(workload, "command", "script"));
    arena_free(&passing);
    return command;
}

void colossal_wire(const struct workload *workload, struct replica replica, json_t *pod)
{
    json_t *container = workload_container(workload, pod);
    wire_ssh(workload, pod, "ssh.authMountPath");
    if (replica.crew->awaits)
        container_run(container, colossal_command(workload));
    else
        run_sshd(workload, container);
}

void colossal_equip(const struct workload *workload, json_t *accessories)
{
    equip_ssh(workload, accessories, colossal_slots(workload));
}
