/* providers.c - providers and their templates, and how well each has been doing. */
#include "controller/core/cloud/internal.h"

struct record *provider_named(const struct core *core, const char *name)
{
    EACH_RECORD (record, core->lending->providers)
        if (text_equal(record->body->provider->name, name))
            return record;
    return NULL;
}

bool lending_has_provider(const struct core *core, const char *name)
{
    const struct record *record = core->lending ? provider_named(core, name) : NULL;
    return record && !record->body->provider->dropped;
}

static struct record *provider_add(struct core *core, const char *name)
{
    struct arena arena = {0};
    Pb__Provider provider = PB__PROVIDER__INIT;
    provider.name = field_text(name);
    while (provider.n_polls < SCRIPTS)
        MESSAGE_PUSH(&arena, &provider, polls, MESSAGE_NEW(&arena, setbacks));
    struct record *record =
        record_add(core, (Pb__CloudRecord){.key = arena_printf(&arena, "provider %s", name),
                                           .kind_case = PB__CLOUD_RECORD__KIND_PROVIDER,
                                           .provider = &provider});
    arena_free(&arena);
    return record;
}

/* Whoever reconfigures may have mended what was wrong, so everything is tried afresh. */
static void provider_configure(struct core *core, const struct cloud_provider *stated)
{
    struct record *record = provider_named(core, stated->name);
    if (!record)
        record = provider_add(core, stated->name);
    Pb__Provider *provider = record->body->provider;
    provider->dropped = false;
    provider->conf_folder = record_text(record, stated->conf_folder);
    provider->script_folder = record_text(record, stated->script_folder);
    provider->data_folder = record_text(record, text_or(stated->data_folder, ""));
    provider->options = record_text(record, text_or(stated->options, ""));
    provider->top_folder = record_text(record, cloud_terms(core)->sources.top_folder);
    MESSAGE_EACH (poll, provider, polls)
        (*poll)->due_ms = 0;
    MESSAGE_EACH (template, provider, templates) {
        (*template)->n_found = 0;
        (*template)->setbacks->due_ms = 0;
    }
}

void providers_configure(struct core *core)
{
    const struct cloud_sources *sources = &cloud_terms(core)->sources;
    EACH_RECORD (record, core->lending->providers) {
        record->body->provider->dropped = true;
        record->changed = true;
    }
    EACH (stated, sources->providers, sources->provider_count)
        provider_configure(core, stated);
    EACH_RECORD (record, core->lending->machines)
        record->body->machine->setbacks->due_ms = 0;
}

static bool provider_is_used(const struct core *core, const char *name)
{
    EACH_RECORD (record, core->lending->requests)
        if (text_equal(record->body->request->origin->provider, name))
            return true;
    EACH_RECORD (record, core->lending->machines)
        if (text_equal(record->body->machine->origin->provider, name))
            return true;
    return false;
}

static void withdraw_invitations(struct core *core, const char *provider)
{
    for (size_t i = core->invitations.count; i-- > 0;)
        if (text_equal(core->invitations.items[i]->terms->provider, provider))
            invitation_withdraw(core, core->invitations.items[i]);
}

void providers_drop_unused(struct core *core)
{
    EACH_RECORD (record, core->lending->providers) {
        const Pb__Provider *provider = record->body->provider;
        if (!provider->dropped || record->is_called || provider_is_used(core, provider->name))
            continue;
        withdraw_invitations(core, provider->name);
        record->dropped = true;
    }
}

Pb__Template *template_named(const Pb__Provider *provider, const char *name)
{
    MESSAGE_EACH (template, provider, templates)
        if (text_equal((*template)->name, name))
            return *template;
    return NULL;
}

void provider_take_templates(struct core *core, struct record *record,
                             const Pb__ScriptAnswer *answer)
{
    struct arena *memory = &record->memory;
    Pb__Provider *provider = record->body->provider;
    const Pb__ScriptAnswer *copy = message_copy(memory, &answer->base);
    INVARIANT(copy);
    MESSAGE_EACH (each, copy, templates) {
        Pb__Template *template = *each;
        const Pb__Template *before = template_named(provider, template->name);
        template->setbacks = before ? before->setbacks : MESSAGE_NEW(memory, setbacks);
        template->found = before ? before->found : NULL;
        template->n_found = before ? before->n_found : 0;
        template->found_ms = before ? before->found_ms : 0;
    }
    if (!provider->has_answered)
        core->lending->reckoning_ms = 0;
    provider->templates = copy->templates;
    provider->n_templates = copy->n_templates;
    provider->has_answered = true;
    core->lending->catalogue_is_stale = true;
    record->changed = true;
}

const char *provider_trouble(const struct core *core, const Pb__Provider *provider)
{
    if (!core->front.address)
        return "no host can join, since the controller was started without --listen";
    EACH_RECORD (record, core->lending->requests) {
        const Pb__CloudRequest *request = record->body->request;
        if (request_is_open(request) && *request->setbacks->trouble &&
            text_equal(request->origin->provider, provider->name))
            return request->setbacks->trouble;
    }
    return text_or(provider->polls[PB__SCRIPT__LIST_TEMPLATES]->trouble, NULL);
}

/* It rests, and the next template has its turn at once. Machines that were
 * asked for together fail together, and count as one. */
void template_fail(struct core *core, const Pb__Origin *origin, const char *trouble)
{
    struct record *provider = provider_named(core, origin->provider);
    Pb__Template *template = template_named(provider->body->provider, origin->template_name);
    if (!template || template->setbacks->due_ms > core->engine->now_ms)
        return;
    audit_line(core, NULL, "borrow", "%s, template %s: failed: %s", origin->provider,
               origin->template_name, trouble);
    setbacks_add(core, provider, template->setbacks, 2 * cloud_terms(core)->demand_interval_ms,
                 trouble);
    core->lending->reckoning_ms = 0;
}

static Pb__Attribute *hardware_found(struct arena *arena, const struct host *host, const char *name)
{
    struct attribute found = {name};
    EACH (reported, host->reported, host->reported_count)
        if (text_equal(reported->resource, name))
            found = *reported;
    const Pb__Attribute *wire = *attributes_to_wire(arena, &found, 1);
    return message_copy(arena, &wire->base);
}

/* A host with less than its template promised would otherwise be borrowed again and again, for a
 * job that never fits on it. */
void template_note_arrival(struct core *core, const Pb__Origin *origin, const struct host *host)
{
    struct record *provider = provider_named(core, origin->provider);
    Pb__Template *template = template_named(provider->body->provider, origin->template_name);
    if (!template)
        return;
    if (template->setbacks->due_ms <= core->engine->now_ms)
        setbacks_clear(provider, template->setbacks, 0);
    template->found = NULL;
    template->n_found = 0;
    template->found_ms = core->engine->now_ms;
    MESSAGE_EACH (stated, template, attributes) {
        const struct resource *builtin = builtin_resource_named((*stated)->resource);
        if (builtin && builtin->consumable)
            MESSAGE_PUSH(&provider->memory, template, found,
                         hardware_found(&provider->memory, host, builtin->name));
    }
    provider->changed = true;
    core->lending->catalogue_is_stale = true;
}
