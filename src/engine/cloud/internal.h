/* internal.h - what the files of this folder ask of each other. */
#pragma once

#include "engine/cloud/cloud.h"
#include "engine/cloud/hooks.h"
#include "engine/decide/decide.h"

struct cloud {
    struct arena memory;
    struct cloud_catalogue catalogue; /* By priority. */
    int64_t version;                  /* Grows with each catalogue. */

    /* As the last reckoning left them. */
    struct arena reckoned_memory;
    struct cloud_lots lots;
    struct map awaiting;         /* The ids of jobs. */
    struct bits below_threshold; /* Queues. */
};

/* loans.c */

bool loan_has_kind(const struct loan *loan, struct strings kinds);
bool queue_takes_loan(const struct queue *queue, const struct loan *loan);

/* catalogue.c */

bool queue_may_borrow(const struct engine *engine, const struct queue *queue); /* Anything. */
bool queue_takes_template(const struct engine *engine, const struct queue *queue,
                          const struct cloud_template *template);

/* Hosts of one template, for one account. */
struct cloud_kind {
    const struct cloud_template *template;
    const char *account;
};

struct loan kind_loan(struct cloud_kind kind);
struct cloud_lot kind_lot(struct cloud_kind kind); /* Of no hosts. */
struct cloud_lot *cloud_lots_find(struct cloud_lots lots, const struct cloud_lot *like);

struct headroom {
    int64_t hosts;
    int64_t most;
    const char *cap; /* NULL for the template's own. */
};

/* How many more the tightest cap allows. */
struct headroom kind_headroom(const struct policy *policy, struct cloud_kind kind,
                              struct cloud_lots lots);

/* threshold.c */

bool queue_meets_threshold(const struct engine *engine, const struct queue *queue);
int64_t job_startable_elements(const struct job *job);

/* sketch.c: a second engine under the same policy, whose hosts are copies or imagined. Jobs are
 * tried there by the code that places them for real. */

struct sketch;

/* With `as_now`, limits and shared counters begin as full as they are. Otherwise the question is
 * what could ever run. */
struct sketch *sketch_create(const struct engine *real, bool as_now);
void sketch_destroy(struct sketch *sketch);
void sketch_copy_host(struct sketch *sketch, struct host *real); /* Before anything else. */

/* What follows is about this job. */
void sketch_consider(struct sketch *sketch, const struct job *real);

/* The fewest more hosts with which it fits, if it does not without. 0 if `most` are too few. */
int64_t sketch_hosts_needed(struct sketch *sketch, struct cloud_kind kind, int64_t most);
void sketch_add_hosts(struct sketch *sketch, struct cloud_kind kind, int64_t count);

enum sketched {
    SKETCHED_NOWHERE,
    SKETCHED_ON_COPIES,
    SKETCHED_ON_NEW_HOSTS, /* At least in part. The real hosts that it also takes join `beside`. */
};

/* Gives one element room, if it fits. */
enum sketched sketch_place(struct sketch *sketch, struct bits *beside);
