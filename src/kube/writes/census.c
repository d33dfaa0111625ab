#include "kube/writes/census.h"

const char *const group_phase_names[GROUP_PHASES] = {"Pending", "Inqueue", "Running", "Unknown",
                                                     "Completed"};

/* The whole cluster, for enqueueing. */
struct ledger_sheet {
    struct amounts spoken_for; /* By pods, and by groups whose pods are yet to come. */
    struct amounts guaranteed;
};

struct queue_census *census_of_queue(struct census *census, const struct pod_queue *queue)
{
    struct queue_census *found = map_get(&census->by_queue, queue->key);
    if (!found) {
        found = ARENA_NEW(&census->memory, struct queue_census);
        map_put(&census->by_queue, queue->key, found);
    }
    return found;
}

static bool is_member(const struct pod *pod)
{
    return !pod->deletion_ms && pod->phase != PHASE_FAILED;
}

const struct quorum *group_short_role(const struct group *group)
{
    EACH (quorum, group->said.quorums, group->said.quorum_count) {
        int64_t count = 0;
        for (const struct pod *pod = group->pods; pod; pod = pod->group_next)
            count += is_member(pod) && text_equal(pod->spec.ours->role, quorum->role);
        if (count < quorum->least)
            return quorum;
    }
    return NULL;
}

static enum group_phase phase_of(const struct group_census *counted)
{
    const struct group *group = counted->group;
    int64_t ended = counted->pods[PHASE_SUCCEEDED] + counted->pods[PHASE_FAILED];
    int64_t live =
        counted->pods[PHASE_PENDING] + counted->pods[PHASE_RUNNING] + counted->pods[PHASE_UNKNOWN];
    int64_t least = MAX(group->said.min_member, 1);
    if (!live && ended >= least)
        return GROUP_COMPLETED;
    if (counted->scheduled + counted->pods[PHASE_FAILED] >= least)
        return GROUP_RUNNING;
    if (counted->pods[PHASE_RUNNING] && counted->waiter)
        return GROUP_UNKNOWN;
    return group->enqueued || counted->scheduled ? GROUP_INQUEUE : GROUP_PENDING;
}

static struct group_census count_group(struct arena *arena, struct group *group)
{
    struct group_census counted = {group};
    const char *stated = group->record ? field_string(group->record->object, "status.phase") : "";
    group->enqueued |= *stated && !text_equal(stated, group_phase_names[GROUP_PENDING]);
    for (const struct pod *pod = group->pods; pod; pod = pod->group_next) {
        bool bound = pod->state == POD_BOUND;
        counted.pods[pod->phase]++;
        counted.members += is_member(pod);
        counted.scheduled += is_member(pod) && (bound || pod->phase == PHASE_SUCCEEDED);
        if (bound)
            amounts_add(arena, &counted.allocated, pod->spec.requests);
        if (pod->state == POD_WAITING && !counted.waiter)
            counted.waiter = pod;
    }
    counted.phase = phase_of(&counted);
    return counted;
}

/* A group that could never start may still be let in, and must then keep no other out. */
static bool could_start(const struct census *census, const struct group *group)
{
    EACH (need, group->said.min_resources.items, group->said.min_resources.count) {
        if (need->quantity > amounts_get(census->total, need->name))
            return false;
        for (const struct pod_queue *queue = group->queue; queue; queue = queue->parent) {
            const struct amount *cap = amounts_find(queue->caps, need->name);
            if (cap && need->quantity > cap->quantity)
                return false;
        }
    }
    return true;
}

static void promise(struct census *census, const struct group_census *counted)
{
    const struct group *group = counted->group;
    struct amounts owed =
        could_start(census, group) ? group->said.min_resources : counted->allocated;
    for (const struct pod_queue *queue = group->queue; queue; queue = queue->parent)
        amounts_add(&census->memory, &census_of_queue(census, queue)->promised, owed);
}

static void speak_for(struct census *census, struct ledger_sheet *sheet, const struct group *group)
{
    if (group->queue && could_start(census, group))
        amounts_add(&census->memory, &sheet->spoken_for, group->said.min_resources);
}

static void charge_pods(const struct cluster *cluster, struct census *census,
                        const struct group *group)
{
    for (const struct pod *pod = group->pods; pod; pod = pod->group_next)
        for (const struct pod_queue *queue = pod->state == POD_BOUND ? pod_queue_of(cluster, pod)
                                                                     : NULL;
             queue; queue = queue->parent)
            if (queue->record)
                amounts_add(&census->memory, &census_of_queue(census, queue)->allocated,
                            pod->spec.requests);
}

static void add_to_queue(struct census *census, const struct group_census *counted)
{
    const struct pod_queue *queue = counted->group->queue;
    struct queue_census *own = census_of_queue(census, queue);
    own->group_count++;
    own->groups[counted->phase]++;
    for (enum phase phase = 0; phase < PHASES; phase++)
        own->pods[phase] += counted->pods[phase];
    if (counted->phase != GROUP_PENDING && counted->phase != GROUP_COMPLETED)
        promise(census, counted);
}

static struct ledger_sheet draw_up(const struct cluster *cluster, struct census *census)
{
    struct arena *arena = &census->memory;
    struct ledger_sheet sheet = {0};
    VEC_EACH (node, cluster->nodes_by_host) {
        if (!*node)
            continue;
        VEC_EACH (pod, (*node)->residents)
            if ((*pod)->state == POD_BOUND)
                amounts_add(arena, &sheet.spoken_for, (*pod)->spec.requests);
    }
    EACH (counted, census->groups, census->group_count)
        if (counted->phase == GROUP_INQUEUE)
            speak_for(census, &sheet, counted->group);
    EACH (queue, cluster->queues.items, cluster->queues.count)
        if (!(*queue)->has_children)
            amounts_add(arena, &sheet.guaranteed, (*queue)->guarantee);
    return sheet;
}

static const char *lack(struct arena *arena, const struct amount *need, const char *who,
                        int64_t left)
{
    return arena_printf(arena, "Its minResources has %s %s, and %s has %s left",
                        quantity_text(arena, need->name, need->quantity),
                        resource_to_kube(need->name), who,
                        quantity_text(arena, need->name, MAX(left, 0)));
}

static const char *check_amount(const struct tuning *tuning, struct census *census,
                                const struct ledger_sheet *sheet, const struct pod_queue *own,
                                const struct amount *need)
{
    struct arena *arena = &census->memory;
    const char *name = need->name;
    int64_t total = amounts_get(census->total, name);
    int64_t left =
        (int64_t)((double)total * tuning->overcommit) - amounts_get(sheet->spoken_for, name);
    if (tuning->overcommit && need->quantity > left)
        return lack(arena, need, "the cluster, overcommitted,", left);
    for (const struct pod_queue *queue = own; queue; queue = queue->parent) {
        const struct amount *cap = amounts_find(queue->caps, name);
        left = cap ? cap->quantity : AMOUNT_MAX;
        if (queue == own && tuning->divides)
            left = MIN(left, total - amounts_get(sheet->guaranteed, name) +
                                 amounts_get(own->guarantee, name));
        left -= amounts_get(census_of_queue(census, queue)->promised, name);
        if (need->quantity > left)
            return lack(arena, need, arena_printf(arena, "queue %s", queue->name), left);
    }
    return NULL;
}

static void try_to_enqueue(const struct cluster *cluster, struct census *census,
                           struct ledger_sheet *sheet, struct group_census *counted)
{
    const struct tuning *tuning = cluster->tunings[DIALECT_VOLCANO];
    struct group *group = counted->group;
    int64_t waiting_ms = group_waiting_ms(cluster, group);
    bool regardless =
        !tuning->enqueues || (waiting_ms && cluster->now_ms >= group->said.created_ms + waiting_ms);
    counted->refusal = group->obstacle.text;
    EACH (need, group->said.min_resources.items, regardless ? 0 : group->said.min_resources.count)
        if (!counted->refusal && need->quantity)
            counted->refusal = check_amount(tuning, census, sheet, group->queue, need);
    if (counted->refusal) {
        census->due_ms = waiting_ms && !regardless
                             ? MIN(census->due_ms, group->said.created_ms + waiting_ms)
                             : census->due_ms;
        return;
    }
    group->enqueued = true;
    counted->phase = GROUP_INQUEUE;
    census_of_queue(census, group->queue)->groups[GROUP_PENDING]--;
    census_of_queue(census, group->queue)->groups[GROUP_INQUEUE]++;
    speak_for(census, sheet, group);
    promise(census, counted);
}

static int compare_groups(const void *a, const void *b)
{
    const struct group *first = ((const struct group_census *)a)->group;
    const struct group *second = ((const struct group_census *)b)->group;
    return first->tier != second->tier ? COMPARE(second->tier, first->tier)
                                       : COMPARE(group_seniority(first), group_seniority(second));
}

static void enqueue(const struct cluster *cluster, struct census *census)
{
    struct ledger_sheet sheet = {0};
    bool drawn_up = false;
    sort_items(census->groups, census->group_count, sizeof *census->groups, compare_groups);
    EACH (counted, census->groups, census->group_count) {
        if (counted->group->kind != GROUP_VOLCANO || counted->phase != GROUP_PENDING)
            continue;
        if (!drawn_up)
            sheet = draw_up(cluster, census);
        drawn_up = true;
        try_to_enqueue(cluster, census, &sheet, counted);
    }
}

struct census census_of(struct cluster *cluster)
{
    struct census census = {.due_ms = NEVER_MS};
    VEC_EACH (node, cluster->nodes_by_host)
        if (*node)
            amounts_add(&census.memory, &census.total, (*node)->allocatable);
    INTERN_EACH (group, group, cluster->groups) {
        charge_pods(cluster, &census, group);
        if (!group->record && (!group->queue || !group->queue->record))
            continue;
        struct group_census counted = count_group(&census.memory, group);
        if (group->queue)
            add_to_queue(&census, &counted);
        if (group->record)
            ARENA_PUSH(&census.memory, census.groups, census.group_count, counted);
    }
    enqueue(cluster, &census);
    return census;
}

void census_free(struct census *census)
{
    map_free(&census->by_queue);
    arena_free(&census->memory);
}
