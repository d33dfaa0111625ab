#include "kube/admission/webhook.h"

#include "base/os/clock.h"
#include "base/os/loop.h"
#include "kube/admission/https.h"
#include "kube/admission/verdict.h"

#include <event2/buffer.h>
#include <utlist.h>

#define REVIEW_VERSION "admission.k8s.io/v1"
#define UNCHECKED "Sluice has yet to read the cluster, so this was not checked against its queue"

enum {
    /* One `kubectl apply` may bring a queue and then its job, sooner than the watch tells of the
     * first. So a refusal is given only if it still holds after this time. */
    SECOND_LOOK_MS = 100,
    RETRY_MS = 5,
    PATIENCE_MS = 2000,
};

struct webhook {
    struct scheduler *scheduler;
    struct https *https;
    struct review *reviews; /* That wait for their answers. */
};

struct review {
    struct webhook *webhook;
    struct evhttp_request *request;
    json_t *tree;
    struct petition petition;
    struct petition earlier;
    int64_t began_ms;
    bool doubted;
    struct event *timer;
    struct review *prev;
    struct review *next;
};

static void send_body(struct evhttp_request *request, int status, const char *type,
                      const char *text)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    evhttp_send_reply(request, status, NULL, NULL);
}

/* Either text may be NULL. One that was cut short may end within a character. */
static void send_answer(struct evhttp_request *request, const json_t *tree, const char *refusal,
                        const char *warning)
{
    struct arena passing = {0};
    json_t *status = refusal ? json_pack("{s:i, s:s, s:s}", "code", HTTP_FORBIDDEN, "reason",
                                         "Forbidden", "message", text_to_utf8(&passing, refusal))
                             : NULL;
    json_t *warnings =
        warning ? json_pack("[s]", text_flatten(text_to_utf8(&passing, warning))) : NULL;
    json_t *answer =
        json_pack("{s:s, s:s, s:{s:s, s:b, s:o*, s:o*}}", "apiVersion", REVIEW_VERSION, "kind",
                  "AdmissionReview", "response", "uid", field_string(tree, "request.uid"),
                  "allowed", !refusal, "status", status, "warnings", warnings);
    char *text = json_dumps(answer, JSON_COMPACT);
    send_body(request, HTTP_OK, "application/json", text);
    free(text);
    json_decref(answer);
    arena_free(&passing);
}

static void conclude(struct review *review, const char *refusal, const char *warning)
{
    send_answer(review->request, review->tree, refusal, warning);
    DL_DELETE(review->webhook->reviews, review);
    event_free(review->timer);
    arena_free(&review->petition.memory);
    arena_free(&review->earlier.memory);
    json_decref(review->tree);
    free(review);
}

static void judge(struct review *review)
{
    struct arena passing = {0};
    struct obstacle obstacle = verdict_on(review->webhook->scheduler->cluster,
                                          field_string(review->tree, "request.namespace"),
                                          &review->petition, &review->earlier, &passing);
    if (!obstacle.reason) {
        conclude(review, NULL, review->petition.flaw);
    } else if (review->doubted) {
        const char *text = arena_printf(&passing, "%s: %s", obstacle.reason, obstacle.text);
        bool only_warns = review->webhook->scheduler->options->dry_run;
        conclude(review, only_warns ? NULL : text, only_warns ? text : NULL);
    } else {
        review->doubted = true;
        loop_set_timer(review->timer, SECOND_LOOK_MS);
    }
    arena_free(&passing);
}

/* Queues that have changed may be read only after the scheduler's next turn. */
static void consider(evutil_socket_t none, short what, void *context)
{
    struct review *review = context;
    const struct scheduler *scheduler = review->webhook->scheduler;
    if (review->petition.dialect == DIALECT_FOREIGN)
        conclude(review, NULL, review->petition.flaw);
    else if (!scheduler_is_ready(scheduler) || clock_steady_ms() > review->began_ms + PATIENCE_MS)
        conclude(review, NULL, UNCHECKED);
    else if (scheduler->cluster->policy_stale)
        loop_set_timer(review->timer, RETRY_MS);
    else
        judge(review);
}

/* Takes over the tree. */
static void open_review(struct webhook *webhook, struct evhttp_request *request, json_t *tree)
{
    const struct kube_options *options = webhook->scheduler->options;
    struct strings names = options->scheduler_names;
    const json_t *object = field(tree, "request.object");
    bool exempt = object_is_derived(object) || field(object, "metadata.deletionTimestamp") ||
                  *field_string(tree, "request.subResource");
    struct review *review = xcalloc(1, sizeof *review);
    *review =
        (struct review){webhook,
                        request,
                        tree,
                        petition_read(exempt ? NULL : object, names),
                        petition_read(exempt ? NULL : field(tree, "request.oldObject"), names),
                        clock_steady_ms(),
                        .timer = evtimer_new(webhook->scheduler->loop, consider, review)};
    /* Another controller may well run a job that ours could not. */
    if (review->petition.flaw && !kube_options_control(options, field_string(object, "kind")))
        review->petition.dialect = DIALECT_FOREIGN;
    DL_APPEND(webhook->reviews, review);
    consider(-1, 0, review);
}

static void serve(struct evhttp_request *request, void *webhook)
{
    if (evhttp_request_get_command(request) != EVHTTP_REQ_POST) {
        evhttp_send_error(request, HTTP_BADMETHOD, NULL);
        return;
    }
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    size_t size = evbuffer_get_length(body);
    json_t *tree = size ? document_decode((char *)evbuffer_pullup(body, -1), size) : NULL;
    if (field_is(tree, "apiVersion", REVIEW_VERSION) && *field_string(tree, "request.uid")) {
        open_review(webhook, request, tree);
        return;
    }
    json_decref(tree);
    send_body(request, HTTP_BADREQUEST, "text/plain",
              "The body must be an AdmissionReview of " REVIEW_VERSION ", with a request.uid.\n");
}

struct webhook *webhook_start(struct scheduler *scheduler, struct error *err)
{
    const struct kube_options *options = scheduler->options;
    struct webhook *webhook = xcalloc(1, sizeof *webhook);
    webhook->scheduler = scheduler;
    webhook->https =
        https_start(scheduler->loop,
                    (struct https_terms){options->webhook, options->webhook_certificate,
                                         options->webhook_key, serve, webhook},
                    err);
    if (webhook->https)
        return webhook;
    free(webhook);
    return NULL;
}

void webhook_stop(struct webhook *webhook)
{
    if (!webhook)
        return;
    for (struct review *review = webhook->reviews, *next; review; review = next) {
        next = review->next;
        conclude(review, NULL, UNCHECKED);
    }
    https_stop(webhook->https);
    free(webhook);
}
