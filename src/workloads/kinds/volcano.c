/* volcano.c - Volcano's Job: tasks, what they depend on, and its PodGroup and volumes. */
#include "workloads/kinds/kinds.h"
#include "workloads/life/reflexes.h"

enum {
    USUAL_MOST_RETRIES = 3,
};

static bool read_task(struct workload *workload, const json_t *task, size_t place,
                      struct error *err)
{
    struct arena *arena = &workload->memory;
    const char *path = arena_printf(arena, "spec.tasks[%zu]", place);
    const char *name =
        text_or(field_string(task, "name"), arena_printf(arena, "default%zu", place));
    struct crew *crew = crew_read(workload, name, task, path, err);
    if (!crew)
        return false;
    crew->cleanup = CLEANUP_UNFINISHED;
    crew->awaits_any = field_is(task, "dependsOn.iteration", "any");
    if (field(task, "partitionPolicy.networkTopology"))
        workload_remark(workload, "%s.partitionPolicy.networkTopology has no effect", path);
    return spec_number(task, path, "minAvailable", (struct number_terms){crew->size, 0, crew->size},
                       &crew->least, err) &&
           spec_number(task, path, "maxRetry",
                       (struct number_terms){USUAL_MOST_RETRIES, -1, INT32_MAX},
                       &crew->restart_limit, err) &&
           reflexes_check(task, path, err);
}

static bool read_dependencies(struct workload *workload, struct error *err)
{
    EACH (crew, workload->crews, workload->crew_count)
        EACH_ITEM (name, field(crew->spec, "dependsOn.name")) {
            const struct crew *other = workload_crew(workload, node_text(name.value));
            if (!other)
                return FAIL(err, "%s.dependsOn.name has \"%s\", which is no task", crew->path,
                            node_text(name.value));
            crew->awaits |= crew_bit(workload, other);
        }
    uint64_t started = 0;
    for (size_t round = 0; round < workload->crew_count; round++)
        EACH (crew, workload->crews, workload->crew_count)
            started |= crew->awaits & ~started ? 0 : crew_bit(workload, crew);
    EACH (crew, workload->crews, workload->crew_count)
        if (!(started & crew_bit(workload, crew)))
            return FAIL(err, "%s.dependsOn leads into a circle", crew->path);
    return true;
}

static bool check_volumes(const struct workload *workload, struct error *err)
{
    EACH_ITEM (volume, field(workload->spec, "volumes"))
        if (!*field_string(volume.value, "mountPath") ||
            (!*field_string(volume.value, "volumeClaimName") &&
             !field(volume.value, "volumeClaim")))
            return FAIL(err,
                        "spec.volumes[%zu] needs a mountPath, and either volumeClaimName or "
                        "volumeClaim",
                        volume.next - 1);
    return true;
}

bool volcano_read(struct workload *workload, struct error *err)
{
    const json_t *spec = workload->spec;
    int64_t of_tasks = 0;
    int64_t number;
    workload->queue = text_or(field_string(spec, "queue"), DEFAULT_QUEUE);
    EACH_ITEM (task, field(spec, "tasks"))
        if (!read_task(workload, task.value, task.next - 1, err))
            return false;
    EACH (crew, workload->crews, workload->crew_count)
        of_tasks += crew->least;
    bool valid =
        (workload->crew_count || FAIL(err, "spec.tasks must list a task")) &&
        spec_number(spec, "spec", "minAvailable",
                    (struct number_terms){0, 0, (int64_t)workload->size}, &workload->least, err) &&
        spec_number(spec, "spec", "maxRetry", (struct number_terms){0, 0, INT32_MAX},
                    &workload->restart_budget, err) &&
        spec_number(spec, "spec", "minSuccess", (struct number_terms){1, 1, INT32_MAX}, &number,
                    err) &&
        spec_number(spec, "spec", "ttlSecondsAfterFinished", (struct number_terms){0, 0, INT32_MAX},
                    &number, err) &&
        reflexes_check(spec, "spec", err) && read_dependencies(workload, err) &&
        check_volumes(workload, err) && volcano_read_plugins(workload, err);
    workload->least = workload->least ? workload->least : of_tasks;
    workload->restart_budget =
        workload->restart_budget ? workload->restart_budget : USUAL_MOST_RETRIES;
    return valid;
}

static struct short_text claim_suffix(const struct workload *workload, size_t place)
{
    char purpose[32];
    snprintf(purpose, sizeof purpose, "pvc-%zu", place);
    return unique_suffix(workload, purpose);
}

static void mount_volumes(const struct workload *workload, json_t *pod)
{
    struct arena passing = {0};
    EACH_ITEM (volume, field(workload->spec, "volumes")) {
        const char *name = arena_printf(&passing, "job-volume-%zu", volume.next - 1);
        const char *made = arena_printf(&passing, "%s-%s", workload->name,
                                        claim_suffix(workload, volume.next - 1).text);
        pod_add_volume(
            pod, json_pack("{s:s, s:{s:s}}", "name", name, "persistentVolumeClaim", "claimName",
                           text_or(field_string(volume.value, "volumeClaimName"), made)));
        pod_mount(pod, name, field_string(volume.value, "mountPath"), NULL);
    }
    arena_free(&passing);
}

static void offer_text(json_t *map, const char *key, const char *text)
{
    if (*text && !json_object_get(map, key))
        map_print(map, key, "%s", text);
}

static void mark(const struct workload *workload, struct replica replica, json_t *marks)
{
    static const char *const inherited[] = {VOLCANO_PREEMPTABLE, VOLCANO_COOLDOWN};
    map_print(marks, VOLCANO_JOB_NAME, "%s", workload->name);
    map_print(marks, VOLCANO_TASK, "%s", replica.crew->name);
    map_print(marks, "volcano.sh/task-index", "%ld", replica.index);
    map_print(marks, "volcano.sh/queue-name", "%s", workload->queue);
    EACH (key, inherited, ARRAY_LEN(inherited))
        offer_text(marks, *key, object_mark(workload->job, *key));
}

void volcano_dress(const struct workload *workload, struct replica replica, json_t *pod,
                   struct pod_terms terms)
{
    json_t *annotations = field(pod, "metadata.annotations");
    json_t *labels = field(pod, "metadata.labels");
    int64_t partition = field_integer(replica.crew->spec, "partitionPolicy.partitionSize", 0);
    mark(workload, replica, annotations);
    mark(workload, replica, labels);
    map_print(labels, VOLCANO_JOB_SPACE, "%s", workload->space);
    if (partition > 0)
        map_print(labels, "volcano.sh/partition-id", "%ld", replica.index / partition);
    map_print(annotations, KUBE_GROUP, "%s-%s", workload->name, workload->uid);
    map_print(annotations, "volcano.sh/job-version", "%ld", terms.version);
    offer_text(annotations, VOLCANO_NUMA_POLICY,
               field_string(replica.crew->spec, "topologyPolicy"));
    offer_text(field(pod, "spec"), "schedulerName",
               text_or(field_string(workload->spec, "schedulerName"), VOLCANO_SCHEDULER));
    offer_text(field(pod, "spec"), "priorityClassName",
               field_string(workload->spec, "priorityClassName"));
    mount_volumes(workload, pod);
}

static json_t *group_spec(const struct workload *workload)
{
    struct arena passing = {0};
    int64_t size;
    struct amounts resources = workload_gang_requests(&passing, workload, &size);
    json_t *minima = json_object();
    EACH (crew, workload->crews, workload->crew_count)
        json_object_set_new(minima, crew->name, json_integer(crew->awaits ? 0 : crew->least));
    json_t *spec =
        json_pack("{s:I, s:o, s:o, s:s}", "minMember", (json_int_t)size, "minTaskMember", minima,
                  "minResources", amounts_to_json(resources), "queue", workload->queue);
    map_copy(spec, "priorityClassName", field(workload->spec, "priorityClassName"));
    map_copy(spec, "networkTopology", field(workload->spec, "networkTopology"));
    arena_free(&passing);
    return spec;
}

/* The scheduler reads waiting times and task topology from the group. */
static void pass_on(const struct workload *workload, json_t *group, const char *path)
{
    EACH_ENTRY (entry, field(workload->job, path))
        if (!text_starts(entry.key, "batch.sluice/") && !text_starts(entry.key, "kubectl."))
            map_copy(map_at(group, path), entry.key, entry.value);
}

void volcano_equip(const struct workload *workload, json_t *accessories)
{
    json_t *group = owned_object(workload, VOLCANO_VERSION, "PodGroup", workload->uid);
    pass_on(workload, group, "metadata.labels");
    pass_on(workload, group, "metadata.annotations");
    json_object_set_new(group, "spec", group_spec(workload));
    json_array_append_new(accessories, group);
    EACH_ITEM (volume, field(workload->spec, "volumes")) {
        /* Volcano's controller writes the name of the claim that it made beside its terms. */
        if (*field_string(volume.value, "volumeClaimName"))
            continue;
        json_t *claim = owned_object(workload, "v1", "PersistentVolumeClaim",
                                     claim_suffix(workload, volume.next - 1).text);
        map_copy(claim, "spec", field(volume.value, "volumeClaim"));
        json_array_append_new(accessories, claim);
    }
    volcano_equip_plugins(workload, accessories);
}
