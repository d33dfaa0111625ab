/* server.h - sluiced's shell: the sockets, threads and timers around the core.
 * The event loop's thread owns the core, and never waits for a disk. */
#pragma once

#include "base/os/loop.h"
#include "base/os/workers.h"
#include "controller/core/core.h"
#include "lsf/config/config.h"
#include "wire/channel.h"
#include "wire/directory.h"
#include "wire/listener.h"

enum {
    READER_THREADS = 3,
    UNHURRIED_MS = 5,   /* For news that nobody waits for, so that it can share a sync. */
    LOAD_NEWS_MS = 250, /* Thousands of hosts report their load, and each report would be a pass. */
};

struct server_options {
    const char *home;
    const char *config_path;
    const char *host_name;
    const char *listen; /* Or NULL. */
};

struct server {
    struct server_options options;
    struct event_base *loop;
    struct core *core; /* NULL while it stands by. */
    bool stopping;
    enum {
        STOP_AS_ASKED,
        STOP_FOR_GOOD,
        STOP_TO_STAND_BY,
    } stop;

    struct listener *listener;
    struct listener *network_listener;
    struct map peers; /* By link id. */
    uint64_t last_link;
    size_t strangers; /* Peers that have yet to be admitted. */
    struct lobby *lobby;

    struct arena front_memory;
    struct front front;
    struct tls *tls; /* NULL if it has no use for the cluster's key. */

    struct dials *dials;   /* NULL until it has a partner. */
    struct keeper *keeper; /* Of the lease. NULL unless the store is shared. */
    uint64_t lease_epoch;

    struct store *store; /* The writer's. */
    struct workers *writer;
    struct errand commit;
    struct round *committing; /* Or NULL. */
    bool committed;
    struct error commit_failure;
    bool restart_wanted;
    bool restart_after_commit;
    bool hurried; /* Something has happened since the last flush that somebody may wait for. */
    struct event *flush_due;
    int64_t flush_ms; /* When that timer is set for. */
    struct event *wake_timer;
    struct event *probe_timer;

    struct accountant *accountant;
    struct connector *connector;
    struct directory *directory;
    struct workers *readers;
    struct store *reader_stores[READER_THREADS];

    struct workers *config_reader;
    struct lsf_config *config;
    struct torque_config *torque; /* Or NULL. */
    const char *publication;      /* In its arena. */
    struct policy *policy;
    int policy_minute; /* Of the week, for which the policy was made. */
    struct event *minute_timer;
};

/* server.c */

bool server_start(struct server *server, struct error *err);
void server_stop(struct server *server); /* Also after a failed start. */

/* Loads the store and begins to serve. */
bool server_take_charge(struct server *server, struct error *err);

/* Stops serving. With a shared store it then stands by, and otherwise it ends. */
void server_give_up(struct server *server, const char *why);

/* Gives the engine the time and the local offset from UTC, and returns the time. */
int64_t server_tell_time(struct server *server);

/* Call one of these after anything that may have given the core work. The second lets the work wait
 * a moment, so that the writer is free for what is urgent. */
void server_poke(struct server *server);
void server_poke_within(struct server *server, int64_t delay_ms);

/* errands.c */

void errands_start(struct server *server); /* All that the core has for the shell. */

/* dials.c: calling the partners that invited this cluster. */

void dials_wake(struct server *server); /* When there may be a new one. */
void dials_stop(struct server *server);

/* peers.c: the connections of nodes and partners. */

bool peers_listen(struct server *server, struct error *err);
void peers_stop_listening(struct server *server);
uint64_t peers_adopt(struct server *server, struct channel *channel); /* Gives its link id. */
void peers_dismiss(struct server *server, uint64_t link); /* Once the core has severed it. */
void peers_send(struct server *server, const struct outgoing *outgoing);

/* Gives a frame to the core, unless its link has gone meanwhile. */
void peers_deliver(struct server *server, uint64_t link, const struct frame *frame);
void peers_drop_all(struct server *server);

/* front.c: what nodes need in order to find this controller, know it and serve commands. */

/* With `create`, a store that has no key is given one. Otherwise `tls` then stays NULL. */
bool front_load_key(struct server *server, bool create, struct error *err);
void front_update(struct server *server, struct strings controllers);
void front_close(struct server *server);

/* lease.c: standing by, and taking over. */

bool lease_start(struct server *server, const char *location, struct error *err);
void lease_stop(struct server *server);

/* changes.c */

/* The lines that differ, as "lsb.queues, normal: + PRIORITY = 30". */
struct strings configuration_changes(struct arena *arena, const struct lsf_config *before,
                                     const struct lsf_config *after);

/* Either may be NULL. */
void configuration_add_maui_changes(struct arena *arena, const struct torque_config *before,
                                    const struct torque_config *after, struct strings *changes);

/* reconfigure.c */

/* After a failure, the configuration that was in force still is. */
bool configuration_load(struct server *server, struct error *err);
void configuration_reload(struct server *server, struct call *call);
void configuration_close(struct server *server);
