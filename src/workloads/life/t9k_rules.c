/* t9k_rules.c - when a T9k job's replicas are restarted, and when it pauses and ends. */
#include "workloads/life/course.h"

enum {
    LONGEST_REST_S = 64,
};

/* Those of SIGINT, SIGKILL and SIGTERM, and one that T9k leaves to users. */
static bool asks_for_restart(int64_t exit_code)
{
    return exit_code == 130 || exit_code == 137 || exit_code == 138 || exit_code == 143;
}

static bool is_to_restart(const struct course *course, const struct crew *crew,
                          const struct logbook_line *line, const struct sighting *pod)
{
    bool failed = pod->phase == PHASE_FAILED;
    const bool wanted[] = {[RESTART_NEVER] = false,
                           [RESTART_ON_FAILURE] = failed,
                           [RESTART_ALWAYS] = true,
                           [RESTART_BY_EXIT_CODE] = failed && asks_for_restart(pod->exit_code)};
    return wanted[crew->restart] && line->restarts < crew->restart_limit &&
           course->book->restarts < course->workload->restart_budget;
}

/* The first restart is at once. Then it rests for a second, and twice as long each time. */
static void restart(struct course *course, size_t ordinal)
{
    struct logbook_line *line = &course->book->lines[ordinal];
    course_renew(course, ordinal, 1);
    if (line->restarts)
        line->rests_ms = course->scene->now_ms +
                         MIN(INT64_C(1) << MIN(line->restarts - 1, 30), LONGEST_REST_S) * SECOND_MS;
    line->restarts++;
    course->book->restarts++;
}

static void follow_replica(struct course *course, size_t ordinal)
{
    struct replica replica = workload_replica(course->workload, ordinal);
    struct logbook_line *line = &course->book->lines[ordinal];
    const struct sighting *pod = present_pod(course->scene, course->book, ordinal);
    if (!pod || line->fate || !phase_is_final(pod->phase))
        return;
    bool failed = pod->phase == PHASE_FAILED;
    if (failed && pod->disrupted) {
        course_renew(course, ordinal, 1);
        return;
    }
    bool again = is_to_restart(course, replica.crew, line, pod);
    if (again)
        restart(course, ordinal);
    else
        line->fate = failed ? FATE_FAILED : FATE_SUCCEEDED;
    if (again || failed)
        course_tell(course, failed, again ? "Restarting" : "ReplicaFailure",
                    "%s exited with %ld, and is %s", replica_name(course->workload, replica).text,
                    pod->exit_code, again ? "restarted" : "not restarted");
}

static const struct finish_rule *rule_met(const struct logbook *book, struct finish_rules rules,
                                          enum fate fate)
{
    EACH (rule, rules.items, rules.count) {
        size_t met = 0;
        while (met < rule->count && book->lines[rule->ordinals[met]].fate == fate)
            met++;
        if (met == rule->count)
            return rule;
    }
    return NULL;
}

static void judge(struct course *course)
{
    const struct workload *workload = course->workload;
    const struct logbook *book = course->book;
    const struct finish_rule *success = rule_met(book, workload->successes, FATE_SUCCEEDED);
    const struct finish_rule *failure = rule_met(book, workload->failures, FATE_FAILED);
    if (success)
        course_end(course, FATE_SUCCEEDED, "Succeeded", "%.400s succeeded", success->text);
    if (failure)
        course_end(course, FATE_FAILED, "Failed", "%.400s failed", failure->text);
    for (size_t ordinal = 0; workload->fails_with_any && ordinal < workload->size; ordinal++)
        if (book->lines[ordinal].fate == FATE_FAILED)
            course_end(course, FATE_FAILED, "Failed", "%s failed",
                       replica_name(workload, workload_replica(workload, ordinal)).text);
    if (count_fates(book, 0, workload->size, FATE_OPEN))
        return;
    if (workload->successes.count)
        course_end(course, FATE_FAILED, "Failed", "All replicas ended, and met no success rule");
    course_end(course, FATE_SUCCEEDED, "Succeeded", "All replicas ended, and met no failure rule");
}

static void follow_pause(struct course *course)
{
    struct logbook *book = course->book;
    if (course->workload->paused == (book->paused != 0))
        return;
    book->paused = course->workload->paused;
    if (book->paused)
        course_renew(course, 0, course->workload->size);
    else
        book->resumed_ms = course->scene->now_ms;
    course_tell(course, false, book->paused ? "Paused" : "Resumed", "The job is %s",
                book->paused ? "paused" : "resumed");
}

static void follow_size(struct course *course)
{
    const struct workload *workload = course->workload;
    struct logbook *book = course->book;
    if (!workload->elastic || !workload->restarts_on_resize ||
        book->size == (int64_t)workload->size)
        return;
    if (book->size) {
        course_renew(course, 0, workload->size);
        course_tell(course, false, "Resized", "The job starts again with %zu replicas",
                    workload->size);
    }
    book->size = (int64_t)workload->size;
}

/* As for a batch/v1 Job, the time starts again when it is resumed. */
static void check_deadline(struct course *course)
{
    const struct workload *workload = course->workload;
    int64_t start_ms =
        MAX(timestamp_parse(field_string(workload->job, "metadata.creationTimestamp")),
            course->book->resumed_ms);
    if (workload->deadline_ms && course_has_reached(course, start_ms + workload->deadline_ms))
        course_end(course, FATE_FAILED, DEADLINE_EXCEEDED,
                   "The job has passed its activeDeadlineSeconds of %ld",
                   workload->deadline_ms / SECOND_MS);
}

void t9k_advance(struct course *course)
{
    if (course->book->fate)
        return;
    for (size_t ordinal = 0; ordinal < course->workload->size; ordinal++) {
        follow_replica(course, ordinal);
        course_has_reached(course, course->book->lines[ordinal].rests_ms);
    }
    judge(course);
    if (course->book->fate)
        return;
    follow_pause(course);
    follow_size(course);
    if (!course->book->paused)
        check_deadline(course);
}
