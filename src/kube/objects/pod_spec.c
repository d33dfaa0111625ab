#include "kube/objects/pod_spec.h"

#include "workloads/syntax/names.h"
#include "workloads/syntax/times.h"

static bool has_any(const json_t *pod, const char *(*read)(const json_t *, const char *),
                    const char *const *keys)
{
    while (*keys && !*read(pod, *keys))
        keys++;
    return *keys;
}

/* Under any other name, the pod's own labels and annotations say whose queues it means. */
enum dialect pod_dialect(const json_t *pod, struct strings scheduler_names)
{
    static const char *const of_t9k[] = {T9K_QUEUE, T9K_GROUP, NULL};
    static const char *const of_volcano[] = {KUBE_GROUP, VOLCANO_GROUP, VOLCANO_QUEUE,
                                             VOLCANO_MIN_MEMBER, NULL};
    const char *name = field_string(pod, "spec.schedulerName");
    if (!strings_contain(scheduler_names, name))
        return DIALECT_FOREIGN;
    if (text_equal(name, VOLCANO_SCHEDULER))
        return DIALECT_VOLCANO;
    if (text_equal(name, T9K_SCHEDULER) || has_any(pod, object_label, of_t9k))
        return DIALECT_T9K;
    return has_any(pod, object_annotation, of_volcano) ? DIALECT_VOLCANO : DIALECT_PLAIN;
}

static uint64_t digest_requests(const json_t *pod)
{
    struct arena passing = {0};
    struct amounts requests;
    requests_effective(&passing, pod, &requests, &(struct error){""});
    uint64_t digest = amounts_digest(requests);
    arena_free(&passing);
    return digest;
}

/* It leaves out what changes as a pod is bound and starts, which needs no new reading. */
uint64_t pod_essence(const json_t *pod)
{
    static const char *const paths[] = {"metadata.labels", "metadata.ownerReferences",
                                        "status.resourceClaimStatuses"};
    uint64_t digest = digest_requests(pod);
    EACH (path, paths, ARRAY_LEN(paths))
        digest = digest_tree(digest, field(pod, *path));
    EACH_ENTRY (entry, field(pod, "spec"))
        if (!text_equal(entry.key, "nodeName"))
            digest += digest_tree(digest_text(0, entry.key), entry.value);
    EACH_ENTRY (entry, field(pod, "metadata.annotations"))
        if (strstr(entry.key, "volcano.sh/") || text_equal(entry.key, KUBE_GROUP) ||
            text_equal(entry.key, VOLCANO_OLD_WAITING_TIME))
            digest += digest_tree(digest_text(1, entry.key), entry.value);
    return digest;
}

static void read_ports(struct pod_spec *spec, const json_t *container)
{
    struct arena *arena = &spec->memory;
    EACH_ITEM (port, field(container, "ports")) {
        const char *address = text_or(field_string(port.value, "hostIP"), "0.0.0.0");
        if (field_integer(port.value, "hostPort", 0) <= 0)
            continue;
        ARENA_PUSH(arena, spec->ports, spec->port_count,
                   (struct host_port){
                       field_integer(port.value, "hostPort", 0),
                       arena_string(arena, text_or(field_string(port.value, "protocol"), "TCP")),
                       text_equal(address, "0.0.0.0") ? NULL : arena_string(arena, address)});
    }
}

static void read_volume(struct pod_spec *spec, const json_t *volume)
{
    struct arena *arena = &spec->memory;
    struct claim_name claim = {field_string(volume, "persistentVolumeClaim.claimName"),
                               field(volume, "ephemeral")};
    if (!*claim.name && !claim.ephemeral)
        return;
    claim.name = claim.ephemeral
                     ? arena_printf(arena, "%s-%s", spec->name, field_string(volume, "name"))
                     : arena_string(arena, claim.name);
    EACH (earlier, spec->volumes.items, spec->volumes.count)
        if (text_equal(earlier->name, claim.name))
            return;
    ARENA_PUSH(arena, spec->volumes.items, spec->volumes.count, claim);
}

struct pod_spec pod_spec_read(const json_t *pod, enum dialect dialect)
{
    struct pod_spec spec = {
        .dialect = dialect,
        .created_ms = timestamp_parse(field_string(pod, "metadata.creationTimestamp")),
        .priority = field_integer(pod, "spec.priority", 0),
    };
    struct arena *arena = &spec.memory;
    struct error err;
    spec.name = arena_string(arena, field_string(pod, "metadata.name"));
    spec.uid = arena_string(arena, field_string(pod, "metadata.uid"));
    spec.labels = labels_read(arena, field(pod, "metadata.labels"));
    bool countable = requests_effective(arena, pod, &spec.requests, &err);
    /* Only Volcano's are ever moved, for which another node must suit them. */
    spec.stances =
        stances_read(arena, pod, dialect != DIALECT_VOLCANO && *field_string(pod, "spec.nodeName"));
    EACH_ITEM (container, field(pod, "spec.initContainers"))
        if (container_is_sidecar(container.value))
            read_ports(&spec, container.value);
    EACH_ITEM (container, field(pod, "spec.containers"))
        read_ports(&spec, container.value);
    EACH_ITEM (volume, field(pod, "spec.volumes"))
        read_volume(&spec, volume.value);
    if (dialect == DIALECT_FOREIGN)
        return spec;
    spec.ours = membership_read(arena, pod, dialect);
    if (spec.stances.cut_short)
        spec.ours->flaw = TOO_MANY_TERMS;
    if (!countable)
        spec.ours->flaw = arena_printf(arena, "its resources: %s", err.text);
    return spec;
}
