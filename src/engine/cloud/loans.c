/* loans.c - hosts that are borrowed: what they have, whom they serve, and their going. */
#include "engine/cloud/internal.h"

struct kept_loan {
    struct loan loan;
    struct arena memory;
};

static struct loan loan_copy(struct arena *arena, const struct loan *loan)
{
    return (struct loan){arena_string(arena, loan->account),
                         attributes_copy(arena, loan->attributes, loan->attribute_count),
                         loan->attribute_count};
}

bool loan_has_kind(const struct loan *loan, struct strings kinds)
{
    EACH (attribute, loan->attributes, loan->attribute_count)
        if (attribute->number != 0 && strings_contain(kinds, attribute->resource))
            return true;
    return false;
}

bool queue_takes_loan(const struct queue *queue, const struct loan *loan)
{
    const struct borrowing *terms = &queue->policy->borrowing;
    return (terms->any_kind || loan_has_kind(loan, terms->kinds)) &&
           text_equal(terms->account, loan->account);
}

int queue_host_preference(const struct queue *queue, const struct host *host)
{
    if (host->gone)
        return NOT_A_MEMBER;
    if (host->loan)
        return queue_takes_loan(queue, host->loan) ? 0 : NOT_A_MEMBER;
    int preference = members_preference(&queue->policy->hosts, &host->subject);
    return preference + (queue->borrows && preference != NOT_A_MEMBER && preference < INT32_MAX);
}

void loan_apply(const struct policy *policy, struct host *host)
{
    EACH (attribute, host->loan->attributes, host->loan->attribute_count) {
        size_t resource = policy_resource(policy, attribute->resource);
        if (resource == NO_RESOURCE)
            continue;
        bool is_measured = policy->resources[resource].measured && host->values[resource].known;
        if (resource > RESOURCE_CPUS && !is_measured)
            host->values[resource] = (struct value){true, attribute->number, attribute->text};
    }
}

void loan_end(struct host *host)
{
    struct kept_loan *kept = (struct kept_loan *)host->loan;
    if (kept)
        arena_free(&kept->memory);
    free(kept);
    host->loan = NULL;
}

static void reconsider_terms(struct engine *engine, struct host *host)
{
    host_refresh_values(engine, host);
    VEC_EACH (queue, engine->queues)
        (*queue)->host_preference.items[host->index] = queue_host_preference(*queue, host);
    host_reconsider(engine, host);
}

void engine_lend_host(struct engine *engine, struct host *host, const struct loan *loan)
{
    struct kept_loan *kept = xcalloc(1, sizeof *kept);
    kept->loan = loan_copy(&kept->memory, loan);
    loan_end(host);
    host->loan = &kept->loan;
    reconsider_terms(engine, host);
}

void engine_retire_host(struct engine *engine, struct host *host)
{
    INVARIANT(!host->connected && !host->changed && !host->pools[RESOURCE_SLOTS]->tenants.count);
    HASH_DELETE(hh, engine->hosts_by_name, host);
    host->gone = true;
    host->reported_count = 0;
    host->drain_ms = 0;
    host->failing_until_ms = 0;
    host->last_start_ms = 0;
    memset(host->keepsakes, 0, sizeof host->keepsakes);
    latch_set(&host->closed, false, NULL);
    replace_string(&host->ailment, NULL);
    loan_end(host);
    reconsider_terms(engine, host);
    index_remove_host(engine->supply, host);
}

/* A reservation that still counts on it will be planned afresh, and must find it until then. */
static struct host *find_vacancy(const struct engine *engine)
{
    VEC_EACH (host, engine->hosts)
        if ((*host)->gone && !(*host)->pools[RESOURCE_SLOTS]->bookings.count)
            return *host;
    return NULL;
}

struct host *engine_host_in_vacancy(struct engine *engine, const char *name)
{
    struct host *host = engine_find_host(engine, name) ? NULL : find_vacancy(engine);
    if (!host)
        return engine_host(engine, name);
    host_unbind(engine, host);
    host->gone = false;
    replace_string(&host->name, name);
    HASH_ADD_KEYPTR(hh, engine->hosts_by_name, host->name, strlen(name), host);
    index_add_host(engine->supply, host);
    host_bind(engine, host);
    reconsider_terms(engine, host);
    return host;
}
