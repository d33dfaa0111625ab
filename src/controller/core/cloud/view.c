/* view.c - providers, requests and machines, for display. */
#include "controller/core/cloud/internal.h"

static void warn_of_template(const struct policy *policy, const Pb__Provider *provider,
                             const Pb__Template *template, struct arena *arena, Pb__Reply *reply)
{
    struct strings unknown = {0};
    bool has_kind = !policy->cloud.kinds.count;
    MESSAGE_EACH (attribute, template, attributes) {
        const char *name = (*attribute)->resource;
        has_kind |= (*attribute)->number != 0 && strings_contain(policy->cloud.kinds, name);
        if (policy_resource(policy, name) == NO_RESOURCE)
            strings_add(arena, &unknown, name);
    }
    const char *whose = arena_printf(arena, "%s, template %s", provider->name, template->name);
    if (unknown.count)
        MESSAGE_PUSH(arena, reply, warnings,
                     arena_printf(arena, "%s: no job can select by %s, which lsf.shared lacks",
                                  whose, strings_join(arena, unknown, ", ")));
    if (!has_kind)
        MESSAGE_PUSH(
            arena, reply, warnings,
            arena_printf(arena, "%s: not used, since it has no LSB_RC_EXTERNAL_HOST_FLAG", whose));
}

/* Its options may hold a password. */
static void add_provider(const struct core *core, const Pb__CloudRecord *body, struct arena *arena,
                         Pb__Reply *reply)
{
    Pb__CloudRecord *copy = arena_copy(arena, body, sizeof *body);
    copy->provider = arena_copy(arena, body->provider, sizeof *body->provider);
    copy->provider->options = field_text(NULL);
    MESSAGE_PUSH(arena, reply->cloud, records, copy);
    MESSAGE_EACH (template, copy->provider, templates)
        warn_of_template(core->engine->policy, copy->provider, *template, arena, reply);
    if (!core->front.address)
        MESSAGE_PUSH(arena, reply, warnings,
                     arena_printf(arena, "%s: %s", copy->provider->name,
                                  provider_trouble(core, copy->provider)));
}

static void add_records(const struct core *core, struct arena *arena, Pb__Reply *reply)
{
    EACH_RECORD (record, core->lending->providers)
        add_provider(core, record->body, arena, reply);
    EACH_RECORD (record, core->lending->requests)
        MESSAGE_PUSH(arena, reply->cloud, records, record->body);
    EACH_RECORD (record, core->lending->machines)
        MESSAGE_PUSH(arena, reply->cloud, records, record->body);
}

void handle_show_cloud(struct core *core, struct call *call)
{
    Pb__Reply reply = PB__REPLY__INIT;
    reply.cloud = MESSAGE_NEW(&call->arena, cloud_view);
    if (core->lending)
        add_records(core, &call->arena, &reply);
    core_answer(core, call, &reply);
}
