/* offers.c - a partner's job becomes one of ours, under a local account and this cluster's policy.
 */
#include "base/units.h"
#include "controller/core/partners/partners.h"
#include "lsf/commands/session.h"

/* An account that has been removed or changed is noticed within this time. */
#define ACCOUNT_LIFE_MS (10 * SECOND_MS)

enum {
    USER_NAME_MAX_BYTES = 256
};

struct guest_account {
    char *name;
    int64_t until_ms;       /* 0 while it is being looked up. */
    struct buffer identity; /* Packed. Empty if there is no such account. */
    UT_hash_handle hh;
};

static void forget_account(struct core *core, struct guest_account *account)
{
    HASH_DELETE(hh, core->partners.accounts, account);
    buffer_free(&account->identity);
    free(account->name);
    free(account);
}

void guest_accounts_free(struct core *core)
{
    while (core->partners.accounts)
        forget_account(core, core->partners.accounts);
    VEC_FREE(core->partners.wanted_accounts);
}

/* They lie in the order in which they were asked for. */
static void forget_old_accounts(struct core *core)
{
    struct guest_account *oldest;
    while ((oldest = core->partners.accounts) && oldest->until_ms &&
           oldest->until_ms <= core->engine->now_ms)
        forget_account(core, oldest);
}

/* NULL until the shell has looked it up. */
static const struct guest_account *account_named(struct core *core, const char *name)
{
    struct guest_account *account;
    forget_old_accounts(core);
    HASH_FIND_STR(core->partners.accounts, name, account);
    if (account)
        return account->until_ms ? account : NULL;
    account = xcalloc(1, sizeof *account);
    account->name = xstrdup(name);
    HASH_ADD_KEYPTR(hh, core->partners.accounts, account->name, strlen(name), account);
    VEC_PUSH(core->partners.wanted_accounts, account->name);
    return NULL;
}

void core_take_account(struct core *core, const char *name, struct bytes identity)
{
    struct guest_account *account;
    HASH_FIND_STR(core->partners.accounts, name, account);
    if (!account || account->until_ms)
        return;
    account->until_ms = core->engine->now_ms + ACCOUNT_LIFE_MS;
    if (identity.size)
        buffer_append(&account->identity, identity.data, identity.size);
    VEC_EACH (partner, core->partners.all)
        partner_resume(core, *partner);
}

static const char *mapped_name(const struct policy *policy, const char *cluster, const char *user)
{
    EACH (mapping, policy->user_mappings, policy->user_mapping_count)
        if (text_equal(mapping->cluster, cluster) && text_equal(mapping->remote, user))
            return mapping->local;
    return NULL;
}

static bool administers_anything(const struct core *core, const Pb__Identity *account,
                                 struct arena *arena)
{
    struct subject user = identity_subject(core, account, arena);
    const struct policy *policy = core->engine->policy;
    EACH (queue, policy->queues, policy->queue_count)
        if (queue->administrators.count && members_hold(&queue->administrators, &user))
            return true;
    return identity_is_operator(core, account, arena);
}

/* A job in an administrator's name would give the partner those rights. */
static const char *objection_to_owner(const struct core *core, const Pb__Identity *owner,
                                      bool is_mapped, struct arena *arena)
{
    if (!owner->uid || !owner->gid ||
        strings_contain((struct strings){owner->groups, owner->n_groups}, "root"))
        return "a forwarded job never runs as root, or in root's group; UserMap in lsb.users can "
               "name another account";
    if (core->owner)
        return owner->uid == core->owner ? NULL : "that cluster runs only its owner's jobs";
    if (!is_mapped && administers_anything(core, owner, arena))
        return arena_printf(
            arena, "%s administers that cluster, so UserMap in lsb.users must say so", owner->user);
    return NULL;
}

/* Leaves out what means something only at home, or has been waited for there. */
static void make_portable(Pb__JobSpec *spec, const Pb__JobRecord *record, char **queue)
{
    spec->queues = queue;
    spec->n_queues = 1;
    spec->dependency = NULL;
    spec->dies_orphaned = false;
    spec->awaited_links = 0;
    spec->leader = 0;
    spec->held = false;
    spec->begin_ms = 0;
    spec->running_limit = 0;
    spec->priority = 0;
    spec->console = PB__JOB_SPEC__CONSOLE__BATCH;
    spec->service_class = spec->user_group = spec->job_group = spec->reservation = field_text(NULL);
    spec->rerun = record->rerunnable ? ANSWER_YES : spec->rerun;
    if (spec->pbs) {
        spec->pbs->n_route = 0;
        spec->pbs->depend = field_text(NULL);
    }
}

/* An element comes as an array of one, so that it has its index. */
static bool single_out(Pb__JobSpec *spec, uint32_t position, Pb__Homeland *origin,
                       struct arena *arena)
{
    struct indices all;
    if (!indices_from_wire(arena, spec->indices, spec->n_indices, &all) ||
        position >= indices_count(&all))
        return false;
    if (!all.range_count)
        return true;
    struct index_range one = {indices_at(&all, position), indices_at(&all, position), 1};
    origin->index_step = indices_range_at(&all, position)->step;
    origin->last_index = all.ranges[all.range_count - 1].last;
    spec->indices = indices_to_wire(arena, &(struct indices){&one, 1}, &spec->n_indices);
    return true;
}

static struct refusal admit(struct core *core, struct partner *partner, const Pb__Launch *offer,
                            struct call *call, job_id *id)
{
    const Pb__JobRecord *record = offer->job;
    struct arena *arena = &call->arena;
    struct request request;
    Pb__Homeland origin = PB__HOMELAND__INIT;
    origin.cluster = partner->terms->name;
    origin.job = record->id;
    origin.user = record->owner->user;
    if (!request_from_wire(arena, record->spec->request, &request) ||
        !single_out(record->spec, offer->position, &origin, arena))
        return (struct refusal){REFUSED_MALFORMED};
    struct refusal refusal =
        berths_check(core, partner, offer->queue, request_min_tasks(&request), arena);
    if (refusal.code)
        return refusal;
    make_portable(record->spec, record, (char **)&offer->queue);
    call->host_name = text_flatten(
        arena_printf(arena, "%.*s@%s", USER_NAME_MAX_BYTES, record->submit_host, origin.cluster));
    return submit_guest(core, call, offer, &origin, id);
}

static const char *refusal_in_full(struct arena *arena, struct refusal refusal)
{
    const char *text = refusal_text(arena, refusal_to_wire(arena, refusal));
    return refusal.detail ? arena_printf(arena, "%s. %s", text, refusal.detail) : text;
}

/* Returns why not, or NULL. */
static const char *take_as(struct core *core, struct partner *partner, const Pb__Launch *offer,
                           struct call *call, bool is_mapped)
{
    const char *objection = objection_to_owner(core, call->caller, is_mapped, &call->arena);
    if (objection)
        return objection;
    job_id id = 0;
    struct refusal refusal = admit(core, partner, offer, call, &id);
    if (refusal.code)
        return refusal_in_full(&call->arena, refusal);
    visit_obey(core, visit_begin(core, partner, offer->order->attempt, id), offer->order);
    return NULL;
}

static bool is_well_formed(const Pb__Launch *offer)
{
    const Pb__JobRecord *record = offer->job;
    return record && record->spec && record->owner &&
           strlen(record->owner->user) <= USER_NAME_MAX_BYTES;
}

/* It needs no record: a greeting that does not name the attempt says the same. */
static void refuse(struct core *core, const struct partner *partner, const Pb__Launch *offer,
                   const char *why)
{
    Pb__Report report = report_of(offer->order->attempt, 0, NULL, why);
    report_send(core, partner, &report);
}

bool offer_take(struct core *core, struct partner *partner, const Pb__Launch *offer)
{
    if (map_get(&partner->visits, offer->order->attempt))
        return true;
    if (!is_well_formed(offer)) {
        refuse(core, partner, offer, "its description is malformed");
        return true;
    }
    const char *user = offer->job->owner->user;
    const char *mapped = mapped_name(core->engine->policy, partner->terms->name, user);
    const struct guest_account *account = account_named(core, text_or(mapped, user));
    if (!account)
        return false;
    struct call call = {partner->link};
    struct bytes identity = {account->identity.data, account->identity.size};
    call.caller = identity.size ? MESSAGE_UNPACK(&call.arena, identity, identity) : NULL;
    const char *objection =
        call.caller ? take_as(core, partner, offer, &call, mapped)
                    : arena_printf(&call.arena, "there is no account %s there", account->name);
    if (objection)
        refuse(core, partner, offer, objection);
    arena_free(&call.arena);
    return true;
}
