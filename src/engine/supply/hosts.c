/* hosts.c - hosts: their pools and terms under a policy, and whether they are in service. */
#include "engine/supply/supply.h"

void host_note_change(struct engine *engine, struct host *host)
{
    if (!host->changed)
        VEC_PUSH(engine->changes.hosts, host);
    host->changed = true;
}

void host_reconsider(struct engine *engine, struct host *host)
{
    engine->supply->hosts_version++;
    host_sets_note_host(engine, host);
    index_note_host(engine, host);
    engine_gained(engine);
}

enum reason_code host_obstacle(const struct engine *engine, const struct host *host)
{
    if (!host->connected)
        return REASON_HOST_UNAVAILABLE;
    if (host->closed.set)
        return REASON_HOST_CLOSED;
    if (host->ailment)
        return REASON_HOST_AILING;
    if (host->outside_windows)
        return REASON_HOST_WINDOW;
    return host->failing_until_ms > engine->now_ms ? REASON_HOST_FAILING : REASON_NONE;
}

static struct pool *find_pool(struct engine *engine, struct host *host,
                              const struct resource *resource)
{
    const struct policy *policy = engine->policy;
    for (size_t i = 0; i < policy->counter_count; i++)
        if (engine->supply->counters[i].resource == resource &&
            members_hold(&policy->counters[i].hosts, &host->subject))
            return &engine->supply->counters[i];
    size_t number = (size_t)(resource - policy->resources);
    struct pool *own =
        number < LADDERS ? &host->own[number] : ARENA_NEW(&host->bound_memory, struct pool);
    *own = (struct pool){.resource = resource};
    return own;
}

static void bind_terms(const struct policy *policy, struct host *host)
{
    struct host_terms own = {0};
    EACH (terms, policy->host_terms, policy->host_terms_count)
        if (members_hold(&terms->hosts, &host->subject))
            own = *terms;
    host->thresholds = own.thresholds;
    host->refuses_binding = own.refuses_binding;
    host->device_pools = NULL;
    host->device_pool_count = 0;
    EACH (pool, host->pools, policy->resource_count)
        if (*pool && (*pool)->resource->variable)
            ARENA_PUSH(&host->bound_memory, host->device_pools, host->device_pool_count, *pool);
}

/* From the last to the first, since a host is in the first that holds it. */
static void bind_domains(const struct domains *domains, struct host *host)
{
    host->domains = arena_alloc(&host->bound_memory, domains->levels.count, sizeof *host->domains);
    EACH (domain, host->domains, domains->levels.count)
        *domain = NO_DOMAIN;
    for (size_t i = domains->count; i-- > 0;)
        if (strings_contain(host->subject.groups, domains->items[i].name))
            host->domains[domains->items[i].level] = i;
}

void host_bind(struct engine *engine, struct host *host)
{
    const struct policy *policy = engine->policy;
    struct arena *memory = &host->bound_memory;
    host->subject = subject_create(memory, host->name, (struct strings){0}, &policy->host_groups);
    host->values = arena_alloc(memory, policy->resource_count, sizeof *host->values);
    host->pools = arena_alloc(memory, policy->resource_count, sizeof(struct pool *));
    for (size_t i = 0; i < policy->resource_count; i++)
        if (policy->resources[i].consumable)
            host->pools[i] = find_pool(engine, host, &policy->resources[i]);
    bind_terms(policy, host);
    bind_domains(&policy->domains, host);
    readings_bind_host(engine, host);
    host_refresh_values(engine, host);

    host->windows = (struct windows){0};
    EACH (entry, policy->host_windows, policy->host_window_count)
        if (members_hold(&entry->hosts, &host->subject))
            host->windows = entry->windows;
    if (host->windows.count || host->outside_windows)
        engine->supply->next_edge_ms = 0;
}

void host_unbind(struct engine *engine, struct host *host)
{
    EACH (pool, host->pools, engine->policy->resource_count)
        if (*pool && !(*pool)->shared)
            pool_free_memory(*pool);
    host_forget_layout(host);
    arena_free(&host->bound_memory);
}

struct host *engine_find_host(const struct engine *engine, const char *name)
{
    struct host *host;
    HASH_FIND_STR(engine->hosts_by_name, name, host);
    return host;
}

struct host *engine_host(struct engine *engine, const char *name)
{
    struct host *host = engine_find_host(engine, name);
    if (host)
        return host;
    host = xcalloc(1, sizeof *host);
    host->name = xstrdup(name);
    host->index = engine->hosts.count;
    VEC_PUSH(engine->hosts, host);
    HASH_ADD_KEYPTR(hh, engine->hosts_by_name, host->name, strlen(name), host);
    index_add_host(engine->supply, host);
    host_bind(engine, host);
    VEC_EACH (queue, engine->queues)
        queue_learn_host(*queue, host);
    host_reconsider(engine, host);
    return host;
}

void engine_connect_host(struct engine *engine, struct host *host, const char *boot_id)
{
    host->connected = true;
    host->boot_id = engine_name(engine, boot_id);
    readings_note_link(engine, host);
    host_reconsider(engine, host);
}

void engine_disconnect_host(struct engine *engine, struct host *host)
{
    host->connected = false;
    readings_note_link(engine, host);
    host_reconsider(engine, host);
}

void engine_close_host(struct engine *engine, struct host *host, bool closed, const char *comment)
{
    latch_set(&host->closed, closed, comment);
    host_note_change(engine, host);
    host_reconsider(engine, host);
}

void engine_set_ailment(struct engine *engine, struct host *host, const char *ailment)
{
    if (text_equal(text_or(host->ailment, ""), text_or(ailment, "")))
        return;
    replace_string(&host->ailment, text_or(ailment, NULL));
    host_reconsider(engine, host);
}

void engine_drain_host(struct engine *engine, struct host *host, int64_t by_ms)
{
    host->drain_ms = by_ms;
    host_note_change(engine, host);
    host_reconsider(engine, host);
    /* Waiting jobs have been filed without their durations. */
    if (by_ms && !engine->supply->durations_matter)
        engine_configure(engine, engine->policy);
}

void host_destroy(struct host *host)
{
    arena_free(&host->reported_memory);
    loan_end(host);
    free(host->closed.comment);
    free(host->failure);
    free(host->ailment);
    free(host->name);
    free(host);
}
