/* deepspeed.c - DeepSpeedJob: the first worker also runs `deepspeed`. */
#include "base/buffer.h"
#include "workloads/kinds/launchers.h"

#define DEEPSPEED_CONFIG "spec.config"

bool deepspeed_read(struct workload *workload, struct error *err)
{
    const json_t *config = field(workload->spec, "config");
    int64_t slots;
    workload->restarts_on_resize = true;
    if (!read_workers(workload, field(workload->spec, "worker"), "spec.worker", err) ||
        !t9k_read_run_policy(workload, err) || !t9k_read_elastic(workload, err) ||
        !spec_choice(config, DEEPSPEED_CONFIG, "autotune", "none, tune, run", &(int){0}, err) ||
        !spec_number(config, DEEPSPEED_CONFIG, "slotsPerWorker",
                     (struct number_terms){1, 1, MOST_REPLICAS}, &slots, err))
        return false;
    workload_follow(workload, workload->crews);
    return *field_string(config, "customCommand") ||
           !!field(config, "run.python") + !!field(config, "run.module") +
                   !!field(config, "run.exec") ==
               1 ||
           FAIL(err, DEEPSPEED_CONFIG ".run must have exactly one of python, module and exec");
}

static void add_deepspeed_words(const json_t *config, json_t *command)
{
    static const char *const ways[][2] = {
        {"run.python", NULL}, {"run.module", "--module"}, {"run.exec", "--no_python"}};
    const char *autotune = text_or(field_string(config, "autotune"), "none");
    list_print(command, "deepspeed");
    list_print(command, "--hostfile=" HOSTFILE);
    if (!field_flag(config, "localRank", true))
        list_print(command, "--no_local_rank");
    if (!text_equal_nocase(autotune, "none"))
        list_print(command, "--autotuning=%s", autotune);
    list_extend(command, field(config, "otherArgs"));
    EACH (way, ways, ARRAY_LEN(ways)) {
        if ((*way)[1] && field(config, (*way)[0]))
            list_print(command, "%s", (*way)[1]);
        list_extend(command, field(config, (*way)[0]));
    }
}

/* Users' words are the script's arguments, and no part of its text. */
static json_t *deepspeed_command(const struct workload *workload)
{
    static const char script[] = USUAL_SSHD " && while read -r host slots; do "
                                            "until ssh -n \"$host\" true; do sleep 1; done; "
                                            "done <" HOSTFILE " && exec \"$@\"";
    const json_t *config = field(workload->spec, "config");
    json_t *command = json_pack("[s, s, s, s]", "sh", "-c", script, "sh");
    if (*field_string(config, "customCommand")) {
        list_print(command, "sh");
        list_print(command, "-c");
        list_extend(command, field(config, "customCommand"));
    } else {
        add_deepspeed_words(config, command);
    }
    return command;
}

void deepspeed_wire(const struct workload *workload, struct replica replica, json_t *pod)
{
    json_t *container = workload_container(workload, pod);
    wire_ssh(workload, pod, "ssh.authMountPath");
    if (!field_flag(workload->spec, "disableCustomEnv", false))
        pod_mount(pod, HOSTS_VOLUME, "/root/.deepspeed_env", "deepspeed_env");
    if (replica.index || workload->debugs)
        run_sshd(workload, container);
    else
        container_run(container, deepspeed_command(workload));
}

/* DeepSpeed hands the variables of that file to what it starts. It has a line for each. */
void deepspeed_equip(const struct workload *workload, json_t *accessories)
{
    json_t *files =
        equip_ssh(workload, accessories, field_integer(workload->spec, "config.slotsPerWorker", 1));
    struct buffer lines = {0};
    EACH_ITEM (variable, field(workload_container(workload, workload->crews->template), "env"))
        if (field(variable.value, "value") && !strchr(field_string(variable.value, "value"), '\n'))
            buffer_printf(&lines, "%s=%s\n", field_string(variable.value, "name"),
                          field_string(variable.value, "value"));
    map_print(files, "deepspeed_env", "%s", buffer_text(&lines));
    buffer_free(&lines);
}
