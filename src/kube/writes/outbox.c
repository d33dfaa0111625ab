#include "kube/writes/outbox.h"

#include "base/map.h"
#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/os/random.h"
#include "kube/state/records.h"
#include "workloads/syntax/times.h"

#include <utlist.h>

enum {
    MOST_IN_FLIGHT = 48,
    MOST_BESIDE_BINDINGS = 4,
    MOST_EVENTS = 20000,
    MOST_EVENT_TRIES = 3,
    MOST_NAME_BYTES = 200,
    MOST_MESSAGE_BYTES = 1000,
};

struct letter {
    struct outbox *outbox;
    struct letter_terms terms;
    uint64_t key; /* Of its path, if it is a patch that may be replaced; or 0. */
    char *body;
    uint64_t sent_subject; /* Whom the answer that is awaited concerns. */
    bool sending;
    bool outdated; /* Its body has been replaced meanwhile. */
    int tries;
    int64_t delay_ms;
    int64_t due_ms;
    struct letter *prev;
    struct letter *next;
    char path[];
};

struct outbox {
    struct api *api;
    void (*wake)(void *context);
    void *context;
    struct letter *waiting[URGENCIES];
    size_t backlog[URGENCIES];
    struct letter *resting;
    struct letter *sending;
    size_t in_flight;
    struct map patches;
    uint64_t last_event;
    uint64_t dropped;
    int64_t quiet_until_ms; /* Refusals are logged at most once a second. */
};

struct outbox *outbox_create(struct api *api, void (*wake)(void *context), void *context)
{
    struct outbox *outbox = xcalloc(1, sizeof *outbox);
    *outbox = (struct outbox){api, wake, context, .last_event = random_number() >> 1};
    return outbox;
}

static void discard(struct letter *letter)
{
    if (letter->key)
        map_remove(&letter->outbox->patches, letter->key);
    free(letter->body);
    free(letter);
}

static void discard_all(struct letter **list)
{
    while (*list) {
        struct letter *letter = *list;
        DL_DELETE(*list, letter);
        discard(letter);
    }
}

void outbox_clear(struct outbox *outbox)
{
    EACH (list, outbox->waiting, URGENCIES)
        discard_all(list);
    discard_all(&outbox->resting);
    memset(outbox->backlog, 0, sizeof outbox->backlog);
}

void outbox_destroy(struct outbox *outbox)
{
    outbox_clear(outbox);
    discard_all(&outbox->sending);
    map_free(&outbox->patches);
    free(outbox);
}

static void enqueue(struct outbox *outbox, struct letter *letter)
{
    DL_APPEND(outbox->waiting[letter->terms.urgency], letter);
    outbox->backlog[letter->terms.urgency]++;
}

static struct letter *dequeue(struct outbox *outbox, enum urgency urgency)
{
    struct letter *letter = outbox->waiting[urgency];
    DL_DELETE(outbox->waiting[urgency], letter);
    outbox->backlog[urgency]--;
    return letter;
}

void outbox_post(struct outbox *outbox, struct letter_terms terms, json_t *body)
{
    bool replaceable = terms.urgency == URGENCY_STATUS && text_equal(terms.method, "PATCH");
    uint64_t key = replaceable ? digest_text(0, terms.path) | 1 : 0;
    struct letter *letter = map_get(&outbox->patches, key);
    if (!letter) {
        size_t path_bytes = strlen(terms.path) + 1;
        letter = xcalloc(1, sizeof *letter + path_bytes);
        *letter = (struct letter){outbox, terms, key};
        letter->terms.path = memcpy(letter->path, terms.path, path_bytes);
        if (key)
            map_put(&outbox->patches, key, letter);
        enqueue(outbox, letter);
    }
    letter->terms.subject = terms.subject;
    free(letter->body);
    letter->body = json_dumps(body, JSON_COMPACT);
    letter->outdated = letter->sending;
    json_decref(body);
}

/* An event's name must be a DNS name, which the object's need not be. */
static char *event_name(struct outbox *outbox, const char *object, struct arena *arena)
{
    size_t size = MIN(strspn(object, "abcdefghijklmnopqrstuvwxyz0123456789-."), MOST_NAME_BYTES);
    while (size && strchr("-.", object[size - 1]))
        size--;
    return arena_printf(arena, "%.*s%s%lx", (int)size, object, size ? "." : "",
                        ++outbox->last_event);
}

void outbox_post_event(struct outbox *outbox, json_t *reference, const char *type,
                       const char *reason, const char *text)
{
    struct arena passing = {0};
    struct timestamp now = timestamp_of(clock_wall_ms());
    const char *space = text_or(field_string(reference, "namespace"), "default");
    const char *path = api_path(&passing, "v1", "events", space, NULL);
    if (outbox->backlog[URGENCY_EVENT] == MOST_EVENTS) {
        discard(dequeue(outbox, URGENCY_EVENT));
        outbox->dropped++;
    }
    outbox_post(
        outbox, (struct letter_terms){URGENCY_EVENT, "POST", path},
        json_pack("{s:{s:s}, s:o, s:s, s:s, s:s, s:{s:s}, s:s, s:s, s:i}", "metadata", "name",
                  event_name(outbox, field_string(reference, "name"), &passing), "involvedObject",
                  reference, "type", type, "reason", reason, "message",
                  text_to_utf8(&passing, arena_printf(&passing, "%.*s", MOST_MESSAGE_BYTES, text)),
                  "source", "component", "sluice", "firstTimestamp", now.text, "lastTimestamp",
                  now.text, "count", 1));
    arena_free(&passing);
}

/* An object that has gone or changed is seen on its watch, and needs no word. */
static void log_refusal(const struct letter *letter, const struct reply *reply)
{
    struct outbox *outbox = letter->outbox;
    if (!reply->problem || reply->status == HTTP_MISSING || reply->status == HTTP_CONFLICT ||
        clock_steady_ms() < outbox->quiet_until_ms)
        return;
    outbox->quiet_until_ms = clock_steady_ms() + SECOND_MS;
    log_line("cannot write %s: %s", letter->path, reply->problem);
}

static bool is_worth_repeating(const struct letter *letter, const struct reply *reply)
{
    return !letter->terms.answered && reply_is_inconclusive(reply) &&
           (letter->terms.urgency != URGENCY_EVENT || letter->tries < MOST_EVENT_TRIES);
}

static void on_reply(void *context, const struct reply *reply)
{
    struct letter *letter = context;
    struct outbox *outbox = letter->outbox;
    DL_DELETE(outbox->sending, letter);
    outbox->in_flight--;
    letter->sending = false;
    if (letter->terms.answered)
        letter->terms.answered(letter->terms.context, letter->sent_subject, reply);
    else if (reply->status != HTTP_TOO_MANY)
        log_refusal(letter, reply);
    if (is_worth_repeating(letter, reply)) {
        letter->due_ms = clock_steady_ms() + reply_backoff(reply, &letter->delay_ms);
        DL_APPEND(outbox->resting, letter);
    } else if (letter->outdated) {
        enqueue(outbox, letter);
    } else {
        discard(letter);
    }
    outbox->wake(outbox->context);
}

static void send_letter(struct outbox *outbox, struct letter *letter)
{
    letter->sending = true;
    letter->outdated = false;
    letter->sent_subject = letter->terms.subject;
    letter->tries++;
    DL_APPEND(outbox->sending, letter);
    outbox->in_flight++;
    api_send(outbox->api,
             &(struct call){CHANNEL_WRITES, letter->terms.method, letter->path, letter->terms.type,
                            letter->body, .once = true, .curt = letter->terms.curt,
                            .answered = on_reply, .context = letter});
}

/* Letters that rest take up places too, so that a server in trouble gets fewer. */
static size_t rouse(struct outbox *outbox)
{
    struct letter *letter;
    struct letter *following;
    size_t resting = 0;
    DL_FOREACH_SAFE (outbox->resting, letter, following) {
        if (letter->due_ms > clock_steady_ms()) {
            resting++;
            continue;
        }
        DL_DELETE(outbox->resting, letter);
        enqueue(outbox, letter);
    }
    return resting;
}

void outbox_send(struct outbox *outbox, bool binding)
{
    size_t resting = rouse(outbox);
    const size_t places[URGENCIES] = {MOST_IN_FLIGHT + resting,
                                      binding ? MOST_BESIDE_BINDINGS : MOST_IN_FLIGHT,
                                      binding ? 0 : MOST_IN_FLIGHT};
    for (enum urgency urgency = 0; urgency < URGENCIES; urgency++)
        while (outbox->waiting[urgency] && outbox->in_flight + resting < places[urgency])
            send_letter(outbox, dequeue(outbox, urgency));
}

size_t outbox_backlog(const struct outbox *outbox, enum urgency urgency)
{
    return outbox->backlog[urgency];
}

bool outbox_is_idle(const struct outbox *outbox)
{
    EACH (list, outbox->waiting, URGENCIES)
        if (*list)
            return false;
    return !outbox->in_flight;
}

int64_t outbox_wake_ms(const struct outbox *outbox)
{
    int64_t wake_ms = NEVER_MS;
    for (const struct letter *letter = outbox->resting; letter; letter = letter->next)
        wake_ms = MIN(wake_ms, letter->due_ms);
    return wake_ms;
}

uint64_t outbox_dropped(const struct outbox *outbox)
{
    return outbox->dropped;
}
