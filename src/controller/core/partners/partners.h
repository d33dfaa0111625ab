/* partners.h - the core's dealings with other clusters.
 *
 * A job is handed over exactly once because each attempt is offered once, on one link, after it is
 * stored here. The partner stores its visit before it answers, and keeps it until the result is
 * stored here. When a link is lost, the next one's greeting settles every attempt in doubt. */
#pragma once

#include "controller/core/internal.h"
#include "engine/abroad/abroad.h"

struct backlog {
    int64_t jobs;
    int64_t tasks;
};

/* A message that waits its turn behind an offer whose user is being looked up. */
struct parked {
    struct arena memory;
    Pb__Link *message;
    struct parked *prev;
    struct parked *next;
};

struct partner {
    struct arena memory;
    Pb__Partner *terms;
    struct link *link; /* Or NULL. */
    bool greeted;      /* It has greeted us on that link, */
    bool has_greeting; /* and we have greeted it. */
    int64_t lost_ms;
    char *trouble; /* With the last call to it, or NULL. */
    bool rejected;
    struct buffer berths; /* Theirs and ours, packed, as last said on this link. */
    struct buffer own_berths;
    struct map visits;           /* By attempt. */
    VEC(struct backlog) backlog; /* Of its jobs that wait here, by queue index. */
    struct parked *parked;
    size_t parked_bytes;
};

struct visit {
    struct partner *partner;
    uint64_t attempt;
    job_id job;
    bool stopped;
    struct buffer result; /* Empty until there is one. */
    uint64_t told;        /* A hash of the last report. */
    size_t queue;         /* Where it counts as waiting, unless `tasks` is 0. */
    int64_t tasks;
};

/* roll.c */

struct partner *partner_find(const struct core *core, const char *name); /* Or NULL. */

/* Replaces and stores them. `terms` may point into the present ones. NULL: a new partner. */
struct partner *partner_settle(struct core *core, struct partner *partner,
                               const Pb__Partner *terms);
void partner_remove(struct core *core, struct partner *partner);
bool partner_restore(struct core *core, const struct entity *entity);
void partners_begin(struct core *core); /* Once all is restored. */
void partners_free(struct core *core);

/* pairing.c */

void handle_pairing(struct core *core, struct call *call);
Pb__Rejection *partner_admit(struct core *core, uint64_t link_id, const char *key,
                             const Pb__Knock *knock, struct arena *arena);

/* talk.c */

void partner_link_open(struct core *core, struct partner *partner, uint64_t link_id);
void partner_greet(struct core *core, struct partner *partner);
void partner_link_lost(struct core *core, struct partner *partner);
bool partner_receive(struct core *core, struct partner *partner, const struct frame *frame);
void partner_resume(struct core *core, struct partner *partner); /* With what was parked. */

/* berths.c */

void berths_announce(struct core *core, struct partner *partner); /* If they have changed. */
struct refusal berths_check(const struct core *core, const struct partner *partner,
                            const char *name, int64_t tasks, struct arena *arena);

/* Why there is no link to it, or NULL. Accepts NULL. */
const char *partner_trouble(const struct partner *partner, struct arena *arena);

/* Tells the engine what each of the queues that it sends to will take. */
void outlets_review(struct core *core);

/* trips.c: our jobs, there. */

struct partner *partner_of_trip(const struct core *core, const struct run *run); /* Or NULL. */
struct runs trips_to(const struct core *core, const struct partner *partner, struct arena *arena);
void trips_send_changes(struct core *core);
void trips_reconcile(struct core *core, struct partner *partner, Pb__Greeting *greeting);
bool trip_take_report(struct core *core, struct partner *partner, Pb__Report *report,
                      struct arena *arena);

/* voyages.c: what is stored and shown of those. */

int64_t element_slots(const Pb__Element *element);
void trip_keep_element(struct run *run, Pb__Element *theirs, struct arena *arena);
void trip_fill_element(const struct run *run, Pb__Element *element, struct arena *arena);
bool trip_restore(struct core *core, struct job *job, const Pb__Element *element, struct run stored,
                  struct arena *arena);
void trip_annotate(const struct core *core, const struct run *run, bool with_reasons,
                   Pb__Span *span, struct arena *arena);

/* For what can be done only there. */
struct refusal trip_refusal(const struct run *run, struct arena *arena);

/* offers.c and visits.c: their jobs, here. */

/* False if its user must be looked up first. */
bool offer_take(struct core *core, struct partner *partner, const Pb__Launch *offer);
void guest_accounts_free(struct core *core);

struct visit *visit_begin(struct core *core, struct partner *partner, uint64_t attempt, job_id job);
bool visit_restore(struct core *core, const struct entity *entity);
void visit_obey(struct core *core, struct visit *visit, const Pb__Order *order);
void visit_signal(struct core *core, const struct visit *visit, int signal);
void visit_forget(struct core *core, struct visit *visit);
void visit_send_home(struct core *core, struct visit *visit, const char *why);
void visit_conclude(struct core *core, struct visit *visit, Pb__Element *element, const char *why);
void visit_recount(struct core *core, struct visit *visit);
struct job *visit_job(const struct core *core, const struct visit *visit); /* NULL at its end. */
bool guest_is_untried(const struct job *job); /* It waits, and has never run. */
bool guest_is_stopped_from_home(const struct core *core, job_id job);
void visit_free(struct visit *visit);

/* reports.c */

void report_send(struct core *core, const struct partner *partner, Pb__Report *report);
Pb__Report report_of(uint64_t attempt, job_id job, Pb__Element *element, const char *why);
void visit_report(struct core *core, struct visit *visit);
void visit_note_news(struct core *core, const struct visit *visit); /* For a later report. */

/* Before and after the engine's changes are written. */
void visits_dismiss_unfit(struct core *core);
void visits_report_changes(struct core *core);

/* What changes without an event: why they wait, and what they have used. */
void visits_refresh(struct core *core);
int64_t visits_wake_ms(const struct core *core);

/* flows.c */

void handle_show_partners(struct core *core, struct call *call);
