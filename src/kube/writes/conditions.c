/* conditions.c - telling each waiting pod why, in its PodScheduled condition and an event.
 * A new cause is written at once. One whose details alone have changed is written ever more seldom,
 * or a busy cluster would rewrite every waiting pod whenever any other ends. */
#include "base/os/clock.h"
#include "kube/writes/writer.h"
#include "workloads/syntax/times.h"
#include "workloads/workload.h"

#define GATHERING_MS (5 * SECOND_MS)
#define LONGEST_PAUSE_MS (5 * MINUTE_MS)
#define UNHEARD_MS (30 * SECOND_MS) /* After which a patch that has not shown is sent again. */

enum {
    MOST_BACKLOG = 200,
    SLICE_MS = 20,
};

static bool needs_notice(const struct pod *pod)
{
    if (pod->state == POD_BINDING)
        return pod->refusal;
    return pod->deal ? pod->deal->waits : pod->state == POD_WAITING && !pod->spec.ours->gated;
}

/* With the pod's version, so that it cannot land after a binding and say that there is none. */
static void patch(struct writer *writer, const struct pod *pod, struct obstacle why,
                  struct arena *arena)
{
    struct timestamp now = timestamp_of(writer->cluster->now_ms);
    json_t *condition = json_pack("{s:s, s:s, s:s, s:s, s:s*}", "type", "PodScheduled", "status",
                                  "False", "reason", why.reason, "message", why.text,
                                  "lastTransitionTime", pod->notice.text ? NULL : now.text);
    writer_post(writer,
                (struct letter_terms){URGENCY_STATUS, "PATCH", pod_path(arena, pod, "status"),
                                      STRATEGIC_PATCH},
                json_pack("{s:{s:s}, s:{s:[o], s:s?}}", "metadata", "resourceVersion", pod->version,
                          "status", "conditions", condition, "nominatedNodeName",
                          pod->deal ? pod->node->name : NULL));
}

static void tell_once(struct writer *writer, struct pod *pod, struct obstacle why, uint64_t gist)
{
    if (pod->notice.told == gist)
        return;
    pod->notice.told = gist;
    if (writer->terms.dry_run)
        writer_print("wait %s/%s: %s", pod->space->name, pod->spec.name, why.text);
    else if (!writer->terms.without_events)
        writer_warn(writer, pod_reference(pod), "FailedScheduling", why.text);
}

static bool is_put_off(struct writer *writer, int64_t until_ms)
{
    bool later = until_ms > clock_steady_ms();
    if (later)
        writer->of_conditions.due_ms = MIN(writer->of_conditions.due_ms, until_ms);
    return later;
}

/* A job's controller creates its pods within moments, so there is nothing to tell yet. */
static bool awaits_its_fellows(struct writer *writer, const struct pod *pod, struct obstacle why)
{
    const struct owner *owner = &pod->spec.ours->owner;
    int64_t left_ms = pod->spec.created_ms + GATHERING_MS - writer->cluster->now_ms;
    return text_equal(why.reason, NOT_ENOUGH_MEMBERS) && left_ms <= GATHERING_MS &&
           workload_kind_of(owner->version, owner->kind) &&
           is_put_off(writer, clock_steady_ms() + left_ms);
}

static void notify(struct writer *writer, struct pod *pod, struct obstacle why, struct arena *arena)
{
    struct pod_notice *notice = &pod->notice;
    why.text = text_to_utf8(arena, why.text);
    uint64_t text = digest_text(digest_text(0, why.reason), why.text);
    bool same_node = notice->nominated == (pod->deal ? pod->node->key : 0);
    if (text == notice->text && same_node && !writer->terms.dry_run)
        return;
    uint64_t gist = notice_gist(why.reason, why.text);
    uint64_t attempt = digest_text(text, pod->version);
    bool same_cause = gist == notice->gist && same_node;
    tell_once(writer, pod, why, gist);
    if (writer->terms.dry_run ||
        (same_cause && is_put_off(writer, notice->sent_ms + notice->pause_ms)) ||
        (attempt == notice->written && is_put_off(writer, notice->sent_ms + UNHEARD_MS)))
        return;
    notice->pause_ms = same_cause ? MIN(2 * notice->pause_ms + SECOND_MS, LONGEST_PAUSE_MS) : 0;
    notice->sent_ms = clock_steady_ms();
    notice->written = attempt;
    patch(writer, pod, why, arena);
}

static void list_unreported(struct writer *writer)
{
    EACH (slot, writer->cluster->pods.slots, writer->cluster->pods.capacity)
        if (slot->value && needs_notice(slot->value))
            VEC_PUSH(writer->unreported, slot->key);
}

void conditions_write(struct writer *writer)
{
    struct sweep *sweep = &writer->of_conditions;
    int64_t began_ms = clock_steady_ms();
    struct arena passing = {0};
    struct map memo = {0};
    if (writer->unreported.count ? began_ms < sweep->next_ms : !sweep_begin(sweep, writer->cluster))
        return;
    if (!writer->unreported.count)
        list_unreported(writer);
    while (writer->unreported.count && clock_steady_ms() < began_ms + SLICE_MS &&
           outbox_backlog(writer->outbox, URGENCY_STATUS) < MOST_BACKLOG) {
        struct pod *pod =
            pod_find(writer->cluster, writer->unreported.items[--writer->unreported.count]);
        struct obstacle why = pod && needs_notice(pod)
                                  ? pod_explain(writer->cluster, pod, &memo, &passing)
                                  : (struct obstacle){0};
        if (why.reason && !awaits_its_fellows(writer, pod, why))
            notify(writer, pod, why, &passing);
    }
    sweep_end(sweep, began_ms);
    if (writer->unreported.count)
        sweep->next_ms = clock_steady_ms() + 4 * SLICE_MS;
    map_free(&memo);
    arena_free(&passing);
}
