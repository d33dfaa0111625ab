/* admission.c - whether the holder of a key may be the host that it says it is. */
#include "controller/core/cloud/cloud.h"
#include "controller/core/partners/partners.h"
#include "wire/ties.h"

struct caller_at_door {
    struct core *core;
    const char *key;
    const Pb__Knock *knock;
    struct arena *arena;
    struct node *node; /* NULL if the name is new. */
};

static Pb__Rejection *reject(const struct caller_at_door *door, bool final, const char *why)
{
    Pb__Rejection *rejection = MESSAGE_NEW(door->arena, rejection);
    rejection->why = arena_printf(door->arena, "%.64s: %s", door->knock->host, why);
    rejection->final = final;
    return rejection;
}

/* Two machines under one name would keep displacing each other, and lose each other's jobs. After a
 * reboot the old link is found dead within seconds. */
static Pb__Rejection *name_in_use(const struct caller_at_door *door)
{
    return reject(door, false, "another machine of that name is connected");
}

static bool holds_enrolled_key(const struct caller_at_door *door)
{
    return door->node && (text_equal(door->key, door->node->enrolment->key) ||
                          text_equal(door->key, door->node->enrolment->next_key));
}

static Pb__Rejection *check_invitation(const struct caller_at_door *door,
                                       const Pb__Invitation *terms)
{
    const Pb__Enrolment *before = door->node ? door->node->enrolment : NULL;
    if (!subject_matches(&(struct subject){door->knock->host}, terms->hosts))
        return reject(door, true,
                      arena_printf(door->arena, "the invitation is only for %s", terms->hosts));
    if (before && before->revoked_ms >= terms->made_ms)
        return reject(door, true, "it was revoked after that invitation was made");
    if (before && (before->own || before->admin) && !terms->admin &&
        member_name_is_pattern(terms->hosts))
        return reject(door, true, "that name has more rights than the invitation gives");
    if (before && *before->provider)
        return reject(door, false, "a borrowed host of that name has yet to be returned");
    if (before && *terms->provider && (before->own || *before->boot_id || *before->key))
        return reject(door, true, "that name belongs to one of the cluster's own hosts");
    if (door->node && door->node->link)
        return name_in_use(door);
    if (door->core->store_trouble)
        return reject(door, false, "the cluster cannot use its store");
    return NULL;
}

static void enrol(struct caller_at_door *door, struct invitation *invitation)
{
    struct core *core = door->core;
    const Pb__Invitation *terms = invitation->terms;
    door->node = node_of(core, *terms->provider ? lending_host(core, door->knock->host)
                                                : engine_host(core->engine, door->knock->host));
    links_sever_node(core, door->node);
    Pb__Enrolment enrolment = PB__ENROLMENT__INIT;
    enrolment.key = field_text(door->key);
    enrolment.admin = terms->admin;
    enrolment.login = terms->login;
    enrolment.provider = terms->provider;
    enrolment.key_ms = core->engine->now_ms;
    enrolment.revoked_ms = door->node->enrolment->revoked_ms;
    enrolment.boot_id = door->node->enrolment->boot_id;
    audit_line(core, NULL, "join", "%s: %s key %.16s, by invitation %s", door->knock->host,
               *door->node->enrolment->key ? "replaced its key with" : "enrolled", door->key,
               terms->id);
    node_enrol(core, door->node, &enrolment);
    if (!member_name_is_pattern(terms->hosts))
        invitation_withdraw(core, invitation);
    if (*door->node->enrolment->provider)
        lending_note_join(core, door->node);
}

static Pb__Rejection *admit_stranger(struct caller_at_door *door)
{
    const Pb__Enrolment *before = door->node ? door->node->enrolment : NULL;
    struct invitation *invitation = invitation_shown(door->core, door->knock->invitation);
    if (!*door->knock->invitation)
        return reject(door, true,
                      before && before->revoked_ms && !*before->key
                          ? "its key has been revoked"
                          : "the cluster does not know this key for that host");
    if (!invitation)
        return reject(door, true, "the invitation is wrong, has expired, or has been used");
    Pb__Rejection *rejection = check_invitation(door, invitation->terms);
    if (!rejection)
        enrol(door, invitation);
    return rejection;
}

static void take_next_key(const struct caller_at_door *door)
{
    Pb__Enrolment enrolment = *door->node->enrolment;
    enrolment.key = enrolment.next_key;
    enrolment.next_key = field_text(NULL);
    enrolment.renewing = false;
    enrolment.key_ms = door->core->engine->now_ms;
    node_enrol(door->core, door->node, &enrolment);
    audit_line(door->core, NULL, "renew", "%s: now has key %.16s", door->knock->host, door->key);
}

Pb__Rejection *own_name_check(struct core *core, const char *name, struct arena *arena)
{
    const struct node *node = node_find(core, name);
    if (!node || (!*node->enrolment->key && !*node->enrolment->provider))
        return NULL;
    struct caller_at_door door = {core, .knock = &(Pb__Knock){.host = field_text(name)}, arena};
    return reject(&door, true, "a host has joined under that name; revoke it, or use --name");
}

static Pb__Rejection *admit(struct caller_at_door *door, bool own)
{
    const struct node *node = door->node;
    if (!host_name_is_valid(door->knock->host))
        return reject(door, true, "that is no name for a host");
    if (!own && !holds_enrolled_key(door))
        return admit_stranger(door);
    Pb__Rejection *taken = own ? own_name_check(door->core, door->knock->host, door->arena) : NULL;
    if (taken)
        return taken;
    if (node && node->link && !text_equal(node->host->boot_id, door->knock->boot_id))
        return name_in_use(door);
    if (!own && text_equal(door->key, node->enrolment->next_key) && !door->core->store_trouble)
        take_next_key(door);
    return NULL;
}

/* The nodes beside a standby controller hold the cluster's own key. */
Pb__Rejection *core_admit(struct core *core, uint64_t link_id, const char *key,
                          const Pb__Knock *knock, struct arena *arena)
{
    if (*knock->cluster)
        return partner_admit(core, link_id, key, knock, arena);
    struct caller_at_door door = {core, key, knock, arena, node_find(core, knock->host)};
    bool own = text_equal(key, text_or(core->front.cluster_key, ""));
    Pb__Rejection *rejection = admit(&door, own);
    if (!rejection)
        link_open(core, link_id, own ? NULL : door.node);
    return rejection;
}

void core_open_own_link(struct core *core, uint64_t link_id)
{
    link_open(core, link_id, NULL);
}
