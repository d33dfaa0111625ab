/* links.c - a node's connection, from its Hello until it is lost. */
#include "controller/core/cloud/cloud.h"
#include "controller/core/partners/partners.h"
#include "wire/ties.h"

#include <utlist.h>

enum {
    /* What hosts say is passed on to commands, and one host must not crowd out the rest. */
    AILMENT_MAX_BYTES = 1024,
    BOOT_ID_MAX_BYTES = 256,
    LOAD_MAX_BYTES = 1024 * 1024,
};

struct link *link_open(struct core *core, uint64_t id, struct node *knocked_as)
{
    struct link *link = xcalloc(1, sizeof *link);
    link->id = id;
    link->knocked_as = knocked_as;
    DL_APPEND(core->links, link);
    map_put(&core->links_by_id, id, link);
    return link;
}

bool link_is_own(const struct link *link)
{
    return !link->knocked_as && !link->partner;
}

bool link_vouches_for_administrators(const struct link *link)
{
    return link_is_own(link) || (link->knocked_as && link->knocked_as->enrolment->admin);
}

void link_send(struct core *core, const struct link *link, Pb__Link message)
{
    message.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__link__descriptor);
    round_send(core->round, link->id, FRAME_LINK, 0, &message.base)->may_wait =
        message.kind_case == PB__LINK__KIND_FORGET;
}

static Pb__HostSettings *duties_of_host(const struct policy *policy, const struct host *host,
                                        struct arena *arena)
{
    const struct host_duties *duties = &policy->duties;
    Pb__HostSettings *settings = MESSAGE_NEW(arena, host_settings);
    settings->load_interval_ms = duties->load_interval_ms;
    settings->elim_directory = field_text(duties->elim_directory);
    settings->health_program = field_text(duties->health_program);
    settings->health_interval_ms = duties->health_interval_ms;
    for (size_t i = BUILTIN_RESOURCES; i < policy->resource_count; i++)
        if (engine_host_reports(policy, host, i))
            MESSAGE_PUSH(arena, settings, elim_resources, field_text(policy->resources[i].name));
    return settings;
}

void link_welcome(struct core *core, const struct link *link)
{
    const Pb__Enrolment *enrolment = link->node->enrolment;
    struct arena arena = {0};
    Pb__Welcome welcome = PB__WELCOME__INIT;
    welcome.epoch = core->counters.epoch;
    welcome.settings = duties_of_host(core->engine->policy, link->node->host, &arena);
    welcome.controllers = core->front.controllers.items;
    welcome.n_controllers = core->front.controllers.count;
    welcome.client_config = field_text(core->front.client_config);
    welcome.renew_key = enrolment->renewing;
    welcome.next_key = enrolment->next_key;
    link_send(core, link, (Pb__Link){.kind_case = PB__LINK__KIND_WELCOME, .welcome = &welcome});
    arena_free(&arena);
}

void links_welcome_all(struct core *core)
{
    for (const struct link *link = core->links; link; link = link->next) {
        if (!link->node)
            continue;
        link_welcome(core, link);
        node_assess(core, link->node);
    }
}

void links_welcome_reassigned(struct core *core)
{
    VEC_EACH (host, core->engine->changes.reassigned)
        if (link_to(core, *host))
            link_welcome(core, link_to(core, *host));
}

bool core_has_link(const struct core *core, uint64_t link_id)
{
    return map_get(&core->links_by_id, link_id) != NULL;
}

void core_link_lost(struct core *core, uint64_t link_id)
{
    struct link *link = map_get(&core->links_by_id, link_id);
    if (!link)
        return;
    while (link->onward)
        stream_hang_up(core, link->onward);
    while (link->calls)
        call_end(core, link->calls);
    if (link->node) {
        link->node->link = NULL;
        engine_disconnect_host(core->engine, link->node->host);
        outage_begin(core, link->node);
    }
    if (link->partner)
        partner_link_lost(core, link->partner);
    DL_DELETE(core->links, link);
    map_remove(&core->links_by_id, link->id);
    free(link);
}

void link_sever(struct core *core, struct link *link)
{
    VEC_PUSH(core->round->severed, link->id);
    core_link_lost(core, link->id);
}

void links_sever_node(struct core *core, const struct node *node)
{
    struct link *link;
    struct link *following;
    DL_FOREACH_SAFE (core->links, link, following)
        if (link->knocked_as == node)
            link_sever(core, link);
}

/* The room of jobs that were given up counts as free, so nothing may start until they have gone. */
void node_assess(struct core *core, struct node *node)
{
    const char *ailment = node->ailment;
    if (node->strays.count)
        ailment = "it is ending jobs that were given up while it was away";
    if (node->enrolment->login && node->host->pools[RESOURCE_SLOTS]->capacity)
        ailment = "it is a login host";
    if (node->withheld)
        ailment = node->withheld;
    engine_set_ailment(core->engine, node->host, ailment);
}

static void take_ailment(struct core *core, struct node *node, const char *said,
                         struct arena *arena)
{
    char *ailment = text_flatten(arena_printf(arena, "%.*s", AILMENT_MAX_BYTES, said));
    if (!*ailment != !node->ailment)
        audit_line(core, NULL, "health", "%s: %s%s", node->host->name,
                   *ailment ? "closed: " : "open again", ailment);
    replace_string(&node->ailment, text_or(ailment, NULL));
    node_assess(core, node);
}

static void take_load(struct core *core, struct node *node, const Pb__Load *load,
                      struct arena *arena)
{
    if (pb__load__get_packed_size(load) > LOAD_MAX_BYTES) {
        take_ailment(core, node, "its report of its resources is over 1 MB", arena);
        return;
    }
    MESSAGE_EACH (attribute, load, attributes)
        if (node->enrolment->login &&
            text_equal((*attribute)->resource, RESOURCE_NAME(RESOURCE_SLOTS)))
            (*attribute)->number = 0;
    engine_describe_host(core->engine, node->host,
                         attributes_from_wire(arena, load->attributes, load->n_attributes),
                         load->n_attributes);
    take_ailment(core, node, load->ailment, arena);
}

static void note_arrival(struct core *core, const struct link *link, const char *boot_id)
{
    const Pb__Enrolment *before = link->node->enrolment;
    Pb__Enrolment after = link->knocked_as ? *before : (Pb__Enrolment)PB__ENROLMENT__INIT;
    after.own = !link->knocked_as;
    after.boot_id = field_text(boot_id);
    if (after.own != before->own || !text_equal(boot_id, before->boot_id))
        node_enrol(core, link->node, &after);
}

static bool take_hello(struct core *core, struct link *link, const Pb__Hello *hello,
                       struct arena *arena)
{
    if (!hello->load || !host_name_is_valid(hello->host) ||
        strlen(hello->boot_id) > BOOT_ID_MAX_BYTES)
        return false;
    if (link->knocked_as && link->knocked_as != node_find(core, hello->host))
        return false;
    Pb__Rejection *rejection = link->knocked_as ? NULL : own_name_check(core, hello->host, arena);
    if (rejection) {
        link_send(core, link,
                  (Pb__Link){.kind_case = PB__LINK__KIND_REJECTION, .rejection = rejection});
        return true;
    }
    struct node *node = node_of(core, engine_host(core->engine, hello->host));
    /* A Hello that was held up on the way would deny the attempts that have begun since. */
    if (link->id < node->latest_link)
        return false;
    node->latest_link = link->id;
    if (node->link)
        link_sever(core, node->link);
    node->link = link;
    node->lost_ms = 0;
    link->node = node;
    link_welcome(core, link);
    engine_connect_host(core->engine, node->host, hello->boot_id);
    if (!core->store_trouble) {
        statuses_reconcile(core, node, hello);
        note_arrival(core, link, hello->boot_id);
    }
    take_load(core, node, hello->load, arena);
    if (node->withheld)
        lending_hurry(core);
    return true;
}

static bool take_next_key(struct core *core, const struct link *link, const char *key)
{
    Pb__Enrolment enrolment = *link->node->enrolment;
    if (!link->knocked_as || !text_is_hexadecimal(key, FINGERPRINT_DIGITS))
        return false;
    if (core->store_trouble || !enrolment.renewing)
        return true;
    enrolment.next_key = field_text(key);
    node_enrol(core, link->node, &enrolment);
    link_welcome(core, link);
    return true;
}

/* While the store is in trouble, statuses are left with their hosts, which will say Hello again. */
static bool take_message(struct core *core, struct link *link, const Pb__Link *message,
                         struct arena *arena)
{
    if (!link->node)
        return message->kind_case == PB__LINK__KIND_HELLO &&
               take_hello(core, link, message->hello, arena);
    if (message->kind_case == PB__LINK__KIND_NEXT_KEY)
        return take_next_key(core, link, message->next_key);
    if (message->kind_case == PB__LINK__KIND_LOAD)
        take_load(core, link->node, message->load, arena);
    else if (message->kind_case != PB__LINK__KIND_STATUS)
        return false;
    else if (!core->store_trouble)
        status_take(core, link->node, message->status);
    return true;
}

static void judge_urgency(struct core *core, const Pb__Link *message)
{
    if (message->kind_case == PB__LINK__KIND_LOAD)
        core->urgency = NEWS_OF_LOAD;
    else if (message->kind_case == PB__LINK__KIND_STATUS &&
             message->status->phase == PB__PHASE__STARTED && !message->status->halted)
        core->urgency = NEWS_UNHURRIED;
}

bool core_receive(struct core *core, uint64_t link_id, const struct frame *frame, int64_t now_ms)
{
    struct link *link = map_get(&core->links_by_id, link_id);
    engine_set_time(core->engine, now_ms);
    core->passing.link = 0;
    core->urgency =
        frame->kind == FRAME_CALL || frame->kind == FRAME_LINK ? NEWS_AWAITED : NEWS_UNHURRIED;
    if (link && link->partner)
        return partner_receive(core, link->partner, frame);
    if (!link || (!link->node && frame->kind != FRAME_LINK))
        return false;
    if (frame->kind != FRAME_LINK)
        return (frame->stream & STREAM_ONWARD ? streams_from_host : calls_receive)(core, link,
                                                                                   frame);
    struct arena arena = {0};
    const Pb__Link *message = MESSAGE_UNPACK(&arena, link, frame->body);
    bool understood = message && take_message(core, link, message, &arena);
    if (understood)
        judge_urgency(core, message);
    arena_free(&arena);
    return understood;
}
