/* nodes.c - NODECFG, and the hosts that a HOSTLIST names. */
#include "base/pattern.h"
#include "torque/config/maui/lay/lay.h"

#include <math.h>

static void add_name(struct policy *policy, struct members *members, const char *name,
                     bool excluded)
{
    ARENA_PUSH(&policy->arena, members->items, members->count,
               (struct member){MEMBER_NAME, name, excluded});
}

static void add_matches(struct policy *policy, struct members *hosts, const char *expression)
{
    regex_t compiled;
    if (!pattern_compile(&compiled, expression, REG_ICASE))
        return;
    EACH (name, policy->host_names.items, policy->host_names.count)
        if (!regexec(&compiled, *name, 0, NULL, 0))
            add_name(policy, hosts, *name, false);
    regfree(&compiled);
}

struct members maui_hosts(struct policy *policy, struct strings expressions)
{
    struct members hosts = {0};
    EACH (word, expressions.items, expressions.count) {
        if (text_equal_nocase(*word, "ALL"))
            return (struct members){0};
        if (strpbrk(*word, "^$[]()|*+?{\\"))
            add_matches(policy, &hosts, *word);
        else
            add_name(policy, &hosts, *word, false);
    }
    if (!hosts.count)
        add_name(policy, &hosts, "", false);
    return hosts;
}

/* The node, or for DEFAULT all that have no value of their own. */
static struct members hosts_of(struct policy *policy, const struct maui *maui,
                               const struct maui_setting *setting)
{
    struct members hosts = {0};
    if (!maui_is_usual(setting->subject.name))
        add_name(policy, &hosts, setting->subject.name, false);
    else
        EACH (other, maui->items, maui->count)
            if (other->key == setting->key && other->subject.section == MAUI_NODE &&
                other != setting)
                add_name(policy, &hosts, other->subject.name, true);
    return hosts;
}

static void add_rule(struct policy *policy, const char *node, struct resource resource,
                     double number, const char *text)
{
    size_t known = policy_resource(policy, resource.name);
    resource.description = "From maui.cfg";
    if (known == NO_RESOURCE)
        ARENA_PUSH(&policy->arena, policy->resources, policy->resource_count, resource);
    else if (policy->resources[known].kind != resource.kind)
        return;
    ARENA_PUSH(&policy->arena, policy->host_rules, policy->host_rule_count,
               (struct host_rule){maui_is_usual(node) ? SELECT_EVERY_HOST : SELECT_BY_NAME,
                                  node,
                                  {resource.name, number, text}});
}

static void lay_resources(struct policy *policy, const struct maui_setting *setting)
{
    const char *key = setting->key->name;
    const char *node = setting->subject.name;
    char **words = setting->words.items;
    if (text_equal(key, "PARTITION"))
        add_rule(policy, node, (struct resource){MAUI_PARTITION, RESOURCE_STRING}, 0,
                 setting->text);
    else if (text_equal(key, "PRIORITY"))
        add_rule(policy, node, (struct resource){MAUI_NODE_PRIORITY, RESOURCE_NUMERIC},
                 setting->number, NULL);
    else if (text_equal(key, "SPEED"))
        add_rule(policy, node, builtin_resources[RESOURCE_CPU_FACTOR], setting->number, NULL);
    else if (text_equal(key, "FEATURES"))
        EACH (word, words, setting->words.count)
            add_rule(policy, node, (struct resource){*word, RESOURCE_BOOLEAN}, 1, NULL);
    for (size_t i = 0; text_equal(key, "GRES") && i < setting->words.count; i += 2)
        add_rule(policy, node, (struct resource){words[i], RESOURCE_NUMERIC, .consumable = true},
                 MAX(strtod(words[i + 1], NULL), 0), NULL);
}

/* A suspended job does not count, so that a full node can be preempted. */
static void lay_limit(struct policy *policy, const struct maui *maui,
                      const struct maui_setting *setting)
{
    const char *key = setting->key->name;
    bool per_user = text_ends(key, "PERUSER");
    ARENA_PUSH(&policy->arena, policy->limits, policy->limit_count,
               (struct limit){
                   arena_printf(&policy->arena, "%s of NODECFG[%s]", key, setting->subject.name),
                   REASON_HOST_LIMIT,
                   {[CONSUMER_HOST] = {hosts_of(policy, maui, setting), true},
                    [CONSUMER_USER].each = per_user},
                   .measure = text_starts(key, "MAXJOB") ? MEASURE_JOBS : MEASURE_HELD,
                   .resource = RESOURCE_NAME(RESOURCE_SLOTS),
                   .soft = setting->number,
                   .hard = setting->number,
                   .lends = !per_user,
                   .cited = cite(&policy->arena, setting->place, setting->typed)});
}

static void lay_load(struct policy *policy, struct members hosts, double most)
{
    struct threshold *threshold = ARENA_NEW(&policy->arena, struct threshold);
    *threshold = (struct threshold){RESOURCE_LOAD_1M, {most, NAN}, .of_whole_host = true};
    ARENA_PUSH(&policy->arena, policy->host_terms, policy->host_terms_count,
               (struct host_terms){hosts, {threshold, most > 0}});
}

static bool speaks_of_partitions(const struct maui *maui)
{
    EACH (setting, maui->items, maui->count)
        if (text_equal(setting->key->name, "PARTITION") || text_equal(setting->key->name, "PDEF") ||
            text_equal(setting->key->name, "PLIST"))
            return true;
    return false;
}

/* Nodes that the file lacks follow, in the order in which they became known. */
static void lay_places(struct policy *policy)
{
    struct pbs_objects nodes = policy->torque->nodes;
    for (size_t i = 0; i < nodes.count; i++)
        add_rule(policy, nodes.items[i]->name, (struct resource){MAUI_NODE_PLACE, RESOURCE_NUMERIC},
                 (double)(nodes.count - i), NULL);
}

void maui_lay_nodes(struct policy *policy, const struct maui *maui)
{
    const struct maui_setting *load = maui_global(maui, "NODEMAXLOAD");
    if (load)
        lay_load(policy, (struct members){0}, load->number);
    if (maui_number(maui_global(maui, "NODEALLOCATIONPOLICY"), MAUI_SMALLEST) == MAUI_FIRST)
        lay_places(policy);
    if (speaks_of_partitions(maui) && !maui_own(maui, MAUI_NODE, MAUI_DEFAULT, "PARTITION"))
        add_rule(policy, MAUI_DEFAULT, (struct resource){MAUI_PARTITION, RESOURCE_STRING}, 0,
                 MAUI_DEFAULT);
    EACH (setting, maui->items, maui->count) {
        if (setting->subject.section != MAUI_NODE)
            continue;
        if (text_equal(setting->key->name, "MAXLOAD"))
            lay_load(policy, hosts_of(policy, maui, setting), setting->number);
        else if (setting->key->type != MAUI_COUNT)
            lay_resources(policy, setting);
        else if (setting->number)
            lay_limit(policy, maui, setting);
    }
}
