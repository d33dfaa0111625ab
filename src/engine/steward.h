/* steward.h - tasks that have identities and rules of their own, as pods do.
 *
 * The engine cannot know such rules, so it asks its owner's steward while it tries a job. A job
 * whose groups have a `dossier` is a stand-in: its tasks are placed one at a time, and it never
 * runs. Once it has room it ends, and the steward seats each task as a job of its own, which can
 * then end or be preempted without the others.
 *
 * The steward's answers must follow from the dossiers, the seated jobs, and the claims and lifts
 * that it has been told of. When anything else changes them, call engine_reconsider(). */
#pragma once

#include "engine/engine.h"

#define ANY_TASK (-1)

/* Whom a task is taken to share the hosts with. */
enum company {
    COMPANY_NONE,
    COMPANY_STAYING, /* Not the attempts that have been evicted. */
    COMPANY_ALL,
};

struct inquiry {
    const struct job *job; /* Or a copy with other terms, so go by its id. */
    size_t group;
    int64_t task; /* Counted within the group. For ANY_TASK, object only where all would. */
    enum company company;
    bool for_later; /* Room would be kept for it, which is no use where it waits for company. */
};

struct objection {
    const char *text; /* NULL: there is none. It must last until the steward is next asked. */
    bool passing;     /* Another job's start may lift it. */
};

/* The tasks of a group come in the order in which they were counted. */
struct posting {
    size_t group;
    struct host *host;
};

struct handover {
    const struct job *stand_in;
    VEC(struct posting) postings;
    VEC(struct run *) victims; /* They have been evicted for it. */
};

struct steward {
    /* The next four are about the task that was last considered. */
    void (*consider)(struct steward *steward, const struct inquiry *inquiry);
    struct objection (*judge_host)(struct steward *steward, const struct host *host);
    struct objection (*judge_company)(struct steward *steward, const struct host *host);
    double (*liking)(struct steward *steward, const struct host *host); /* Added to its score. */
    void (*claim)(struct steward *steward, const struct host *host);

    bool (*claims_hold)(struct steward *steward); /* Now that a victim has been put back. */
    void (*drop_claims)(struct steward *steward);

    /* Why the attempt may not go too, besides those that are lifted; or NULL. `job` is NULL when
     * it would go only to even out the load. */
    const char *(*spares)(struct steward *steward, const struct job *job, const struct run *run);
    void (*lift)(struct steward *steward, const struct run *run, bool lifted);

    /* It must seat at least one job with the stand-in's queue and charge. Besides that it may only
     * lift bars. */
    void (*take_over)(struct steward *steward, const struct handover *handover);

    /* The attempt has been evicted to even out the load. */
    void (*take_away)(struct steward *steward, const struct run *run);

    /* Whether its like could start now on some host that is not among `except`. */
    bool (*could_move)(struct steward *steward, const struct run *run, const struct bits *except);
};

/* Before any job is added. It must outlive the engine. */
void engine_set_steward(struct engine *engine, struct steward *steward);

void engine_reconsider(struct engine *engine);

/* Adds a job of one task that runs on the host, whether or not there is room. */
struct run *engine_seat(struct engine *engine, const struct job_terms *terms, struct host *host);

/* Its room stays charged until it ends, but may be promised to a job that can preempt. */
void engine_evict(struct engine *engine, struct run *run);

/* Ends a job of one element at once, whatever its state. */
void engine_dismiss(struct engine *engine, struct job *job);

/* Gives a waiting job its turn ahead of all others, without preemption. Its bars bind it, and so do
 * the reservations of higher queues. True if it has started. */
bool engine_try_first(struct engine *engine, struct job *job);
