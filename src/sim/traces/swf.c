/* swf.c - the Standard Workload Format: header lines, then 18 numbers a job, -1 for unknown. */
#include "base/units.h"
#include "sim/traces/format.h"

#include <ctype.h>

enum swf_field {
    SWF_NUMBER,
    SWF_SUBMIT_S,
    SWF_WAIT_S,
    SWF_RUN_S,
    SWF_GIVEN_SLOTS,
    SWF_CPU_S, /* Like the two amounts of memory, for one processor. */
    SWF_USED_KB,
    SWF_ASKED_SLOTS,
    SWF_ASKED_S,
    SWF_ASKED_KB,
    SWF_STATUS,
    SWF_USER,
    SWF_GROUP,
    SWF_PROGRAM,
    SWF_QUEUE,
    SWF_PARTITION,
    SWF_PRECEDING_JOB,
    SWF_THINK_S,
    SWF_FIELDS,
};

struct record {
    const char *texts[SWF_FIELDS];
    int64_t values[SWF_FIELDS];
};

static bool recognises(const char *line)
{
    if (*line == ';')
        return true;
    return isdigit((unsigned char)*line) && !line[strspn(line, "0123456789-." BLANKS)];
}

static void set_processors(struct reading *reading, int64_t slots)
{
    reading->trace->declared_slots = MAX(reading->trace->declared_slots, slots);
}

static void set_nodes(struct reading *reading, int64_t nodes)
{
    reading->trace->declared_nodes = MAX(reading->trace->declared_nodes, nodes);
    set_processors(reading, nodes);
}

static void set_origin(struct reading *reading, int64_t seconds)
{
    reading->origin_ms = seconds > 0 ? seconds * SECOND_MS : UNDATED_ORIGIN_MS;
}

static void set_zone(struct reading *reading, int64_t seconds)
{
    reading->trace->has_utc_offset = true;
    reading->trace->utc_offset_ms = seconds * SECOND_MS;
}

/* A log of a machine with one processor to a node may give only MaxNodes. */
static const struct header {
    const char *key;
    int64_t min;
    int64_t max;
    void (*set)(struct reading *reading, int64_t value);
} headers[] = {
    {"MaxProcs", -1, REQUEST_MAX_TASKS, set_processors},
    {"MaxNodes", -1, REQUEST_MAX_TASKS, set_nodes},
    {"UnixStartTime", -1, LOG_MAX_SECONDS, set_origin},
    {"TimeZone", -DAY_MS / SECOND_MS, DAY_MS / SECOND_MS, set_zone},
};

static void name_queue(struct reading *reading, const char *number, const char *name)
{
    if (labels_add(&reading->queue_numbers, number)->index == reading->queue_names.count)
        VEC_PUSH(reading->queue_names, labels_add(&reading->trace->queues, name)->text);
}

static const char *queue_name(const struct reading *reading, const char *number)
{
    const struct label *label = number ? labels_find(&reading->queue_numbers, number) : NULL;
    return label ? reading->queue_names.items[label->index] : number;
}

/* Any header line that is not known here is a comment. */
static bool read_header(struct reading *reading, char *line, struct error *err)
{
    const char *key = text_trim(strsep(&line, ":"));
    struct strings words = text_split(&reading->scratch, text_or(line, ""), BLANKS);
    if (text_equal_nocase(key, "Queue") && words.count >= 2)
        name_queue(reading, words.items[0], words.items[1]);
    EACH (header, headers, ARRAY_LEN(headers)) {
        int64_t value;
        if (!words.count || !text_equal_nocase(key, header->key))
            continue;
        if (!text_to_integer(words.items[0], header->min, header->max, &value))
            return FAIL(err, "%s takes a whole number up to %ld, not \"%.40s\"", header->key,
                        header->max, words.items[0]);
        header->set(reading, value);
    }
    return true;
}

/* Some logs have fractions, which are cut off. */
static bool parse_number(const char *text, int64_t *value)
{
    bool negative = *text == '-';
    text += negative;
    if (!text_scan_number(&text, value))
        return false;
    if (*text == '.')
        text += 1 + strspn(text + 1, "0123456789");
    *value = negative ? -*value : *value;
    return !*text && *value <= LOG_MAX_SECONDS;
}

static bool parse_record(char *line, struct record *record, struct error *err)
{
    size_t count = 0;
    char *rest;
    for (char *word = strtok_r(line, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        if (count++ < SWF_FIELDS)
            record->texts[count - 1] = word;
    if (count != SWF_FIELDS)
        return FAIL(err, "expected %d fields, but found %zu", SWF_FIELDS, count);
    for (size_t i = 0; i < SWF_FIELDS; i++)
        if (!parse_number(record->texts[i], &record->values[i]))
            return FAIL(err, "field %zu is not a number up to %ld: \"%.40s\"", i + 1,
                        LOG_MAX_SECONDS, record->texts[i]);
    return true;
}

static const char *known(const struct record *record, enum swf_field field)
{
    return record->values[field] < 0 ? NULL : record->texts[field];
}

static struct trace_job job_of(const struct reading *reading, const int64_t *values)
{
    int64_t slots = values[SWF_ASKED_SLOTS] > 0 ? values[SWF_ASKED_SLOTS] : values[SWF_GIVEN_SLOTS];
    int64_t cpu_s = MIN(values[SWF_CPU_S], values[SWF_RUN_S]);
    double cpu_ms = (double)cpu_s * (double)slots * SECOND_MS;
    int64_t submit_ms = reading->origin_ms + values[SWF_SUBMIT_S] * SECOND_MS;
    int64_t start_ms = values[SWF_WAIT_S] < 0 ? 0 : submit_ms + values[SWF_WAIT_S] * SECOND_MS;
    return (struct trace_job){
        .submit_ms = submit_ms,
        .start_ms = start_ms,
        .end_ms = start_ms ? start_ms + values[SWF_RUN_S] * SECOND_MS : 0,
        .run_ms = values[SWF_RUN_S] * SECOND_MS,
        .limit_ms = values[SWF_ASKED_S] * SECOND_MS,
        .cpu_ms = cpu_s < 0 ? -1 : (int64_t)MIN(cpu_ms, (double)AMOUNT_MAX),
        .slots = slots,
        .given_slots = MAX(values[SWF_GIVEN_SLOTS], 0),
        .memory_bytes = MAX(values[SWF_ASKED_KB], 0) * KIB,
        .memory_scope = SCOPE_PER_TASK,
    };
}

static bool read_job(struct reading *reading, char *line, struct error *err)
{
    struct record record;
    if (!parse_record(line, &record, err))
        return false;
    const int64_t *values = record.values;
    const bool lacks[DROPS] = {
        [DROP_NO_SIZE] = values[SWF_ASKED_SLOTS] <= 0 && values[SWF_GIVEN_SLOTS] <= 0,
        [DROP_NO_SUBMIT_TIME] = values[SWF_SUBMIT_S] < 0,
        [DROP_NO_RUN_TIME] = values[SWF_RUN_S] <= 0,
        [DROP_NO_REQUESTED_TIME] = values[SWF_ASKED_S] <= 0,
    };
    for (enum drop cause = 0; cause < DROPS; cause++)
        if (lacks[cause])
            return reading_drop(reading, cause);
    struct job_names names = {
        .job = record.texts[SWF_NUMBER],
        .user = known(&record, SWF_USER),
        .queue = queue_name(reading, known(&record, SWF_QUEUE)),
        .group = known(&record, SWF_GROUP),
    };
    return reading_add_job(reading, job_of(reading, values), names, err);
}

static bool read_line(struct reading *reading, char *line, struct error *err)
{
    return *line == ';' ? read_header(reading, line + 1, err) : read_job(reading, line, err);
}

const struct format swf_format = {"SWF", recognises, read_line};
