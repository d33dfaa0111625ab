/* streams.c - answers that go on: the route is served again and again, and each result sent. */
#include "base/os/clock.h"
#include "base/os/loop.h"
#include "base/units.h"
#include "web/web.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>

#define MOST_UNSENT_BYTES (4 * MIB)

enum {
    ASK_EVERY_MS = 250,
    SILENCE_MS = 15000, /* Proxies drop a connection that says nothing. */
    SEND_PATIENCE_MS = 30000,
};

struct stream {
    struct event *timer;
    int64_t sent_ms;
};

static void ask_again(evutil_socket_t none, short what, void *context)
{
    struct visit *visit = context;
    workers_give(visit->server->workers, &visit->errand);
}

/* NULL once the client has gone. The request then stays ours until it is ended. */
static struct bufferevent *connection_of(const struct visit *visit)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(visit->http);
    return connection ? evhttp_connection_get_bufferevent(connection) : NULL;
}

/* The client has nothing more to say, so it must not be dropped for being idle. */
static void begin(struct visit *visit)
{
    struct timeval patience = clock_timeval(SEND_PATIENCE_MS);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(visit->http);
    visit->stream = xcalloc(1, sizeof *visit->stream);
    visit->stream->timer = evtimer_new(visit->server->loop, ask_again, visit);
    headers_add(visit->http, visit->type);
    evhttp_add_header(headers, "X-Accel-Buffering", "no");
    evhttp_add_header(headers, "Connection", "close");
    evhttp_send_reply_start(visit->http, HTTP_OK, NULL);
    bufferevent_set_timeouts(connection_of(visit), NULL, &patience);
}

static void send_news(struct visit *visit)
{
    if (!visit->text.size && clock_steady_ms() > visit->stream->sent_ms + SILENCE_MS)
        buffer_puts(&visit->text, ":\n\n");
    if (!visit->text.size)
        return;
    struct evbuffer *chunk = evbuffer_new();
    evbuffer_add(chunk, visit->text.data, visit->text.size);
    evhttp_send_reply_chunk(visit->http, chunk);
    evbuffer_free(chunk);
    buffer_free(&visit->text);
    visit->stream->sent_ms = clock_steady_ms();
}

static bool may_go_on(const struct visit *visit)
{
    struct bufferevent *connection = connection_of(visit);
    return visit->status == HTTP_OK && !visit->server->stopping && connection &&
           evhttp_request_get_command(visit->http) == EVHTTP_REQ_GET &&
           evbuffer_get_length(bufferevent_get_output(connection)) < MOST_UNSENT_BYTES;
}

void stream_continue(struct visit *visit)
{
    if (may_go_on(visit)) {
        if (!visit->stream)
            begin(visit);
        send_news(visit);
        loop_set_timer(visit->stream->timer, visit->has_more ? 0 : ASK_EVERY_MS);
    } else if (visit->stream) {
        evhttp_send_reply_end(visit->http);
        visit_close(visit);
    } else {
        visit_send(visit);
    }
}

void stream_free(struct visit *visit)
{
    if (visit->stream)
        event_free(visit->stream->timer);
    free(visit->stream);
}
