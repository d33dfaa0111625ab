/* amendments.c - job groups, reservations and members of host groups that commands have made.
 * They are stored, and laid over each policy that the files give. */
#include "controller/core/amend/amend.h"
#include "controller/core/describe.h"

static char *key_of(struct arena *arena, Pb__Amendment__KindCase kind, const char *name)
{
    return arena_printf(arena, "%d %s", kind, name);
}

struct amendment *amendment_find(const struct core *core, Pb__Amendment__KindCase kind,
                                 const char *name)
{
    struct arena arena = {0};
    const char *key = key_of(&arena, kind, name);
    struct amendment *found;
    HASH_FIND_STR(core->amendments, key, found);
    arena_free(&arena);
    return found;
}

static void forget(struct core *core, struct amendment *amendment)
{
    INVARIANT(core->amendments);
    HASH_DELETE(hh, core->amendments, amendment);
    arena_free(&amendment->memory);
    free(amendment);
}

static struct amendment *keep(struct core *core, struct bytes record)
{
    struct arena memory = {0};
    Pb__Amendment *terms = MESSAGE_UNPACK(&memory, amendment, record);
    if (!terms) {
        arena_free(&memory);
        return NULL;
    }
    struct amendment *earlier = amendment_find(core, terms->kind_case, terms->name);
    if (earlier)
        forget(core, earlier);
    struct amendment *amendment = xcalloc(1, sizeof *amendment);
    *amendment = (struct amendment){memory, .terms = terms};
    amendment->key = key_of(&amendment->memory, terms->kind_case, terms->name);
    HASH_ADD_KEYPTR(hh, core->amendments, amendment->key, strlen(amendment->key), amendment);
    return amendment;
}

bool amendment_restore(struct core *core, const struct entity *entity)
{
    return keep(core, entity->record) != NULL;
}

void amendment_put(struct core *core, const Pb__Amendment *terms)
{
    struct arena arena = {0};
    const struct amendment *kept = keep(core, message_pack(&arena, &terms->base));
    INVARIANT(kept);
    round_put_entity(core->round, ENTITY_AMENDMENT, kept->key, &kept->terms->base);
    arena_free(&arena);
}

void amendment_remove(struct core *core, struct amendment *amendment)
{
    round_put_entity(core->round, ENTITY_AMENDMENT, amendment->key, NULL);
    forget(core, amendment);
}

void amendments_free(struct core *core)
{
    while (core->amendments)
        forget(core, core->amendments);
    policy_destroy(core->amended);
}

static void add_members(struct arena *arena, struct members *members, struct strings names,
                        bool excluded)
{
    EACH (name, names.items, names.count)
        ARENA_PUSH(arena, members->items, members->count,
                   (struct member){text_equal(*name, "all") ? MEMBER_ALL : MEMBER_NAME,
                                   arena_string(arena, *name), excluded});
}

static void add_guests(struct arena *arena, const Pb__AdvanceReservation *wire,
                       struct advance_reservation *advance)
{
    const struct strings lists[CREDENTIAL_KINDS] = {
        [CREDENTIAL_GROUP] = {wire->groups, wire->n_groups},
        [CREDENTIAL_PROJECT] = {wire->projects, wire->n_projects},
        [CREDENTIAL_QUEUE] = {wire->queues, wire->n_queues},
        [CREDENTIAL_SERVICE_CLASS] = {wire->service_classes, wire->n_service_classes},
        [CREDENTIAL_USER] = {wire->users, wire->n_users},
    };
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++)
        EACH (name, lists[kind].items, lists[kind].count)
            ARENA_PUSH(arena, advance->guests, advance->guest_count,
                       (struct credential_name){kind, arena_string(arena, *name)});
}

struct advance_reservation amendment_reservation(const Pb__Amendment *terms, struct arena *arena)
{
    const Pb__AdvanceReservation *wire = terms->reservation;
    struct advance_reservation advance = {
        arena_string(arena, terms->name), .slots = wire->slots,   .begin_ms = wire->begin_ms,
        .end_ms = wire->end_ms,           .by_name = !wire->open, .amended = true,
        .outlived = wire->outlived,
    };
    add_members(arena, &advance.hosts, (struct strings){wire->hosts, wire->n_hosts}, false);
    if (wire->open)
        add_guests(arena, wire, &advance);
    else
        add_members(arena, &advance.users, (struct strings){wire->users, wire->n_users}, false);
    MESSAGE_EACH (window, wire, windows)
        ARENA_PUSH(arena, advance.windows.items, advance.windows.count,
                   (struct window){(*window)->period, (*window)->begin, (*window)->end});
    return advance;
}

/* Where the files have since taken its name or the last place, theirs stands. */
static void lay_reservation(struct policy *policy, const Pb__Amendment *terms)
{
    struct arena *arena = &policy->arena;
    if (policy->advance_reservation_count == MAX_ADVANCE_RESERVATIONS ||
        policy_reservation(policy, terms->name))
        return;
    struct advance_reservation advance = amendment_reservation(terms, arena);
    struct limit limit = {arena_printf(arena, "reservation %s", advance.name),
                          REASON_LIMIT,
                          .reservation = advance.name,
                          .resource = RESOURCE_NAME(RESOURCE_SLOTS),
                          .soft = (double)advance.slots,
                          .hard = (double)advance.slots};
    ARENA_PUSH(arena, policy->advance_reservations, policy->advance_reservation_count, advance);
    if (advance.slots)
        ARENA_PUSH(arena, policy->limits, policy->limit_count, limit);
}

static void lay_job_group(struct policy *policy, const Pb__Amendment *terms)
{
    struct arena *arena = &policy->arena;
    double most = (double)terms->job_group->limit;
    if (terms->job_group->limited)
        ARENA_PUSH(arena, policy->limits, policy->limit_count,
                   (struct limit){arena_printf(arena, "job group %s", terms->name),
                                  REASON_GROUP_LIMIT, .job_group = arena_string(arena, terms->name),
                                  .measure = MEASURE_JOBS, .soft = most, .hard = most});
}

static void lay_host_group(struct policy *policy, const Pb__Amendment *terms)
{
    const Pb__HostGroupChange *change = terms->host_group;
    struct member_group *group =
        (struct member_group *)groups_find(&policy->host_groups, terms->name);
    if (!group)
        return;
    struct members members = {0};
    EACH (member, group->members.items, group->members.count)
        ARENA_PUSH(&policy->arena, members.items, members.count, *member);
    add_members(&policy->arena, &members, (struct strings){change->added, change->n_added}, false);
    add_members(&policy->arena, &members, (struct strings){change->removed, change->n_removed},
                true);
    group->members = members;
}

/* It shares all that no amendment touches with the stated policy. */
static struct policy *amend(struct core *core)
{
    struct policy *policy = policy_derive(core->stated);
    core->site = site_gather(core, &policy->arena);
    site_lay(policy, &core->site);
    for (const struct amendment *each = core->amendments; each; each = each->hh.next) {
        if (each->terms->kind_case == PB__AMENDMENT__KIND_RESERVATION)
            lay_reservation(policy, each->terms);
        else if (each->terms->kind_case == PB__AMENDMENT__KIND_JOB_GROUP)
            lay_job_group(policy, each->terms);
        else if (each->terms->kind_case == PB__AMENDMENT__KIND_HOST_GROUP)
            lay_host_group(policy, each->terms);
    }
    return policy;
}

void amendments_apply(struct core *core)
{
    struct policy *earlier = core->amended;
    core->site = (struct pbs_site){0};
    core->amended = core->amendments || core->stated->torque ? amend(core) : NULL;
    engine_configure(core->engine, core->amended ? core->amended : core->stated);
    policy_destroy(earlier);
}

static struct strings names_of(struct members members, struct arena *arena)
{
    struct strings names = {0};
    EACH (member, members.items, members.count)
        strings_add(
            arena, &names,
            arena_printf(arena, "%s%s", member->excluded ? "~" : "", text_or(member->name, "all")));
    return names;
}

static Pb__Amendment *view_reservation(const struct core *core,
                                       const struct advance_reservation *advance,
                                       struct arena *arena)
{
    const struct amendment *made =
        advance->amended ? amendment_find(core, PB__AMENDMENT__KIND_RESERVATION, advance->name)
                         : NULL;
    Pb__Amendment *view = MESSAGE_NEW(arena, amendment);
    Pb__AdvanceReservation *wire = MESSAGE_NEW(arena, advance_reservation);
    struct strings hosts = names_of(advance->hosts, arena);
    struct strings users = names_of(advance->users, arena);
    if (!users.count && advance->queues.count)
        strings_add(arena, &users, "all");
    view->name = field_text(advance->name);
    view->owner_name = field_text(made ? made->terms->owner_name : NULL);
    view->kind_case = PB__AMENDMENT__KIND_RESERVATION;
    view->reservation = wire;
    wire->hosts = hosts.items;
    wire->n_hosts = hosts.count;
    wire->users = users.items;
    wire->n_users = users.count;
    wire->slots = advance->slots;
    wire->begin_ms = advance->begin_ms;
    wire->end_ms = advance->end_ms;
    wire->outlived = advance->outlived;
    wire->configured = !made;
    wire->description = field_text(made ? made->terms->reservation->description : NULL);
    wire->windows = windows_to_wire(arena, advance->windows, &wire->n_windows);
    VEC_EACH (queue, core->engine->queues)
        for (const struct run *run = (*queue)->runs; run; run = run->queue_next)
            wire->used_slots +=
                run->party->advance && run->party->advance->advance == advance ? run->slots : 0;
    return view;
}

void handle_show_amendments(struct core *core, struct call *call)
{
    const struct policy *policy = core->engine->policy;
    Pb__Reply reply = PB__REPLY__INIT;
    for (const struct amendment *each = core->amendments; each; each = each->hh.next)
        if (each->terms->kind_case != PB__AMENDMENT__KIND_RESERVATION &&
            each->terms->kind_case != PB__AMENDMENT__KIND_PBS_OBJECT)
            MESSAGE_PUSH(&call->arena, &reply, amendments, each->terms);
    EACH (advance, policy->advance_reservations, policy->advance_reservation_count)
        if (advance->end_ms > core->engine->now_ms)
            MESSAGE_PUSH(&call->arena, &reply, amendments,
                         view_reservation(core, advance, &call->arena));
    core_answer(core, call, &reply);
}
