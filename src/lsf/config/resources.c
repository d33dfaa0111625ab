/* resources.c - the resources that lsf.shared defines, and which hosts lsf.cluster gives them to.
 */
#include "base/units.h"
#include "lsf/config/conduct.h"
#include "lsf/syntax/select.h"
#include "lsf/syntax/values.h"

#include <ctype.h>

enum {
    MAX_RESOURCES = 2000,
    MAX_MODELS = 2000,
    MAX_CPU_FACTOR = 1000000,
};

static void finish_cluster(struct builder *builder, void *draft, struct place place)
{
    /* The first is this cluster, unless the name of the lsf.cluster file has settled that. */
    if (!builder->policy.cluster_name)
        builder->policy.cluster_name = *(const char **)draft;
}

static const struct key cluster_keys[] = {{"ClusterName", read_name, .doc = "The cluster's name."}};

const struct section_kind cluster_section = {
    FILE_SHARED,
    "Cluster",
    BODY_TABLE,
    KEYS(cluster_keys),
    "Servers",
    .draft_size = sizeof(const char *),
    .finish = finish_cluster,
};

static void finish_model(struct builder *builder, void *draft, struct place place)
{
    const struct host_model *model = draft;
    struct policy *policy = &builder->policy;
    struct conduct *conduct = &policy->conduct;
    if (!model->name || conduct->model_count >= MAX_MODELS) {
        NOTE_ERROR(builder->notebook, place, "MODELNAME", "expected a name, at most %d times",
                   MAX_MODELS);
    } else if (conduct_cpu_factor(conduct, model->name)) {
        NOTE_WARNING(builder->notebook, place, "MODELNAME", STATUS_NO_EFFECT,
                     "%s is defined earlier; this row is ignored", model->name);
    } else if (model->cpu_factor > 0) {
        ARENA_PUSH(builder->arena, conduct->models, conduct->model_count, *model);
        ARENA_PUSH(builder->arena, policy->host_rules, policy->host_rule_count,
                   (struct host_rule){SELECT_BY_MODEL,
                                      model->name,
                                      {RESOURCE_NAME(RESOURCE_CPU_FACTOR), model->cpu_factor}});
    }
}

static const struct key model_keys[] = {
    {"MODELNAME", read_text, offsetof(struct host_model, name),
     .doc = "A model, as lsf.cluster gives it to hosts."},
    {"CPUFACTOR", read_number, offsetof(struct host_model, cpu_factor), .max = MAX_CPU_FACTOR,
     .doc = "Its speed, as against the others'. CPU limits are scaled by it."},
};

const struct section_kind host_model_section = {
    FILE_SHARED,
    "HostModel",
    BODY_TABLE,
    KEYS(model_keys),
    "ARCHITECTURE",
    .draft_size = sizeof(struct host_model),
    .finish = finish_model,
};

static bool is_resource_name(const char *name)
{
    if (!name || isdigit((unsigned char)*name))
        return false;
    while (isalnum((unsigned char)*name) || *name == '_')
        name++;
    return !*name;
}

static void finish_resource(struct builder *builder, void *draft, struct place place)
{
    struct resource *resource = draft;
    struct policy *policy = &builder->policy;
    if (!is_resource_name(resource->name) || policy->resource_count >= MAX_RESOURCES) {
        NOTE_ERROR(builder->notebook, place, "RESOURCENAME",
                   "expected letters, digits and _, not beginning with a digit, at most %d times",
                   MAX_RESOURCES);
    } else if (policy_resource(policy, lsf_resource_name(resource->name)) != NO_RESOURCE) {
        NOTE_WARNING(builder->notebook, place, "RESOURCENAME", STATUS_NO_EFFECT,
                     "%s is built in or defined earlier; this row is ignored", resource->name);
    } else {
        resource->consumable &= resource->kind == RESOURCE_NUMERIC && !resource->increasing;
        resource->licence = resource->consumable;
        resource->measured = resource->reported && !resource->variable;
        if (resource->variable && !resource->consumable)
            NOTE_ERROR(builder->notebook, place, "VARIABLE",
                       "only a numeric resource that jobs reserve has numbered units");
        ARENA_PUSH(builder->arena, policy->resources, policy->resource_count, *resource);
    }
}

/* The program itself decides how often it reports. */
static bool read_interval(struct builder *builder, const struct key *key, const struct entry *entry,
                          void *field, struct error *err)
{
    int64_t seconds = 0;
    bool read = read_integer(builder, key, entry, &seconds, err);
    *(bool *)field = seconds > 0;
    return read;
}

static bool read_variable(struct builder *builder, const struct key *key, const struct entry *entry,
                          void *field, struct error *err)
{
    return is_resource_name(entry->value)
               ? read_text(builder, key, entry, field, err)
               : FAIL(err, "expected the name of a variable, but found \"%s\"", entry->value);
}

#define FIELD(name) offsetof(struct resource, name)

static const struct key resource_keys[] = {
    {"RESOURCENAME", read_text, FIELD(name), .doc = "The resource's name."},
    {"TYPE", read_choice, FIELD(kind), .choices = "Boolean Numeric String", .fallback = "Boolean",
     .doc = "Boolean, Numeric or String."},
    {"INCREASING", read_flag, FIELD(increasing), .fallback = "N",
     .doc = "Y: more means busier, and jobs cannot reserve it."},
    {"CONSUMABLE", read_flag, FIELD(consumable), .fallback = "Y",
     .doc = "N: jobs cannot reserve it. For numeric resources."},
    {"RELEASE", read_flag, FIELD(releasable), .fallback = "Y",
     .doc = "N: a suspended job cannot give it back, so it cannot be preempted."},
    {"INTERVAL", read_interval, FIELD(reported),
     .doc = "Any number of seconds above 0: an elim program reports its value."},
    {"VARIABLE", read_variable, FIELD(variable),
     .doc = "Its units are numbered on each host, and this tells a job its own. Sluice's own."},
    {"DESCRIPTION", read_text, FIELD(description), .doc = "Shown by lsinfo."},
};

const struct section_kind resource_section = {
    FILE_SHARED,
    "Resource",
    BODY_TABLE,
    KEYS(resource_keys),
    .draft_size = sizeof(struct resource),
    .finish = finish_resource,
};

static const struct key admins_keys[] = {
    {"ADMINISTRATORS", read_words, offsetof(struct builder, policy.administrators),
     .doc = "Users and groups who may act on any job, host or queue, besides root and the owner."},
};

const struct section_kind admins_section = {FILE_CLUSTER, "ClusterAdmins", BODY_PAIRS,
                                            KEYS(admins_keys)};

void host_rule_add(struct builder *builder, const char *host, struct attribute attribute)
{
    struct policy *policy = &builder->policy;
    ARENA_PUSH(builder->arena, policy->host_rules, policy->host_rule_count,
               (struct host_rule){host ? SELECT_BY_NAME : SELECT_EVERY_HOST, host, attribute});
}

struct resource *site_resource(struct builder *builder, const struct entry *entry, const char *name)
{
    size_t index = policy_resource(&builder->policy, name);
    if (index != NO_RESOURCE && index >= BUILTIN_RESOURCES)
        return &builder->policy.resources[index];
    WARN_ABOUT(builder, entry, STATUS_NO_EFFECT, "resource %s is not defined in lsf.shared", name);
    return NULL;
}

bool site_attribute(struct builder *builder, const struct entry *entry,
                    const struct resource *resource, const char *value, struct attribute *attribute)
{
    *attribute = (struct attribute){resource->name, 1};
    const char *rest = value;
    if (resource->kind == RESOURCE_STRING && value)
        attribute->text = value;
    else if (value ? !units_scan_decimal(&rest, &attribute->number) || *rest ||
                         attribute->number > (double)AMOUNT_MAX
                   : resource->kind != RESOURCE_BOOLEAN) {
        NOTE_ERROR(builder->notebook, entry->place, entry->key, "%s needs a value of its type",
                   resource->name);
        return false;
    }
    return true;
}

struct host_draft {
    const char *name;
    const char *model;
    const char *type;
    bool server;
    struct entry resources;
};

static void give_resources(struct builder *builder, const struct host_draft *draft)
{
    const struct entry *entry = &draft->resources;
    struct strings words = text_split(builder->arena, text_or(entry->value, ""), BLANKS);
    EACH (word, words.items, words.count) {
        char *value = *word + (**word == '!');
        if (**word == '!')
            WARN_ABOUT(builder, entry, STATUS_UNSUPPORTED,
                       "exclusive resources are unsupported; any job may use the host");
        const struct resource *resource = site_resource(builder, entry, strsep(&value, "="));
        struct attribute attribute;
        if (resource && site_attribute(builder, entry, resource, value, &attribute))
            host_rule_add(builder, draft->name, attribute);
    }
}

static void give_sort(struct builder *builder, const char *host, enum builtin_resource resource,
                      const char *sort)
{
    if (text_equal(sort, "!"))
        return;
    host_rule_add(builder, host, (struct attribute){RESOURCE_NAME(resource), .text = sort});
    struct name *name = names_entry(&builder->names[NAME_HOST_SORT], sort);
    if (!name->item)
        name->item = ARENA_NEW(&builder->scratch, struct host_sort);
    struct host_sort *known = name->item;
    known->is_model |= resource == RESOURCE_HOST_MODEL;
    strings_add(&builder->scratch, &known->hosts, host);
}

/* CPU limits are meant for the fastest host, unless DEFAULT_HOST_SPEC comes to say otherwise. */
static void note_speed(struct builder *builder, const char *model)
{
    double factor = conduct_cpu_factor(&builder->policy.conduct, model);
    if (!factor)
        return;
    Pb__Rules *rules = conduct_rules(builder, &builder->policy.conduct);
    rules->reference_factor = MAX(rules->reference_factor, factor);
}

static void finish_host(struct builder *builder, void *memory, struct place place)
{
    const struct host_draft *draft = memory;
    if (!draft->name) {
        NOTE_ERROR(builder->notebook, place, "HOSTNAME", "this row names no host");
        return;
    }
    builder->policy.lists_hosts = true;
    strings_add(builder->arena, &builder->policy.host_names, draft->name);
    names_entry(&builder->names[NAME_HOST], draft->name)->is_known = true;
    give_sort(builder, draft->name, RESOURCE_HOST_MODEL, draft->model);
    give_sort(builder, draft->name, RESOURCE_HOST_TYPE, draft->type);
    note_speed(builder, draft->model);
    if (!draft->server)
        host_rule_add(builder, draft->name, (struct attribute){RESOURCE_NAME(RESOURCE_SLOTS), 0});
    give_resources(builder, draft);
}

static const struct key host_keys[] = {
    {"HOSTNAME", read_name, offsetof(struct host_draft, name), .doc = "The host."},
    {"model", read_text, offsetof(struct host_draft, model), .fallback = "!",
     .doc = "Its model, for select[]. ! is what it reports."},
    {"type", read_text, offsetof(struct host_draft, type), .fallback = "!",
     .doc = "Its type, for select[]. ! is what it reports, such as X86_64."},
    {"server", read_flag, offsetof(struct host_draft, server), .fallback = "1",
     .doc = "0: it runs no jobs."},
    {"RESOURCES", read_entry, offsetof(struct host_draft, resources),
     .doc = "What it has: boolean resources, or name=value."},
};

const struct section_kind cluster_host_section = {
    FILE_CLUSTER,
    "Host",
    BODY_TABLE,
    KEYS(host_keys),
    "RUNWINDOW REXPRI nd",
    .takes_load_indices = true,
    .draft_size = sizeof(struct host_draft),
    .finish = finish_host,
};
