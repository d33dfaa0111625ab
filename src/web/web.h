/* web.h - `sluice web`: HTTP in, and calls to the controller out.
 *
 * The process has no rights of its own over jobs. Every call of the API carries its request's
 * token, which the controller checks. Those calls block, so each request is served on a worker's
 * thread. */
#pragma once

#include "base/buffer.h"
#include "base/os/workers.h"
#include "client/json.h"
#include "lsf/commands/session.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>

enum {
    HTTP_CREATED = 201,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_CONFLICT = 409,
    HTTP_WRONG_TYPE = 415,
    HTTP_REFUSED = 422,
    HTTP_TOO_MANY = 429,
};

struct web_terms {
    const char *home;
    const char *socket;
    struct strings settings; /* The lines of lsf.conf. */
    bool skips_filters;
};

struct server {
    struct web_terms terms;
    struct event_base *loop;
    struct evhttp *http;
    struct workers *workers;
    struct visit *visits; /* All that are being served, streams included. */
    bool stopping;
};

struct route {
    enum evhttp_cmd_type method;
    const char *path;                   /* A star stands for one part of it. */
    const char *parameters;             /* The names that its query may have. */
    void (*serve)(struct visit *visit); /* On a worker. */
    bool is_stream;
};

/* One request. While it is with a worker, nothing else touches more than its first part. */
struct visit {
    struct errand errand;
    struct server *server;
    const struct route *route;
    struct evhttp_request *http;
    const char *token;     /* Empty unless it came with one. */
    const char *key;       /* Its Idempotency-Key, or NULL. */
    struct stream *stream; /* Or NULL. */
    struct visit *prev;
    struct visit *next;

    struct session session;
    const char *subject; /* What the route's star stood for. */
    struct evkeyvalq parameters;
    struct bytes body;
    uint64_t cursor; /* Of a stream. */
    bool has_more;

    int status; /* Of the answer, as are the next two. */
    const char *type;
    struct buffer text;
};

/* server.c */

/* Takes over the listening socket, and serves until SIGTERM or SIGINT. */
void server_run(struct web_terms terms, int listener);
struct visit *visit_open(struct server *server, struct evhttp_request *request);
void visit_send(struct visit *visit); /* Its answer. It is then closed. */
void visit_close(struct visit *visit);
void headers_add(struct evhttp_request *request, const char *type);

/* routes.c */

/* Sets the visit's route, subject, parameters and body, or else its answer. */
bool visit_route(struct visit *visit);

/* assets.c */

struct asset {
    const char *name;
    const char *start;
    const char *end;
};

const struct asset *asset_named(const char *name); /* Or NULL. */
const char *asset_type(const struct asset *asset);

/* visit.c. Each that can fail sets the answer when it does. */

void visit_answer(struct visit *visit, int status, json_t *value); /* Releases the value. */
void visit_answer_with(struct visit *visit, const struct asset *asset);
void visit_put_json(struct visit *visit, json_t *value); /* Adds a line, and releases the value. */
bool visit_lose_touch(struct visit *visit);
bool visit_fail(struct visit *visit, int status, const char *format, ...) PRINTF_LIKE(3);
bool visit_refuse(struct visit *visit, const Pb__Refusal *refusal, int usual_status);

const char *visit_parameter(const struct visit *visit, const char *name); /* Or NULL. */

/* These two leave the result as it is if the parameter is not given. */
bool visit_number(struct visit *visit, const char *name, int64_t least, int64_t most,
                  int64_t *value);
bool visit_choice(struct visit *visit, const char *name, const char *words, size_t *which);

json_t *visit_body(struct visit *visit); /* An object, for the caller to release; or NULL. */

/* NULL if there is no reply, or the call is refused. They set the messages' `base`. */
Pb__Reply *visit_call(struct visit *visit, Pb__Call call);
Pb__Cluster *visit_describe(struct visit *visit, Pb__Describe wanted);

/* Passes each reply that is no refusal to `take`, which may set the client's `has_enough`. */
bool visit_list(struct visit *visit, Pb__List *list, const struct receiver *receiver);

/* streams.c */

void stream_continue(struct visit *visit); /* Each time that its worker is done. */
void stream_free(struct visit *visit);

/* metrics.c */

void serve_health(struct visit *visit);
void serve_metrics(struct visit *visit);
