/* gangs.c - which of a group's waiting pods must start together.
 * The others are filed too, so that they count in their queue's demand, but barred until then. */
#include "kube/rules/rules.h"

struct candidate {
    struct pod *pod;
    bool awaited;  /* A bound pod was to be bound with it. */
    bool hopeless; /* No node would take it even if it were empty. */
    bool chosen;
};

struct muster {
    struct cluster *cluster;
    struct group *group;
    VEC(struct candidate) candidates;
    int64_t have;     /* Pods that count towards the minimum. */
    int64_t *of_role; /* The same, by quorum. */
    pod_list awaited;
    const struct pod *hindered; /* A waiting pod that has an obstacle of its own, or NULL. */
    bool rests;                 /* One has yet to be tried again after a refused binding. */
    struct arena passing;
};

static void count(struct muster *muster, const struct pod *pod)
{
    const struct group *group = muster->group;
    muster->have++;
    for (size_t i = 0; i < group->said.quorum_count; i++)
        muster->of_role[i] += text_equal(group->said.quorums[i].role, pod->spec.ours->role);
}

static void note_placed(struct muster *muster, const struct pod *pod)
{
    struct pod *next = pod->state == POD_BOUND ? pod_find(muster->cluster, pod->bound_with) : NULL;
    count(muster, pod);
    muster->group->anchor = pod->node;
    if (next && next->state == POD_WAITING && next->group == pod->group)
        VEC_PUSH(muster->awaited, next);
}

static void note_waiting(struct muster *muster, struct pod *pod)
{
    muster->group->waiting++;
    muster->rests |= pod->rests_until_ms > muster->cluster->now_ms;
    pod->meek = pod->meekness.until_ms > muster->cluster->now_ms;
    if (pod->meek)
        cluster_retry_at(muster->cluster, pod->meekness.until_ms);
    obstacle_set(&pod->obstacle, pod_obstacle(muster->cluster, pod, &muster->passing));
    if (!pod->obstacle.reason) {
        VEC_PUSH(muster->candidates, (struct candidate){pod});
        return;
    }
    pod_drop_job(muster->cluster, pod);
    muster->hindered = muster->hindered ? muster->hindered : pod;
}

static void take_roll(struct muster *muster)
{
    struct group *group = muster->group;
    group->anchor = NULL;
    group->waiting = 0;
    group->succeeded = 0;
    muster->of_role =
        arena_alloc(&muster->passing, group->said.quorum_count, sizeof *muster->of_role);
    for (struct pod *pod = group->pods; pod; pod = pod->group_next) {
        group->succeeded += pod->phase == PHASE_SUCCEEDED;
        if (pod->phase == PHASE_SUCCEEDED)
            count(muster, pod);
        else if (pod->state == POD_WAITING)
            note_waiting(muster, pod);
        else if (pod->node && !pod->doomed && !pod->deletion_ms)
            note_placed(muster, pod);
    }
}

static bool lacks_a_gang(const struct muster *muster)
{
    const struct group *group = muster->group;
    for (size_t i = 0; i < group->said.quorum_count; i++)
        if (muster->of_role[i] < group->said.quorums[i].least)
            return true;
    return (group->said.min_member > 1 && muster->have < group->said.min_member) ||
           (group->said.network && !group->anchor);
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *first = a;
    const struct candidate *second = b;
    const int orders[] = {
        COMPARE(second->awaited, first->awaited),
        COMPARE(first->hopeless, second->hopeless),
        COMPARE(second->pod->spec.priority, first->pod->spec.priority),
        COMPARE(first->pod->spec.created_ms, second->pod->spec.created_ms),
        COMPARE(first->pod->serial, second->pod->serial),
    };
    return first_difference(orders, ARRAY_LEN(orders));
}

static void rank_candidates(struct muster *muster)
{
    bool has_spares =
        muster->have + (int64_t)muster->candidates.count > muster->group->said.min_member;
    VEC_EACH (candidate, muster->candidates) {
        candidate->hopeless = has_spares && !some_node_suits(muster->cluster, candidate->pod);
        VEC_EACH (awaited, muster->awaited)
            candidate->awaited |= *awaited == candidate->pod;
    }
    VEC_SORT(muster->candidates, compare_candidates);
}

/* `role` is NULL for any. */
static void choose_until(struct muster *muster, const char *role, const int64_t *have,
                         int64_t least)
{
    VEC_EACH (candidate, muster->candidates) {
        if (*have >= least)
            return;
        if (candidate->chosen || (role && !text_equal(role, candidate->pod->spec.ours->role)))
            continue;
        candidate->chosen = true;
        count(muster, candidate->pod);
    }
}

static char *describe_lack(struct muster *muster, const char *role, int64_t have, int64_t least)
{
    const struct pod *hindered = muster->hindered;
    struct arena *arena = &muster->passing;
    return arena_printf(
        arena, "Its group has %ld of the %ld pods%s%s that it needs to start%s.", have, least,
        role ? " of role " : "", role ? role : "",
        hindered ? arena_printf(arena, ", besides %s, which is held up", hindered->spec.name) : "");
}

/* Returns what the group lacks, or NULL. */
static char *choose(struct muster *muster)
{
    const struct group *group = muster->group;
    int64_t least = MAX(group->said.min_member, muster->have + 1);
    char *lack = NULL;
    rank_candidates(muster);
    for (size_t i = 0; i < group->said.quorum_count; i++) {
        const struct quorum *quorum = &group->said.quorums[i];
        choose_until(muster, quorum->role, &muster->of_role[i], quorum->least);
        if (!lack && muster->of_role[i] < quorum->least)
            lack = describe_lack(muster, quorum->role, muster->of_role[i], quorum->least);
    }
    choose_until(muster, NULL, &muster->have, least);
    return lack || muster->have >= least ? lack : describe_lack(muster, NULL, muster->have, least);
}

static void file_nothing(struct muster *muster)
{
    gang_unfile(muster->cluster, muster->group);
    VEC_EACH (candidate, muster->candidates)
        pod_drop_job(muster->cluster, candidate->pod);
}

static void hold_up(struct muster *muster, struct obstacle obstacle)
{
    file_nothing(muster);
    VEC_EACH (candidate, muster->candidates)
        obstacle_set(&candidate->pod->obstacle, obstacle);
}

static void file_gang(struct muster *muster)
{
    char *lack = choose(muster);
    if (lack) {
        hold_up(muster, (struct obstacle){NOT_ENOUGH_MEMBERS, lack});
        return;
    }
    pod_list chosen = {0};
    VEC_EACH (candidate, muster->candidates) {
        if (!candidate->chosen)
            continue;
        pod_drop_job(muster->cluster, candidate->pod);
        VEC_PUSH(chosen, candidate->pod);
    }
    if (!gang_file(muster->cluster, muster->group, chosen)) {
        hold_up(muster, (struct obstacle){UNSUPPORTED, "Sluice cannot evaluate a gang whose pods "
                                                       "make more than 64 different requests."});
        return;
    }
    VEC_EACH (candidate, muster->candidates)
        if (!candidate->chosen)
            pod_file(muster->cluster, candidate->pod, true);
}

/* Its pods could only wait for each other, and keep their room from everyone else. */
static void release(struct muster *muster)
{
    for (struct pod *pod = muster->group->pods; pod; pod = pod->group_next) {
        if (pod->state != POD_BOUND || !pod->bound_with || pod->doomed || pod->deletion_ms)
            continue;
        if (pod->spared.until_ms > muster->cluster->now_ms) {
            cluster_retry_at(muster->cluster, pod->spared.until_ms);
            continue;
        }
        pod_doom(muster->cluster, pod, "GangReleased",
                 "Released, because its gang was left half bound and the rest of it has no room");
        pod_seat(muster->cluster, pod);
    }
}

/* For a gang that a crash left half bound, and for pods that were promised a node. */
static void give_first_turns(struct muster *muster, bool as_gang)
{
    struct engine *engine = muster->cluster->engine;
    bool half_bound = as_gang && muster->awaited.count;
    bool urgent = half_bound;
    VEC_EACH (candidate, muster->candidates)
        urgent |= candidate->chosen && candidate->pod->urgent;
    const struct gang *gang = muster->group->gang;
    bool started = urgent && gang && engine_try_first(engine, gang->job);
    if (half_bound && !started && !muster->rests)
        release(muster);
    VEC_EACH (candidate, muster->candidates) {
        struct pod *pod = candidate->pod;
        if (pod->urgent && pod->state == POD_WAITING && pod->job && !pod_is_barred(pod))
            engine_try_first(engine, pod->job);
        pod->urgent = false;
    }
}

/* A queue that has closed still lets a gang finish what it had begun. */
static bool is_held_up(const struct muster *muster, bool as_gang)
{
    const char *reason = muster->group->obstacle.reason;
    return reason && !(as_gang && muster->awaited.count && text_equal(reason, QUEUE_CLOSED));
}

void group_muster(struct cluster *cluster, struct group *group, bool leading)
{
    struct muster muster = {cluster, group};
    take_roll(&muster);
    bool as_gang = lacks_a_gang(&muster);
    if (group->said.kinships)
        buckets_fill(group);
    if (is_held_up(&muster, as_gang)) {
        hold_up(&muster, group->obstacle);
    } else if (as_gang) {
        file_gang(&muster);
    } else {
        gang_unfile(cluster, group);
        VEC_EACH (candidate, muster.candidates)
            pod_file(cluster, candidate->pod, false);
    }
    if (leading)
        give_first_turns(&muster, as_gang);
    VEC_FREE(muster.candidates);
    VEC_FREE(muster.awaited);
    arena_free(&muster.passing);
}
