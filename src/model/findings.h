/* findings.h - what became of each setting in the configuration. Nothing is ignored in silence. */
#pragma once

#include "base/arena.h"
#include "model/citation.h"

enum setting_status {
    STATUS_ENFORCED,
    STATUS_NO_EFFECT,
    STATUS_UNSUPPORTED,
    STATUS_UNKNOWN,
    STATUS_INVALID,
};

enum severity {
    SEVERITY_NONE,
    SEVERITY_WARNING,
    SEVERITY_ERROR, /* The configuration does not load. */
};

struct place {
    const char *file;
    int line; /* 0 for the file as a whole. */
};

/* A copy that outlasts the files' text. */
struct citation cite(struct arena *arena, struct place place, const char *key);

struct finding {
    struct place place;
    const char *key;
    enum setting_status status;
    enum severity severity;
    const char *message;
    bool excusable; /* An error for which LSF would only skip the line. */
};

struct findings {
    struct finding *items;
    size_t count;
};

/* Adds to a list whose texts live in `arena`. */
struct notebook {
    struct arena *arena;
    struct findings *findings;
};

void note(struct notebook notebook, struct finding finding, const char *format, ...) PRINTF_LIKE(3);

#define NOTE_ERROR(notebook, place, key, ...)                                                      \
    note(notebook, (struct finding){place, key, STATUS_INVALID, SEVERITY_ERROR}, __VA_ARGS__)
#define NOTE_WARNING(notebook, place, key, status, ...)                                            \
    note(notebook, (struct finding){place, key, status, SEVERITY_WARNING}, __VA_ARGS__)

/* Copies those of `others` that the notebook lacks. The names of files are not copied. */
void findings_adopt(struct notebook notebook, struct findings others);

/* Sorts by place, and leaves one finding for each key there: the worst, with all their messages. */
void findings_merge(struct notebook notebook);

const char *status_name(enum setting_status status);

/* "lsb.queues:12: warning: PRIORTY: unknown key; did you mean PRIORITY?" */
char *finding_text(struct arena *arena, const struct finding *finding);
