/* judge.c - the engine's steward: it answers for one pod at a time, from the rules of this folder.
 */
#include "kube/rules/balancers.h"
#include "kube/rules/rules.h"

/* These outweigh every score. */
#define FAVOURED 1e12
#define SHUNNED (-1e11)

const char no_such_node[] = "node(s) no longer exist";

struct judge {
    struct steward steward;
    struct probe probe;
    bool vague;     /* Any of several pods is meant. */
    bool for_later; /* Only the company that it seeks counts, and not what is in its way. */
    pod_list claims;
};

static struct judge *judge_of(struct steward *steward)
{
    return CONTAINER_OF(steward, struct judge, steward);
}

static void forget_probe(struct probe *probe)
{
    spread_forget(probe);
    map_free(&probe->room_by_domain);
    arena_free(&probe->memory);
}

static void begin_probe(struct judge *judge, struct pod *pod, enum company company, int64_t alike)
{
    struct probe *probe = &judge->probe;
    forget_probe(probe);
    *probe = (struct probe){probe->cluster, pod, company, alike};
    judge->vague = false;
    judge->for_later = false;
    EACH (volume, pod->spec.volumes.items, pod->spec.volumes.count)
        claim_resolved(probe->cluster, volume->claim);
}

static void study_company(struct probe *probe)
{
    if (!probe->pod->spec.stances.count || probe->company == COMPANY_NONE)
        return;
    neighbours_consider(probe);
    spread_consider(probe);
}

static void consider(struct steward *steward, const struct inquiry *inquiry)
{
    struct judge *judge = judge_of(steward);
    int64_t task = MAX(inquiry->task, 0);
    struct pod *pod = stand_in_pod(judge->probe.cluster, inquiry->job, inquiry->group, task);
    bool uniform = (pod->job && pod->job->id == inquiry->job->id) || pod->group->gang->uniform;
    int64_t tasks = job_request(inquiry->job)->groups[inquiry->group].min_tasks;
    begin_probe(judge, pod, inquiry->task == ANY_TASK ? COMPANY_NONE : inquiry->company,
                uniform ? tasks - task : 1);
    if (inquiry->for_later && inquiry->task != ANY_TASK && pod->spec.stances.count &&
        group_waiting_ms(judge->probe.cluster, pod->group)) {
        begin_probe(judge, pod, COMPANY_STAYING, 1);
        judge->for_later = true;
    }
    judge->vague = inquiry->task == ANY_TASK && !uniform;
    study_company(&judge->probe);
    buckets_consider(&judge->probe);
    judge->probe.ranking = ranking_for(judge->probe.cluster, pod);
}

/* The lowest level on which the node shares a domain with the group's pods, or NO_LEVEL. */
static size_t nearness(const struct probe *probe, const struct node *node)
{
    const struct node *anchor = probe->pod->group->anchor;
    for (size_t level = 0; level < probe->cluster->policy->domains.levels.count; level++)
        if (node->host->domains[level] != NO_DOMAIN &&
            node->host->domains[level] == anchor->host->domains[level])
            return level;
    return NO_LEVEL;
}

static const char *network_objection(const struct probe *probe, const struct node *node)
{
    const struct group *group = probe->pod->group;
    if (!group->anchor || !group_must_be_close(group) ||
        nearness(probe, node) < network_reach(probe->cluster, group))
        return NULL;
    return "node(s) were outside the HyperNode of the pod's group";
}

static double network_liking(const struct probe *probe, const struct node *node)
{
    const struct group *group = probe->pod->group;
    size_t level = group->anchor && group->said.network ? nearness(probe, node) : NO_LEVEL;
    return level == NO_LEVEL
               ? 0
               : 1 - (double)level / (double)probe->cluster->policy->domains.levels.count;
}

static const char *node_objection(const struct probe *probe, struct node *node)
{
    if (!node || !node->exists)
        return no_such_node;
    const char *text = opinion_on(probe->cluster, probe->pod, node)->objection;
    text = text ? text : volumes_objection(probe, node);
    text = text ? text : devices_objection(probe, node);
    return text ? text : network_objection(probe, node);
}

static struct objection judge_host(struct steward *steward, const struct host *host)
{
    const struct judge *judge = judge_of(steward);
    struct node *node = node_of_host(judge->probe.cluster, host);
    return (struct objection){judge->vague ? NULL : node_objection(&judge->probe, node)};
}

static const char *conflict_on(const struct probe *probe, const struct node *node)
{
    const char *text = ports_objection(probe, node);
    text = text ? text : volume_sharing_objection(probe, node);
    return text ? text : shunning_objection(probe, node);
}

static struct objection stances_objection(const struct probe *probe, const struct node *node)
{
    struct objection objection = spread_objection(probe, node);
    return objection.text ? objection : joining_objection(probe, node);
}

static struct objection company_objection(const struct probe *probe, const struct node *node)
{
    struct objection objection = {cells_objection(probe, node)};
    if (objection.text || probe->company == COMPANY_NONE)
        return objection;
    objection.text = conflict_on(probe, node);
    return objection.text || !probe->pod->spec.stances.count ? objection
                                                             : stances_objection(probe, node);
}

static struct objection later_objection(const struct probe *probe, const struct node *node)
{
    struct probe alone = *probe;
    alone.company = COMPANY_NONE;
    struct objection objection = company_objection(&alone, node);
    return objection.text ? objection : stances_objection(probe, node);
}

static struct objection judge_company(struct steward *steward, const struct host *host)
{
    const struct judge *judge = judge_of(steward);
    const struct node *node = node_of_host(judge->probe.cluster, host);
    if (judge->vague || !node)
        return (struct objection){0};
    return (judge->for_later ? later_objection : company_objection)(&judge->probe, node);
}

static double liking(struct steward *steward, const struct host *host)
{
    const struct probe *probe = &judge_of(steward)->probe;
    const struct pod *pod = probe->pod;
    const double *tastes = probe->cluster->tunings[pod->group->said.dialect]->tastes;
    struct node *node = node_of_host(probe->cluster, host);
    if (!node || !node->exists)
        return 0;
    double sum = 0;
    if (pod->spec.stances.count)
        sum += tastes[TASTE_POD_AFFINITY] * neighbours_liking(probe, node) +
               tastes[TASTE_SPREAD] * spread_liking(probe, node);
    if (pod->spec.ours->numa_policy)
        sum += tastes[TASTE_NUMA] * cells_liking(probe, node);
    if (pod->bucket && pod->group->said.kinships)
        sum += tastes[TASTE_TASK_TOPOLOGY] * buckets_liking(probe, node);
    sum += tastes[TASTE_NETWORK] * network_liking(probe, node);
    return 100 * sum + opinion_on(probe->cluster, pod, node)->liking +
           ranking_liking(probe->ranking, node) +
           (node->key == pod->shunned     ? SHUNNED
            : node->key == pod->favourite ? FAVOURED
                                          : 0);
}

static void claim(struct steward *steward, const struct host *host)
{
    struct judge *judge = judge_of(steward);
    struct cluster *cluster = judge->probe.cluster;
    presence_add(cluster, judge->probe.pod, node_of_host(cluster, host));
    VEC_PUSH(judge->claims, judge->probe.pod);
}

static void drop_claims(struct steward *steward)
{
    struct judge *judge = judge_of(steward);
    while (judge->claims.count)
        presence_remove(judge->probe.cluster, judge->claims.items[--judge->claims.count]);
}

static bool heeds_company(const struct pod *pod)
{
    return pod->spec.stances.count || pod->tallies.count || pod->spec.port_count ||
           pod->spec.volumes.count || pod->spec.ours->numa_policy;
}

/* Makes the claims again, in their order. */
static bool claims_hold(struct steward *steward)
{
    struct judge *judge = judge_of(steward);
    size_t count = judge->claims.count;
    bool hold = true;
    bool any = false;
    VEC_EACH (pod, judge->claims)
        any |= heeds_company(*pod);
    if (!any)
        return true;
    struct node **nodes = xcalloc(count, sizeof *nodes);
    for (size_t i = 0; i < count; i++)
        nodes[i] = judge->claims.items[i]->node;
    drop_claims(steward);
    for (size_t i = 0; i < count; i++) {
        begin_probe(judge, judge->claims.items[i], COMPANY_STAYING, 1);
        if (hold)
            study_company(&judge->probe);
        hold = hold && !company_objection(&judge->probe, nodes[i]).text;
        claim(steward, nodes[i]->host);
    }
    free(nodes);
    return hold;
}

static struct pod *pod_of_run(struct steward *steward, const struct run *run)
{
    return map_get(&judge_of(steward)->probe.cluster->pods_by_job, run->job->id);
}

static const char *spares(struct steward *steward, const struct job *job, const struct run *run)
{
    struct cluster *cluster = judge_of(steward)->probe.cluster;
    return victim_protection(cluster, job ? stand_in_pod(cluster, job, 0, 0) : NULL,
                             pod_of_run(steward, run));
}

static void lift(struct steward *steward, const struct run *run, bool lifted)
{
    victim_lift_pod(pod_of_run(steward, run), lifted);
}

static void take_over(struct steward *steward, const struct handover *handover)
{
    deal_make(judge_of(steward)->probe.cluster, handover);
}

static void take_away(struct steward *steward, const struct run *run)
{
    struct arena passing = {0};
    struct pod *pod = pod_of_run(steward, run);
    pod_doom(judge_of(steward)->probe.cluster, pod, "Rescheduled",
             arena_printf(&passing, "Evicted from node %s, to even out the nodes' use",
                          pod->node->name));
    arena_free(&passing);
}

static bool has_place_elsewhere(const struct probe *probe, const struct bits *except)
{
    VEC_EACH (node, probe->cluster->nodes_by_host)
        if (*node && *node != probe->pod->node && !bits_has(except, (*node)->host->index) &&
            !node_objection(probe, *node) && probe_room_on(probe, *node) &&
            !company_objection(probe, *node).text)
            return true;
    return false;
}

static bool could_move(struct steward *steward, const struct run *run, const struct bits *except)
{
    struct judge *judge = judge_of(steward);
    struct pod *pod = pod_of_run(steward, run);
    if (!pod->group || pod->group->obstacle.reason || pod->spec.ours->flaw)
        return false;
    victim_lift_pod(pod, true);
    begin_probe(judge, pod, COMPANY_STAYING, 1);
    study_company(&judge->probe);
    bool could = has_place_elsewhere(&judge->probe, except);
    victim_lift_pod(pod, false);
    return could;
}

struct judge *judge_create(struct cluster *cluster)
{
    struct judge *judge = xcalloc(1, sizeof *judge);
    judge->steward =
        (struct steward){consider,    judge_host, judge_company, liking,    claim,     claims_hold,
                         drop_claims, spares,     lift,          take_over, take_away, could_move};
    judge->probe.cluster = cluster;
    engine_set_steward(cluster->engine, &judge->steward);
    return judge;
}

void judge_destroy(struct judge *judge)
{
    forget_probe(&judge->probe);
    VEC_FREE(judge->claims);
    free(judge);
}

bool judge_still_welcomes(struct judge *judge, struct pod *pod, enum company company)
{
    begin_probe(judge, pod, company, 1);
    tallies_count(pod, -1);
    bool welcome =
        !node_objection(&judge->probe, pod->node) && !conflict_on(&judge->probe, pod->node);
    tallies_count(pod, 1);
    return welcome;
}
