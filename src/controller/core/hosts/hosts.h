/* hosts.h - the core's dealings with hosts: who they are, what they run, and losing them. */
#pragma once

#include "base/units.h"
#include "controller/core/core.h"

/* roster.c */

struct node *node_of(struct core *core, struct host *host);             /* Made if it is new. */
struct node *node_find(const struct core *core, const char *name);      /* Or NULL. */
struct link *link_to(const struct core *core, const struct host *host); /* Or NULL. */

/* Replaces and stores it. `enrolment` may point into the present one. */
void node_enrol(struct core *core, struct node *node, const Pb__Enrolment *enrolment);
bool enrolment_restore(struct core *core, const struct entity *entity);
void roster_expect_hosts(struct core *core);

/* Takes an empty host out of the cluster and the store, with its key. Frees `node`. */
void roster_remove(struct core *core, struct node *node);
void roster_free(struct core *core);

/* invitations.c */

struct invitation {
    struct arena memory;
    Pb__Invitation *terms;
};

bool invitation_restore(struct core *core, const struct entity *entity);
void handle_invite(struct core *core, struct call *call);
void invitation_add(struct core *core, const Pb__Invitation *terms);
struct invitation *invitation_find(const struct core *core, const char *id); /* Or NULL. */

/* The one, not yet expired, whose id and secret make up `text`; or NULL. */
struct invitation *invitation_shown(const struct core *core, const char *text);
void invitation_withdraw(struct core *core, struct invitation *invitation);
void invitations_withdraw_expired(struct core *core);
void invitations_free(struct core *core);

/* Why none can be made that lasts so long, or NULL. */
const char *invitation_objection(const struct core *core, int64_t life_ms);
bool secrets_match(const char *a, const char *b);

/* admission.c */

/* NULL if a node beside a controller may take that name. */
Pb__Rejection *own_name_check(struct core *core, const char *name, struct arena *arena);

/* links.c */

struct link *link_open(struct core *core, uint64_t id, struct node *knocked_as);
void link_send(struct core *core, const struct link *link, Pb__Link message);
void link_welcome(struct core *core, const struct link *link);
void links_welcome_all(struct core *core);

/* A value that hosts share is measured by another of them when its reporter comes or goes. */
void links_welcome_reassigned(struct core *core);
void link_sever(struct core *core, struct link *link);
void links_sever_node(struct core *core, const struct node *node); /* Even before their Hello. */
bool link_is_own(const struct link *link); /* To a node beside a controller. */
bool link_vouches_for_administrators(const struct link *link);

/* Tells the engine whether anything keeps jobs off the host. */
void node_assess(struct core *core, struct node *node);

/* orders.c */

void orders_send_changes(struct core *core);
void order_send(struct core *core, const struct link *link, const struct run *run);
void order_send_launch(struct core *core, const struct link *link, const struct run *run);
void order_send_revision(struct core *core, const struct link *link, const struct run *run);
void orders_send_revision(struct core *core, const struct run *run); /* To all its hosts. */
void order_send_end(struct core *core, const struct link *link, uint64_t attempt,
                    enum ending ending);
bool run_is_on(const struct run *run, const struct host *host);
bool run_spans_hosts(const struct run *run);

/* It gains the job's record, script and environment as the round is committed. */
void launch_send(struct core *core, const struct link *link, const struct run *run,
                 const Pb__Launch *bare);

/* statuses.c */

void status_take(struct core *core, struct node *node, const Pb__Status *status);
void statuses_reconcile(struct core *core, struct node *node, const Pb__Hello *hello);

/* usage.c */

/* Makes the host's status part of the run's, unless it is far larger than a real one. Returns the
 * run's processor time on all its hosts. */
int64_t usage_note(struct run *run, const struct host *host, const Pb__Status *status);

/* outages.c */

/* A daemon that restarts is back sooner, and some clients take an unknown state for an end. */
#define UNNOTICED_MS (5 * SECOND_MS)

struct runs {
    struct run **items;
    size_t count;
};

void runs_sort(struct runs runs); /* By attempt. */
struct runs runs_on_host(const struct host *host, struct arena *arena);
void run_declare_lost(struct engine *engine, struct run *run);
void run_give_up(struct engine *engine, struct run *run, const struct host *lost);
void outage_begin(struct core *core, struct node *node);
void outages_begin_all(struct core *core); /* At the controller's start. */
void outages_review(struct core *core);

/* Stops waiting for a lost host. Returns how many jobs that ends or requeues. */
size_t outage_give_up(struct core *core, struct node *node);

/* Its code is REASON_NONE while the run's hosts are in touch, or have only just gone. */
struct reason outage_explain(const struct core *core, const struct run *run, struct arena *arena);

/* tend.c */

Pb__Roster *roster_begin(const struct core *core, struct arena *arena); /* Without hosts. */
void handle_show_hosts(struct core *core, struct call *call);
void handle_tend(struct core *core, struct call *call);
