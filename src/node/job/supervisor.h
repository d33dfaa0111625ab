/* supervisor.h - one attempt, from its record to its result. A supervisor needs neither daemon: it
 * enforces the job's limits itself, and notes the result in the record.
 * A parallel job has one on each host where it has tasks. Only the first runs the job's script. */
#pragma once

#include "node/conduct/state.h"
#include "node/container/docker.h"
#include "node/job/conduit.h"
#include "node/job/meter.h"
#include "node/job/owner.h"
#include "node/job/warden.h"
#include "node/spool.h"
#include "wire/frame.h"

struct site {
    const char *home;
    const char *spool;
    const char *program_directory;
    uint64_t file_limit;
    struct hierarchies hierarchies;
};

struct supervisor {
    const struct site *site;
    struct arena arena;
    int record;
    struct job_context job;
    struct warden warden;
    struct family family;
    struct confinement confinement;
    struct meter meter;
    struct docker_watch docker;
    Pb__Status status;
    struct conduct_state conduct;

    pid_t leader;         /* 0 before it is started, and after it has been waited for. */
    int wait_status;      /* The leader's. */
    bool signalled;       /* At a user's request. */
    bool shut_down;       /* By its own host. */
    bool told_to_end;     /* By the controller, which has then settled what follows. */
    bool has_stalled;     /* A child is stuck where perhaps even SIGKILL does not reach. */
    bool lacks_directory; /* And so the leader has given up. */
    bool refused;         /* The host has failed the leader before it became the job. */
    int notice; /* A pipe that closes when a child has become the job or delivered, or -1. */
    struct buffer notice_text;
    int signals;
    int64_t sample_at_ms;
    int64_t reported_ms; /* These two are of the last report that a sample led to. */
    int64_t reported_bytes;
    int64_t freeze_by_ms; /* While its processes are coming to a stop, or else NEVER_MS. */

    bool wants_docker_paused; /* These two are for containers that only Docker can reach. */
    bool has_paused_docker;

    bool hosts_only_tasks;
    VEC(struct conduit *) conduits;
    struct conduit *console; /* One of those, or NULL. */
    int64_t detached_ms;     /* Since when it has had no command. */

    int display; /* Listens for the job's X clients, or is -1. */

    int node; /* A socket, or -1. */
    int64_t connect_at_ms;
};

/* In a process of its own, with every signal blocked. */
_Noreturn void supervise(const struct site *site, int record, uint64_t attempt);

const char *supervisor_file(struct supervisor *supervisor, enum spool_file file); /* Its path. */
bool supervisor_confine(struct supervisor *supervisor, struct error *err); /* In new cgroups. */
void supervisor_scan(struct supervisor *supervisor); /* Puts the job's processes in `family`. */
struct confined_usage supervisor_sample(struct supervisor *supervisor);
void supervisor_measure(struct supervisor *supervisor);
void supervisor_wait(struct supervisor *supervisor, int64_t wake_ms); /* Or until there is news. */

/* Adds to what the status says has gone wrong. */
void supervisor_note(struct supervisor *supervisor, const char *format, ...) PRINTF_LIKE(2);

/* ending.c: from the last of the job's processes to the result. */

_Noreturn void ending_finish(struct supervisor *supervisor);
_Noreturn void ending_refuse(struct supervisor *supervisor, const char *why); /* It never ran. */

/* Waits for every child. What the errands leave behind gets a moment, and is then killed. */
void ending_clear_up(struct supervisor *supervisor);

/* contact.c: the node daemon. */

void contact_report(struct supervisor *supervisor); /* It connects if need be. */
void contact_send(struct supervisor *supervisor, const struct frame *frame);
void contact_hear(struct supervisor *supervisor);
void contact_drop(struct supervisor *supervisor);
void supervisor_take_order(struct supervisor *supervisor, const Pb__Order *order);
void supervisor_shut_down(struct supervisor *supervisor);

/* streams.c: the console, and tasks. */

void streams_prepare(struct supervisor *supervisor);
void streams_hear(struct supervisor *supervisor, const struct frame *frame);
void streams_note_exit(struct supervisor *supervisor, pid_t process, int exit_code);
void streams_detach_all(struct supervisor *supervisor);

/* Starts, moves and sends what it can. Returns when to call it again even if nothing happens. */
int64_t streams_advance(struct supervisor *supervisor);

/* For a job that has ended: how long to wait for its command to take the rest of the output. */
int64_t streams_linger_until_ms(struct supervisor *supervisor, int64_t ended_ms);

/* signals.c: signals for the job, and the freezing that goes with them. */

/* As the warden asks: SIGSTOP leads to freezing, and SIGCONT thaws. */
void signals_carry_out(struct supervisor *supervisor, int signal);

/* As a user asks. A frozen job stays frozen, unless this kills it. */
void signals_pass_on(struct supervisor *supervisor, int signal);

/* For a console or a task alone. */
void signals_pass_to_group(struct supervisor *supervisor, pid_t leader, int signal);

void signals_thaw(struct supervisor *supervisor); /* It stays stopped. */

/* Freezes a job that has come to a stop. Returns when to call it again. */
int64_t signals_freeze_when_still(struct supervisor *supervisor);

/* docked.c: a job in Docker, whose processes are not the supervisor's descendants. */

/* Whether it has come so far. The commands before it run outside. */
bool docked_is_so(const struct supervisor *supervisor);

/* These do nothing for any other job. */
void docked_hear_keepers(struct supervisor *supervisor);
void docked_review(struct supervisor *supervisor); /* Has Docker pause or unpause, if due. */
void docked_clear(struct supervisor *supervisor);

void docked_signal(struct supervisor *supervisor, int signal);

/* children.c: the children that act as the job's owner. */

/* As fork(). The child holds nothing by which it could pass for the supervisor. One that is
 * `confined` goes on to call confine_enter(). */
pid_t children_fork(struct supervisor *supervisor, bool confined);

bool children_give_files(const struct supervisor *supervisor, struct error *err);

/* The first two start the leader. */
bool children_start_hook(struct supervisor *supervisor, const struct hook *hook, struct error *err);
bool children_start_job(struct supervisor *supervisor, struct error *err);
bool children_start_task(struct supervisor *supervisor, struct conduit *conduit, struct error *err);
void children_start_delivery(struct supervisor *supervisor); /* If there is anything to deliver. */

/* Reads from the child's pipe. At its end, takes the notice into the status and returns true. */
bool children_hear_notice(struct supervisor *supervisor);
