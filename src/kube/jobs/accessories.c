/* accessories.c - making what a job needs besides pods, and removing what it needs no more. */
#include "kube/jobs/reckoning.h"
#include "kube/state/records.h"

/* Asking would not tell: a quota that the object itself fills refuses before its name is tried. */
static bool was_made(const struct reckoning *reckoning, enum holding_kind kind, const char *name)
{
    return (kind >= WATCHED_HOLDINGS && reckoning->has_begun) ||
           (kind == HOLDING_VOLUME_CLAIM &&
            record_find(reckoning->roster->terms->cluster, KIND_VOLUME_CLAIM,
                        reckoning->workload.space, name));
}

/* Where all replicas call one, the names of the others can wait until pods have been bound. */
static enum urgency urgency_of(const struct workload *workload, const json_t *object)
{
    bool can_wait = workload->rendezvous && holding_kind_of(object) == HOLDING_SERVICE &&
                    !field_is(object, "metadata.name",
                              replica_name(workload, (struct replica){workload->rendezvous}).text);
    return can_wait ? URGENCY_STATUS : URGENCY_ACTION;
}

/* Takes over the object, and returns whether pods may start. A Service need only be on its way. */
static bool provide(struct reckoning *reckoning, json_t *object)
{
    struct job_file *file = reckoning->file;
    enum holding_kind kind = holding_kind_of(object);
    struct holding *holding = holding_find(file, kind, field_string(object, "metadata.name"));
    if (was_made(reckoning, kind, field_string(object, "metadata.name"))) {
        json_decref(object);
        return true;
    }
    uint64_t digest = digest_tree(0, object);
    map_print(map_at(object, "metadata.annotations"), DIGEST_ANNOTATION, "%016lx", digest);
    bool is_current = holding && (!holding_kinds[kind].body ||
                                  text_equal(text_or(holding->digest, ""),
                                             object_annotation(object, DIGEST_ANNOTATION)));
    if (holding)
        holding->wanted = true;
    if (!holding)
        errand_create(reckoning->roster, file, object, urgency_of(&reckoning->workload, object));
    else if (!is_current && is_settled(holding))
        errand_update(reckoning->roster, file, object);
    else
        json_decref(object);
    if (kind == HOLDING_SERVICE)
        return !holding || (is_current && !holding->sighting.leaving) || is_settled(holding);
    return is_current && is_settled(holding);
}

static void unwant(struct job_file *file, enum holding_kind first, enum holding_kind last)
{
    EACH (slot, file->holdings.slots, file->holdings.capacity) {
        struct holding *holding = slot->value;
        if (holding && holding->kind >= first && holding->kind <= last)
            holding->wanted = false;
    }
}

void accessories_provide(struct reckoning *reckoning)
{
    json_t *accessories = workload_accessories(&reckoning->workload);
    reckoning->file->equipped = true;
    unwant(reckoning->file, HOLDING_T9K_GROUP, HOLDING_CONFIG_MAP);
    EACH_ITEM (accessory, accessories)
        reckoning->file->equipped &= provide(reckoning, json_incref(accessory.value));
    json_decref(accessories);
}

/* An ended job keeps all but its Volcano PodGroup, which would go on counting as enqueued. */
static bool is_surplus(const struct reckoning *reckoning, const struct holding *holding)
{
    if (holding->kind == HOLDING_COMMAND)
        return text_equal(holding->sighting.uid, reckoning->book.command_uid);
    if (reckoning->book.fate)
        return holding->kind == HOLDING_VOLCANO_GROUP;
    return !holding->wanted && holding->kind < WATCHED_HOLDINGS && reckoning->file->equipped;
}

bool surplus_remove(struct reckoning *reckoning)
{
    struct job_file *file = reckoning->file;
    bool all_seen = true;
    EACH (slot, file->holdings.slots, file->holdings.capacity) {
        struct holding *holding = slot->value;
        all_seen &= !holding || (holding->sighting.uid && !holding->in_flight);
        if (is_settled(holding) && is_surplus(reckoning, holding))
            errand_delete(reckoning->roster, file, holding);
    }
    return all_seen;
}

bool has_all_services(const struct job_file *file)
{
    EACH (slot, file->holdings.slots, file->holdings.capacity) {
        const struct holding *holding = slot->value;
        if (holding && holding->kind == HOLDING_SERVICE && holding->wanted && !is_settled(holding))
            return false;
    }
    return true;
}
