/* controllers.h - the controllers of jobs. They exist only while this replica leads. */
#pragma once

#include "kube/api/feed.h"
#include "kube/options.h"
#include "kube/writes/outbox.h"
#include "workloads/life/life.h"

struct cluster;

struct controller_terms {
    struct event_base *loop;
    struct api *api;
    const struct kube_options *options;
    struct cluster *cluster;
    void (*wake)(void *context); /* Asks for a turn. */
    void *context;
    struct outbox *outbox; /* Shared by all. It is sent after their turns. */
};

struct controller_class {
    void *(*start)(const struct controller_terms *terms); /* NULL if its kinds are switched off. */
    int64_t (*turn)(void *self); /* When it wants another, by the wall clock; or NEVER_MS. */
    void (*halt)(void *self);    /* Stops its feeds. */
    void (*destroy)(void *self); /* No letter of its own is answered after this. */

    /* These may be NULL. They follow the scheduler's feed, which lists afresh after `start`. The
     * object may be neither kept nor changed. */
    void (*pods_listing)(void *self);
    void (*pod_changed)(void *self, const json_t *pod, bool deleted);
    void (*pods_listed)(void *self);
};

extern const struct controller_class job_controller;
extern const struct controller_class cron_controller;
extern const struct controller_class cost_controller;

struct controllers;

struct controllers *controllers_start(struct controller_terms terms); /* Makes the outbox. */

/* In two steps. Between them the api must abandon its writes, or be destroyed. */
void controllers_halt(struct controllers *controllers);
void controllers_destroy(struct controllers *controllers);

/* Returns when to call it again, by the steady clock, or NEVER_MS. */
int64_t controllers_turn(struct controllers *controllers, bool binding);

/* These accept NULL. */
void controllers_pods_listing(struct controllers *controllers);
void controllers_pod_changed(struct controllers *controllers, const json_t *pod, bool deleted);
void controllers_pods_listed(struct controllers *controllers);

/* The rest is for the controllers themselves. */

#define UNSEEN_MS (30 * SECOND_MS) /* After which what was created is taken to have gone again. */

const char *meta_text(const json_t *object, const char *key); /* Of its metadata. Or empty. */

/* Posts an event about a job or a CronJob. */
void controller_tell(const struct controller_terms *terms, const char *version, const char *kind,
                     const json_t *object, struct notice notice);

/* The body of a call that deletes this very object, and in time what it owns. */
json_t *deletion_of(const char *uid);
