/* bookings.c - who has which slots, and until when. */
#include "engine/supply/supply.h"
#include "engine/survey/survey.h"

struct host_shares shares_of_holdings(const struct holding *holdings, size_t count,
                                      struct arena *arena)
{
    struct host_shares shares = {0};
    struct host_share *items = arena_alloc(arena, count, sizeof *items);
    struct map by_host = {0};
    EACH (holding, holdings, count) {
        if (holding->number != RESOURCE_SLOTS || !holding->amount)
            continue;
        struct host_share *share = map_get(&by_host, holding->host->index);
        if (!share) {
            share = &items[shares.count++];
            share->host = holding->host;
            map_put(&by_host, holding->host->index, share);
        }
        share->slots += holding->amount;
    }
    map_free(&by_host);
    shares.items = items;
    return shares;
}

/* A paused attempt would end then if it were resumed now. */
static int64_t end_of(const struct engine *engine, const struct run *run)
{
    if (run->state == STATE_RUNNING || run->expected_ms == NEVER_MS)
        return run->expected_end_ms;
    return time_after(engine->now_ms, MAX(run->expected_ms - run_ran_ms(run, engine->now_ms), 0));
}

static void add_run(const struct engine *engine, struct booking_views *views, const struct run *run,
                    struct arena *arena)
{
    ARENA_PUSH(arena, views->items, views->count,
               (struct booking_view){NULL, run->job, run_name(run), run->state,
                                     run->start_ms ? run->start_ms : run->dispatch_ms,
                                     end_of(engine, run),
                                     shares_of_holdings(run->holdings, run->holding_count, arena)});
}

static void add_reservation(const struct engine *engine, struct booking_views *views,
                            const struct reservation *reservation, struct arena *arena)
{
    struct booking_view view = {
        .job = reservation->job,
        .start_ms = reservation->start_ms,
        .end_ms = reservation->end_ms,
        .hosts =
            shares_of_holdings(reservation->holdings.items, reservation->holdings.count, arena),
    };
    if (reservation->job) {
        view.element = job_next_name(reservation->job);
    } else {
        int64_t next_ms = reservation_next(engine, reservation, true, engine->now_ms);
        if (next_ms == NEVER_MS)
            return;
        view.name = reservation->advance->name;
        view.end_ms = reservation_next(engine, reservation, false, next_ms);
        if (reservation->advance->windows.count || !view.start_ms)
            view.start_ms = next_ms;
    }
    if (view.name || view.hosts.count)
        ARENA_PUSH(arena, views->items, views->count, view);
}

struct booking_views survey_bookings(const struct engine *engine, const struct job *only,
                                     struct arena *arena)
{
    struct booking_views views = {0};
    if (only) {
        for (const struct run *run = only->runs; run; run = run->job_next)
            if (!run->trip)
                add_run(engine, &views, run, arena);
        if (only->reservation)
            add_reservation(engine, &views, only->reservation, arena);
        return views;
    }
    VEC_EACH (queue, engine->queues)
        for (const struct run *run = (*queue)->runs; run; run = run->queue_next)
            add_run(engine, &views, run, arena);
    for (const struct reservation *each = engine->reservations; each; each = each->next)
        add_reservation(engine, &views, each, arena);
    EACH (advance, engine->supply->advances, engine->supply->advance_count)
        add_reservation(engine, &views, advance, arena);
    return views;
}
