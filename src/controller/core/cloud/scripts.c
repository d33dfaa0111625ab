/* scripts.c - which script a provider is to run next, and who hears its answer. */
#include "controller/core/cloud/internal.h"

enum {
    /* Templates seldom change, and a machine is seldom unaccounted for. */
    RARE_POLL_INTERVALS = 10
};

struct task {
    Pb__Script script;
    int64_t due_ms;
    struct record *subject; /* A request, a machine that has none yet, or NULL. */
};

static void consider(struct task *first, struct task task)
{
    if (task.due_ms < first->due_ms)
        *first = task;
}

static Pb__Script script_for(const Pb__CloudRequest *request)
{
    if (*request->id)
        return PB__SCRIPT__SHOW_REQUESTS;
    return request->returns ? PB__SCRIPT__RETURN_MACHINES : PB__SCRIPT__REQUEST_MACHINES;
}

static struct task first_task(const struct core *core, const Pb__Provider *provider)
{
    static const Pb__Script polled[] = {PB__SCRIPT__LIST_TEMPLATES, PB__SCRIPT__LIST_RECLAIMED,
                                        PB__SCRIPT__LIST_MACHINES};
    struct task first = {.due_ms = NEVER_MS};
    EACH (script, polled, provider->dropped ? 0 : ARRAY_LEN(polled))
        consider(&first, (struct task){*script, provider->polls[*script]->due_ms});
    EACH_RECORD (record, core->lending->requests) {
        const Pb__CloudRequest *request = record->body->request;
        if (text_equal(request->origin->provider, provider->name))
            consider(&first, (struct task){script_for(request), request->setbacks->due_ms, record});
    }
    EACH_RECORD (record, core->lending->machines) {
        const Pb__Machine *machine = record->body->machine;
        if (machine_awaits_return(machine) && text_equal(machine->origin->provider, provider->name))
            consider(&first,
                     (struct task){PB__SCRIPT__RETURN_MACHINES, machine->setbacks->due_ms, record});
    }
    return first;
}

struct drafting {
    struct core *core;
    struct arena *arena;
    Pb__ScriptCall *call;
    struct record *subject;
};

static char *join_addresses(const struct front *front, struct arena *arena)
{
    struct strings addresses = {0};
    strings_add(arena, &addresses, front->address);
    EACH (address, front->controllers.items, front->controllers.count)
        if (!strings_contain(addresses, *address))
            strings_add(arena, &addresses, *address);
    return strings_join(arena, addresses, ",");
}

/* Only the host that the request was made on can tell whether its script has run. */
static void draft_request(const struct drafting *drafting)
{
    const struct core *core = drafting->core;
    Pb__ScriptCall *call = drafting->call;
    Pb__CloudRequest *request = drafting->subject->body->request;
    const struct invitation *invitation = invitation_find(core, request->origin->invitation);
    drafting->subject->in_call = true;
    call->key = drafting->subject->body->key;
    call->request = request;
    call->only_recalls = !invitation || !core->front.address || request->overdue ||
                         call->provider->dropped ||
                         !text_equal(request->controller, core->host_name);
    if (call->only_recalls)
        return;
    call->join_addresses = join_addresses(&core->front, drafting->arena);
    call->join_token = arena_printf(drafting->arena, "%s%s%s", core->front.cluster_key,
                                    invitation->terms->id, invitation->terms->secret);
}

static void add_machine(const struct drafting *drafting, const Pb__Machine *machine)
{
    Pb__MachineNews *item = MESSAGE_NEW(drafting->arena, machine_news);
    item->name = field_text(text_or(machine->name, machine->host));
    item->id = field_text(text_or(machine->id, machine->host));
    MESSAGE_PUSH(drafting->arena, drafting->call, machines, item);
}

static void draft_return(const struct drafting *drafting)
{
    struct record *request = drafting->subject;
    if (request->body->kind_case == PB__CLOUD_RECORD__KIND_MACHINE)
        request = return_begin(drafting->core, request);
    request->in_call = true;
    EACH_RECORD (record, drafting->core->lending->machines)
        if (text_equal(record->body->machine->request, request->body->key))
            add_machine(drafting, record->body->machine);
}

static void draft_status(const struct drafting *drafting)
{
    bool alone = goes_alone(drafting->subject->body->request->setbacks);
    EACH_RECORD (record, drafting->core->lending->requests) {
        const Pb__CloudRequest *request = record->body->request;
        bool accompanies = !alone && *request->id && !request->setbacks->count &&
                           text_equal(request->origin->provider, drafting->call->provider->name);
        if (record != drafting->subject && !accompanies)
            continue;
        record->in_call = true;
        MESSAGE_PUSH(drafting->arena, drafting->call, request_ids, request->id);
    }
}

/* Some providers end any machine of theirs that this list leaves out. */
static void draft_inventory(const struct drafting *drafting)
{
    EACH_RECORD (record, drafting->core->lending->machines) {
        const Pb__Machine *machine = record->body->machine;
        if (*machine->id && text_equal(machine->origin->provider, drafting->call->provider->name))
            add_machine(drafting, machine);
    }
}

/* The round must write, so that a controller which has lost its lease runs nothing. */
int64_t provider_call_next(struct core *core, struct record *record)
{
    static void (*const drafters[SCRIPTS])(const struct drafting *) = {
        [PB__SCRIPT__REQUEST_MACHINES] = draft_request,
        [PB__SCRIPT__RETURN_MACHINES] = draft_return,
        [PB__SCRIPT__SHOW_REQUESTS] = draft_status,
        [PB__SCRIPT__LIST_RECLAIMED] = draft_inventory,
    };
    if (record->is_called)
        return NEVER_MS;
    Pb__Provider provider = *record->body->provider;
    struct task task = first_task(core, &provider);
    if (task.due_ms > core->engine->now_ms)
        return task.due_ms;
    struct arena *arena = &core->round->arena;
    Pb__ScriptCall call = PB__SCRIPT_CALL__INIT;
    provider.n_templates = 0;
    call.script = task.script;
    call.provider = &provider;
    call.timeout_ms = cloud_terms(core)->script_ms;
    if (drafters[task.script])
        drafters[task.script](&(struct drafting){core, arena, &call, task.subject});
    VEC_PUSH(core->round->scripts, message_pack(arena, &call.base));
    core->round->must_write = true;
    record->is_called = true;
    record->script = task.script;
    return NEVER_MS;
}

static void tell_requests(struct core *core, const struct record *provider,
                          const Pb__ScriptAnswer *answer)
{
    bool is_status = provider->script == PB__SCRIPT__SHOW_REQUESTS;
    EACH_RECORD (record, core->lending->requests) {
        if (!record->in_call ||
            !text_equal(record->body->request->origin->provider, provider->body->provider->name))
            continue;
        record->in_call = false;
        (is_status ? request_take_status : request_take_id)(core, record, answer);
    }
}

static void take_poll(struct core *core, struct record *record, const Pb__ScriptAnswer *answer)
{
    const Pb__Provider *provider = record->body->provider;
    Pb__Setbacks *poll = provider->polls[record->script];
    int64_t interval_ms = cloud_terms(core)->query_interval_ms;
    if (*answer->trouble) {
        setbacks_add(core, record, poll, interval_ms, answer->trouble);
        return;
    }
    bool of_reclaims = record->script == PB__SCRIPT__LIST_RECLAIMED;
    setbacks_clear(record, poll,
                   core->engine->now_ms + interval_ms * (of_reclaims ? 1 : RARE_POLL_INTERVALS));
    if (record->script == PB__SCRIPT__LIST_TEMPLATES)
        provider_take_templates(core, record, answer);
    MESSAGE_EACH (machine, answer, machines) {
        if (of_reclaims)
            machine_take_reclaim(core, provider->name, *machine);
        else
            machine_named(core, provider->name, *machine, true);
    }
}

void core_take_script_answer(struct core *core, const char *provider,
                             const Pb__ScriptAnswer *answer)
{
    struct record *record = provider_named(core, provider);
    INVARIANT(record && record->is_called);
    bool of_requests = record->script >= PB__SCRIPT__REQUEST_MACHINES &&
                       record->script <= PB__SCRIPT__SHOW_REQUESTS;
    record->is_called = false;
    if (of_requests)
        tell_requests(core, record, answer);
    else
        take_poll(core, record, answer);
    lending_hurry(core);
}
