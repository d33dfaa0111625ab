/* server.c - connections, their limits, and the way of a request to a worker and back. */
#include "base/os/clock.h"
#include "base/os/loop.h"
#include "base/units.h"
#include "web/web.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <utlist.h>

#define MOST_BODY_BYTES MIB
#define MOST_UNREAD_BYTES (MOST_BODY_BYTES + 64 * KIB)
#define CALL_PATIENCE_MS (10 * SECOND_MS)

#define CONTENT_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "              \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

enum {
    MOST_HEADER_BYTES = 16384,
    IDLE_S = 30,
    WORKERS = 32,
    MOST_VISITS = 256, /* Each of these two holds for requests, and again for streams. */
    MOST_FOR_ONE_TOKEN = 16,
    ACCEPT_PAUSE_MS = 100,
};

void headers_add(struct evhttp_request *request, const char *type)
{
    static const char *const fixed[][2] = {
        {"Content-Security-Policy", CONTENT_POLICY},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"},
    };
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    for (size_t i = 0; i < ARRAY_LEN(fixed); i++)
        evhttp_add_header(headers, fixed[i][0], fixed[i][1]);
    if (type)
        evhttp_add_header(headers, "Content-Type", type);
}

void visit_close(struct visit *visit)
{
    DL_DELETE(visit->server->visits, visit);
    stream_free(visit);
    evhttp_clear_headers(&visit->parameters);
    buffer_free(&visit->text);
    session_close(&visit->session);
    free(visit);
}

/* libevent reads no body for some methods, and would take it for the next request. */
static bool may_have_unread_body(struct evhttp_request *request)
{
    return !(evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_POST));
}

void visit_send(struct visit *visit)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(visit->http);
    headers_add(visit->http, visit->type);
    if (visit->status == HTTP_UNAUTHORIZED)
        evhttp_add_header(headers, "WWW-Authenticate", "Bearer");
    if (may_have_unread_body(visit->http))
        evhttp_add_header(headers, "Connection", "close");
    if (visit->status == HTTP_TOO_MANY)
        evhttp_add_header(headers, "Retry-After", "1");
    if (evhttp_request_get_command(visit->http) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(visit->http), buffer_text(&visit->text),
                     visit->text.size);
    evhttp_send_reply(visit->http, visit->status, NULL, NULL);
    visit_close(visit);
}

static void work(struct errand *errand, size_t thread)
{
    struct visit *visit = CONTAINER_OF(errand, struct visit, errand);
    visit->session.client.deadline_ms = clock_steady_ms() + CALL_PATIENCE_MS;
    visit->route->serve(visit);
}

static void finish(struct errand *errand)
{
    struct visit *visit = CONTAINER_OF(errand, struct visit, errand);
    (visit->route->is_stream ? stream_continue : visit_send)(visit);
}

/* So that one caller cannot keep every worker from the others. */
static bool has_room(struct visit *visit)
{
    size_t all = 0;
    size_t own = 0;
    for (const struct visit *other = visit->server->visits; other; other = other->next) {
        if (other == visit || other->route->is_stream != visit->route->is_stream)
            continue;
        if (visit->key && other->key && text_equal(visit->key, other->key) &&
            text_equal(other->token, visit->token))
            return visit_fail(visit, HTTP_CONFLICT, "A request with that key is still under way.");
        all++;
        own += text_equal(other->token, visit->token) &&
               (*visit->token || other->route == visit->route);
    }
    return (all < MOST_VISITS && own < MOST_FOR_ONE_TOKEN) ||
           visit_fail(visit, HTTP_TOO_MANY, "There are too many requests at once.");
}

struct visit *visit_open(struct server *server, struct evhttp_request *request)
{
    struct visit *visit = xcalloc(1, sizeof *visit);
    *visit = (struct visit){{work, finish}, server, .http = request, .token = ""};
    visit->session =
        (struct session){.client = {server->terms.home, .socket = server->terms.socket},
                         .settings = server->terms.settings};
    visit->parameters.tqh_last = &visit->parameters.tqh_first;
    DL_APPEND(server->visits, visit);
    return visit;
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct server *server = context;
    struct visit *visit = visit_open(server, request);
    if (visit_route(visit) && has_room(visit))
        workers_give(server->workers, &visit->errand);
    else
        visit_send(visit);
}

/* libevent bounds neither the line that gives a chunk's size, nor what a client sends on without
 * waiting for its answers. A watermark would not do: there it calls its reader without end. */
static void watch_input(struct evbuffer *input, const struct evbuffer_cb_info *change,
                        void *connection)
{
    static const char refusal[] = "HTTP/1.1 413 Content Too Large\r\nConnection: close\r\n\r\n";
    int fd = bufferevent_getfd(connection);
    if (change->orig_size > MOST_UNREAD_BYTES || evbuffer_get_length(input) <= MOST_UNREAD_BYTES)
        return;
    if (!evbuffer_get_length(bufferevent_get_output(connection)))
        send(fd, refusal, strlen(refusal), MSG_NOSIGNAL);
    shutdown(fd, SHUT_RDWR);
}

static struct bufferevent *open_connection(struct event_base *loop, void *context)
{
    struct bufferevent *connection = bufferevent_socket_new(loop, -1, 0);
    evbuffer_add_cb(bufferevent_get_input(connection), watch_input, connection);
    return connection;
}

/* With no descriptor left, trying again at once would only spin. */
static void on_accept_failed(struct evconnlistener *listener, void *context)
{
    clock_sleep_ms(ACCEPT_PAUSE_MS);
}

/* Every method is let in, so that a wrong one gets 405 and not libevent's 501. */
static struct evhttp *open_http(struct server *server, int listener)
{
    struct evhttp *http = evhttp_new(server->loop);
    evhttp_set_allowed_methods(http, UINT16_MAX);
    evhttp_set_max_headers_size(http, MOST_HEADER_BYTES);
    evhttp_set_max_body_size(http, MOST_BODY_BYTES);
    evhttp_set_timeout(http, IDLE_S);
    evhttp_set_default_content_type(http, NULL);
    evhttp_set_bevcb(http, open_connection, NULL);
    evhttp_set_gencb(http, on_request, server);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct evhttp_bound_socket *bound = evhttp_accept_socket_with_handle(http, listener);
    INVARIANT(bound);
    evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), on_accept_failed);
    return http;
}

void server_run(struct web_terms terms, int listener)
{
    struct server server = {terms, loop_create()};
    json_object_seed(0); /* Before any thread does. */
    server.workers = workers_create(server.loop, WORKERS);
    server.http = open_http(&server, listener);
    loop_run(server.loop, NULL);
    server.stopping = true;
    workers_destroy(server.workers);
    while (server.visits)
        stream_continue(server.visits);
    evhttp_free(server.http);
    loop_destroy(server.loop);
}
