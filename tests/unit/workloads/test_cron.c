#include "base/os/zones.h"
#include "testing.h"
#include "workloads/cron/cron.h"
#include "workloads/cron/schedule.h"
#include "workloads/syntax/times.h"
#include "workloads/syntax/trees.h"

#define NOON "2026-03-04T12:00:00Z" /* A Wednesday. */
#define NOON_JOB "tick-29543760"

static void schedules_name_the_same_minutes_both_ways(void **state)
{
    static const char *const cases[][4] = {
        {"* * * * *", "UTC", NOON, "2026-03-04T12:01:00Z"},
        {"*/25 * * * *", "UTC", "2026-03-04T12:50:00Z", "2026-03-04T13:00:00Z"},
        {"7/20 9-17/4 ? * *", "UTC", "2026-03-04T13:47:30Z", "2026-03-04T17:07:00Z"},
        {" 59\t23 * jan,JUN Mon-fri ", "UTC", NOON, "2026-06-01T23:59:00Z"},
        {"0 0 * * 7", "UTC", NOON, "2026-03-08T00:00:00Z"},
        {"0 0 13 * 5", "UTC", NOON, "2026-03-06T00:00:00Z"},
        {"0 0 */2 * 5", "UTC", NOON, "2026-03-05T00:00:00Z"},
        {"0 0 29 2 *", "UTC", NOON, "2028-02-29T00:00:00Z"},
        {"@hourly", "Asia/Kolkata", NOON, "2026-03-04T12:30:00Z"},
        {"@monthly", "UTC", NOON, "2026-04-01T00:00:00Z"},
        {"0 0 * * 1", "America/New_York", NOON, "2026-03-09T04:00:00Z"},
        {"30 2 * * *", "America/New_York", "2026-03-07T07:30:00Z", "2026-03-09T06:30:00Z"},
        {"30 1 * * *", "America/New_York", "2026-11-01T05:30:00Z", "2026-11-01T06:30:00Z"}};
    EACH (each, cases, ARRAY_LEN(cases)) {
        struct schedule schedule;
        struct zone_visit visit;
        int64_t from_ms = timestamp_parse((*each)[2]);
        assert_true(schedule_parse((*each)[0], &schedule, &(struct error){""}));
        assert_true(zone_enter((*each)[1], &visit));
        int64_t next_ms = schedule_next(&schedule, from_ms);
        assert_string_equal(timestamp_of(next_ms).text, (*each)[3]);
        assert_int_equal(schedule_latest(&schedule, from_ms, next_ms - 1), 0);
        assert_int_equal(schedule_latest(&schedule, from_ms, next_ms), next_ms);
        assert_int_equal(schedule_latest(&schedule, next_ms, next_ms), 0);
        zone_leave(&visit);
    }
}

static void bad_schedules_and_zones_are_refused(void **state)
{
    static const char *const schedules[] = {"",
                                            "* * * *",
                                            "* * * * * *",
                                            "60 * * * *",
                                            "* 24 * * *",
                                            "* * 0 * *",
                                            "* * * 13 *",
                                            "* * * * 8",
                                            "5-1 * * * *",
                                            "*/0 * * * *",
                                            "1, * * * *",
                                            "*-5 * * * *",
                                            "1- * * * *",
                                            "-1 * * * *",
                                            "@every 1h",
                                            "* * * mon *",
                                            "TZ=UTC * * * * *",
                                            "* * * * monday"};
    static const char *const zones[] = {"Mars/Olympus", "America", "../zoneinfo/UTC",
                                        "leapseconds"};
    EACH (text, schedules, ARRAY_LEN(schedules))
        assert_false(schedule_parse(*text, &(struct schedule){0}, &(struct error){""}));
    EACH (name, zones, ARRAY_LEN(zones))
        assert_false(zone_enter(*name, &(struct zone_visit){0}));
}

/* One run for each phase, named by its place. */
static json_t *runs_in(const char *phases)
{
    struct arena passing = {0};
    struct strings words = text_split(&passing, phases, " ");
    json_t *runs = json_object();
    for (size_t i = words.count; i--;) {
        const char *name = arena_printf(&passing, "run%zu", i);
        json_t *job = json_pack("{s:{s:s}, s:{s:{s:s, s:s}}}", "metadata", "name", name, "status",
                                "state", "phase", words.items[i], "lastTransitionTime", NOON);
        json_object_set_new(runs, name, cron_run_of(job));
        json_decref(job);
    }
    arena_free(&passing);
    return runs;
}

struct situation {
    const char *spec;
    const char *phases;
    bool served; /* Noon has had its Job. */
    const char *outcome;
};

/* It is 30 seconds past noon, and the two hours before were missed. */
static void check_situation(const struct situation *situation)
{
    json_t *cron = json_pack("{s:{s:s, s:s}, s:o}", "metadata", "name", "tick", "creationTimestamp",
                             "2026-03-04T09:30:00Z", "spec", json_loads(situation->spec, 0, NULL));
    json_t *runs = runs_in(situation->phases);
    int64_t noon_ms = timestamp_parse(NOON);
    struct cron_scene scene = {cron, runs, situation->served * noon_ms, noon_ms + 30 * SECOND_MS};
    if (!field(cron, "spec.schedule"))
        map_print(field(cron, "spec"), "schedule", "@hourly");
    struct cron_plan plan = cron_decide(&scene);
    assert_false(situation->served && plan.doomed);
    json_decref(plan.job);
    json_object_set_new(cron, "status", plan.status);
    plan = cron_decide(&scene);
    assert_null(plan.status);
    assert_string_equal(plan.job      ? field_string(plan.job, "metadata.name")
                        : plan.doomed ? field_string(plan.doomed, "name")
                                      : text_or(plan.reason, ""),
                        situation->outcome);
    json_decref(plan.job);
    json_decref(runs);
    json_decref(cron);
}

static void a_cron_job_takes_one_step_at_a_time(void **state)
{
    static const struct situation situations[] = {
        {"{}", "Running", false, NOON_JOB},
        {"{}", "Running", true, ""},
        {"{\"suspend\": true}", "", false, ""},
        {"{\"startingDeadlineSeconds\": 30}", "", false, NOON_JOB},
        {"{\"startingDeadlineSeconds\": 29}", "", false, "MissSchedule"},
        {"{\"concurrencyPolicy\": \"Forbid\"}", "Aborted", false, "JobAlreadyActive"},
        {"{\"concurrencyPolicy\": \"Forbid\"}", "Completed Terminated", false, NOON_JOB},
        {"{\"concurrencyPolicy\": \"Replace\"}", "Failed Pending", false, "run1"},
        {"{\"concurrencyPolicy\": \"Replace\"}", "Running", true, ""},
        {"{}", "Failed Completed Completed Completed", true, ""},
        {"{}", "Failed Completed Completed Completed Completed", true, "run1"},
        {"{\"suspend\": true}", "Running Terminated Failed", true, "run1"},
        {"{\"successfulJobsHistoryLimit\": 0}", "Completed", true, "run0"},
        {"{\"schedule\": \"0 0 30 2 *\"}", "", false, "UnparseableSchedule"}};
    struct zone_visit visit;
    assert_true(zone_enter("UTC", &visit));
    EACH (situation, situations, ARRAY_LEN(situations))
        check_situation(situation);
    zone_leave(&visit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(schedules_name_the_same_minutes_both_ways),
        TEST(bad_schedules_and_zones_are_refused),
        TEST(a_cron_job_takes_one_step_at_a_time),
    };
    return RUN_SUITE(tests);
}
