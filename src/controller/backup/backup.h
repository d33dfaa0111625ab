/* backup.h - the parts of sluice-store. What succeeds says so on standard output. */
#pragma once

#include "store/copy.h"

#define WORD_FOR_SQLITE "sqlite"

struct restore_options {
    const char *file;
    const char *store; /* A URL, WORD_FOR_SQLITE, or NULL for the home's present store. */
    int64_t next_job;  /* Or 0. */
};

struct import_options {
    struct strings files;
    const char *config;
    int64_t next_job; /* Or 0. */
};

bool import_run(struct arena *arena, const char *home, const struct import_options *options,
                struct error *err);
bool backup_make(struct arena *arena, const char *home, const char *file, struct error *err);
bool backup_restore(struct arena *arena, const char *home, const struct restore_options *options,
                    struct error *err);

/* Says nothing. It copies what the store's transaction sees, if one is under way. */
bool backup_write(struct arena *arena, struct store *store, const char *file, uint64_t *jobs,
                  struct error *err);

/* Reads all of it, and gives NULL if it is damaged. The caller closes the result. */
struct store *backup_open(const char *file, struct stamp *stamp, struct copied *content,
                          struct error *err);

#define DRAFT_MARK ".unfinished-"

/* draft.c: a private file that is written under another name, and removed if a signal ends the
 * program. There is one at a time. */
const char *draft_create(struct arena *arena, const char *final_path, struct error *err);
void draft_remove(void);

/* Of a file or a folder. */
bool sync_to_disk(const char *path, struct error *err);

/* The present time, for the name of a file that is kept. */
const char *moment_for_name(struct arena *arena);

/* premises.c: the home, and the SQLite store in it. */
bool premises_are_own(const char *home, struct error *err);

/* Makes the home if need be. Fails while its controller runs, and keeps one from starting until the
 * program ends. */
bool premises_occupy(struct arena *arena, const char *home, struct error *err);

/* Gives the home's SQLite store, if there is one, a name of its own. `successor` takes its place in
 * one step, unless that is NULL. */
bool premises_replace_file(struct arena *arena, const char *home, const char *successor,
                           struct error *err);

/* numbers.c: where the counters of a restored store begin. */
struct evidence {
    struct stamp backup;
    struct counters highest; /* Of the backup, and every store that could be read. */
    bool complete;           /* One of those is the store that the cluster last used. */
};

void evidence_add(struct evidence *evidence, const struct stamp *store, bool was_last_used);

/* `next_job` is 0 unless the administrator chose it. */
bool numbers_choose(const struct evidence *evidence, int64_t next_job, int64_t now_ms,
                    struct counters *counters, struct error *err);
void numbers_explain(const struct evidence *evidence, int64_t next_job,
                     const struct counters *counters);
