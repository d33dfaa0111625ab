/* manifest.c - from a file to a job that can run on hosts. */
#include "base/os/files.h"
#include "base/units.h"
#include "workloads/hosts/hosts.h"
#include "workloads/syntax/yaml.h"

#include <errno.h>
#include <unistd.h>

#define KINDS "GenericJob, PyTorchTrainingJob, XGBoostTrainingJob, MPIJob"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

enum {
    MOST_DOCUMENTS = 100,
};

static const char *read_text(struct arena *arena, const char *path, struct error *err)
{
    struct buffer content = {0};
    bool read = text_equal(path, "-") ? file_read_fd(STDIN_FILENO, MANIFEST_MAX_BYTES, &content)
                                      : file_read(path, MANIFEST_MAX_BYTES, &content);
    if (!read && errno == EFBIG)
        error_set(err, "it is larger than 1 MB");
    else if (!read)
        error_set(err, "cannot read it: %m");
    else if (strlen(buffer_text(&content)) != content.size)
        read = FAIL(err, "it holds NUL bytes, as UTF-16 does; save it as UTF-8");
    const char *text = text_skip_bom(buffer_finish(&content, arena));
    return read ? text : NULL;
}

/* At the start of a line, YAML allows these dashes no other meaning. */
static const char *next_document(const char *text)
{
    while ((text = strstr(text, "\n---"))) {
        text++;
        if (strchr(BLANKS, text[strlen("---")]))
            return text;
    }
    return NULL;
}

/* Empty lines stand for what comes before it, so that messages have the file's line numbers. */
static json_t *decode_part(struct arena *arena, const char *text, const char *start,
                           const char *end, struct strings *warnings, struct error *err)
{
    struct buffer part = {0};
    for (const char *at = text; at < start; at++)
        buffer_repeat(&part, '\n', *at == '\n');
    buffer_append(&part, start, end ? (size_t)(end - start) : strlen(start));
    json_t *document = yaml_decode(buffer_text(&part), arena, warnings, err);
    buffer_free(&part);
    return document;
}

static bool decode_all(struct arena *arena, const char *text, json_t *documents,
                       struct strings *warnings, struct error *err)
{
    const char *start = text;
    for (int count = 0; start; count++) {
        if (count == MOST_DOCUMENTS)
            return FAIL(err, "it has more than %d documents", MOST_DOCUMENTS);
        const char *end = next_document(start);
        if (end && *start == '%') /* A directive belongs to the document after it. */
            end = next_document(end);
        json_t *document = decode_part(arena, text, start, end, warnings, err);
        if (!document)
            return false;
        if (!json_is_null(document))
            json_array_append_new(documents, document);
        start = end;
    }
    size_t count = json_array_size(documents);
    return count == 1 || (count ? FAIL(err, "it has %zu documents; give each job a file", count)
                                : FAIL(err, "it is empty"));
}

json_t *manifest_load(struct arena *arena, const char *path, struct strings *warnings,
                      struct error *err)
{
    const char *text = read_text(arena, path, err);
    json_t *documents = json_array();
    bool decoded = text && decode_all(arena, text, documents, warnings, err);
    json_t *job = decoded ? json_incref(json_array_get(documents, 0)) : NULL;
    json_decref(documents);
    return job;
}

bool workload_is_mpi(const struct workload *workload)
{
    return text_equal(workload->kind->name, "MPIJob");
}

static bool is_words(const json_t *list)
{
    EACH_ITEM (word, list)
        if (!json_is_string(word.value))
            return false;
    return !list || json_is_array(list);
}

static bool is_variables(const json_t *list)
{
    EACH_ITEM (variable, list) {
        const char *name = field_string(variable.value, "name");
        const json_t *value = field(variable.value, "value");
        if (!*name || strchr(name, '=') || (value && !json_is_string(value)))
            return false;
    }
    return !list || json_is_array(list);
}

/* On Kubernetes the API server does this. */
static bool check_container(const json_t *container, struct error *err)
{
    static const char *const lists[] = {"command", "args"};
    static const char *const maps[] = {"resources.requests", "resources.limits"};
    EACH (key, lists, ARRAY_LEN(lists))
        if (!is_words(field(container, *key)))
            return FAIL(err, "%s must be a list of words", *key);
    EACH (key, maps, ARRAY_LEN(maps)) {
        struct arena passing = {0};
        const json_t *map = field(container, *key);
        bool read = (!map || json_is_object(map) || FAIL(err, "it must be a map")) &&
                    amounts_read(&passing, map, &(struct amounts){0}, err);
        arena_free(&passing);
        if (!read)
            return FAIL(err, "%s: %s", *key, err->text);
    }
    return is_variables(field(container, "env")) ||
           FAIL(err, "env must be a list of names and values");
}

static bool check_crew(const struct workload *workload, const struct crew *crew, struct error *err)
{
    if (!check_container(workload_container(workload, crew->template), err))
        return FAIL(err, "%s.template: the container's %s", crew->path, err->text);
    const char *host = demand_of(workload, crew).host;
    if (host[strspn(host, NAME_LETTERS)])
        return FAIL(err, "%s.template: %s is not the name of a host", crew->path, host);
    json_t *pod = workload_pod(workload, (struct replica){crew}, (struct pod_terms){0});
    const json_t *command = field(workload_container(workload, pod), "command");
    bool runs = json_array_size(command) && is_words(command);
    json_decref(pod);
    return runs || FAIL(err,
                        "%s.template: the container needs a command of words, since no image "
                        "gives one",
                        crew->path);
}

static const struct workload_kind *kind_of(const json_t *job, struct error *err)
{
    struct arena passing = {0};
    const char *name = field_string(job, "kind");
    bool runs = strings_contain(text_split(&passing, KINDS, ", "), name);
    arena_free(&passing);
    if (!*name)
        error_set(err, "kind is missing; it must be one of " KINDS);
    else if (!runs)
        error_set(err, "kind %.100s cannot run on hosts; it must be one of " KINDS, name);
    else if (!field_is(job, "apiVersion", T9K_JOB_VERSION))
        error_set(err, "apiVersion must be " T9K_JOB_VERSION);
    else
        return workload_kind_of(T9K_JOB_VERSION, name);
    return NULL;
}

bool manifest_read(const json_t *job, struct workload *workload, struct error *err)
{
    const struct workload_kind *kind = kind_of(job, err);
    *workload = (struct workload){0};
    if (!kind || !workload_read(kind, job, workload, err))
        return false;
    workload->paused = false;
    workload->debugs = false;
    EACH (crew, workload->crews, workload->crew_count)
        if (!check_crew(workload, crew, err))
            return false;
    return true;
}
