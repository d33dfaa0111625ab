/* demand.c - telling the engine what can be had and what is there, and asking for the rest. */
#include "controller/core/cloud/internal.h"

/* One faulty host must not rule its template out for ever. */
#define FINDINGS_LAST_MS HOUR_MS

/* After a restart of either side, a host's room is counted on for this long. */
#define BRIEF_ABSENCE_MS (30 * SECOND_MS)

static struct attribute *expected_attributes(const struct core *core, const Pb__Template *template,
                                             struct arena *arena)
{
    struct attribute *stated =
        attributes_from_wire(arena, template->attributes, template->n_attributes);
    const struct attribute *found = attributes_from_wire(arena, template->found, template->n_found);
    bool is_recent = core->engine->now_ms < template->found_ms + FINDINGS_LAST_MS;
    EACH (real, found, is_recent ? template->n_found : 0)
        EACH (attribute, stated, template->n_attributes)
            if (text_equal(attribute->resource, real->resource))
                *attribute = *real;
    return stated;
}

static void add_provider(const struct core *core, const Pb__Provider *provider,
                         struct cloud_catalogue *catalogue, struct arena *arena)
{
    const char *trouble = provider_trouble(core, provider);
    const char *whole =
        trouble ? arena_printf(arena, "provider %s: %s", provider->name, trouble) : NULL;
    catalogue->incomplete |= !provider->has_answered;
    if (!provider->has_answered && whole)
        catalogue->trouble = whole;
    MESSAGE_EACH (each, provider, templates) {
        const Pb__Template *template = *each;
        const char *own = *template->setbacks->trouble
                              ? arena_printf(arena, "provider %s, template %s: %s", provider->name,
                                             template->name, template->setbacks->trouble)
                              : NULL;
        ARENA_PUSH(
            arena, catalogue->templates, catalogue->count,
            (struct cloud_template){provider->name, template->name, template->priority,
                                    template->most, expected_attributes(core, template, arena),
                                    template->n_attributes, text_or(whole, own),
                                    whole || template->setbacks->due_ms > core->engine->now_ms});
    }
}

void catalogue_publish(struct core *core)
{
    struct arena arena = {0};
    struct cloud_catalogue catalogue = {0};
    EACH_RECORD (record, core->lending->providers)
        if (!record->body->provider->dropped)
            add_provider(core, record->body->provider, &catalogue, &arena);
    engine_set_catalogue(core->engine, catalogue);
    core->lending->catalogue_is_stale = false;
    arena_free(&arena);
}

struct stock {
    struct arena *arena;
    struct cloud_lots lots;
    struct host_array present;
};

static void count_hosts(struct stock *stock, const Pb__Origin *origin, int64_t count, bool coming)
{
    cloud_lots_add(stock->arena, &stock->lots,
                   (struct cloud_lot){{origin->provider, origin->template_name, origin->account},
                                      count,
                                      coming ? count : 0});
}

/* It counts towards the caps until its provider has confirmed that it is gone. */
static void count_machine(const struct core *core, const Pb__Machine *machine, struct stock *stock)
{
    if (!*machine->origin->template_name || machine->stillborn ||
        machine->state == PB__MACHINE__STATE__RETURNED)
        return;
    count_hosts(stock, machine->origin, 1, machine->state == PB__MACHINE__STATE__COMING);
    const struct node *node = machine_node(core, machine);
    if (machine->state == PB__MACHINE__STATE__SERVING &&
        (!node->lost_ms || core->engine->now_ms < node->lost_ms + BRIEF_ABSENCE_MS))
        ARENA_PUSH(stock->arena, stock->present.items, stock->present.count, node->host);
}

static void keep_awaited(struct core *core, struct host_array awaited)
{
    struct bits hosts = {0};
    EACH (host, awaited.items, awaited.count)
        bits_put(&hosts, (*host)->index, true);
    EACH_RECORD (record, core->lending->machines) {
        const struct node *node = machine_node(core, record->body->machine);
        if (node && bits_has(&hosts, node->host->index))
            record->busy_ms = core->engine->now_ms;
    }
    bits_free(&hosts);
}

void demand_reckon(struct core *core)
{
    struct arena arena = {0};
    struct stock stock = {&arena};
    catalogue_publish(core);
    EACH_RECORD (record, core->lending->requests) {
        const Pb__CloudRequest *request = record->body->request;
        if (request_is_open(request))
            count_hosts(&stock, request->origin, MAX(request->count - (int64_t)request->n_named, 0),
                        true);
    }
    EACH_RECORD (record, core->lending->machines)
        count_machine(core, record->body->machine, &stock);
    struct cloud_demand demand =
        engine_reckon_demand(core->engine, stock.lots, stock.present, &arena);
    EACH (lot, demand.wanted.items, demand.wanted.count)
        request_machines(core, lot);
    keep_awaited(core, demand.awaited);
    arena_free(&arena);
}
