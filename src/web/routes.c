/* routes.c - what is served where, and what every request must get right. */
#include "web/api/api.h"
#include "wire/tokens.h"

#include <event2/buffer.h>
#include <openssl/sha.h>

#define API "/api/v1/"

enum {
    KEY_MAX_BYTES = 256
};

static const struct route routes[] = {
    {EVHTTP_REQ_GET, "/healthz", "", serve_health},
    {EVHTTP_REQ_GET, "/metrics", "", serve_metrics},
    {EVHTTP_REQ_GET, API "openapi.json", "", serve_description},
    {EVHTTP_REQ_GET, API "me", "", serve_caller},
    {EVHTTP_REQ_GET, API "queues", "", serve_queues},
    {EVHTTP_REQ_GET, API "hosts", "", serve_hosts},
    {EVHTTP_REQ_GET, API "usage", "period", serve_usage},
    {EVHTTP_REQ_GET, API "jobs", "state history user queue host search limit before", serve_jobs},
    {EVHTTP_REQ_POST, API "jobs", "", serve_submission},
    {EVHTTP_REQ_GET, API "jobs/*", "", serve_job},
    {EVHTTP_REQ_GET, API "jobs/*/output", "stream offset", serve_output},
    {EVHTTP_REQ_POST, API "jobs/*/signal", "", serve_signal},
    {EVHTTP_REQ_GET, API "events", "", serve_events, true},
};

static const char *header(const struct visit *visit, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(visit->http), name);
}

static bool matches(struct visit *visit, const char *pattern, const char *path)
{
    size_t fixed = strcspn(pattern, "*");
    if (!pattern[fixed] || strncmp(pattern, path, fixed) != 0)
        return text_equal(pattern, path);
    size_t length = strcspn(path + fixed, "/");
    visit->subject = arena_copy(&visit->session.arena, path + fixed, length);
    return text_equal(pattern + fixed + 1, path + fixed + length);
}

static bool refuse_method(struct visit *visit, struct strings allowed)
{
    const char *list = strings_join(&visit->session.arena, allowed, ", ");
    evhttp_add_header(evhttp_request_get_output_headers(visit->http), "Allow", list);
    return visit_fail(visit, HTTP_BADMETHOD, "Only %s is served here.", list);
}

static enum evhttp_cmd_type method_of(const struct visit *visit)
{
    enum evhttp_cmd_type method = evhttp_request_get_command(visit->http);
    return method == EVHTTP_REQ_HEAD ? EVHTTP_REQ_GET : method;
}

/* The page's own files hold nothing of the cluster, and a browser needs them to sign in. */
static void answer_with_file(struct visit *visit, const char *path)
{
    const struct asset *asset = *path == '/' && !text_ends(path, ".json")
                                    ? asset_named(text_or(path + 1, "index.html"))
                                    : NULL;
    if (!asset)
        visit_fail(visit, HTTP_NOTFOUND, "Nothing is served here.");
    else if (method_of(visit) != EVHTTP_REQ_GET)
        refuse_method(visit, (struct strings){(char *[]){"GET"}, 1});
    else
        visit_answer_with(visit, asset);
}

static bool find_route(struct visit *visit, const char *path)
{
    struct strings allowed = {0};
    EACH (route, routes, ARRAY_LEN(routes)) {
        if (!matches(visit, route->path, path))
            continue;
        if (route->method == method_of(visit)) {
            visit->route = route;
            return true;
        }
        strings_add(&visit->session.arena, &allowed,
                    route->method == EVHTTP_REQ_GET ? "GET" : "POST");
    }
    if (allowed.count)
        return refuse_method(visit, allowed);
    answer_with_file(visit, path);
    return false;
}

/* A call without one would be made as this process's own account. */
static bool take_token(struct visit *visit)
{
    static const char scheme[] = "Bearer ";
    const char *given = text_or(header(visit, "Authorization"), "");
    if (strncasecmp(given, scheme, strlen(scheme)) != 0)
        return visit_fail(visit, HTTP_UNAUTHORIZED,
                          "Send \"Authorization: Bearer TOKEN\", with one from \"sluice token\".");
    const char *token = text_trim(arena_string(&visit->session.arena, given + strlen(scheme)));
    if (strlen(token) != TOKEN_LENGTH)
        return visit_fail(visit, HTTP_UNAUTHORIZED, "The token is not valid.");
    visit->token = visit->session.client.token = token;
    return true;
}

static bool take_parameters(struct visit *visit, const char *query)
{
    struct strings known = text_split(&visit->session.arena, visit->route->parameters, BLANKS);
    if (strstr(query, "%00") || evhttp_parse_query_str(query, &visit->parameters) < 0)
        return visit_fail(visit, HTTP_BADREQUEST, "The query is malformed.");
    for (const struct evkeyval *pair = visit->parameters.tqh_first; pair;
         pair = pair->next.tqe_next) {
        if (!strings_contain(known, pair->key))
            return visit_fail(visit, HTTP_BADREQUEST, "There is no parameter \"%s\".", pair->key);
        if (visit_parameter(visit, pair->key) != pair->value)
            return visit_fail(visit, HTTP_BADREQUEST, "\"%s\" is given twice.", pair->key);
    }
    return true;
}

/* Another request under the same key must not get this one's answer, so all of it goes in. */
static bool take_key(struct visit *visit)
{
    struct arena *arena = &visit->session.arena;
    const char *whole =
        arena_printf(arena, "%s\n%s\n%s", visit->key, evhttp_request_get_uri(visit->http),
                     (const char *)visit->body.data);
    visit->session.client.key =
        SHA256((const uint8_t *)whole, strlen(whole), arena_alloc(arena, SHA256_DIGEST_LENGTH, 1));
    return strlen(visit->key) <= KEY_MAX_BYTES ||
           visit_fail(visit, HTTP_BADREQUEST, "An Idempotency-Key may have 256 bytes.");
}

static bool take_body(struct visit *visit)
{
    static const char json[] = "application/json";
    struct arena *arena = &visit->session.arena;
    struct evbuffer *input = evhttp_request_get_input_buffer(visit->http);
    if (visit->route->method != EVHTTP_REQ_POST)
        return true;
    if (strncasecmp(text_or(header(visit, "Content-Type"), ""), json, strlen(json)) != 0)
        return visit_fail(visit, HTTP_WRONG_TYPE, "Send \"Content-Type: %s\".", json);
    visit->body =
        arena_bytes(arena, (struct bytes){evbuffer_pullup(input, -1), evbuffer_get_length(input)});
    visit->key = arena_string(arena, text_or(header(visit, "Idempotency-Key"), NULL));
    return !visit->key || take_key(visit);
}

static bool take_cursor(struct visit *visit)
{
    const char *last = visit->route->is_stream ? header(visit, "Last-Event-ID") : NULL;
    int64_t cursor = 0;
    if (last && !text_to_integer(last, 1, INT64_MAX, &cursor))
        return visit_fail(visit, HTTP_BADREQUEST, "Last-Event-ID is not that of an event.");
    visit->cursor = (uint64_t)cursor;
    return true;
}

bool visit_route(struct visit *visit)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(visit->http);
    size_t size = 0;
    char *decoded = evhttp_uridecode(text_or(uri ? evhttp_uri_get_path(uri) : NULL, "/"), 0, &size);
    const char *path = arena_string(&visit->session.arena, decoded);
    free(decoded);
    if (!uri || !path || strlen(path) != size)
        return visit_fail(visit, HTTP_BADREQUEST, "The path is malformed.");
    return (!text_starts(path, "/api/") || take_token(visit)) && find_route(visit, path) &&
           take_parameters(visit, text_or(evhttp_uri_get_query(uri), "")) && take_body(visit) &&
           take_cursor(visit);
}
