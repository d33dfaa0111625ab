#include "kube/why/wording.h"

#include "client/advice_json.h"
#include "kube/why/why.h"

static const char *reword_change(const struct cluster *cluster, struct change *change,
                                 struct arena *arena)
{
    if (change->kind == CHANGE_TASKS)
        return arena_printf(arena, "with minMember %ld", change->value);
    if (change->kind == CHANGE_QUEUE) {
        const struct pod_queue *queue =
            map_get(&cluster->queues.by_key, queue_key_of(change->subject));
        change->subject = queue->name;
        return arena_printf(arena, "in queue %s", queue->name);
    }
    const char *amount = quantity_text(arena, change->subject, change->value);
    change->subject = resource_to_kube(change->subject);
    return arena_printf(arena, "with %s=%s", change->subject, amount);
}

static json_t *remedies_json(const struct cluster *cluster, const struct advice *advice,
                             struct arena *arena)
{
    json_t *remedies = json_array();
    EACH (cure, advice->cures, advice->cure_count) {
        struct strings parts = {0};
        EACH (change, cure->changes, cure->change_count)
            strings_add(arena, &parts, reword_change(cluster, change, arena));
        json_array_append_new(remedies,
                              remedy_json(arena, cure, strings_join(arena, parts, " and "), ""));
    }
    return remedies;
}

void advice_put_in_words(const struct cluster *cluster, const struct pod *pod,
                         struct advice *advice, json_t *account, struct arena *arena)
{
    const struct pod_queue *queue = pod->group->queue;
    double share = 0;
    EACH (merit, advice->merits, advice->merit_count)
        share = merit->kind == MERIT_DOMINANT_SHARE ? merit->value : share;
    struct merit merits[] = {{MERIT_QUEUE_PRIORITY, (double)queue->priority, queue->name},
                             {MERIT_JOB_PRIORITY, (double)pod->group->tier},
                             {MERIT_DOMINANT_SHARE, share, pod->group->name}};
    struct advice reworded = {advice->position, advice->line_length, merits, ARRAY_LEN(merits)};
    advice_set_place(arena, account, &reworded);
    json_object_set_new(account, "remedies", remedies_json(cluster, advice, arena));
    if (advice->position)
        account_add(arena, account, "prospects", "place",
                    place_text(arena, &reworded, queue->name));
    account_add(arena, account, "prospects", "standing",
                arena_printf(arena, "its group has priority %ld, and a dominant share of %.3f",
                             pod->group->tier, share));
}
