/* latches.c - opening and closing hosts and queues. */
#include "controller/core/internal.h"

struct latching {
    struct engine *engine;
    struct arena *arena;
    const Pb__SetLatch *order;
    Pb__Reply reply;
    struct strings changes;
};

/* By kind, and then by whether the latch is set. */
static const struct {
    const char *action;
    const char *state;
} words[][2] = {
    [PB__SET_LATCH__KIND__HOST_CLOSED] = {{"hopen", "open"}, {"hclose", "closed"}},
    [PB__SET_LATCH__KIND__QUEUE_CLOSED] = {{"qopen", "open"}, {"qclose", "closed"}},
    [PB__SET_LATCH__KIND__QUEUE_INACTIVE] = {{"qact", "active"}, {"qinact", "inactive"}},
};

static void note_change(struct latching *latching, char *name, const char *before)
{
    const Pb__Latch *latch = latching->order->latch;
    strings_add(latching->arena, &latching->changes,
                arena_printf(latching->arena, "%s: %s -> %s%s%s", name, before,
                             words[latching->order->kind][latch->set != 0].state,
                             *latch->comment ? ": " : "", latch->comment));
    reply_add_result(latching->arena, &latching->reply, (struct refusal){0})->name = name;
}

static void latch_host(struct latching *latching, struct host *host)
{
    const Pb__SetLatch *order = latching->order;
    note_change(latching, host->name,
                host->drain_ms ? "draining" : words[order->kind][host->closed.set].state);
    engine_close_host(latching->engine, host, order->latch->set, order->latch->comment);
    if (!order->latch->set)
        engine_drain_host(latching->engine, host, 0);
}

/* Each latches what `name` covers, or everything if it is NULL. */

static void latch_hosts(struct latching *latching, const char *name)
{
    const struct engine *engine = latching->engine;
    struct host *exact = name ? engine_find_host(engine, name) : NULL;
    /* One call may name thousands, and each must not cost a look at all the others. */
    if (exact && !groups_find(&engine->policy->host_groups, name)) {
        latch_host(latching, exact);
        return;
    }
    VEC_EACH (host, engine->hosts)
        if (!(*host)->gone && (!name || subject_matches(&(*host)->subject, name)))
            latch_host(latching, *host);
}

static void latch_queues(struct latching *latching, const char *name)
{
    const Pb__SetLatch *order = latching->order;
    VEC_EACH (each, latching->engine->queues_by_priority) {
        struct queue *queue = *each;
        if (name && !text_equal(queue->name, name))
            continue;
        struct latch *latch =
            order->kind == PB__SET_LATCH__KIND__QUEUE_CLOSED ? &queue->closed : &queue->inactive;
        note_change(latching, queue->name, words[order->kind][latch->set].state);
        engine_latch_queue(latching->engine, queue, latch, order->latch->set,
                           order->latch->comment);
    }
}

void handle_set_latch(struct core *core, struct call *call)
{
    const Pb__SetLatch *order = call->message->set_latch;
    if (!order->latch || (unsigned)order->kind >= ARRAY_LEN(words)) {
        call_refuse(core, call, (struct refusal){REFUSED_MALFORMED});
        return;
    }
    if (refuse_long_comment(core, call, order->latch->comment))
        return;
    bool hosts = order->kind == PB__SET_LATCH__KIND__HOST_CLOSED;
    struct latching latching = {core->engine, &call->arena, order, PB__REPLY__INIT};
    for (size_t i = 0; i < MAX(order->n_names, 1); i++) {
        const char *name = order->n_names ? order->names[i] : NULL;
        size_t before = latching.changes.count;
        (hosts ? latch_hosts : latch_queues)(&latching, name);
        if (name && latching.changes.count == before)
            reply_add_result(&call->arena, &latching.reply,
                             (struct refusal){hosts ? REFUSED_NO_HOST : REFUSED_NO_QUEUE, name});
    }
    if (latching.changes.count)
        core_audit(core, call, words[order->kind][order->latch->set != 0].action, latching.changes);
    core_answer(core, call, &latching.reply);
}
