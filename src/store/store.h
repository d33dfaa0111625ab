/* store.h - the cluster's durable state. Records are opaque here; wire/records.proto defines them.
 *
 * A `struct store` is one connection, used by one thread at a time. One connection writes, and any
 * number read. Failure is sticky: once a call has failed, the rest do nothing and find nothing,
 * until store_end() reports it. So callers check once, at the end of a transaction. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"
#include "model/job.h"

struct store;

enum store_mode {
    STORE_READ,
    STORE_WRITE,
};

/* `location` is the path of a SQLite file, or a postgresql:// URL. For writing, creates the store
 * if need be. Refuses, and leaves untouched, one written by a later release, what is no store, a
 * file on a network file system and, for writing, an earlier format. No error shows a password. */
struct store *store_open(const char *location, enum store_mode mode, struct error *err);
void store_close(struct store *store); /* Accepts NULL. */

/* Reads between these see one moment. Writes are on disk when store_end() returns true. If the
 * connection to a server is lost during store_end(), they may be there although it returns false;
 * the next transaction connects again, and sees which it was. Pairs may nest, and then only the
 * outermost chooses the mode and commits. */
void store_begin(struct store *store, enum store_mode mode);
bool store_end(struct store *store, struct error *err);

/* Fails the transaction, for a caller that cannot make sense of what it read. */
void store_reject(struct store *store, const char *what, job_id job);

/* Numbers that only grow, so that none is ever used twice. */
struct counters {
    uint64_t epoch; /* Of the controller: one more at each start. */
    uint64_t last_job;
    uint64_t last_attempt;
    uint64_t last_event;
};

struct counters store_read_counters(struct store *store);
void store_write_counters(struct store *store, const struct counters *counters);

/* Scripts and environments are stored once for each content. A zeroed digest stands for none. */
struct digest {
    unsigned char bytes[32];
};

struct digest digest_of_bytes(struct bytes content);
bool digests_equal(const struct digest *a, const struct digest *b);
bool digest_is_empty(const struct digest *digest);
struct digest store_add_payload(struct store *store, struct bytes content);
struct bytes store_read_payload(struct store *store, struct digest digest, struct arena *arena);

struct stored_job {
    job_id id;
    const char *user;  /* This and the next two are written, to search by, and not read back. */
    const char *queue; /* Empty: a search of any queue finds it. */
    const char *name;  /* NULL unless the user gave one. */
    int64_t end_ms;    /* 0 while unfinished. */
    struct digest script;
    struct digest environment;
    struct bytes record;
    struct bytes holds;
    bool is_untouched; /* Only read: it has neither elements nor events. */
};

void store_add_job(struct store *store, const struct stored_job *job);
void store_replace_job(struct store *store,
                       const struct stored_job *job); /* Its queue, name and record. */
void store_write_holds(struct store *store, job_id job, struct bytes holds);
void store_finish_job(struct store *store, job_id job, int64_t end_ms);
bool store_read_job(struct store *store, job_id id, struct arena *arena, struct stored_job *job);

/* Only its record and payloads, which costs less. The record has no data if there is no such job.
 */
struct stored_job store_read_record(struct store *store, job_id id, struct arena *arena);

struct job_ids {
    job_id *items;
    size_t count;
};

void job_ids_sort(struct job_ids ids); /* Quick if they are in order, as one user's are. */

/* Both give ids in rising order: of the unfinished jobs, and those that ended at `since_ms` or
 * later. */
struct job_search {
    int64_t since_ms;
    const char *user;  /* Or NULL for all. */
    const char *queue; /* Or NULL for all. */
};
struct job_ids store_find_jobs(struct store *store, const struct job_search *search,
                               struct arena *arena);

/* At most `limit` of the ids below `before`, whenever their jobs ended: the highest, in rising
 * order. */
struct job_ids store_find_latest(struct store *store, const struct job_search *search,
                                 job_id before, uint32_t limit, struct arena *arena);

/* A hint that this read transaction will read these jobs in rising or in falling order, which
 * lets it read them in batches. */
void store_expect_jobs(struct store *store, struct job_ids ids);

struct name_search {
    int64_t since_ms;
    const char *user;
    const char *name;
    bool prefix;
    bool latest_only;
};
struct job_ids store_find_named(struct store *store, const struct name_search *search,
                                struct arena *arena);

struct records {
    struct bytes *items;
    size_t count;
};

/* Elements are keyed by their first position, and never overlap. */
void store_write_element(struct store *store, job_id job, uint32_t first, struct bytes record);
void store_delete_element(struct store *store, job_id job, uint32_t first);

/* At most `limit`, in order, from the one that begins at or last before position `from`. */
struct records store_read_elements(struct store *store, job_id job, uint32_t from, uint32_t limit,
                                   struct arena *arena);

/* The position under which an event for several elements is filed. */
#define SEVERAL_ELEMENTS (-1)

void store_add_event(struct store *store, job_id job, int64_t position, struct bytes record);

/* As store_write_element() and store_add_event(), for the cost of one. */
void store_write_step(struct store *store, job_id job, uint32_t first, struct bytes element,
                      struct bytes event);

/* Those filed under positions from `first` up to, not including, `end`. By position, then as added.
 */
struct records store_read_events(struct store *store, job_id job, int64_t first, int64_t end,
                                 struct arena *arena);

/* The reply to a call that changed something, in case the caller asks again. */
struct receipt {
    struct bytes key;
    uint32_t uid;
    int64_t time_ms;
    struct bytes reply;
};

void store_add_receipt(struct store *store, const struct receipt *receipt);

/* Looks for `key` and `uid`, and sets `reply`. */
bool store_find_receipt(struct store *store, struct receipt *receipt, struct arena *arena);
void store_drop_receipts(struct store *store, int64_t before_ms);

/* Stored: add at the end, never renumber. */
enum entity_kind {
    ENTITY_HOST,
    ENTITY_QUEUE,
    ENTITY_LEDGER,
    ENTITY_CLUSTER_KEY,
    ENTITY_MEMBER,
    ENTITY_INVITATION,
    ENTITY_AMENDMENT,
    ENTITY_TOKEN,
    ENTITY_USE,
    ENTITY_PARTNER,
    ENTITY_VISIT,
    ENTITY_CLOUD,
};

struct entity {
    enum entity_kind kind;
    const char *name;
    struct bytes record;
};

struct entities {
    struct entity *items;
    size_t count;
};

void store_write_entity(struct store *store, const struct entity *entity);
void store_delete_entity(struct store *store, enum entity_kind kind, const char *name);

/* In the order in which they were first written. */
struct entities store_read_entities(struct store *store, struct arena *arena);

void store_add_audit(struct store *store, int64_t time_ms, struct bytes record);

/* At most `limit` of those from `since_ms` on, in the order in which they were added. Goes on after
 * `*cursor`, which is 0 at first, and moves it. */
struct records store_read_audit(struct store *store, int64_t since_ms, int64_t *cursor,
                                uint32_t limit, struct arena *arena);

/* Whether several controllers can use it, as with PostgreSQL. The rest is only for such stores. */
bool store_is_shared(const struct store *store);

struct candidate {
    const char *id;      /* Random, of this process. */
    const char *address; /* HOST:PORT, where nodes reach it; empty if they cannot. */
    int64_t duration_ms;
};

struct lease {
    bool held; /* By this candidate. */
    uint64_t epoch;
    const char *holder_address;
    struct strings addresses; /* Of all controllers seen in the last 30 days, sorted. */
};

/* Notes the candidate's address, and renews its lease, or takes one that has expired by the
 * database's clock. Taking it gives an epoch above every earlier one, and above counters.epoch.
 * This is a transaction of its own. */
bool store_contend(struct store *store, const struct candidate *candidate, struct arena *arena,
                   struct lease *lease, struct error *err);

/* Lets another take over at once. Does nothing unless the candidate is the holder. */
void store_release_lease(struct store *store, const struct candidate *candidate);

/* From now on a write transaction fails, and changes nothing, unless the lease has this epoch. */
void store_fence(struct store *store, uint64_t epoch);
