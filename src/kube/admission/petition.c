#include "kube/admission/petition.h"

#include "base/units.h"
#include "kube/state/records.h"
#include "workloads/syntax/names.h"
#include "workloads/syntax/trees.h"
#include "workloads/workload.h"

struct reader {
    struct petition *petition;
    struct strings scheduler_names;
};

/* Returns its terms, or NULL if it has no queue of ours. */
static const struct membership *add_specimen(const struct reader *reader, const json_t *template)
{
    struct petition *petition = reader->petition;
    enum dialect dialect = pod_dialect(template, reader->scheduler_names);
    if (dialect != DIALECT_T9K && dialect != DIALECT_VOLCANO)
        return NULL;
    json_t *pod = json_deep_copy(template);
    requests_follow_limits(pod);
    struct specimen specimen = {membership_read(&petition->memory, pod, dialect),
                                digest_tree(0, field(pod, "spec.resources"))};
    EACH_ITEM (container, field(pod, "spec.containers"))
        specimen.size = digest_tree(specimen.size, field(container.value, "resources"));
    json_decref(pod);
    ARENA_PUSH(&petition->memory, petition->specimens, petition->specimen_count, specimen);
    bool grouped = specimen.terms->kind == GROUP_T9K || specimen.terms->kind == GROUP_VOLCANO;
    petition->dialect = dialect;
    petition->group = grouped ? specimen.terms->group : "";
    petition->queue = grouped ? "" : text_or(specimen.terms->queue, DEFAULT_QUEUE);
    return specimen.terms;
}

static void add_pods(const struct reader *reader, const json_t *template, int64_t count)
{
    struct petition *petition = reader->petition;
    const struct membership *terms = add_specimen(reader, template);
    if (!terms)
        return;
    petition->pod_count = MAX(count, 0);
    requests_add_pods(&petition->memory, &petition->needs, template,
                      petition->dialect == DIALECT_T9K
                          ? petition->pod_count
                          : MIN(petition->pod_count, MAX(terms->min_member, 1)));
}

static void read_pod(const struct reader *reader, const json_t *pod)
{
    add_pods(reader, pod, 1);
}

static void read_replicated(const struct reader *reader, const json_t *object)
{
    add_pods(reader, field(object, "spec.template"), field_integer(object, "spec.replicas", 1));
}

static void read_batch_job(const struct reader *reader, const json_t *job)
{
    int64_t count = field_integer(job, "spec.parallelism", 1);
    add_pods(reader, field(job, "spec.template"),
             MIN(count, field_integer(job, "spec.completions", count)));
}

static void read_batch_cron(const struct reader *reader, const json_t *cron)
{
    reader->petition->later = true;
    reader->petition->kinds[1].kind = "Job";
    read_batch_job(reader, field(cron, "spec.jobTemplate"));
}

static void read_group(const struct reader *reader, const json_t *group, bool of_t9k)
{
    struct petition *petition = reader->petition;
    if (!strings_contain(reader->scheduler_names, of_t9k ? T9K_SCHEDULER : VOLCANO_SCHEDULER))
        return;
    petition->dialect = of_t9k ? DIALECT_T9K : DIALECT_VOLCANO;
    petition->queue = text_or(field_string(group, "spec.queue"), DEFAULT_QUEUE);
    petition->pod_count = field_integer(group, "spec.minMember", 1);
    amounts_read(&petition->memory, field(group, "spec.minResources"), &petition->needs,
                 &(struct error){""});
}

static void add_crews(const struct reader *reader, const struct workload *workload)
{
    struct petition *petition = reader->petition;
    bool by_gang = workload->elastic || workload_kind_is_volcano(workload->kind);
    EACH (crew, workload->crews, workload->crew_count) {
        if (!crew->size)
            continue;
        json_t *made = workload_pod(workload, (struct replica){crew, 0}, (struct pod_terms){0});
        if (add_specimen(reader, crew->is_job ? field(made, "spec.template") : made) && !by_gang)
            requests_add_pods(&petition->memory, &petition->needs, crew->template, crew->size);
        json_decref(made);
    }
    if (by_gang)
        petition->needs = workload_gang_requests(&petition->memory, workload, &(int64_t){0});
    petition->pod_count = (int64_t)workload->size;
    if (workload->queue) {
        petition->queue = arena_string(&petition->memory, workload->queue);
        petition->group = "";
    }
}

/* An invalid job has no pods to tell by. */
static enum dialect stated_dialect(const struct reader *reader, const struct workload *workload)
{
    const char *name = text_or(field_string(workload->spec, "schedulerName"), VOLCANO_SCHEDULER);
    if (workload_kind_is_volcano(workload->kind))
        return strings_contain(reader->scheduler_names, name) ? DIALECT_VOLCANO : DIALECT_FOREIGN;
    return field(workload->spec, "scheduler.t9kScheduler") &&
                   strings_contain(reader->scheduler_names, T9K_SCHEDULER)
               ? DIALECT_T9K
               : DIALECT_FOREIGN;
}

static void read_job(const struct reader *reader, const struct workload_kind *kind,
                     const json_t *job)
{
    struct workload workload;
    struct error err;
    if (workload_read(kind, job, &workload, &err)) {
        add_crews(reader, &workload);
    } else {
        reader->petition->flaw = arena_string(&reader->petition->memory, err.text);
        reader->petition->dialect = stated_dialect(reader, &workload);
    }
    workload_free(&workload);
}

/* Its jobs are named after the minute for which they are due, which has eight digits. */
static void read_volcano_cron(const struct reader *reader, const json_t *cron)
{
    json_t *job = json_object();
    map_print(map_at(job, "metadata"), "name", "%s-00000000", field_string(cron, "metadata.name"));
    map_copy(job, "spec", field(cron, "spec.jobTemplate.spec"));
    reader->petition->later = true;
    read_job(reader, workload_kind_of(VOLCANO_JOB_VERSION, "Job"), job);
    json_decref(job);
}

static const struct {
    const char *version;
    const char *kind;
    void (*read)(const struct reader *reader, const json_t *object);
} readers[] = {
    {"v1", "Pod", read_pod},
    {"apps/v1", "Deployment", read_replicated},
    {"apps/v1", "StatefulSet", read_replicated},
    {"batch/v1", "Job", read_batch_job},
    {"batch/v1", "CronJob", read_batch_cron},
    {VOLCANO_JOB_VERSION, "CronJob", read_volcano_cron},
};

struct petition petition_read(const json_t *object, struct strings scheduler_names)
{
    const char *version = field_string(object, "apiVersion");
    const char *kind = field_string(object, "kind");
    struct petition petition = {
        .queue = "", .group = "", .kinds = {{version, kind}, {version, kind}}};
    struct reader reader = {&petition, scheduler_names};
    bool of_t9k = text_equal(version, kinds[KIND_T9K_GROUP].version);
    if (workload_kind_of(version, kind))
        read_job(&reader, workload_kind_of(version, kind), object);
    if (text_equal(kind, "PodGroup") &&
        (of_t9k || text_equal(version, kinds[KIND_VOLCANO_GROUP].version)))
        read_group(&reader, object, of_t9k);
    EACH (row, readers, ARRAY_LEN(readers))
        if (text_equal(row->version, version) && text_equal(row->kind, kind))
            row->read(&reader, object);
    return petition;
}

bool object_is_derived(const json_t *object)
{
    bool controlled = false;
    EACH_ITEM (owner, field(object, "metadata.ownerReferences"))
        controlled |= field_flag(owner.value, "controller", false);
    return controlled && (field_is(object, "kind", "Pod") || field_is(object, "kind", "PodGroup") ||
                          field_is(object, "kind", "Job"));
}
