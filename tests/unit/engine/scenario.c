#include "engine/scenario.h"

#include <stdlib.h>
#include <time.h>

static const char *scenario_file;

static bool matches(const char *got, const char *want)
{
    const char *gap = strstr(want, "...");
    if (!gap)
        return text_equal(got, want);
    size_t length = (size_t)(gap - want);
    if (strncmp(got, want, length) != 0)
        return false;
    for (got += length; !matches(got, gap + 3); got++)
        if (!*got)
            return false;
    return true;
}

static void end_victims(struct world *world)
{
    world_schedule(world);
    for (job_id id = 1; id <= world->last_job; id++) {
        struct run *following;
        for (struct run *run = engine_find_job(world->engine, id)->runs; run; run = following) {
            following = run->job_next;
            if (engine_wish(run) == WISH_END)
                engine_run_ended(world->engine, run,
                                 &(struct outcome){run->ending, 130, world->engine->now_ms});
        }
    }
}

static void describe_host(struct engine *engine, const struct cue *cue)
{
    struct host *host = engine_host(engine, cue->name);
    size_t count = 0;
    while (cue->attributes[count].resource)
        count++;
    engine_describe_host(engine, host, cue->attributes, count);
    if (!host->connected)
        engine_connect_host(engine, host, "boot");
}

static const char *running_slots(struct world *world)
{
    struct buffer text = {0};
    world_schedule(world);
    for (job_id id = 1; id <= world->last_job; id++) {
        int64_t slots = 0;
        for (struct run *run = engine_find_job(world->engine, id)->runs; run; run = run->job_next)
            slots += run->state == STATE_RUNNING ? run->slots : 0;
        buffer_separate(&text, " ");
        buffer_printf(&text, "%ld", slots);
    }
    return buffer_finish(&text, scratch);
}

static const char *share_priorities(struct world *world, const char *queue)
{
    struct buffer text = {0};
    world_schedule(world);
    struct share_views views =
        engine_view_shares(world->engine, engine_find_queue(world->engine, queue), scratch);
    EACH (view, views.items, views.count) {
        buffer_separate(&text, " ");
        buffer_printf(&text, "%s=%.3f", view->path, view->priority);
    }
    return buffer_finish(&text, scratch);
}

static const char *observe(struct world *world, const struct cue *cue)
{
    static const char *const wishes[] = {"run", "warn", "stop", "end"};
    switch (cue->kind) {
    case CUE_STATES:
        return world_states(world);
    case CUE_SLOTS:
        return running_slots(world);
    case CUE_ON:
        return world_placement(world, cue->job);
    case CUE_UNITS:
        return world_units(world, cue->job);
    case CUE_WHY:
        return world_why(world, cue->job);
    case CUE_WARNING:
        return world_warning(world, cue->job);
    case CUE_PROSPECTS:
        return world_prospects(world, cue->job);
    case CUE_SHARES:
        return share_priorities(world, cue->name);
    default:
        world_schedule(world);
        return wishes[engine_wish(world_run(world, cue->job))];
    }
}

static void act(struct world *world, const struct cue *cue)
{
    struct engine *engine = world->engine;
    int64_t number = cue->numbers[0];
    switch (cue->kind) {
    case CUE_OFFER:
        expect_number_at("refusal", world_offer(world, *cue->spec), number, scenario_file,
                         cue->line);
        break;
    case CUE_WAIT:
        world_wait(world, number);
        break;
    case CUE_UTC_OFFSET:
        engine_set_utc_offset(engine, number * SECOND_MS);
        break;
    case CUE_END:
        world_end(world, cue->job, 0);
        break;
    case CUE_VICTIMS_END:
        end_victims(world);
        break;
    case CUE_CONTROL:
        expect_number_at("refusal", world_control(world, cue->job, number, ROLE_OWNER),
                         REFUSED_NOTHING, scenario_file, cue->line);
        break;
    case CUE_USE_CPU:
        engine_run_used(engine, world_run(world, cue->job), number * SECOND_MS);
        break;
    case CUE_SET_PRIORITY:
        engine_set_priority(engine, engine_find_job(engine, cue->job), (double)number,
                            (double)cue->numbers[1]);
        break;
    case CUE_FAIL_LAUNCH:
        engine_run_refused(engine, world_run(world, cue->job), "no image");
        break;
    case CUE_HOST:
        describe_host(engine, cue);
        break;
    case CUE_CLOSE:
        engine_close_host(engine, engine_host(engine, cue->name), number, NULL);
        break;
    default:
        world_reconfigure(world, *cue->files);
    }
}

/* Goes on after a wrong observation, since the later ones help to explain it. */
static bool play(const struct scenario *scenario, bool without_shortcuts)
{
    struct world *world = world_create(scenario->hosts, scenario->files);
    bool right = true;
    world->engine->without_shortcuts = without_shortcuts;
    EACH (cue, scenario->cues, ARRAY_LEN(scenario->cues)) {
        if (cue->kind && !cue->want)
            act(world, cue);
        const char *got = cue->want ? observe(world, cue) : NULL;
        if (!got || matches(got, cue->want))
            continue;
        print_error("%s:%d%s:\n   got \"%s\"\n  want \"%s\"\n", scenario_file, cue->line,
                    without_shortcuts ? ", without shortcuts" : "", got, cue->want);
        right = false;
    }
    world_destroy(world);
    return right;
}

static void play_both_ways(void **state)
{
    assert_true(play(*state, false) && play(*state, true));
}

int scenarios_run(const char *file, const struct scenario *scenarios, size_t count)
{
    struct CMUnitTest *tests = arena_alloc(scratch, count, sizeof *tests);
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){scenarios[i].name, play_both_ways,
                                       .initial_state = (void *)&scenarios[i]};
    scenario_file = file;
    setenv("TZ", "UTC", true);
    tzset();
    int failures = _cmocka_run_group_tests(file, tests, count, NULL, NULL);
    scratch_release(NULL);
    return failures;
}
