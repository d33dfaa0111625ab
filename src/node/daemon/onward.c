/* onward.c - streams that the controller has led to this host. Each ends at a job's supervisor, or
 * at a reader of its output, and its frames are passed on unread. */
#include "node/daemon/daemon.h"
#include "wire/convert.h"

#include <uthash.h>

struct onward {
    struct daemon *daemon;
    uint32_t stream;
    uint64_t attempt;
    struct buffer open;      /* Kept until there is somebody to give it to. */
    struct channel *channel; /* Then theirs. */
    bool has_reader;         /* Then the channel is this stream's alone. */
    UT_hash_handle hh;
};

static struct onward *find(const struct daemon *daemon, uint32_t stream)
{
    struct onward *onward;
    HASH_FIND(hh, daemon->onward, &stream, sizeof stream, onward);
    return onward;
}

static void discard(struct onward *onward)
{
    if (onward->has_reader)
        channel_close(onward->channel);
    INVARIANT(onward->daemon->onward);
    HASH_DELETE(hh, onward->daemon->onward, onward);
    buffer_free(&onward->open);
    free(onward);
}

static void close_towards_caller(void *owner)
{
    struct onward *onward = owner;
    channel_send(onward->daemon->controller, &(struct frame){FRAME_CLOSE, onward->stream});
    discard(onward);
}

static void refuse(struct onward *onward, enum refusal_code code, const char *detail)
{
    struct arena arena = {0};
    channel_send_message(onward->daemon->controller, FRAME_REPLY, onward->stream,
                         &refusal_as_reply(&arena, code, detail)->base);
    arena_free(&arena);
    close_towards_caller(onward);
}

/* A reader runs as a user, who must not be able to speak for the node. */
static void pass_to_caller(void *owner, const struct frame *frame)
{
    struct onward *onward = owner;
    if ((frame->kind == FRAME_DATA || frame->kind == FRAME_REPLY) &&
        frame->body.size <= DATA_MAX_BYTES)
        channel_send(onward->daemon->controller,
                     &(struct frame){frame->kind, onward->stream, frame->body});
    else
        close_towards_caller(onward);
}

static void hand_on(struct onward *onward, struct channel *channel)
{
    onward->channel = channel;
    channel_send(channel, &(struct frame){
                              FRAME_OPEN, onward->stream, {onward->open.data, onward->open.size}});
    buffer_free(&onward->open);
}

static void start_reader(struct onward *onward)
{
    static const struct channel_handler handler = {pass_to_caller, close_towards_caller};
    struct error err;
    int fd = launcher_spawn_reader(&err);
    if (fd < 0) {
        refuse(onward, REFUSED_HOST_UNREACHABLE, err.text);
        return;
    }
    onward->has_reader = true;
    hand_on(onward, channel_open(onward->daemon->loop, fd, &handler, onward));
    channel_limit_frames(onward->channel, DATA_MAX_BYTES);
}

static void advance(struct onward *onward)
{
    struct daemon *daemon = onward->daemon;
    struct channel *channel = supervisor_channel(daemon, onward->attempt);
    if (channel)
        hand_on(onward, channel);
    else if (!agent_is_running(daemon->agent, onward->attempt))
        refuse(onward, REFUSED_FINISHED, NULL);
}

void onward_advance(struct daemon *daemon)
{
    struct onward *onward;
    struct onward *following;
    HASH_ITER (hh, daemon->onward, onward, following)
        if (!onward->channel)
            advance(onward);
}

static void open_stream(struct daemon *daemon, const struct frame *frame)
{
    struct arena arena = {0};
    const Pb__Open *open = MESSAGE_UNPACK(&arena, open, frame->body);
    struct onward *onward = xcalloc(1, sizeof *onward);
    *onward = (struct onward){daemon, frame->stream, open ? open->attempt : 0};
    buffer_append(&onward->open, frame->body.data, frame->body.size);
    HASH_ADD(hh, daemon->onward, stream, sizeof onward->stream, onward);
    if (!open || !open->attach)
        refuse(onward, REFUSED_MALFORMED, NULL);
    else if (open->attach->purpose == PB__ATTACH__PURPOSE__OUTPUT)
        start_reader(onward);
    else
        advance(onward);
    arena_free(&arena);
}

void onward_from_controller(struct daemon *daemon, const struct frame *frame)
{
    struct onward *onward = find(daemon, frame->stream);
    if (!onward && frame->kind == FRAME_OPEN)
        open_stream(daemon, frame);
    if (!onward)
        return;
    /* A reader on a hung file system reads nothing, and a command asks it one thing at a time. */
    if (onward->has_reader && channel_backlog(onward->channel) > DATA_MAX_BYTES) {
        close_towards_caller(onward);
        return;
    }
    if (onward->channel)
        channel_send(onward->channel, frame);
    if (frame->kind != FRAME_DATA)
        discard(onward);
}

void onward_from_supervisor(struct daemon *daemon, const struct channel *channel,
                            const struct frame *frame)
{
    struct onward *onward = find(daemon, frame->stream);
    if (onward && onward->channel == channel)
        pass_to_caller(onward, frame);
}

void onward_supervisor_gone(struct daemon *daemon, const struct channel *channel)
{
    struct onward *onward;
    struct onward *following;
    HASH_ITER (hh, daemon->onward, onward, following)
        if (onward->channel == channel)
            close_towards_caller(onward);
}

void onward_pause_all(struct daemon *daemon)
{
    while (daemon->onward) {
        if (daemon->onward->channel)
            channel_send(daemon->onward->channel,
                         &(struct frame){FRAME_PAUSE, daemon->onward->stream});
        discard(daemon->onward);
    }
}
