/* calendar.c - what follows from the time of day: windows, and advance reservations. */
#include "engine/supply/supply.h"

int64_t reservation_next(const struct engine *engine, const struct reservation *reservation,
                         bool stands, int64_t time_ms)
{
    const struct advance_reservation *advance = reservation->advance;
    if (time_ms >= reservation->end_ms)
        return stands ? NEVER_MS : time_ms;
    if (!stands && time_ms < reservation->start_ms)
        return time_ms;
    int64_t from_ms = MAX(time_ms, reservation->start_ms);
    if (advance)
        from_ms = windows_next(advance->windows, stands, from_ms, engine->utc_offset_ms);
    else if (!stands)
        from_ms = NEVER_MS;
    if (from_ms < reservation->end_ms)
        return from_ms;
    return stands ? NEVER_MS : reservation->end_ms;
}

bool reservation_leaves_gaps(const struct reservation *reservation, int64_t duration_ms)
{
    if (reservation->end_ms != NEVER_MS)
        return true;
    struct windows windows = reservation->advance->windows;
    for (int64_t time_ms = 7 * DAY_MS; time_ms < 21 * DAY_MS;) {
        int64_t gap_ms = windows_next(windows, false, time_ms, 0);
        if (gap_ms == NEVER_MS)
            return false;
        time_ms = windows_next(windows, true, gap_ms, 0);
        if (time_ms == NEVER_MS || time_ms - gap_ms >= duration_ms)
            return true;
    }
    return false;
}

bool advance_admits(const struct advance_reservation *advance, const struct subject *user,
                    const struct queue *queue, const struct charge *charge)
{
    EACH (guest, advance->guests, advance->guest_count)
        if (text_equal(guest->name, charge_credential(charge, queue, guest->kind)))
            return true;
    return (advance->users.count || advance->queues.count) && members_hold(&advance->users, user) &&
           members_hold(&advance->queues, &(struct subject){queue->name});
}

uint64_t calendar_admissions(const struct engine *engine, const struct subject *user,
                             const struct queue *queue, const struct charge *charge)
{
    uint64_t admissions = 0;
    EACH (reservation, engine->supply->advances, engine->supply->advance_count)
        if (!reservation->advance->by_name &&
            advance_admits(reservation->advance, user, queue, charge))
            admissions |= reservation->admission;
    return admissions;
}

void calendar_bind(struct engine *engine)
{
    const struct policy *policy = engine->policy;
    struct supply *supply = engine->supply;
    INVARIANT(policy->advance_reservation_count <= MAX_ADVANCE_RESERVATIONS);
    supply->advance_count = policy->advance_reservation_count;
    supply->advances =
        arena_alloc(&supply->bound_memory, supply->advance_count, sizeof *supply->advances);
    for (size_t i = 0; i < supply->advance_count; i++) {
        const struct advance_reservation *advance = &policy->advance_reservations[i];
        supply->advances[i] = (struct reservation){NULL, advance, UINT64_C(1) << i,
                                                   advance->begin_ms, advance->end_ms};
    }
    supply->next_edge_ms = 0;
    supply->durations_matter = supply->advance_count;
    EACH (queue, policy->queues, policy->queue_count)
        supply->durations_matter |=
            queue->backfills || queue->interruptible_ms || queue->run_windows.count;
    VEC_EACH (host, engine->hosts)
        supply->durations_matter |= (*host)->drain_ms != 0;
}

static void clear_advance(struct engine *engine, struct reservation *reservation)
{
    pools_book(engine, reservation, -1);
    VEC_FREE(reservation->holdings);
}

void calendar_unbind(struct engine *engine)
{
    EACH (reservation, engine->supply->advances, engine->supply->advance_count)
        clear_advance(engine, reservation);
}

static int64_t slots_not_in_advances(const struct pool *slots)
{
    int64_t left = slots->capacity;
    VEC_EACH (booking, slots->bookings)
        left -= booking->reservation->advance ? booking->amount : 0;
    return left;
}

/* Hosts that no earlier reservation has come first, since the two may stand at the same time. */
static void spread_advance(struct engine *engine, struct reservation *reservation)
{
    const struct advance_reservation *advance = reservation->advance;
    int64_t wanted = advance->slots ? advance->slots : UNLIMITED;
    int64_t hosts_wanted = advance->host_count ? advance->host_count : UNLIMITED;
    for (int round = 0; round < 2; round++) {
        VEC_EACH (each, engine->hosts) {
            struct host *host = *each;
            struct pool *slots = host->pools[RESOURCE_SLOTS];
            int64_t unshared = MAX(slots_not_in_advances(slots), 0);
            int64_t amount = MIN(wanted, round ? slots->capacity - unshared : unshared);
            if (advance->host_count)
                amount = (unshared < slots->capacity) == round ? slots->capacity : 0;
            if (!amount || !hosts_wanted || !host->connected ||
                !members_hold(&advance->hosts, &host->subject))
                continue;
            VEC_PUSH(reservation->holdings,
                     (struct holding){host, slots->resource->name, amount, RESOURCE_SLOTS, slots});
            wanted -= amount;
            hosts_wanted--;
        }
    }
    pools_book(engine, reservation, 1);
}

static void spread_advances(struct engine *engine)
{
    struct supply *supply = engine->supply;
    supply->advances_version = supply->hosts_version;
    calendar_unbind(engine);
    EACH (reservation, supply->advances, supply->advance_count)
        if (reservation->end_ms > engine->now_ms)
            spread_advance(engine, reservation);
}

/* Returns whether they are closed, and notes when that changes. */
static bool watch_windows(struct engine *engine, struct windows windows, int64_t *edge_ms)
{
    bool closed =
        windows_next(windows, true, engine->now_ms, engine->utc_offset_ms) > engine->now_ms;
    *edge_ms = windows_next(windows, closed, engine->now_ms, engine->utc_offset_ms);
    engine->supply->next_edge_ms = MIN(engine->supply->next_edge_ms, *edge_ms);
    return closed;
}

static void pass_edge(struct engine *engine)
{
    struct supply *supply = engine->supply;
    int64_t edge_ms;
    supply->next_edge_ms = NEVER_MS;
    VEC_EACH (each, engine->queues) {
        struct queue *queue = *each;
        queue->outside_windows = watch_windows(engine, queue->policy->dispatch_windows, &edge_ms);
        queue->outside_run_windows =
            watch_windows(engine, queue->policy->run_windows, &queue->run_window_end_ms);
    }
    VEC_EACH (host, engine->hosts) {
        (*host)->outside_windows = watch_windows(engine, (*host)->windows, &edge_ms);
        index_note_host(engine, *host);
    }
    EACH (reservation, supply->advances, supply->advance_count) {
        bool stands = reservation_next(engine, reservation, true, engine->now_ms) == engine->now_ms;
        edge_ms = reservation_next(engine, reservation, !stands, engine->now_ms);
        supply->next_edge_ms = MIN(supply->next_edge_ms, edge_ms);
    }
    engine_gained(engine);
}

void calendar_update(struct engine *engine)
{
    struct supply *supply = engine->supply;
    if (supply->advance_count && supply->advances_version != supply->hosts_version)
        spread_advances(engine);
    if (supply->next_edge_ms <= engine->now_ms)
        pass_edge(engine);
}

int64_t queue_opens_ms(const struct engine *engine, const struct queue *queue, int64_t from_ms)
{
    int64_t offset_ms = engine->utc_offset_ms;
    for (int64_t time_ms = from_ms; time_ms <= from_ms + 7 * DAY_MS;) {
        int64_t first_ms = windows_next(queue->policy->dispatch_windows, true, time_ms, offset_ms);
        if (first_ms == NEVER_MS)
            break;
        time_ms = windows_next(queue->policy->run_windows, true, first_ms, offset_ms);
        if (time_ms == first_ms)
            return time_ms;
    }
    return 0;
}
