#include "wire/client.h"

#include "base/os/clock.h"
#include "base/os/random.h"
#include "base/os/sockets.h"
#include "base/units.h"
#include "wire/frame.h"
#include "wire/home.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 500,
    FIRST_NOTICE_MS = 3000,
    NOTICE_INTERVAL_MS = 30000,
};

enum try_result {
    TRY_ANSWERED,
    TRY_AGAIN,
    TRY_HOPELESS,
};

struct exchange {
    struct client *client;
    Pb__Call *call;
    const struct receiver *receiver; /* Or NULL, to keep the one reply in `keep`. */
    struct arena *keep;
    Pb__Reply *reply;
    struct error *err;
    int *stream; /* Or NULL. Gets the connection, if the reply says that it is attached. */
};

static bool out_of_time(struct client *client, struct error *err)
{
    client->timed_out = client->deadline_ms && clock_steady_ms() >= client->deadline_ms;
    if (client->timed_out)
        error_set(err, "timed out");
    return client->timed_out;
}

static bool await_reply(struct exchange *exchange, int fd)
{
    struct client *client = exchange->client;
    while (client->deadline_ms) {
        int64_t left_ms = MAX(client->deadline_ms - clock_steady_ms(), 0);
        if (poll(&(struct pollfd){fd, POLLIN}, 1, (int)MIN(left_ms, HOUR_MS)) > 0)
            break;
        if (out_of_time(client, exchange->err))
            return false;
    }
    return true;
}

static enum try_result read_reply(struct exchange *exchange, int fd, struct buffer *body,
                                  bool *more)
{
    struct frame frame;
    if (!await_reply(exchange, fd))
        return TRY_HOPELESS;
    if (!frame_receive(fd, body, &frame, exchange->err))
        return errno == EPROTO ? TRY_HOPELESS : TRY_AGAIN;
    struct arena passing = {0};
    Pb__Reply *reply =
        MESSAGE_UNPACK(exchange->receiver ? &passing : exchange->keep, reply, frame.body);
    *more = reply && reply->more;
    if (!reply)
        error_set(exchange->err, "the cluster's reply is malformed");
    else if (exchange->receiver)
        exchange->receiver->take(reply, exchange->receiver->context);
    else
        exchange->reply = reply;
    enum try_result result = reply ? TRY_ANSWERED : TRY_HOPELESS;
    arena_free(&passing);
    return result;
}

static enum try_result explain_no_connection(struct exchange *exchange, const char *path)
{
    const struct client *client = exchange->client;
    if (errno == ENOENT) {
        error_set(exchange->err, "no cluster is running in %s; start one with \"sluice up\"",
                  client->home);
        return client->reached ? TRY_AGAIN : TRY_HOPELESS;
    }
    error_set(exchange->err, "cannot reach the cluster at %s: %m", path);
    return errno == ECONNREFUSED || errno == EINTR ? TRY_AGAIN : TRY_HOPELESS;
}

static enum try_result try_once(struct exchange *exchange, const char *path)
{
    int fd = socket_connect(path);
    if (fd < 0)
        return explain_no_connection(exchange, path);
    exchange->client->reached = true;
    /* If sending fails, the node has hung up, and may have said why. */
    frame_send(fd, FRAME_CALL, &exchange->call->base);
    exchange->call->repeated = true;
    struct buffer body = {0};
    enum try_result result = TRY_ANSWERED;
    for (bool more = true; more && result == TRY_ANSWERED && !exchange->client->has_enough;)
        result = read_reply(exchange, fd, &body, &more);
    buffer_free(&body);
    if (exchange->stream && result == TRY_ANSWERED && exchange->reply->attached)
        *exchange->stream = fd;
    else
        close(fd);
    return result;
}

/* Keys begin with the time, so that the store's index of them grows at one end. */
static ProtobufCBinaryData make_key(struct arena *arena)
{
    uint64_t *key = arena_alloc(arena, CALL_KEY_BYTES, 1);
    key[0] = htobe64((uint64_t)clock_wall_ms());
    key[1] = random_number();
    return binary_of((struct bytes){key, CALL_KEY_BYTES});
}

static bool keep_trying(struct exchange *exchange, const char *path)
{
    struct client *client = exchange->client;
    int64_t pause_ms = FIRST_PAUSE_MS;
    int64_t notice_ms = FIRST_NOTICE_MS;
    for (int64_t tries = 1;; tries++) {
        enum try_result result = try_once(exchange, path);
        if (result != TRY_AGAIN)
            return result == TRY_ANSWERED;
        if (tries == client->max_tries)
            return FAIL(exchange->err, "the cluster in %s does not answer (%s)", client->home,
                        exchange->err->text);
        if (out_of_time(client, exchange->err))
            return false;
        if (exchange->receiver)
            exchange->receiver->restart(exchange->receiver->context);
        clock_sleep_ms(pause_ms);
        notice_ms -= pause_ms;
        pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS);
        if (notice_ms <= 0 && client->notice) {
            fprintf(stderr, "%s\n", client->notice);
            notice_ms = NOTICE_INTERVAL_MS;
        }
    }
}

static bool carry_out(struct exchange *exchange)
{
    Pb__Call *call = exchange->call;
    struct arena arena = {0};
    struct client *client = exchange->client;
    const char *path =
        client->socket ? client->socket : home_path(&arena, client->home, HOME_COMMAND_SOCKET);
    call->key =
        client->key ? binary_of((struct bytes){client->key, CALL_KEY_BYTES}) : make_key(&arena);
    call->repeated = client->key != NULL;
    call->token = field_text(client->token);
    client->has_enough = false;
    bool answered =
        pb__call__get_packed_size(call) <= FRAME_MAX_BYTES
            ? keep_trying(exchange, path)
            : FAIL(exchange->err, "the request is larger than %ld MB", FRAME_MAX_BYTES / MIB);
    call->key = (ProtobufCBinaryData){0};
    arena_free(&arena);
    return answered;
}

bool client_stream(struct client *client, Pb__Call *call, const struct receiver *receiver,
                   struct error *err)
{
    return carry_out(&(struct exchange){client, call, receiver, .err = err});
}

Pb__Reply *client_call(struct client *client, Pb__Call *call, struct arena *arena,
                       struct error *err)
{
    struct exchange exchange = {client, call, .keep = arena, .err = err};
    return carry_out(&exchange) ? exchange.reply : NULL;
}

Pb__Reply *client_attach(struct client *client, Pb__Attach *attach, struct arena *arena, int *fd,
                         struct error *err)
{
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_ATTACH;
    call.attach = attach;
    *fd = -1;
    struct exchange exchange = {client, &call, .keep = arena, .err = err, .stream = fd};
    return carry_out(&exchange) ? exchange.reply : NULL;
}
