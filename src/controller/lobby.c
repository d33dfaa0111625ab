#include "controller/lobby.h"

#include "base/os/clock.h"
#include "base/units.h"
#include "wire/convert.h"

enum {
    /* After so much work on calls, the sockets are read again, and newcomers get in line. */
    SHORTEST_SHIFT_MS = 2,
    LONGEST_SHIFT_MS = 100,

    /* A call that must ask the store first costs little now, and its real cost after the commit. */
    MOST_INQUIRIES_A_ROUND = 64,

    MOST_BYTES_A_USER = 256 * MIB,
};

/* A call whose frames wait. */
struct visitor {
    struct guest guest;
    struct lobby *lobby;
    uint64_t link;
    uint32_t stream;
    struct buffer frames;
};

struct lobby {
    struct server *server;
    struct turns turns;
    struct map visitors; /* By key_of(). */
    struct event *shift_due;
    int64_t due_since_ms;
    int64_t left_ms; /* Of this shift. */
};

static uint64_t key_of(uint64_t link, uint32_t stream)
{
    return link << 32 | stream;
}

static bool round_has_room(const struct lobby *lobby)
{
    return lobby->server->core->round->inquiries.count < MOST_INQUIRIES_A_ROUND;
}

static bool is_open(const struct lobby *lobby)
{
    return lobby->left_ms > 0 && round_has_room(lobby);
}

static bool must_wait(const struct lobby *lobby)
{
    return lobby->turns.lines || !is_open(lobby);
}

/* Most calls take less than a tick of this clock, but the ticks that fall in them add up right. */
static void charge(struct lobby *lobby, int64_t since_ms)
{
    lobby->left_ms -= clock_steady_ms() - since_ms;
}

static void let_in(struct lobby *lobby, struct guest *guest)
{
    int64_t since_ms = clock_steady_ms();
    guest->enter(guest);
    charge(lobby, since_ms);
}

static void let_next_in(struct lobby *lobby)
{
    let_in(lobby, CONTAINER_OF(turns_take(&lobby->turns), struct guest, turn));
}

static void discard(struct visitor *visitor)
{
    map_remove(&visitor->lobby->visitors, key_of(visitor->link, visitor->stream));
    buffer_free(&visitor->frames);
    free(visitor);
}

static void deliver_frames(struct guest *guest)
{
    struct visitor *visitor = CONTAINER_OF(guest, struct visitor, guest);
    struct bytes rest = buffer_bytes(&visitor->frames);
    for (struct frame frame; frame_take(&rest, &frame);)
        peers_deliver(visitor->lobby->server, visitor->link, &frame);
    discard(visitor);
}

/* A shift is as long as the wait for it was, so that long passes do not starve the calls. */
static void work_shift(evutil_socket_t none, short what, void *context)
{
    struct lobby *lobby = context;
    int64_t waited_ms = clock_steady_ms() - lobby->due_since_ms;
    lobby->left_ms = MIN(MAX(waited_ms, SHORTEST_SHIFT_MS), LONGEST_SHIFT_MS);
    while (lobby->turns.lines && is_open(lobby))
        let_next_in(lobby);
    lobby_wake(lobby);
}

void lobby_wake(struct lobby *lobby)
{
    if (!lobby->turns.lines || !round_has_room(lobby) || evtimer_pending(lobby->shift_due, NULL))
        return;
    lobby->due_since_ms = clock_steady_ms();
    loop_set_timer(lobby->shift_due, 0);
}

static void join_line(struct lobby *lobby, uint32_t uid, struct guest *guest, size_t bytes)
{
    turns_join(&lobby->turns, uid, &guest->turn);
    turn_add_weight(&guest->turn, bytes);
    lobby_wake(lobby);
}

void lobby_readmit(struct lobby *lobby, const struct call *call, struct guest *guest)
{
    if (must_wait(lobby))
        join_line(lobby, call->caller->uid, guest, sizeof *call + call->arena.total_bytes);
    else
        let_in(lobby, guest);
}

/* NULL if the frame does not say who calls. The core will drop such a peer. */
static struct visitor *seat(struct lobby *lobby, uint64_t link, const struct frame *opening)
{
    struct arena arena = {0};
    const Pb__Identity *caller = MESSAGE_UNPACK(&arena, identity, opening->body);
    struct visitor *visitor = NULL;
    if (caller) {
        visitor = xcalloc(1, sizeof *visitor);
        *visitor = (struct visitor){{deliver_frames}, lobby, link, opening->stream};
        map_put(&lobby->visitors, key_of(link, opening->stream), visitor);
        join_line(lobby, caller->uid, &visitor->guest, sizeof *visitor);
    }
    arena_free(&arena);
    return visitor;
}

static void turn_away(struct lobby *lobby, struct visitor *visitor)
{
    struct arena arena = {0};
    const Pb__Reply *reply = refusal_as_reply(
        &arena, REFUSED_FLOOD, "Your requests that wait for the controller would exceed 256 MB.");
    struct frame frame = {FRAME_REPLY, visitor->stream, message_pack(&arena, &reply->base)};
    peers_send(lobby->server, &(struct outgoing){visitor->link, frame});
    arena_free(&arena);
    turns_leave(&lobby->turns, &visitor->guest.turn);
    discard(visitor);
}

/* Only the call itself can be refused: the core forgives what follows it on an unknown stream. */
static void keep(struct lobby *lobby, struct visitor *visitor, const struct frame *frame)
{
    size_t bytes = turn_add_weight(&visitor->guest.turn, FRAME_HEADER_BYTES + frame->body.size);
    if (frame->kind == FRAME_CALL && bytes > MOST_BYTES_A_USER)
        turn_away(lobby, visitor);
    else
        frame_append_whole(&visitor->frames, frame);
}

void lobby_receive(struct lobby *lobby, uint64_t link, const struct frame *frame)
{
    struct visitor *visitor = map_get(&lobby->visitors, key_of(link, frame->stream));
    if (!visitor && frame->kind == FRAME_CALLER && must_wait(lobby))
        visitor = seat(lobby, link, frame);
    if (visitor) {
        keep(lobby, visitor, frame);
    } else if (frame->kind == FRAME_CALL) {
        int64_t since_ms = clock_steady_ms();
        peers_deliver(lobby->server, link, frame);
        charge(lobby, since_ms);
    } else {
        peers_deliver(lobby->server, link, frame);
    }
}

struct lobby *lobby_create(struct server *server)
{
    struct lobby *lobby = xcalloc(1, sizeof *lobby);
    *lobby = (struct lobby){server, .left_ms = SHORTEST_SHIFT_MS};
    lobby->shift_due = evtimer_new(server->loop, work_shift, lobby);
    return lobby;
}

void lobby_destroy(struct lobby *lobby)
{
    while (lobby->turns.lines)
        let_next_in(lobby);
    map_free(&lobby->visitors);
    event_free(lobby->shift_due);
    free(lobby);
}
