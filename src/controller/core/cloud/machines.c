/* machines.c - matching the machines that a provider names with the hosts that join.
 * Either may come first, and each makes a record. The two become one when their names agree. */
#include "controller/core/cloud/internal.h"

const char *machine_label(const Pb__Machine *machine)
{
    return text_or(machine->host, text_or(machine->name, machine->id));
}

struct node *machine_node(const struct core *core, const Pb__Machine *machine)
{
    return *machine->host ? node_find(core, machine->host) : NULL;
}

static bool is_short_for(const char *name, const char *full)
{
    size_t length = strlen(name);
    return length && !strchr(name, '.') && strncasecmp(name, full, length) == 0 &&
           full[length] == '.';
}

static bool names_agree(const char *a, const char *b)
{
    return (*a && text_equal_nocase(a, b)) || is_short_for(a, b) || is_short_for(b, a);
}

bool machine_answers_to(const Pb__Machine *machine, const Pb__MachineNews *news)
{
    bool has_own_id = *machine->id && !text_equal(news->id, news->name);
    return text_equal(machine->id, news->id) ||
           (!has_own_id && names_agree(text_or(machine->name, machine->host), news->name));
}

static void tell_engine(struct core *core, const Pb__Machine *machine, struct node *node)
{
    static const char *const withheld[] = {
        [PB__MACHINE__STATE__COMING] = "it has only just joined",
        [PB__MACHINE__STATE__STRAY] = "its provider has not named it",
        [PB__MACHINE__STATE__DRAINING] = "it is to be returned to its provider",
        [PB__MACHINE__STATE__RETURNING] = "it is being returned to its provider",
        [PB__MACHINE__STATE__RETURNED] = "it has been returned to its provider",
    };
    struct arena arena = {0};
    const Pb__Origin *origin = machine->origin;
    struct loan loan = {origin->account,
                        attributes_from_wire(&arena, origin->attributes, origin->n_attributes),
                        origin->n_attributes};
    engine_lend_host(core->engine, node->host, &loan);
    node->withheld = withheld[machine->state];
    node_assess(core, node);
    arena_free(&arena);
}

void machine_set_state(struct core *core, struct record *record, Pb__Machine__State state)
{
    Pb__Machine *machine = record->body->machine;
    bool was_coming = machine->state == PB__MACHINE__STATE__COMING;
    struct node *node = machine_node(core, machine);
    machine->state = state;
    record->changed = true;
    if (node)
        tell_engine(core, machine, node);
    if (was_coming && state != PB__MACHINE__STATE__COMING)
        invitation_release(core, machine->origin->invitation);
}

void machines_resume(struct core *core)
{
    EACH_RECORD (record, core->lending->machines) {
        const Pb__Machine *machine = record->body->machine;
        if (*machine->host)
            tell_engine(core, machine, node_of(core, engine_host(core->engine, machine->host)));
    }
}

static struct record *add_stray(struct core *core, const char *provider)
{
    Pb__Origin origin = PB__ORIGIN__INIT;
    Pb__Setbacks setbacks = PB__SETBACKS__INIT;
    Pb__Machine machine = PB__MACHINE__INIT;
    origin.provider = field_text(provider);
    origin.asked_ms = core->engine->now_ms;
    machine.origin = &origin;
    machine.setbacks = &setbacks;
    machine.state = PB__MACHINE__STATE__STRAY;
    return record_add(
        core, (Pb__CloudRecord){.kind_case = PB__CLOUD_RECORD__KIND_MACHINE, .machine = &machine});
}

static void attach(struct core *core, struct record *record, const char *host, int64_t joined_ms)
{
    Pb__Machine *machine = record->body->machine;
    machine->host = record_text(record, host);
    machine->joined_ms = joined_ms;
    machine_set_state(core, record, machine->state);
}

static void absorb_unnamed_host(struct core *core, struct record *record)
{
    const Pb__Machine *machine = record->body->machine;
    EACH_RECORD (other, core->lending->machines) {
        const Pb__Machine *joined = other->body->machine;
        if (*joined->id || !text_equal(joined->origin->provider, machine->origin->provider) ||
            !names_agree(joined->host, machine->name))
            continue;
        attach(core, record, joined->host, joined->joined_ms);
        other->dropped = true;
        return;
    }
}

static struct record *machine_with_id(const struct core *core, const char *provider, const char *id)
{
    EACH_RECORD (record, core->lending->machines)
        if (text_equal(record->body->machine->id, id) &&
            text_equal(record->body->machine->origin->provider, provider))
            return record;
    return NULL;
}

struct record *machine_named(struct core *core, const char *provider, const Pb__MachineNews *news,
                             bool may_be_new)
{
    struct record *record = machine_with_id(core, provider, news->id);
    if (!record && !may_be_new)
        return NULL;
    if (!record) {
        record = add_stray(core, provider);
        record->body->machine->id = record_text(record, news->id);
    }
    Pb__Machine *machine = record->body->machine;
    if (*news->name && !*machine->host && !text_equal(machine->name, news->name)) {
        machine->name = record_text(record, news->name);
        absorb_unnamed_host(core, record);
    }
    return record;
}

void machine_claim(struct core *core, struct record *record, const Pb__Origin *origin)
{
    record->body->machine->origin = message_copy(&record->memory, &origin->base);
    machine_set_state(core, record, PB__MACHINE__STATE__COMING);
}

/* maui.cfg is matched against hosts again only when their number changes. */
struct host *lending_host(struct core *core, const char *name)
{
    return (core->stated->torque ? engine_host : engine_host_in_vacancy)(core->engine, name);
}

/* A cloud may give a name again while its last bearer is still being returned. */
static struct record *machine_awaiting(const struct core *core, const struct node *node)
{
    struct record *found = NULL;
    EACH_RECORD (record, core->lending->machines) {
        const Pb__Machine *machine = record->body->machine;
        if (!*machine->host && names_agree(machine->name, node->host->name) &&
            text_equal(machine->origin->provider, node->enrolment->provider) &&
            (!found || machine->state < found->body->machine->state))
            found = record;
    }
    return found;
}

void lending_note_join(struct core *core, struct node *node)
{
    struct record *record = machine_awaiting(core, node);
    attach(core, record ? record : add_stray(core, node->enrolment->provider), node->host->name,
           core->engine->now_ms);
    lending_hurry(core);
}
