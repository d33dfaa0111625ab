#include "kube/api/api.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/os/loop.h"
#include "base/units.h"
#include "kube/api/transport.h"

#include <utlist.h>

/* A page of a list is the largest answer: 500 objects, each of which etcd bounds. */
#define MOST_ANSWER_BYTES GIB

enum {
    MOST_REPEATS = 10,
    KEEPALIVE_S = 5,
};

struct api {
    struct event_base *loop;
    struct credentials *credentials;
    const char *base; /* Of every URL. */
    struct curl_slist *detour;
    struct transport *transports[CHANNELS];
    struct exchange *exchanges[CHANNELS];
    size_t in_flight[CHANNELS];
    uint64_t throttled;
    int64_t refreshed_ms;
};

struct exchange {
    struct api *api;
    struct call call;
    struct arena memory;
    CURL *transfer;
    struct curl_slist *headers;
    uint64_t token; /* A digest of the one that was sent. */
    struct buffer received;
    struct event *pause; /* Before a repeat. Or NULL. */
    int repeats;
    int64_t delay_ms;
    struct exchange *prev;
    struct exchange *next;
};

static int status_of(const struct exchange *exchange)
{
    long status = 0;
    curl_easy_getinfo(exchange->transfer, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static bool is_success(int status)
{
    return status / 100 == 2;
}

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    struct exchange *exchange = context;
    if (exchange->received.size + size > MOST_ANSWER_BYTES)
        return 0;
    buffer_append(&exchange->received, data, size);
    if (size && exchange->call.heard && is_success(status_of(exchange)))
        call_hear_lines(&exchange->call, &exchange->received, size);
    return size;
}

static size_t receive_header(char *line, size_t one, size_t size, void *context)
{
    struct exchange *exchange = context;
    if (size <= strlen("\r\n") && is_success(status_of(exchange)))
        exchange->call.heard(exchange->call.context, line, 0);
    return size;
}

/* A plugin may be slow, so a flood of refusals runs it only once a second. */
static void refresh_credentials(struct api *api)
{
    struct error err;
    if (clock_steady_ms() < api->refreshed_ms + SECOND_MS)
        return;
    if (!credentials_refresh(api->credentials, &err))
        log_line("%s", err.text);
    api->refreshed_ms = clock_steady_ms();
}

static void set_pem(CURL *transfer, CURLoption option, const char *pem)
{
    struct curl_blob blob = {(void *)pem, pem ? strlen(pem) : 0, CURL_BLOB_NOCOPY};
    if (pem)
        curl_easy_setopt(transfer, option, &blob);
}

static void add_header(struct exchange *exchange, const char *name, const char *value)
{
    exchange->headers =
        curl_slist_append(exchange->headers, arena_printf(&exchange->memory, "%s%s", name, value));
}

static uint64_t token_digest(const struct api *api)
{
    return digest_text(0, text_or(api->credentials->token, ""));
}

static void present_credentials(struct exchange *exchange)
{
    struct api *api = exchange->api;
    const struct credentials *credentials = api->credentials;
    CURL *transfer = exchange->transfer;
    if (clock_steady_ms() >= credentials->stale_ms)
        refresh_credentials(api);
    exchange->token = token_digest(api);
    if (credentials->token)
        add_header(exchange, "Authorization: Bearer ", credentials->token);
    if (credentials->authority) {
        curl_easy_setopt(transfer, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(transfer, CURLOPT_CAPATH, NULL);
    }
    set_pem(transfer, CURLOPT_CAINFO_BLOB, credentials->authority);
    set_pem(transfer, CURLOPT_SSLCERT_BLOB, credentials->certificate);
    set_pem(transfer, CURLOPT_SSLKEY_BLOB, credentials->key);
    curl_easy_setopt(transfer, CURLOPT_CONNECT_TO, api->detour);
    curl_easy_setopt(transfer, CURLOPT_PROXY, credentials->proxy);
}

static void begin(struct exchange *exchange)
{
    const struct call *call = &exchange->call;
    curl_slist_free_all(exchange->headers);
    exchange->headers = NULL;
    buffer_truncate(&exchange->received, 0);
    if (call->body)
        add_header(exchange, "Content-Type: ", text_or(call->type, "application/json"));
    if (call->curt)
        add_header(
            exchange, "Accept: ",
            "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json");
    if (call->channel != CHANNEL_OUTSIDE)
        present_credentials(exchange);
    curl_easy_setopt(exchange->transfer, CURLOPT_HTTPHEADER, exchange->headers);
    transport_add(exchange->api->transports[call->channel], exchange->transfer);
}

static void prepare(struct exchange *exchange, const struct call *call)
{
    CURL *transfer = exchange->transfer;
    bool outside = call->channel == CHANNEL_OUTSIDE;
    long verifies = !(outside ? call->insecure : exchange->api->credentials->insecure);
    curl_easy_setopt(
        transfer, CURLOPT_URL,
        arena_printf(&exchange->memory, "%s%s", outside ? "" : exchange->api->base, call->path));
    curl_easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, call->method);
    if (call->body)
        curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, exchange->call.body);
    curl_easy_setopt(transfer, CURLOPT_USERAGENT, "sluice/" SLUICE_VERSION);
    curl_easy_setopt(transfer, CURLOPT_SSL_VERIFYPEER, verifies);
    curl_easy_setopt(transfer, CURLOPT_SSL_VERIFYHOST, 2 * verifies);
    /* libcurl 7.88 now and then never finishes a long answer that shares its connection. */
    if (call->channel == CHANNEL_READS)
        curl_easy_setopt(transfer, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    else
        curl_easy_setopt(transfer, CURLOPT_PIPEWAIT, 1L);
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer, CURLOPT_UPLOAD_BUFFERSIZE, 16 * KIB); /* The least that it takes. */
    curl_easy_setopt(transfer, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(transfer, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_S);
    curl_easy_setopt(transfer, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_S);
    curl_easy_setopt(transfer, CURLOPT_CONNECTTIMEOUT_MS, 10 * SECOND_MS);
    curl_easy_setopt(transfer, CURLOPT_TIMEOUT_MS, call->timeout_ms ? call->timeout_ms : MINUTE_MS);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(transfer, CURLOPT_PRIVATE, exchange);
    if (!call->heard)
        return;
    curl_easy_setopt(transfer, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(transfer, CURLOPT_HEADERDATA, exchange);
}

struct exchange *api_send(struct api *api, const struct call *call)
{
    struct exchange *exchange = xcalloc(1, sizeof *exchange);
    *exchange = (struct exchange){api, *call, .transfer = curl_easy_init()};
    INVARIANT(exchange->transfer);
    exchange->call.type = arena_string(&exchange->memory, call->type);
    exchange->call.body = arena_string(&exchange->memory, call->body);
    DL_APPEND(api->exchanges[call->channel], exchange);
    api->in_flight[call->channel]++;
    prepare(exchange, call);
    begin(exchange);
    return exchange;
}

static void withdraw(struct exchange *exchange)
{
    struct api *api = exchange->api;
    enum channel channel = exchange->call.channel;
    DL_DELETE(api->exchanges[channel], exchange);
    api->in_flight[channel]--;
    transport_remove(api->transports[channel], exchange->transfer);
}

static void dispose(struct exchange *exchange)
{
    if (exchange->pause)
        event_free(exchange->pause);
    curl_easy_cleanup(exchange->transfer);
    curl_slist_free_all(exchange->headers);
    buffer_free(&exchange->received);
    arena_free(&exchange->memory);
    free(exchange);
}

void api_cancel(struct exchange *exchange)
{
    withdraw(exchange);
    dispose(exchange);
}

static void conclude(struct exchange *exchange, struct reply reply)
{
    withdraw(exchange);
    reply.body = &exchange->received;
    exchange->call.answered(exchange->call.context, &reply);
    dispose(exchange);
}

void api_abandon(struct api *api, enum channel channel)
{
    while (api->exchanges[channel])
        conclude(api->exchanges[channel], (struct reply){NO_ANSWER, "the call was given up"});
}

static void end_pause(evutil_socket_t none, short what, void *exchange)
{
    begin(exchange);
}

static bool has_newer_token(struct exchange *exchange)
{
    if (exchange->call.channel == CHANNEL_OUTSIDE)
        return false;
    if (exchange->token == token_digest(exchange->api))
        refresh_credentials(exchange->api);
    return exchange->token != token_digest(exchange->api);
}

static bool repeats(struct exchange *exchange, const struct reply *reply)
{
    bool throttled = reply->status == HTTP_TOO_MANY && !exchange->call.once;
    exchange->api->throttled += reply->status == HTTP_TOO_MANY;
    if (exchange->repeats++ == MOST_REPEATS ||
        !(throttled || (reply->status == HTTP_UNAUTHORIZED && has_newer_token(exchange))))
        return false;
    if (!exchange->pause)
        exchange->pause = evtimer_new(exchange->api->loop, end_pause, exchange);
    loop_set_timer(exchange->pause, throttled ? reply_backoff(reply, &exchange->delay_ms) : 0);
    return true;
}

static void finish(CURL *transfer, CURLcode result)
{
    char *owner;
    curl_off_t retry_s = 0;
    curl_easy_getinfo(transfer, CURLINFO_PRIVATE, &owner);
    curl_easy_getinfo(transfer, CURLINFO_RETRY_AFTER, &retry_s);
    struct exchange *exchange = (struct exchange *)owner;
    /* A server that refuses a call before it has read the body may cut its own answer short. */
    bool answered = !result || status_of(exchange) / 100 == 4;
    struct reply reply = {answered ? status_of(exchange) : NO_ANSWER,
                          .retry_ms = MIN(MAX(retry_s, 0), 60) * SECOND_MS};
    if (!answered)
        reply.problem = curl_easy_strerror(result);
    else if (!is_success(reply.status))
        reply.problem = reply_problem(&exchange->memory, reply.status, &exchange->received);
    if (!repeats(exchange, &reply))
        conclude(exchange, reply);
}

/* The URL gets the name that the certificate bears, and the connection goes to the real address. */
static void plan_detour(struct api *api)
{
    struct credentials *credentials = api->credentials;
    CURLU *url = curl_url();
    char *host = NULL;
    char *renamed = NULL;
    if (!curl_url_set(url, CURLUPART_URL, credentials->server, 0) &&
        !curl_url_get(url, CURLUPART_HOST, &host, 0) &&
        !curl_url_set(url, CURLUPART_HOST, credentials->server_name, 0) &&
        !curl_url_get(url, CURLUPART_URL, &renamed, 0)) {
        api->base =
            arena_copy(&credentials->memory, renamed, strlen(renamed) - text_ends(renamed, "/"));
        api->detour = curl_slist_append(NULL, arena_printf(&credentials->memory, "::%s:", host));
    }
    curl_free(host);
    curl_free(renamed);
    curl_url_cleanup(url);
}

struct api *api_create(struct event_base *loop, struct credentials *credentials)
{
    struct api *api = xcalloc(1, sizeof *api);
    *api = (struct api){loop, credentials, credentials->server};
    curl_global_init(CURL_GLOBAL_DEFAULT);
    EACH (transport, api->transports, CHANNELS)
        *transport = transport_create(loop, finish);
    if (credentials->server_name)
        plan_detour(api);
    return api;
}

void api_destroy(struct api *api)
{
    for (enum channel channel = 0; channel < CHANNELS; channel++) {
        while (api->exchanges[channel])
            api_cancel(api->exchanges[channel]);
        transport_destroy(api->transports[channel]);
    }
    curl_slist_free_all(api->detour);
    curl_global_cleanup();
    free(api);
}

size_t api_in_flight(const struct api *api, enum channel channel)
{
    return api->in_flight[channel];
}

uint64_t api_throttled(const struct api *api)
{
    return api->throttled;
}
