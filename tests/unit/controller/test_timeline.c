/* Use over time, as it reaches the store. */
#include "base/units.h"
#include "controller/core/watch/watch.h"
#include "engine/world.h"

#define BEGINNING_MS (1000 * DAY_MS)

struct site {
    struct core *core;
    struct world world;
};

static struct site site_open(void)
{
    struct policy *policy = world_policy((struct world_files){QUEUE("normal", "")});
    struct core *core = core_create(policy, 0, "here", BEGINNING_MS);
    return (struct site){core, {core->engine, policy}};
}

static void site_close(struct site *site)
{
    core_destroy(site->core);
    policy_destroy(site->world.policy);
}

/* The chart of the first hour, if the round at that time stores it. */
static const Pb__UseChart *stored_at(struct site *site, int64_t after_ms)
{
    struct round *round = core_flush(site->core, BEGINNING_MS + after_ms);
    const Pb__UseChart *first = NULL;
    EACH (entity, round ? round->entities.items : NULL, round ? round->entities.count : 0) {
        const Pb__UseChart *chart =
            entity->kind == ENTITY_USE ? MESSAGE_UNPACK(scratch, use_chart, entity->record) : NULL;
        first = chart && chart->start_ms == BEGINNING_MS ? chart : first;
    }
    round_destroy(round);
    return first;
}

static void slots_count_for_as_long_as_they_lasted(void **state)
{
    struct site site = site_open();
    assert_null(stored_at(&site, HOUR_MS / 2));
    SUBMIT(&site.world, .slots = 4);
    stored_at(&site, HOUR_MS / 2 + 45 * SECOND_MS);
    assert_null(stored_at(&site, 35 * MINUTE_MS));
    const Pb__UseChart *chart = stored_at(&site, 41 * MINUTE_MS);
    assert_non_null(chart);
    const double wanted[] = {[29] = 0, [30] = 1, [31] = 4, [40] = 4, [41] = 0};
    const size_t minutes[] = {29, 30, 31, 40, 41};
    EACH (minute, minutes, ARRAY_LEN(minutes))
        assert_float_equal(chart->lines[0]->pending[*minute], wanted[*minute], 1e-6);
    site_close(&site);
}

static void an_hour_keeps_only_its_mean_after_a_day(void **state)
{
    struct site site = site_open();
    SUBMIT(&site.world, .slots = 4);
    stored_at(&site, 45 * MINUTE_MS);
    assert_int_equal(stored_at(&site, DAY_MS)->step_ms, MINUTE_MS);
    const Pb__UseChart *chart = stored_at(&site, DAY_MS + 3 * HOUR_MS);
    assert_int_equal(chart->step_ms, HOUR_MS);
    assert_float_equal(chart->lines[0]->pending[0], 1, 1e-6);
    assert_true(chart_is_sound(chart));
    site_close(&site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(slots_count_for_as_long_as_they_lasted),
        TEST(an_hour_keeps_only_its_mean_after_a_day),
    };
    return RUN_SUITE(tests);
}
