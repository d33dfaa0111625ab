#include "kube/jobs/roster.h"

#include "workloads/syntax/names.h"

const struct holding_traits holding_kinds[HOLDING_KINDS] = {
    [HOLDING_POD] = {"v1", "Pod", "pods"},
    [HOLDING_BATCH_JOB] = {"batch/v1", "Job", "jobs"},
    [HOLDING_T9K_GROUP] = {T9K_VERSION, "PodGroup", "podgroups", "spec"},
    [HOLDING_VOLCANO_GROUP] = {VOLCANO_VERSION, "PodGroup", "podgroups", "spec"},
    [HOLDING_SERVICE] = {"v1", "Service", "services", "spec"},
    [HOLDING_CONFIG_MAP] = {"v1", "ConfigMap", "configmaps", "data"},
    [HOLDING_COMMAND] = {"bus.volcano.sh/v1alpha1", "Command", "commands"},
    [HOLDING_SECRET] = {"v1", "Secret", "secrets"},
    [HOLDING_VOLUME_CLAIM] = {"v1", "PersistentVolumeClaim", "persistentvolumeclaims"},
    [HOLDING_NETWORK_POLICY] = {"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"},
};

/* With the namespace, since anybody can write another's UID into an owner reference. */
uint64_t job_key(const char *space, const char *uid)
{
    return digest_text(digest_text(0, space), uid);
}

struct job_file *roster_take(struct roster *roster, uint64_t key)
{
    struct job_file *file = map_get(&roster->files, key);
    if (!file) {
        file = xcalloc(1, sizeof *file);
        *file = (struct job_file){key, .wake_ms = NEVER_MS, .pod_weight = 1};
        map_put(&roster->files, key, file);
    }
    return file;
}

static void holding_destroy(struct holding *holding)
{
    json_decref(holding->sighting.containers);
    free((char *)holding->sighting.uid);
    free(holding->name);
    free(holding->digest);
    free(holding->word);
    free(holding);
}

static void file_destroy(struct job_file *file)
{
    EACH (slot, file->holdings.slots, file->holdings.capacity)
        if (slot->value)
            holding_destroy(slot->value);
    map_free(&file->holdings);
    json_decref(file->object);
    json_decref(file->status);
    free(file->outdated);
    free(file->trouble);
    free(file->rejection);
    free(file);
}

void roster_drop(struct roster *roster, struct job_file *file)
{
    map_remove(&roster->files, file->key);
    file_destroy(file);
}

void roster_stir(struct roster *roster, struct job_file *file)
{
    if (!file->stirred)
        VEC_PUSH(roster->stirred, file->key);
    file->stirred = true;
}

void roster_wake_at(struct roster *roster, struct job_file *file, int64_t moment_ms)
{
    file->wake_ms = MIN(file->wake_ms, moment_ms);
    roster->wake_ms = MIN(roster->wake_ms, moment_ms);
}

void roster_clear(struct roster *roster)
{
    errands_free(roster);
    EACH (slot, roster->files.slots, roster->files.capacity)
        if (slot->value)
            file_destroy(slot->value);
    map_free(&roster->files);
    VEC_FREE(roster->stirred);
}

enum holding_kind holding_kind_of(const json_t *object)
{
    enum holding_kind kind = HOLDING_KINDS - 1;
    while (kind && !(field_is(object, "kind", holding_kinds[kind].name) &&
                     field_is(object, "apiVersion", holding_kinds[kind].version)))
        kind--;
    return kind;
}

uint64_t holding_key(enum holding_kind kind, const char *name)
{
    return digest_text(digest_number(0, kind), name);
}

struct holding *holding_find(const struct job_file *file, enum holding_kind kind, const char *name)
{
    return map_get(&file->holdings, holding_key(kind, name));
}

struct holding *holding_take(struct job_file *file, enum holding_kind kind, const char *name)
{
    struct holding *holding = holding_find(file, kind, name);
    if (!holding) {
        holding = xcalloc(1, sizeof *holding);
        *holding = (struct holding){kind, xstrdup(name)};
        map_put(&file->holdings, holding_key(kind, name), holding);
    }
    return holding;
}

void holdings_forget(struct job_file *file)
{
    VEC(struct holding *) gone = {0};
    EACH (slot, file->holdings.slots, file->holdings.capacity) {
        struct holding *holding = slot->value;
        if (holding && holding->sighting.gone && !holding->in_flight)
            VEC_PUSH(gone, holding);
    }
    VEC_EACH (holding, gone) {
        map_remove(&file->holdings, holding_key((*holding)->kind, (*holding)->name));
        holding_destroy(*holding);
    }
    VEC_FREE(gone);
}
