/* parties.c - what follows from a queue and a charge, worked out once for all their jobs. */
#include "engine/order/order.h"

struct subject charge_subject(const struct engine *engine, const struct charge *charge,
                              struct arena *arena)
{
    return subject_create(arena, text_or(charge->user, ""), charge->system_groups,
                          &engine->policy->user_groups);
}

static void bind_accounts(struct engine *engine, struct party *party)
{
    party->flags = 0;
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        const char *name = charge_credential(&party->charge, party->queue, kind);
        struct account *account =
            engine->order->has_accounts && *name ? account_for(engine, kind, name) : NULL;
        party->accounts[kind] = account;
        party->flags |= account ? account->terms.flags & ~(unsigned)FLAG_STATED : 0;
    }
}

void party_bind(struct engine *engine, struct party *party)
{
    const struct policy *policy = engine->policy;
    const struct charge *charge = &party->charge;
    struct arena passing = {0};
    struct subject user = charge_subject(engine, charge, &passing);
    party->lineup = lineup_take(engine, party->queue, charge, &user);
    party->admissions = calendar_admissions(engine, &user, party->queue, charge);
    const struct advance_reservation *advance = policy_reservation(policy, charge->reservation);
    party->advance =
        advance ? &engine->supply->advances[advance - policy->advance_reservations] : NULL;
    party->admissions |= advance ? party->advance->admission : 0;
    party->may_forward = members_hold(&party->queue->policy->sending.users, &user);
    arena_free(&passing);

    const struct service_class *named = policy_service_class(policy, charge->service_class);
    party->service_class = named ? &engine->supply->classes[named - policy->service_classes] : NULL;
    party->profile = policy_application(policy, charge->application);
    party->past_runs = party->queue->policy->order == ORDER_ADAPTIVELY
                           ? ledger_of(engine, "runs", charge->user)
                           : NULL;
    bind_accounts(engine, party);
}

void party_unbind(struct engine *engine, struct party *party)
{
    lineup_drop(engine, party->lineup);
}

static struct charge copy_charge(struct arena *arena, const struct charge *charge)
{
    struct charge copy = {
        .user = arena_string(arena, text_or(charge->user, "")),
        .user_group = arena_string(arena, text_or(charge->user_group, "")),
        .project = arena_string(arena, text_or(charge->project, "")),
        .application = arena_string(arena, text_or(charge->application, "")),
        .service_class = arena_string(arena, text_or(charge->service_class, "")),
        .job_group = arena_string(arena, text_or(charge->job_group, "")),
        .reservation = arena_string(arena, text_or(charge->reservation, "")),
        .tier = charge->tier,
        .seniority = charge->seniority,
        .guest = charge->guest,
        .interactive = charge->interactive,
    };
    EACH (group, charge->system_groups.items, charge->system_groups.count)
        strings_add(arena, &copy.system_groups, arena_string(arena, *group));
    return copy;
}

static struct bytes party_key(struct engine *engine, const struct queue *queue,
                              const struct charge *charge)
{
    const char *const names[] = {charge->user,        charge->user_group,    charge->project,
                                 charge->application, charge->service_class, charge->job_group,
                                 charge->reservation};
    struct buffer *key = order_key(engine);
    key_add_address(key, queue);
    buffer_putc(key, (char)(charge->guest | charge->interactive << 1));
    EACH (name, names, ARRAY_LEN(names))
        key_add_text(key, *name);
    EACH (group, charge->system_groups.items, charge->system_groups.count)
        key_add_text(key, *group);
    if (charge->tier || charge->seniority) {
        buffer_append(key, &charge->tier, sizeof charge->tier);
        buffer_append(key, &charge->seniority, sizeof charge->seniority);
    }
    return key_bytes(key);
}

struct party *party_find(struct engine *engine, const struct queue *queue,
                         const struct charge *charge)
{
    return intern_find(&engine->order->parties, party_key(engine, queue, charge));
}

struct party *party_take(struct engine *engine, struct queue *queue, const struct charge *charge)
{
    struct party *party =
        intern_take(&engine->order->parties, party_key(engine, queue, charge), sizeof *party);
    if (party->queue)
        return party;
    party->queue = queue;
    party->charge = copy_charge(&party->memory, charge);
    party_bind(engine, party);
    return party;
}

void party_drop(struct engine *engine, struct party *party)
{
    if (!intern_drop(&engine->order->parties, &party->interned))
        return;
    party_unbind(engine, party);
    arena_free(&party->memory);
    free(party);
}
