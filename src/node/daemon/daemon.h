/* daemon.h - sluice-node's shell: the sockets and timers around the agent.
 * It has three kinds of peer: the controller, its jobs' supervisors, and users' commands. */
#pragma once

#include "base/os/loop.h"
#include "base/os/workers.h"
#include "base/vec.h"
#include "node/agent.h"
#include "node/sense/sensors.h"
#include "wire/directory.h"
#include "wire/listener.h"
#include "wire/ties.h"
#include "wire/tls.h"

struct daemon {
    struct arena arena;
    const char *home;
    const char *name;
    const char *spool;
    const char *boot_id;
    uint64_t job_file_limit;
    struct declared declared;
    struct sensors *sensors;
    struct event_base *loop;
    struct agent *agent;
    bool joined; /* It has no controller in its own home. */
    bool turned_away;

    struct arena ties_memory;
    struct ties ties;
    struct tls *tls; /* NULL until it has ties and a key. */

    struct dial *dials;
    struct event *dial_timer;
    struct workers *resolver;
    int64_t begun_ms;
    bool welcomed;              /* Ever. */
    struct channel *controller; /* NULL while it is out of reach. */
    struct onward *onward;      /* Streams that the controller has led here, by number. */

    struct listener *supervisor_listener;
    struct supervisor *supervisors;
    struct event *audit_timer;
    VEC(uint64_t) leftovers; /* Attempts whose files the spool would not let go. */
    int launcher;            /* A socket to sluice-job, or -1. */
    pid_t launcher_pid;

    struct listener *command_listener;
    struct directory *directory;
    struct caller *callers; /* By stream. */
    uint32_t last_stream;
    struct allowance *allowances; /* By user. */
};

/* uplink.c */

void uplink_open(struct daemon *daemon);
void uplink_close(struct daemon *daemon);
void uplink_send(void *context, const Pb__Link *message); /* The context is the daemon. */

/* Takes over a channel on which a controller has admitted this node. */
void uplink_begin(struct daemon *daemon, struct channel *channel);

/* dial.c: calls every controller at once, until one admits this node. */

void dial_start(struct daemon *daemon);
void dial_stop(struct daemon *daemon);

/* Ends the daemon, with a failure. */
void daemon_give_up(struct daemon *daemon, const char *why);

/* keys.c: the node's key, and its ties. */

/* Reads the ties again, and the key if none is in use. It makes one for a host that is joining. */
bool keys_load(struct daemon *daemon, struct error *err);
void keys_forget(struct daemon *daemon); /* No channel may be using the key. */

/* Keeps what a joined host must remember. Returns whether it has a new key to connect with. */
bool keys_take_welcome(struct daemon *daemon, const Pb__Welcome *welcome);

/* onward.c: streams from commands on any host, to supervisors and readers here. */

void onward_from_controller(struct daemon *daemon, const struct frame *frame);
void onward_from_supervisor(struct daemon *daemon, const struct channel *channel,
                            const struct frame *frame);
void onward_supervisor_gone(struct daemon *daemon, const struct channel *channel);

/* Hands waiting streams to the supervisors that are in touch, and refuses those that never will be.
 */
void onward_advance(struct daemon *daemon);
void onward_pause_all(struct daemon *daemon);

/* supervisors.c */

struct channel *supervisor_channel(const struct daemon *daemon, uint64_t attempt); /* Or NULL. */

bool supervisors_open(struct daemon *daemon, struct error *err);
void supervisors_close(struct daemon *daemon);

/* launcher.c */

bool launcher_start(struct daemon *daemon, struct error *err);

/* Has a supervisor forked for a locked spool record. A launcher that has gone is replaced. */
bool launcher_hand_on(struct daemon *daemon, int record, uint64_t attempt, struct error *err);

int launcher_spawn_reader(struct error *err); /* A socket to it, or -1. */

/* end_jobs.c */

/* Ends every job in the spool, and waits for that. */
bool supervisors_end_all(const char *spool, struct error *err);

/* relay.c */

bool relay_open(struct daemon *daemon, struct error *err);
void relay_close(struct daemon *daemon);
void relay_to_caller(struct daemon *daemon, const struct frame *frame);

/* Hangs up on every command, and each will call again. */
void relay_drop_all(struct daemon *daemon);

/* boot.c */

/* Differs after a reboot, and after the spool has been replaced. NULL on failure. */
const char *boot_id_read(struct arena *arena, const char *spool, struct error *err);
