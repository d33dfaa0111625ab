#include "kube/rules/balancers.h"
#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"

#define BALANCER_VERSION "autoscaling.volcano.sh/v1alpha1"

static void policy_changed(struct cluster *cluster, struct record *record)
{
    cluster->policy_stale = true;
}

static void priorities_changed(struct cluster *cluster, struct record *record)
{
    INTERN_EACH (group, group, cluster->groups)
        if (group->record)
            group_note_change(cluster, group);
}

const struct kind_traits kinds[KINDS] = {
    [KIND_POD] = {"v1", "Pod", "pods"},
    [KIND_NODE] = {"v1", "Node", "nodes"},
    [KIND_NAMESPACE] = {"v1", "Namespace", "namespaces", false,
                        "metadata.labels metadata.annotations", space_changed},
    [KIND_PRIORITY_CLASS] = {"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", false,
                             "value", priorities_changed},
    [KIND_BUDGET] = {"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", false,
                     "spec status", budget_changed},
    [KIND_VOLUME] = {"v1", "PersistentVolume", "persistentvolumes", false,
                     "spec status.phase metadata.labels metadata.annotations "
                     "metadata.deletionTimestamp",
                     volume_changed},
    [KIND_VOLUME_CLAIM] = {"v1", "PersistentVolumeClaim", "persistentvolumeclaims", false,
                           "spec status.phase metadata.annotations metadata.ownerReferences "
                           "metadata.deletionTimestamp",
                           storage_changed},
    [KIND_STORAGE_CLASS] = {"storage.k8s.io/v1", "StorageClass", "storageclasses", false,
                            "provisioner volumeBindingMode allowedTopologies", storage_changed},
    [KIND_CSI_NODE] = {"storage.k8s.io/v1", "CSINode", "csinodes", false, "spec", storage_changed},
    [KIND_DEVICE_CLAIM] = {"resource.k8s.io/v1", "ResourceClaim", "resourceclaims", true,
                           "status metadata.deletionTimestamp", device_claim_changed},
    [KIND_T9K_CONFIG] = {"v1", "ConfigMap", "configmaps", false, "data", tuning_changed},
    [KIND_T9K_SHAPES] = {"v1", "ConfigMap", "configmaps", false, "data", shapes_changed},
    [KIND_T9K_QUEUE] = {T9K_VERSION, "Queue", "queues", true, "spec metadata.annotations",
                        policy_changed},
    [KIND_T9K_GROUP] = {T9K_VERSION, "PodGroup", "podgroups", true, "spec", group_changed},
    [KIND_VOLCANO_CONFIG] = {"v1", "ConfigMap", "configmaps", false, "data", tuning_changed},
    [KIND_VOLCANO_QUEUE] = {VOLCANO_VERSION, "Queue", "queues", true,
                            "spec metadata.annotations status.state", policy_changed},
    [KIND_VOLCANO_GROUP] = {VOLCANO_VERSION, "PodGroup", "podgroups", true,
                            "spec metadata.annotations metadata.labels", group_changed},
    [KIND_HYPERNODE] = {"topology.volcano.sh/v1alpha1", "HyperNode", "hypernodes", true,
                        "spec metadata.labels", policy_changed},
    [KIND_NUMA] = {"nodeinfo.volcano.sh/v1alpha1", "Numatopology", "numatopologies", true, "spec",
                   cells_changed},
    [KIND_COSCHEDULING_GROUP] = {"scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups", true,
                                 "spec", group_changed},
    [KIND_BALANCER] = {BALANCER_VERSION, "Balancer", "balancers", true, "spec", balancer_changed},
    [KIND_BALANCER_TEMPLATE] = {BALANCER_VERSION, "BalancerPolicyTemplate",
                                "balancerpolicytemplates", true, "spec", ranking_changed},
};

static struct buffer key_of(const char *space, const char *name)
{
    struct buffer key = {0};
    key_add_text(&key, space);
    key_add_text(&key, name);
    return key;
}

struct record *record_find(const struct cluster *cluster, enum kind kind, const char *space,
                           const char *name)
{
    struct buffer key = key_of(space, name);
    struct record *record = intern_find(&cluster->records[kind], key_bytes(&key));
    buffer_free(&key);
    return record;
}

static struct record *record_take(struct cluster *cluster, enum kind kind, const json_t *object)
{
    struct buffer key =
        key_of(field_string(object, "metadata.namespace"), field_string(object, "metadata.name"));
    struct record *record = intern_take(&cluster->records[kind], key_bytes(&key), sizeof *record);
    buffer_free(&key);
    record->interned.uses = 1;
    record->kind = kind;
    record->space = intern_key(&record->interned);
    record->name = record->space + strlen(record->space) + 1;
    return record;
}

static uint64_t essence_of(enum kind kind, const json_t *object, bool with_status)
{
    struct arena passing = {0};
    struct strings paths = text_split(&passing, kinds[kind].matters, " ");
    uint64_t essence = digest_text(0, field_string(object, "metadata.uid"));
    EACH (path, paths.items, paths.count)
        if (with_status || !text_starts(*path, "status"))
            essence = digest_tree(essence, field(object, *path));
    arena_free(&passing);
    return essence;
}

/* The old reading lasts through the call, so that its kind can take it back. */
static void reread(struct cluster *cluster, struct record *record)
{
    struct arena earlier = record->memory;
    record->memory = (struct arena){0};
    kinds[record->kind].changed(cluster, record);
    arena_free(&earlier);
}

/* Readings point into the object. So while nothing that matters changes, it stays, and takes only
 * the new status and version. */
static void refresh(json_t *kept, const json_t *object)
{
    json_object_set(field(kept, "metadata"), "resourceVersion",
                    field(object, "metadata.resourceVersion"));
    json_object_set_new(kept, "status",
                        field(object, "status") ? json_incref(field(object, "status"))
                                                : json_null());
}

void record_put(struct cluster *cluster, enum kind kind, json_t *object)
{
    json_object_del(field(object, "metadata.annotations"), LAST_APPLIED);
    struct record *record = record_take(cluster, kind, object);
    uint64_t essence = essence_of(kind, object, true);
    json_t *earlier = record->object;
    record->listing = cluster->listings[kind];
    if (earlier && essence == record->essence) {
        refresh(earlier, object);
        return;
    }
    record->essence = essence;
    record->object = json_incref(object);
    reread(cluster, record);
    json_decref(earlier);
}

void record_delete(struct cluster *cluster, struct record *record)
{
    json_t *earlier = record->object;
    record->object = NULL;
    reread(cluster, record);
    json_decref(earlier);
    intern_drop(&cluster->records[record->kind], &record->interned);
    arena_free(&record->memory);
    free(record);
}

void records_sweep(struct cluster *cluster, enum kind kind, bool all)
{
    for (struct interned *each = cluster->records[kind].records, *next; each; each = next) {
        struct record *record = (struct record *)each;
        next = each->next;
        if (all || record->listing != cluster->listings[kind])
            record_delete(cluster, record);
    }
}

json_t *object_reference(const char *version, const char *kind, const char *space, const char *name,
                         const char *uid)
{
    return json_pack("{s:s, s:s, s:s*, s:s, s:s}", "apiVersion", version, "kind", kind, "namespace",
                     text_or(space, NULL), "name", name, "uid", uid);
}

void record_complain(struct cluster *cluster, struct record *record, const char *reason,
                     const char *text)
{
    const struct kind_traits *kind = &kinds[record->kind];
    /* The status may be our own write, which is no reason to say it again. */
    uint64_t digest = digest_text(essence_of(record->kind, record->object, false), text);
    if (record->complained == digest)
        return;
    record->complained = digest;
    VEC_PUSH(
        cluster->complaints,
        (struct complaint){object_reference(kind->version, kind->name, record->space, record->name,
                                            field_string(record->object, "metadata.uid")),
                           reason, xstrdup(text)});
}

char *api_path(struct arena *arena, const char *version, const char *plural, const char *space,
               const char *name)
{
    return arena_printf(arena, "/%s/%s%s%s/%s%s%s", strchr(version, '/') ? "apis" : "api", version,
                        *space ? "/namespaces/" : "", space, plural, name ? "/" : "",
                        name ? name : "");
}

char *record_path(struct arena *arena, const struct record *record)
{
    const struct kind_traits *kind = &kinds[record->kind];
    return api_path(arena, kind->version, kind->plural, record->space, record->name);
}
