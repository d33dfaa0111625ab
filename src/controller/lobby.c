#include "controller/lobby.h"

#include "base/os/clock.h"
#include "base/units.h"
#include "controller/turns.h"
#include "wire/convert.h"

enum {
    /* After so much work on calls, the sockets are read again, and newcomers get in line. */
    SHORTEST_SHIFT_MS = 2,
    LONGEST_SHIFT_MS = 100,

    /* A call that must ask the store first costs little now, and its real cost after the commit. */
    MOST_INQUIRIES_A_ROUND = 64,

    MOST_BYTES_A_USER = 256 * MIB,
};

struct visitor {
    struct turn turn;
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

/* Most calls take less than a tick of this clock, but the ticks that fall in them add up right. */
static void deliver_call(struct lobby *lobby, uint64_t link, const struct frame *frame)
{
    int64_t before_ms = clock_steady_ms();
    peers_deliver(lobby->server, link, frame);
    lobby->left_ms -= clock_steady_ms() - before_ms;
}

static void discard(struct lobby *lobby, struct visitor *visitor)
{
    map_remove(&lobby->visitors, key_of(visitor->link, visitor->stream));
    buffer_free(&visitor->frames);
    free(visitor);
}

static struct visitor *take_next(struct lobby *lobby)
{
    return CONTAINER_OF(turns_take(&lobby->turns), struct visitor, turn);
}

static void let_in(struct lobby *lobby, struct visitor *visitor)
{
    struct bytes rest = {visitor->frames.data, visitor->frames.size};
    for (struct frame frame; frame_take(&rest, &frame);)
        deliver_call(lobby, visitor->link, &frame);
    discard(lobby, visitor);
}

/* A shift is as long as the wait for it was, so that long passes do not starve the calls. */
static void work_shift(evutil_socket_t none, short what, void *context)
{
    struct lobby *lobby = context;
    int64_t waited_ms = clock_steady_ms() - lobby->due_since_ms;
    lobby->left_ms = MIN(MAX(waited_ms, SHORTEST_SHIFT_MS), LONGEST_SHIFT_MS);
    while (lobby->turns.lines && is_open(lobby))
        let_in(lobby, take_next(lobby));
    lobby_wake(lobby);
}

void lobby_wake(struct lobby *lobby)
{
    if (!lobby->turns.lines || !round_has_room(lobby) || evtimer_pending(lobby->shift_due, NULL))
        return;
    lobby->due_since_ms = clock_steady_ms();
    loop_set_timer(lobby->shift_due, 0);
}

/* NULL if the frame does not say who calls. The core will drop such a peer. */
static struct visitor *seat(struct lobby *lobby, uint64_t link, const struct frame *opening)
{
    struct arena arena = {0};
    const Pb__Identity *caller = MESSAGE_UNPACK(&arena, identity, opening->body);
    struct visitor *visitor = NULL;
    if (caller) {
        visitor = xcalloc(1, sizeof *visitor);
        *visitor = (struct visitor){.link = link, .stream = opening->stream};
        turns_join(&lobby->turns, caller->uid, &visitor->turn);
        turn_add_weight(&visitor->turn, sizeof *visitor);
        map_put(&lobby->visitors, key_of(link, opening->stream), visitor);
        lobby_wake(lobby);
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
    turns_leave(&lobby->turns, &visitor->turn);
    discard(lobby, visitor);
}

/* Only the call itself can be refused: the core forgives what follows it on an unknown stream. */
static void keep(struct lobby *lobby, struct visitor *visitor, const struct frame *frame)
{
    size_t bytes = turn_add_weight(&visitor->turn, FRAME_HEADER_BYTES + frame->body.size);
    if (frame->kind == FRAME_CALL && bytes > MOST_BYTES_A_USER)
        turn_away(lobby, visitor);
    else
        frame_append_whole(&visitor->frames, frame);
}

void lobby_receive(struct lobby *lobby, uint64_t link, const struct frame *frame)
{
    struct visitor *visitor = map_get(&lobby->visitors, key_of(link, frame->stream));
    if (!visitor && frame->kind == FRAME_CALLER && (lobby->turns.lines || !is_open(lobby)))
        visitor = seat(lobby, link, frame);
    if (visitor)
        keep(lobby, visitor, frame);
    else if (frame->kind == FRAME_CALL)
        deliver_call(lobby, link, frame);
    else
        peers_deliver(lobby->server, link, frame);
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
        discard(lobby, take_next(lobby));
    map_free(&lobby->visitors);
    event_free(lobby->shift_due);
    free(lobby);
}
