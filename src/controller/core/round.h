/* round.h - one group commit: what to store, and what may be sent once it is stored. */
#pragma once

#include "base/vec.h"
#include "store/expiry.h"
#include "wire/frame.h"

/* Jobs submitted together share these, so each is hashed once. */
struct payload {
    struct bytes content;
    struct digest digest; /* Empty until it is stored. */
};

struct new_job {
    struct stored_job job;
    struct payload *script; /* Or NULL. */
    struct payload *environment;
};

enum write_kind {
    WRITE_HOLDS,
    WRITE_JOB_END,
    WRITE_ELEMENT,
    WRITE_NO_ELEMENT,
    WRITE_EVENT,
    WRITE_REVIVAL, /* Takes `count` elements from position `number` out of their records. */
};

struct job_write {
    enum write_kind kind;
    job_id job;
    int64_t number; /* A position, or the time of the job's end. */
    uint32_t count;
    bool is_end; /* Of elements. */
    struct bytes record;
};

struct outgoing {
    uint64_t link;
    struct frame frame;
    job_id launch_of; /* If set, the body is a bare Launch that lacks this job's stored parts. */
    bool is_array;    /* That job. */
    bool may_wait;    /* For the next frame on its link. */
};

struct audit_entry {
    int64_t time_ms;
    struct bytes record;
};

/* A step in removing old jobs. */
struct pruning {
    struct job_ids doomed;
    bool sweeps;                 /* For payloads. The store says in it whether to go on. */
    struct expiry_search search; /* Unless its limit is 0. */
    struct job_ids found;
};

struct round {
    struct arena arena;
    struct counters counters;
    VEC(struct new_job) jobs;
    VEC(struct stored_job) revisions;
    VEC(struct job_write) writes;
    VEC(struct receipt) receipts;
    VEC(struct entity) entities; /* One whose record has no data is deleted. */
    VEC(struct audit_entry) audits;
    int64_t drop_receipts_before_ms; /* 0: none. */
    struct pruning pruning;
    bool has_job_from_qsub;
    bool must_write; /* Even if only the counters. */

    VEC(struct outgoing) outgoing;
    VEC(uint64_t) severed;        /* Links that the shell is to close. */
    VEC(struct bytes) scripts;    /* Each a ScriptCall for the shell to run. */
    VEC(struct call *) inquiries; /* Calls that need to consult the store, after the writes. */
    VEC(job_id) retired;          /* Finished, and pinned until this round is committed. */
};

bool round_writes(const struct round *round);
bool round_is_empty(const struct round *round);
void round_put_entity(struct round *round, enum entity_kind kind, const char *name,
                      const ProtobufCMessage *record); /* NULL deletes it. */

/* The result is good until the next call. */
struct outgoing *round_send(struct round *round, uint64_t link, enum frame_kind kind,
                            uint32_t stream, const ProtobufCMessage *message);
void round_destroy(struct round *round); /* Accepts NULL. */
