/* returns.c - requests to take machines back. One that fails is made again, for ever. */
#include "controller/core/cloud/internal.h"

bool machine_awaits_return(const Pb__Machine *machine)
{
    return machine->state == PB__MACHINE__STATE__RETURNING && !*machine->request;
}

static bool can_accompany(const struct core *core, const Pb__Machine *machine,
                          const Pb__Machine *first)
{
    return machine_awaits_return(machine) && machine->setbacks->due_ms <= core->engine->now_ms &&
           text_equal(machine->origin->provider, first->origin->provider) &&
           !goes_alone(machine->setbacks) && !goes_alone(first->setbacks);
}

struct record *return_begin(struct core *core, struct record *first)
{
    Pb__Origin origin = PB__ORIGIN__INIT;
    Pb__Setbacks setbacks = PB__SETBACKS__INIT;
    Pb__CloudRequest request = PB__CLOUD_REQUEST__INIT;
    origin.provider = first->body->machine->origin->provider;
    origin.asked_ms = core->engine->now_ms;
    request.origin = &origin;
    request.setbacks = &setbacks;
    request.returns = true;
    struct record *made = record_add(
        core, (Pb__CloudRecord){.kind_case = PB__CLOUD_RECORD__KIND_REQUEST, .request = &request});
    EACH_RECORD (record, core->lending->machines) {
        if (record != first && !can_accompany(core, record->body->machine, first->body->machine))
            continue;
        record->body->machine->request = record_text(record, made->body->key);
        made->body->request->count++;
    }
    return made;
}

static void try_again(struct core *core, struct record *record, const char *trouble)
{
    Pb__Machine *machine = record->body->machine;
    if (!text_equal(machine->setbacks->trouble, trouble))
        audit_line(core, NULL, "return", "%s: not returned, and will be tried again: %s",
                   machine_label(machine), trouble);
    machine->request = field_text(NULL);
    setbacks_add(core, record, machine->setbacks, cloud_terms(core)->query_interval_ms, trouble);
}

void return_fail(struct core *core, struct record *request, const char *trouble)
{
    EACH_RECORD (record, core->lending->machines)
        if (text_equal(record->body->machine->request, request->body->key))
            try_again(core, record, trouble);
    request->dropped = true;
}

static void conclude(struct core *core, const struct call *call, struct record *record)
{
    Pb__Machine *machine = record->body->machine;
    audit_line(core, call, "return", "%s: %s %s", machine_label(machine),
               call ? "forgotten, without word from" : "returned to", machine->origin->provider);
    machine->request = field_text(NULL);
    machine_set_state(core, record, PB__MACHINE__STATE__RETURNED);
}

static const Pb__MachineNews *news_of(const Pb__Machine *machine, const Pb__RequestNews *news)
{
    MESSAGE_EACH (each, news, machines)
        if (machine_answers_to(machine, *each))
            return *each;
    return NULL;
}

/* While a request runs, a machine may be shown as failed only because it has yet to stop. */
void return_take_status(struct core *core, struct record *request, const Pb__RequestNews *news)
{
    bool has_ended = news->status != PB__REQUEST_NEWS__STATUS__RUNNING;
    EACH_RECORD (record, core->lending->machines) {
        if (!text_equal(record->body->machine->request, request->body->key))
            continue;
        const Pb__MachineNews *own = news_of(record->body->machine, news);
        const char *message = text_or(own ? own->message : NULL, news->message);
        if (own ? own->result == PB__MACHINE_NEWS__RESULT__SUCCEEDED
                : news->status == PB__REQUEST_NEWS__STATUS__COMPLETE)
            conclude(core, NULL, record);
        else if (has_ended)
            try_again(core, record, text_or(message, "the provider failed, and does not say why"));
    }
    request->dropped = has_ended;
}

void handle_forget_machine(struct core *core, struct call *call)
{
    const char *name = call->message->forget_machine;
    EACH_RECORD (record, lending_of(core)->machines) {
        const Pb__Machine *machine = record->body->machine;
        if (machine->state != PB__MACHINE__STATE__RETURNING ||
            !text_equal(machine_label(machine), name))
            continue;
        conclude(core, call, record);
        lending_hurry(core);
        core_answer(core, call, &(Pb__Reply)PB__REPLY__INIT);
        return;
    }
    call_refuse(core, call,
                (struct refusal){REFUSED_NO_HOST, name, "No host of that name is being returned."});
}
