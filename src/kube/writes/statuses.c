/* statuses.c - the status of queues and groups. It is written only when it differs from what the
 * object shows, and the same is not written twice in a row for a while, so that Sluice gets into no
 * fight with a controller that counts otherwise. */
#include "base/os/clock.h"
#include "kube/writes/census.h"
#include "kube/writes/writer.h"
#include "workloads/syntax/times.h"

#define TRUCE_MS (30 * SECOND_MS)

struct reporter {
    struct writer *writer;
    struct census census;
};

/* A count of 0 may be left out. */
static bool shows(const json_t *shown, json_t *wanted)
{
    if (json_is_integer(wanted))
        return json_number_value(shown) == json_number_value(wanted);
    if (!json_is_object(wanted) && !json_is_array(wanted))
        return json_is_null(wanted) ? !shown || json_is_null(shown) : json_equal(shown, wanted);
    bool same = json_array_size(shown) == json_array_size(wanted);
    EACH_ITEM (item, wanted)
        same = same && shows(json_array_get(shown, item.next - 1), item.value);
    EACH_ENTRY (entry, wanted)
        same = same && shows(json_object_get(shown, entry.key), entry.value);
    return same;
}

static void date_conditions(json_t *conditions, const json_t *shown, int64_t now_ms)
{
    struct timestamp now = timestamp_of(now_ms);
    EACH_ITEM (condition, conditions) {
        const char *since = "";
        EACH_ITEM (earlier, shown)
            if (field_is(earlier.value, "type", field_string(condition.value, "type")) &&
                field_is(earlier.value, "status", field_string(condition.value, "status")))
                since = field_string(earlier.value, "lastTransitionTime");
        json_object_set_new(condition.value, "lastTransitionTime",
                            json_string(text_or(since, now.text)));
    }
}

/* Takes over the status. Volcano's PodGroup has no subresource for it. */
static void report(struct reporter *reporter, struct record *record, json_t *status)
{
    struct writer *writer = reporter->writer;
    struct arena *arena = &reporter->census.memory;
    const json_t *shown = field(record->object, "status");
    int64_t now_ms = writer->cluster->now_ms;
    uint64_t digest =
        digest_tree(digest_text(0, field_string(record->object, "metadata.uid")), status);
    bool in_truce = digest == record->written && now_ms < record->written_ms + TRUCE_MS;
    bool stands = shown && shows(shown, status);
    if (in_truce && !stands)
        writer->of_statuses.due_ms = MIN(writer->of_statuses.due_ms, clock_steady_ms() + TRUCE_MS);
    if (in_truce || stands) {
        json_decref(status);
        return;
    }
    record->written = digest;
    record->written_ms = now_ms;
    date_conditions(field(status, "conditions"), field(shown, "conditions"), now_ms);
    const char *path = arena_printf(arena, "%s%s", record_path(arena, record),
                                    record->kind == KIND_VOLCANO_GROUP ? "" : "/status");
    writer_post(writer, (struct letter_terms){URGENCY_STATUS, "PATCH", path, MERGE_PATCH},
                json_pack("{s:o}", "status", status));
}

/* A merge patch keeps what it does not name. */
static json_t *allocated_json(const struct record *record, struct amounts allocated)
{
    json_t *map = json_pack("{s:s, s:s}", CPU, "0", "memory", "0");
    EACH_ENTRY (earlier, field(record->object, "status.allocated"))
        if (!json_object_get(map, earlier.key))
            json_object_set_new(map, earlier.key, json_null());
    json_object_update_new(map, amounts_to_json(allocated));
    return map;
}

static json_t *phases_json(const int64_t *pods)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:I}", "pending", (json_int_t)pods[PHASE_PENDING],
                     "running", (json_int_t)pods[PHASE_RUNNING], "succeeded",
                     (json_int_t)pods[PHASE_SUCCEEDED], "failed", (json_int_t)pods[PHASE_FAILED],
                     "unknown", (json_int_t)pods[PHASE_UNKNOWN]);
}

static json_t *condition(const char *type, bool holds, const char *reason, const char *message)
{
    struct arena passing = {0};
    const char *text = text_to_utf8(&passing, text_or(message, ""));
    json_t *made =
        json_pack("{s:s, s:s, s:s, s:s*}", "type", type, "status", holds ? "True" : "False",
                  "reason", reason, "message", text_or(text, NULL));
    arena_free(&passing);
    return made;
}

static json_t *t9k_queue_status(const struct pod_queue *queue, const struct queue_census *counted)
{
    bool pressed = false;
    EACH (cap, queue->caps.items, queue->caps.count)
        pressed |= (double)amounts_get(counted->allocated, cap->name) > 0.9 * (double)cap->quantity;
    return json_pack(
        "{s:o, s:{s:I}, s:o, s:[o, o]}", "allocated",
        allocated_json(queue->record, counted->allocated), "podGroups", "total",
        (json_int_t)counted->group_count, "pods", phases_json(counted->pods), "conditions",
        condition("QueueClosed", queue->closed, queue->closed ? "QueueClosed" : "QueueOpen", NULL),
        condition("ResourcePressure", pressed,
                  pressed ? "QueueHasResourcePressure" : "QueueHasNoResourcePressure", NULL));
}

/* Whoever closes a queue sets its state. */
static json_t *volcano_queue_status(const struct pod_queue *queue,
                                    const struct queue_census *counted)
{
    const int64_t *groups = counted->groups;
    return json_pack(
        "{s:s*, s:o, s:I, s:I, s:I, s:I, s:I}", "state",
        field(queue->record->object, "status.state") ? NULL : "Open", "allocated",
        allocated_json(queue->record, counted->allocated), "pending",
        (json_int_t)groups[GROUP_PENDING], "inqueue", (json_int_t)groups[GROUP_INQUEUE], "running",
        (json_int_t)groups[GROUP_RUNNING], "unknown", (json_int_t)groups[GROUP_UNKNOWN],
        "completed", (json_int_t)groups[GROUP_COMPLETED]);
}

static bool is_scheduled(const struct group_census *counted)
{
    return counted->phase == GROUP_RUNNING || counted->phase == GROUP_COMPLETED;
}

/* Why it has too few pods, or NULL. */
static const char *shortfall(struct arena *arena, const struct group_census *counted)
{
    const struct quorum *role = group_short_role(counted->group);
    if (counted->members < counted->group->said.min_member)
        return arena_printf(arena, "It has %ld of the %ld pods that it needs", counted->members,
                            counted->group->said.min_member);
    return role ? arena_printf(arena, "It has fewer than %ld pods of role %s", role->least,
                               role->role)
                : NULL;
}

/* Without the amounts, which change too often and which its pods have. */
static struct obstacle hindrance(struct reporter *reporter, const struct group_census *counted)
{
    const struct pod *pod = counted->waiter;
    if (counted->group->obstacle.reason)
        return counted->group->obstacle;
    if (!pod)
        return (struct obstacle){0};
    if (pod->obstacle.text)
        return pod->obstacle;
    return (struct obstacle){
        "NotEnoughResources",
        arena_printf(&reporter->census.memory,
                     "Its pods lack room or quota; the condition of %s says how much",
                     pod->spec.name)};
}

static json_t *t9k_group_status(struct reporter *reporter, const struct group_census *counted)
{
    const char *lack = shortfall(&reporter->census.memory, counted);
    struct obstacle why = is_scheduled(counted) ? (struct obstacle){"PodGroupScheduled"}
                                                : hindrance(reporter, counted);
    json_t *status = phases_json(counted->pods);
    json_object_set_new(status, "allocated",
                        allocated_json(counted->group->record, counted->allocated));
    json_object_set_new(
        status, "conditions",
        json_pack("[o, o]",
                  condition("SufficientGroupMember", !lack,
                            lack ? "InsufficientMemberPods" : "SufficientMemberPods", lack),
                  condition("GroupScheduled", is_scheduled(counted),
                            text_or(why.reason, lack ? NOT_ENOUGH_MEMBERS : "Binding"), why.text)));
    return status;
}

static json_t *volcano_condition(struct reporter *reporter, const struct group_census *counted)
{
    const char *lack = shortfall(&reporter->census.memory, counted);
    const char *text = counted->refusal ? counted->refusal : hindrance(reporter, counted).text;
    if (is_scheduled(counted))
        return condition("Scheduled", true, "tasks in gang are ready to be scheduled", NULL);
    if (lack && !counted->refusal)
        return condition("Unschedulable", true,
                         counted->members < counted->group->said.min_member ? "NotEnoughTasks"
                                                                            : "NotEnoughPodsOfTask",
                         lack);
    return text ? condition("Unschedulable", true, "NotEnoughResources", text) : NULL;
}

static json_t *counts_with_phase(const struct group_census *counted, const char *phase)
{
    return json_pack("{s:s, s:I, s:I, s:I}", "phase", phase, "running",
                     (json_int_t)counted->pods[PHASE_RUNNING], "succeeded",
                     (json_int_t)counted->pods[PHASE_SUCCEEDED], "failed",
                     (json_int_t)counted->pods[PHASE_FAILED]);
}

static json_t *volcano_group_status(struct reporter *reporter, const struct group_census *counted)
{
    json_t *status = counts_with_phase(counted, group_phase_names[counted->phase]);
    json_object_set_new(status, "conditions",
                        json_pack("[o*]", volcano_condition(reporter, counted)));
    return status;
}

static json_t *coscheduling_status(struct reporter *reporter, const struct group_census *counted)
{
    const int64_t *pods = counted->pods;
    int64_t least = MAX(counted->group->said.min_member, 1);
    if (pods[PHASE_SUCCEEDED] >= least)
        return counts_with_phase(counted, "Finished");
    if (pods[PHASE_FAILED] && is_scheduled(counted))
        return counts_with_phase(counted, "Failed");
    if (pods[PHASE_RUNNING] + pods[PHASE_SUCCEEDED] >= least)
        return counts_with_phase(counted, "Running");
    return counts_with_phase(counted, counted->members >= least ? "Scheduling" : "Pending");
}

static void report_group(struct reporter *reporter, const struct group_census *counted)
{
    static json_t *(*const writers[GROUP_KINDS])(struct reporter *, const struct group_census *) = {
        [GROUP_T9K] = t9k_group_status,
        [GROUP_VOLCANO] = volcano_group_status,
        [GROUP_COSCHEDULING] = coscheduling_status,
    };
    const struct group *group = counted->group;
    if (group->pods || (group->kind != GROUP_COSCHEDULING &&
                        cluster_serves(reporter->writer->cluster, group->said.dialect)))
        report(reporter, group->record, writers[group->kind](reporter, counted));
}

void statuses_write(struct writer *writer)
{
    struct cluster *cluster = writer->cluster;
    int64_t began_ms = clock_steady_ms();
    if (!sweep_begin(&writer->of_statuses, cluster) || writer->terms.dry_run)
        return;
    struct reporter reporter = {writer, census_of(cluster)};
    EACH (counted, reporter.census.groups, reporter.census.group_count)
        report_group(&reporter, counted);
    EACH (each, cluster->queues.items, cluster->queues.count) {
        const struct pod_queue *queue = *each;
        if (queue->record && cluster_serves(cluster, queue->dialect))
            report(&reporter, queue->record,
                   (queue->dialect == DIALECT_T9K ? t9k_queue_status : volcano_queue_status)(
                       queue, census_of_queue(&reporter.census, queue)));
    }
    sweep_await(&writer->of_statuses, cluster, reporter.census.due_ms);
    census_free(&reporter.census);
    sweep_end(&writer->of_statuses, began_ms);
}
