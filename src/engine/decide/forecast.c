/* forecast.c - when and where a job could start, if attempts end as expected. Reservations and the
 * start times that users are told both come from here.
 *
 * On a large cluster it looks only at a shortlist: the suitable hosts that come first in the job's
 * order, which as a rule are the emptiest. Most jobs end well before their limit, so those hosts
 * tend to be ready first whatever the limits say. */
#include "engine/decide/decide.h"

struct breadth {
    int64_t hosts;  /* At least so many, */
    int64_t copies; /* which when empty would hold the job this many times. */
    bool unbooked;
};

static const struct breadth just_enough = {1, 1, true};
static const struct breadth shortlists[] = {{32, 3, true}, {32, 3, false}, {UNLIMITED, 1, false}};

static void add_to_shortlist(struct plan *plan, const struct host *host)
{
    bits_put(&plan->shortlist, host->index, true);
    plan->shortlist_rung = MIN(plan->shortlist_rung, host->rungs[LADDER_SLOTS]);
}

/* Returns whether it found as many as it wanted. */
static bool shortlist_group(struct trial *trial, size_t group, struct breadth breadth)
{
    struct placing placing = placing_begin(trial, group, 0);
    int64_t tasks = placing.group->min_tasks * breadth.copies;
    for (struct host *host;
         (breadth.hosts > 0 || tasks > 0) && (host = candidates_next(&placing));) {
        int64_t offered = host_offer(&placing, host);
        if (offered)
            add_to_shortlist(trial->engine->plan, host);
        breadth.hosts -= offered > 0;
        tasks -= offered;
    }
    return breadth.hosts <= 0 && tasks <= 0;
}

static bool make_shortlist(struct trial *trial, struct breadth breadth)
{
    struct plan *plan = trial->engine->plan;
    bool full = true;
    bits_fill(&plan->shortlist, false);
    plan->shortlist_rung = RUNGS;
    plan->claims.count = 0;
    trial->start_ms = END_OF_TIME_MS;
    trial->stripe = UNLIMITED;
    trial->shortlisted = false;
    trial->except = breadth.unbooked ? &trial->engine->supply->booked : NULL;
    for (size_t group = 0; group < trial->shape->request.group_count; group++)
        full &= shortlist_group(trial, group, breadth);
    trial->shortlisted = true;
    trial->except = NULL;
    return full;
}

/* When the counters that all hosts share would suffice. */
static int64_t counters_ready_ms(struct trial *trial)
{
    const struct request *request = &trial->shape->request;
    int64_t ready_ms = trial->engine->now_ms;
    EACH (amount, request->groups->amounts, request->groups->amount_count) {
        struct holding holding = {.amount = amount_for(amount, request->groups->min_tasks),
                                  .number = amount->resource,
                                  .pool = universal_counter(trial->engine, amount)};
        int64_t time_ms = holding.pool && holding.amount ? retime(trial, &holding, 1) : ready_ms;
        ready_ms = MAX(ready_ms, time_ms);
    }
    return ready_ms;
}

static void merge(const int64_t *from, size_t middle, size_t end, int64_t *to)
{
    size_t left = 0;
    size_t right = middle;
    while (left < middle && right < end) {
        bool from_right = from[right] < from[left];
        *to++ = MIN(from[left], from[right]);
        left += !from_right;
        right += from_right;
    }
    to = mempcpy(to, from + left, (middle - left) * sizeof *to);
    memcpy(to, from + right, (end - right) * sizeof *to);
}

static size_t rising_until(const int64_t *times, size_t from, size_t count)
{
    size_t end = MIN(from + 1, count);
    while (end < count && times[end - 1] <= times[end])
        end++;
    return end;
}

/* Each host's times are in order already, which qsort() would make no use of. */
static void sort_times(struct plan *plan)
{
    size_t count = plan->times.count;
    int64_t *times = plan->times.items;
    int64_t *merged = xrealloc(NULL, count, sizeof *merged);
    while (rising_until(times, 0, count) < count) {
        for (size_t first = 0, end; first < count; first = end) {
            size_t middle = rising_until(times, first, count);
            end = rising_until(times, middle, count);
            merge(times + first, middle - first, end - first, merged + first);
        }
        memcpy(times, merged, count * sizeof *times);
    }
    free(merged);
}

/* The moments from `from_ms` on at which the shortlist gains room. */
static void list_times(const struct trial *trial, int64_t from_ms)
{
    const struct engine *engine = trial->engine;
    struct plan *plan = engine->plan;
    plan->times.count = 0;
    VEC_PUSH(plan->times, from_ms);
    for (size_t i = 0; (i = bits_next(&plan->shortlist, i)) != NO_BIT; i++) {
        const struct pool *slots = engine->hosts.items[i]->pools[RESOURCE_SLOTS];
        VEC_EACH (tenant, slots->tenants)
            if (tenant->end_ms > from_ms)
                VEC_PUSH(plan->times, tenant->end_ms);
        EACH (tenant, slots->tenants.items, trial->queue->deepest_tier ? slots->tenants.count : 0) {
            int64_t lent_ms = trial_borrows_from_ms(trial, tenant->run, slots);
            if (lent_ms > from_ms && lent_ms < tenant->end_ms)
                VEC_PUSH(plan->times, lent_ms);
        }
        VEC_EACH (booking, slots->bookings)
            if (booking->reservation->end_ms > from_ms && booking->reservation->end_ms != NEVER_MS)
                VEC_PUSH(plan->times, booking->reservation->end_ms);
    }
    VEC_PUSH(plan->times, END_OF_TIME_MS);
    sort_times(plan);
}

static bool fits_at(void *context, int64_t moment)
{
    struct trial *trial = context;
    trial->start_ms = trial->engine->plan->times.items[moment];
    return trial_fits(trial);
}

/* Leaves the trial at the time that it found. */
static bool search_times(struct trial *trial, int64_t from_ms)
{
    struct plan *plan = trial->engine->plan;
    if (make_shortlist(trial, just_enough)) {
        trial->start_ms = from_ms;
        if (trial_fits(trial))
            return true;
    }
    EACH (breadth, shortlists, ARRAY_LEN(shortlists)) {
        bool full = make_shortlist(trial, *breadth);
        if ((!full && breadth->unbooked) || !trial_fits(trial))
            continue;
        list_times(trial, from_ms);
        return fits_at(trial, search_least((int64_t)plan->times.count - 1, fits_at, trial));
    }
    return false;
}

int64_t forecast_start(struct trial *trial)
{
    const struct plan *plan = trial->engine->plan;
    int64_t from_ms = counters_ready_ms(trial);
    if (from_ms == NEVER_MS || trial_full_meter(trial) || !search_times(trial, from_ms))
        return NEVER_MS;
    /* That search may have stepped over a gap between reservations. */
    int64_t found_ms = trial->start_ms;
    int64_t exact_ms = retime(trial, plan->claims.items, plan->claims.count);
    return exact_ms == NEVER_MS ? found_ms : exact_ms;
}
