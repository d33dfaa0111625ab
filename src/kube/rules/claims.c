/* claims.c - where each PersistentVolumeClaim stands, and which volumes it could get. */
#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"

#define OLD_CLASS "volume.beta.kubernetes.io/storage-class"

void claims_take(struct cluster *cluster, struct pod *pod)
{
    EACH (volume, pod->spec.volumes.items, pod->spec.volumes.count) {
        struct buffer key = {0};
        key_add_text(&key, pod->space->name);
        key_add_text(&key, volume->name);
        struct claim *claim = intern_take(&cluster->claims, key_bytes(&key), sizeof *claim);
        claim->space = intern_key(&claim->interned);
        claim->name = claim->space + strlen(claim->space) + 1;
        volume->claim = claim;
        buffer_free(&key);
    }
}

void claims_drop(struct cluster *cluster, struct pod *pod)
{
    EACH (volume, pod->spec.volumes.items, pod->spec.volumes.count) {
        if (!intern_drop(&cluster->claims, &volume->claim->interned))
            continue;
        VEC_FREE(volume->claim->candidates);
        free(volume->claim);
    }
}

void storage_changed(struct cluster *cluster, struct record *record)
{
    cluster->storage_version++;
    cluster->waiting_stale = true;
    cluster_reconsider(cluster);
}

static const char *driver_of(const json_t *spec)
{
    static const char *const migrated[][2] = {{"awsElasticBlockStore", "ebs.csi.aws.com"},
                                              {"gcePersistentDisk", "pd.csi.storage.gke.io"},
                                              {"azureDisk", "disk.csi.azure.com"},
                                              {"cinder", "cinder.csi.openstack.org"}};
    EACH (pair, migrated, ARRAY_LEN(migrated))
        if (field(spec, (*pair)[0]))
            return (*pair)[1];
    return field_string(spec, "csi.driver");
}

void volume_changed(struct cluster *cluster, struct record *record)
{
    const json_t *spec = field(record->object, "spec");
    struct volume *volume = ARENA_NEW(&record->memory, struct volume);
    *volume = (struct volume){
        record, .driver = driver_of(spec),
        .labels = labels_read(&record->memory, field(record->object, "metadata.labels"))};
    quantity_read(field(spec, "capacity.storage"), "storage", &volume->bytes);
    node_selector_read(&record->memory, field(spec, "nodeAffinity.required"), &volume->nodes,
                       &(struct error){""});
    record->reading = volume;
    storage_changed(cluster, record);
}

static const char *class_name(const json_t *object)
{
    return text_or(object_annotation(object, OLD_CLASS),
                   field_string(object, "spec.storageClassName"));
}

static bool is_promised_to(const json_t *volume, const json_t *claim)
{
    const json_t *reference = field(volume, "spec.claimRef");
    return field_is(reference, "name", field_string(claim, "metadata.name")) &&
           field_is(reference, "namespace", field_string(claim, "metadata.namespace")) &&
           (!field(reference, "uid") ||
            field_is(reference, "uid", field_string(claim, "metadata.uid")));
}

static bool is_of_use(const struct volume *volume, const json_t *claim)
{
    const json_t *object = volume->record->object;
    int64_t wanted = 0;
    quantity_read(field(claim, "spec.resources.requests.storage"), "storage", &wanted);
    return volume->bytes >= wanted && !field(object, "metadata.deletionTimestamp") &&
           text_equal(class_name(object), class_name(claim)) &&
           field_is(object, "spec.volumeMode", field_string(claim, "spec.volumeMode")) &&
           field_is(object, "spec.volumeAttributesClassName",
                    field_string(claim, "spec.volumeAttributesClassName"));
}

static bool is_available(const struct volume *volume, const json_t *claim,
                         const struct selector *wanted)
{
    const json_t *object = volume->record->object;
    EACH_ITEM (mode, field(claim, "spec.accessModes"))
        if (!list_has(field(object, "spec.accessModes"), node_text(mode.value)))
            return false;
    return !field(object, "spec.claimRef") && field_is(object, "status.phase", "Available") &&
           selector_matches(wanted, volume->labels);
}

static int compare_volumes(const void *a, const void *b)
{
    const struct volume *first = *(const struct volume *const *)a;
    const struct volume *second = *(const struct volume *const *)b;
    return first->bytes != second->bytes ? COMPARE(first->bytes, second->bytes)
                                         : strcmp(first->record->name, second->record->name);
}

/* A volume that has been promised to the claim is the only one that it can get. */
static void list_candidates(const struct cluster *cluster, struct claim *claim)
{
    const json_t *object = claim->record->object;
    struct arena passing = {0};
    struct selector wanted = {0};
    if (field(object, "spec.selector"))
        selector_read(&passing, field(object, "spec.selector"), &wanted, &(struct error){""});
    INTERN_EACH (record, record, cluster->records[KIND_VOLUME]) {
        bool promised = is_promised_to(record->object, object);
        if ((!promised && !is_available(record->reading, object, &wanted)) ||
            !is_of_use(record->reading, object))
            continue;
        claim->candidates.count = promised ? 0 : claim->candidates.count;
        VEC_PUSH(claim->candidates, record->reading);
        if (promised)
            break;
    }
    VEC_SORT(claim->candidates, compare_volumes);
    arena_free(&passing);
}

static enum claim_state resolve(const struct cluster *cluster, struct claim *claim)
{
    const json_t *object = claim->record->object;
    const char *volume_name = field_string(object, "spec.volumeName");
    const struct record *volume = record_find(cluster, KIND_VOLUME, "", volume_name);
    const struct record *class = record_find(cluster, KIND_STORAGE_CLASS, "", class_name(object));
    claim->class = class ? class->object : NULL;
    claim->volume = volume ? volume->reading : NULL;
    claim->driver = volume ? claim->volume->driver : field_string(claim->class, "provisioner");
    claim->exclusive = list_has(field(object, "spec.accessModes"), "ReadWriteOncePod");
    if (field(object, "metadata.deletionTimestamp"))
        return CLAIM_DELETED;
    if (*volume_name && *object_annotation(object, "pv.kubernetes.io/bind-completed"))
        return volume ? CLAIM_BOUND : CLAIM_LOST;
    if (*volume_name || !field_is(claim->class, "volumeBindingMode", "WaitForFirstConsumer"))
        return CLAIM_AWAITED;
    if (!*object_annotation(object, SELECTED_NODE))
        list_candidates(cluster, claim);
    return CLAIM_LATE;
}

struct claim *claim_resolved(struct cluster *cluster, struct claim *claim)
{
    if (claim->version == cluster->storage_version + 1)
        return claim;
    claim->version = cluster->storage_version + 1;
    claim->record = record_find(cluster, KIND_VOLUME_CLAIM, claim->space, claim->name);
    claim->candidates.count = 0;
    claim->volume = NULL;
    claim->driver = "";
    claim->state = claim->record ? resolve(cluster, claim) : CLAIM_MISSING;
    return claim;
}

struct obstacle claims_obstacle(struct cluster *cluster, const struct pod *pod, struct arena *arena)
{
    static const char *const troubles[] = {
        [CLAIM_MISSING] = "not found",
        [CLAIM_DELETED] = "is being deleted",
        [CLAIM_AWAITED] = "is not bound: pod has unbound immediate PersistentVolumeClaims",
        [CLAIM_LOST] = "is bound to a persistentvolume that does not exist",
    };
    EACH (volume, pod->spec.volumes.items, pod->spec.volumes.count) {
        const struct claim *claim = claim_resolved(cluster, volume->claim);
        const char *trouble = claim->state < CLAIM_LATE ? troubles[claim->state] : NULL;
        if (!trouble && volume->ephemeral &&
            !text_equal(owner_read(arena, claim->record->object).uid, pod->spec.uid))
            trouble = "was not created for this pod";
        if (trouble)
            return (struct obstacle){
                UNSCHEDULABLE,
                arena_printf(arena, "persistentvolumeclaim \"%s\" %s.", claim->name, trouble)};
    }
    return (struct obstacle){0};
}
