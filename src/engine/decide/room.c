/* room.c - how much of one pool a trial can have.
 *
 * Attempts only leave, so what is free can fall only where a reservation begins. The room over a
 * stretch of time is therefore the least of what is free as it begins and at each such moment.
 * That one rule is all of backfill: a job may pass a reservation if it ends first, or if enough is
 * left beside it. */
#include "engine/decide/decide.h"

static bool counts_on_preempting(const struct trial *trial)
{
    return trial->outlook == OUTLOOK_LATER && trial->queue->deepest_tier;
}

/* A forecast also counts on what the job will be free to preempt by priority. */
int64_t trial_borrows_from_ms(const struct trial *trial, const struct run *run,
                              const struct pool *pool)
{
    if (!trial->queue->preempts || trial->idle_only)
        return NEVER_MS;
    if (run->evicted)
        return 0;
    if (!pool->resource->preemptable || !party_borrows_from(trial->job->party, run->job->party))
        return NEVER_MS;
    if (run->state != STATE_RUNNING)
        return 0;
    if (!counts_on_preempting(trial) || !job_may_preempt(trial->engine, trial->job))
        return NEVER_MS;
    int64_t exposed_ms = run_exposed_ms(trial, run);
    return exposed_ms > trial->engine->now_ms ? exposed_ms : 0;
}

static bool trial_can_borrow(const struct trial *trial, const struct run *run,
                             const struct pool *pool)
{
    int64_t from_ms = trial_borrows_from_ms(trial, run, pool);
    return from_ms != NEVER_MS && from_ms <= trial->start_ms;
}

/* Room that is only lent is of no use beside a reservation whose job could not borrow it too. */
static bool gives_way(const struct trial *trial, const struct run *run, const struct pool *pool,
                      const struct reservation *beside)
{
    if (run->lift == LIFT_EVICT)
        return true;
    if (run->lift ? !pool->resource->preemptable : !trial_can_borrow(trial, run, pool))
        return false;
    return run->evicted || !beside || !beside->job ||
           party_borrows_from(beside->job->party, run->job->party);
}

static int64_t held_after(const struct trial *trial, const struct pool *pool, int64_t time_ms,
                          const struct reservation *beside)
{
    int64_t held = pool_held_after(pool, time_ms);
    if (!pool->lifted && !(pool->suspended && trial->queue->preempts) &&
        !counts_on_preempting(trial))
        return held;
    for (size_t i = pool_find_tenants(pool, time_ms + 1); i < pool->tenants.count; i++)
        if (gives_way(trial, pool->tenants.items[i].run, pool, beside))
            held -= pool->tenants.items[i].amount;
    return held;
}

static bool is_admitted(const struct job *job, int64_t duration_ms,
                        const struct reservation *advance)
{
    int64_t short_ms = advance->advance->short_ms;
    return (job->party->admissions & advance->admission) ||
           (short_ms && duration_ms <= short_ms && !job_queue(job)->policy->interruptible_ms);
}

/* By the jobs that an advance reservation is for. */
static int64_t used_after(const struct trial *trial, const struct pool *pool, int64_t time_ms,
                          const struct reservation *advance)
{
    int64_t used = 0;
    for (size_t i = pool_find_tenants(pool, time_ms + 1); i < pool->tenants.count; i++) {
        const struct run *run = pool->tenants.items[i].run;
        if (is_admitted(run->job, run->expected_ms, advance) && !gives_way(trial, run, pool, NULL))
            used += pool->tenants.items[i].amount;
    }
    return used;
}

bool trial_overrides(const struct trial *trial, const struct reservation *reservation)
{
    const struct party *own = trial->job->party;
    return party_outranks(own, reservation->job->party) &&
           !party_outranks_only_excess(own, reservation->job->party);
}

static bool trial_respects(const struct trial *trial, const struct reservation *reservation)
{
    if (trial->outlook == OUTLOOK_ANY_HOST || reservation == trial->forgone)
        return false;
    if (reservation->advance)
        return !is_admitted(trial->job, trial->needs.duration_ms, reservation);
    if (trial->owed && reservation->job->party->service_class != trial->job->party->service_class)
        return false;
    if (trial->hunting && trial_overrides(trial, reservation))
        return false;
    /* A job above its soft limits gets only what nobody else wants. */
    if (!trial->soft && trial->outlook == OUTLOOK_NOW && trial->serial != FIRST_OF_LEVEL)
        return reservation->job != trial->job;
    if (reservation->level != trial->queue->level)
        return reservation->level > trial->queue->level;
    return reservation->serial < trial->serial;
}

int64_t trial_meets_ms(const struct trial *trial, const struct reservation *reservation,
                       int64_t time_ms)
{
    const struct engine *engine = trial->engine;
    if (!trial_respects(trial, reservation))
        return NEVER_MS;
    if (reservation->advance && time_ms >= UNKNOWN_MS)
        return reservation_leaves_gaps(reservation, trial->needs.duration_ms) ? NEVER_MS : time_ms;
    /* Nobody can promise to be gone before a moment that nobody knows. */
    if (reservation->job && (!trial->backfills || reservation->start_ms >= UNKNOWN_MS))
        return time_ms < reservation->end_ms ? time_ms : NEVER_MS;
    return reservation_next(engine, reservation, true, time_ms);
}

static int64_t booked_at(const struct trial *trial, const struct pool *pool, int64_t time_ms)
{
    int64_t booked = 0;
    VEC_EACH (booking, pool->bookings) {
        const struct reservation *reservation = booking->reservation;
        if (trial_meets_ms(trial, reservation, time_ms) != time_ms)
            continue;
        int64_t used = reservation->advance ? used_after(trial, pool, time_ms, reservation) : 0;
        booked += MAX(booking->amount - used, 0);
    }
    return booked;
}

static int64_t start_of(const struct trial *trial)
{
    return trial_is_empty(trial) ? END_OF_TIME_MS : trial->start_ms;
}

static bool lasts_until(const struct trial *trial, int64_t time_ms)
{
    return time_ms <= start_of(trial) ||
           time_ms < time_after(start_of(trial), trial->needs.duration_ms);
}

bool trial_overlaps(const struct trial *trial, const struct reservation *reservation)
{
    return lasts_until(trial, trial_meets_ms(trial, reservation, start_of(trial)));
}

bool trial_must_avoid(const struct trial *trial, const struct tenant *tenant,
                      const struct pool *pool)
{
    return (trial->outlook == OUTLOOK_NOW || tenant->end_ms > start_of(trial)) &&
           !gives_way(trial, tenant->run, pool, NULL);
}

/* What is left when the trial meets the reservation, or all there is if they do not meet. */
static int64_t room_beside(const struct trial *trial, const struct pool *pool,
                           const struct reservation *reservation, int64_t *met_ms)
{
    *met_ms = trial_meets_ms(trial, reservation, start_of(trial));
    if (!lasts_until(trial, *met_ms))
        return pool->capacity;
    return pool->capacity - held_after(trial, pool, *met_ms, reservation) -
           booked_at(trial, pool, *met_ms);
}

int64_t pool_vacancy(const struct trial *trial, const struct pool *pool)
{
    if (trial->outlook != OUTLOOK_NOW)
        return pool->capacity - held_after(trial, pool, start_of(trial), NULL);
    int64_t vacancy = pool_free(pool) + pool->lifted;
    EACH (tenant, pool->tenants.items,
          pool->suspended && trial->queue->preempts ? pool->tenants.count : 0)
        vacancy += trial_can_borrow(trial, tenant->run, pool) ? tenant->amount : 0;
    return vacancy;
}

int64_t pool_room(const struct trial *trial, const struct pool *pool)
{
    int64_t room = pool_vacancy(trial, pool);
    int64_t met_ms;
    VEC_EACH (booking, pool->bookings) {
        int64_t beside = room_beside(trial, pool, booking->reservation, &met_ms);
        room = MIN(room, beside);
    }
    return room - pool->claimed;
}

const struct reservation *pool_obstacle(const struct trial *trial, const struct pool *pool,
                                        int64_t amount)
{
    const struct reservation *first = NULL;
    int64_t first_ms = NEVER_MS;
    VEC_EACH (booking, pool->bookings) {
        int64_t met_ms;
        int64_t room = room_beside(trial, pool, booking->reservation, &met_ms);
        if (room < MIN(amount + pool->claimed, pool->capacity) && met_ms < first_ms) {
            first = booking->reservation;
            first_ms = met_ms;
        }
    }
    return first;
}
