/* channel.c - a frame costs one system call at each end, and an idle channel holds no buffer.
 * libevent's bufferevents take several, which is too dear with thousands of busy hosts. */
#include "wire/channel.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "wire/codec.h"

#include <errno.h>
#include <event2/event.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024,
    /* A whole TLS record. After less, the socket is taken as empty. */
    LARGE_READ_BYTES = 16 * 1024,
    TURN_BYTES = 1024 * 1024, /* Then other channels have their turn. */
};

struct channel {
    int fd;
    const struct channel_handler *handler; /* NULL once closed. */
    void *owner;
    const struct channel_wrapping *wrapping;
    void *state;
    struct event *readable;
    struct event *writable;
    struct buffer input; /* The beginning of a frame. */
    struct buffer output;
    size_t written; /* Of that. */
    size_t frame_limit;
    bool awaits_room;
    bool reading_awaits_room;
    bool writing_awaits_input;
    bool busy; /* In a callback. Then closing must not free the channel yet. */
};

static ssize_t outcome(ssize_t count, ssize_t when_blocked)
{
    if (count >= 0)
        return count;
    return errno == EAGAIN || errno == EINTR ? when_blocked : CHANNEL_LOST;
}

static ssize_t read_plain(void *state, void *data, size_t size)
{
    return outcome(recv(((struct channel *)state)->fd, data, size, 0), CHANNEL_AWAITS_INPUT);
}

/* What the peer sent before it went is still to be read, and the end of that reports the loss. */
static ssize_t write_plain(void *state, const void *data, size_t size)
{
    ssize_t count = send(((struct channel *)state)->fd, data, size, MSG_NOSIGNAL);
    count = outcome(count, CHANNEL_AWAITS_ROOM);
    return count == CHANNEL_LOST ? CHANNEL_AWAITS_INPUT : count;
}

static bool holds_nothing(const void *state)
{
    return false;
}

static void release_nothing(void *state)
{
}

static const struct channel_wrapping plain = {read_plain, write_plain, holds_nothing,
                                              release_nothing};

static void keep_only(struct buffer *buffer, size_t from)
{
    if (from == buffer->size) {
        buffer_free(buffer);
    } else if (from) {
        memmove(buffer->data, buffer->data + from, buffer->size - from);
        buffer_truncate(buffer, buffer->size - from);
    }
}

/* Returns whether it has taken a frame off `rest`, and another may follow. */
static bool deliver_one(struct channel *channel, struct bytes *rest)
{
    struct frame frame;
    struct error err;
    if (rest->size < FRAME_HEADER_BYTES)
        return false;
    bool acceptable = frame_read_header(rest->data, &frame, &err) &&
                      (!channel->frame_limit || frame.body.size <= channel->frame_limit ||
                       FAIL(&err, "a message of %zu bytes is too large", frame.body.size));
    if (!acceptable) {
        log_line("dropped a connection: %s", err.text);
        channel->handler->lost(channel->owner);
        return false;
    }
    if (!frame_take(rest, &frame)) {
        if (channel->handler->begun)
            channel->handler->begun(channel->owner, frame.body.size);
        return false;
    }
    channel->handler->frame(channel->owner, &frame);
    return channel->handler;
}

static void deliver(struct channel *channel, struct bytes rest)
{
    struct buffer *input = &channel->input;
    bool continues = input->size > 0;
    if (continues) {
        buffer_append(input, rest.data, rest.size);
        rest = buffer_bytes(input);
    }
    while (deliver_one(channel, &rest))
        continue;
    if (continues)
        keep_only(input, input->size - rest.size);
    else
        buffer_append(input, rest.data, rest.size);
}

static void await_room(struct channel *channel)
{
    channel->awaits_room = true;
    event_add(channel->writable, NULL);
}

static void lose(struct channel *channel)
{
    event_del(channel->readable);
    channel->handler->lost(channel->owner);
}

static void receive(struct channel *channel)
{
    char chunk[READ_BYTES];
    ssize_t count;
    size_t total = 0;
    do {
        count = channel->wrapping->read(channel->state, chunk, sizeof chunk);
        if (count <= 0)
            break;
        total += (size_t)count;
        deliver(channel, (struct bytes){chunk, (size_t)count});
    } while (channel->handler && (channel->wrapping->holds_input(channel->state) ||
                                  (count >= LARGE_READ_BYTES && total < TURN_BYTES)));
    channel->reading_awaits_room = count == CHANNEL_AWAITS_ROOM;
    if (channel->reading_awaits_room)
        await_room(channel);
    if (count == CHANNEL_LOST)
        lose(channel);
}

/* Returns what the last write gave. */
static ssize_t write_out(struct channel *channel)
{
    ssize_t count = 1;
    while (count > 0 && channel_backlog(channel)) {
        count = channel->wrapping->write(channel->state, channel->output.data + channel->written,
                                         channel_backlog(channel));
        channel->written += (size_t)MAX(count, 0);
    }
    if (channel->written >= channel_backlog(channel)) {
        keep_only(&channel->output, channel->written);
        channel->written = 0;
    }
    return count;
}

static void transmit(struct channel *channel)
{
    ssize_t count = write_out(channel);
    channel->writing_awaits_input = count == CHANNEL_AWAITS_INPUT;
    if (count == CHANNEL_AWAITS_ROOM)
        await_room(channel);
    else if (count == CHANNEL_LOST)
        lose(channel);
    else if (count > 0 && channel->handler->drained)
        channel->handler->drained(channel->owner);
}

static void destroy(struct channel *channel)
{
    buffer_free(&channel->input);
    buffer_free(&channel->output);
    free(channel);
}

static void on_ready(evutil_socket_t fd, short what, void *context)
{
    struct channel *channel = context;
    channel->busy = true;
    channel->awaits_room &= !(what & EV_WRITE);
    if (what == EV_TIMEOUT)
        lose(channel);
    else if (what & EV_READ || channel->reading_awaits_room)
        receive(channel);
    if (channel->handler && (what & EV_WRITE || channel->writing_awaits_input) &&
        channel_backlog(channel))
        transmit(channel);
    channel->busy = false;
    if (!channel->handler)
        destroy(channel);
}

struct channel *channel_open(struct event_base *loop, int fd, const struct channel_handler *handler,
                             void *owner)
{
    struct channel *channel = xcalloc(1, sizeof *channel);
    *channel = (struct channel){fd,
                                handler,
                                owner,
                                &plain,
                                channel,
                                event_new(loop, fd, EV_READ | EV_PERSIST, on_ready, channel),
                                event_new(loop, fd, EV_WRITE, on_ready, channel)};
    evutil_make_socket_nonblocking(fd);
    event_add(channel->readable, NULL);
    return channel;
}

/* A wrapping may have the first word, so it is asked to read before anything has come. */
void channel_wrap(struct channel *channel, const struct channel_wrapping *wrapping, void *state)
{
    channel->wrapping = wrapping;
    channel->state = state;
    event_active(channel->readable, EV_READ, 0);
}

void *channel_wrapping_state(const struct channel *channel)
{
    return channel->wrapping == &plain ? NULL : channel->state;
}

void channel_hand_over(struct channel *channel, const struct channel_handler *handler, void *owner)
{
    channel->handler = handler;
    channel->owner = owner;
}

void channel_limit_frames(struct channel *channel, size_t bytes)
{
    channel->frame_limit = bytes;
}

void channel_limit_silence(struct channel *channel, int64_t silence_ms)
{
    struct timeval silence = clock_timeval(silence_ms);
    if (silence_ms)
        event_add(channel->readable, &silence);
    else
        event_remove_timer(channel->readable);
}

void channel_end_output(struct channel *channel)
{
    write_out(channel);
    if (!channel_backlog(channel))
        shutdown(channel->fd, SHUT_WR);
}

void channel_close(struct channel *channel)
{
    if (!channel)
        return;
    write_out(channel);
    event_free(channel->readable);
    event_free(channel->writable);
    channel->wrapping->release(channel->state);
    close(channel->fd);
    channel->handler = NULL;
    if (!channel->busy)
        destroy(channel);
}

static void write_soon(struct channel *channel)
{
    if (!channel->awaits_room)
        event_active(channel->writable, EV_WRITE, 0);
}

void channel_send_later(struct channel *channel, const struct frame *frame)
{
    frame_append_whole(&channel->output, frame);
}

void channel_send(struct channel *channel, const struct frame *frame)
{
    channel_send_later(channel, frame);
    write_soon(channel);
}

void channel_send_message(struct channel *channel, enum frame_kind kind, uint32_t stream,
                          const ProtobufCMessage *message)
{
    struct frame frame = {kind, stream, {.size = protobuf_c_message_get_packed_size(message)}};
    frame_write_header(buffer_extend(&channel->output, FRAME_HEADER_BYTES), &frame);
    protobuf_c_message_pack(message, buffer_extend(&channel->output, frame.body.size));
    write_soon(channel);
}

void channel_send_link(struct channel *channel, Pb__Link message)
{
    message.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__link__descriptor);
    channel_send_message(channel, FRAME_LINK, 0, &message.base);
}

size_t channel_backlog(const struct channel *channel)
{
    return channel->output.size - channel->written;
}
