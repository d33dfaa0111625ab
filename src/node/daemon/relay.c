/* relay.c - users' commands. The node asks the kernel who each is, vouches for that, and passes
 * their calls on unread. */
#include "base/os/sockets.h"
#include "node/daemon/allowance.h"
#include "node/daemon/daemon.h"
#include "wire/convert.h"
#include "wire/home.h"

#include <unistd.h>
#include <uthash.h>

enum {
    /* Far beyond what the two ends of a stream allow each other. */
    UNANSWERED_BYTES = 8 * DATA_MAX_BYTES,
};

struct caller {
    struct daemon *daemon;
    uint32_t stream;
    struct channel *channel;
    uid_t uid;
    gid_t gid;
    bool has_called;
    bool passed_on;
    int credit_owed;
    size_t unanswered_bytes;
    struct allowance_share share;
    struct identity_wish wish;
    struct buffer call; /* Kept while the caller is looked up. */
    UT_hash_handle hh;
};

static void send_on(const struct caller *caller, enum frame_kind kind, struct bytes body)
{
    if (caller->daemon->controller)
        channel_send(caller->daemon->controller, &(struct frame){kind, caller->stream, body});
}

static void discard(struct caller *caller)
{
    identity_cancel(&caller->wish);
    INVARIANT(caller->daemon->callers);
    HASH_DELETE(hh, caller->daemon->callers, caller);
    allowance_disconnect(&caller->daemon->allowances, &caller->share);
    channel_close(caller->channel);
    buffer_free(&caller->call);
    free(caller);
}

static void hang_up(void *owner)
{
    struct caller *caller = owner;
    if (caller->passed_on)
        send_on(caller, FRAME_CLOSE, (struct bytes){0});
    discard(caller);
}

/* If the user may not, the caller is gone. */
static bool hold(struct caller *caller, size_t more_bytes)
{
    const char *why_not = allowance_hold(&caller->share, caller->unanswered_bytes + more_bytes);
    if (!why_not)
        return true;
    struct arena arena = {0};
    if (!caller->has_called)
        channel_send_message(caller->channel, FRAME_REPLY, 0,
                             &refusal_as_reply(&arena, REFUSED_FLOOD, why_not)->base);
    arena_free(&arena);
    hang_up(caller);
    return false;
}

static void on_frame_begun(void *owner, size_t body_bytes)
{
    hold(owner, body_bytes);
}

static void pass_on_call(struct identity_wish *wish, struct bytes identity)
{
    struct caller *caller = CONTAINER_OF(wish, struct caller, wish);
    caller->passed_on = true;
    send_on(caller, FRAME_CALLER, identity);
    send_on(caller, FRAME_CALL, buffer_bytes(&caller->call));
    buffer_free(&caller->call);
    if (!caller->daemon->controller)
        discard(caller);
}

static void take_call(struct caller *caller, struct bytes call)
{
    struct directory *directory = caller->daemon->directory;
    struct bytes identity = identity_recall(directory, caller->uid, caller->gid);
    caller->has_called = true;
    caller->wish.granted = pass_on_call;
    buffer_append(&caller->call, call.data, call.size);
    if (identity.data)
        pass_on_call(&caller->wish, identity);
    else
        identity_request(directory, caller->uid, caller->gid, &caller->wish);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct caller *caller = owner;
    caller->unanswered_bytes += FRAME_HEADER_BYTES + frame->body.size;
    if (!hold(caller, 0))
        return;
    if (frame->kind == FRAME_CALL && !caller->has_called) {
        take_call(caller, frame->body);
    } else if (frame->kind == FRAME_DATA && caller->passed_on &&
               frame->body.size <= DATA_MAX_BYTES && caller->unanswered_bytes <= UNANSWERED_BYTES) {
        send_on(caller, FRAME_DATA, frame->body);
    } else {
        hang_up(caller);
    }
}

/* The controller sends a reply only against a credit, so a command that stops reading holds up
 * nobody and fills no buffer. */
static void grant_credit(void *owner)
{
    struct caller *caller = owner;
    for (; caller->credit_owed; caller->credit_owed--)
        send_on(caller, FRAME_CREDIT, (struct bytes){0});
}

static void turn_away(int fd, enum refusal_code code, const char *why)
{
    struct arena arena = {0};
    frame_send(fd, FRAME_REPLY, &refusal_as_reply(&arena, code, why)->base);
    close(fd);
    arena_free(&arena);
}

static struct caller *find_caller(const struct daemon *daemon, uint32_t stream)
{
    struct caller *caller;
    HASH_FIND(hh, daemon->callers, &stream, sizeof stream, caller);
    return caller;
}

static void on_connection(void *owner, int fd)
{
    static const struct channel_handler handler = {on_frame, hang_up, grant_credit, on_frame_begun};
    struct daemon *daemon = owner;
    uid_t uid;
    gid_t gid;
    if (!socket_peer(fd, &uid, &gid) || (geteuid() != 0 && uid != geteuid())) {
        turn_away(
            fd, REFUSED_PERMISSION,
            "This cluster was not started by root, so it serves only the user who started it.");
        return;
    }
    struct allowance_share share;
    const char *why_not = allowance_connect(&daemon->allowances, uid, &share);
    if (why_not) {
        turn_away(fd, REFUSED_FLOOD, why_not);
        return;
    }
    do
        daemon->last_stream = daemon->last_stream % (STREAM_ONWARD - 1) + 1;
    while (find_caller(daemon, daemon->last_stream));
    struct caller *caller = xcalloc(1, sizeof *caller);
    *caller = (struct caller){daemon, daemon->last_stream, .uid = uid, .gid = gid, .share = share};
    caller->channel = channel_open(daemon->loop, fd, &handler, caller);
    HASH_ADD(hh, daemon->callers, stream, sizeof caller->stream, caller);
}

void relay_to_caller(struct daemon *daemon, const struct frame *frame)
{
    struct caller *caller = find_caller(daemon, frame->stream);
    if (!caller)
        return;
    if (frame->kind == FRAME_CLOSE) {
        discard(caller);
        return;
    }
    if (frame->kind == FRAME_DATA && channel_backlog(caller->channel) > UNANSWERED_BYTES) {
        hang_up(caller);
        return;
    }
    channel_send(caller->channel, &(struct frame){frame->kind, 0, frame->body});
    caller->unanswered_bytes = 0;
    allowance_hold(&caller->share, 0);
    caller->credit_owed += frame->kind == FRAME_REPLY;
    if (!channel_backlog(caller->channel))
        grant_credit(caller);
}

void relay_drop_all(struct daemon *daemon)
{
    while (daemon->callers)
        discard(daemon->callers);
}

bool relay_open(struct daemon *daemon, struct error *err)
{
    daemon->directory = directory_open(daemon->loop);
    daemon->command_listener =
        listener_open(daemon->loop, home_path(&daemon->arena, daemon->home, HOME_COMMAND_SOCKET),
                      0666, on_connection, daemon, err);
    return daemon->command_listener != NULL;
}

void relay_close(struct daemon *daemon)
{
    listener_close(daemon->command_listener);
    relay_drop_all(daemon);
    directory_close(daemon->directory);
}
