/* sightings.c - what the watches show of the objects that jobs own. One that has gone is kept until
 * its job has been told, so that no end is missed. */
#include "kube/jobs/roster.h"
#include "workloads/syntax/times.h"

enum {
    EXIT_OF_KILL = 137, /* Stands for a pod that failed without any container's saying so. */
};

static const char *owner_of(const json_t *object)
{
    EACH_ITEM (owner, field(object, "metadata.ownerReferences"))
        if (field_flag(owner.value, "controller", false) &&
            workload_kind_of(field_string(owner.value, "apiVersion"),
                             field_string(owner.value, "kind")))
            return field_string(owner.value, "uid");
    return field_is(object, "target.apiVersion", VOLCANO_JOB_VERSION)
               ? field_string(object, "target.uid")
               : "";
}

static bool has_condition(const json_t *object, const char *type)
{
    return field_is(list_find(field(object, "status.conditions"), "type", type), "status", "True");
}

static enum phase phase_of(enum holding_kind kind, const json_t *object)
{
    if (kind == HOLDING_BATCH_JOB && has_condition(object, "Complete"))
        return PHASE_SUCCEEDED;
    if (kind == HOLDING_BATCH_JOB)
        return has_condition(object, "Failed") ? PHASE_FAILED : PHASE_RUNNING;
    return pod_phase(object);
}

static void see_container(struct sighting *sighting, const json_t *container)
{
    static const char *const states[] = {"terminated", "running", "waiting"};
    const json_t *end = field(container, "state.terminated");
    int64_t code = field_integer(end, "exitCode", 0);
    json_t *told = json_pack("{s:s}", "name", field_string(container, "name"));
    EACH (state, states, ARRAY_LEN(states))
        if (field(field(container, "state"), *state))
            map_print(told, "state", "%s", *state);
    if (end)
        json_object_set_new(told, "exitCode", json_integer(code));
    json_array_append_new(sighting->containers, told);
    sighting->exit_code = sighting->exit_code ? sighting->exit_code : code;
    sighting->ended_ms = MAX(sighting->ended_ms, timestamp_parse(field_string(end, "finishedAt")));
    sighting->container_restarts +=
        MIN(MAX(field_integer(container, "restartCount", 0), 0), INT32_MAX);
}

static void see_state(struct sighting *sighting, enum holding_kind kind, const json_t *object)
{
    json_decref(sighting->containers);
    *sighting = (struct sighting){
        sighting->uid,
        .phase = phase_of(kind, object),
        .ready = has_condition(object, "Ready"),
        .disrupted = has_condition(object, "DisruptionTarget"),
        .created_ms = timestamp_parse(field_string(object, "metadata.creationTimestamp")),
        .containers = field(object, "status.containerStatuses") ? json_array() : NULL};
    text_to_integer(object_annotation(object, ATTEMPT_ANNOTATION), 0, MOST_ATTEMPTS,
                    &sighting->attempt);
    EACH_ITEM (container, field(object, "status.containerStatuses"))
        see_container(sighting, container.value);
    EACH_ITEM (container, field(object, "status.initContainerStatuses"))
        if (!sighting->exit_code)
            sighting->exit_code = field_integer(container.value, "state.terminated.exitCode", 0);
    if (sighting->phase == PHASE_FAILED && !sighting->exit_code)
        sighting->exit_code = EXIT_OF_KILL;
    sighting->ended_ms = MAX(sighting->ended_ms, sighting->created_ms);
}

/* How a pod ends once it is being deleted says nothing of its work. */
static void see(struct holding *holding, const json_t *object, bool deleted)
{
    struct sighting *sighting = &holding->sighting;
    bool is_new = !field_is(object, "metadata.uid", text_or(sighting->uid, ""));
    bool leaving = deleted || field(object, "metadata.deletionTimestamp");
    bool doomed = !is_new && sighting->leaving;
    if (is_new || !leaving)
        see_state(sighting, holding->kind, object);
    if (is_new && leaving && sighting->phase != PHASE_PENDING)
        sighting->phase = PHASE_RUNNING;
    if (is_new)
        replace_string((char **)&sighting->uid, field_string(object, "metadata.uid"));
    sighting->leaving = leaving || doomed;
    sighting->gone = deleted;
    holding->expected_until_ms = 0;
    holding->made_here = *object_label(object, JOB_LABEL);
    replace_string(&holding->digest, object_annotation(object, DIGEST_ANNOTATION));
    if (holding->kind == HOLDING_VOLCANO_GROUP || holding->kind == HOLDING_COMMAND)
        replace_string(
            &holding->word,
            field_string(object, holding->kind == HOLDING_COMMAND ? "action" : "status.phase"));
}

static void note_change(struct roster *roster, struct job_file *file, const struct holding *holding)
{
    file->equipped &= !holding_kinds[holding->kind].body || !holding->sighting.leaving;
    roster_stir(roster, file);
}

void roster_see(struct roster *roster, enum holding_kind kind, const json_t *object,
                uint64_t listing, bool deleted)
{
    const char *owner = owner_of(object);
    if (!*owner)
        return;
    struct job_file *file =
        roster_take(roster, job_key(field_string(object, "metadata.namespace"), owner));
    struct holding *holding = holding_take(file, kind, field_string(object, "metadata.name"));
    holding->listing = listing;
    see(holding, object, deleted);
    note_change(roster, file, holding);
}

void roster_sweep(struct roster *roster, enum holding_kind kind, uint64_t listing)
{
    EACH (place, roster->files.slots, roster->files.capacity) {
        struct job_file *file = place->value;
        EACH (slot, file ? file->holdings.slots : NULL, file ? file->holdings.capacity : 0) {
            struct holding *holding = slot->value;
            if (!holding || holding->kind != kind || holding->listing == listing ||
                !holding->sighting.uid)
                continue;
            holding->sighting.leaving = true;
            holding->sighting.gone = true;
            note_change(roster, file, holding);
        }
    }
}
