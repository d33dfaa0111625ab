/* binder.c - binding the pods of each deal that is clear, many at a time.
 * A binding that gets no clear answer may have been made. So its pod keeps its room, and it is sent
 * again until either an answer or the watch settles the matter. If its node no longer has room, the
 * pod is read instead. */
#include "base/os/clock.h"
#include "base/os/log.h"
#include "kube/rules/balancers.h"
#include "kube/writes/writer.h"
#include "workloads/syntax/names.h"
#include "workloads/syntax/trees.h"

#include <utlist.h>

enum {
    MOST_IN_FLIGHT = 64, /* With more, libcurl opens further connections. */
    MOST_RETRIES = 16,   /* Besides those, so that bindings which keep failing hold up no other. */
    LOOK_AGAIN_MS = 1000,
    REVIEW_PAUSE_MS = 10,
};

struct binding {
    struct writer *writer;
    uint64_t pod;
    char *next_uid;    /* In its gang's ring, or NULL. */
    int64_t judged_ms; /* When its deal was closed, by the cluster's clock. */
    int64_t delay_ms;  /* 0 until it has failed. */
    int64_t due_ms;
    struct binding *prev;
    struct binding *next;
};

static void discard(struct binding *binding)
{
    free(binding->next_uid);
    free(binding);
}

static void announce(struct writer *writer, const struct pod *pod)
{
    struct arena passing = {0};
    if (!writer->terms.without_events && pod->node)
        outbox_post_event(writer->outbox, pod_reference(pod), "Normal", "Scheduled",
                          arena_printf(&passing, "Successfully assigned %s/%s to %s",
                                       pod->space->name, pod->spec.name, pod->node->name));
    arena_free(&passing);
}

static void take_refusal(struct writer *writer, struct pod *pod, const struct reply *reply)
{
    struct arena passing = {0};
    const char *why = arena_printf(&passing, "Its binding to node %s was refused: %s",
                                   pod->node->name, reply->problem);
    log_line("pod %s/%s: %s", pod->space->name, pod->spec.name, why);
    writer->counts.refused_bindings++;
    pod_rest(writer->cluster, pod, why);
    arena_free(&passing);
}

static struct flight *flight_of(const struct binding *binding)
{
    return binding->delay_ms ? &binding->writer->retries : &binding->writer->firsts;
}

static void take_off(struct binding *binding, struct call call)
{
    struct flight *flight = flight_of(binding);
    DL_APPEND(flight->bindings, binding);
    flight->count++;
    call.once = true;
    call.context = binding;
    api_send(binding->writer->api, &call);
}

/* Returns its pod, or NULL if that has gone. */
static struct pod *land(struct binding *binding)
{
    struct writer *writer = binding->writer;
    struct flight *flight = flight_of(binding);
    DL_DELETE(flight->bindings, binding);
    flight->count--;
    writer->terms.wake(writer->terms.context);
    return pod_find(writer->cluster, binding->pod);
}

/* A server that is down or overloaded would fail the next bindings too. An error of its own may
 * come from a webhook that is for this pod alone. */
static void put_off(struct binding *binding, const struct reply *reply)
{
    struct writer *writer = binding->writer;
    bool first = !binding->delay_ms;
    binding->due_ms = clock_steady_ms() + reply_backoff(reply, &binding->delay_ms);
    if (first && reply_is_inconclusive(reply) && reply->status < HTTP_SERVER_ERROR)
        writer->paused_until_ms = MAX(writer->paused_until_ms, binding->due_ms);
    DL_APPEND(writer->resting, binding);
}

static void on_reply(void *context, const struct reply *reply)
{
    struct binding *binding = context;
    struct writer *writer = binding->writer;
    struct pod *pod = land(binding);
    bool open = reply->problem && pod && pod->state == POD_BINDING;
    if (open && (reply_is_inconclusive(reply) || reply->status == HTTP_MISSING ||
                 reply->status == HTTP_CONFLICT)) {
        if (reply->status >= HTTP_SERVER_ERROR) {
            replace_string(&pod->refusal, reply->problem);
            writer->cluster->changes++;
        }
        put_off(binding, reply);
        return;
    }
    writer->counts.bindings += !reply->problem;
    if (open)
        take_refusal(writer, pod, reply);
    else if (pod && !reply->problem)
        announce(writer, pod);
    discard(binding);
}

/* If it has been bound or has gone, the watch will say so. */
static void on_pod_read(void *context, const struct reply *reply)
{
    struct binding *binding = context;
    struct pod *pod = land(binding);
    bool open = pod && pod->state == POD_BINDING && reply->status != HTTP_MISSING;
    json_t *object = open && !reply->problem ? reply_decode(reply) : NULL;
    if (open && !object) {
        put_off(binding, reply);
        return;
    }
    if (open && field_is(object, "metadata.uid", pod->spec.uid) &&
        !*field_string(object, "spec.nodeName"))
        pod_unplace(binding->writer->cluster, pod);
    json_decref(object);
    discard(binding);
}

static json_t *annotations_of(const struct binding *binding, const struct pod *pod)
{
    const struct pod_queue *queue = pod_queue_of(binding->writer->cluster, pod);
    bool limits = queue && (queue->caps.count || queue->max_age_ms);
    if (!binding->next_uid && !limits)
        return NULL;
    return json_pack("{s:s*, s:s*}", BOUND_WITH, binding->next_uid, BOUND_IN,
                     limits ? queue->engine_name : NULL);
}

static void post_binding(struct binding *binding, const struct pod *pod, struct arena *arena)
{
    json_t *body = json_pack("{s:s, s:s, s:{s:s, s:s, s:o*}, s:{s:s, s:s}}", "apiVersion", "v1",
                             "kind", "Binding", "metadata", "name", pod->spec.name, "uid",
                             pod->spec.uid, "annotations", annotations_of(binding, pod), "target",
                             "kind", "Node", "name", pod->node->name);
    int64_t cost = pod_due_cost(binding->writer->cluster, pod);
    if (cost != NO_COST)
        map_print(map_at(body, "metadata.annotations"), DELETION_COST, "%ld", cost);
    char *text = json_dumps(body, JSON_COMPACT);
    take_off(binding, (struct call){CHANNEL_WRITES, "POST", pod_path(arena, pod, "binding"),
                                    .body = text, .answered = on_reply});
    free(text);
    json_decref(body);
}

static void pursue(struct binding *binding)
{
    struct cluster *cluster = binding->writer->cluster;
    struct pod *pod = pod_find(cluster, binding->pod);
    struct arena passing = {0};
    bool fresh = !binding->delay_ms && cluster->now_ms < binding->judged_ms + LOOK_AGAIN_MS;
    if (!pod || pod->state != POD_BINDING)
        discard(binding);
    else if (fresh || pod_prospect(cluster, pod) == PROSPECT_CLEAR)
        post_binding(binding, pod, &passing);
    else
        take_off(binding, (struct call){CHANNEL_WRITES, "GET", pod_path(&passing, pod, ""),
                                        .answered = on_pod_read});
    arena_free(&passing);
}

static void retry(struct writer *writer)
{
    int64_t now_ms = clock_steady_ms();
    for (struct binding *binding = writer->resting, *next;
         binding && writer->retries.count < MOST_RETRIES; binding = next) {
        next = binding->next;
        if (binding->due_ms > now_ms)
            continue;
        DL_DELETE(writer->resting, binding);
        pursue(binding);
    }
}

static bool may_send(const struct writer *writer)
{
    return writer->firsts.count < MOST_IN_FLIGHT && !writer->paused_until_ms;
}

static void send_unsent(struct writer *writer)
{
    while (writer->unsent && may_send(writer)) {
        struct binding *binding = writer->unsent;
        DL_DELETE(writer->unsent, binding);
        pursue(binding);
    }
}

void binder_send(struct writer *writer)
{
    if (writer->paused_until_ms <= clock_steady_ms())
        writer->paused_until_ms = 0;
    retry(writer);
    send_unsent(writer);
}

static void queue_bindings(struct writer *writer, const struct deal *deal)
{
    size_t count = deal->pods.count;
    for (size_t i = 0; i < count; i++) {
        const struct pod *pod = deal->pods.items[i];
        if (writer->terms.dry_run) {
            writer_print("bind %s/%s to %s", pod->space->name, pod->spec.name, pod->node->name);
            continue;
        }
        struct binding *binding = xcalloc(1, sizeof *binding);
        *binding = (struct binding){writer, pod->key, .judged_ms = writer->cluster->now_ms};
        if (count > 1)
            binding->next_uid = xstrdup(deal->pods.items[(i + 1) % count]->spec.uid);
        DL_APPEND(writer->unsent, binding);
    }
}

/* Room that has come free since may spare it the wait. */
static bool should_look_again(const struct cluster *cluster, const struct deal *deal)
{
    return !deal->prepared && deal->gains != cluster->gains &&
           cluster->now_ms >= deal->made_ms + LOOK_AGAIN_MS;
}

/* Returns whether it has been undone. */
static bool advance(struct writer *writer, struct deal *deal)
{
    struct cluster *cluster = writer->cluster;
    enum prospect prospect = deal_prospect(cluster, deal);
    if (prospect == PROSPECT_CLEAR && !writer->terms.dry_run)
        prospect = provisions_make(writer, deal);
    cluster->changes += !deal->waits;
    deal->waits = prospect == PROSPECT_WAIT;
    if (prospect == PROSPECT_LOST || (deal->waits && should_look_again(cluster, deal))) {
        deal_undo(cluster, deal, true);
        return true;
    }
    if (deal->waits)
        return false;
    queue_bindings(writer, deal);
    deal_close(cluster, deal);
    send_unsent(writer);
    return false;
}

/* A deal that has been undone may take others with it, so the rest wait for the next turn. */
void binder_close_deals(struct writer *writer)
{
    struct cluster *cluster = writer->cluster;
    bool reviews = sweep_begin(&writer->of_deals, cluster);
    int64_t began_ms = clock_steady_ms();
    for (struct deal *deal = cluster->deals, *next; deal; deal = next) {
        next = deal->next;
        if (writer->unsent || !may_send(writer))
            break;
        if (deal->waits && !reviews)
            continue;
        bool alone = deal_stands_alone(deal);
        if (advance(writer, deal) && !alone)
            break;
    }
    if (cluster->deals)
        writer->of_deals.due_ms = MIN(writer->of_deals.due_ms, began_ms + LOOK_AGAIN_MS);
    if (reviews)
        writer->of_deals.next_ms = began_ms + REVIEW_PAUSE_MS + 2 * (clock_steady_ms() - began_ms);
}

void binder_clear(struct writer *writer)
{
    struct binding **lists[] = {&writer->unsent, &writer->resting, &writer->firsts.bindings,
                                &writer->retries.bindings};
    EACH (list, lists, ARRAY_LEN(lists)) {
        while (**list) {
            struct binding *binding = **list;
            DL_DELETE(**list, binding);
            discard(binding);
        }
    }
    writer->firsts.count = 0;
    writer->retries.count = 0;
    writer->paused_until_ms = 0;
}

int64_t binder_wake_ms(const struct writer *writer)
{
    int64_t wake_ms = writer->paused_until_ms ? writer->paused_until_ms : NEVER_MS;
    if (writer->retries.count >= MOST_RETRIES)
        return wake_ms;
    for (const struct binding *binding = writer->resting; binding; binding = binding->next)
        wake_ms = MIN(wake_ms, binding->due_ms);
    return wake_ms;
}
