/* volcano_rules.c - the events of a Volcano Job, the actions that they bring, and its result.
 * An event is a state that lasts until an action ends it, so none is missed or taken twice. */
#include "workloads/life/course.h"
#include "workloads/life/reflexes.h"

struct span {
    size_t first;
    size_t count;
};

static struct span span_of(const struct workload *workload, enum job_action action,
                           struct replica replica)
{
    if (action == ACTION_RESTART_JOB || !replica.crew)
        return (struct span){0, workload->size};
    const struct crew *crew = replica.crew;
    int64_t size = field_integer(crew->spec, "partitionPolicy.partitionSize", 0);
    if (action == ACTION_RESTART_POD)
        size = 1;
    else if (action == ACTION_RESTART_TASK || size < 1)
        size = MAX(crew->size, 1);
    int64_t first = replica.index / size * size;
    return (struct span){crew->first + (size_t)first, (size_t)MIN(size, crew->size - first)};
}

/* As in Volcano, the restart that reaches maxRetry is not carried out. */
static void restart(struct course *course, enum job_action action, struct replica replica,
                    const char *cause)
{
    struct logbook *book = course->book;
    struct span span = span_of(course->workload, action, replica);
    if (++book->restarts >= course->workload->restart_budget) {
        course_end(course, FATE_FAILED, "MaxRetryReached", "%s, and its maxRetry of %ld is reached",
                   cause, course->workload->restart_budget);
        return;
    }
    book->version += action == ACTION_RESTART_JOB;
    course_renew(course, span.first, span.count);
    course_tell(course, true, job_action_names[action], "%s", cause);
}

/* Replicas that have ended stay so. */
static void resume(struct course *course, const char *cause)
{
    struct logbook *book = course->book;
    book->fate = FATE_OPEN;
    book->ended_ms = 0;
    book->reason = "";
    book->message = "";
    book->restarts++;
    book->version++;
    for (size_t ordinal = 0; ordinal < course->workload->size; ordinal++)
        if (book->lines[ordinal].fate != FATE_SUCCEEDED)
            course_renew(course, ordinal, 1);
    course_tell(course, false, job_action_names[ACTION_RESUME], "%s", cause);
}

static void act(struct course *course, enum job_action action, struct replica replica,
                const char *cause)
{
    static const enum fate fates[JOB_ACTIONS] = {[ACTION_ABORT] = FATE_ABORTED,
                                                 [ACTION_TERMINATE] = FATE_TERMINATED,
                                                 [ACTION_COMPLETE] = FATE_SUCCEEDED};
    if (action == ACTION_RESUME && course->book->fate == FATE_ABORTED)
        resume(course, cause);
    else if (fates[action])
        course_end(course, fates[action], job_action_names[action], "%s", cause);
    else if (action && action != ACTION_RESUME && !course->book->fate)
        restart(course, action, replica, cause);
}

/* `since_ms` is when the event began, from which its policy's timeout runs. */
static void react(struct course *course, struct replica replica, enum job_event event,
                  int64_t since_ms)
{
    const struct sighting *pod = course->scene->pods[replica_ordinal(replica)];
    struct reflex reflex = reflex_for(course->workload, replica.crew, event,
                                      pod && event == EVENT_POD_FAILED ? pod->exit_code : 0);
    if (!reflex.action || reflex.action == ACTION_RESUME || course->book->fate ||
        (reflex.timeout_ms && !course_has_reached(course, since_ms + reflex.timeout_ms)))
        return;
    act(course, reflex.action, replica,
        arena_printf(&course->book->memory, "%s of %s", job_event_names[event],
                     replica_name(course->workload, replica).text));
}

/* The event ends once the pod's replacement runs. */
static void follow_eviction(struct course *course, struct replica replica)
{
    size_t ordinal = replica_ordinal(replica);
    struct logbook_line *line = &course->book->lines[ordinal];
    const struct sighting *pod = present_pod(course->scene, course->book, ordinal);
    bool stays = pod && pod->uid && !pod->leaving;
    if (line->fate || !reflex_for(course->workload, replica.crew, EVENT_POD_EVICTED, 0).action)
        return;
    if (line->seen && !stays && !line->lost_ms)
        line->lost_ms = course->scene->now_ms;
    if (stays && pod->phase == PHASE_RUNNING)
        line->lost_ms = 0;
    line->seen = stays;
    if (line->lost_ms)
        react(course, replica, EVENT_POD_EVICTED, line->lost_ms);
}

static void follow_replica(struct course *course, struct replica replica)
{
    size_t ordinal = replica_ordinal(replica);
    struct logbook_line *line = &course->book->lines[ordinal];
    follow_eviction(course, replica);
    const struct sighting *pod = present_pod(course->scene, course->book, ordinal);
    int64_t most_restarts = replica.crew->restart_limit;
    if (line->fate == FATE_FAILED)
        react(course, replica, EVENT_POD_FAILED, pod ? pod->ended_ms : 0);
    else if (!pod || !pod->uid || pod->leaving || line->fate)
        return;
    else if (most_restarts > 0 && pod->container_restarts >= most_restarts)
        react(course, replica, EVENT_TASK_FAILED, pod->created_ms);
    else if (pod->phase == PHASE_PENDING)
        react(course, replica, EVENT_POD_PENDING, pod->created_ms);
}

static void follow_crew(struct course *course, const struct crew *crew)
{
    size_t size = (size_t)crew->size;
    int64_t last_end_ms = 0;
    for (int64_t index = 0; index < crew->size; index++) {
        const struct sighting *pod = course->scene->pods[crew->first + (size_t)index];
        last_end_ms = MAX(last_end_ms, pod ? pod->ended_ms : 0);
        follow_replica(course, (struct replica){crew, index});
    }
    if (size && count_fates(course->book, crew->first, size, FATE_SUCCEEDED) == size)
        react(course, (struct replica){crew}, EVENT_TASK_COMPLETED, last_end_ms);
}

/* The group's phase lags behind a restart, so the pods must bear it out. */
static void follow_group(struct course *course)
{
    const struct sighting *waiting = NULL;
    size_t place = 0;
    bool runs = false;
    for (size_t ordinal = 0; ordinal < course->workload->size; ordinal++) {
        const struct sighting *pod = present_pod(course->scene, course->book, ordinal);
        runs |= pod && !pod->leaving && pod->phase == PHASE_RUNNING;
        if (pod && pod->uid && !pod->leaving && pod->phase == PHASE_PENDING) {
            waiting = pod;
            place = ordinal;
        }
    }
    if (runs && waiting && text_equal(text_or(course->scene->group_phase, ""), "Unknown"))
        react(course, workload_replica(course->workload, place), EVENT_UNKNOWN,
              waiting->created_ms);
}

/* The tasks' minima count only if the job's covers them. */
static const struct crew *short_crew(const struct course *course)
{
    const struct workload *workload = course->workload;
    const struct crew *found = NULL;
    int64_t sum = 0;
    EACH (crew, workload->crews, workload->crew_count) {
        sum += crew->least;
        if ((int64_t)count_fates(course->book, crew->first, (size_t)crew->size, FATE_SUCCEEDED) <
            crew->least)
            found = crew;
    }
    return sum <= workload->least ? found : NULL;
}

static void judge(struct course *course)
{
    const struct workload *workload = course->workload;
    int64_t succeeded = (int64_t)count_fates(course->book, 0, workload->size, FATE_SUCCEEDED);
    int64_t enough = field_integer(workload->spec, "minSuccess", 0);
    int64_t needed = MAX(enough, workload->least);
    bool awaits_timeout = course->wake_ms != NEVER_MS;
    if (enough && succeeded >= enough)
        course_end(course, FATE_SUCCEEDED, "Completed", "%ld pods succeeded", succeeded);
    if (!workload->size || awaits_timeout ||
        count_fates(course->book, 0, workload->size, FATE_OPEN))
        return;
    if (succeeded < needed)
        course_end(course, FATE_FAILED, "Failed", "%ld pods succeeded, and %ld had to", succeeded,
                   needed);
    if (short_crew(course))
        course_end(course, FATE_FAILED, "Failed", "Too few pods of task %s succeeded",
                   short_crew(course)->name);
    course_end(course, FATE_SUCCEEDED, "Completed", "%ld pods succeeded", succeeded);
}

static void obey(struct course *course)
{
    const struct scene *scene = course->scene;
    if (!scene->command || text_equal(scene->command_uid, course->book->command_uid))
        return;
    course->book->command_uid = scene->command_uid;
    if (!job_action_named(scene->command))
        course_tell(course, true, "UnknownAction", "A Command asks for %.100s, which has no effect",
                    scene->command);
    act(course, job_action_named(scene->command), (struct replica){0}, "A Command asked for it");
}

void volcano_advance(struct course *course)
{
    const struct workload *workload = course->workload;
    obey(course);
    if (course->book->fate)
        return;
    for (size_t ordinal = 0; ordinal < workload->size; ordinal++) {
        const struct sighting *pod = present_pod(course->scene, course->book, ordinal);
        if (pod && phase_is_final(pod->phase))
            course->book->lines[ordinal].fate =
                pod->phase == PHASE_FAILED ? FATE_FAILED : FATE_SUCCEEDED;
    }
    EACH (crew, workload->crews, workload->crew_count)
        follow_crew(course, crew);
    follow_group(course);
    judge(course);
}
