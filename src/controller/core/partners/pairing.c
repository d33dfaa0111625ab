/* pairing.c - how two clusters come to know each other's keys, and part again. */
#include "controller/core/partners/partners.h"
#include "wire/ties.h"

enum {
    MAX_PARTNERS = 256,
    MAX_ADDRESSES = 16,
};

static bool is_paired(const struct partner *partner)
{
    return partner && !*partner->terms->secret;
}

static const char *objection_to_terms(const struct core *core, const Pb__Partner *terms,
                                      struct arena *arena)
{
    const struct partner *known = partner_find(core, terms->name);
    if (text_equal(terms->name, core->engine->policy->cluster_name))
        return arena_printf(arena,
                            "This cluster is called %s too. Give each a name of its own, in the "
                            "Cluster section of lsf.shared.",
                            terms->name);
    if (is_paired(known))
        return arena_printf(arena, "They are paired already; \"sluice unpair %s\" ends that.",
                            terms->name);
    if (!known && core->partners.all.count == MAX_PARTNERS)
        return "A cluster may have 256 partners.";
    return text_is_hexadecimal(terms->secret, INVITATION_SECRET_DIGITS)
               ? NULL
               : "The invitation is malformed.";
}

static const char *objection_to_invitation(const struct core *core, const Pb__Pairing *order,
                                           struct arena *arena)
{
    const char *objection = objection_to_terms(core, order->partner, arena);
    return objection ? objection : invitation_objection(core, order->life_ms);
}

static const char *objection_to_acceptance(const struct core *core, const Pb__Pairing *order,
                                           struct arena *arena)
{
    const Pb__Partner *terms = order->partner;
    if (!text_is_hexadecimal(terms->key, FINGERPRINT_DIGITS) || !terms->n_addresses ||
        terms->n_addresses > MAX_ADDRESSES)
        return "The invitation is malformed.";
    return objection_to_terms(core, terms, arena);
}

static const char *objection_to_parting(const struct core *core, const Pb__Pairing *order,
                                        struct arena *arena)
{
    const struct partner *partner = partner_find(core, order->partner->name);
    if (!partner)
        return arena_printf(arena, "This cluster is not paired with %s.", order->partner->name);
    size_t sent = trips_to(core, partner, arena).count;
    if (order->force || (!sent && !partner->visits.count))
        return NULL;
    return arena_printf(arena,
                        "Jobs of this cluster there: %zu; of that one here: %zu. With --force, "
                        "the first are given up, though without a link they may still run, and "
                        "the second go on unreported.",
                        sent, partner->visits.count);
}

/* An earlier, unfinished pairing gives way. */
static void begin_anew(struct core *core, const Pb__Partner *terms)
{
    struct partner *earlier = partner_find(core, terms->name);
    if (earlier)
        partner_remove(core, earlier);
    partner_settle(core, NULL, terms);
}

static void invite(struct core *core, struct call *call)
{
    const Pb__Pairing *order = call->message->pairing;
    Pb__Partner terms = PB__PARTNER__INIT;
    terms.name = order->partner->name;
    terms.secret = order->partner->secret;
    terms.expires_ms = core->engine->now_ms + order->life_ms;
    begin_anew(core, &terms);
    audit_line(core, call, "pair", "cluster %s: invited", terms.name);
}

static void accept(struct core *core, struct call *call)
{
    const Pb__Partner *terms = call->message->pairing->partner;
    begin_anew(core, terms);
    audit_line(core, call, "pair", "cluster %s: its key is %.16s", terms->name, terms->key);
}

static void part(struct core *core, struct call *call)
{
    const char *name = call->message->pairing->partner->name;
    partner_remove(core, partner_find(core, name));
    audit_line(core, call, "unpair", "cluster %s", name);
}

static void carry_out(struct core *core, struct call *call)
{
    static const struct {
        const char *(*object)(const struct core *, const Pb__Pairing *, struct arena *);
        void (*act)(struct core *, struct call *);
    } steps[] = {
        [PB__PAIRING__ACTION__INVITE] = {objection_to_invitation, invite},
        [PB__PAIRING__ACTION__ACCEPT] = {objection_to_acceptance, accept},
        [PB__PAIRING__ACTION__END] = {objection_to_parting, part},
    };
    const Pb__Pairing *order = call->message->pairing;
    const char *objection = steps[order->action].object(core, order, &call->arena);
    if (objection) {
        call_refuse(core, call, (struct refusal){REFUSED_MALFORMED, .detail = objection});
        return;
    }
    steps[order->action].act(core, call);
    Pb__Reply reply = PB__REPLY__INIT;
    reply.roster = roster_begin(core, &call->arena);
    core_answer(core, call, &reply);
}

void handle_pairing(struct core *core, struct call *call)
{
    const Pb__Pairing *order = call->message->pairing;
    if (!order->partner || (unsigned)order->action > PB__PAIRING__ACTION__END ||
        !host_name_is_valid(order->partner->name))
        call_refuse(
            core, call,
            (struct refusal){REFUSED_MALFORMED, .detail = "That is no name for a cluster."});
    else if (order->action == PB__PAIRING__ACTION__ACCEPT)
        call_lend_to_shell(core, call);
    else
        carry_out(core, call);
}

void core_continue_pairing(struct core *core, struct call *call, const char *own_key)
{
    if (!call_take_back(call))
        return;
    call->message->pairing->partner->own_key = field_text(own_key);
    carry_out(core, call);
}

static bool shows_invitation(const struct core *core, const Pb__Partner *terms, const char *shown)
{
    return !*terms->key && terms->expires_ms > core->engine->now_ms &&
           text_is_hexadecimal(shown, INVITATION_SECRET_DIGITS) &&
           secrets_match(terms->secret, shown);
}

/* A stranger learns nothing of who is paired. */
static const char *objection_to_caller(const struct core *core, const struct partner *partner,
                                       const char *key, const Pb__Knock *knock, struct arena *arena)
{
    const char *own_name = core->engine->policy->cluster_name;
    bool known = partner && !*partner->terms->own_key &&
                 (text_equal(partner->terms->key, key) ||
                  shows_invitation(core, partner->terms, knock->invitation));
    if (!known && *knock->invitation)
        return arena_printf(arena,
                            "the invitation is wrong, has expired, has been used, or is not for a "
                            "cluster called %.64s",
                            knock->host);
    if (!known)
        return arena_printf(arena, "it does not know this key for a cluster called %.64s",
                            knock->host);
    if (!text_equal(knock->cluster, own_name))
        return arena_printf(arena, "it is called %s, not %.64s", own_name, knock->cluster);
    return core->store_trouble ? "it cannot use its store" : NULL;
}

Pb__Rejection *partner_admit(struct core *core, uint64_t link_id, const char *key,
                             const Pb__Knock *knock, struct arena *arena)
{
    struct partner *partner = partner_find(core, knock->host);
    const char *objection = objection_to_caller(core, partner, key, knock, arena);
    if (objection) {
        Pb__Rejection *rejection = MESSAGE_NEW(arena, rejection);
        rejection->why = arena_string(arena, objection);
        return rejection;
    }
    if (!*partner->terms->key) {
        Pb__Partner terms = PB__PARTNER__INIT;
        terms.name = knock->host;
        terms.key = field_text(key);
        partner_settle(core, partner, &terms);
        audit_line(core, NULL, "pair", "cluster %s: its key is %.16s", knock->host, key);
    }
    partner_link_open(core, partner, link_id);
    partner_greet(core, partner);
    return NULL;
}
