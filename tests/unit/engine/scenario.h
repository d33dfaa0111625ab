/* scenario.h - tests as tables: a cluster, its files, and what happens and is seen there in turn.
 * Each scenario is a test of its own, played with the engine's shortcuts and again without them. */
#pragma once

#include "base/units.h"
#include "engine/world.h"

enum cue_kind {
    CUE_NONE,
    CUE_OFFER,
    CUE_WAIT,
    CUE_UTC_OFFSET,
    CUE_END,
    CUE_VICTIMS_END,
    CUE_CONTROL,
    CUE_USE_CPU,
    CUE_SET_PRIORITY,
    CUE_FAIL_LAUNCH,
    CUE_HOST,
    CUE_CLOSE,
    CUE_RECONFIGURE,
    CUE_STATES,
    CUE_SLOTS,
    CUE_ON,
    CUE_UNITS,
    CUE_WHY,
    CUE_WARNING,
    CUE_PROSPECTS,
    CUE_WISH,
    CUE_SHARES,
};

struct cue {
    enum cue_kind kind;
    int line;
    const char *want; /* "..." in it stands for any text. */
    job_id job;
    int64_t numbers[2];
    const char *name;
    const struct job_spec *spec;
    const struct attribute *attributes; /* Up to one without a name. */
    const struct world_files *files;
};

struct scenario {
    const char *name;
    struct world_hosts hosts;
    struct world_files files;
    struct cue cues[24];
};

int scenarios_run(const char *file, const struct scenario *scenarios, size_t count);
#define RUN_SCENARIOS(table) scenarios_run(__FILE__, table, ARRAY_LEN(table))

#define NORMAL(body) QUEUE("normal", body)
#define GROUPS(rows) SECTION("UserGroup", "GROUP_NAME GROUP_MEMBER\n" rows)
#define SIM(keys) .applications = SECTION("Application", "NAME = sim\n" keys)

/* Parts of a job. */
#define IN_SIM .application = "sim"
#define TEN .indices = "1-10"
#define NEEDS(amounts) .requirement = "rusage[" amounts "]"

/* The clock starts at 00:00 UTC on this day. */
#define TODAY "Wed Sep 27 "
#define MINUTES(count) ((count)*INT64_C(60))
#define HOURS(count) ((count)*INT64_C(3600))

#define CUE(kind, ...)                                                                             \
    {                                                                                              \
        CUE_##kind, __LINE__, __VA_ARGS__                                                          \
    }

/* What happens. Only WAIT, in seconds, schedules. */
#define JOB(...) REFUSE(NOTHING, __VA_ARGS__)
#define REFUSE(code, ...)                                                                          \
    CUE(OFFER, .numbers = {REFUSED_##code}, .spec = &(const struct job_spec){__VA_ARGS__})
#define WAIT(seconds) CUE(WAIT, .numbers = {seconds})
#define UTC_OFFSET(seconds) CUE(UTC_OFFSET, .numbers = {seconds})
#define END(id) CUE(END, .job = (id))
#define VICTIMS_END CUE(VICTIMS_END, NULL) /* Every attempt that has been told to end does so. */
#define STOP(id) CUE(CONTROL, .job = (id), .numbers = {ACTION_STOP})
#define RESUME(id) CUE(CONTROL, .job = (id), .numbers = {ACTION_RESUME})
#define KILL(id) CUE(CONTROL, .job = (id), .numbers = {ACTION_KILL})
#define USE_CPU_TIME(id, seconds) CUE(USE_CPU, .job = (id), .numbers = {seconds})
#define SET_PRIORITY(id, added, system) CUE(SET_PRIORITY, .job = (id), .numbers = {added, system})
#define FAIL_LAUNCH(id) CUE(FAIL_LAUNCH, .job = (id))
#define HOST(host, ...)                                                                            \
    CUE(HOST, .name = (host), .attributes = (const struct attribute[]){__VA_ARGS__, {NULL}})
#define CLOSE(host) CUE(CLOSE, .name = (host), .numbers = {true})
#define OPEN(host) CUE(CLOSE, .name = (host), .numbers = {false})
#define RECONFIGURE(...) CUE(RECONFIGURE, .files = &(const struct world_files){__VA_ARGS__})

/* What is seen, after scheduling. See world.h for the forms. */
#define STATES(want) CUE(STATES, want)
#define SLOTS(want) CUE(SLOTS, want) /* The running slots of each job: "29 9". */
#define ON(id, want) CUE(ON, want, id)
#define UNITS(id, want) CUE(UNITS, want, id)
#define WHY(id, want) CUE(WHY, want, id)
#define WARNING(id, want) CUE(WARNING, want, id) /* As at submission; "" if it can run. */
#define PROSPECTS(id, want) CUE(PROSPECTS, want, id)
#define WISH(id, want) CUE(WISH, want, id)                     /* "run", "warn", "stop" or "end" */
#define SHARES(queue, want) CUE(SHARES, want, .name = (queue)) /* "ann=0.333 bob=0.541" */
#define ANN(priority) SHARES("normal", "ann=" #priority)
