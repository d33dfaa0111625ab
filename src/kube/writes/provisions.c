/* provisions.c - what must be so before a pod is bound: its late claims bound, and its devices
 * reserved. Each is asked for here, and a controller or the watch then shows it done. */
#include "kube/writes/writer.h"
#include "workloads/syntax/names.h"

#define MOST_WAIT_MS (10 * MINUTE_MS)

static void patch(struct writer *writer, const struct record *record, const char *subresource,
                  const char *type, json_t *body)
{
    struct arena passing = {0};
    const char *path = arena_printf(&passing, "%s%s", record_path(&passing, record), subresource);
    writer_post(writer, (struct letter_terms){URGENCY_ACTION, "PATCH", path, type}, body);
    arena_free(&passing);
}

static const char *version_of(const struct record *record)
{
    return field_string(record->object, "metadata.resourceVersion");
}

static void promise_volume(struct writer *writer, const struct record *volume,
                           const struct record *claim)
{
    json_t *reference = object_reference("v1", "PersistentVolumeClaim", claim->space, claim->name,
                                         field_string(claim->object, "metadata.uid"));
    patch(writer, volume, "", MERGE_PATCH,
          json_pack("{s:{s:s, s:{s:s}}, s:{s:o}}", "metadata", "resourceVersion",
                    version_of(volume), "annotations", "pv.kubernetes.io/bound-by-controller",
                    "yes", "spec", "claimRef", reference));
}

static void select_node(struct writer *writer, const struct record *claim, const struct node *node)
{
    patch(writer, claim, "", MERGE_PATCH,
          json_pack("{s:{s:s, s:{s:s}}}", "metadata", "resourceVersion", version_of(claim),
                    "annotations", SELECTED_NODE, node->name));
}

/* Each patch is for one version of its object, and is sent once for it. */
static bool is_unasked(struct record *record, const struct cluster *cluster)
{
    uint64_t version = digest_text(0, version_of(record));
    if (record->written == version && cluster->now_ms < record->written_ms + 10 * SECOND_MS)
        return false;
    record->written = version;
    record->written_ms = cluster->now_ms;
    return true;
}

static enum prospect await_volume(struct writer *writer, const struct claim *claim)
{
    struct record *volume = record_find(writer->cluster, KIND_VOLUME, "", claim->pledged_volume);
    const json_t *holder = volume ? field(volume->object, "spec.claimRef") : NULL;
    if (!volume || (holder && !(field_is(holder, "name", claim->name) &&
                                field_is(holder, "namespace", claim->space))))
        return PROSPECT_LOST;
    if (!holder && is_unasked(volume, writer->cluster))
        promise_volume(writer, volume, claim->record);
    return PROSPECT_WAIT;
}

/* A provisioner that cannot serve the node takes the annotation away again. */
static enum prospect await_provisioner(struct writer *writer, struct pod *pod, struct claim *claim)
{
    const char *selected = object_annotation(claim->record->object, SELECTED_NODE);
    if (text_equal(selected, pod->node->name)) {
        claim->selected = true;
        return PROSPECT_WAIT;
    }
    if (*selected || claim->selected) {
        claim->selected = false;
        pod->shunned = pod->node->key;
        return PROSPECT_LOST;
    }
    if (is_unasked(claim->record, writer->cluster))
        select_node(writer, claim->record, pod->node);
    return PROSPECT_WAIT;
}

static enum prospect await_claim(struct writer *writer, struct pod *pod, struct claim *claim)
{
    if (claim_resolved(writer->cluster, claim)->state == CLAIM_LATE)
        return claim->pledged_volume ? await_volume(writer, claim)
                                     : await_provisioner(writer, pod, claim);
    if (claim->state == CLAIM_BOUND)
        return PROSPECT_CLEAR;
    /* The claim and its volume are written and seen one after the other. */
    return claim->state >= CLAIM_AWAITED && claim->pledged_node ? PROSPECT_WAIT : PROSPECT_LOST;
}

static enum prospect await_devices(struct writer *writer, const struct pod *pod,
                                   struct record *claim)
{
    if (device_claim_is_reserved(claim, pod))
        return PROSPECT_CLEAR;
    if (is_unasked(claim, writer->cluster))
        patch(writer, claim, "/status", STRATEGIC_PATCH,
              json_pack("{s:{s:s}, s:{s:[{s:s, s:s, s:s}]}}", "metadata", "resourceVersion",
                        version_of(claim), "status", "reservedFor", "resource", "pods", "name",
                        pod->spec.name, "uid", pod->spec.uid));
    return PROSPECT_WAIT;
}

static enum prospect provide_for(struct writer *writer, struct pod *pod)
{
    enum prospect worst = PROSPECT_CLEAR;
    EACH (name, pod->spec.volumes.items, pod->spec.volumes.count) {
        enum prospect prospect = await_claim(writer, pod, name->claim);
        worst = MAX(worst, prospect);
    }
    EACH (name, pod->spec.ours->devices.items, pod->spec.ours->devices.count) {
        enum prospect prospect =
            await_devices(writer, pod, device_claim_of(writer->cluster, pod, name));
        worst = MAX(worst, prospect);
    }
    return worst;
}

enum prospect provisions_make(struct writer *writer, struct deal *deal)
{
    enum prospect worst = PROSPECT_CLEAR;
    VEC_EACH (pod, deal->pods) {
        enum prospect prospect = provide_for(writer, *pod);
        worst = MAX(worst, prospect);
    }
    deal->prepared = worst == PROSPECT_WAIT;
    return deal->prepared && writer->cluster->now_ms > deal->made_ms + MOST_WAIT_MS ? PROSPECT_LOST
                                                                                    : worst;
}
