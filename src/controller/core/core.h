/* core.h - the controller as a state machine, with no I/O and no clock.
 *
 * Frames from nodes go in. core_flush() gives a round, which the shell commits and then sends.
 * Nothing that reflects a change leaves before that change is stored, so a crash at any moment
 * loses only what nobody has heard of. One round is out at a time, and the next gathers meanwhile.
 */
#pragma once

#include "base/error.h"
#include "controller/core/call.h"
#include "controller/core/round.h"
#include "engine/engine.h"
#include "torque/server/site.h"

/* A node's connection, or a partner's. The shell numbers them, and never reuses a number. */
struct link {
    uint64_t id;
    struct node *knocked_as; /* NULL for a controller's own node, which may be any host. */
    struct node *node;       /* From its Hello on. */
    struct partner *partner; /* NULL for a node. */
    struct call *calls;      /* By stream. */
    struct call *onward;     /* Others' calls that have been led here, by `onward_stream`. */
    struct link *prev;
    struct link *next;
};

/* What the controller knows of a host besides what the engine does. */
struct node {
    struct host *host;
    struct link *link;    /* Or NULL. */
    uint64_t latest_link; /* On which it has said Hello. */
    struct arena memory;
    Pb__Enrolment *enrolment;
    int64_t lost_ms; /* Since when it has been out of touch, or 0. */
    enum {
        LOSS_IN_GRACE,
        LOSS_AWAITS_ADMINISTRATOR,
        LOSS_SETTLED,
    } loss;
    int64_t failed_starts; /* In a row. */
    char *ailment;         /* By its own account, or NULL. */
    VEC(uint64_t) strays;  /* Attempts that it came back with, and that had been given up. */
    const char *withheld;  /* Why a borrowed host is not in service, or NULL. */
};

/* What nodes and administrators are told of the controller. Each text may be NULL. */
struct front {
    const char *cluster_key;
    const char *address;
    struct strings controllers;
    const char *client_config;
};

/* The store finds old jobs in one round, and removes them in the next. */
struct retention {
    int64_t due_ms;
    VEC(job_id) found;
    uint32_t spared; /* Since the search began with the oldest. */
    bool sweeping;
};

/* Other clusters. See partners/partners.h. */
struct partners {
    VEC(struct partner *) all;
    struct map visits; /* By job id. */
    VEC(job_id) news;  /* Those of them to be reported on. */
    bool berths_stale;
    int64_t refreshed_ms;
    size_t cursor; /* In `visits`, for the next refresh. */
    struct guest_account *accounts;

    /* User names for the shell to take at once, and to answer with core_take_account(). */
    VEC(const char *) wanted_accounts;
};

struct core {
    struct engine *engine;
    const struct policy *stated;  /* As the files have it. The engine's has the amendments too. */
    struct policy *amended;       /* Or NULL, if there are none. */
    struct amendment *amendments; /* By kind and name. */
    struct pbs_site site;         /* Those of them that are qmgr's. */
    uint32_t owner; /* The uid that runs the cluster. Like root, it is an administrator. */
    char *host_name;
    struct counters counters;
    struct round *round;
    struct front front;
    struct link *links;
    struct map links_by_id;
    VEC(struct node *) nodes; /* By host index. */
    VEC(struct invitation *) invitations;
    struct partners partners;
    struct map tokens; /* By id. */
    struct news *news; /* These two may be NULL. */
    struct timeline *timeline;
    struct lending *lending; /* See cloud/cloud.h. NULL if nothing is or can be borrowed. */
    uint32_t last_onward_stream;
    char *(*draw_digits)(struct arena *arena, size_t count); /* The shell's source of secrets. */
    char *store_trouble;                                     /* While set, nothing is changed. */
    int64_t review_ms; /* When a lost host's grace runs out. */
    int64_t next_sweep_ms;
    struct retention retention;

    /* Lent calls for the shell to take: those that await an account, listings that want their next
     * slice, and reconfigurations. */
    VEC(struct call *) errands;

    /* Set by core_receive(), for its frame. That a job is running, as it was told to, frees nothing
     * and answers nobody. Nor does a frame that only opens, feeds or closes a stream. */
    enum {
        NEWS_AWAITED,
        NEWS_UNHURRIED,
        NEWS_OF_LOAD,
    } urgency;

    /* Set by core_receive() if its frame is only passing through, and is to be sent on at once. */
    struct outgoing passing;
    struct call *passing_for;
};

/* The policy must outlive the core, or its replacement by core_configure(). */
struct core *core_create(const struct policy *policy, uint32_t owner, const char *host_name,
                         int64_t now_ms);

/* False if it clashes with what qmgr has made. */
bool core_check_policy(const struct core *core, const struct policy *policy, struct error *err);
void core_configure(struct core *core, const struct policy *policy);

/* Its texts must last until it is replaced. */
void core_set_front(struct core *core, struct front front);

/* For the audit log. `call` is NULL for what Sluice does by itself. */
void core_audit(struct core *core, const struct call *call, const char *action,
                struct strings changes);

/* No round may be out. Calls that are lent stay valid until they are taken back. */
void core_destroy(struct core *core);

/* Restoring, before anything else. Each fails on a record that makes no sense. A job's dependency
 * is restored once the jobs that it names are. */
bool core_restore_entity(struct core *core, const struct entity *entity);
struct job *core_restore_job(struct core *core, const struct job_image *image);
bool core_restore_dependency(struct core *core, struct job *job, const Pb__Condition *dependency);
void core_restore_counters(struct core *core, struct counters counters);

/* Call the first between the entities and the jobs, and the second when all is restored. */
void core_restore_policy(struct core *core);
void core_begin(struct core *core);

/* A link is opened in one of these ways: on the controller's own socket, or by a peer that has
 * proved that it holds `key`. The second gives NULL, or else a rejection in `arena`. */
void core_open_own_link(struct core *core, uint64_t link_id);
Pb__Rejection *core_admit(struct core *core, uint64_t link_id, const char *key,
                          const Pb__Knock *knock, struct arena *arena);

/* The shell has called a partner, which has proved its key; or it has failed to. */
void core_open_partner_link(struct core *core, struct partner *partner, uint64_t link_id);
void core_note_partner_trouble(struct core *core, struct partner *partner, const char *why,
                               bool rejected);

/* False from when a link is severed. The shell keeps it until the round's last orders are sent. */
bool core_has_link(const struct core *core, uint64_t link_id);

/* False: the peer broke the protocol, or has been replaced. Close it, and call core_link_lost(). */
bool core_receive(struct core *core, uint64_t link_id, const struct frame *frame, int64_t now_ms);
void core_link_lost(struct core *core, uint64_t link_id);

/* There is no room for the passing frame. Its stream is cut, and its command will call again. */
void core_cut_passing(struct core *core);

/* Schedules into the round that is gathering. Doing so while another is out leaves core_flush()
 * less to do, and the store less time idle. */
void core_schedule(struct core *core, int64_t now_ms);

/* Schedules, and hands over what has gathered; or NULL. */
struct round *core_flush(struct core *core, int64_t now_ms);

/* The round is committed and its frames are sent. Destroys it. */
void core_settle(struct core *core, struct round *round, int64_t now_ms);

/* When core_flush() is due even if nothing happens. */
int64_t core_wake_ms(const struct core *core);

/* Takes back a call that awaits an account, with what the controller's own host knows of its uid.
 */
void core_continue_call(struct core *core, struct call *call, const Pb__Identity *account);

/* Takes back a call that accepts a pairing, with a new private key. */
void core_continue_pairing(struct core *core, struct call *call, const char *own_key);

/* `identity` is packed, and empty if there is no such account. */
void core_take_account(struct core *core, const char *name, struct bytes identity);

struct slice {
    struct call *call;
    struct arena memory; /* For the shell to free. */
    Pb__Reply *reply;
};

/* Takes back a call whose slice has been read, and may lend it again for the next. False if nobody
 * waits for it. Otherwise start the errands, and then complete the slice. That gives a frame to
 * send at once, whose body lies in the slice's memory. */
bool core_take_slice(struct core *core, struct call *call, struct slice *slice);
struct outgoing core_complete_slice(struct core *core, struct slice *slice);

/* Answers a call that is not lent, after the next commit, and ends it. */
void core_answer(struct core *core, struct call *call, const Pb__Reply *reply);
