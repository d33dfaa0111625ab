/* spool.h - a node's folder of attempts. Only the daemons can write in it.
 * A record is a Launch frame followed by Status frames; agent.h says what its lock means. */
#pragma once

#include "node/agent.h"

#define SPOOL_SOCKET "supervisors.sock"

enum spool_file {
    SPOOL_RECORD,
    SPOOL_JOB_FILE,
    SPOOL_HOST_FILE,
    SPOOL_AFFINITY_FILE,
    SPOOL_PROGRAM_FILE,
    SPOOL_INPUT_FILE,
    SPOOL_FREQUENCY_LIST, /* There only while the attempt has set the processors' frequency. */
    SPOOL_CGROUP_LIST,    /* There only while the attempt has cgroups. */
    SPOOL_DEVICE_FILE,
    SPOOL_RUNTIME_FILE,     /* A script for the container's runtime. */
    SPOOL_CONTAINER_FOLDER, /* There only while the attempt may have containers in Docker. */
    SPOOL_FILES,
};

struct attempt_ids {
    uint64_t *items;
    size_t count;
};

char *spool_path(struct arena *arena, const char *spool, uint64_t attempt, enum spool_file file);
struct attempt_ids spool_list(struct arena *arena, const char *spool);

/* The new record, open and locked; or -1, leaving nothing behind. */
int spool_create(const char *spool, const Pb__Launch *launch, struct error *err);
struct record_state spool_inspect(const char *spool, uint64_t attempt, struct arena *arena);

/* With any cgroups, processes in them, and frequencies, that a killed supervisor has left. If it
 * fails the record stays, and spool_remove_files() is all that need be tried again. */
bool spool_remove(const char *spool, uint64_t attempt, struct error *err);
bool spool_remove_files(const char *spool, uint64_t attempt, struct error *err);

/* For the supervisor, which holds the record open. */
Pb__Launch *record_read_launch(int record, struct arena *arena); /* NULL if it is damaged. */
bool record_note(int record, const Pb__Status *status);          /* Whole, or not at all. */
bool record_is_removed(int record);
