#include "testing.h"
#include "workloads/rehearsal.h"
#include "workloads/syntax/trees.h"

#define WORKER "replicaSpecs: [{type: w, " TEMPLATE "}]"
#define RUNNING(word)                                                                              \
    "replicaSpecs: [{type: w, template: {spec: {containers: [{args: ['" word "']}]}}}]"
#define TASK "tasks: [{name: a, " TEMPLATE "}]"

static void a_flaw_is_named_by_its_field(void **state)
{
    static const char *const cases[][3] = {
        {"GenericJob", "", "spec.replicaSpecs must list"},
        {"GenericJob", "replicaSpecs: [{type: w}]",
         "spec.replicaSpecs[0].template.spec.containers must"},
        {"GenericJob", "replicaSpecs: [{type: w, replicas: 1.5}]",
         "spec.replicaSpecs[0].replicas must"},
        {"GenericJob", "replicaSpecs: [{type: w, replicas: 4097}]",
         "spec.replicaSpecs[0].replicas must"},
        {"GenericJob", "replicaSpecs: [{type: w, replicas: 0, " TEMPLATE "}]",
         "spec must have at least one"},
        {"GenericJob", "replicaSpecs: [{type: a_b, " TEMPLATE "}]",
         "metadata.name and spec.replicaSpecs[0]"},
        {"GenericJob", "replicaSpecs: [{type: w, " TEMPLATE "}, {type: W}]",
         "spec.replicaSpecs[1] repeats"},
        {"GenericJob", "successRules: [{x: [0]}], " WORKER,
         "spec.successRules[0] names the type \"x\""},
        {"GenericJob", "failureRules: [{w: [1]}], " WORKER,
         "spec.failureRules[0].w must list indexes below 1"},
        {"GenericJob", "failureRules: [{w: [0.5]}], " WORKER, "spec.failureRules[0].w must list"},
        {"GenericJob", "failureRules: [{w: 0}], " WORKER, "spec.failureRules[0].w must list"},
        {"GenericJob", "failureRules: [{}], " WORKER, "spec.failureRules[0] must name a replica"},
        {"GenericJob", "cleanUpPolicy: Some, " WORKER, "spec.cleanUpPolicy must be one of"},
        {"GenericJob", "scheduler: {t9kScheduler: {priority: 101}}, " WORKER,
         "spec.scheduler.t9kScheduler.priority"},
        {"GenericJob", RUNNING("$(service.w[0].host)"),
         "spec.replicaSpecs[0].template uses $(service.w[0].host)"},
        {"GenericJob", RUNNING("$(replicas[x])"),
         "spec.replicaSpecs[0].template uses $(replicas[x])"},
        {"PyTorchTrainingJob", "elastic: {enabled: true}, " WORKER, "spec.elastic needs"},
        {"PyTorchTrainingJob",
         "elastic: {enabled: true, maxReplicas: 2, expectedReplicas: 3}, " WORKER,
         "spec.elastic.expectedReplicas"},
        {"PyTorchTrainingJob", "torchrunConfig: {procPerNode: many}, " WORKER,
         "spec.torchrunConfig.procPerNode"},
        {"TensorFlowTrainingJob", WORKER, "spec.replicaSpecs[0].type must be one of chief"},
        {"XGBoostTrainingJob", "replicaSpecs: [{type: master, " TEMPLATE "}]",
         "spec.replicaSpecs[0].template.spec.containers needs a container named xgboost"},
        {"MPIJob", "worker: {template: {spec: {containers: [{name: mpi-worker}]}}}",
         "spec.worker.cmd"},
        {"DeepSpeedJob", "config: {run: {python: [a], exec: [b]}}, worker: {" TEMPLATE "}",
         "spec.config.run must"},
        {"BeamJob", "", "spec.flinkClusterTemplate.spec.image.name"},
        {"Job", "minAvailable: 2, " TASK, "spec.minAvailable must be a whole number from 0 to 1"},
        {"Job", "plugins: {ray: []}, " TASK, "spec.plugins.ray is not supported"},
        {"Job", "plugins: {mpi: ['--master=a']}, " TASK,
         "spec.plugins.mpi needs a task named worker"},
        {"Job", "policies: [{event: PodFailed, action: Pray}], " TASK, "spec.policies[0].action"},
        {"Job", "policies: [{event: PodPending, action: AbortJob}], " TASK,
         "spec.policies[0].timeout"},
        {"Job", "volumes: [{mountPath: /a}], " TASK, "spec.volumes[0] needs"},
        {"Job", "tasks: [{name: a, dependsOn: {name: [a]}, " TEMPLATE "}]",
         "spec.tasks[0].dependsOn leads into a circle"},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        struct rehearsal job;
        const char *text = rehearsal_read(&job, (*row)[0], (*row)[1]);
        expect_text((*row)[1], text_starts(text, (*row)[2]) ? (*row)[2] : text, (*row)[2]);
        assert_string_not_equal(rehearsal_phase(&job), "");
        rehearsal_free(&job);
    }
}

static void only_a_generic_jobs_own_variables_are_replaced(void **state)
{
    struct rehearsal job;
    rehearsal_begin(&job, "GenericJob",
                    "service: {ports: [{name: p, port: 7}]}, " RUNNING(
                        "$(type)$(rank)/$(replicas[w]) $(service.w[0].host):$(service.port[p]) "
                        "$$(rank) $(HOME) $(echo $(rank)) $("));
    json_t *pod =
        workload_pod(&job.workload, workload_replica(&job.workload, 0), (struct pod_terms){0});
    assert_string_equal(
        node_text(json_array_get(field(workload_container(&job.workload, pod), "args"), 0)),
        "w0/1 j-w-0:7 $$(rank) $(HOME) $(echo 0) $(");
    json_decref(pod);
    rehearsal_free(&job);
}

static void a_variable_in_lower_case_displaces_none_of_the_frameworks(void **state)
{
    struct rehearsal job;
    rehearsal_begin(&job, "PyTorchTrainingJob",
                    "replicaSpecs: [{type: w, template: {spec: {containers: [{env: ["
                    "{name: rank, value: own}, {name: WORLD_SIZE, value: own}]}]}}}]");
    json_t *pod =
        workload_pod(&job.workload, workload_replica(&job.workload, 0), (struct pod_terms){0});
    const json_t *env = field(workload_container(&job.workload, pod), "env");
    assert_string_equal(field_string(list_find(env, "name", "RANK"), "value"), "0");
    assert_string_equal(field_string(list_find(env, "name", "WORLD_SIZE"), "value"), "own");
    json_decref(pod);
    rehearsal_free(&job);
}

static void what_every_replica_repeats_is_bounded(void **state)
{
    for (int size = 8181; size <= 8182; size++) {
        struct rehearsal job;
        const char *spec =
            arena_printf(scratch, "service: {ports: [{name: '%0*d'}]}, " WORKER, size - 2, 0);
        assert_string_equal(rehearsal_read(&job, "GenericJob", spec),
                            size == 8181 ? "" : "spec.service.ports must be at most 8192 bytes");
        rehearsal_free(&job);
    }
}

static void a_gang_takes_each_minimum_first_and_no_task_that_waits(void **state)
{
#define TAKING(cpus) "template: {spec: {containers: [{resources: {limits: {cpu: " #cpus "}}}]}}"
    static const char spec[] = "minAvailable: 4, tasks: ["
                               "{name: a, replicas: 5, minAvailable: 1, " TAKING(
                                   1) "}, "
                                      "{name: b, replicas: 2, minAvailable: 1, " TAKING(
                                          10) "}, "
                                              "{name: c, dependsOn: {name: [a]}, " TAKING(100) "}]";
    struct rehearsal job;
    int64_t size;
    assert_string_equal(rehearsal_read(&job, "Job", spec), "");
    expect_number("cpus", amounts_get(workload_gang_requests(scratch, &job.workload, &size), CPU),
                  13 * MILLI);
    expect_number("size", size, 4);
    rehearsal_free(&job);
}

static void a_claim_that_volcano_has_made_is_used(void **state)
{
    struct rehearsal job;
    rehearsal_begin(&job, "Job",
                    "volumes: [{mountPath: /a, volumeClaimName: c, volumeClaim: {}}], " TASK);
    json_t *accessories = workload_accessories(&job.workload);
    assert_int_equal(json_array_size(accessories), 1);
    json_decref(accessories);
    rehearsal_free(&job);
}

static void a_launcher_resumes_as_told_and_may_share_a_node(void **state)
{
    struct rehearsal job;
    rehearsal_begin(&job, "MPIJob",
                    "runMode: {pause: {resumeSpecs: [{type: launcher, command: [again]}]}}, "
                    "worker: {cmd: [a], template: {metadata: {labels: {app: w}}, spec: {"
                    "affinity: {podAntiAffinity: {}}, containers: [{name: mpi-worker}]}}}");
    json_t *pod = workload_pod(&job.workload, workload_replica(&job.workload, 1),
                               (struct pod_terms){.resumed = true});
    assert_true(list_has(field(workload_container(&job.workload, pod), "command"), "again"));
    assert_null(field(pod, "spec.affinity.podAntiAffinity"));
    assert_string_equal(object_label(pod, "app"), "");
    json_decref(pod);
    rehearsal_free(&job);
}

static void a_logbook_that_is_anothers_or_spoilt_does_no_harm(void **state)
{
    static const struct {
        const char *text;
        int64_t restarts;
        int64_t attempt;
    } cases[] = {
        {"{\"uid\": \"u\", \"restarts\": 2, \"replicas\": {\"w\": [[0, 0, 3]]}}", 2, 3},
        {"{\"uid\": \"other\", \"restarts\": 2, \"replicas\": {\"w\": [[0, 0, 3]]}}", 0, 0},
        {"{\"uid\": \"u\", \"restarts\": -2, \"fate\": 99, \"replicas\": {\"w\": [[99, \"\", "
         "[]]]}}",
         0, 0},
        {"[[", 0, 0},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        struct rehearsal job;
        rehearsal_read(&job, "GenericJob", WORKER);
        logbook_free(&job.book);
        logbook_read(&job.workload, row->text, &job.book);
        expect_number(row->text, job.book.restarts, row->restarts);
        expect_number(row->text, job.book.lines->attempt, row->attempt);
        assert_string_not_equal(rehearsal_phase(&job), "");
        rehearsal_free(&job);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_flaw_is_named_by_its_field),
        TEST(only_a_generic_jobs_own_variables_are_replaced),
        TEST(a_variable_in_lower_case_displaces_none_of_the_frameworks),
        TEST(what_every_replica_repeats_is_bounded),
        TEST(a_gang_takes_each_minimum_first_and_no_task_that_waits),
        TEST(a_claim_that_volcano_has_made_is_used),
        TEST(a_launcher_resumes_as_told_and_may_share_a_node),
        TEST(a_logbook_that_is_anothers_or_spoilt_does_no_harm),
    };
    return RUN_SUITE(tests);
}
