/* berths.c - the room that each side of a pairing has for the other's jobs. */
#include "controller/core/partners/partners.h"

static struct backlog backlog_of(const struct partner *partner, const struct queue *queue)
{
    return queue->index < partner->backlog.count ? partner->backlog.items[queue->index]
                                                 : (struct backlog){0};
}

/* How much of the partner's may wait in the queue, beside that of the other partners. */
static struct backlog room_for(const struct core *core, const struct partner *partner,
                               const struct queue *queue)
{
    const struct receiving *receiving = &queue->policy->receiving;
    struct backlog room = {receiving->waiting_jobs, receiving->waiting_tasks};
    VEC_EACH (other, core->partners.all) {
        struct backlog taken = *other == partner ? (struct backlog){0} : backlog_of(*other, queue);
        room.jobs -= room.jobs == UNLIMITED ? 0 : MIN(taken.jobs, room.jobs);
        room.tasks -= room.tasks == UNLIMITED ? 0 : MIN(taken.tasks, room.tasks);
    }
    return room;
}

void berths_announce(struct core *core, struct partner *partner)
{
    struct arena arena = {0};
    Pb__Berths berths = PB__BERTHS__INIT;
    VEC_EACH (queue, core->engine->queues_by_priority) {
        if (!receiving_admits(&(*queue)->policy->receiving, partner->terms->name))
            continue;
        struct backlog room = room_for(core, partner, *queue);
        Pb__Berth *berth = MESSAGE_NEW(&arena, berth);
        berth->queue = (*queue)->name;
        berth->jobs = room.jobs;
        berth->tasks = room.tasks;
        berth->closed = (*queue)->closed.set;
        MESSAGE_PUSH(&arena, &berths, items, berth);
    }
    struct bytes packed = message_pack(&arena, &berths.base);
    struct buffer *said = &partner->own_berths;
    if (packed.size != said->size ||
        (said->size && memcmp(packed.data, said->data, said->size) != 0)) {
        buffer_truncate(said, 0);
        buffer_append(said, packed.data, packed.size);
        link_send(core, partner->link,
                  (Pb__Link){.kind_case = PB__LINK__KIND_BERTHS, .berths = &berths});
    }
    arena_free(&arena);
}

struct refusal berths_check(const struct core *core, const struct partner *partner,
                            const char *name, int64_t tasks, struct arena *arena)
{
    const struct queue *queue = engine_find_queue(core->engine, name);
    if (!queue || !receiving_admits(&queue->policy->receiving, partner->terms->name))
        return (struct refusal){REFUSED_NO_QUEUE, name, "It takes no jobs from that cluster."};
    struct backlog room = room_for(core, partner, queue);
    struct backlog taken = backlog_of(partner, queue);
    if (taken.jobs >= room.jobs || tasks > room.tasks - taken.tasks)
        return (struct refusal){REFUSED_WAITING_LIMIT, name,
                                "It has as many jobs from other clusters waiting as it may."};
    return (struct refusal){REFUSED_NOTHING};
}

const char *partner_trouble(const struct partner *partner, struct arena *arena)
{
    if (!partner)
        return "this cluster is not paired with one of that name";
    if (partner->greeted)
        return NULL;
    if (!*partner->terms->key)
        return "that cluster has yet to take up its invitation";
    if (partner->rejected)
        return arena_printf(arena, "that cluster refuses the link: %s", partner->trouble);
    return arena_printf(arena, "the link to that cluster is down%s%s", partner->trouble ? ": " : "",
                        text_or(partner->trouble, ""));
}

static const Pb__Berth *find_berth(const struct partner *partner, const char *queue,
                                   struct arena *arena)
{
    const Pb__Berths *berths = MESSAGE_UNPACK(arena, berths, buffer_bytes(&partner->berths));
    MESSAGE_EACH (berth, berths, items)
        if (text_equal((*berth)->queue, queue))
            return *berth;
    return NULL;
}

static void review_outlet(struct core *core, struct outlet *outlet, struct arena *arena)
{
    const struct partner *partner = partner_find(core, destination_cluster(outlet->name));
    const char *trouble = partner_trouble(partner, arena);
    const Pb__Berth *berth =
        trouble ? NULL : find_berth(partner, destination_queue(arena, outlet->name), arena);
    if (berth && !berth->closed)
        engine_open_outlet(core->engine, outlet, berth->jobs, berth->tasks);
    else if (berth)
        engine_shut_outlet(outlet, "that queue is closed");
    else
        engine_shut_outlet(
            outlet, text_or(trouble, "that cluster has no such queue that takes this one's jobs"));
}

void outlets_review(struct core *core)
{
    VEC_EACH (outlet, core->engine->outlets) {
        struct arena arena = {0};
        review_outlet(core, *outlet, &arena);
        arena_free(&arena);
    }
}
