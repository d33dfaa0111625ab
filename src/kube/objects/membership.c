/* membership.c - the group, the queue and the further terms that a pod of ours states. */
#include "kube/objects/pod_spec.h"
#include "workloads/syntax/names.h"
#include "workloads/syntax/times.h"

enum {
    SYSTEM_CRITICAL_PRIORITY = 2000000000
};

struct reader {
    struct arena *arena;
    const json_t *pod;
    struct membership *ours;
};

static const char *kept(struct arena *arena, const char *text)
{
    return *text ? arena_string(arena, text) : "";
}

struct owner owner_read(struct arena *arena, const json_t *object)
{
    const json_t *owner = NULL;
    EACH_ITEM (item, field(object, "metadata.ownerReferences"))
        owner = !owner || field_flag(item.value, "controller", false) ? item.value : owner;
    return (struct owner){
        kept(arena, field_string(owner, "apiVersion")), kept(arena, field_string(owner, "kind")),
        kept(arena, field_string(owner, "name")), kept(arena, field_string(owner, "uid"))};
}

const char *waiting_time_of(const json_t *object)
{
    return text_or(object_annotation(object, VOLCANO_WAITING_TIME),
                   object_annotation(object, VOLCANO_OLD_WAITING_TIME));
}

static void refuse_annotation(const struct reader *reader, const char *key, const char *wanted)
{
    reader->ours->flaw = arena_printf(reader->arena, "%s, which must be %s and not \"%.100s\"", key,
                                      wanted, object_mark(reader->pod, key));
}

static void read_t9k(const struct reader *reader)
{
    struct membership *ours = reader->ours;
    ours->group = kept(reader->arena, object_label(reader->pod, T9K_GROUP));
    ours->kind = *ours->group ? GROUP_T9K : GROUP_VIRTUAL;
    ours->queue = kept(reader->arena, object_label(reader->pod, T9K_QUEUE));
    ours->role = kept(reader->arena, object_label(reader->pod, T9K_ROLE));
    ours->outlays[0] = requests_outlay(reader->arena, reader->pod, "requests");
    ours->outlays[1] = requests_outlay(reader->arena, reader->pod, "limits");
}

static void read_volcano(const struct reader *reader)
{
    const json_t *pod = reader->pod;
    struct membership *ours = reader->ours;
    const char *least = object_annotation(pod, VOLCANO_MIN_MEMBER);
    const char *cooldown = object_mark(pod, VOLCANO_COOLDOWN);
    ours->group = kept(reader->arena, text_or(object_annotation(pod, KUBE_GROUP),
                                              object_annotation(pod, VOLCANO_GROUP)));
    ours->kind = *ours->group ? GROUP_VOLCANO : GROUP_VIRTUAL;
    ours->queue = kept(reader->arena, object_annotation(pod, VOLCANO_QUEUE));
    ours->role = kept(reader->arena, object_mark(pod, VOLCANO_TASK));
    ours->waiting_time = kept(reader->arena, waiting_time_of(pod));
    ours->unpreemptable = text_equal_nocase(object_mark(pod, VOLCANO_PREEMPTABLE), "false");
    if (*least && !text_to_integer(least, 0, INT32_MAX, &ours->min_member))
        refuse_annotation(reader, VOLCANO_MIN_MEMBER, "a whole number");
    if (*cooldown && !go_duration_parse(cooldown, &ours->cooldown_ms))
        refuse_annotation(reader, VOLCANO_COOLDOWN, "a time such as 600s");
}

/* A node's static CPU manager gives processors only to these containers. */
static void read_whole_cpus(const struct reader *reader)
{
    struct membership *ours = reader->ours;
    EACH_ITEM (container, field(reader->pod, "spec.containers")) {
        int64_t milli;
        if (quantity_read(field(container.value, "resources.requests.cpu"), CPU, &milli) && milli &&
            milli % MILLI == 0)
            ARENA_PUSH(reader->arena, ours->whole_cpus, ours->whole_cpu_count, milli / MILLI);
    }
}

static void read_numa_policy(const struct reader *reader)
{
    const char *name = object_annotation(reader->pod, VOLCANO_NUMA_POLICY);
    if (!numa_policy_read(name, &reader->ours->numa_policy))
        refuse_annotation(reader, VOLCANO_NUMA_POLICY,
                          "none, best-effort, restricted or single-numa-node");
}

bool numa_policy_read(const char *name, enum numa_policy *policy)
{
    static const char *const names[NUMA_POLICIES] = {"none", "best-effort", "restricted",
                                                     "single-numa-node"};
    for (*policy = NUMA_POLICIES - 1; *policy && !text_equal_nocase(name, names[*policy]);)
        --*policy;
    return !*name || text_equal_nocase(name, names[*policy]);
}

/* A template that has been seen to and gave no name needs no claim. */
static void read_device_claim(const struct reader *reader, const json_t *wanted)
{
    const char *name = field_string(wanted, "resourceClaimName");
    EACH_ITEM (made, field(reader->pod, "status.resourceClaimStatuses")) {
        if (!field_is(made.value, "name", field_string(wanted, "name")))
            continue;
        name = field_string(made.value, "resourceClaimName");
        if (!*name)
            return;
    }
    ARENA_PUSH(reader->arena, reader->ours->devices.items, reader->ours->devices.count,
               (struct claim_name){kept(reader->arena, name)});
}

static void refuse_the_unknown(const struct reader *reader)
{
    static const char *const shared_disks[] = {"awsElasticBlockStore", "gcePersistentDisk", "iscsi",
                                               "rbd"};
    static const char *const newer_fields[] = {"workloadRef", "schedulingGroup"};
    EACH_ITEM (volume, field(reader->pod, "spec.volumes"))
        EACH (kind, shared_disks, ARRAY_LEN(shared_disks))
            if (field(volume.value, *kind))
                reader->ours->flaw = arena_printf(
                    reader->arena, "its %s volume %s, unless that is a PersistentVolume", *kind,
                    field_string(volume.value, "name"));
    EACH (name, newer_fields, ARRAY_LEN(newer_fields))
        if (field(field(reader->pod, "spec"), *name))
            reader->ours->flaw = arena_printf(reader->arena, "spec.%s", *name);
}

static void read_standing(const struct reader *reader)
{
    const json_t *pod = reader->pod;
    struct membership *ours = reader->ours;
    ours->owner = owner_read(reader->arena, pod);
    ours->gated = json_array_size(field(pod, "spec.schedulingGates"));
    ours->never_preempts = field_is(pod, "spec.preemptionPolicy", "Never");
    ours->critical = field_integer(pod, "spec.priority", 0) >= SYSTEM_CRITICAL_PRIORITY;
    ours->frailty = field_is(pod, "status.qosClass", "BestEffort") +
                    !field_is(pod, "status.qosClass", "Guaranteed");
}

struct membership *membership_read(struct arena *arena, const json_t *pod, enum dialect dialect)
{
    struct membership *ours = ARENA_NEW(arena, struct membership);
    struct reader reader = {arena, pod, ours};
    *ours = (struct membership){GROUP_VIRTUAL, "", "", "", 1, ""};
    if (dialect == DIALECT_T9K)
        read_t9k(&reader);
    if (dialect == DIALECT_VOLCANO)
        read_volcano(&reader);
    /* Volcano's controller gives every pod without a group one of its own. */
    if (*object_label(pod, COSCHEDULING_GROUP) &&
        (!*ours->group || text_starts(ours->group, "podgroup-"))) {
        ours->kind = GROUP_COSCHEDULING;
        ours->group = kept(arena, object_label(pod, COSCHEDULING_GROUP));
    }
    read_standing(&reader);
    read_numa_policy(&reader);
    if (!ours->frailty)
        read_whole_cpus(&reader);
    EACH_ITEM (wanted, field(pod, "spec.resourceClaims"))
        read_device_claim(&reader, wanted.value);
    refuse_the_unknown(&reader);
    return ours;
}
