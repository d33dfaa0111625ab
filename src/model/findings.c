#include "model/findings.h"

#include "base/text.h"
#include "base/vec.h"

struct citation cite(struct arena *arena, struct place place, const char *key)
{
    return (struct citation){arena_string(arena, place.file), place.line, arena_string(arena, key)};
}

void note(struct notebook notebook, struct finding finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding.message = arena_vprintf(notebook.arena, format, arguments);
    va_end(arguments);
    finding.key = arena_string(notebook.arena, text_or(finding.key, ""));
    ARENA_PUSH(notebook.arena, notebook.findings->items, notebook.findings->count, finding);
}

static int compare_subjects(const struct finding *a, const struct finding *b)
{
    int order = strcmp(a->place.file, b->place.file);
    if (!order)
        order = COMPARE(a->place.line, b->place.line);
    return order ? order : strcmp(a->key, b->key);
}

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first;
    const struct finding *b = second;
    int order = compare_subjects(a, b);
    if (!order)
        order = COMPARE(b->severity, a->severity);
    if (!order)
        order = COMPARE(b->status, a->status);
    return order ? order : strcmp(a->message, b->message);
}

void findings_adopt(struct notebook notebook, struct findings others)
{
    struct findings *own = notebook.findings;
    size_t known = own->count;
    sort_items(own->items, known, sizeof *own->items, compare_findings);
    EACH (finding, others.items, others.count)
        if (!known || !bsearch(finding, own->items, known, sizeof *finding, compare_findings))
            note(notebook, *finding, "%s", finding->message);
}

void findings_merge(struct notebook notebook)
{
    enum {
        LONGEST_MESSAGE = 1000
    };
    struct findings *findings = notebook.findings;
    sort_items(findings->items, findings->count, sizeof *findings->items, compare_findings);
    size_t kept = 0;
    EACH (finding, findings->items, findings->count) {
        struct finding *last = kept ? &findings->items[kept - 1] : NULL;
        if (!last || compare_subjects(last, finding) != 0)
            findings->items[kept++] = *finding;
        else if (finding->severity && !strstr(last->message, finding->message) &&
                 strlen(last->message) < LONGEST_MESSAGE)
            last->message = arena_printf(notebook.arena, "%s; %s", last->message, finding->message);
    }
    findings->count = kept;
}

const char *status_name(enum setting_status status)
{
    static const char *const names[] = {
        [STATUS_ENFORCED] = "enforced",       [STATUS_NO_EFFECT] = "no-effect",
        [STATUS_UNSUPPORTED] = "unsupported", [STATUS_UNKNOWN] = "unknown",
        [STATUS_INVALID] = "invalid",
    };
    return names[status];
}

char *finding_text(struct arena *arena, const struct finding *finding)
{
    static const char *const labels[] = {
        [SEVERITY_NONE] = "no effect", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};
    const char *line = finding->place.line ? arena_printf(arena, ":%d", finding->place.line) : "";
    return text_flatten(arena_printf(arena, "%s%s: %s: %s%s%s", finding->place.file, line,
                                     labels[finding->severity], finding->key,
                                     *finding->key ? ": " : "", finding->message));
}
