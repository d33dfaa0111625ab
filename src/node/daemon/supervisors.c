/* supervisors.c - starting attempts, and hearing from their supervisors. */
#include "base/os/files.h"
#include "base/os/log.h"
#include "base/os/sockets.h"
#include "node/daemon/daemon.h"
#include "node/spool.h"

#include <unistd.h>
#include <utlist.h>

enum {
    AUDIT_INTERVAL_MS = 500,
};

struct supervisor {
    struct daemon *daemon;
    struct channel *channel;
    uint64_t attempt;
    struct supervisor *prev;
    struct supervisor *next;
};

static void discard(struct supervisor *supervisor)
{
    onward_supervisor_gone(supervisor->daemon, supervisor->channel);
    channel_close(supervisor->channel);
    DL_DELETE(supervisor->daemon->supervisors, supervisor);
    free(supervisor);
}

static void on_lost(void *owner)
{
    struct supervisor *supervisor = owner;
    agent_supervisor_gone(supervisor->daemon->agent, supervisor, supervisor->attempt);
    discard(supervisor);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct supervisor *supervisor = owner;
    if (frame->kind != FRAME_LINK) {
        onward_from_supervisor(supervisor->daemon, supervisor->channel, frame);
        return;
    }
    struct arena arena = {0};
    const Pb__Link *message = MESSAGE_UNPACK(&arena, link, frame->body);
    if (message && message->kind_case == PB__LINK__KIND_STATUS &&
        (!supervisor->attempt || supervisor->attempt == message->status->attempt)) {
        supervisor->attempt = message->status->attempt;
        agent_from_supervisor(supervisor->daemon->agent, supervisor, message->status);
        onward_advance(supervisor->daemon);
    } else {
        on_lost(supervisor);
    }
    arena_free(&arena);
}

static void on_connection(void *owner, int fd)
{
    static const struct channel_handler handler = {on_frame, on_lost};
    struct daemon *daemon = owner;
    uid_t uid;
    gid_t gid;
    if (!socket_peer(fd, &uid, &gid) || uid != geteuid()) {
        close(fd);
        return;
    }
    struct supervisor *supervisor = xcalloc(1, sizeof *supervisor);
    supervisor->daemon = daemon;
    supervisor->channel = channel_open(daemon->loop, fd, &handler, supervisor);
    DL_APPEND(daemon->supervisors, supervisor);
}

static void tell_supervisor(void *world, void *supervisor, const Pb__Link *message)
{
    channel_send_message(((struct supervisor *)supervisor)->channel, FRAME_LINK, 0, &message->base);
}

struct channel *supervisor_channel(const struct daemon *daemon, uint64_t attempt)
{
    const struct supervisor *supervisor = agent_supervisor(daemon->agent, attempt);
    return supervisor ? supervisor->channel : NULL;
}

static bool start_attempt(void *world, const Pb__Launch *launch, struct error *err)
{
    struct daemon *daemon = world;
    uint64_t attempt = launch->order->attempt;
    int record = spool_create(daemon->spool, launch, err);
    bool handed_on = record >= 0 && launcher_hand_on(daemon, record, attempt, err);
    if (record >= 0)
        close(record);
    if (!handed_on)
        log_line("attempt %lu: %s", attempt, err->text);
    return handed_on;
}

static struct record_state inspect(void *world, uint64_t attempt, struct arena *arena)
{
    return spool_inspect(((struct daemon *)world)->spool, attempt, arena);
}

static void remove_attempt(void *world, uint64_t attempt)
{
    struct daemon *daemon = world;
    struct error err;
    if (spool_remove(daemon->spool, attempt, &err))
        return;
    log_line("attempt %lu: %s", attempt, err.text);
    VEC_PUSH(daemon->leftovers, attempt);
}

static void remove_leftovers(struct daemon *daemon)
{
    size_t kept = 0;
    VEC_EACH (attempt, daemon->leftovers)
        if (!spool_remove_files(daemon->spool, *attempt, &(struct error){0}))
            daemon->leftovers.items[kept++] = *attempt;
    daemon->leftovers.count = kept;
}

static void on_audit_due(evutil_socket_t none, short what, void *context)
{
    agent_audit(((struct daemon *)context)->agent);
    remove_leftovers(context);
    onward_advance(context);
}

bool supervisors_open(struct daemon *daemon, struct error *err)
{
    static const struct agent_ports ports = {uplink_send, tell_supervisor, start_attempt, inspect,
                                             remove_attempt};
    struct arena arena = {0};
    daemon->launcher = -1;
    daemon->agent = agent_create(&ports, daemon);
    struct attempt_ids ids = spool_list(&arena, daemon->spool);
    EACH (id, ids.items, ids.count)
        agent_adopt(daemon->agent, *id);
    daemon->audit_timer = event_new(daemon->loop, -1, EV_PERSIST, on_audit_due, daemon);
    loop_set_timer(daemon->audit_timer, AUDIT_INTERVAL_MS);
    daemon->supervisor_listener =
        listener_open(daemon->loop, file_resolve(&arena, daemon->spool, SPOOL_SOCKET), 0600,
                      on_connection, daemon, err);
    arena_free(&arena);
    return daemon->supervisor_listener && launcher_start(daemon, err);
}

void supervisors_close(struct daemon *daemon)
{
    listener_close(daemon->supervisor_listener);
    while (daemon->supervisors)
        discard(daemon->supervisors);
    if (daemon->launcher >= 0)
        close(daemon->launcher);
    event_free(daemon->audit_timer);
    VEC_FREE(daemon->leftovers);
    agent_destroy(daemon->agent);
}
