/* internal.h - what the core's own files ask of each other. */
#pragma once

#include "controller/core/hosts/hosts.h"
#include "wire/convert.h"
#include "wire/offshoots.h"

/* core.c */

/* Turns the engine's changes so far into writes and frames of this round. */
void core_take_changes(struct core *core);

/* calls.c */

bool calls_receive(struct core *core, struct link *link, const struct frame *frame);
void call_resume(struct core *core, struct call *call);
void call_end(struct core *core, struct call *call);
void call_refuse(struct core *core, struct call *call, struct refusal refusal);

/* Answers with the refusal, if it is one, and otherwise with `reply`. NULL is an empty reply. */
void call_conclude(struct core *core, struct call *call, struct refusal refusal,
                   const Pb__Reply *reply);
void call_lend_to_shell(struct core *core, struct call *call);
struct subject identity_subject(const struct core *core, const Pb__Identity *identity,
                                struct arena *arena);
bool caller_is_administrator(const struct core *core, const struct call *call, struct arena *arena);

/* Or an administrator. */
bool identity_is_operator(const struct core *core, const Pb__Identity *identity,
                          struct arena *arena);
bool caller_is_operator(const struct core *core, const struct call *call, struct arena *arena);
bool caller_sees_all_jobs(const struct core *core, const struct call *call, struct arena *arena);
Pb__Result *reply_add_result(struct arena *arena, Pb__Reply *reply, struct refusal refusal);

/* Each of these answers its call, now or later. */
void handle_submit(struct core *core, struct call *call);
void handle_control(struct core *core, struct call *call);
void handle_checkpoint(struct core *core, struct call *call);
void handle_set_priority(struct core *core, struct call *call);
void handle_set_latch(struct core *core, struct call *call);
void handle_wait(struct core *core, struct call *call);
void handle_describe(struct core *core, struct call *call);
void handle_list(struct core *core, struct call *call);
void handle_read_audit(struct core *core, struct call *call);

/* audit.c */

/* As core_audit(), for one change. */
void audit_line(struct core *core, const struct call *call, const char *action, const char *format,
                ...) PRINTF_LIKE(4);

/* specs.c */

struct petition {
    const Pb__Identity *owner;
    const char *host;           /* From which it was submitted. */
    const struct job *replaces; /* NULL for a new job. */
    struct indices selection;   /* Of that job's elements. */
    const Pb__JobSpec *stored;  /* That job's. */
};

/* Whether one of the queues that it names takes the job as it is. */
struct admission spec_examine(struct core *core, struct call *call, const struct petition *petition,
                              const Pb__JobSpec *spec);
void spec_localise(const struct core *core, Pb__JobSpec *spec, struct arena *arena);

/* Sets all of the record, and of its spec, that follows from the admission. */
void record_take_admission(const struct core *core, Pb__JobRecord *record,
                           const struct admission *admission, struct arena *arena);

/* submit.c */

/* Enters a job that another cluster offers, for the call's caller. Sets `id` unless it is refused.
 */
struct refusal submit_guest(struct core *core, struct call *call, const Pb__Launch *offer,
                            Pb__Homeland *origin, job_id *id);
struct stored_job record_to_store(struct round *round, const Pb__JobRecord *record);

/* routing.c */

/* As spec_examine(), with the routes, access lists, bounds and defaults that qmgr has set. The spec
 * gains those defaults. */
struct admission spec_route(struct core *core, struct call *call, const struct petition *petition,
                            Pb__JobSpec *spec);

/* control.c */

bool caller_administers_queue(const struct core *core, struct call *call,
                              const struct queue *queue);

/* An event with no count is of every element. */
void job_write_event(struct core *core, struct call *call, const struct job *job,
                     struct job_event event);

/* Sets `job` if it is unfinished, and otherwise says why it cannot be had. */
enum refusal_code find_unfinished(const struct core *core, job_id id, struct job **job);

/* In which role the caller may act on those elements of an unfinished job; ROLE_NOBODY if in none.
 */
enum role caller_role(const struct core *core, struct call *call, const struct job *job,
                      const struct indices *selection);

bool refuse_long_comment(struct core *core, struct call *call, const char *comment);

/* waits.c */

/* Whether each array that the job is paired with has its size. */
struct refusal condition_check_pairs(const struct core *core, const struct condition *condition,
                                     const Pb__JobSpec *spec, struct arena *arena);

/* Whether every job that the condition names exists, and is an array if need be. */
struct refusal condition_check(const struct core *core, const Pb__Condition *wire,
                               struct condition *condition, struct arena *arena);
void waits_answer_settled(struct core *core);

/* views.c */

void listing_credit(struct core *core, struct call *call);

/* counsel.c */

/* For a job with a pending element. NULL if its record makes no sense. */
Pb__Advice *counsel_on_element(struct core *core, struct call *call, const Pb__JobRecord *record,
                               struct job *job, uint32_t position, struct arena *arena);

/* brief.c */

/* Leaves what a table needs. After that the view is fit only to be packed. */
void view_abridge(struct arena *arena, Pb__JobView *view, bool with_usage);

/* streams.c */

void handle_attach(struct core *core, struct call *call);
bool streams_from_caller(struct core *core, struct call *call, const struct frame *frame);
bool streams_from_host(struct core *core, struct link *link, const struct frame *frame);

/* Tells the host with FRAME_CLOSE or FRAME_PAUSE, if the call has been led to one. */
void stream_leave_host(struct core *core, struct call *call, enum frame_kind how);
void stream_hang_up(struct core *core, struct call *call); /* On the caller, and ends the call. */

/* retention.c */

void retention_plan(struct core *core); /* As the round is handed over. */
void retention_settle(struct core *core, const struct pruning *pruning);
int64_t retention_wake_ms(const struct core *core);

/* records.c */

void records_write_changes(struct core *core);
void records_write_event(struct core *core, const struct job_event *event, struct arena *arena);

/* NULL if neither its queue nor its application adds to what the job asked for. */
Pb__Request *merged_request_to_wire(struct arena *arena, const struct job *job);
Pb__Holding **holdings_to_wire(struct arena *arena, const struct run *run);
void run_to_element(const struct run *run, Pb__Element *element,
                    struct arena *arena); /* All but its status. */
Pb__Element cancellation_to_element(const struct cancellation *cancellation);
Pb__Status *run_status(struct arena *arena, const struct run *run); /* The latest, or NULL. */
Pb__Latch *latch_to_wire(struct arena *arena, const struct latch *latch);

/* restore.c */

struct charge charge_of(const Pb__Identity *owner, const Pb__JobSpec *spec);

bool record_to_terms(struct core *core, const Pb__JobRecord *record, struct job_terms *terms,
                     struct arena *arena);

/* Enters a job into the engine, with every element pending. NULL if the record makes no sense. */
struct job *record_to_job(struct core *core, const Pb__JobRecord *record, struct arena *arena);
