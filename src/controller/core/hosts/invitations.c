/* invitations.c - secrets that let hosts enrol their keys. */
#include "base/units.h"
#include "controller/core/cloud/cloud.h"
#include "controller/core/internal.h"
#include "wire/ties.h"

#define LONGEST_LIFE_MS (366 * DAY_MS)

enum {
    PATTERN_MAX_BYTES = 4096
};

bool invitation_restore(struct core *core, const struct entity *entity)
{
    struct invitation *invitation = xcalloc(1, sizeof *invitation);
    VEC_PUSH(core->invitations, invitation);
    invitation->terms = MESSAGE_UNPACK(&invitation->memory, invitation, entity->record);
    return invitation->terms &&
           text_is_hexadecimal(invitation->terms->secret, INVITATION_SECRET_DIGITS);
}

struct invitation *invitation_find(const struct core *core, const char *id)
{
    VEC_EACH (invitation, core->invitations)
        if (text_equal((*invitation)->terms->id, id))
            return *invitation;
    return NULL;
}

/* It takes as long whichever digit is wrong. */
bool secrets_match(const char *a, const char *b)
{
    unsigned difference = 0;
    for (size_t i = 0; i < INVITATION_SECRET_DIGITS; i++)
        difference |= (unsigned char)(a[i] ^ b[i]);
    return !difference;
}

struct invitation *invitation_shown(const struct core *core, const char *text)
{
    char id[INVITATION_ID_DIGITS + 1] = "";
    if (!text_is_hexadecimal(text, INVITATION_ID_DIGITS + INVITATION_SECRET_DIGITS))
        return NULL;
    memcpy(id, text, INVITATION_ID_DIGITS);
    struct invitation *invitation = invitation_find(core, id);
    bool good = invitation && invitation->terms->expires_ms > core->engine->now_ms &&
                secrets_match(invitation->terms->secret, text + INVITATION_ID_DIGITS);
    return good ? invitation : NULL;
}

static void destroy(struct invitation *invitation)
{
    arena_free(&invitation->memory);
    free(invitation);
}

void invitation_withdraw(struct core *core, struct invitation *invitation)
{
    size_t at = 0;
    while (core->invitations.items[at] != invitation)
        at++;
    VEC_REMOVE(core->invitations, at);
    round_put_entity(core->round, ENTITY_INVITATION, invitation->terms->id, NULL);
    destroy(invitation);
}

void invitations_free(struct core *core)
{
    VEC_EACH (invitation, core->invitations)
        destroy(*invitation);
    VEC_FREE(core->invitations);
}

void invitations_withdraw_expired(struct core *core)
{
    for (size_t i = core->invitations.count; i-- > 0;)
        if (core->invitations.items[i]->terms->expires_ms <= core->engine->now_ms)
            invitation_withdraw(core, core->invitations.items[i]);
}

void invitation_add(struct core *core, const Pb__Invitation *terms)
{
    invitation_restore(core,
                       &(struct entity){.record = message_pack(&core->round->arena, &terms->base)});
    round_put_entity(core->round, ENTITY_INVITATION, terms->id, &terms->base);
}

static bool is_name_or_pattern(const char *hosts)
{
    if (!member_name_is_pattern(hosts))
        return host_name_is_valid(hosts);
    return strlen(hosts) <= PATTERN_MAX_BYTES && member_name_is_valid(hosts);
}

const char *invitation_objection(const struct core *core, int64_t life_ms)
{
    if (!core->front.address)
        return "The controller does not listen on the network: run \"sluice up --listen "
               "ADDR:PORT\".";
    if (life_ms <= 0 || life_ms > LONGEST_LIFE_MS)
        return "An invitation may last for up to 366 days.";
    return NULL;
}

static const char *objection_to(const struct core *core, const Pb__Invite *invite)
{
    const Pb__Invitation *terms = invite->invitation;
    if (!terms || !text_is_hexadecimal(terms->id, INVITATION_ID_DIGITS) ||
        !text_is_hexadecimal(terms->secret, INVITATION_SECRET_DIGITS) ||
        invitation_find(core, terms->id))
        return "The invitation is malformed.";
    if (invitation_objection(core, invite->life_ms))
        return invitation_objection(core, invite->life_ms);
    if (!is_name_or_pattern(terms->hosts))
        return "Give a host's name, or a pattern such as node[001-200] or gpu*.";
    const struct node *node = node_find(core, terms->hosts);
    if (node && node->link && node->enrolment->own)
        return "That is the name of the controller's own host.";
    if (*terms->provider && !lending_has_provider(core, terms->provider))
        return "hostProviders.json has no provider of that name.";
    return NULL;
}

void handle_invite(struct core *core, struct call *call)
{
    const Pb__Invite *invite = call->message->invite;
    const char *objection = objection_to(core, invite);
    if (objection) {
        call_refuse(core, call, (struct refusal){REFUSED_MALFORMED, .detail = objection});
        return;
    }
    Pb__Invitation *terms = invite->invitation;
    terms->made_ms = core->engine->now_ms;
    terms->expires_ms = terms->made_ms + invite->life_ms;
    invitations_withdraw_expired(core);
    invitation_add(core, terms);
    audit_line(core, call, "invite", "invitation %s for %s, lasting %ld s%s%s%s%s", terms->id,
               terms->hosts, invite->life_ms / SECOND_MS, terms->admin ? ", --admin" : "",
               terms->login ? ", --login" : "", *terms->provider ? ", --provider " : "",
               terms->provider);
    Pb__Reply reply = PB__REPLY__INIT;
    reply.roster = roster_begin(core, &call->arena);
    core_answer(core, call, &reply);
}
