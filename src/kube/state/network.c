/* network.c - Volcano's HyperNodes as the engine's domains, with a level for each tier. */
#include "base/pattern.h"
#include "kube/rules/rules.h"

enum {
    MOST_TIERS = 16,
    MOST_PATTERN_BYTES = 1000,
};

struct hypernode {
    struct record *record;
    int64_t tier;
    struct members hosts;
};

struct network {
    struct cluster *cluster;
    struct policy *policy;
    VEC(struct hypernode) all; /* By tier. */
};

/* One member's selector, of whichever sort. */
struct picker {
    const char *name;
    regex_t *pattern;
    struct selector labels;
};

static int compare_tiers(const void *a, const void *b)
{
    const struct hypernode *first = a;
    const struct hypernode *second = b;
    return first->tier != second->tier ? COMPARE(first->tier, second->tier)
                                       : strcmp(first->record->name, second->record->name);
}

/* Between brackets, POSIX knows no escapes at all. NULL for one that can stay as it is. */
static const char *posix_escape(char escaped, bool bracketed)
{
    static const struct {
        char escaped;
        const char *texts[2]; /* Outside brackets, and between them. */
    } escapes[] = {{'d', {"[0-9]", "[:digit:]"}},
                   {'w', {NULL, "_[:alnum:]"}},
                   {'-', {NULL, "[.-.]"}},
                   {'.', {NULL, "."}}};
    EACH (row, escapes, ARRAY_LEN(escapes))
        if (row->escaped == escaped)
            return row->texts[bracketed];
    return NULL;
}

/* The patterns are Go's. */
static bool compile(const char *go, regex_t *pattern, struct error *err)
{
    struct buffer posix = {0};
    int brackets = 0; /* Two deep in a class such as [[:alpha:]]. */
    for (const char *at = go; *at;) {
        size_t size = *at == '\\' && at[1] ? 2 : 1;
        const char *text = size == 2 ? posix_escape(at[1], brackets > 0) : NULL;
        buffer_append(&posix, text ? text : at, text ? strlen(text) : size);
        brackets += (*at == '[' && (!brackets || at[1] == ':')) - (*at == ']' && brackets);
        at += size;
    }
    bool compiled =
        strlen(go) <= MOST_PATTERN_BYTES && pattern_compile(pattern, buffer_text(&posix), 0);
    buffer_free(&posix);
    return compiled || FAIL(err, "the pattern \"%.100s\" is malformed or too large", go);
}

static bool picks(const struct picker *picker, const char *name, struct labels labels)
{
    if (picker->pattern)
        return regexec(picker->pattern, name, 0, NULL, 0) == 0;
    return *picker->name ? text_equal(picker->name, name)
                         : selector_matches(&picker->labels, labels);
}

static void add_host(struct network *network, struct hypernode *hypernode, const char *name)
{
    ARENA_PUSH(&network->policy->arena, hypernode->hosts.items, hypernode->hosts.count,
               (struct member){MEMBER_NAME, name});
}

static void add_nodes(struct network *network, struct hypernode *hypernode,
                      const struct picker *picker)
{
    const struct node *named = node_named(network->cluster, picker->name);
    if (named)
        add_host(network, hypernode, named->host->name);
    EACH (node, network->cluster->nodes_by_host.items,
          *picker->name ? 0 : network->cluster->nodes_by_host.count)
        if (*node && picks(picker, (*node)->name, (*node)->labels))
            add_host(network, hypernode, (*node)->host->name);
}

static const char *group_name(struct network *network, const struct hypernode *hypernode)
{
    return arena_printf(&network->policy->arena, "hypernode/%s", hypernode->record->name);
}

/* Only lower tiers can be members, so there are no loops. */
static void add_hypernodes(struct network *network, struct hypernode *hypernode,
                           const struct picker *picker)
{
    for (const struct hypernode *lower = network->all.items; lower->tier < hypernode->tier;
         lower++) {
        struct arena passing = {0};
        if (picks(picker, lower->record->name,
                  labels_read(&passing, field(lower->record->object, "metadata.labels"))))
            add_host(network, hypernode, group_name(network, lower));
        arena_free(&passing);
    }
}

static bool add_member(struct network *network, struct hypernode *hypernode, const json_t *member,
                       struct error *err)
{
    const char *pattern = field_string(member, "selector.regexMatch.pattern");
    regex_t compiled;
    struct picker picker = {field_string(member, "selector.exactMatch.name"),
                            *pattern ? &compiled : NULL};
    if (!selector_read(&network->policy->arena, field(member, "selector.labelMatch"),
                       &picker.labels, err) ||
        (*pattern && !compile(pattern, &compiled, err)))
        return false;
    (field_is(member, "type", "HyperNode") ? add_hypernodes : add_nodes)(network, hypernode,
                                                                         &picker);
    if (*pattern)
        regfree(&compiled);
    return true;
}

static bool open_level(struct network *network, const struct hypernode *hypernode,
                       struct error *err)
{
    struct queue_table *table = &network->cluster->queues;
    struct arena *arena = &network->policy->arena;
    struct strings *levels = &network->policy->domains.levels;
    if (levels->count && table->tiers[levels->count - 1] == hypernode->tier)
        return true;
    if (levels->count == MOST_TIERS)
        return FAIL(err, "there are more than %d tiers", MOST_TIERS);
    table->tiers[levels->count] = hypernode->tier;
    table->tier_names[levels->count] =
        arena_string(arena, field_string(hypernode->record->object, "spec.tierName"));
    strings_add(arena, levels, arena_printf(arena, "%ld", hypernode->tier));
    return true;
}

static bool add_domain(struct network *network, struct hypernode *hypernode, struct error *err)
{
    struct policy *policy = network->policy;
    bool read = open_level(network, hypernode, err);
    EACH_ITEM (member, field(hypernode->record->object, "spec.members"))
        read = read && add_member(network, hypernode, member.value, err);
    /* An empty list would hold every host. */
    if (!read || !hypernode->hosts.count)
        return read;
    const char *name = group_name(network, hypernode);
    ARENA_PUSH(&policy->arena, policy->host_groups.items, policy->host_groups.count,
               (struct member_group){name, hypernode->hosts});
    ARENA_PUSH(&policy->arena, policy->domains.items, policy->domains.count,
               (struct domain){name, policy->domains.levels.count - 1});
    return true;
}

void network_build(struct cluster *cluster, struct policy *policy)
{
    struct network network = {cluster, policy};
    struct error err;
    cluster->queues.tiers = arena_alloc(&policy->arena, MOST_TIERS, sizeof(int64_t));
    cluster->queues.tier_names = arena_alloc(&policy->arena, MOST_TIERS, sizeof(char *));
    INTERN_EACH (record, record, cluster->records[KIND_HYPERNODE])
        VEC_PUSH(network.all,
                 (struct hypernode){record, field_integer(record->object, "spec.tier", 0)});
    VEC_SORT(network.all, compare_tiers);
    VEC_EACH (hypernode, network.all)
        if (!add_domain(&network, hypernode, &err) && cluster_serves(cluster, DIALECT_VOLCANO))
            record_complain(cluster, hypernode->record, MALFORMED, err.text);
    VEC_FREE(network.all);
}

/* Without a bound, any tier will do. */
size_t network_reach(const struct cluster *cluster, const struct group *group)
{
    const char *name = field_string(group->said.network, "highestTierName");
    size_t levels = cluster->policy->domains.levels.count;
    int64_t highest =
        field_integer(group->said.network, "highestTierAllowed", *name ? -1 : INT64_MAX);
    size_t reach = 0;
    if (!group_must_be_close(group))
        return levels;
    for (size_t level = 0; level < levels; level++)
        if (cluster->queues.tiers[level] <= highest ||
            (*name && text_equal(name, cluster->queues.tier_names[level])))
            reach = level + 1;
    return reach;
}
