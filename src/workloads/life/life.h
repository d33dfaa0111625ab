/* life.h - how a job goes on from what is seen of its replicas. No I/O, and no clock.
 *
 * All that must be remembered is in its logbook. The owner calls life_advance(), stores the logbook
 * if that has changed, and only then does what life_needs() says. A pod carries the number of its
 * attempt, so whenever the owner dies, its successor neither repeats nor forgets a restart. */
#pragma once

#include "base/units.h"
#include "workloads/syntax/phase.h"
#include "workloads/workload.h"

#define INVALID_SPEC "InvalidSpec"
#define DEADLINE_EXCEEDED "DeadlineExceeded"

#define MOST_ATTEMPTS (INT64_C(1) << 48)

/* A replica's pod, or on bare hosts its process. */
struct sighting {
    const char *uid;
    int64_t attempt;
    enum phase phase; /* As it was before it began to leave. */
    bool ready;
    bool leaving; /* It is being deleted, or has been. */
    bool gone;
    bool disrupted; /* It failed because its node was short of room, or shut down. */
    int64_t exit_code;
    int64_t container_restarts;
    int64_t created_ms;
    int64_t ended_ms;
    json_t *containers; /* Their names and states, or NULL. */
};

struct scene {
    int64_t now_ms;
    const struct sighting **pods; /* By ordinal. NULL where there is none. */
    const char *rejection;        /* Why one of its objects can never be created, or NULL. */

    /* Volcano's alone. */
    const char *group_phase; /* NULL while it has no PodGroup. */
    const char *command;     /* An action that a Command asks for, or NULL. */
    const char *command_uid;
};

enum fate {
    FATE_OPEN,
    FATE_SUCCEEDED,
    FATE_FAILED,
    FATE_ABORTED, /* It may be resumed. */
    FATE_TERMINATED,
    FATES,
};

struct logbook_line {
    int64_t attempt;
    int64_t restarts;
    int64_t fate;     /* Open, succeeded, or failed for good. */
    int64_t seen;     /* Its pod has existed, so that its absence is an eviction. */
    int64_t rests_ms; /* It is not started again before then. */
    int64_t lost_ms;  /* When it was evicted, while a policy's timeout runs. */
};

struct notice {
    bool warns;
    const char *reason;
    const char *text;
};

struct logbook {
    struct arena memory;
    struct logbook_line *lines; /* By ordinal. */
    int64_t restarts;
    int64_t version;
    int64_t size; /* For which its replicas were started, if a change restarts them. */
    int64_t paused;
    int64_t resumed_ms;
    int64_t fate;
    int64_t ended_ms;
    const char *reason; /* Of its fate. Like the next two, never NULL. */
    const char *message;
    const char *command_uid; /* The last that was obeyed. */

    /* What life_advance() has done. They are not stored. */
    struct notice *notices;
    size_t notice_count;
};

/* From logbook_text(), or from an empty text. One of another job counts as empty. */
void logbook_read(const struct workload *workload, const char *text, struct logbook *book);
char *logbook_text(const struct workload *workload, struct logbook *book); /* In its memory. */
void logbook_free(struct logbook *book);

/* Returns when to call it again though nothing has changed, or NEVER_MS. */
int64_t life_advance(const struct workload *workload, const struct scene *scene,
                     struct logbook *book);

enum need {
    NEED_NOTHING,
    NEED_START,
    NEED_REMOVAL,
};

/* Fills in one need for each ordinal. */
void life_needs(const struct workload *workload, const struct scene *scene,
                const struct logbook *book, enum need *needs);

struct pod_terms life_pod_terms(const struct logbook *book, size_t ordinal);

/* When the job itself is to be deleted, or NEVER_MS. */
int64_t life_expiry_ms(const struct workload *workload, const struct logbook *book);

struct status_terms {
    const json_t *previous; /* Whose times are kept where nothing has changed. May be NULL. */
    const char *trouble;    /* Why an object cannot be created for now, or NULL. */
};

json_t *life_status(const struct workload *workload, const struct scene *scene,
                    const struct logbook *book, struct status_terms terms);
const char *status_phase(const json_t *status);
