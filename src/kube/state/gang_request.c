/* gang_request.c - one stand-in for the pods that must start together.
 * The engine tries a part that found no room first the next time, so pods that are alike in every
 * way make a part. If that gives too many, those with the same amounts do. */
#include "kube/rules/rules.h"

struct member_entry {
    struct pod *pod;
    uint64_t amounts; /* A digest, as is the next. */
    uint64_t dossier;
    uint64_t part; /* Like pods have the same. */
    size_t rank;   /* Of the first such. */
    size_t own_rank;
};

struct roster {
    struct member_entry *entries;
    size_t count;
    struct task_group parts[REQUEST_MAX_GROUPS];
    size_t part_count;
};

static int compare_entries(const void *a, const void *b)
{
    const struct member_entry *first = a;
    const struct member_entry *second = b;
    return first->rank != second->rank ? COMPARE(first->rank, second->rank)
                                       : COMPARE(first->own_rank, second->own_rank);
}

/* Under a task topology, one bucket is placed before the next. */
static int compare_buckets(const void *a, const void *b)
{
    const struct member_entry *first = a;
    const struct member_entry *second = b;
    int order = buckets_compare(first->pod, second->pod);
    return order ? order : COMPARE(first->own_rank, second->own_rank);
}

static void sort_into_parts(struct roster *roster, bool finely)
{
    struct map firsts = {0};
    EACH (entry, roster->entries, roster->count) {
        entry->part = finely ? digest_number(entry->amounts + entry->pod->bucket, entry->dossier)
                             : entry->amounts;
        const struct member_entry *first = map_get(&firsts, entry->part);
        if (!first)
            map_put(&firsts, entry->part, entry);
        entry->rank = (size_t)((first ? first : entry) - roster->entries);
        entry->own_rank = (size_t)(entry - roster->entries);
    }
    map_free(&firsts);
    sort_items(roster->entries, roster->count, sizeof *roster->entries, compare_entries);
}

static bool divide(struct roster *roster, struct gang *gang, bool finely)
{
    sort_into_parts(roster, finely);
    roster->part_count = 0;
    gang->uniform = finely;
    for (size_t i = 0; i < roster->count; i++) {
        const struct member_entry *entry = &roster->entries[i];
        struct amounts amounts = entry->pod->spec.requests;
        if (!i || entry->part != entry[-1].part) {
            if (roster->part_count == REQUEST_MAX_GROUPS)
                return false;
            gang->firsts[roster->part_count] = i;
            roster->parts[roster->part_count++] =
                (struct task_group){.amounts = amounts.items, .amount_count = amounts.count};
        }
        struct task_group *part = &roster->parts[roster->part_count - 1];
        part->max_tasks = ++part->min_tasks;
        part->dossier = digest_number(part->dossier, entry->dossier) | 1;
        gang->pods.items[i] = entry->pod;
    }
    return true;
}

/* The lowest tier that has room, and for a soft topology at last any nodes at all. */
static struct request keep_close(struct cluster *cluster, const struct group *group,
                                 struct request anywhere, struct arena *arena)
{
    size_t reach = group->said.network && !group->anchor ? network_reach(cluster, group) : 0;
    if (!reach)
        return anywhere;
    struct request *choices = arena_alloc(arena, reach + 1, sizeof *choices);
    for (size_t level = 0; level <= reach; level++) {
        choices[level] = anywhere;
        if (level < reach)
            choices[level].locality = (struct locality){
                true, cluster->policy->domains.levels.items[level], DOMAINS_TIGHTEST, 1};
    }
    choices->alternatives = choices + 1;
    choices->alternative_count = reach - group_must_be_close(group);
    return *choices;
}

static uint64_t digest_gang(const struct cluster *cluster, const struct group *group,
                            const struct roster *roster)
{
    uint64_t digest = digest_tree(group_terms_digest(cluster, group), group->said.network);
    if (group->said.network)
        digest = digest_number(digest + !group->anchor, cluster->opinion_version);
    EACH (entry, roster->entries, roster->count)
        digest = digest_number(digest + entry->pod->serial, entry->dossier + entry->pod->bucket);
    return digest;
}

static bool refile(struct cluster *cluster, struct group *group, struct roster *roster,
                   struct arena *arena)
{
    struct gang *gang = group->gang;
    const struct pod *first = roster->entries->pod;
    if (group->said.kinships)
        sort_items(roster->entries, roster->count, sizeof *roster->entries, compare_buckets);
    if (!divide(roster, gang, true) && !divide(roster, gang, false))
        return false;
    struct request request =
        keep_close(cluster, group, (struct request){roster->parts, roster->part_count}, arena);
    gang->job = stand_in_add(cluster, group, first, &request);
    map_put(&cluster->groups_by_job, gang->job->id, group);
    return true;
}

bool gang_file(struct cluster *cluster, struct group *group, pod_list pods)
{
    struct arena passing = {0};
    struct roster roster = {arena_alloc(&passing, pods.count, sizeof *roster.entries), pods.count};
    for (size_t i = 0; i < pods.count; i++)
        roster.entries[i] =
            (struct member_entry){pods.items[i], amounts_digest(pods.items[i]->spec.requests),
                                  pod_dossier(pods.items[i]), .own_rank = i};
    uint64_t filed = digest_gang(cluster, group, &roster);
    bool stands = group->gang && group->gang->filed == filed;
    if (stands) {
        VEC_FREE(pods);
    } else {
        gang_unfile(cluster, group);
        group->gang = xcalloc(1, sizeof *group->gang);
        *group->gang = (struct gang){.filed = filed, .pods = pods};
        stands = refile(cluster, group, &roster, &passing);
    }
    arena_free(&passing);
    return stands;
}

void gang_forget(struct cluster *cluster, struct group *group)
{
    if (group->gang->job)
        map_remove(&cluster->groups_by_job, group->gang->job->id);
    VEC_FREE(group->gang->pods);
    free(group->gang);
    group->gang = NULL;
}

void gang_unfile(struct cluster *cluster, struct group *group)
{
    if (!group->gang)
        return;
    if (group->gang->job)
        engine_dismiss(cluster->engine, group->gang->job);
    gang_forget(cluster, group);
}

struct pod *stand_in_pod(const struct cluster *cluster, const struct job *job, size_t part,
                         int64_t task)
{
    const struct group *group = map_get(&cluster->groups_by_job, job->id);
    return group ? group->gang->pods.items[group->gang->firsts[part] + (size_t)task]
                 : map_get(&cluster->pods_by_job, job->id);
}
