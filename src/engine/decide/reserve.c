/* reserve.c - room and a time for jobs that cannot start yet.
 * A reservation keeps its hosts from pass to pass, and only its time is worked out again. One for
 * which no time can be found holds nothing, but keeps its job's place. */
#include "engine/decide/decide.h"

/* How long a reservation goes without a look at other hosts. */
enum {
    REPLAN_TICKS = 5
};

static void note_extremes(const struct engine *engine)
{
    struct supply *supply = engine->supply;
    supply->lowest_reserved_level = INT64_MAX;
    supply->latest_reserved_ms = 0;
    for (const struct reservation *each = engine->reservations; each; each = each->next) {
        if (each->dormant)
            continue;
        supply->lowest_reserved_level = MIN(supply->lowest_reserved_level, each->level);
        if (each->start_ms < UNKNOWN_MS)
            supply->latest_reserved_ms = MAX(supply->latest_reserved_ms, each->start_ms);
    }
}

void reservation_charge_meters(const struct reservation *reservation, int sign)
{
    struct meters meters =
        reservation ? reservation->job->party->lineup->meters : (struct meters){0};
    EACH (meter, meters.items, meters.count) {
        if (meter_is_per_host(*meter))
            continue;
        int64_t before = (*meter)->use.running;
        meter_charge(*meter, reservation->holdings.items, reservation->holdings.count,
                     USE_FIELD(running), sign);
        (*meter)->reserved += (*meter)->use.running - before;
    }
}

static void book(struct engine *engine, struct reservation *reservation, int sign)
{
    const struct job *job = reservation->job;
    const struct lineup *lineup = job->party->lineup;
    int64_t slots = reservation->holdings.count ? sign * job->shape->tasks : 0;
    pools_book(engine, reservation, sign);
    reservation_charge_meters(reservation, sign);
    shares_reserve(engine, lineup->share, slots);
    lineup->queue->reserved_slots += slots;
    lineup->queue->head->reservation_count += sign;
    engine->version++;
}

void reservation_drop(struct engine *engine, struct job *job)
{
    struct reservation *reservation = job->reservation;
    if (!reservation->dormant) {
        book(engine, reservation, -1);
        engine_forget_refusals(engine);
    }
    if (engine->supply->next_to_serve == reservation)
        engine->supply->next_to_serve = reservation->next;
    DL_DELETE(engine->reservations, reservation);
    VEC_FREE(reservation->holdings);
    free(reservation);
    job->reservation = NULL;
    note_extremes(engine);
}

static bool hosts_still_serve(const struct engine *engine, const struct reservation *reservation)
{
    VEC_EACH (holding, reservation->holdings)
        if (!bits_has(&engine->supply->open, holding->host->index))
            return false;
    return reservation->holdings.count &&
           reservation->hosts_version == engine->supply->hosts_version;
}

static void set_time(struct reservation *reservation, int64_t start_ms)
{
    reservation->start_ms = start_ms;
    reservation->end_ms =
        start_ms < UNKNOWN_MS ? time_after(start_ms, job_expected_ms(reservation->job)) : NEVER_MS;
}

static int64_t time_on_own_hosts(struct engine *engine, const struct reservation *reservation)
{
    struct trial trial = trial_for(engine, reservation->job, OUTLOOK_LATER);
    return hosts_still_serve(engine, reservation)
               ? retime(&trial, reservation->holdings.items, reservation->holdings.count)
               : NEVER_MS;
}

/* Preemption, advance reservations, guarantees and load can move it with no change to a pool. */
static bool keeps_its_time(const struct engine *engine, const struct reservation *reservation)
{
    const struct job *job = reservation->job;
    return !reservation->disturbed && !engine->without_shortcuts &&
           reservation->start_ms > engine->now_ms && !job_queue(job)->preempts &&
           !engine->supply->advance_count && !job->party->service_class && !job->shape->fickle &&
           hosts_still_serve(engine, reservation);
}

static bool is_due_for_replanning(const struct engine *engine,
                                  const struct reservation *reservation, int64_t start_ms)
{
    return start_ms == NEVER_MS ||
           engine->now_ms >= reservation->planned_ms + REPLAN_TICKS * engine->policy->tick_ms;
}

/* Takes other hosts if they beat `start_ms`. It must not be booked. */
static void replan(struct engine *engine, struct reservation *reservation, int64_t start_ms)
{
    struct trial trial = trial_for(engine, reservation->job, OUTLOOK_LATER);
    int64_t other_ms = forecast_start(&trial);
    if (other_ms < start_ms || start_ms == NEVER_MS)
        reservation->holdings.count = 0;
    EACH (claim, engine->plan->claims.items, other_ms < start_ms ? engine->plan->claims.count : 0)
        VEC_PUSH(reservation->holdings, *claim);
    reservation->planned_ms = engine->now_ms;
    reservation->hosts_version = engine->supply->hosts_version;
    set_time(reservation, MIN(start_ms, other_ms));
}

/* Its own charge is in nobody's way but others'. */
static bool start_reserved(struct engine *engine, struct reservation *reservation, bool soft)
{
    struct trial trial = trial_for(engine, reservation->job, OUTLOOK_NOW);
    struct grant grant;
    trial.soft = soft;
    reservation_charge_meters(reservation, -1);
    bool starts = !queue_obstacle(trial.queue) && trial_find_room(&trial, &grant);
    reservation_charge_meters(reservation, 1);
    if (starts)
        trial_commit(&trial, &grant);
    return starts;
}

/* The hosts that it has been given may hold it now, in an order that no fresh search comes to. */
static void start_if_due(struct engine *engine, struct reservation *reservation)
{
    if (reservation->start_ms <= engine->now_ms && start_reserved(engine, reservation, true))
        engine_gained(engine);
}

void reservation_make(struct engine *engine, struct job *job)
{
    struct reservation *reservation = job->reservation;
    if (reservation) {
        DL_DELETE(engine->reservations, reservation);
    } else {
        reservation = xcalloc(1, sizeof *reservation);
        *reservation =
            (struct reservation){job, .made_ms = engine->now_ms, .level = job_queue(job)->level};
    }
    job->reservation = reservation;
    reservation->dormant = false;
    reservation->serial = ++engine->supply->last_serial;
    DL_APPEND(engine->reservations, reservation);
    int64_t start_ms = time_on_own_hosts(engine, reservation);
    set_time(reservation, start_ms);
    if (is_due_for_replanning(engine, reservation, start_ms))
        replan(engine, reservation, start_ms);
    book(engine, reservation, 1);
    note_extremes(engine);
    job_refile(engine, job);
    start_if_due(engine, reservation);
}

void reservation_keep_place(struct engine *engine, struct job *job,
                            const struct reservation *former)
{
    struct reservation *reservation = xcalloc(1, sizeof *reservation);
    struct reservation *next = engine->reservations;
    *reservation = (struct reservation){job,
                                        .start_ms = NEVER_MS,
                                        .end_ms = NEVER_MS,
                                        .made_ms = former->made_ms,
                                        .level = former->level,
                                        .serial = former->serial};
    while (next && next->serial < former->serial)
        next = next->next;
    DL_PREPEND_ELEM(engine->reservations, next, reservation);
    job->reservation = reservation;
    book(engine, reservation, 1);
    note_extremes(engine);
    job_refile(engine, job);
}

static void let_go(struct engine *engine, struct job *job)
{
    reservation_drop(engine, job);
    job_refile(engine, job);
    engine_gained(engine);
}

/* The company that a steward's task needs may have left its hosts. Several tasks, placed one at a
 * time, might not find their way to the same hosts again, so any will do for those. */
static bool could_ever_start(struct engine *engine, const struct reservation *reservation)
{
    struct trial ever = trial_for(engine, reservation->job, OUTLOOK_EMPTY);
    bool serve = hosts_still_serve(engine, reservation);
    if (serve && !trial_steward(&ever))
        return true;
    if (!serve || ever.shape->tasks > 1)
        return trial_fits(&ever);
    struct bits others = {0};
    VEC_EACH (host, engine->hosts)
        bits_put(&others, (*host)->index, *host != reservation->holdings.items->host);
    ever.except = &others;
    bool fits = trial_fits(&ever);
    bits_free(&others);
    return fits;
}

static bool is_worth_keeping(struct engine *engine, const struct reservation *reservation)
{
    struct trial now = trial_for(engine, reservation->job, OUTLOOK_NOW);
    reservation_charge_meters(reservation, -1);
    bool worth = !queue_obstacle(now.queue) && trial_lacks_only_room(&now) &&
                 could_ever_start(engine, reservation);
    reservation_charge_meters(reservation, 1);
    return worth;
}

static void serve(struct engine *engine, struct reservation *reservation)
{
    struct job *job = reservation->job;
    struct queue *queue = job_queue(job);
    if (start_reserved(engine, reservation, true))
        return;
    if (!is_worth_keeping(engine, reservation)) {
        let_go(engine, job);
        return;
    }
    if (queue->policy->strict && !queue->blocked_by.job)
        queue_hold_up(engine, job);
    int64_t start_ms = keeps_its_time(engine, reservation) ? reservation->start_ms
                                                           : time_on_own_hosts(engine, reservation);
    reservation->disturbed = false;
    bool replans = is_due_for_replanning(engine, reservation, start_ms);
    if (!replans && start_ms == reservation->start_ms)
        return;
    bool held = reservation->holdings.count;
    book(engine, reservation, -1);
    set_time(reservation, start_ms);
    if (replans)
        replan(engine, reservation, start_ms);
    book(engine, reservation, 1);
    engine_forget_refusals(engine);
    /* The levels above met it in their limits. */
    engine->pass_due |= held && !reservation->holdings.count && job->party->lineup->meters.count;
    start_if_due(engine, reservation);
}

static void make_dormant(struct engine *engine, struct reservation *reservation)
{
    book(engine, reservation, -1);
    reservation->dormant = true;
    job_refresh(engine, reservation->job);
    engine_forget_refusals(engine);
}

/* A start can end other reservations too: those of an array that has reached its limit. */
static struct reservation *serving(const struct engine *engine, struct reservation *reservation)
{
    engine->supply->next_to_serve = reservation ? reservation->next : NULL;
    return reservation;
}

#define EACH_TO_SERVE(each, engine)                                                                \
    for (struct reservation * (each) = serving(engine, (engine)->reservations); each;              \
         (each) = serving(engine, (engine)->supply->next_to_serve))

void reservations_serve(struct engine *engine, int64_t level)
{
    EACH_TO_SERVE (reservation, engine) {
        struct job *job = reservation->job;
        if (reservation->level != level)
            continue;
        if (job_reserves_until_ms(job) <= engine->now_ms) {
            job_standing(job)->rests_until_ms = engine->now_ms + engine->policy->tick_ms;
            let_go(engine, job);
        } else if (job_queue(job)->policy->reserving.overtakable) {
            make_dormant(engine, reservation);
        }
    }
    EACH_TO_SERVE (reservation, engine) {
        if (reservation->level == level && !reservation->dormant)
            serve(engine, reservation);
    }
    note_extremes(engine);
}

void reservations_borrow(struct engine *engine, int64_t level)
{
    EACH_TO_SERVE (reservation, engine) {
        job_id first = job_queue(reservation->job)->blocked_by.job;
        if (reservation->level == level && (!first || first == reservation->job->id))
            engine->pass_due |= start_reserved(engine, reservation, false);
    }
}

/* A dormant one holds no room. But the levels above it met it in their limits and shares. */
static void prune(struct engine *engine, struct job *job)
{
    const struct lineup *lineup = job->party->lineup;
    reservation_drop(engine, job);
    job_refile(engine, job);
    if (lineup->meters.count || lineup->share)
        engine_gained(engine);
}

void reservations_prune(struct engine *engine, int64_t level)
{
    EACH_TO_SERVE (reservation, engine)
        if (reservation->level == level && reservation->dormant)
            prune(engine, reservation->job);
}
