/* volcano_plugins.c - the plugins of Volcano's Job. Their arguments are flags, as Go reads them. */
#include "workloads/kinds/kinds.h"

#include <ctype.h>

#define HOSTS_VOLUME "sluice-svc"

/* In a word that is a flag, where its name begins. Otherwise NULL. */
static const char *flag_name(const json_t *word)
{
    const char *text = node_text(word);
    return *text == '-' ? text + strspn(text, "-") : NULL;
}

static const char *flag(const struct workload *workload, const char *plugin, const char *name,
                        const char *usual)
{
    const json_t *words = json_object_get(field(workload->spec, "plugins"), plugin);
    EACH_ITEM (word, words) {
        const char *rest = flag_name(word.value);
        const json_t *next = json_array_get(words, word.next);
        if (!rest || !text_starts(rest, name))
            continue;
        rest += strlen(name);
        if (*rest == '=')
            usual = rest + 1;
        else if (!*rest)
            usual = next && !flag_name(next) ? node_text(next) : "true";
    }
    return usual;
}

static bool is_set(const struct workload *workload, const char *name, const char *usual)
{
    return text_equal_nocase(flag(workload, "svc", name, usual), "true");
}

static bool is_listed(const struct workload *workload, const char *name)
{
    return json_object_get(field(workload->spec, "plugins"), name);
}

/* A framework needs names that resolve, and MPI needs SSH too. */
static bool is_in_force(const struct workload *workload, const char *name)
{
    bool implied_by_mpi = text_equal(name, "svc") || text_equal(name, "ssh");
    return is_listed(workload, name) || (implied_by_mpi && is_listed(workload, "mpi")) ||
           (text_equal(name, "svc") &&
            (is_listed(workload, "pytorch") || is_listed(workload, "tensorflow")));
}

static void wire_env(const struct workload *workload, struct replica replica, json_t *pod)
{
    pod_offer(pod, "VK_TASK_INDEX", "%ld", replica.index);
    pod_offer(pod, "VC_TASK_INDEX", "%ld", replica.index);
}

/* With underscores for its hyphens. */
static char *plain_name(struct arena *arena, const struct crew *crew, bool in_capitals)
{
    char *name = arena_string(arena, crew->name);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_'
                         : in_capitals  ? toupper((unsigned char)*letter)
                                        : *letter);
    return name;
}

/* By reference, so that a pod's size does not grow with its job's. */
static void offer_from_hosts(const struct workload *workload, const json_t *containers,
                             const char *name)
{
    EACH_ITEM (container, containers)
        json_array_insert_new(list_at(container.value, "env"), 0,
                              json_pack("{s:s, s:{s:{s:s+, s:s}}}", "name", name, "valueFrom",
                                        "configMapKeyRef", "name", workload->name, "-svc", "key",
                                        name));
}

static void wire_svc(const struct workload *workload, struct replica replica, json_t *pod)
{
    static const char *const endings[] = {"HOSTS", "NUM"};
    struct arena passing = {0};
    json_t *spec = field(pod, "spec");
    if (!*field_string(spec, "hostname"))
        map_copy(spec, "hostname", field(pod, "metadata.name"));
    if (!*field_string(spec, "subdomain"))
        map_print(spec, "subdomain", "%s", workload->name);
    pod_add_volume(pod, json_pack("{s:s, s:{s:s+}}", "name", HOSTS_VOLUME, "configMap", "name",
                                  workload->name, "-svc"));
    pod_mount(pod, HOSTS_VOLUME, "/etc/volcano", NULL);
    EACH (crew, workload->crews,
          is_set(workload, "inject-hosts-env", "true") ? workload->crew_count : 0)
        EACH (ending, endings, ARRAY_LEN(endings)) {
            const char *name =
                arena_printf(&passing, "VC_%s_%s", plain_name(&passing, crew, true), *ending);
            offer_from_hosts(workload, field(spec, "containers"), name);
            offer_from_hosts(workload, field(spec, "initContainers"), name);
        }
    arena_free(&passing);
}

static json_t *hosts_of(const struct workload *workload)
{
    struct arena passing = {0};
    json_t *hosts = owned_object(workload, "v1", "ConfigMap", "svc");
    json_t *files = map_at(hosts, "data");
    EACH (crew, workload->crews, workload->crew_count) {
        const char *capitals = plain_name(&passing, crew, true);
        map_print(files, arena_printf(&passing, "%s.host", plain_name(&passing, crew, false)), "%s",
                  crew_hosts(&passing, workload, crew, "", "\n"));
        map_print(files, arena_printf(&passing, "VC_%s_HOSTS", capitals), "%s",
                  crew_hosts(&passing, workload, crew, "", ","));
        map_print(files, arena_printf(&passing, "VC_%s_NUM", capitals), "%ld", crew->size);
    }
    arena_free(&passing);
    return hosts;
}

static void equip_svc(const struct workload *workload, json_t *accessories)
{
    json_t *own = json_pack("{s:s, s:s}", VOLCANO_JOB_NAME, workload->name, VOLCANO_JOB_SPACE,
                            workload->space);
    json_t *service = owned_object(workload, "v1", "Service", "");
    json_object_set_new(
        service, "spec",
        json_pack("{s:s, s:b, s:O}", "clusterIP", "None", "publishNotReadyAddresses",
                  is_set(workload, "publish-not-ready-addresses", "false"), "selector", own));
    json_array_append_new(accessories, service);
    json_array_append_new(accessories, hosts_of(workload));
    if (!is_set(workload, "disable-network-policy", "false")) {
        json_t *policy = owned_object(workload, "networking.k8s.io/v1", "NetworkPolicy",
                                      unique_suffix(workload, "svc").text);
        json_object_set_new(policy, "spec",
                            json_pack("{s:{s:O}, s:[{s:[{s:{s:O}}]}], s:[s]}", "podSelector",
                                      "matchLabels", own, "ingress", "from", "podSelector",
                                      "matchLabels", own, "policyTypes", "Ingress"));
        json_array_append_new(accessories, policy);
    }
    json_decref(own);
}

static void wire_ssh(const struct workload *workload, struct replica replica, json_t *pod)
{
    ssh_mount(workload, pod, flag(workload, "ssh", "ssh-key-file-path", SSH_HOME));
}

/* Open MPI drops a host's domain, which the Host entry puts back. */
static void equip_ssh(const struct workload *workload, json_t *accessories)
{
    struct arena passing = {0};
    const char *private_key = flag(workload, "ssh", "ssh-private-key", "");
    const char *public_key = flag(workload, "ssh", "ssh-public-key", "");
    json_t *secret =
        ssh_secret(workload, arena_printf(&passing, "Port %s\nHost %s-* !*.*\n  HostName %%h.%s\n",
                                          flag(workload, "ssh", "ssh-port", "22"), workload->name,
                                          workload->name));
    if (*private_key) {
        map_print(field(secret, "stringData"), "id_rsa", "%s", private_key);
        map_print(field(secret, "stringData"), "id_rsa.pub", "%s", public_key);
        map_print(field(secret, "stringData"), "authorized_keys", "%s", public_key);
    }
    json_array_append_new(accessories, secret);
    arena_free(&passing);
}

static const struct crew *cast_as(const struct workload *workload, const char *plugin,
                                  const char *part)
{
    return workload_crew(workload, flag(workload, plugin, part, part));
}

static void wire_mpi(const struct workload *workload, struct replica replica, json_t *pod)
{
    struct arena passing = {0};
    if (replica.crew == cast_as(workload, "mpi", "master"))
        pod_offer(pod, "MPI_HOST", "%s",
                  crew_hosts(&passing, workload, cast_as(workload, "mpi", "worker"), "", ","));
    arena_free(&passing);
}

/* The plugins may differ in their ports. */
static struct workload with_port(const struct workload *workload, const char *plugin, int64_t port)
{
    struct workload copy = *workload;
    copy.port = port;
    text_to_integer(flag(workload, plugin, "port", ""), 1, UINT16_MAX, &copy.port);
    return copy;
}

static void wire_pytorch(const struct workload *workload, struct replica replica, json_t *pod)
{
    struct workload own = with_port(workload, "pytorch", PYTORCH_PORT);
    const struct crew *master = cast_as(workload, "pytorch", "master");
    const struct crew *workers = cast_as(workload, "pytorch", "worker");
    int64_t rank = replica.crew == workers ? master->size + replica.index : -1;
    wire_torch(&own, pod, master, replica.crew == master ? replica.index : rank,
               master->size + (workers && workers != master ? workers->size : 0));
}

/* A lone pod trains without a cluster. */
static void wire_tf(const struct workload *workload, struct replica replica, json_t *pod)
{
    struct workload own = with_port(workload, "tensorflow", TENSORFLOW_PORT);
    const char *names[] = {"chief", "ps", "worker", "evaluator"};
    EACH (name, names, ARRAY_LEN(names))
        *name = flag(workload, "tensorflow", *name, *name);
    if (workload->size > 1)
        wire_tensorflow(&own, replica, pod, names);
}

static const struct job_plugin {
    const char *name;
    const char *flags;
    const char *parts; /* The flags that must name a task. */
    void (*wire)(const struct workload *workload, struct replica replica, json_t *pod);
    void (*equip)(const struct workload *workload, json_t *accessories);
} plugins[] = {
    {"env", "", "", wire_env},
    {"svc", "publish-not-ready-addresses disable-network-policy inject-hosts-env", "", wire_svc,
     equip_svc},
    {"ssh", "ssh-key-file-path ssh-private-key ssh-public-key ssh-port", "", wire_ssh, equip_ssh},
    {"mpi", "master worker port", "master worker", wire_mpi},
    {"pytorch", "master worker port", "master", wire_pytorch},
    {"tensorflow", "chief ps worker evaluator port", "", wire_tf},
};

static bool check_plugin(struct workload *workload, const struct job_plugin *plugin,
                         const json_t *words, struct error *err)
{
    struct arena *arena = &workload->memory;
    struct strings parts = text_split(arena, plugin->parts, " ");
    EACH_ITEM (word, words) {
        const char *name = flag_name(word.value);
        name = name ? arena_copy(arena, name, strcspn(name, "=")) : NULL;
        if (name && !strings_contain(text_split(arena, plugin->flags, " "), name))
            workload_remark(workload, "spec.plugins.%s: --%s has no effect", plugin->name, name);
    }
    EACH (part, parts.items, parts.count)
        if (!cast_as(workload, plugin->name, *part))
            return FAIL(err, "spec.plugins.%s needs a task named %s", plugin->name,
                        flag(workload, plugin->name, *part, *part));
    return (text_to_integer(flag(workload, plugin->name, "port", "1"), 1, UINT16_MAX,
                            &(int64_t){0}) &&
            text_to_integer(flag(workload, plugin->name, "ssh-port", "1"), 1, UINT16_MAX,
                            &(int64_t){0})) ||
           FAIL(err, "spec.plugins.%s: a port must be a number from 1 to 65535", plugin->name);
}

bool volcano_read_plugins(struct workload *workload, struct error *err)
{
    EACH_ENTRY (entry, field(workload->spec, "plugins")) {
        const struct job_plugin *known = NULL;
        EACH (plugin, plugins, ARRAY_LEN(plugins))
            known = text_equal(plugin->name, entry.key) ? plugin : known;
        if (!known)
            return FAIL(err, "spec.plugins.%s is not supported", entry.key);
        if (!check_plugin(workload, known, entry.value, err))
            return false;
    }
    return true;
}

void volcano_wire(const struct workload *workload, struct replica replica, json_t *pod)
{
    EACH (plugin, plugins, ARRAY_LEN(plugins))
        if (is_in_force(workload, plugin->name))
            plugin->wire(workload, replica, pod);
}

void volcano_equip_plugins(const struct workload *workload, json_t *accessories)
{
    EACH (plugin, plugins, ARRAY_LEN(plugins))
        if (plugin->equip && is_in_force(workload, plugin->name))
            plugin->equip(workload, accessories);
}
