/* trips.c - what is said to a partner, and heard from it, about our jobs there. */
#include "controller/core/partners/partners.h"

enum {
    WHY_MAX_BYTES = 1024,
    REPORT_MAX_BYTES = 4 * 1024 * 1024,
};

struct partner *partner_of_trip(const struct core *core, const struct run *run)
{
    return partner_find(core, destination_cluster(run->trip->outlet->name));
}

static bool is_at(const struct run *run, const struct partner *partner)
{
    return run && run->trip &&
           text_equal(destination_cluster(run->trip->outlet->name), partner->terms->name);
}

struct runs trips_to(const struct core *core, const struct partner *partner, struct arena *arena)
{
    struct runs trips = {0};
    EACH (slot, core->engine->runs.slots, core->engine->runs.capacity)
        if (is_at(slot->value, partner))
            ARENA_PUSH(arena, trips.items, trips.count, slot->value);
    runs_sort(trips);
    return trips;
}

/* NULL until the partner's greeting has settled what is in doubt. */
static const struct link *link_for(const struct core *core, const struct run *run)
{
    const struct partner *partner = run && run->trip ? partner_of_trip(core, run) : NULL;
    return partner && partner->greeted ? partner->link : NULL;
}

static Pb__Order order_for(const struct run *run)
{
    Pb__Order order = PB__ORDER__INIT;
    order.attempt = run->attempt;
    order.wish = engine_wish(run);
    order.ending = run->ending;
    order.recalls = run->trip->recalled;
    return order;
}

static void send_offer(struct core *core, const struct link *link, const struct run *run)
{
    struct arena arena = {0};
    Pb__Order order = order_for(run);
    Pb__Launch offer = PB__LAUNCH__INIT;
    offer.order = &order;
    offer.position = run->position;
    offer.queue = destination_queue(&arena, run->trip->outlet->name);
    launch_send(core, link, run, &offer);
    arena_free(&arena);
}

static void send_wish(struct core *core, const struct run *run)
{
    const struct link *link = link_for(core, run);
    if (!link || !run->wish_changed)
        return;
    Pb__Order order = order_for(run);
    if (run->trip->offered)
        link_send(core, link, (Pb__Link){.kind_case = PB__LINK__KIND_ORDER, .order = &order});
    else
        send_offer(core, link, run);
}

void trips_send_changes(struct core *core)
{
    VEC_EACH (run, core->engine->changes.runs) {
        if (!(*run)->trip)
            continue;
        send_wish(core, *run);
        (*run)->trip->offered = true;
    }
    VEC_EACH (order, core->engine->changes.signals) {
        const struct link *link = link_for(core, engine_find_run(core->engine, order->attempt));
        Pb__Signal signal = PB__SIGNAL__INIT;
        signal.attempt = order->attempt;
        signal.number = order->signal;
        if (link)
            link_send(core, link,
                      (Pb__Link){.kind_case = PB__LINK__KIND_SIGNAL, .signal = &signal});
    }
}

static bool is_listed(const Pb__Greeting *greeting, uint64_t attempt)
{
    return greeting->n_attempts && bsearch(&attempt, greeting->attempts, greeting->n_attempts,
                                           sizeof attempt, compare_uint64);
}

/* One that was accepted and is not listed may have run, before the partner lost its store. */
void trips_reconcile(struct core *core, struct partner *partner, Pb__Greeting *greeting)
{
    struct arena arena = {0};
    struct runs trips = trips_to(core, partner, &arena);
    sort_items(greeting->attempts, greeting->n_attempts, sizeof(uint64_t), compare_uint64);
    EACH (each, trips.items, trips.count) {
        struct run *run = *each;
        if (is_listed(greeting, run->attempt))
            engine_repeat_wish(core->engine, run);
        else if (run->trip->job)
            engine_trip_lost(core->engine, run);
        else
            engine_trip_returned(core->engine, run, "the link was lost before it arrived", false);
    }
    arena_free(&arena);
}

static bool is_sound(const Pb__Report *report)
{
    const Pb__Element *element = report->element;
    if (!element)
        return true;
    const int64_t times[] = {element->dispatch_ms, element->start_ms, element->end_ms,
                             element->paused_ms, element->state_since_ms};
    EACH (time_ms, times, ARRAY_LEN(times))
        if (*time_ms < 0 || *time_ms > AMOUNT_MAX)
            return false;
    return report->job && element->state < JOB_STATES && element->ending < ENDINGS;
}

/* The partner's clock may be behind ours, and nothing there happened before the job left. */
static void put_times_in_order(const struct run *run, Pb__Element *element)
{
    if (element->dispatch_ms)
        element->dispatch_ms = MAX(element->dispatch_ms, run->dispatch_ms);
    if (element->start_ms)
        element->start_ms = MAX(element->start_ms, MAX(element->dispatch_ms, run->dispatch_ms));
}

static void take_end(struct engine *engine, struct run *run, const Pb__Element *element)
{
    struct outcome outcome = {element->ending, element->exit_code, element->end_ms};
    outcome.failed_afterwards =
        element->status && element->status->aftermath == PB__STATUS__AFTERMATH__FAILED;
    outcome.sequel.kind = element->state == STATE_DONE ? SEQUEL_SUCCESS : SEQUEL_NONE;
    engine_run_ended(engine, run, &outcome);
}

static void take_element(struct engine *engine, struct run *run, const Pb__Report *report,
                         struct arena *arena)
{
    Pb__Element *element = report->element;
    bool finished = state_in(element->state, STATES_FINISHED);
    put_times_in_order(run, element);
    trip_keep_element(run, element, arena);
    struct trip_news news = {report->job, element->state, element_slots(element),
                             element->dispatch_ms, element->start_ms};
    if (finished && state_in(run->trip->state, STATES_STARTED))
        news.state = run->trip->state;
    else if (finished)
        news.state = element->dispatch_ms ? STATE_RUNNING : run->trip->state;
    engine_trip_reported(engine, run, &news);
    if (finished)
        take_end(engine, run, element);
    else
        replace_string(&run->trip->excuse, text_or(report->why, NULL));
}

bool trip_take_report(struct core *core, struct partner *partner, Pb__Report *report,
                      struct arena *arena)
{
    if (!is_sound(report))
        return false;
    struct run *run = engine_find_run(core->engine, report->attempt);
    bool is_last = !report->element || state_in(report->element->state, STATES_FINISHED);
    if (report->element && pb__report__get_packed_size(report) > REPORT_MAX_BYTES)
        report->element->status = NULL;
    report->why = text_flatten(arena_printf(arena, "%.*s", WHY_MAX_BYTES, report->why));
    if (is_at(run, partner) && report->element)
        take_element(core->engine, run, report, arena);
    else if (is_at(run, partner))
        engine_trip_returned(core->engine, run, report->why, true);
    else if (!is_last)
        order_send_end(core, partner->link, report->attempt, ENDING_ADMIN_FORCED);
    if (is_last)
        link_send(core, partner->link,
                  (Pb__Link){.kind_case = PB__LINK__KIND_FORGET, .forget = report->attempt});
    return true;
}
