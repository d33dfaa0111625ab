/* course.h - what the two families' rules and statuses share. */
#pragma once

#include "workloads/life/life.h"
#include "workloads/syntax/times.h"
#include "workloads/syntax/trees.h"

struct course {
    const struct workload *workload;
    const struct scene *scene;
    struct logbook *book;
    int64_t wake_ms;
};

/* The pod of the replica's present attempt, even if it has gone; or NULL. */
const struct sighting *present_pod(const struct scene *scene, const struct logbook *book,
                                   size_t ordinal);
const struct sighting *existing_pod(const struct scene *scene,
                                    size_t ordinal); /* Of any attempt. */
size_t count_fates(const struct logbook *book, size_t first, size_t count, enum fate fate);

void course_tell(struct course *course, bool warns, const char *reason, const char *format, ...)
    PRINTF_LIKE(4);
void course_end(struct course *course, enum fate fate, const char *reason, const char *format, ...)
    PRINTF_LIKE(4);

/* Gives these replicas new attempts, whatever has become of them. */
void course_renew(struct course *course, size_t first, size_t count);

/* Whether that moment has come. If not, the course wakes then. */
bool course_has_reached(struct course *course, int64_t moment_ms);

void t9k_advance(struct course *course);
void volcano_advance(struct course *course);

json_t *t9k_status(const struct workload *workload, const struct scene *scene,
                   const struct logbook *book, struct status_terms terms);
json_t *volcano_status(const struct workload *workload, const struct scene *scene,
                       const struct logbook *book, struct status_terms terms);
