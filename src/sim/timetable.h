/* timetable.h - which policy holds at each minute of the week. */
#pragma once

#include "base/vec.h"
#include "lsf/config/config.h"
#include "sim/machine.h"
#include "torque/server/site.h"

/* Some fields of a queue's policy. The engine does not know of presets. */
struct preset {
    const char *name;
    bool strict;
    struct reserving reserving;
    bool backfills;
    enum job_order order;
};

const struct preset *preset_named(const char *name); /* Or NULL. */

struct timetable_entry {
    int week_minute; /* From which it holds. */
    const struct policy *policy;
};

struct timetable {
    VEC(struct timetable_entry) entries;  /* In order, the first from minute 0. */
    VEC(struct timetable_entry) versions; /* Each policy once. */
    VEC(struct policy *) owned;
};

/* Files that load. Either may be NULL, and without LSF's there is one open queue. */
struct configuration {
    struct lsf_config *lsf;
    struct torque_config *torque;
};

/* What is laid over the files. Each may be NULL. */
struct overlay {
    const struct preset *preset;
    const struct pbs_site *site;
    const struct machine *machine; /* For its additions. */
};

/* The configuration and all that the overlay points to must outlive the result. */
struct timetable timetable_create(const struct configuration *files, struct overlay overlay);
void timetable_free(struct timetable *timetable);

struct policy_in_force {
    const struct policy *policy;
    int64_t until_ms; /* When to ask again, or NEVER_MS. */
};

struct policy_in_force timetable_at(const struct timetable *timetable, int64_t time_ms,
                                    int64_t utc_offset_ms);
