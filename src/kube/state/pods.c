/* pods.c - following pods. Every pod that has a node and has not ended is charged, whoever placed
 * it. Of the others, only ours are kept. */
#include "kube/rules/balancers.h"
#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"
#include "workloads/syntax/times.h"

#include <utlist.h>

/* Before a refused binding or eviction is tried again. */
#define REFUSAL_REST_MS (5 * SECOND_MS)

/* Each new try may cost other pods their lives for nothing, so the pauses grow fast. */
#define FIRST_MEEKNESS_MS MINUTE_MS
#define LONGEST_PAUSE_MS HOUR_MS
#define PAUSE_GROWTH 4

struct pod *pod_find(const struct cluster *cluster, uint64_t key)
{
    return map_get(&cluster->pods, key);
}

static uint64_t key_of(const json_t *object)
{
    return digest_text(0, field_string(object, "metadata.uid"));
}

static void vacate(struct cluster *cluster, struct pod *pod)
{
    struct node *node = pod->node;
    pod_unfile(cluster, pod);
    if (!node)
        return;
    if (pod->group && pod->group->anchor == node)
        pod->group->anchor = NULL;
    presence_remove(cluster, pod);
    node_drop(cluster, node);
    cluster->gains++;
}

/* A pod of ours is seated when its group is settled, since only then is its queue known. */
static void occupy(struct cluster *cluster, struct pod *pod, const char *node_name)
{
    presence_add(cluster, pod, node_take(cluster, node_name));
    if (!pod->group)
        pod_seat(cluster, pod);
}

void pod_unplace(struct cluster *cluster, struct pod *pod)
{
    vacate(cluster, pod);
    pod->state = POD_WAITING;
    pod->doomed = false;
    pod->home = 0;
    cluster->changes++;
    group_note_change(cluster, pod->group);
}

static void leave(struct cluster *cluster, struct pod *pod)
{
    if (pod->deal)
        deal_undo(cluster, pod->deal, true);
    vacate(cluster, pod);
    if (pod->group)
        group_leave(cluster, pod);
    tallies_leave(cluster, pod);
    claims_drop(cluster, pod);
    wishes_drop(&cluster->wishes, pod->wishes);
    pod->wishes = NULL;
    arena_free(&pod->spec.memory);
}

static void complain_of_terms(struct cluster *cluster, const struct pod *pod)
{
    VEC_PUSH(cluster->complaints,
             (struct complaint){
                 object_reference("v1", "Pod", pod->space->name, pod->spec.name, pod->spec.uid),
                 NO_EFFECT,
                 xstrdup("Sluice cannot evaluate " TOO_MANY_TERMS ", and heeds only the first")});
}

static void enter(struct cluster *cluster, struct pod *pod, const json_t *object,
                  enum dialect dialect)
{
    pod->spec = pod_spec_read(object, dialect);
    if (pod->spec.stances.cut_short && *field_string(object, "spec.nodeName"))
        complain_of_terms(cluster, pod);
    claims_take(cluster, pod);
    tallies_enter(cluster, pod);
    if (dialect == DIALECT_FOREIGN)
        return;
    pod->wishes = wishes_take(&cluster->wishes, field(object, "spec"));
    group_join(cluster, pod);
}

static struct pod *create(struct cluster *cluster, const json_t *object)
{
    struct pod *pod = xcalloc(1, sizeof *pod);
    const char *nominated = field_string(object, "status.nominatedNodeName");
    pod->key = key_of(object);
    pod->serial = ++cluster->last_serial;
    pod->space = space_take(cluster, field_string(object, "metadata.namespace"));
    pod->favourite = *nominated ? digest_text(0, nominated) : 0;
    pod->urgent = *nominated;
    pod->bound_in = queue_key_of(object_annotation(object, BOUND_IN));
    map_put(&cluster->pods, pod->key, pod);
    DL_APPEND2(pod->space->pods, pod, space_prev, space_next);
    return pod;
}

static void destroy(struct cluster *cluster, struct pod *pod)
{
    leave(cluster, pod);
    map_remove(&cluster->pods, pod->key);
    DL_DELETE2(pod->space->pods, pod, space_prev, space_next);
    space_drop(cluster, pod->space);
    free(pod->obstacle.text);
    free(pod->refusal);
    free(pod);
}

uint64_t notice_gist(const char *reason, const char *text)
{
    struct arena passing = {0};
    const char *end = strstr(text, ". ");
    const char *first = arena_copy(&passing, text, end ? (size_t)(end - text) + 1 : strlen(text));
    char *words = strings_join(&passing, text_split(&passing, first, "0123456789"), "");
    uint64_t gist = digest_text(digest_text(0, reason), words);
    arena_free(&passing);
    return gist;
}

static void read_scheduled(struct pod *pod, const json_t *condition)
{
    const char *reason = field_string(condition, "reason");
    const char *text = field_string(condition, "message");
    if (field_is(condition, "status", "True")) {
        pod->scheduled_ms = timestamp_parse(field_string(condition, "lastTransitionTime"));
        return;
    }
    pod->notice.text = digest_text(digest_text(0, reason), text);
    pod->notice.gist = notice_gist(reason, text);
}

static void read_news(struct pod *pod, const json_t *object)
{
    const char *nominated = field_string(object, "status.nominatedNodeName");
    const char *bound_with = object_annotation(object, BOUND_WITH);
    strncpy(pod->version, field_string(object, "metadata.resourceVersion"),
            sizeof pod->version - 1);
    pod->phase = pod_phase(object);
    pod->deletion_ms = timestamp_parse(field_string(object, "metadata.deletionTimestamp"));
    if (!text_to_integer(object_annotation(object, DELETION_COST), INT32_MIN, INT32_MAX,
                         &pod->deletion_cost))
        pod->deletion_cost = NO_COST;
    pod->bound_with = *bound_with ? digest_text(0, bound_with) : 0;
    pod->notice.nominated = *nominated ? digest_text(0, nominated) : 0;
    pod->notice.text = 0;
    pod->notice.gist = 0;
    pod->ready = false;
    EACH_ITEM (condition, pod->spec.ours ? field(object, "status.conditions") : NULL) {
        if (field_is(condition.value, "type", "PodScheduled"))
            read_scheduled(pod, condition.value);
        if (field_is(condition.value, "type", "Ready"))
            pod->ready = field_is(condition.value, "status", "True");
    }
}

static void follow_leaving(struct cluster *cluster, struct pod *pod)
{
    if (pod->node)
        presence_update(pod);
    if (pod->group)
        group_note_change(cluster, pod->group);
    else if (pod->node)
        pod_seat(cluster, pod);
}

/* A pod that is being bound keeps its node until the server says otherwise. */
static void follow_node(struct cluster *cluster, struct pod *pod, const char *node_name)
{
    bool ended = phase_is_final(pod->phase);
    if (!ended && !*node_name)
        return;
    if (pod->deal)
        deal_undo(cluster, pod->deal, true);
    if (ended || !pod->node || !text_equal(pod->node->name, node_name))
        vacate(cluster, pod);
    pod->state = ended ? POD_ENDED : POD_BOUND;
    if (!ended && !pod->node)
        occupy(cluster, pod, node_name);
}

static bool is_of_interest(const json_t *object, enum dialect dialect)
{
    bool bound = *field_string(object, "spec.nodeName");
    if (dialect != DIALECT_FOREIGN)
        return bound || !field(object, "metadata.deletionTimestamp");
    return bound && !phase_is_final(pod_phase(object));
}

static void reread(struct cluster *cluster, struct pod *pod, const json_t *object,
                   enum dialect dialect)
{
    struct arena passing = {0};
    const char *assumed =
        pod->state == POD_BINDING ? arena_string(&passing, pod->node->name) : NULL;
    leave(cluster, pod);
    enter(cluster, pod, object, dialect);
    if (assumed)
        occupy(cluster, pod, assumed);
    arena_free(&passing);
}

void pod_put(struct cluster *cluster, const json_t *object)
{
    enum dialect dialect = pod_dialect(object, cluster->terms.scheduler_names);
    if (!is_of_interest(object, dialect)) {
        pod_delete(cluster, object);
        return;
    }
    struct pod *pod = pod_find(cluster, key_of(object));
    uint64_t essence = pod_essence(object);
    if (!pod) {
        pod = create(cluster, object);
        enter(cluster, pod, object, dialect);
    } else if (essence != pod->spec.essence) {
        reread(cluster, pod, object, dialect);
    }
    pod->spec.essence = essence;
    pod->listing = cluster->listings[KIND_POD];
    bool was_protected = pod->ready || pod->phase != PHASE_PENDING;
    read_news(pod, object);
    if (was_protected && !pod->ready && pod->space->budgets.count)
        cluster_reconsider(cluster);
    follow_node(cluster, pod, field_string(object, "spec.nodeName"));
    follow_leaving(cluster, pod);
}

void pod_delete(struct cluster *cluster, const json_t *object)
{
    struct pod *pod = pod_find(cluster, key_of(object));
    if (pod)
        destroy(cluster, pod);
}

void pods_sweep(struct cluster *cluster, bool all)
{
    pod_list gone = {0};
    EACH (slot, cluster->pods.slots, cluster->pods.capacity) {
        struct pod *pod = slot->value;
        if (pod && (all || pod->listing != cluster->listings[KIND_POD]))
            VEC_PUSH(gone, pod);
    }
    VEC_EACH (pod, gone)
        destroy(cluster, *pod);
    VEC_FREE(gone);
}

void pod_doom(struct cluster *cluster, struct pod *pod, const char *reason, const char *why)
{
    budgets_spend(pod);
    pod->doomed = true;
    cluster->changes++;
    VEC_PUSH(cluster->evictions, (struct eviction){pod->key, reason, xstrdup(why)});
    follow_leaving(cluster, pod);
}

static void lengthen(struct pause *pause, int64_t first_ms, int64_t now_ms)
{
    pause->length_ms = MIN(MAX(PAUSE_GROWTH * pause->length_ms, first_ms), LONGEST_PAUSE_MS);
    pause->until_ms = now_ms + pause->length_ms;
}

void pod_undoom(struct cluster *cluster, struct pod *pod)
{
    budgets_refund(pod);
    pod->doomed = false;
    cluster->changes++;
    follow_leaving(cluster, pod);
}

void pod_reprieve(struct cluster *cluster, struct pod *pod)
{
    lengthen(&pod->spared, REFUSAL_REST_MS, cluster->now_ms);
    cluster_retry_at(cluster, pod->spared.until_ms);
    pod_undoom(cluster, pod);
}

void pod_rest(struct cluster *cluster, struct pod *pod, const char *why)
{
    pod->rests_until_ms = cluster->now_ms + REFUSAL_REST_MS;
    if (pod->meekness.until_ms <= cluster->now_ms)
        lengthen(&pod->meekness, FIRST_MEEKNESS_MS, cluster->now_ms);
    replace_string(&pod->refusal, why);
    pod_unplace(cluster, pod);
}

void pod_give_up_on(struct cluster *cluster, struct pod *pod)
{
    pod->stuck = true;
    follow_leaving(cluster, pod);
}
