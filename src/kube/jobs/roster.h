/* roster.h - the jobs that are controlled, and what each is known to own. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "kube/jobs/controllers.h"
#include "workloads/life/life.h"
#include "workloads/syntax/trees.h"

#define DIGEST_ANNOTATION "batch.sluice/digest"

enum holding_kind {
    HOLDING_POD,
    HOLDING_BATCH_JOB,
    HOLDING_T9K_GROUP,
    HOLDING_VOLCANO_GROUP,
    HOLDING_SERVICE,
    HOLDING_CONFIG_MAP,
    HOLDING_COMMAND,
    WATCHED_HOLDINGS,

    /* These never change, and are only created. So no right to read Secrets is needed. */
    HOLDING_SECRET = WATCHED_HOLDINGS,
    HOLDING_VOLUME_CLAIM,
    HOLDING_NETWORK_POLICY,
    HOLDING_KINDS,
};

extern const struct holding_traits {
    const char *version;
    const char *name;
    const char *plural;
    const char *body; /* The key of what is kept up to date, or NULL. */
} holding_kinds[HOLDING_KINDS];

/* An object of a job's. One that has been asked for counts from then on, without a UID. */
struct holding {
    enum holding_kind kind;
    char *name;
    struct sighting sighting;
    char *digest; /* Of what it was made from. */
    char *word;   /* A group's phase, or a Command's action. */
    uint64_t listing;
    bool made_here; /* And not by an earlier controller. */
    bool in_flight;
    bool wanted;
    int64_t expected_until_ms; /* By when its watch must have shown it, or 0. */
};

struct job_file {
    uint64_t key;
    const struct workload_kind *kind;
    json_t *object; /* NULL while only what it owns has been seen. */
    uint64_t listing;
    struct map holdings;

    bool stirred;
    int64_t wake_ms;
    char *outdated; /* Its version that a write has replaced, until the next is seen. */
    json_t *status; /* As last written, or NULL. */
    int64_t status_delay_ms;
    int64_t status_rests_ms;
    int64_t generation; /* The one whose remarks have been made. */
    bool equipped;      /* Its accessories are as they should be. */

    size_t pod_weight; /* By the size of the last one. */

    char *trouble;
    char *rejection;
    int64_t delay_ms;
    int64_t rests_ms; /* It writes no object before then. */
};

struct roster {
    const struct controller_terms *terms;
    struct map files;
    VEC(uint64_t) stirred;
    int64_t wake_ms; /* No job wakes before then. */
    struct map errands;
    uint64_t last_errand;
};

uint64_t job_key(const char *space, const char *uid);
struct job_file *roster_take(struct roster *roster, uint64_t key); /* Makes it if need be. */
void roster_drop(struct roster *roster, struct job_file *file);
void roster_stir(struct roster *roster, struct job_file *file);
void roster_wake_at(struct roster *roster, struct job_file *file, int64_t moment_ms);
void roster_clear(struct roster *roster);

enum holding_kind holding_kind_of(const json_t *object);
uint64_t holding_key(enum holding_kind kind, const char *name);
struct holding *holding_find(const struct job_file *file, enum holding_kind kind, const char *name);
struct holding *holding_take(struct job_file *file, enum holding_kind kind, const char *name);

/* Removes the holdings that have gone. */
void holdings_forget(struct job_file *file);

/* sightings.c. An object that no job owns is passed over. */
void roster_see(struct roster *roster, enum holding_kind kind, const json_t *object,
                uint64_t listing, bool deleted);
void roster_sweep(struct roster *roster, enum holding_kind kind, uint64_t listing);

/* errands.c. Each takes over its JSON. */
void errand_create(struct roster *roster, struct job_file *file, json_t *object,
                   enum urgency urgency);
void errand_update(struct roster *roster, struct job_file *file, json_t *object);
void errand_delete(struct roster *roster, struct job_file *file, struct holding *holding);
void errand_store_logbook(struct roster *roster, struct job_file *file, const char *text,
                          json_t *notices);
void errand_store_status(struct roster *roster, struct job_file *file, json_t *status);
void errand_delete_job(struct roster *roster, struct job_file *file);
void errand_tell(struct roster *roster, const struct job_file *file, struct notice notice);
void errands_free(struct roster *roster);

/* reconcile.c */
void job_reconcile(struct roster *roster, struct job_file *file);

/* keys.c: gives an SSH Secret a new pair of keys, unless it has one. */
void secret_add_keys(json_t *secret);
