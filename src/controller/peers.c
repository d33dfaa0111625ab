/* peers.c - the controller's connections to node daemons, and to other clusters' controllers. */
#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/os/network.h"
#include "base/os/random.h"
#include "base/os/sockets.h"
#include "base/units.h"
#include "controller/lobby.h"
#include "wire/home.h"
#include "wire/tls.h"

#include <unistd.h>

enum {
    /* What anyone who can reach the port may make the controller hold. */
    STRANGER_FRAME_BYTES = 4096,
    STRANGER_PATIENCE_MS = 10000,
    MAX_STRANGERS = 8192,

    MISSED_REPORTS = 3,
    BEAT_SPREAD_MS = 200, /* Or beats would fall into step, and each burst keep commands waiting. */
    STREAM_BACKLOG_BYTES = 64 * MIB,
};

struct peer {
    uint64_t link;
    struct server *server;
    struct channel *channel;
    bool is_local;
    bool is_stranger;
    bool is_partner;
    bool rejected;
    struct event *beat_timer;
    int64_t pause_ms;  /* For which that is set. */
    int64_t spoken_ms; /* When it was last sent anything. */
    /* Counted down by pauses, so that the controller's own stalls cost none. */
    int64_t patience_ms;
};

static void drop(void *owner)
{
    struct peer *peer = owner;
    struct server *server = peer->server;
    server_tell_time(server);
    core_link_lost(server->core, peer->link);
    channel_close(peer->channel);
    server->strangers -= peer->is_stranger;
    map_remove(&server->peers, peer->link);
    event_free(peer->beat_timer);
    free(peer);
}

static void on_lost(void *owner)
{
    struct server *server = ((struct peer *)owner)->server;
    drop(owner);
    server_poke_within(server, UNHURRIED_MS);
}

/* A rejected peer is kept for a moment, so that it can read why. */
static void hear_knock(struct peer *peer, const struct frame *frame)
{
    struct server *server = peer->server;
    struct arena arena = {0};
    const Pb__Link *message = MESSAGE_UNPACK(&arena, link, frame->body);
    Pb__Rejection unknown = PB__REJECTION__INIT;
    Pb__Rejection *rejection = &unknown;
    unknown.why = field_text("it did not say who it is");
    server_tell_time(server);
    /* A partner's knock waits for a commit, and its beats do not. */
    if (message && message->kind_case == PB__LINK__KIND_BEAT) {
        arena_free(&arena);
        return;
    }
    if (message && message->kind_case == PB__LINK__KIND_KNOCK)
        rejection = core_admit(server->core, peer->link, tls_peer(&arena, peer->channel),
                               message->knock, &arena);
    if (rejection) {
        log_line("refused a %s: %s",
                 rejection != &unknown && *message->knock->cluster ? "cluster" : "node",
                 text_flatten(rejection->why));
        channel_send_link(peer->channel, (Pb__Link){.kind_case = PB__LINK__KIND_REJECTION,
                                                    .rejection = rejection});
        peer->rejected = true;
    } else {
        server->strangers--;
        peer->is_stranger = false;
        peer->is_partner = *message->knock->cluster != '\0';
        channel_limit_frames(peer->channel, 0);
        channel_send_link(peer->channel, (Pb__Link){.kind_case = PB__LINK__KIND_ADMITTED});
    }
    arena_free(&arena);
}

static void send_passing(struct server *server)
{
    const struct outgoing *passing = &server->core->passing;
    const struct peer *peer = map_get(&server->peers, passing->link);
    if (peer && channel_backlog(peer->channel) > STREAM_BACKLOG_BYTES)
        core_cut_passing(server->core);
    else if (peer)
        channel_send(peer->channel, &passing->frame);
}

/* A node is sure to speak only when it reports its load. A partner beats, as we do. */
static int64_t patience_with(const struct peer *peer)
{
    int64_t reports_ms = MISSED_REPORTS * peer->server->policy->duties.load_interval_ms;
    return 3 * BEAT_MS + (peer->is_partner ? 0 : reports_ms);
}

void peers_deliver(struct server *server, uint64_t link, const struct frame *frame)
{
    static const int64_t bearable_delays_ms[] = {
        [NEWS_AWAITED] = 0, [NEWS_UNHURRIED] = UNHURRIED_MS, [NEWS_OF_LOAD] = LOAD_NEWS_MS};
    int64_t delay_ms = 0;
    if (!core_has_link(server->core, link))
        return;
    if (core_receive(server->core, link, frame, clock_wall_ms())) {
        delay_ms = bearable_delays_ms[server->core->urgency];
        send_passing(server);
    } else {
        log_line("dropped a node that sent an unexpected message");
        drop(map_get(&server->peers, link));
    }
    server_poke_within(server, delay_ms);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct peer *peer = owner;
    struct server *server = peer->server;
    if (peer->is_stranger && !peer->rejected) {
        hear_knock(peer, frame);
        server_poke(server);
    } else if (!peer->rejected && core_has_link(server->core, peer->link)) {
        peer->patience_ms = patience_with(peer);
        lobby_receive(server->lobby, peer->link, frame);
    }
}

static void pause_for(struct peer *peer, int64_t most_ms)
{
    peer->pause_ms = most_ms - (int64_t)(random_number() % BEAT_SPREAD_MS);
    loop_set_timer(peer->beat_timer, peer->pause_ms);
}

/* A beat that goes unacknowledged is also how the kernel finds that a host has gone. */
static void beat(struct peer *peer)
{
    channel_send_link(peer->channel, (Pb__Link){.kind_case = PB__LINK__KIND_BEAT,
                                                .beat = peer->server->core->counters.epoch});
    pause_for(peer, BEAT_MS);
}

/* Any frame shows that the controller lives, so a busy host gets no beats. */
static void on_beat_due(evutil_socket_t none, short what, void *context)
{
    struct peer *peer = context;
    int64_t left_ms = peer->spoken_ms + BEAT_MS - clock_steady_ms();
    peer->patience_ms -= peer->pause_ms;
    if (peer->patience_ms < 0)
        on_lost(peer);
    else if (left_ms > BEAT_SPREAD_MS)
        pause_for(peer, left_ms);
    else
        beat(peer);
}

static const struct channel_handler handler = {on_frame, on_lost};

static struct peer *add_peer(struct server *server)
{
    struct peer *peer = xcalloc(1, sizeof *peer);
    *peer = (struct peer){++server->last_link, server, .patience_ms = STRANGER_PATIENCE_MS};
    peer->beat_timer = evtimer_new(server->loop, on_beat_due, peer);
    map_put(&server->peers, peer->link, peer);
    return peer;
}

static void on_own_connection(void *owner, int fd)
{
    struct server *server = owner;
    uid_t uid;
    gid_t gid;
    /* A node vouches for its callers, so only the cluster's owner may be one. */
    if (!socket_peer(fd, &uid, &gid) || uid != geteuid()) {
        close(fd);
        return;
    }
    struct peer *peer = add_peer(server);
    peer->is_local = true;
    peer->channel = channel_open(server->loop, fd, &handler, peer);
    core_open_own_link(server->core, peer->link);
    beat(peer);
}

static void on_network_connection(void *owner, int fd)
{
    struct server *server = owner;
    if (server->strangers == MAX_STRANGERS) {
        close(fd);
        return;
    }
    struct peer *peer = add_peer(server);
    server->strangers++;
    peer->is_stranger = true;
    peer->channel = tls_channel(server->tls, server->loop, fd, &handler, peer);
    channel_limit_frames(peer->channel, STRANGER_FRAME_BYTES);
    beat(peer);
}

uint64_t peers_adopt(struct server *server, struct channel *channel)
{
    struct peer *peer = add_peer(server);
    peer->channel = channel;
    peer->is_partner = true;
    channel_hand_over(channel, &handler, peer);
    pause_for(peer, BEAT_MS);
    return peer->link;
}

bool peers_listen(struct server *server, struct error *err)
{
    if (server->options.listen) {
        int fd = network_listen(server->options.listen, err);
        if (fd < 0)
            return false;
        server->network_listener = listener_adopt(server->loop, fd, on_network_connection, server);
    }
    struct arena arena = {0};
    const char *path = home_path(&arena, server->options.home, HOME_CONTROLLER_SOCKET);
    server->listener = listener_open(server->loop, path, 0600, on_own_connection, server, err);
    arena_free(&arena);
    return server->listener != NULL;
}

void peers_stop_listening(struct server *server)
{
    listener_close(server->listener);
    listener_close(server->network_listener);
    server->listener = NULL;
    server->network_listener = NULL;
}

void peers_send(struct server *server, const struct outgoing *outgoing)
{
    struct peer *peer = map_get(&server->peers, outgoing->link);
    if (!peer)
        return;
    if (outgoing->may_wait && !peer->is_local) {
        channel_send_later(peer->channel, &outgoing->frame);
        return;
    }
    channel_send(peer->channel, &outgoing->frame);
    peer->spoken_ms = clock_steady_ms();
}

/* To close with input unread would reset the connection, and a partner could lose its last orders.
 * So it is left to close first, or to wear out our patience. */
void peers_dismiss(struct server *server, uint64_t link)
{
    struct peer *peer = map_get(&server->peers, link);
    if (peer && peer->is_partner)
        channel_end_output(peer->channel);
    else if (peer)
        drop(peer);
}

void peers_drop_all(struct server *server)
{
    EACH (slot, server->peers.slots, server->peers.capacity)
        while (slot->value)
            drop(slot->value);
    map_free(&server->peers);
}
