/* What reaches the API server's client from outside. The first line says which follows:
 *   kubeconfig   a file, and after a line "@@" another that is merged with it
 *   plugin       what a credential plugin has printed
 *   (any other)  the answers that a feed gets, each after a line "@@ STATUS"
 * This file stands in for api.c, so nothing that could connect is linked in. */
#include "fuzz.h"
#include "kube/api/feed.h"

#define MARK "\n@@"

struct api {
    struct call call;
    bool calling;
    bool listing;
    uint64_t digest; /* Of all that the feed has asked and told. */
};

/* Unlike credentials_load(), this runs no plugin. */
static void read_kubeconfig(struct arena *arena, const char *text, size_t size)
{
    const char *mark = memmem(text, size, MARK, strlen(MARK));
    size_t first = mark ? (size_t)(mark - text) : size;
    size_t second = mark ? first + strlen(MARK) : size;
    struct strings paths = {0};
    struct credentials credentials = {0};
    struct error err = {""};
    strings_add(arena, &paths, fence_write(arena, "first", text, first));
    strings_add(arena, &paths, fence_write(arena, "second", text + second, size - second));
    if (kubeconfig_load(&credentials, paths, &err))
        INVARIANT(text_starts(credentials.server, "http"));
    else
        INVARIANT(*err.text);
    credentials_free(&credentials);
}

static void read_plugin_output(const char *text)
{
    struct credentials credentials = {0};
    struct error err = {""};
    bool taken = plugin_take_output(&credentials, text, &err);
    INVARIANT(taken ? credentials.token || credentials.certificate : *err.text);
    credentials_free(&credentials);
}

/* No text of the server's may break the request's line. */
struct exchange *api_send(struct api *api, const struct call *call)
{
    INVARIANT(!api->calling && !strpbrk(call->path, BLANKS "#"));
    api->call = *call;
    api->calling = true;
    api->digest = digest_number(api->digest, call->heard != NULL);
    return (struct exchange *)api;
}

void api_cancel(struct exchange *exchange)
{
    ((struct api *)exchange)->calling = false;
}

static void on_listing(void *api)
{
    ((struct api *)api)->listing = true;
}

static void on_object(void *context, json_t *object)
{
    struct api *api = context;
    api->digest = digest_tree(api->digest, object);
}

static void on_listed(void *context)
{
    struct api *api = context;
    INVARIANT(api->listing);
    api->listing = false;
}

static void on_stirred(void *api)
{
}

static int find_timer(const struct event_base *loop, const struct event *event, void *found)
{
    *(const struct event **)found = event;
    return 1;
}

static void end_pause(struct event_base *loop)
{
    struct event *timer = NULL;
    event_base_foreach_event(loop, find_timer, &timer);
    if (!timer)
        return;
    event_del(timer);
    event_get_callback(timer)(-1, EV_TIMEOUT, event_get_callback_arg(timer));
}

/* The body comes in pieces of at most `piece` bytes. */
static void answer(struct api *api, int status, const char *text, const char *end, size_t piece)
{
    struct call call = api->call;
    struct arena passing = {0};
    struct buffer received = {0};
    bool succeeds = status / 100 == 2;
    if (succeeds && call.heard)
        call.heard(call.context, "", 0);
    for (size_t size; (size = MIN(piece, (size_t)(end - text))); text += size) {
        buffer_append(&received, text, size);
        if (succeeds && call.heard)
            call_hear_lines(&call, &received, size);
    }
    struct reply reply = {status, succeeds ? NULL : reply_problem(&passing, status, &received),
                          .body = &received};
    api->calling = false;
    call.answered(call.context, &reply);
    buffer_free(&received);
    arena_free(&passing);
}

static uint64_t play_feed(const char *text, const char *end, bool fleeting, size_t piece)
{
    static struct event_base *loop;
    struct api api = {0};
    loop = loop ? loop : event_base_new();
    struct feed *feed = feed_start(
        loop, &api, (struct feed_source){"/api/v1/pods", .optional = !fleeting, fleeting},
        (struct feed_client){on_listing, on_object, on_object, on_listed, on_stirred, &api});
    for (text = memmem(text, (size_t)(end - text), MARK, strlen(MARK)); text;) {
        int status = (int)(strtoul(text + strlen(MARK), NULL, 10) % 600);
        text += strlen(MARK);
        text += strcspn(text, "\n");
        const char *next = memmem(text, (size_t)(end - text), MARK, strlen(MARK));
        const char *stop = next ? next + 1 : end;
        INVARIANT(api.calling); /* Whatever it was told, it has not given up. */
        answer(&api, status, text + (text < stop), stop, piece);
        end_pause(loop);
        text = next;
    }
    feed_stop(feed);
    return api.digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    const char *rest = text + MIN(strcspn(text, "\n") + 1, size);
    if (text_starts(text, "kubeconfig")) {
        read_kubeconfig(&arena, rest, (size_t)(text + size - rest));
    } else if (text_starts(text, "plugin")) {
        read_plugin_output(rest);
    } else {
        bool fleeting = text_starts(text, "pods");
        INVARIANT(play_feed(text, text + size, fleeting, size) ==
                  play_feed(text, text + size, fleeting, 1 + size % 16));
    }
    arena_free(&arena);
    return 0;
}
