/* counsel.c - the engine's advice on a pod, in Kubernetes' terms. */
#include "engine/advice/advice.h"
#include "kube/why/why.h"
#include "kube/why/wording.h"

struct pod_plea {
    struct plea plea;
    struct cluster *cluster;
    const struct pod *pod;
};

static bool would_take(const struct pod_plea *plea, const struct pod_queue *queue,
                       struct arena *arena)
{
    const struct pod *pod = plea->pod;
    return queue && queue->dialect == pod->group->said.dialect &&
           !queue_obstacle_for(queue, pod->space, arena).reason &&
           (queue->dialect != DIALECT_T9K ||
            !t9k_obstacle(plea->cluster, queue, pod->spec.ours, arena).reason);
}

/* The steward goes by the group's queue, so that is changed for the trial that follows. */
static struct admission admit(struct plea *plea, struct queue *queue, const struct request *request,
                              int64_t run_limit_ms, struct arena *arena)
{
    struct pod_plea *own = CONTAINER_OF(plea, struct pod_plea, plea);
    struct pod_queue *stated = map_get(&own->cluster->queues.by_key, queue_key_of(queue->name));
    if (queue != job_queue(plea->job) && !would_take(own, stated, arena))
        return (struct admission){{REFUSED_NO_QUEUE}};
    own->pod->group->queue = stated;
    return (struct admission){.queue = queue,
                              .charge = plea->job->party->charge,
                              .run_limit_ms = UNLIMITED,
                              .request = *request};
}

static struct advice advise(struct cluster *cluster, const struct pod *pod, struct job *job,
                            struct arena *arena)
{
    struct pod_queue *queue = pod->group->queue;
    unsigned allowed =
        CHANGE_BIT(CHANGE_AMOUNT) | CHANGE_BIT(CHANGE_TASKS) | CHANGE_BIT(CHANGE_QUEUE);
    struct pod_plea plea = {{job, &job->shape->asked, 0, allowed, admit}, cluster, pod};
    struct advice advice = engine_advise(cluster->engine, &plea.plea, arena);
    pod->group->queue = queue;
    return advice;
}

static void add_holders(const struct cluster *cluster, const struct reason *reason, json_t *account,
                        struct arena *arena)
{
    struct strings parts = {0};
    EACH (holder, reason->holders, MIN(reason->holder_count, REASON_MAX_HOLDERS)) {
        const struct pod *pod = map_get(&cluster->pods_by_job, holder->element.job);
        if (pod)
            strings_add(arena, &parts,
                        arena_printf(arena, "%s/%s holds %s", pod->space->name, pod->spec.name,
                                     quantity_text(arena, reason->subject, holder->amount)));
    }
    if (parts.count)
        account_add(
            arena, account, "reasons", "holders",
            arena_printf(arena, "Of the %s there, %s%s.", resource_to_kube(reason->subject),
                         strings_join(arena, parts, ", "),
                         reason->holder_count > parts.count ? ", and others the rest" : ""));
}

static void add_start(struct cluster *cluster, struct job *job, json_t *account,
                      struct arena *arena)
{
    if (job->reservation && job->reservation->holdings.count)
        account_add(
            arena, account, "prospects", "planned",
            arena_printf(arena, "room is kept for it on node %s",
                         node_of_host(cluster, job->reservation->holdings.items->host)->name));
    account_add(arena, account, "prospects", "no-forecast",
                "no start can be foreseen, since pods do not say how long they run");
}

void counsel_on_pod(struct cluster *cluster, struct pod *pod, json_t *account, struct arena *arena)
{
    struct map memo = {0};
    struct obstacle obstacle = pod_explain(cluster, pod, &memo, arena);
    map_free(&memo);
    account_add(arena, account, "reasons", text_or(obstacle.reason, "New"),
                text_or(obstacle.text, "It has not been considered yet."));
    if (pod->group->queue)
        json_object_set_new(account, "queue", json_string(pod->group->queue->name));
    if (pod->deal || pod->obstacle.reason)
        return;
    struct job *job = pod->group->gang ? pod->group->gang->job : pod->job;
    struct reasons reasons = engine_why_waiting(cluster->engine, job, 0, arena);
    EACH (reason, reasons.items, reasons.count)
        if (reason->code == REASON_SHORTAGE)
            add_holders(cluster, reason, account, arena);
    struct advice advice = advise(cluster, pod, job, arena);
    advice_put_in_words(cluster, pod, &advice, account, arena);
    add_start(cluster, job, account, arena);
}
