/* volumes.c - which nodes a pod's volumes allow, and which volumes its late claims get there. */
#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"

static const struct {
    const char *key;
    const char *successor; /* Which a node may have in its place. */
} zone_labels[] = {
    {"topology.kubernetes.io/zone", ""},
    {"topology.kubernetes.io/region", ""},
    {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
    {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
};

/* A volume in several zones has "__" between them. */
static bool names_zone(const char *zones, const char *zone)
{
    for (const char *at = zones; at; at = strstr(at, "__") ? strstr(at, "__") + 2 : NULL)
        if (text_starts(at, zone) && (!at[strlen(zone)] || text_starts(at + strlen(zone), "__")))
            return true;
    return false;
}

/* A node that is in no zone at all takes any volume. */
static bool is_in_zone(const struct volume *volume, const struct node *node)
{
    bool zoned = false;
    bool matches = true;
    EACH (label, zone_labels, volume->labels.count ? ARRAY_LEN(zone_labels) : 0) {
        const char *zones = labels_get(volume->labels, label->key);
        const char *own = labels_get(node->labels, label->key);
        zoned |= own != NULL;
        own = own ? own : labels_get(node->labels, label->successor);
        matches &= !zones || (own && names_zone(zones, own));
    }
    return matches || !zoned;
}

static bool reaches(const struct volume *volume, const struct node *node)
{
    return node_selector_matches(&volume->nodes, node->name, node->labels);
}

static bool topology_holds(const json_t *term, const struct node *node)
{
    EACH_ITEM (wanted, field(term, "matchLabelExpressions")) {
        const char *value = labels_get(node->labels, field_string(wanted.value, "key"));
        if (!value || !list_has(field(wanted.value, "values"), value))
            return false;
    }
    return json_array_size(field(term, "matchLabelExpressions"));
}

static bool can_provision(const struct claim *claim, const struct node *node)
{
    const json_t *terms = field(claim->class, "allowedTopologies");
    const char *selected = object_annotation(claim->record->object, SELECTED_NODE);
    bool allowed = !json_array_size(terms);
    EACH_ITEM (term, terms)
        allowed = allowed || topology_holds(term.value, node);
    return allowed && !field_is(claim->class, "provisioner", "kubernetes.io/no-provisioner") &&
           (!*selected || text_equal(selected, node->name));
}

static uint64_t pledge_key(const char *volume)
{
    return digest_text(0, volume);
}

/* The smallest that is pledged to no other claim, and is not among the `count` in `taken`. */
static const struct volume *best_volume(const struct cluster *cluster, const struct claim *claim,
                                        const struct node *node, const struct volume **taken,
                                        size_t count)
{
    VEC_EACH (volume, claim->candidates) {
        bool free = reaches(*volume, node) &&
                    !map_get(&cluster->pledges, pledge_key((*volume)->record->name));
        EACH (other, taken, count)
            free &= *other != *volume;
        if (free)
            return *volume;
    }
    return NULL;
}

static bool pledge_allows(const struct cluster *cluster, const struct claim *claim,
                          const struct node *node)
{
    const struct record *volume =
        claim->pledged_volume ? record_find(cluster, KIND_VOLUME, "", claim->pledged_volume) : NULL;
    return volume ? reaches(volume->reading, node) : claim->pledged_node == node->key;
}

static bool late_claims_fit(const struct probe *probe, const struct node *node)
{
    struct claim_names names = probe->pod->spec.volumes;
    VEC(const struct volume *) taken = {0};
    bool fit = true;
    for (size_t i = 0; fit && i < names.count; i++) {
        const struct claim *claim = names.items[i].claim;
        if (claim->state != CLAIM_LATE)
            continue;
        const struct volume *volume = claim->pledged_node ? NULL
                                                          : best_volume(probe->cluster, claim, node,
                                                                        taken.items, taken.count);
        if (volume)
            VEC_PUSH(taken, volume);
        else
            fit = claim->pledged_node ? pledge_allows(probe->cluster, claim, node)
                                      : can_provision(claim, node);
    }
    VEC_FREE(taken);
    return fit;
}

const char *volumes_objection(const struct probe *probe, const struct node *node)
{
    EACH (name, probe->pod->spec.volumes.items, probe->pod->spec.volumes.count) {
        const struct volume *volume = name->claim->volume;
        if (volume && !reaches(volume, node))
            return "node(s) didn't match PersistentVolume's node affinity";
        if (volume && !is_in_zone(volume, node))
            return "node(s) had no available volume zone";
    }
    return late_claims_fit(probe, node)
               ? NULL
               : "node(s) didn't find available persistent volumes to bind";
}

/* The claims of that driver which the pod has, and which this visit has not met yet. */
static int64_t count_new(struct cluster *cluster, const struct pod *pod, const char *driver)
{
    int64_t count = 0;
    EACH (name, pod->spec.volumes.items, pod->spec.volumes.count) {
        struct claim *claim = claim_resolved(cluster, name->claim);
        count += claim->visit != cluster->visit && text_equal(claim->driver, driver);
        claim->visit = cluster->visit;
    }
    return count;
}

static bool passes_attach_limit(const struct probe *probe, const struct node *node,
                                const json_t *driver)
{
    const char *name = field_string(driver, "name");
    int64_t limit = field_integer(driver, "allocatable.count", -1);
    int64_t attached = 0;
    probe->cluster->visit++;
    EACH (other, node->residents.items, limit < 0 ? 0 : node->residents.count)
        attached += probe_meets(probe, *other) ? count_new(probe->cluster, *other, name) : 0;
    int64_t more = count_new(probe->cluster, probe->pod, name);
    return limit >= 0 && more && attached + more > limit;
}

const char *volume_sharing_objection(const struct probe *probe, const struct node *node)
{
    const struct pod *pod = probe->pod;
    if (!pod->spec.volumes.count)
        return NULL;
    EACH (name, pod->spec.volumes.items, pod->spec.volumes.count) {
        const int32_t *users = name->claim->users;
        int32_t others =
            users[0] - (pod->node && !pod->lifted) + (probe->company == COMPANY_ALL ? users[1] : 0);
        if (name->claim->exclusive && others > 0)
            return "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access "
                   "mode already in-use by another pod";
    }
    const struct record *drivers = record_find(probe->cluster, KIND_CSI_NODE, "", node->name);
    EACH_ITEM (driver, drivers ? field(drivers->object, "spec.drivers") : NULL)
        if (passes_attach_limit(probe, node, driver.value))
            return "node(s) exceed max volume count";
    return NULL;
}

void volumes_pledge(struct cluster *cluster, struct pod *pod)
{
    EACH (name, pod->spec.volumes.items, pod->state <= POD_PLACED ? pod->spec.volumes.count : 0) {
        struct claim *claim = claim_resolved(cluster, name->claim);
        if (claim->state != CLAIM_LATE || claim->pledged_node)
            continue;
        const struct volume *volume = best_volume(cluster, claim, pod->node, NULL, 0);
        claim->pledged_node = pod->node->key;
        if (!volume)
            continue;
        claim->pledged_volume = xstrdup(volume->record->name);
        map_put(&cluster->pledges, pledge_key(claim->pledged_volume), claim);
    }
}

void volumes_release(struct cluster *cluster, struct pod *pod)
{
    EACH (name, pod->spec.volumes.items, pod->spec.volumes.count) {
        struct claim *claim = name->claim;
        if (claim->users[0] || claim->users[1])
            continue;
        if (claim->pledged_volume)
            map_remove(&cluster->pledges, pledge_key(claim->pledged_volume));
        replace_string(&claim->pledged_volume, NULL);
        claim->pledged_node = 0;
        claim->selected = false;
    }
}
