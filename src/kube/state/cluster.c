#include "kube/rules/rules.h"
#include "workloads/syntax/names.h"

/* About a fifth of a second. A longer pass would hold up bindings, and at last the Lease. */
enum {
    PATIENCE = 2000000
};

struct cluster *cluster_create(struct cluster_terms terms, int64_t now_ms)
{
    struct cluster *cluster = xcalloc(1, sizeof *cluster);
    *cluster = (struct cluster){terms, now_ms, .retry_ms = NEVER_MS};
    for (enum dialect dialect = DIALECT_T9K; dialect < DIALECTS; dialect++)
        cluster->tunings[dialect] = tuning_read(dialect, NULL, &(struct error){""});
    policy_rebuild(cluster);
    cluster->engine->patience = PATIENCE;
    cluster->judge = judge_create(cluster);
    return cluster;
}

static void forget_orders(struct cluster *cluster)
{
    VEC_EACH (eviction, cluster->evictions)
        free(eviction->why);
    VEC_FREE(cluster->evictions);
}

void cluster_destroy(struct cluster *cluster)
{
    pods_sweep(cluster, true);
    for (enum kind kind = KIND_NODE + 1; kind < KINDS; kind++)
        records_sweep(cluster, kind, true);
    nodes_sweep(cluster, true);
    engine_destroy(cluster->engine);
    judge_destroy(cluster->judge);
    policy_destroy(cluster->policy);
    EACH (tuning, cluster->tunings, DIALECTS)
        tuning_destroy(*tuning);
    forget_orders(cluster);
    VEC_EACH (complaint, cluster->complaints) {
        json_decref(complaint->object);
        free(complaint->text);
    }
    VEC_FREE(cluster->complaints);
    VEC_FREE(cluster->nodes_by_host);
    VEC_FREE(cluster->spare_hosts);
    intern_clear(&cluster->resources);
    map_free(&cluster->queues.by_key);
    map_free(&cluster->pods);
    map_free(&cluster->pledges);
    map_free(&cluster->pods_by_job);
    map_free(&cluster->groups_by_job);
    free(cluster);
}

void cluster_set_time(struct cluster *cluster, int64_t now_ms)
{
    cluster->now_ms = now_ms;
    engine_set_time(cluster->engine, now_ms);
}

void cluster_begin_list(struct cluster *cluster, enum kind kind)
{
    cluster->listings[kind]++;
}

void cluster_end_list(struct cluster *cluster, enum kind kind)
{
    cluster->changes++;
    if (kind == KIND_POD)
        pods_sweep(cluster, false);
    else if (kind == KIND_NODE)
        nodes_sweep(cluster, false);
    else
        records_sweep(cluster, kind, false);
}

void cluster_put(struct cluster *cluster, enum kind kind, json_t *object)
{
    cluster->changes += kind != KIND_NODE;
    if (kind == KIND_POD)
        pod_put(cluster, object);
    else if (kind == KIND_NODE)
        node_put(cluster, object);
    else
        record_put(cluster, kind, object);
}

void cluster_delete(struct cluster *cluster, enum kind kind, const json_t *object)
{
    const char *name = field_string(object, "metadata.name");
    struct record *record =
        record_find(cluster, kind, field_string(object, "metadata.namespace"), name);
    cluster->changes++;
    if (kind == KIND_POD)
        pod_delete(cluster, object);
    else if (kind == KIND_NODE)
        node_delete(cluster, name);
    else if (record)
        record_delete(cluster, record);
}

void cluster_retry_at(struct cluster *cluster, int64_t time_ms)
{
    cluster->retry_ms = MIN(cluster->retry_ms, time_ms);
}

void cluster_reconsider(struct cluster *cluster)
{
    cluster->changes++;
    cluster->gains++;
    engine_reconsider(cluster->engine);
}

/* A victim that was never bound has only to wait again. Returns whether there was one. */
static bool spare_the_unbound(struct cluster *cluster)
{
    size_t kept = 0;
    bool any = false;
    VEC_EACH (eviction, cluster->evictions) {
        struct pod *pod = pod_find(cluster, eviction->pod);
        if (pod && pod->deal)
            deal_undo(cluster, pod->deal, false);
        if (pod && pod->doomed) {
            cluster->evictions.items[kept++] = *eviction;
            continue;
        }
        free(eviction->why);
        any = true;
    }
    cluster->evictions.count = kept;
    return any;
}

static void settle(struct cluster *cluster, bool leading)
{
    if (cluster->retry_ms <= cluster->now_ms) {
        cluster->retry_ms = NEVER_MS;
        cluster->waiting_stale = true;
        cluster_reconsider(cluster);
    }
    if (cluster->policy_stale)
        policy_rebuild(cluster);
    groups_settle(cluster, leading);
}

void cluster_decide(struct cluster *cluster, bool leading)
{
    enum {
        MOST_ROUNDS = 4
    };
    settle(cluster, leading);
    for (int round = 0; leading && round < MOST_ROUNDS; round++) {
        engine_schedule(cluster->engine);
        bool again = spare_the_unbound(cluster);
        settle(cluster, leading);
        if (!again)
            break;
    }
    engine_clear_changes(cluster->engine);
}

int64_t cluster_wake_ms(const struct cluster *cluster)
{
    if (cluster->stale_groups || cluster->policy_stale || cluster->waiting_stale)
        return cluster->now_ms;
    return MIN(cluster->retry_ms, engine_wake_ms(cluster->engine));
}

void cluster_stand_by(struct cluster *cluster)
{
    while (cluster->deals)
        deal_undo(cluster, cluster->deals, true);
    forget_orders(cluster);
    EACH (slot, cluster->pods.slots, cluster->pods.capacity) {
        struct pod *pod = slot->value;
        if (pod && pod->doomed && !pod->deletion_ms)
            pod_undoom(cluster, pod);
        if (pod && pod->state == POD_BINDING)
            pod_unplace(cluster, pod);
    }
    cluster->waiting_stale = true;
}

bool cluster_serves(const struct cluster *cluster, enum dialect dialect)
{
    return strings_contain(cluster->terms.scheduler_names,
                           dialect == DIALECT_T9K ? T9K_SCHEDULER : VOLCANO_SCHEDULER);
}
