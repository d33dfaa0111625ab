/* outbox.h - the writes that no binding waits behind: evictions, status, conditions and events.
 * A status patch that has not gone yet takes the body and subject of the next for the same path.
 * Events go last, and the oldest are dropped if they pile up. */
#pragma once

#include "kube/api/api.h"

enum urgency {
    URGENCY_ACTION, /* Some pod waits for it. */
    URGENCY_STATUS,
    URGENCY_EVENT,
    URGENCIES,
};

struct letter_terms {
    enum urgency urgency;
    const char *method;
    const char *path;
    const char *type;

    /* If set, it gets the answer, whatever that is. Otherwise an inconclusive one means sending it
     * again, and a refusal is logged. */
    void (*answered)(void *context, uint64_t subject, const struct reply *reply);
    void *context;
    uint64_t subject;
    bool curt; /* As for a call. */
};

struct outbox;

/* `wake` is called after each answer. */
struct outbox *outbox_create(struct api *api, void (*wake)(void *context), void *context);
void outbox_destroy(struct outbox *outbox); /* After the api. */

/* Takes over the body, which may be NULL. */
void outbox_post(struct outbox *outbox, struct letter_terms terms, json_t *body);

/* Takes over the reference. */
void outbox_post_event(struct outbox *outbox, json_t *reference, const char *type,
                       const char *reason, const char *text);

/* Sends what there is room for. While pods are being bound, that is little, and no event. */
void outbox_send(struct outbox *outbox, bool binding);

/* Drops all that has not gone. The api must have abandoned the rest. */
void outbox_clear(struct outbox *outbox);

size_t outbox_backlog(const struct outbox *outbox, enum urgency urgency);
bool outbox_is_idle(const struct outbox *outbox);
int64_t outbox_wake_ms(const struct outbox *outbox); /* By the steady clock, or NEVER_MS. */
uint64_t outbox_dropped(const struct outbox *outbox);
