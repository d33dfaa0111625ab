/* consumers.c - users, groups, applications and service classes, with their limits and use. */
#include "controller/core/describe.h"
#include "engine/views.h"

static Pb__Members *members_to_wire(struct arena *arena, struct members members)
{
    Pb__Members *wire = MESSAGE_NEW(arena, members);
    EACH (member, members.items, members.count) {
        Pb__Member *item = MESSAGE_NEW(arena, member);
        item->kind = member->kind;
        item->name = field_text(member->name);
        item->excluded = member->excluded;
        item->preference = member->preference;
        MESSAGE_PUSH(arena, wire, items, item);
    }
    return wire;
}

static void add_tallies(struct arena *arena, const struct engine *engine, Pb__Cluster *cluster)
{
    struct tally_views tallies = engine_view_tallies(engine, arena);
    EACH (each, tallies.items, tallies.count) {
        struct tally_view *tally = *each;
        Pb__TallyView *wire = MESSAGE_NEW(arena, tally_view);
        wire->user = field_text(tally->user.name);
        wire->groups = tally->user.groups.items;
        wire->n_groups = tally->user.groups.count;
        wire->application = field_text(tally->charge->application);
        wire->service_class = field_text(tally->charge->service_class);
        wire->slots = tally->slots;
        wire->jobs = tally->jobs;
        wire->n_slots = wire->n_jobs = JOB_STATES;
        wire->reserved_slots = tally->reserved_slots;
        MESSAGE_PUSH(arena, cluster, tallies, wire);
    }
}

static Pb__GroupView *view_group(struct arena *arena, const struct member_group *group)
{
    Pb__GroupView *view = MESSAGE_NEW(arena, group_view);
    view->name = field_text(group->name);
    view->members = members_to_wire(arena, group->members);
    return view;
}

static void add_shares(struct arena *arena, struct shares shares, Pb__GroupView *view)
{
    static const char *const words[] = {[SHARE_EACH_OTHER] = "default", [SHARE_OTHERS] = "others"};
    EACH (share, shares.items, shares.count) {
        Pb__Setting *item = MESSAGE_NEW(arena, setting);
        item->key = arena_printf(arena, "%s%s", text_or(words[share->kind], share->name),
                                 share->kind == SHARE_EACH_MEMBER ? "@" : "");
        item->value = arena_printf(arena, "%ld", share->shares);
        MESSAGE_PUSH(arena, view, shares, item);
    }
}

static void add_groups(struct arena *arena, const struct engine *engine, Pb__Cluster *cluster)
{
    const struct policy *policy = engine->policy;
    EACH (group, policy->user_groups.items, policy->user_groups.count) {
        Pb__GroupView *view = view_group(arena, group);
        const struct group_shares *inner = policy_group_shares(policy, group->name);
        if (inner)
            add_shares(arena, inner->shares, view);
        MESSAGE_PUSH(arena, cluster, user_groups, view);
    }
    EACH (group, policy->host_groups.items, policy->host_groups.count) {
        Pb__GroupView *view = view_group(arena, group);
        VEC_EACH (host, engine->hosts)
            if (!(*host)->gone && strings_contain((*host)->subject.groups, group->name))
                MESSAGE_PUSH(arena, view, hosts, (*host)->name);
        EACH (domain, policy->domains.items, policy->domains.count)
            if (text_equal(domain->name, group->name))
                view->level = policy->domains.levels.items[domain->level];
        MESSAGE_PUSH(arena, cluster, host_groups, view);
    }
}

static Pb__LimitView *view_limit(struct arena *arena, const struct policy *policy,
                                 const struct limit *limit)
{
    Pb__LimitView *view = MESSAGE_NEW(arena, limit_view);
    size_t resource = policy_resource(policy, text_or(limit->resource, ""));
    view->name = field_text(limit->name);
    EACH (consumers, limit->consumers, CONSUMERS) {
        MESSAGE_PUSH(arena, view, consumers, members_to_wire(arena, consumers->members));
        MESSAGE_PUSH(arena, view, each, consumers->each);
    }
    view->measure = limit->measure;
    view->resource = field_text(limit->resource);
    view->in_bytes = resource != NO_RESOURCE && policy->resources[resource].in_bytes;
    view->scale = limit->scale;
    view->hard = limit->hard;
    return view;
}

/* Those of job groups, reservations and credentials are shown with them. */
static void add_limits(struct arena *arena, const struct engine *engine, Pb__Cluster *cluster)
{
    const struct policy *policy = engine->policy;
    Pb__LimitView **views = arena_alloc(arena, policy->limit_count, sizeof(Pb__LimitView *));
    for (size_t i = 0; i < policy->limit_count; i++) {
        views[i] = view_limit(arena, policy, &policy->limits[i]);
        if (!policy->limits[i].job_group && !policy->limits[i].reservation &&
            !policy->limits[i].scope_count)
            MESSAGE_PUSH(arena, cluster, limits, views[i]);
    }
    struct counter_views counters = engine_view_counters(engine, arena);
    EACH (counter, counters.items, counters.count) {
        Pb__CounterView *view = MESSAGE_NEW(arena, counter_view);
        EACH (name, counter->names, CONSUMERS)
            MESSAGE_PUSH(arena, view, names, field_text(*name));
        view->used = counter->used;
        view->cap = counter->cap;
        INVARIANT(counter->limit < policy->limit_count);
        MESSAGE_PUSH(arena, views[counter->limit], counters, view);
    }
}

static void add_entitlements(struct arena *arena, const struct engine *engine, size_t which,
                             Pb__ClassView *owner)
{
    const struct guarantee *guarantee = &engine->policy->guarantees[which];
    for (size_t i = 0; i < guarantee->entitlement_count; i++) {
        const struct entitlement *entitlement = &guarantee->entitlements[i];
        if (!text_equal(entitlement->service_class, owner->name))
            continue;
        Pb__EntitlementView *view = MESSAGE_NEW(arena, entitlement_view);
        view->guarantee = field_text(guarantee->name);
        EACH (amount, guarantee->package, guarantee->package_count)
            MESSAGE_PUSH(arena, view, resources, field_text(amount->name));
        view->units = entitlement->units;
        view->is_percent = entitlement->is_percent;
        view->used = engine_view_entitlement(engine, which, i);
        MESSAGE_PUSH(arena, owner, entitlements, view);
    }
}

static Pb__ClassView *view_class(struct arena *arena, const struct engine *engine,
                                 const struct service_class *class)
{
    const struct members access[] = {[CONSUMER_USER] = class->users,
                                     [CONSUMER_QUEUE] = class->queues,
                                     [CONSUMER_PROJECT] = class->projects,
                                     [CONSUMER_APPLICATION] = class->applications};
    Pb__ClassView *view = MESSAGE_NEW(arena, class_view);
    view->name = field_text(class->name);
    view->attaches = class->attaches;
    EACH (members, access, ARRAY_LEN(access))
        MESSAGE_PUSH(arena, view, access, members_to_wire(arena, *members));
    for (size_t i = 0; i < engine->policy->guarantee_count; i++)
        add_entitlements(arena, engine, i, view);
    return view;
}

static void add_profiles(struct arena *arena, const struct engine *engine, Pb__Cluster *cluster)
{
    const struct policy *policy = engine->policy;
    EACH (profile, policy->applications, policy->application_count) {
        Pb__ApplicationView *view = MESSAGE_NEW(arena, application_view);
        view->name = field_text(profile->name);
        view->description = field_text(profile->description);
        view->settings = settings_to_wire(arena, profile->settings, &view->n_settings);
        MESSAGE_PUSH(arena, cluster, applications, view);
    }
    EACH (class, policy->service_classes, policy->service_class_count)
        MESSAGE_PUSH(arena, cluster, classes, view_class(arena, engine, class));
}

void describe_consumers(struct arena *arena, const struct engine *engine,
                        const Pb__Describe *wanted, Pb__Cluster *cluster)
{
    if (wanted->tallies)
        add_tallies(arena, engine, cluster);
    if (wanted->groups)
        add_groups(arena, engine, cluster);
    if (wanted->limits)
        add_limits(arena, engine, cluster);
    if (wanted->profiles)
        add_profiles(arena, engine, cluster);
}

static bool admits_user(const struct engine *engine, const struct queue *queue,
                        const Pb__Identity *identity)
{
    struct arena arena = {0};
    struct subject user = subject_create(&arena, identity->user,
                                         (struct strings){identity->groups, identity->n_groups},
                                         &engine->policy->user_groups);
    bool admits = engine_queue_admits_user(engine, queue, &user);
    arena_free(&arena);
    return admits;
}

static bool admits_hosts(const struct engine *engine, const struct queue *queue, const char *name)
{
    VEC_EACH (host, engine->hosts)
        if (!(*host)->gone &&
            (text_equal(name, "all") || subject_matches(&(*host)->subject, name)) &&
            queue->host_preference.items[(*host)->index] == NOT_A_MEMBER)
            return false;
    return true;
}

bool queue_is_wanted(const struct engine *engine, const struct queue *queue,
                     const Pb__Describe *wanted)
{
    return (!wanted->for_user || admits_user(engine, queue, wanted->for_user)) &&
           (!*wanted->for_host || admits_hosts(engine, queue, wanted->for_host));
}

struct strings hosts_spelled_out(struct arena *arena, const struct engine *engine,
                                 const struct members *members)
{
    struct strings names = {0};
    bool plain = true;
    EACH (member, members->items, members->count)
        plain &= !member->excluded && !member_name_is_pattern(text_or(member->name, ""));
    EACH (host, engine->hosts.items, plain ? 0 : engine->hosts.count) {
        int preference = members_preference(members, &(*host)->subject);
        if (preference != NOT_A_MEMBER && !(*host)->gone && !(*host)->loan)
            strings_add(arena, &names,
                        preference ? arena_printf(arena, "%s+%d", (*host)->name, preference)
                                   : (*host)->name);
    }
    return names;
}
