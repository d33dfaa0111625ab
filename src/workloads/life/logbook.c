/* logbook.c - the logbook as the text of an annotation. Zeros are left out, so a job that has only
 * started has none, and costs no write. */
#include "workloads/life/course.h"

#define AT(type, member) offsetof(struct type, member)

static const struct number {
    const char *key;
    size_t offset;
} numbers[] = {
    {"restarts", AT(logbook, restarts)},  {"version", AT(logbook, version)},
    {"size", AT(logbook, size)},          {"paused", AT(logbook, paused)},
    {"resumed", AT(logbook, resumed_ms)}, {"fate", AT(logbook, fate)},
    {"ended", AT(logbook, ended_ms)},
};

/* A line is a list in this order, which is stored: it only grows at the end. */
static const size_t columns[] = {
    AT(logbook_line, fate),     AT(logbook_line, seen),     AT(logbook_line, attempt),
    AT(logbook_line, restarts), AT(logbook_line, rests_ms), AT(logbook_line, lost_ms),
};

static int64_t *number_at(void *record, size_t offset)
{
    return (int64_t *)((char *)record + offset);
}

/* A job's owner can edit it, so nothing in it may overflow a sum. */
static int64_t bounded(const json_t *node)
{
    return MIN(MAX(json_integer_value(node), 0), MOST_ATTEMPTS);
}

static void read_lines(const struct crew *crew, const json_t *rows, struct logbook *book)
{
    for (size_t index = 0; index < (size_t)crew->size; index++) {
        struct logbook_line *line = &book->lines[crew->first + index];
        for (size_t column = 0; column < ARRAY_LEN(columns); column++)
            *number_at(line, columns[column]) =
                bounded(json_array_get(json_array_get(rows, index), column));
        line->fate = MIN(line->fate, FATE_FAILED);
    }
}

/* A job that another controller has finished, or whose annotation is lost, must not run again. */
static void take_over_status(const struct workload *workload, struct logbook *book)
{
    static const char *const phases[FATES][3] = {
        [FATE_SUCCEEDED] = {"Succeeded", "Completed", "Completing"},
        [FATE_FAILED] = {"Failed"},
        [FATE_ABORTED] = {"Aborted", "Aborting"},
        [FATE_TERMINATED] = {"Terminated", "Terminating"}};
    const json_t *status = field(workload->job, "status");
    const json_t *failure = list_find(field(status, "conditions"), "type", "Failed");
    const json_t *last = failure ? failure : field(status, "state");
    if (field_is(last, "reason", INVALID_SPEC))
        return;
    book->restarts = bounded(field(status, failure ? "backoffCount" : "retryCount"));
    for (enum fate fate = FATE_SUCCEEDED; fate < FATES; fate++)
        EACH (phase, phases[fate], ARRAY_LEN(phases[fate]))
            if (*phase && text_equal(*phase, status_phase(status)))
                book->fate = fate;
    if (!book->fate)
        return;
    book->ended_ms = timestamp_parse(field_string(last, "lastTransitionTime"));
    book->reason = arena_string(&book->memory, field_string(last, "reason"));
    book->message = arena_string(&book->memory, field_string(last, "message"));
}

void logbook_read(const struct workload *workload, const char *text, struct logbook *book)
{
    json_t *decoded = json_loads(text, 0, NULL);
    const json_t *tree = field_is(decoded, "uid", workload->uid) ? decoded : NULL;
    *book = (struct logbook){0};
    book->lines = arena_alloc(&book->memory, workload->size + 1, sizeof *book->lines);
    book->reason = arena_string(&book->memory, field_string(tree, "reason"));
    book->message = arena_string(&book->memory, field_string(tree, "message"));
    book->command_uid = arena_string(&book->memory, field_string(tree, "command"));
    EACH (number, numbers, ARRAY_LEN(numbers))
        *number_at(book, number->offset) = bounded(field(tree, number->key));
    book->fate = MIN(book->fate, FATES - 1);
    EACH (crew, workload->crews, workload->crew_count)
        read_lines(crew, json_object_get(field(tree, "replicas"), crew->name), book);
    if (!tree)
        take_over_status(workload, book);
    json_decref(decoded);
}

/* Without the zeros and empty lists at its end. */
static json_t *trimmed(json_t *list)
{
    for (size_t size = json_array_size(list); size--;) {
        const json_t *last = json_array_get(list, size);
        if (json_integer_value(last) || json_array_size(last))
            break;
        json_array_remove(list, size);
    }
    return list;
}

static json_t *rows_of(const struct crew *crew, struct logbook *book)
{
    json_t *rows = json_array();
    EACH (line, book->lines + crew->first, (size_t)crew->size) {
        json_t *row = json_array();
        EACH (column, columns, ARRAY_LEN(columns))
            json_array_append_new(row, json_integer(*number_at(line, *column)));
        json_array_append_new(rows, trimmed(row));
    }
    return trimmed(rows);
}

char *logbook_text(const struct workload *workload, struct logbook *book)
{
    json_t *tree = json_pack("{s:s, s:s*, s:s*, s:s*}", "uid", workload->uid, "reason",
                             text_or(book->reason, NULL), "message", text_or(book->message, NULL),
                             "command", text_or(book->command_uid, NULL));
    EACH (number, numbers, ARRAY_LEN(numbers))
        if (*number_at(book, number->offset))
            json_object_set_new(tree, number->key, json_integer(*number_at(book, number->offset)));
    EACH (crew, workload->crews, workload->crew_count) {
        json_t *rows = rows_of(crew, book);
        if (json_array_size(rows))
            json_object_set(map_at(tree, "replicas"), crew->name, rows);
        json_decref(rows);
    }
    char *dumped = json_object_size(tree) > 1 ? json_dumps(tree, JSON_COMPACT) : NULL;
    char *text = arena_string(&book->memory, text_or(dumped, ""));
    free(dumped);
    json_decref(tree);
    return text;
}

void logbook_free(struct logbook *book)
{
    arena_free(&book->memory);
}
