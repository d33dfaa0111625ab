/* amend.h - what commands change after the fact: jobs, and parts of the policy that no file holds.
 */
#pragma once

#include "controller/core/internal.h"

/* modify.c */

void handle_modify(struct core *core, struct call *call);

/* revive.c */

/* Reopens a finished job if the call, which requeues, may and would affect it. `record` may be
 * NULL. The caller gives it its dependency again, once an element waits. */
enum refusal_code job_revive(struct core *core, struct call *call, struct job *job,
                             Pb__JobRecord *record, const struct indices *selection);

/* members.c: the parts of an array that a call is about. See engine/family.h. */

struct picked {
    struct job *member;
    Pb__JobRecord *record; /* Its own, once members_read() has been called. */
    bool has_waiting;      /* Among the elements picked. */
    bool has_bystanders;
};

struct picking {
    struct indices selection; /* Empty: every element. */
    unsigned states;          /* Of the elements to pick. */
    unsigned spared_states;   /* The others in these states are bystanders. */

    struct picked *items; /* The members that have such elements, in order. */
    size_t count;
    enum refusal_code lack; /* Why there are none. */
};

void members_pick(struct picking *picking, const struct job *job, struct arena *arena);

/* Gives each its record, as the next revision. False if `whole` is NULL, or no longer the job's. */
bool members_read(struct picking *picking, const Pb__JobRecord *whole, struct arena *arena);

/* Where there are bystanders, the picked elements become an offshoot, which takes the member's
 * place in `picking`. Refused, with nothing changed, if the job would become too intricate. */
struct refusal members_divide(struct core *core, struct picking *picking, Pb__JobRecord *whole,
                              struct arena *arena);
void members_store(struct core *core, const struct picking *picking, Pb__JobRecord *whole,
                   struct arena *arena);

/* For this member's elements. */
void member_write_event(struct core *core, struct call *call, const struct job *member,
                        struct job_event event);

/* fields.c */

struct spec_changes {
    bool needs_owner;    /* It changes what is done with the owner's rights. */
    bool needs_waiting;  /* It would not reach an attempt that has started. */
    bool needs_presence; /* It would not reach a forwarded one. */
    bool renames;        /* It changes the name, or the limit on running elements. */
    bool resizes;        /* It changes the request, though perhaps only its amounts. */
};

/* Gives `wanted` the parts of `stored` that never change. */
void spec_keep_fixed(const Pb__JobSpec *stored, Pb__JobSpec *wanted);
struct spec_changes spec_compare(const Pb__JobSpec *stored, const Pb__JobSpec *wanted,
                                 struct arena *arena);

/* nudges.c */

void handle_move(struct core *core, struct call *call);
void handle_swap(struct core *core, struct call *call);
void handle_bar(struct core *core, struct call *call);
void handle_force(struct core *core, struct call *call);
void handle_post(struct core *core, struct call *call);

/* amendments.c */

struct amendment {
    struct arena memory;
    const char *key;
    Pb__Amendment *terms;
    UT_hash_handle hh;
};

bool amendment_restore(struct core *core, const struct entity *entity);
struct amendment *amendment_find(const struct core *core, Pb__Amendment__KindCase kind,
                                 const char *name);
void amendment_put(struct core *core, const Pb__Amendment *terms); /* In place of any like it. */
void amendment_remove(struct core *core, struct amendment *amendment);

/* Gives the engine the stated policy with every amendment. That takes time for each job. */
void amendments_apply(struct core *core);
void amendments_free(struct core *core);
struct advance_reservation amendment_reservation(const Pb__Amendment *terms, struct arena *arena);
void handle_show_amendments(struct core *core, struct call *call);

/* manage.c */

void handle_manage(struct core *core, struct call *call);

/* objects.c */

void handle_show_server(struct core *core, struct call *call);

/* With the attributes that the engine keeps. NULL if there is no such queue or host. */
const Pb__PbsObject *object_view(const struct core *core, Pb__PbsObject__Kind kind,
                                 const char *name, struct arena *arena);

/* Copies of what qmgr has made, in order of creation. */
struct pbs_site site_gather(const struct core *core, struct arena *arena);

/* proposals.c */

void handle_amend(struct core *core, struct call *call);

/* bookings.c */

/* Whether it is sound, and the hosts have the slots beside other reservations. */
struct refusal reservation_check(struct core *core, const Pb__Amendment *terms,
                                 struct arena *arena);
