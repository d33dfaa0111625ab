/* tend.c - what administrators do to hosts besides closing them, and the list of hosts. */
#include "base/units.h"
#include "controller/core/watch/watch.h"

#include <utlist.h>

struct tending {
    struct core *core;
    struct arena *arena;
    const Pb__Tend *order;
    Pb__Reply reply;
    struct strings changes;
};

/* Each returns what it changed, or NULL. */

static const char *drain(struct tending *tending, struct node *node)
{
    struct engine *engine = tending->core->engine;
    int64_t by_ms = MAX(tending->order->by_ms, engine->now_ms);
    engine_drain_host(engine, node->host, by_ms);
    return arena_printf(tending->arena, "to be empty in %ld s",
                        (by_ms - engine->now_ms + SECOND_MS / 2) / SECOND_MS);
}

static const char *undrain(struct tending *tending, struct node *node)
{
    if (!node->host->drain_ms)
        return NULL;
    engine_drain_host(tending->core->engine, node->host, 0);
    return "no longer draining";
}

static const char *abandon(struct tending *tending, struct node *node)
{
    size_t held = runs_on_host(node->host, tending->arena).count;
    if (!node->lost_ms || (node->loss == LOSS_SETTLED && !held))
        return NULL;
    size_t given_up = outage_give_up(tending->core, node);
    const char *change = arena_printf(tending->arena, "jobs given up: %zu", given_up);
    if (held == given_up)
        return change;
    return arena_printf(tending->arena, "%s; not rerunnable, and kept until bkill -r: %zu", change,
                        held - given_up);
}

static const char *renew(struct tending *tending, struct node *node)
{
    Pb__Enrolment enrolment = *node->enrolment;
    if (!*enrolment.key)
        return NULL;
    enrolment.renewing = true;
    node_enrol(tending->core, node, &enrolment);
    if (node->link)
        link_welcome(tending->core, node->link);
    return "asked to make a new key";
}

/* They are not withdrawn, since other hosts may be about to join by them. */
static const char *warn_of_invitations(struct tending *tending, const struct node *node,
                                       const char *change)
{
    VEC_EACH (invitation, tending->core->invitations) {
        const Pb__Invitation *terms = (*invitation)->terms;
        if (terms->expires_ms > tending->core->engine->now_ms &&
            member_name_is_pattern(terms->hosts) &&
            subject_matches(&(struct subject){node->host->name}, terms->hosts))
            change = arena_printf(tending->arena,
                                  "%s; revoke %s too, or that invitation admits it by another name",
                                  change, terms->id);
    }
    return change;
}

static const char *revoke_key(struct tending *tending, struct node *node)
{
    if (!*node->enrolment->key)
        return NULL;
    const char *change = arena_printf(tending->arena, "key %.16s revoked", node->enrolment->key);
    Pb__Enrolment enrolment = PB__ENROLMENT__INIT;
    enrolment.revoked_ms = tending->core->engine->now_ms;
    enrolment.boot_id = node->enrolment->boot_id;
    enrolment.provider = node->enrolment->provider;
    node_enrol(tending->core, node, &enrolment);
    tokens_revoke_of_host(tending->core, node->host->name);
    return warn_of_invitations(tending, node, change);
}

static const struct {
    const char *name;
    const char *(*act)(struct tending *tending, struct node *node);
} actions[] = {
    [PB__TEND__ACTION__SHOW] = {NULL},
    [PB__TEND__ACTION__DRAIN] = {"drain", drain},
    [PB__TEND__ACTION__UNDRAIN] = {"drain", undrain},
    [PB__TEND__ACTION__ABANDON] = {"abandon", abandon},
    [PB__TEND__ACTION__RENEW] = {"renew", renew},
    [PB__TEND__ACTION__REVOKE] = {"revoke", revoke_key},
};

static void note_change(struct tending *tending, const char *name, const char *change)
{
    char *line = arena_printf(tending->arena, "%s: %s", name, change);
    strings_add(tending->arena, &tending->changes, line);
    reply_add_result(tending->arena, &tending->reply, (struct refusal){0})->name = line;
}

static void show(struct tending *tending, const struct node *node)
{
    const struct host *host = node->host;
    Pb__NodeView *view = MESSAGE_NEW(tending->arena, node_view);
    view->name = host->name;
    view->enrolment = arena_copy(tending->arena, node->enrolment, sizeof *node->enrolment);
    view->enrolment->boot_id = field_text(NULL);
    view->connected = host->connected;
    view->lost_ms = node->lost_ms;
    view->awaits_administrator = node->lost_ms && node->loss == LOSS_AWAITS_ADMINISTRATOR;
    view->closed = host->closed.set || host->ailment;
    view->comment = field_text(text_or(host->ailment, host->closed.comment));
    view->drain_ms = host->drain_ms;
    view->jobs = runs_on_host(host, tending->arena).count + node->strays.count;
    MESSAGE_PUSH(tending->arena, tending->reply.roster, nodes, view);
}

static void show_invitations(struct tending *tending)
{
    VEC_EACH (invitation, tending->core->invitations) {
        Pb__Invitation *view = arena_copy(tending->arena, (*invitation)->terms, sizeof *view);
        view->secret = field_text(NULL);
        if (view->expires_ms > tending->core->engine->now_ms)
            MESSAGE_PUSH(tending->arena, tending->reply.roster, invitations, view);
    }
}

/* Returns whether it means any host. */
static bool select_hosts(const struct engine *engine, const char *name, struct bits *selected)
{
    const struct host *exact = engine_find_host(engine, name);
    bool any = exact != NULL;
    if (exact)
        bits_put(selected, exact->index, true);
    EACH (host, engine->hosts.items, exact ? 0 : engine->hosts.count) {
        if ((*host)->gone ||
            (!text_equal(name, "all") && !subject_matches(&(*host)->subject, name)))
            continue;
        bits_put(selected, (*host)->index, true);
        any = true;
    }
    return any;
}

static struct invitation *invitation_meant(const struct tending *tending, const char *name)
{
    bool revokes = tending->order->action == PB__TEND__ACTION__REVOKE;
    return revokes ? invitation_find(tending->core, name) : NULL;
}

/* Nothing is done unless every name means something. */
static struct refusal select_all(const struct tending *tending, struct bits *selected)
{
    const Pb__Tend *order = tending->order;
    if ((unsigned)order->action >= ARRAY_LEN(actions) || order->by_ms > AMOUNT_MAX)
        return (struct refusal){REFUSED_MALFORMED};
    if (!order->n_names)
        select_hosts(tending->core->engine, "all", selected);
    MESSAGE_EACH (name, order, names)
        if (!invitation_meant(tending, *name) &&
            !select_hosts(tending->core->engine, *name, selected))
            return (struct refusal){REFUSED_NO_HOST, *name};
    return (struct refusal){REFUSED_NOTHING};
}

static void tend(struct tending *tending, const struct bits *selected)
{
    __auto_type act = actions[tending->order->action].act;
    MESSAGE_EACH (name, tending->order, names) {
        struct invitation *invitation = invitation_meant(tending, *name);
        if (!invitation)
            continue;
        invitation_withdraw(tending->core, invitation);
        note_change(tending, *name, "invitation withdrawn");
    }
    VEC_EACH (host, tending->core->engine->hosts) {
        if (!bits_has(selected, (*host)->index))
            continue;
        struct node *node = node_of(tending->core, *host);
        const char *change = act ? act(tending, node) : NULL;
        if (change)
            note_change(tending, (*host)->name, change);
        if (!act)
            show(tending, node);
    }
}

/* Only after the answer, since the caller may be on one of those hosts. */
static void sever_revoked(struct core *core)
{
    struct link *link;
    struct link *following;
    DL_FOREACH_SAFE (core->links, link, following)
        if (link->knocked_as && !*link->knocked_as->enrolment->key)
            link_sever(core, link);
}

Pb__Roster *roster_begin(const struct core *core, struct arena *arena)
{
    Pb__Roster *roster = MESSAGE_NEW(arena, roster);
    roster->controllers = core->front.controllers.items;
    roster->n_controllers = core->front.controllers.count;
    roster->active = field_text(core->front.address);
    roster->cluster_key = field_text(core->front.cluster_key);
    return roster;
}

static void answer(struct core *core, struct call *call, const Pb__Tend *order)
{
    struct tending tending = {core, &call->arena, order, PB__REPLY__INIT};
    struct bits selected = {0};
    struct refusal refusal = select_all(&tending, &selected);
    tending.reply.refusal = refusal_to_wire(&call->arena, refusal);
    tending.reply.roster = roster_begin(core, &call->arena);
    if (!refusal.code)
        tend(&tending, &selected);
    if (tending.changes.count)
        core_audit(core, call, actions[tending.order->action].name, tending.changes);
    if (tending.order->action == PB__TEND__ACTION__SHOW &&
        caller_is_administrator(core, call, &call->arena))
        show_invitations(&tending);
    bits_free(&selected);
    bool revokes = tending.order->action == PB__TEND__ACTION__REVOKE;
    core_answer(core, call, &tending.reply);
    if (revokes)
        sever_revoked(core);
}

void handle_tend(struct core *core, struct call *call)
{
    answer(core, call, call->message->tend);
}

void handle_show_hosts(struct core *core, struct call *call)
{
    call->message->show_hosts->action = PB__TEND__ACTION__SHOW;
    answer(core, call, call->message->show_hosts);
}
