/* kinds.c - the table of kinds, and the steps that all of them take. */
#include "workloads/kinds/kinds.h"

#include "workloads/syntax/requests.h"

#include <ctype.h>

enum {
    LONGEST_NAME = 63, /* Of a host, a Service, or a label's value. */
};

const struct workload_kind workload_kinds[WORKLOAD_KINDS] = {
    {T9K_JOB_VERSION, "GenericJob", "genericjobs", generic_read, generic_wire, generic_equip},
    {T9K_JOB_VERSION, "PyTorchTrainingJob", "pytorchtrainingjobs", pytorch_read, pytorch_wire,
     t9k_equip_services, "python"},
    {T9K_JOB_VERSION, "TensorFlowTrainingJob", "tensorflowtrainingjobs", tensorflow_read,
     tensorflow_wire, t9k_equip_services, "tensorflow"},
    {T9K_JOB_VERSION, "XGBoostTrainingJob", "xgboosttrainingjobs", xgboost_read, xgboost_wire,
     t9k_equip_services, "xgboost"},
    {T9K_JOB_VERSION, "MPIJob", "mpijobs", mpi_read, mpi_wire, mpi_equip, "mpi-worker"},
    {T9K_JOB_VERSION, "ColossalAIJob", "colossalaijobs", colossal_read, colossal_wire,
     colossal_equip, "worker"},
    {T9K_JOB_VERSION, "DeepSpeedJob", "deepspeedjobs", deepspeed_read, deepspeed_wire,
     deepspeed_equip, "worker"},
    {T9K_JOB_VERSION, "BeamJob", "beamjobs", beam_read, beam_wire, beam_equip},
    {VOLCANO_JOB_VERSION, "Job", "jobs", volcano_read, volcano_wire, volcano_equip},
};

const struct workload_kind *workload_kind_of(const char *version, const char *name)
{
    EACH (kind, workload_kinds, WORKLOAD_KINDS)
        if (text_equal(kind->version, version) && text_equal(kind->name, name))
            return kind;
    return NULL;
}

bool workload_kind_is_volcano(const struct workload_kind *kind)
{
    return kind->read == volcano_read;
}

static bool is_host_name(const char *name)
{
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return size && size <= LONGEST_NAME && !name[size] && isalnum((unsigned char)*name) &&
           name[size - 1] != '-';
}

/* These are copied or read for every replica. */
static bool check_bulk(const json_t *tree, const char *path, struct error *err)
{
    static const struct {
        const char *key;
        size_t most_bytes;
    } bounds[] = {{"service.ports", 8 * KIB},
                  {"policies", 8 * KIB},
                  {"volumes", 16 * KIB},
                  {"successRules", 256 * KIB},
                  {"failureRules", 256 * KIB}};
    EACH (bound, bounds, ARRAY_LEN(bounds))
        if (tree_bytes(field(tree, bound->key)) > bound->most_bytes)
            return FAIL(err, "%s.%s must be at most %zu bytes", path, bound->key,
                        bound->most_bytes);
    return true;
}

static bool check_crews(const struct workload *workload, struct error *err)
{
    if (workload->size > MOST_REPLICAS)
        return FAIL(err, "spec has %zu replicas, and at most %d are allowed", workload->size,
                    MOST_REPLICAS);
    EACH (crew, workload->crews, workload->crew_count) {
        struct short_text name =
            replica_name(workload, (struct replica){crew, MAX(crew->size - 1, 0)});
        if (!check_bulk(crew->spec, crew->path, err))
            return false;
        if (!is_host_name(name.text))
            return FAIL(err,
                        "metadata.name and %s give the pod name %s, which must be at most %d "
                        "lower-case letters, digits and hyphens",
                        crew->path, name.text, LONGEST_NAME);
    }
    return true;
}

bool workload_read(const struct workload_kind *kind, const json_t *job, struct workload *workload,
                   struct error *err)
{
    *workload = (struct workload){.held = json_array(),
                                  kind,
                                  job,
                                  field(job, "spec"),
                                  field_string(job, "metadata.name"),
                                  text_or(field_string(job, "metadata.namespace"), "default"),
                                  field_string(job, "metadata.uid"),
                                  .restart_budget = NO_LIMIT};
    bool valid = (*workload->name || FAIL(err, "metadata.name is missing")) &&
                 check_bulk(workload->spec, "spec", err) && kind->read(workload, err) &&
                 check_crews(workload, err) &&
                 (workload_kind_is_volcano(kind) || t9k_read_common(workload, err));
    if (!valid) {
        workload->crew_count = 0;
        workload->size = 0;
    }
    return valid;
}

void workload_free(struct workload *workload)
{
    json_decref(workload->held);
    arena_free(&workload->memory);
}

const struct crew *workload_crew(const struct workload *workload, const char *name)
{
    EACH (crew, workload->crews, workload->crew_count)
        if (text_equal_nocase(crew->name, name))
            return crew;
    return NULL;
}

struct replica workload_replica(const struct workload *workload, size_t ordinal)
{
    INVARIANT(ordinal < workload->size);
    const struct crew *crew = workload->crews;
    while (ordinal >= crew->first + (size_t)crew->size)
        crew++;
    return (struct replica){crew, (int64_t)(ordinal - crew->first)};
}

size_t replica_ordinal(struct replica replica)
{
    return replica.crew->first + (size_t)replica.index;
}

struct short_text replica_name(const struct workload *workload, struct replica replica)
{
    struct short_text name;
    int size =
        snprintf(name.text, sizeof name.text, "%.253s-%.100s", workload->name, replica.crew->name);
    if (!replica.crew->unnumbered)
        snprintf(name.text + size, sizeof name.text - (size_t)size, "-%ld", replica.index);
    return name;
}

/* Volcano's pods share one Service, and T9k's have one each. */
struct short_text replica_host(const struct workload *workload, struct replica replica)
{
    struct short_text name = replica_name(workload, replica);
    struct short_text host = name;
    const json_t *spec = field(replica.crew->template, "spec");
    if (workload->host_of)
        snprintf(host.text, sizeof host.text, "%s", workload->host_of(workload->context, replica));
    else if (workload_kind_is_volcano(workload->kind))
        snprintf(host.text, sizeof host.text, "%.100s.%.100s",
                 text_or(field_string(spec, "hostname"), name.text),
                 text_or(field_string(spec, "subdomain"), workload->name));
    return host;
}

json_t *workload_container(const struct workload *workload, const json_t *pod)
{
    const json_t *containers = field(pod, "spec.containers");
    const char *name = workload->kind->container;
    json_t *named = name ? list_find_nocase(containers, "name", name) : NULL;
    return named ? named : json_array_get(containers, 0);
}

static void take_marks(json_t *object, const json_t *template, const char *path)
{
    json_t *marks = json_deep_copy(field(template, path));
    json_object_update_missing(map_at(object, path), marks);
    json_decref(marks);
}

/* The Job's own controller restarts its pods, so the template keeps its restartPolicy. */
static json_t *wrap_in_job(const struct workload *workload, struct replica replica, json_t *pod,
                           int64_t attempt)
{
    json_t *job = owned_object(workload, "batch/v1", "Job", replica.crew->name);
    take_marks(job, replica.crew->spec, "metadata.labels");
    take_marks(job, replica.crew->spec, "metadata.annotations");
    map_print(map_at(job, "metadata.annotations"), ATTEMPT_ANNOTATION, "%ld", attempt);
    map_copy(job, "spec", field(replica.crew->spec, "spec"));
    map_print(field(pod, "spec"), "restartPolicy", "%s",
              text_or(field_string(replica.crew->template, "spec.restartPolicy"), "Never"));
    json_object_set_new(map_at(job, "spec"), "template",
                        json_pack("{s:{s:O, s:O}, s:O}", "metadata", "labels",
                                  field(pod, "metadata.labels"), "annotations",
                                  field(pod, "metadata.annotations"), "spec", field(pod, "spec")));
    json_decref(pod);
    return job;
}

/* A run mode's command prevails over the framework's. A GenericJob's variables work in it too. */
static void wire(const struct workload *workload, struct replica replica, json_t *pod, bool resumed)
{
    bool substitutes = workload->kind->wire == generic_wire;
    if (!substitutes)
        workload->kind->wire(workload, replica, pod);
    if (resumed)
        t9k_resume(workload, replica, pod);
    if (workload->debugs)
        t9k_debug(workload, replica, pod);
    if (substitutes)
        workload->kind->wire(workload, replica, pod);
}

json_t *workload_pod(const struct workload *workload, struct replica replica,
                     struct pod_terms terms)
{
    struct short_text name = replica_name(workload, replica);
    json_t *pod = owned_object(workload, "v1", "Pod", name.text + strlen(workload->name) + 1);
    map_print(map_at(pod, "metadata.labels"), REPLICA_LABEL, "%s", name.text);
    map_print(map_at(pod, "metadata.annotations"), ATTEMPT_ANNOTATION, "%ld", terms.attempt);
    take_marks(pod, replica.crew->template, "metadata.labels");
    take_marks(pod, replica.crew->template, "metadata.annotations");
    map_copy(pod, "spec", field(replica.crew->template, "spec"));
    if (workload_kind_is_volcano(workload->kind))
        volcano_dress(workload, replica, pod, terms);
    else
        t9k_dress(workload, replica, pod);
    wire(workload, replica, pod, terms.resumed);
    return replica.crew->is_job ? wrap_in_job(workload, replica, pod, terms.attempt) : pod;
}

json_t *workload_accessories(const struct workload *workload)
{
    json_t *accessories = json_array();
    if (!workload_kind_is_volcano(workload->kind))
        t9k_equip_group(workload, accessories);
    workload->kind->equip(workload, accessories);
    return accessories;
}

struct amounts workload_gang_requests(struct arena *arena, const struct workload *workload,
                                      int64_t *size)
{
    struct amounts sum = {0};
    *size = 0;
    for (int round = 0; round < 2; round++)
        EACH (crew, workload->crews, workload->crew_count) {
            int64_t offered = round ? crew->size - crew->least : crew->least;
            int64_t count = crew->awaits ? 0 : MIN(offered, workload->least - *size);
            requests_add_pods(arena, &sum, crew->template, count);
            *size += count;
        }
    return sum;
}
