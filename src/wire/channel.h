/* channel.h - a daemon's side of a connection: frames in and out, without blocking. */
#pragma once

#include "wire/frame.h"

#include <sys/types.h>

struct event_base;
struct channel;

struct channel_handler {
    /* The frame is valid during the call. The handler may close the channel. */
    void (*frame)(void *owner, const struct frame *frame);

    /* The peer has gone, or broke the protocol. The owner must still close the channel. */
    void (*lost)(void *owner);

    /* All that was sent has been written. Optional. */
    void (*drained)(void *owner);

    /* Part of a frame with so large a body has come. Optional. It may close the channel. */
    void (*begun)(void *owner, size_t body_bytes);
};

/* Takes over the descriptor. */
struct channel *channel_open(struct event_base *loop, int fd, const struct channel_handler *handler,
                             void *owner);

/* What a wrapping's calls give in place of a number of bytes. */
enum {
    CHANNEL_LOST = 0,
    CHANNEL_AWAITS_INPUT = -1,
    CHANNEL_AWAITS_ROOM = -2,
};

/* Something between a channel and its socket, such as TLS. */
struct channel_wrapping {
    ssize_t (*read)(void *state, void *data, size_t size);
    ssize_t (*write)(void *state, const void *data, size_t size);
    bool (*holds_input)(const void *state); /* Which the socket no longer signals. */
    void (*release)(void *state);
};

void channel_wrap(struct channel *channel, const struct channel_wrapping *wrapping, void *state);
void *channel_wrapping_state(const struct channel *channel);

void channel_hand_over(struct channel *channel, const struct channel_handler *handler, void *owner);

/* The channel is lost if a larger frame comes, or nothing at all for that long. 0: no limit. */
void channel_limit_frames(struct channel *channel, size_t bytes);
void channel_limit_silence(struct channel *channel, int64_t silence_ms);

/* Writes what was sent and, if all has gone, tells the peer that no more follows. */
void channel_end_output(struct channel *channel);

/* Drops whatever the socket would not take. Accepts NULL. */
void channel_close(struct channel *channel);

/* What is sent in one turn of the event loop is written together, at its end. */
void channel_send(struct channel *channel, const struct frame *frame);
void channel_send_message(struct channel *channel, enum frame_kind kind, uint32_t stream,
                          const ProtobufCMessage *message);
void channel_send_link(struct channel *channel, Pb__Link message); /* It sets `base`. */

/* It is written only with whatever is sent next, which spares a packet. */
void channel_send_later(struct channel *channel, const struct frame *frame);

size_t channel_backlog(const struct channel *channel);
