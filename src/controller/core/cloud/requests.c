/* requests.c - a request for machines, from the intent until its provider has no more to say. */
#include "controller/core/cloud/internal.h"
#include "wire/ties.h"

/* An overdue request is still asked about for so long, in case it brings a machine after all. */
#define VIGIL_MS DAY_MS

static char *invite_hosts(struct core *core, const char *provider, struct arena *arena)
{
    Pb__Invitation terms = PB__INVITATION__INIT;
    do
        terms.id = core->draw_digits(arena, INVITATION_ID_DIGITS);
    while (invitation_find(core, terms.id));
    terms.secret = core->draw_digits(arena, INVITATION_SECRET_DIGITS);
    terms.hosts = "*";
    terms.provider = field_text(provider);
    terms.made_ms = core->engine->now_ms;
    terms.expires_ms = terms.made_ms + cloud_terms(core)->arrival_ms;
    invitation_add(core, &terms);
    return terms.id;
}

void invitation_release(struct core *core, const char *id)
{
    struct invitation *invitation = invitation_find(core, id);
    if (!invitation)
        return;
    EACH_RECORD (record, core->lending->requests)
        if (text_equal(record->body->request->origin->invitation, id))
            return;
    EACH_RECORD (record, core->lending->machines)
        if (record->body->machine->state == PB__MACHINE__STATE__COMING &&
            text_equal(record->body->machine->origin->invitation, id))
            return;
    invitation_withdraw(core, invitation);
}

void request_machines(struct core *core, const struct cloud_lot *lot)
{
    struct arena arena = {0};
    const Pb__Provider *provider =
        provider_named(core, lot->traits[TRAIT_PROVIDER])->body->provider;
    const Pb__Template *template = template_named(provider, lot->traits[TRAIT_TEMPLATE]);
    Pb__Origin origin = PB__ORIGIN__INIT;
    origin.provider = provider->name;
    origin.template_name = template->name;
    origin.account = field_text(lot->traits[TRAIT_ACCOUNT]);
    origin.attributes = template->attributes;
    origin.n_attributes = template->n_attributes;
    origin.asked_ms = core->engine->now_ms;
    origin.invitation = invite_hosts(core, provider->name, &arena);
    Pb__CloudRequest request = PB__CLOUD_REQUEST__INIT;
    request.origin = &origin;
    request.count = lot->count;
    request.controller = core->host_name;
    request.setbacks = MESSAGE_NEW(&arena, setbacks);
    request.setbacks->due_ms = origin.asked_ms;
    record_add(core,
               (Pb__CloudRecord){.kind_case = PB__CLOUD_RECORD__KIND_REQUEST, .request = &request});
    audit_line(core, NULL, "borrow", "%s, template %s: asked for %ld, for account %s",
               origin.provider, origin.template_name, request.count, origin.account);
    arena_free(&arena);
}

/* A script that failed may have made machines all the same. So its invitation is left to expire:
 * they can then join, be noticed, and be returned. */
void request_take_id(struct core *core, struct record *record, const Pb__ScriptAnswer *answer)
{
    Pb__CloudRequest *request = record->body->request;
    if (*answer->request_id) {
        request->id = record_text(record, answer->request_id);
        request->setbacks->due_ms = core->engine->now_ms;
    } else if (!request->returns) {
        template_fail(core, request->origin, answer->trouble);
        record->dropped = true;
    } else if (*answer->trouble) {
        return_fail(core, record, answer->trouble);
    } else {
        return_take_status(core, record,
                           &(Pb__RequestNews){.status = PB__REQUEST_NEWS__STATUS__COMPLETE});
    }
}

/* Returns whether it is new. */
static bool note_name(struct record *record, const char *id)
{
    Pb__CloudRequest *request = record->body->request;
    if (strings_contain((struct strings){request->named, request->n_named}, id))
        return false;
    char **named = arena_alloc(&record->memory, request->n_named + 1, sizeof *named);
    for (size_t i = 0; i < request->n_named; i++)
        named[i] = request->named[i];
    named[request->n_named++] = record_text(record, id);
    request->named = named;
    return true;
}

static void take_failure(struct core *core, struct record *machine, const Pb__MachineNews *news,
                         const char *message)
{
    struct arena arena = {0};
    const char *why = arena_printf(&arena, "the provider failed to make %s: %s",
                                   machine_label(machine->body->machine),
                                   text_or(news->message, text_or(message, "it does not say why")));
    template_fail(core, machine->body->machine->origin, why);
    machine->body->machine->stillborn = !*machine->body->machine->host;
    machine_give_back(core, machine, why);
    arena_free(&arena);
}

static void take_machine(struct core *core, struct record *record, const Pb__MachineNews *news,
                         const char *message)
{
    const Pb__CloudRequest *request = record->body->request;
    bool is_new = note_name(record, news->id);
    struct record *machine = machine_named(core, request->origin->provider, news, is_new);
    if (!machine)
        return;
    if (machine->body->machine->state == PB__MACHINE__STATE__STRAY)
        machine_claim(core, machine, request->origin);
    if (machine->body->machine->state != PB__MACHINE__STATE__COMING)
        return;
    if (news->result == PB__MACHINE_NEWS__RESULT__FAILED)
        take_failure(core, machine, news, message);
    else if (request->overdue)
        machine_give_back(core, machine, "it came too late");
    else if (is_new && (int64_t)request->n_named > request->count)
        machine_give_back(core, machine, "it is more than was asked for");
}

static void take_news(struct core *core, struct record *record, const Pb__RequestNews *news)
{
    const Pb__CloudRequest *request = record->body->request;
    struct arena arena = {0};
    MESSAGE_EACH (machine, news, machines)
        take_machine(core, record, *machine, news->message);
    if (news->status == PB__REQUEST_NEWS__STATUS__RUNNING)
        return;
    if ((int64_t)request->n_named < request->count && !request->overdue)
        template_fail(core, request->origin,
                      arena_printf(&arena, "the request ended with %zu of %ld machines%s%s",
                                   request->n_named, request->count, *news->message ? ": " : "",
                                   news->message));
    record->dropped = true;
    invitation_release(core, request->origin->invitation);
    arena_free(&arena);
}

static int64_t lateness_ms(const struct core *core, const Pb__CloudRequest *request)
{
    return core->engine->now_ms - request->origin->asked_ms - cloud_terms(core)->arrival_ms;
}

static const Pb__RequestNews *news_of(const Pb__CloudRequest *request,
                                      const Pb__ScriptAnswer *answer)
{
    MESSAGE_EACH (news, answer, requests)
        if (text_equal((*news)->id, request->id))
            return *news;
    return NULL;
}

/* A return is found late only here, so that even the slowest provider is asked how it went. */
void request_take_status(struct core *core, struct record *record, const Pb__ScriptAnswer *answer)
{
    Pb__CloudRequest *request = record->body->request;
    const Pb__RequestNews *news = news_of(request, answer);
    int64_t interval_ms = cloud_terms(core)->query_interval_ms;
    if (news) {
        core->lending->catalogue_is_stale |= request->setbacks->count > 0;
        setbacks_clear(record, request->setbacks, core->engine->now_ms + interval_ms);
        (request->returns ? return_take_status : take_news)(core, record, news);
    } else {
        setbacks_add(core, record, request->setbacks, interval_ms,
                     text_or(answer->trouble, "its report of requests leaves this one out"));
    }
    if (request->returns && !record->dropped && lateness_ms(core, request) >= 0)
        return_fail(
            core, record,
            text_or(request->setbacks->trouble, "the provider has not confirmed it in time"));
}

static void review_request(struct core *core, struct record *record)
{
    Pb__CloudRequest *request = record->body->request;
    int64_t late_ms = lateness_ms(core, request);
    if (request->returns || late_ms < 0)
        return;
    if (!request->overdue) {
        if ((int64_t)request->n_named < request->count)
            template_fail(core, request->origin,
                          text_or(request->setbacks->trouble, "no host arrived in time"));
        request->overdue = true;
        record->changed = true;
    } else if (late_ms > VIGIL_MS && *request->id && !record->in_call) {
        audit_line(core, NULL, "borrow", "%s: request %s has not ended in a day, and is forgotten",
                   request->origin->provider, request->id);
        record->dropped = true;
    }
}

void requests_review(struct core *core)
{
    EACH_RECORD (record, core->lending->requests)
        review_request(core, record);
}

bool requests_are_open(const struct core *core, const char *provider, int64_t by_ms)
{
    EACH_RECORD (record, core->lending->requests) {
        const Pb__CloudRequest *request = record->body->request;
        if (request_is_open(request) && request->origin->asked_ms <= by_ms &&
            text_equal(request->origin->provider, provider))
            return true;
    }
    return false;
}
