#include "workloads/cron/cron.h"

#include "workloads/cron/schedule.h"
#include "workloads/syntax/times.h"
#include "workloads/syntax/trees.h"
#include "workloads/workload.h"

#define SCHEDULED_ANNOTATION "volcano.sh/cronjob-scheduled-timestamp"

enum outcome {
    OUTCOME_ACTIVE,
    OUTCOME_SUCCEEDED,
    OUTCOME_FAILED,
    OUTCOMES,
};

struct census {
    int64_t counts[OUTCOMES];
    const json_t *oldest[OUTCOMES];
};

json_t *cron_run_of(const json_t *job)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:s}", "name", field_string(job, "metadata.name"), "uid",
                     field_string(job, "metadata.uid"), "created",
                     field_string(job, "metadata.creationTimestamp"), "phase",
                     field_string(job, "status.state.phase"), "since",
                     field_string(job, "status.state.lastTransitionTime"));
}

/* One that is aborted can be resumed, so it is still active. */
static enum outcome outcome_of(const json_t *run)
{
    if (field_is(run, "phase", "Completed"))
        return OUTCOME_SUCCEEDED;
    return field_is(run, "phase", "Failed") || field_is(run, "phase", "Terminated")
               ? OUTCOME_FAILED
               : OUTCOME_ACTIVE;
}

bool cron_run_has_ended(const json_t *run)
{
    return outcome_of(run) != OUTCOME_ACTIVE;
}

int64_t cron_minute_ms(const char *job_name)
{
    const char *hyphen = strrchr(job_name, '-');
    int64_t minute = 0;
    return hyphen && text_to_integer(hyphen + 1, 0, INT32_MAX, &minute) ? minute * MINUTE_MS : 0;
}

static bool is_older(const json_t *run, const json_t *other)
{
    int order = strcmp(field_string(run, "created"), field_string(other, "created"));
    return !other ||
           (order ? order : strcmp(field_string(run, "name"), field_string(other, "name"))) < 0;
}

static struct census count_runs(const json_t *runs)
{
    struct census census = {0};
    EACH_ENTRY (run, (json_t *)runs) {
        enum outcome outcome = outcome_of(run.value);
        census.counts[outcome]++;
        if (is_older(run.value, census.oldest[outcome]))
            census.oldest[outcome] = run.value;
    }
    return census;
}

static int64_t last_scheduled_ms(const struct cron_scene *scene)
{
    int64_t stored_ms = timestamp_parse(field_string(scene->cron, "status.lastScheduleTime"));
    return MAX(stored_ms, scene->latest_ms);
}

/* In the order of their names, so that the same runs give the same status. */
static void add_active(json_t *status, const json_t *cron, const json_t *run)
{
    json_t *active = list_at(status, "active");
    size_t place = 0;
    EACH_ITEM (other, active)
        place += strcmp(field_string(other.value, "name"), field_string(run, "name")) < 0;
    json_array_insert_new(active, place,
                          json_pack("{s:s, s:s, s:s, s:s, s:s}", "apiVersion", VOLCANO_JOB_VERSION,
                                    "kind", "Job", "namespace",
                                    field_string(cron, "metadata.namespace"), "name",
                                    field_string(run, "name"), "uid", field_string(run, "uid")));
}

static json_t *changed_status(const struct cron_scene *scene)
{
    const json_t *stored = field(scene->cron, "status");
    json_t *status = json_object();
    int64_t succeeded_ms = timestamp_parse(field_string(stored, "lastSuccessfulTime"));
    EACH_ENTRY (run, (json_t *)scene->runs) {
        int64_t since_ms = timestamp_parse(field_string(run.value, "since"));
        if (outcome_of(run.value) == OUTCOME_ACTIVE)
            add_active(status, scene->cron, run.value);
        if (outcome_of(run.value) == OUTCOME_SUCCEEDED)
            succeeded_ms = MAX(succeeded_ms, since_ms);
    }
    if (last_scheduled_ms(scene))
        map_print(status, "lastScheduleTime", "%s", timestamp_of(last_scheduled_ms(scene)).text);
    if (succeeded_ms)
        map_print(status, "lastSuccessfulTime", "%s", timestamp_of(succeeded_ms).text);
    if (stored ? !json_equal(status, stored) : json_object_size(status) > 0)
        return status;
    json_decref(status);
    return NULL;
}

static json_t *job_for(const json_t *cron, int64_t due_ms)
{
    const char *name = field_string(cron, "metadata.name");
    const json_t *template = field(cron, "spec.jobTemplate");
    json_t *metadata = json_pack("{s:o, s:s, s:[{s:s, s:s, s:s, s:s, s:b, s:b}]}", "name",
                                 json_sprintf("%s-%ld", name, due_ms / MINUTE_MS), "namespace",
                                 field_string(cron, "metadata.namespace"), "ownerReferences",
                                 "apiVersion", VOLCANO_JOB_VERSION, "kind", "CronJob", "name", name,
                                 "uid", field_string(cron, "metadata.uid"), "controller", true,
                                 "blockOwnerDeletion", true);
    json_t *job = json_pack("{s:s, s:s, s:o}", "apiVersion", VOLCANO_JOB_VERSION, "kind", "Job",
                            "metadata", metadata);
    map_copy(metadata, "labels", field(template, "metadata.labels"));
    map_copy(metadata, "annotations", field(template, "metadata.annotations"));
    map_print(map_at(metadata, "annotations"), SCHEDULED_ANNOTATION, "%s",
              timestamp_of(due_ms).text);
    map_copy(job, "spec", field(template, "spec"));
    tree_restore_integers(job);
    return job;
}

static bool read_schedule(const struct cron_scene *scene, struct schedule *schedule,
                          struct cron_plan *plan)
{
    const char *text = field_string(scene->cron, "spec.schedule");
    struct error err = {"no such day ever comes"};
    if (scene->zone_is_unknown) {
        plan->reason = "UnknownTimeZone";
        return FAIL(&plan->why, "There is no time zone \"%.100s\"",
                    field_string(scene->cron, "spec.timeZone"));
    }
    if (schedule_parse(text, schedule, &err))
        plan->wake_ms = schedule_next(schedule, scene->now_ms);
    if (plan->wake_ms != NEVER_MS)
        return true;
    plan->reason = "UnparseableSchedule";
    return FAIL(&plan->why, "Cannot use the schedule \"%.100s\": %s", text, err.text);
}

/* Of the times that it has missed, only the last is made up for. */
static void plan_start(const struct cron_scene *scene, const struct schedule *schedule,
                       const json_t *active, struct cron_plan *plan)
{
    const json_t *spec = field(scene->cron, "spec");
    int64_t after_ms = last_scheduled_ms(scene);
    if (!after_ms)
        after_ms = timestamp_parse(field_string(scene->cron, "metadata.creationTimestamp"));
    int64_t due_ms = schedule_latest(schedule, after_ms, scene->now_ms);
    if (!due_ms)
        return;
    if ((scene->now_ms - due_ms) / SECOND_MS >
        field_integer(spec, "startingDeadlineSeconds", INT64_MAX)) {
        plan->reason = "MissSchedule";
        error_set(&plan->why, "The Job for %s missed its starting deadline",
                  timestamp_of(due_ms).text);
    } else if (active && field_is(spec, "concurrencyPolicy", "Forbid")) {
        plan->reason = "JobAlreadyActive";
        plan->warns = false;
        error_set(&plan->why, "The Job for %s waits for %s to end", timestamp_of(due_ms).text,
                  field_string(active, "name"));
    } else if (active && field_is(spec, "concurrencyPolicy", "Replace")) {
        plan->doomed = active;
    } else {
        plan->job = job_for(scene->cron, due_ms);
    }
}

static const json_t *surplus_run(const json_t *cron, const struct census *census)
{
    if (census->counts[OUTCOME_SUCCEEDED] >
        field_integer(cron, "spec.successfulJobsHistoryLimit", 3))
        return census->oldest[OUTCOME_SUCCEEDED];
    return census->counts[OUTCOME_FAILED] > field_integer(cron, "spec.failedJobsHistoryLimit", 1)
               ? census->oldest[OUTCOME_FAILED]
               : NULL;
}

/* Until the status tells of a Job, only the Job shows that its minute has been served. */
struct cron_plan cron_decide(const struct cron_scene *scene)
{
    struct cron_plan plan = {.status = changed_status(scene), NEVER_MS, .warns = true};
    struct census census = count_runs(scene->runs);
    struct schedule schedule;
    if (read_schedule(scene, &schedule, &plan) && !field_flag(scene->cron, "spec.suspend", false))
        plan_start(scene, &schedule, census.oldest[OUTCOME_ACTIVE], &plan);
    if (!plan.job && !plan.doomed && !plan.status)
        plan.doomed = surplus_run(scene->cron, &census);
    return plan;
}
