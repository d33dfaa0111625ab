/* expiry.c - a T9k queue's maxDuration. A pod that is too old is ended through its topmost owner,
 * which would otherwise only make another. */
#include "base/os/clock.h"
#include "base/os/log.h"
#include "kube/writes/writer.h"

#define REASON "MaxDurationExceeded"
#define T9K_JOBS "batch.tensorstack.dev/"

static const struct remedy {
    const char *version; /* How it begins. */
    const char *kind;    /* NULL: any but BeamJob. */
    const char *patch;
} remedies[] = {
    {"apps/", "Deployment", "{\"spec\": {\"replicas\": 0}}"},
    {"apps/", "StatefulSet", "{\"spec\": {\"replicas\": 0}}"},
    {"apps/", "ReplicaSet", "{\"spec\": {\"replicas\": 0}}"},
    {"batch/", "Job", "{\"spec\": {\"suspend\": true}}"},
    {T9K_JOBS, NULL, "{\"spec\": {\"runMode\": {\"pause\": {\"enabled\": true}}}}"},
};

static const struct remedy *remedy_for(const struct owner *owner)
{
    EACH (remedy, remedies, ARRAY_LEN(remedies))
        if (text_starts(owner->version, remedy->version) &&
            (remedy->kind ? text_equal(owner->kind, remedy->kind)
                          : !text_equal(owner->kind, "BeamJob")))
            return remedy;
    return NULL;
}

/* Users write owner references, so no part of one may lead to another path. */
static char *owner_path(struct arena *arena, const struct pod *pod, const struct owner *owner)
{
    const char *start = remedy_for(owner)->version;
    const char *version =
        arena_printf(arena, "%s%s", start, url_escape(arena, owner->version + strlen(start)));
    return api_path(arena, version, url_escape(arena, owner_plural(arena, owner)), pod->space->name,
                    url_escape(arena, owner->name));
}

static void tell(struct writer *writer, const struct pod *pod, json_t *reference,
                 struct arena *arena)
{
    const char *text = arena_printf(arena, "Pod %s/%s has passed the maxDuration of its queue",
                                    pod->space->name, pod->spec.name);
    const char *line = arena_printf(arena, "stop %s %s/%s: %s", field_string(reference, "kind"),
                                    pod->space->name, field_string(reference, "name"), text);
    (writer->terms.dry_run ? writer_print : log_line)("%s", line);
    writer_warn(writer, reference, REASON, text);
}

static void delete_pod(struct writer *writer, const struct pod *pod, struct arena *arena)
{
    writer_post(writer, (struct letter_terms){URGENCY_ACTION, "DELETE", pod_path(arena, pod, "")},
                delete_options(pod));
    tell(writer, pod, pod_reference(pod), arena);
}

/* The UID makes sure that it is the very object that the pod names. */
static void stop_owner(struct writer *writer, const struct pod *pod, const struct owner *owner,
                       struct arena *arena)
{
    json_t *patch = json_loads(remedy_for(owner)->patch, 0, NULL);
    json_object_set_new(patch, "metadata", json_pack("{s:s}", "uid", owner->uid));
    writer_post(
        writer,
        (struct letter_terms){URGENCY_ACTION, "PATCH", owner_path(arena, pod, owner), MERGE_PATCH},
        patch);
    tell(writer, pod,
         object_reference(owner->version, owner->kind, pod->space->name, owner->name, owner->uid),
         arena);
}

static void on_replica_set(void *context, uint64_t key, const struct reply *reply)
{
    struct writer *writer = context;
    const struct pod *pod = pod_find(writer->cluster, key);
    json_t *object = pod && !reply->problem ? reply_decode(reply) : NULL;
    struct arena passing = {0};
    struct owner above = owner_read(&passing, object);
    if (object && remedy_for(&pod->spec.ours->owner))
        stop_owner(writer, pod, remedy_for(&above) ? &above : &pod->spec.ours->owner, &passing);
    json_decref(object);
    arena_free(&passing);
}

/* A pod that is still there when its turn comes again has an owner that does not mind, or none. */
static void expire(struct writer *writer, struct pod *pod, struct map *stopped, struct arena *arena)
{
    const struct owner *owner = &pod->spec.ours->owner;
    uint64_t key = digest_text(0, owner->uid);
    bool again = pod->expired_ms;
    pod->expired_ms = writer->cluster->now_ms;
    if (again || !remedy_for(owner))
        delete_pod(writer, pod, arena);
    if (!remedy_for(owner) || map_get(stopped, key))
        return;
    map_put(stopped, key, pod);
    if (text_equal(owner->kind, "ReplicaSet") && !writer->terms.dry_run)
        writer_post(writer,
                    (struct letter_terms){URGENCY_ACTION, NULL, owner_path(arena, pod, owner),
                                          .answered = on_replica_set, .context = writer,
                                          .subject = pod->key},
                    NULL);
    else
        stop_owner(writer, pod, owner, arena);
}

static int64_t expiry_ms(const struct writer *writer, const struct pod *pod)
{
    const struct membership *ours = pod->spec.ours;
    const struct pod_queue *queue =
        pod->node ? pod_queue_of(writer->cluster, pod) : pod->group->queue;
    if (!queue || !queue->max_age_ms || pod->state == POD_ENDED || pod->deletion_ms ||
        ours->critical || text_equal(ours->owner.kind, "DaemonSet") ||
        (pod->expired_ms && writer->terms.dry_run))
        return NEVER_MS;
    return pod->expired_ms ? pod->expired_ms + MINUTE_MS : pod->spec.created_ms + queue->max_age_ms;
}

void ages_enforce(struct writer *writer)
{
    struct cluster *cluster = writer->cluster;
    int64_t began_ms = clock_steady_ms();
    struct arena passing = {0};
    struct map stopped = {0};
    if (!sweep_begin(&writer->of_ages, cluster))
        return;
    bool limited = false;
    EACH (queue, cluster->queues.items, cluster->queues.count)
        limited |= (*queue)->max_age_ms > 0;
    INTERN_EACH (group, group, cluster->groups) {
        for (struct pod *pod = limited ? group->pods : NULL; pod; pod = pod->group_next) {
            if (expiry_ms(writer, pod) <= cluster->now_ms)
                expire(writer, pod, &stopped, &passing);
            sweep_await(&writer->of_ages, cluster, expiry_ms(writer, pod));
        }
    }
    map_free(&stopped);
    arena_free(&passing);
    sweep_end(&writer->of_ages, began_ms);
}
