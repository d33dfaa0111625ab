#include "kube/api/feed.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/os/loop.h"
#include "base/os/random.h"
#include "base/units.h"

enum {
    PAGE_OBJECTS = 500,
    SHORTEST_WATCH_S = 300,
    ABSENT_KIND_MS = 2000, /* Between looks for it. */
};

struct feed {
    struct api *api;
    struct arena memory;
    const char *path;
    const char *query; /* The path, and what every query of it begins with. */
    bool optional;
    bool fleeting;
    struct feed_client client;
    struct event *pause;
    struct exchange *exchange; /* Or NULL. */
    char *version;             /* From which to watch. NULL: it has to list. */
    char *problem;             /* As last logged, or NULL. */
    int64_t delay_ms;
    int64_t watched_ms;
    bool has_listed;
    bool current;
    bool absent;
    uint64_t lists;
};

static void proceed(struct feed *feed);
static void ask_for_page(struct feed *feed, const char *token);

/* A decoded answer, with what holds it. */
struct document {
    json_t *tree;
    struct arena memory;
};

static struct document document_of(const struct feed *feed, char *text, size_t size)
{
    struct document document = {0};
    document.tree = feed->fleeting ? document_borrow(&document.memory, text, size)
                                   : document_decode(text, size);
    return document;
}

static void document_free(const struct feed *feed, struct document *document)
{
    if (!feed->fleeting)
        json_decref(document->tree);
    arena_free(&document->memory);
}

static void set_current(struct feed *feed)
{
    if (feed->problem)
        log_line("reading %s again", feed->path);
    replace_string(&feed->problem, NULL);
    feed->current = true;
    feed->client.stirred(feed->client.context);
}

static void falter(struct feed *feed, const struct reply *reply)
{
    if (!text_equal(text_or(feed->problem, ""), reply->problem))
        log_line("cannot read %s: %s", feed->path, reply->problem);
    replace_string(&feed->problem, reply->problem);
    feed->current = false;
    loop_set_timer(feed->pause, reply_backoff(reply, &feed->delay_ms));
}

static void end_list(struct feed *feed)
{
    feed->has_listed = true;
    feed->client.listed(feed->client.context);
    set_current(feed);
}

static void take_absence(struct feed *feed)
{
    if (!feed->absent)
        end_list(feed);
    feed->absent = true;
    loop_set_timer(feed->pause, ABSENT_KIND_MS);
}

/* The next page is on its way while this one is read. */
static void take_page(struct feed *feed, const json_t *page)
{
    const char *token = field_string(page, "metadata.continue");
    feed->absent = false;
    if (*token)
        ask_for_page(feed, token);
    EACH_ITEM (item, field(page, "items"))
        feed->client.put(feed->client.context, item.value);
    if (*token)
        return;
    feed->lists++;
    replace_string(&feed->version, field_string(page, "metadata.resourceVersion"));
    end_list(feed);
    proceed(feed);
}

static void on_page(void *context, const struct reply *reply)
{
    struct feed *feed = context;
    struct document page = reply->problem || !reply->body->size
                               ? (struct document){0}
                               : document_of(feed, reply->body->data, reply->body->size);
    feed->exchange = NULL;
    if (reply->status == HTTP_MISSING && feed->optional)
        take_absence(feed);
    else if (reply->problem)
        falter(feed, reply);
    else if (!field(page.tree, "metadata"))
        falter(feed, &(struct reply){.problem = "the answer is no list"});
    else
        take_page(feed, page.tree);
    document_free(feed, &page);
}

static void ask_for_page(struct feed *feed, const char *token)
{
    struct arena passing = {0};
    const char *path = arena_printf(&passing, "%slimit=%d&continue=%s", feed->query, PAGE_OBJECTS,
                                    url_escape(&passing, token));
    feed->exchange = api_send(feed->api, &(struct call){CHANNEL_READS, .path = path,
                                                        .answered = on_page, .context = feed});
    arena_free(&passing);
}

/* After an error, such as a version that is too old, whatever else comes is of no use. */
static void take_change(struct feed *feed, const json_t *change)
{
    json_t *object = field(change, "object");
    const char *version = field_string(object, "metadata.resourceVersion");
    if (field_is(change, "type", "ERROR") || !*version) {
        log_line("listing %s again: %s", feed->path,
                 text_or(field_string(object, "message"), "its watch cannot be read"));
        replace_string(&feed->version, NULL);
        feed->current = false;
        return;
    }
    feed->delay_ms = 0;
    replace_string(&feed->version, version);
    if (field_is(change, "type", "BOOKMARK"))
        return;
    (field_is(change, "type", "DELETED") ? feed->client.deleted
                                         : feed->client.put)(feed->client.context, object);
    feed->client.stirred(feed->client.context);
}

static void on_line(void *context, char *line, size_t size)
{
    struct feed *feed = context;
    if (!feed->version)
        return;
    if (!size) {
        set_current(feed);
        return;
    }
    struct document change = document_of(feed, line, size);
    take_change(feed, change.tree);
    document_free(feed, &change);
    if (!feed->version)
        loop_set_timer(feed->pause, reply_backoff(&(struct reply){0}, &feed->delay_ms));
}

/* The server closes a watch that falls behind, so one that ends cleanly is resumed at once. Not so
 * if they keep ending with nothing said. */
static void on_watch_end(void *context, const struct reply *reply)
{
    struct feed *feed = context;
    feed->exchange = NULL;
    if (reply->status == HTTP_GONE || reply->status == HTTP_MISSING ||
        reply->status == HTTP_TIMEOUT)
        replace_string(&feed->version, NULL);
    if (clock_steady_ms() > feed->watched_ms + 10 * SECOND_MS)
        feed->delay_ms = 0;
    int64_t delay_ms = feed->delay_ms;
    if (reply->problem) {
        falter(feed, reply);
        return;
    }
    reply_backoff(reply, &feed->delay_ms);
    loop_set_timer(feed->pause, delay_ms);
}

static void watch(struct feed *feed)
{
    struct arena passing = {0};
    int64_t length_s = SHORTEST_WATCH_S + (int64_t)(random_number() % SHORTEST_WATCH_S);
    const char *path = arena_printf(
        &passing, "%swatch=true&allowWatchBookmarks=true&timeoutSeconds=%ld&resourceVersion=%s",
        feed->query, length_s, url_escape(&passing, feed->version));
    feed->watched_ms = clock_steady_ms();
    feed->exchange = api_send(
        feed->api,
        &(struct call){CHANNEL_READS, .path = path, .timeout_ms = length_s * SECOND_MS + MINUTE_MS,
                       .answered = on_watch_end, .heard = on_line, .context = feed});
    arena_free(&passing);
}

static void halt(struct feed *feed)
{
    event_del(feed->pause);
    if (feed->exchange)
        api_cancel(feed->exchange);
    feed->exchange = NULL;
}

static void proceed(struct feed *feed)
{
    halt(feed);
    if (feed->version) {
        watch(feed);
        return;
    }
    feed->client.listing(feed->client.context);
    ask_for_page(feed, "");
}

static void end_pause(evutil_socket_t none, short what, void *feed)
{
    proceed(feed);
}

struct feed *feed_start(struct event_base *loop, struct api *api, struct feed_source source,
                        struct feed_client client)
{
    struct feed *feed = xcalloc(1, sizeof *feed);
    struct arena *memory = &feed->memory;
    *feed = (struct feed){api, .optional = source.optional, .fleeting = source.fleeting,
                          .client = client, .pause = evtimer_new(loop, end_pause, feed)};
    feed->path = arena_string(memory, source.path);
    feed->query = source.only_name ? arena_printf(memory, "%s?fieldSelector=metadata.name%%3D%s&",
                                                  source.path, url_escape(memory, source.only_name))
                                   : arena_printf(memory, "%s?labelSelector=%s&", source.path,
                                                  url_escape(memory, text_or(source.labels, "")));
    proceed(feed);
    return feed;
}

void feed_restart(struct feed *feed)
{
    replace_string(&feed->version, NULL);
    feed->current = false;
    proceed(feed);
}

void feed_stop(struct feed *feed)
{
    halt(feed);
    event_free(feed->pause);
    free(feed->version);
    free(feed->problem);
    arena_free(&feed->memory);
    free(feed);
}

bool feed_has_listed(const struct feed *feed)
{
    return feed->has_listed;
}

bool feed_is_current(const struct feed *feed)
{
    return feed->current;
}

uint64_t feed_lists(const struct feed *feed)
{
    return feed->lists;
}
