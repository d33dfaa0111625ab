/* api.h - calls to the API server. None blocks.
 * A call that is throttled, or whose token has been replaced, is repeated without a word. */
#pragma once

#include "base/buffer.h"
#include "kube/api/credentials.h"

#include <event2/event.h>

#define MERGE_PATCH "application/merge-patch+json"
#define JSON_PATCH "application/json-patch+json"
#define STRATEGIC_PATCH "application/strategic-merge-patch+json"

enum http_status {
    NO_ANSWER = 0,
    HTTP_MALFORMED = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_MISSING = 404,
    HTTP_CONFLICT = 409,
    HTTP_GONE = 410,
    HTTP_TOO_LARGE = 413,
    HTTP_INVALID = 422,
    HTTP_TOO_MANY = 429,
    HTTP_SERVER_ERROR = 500,
    HTTP_TIMEOUT = 504, /* Also for a version that the server has yet to reach. */
};

/* Each has connections of its own, so that a flood of writes holds up neither watch nor Lease. */
enum channel {
    CHANNEL_WRITES,
    CHANNEL_READS,
    CHANNEL_LEASE,
    CHANNEL_OUTSIDE, /* The path is a whole URL, and no credentials are sent. */
    CHANNELS,
};

struct reply {
    int status;
    const char *problem; /* NULL if it succeeded. */
    int64_t retry_ms;    /* As the server asks, or 0. */
    struct buffer *body;
};

struct call {
    enum channel channel;
    const char *method; /* NULL: GET. */
    const char *path;
    const char *type; /* Of the body. NULL: JSON. */
    const char *body;
    int64_t timeout_ms; /* 0: a minute. */
    bool once;          /* A 429 is its answer. */
    bool curt;          /* The answer need hold no more than the object's metadata. */
    bool insecure;      /* Outside: any certificate will do. */
    void (*answered)(void *context, const struct reply *reply);

    /* If set, it gets each line of a successful answer as it comes, after an empty one that stands
     * for the headers. It may start and cancel no call. */
    void (*heard)(void *context, char *line, size_t size);
    void *context;
};

struct api;
struct exchange;

/* The credentials must outlive it. */
struct api *api_create(struct event_base *loop, struct credentials *credentials);
void api_destroy(struct api *api);

/* Copies the call. The result is good until just before `answered`, which is never called from
 * here. */
struct exchange *api_send(struct api *api, const struct call *call);
void api_cancel(struct exchange *exchange);              /* It is not answered. */
void api_abandon(struct api *api, enum channel channel); /* Each is answered with NO_ANSWER. */

size_t api_in_flight(const struct api *api, enum channel channel);
uint64_t api_throttled(const struct api *api); /* How many answers were 429. */

/* messages.c */

/* Gives `heard` each whole line, and leaves the rest. Only the last `fresh` bytes are new. */
void call_hear_lines(const struct call *call, struct buffer *received, size_t fresh);

/* What an answer that is no success says, as valid UTF-8. */
const char *reply_problem(struct arena *arena, int status, const struct buffer *body);

json_t *reply_decode(const struct reply *reply); /* Once. Or NULL. */

/* Whether asking again later might help. The call may also have taken effect. */
bool reply_is_inconclusive(const struct reply *reply);

/* Doubles `*delay_ms` between the bounds of a retry, and returns how long to wait now. */
int64_t reply_backoff(const struct reply *reply, int64_t *delay_ms);

char *url_escape(struct arena *arena, const char *text);
