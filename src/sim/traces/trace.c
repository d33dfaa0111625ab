/* trace.c - finds the files, tells their format, and hands each line to its reader. */
#include "sim/traces/trace.h"

#include "base/os/files.h"
#include "sim/traces/format.h"
#include "sim/traces/gzip.h"

#include <sys/stat.h>

enum {
    MAX_LINES_BEFORE_A_RECORD = 100
};

static const struct format *const formats[] = {&swf_format, &lsf_format, &torque_format};

struct log_file {
    const char *path;
    const struct format *format; /* NULL until a line shows it. */
    size_t foreign_lines;        /* Before that one. */
    struct reading reading;
};

static const struct format *format_of(const char *line)
{
    EACH (format, formats, ARRAY_LEN(formats))
        if ((*format)->recognises(line))
            return *format;
    return NULL;
}

static bool read_line(struct log_file *file, const struct log_line *line, struct error *damage)
{
    if (!file->format && !line->flaw)
        file->format = format_of(line->text);
    file->foreign_lines += !file->format;
    if (line->flaw || !file->format)
        return FAIL(damage, "%s", text_or(line->flaw, "not a record of any known log"));
    bool sound = file->format->read(&file->reading, line->text, damage);
    arena_free(&file->reading.scratch);
    file->reading.shares.count = 0;
    return sound;
}

static void note_damage(struct trace *trace, const char *path, size_t number, const char *what)
{
    if (trace->damaged_lines++ < TRACE_DAMAGE_KEPT)
        strings_add(&trace->arena, &trace->damage,
                    arena_printf(&trace->arena, "%s:%zu: %s", path, number, what));
}

static bool is_within_bounds(const struct trace *trace)
{
    return trace->jobs.count <= TRACE_MAX_JOBS && trace->hosts.all.count <= TRACE_MAX_HOSTS;
}

static void read_lines(struct log_file *file, struct line_reader *reader, struct progress *progress)
{
    struct trace *trace = file->reading.trace;
    struct log_line line;
    struct error damage;
    while (file->foreign_lines <= MAX_LINES_BEFORE_A_RECORD && is_within_bounds(trace) &&
           line_reader_next(reader, &line)) {
        if (!read_line(file, &line, &damage))
            note_damage(trace, file->path, line.number, damage.text);
        progress_reading(progress, trace->jobs.count);
    }
    VEC_FREE(file->reading.shares);
    VEC_FREE(file->reading.queue_names);
    labels_free(&file->reading.queue_numbers);
}

static bool accept_file(struct trace *trace, const struct log_file *file, struct error *err)
{
    if (!is_within_bounds(trace))
        return FAIL(err, "%s: a trace may have %d jobs and %d hosts", file->path, TRACE_MAX_JOBS,
                    TRACE_MAX_HOSTS);
    if (!file->format)
        return !file->foreign_lines ||
               FAIL(err,
                    "%s is not SWF, lsb.acct or a Torque accounting log, in ASCII or UTF-8, "
                    "plain or compressed with gzip",
                    file->path);
    if (trace->format && !text_equal(trace->format, file->format->name))
        return FAIL(err, "%s is in %s format, but the files before it are in %s format", file->path,
                    file->format->name, trace->format);
    trace->format = file->format->name;
    if (file->format == &swf_format)
        trace->origin_ms = MIN(trace->origin_ms, file->reading.origin_ms);
    return true;
}

static bool read_file(struct trace *trace, const char *path, struct progress *progress,
                      struct error *err)
{
    struct log_file file = {path, .reading = {trace, .origin_ms = UNDATED_ORIGIN_MS}};
    struct line_reader *reader = gzip_open_lines(path, err);
    if (!reader)
        return false;
    size_t damaged_before = trace->damaged_lines;
    read_lines(&file, reader, progress);
    if (!file.format) {
        /* It is no log at all, and a complaint about each line would bury that. */
        trace->damaged_lines = damaged_before;
        trace->damage.count = MIN(trace->damage.count, damaged_before);
    }
    return line_reader_close(reader, err) && accept_file(trace, &file, err);
}

/* LSF keeps other logs beside its accounts, and some of them repeat the same jobs. */
static void list_folder(struct arena *arena, const char *folder, struct strings *files)
{
    struct strings names = file_list(arena, folder);
    const char *prefix = "";
    EACH (name, names.items, names.count)
        if (text_starts(*name, "lsb.acct"))
            prefix = "lsb.acct";
    EACH (name, names.items, names.count) {
        const char *path = file_resolve(arena, folder, *name);
        if (text_starts(*name, prefix) && !file_is_directory(path))
            strings_add(arena, files, path);
    }
}

static bool list_files(struct arena *arena, struct strings paths, struct strings *files,
                       struct error *err)
{
    EACH (path, paths.items, paths.count) {
        size_t before = files->count;
        if (file_is_directory(*path))
            list_folder(arena, *path, files);
        else
            strings_add(arena, files, *path);
        if (files->count == before)
            return FAIL(err, "the folder %s holds no files, or cannot be read", *path);
    }
    return true;
}

/* Its jobs would count double. */
static bool none_comes_twice(struct arena *arena, struct strings files, struct error *err)
{
    struct labels seen = {0};
    const char *repeated = NULL;
    EACH (file, files.items, files.count) {
        struct stat facts;
        if (stat(*file, &facts) != 0)
            continue;
        const char *identity = arena_printf(arena, "%lu %lu", facts.st_dev, facts.st_ino);
        repeated = labels_find(&seen, identity) ? *file : repeated;
        labels_add(&seen, identity);
    }
    labels_free(&seen);
    return !repeated || FAIL(err, "the log %s is named twice", repeated);
}

static int compare_arrivals(const void *a, const void *b)
{
    const struct trace_job *first = a;
    const struct trace_job *second = b;
    if (first->submit_ms != second->submit_ms)
        return COMPARE(first->submit_ms, second->submit_ms);
    return COMPARE(first->position, second->position);
}

void trace_put_in_order(struct trace *trace)
{
    VEC_SORT(trace->jobs, compare_arrivals);
}

void trace_narrow(struct trace *trace, struct period period)
{
    size_t kept = 0;
    VEC_EACH (job, trace->jobs)
        if (period_holds(period, job->submit_ms))
            trace->jobs.items[kept++] = *job;
    trace->jobs.count = kept;
}

bool trace_read(struct trace *trace, struct strings paths, struct progress *progress,
                struct error *err)
{
    struct strings files = {0};
    if (!list_files(&trace->arena, paths, &files, err) ||
        !none_comes_twice(&trace->arena, files, err))
        return false;
    trace->origin_ms = INT64_MAX;
    EACH (file, files.items, files.count)
        if (!read_file(trace, *file, progress, err))
            return false;
    trace_put_in_order(trace);
    trace->origin_ms = trace->jobs.count ? MIN(trace->origin_ms, trace->jobs.items->submit_ms) : 0;
    return true;
}

void trace_free(struct trace *trace)
{
    VEC_FREE(trace->jobs);
    VEC_FREE(trace->stays);
    labels_free(&trace->users);
    labels_free(&trace->queues);
    labels_free(&trace->charges);
    labels_free(&trace->hosts);
    intern_clear(&trace->records);
    arena_free(&trace->arena);
}
