#include "engine/views.h"

#include "engine/order/order.h"

static void count_job(struct tally_view *tally, const struct job *job)
{
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        tally->jobs[state] += job->counts[state];
        if (state_in(state, STATES_WAITING))
            tally->slots[state] += job->counts[state] * job->shape->tasks;
    }
    for (const struct run *run = job->runs; run; run = run->job_next) {
        enum job_state shown = run_shown_state(run);
        tally->slots[shown] += run->slots;
        tally->jobs[job->marks[run->position].state]--;
        tally->jobs[shown]++;
    }
    const struct reservation *reservation = job->reservation;
    if (reservation && !reservation->dormant)
        tally->reserved_slots +=
            holdings_of(reservation->holdings.items, reservation->holdings.count, RESOURCE_SLOTS);
}

struct tally_views engine_view_tallies(const struct engine *engine, struct arena *arena)
{
    struct tally_views tallies = {0};
    struct map by_party = {0};
    INTERN_EACH (party, party, engine->order->parties) {
        struct tally_view *tally = ARENA_NEW(arena, struct tally_view);
        *tally = (struct tally_view){&party->charge, charge_subject(engine, &party->charge, arena)};
        map_put(&by_party, (uintptr_t)party, tally);
        ARENA_PUSH(arena, tallies.items, tallies.count, tally);
    }
    VEC_EACH (queue, engine->queues)
        for (const struct job *job = (*queue)->jobs; job; job = job->next)
            count_job(map_get(&by_party, (uintptr_t)job->party), job);
    map_free(&by_party);
    return tallies;
}

static void add_counter(struct arena *arena, struct counter_views *views, struct counter_view view,
                        const struct meter *meter, const struct host *host)
{
    struct use use = meter_read(meter, host);
    view.names[CONSUMER_HOST] = host ? host->name : NULL;
    view.used = use.running + use.suspended;
    view.cap = meter_cap(meter, host, false);
    if (view.used)
        ARENA_PUSH(arena, views->items, views->count, view);
}

static void add_counters(const struct engine *engine, const struct party *party,
                         const struct meter *meter, struct counter_views *views,
                         struct arena *arena)
{
    struct counter_view view = {(size_t)(meter->limit - engine->policy->limits),
                                {[CONSUMER_USER] = party->charge.user,
                                 [CONSUMER_QUEUE] = party->queue->name,
                                 [CONSUMER_PROJECT] = party->charge.project,
                                 [CONSUMER_APPLICATION] = party->charge.application}};
    for (enum consumer kind = 0; kind < CONSUMER_HOST; kind++)
        if (!meter->limit->consumers[kind].each)
            view.names[kind] = NULL;
    if (!meter_is_per_host(meter))
        add_counter(arena, views, view, meter, NULL);
    EACH (slot, meter->uses_by_host.slots, meter->uses_by_host.capacity)
        if (slot->value)
            add_counter(arena, views, view, meter, engine->hosts.items[slot->key]);
}

/* A meter does not know whose it is, but each party that is charged to it does. */
struct counter_views engine_view_counters(const struct engine *engine, struct arena *arena)
{
    struct counter_views views = {0};
    struct map seen = {0};
    INTERN_EACH (party, party, engine->order->parties) {
        EACH (meter, party->lineup->meters.items, party->lineup->meters.count) {
            if ((*meter)->limit->reason == REASON_QUOTA || map_get(&seen, (uintptr_t)*meter))
                continue;
            map_put(&seen, (uintptr_t)*meter, *meter);
            add_counters(engine, party, *meter, &views, arena);
        }
    }
    map_free(&seen);
    return views;
}

double engine_view_entitlement(const struct engine *engine, size_t guarantee, size_t entitlement)
{
    return engine->supply->guarantees[guarantee].used[entitlement];
}

/* Turns that stand by their first job are left out, since the job's own rank follows. */
static void add_turns(const struct engine *engine, const struct turn *turn,
                      struct place_view *place, struct arena *arena)
{
    if (!turn->parent)
        return;
    add_turns(engine, turn->parent, place, arena);
    int64_t key = turn->place.value;
    if (turn->share)
        key = sort_key(-share_priority(engine, turn->share));
    else if (turn->branch)
        key = sort_key(branch_share(turn->branch));
    ARENA_PUSH(arena, place->keys, place->count, key);
}

struct place_view engine_view_turns(const struct engine *engine, const struct job *job,
                                    struct arena *arena)
{
    struct place_view place = {0};
    ARENA_PUSH(arena, place.keys, place.count, -job_queue(job)->level);
    add_turns(engine, job->party->lineup->turn->parent, &place, arena);
    return place;
}

int places_compare(struct place_view first, struct place_view second)
{
    for (size_t i = 0; i < MIN(first.count, second.count); i++)
        if (first.keys[i] != second.keys[i])
            return COMPARE(first.keys[i], second.keys[i]);
    return 0;
}

struct place_view engine_view_place(const struct engine *engine, const struct job *job,
                                    struct arena *arena)
{
    struct place_view place = engine_view_turns(engine, job, arena);
    struct rank rank = job_present_rank(engine, job);
    ARENA_PUSH(arena, place.keys, place.count, rank.value);
    ARENA_PUSH(arena, place.keys, place.count, (int64_t)(rank.id ^ (uint64_t)INT64_MIN));
    return place;
}

const char *engine_view_share_path(const struct job *job)
{
    const struct share_node *node = job->party->lineup->share;
    return node ? node->path : NULL;
}

bool engine_queue_admits_user(const struct engine *engine, const struct queue *queue,
                              const struct subject *user)
{
    return members_hold(&queue->policy->users, user) &&
           (!queue->shares || share_tree_admits(engine->policy, queue->shares->tree, user));
}

enum reason_code engine_view_obstacle(const struct engine *engine, const struct job *job)
{
    return job_obstacle(engine, job);
}
