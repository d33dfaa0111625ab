/* tables.c - the answer's figures, as cells. */
#include "base/units.h"
#include "sim/whatif/show/document.h"

#include <math.h>

#define ADD_ROW(arena, table, ...)                                                                 \
    add_row(arena, table, (const struct cell[]){__VA_ARGS__},                                      \
            sizeof((const struct cell[]){__VA_ARGS__}))

typedef const char *formatter(struct arena *arena, double value);

static void add_row(struct arena *arena, struct table *table, const struct cell *cells, size_t size)
{
    INVARIANT(size == table->columns * sizeof *cells);
    ARENA_PUSH(arena, table->rows, table->row_count, arena_copy(arena, cells, size));
}

const char *duration_text(struct arena *arena, double seconds)
{
    static const struct {
        long size_s;
        long part_s;
        const char *letters;
    } units[] = {{86400, 3600, "dh"}, {3600, 60, "hm"}, {60, 1, "ms"}};
    EACH (unit, units, ARRAY_LEN(units)) {
        long parts = lround(seconds / (double)unit->part_s);
        long in_one = unit->size_s / unit->part_s;
        if (parts >= in_one)
            return arena_printf(arena, "%ld%c%02ld%c", parts / in_one, unit->letters[0],
                                parts % in_one, unit->letters[1]);
    }
    return arena_printf(arena, "%gs", seconds < 10 ? round(10 * seconds) / 10 : round(seconds));
}

static const char *count_text(struct arena *arena, double count)
{
    return arena_printf(arena, "%.0f", count);
}

static const char *tenths_text(struct arena *arena, double value)
{
    return arena_printf(arena, "%.1f", value);
}

static const char *percent_text(struct arena *arena, double share)
{
    return arena_printf(arena, "%.1f%%", 100 * share);
}

static struct cell count_cell(struct arena *arena, size_t count, enum tone tone)
{
    return (struct cell){count_text(arena, (double)count), count ? tone : TONE_PLAIN};
}

/* `good` is the sign of a welcome change, or 0 if that is a matter of opinion. */
static struct cell change_cell(struct arena *arena, formatter *format, double change, int good)
{
    const char *amount = format(arena, fabs(change));
    if (text_equal(amount, format(arena, 0)))
        return (struct cell){"="};
    enum tone tone = change * good > 0 ? TONE_BETTER : TONE_WORSE;
    return (struct cell){arena_printf(arena, "%c%s", change < 0 ? '-' : '+', amount),
                         good ? tone : TONE_PLAIN};
}

struct measure_pair {
    const char *name;
    formatter *format;
    int good;
    double before;
    double after;
};

static void add_pairs(struct arena *arena, struct table *table, const struct measure_pair *pairs,
                      size_t count)
{
    EACH (pair, pairs, count)
        ADD_ROW(arena, table, {pair->name}, {pair->format(arena, pair->before)},
                {pair->format(arena, pair->after)},
                change_cell(arena, pair->format, pair->after - pair->before, pair->good));
}

static void add_figures(struct arena *arena, struct table *table, const struct figures *before,
                        const struct figures *after, int good)
{
    const struct measure_pair waits[] = {
        {"Mean wait", duration_text, good, before->mean_wait_s, after->mean_wait_s},
        {"Median wait", duration_text, good, before->median_wait_s, after->median_wait_s},
        {"95th percentile", duration_text, good, before->p95_wait_s, after->p95_wait_s},
        {"Longest wait", duration_text, good, before->max_wait_s, after->max_wait_s},
        {"Mean slowdown", tenths_text, good, before->mean_bounded_slowdown,
         after->mean_bounded_slowdown},
    };
    add_pairs(arena, table, waits, before->jobs ? ARRAY_LEN(waits) : 0);
    add_pairs(arena, table,
              &(struct measure_pair){"Utilisation", percent_text, 0, before->utilization,
                                     after->utilization},
              1);
}

static double slot_hours(const struct results *results, const struct figures *figures)
{
    return figures->utilization * results->offered_slot_ms / HOUR_MS;
}

static double span_s(const struct study *study, const struct results *results)
{
    return (double)MAX(results->last_end_ms - study->trace.jobs.items->submit_ms, 0) / SECOND_MS;
}

struct table table_of_totals(struct study *study, const struct comparison *comparison)
{
    static const struct heading headings[] = {
        {"", ""}, {"", "Current"}, {"", "Proposed"}, {"", "Change"}};
    const struct contrast *all = &comparison->overall;
    const struct results *now = &study->variants[SIDE_CURRENT].results;
    const struct results *then = &study->variants[SIDE_PROPOSED].results;
    const struct measure_pair pairs[] = {
        {"Slots", count_text, 0, (double)now->slots, (double)then->slots},
        {"Slot hours used", tenths_text, 0, slot_hours(now, &all->sides[SIDE_CURRENT]),
         slot_hours(then, &all->sides[SIDE_PROPOSED])},
        {"Time to the last end", duration_text, 0, span_s(study, now), span_s(study, then)},
        {"Jobs finished", count_text, 1, (double)all->finished[SIDE_CURRENT],
         (double)all->finished[SIDE_PROPOSED]},
        {"Ended at a run limit", count_text, -1, (double)now->incidents[INCIDENT_RUN_LIMIT],
         (double)then->incidents[INCIDENT_RUN_LIMIT]},
        {"Preemptions", count_text, -1, (double)all->preemptions[SIDE_CURRENT],
         (double)all->preemptions[SIDE_PROPOSED]},
        {"Suspensions", count_text, -1, (double)now->incidents[INCIDENT_SUSPENSION],
         (double)then->incidents[INCIDENT_SUSPENSION]},
        {"Requeues", count_text, -1, (double)now->incidents[INCIDENT_REQUEUE],
         (double)then->incidents[INCIDENT_REQUEUE]},
    };
    struct table table = {headings, ARRAY_LEN(headings)};
    add_figures(&study->arena, &table, &all->sides[SIDE_CURRENT], &all->sides[SIDE_PROPOSED], -1);
    add_pairs(&study->arena, &table, pairs, ARRAY_LEN(pairs));
    return table;
}

struct table table_of_fidelity(struct arena *arena, const struct fidelity *fidelity)
{
    static const struct heading headings[] = {
        {"", ""}, {"", "Real"}, {"", "Replayed"}, {"", "Error"}};
    struct table table = {headings, ARRAY_LEN(headings)};
    add_figures(arena, &table, &fidelity->real, &fidelity->replayed, 0);
    return table;
}

static struct cell wait_cell(struct arena *arena, const struct figures *figures, double seconds)
{
    return (struct cell){figures->jobs ? duration_text(arena, seconds) : "-"};
}

struct table table_of_contrasts(struct arena *arena, const char *kind, struct contrasts contrasts)
{
    const struct heading headings[] = {
        {"", kind},         {"", "Jobs"},       {"Mean", "current"},       {"Mean", "proposed"},
        {"Mean", "change"}, {"P95", "current"}, {"P95", "proposed"},       {"Wait", "shorter"},
        {"Wait", "longer"}, {"Jobs", "lost"},   {"Preempted", "cur/prop"},
    };
    struct table table = {arena_copy(arena, headings, sizeof headings), ARRAY_LEN(headings),
                          .has_users_text = true};
    EACH (row, contrasts.rows, contrasts.count) {
        const struct figures *now = &row->sides[SIDE_CURRENT];
        const struct figures *then = &row->sides[SIDE_PROPOSED];
        struct cell change = change_cell(arena, duration_text, contrast_change_s(row), -1);
        ADD_ROW(
            arena, &table, {row->name}, count_cell(arena, row->submitted, TONE_PLAIN),
            wait_cell(arena, now, now->mean_wait_s), wait_cell(arena, then, then->mean_wait_s),
            now->jobs ? change : (struct cell){"-"}, wait_cell(arena, now, now->p95_wait_s),
            wait_cell(arena, then, then->p95_wait_s), count_cell(arena, row->shorter, TONE_PLAIN),
            count_cell(arena, row->longer, TONE_PLAIN), count_cell(arena, row->lost, TONE_WORSE),
            {arena_printf(arena, "%zu/%zu", row->preemptions[SIDE_CURRENT],
                          row->preemptions[SIDE_PROPOSED])});
    }
    return table;
}

struct table table_of_changes(struct arena *arena, struct contrasts users)
{
    static const struct heading headings[] = {
        {"", "User"},         {"", "Jobs"},       {"Mean", "current"},
        {"Mean", "proposed"}, {"Mean", "change"}, {"Total", "change"},
    };
    struct table table = {headings, ARRAY_LEN(headings), .has_users_text = true};
    EACH (row, users.rows, users.count)
        ADD_ROW(arena, &table, {row->name}, count_cell(arena, row->submitted, TONE_PLAIN),
                {duration_text(arena, row->sides[SIDE_CURRENT].mean_wait_s)},
                {duration_text(arena, row->sides[SIDE_PROPOSED].mean_wait_s)},
                change_cell(arena, duration_text, contrast_change_s(row), -1),
                change_cell(arena, duration_text, contrast_total_change_s(row), -1));
    return table;
}
