/* tallies.c - running counts of the pods that affinity and spread are about.
 * Each pod knows which tallies it matches, so trying a node reads a few counters and no pod. */
#include "kube/rules/rules.h"

#include <utlist.h>

struct pod_scope {
    struct selector pods;
    struct strings spaces;
    struct selector of_spaces;
};

static void note_domain(struct axis *axis, const struct node *node)
{
    const char *value = labels_get(node->labels, intern_key(&axis->interned));
    while (axis->domains.count <= node->host->index)
        VEC_PUSH(axis->domains, 0);
    axis->domains.items[node->host->index] = value ? digest_text(0, value) | 1 : 0;
}

void axes_note_node(struct cluster *cluster, const struct node *node)
{
    INTERN_EACH (axis, axis, cluster->axes)
        note_domain(axis, node);
}

static struct axis *axis_take(struct cluster *cluster, const char *key)
{
    struct axis *axis = intern_take(&cluster->axes, text_as_bytes(key), sizeof *axis);
    EACH (node, cluster->nodes_by_host.items,
          axis->interned.uses == 1 ? cluster->nodes_by_host.count : 0)
        if (*node)
            note_domain(axis, *node);
    return axis;
}

static void axis_drop(struct cluster *cluster, struct axis *axis)
{
    if (!intern_drop(&cluster->axes, &axis->interned))
        return;
    VEC_FREE(axis->domains);
    free(axis);
}

static bool covers(const struct tally *tally, const struct pod *pod)
{
    EACH (scope, tally->scopes, tally->scope_count)
        if (!selector_matches(&scope->pods, pod->spec.labels) ||
            !(strings_contain(scope->spaces, pod->space->name) ||
              selector_matches(&scope->of_spaces, pod->space->labels)))
            return false;
    return true;
}

bool pod_matches(const struct pod *pod, const struct tally *tally)
{
    VEC_EACH (each, pod->tallies)
        if (*each == tally)
            return true;
    return false;
}

static void add_counts(struct counts *sum, struct counts change)
{
    for (int absent = 0; absent < 2; absent++) {
        sum->matching[absent] += change.matching[absent];
        sum->shunning[absent] += change.shunning[absent];
    }
}

/* Empty entries go, so that a tally is as large as what it counts. */
static void add_at(struct map *map, uint64_t key, struct counts change)
{
    struct counts *counts = map_get(map, key);
    if (!counts) {
        counts = xcalloc(1, sizeof *counts);
        map_put(map, key, counts);
    }
    add_counts(counts, change);
    if (memcmp(counts, &(struct counts){0}, sizeof *counts) != 0)
        return;
    map_remove(map, key);
    free(counts);
}

static void add_on(struct tally *tally, const struct node *node, struct counts change)
{
    if (!tally_domain(tally, node))
        return;
    add_at(&tally->by_domain, tally_domain(tally, node), change);
    add_at(&tally->by_host, node->host->index, change);
    add_counts(&tally->total, change);
}

static void count_match(struct tally *tally, const struct pod *pod, int sign)
{
    struct counts change = {0};
    change.matching[pod->absent] = sign;
    if (pod->node)
        add_on(tally, pod->node, change);
}

void tallies_count(const struct pod *pod, int sign)
{
    struct counts change = {0};
    change.shunning[pod->absent] = sign;
    VEC_EACH (tally, pod->tallies)
        count_match(*tally, pod, sign);
    EACH (stance, pod->spec.stances.items, pod->spec.stances.count)
        if (stance->kind == STANCE_SHUNS)
            add_on(stance->tally, pod->node, change);
}

struct counts tally_near(const struct tally *tally, const struct node *node)
{
    const struct counts *counts = map_get(&tally->by_domain, tally_domain(tally, node));
    return counts ? *counts : (struct counts){0};
}

static void add_match(struct tally *tally, struct pod *pod)
{
    VEC_PUSH(pod->tallies, tally);
    count_match(tally, pod, 1);
}

static void enrol(struct cluster *cluster, struct tally *tally, struct pod *pod)
{
    if (!covers(tally, pod) || pod_matches(pod, tally))
        return;
    add_match(tally, pod);
    if (pod->state == POD_WAITING)
        group_note_change(cluster, pod->group);
}

static void strike_off(struct cluster *cluster, struct tally *tally, struct pod *pod)
{
    for (size_t i = pod->tallies.count; i-- > 0;) {
        if (pod->tallies.items[i] != tally)
            continue;
        count_match(tally, pod, -1);
        VEC_REMOVE(pod->tallies, i);
    }
}

static void visit_pods(struct cluster *cluster, struct tally *tally,
                       void (*visit)(struct cluster *, struct tally *, struct pod *))
{
    for (struct pod *pod = tally->space ? tally->space->pods : NULL; pod; pod = pod->space_next)
        visit(cluster, tally, pod);
    EACH (slot, cluster->pods.slots, tally->space ? 0 : cluster->pods.capacity)
        if (slot->value)
            visit(cluster, tally, slot->value);
}

static void read_scope(struct cluster *cluster, struct tally *tally, const json_t *tree)
{
    struct arena *arena = &tally->memory;
    struct pod_scope scope = {0};
    struct error unused; /* The API server has checked both. */
    selector_read(arena, field(tree, "selector"), &scope.pods, &unused);
    selector_read(arena, field(tree, "namespaceSelector"), &scope.of_spaces, &unused);
    EACH_ITEM (name, field(tree, "namespaces"))
        strings_add(arena, &scope.spaces, arena_string(arena, node_text(name.value)));
    ARENA_PUSH(arena, tally->scopes, tally->scope_count, scope);
    if (!tally->space && scope.spaces.count == 1 && scope.of_spaces.matches_nothing)
        tally->space = space_take(cluster, *scope.spaces.items);
}

static struct tally **list_of(struct cluster *cluster, const struct tally *tally)
{
    return tally->space ? &tally->space->tallies : &cluster->wide_tallies;
}

static struct tally *tally_take(struct cluster *cluster, const char *subject)
{
    struct tally *tally = intern_take(&cluster->tallies, text_as_bytes(subject), sizeof *tally);
    if (tally->axis)
        return tally;
    json_t *tree = json_loads(subject, 0, NULL);
    tally->axis = axis_take(cluster, field_string(tree, "key"));
    EACH_ITEM (scope, field(tree, "all"))
        read_scope(cluster, tally, scope.value);
    json_decref(tree);
    struct tally **list = list_of(cluster, tally);
    DL_APPEND(*list, tally);
    visit_pods(cluster, tally, enrol);
    return tally;
}

static void tally_drop(struct cluster *cluster, struct tally *tally)
{
    if (!intern_drop(&cluster->tallies, &tally->interned))
        return;
    struct tally **list = list_of(cluster, tally);
    visit_pods(cluster, tally, strike_off);
    DL_DELETE(*list, tally);
    if (tally->space)
        space_drop(cluster, tally->space);
    axis_drop(cluster, tally->axis);
    map_free(&tally->by_domain);
    map_free(&tally->by_host);
    arena_free(&tally->memory);
    free(tally);
}

void tallies_rematch(struct cluster *cluster, struct pod *pod)
{
    struct tally *const lists[] = {pod->space->tallies, cluster->wide_tallies};
    VEC_EACH (tally, pod->tallies)
        count_match(*tally, pod, -1);
    pod->tallies.count = 0;
    EACH (list, lists, ARRAY_LEN(lists))
        for (struct tally *tally = *list; tally; tally = tally->next)
            if (covers(tally, pod))
                add_match(tally, pod);
}

void tallies_enter(struct cluster *cluster, struct pod *pod)
{
    tallies_rematch(cluster, pod);
    EACH (stance, pod->spec.stances.items, pod->spec.stances.count)
        stance->tally = tally_take(cluster, stance->subject);
}

void tallies_leave(struct cluster *cluster, struct pod *pod)
{
    EACH (stance, pod->spec.stances.items, pod->spec.stances.count)
        tally_drop(cluster, stance->tally);
    VEC_FREE(pod->tallies);
}
