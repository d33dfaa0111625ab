/* demand.c - a resource list as the model's request and limits. */
#include "base/units.h"
#include "torque/syntax/resources.h"
#include "torque/syntax/values.h"
#include "wire/convert.h"

#include <ctype.h>
#include <strings.h>
#include <sys/resource.h>

struct demand {
    const struct translating *translating;
    struct arena *arena;
    struct pairs resources;
    struct chunks chunks;
    int64_t tasks;
    struct request request;
    struct error err;
};

static const char *text_of(const struct demand *demand, const char *name)
{
    return text_or(pairs_get(demand->resources, name), "");
}

/* 0 if it is not asked for. */
static int64_t measure_of(const struct demand *demand, const char *name)
{
    int64_t measure = 0;
    return resource_measure(name, text_of(demand, name), &measure) ? measure : 0;
}

static void add_test(struct arena *arena, struct predicate *predicate, const char *resource,
                     const char *text)
{
    bool is_first = !predicate->term_count;
    const struct term terms[] = {
        {TERM_VALUE, 1, resource}, {TERM_STRING, .text = text}, {TERM_EQUAL}};
    EACH (term, terms, text ? ARRAY_LEN(terms) : 1)
        ARENA_PUSH(arena, predicate->terms, predicate->term_count, *term);
    if (!is_first)
        ARENA_PUSH(arena, predicate->terms, predicate->term_count, (struct term){TERM_AND});
    predicate->text =
        arena_printf(arena, "%s%s%s%s%s", text_or(predicate->text, ""), is_first ? "" : " && ",
                     resource, text ? "==" : "", text_or(text, ""));
}

static const struct resource *site_resource(const struct translating *translating, const char *name)
{
    const struct policy *policy = translating->policy;
    size_t number = policy ? policy_resource(policy, name) : NO_RESOURCE;
    return number == NO_RESOURCE ? NULL : &policy->resources[number];
}

struct predicate predicate_of_words(const struct translating *translating, struct strings words)
{
    struct predicate predicate = {0};
    EACH (word, words.items, MIN(words.count, RESOURCES_MAX)) {
        const struct resource *property = site_resource(translating, *word);
        if (property && property->kind == RESOURCE_BOOLEAN)
            add_test(translating->arena, &predicate, *word, NULL);
        else
            add_test(translating->arena, &predicate, RESOURCE_NAME(RESOURCE_HOST_NAME), *word);
    }
    return predicate;
}

static void add_amount(struct arena *arena, struct task_group *group, const char *name,
                       int64_t quantity, enum amount_scope scope)
{
    if (quantity > 0)
        ARENA_PUSH(arena, group->amounts, group->amount_count,
                   (struct amount){name, quantity, scope});
}

static bool is_one_of(struct arena *arena, const char *word, const char *choices)
{
    struct strings all = text_split(arena, choices, " :");
    EACH (choice, all.items, all.count)
        if (text_equal_nocase(*choice, word))
            return true;
    return false;
}

static bool place_has(const struct demand *demand, const char *word)
{
    return is_one_of(demand->arena, word, text_of(demand, "place"));
}

/* GPUs are counted for each host, so chunks that have them cannot share one. */
static void choose_spread(const struct demand *demand, const struct chunk *chunk, int64_t gpus,
                          struct task_group *group)
{
    bool by_select = *text_of(demand, "select");
    bool is_loose =
        *text_of(demand, "procs") && chunk == &demand->chunks.items[demand->chunks.count - 1];
    bool apart = place_has(demand, "scatter") ||
                 (!by_select && demand->translating->exact_nodes && !is_loose);
    group->tile = measure_of(demand, "tpn") ? measure_of(demand, "tpn") : chunk->cores;
    if (apart || gpus || measure_of(demand, "tpn"))
        group->spread = SPREAD_TILED;
    else if (chunk->count == 1)
        group->spread = SPREAD_ONE_HOST;
    else
        group->spread = chunk->cores > 1 ? SPREAD_BLOCKED : SPREAD_ANY;
    if (group->spread == SPREAD_ONE_HOST || group->spread == SPREAD_ANY)
        group->tile = 0;
}

static struct task_group group_of(const struct demand *demand, const struct chunk *chunk)
{
    struct task_group group = {chunk->count * chunk->cores, chunk->count * chunk->cores,
                               .predicate = predicate_of_words(demand->translating, chunk->words)};
    int64_t gpus =
        chunk->gpus ? chunk->gpus : MAX(measure_of(demand, "gpus"), measure_of(demand, "ngpus"));
    int64_t memory_bytes =
        MAX(measure_of(demand, "pmem"), measure_of(demand, "mem") / demand->tasks);
    choose_spread(demand, chunk, gpus, &group);
    add_amount(demand->arena, &group, RESOURCE_NAME(RESOURCE_MEMORY),
               chunk->memory_bytes ? chunk->memory_bytes / chunk->cores : memory_bytes,
               SCOPE_PER_TASK);
    add_amount(demand->arena, &group, RESOURCE_NAME(RESOURCE_GPUS), gpus, SCOPE_PER_HOST);
    return group;
}

/* "matlab:2+ansys", or "matlab+2". They are held once for the job, or once on its first hosts. */
static void add_generic_resources(struct demand *demand, const char *list)
{
    struct strings words = text_split(demand->arena, list, ":+%");
    struct task_group *group = demand->request.groups;
    for (size_t i = 0; i < words.count; i++) {
        const char *name = words.items[i];
        int64_t count = 1;
        i += i + 1 < words.count && text_to_integer(words.items[i + 1], 1, AMOUNT_MAX, &count);
        add_amount(demand->arena, group, name, count, SCOPE_PER_POOL);
    }
}

static void select_hosts(struct demand *demand)
{
    struct request *request = &demand->request;
    struct arena *arena = demand->arena;
    const char *needed = text_of(demand, "neednodes");
    const char *words =
        arena_printf(arena, "%s:%s:%s", text_of(demand, "feature"), text_of(demand, "host"),
                     isdigit((unsigned char)*needed) ? "" : needed);
    request->predicate = predicate_of_words(demand->translating, text_split(arena, words, ":"));
    if (*text_of(demand, "partition"))
        add_test(arena, &request->predicate, "partition", text_of(demand, "partition"));
    struct strings hosts = text_split(arena, text_of(demand, "hostlist"), "+:");
    EACH (host, hosts.items, hosts.count)
        ARENA_PUSH(arena, request->hosts.items, request->hosts.count,
                   (struct member){MEMBER_NAME, *host});
    request->exclusive = place_has(demand, "excl") || place_has(demand, "exclhost") ||
                         is_one_of(arena, "singlejob", text_of(demand, "naccesspolicy"));
}

static bool words_are_known(struct demand *demand)
{
    static const struct {
        const char *resource;
        const char *choices;
    } rows[] = {
        {"place", "scatter pack free excl exclhost shared"},
        {"naccesspolicy", "singlejob shared"},
    };
    EACH (row, rows, ARRAY_LEN(rows)) {
        struct strings words = text_split(demand->arena, text_of(demand, row->resource), ":");
        EACH (word, words.items, words.count)
            if (!is_one_of(demand->arena, *word, row->choices))
                return FAIL(&demand->err, "%s takes only: %s", row->resource, row->choices);
    }
    const char *flags = text_of(demand, "flags");
    return !*flags || strncasecmp(flags, "advres:", strlen("advres:")) == 0 ||
           FAIL(&demand->err, "flags takes only ADVRES:name");
}

static struct refusal add_site_resources(struct demand *demand)
{
    EACH (each, demand->resources.items,
          demand->translating->policy ? demand->resources.count : 0) {
        const Pb__Pair *pair = *each;
        const struct resource *resource = site_resource(demand->translating, pair->name);
        int64_t quantity;
        if (resource_type_named(pair->name))
            continue;
        if (!resource || !resource->consumable)
            return (struct refusal){REFUSED_NOT_CONSUMABLE, pair->name};
        if (!resource_measure(pair->name, pair->value, &quantity))
            return (struct refusal){REFUSED_BAD_VALUE, pair->name};
        add_amount(demand->arena, demand->request.groups, pair->name, quantity, SCOPE_PER_POOL);
    }
    return (struct refusal){REFUSED_NOTHING};
}

static void add_ulimit(struct arena *arena, Pb__Conduct *conduct, int resource, int64_t most)
{
    if (!most)
        return;
    Pb__Ulimit *ulimit = MESSAGE_NEW(arena, ulimit);
    ulimit->resource = resource;
    ulimit->soft = (uint64_t)most;
    ulimit->hard = (uint64_t)most;
    MESSAGE_PUSH(arena, conduct, ulimits, ulimit);
}

static int64_t memory_limit_bytes(const struct demand *demand)
{
    double of_chunks = 0;
    EACH (chunk, demand->chunks.items, demand->chunks.count)
        of_chunks += (double)chunk->count * (double)chunk->memory_bytes;
    double of_processes = (double)measure_of(demand, "pmem") * (double)demand->tasks;
    double bytes = MAX(MAX(of_chunks, of_processes), (double)measure_of(demand, "mem"));
    return (int64_t)MIN(bytes, (double)AMOUNT_MAX);
}

static void set_limits(const struct demand *demand, Pb__JobSpec *spec)
{
    struct arena *arena = demand->arena;
    Pb__Conduct *conduct = spec->conduct ? arena_copy(arena, spec->conduct, sizeof *conduct)
                                         : MESSAGE_NEW(arena, conduct);
    spec->conduct = conduct;
    spec->run_limit_ms = measure_of(demand, "walltime");
    spec->memory_limit_bytes = memory_limit_bytes(demand);
    conduct->insists_on_memory_limit = true;
    conduct->cpu_limit_ms = measure_of(demand, "cput");
    conduct->swap_limit_bytes = measure_of(demand, "vmem");
    conduct->file_limit_bytes = measure_of(demand, "file");
    conduct->ulimits = NULL;
    conduct->n_ulimits = 0;
    add_ulimit(arena, conduct, RLIMIT_CPU, measure_of(demand, "pcput") / SECOND_MS);
    add_ulimit(arena, conduct, RLIMIT_AS, measure_of(demand, "pvmem"));
}

static void set_credentials(const struct demand *demand, Pb__JobSpec *spec)
{
    const char *flagged = strchr(text_of(demand, "flags"), ':');
    spec->reservation =
        field_text(text_or(text_of(demand, "advres"), flagged ? flagged + 1 : NULL));
    spec->service_class = field_text(text_or(text_of(demand, "qos"), spec->service_class));
}

static void note_node_count(const struct demand *demand, int64_t nodes, Pb__JobSpec *spec)
{
    bool counts_nodes = *text_of(demand, "nodes") || *text_of(demand, "select");
    struct pairs resources =
        pairs_with(demand->arena, demand->resources, "nodect",
                   counts_nodes ? arena_printf(demand->arena, "%ld", nodes) : NULL);
    spec->pbs = arena_copy(demand->arena, spec->pbs, sizeof *spec->pbs);
    spec->pbs->resources = resources.items;
    spec->pbs->n_resources = resources.count;
    spec->pbs->translated = true;
}

struct refusal resources_translate(const struct translating *translating, Pb__JobSpec *spec)
{
    struct arena *arena = translating->arena;
    struct demand demand = {translating, arena, PAIRS_OF(spec->pbs, resources)};
    if (!chunks_read(arena, demand.resources, &demand.chunks, &demand.err) ||
        !words_are_known(&demand))
        return (struct refusal){REFUSED_BAD_VALUE, .detail = arena_string(arena, demand.err.text)};
    int64_t nodes = chunks_count(demand.chunks);
    if (place_has(&demand, "pack"))
        chunks_pack(arena, &demand.chunks);
    else if (place_has(&demand, "scatter") || translating->exact_nodes)
        chunks_join_alike(&demand.chunks);
    EACH (chunk, demand.chunks.items, demand.chunks.count)
        demand.tasks += chunk->count * chunk->cores;
    EACH (chunk, demand.chunks.items, demand.chunks.count)
        ARENA_PUSH(arena, demand.request.groups, demand.request.group_count,
                   group_of(&demand, chunk));
    add_generic_resources(&demand, text_of(&demand, "gres"));
    add_generic_resources(&demand, text_of(&demand, "software"));
    select_hosts(&demand);
    struct refusal refusal = add_site_resources(&demand);
    spec->request = request_to_wire(arena, &demand.request);
    spec->sized = true;
    set_limits(&demand, spec);
    set_credentials(&demand, spec);
    note_node_count(&demand, nodes, spec);
    return refusal;
}
