#include "workloads/life/course.h"

const struct sighting *present_pod(const struct scene *scene, const struct logbook *book,
                                   size_t ordinal)
{
    const struct sighting *pod = scene->pods[ordinal];
    return pod && pod->attempt >= book->lines[ordinal].attempt ? pod : NULL;
}

const struct sighting *existing_pod(const struct scene *scene, size_t ordinal)
{
    const struct sighting *pod = scene->pods[ordinal];
    return pod && !pod->gone ? pod : NULL;
}

size_t count_fates(const struct logbook *book, size_t first, size_t count, enum fate fate)
{
    size_t found = 0;
    EACH (line, book->lines + first, count)
        found += line->fate == fate;
    return found;
}

static const char *tell(struct logbook *book, bool warns, const char *reason, const char *format,
                        va_list arguments)
{
    const char *text = text_to_utf8(&book->memory, arena_vprintf(&book->memory, format, arguments));
    ARENA_PUSH(&book->memory, book->notices, book->notice_count,
               (struct notice){warns, reason, text});
    return text;
}

void course_tell(struct course *course, bool warns, const char *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(course->book, warns, reason, format, arguments);
    va_end(arguments);
}

void course_end(struct course *course, enum fate fate, const char *reason, const char *format, ...)
{
    struct logbook *book = course->book;
    if (book->fate)
        return;
    va_list arguments;
    va_start(arguments, format);
    book->message = tell(book, fate != FATE_SUCCEEDED, reason, format, arguments);
    va_end(arguments);
    book->reason = reason;
    book->fate = fate;
    book->ended_ms = course->scene->now_ms;
}

void course_renew(struct course *course, size_t first, size_t count)
{
    EACH (line, course->book->lines + first, count)
        *line = (struct logbook_line){line->attempt + 1, line->restarts};
}

bool course_has_reached(struct course *course, int64_t moment_ms)
{
    if (moment_ms > course->scene->now_ms)
        course->wake_ms = MIN(course->wake_ms, moment_ms);
    return moment_ms <= course->scene->now_ms;
}

int64_t life_advance(const struct workload *workload, const struct scene *scene,
                     struct logbook *book)
{
    struct course course = {workload, scene, book, NEVER_MS};
    for (size_t ordinal = 0; ordinal < workload->size; ordinal++)
        if (present_pod(scene, book, ordinal))
            book->lines[ordinal].attempt = scene->pods[ordinal]->attempt;
    if (scene->rejection)
        course_end(&course, FATE_FAILED, INVALID_SPEC, "%s", scene->rejection);
    (workload_kind_is_volcano(workload->kind) ? volcano_advance : t9k_advance)(&course);
    course_has_reached(&course, life_expiry_ms(workload, book));
    return course.wake_ms;
}

int64_t life_expiry_ms(const struct workload *workload, const struct logbook *book)
{
    int64_t life_s = field_integer(workload->spec, "ttlSecondsAfterFinished", -1);
    if (!workload_kind_is_volcano(workload->kind) || life_s < 0 || life_s > INT32_MAX ||
        book->fate == FATE_OPEN || book->fate == FATE_ABORTED)
        return NEVER_MS;
    return book->ended_ms + life_s * SECOND_MS;
}

static uint64_t ready_crews(const struct workload *workload, const struct scene *scene,
                            const struct logbook *book)
{
    uint64_t ready = 0;
    for (size_t place = 0; place < workload->crew_count; place++) {
        const struct crew *crew = &workload->crews[place];
        int64_t count = 0;
        for (size_t ordinal = crew->first; ordinal < crew->first + (size_t)crew->size; ordinal++) {
            const struct sighting *pod = present_pod(scene, book, ordinal);
            count +=
                book->lines[ordinal].fate == FATE_SUCCEEDED || (pod && pod->ready && !pod->leaving);
        }
        ready |= (uint64_t)(count >= crew->least) << place;
    }
    return ready;
}

/* New replicas must not meet those of an earlier attempt. */
static bool may_start_any(const struct workload *workload, const struct scene *scene,
                          const struct logbook *book)
{
    for (size_t ordinal = 0; ordinal < workload->size; ordinal++) {
        const struct sighting *pod = existing_pod(scene, ordinal);
        if (pod && pod->phase == PHASE_RUNNING && !present_pod(scene, book, ordinal))
            return false;
    }
    bool enqueued = !text_equal(text_or(scene->group_phase, "Pending"), "Pending");
    return !book->fate && !book->paused && (enqueued || !workload_kind_is_volcano(workload->kind));
}

/* A failed pod stays while its replica rests, so that its log can be read. */
static bool is_unwanted(const struct scene *scene, const struct logbook *book,
                        struct replica replica)
{
    size_t ordinal = replica_ordinal(replica);
    enum cleanup cleanup = replica.crew->cleanup;
    if (!book->fate)
        return book->paused || (!present_pod(scene, book, ordinal) &&
                                book->lines[ordinal].rests_ms <= scene->now_ms);
    bool stops = cleanup == CLEANUP_UNFINISHED || text_equal(book->reason, INVALID_SPEC) ||
                 text_equal(book->reason, DEADLINE_EXCEEDED);
    return cleanup == CLEANUP_ALL || (stops && !phase_is_final(scene->pods[ordinal]->phase));
}

void life_needs(const struct workload *workload, const struct scene *scene,
                const struct logbook *book, enum need *needs)
{
    bool starts = may_start_any(workload, scene, book);
    uint64_t ready = ready_crews(workload, scene, book);
    for (size_t ordinal = 0; ordinal < workload->size; ordinal++) {
        struct replica replica = workload_replica(workload, ordinal);
        const struct sighting *pod = existing_pod(scene, ordinal);
        const struct logbook_line *line = &book->lines[ordinal];
        uint64_t awaited = replica.crew->awaits;
        bool is_its_turn = !(awaited & ~ready) || (replica.crew->awaits_any && awaited & ready);
        needs[ordinal] = NEED_NOTHING;
        if (pod && !pod->leaving && is_unwanted(scene, book, replica))
            needs[ordinal] = NEED_REMOVAL;
        if (!pod && starts && is_its_turn && !line->fate && line->rests_ms <= scene->now_ms)
            needs[ordinal] = NEED_START;
    }
}

struct pod_terms life_pod_terms(const struct logbook *book, size_t ordinal)
{
    return (struct pod_terms){book->lines[ordinal].attempt, book->version, book->resumed_ms};
}

json_t *life_status(const struct workload *workload, const struct scene *scene,
                    const struct logbook *book, struct status_terms terms)
{
    terms.trouble = book->fate ? NULL : terms.trouble;
    return (workload_kind_is_volcano(workload->kind) ? volcano_status : t9k_status)(workload, scene,
                                                                                    book, terms);
}

const char *status_phase(const json_t *status)
{
    return text_or(field_string(status, "phase"), field_string(status, "state.phase"));
}
