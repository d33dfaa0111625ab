/* call.h - a command's request, from its arrival until it is answered.
 * A call can be lent to another thread. Until it is taken back, only that thread touches its arena,
 * inquiry and listing, or changes its message. A listing leaves the arena alone after its first
 * slice. */
#pragma once

#include "base/text.h"
#include "store/store.h"
#include "wire/codec.h"

#include <uthash.h>

/* All that the store has of one job. */
struct job_image {
    Pb__JobRecord *record;
    Pb__Holds *holds;
    int64_t end_ms;
    struct digest script;
    struct digest environment;
    bool is_untouched; /* As in struct stored_job. */
    Pb__Element **elements;
    size_t element_count;
};

/* What a call needs from the store before the core can answer it. Names in its conditions are
 * turned into ids in place. */
struct inquiry {
    int64_t recent_since_ms;
    bool name_means_latest;
    struct bytes earlier_reply; /* If `answered_before`. */
    bool answered_before;
    struct job_image *finished; /* Those of the jobs named that have finished. */
    size_t finished_count;
    Pb__JobRecord **records; /* For each of the call's subjects; NULL where there is none. */
    Pb__Condition **bound;   /* On a second inquiry, the dependencies of those records. */
    size_t bound_count;
    Pb__AuditPage *audit;
    Pb__Element *element; /* The one whose output is wanted, or NULL. */
    uint32_t owner;
};

/* A listing is read from the store in slices. */
struct listing {
    struct job_search search;
    bool of_administrator;
    bool begun;
    bool has_ids;   /* From the engine, in no order, before it begins. */
    bool has_older; /* Than those. */
    struct job_ids ids;
    size_t next;       /* In `ids`. */
    uint32_t position; /* In that job. */
    struct arena slice_memory;
    Pb__Reply *slice;
};

struct call {
    struct link *link; /* NULL once nobody waits for the answer. */
    uint32_t stream;
    bool lent;
    struct arena arena;
    Pb__Identity *caller;
    bool awaits_account;   /* It is lent, so that the shell can look up the caller's uid. */
    bool has_hung_up;      /* Meanwhile. */
    bool by_token;         /* The caller is its owner, whoever made the call. */
    bool beyond_its_host;  /* The caller has rights for which its host may not vouch. */
    const char *host_name; /* The caller's. */
    Pb__Call *message;     /* NULL until it arrives. */
    struct inquiry inquiry;
    struct listing listing;
    bool is_advised;
    int credit; /* Replies that the caller has room for. */
    struct watch *watch;
    job_id lifeline;
    struct link *onward; /* Where its stream has been led, or NULL. */
    uint32_t onward_stream;
    UT_hash_handle hh;
    UT_hash_handle onward_hh;
};

/* Returns whether anyone still waits for the answer. If not, the call is freed. */
bool call_take_back(struct call *call);
void call_destroy(struct call *call);

/* The conditions in the call's message, one by one; NULL where a job has none. */
size_t call_condition_count(const struct call *call);
Pb__Condition *call_condition(const struct call *call, size_t which);

/* A job that is requeued waits for the jobs that it once named, and only its record says which.
 * Returns whether the store must be asked again, for those. */
bool call_widen_inquiry(struct call *call);

/* The jobs whose records it needs, one by one. */
size_t call_subject_count(const struct call *call);
job_id call_subject(const struct call *call, size_t which);
