/* What follows an attempt, times that bind a job, and conditions on single elements. */
#include "base/units.h"
#include "engine/world.h"

static struct world *two_hosts(void)
{
    return world_create((struct world_hosts){2, 1}, (struct world_files){0});
}

static void end_with(struct world *world, job_id job, struct sequel sequel)
{
    struct run *run = world_run(world, job);
    engine_run_started(world->engine, run, world->engine->now_ms);
    engine_run_ended(world->engine, run,
                     &(struct outcome){ENDING_NATURAL, 9, world->engine->now_ms, .sequel = sequel});
}

static void give_timing(struct world *world, job_id id, struct timing timing)
{
    struct job *job = engine_find_job(world->engine, id);
    struct request request = request_plain(scratch);
    engine_modify_job(world->engine, job,
                      &(struct job_terms){.charge = job->party->charge,
                                          job_queue(job),
                                          &request,
                                          .timing = timing,
                                          .revision = 1});
}

static void a_code_can_count_as_success_unless_the_job_was_killed(void **state)
{
    struct world *world = two_hosts();
    SUBMIT(world, "normal");
    SUBMIT(world, "normal");
    expect_states(world, "RR");
    end_with(world, 1, (struct sequel){SEQUEL_SUCCESS});
    world_control(world, 2, ACTION_KILL, ROLE_OWNER);
    end_with(world, 2, (struct sequel){SEQUEL_REQUEUE});
    expect_states(world, "DF");
    world_destroy(world);
}

static void each_of_many_requeued_elements_keeps_its_own_record(void **state)
{
    const uint32_t count = 100000;
    struct world *world = two_hosts();
    struct job *job = engine_find_job(world->engine, SUBMIT(world, .indices = "1-100000"));
    struct setback *stored = arena_alloc(scratch, count, sizeof *stored);
    for (uint32_t position = 0; position < count; position++)
        stored[position] = (struct setback){position, .tally.requeues = position};
    engine_restore_standing(world->engine, job, &(struct standing){.setbacks = {stored, count}});
    world_schedule(world);
    end_with(world, 1, (struct sequel){SEQUEL_REQUEUE});
    assert_int_equal(job_setback(job, 0)->tally.requeues, 1);
    assert_null(job_setback(job, 1));
    for (uint32_t position = 2; position < count; position++)
        assert_int_equal(job_setback(job, position)->tally.requeues, position);
    world_destroy(world);
}

static void a_requeued_job_keeps_its_place_unless_it_is_sent_last(void **state)
{
    struct world *world = two_hosts();
    for (int i = 0; i < 3; i++)
        SUBMIT(world, .hosts = "h1");
    expect_states(world, "RPP");
    end_with(world, 1, (struct sequel){SEQUEL_REQUEUE});
    expect_states(world, "RPP");
    assert_int_equal(world_run(world, 1)->tally.requeues, 1);
    end_with(world, 1, (struct sequel){SEQUEL_REQUEUE, .goes_last = true});
    SUBMIT(world, .hosts = "h1");
    expect_states(world, "PRPP");
    world_end(world, 2, 0);
    expect_states(world, "PDRP");
    world_end(world, 3, 0);
    expect_states(world, "RDDP");
    world_destroy(world);
}

static void an_avoided_host_is_left_to_jobs_that_are_like_it_otherwise(void **state)
{
    struct world *world = two_hosts();
    for (int i = 0; i < 3; i++)
        SUBMIT(world, "normal");
    expect_text("first", world_placement(world, 1), "h1");
    end_with(world, 1, (struct sequel){SEQUEL_REQUEUE, .avoids_host = true});
    expect_states(world, "PRR");
    world_end(world, 3, 0);
    expect_states(world, "PRD");
    world_end(world, 2, 0);
    expect_text("second", world_placement(world, 1), "h2");
    world_destroy(world);
}

static void an_element_that_fails_everywhere_leaves_its_array_the_hosts(void **state)
{
    struct world *world = two_hosts();
    SUBMIT(world, .indices = "1-3", .running_limit = 1);
    expect_text("first", world_placement(world, 1), "h1");
    end_with(world, 1, (struct sequel){SEQUEL_REQUEUE, .avoids_host = true});
    expect_states(world, "RPP");
    expect_text("second", world_placement(world, 1), "h2");
    end_with(world, 1, (struct sequel){SEQUEL_REQUEUE, .avoids_host = true});
    expect_states(world, "HRP");
    world_destroy(world);
}

static void a_moved_element_does_not_take_its_array_along(void **state)
{
    struct world *world = two_hosts();
    SUBMIT(world, .indices = "1-2", .running_limit = 1);
    expect_text("first", world_placement(world, 1), "h1");
    end_with(world, 1, (struct sequel){SEQUEL_MOVE, .hosts = text_split(scratch, "h2", " ")});
    expect_text("moved", world_placement(world, 1), "h2");
    end_with(world, 1, (struct sequel){0});
    expect_states(world, "FR");
    expect_text("next", world_placement(world, 1), "h1");
    world_destroy(world);
}

static void a_retry_rests_ever_longer_and_a_release_clears_the_count(void **state)
{
    struct world *world = two_hosts();
    SUBMIT(world, "normal");
    for (int rest_s = 1; rest_s <= 4; rest_s *= 2) {
        const char *host = world_placement(world, 1);
        end_with(world, 1, (struct sequel){SEQUEL_RETRY});
        world_wait(world, rest_s - 1);
        expect_states(world, "P");
        world_wait(world, 1);
        assert_string_not_equal(world_placement(world, 1), host);
    }
    end_with(world, 1, (struct sequel){SEQUEL_RETRY, .holds = true});
    assert_non_null(strstr(world_why(world, 1), "failed too often"));
    world_control(world, 1, ACTION_RESUME, ROLE_OWNER);
    expect_states(world, "R");
    assert_int_equal(world_run(world, 1)->tally.retries, 0);
    assert_false(world_run(world, 1)->tally.has_run);
    world_destroy(world);
}

static void a_moved_job_goes_elsewhere_and_in_the_end_back(void **state)
{
    struct world *world = two_hosts();
    SUBMIT(world, "normal");
    SUBMIT(world, "normal");
    expect_states(world, "RR");
    end_with(world, 1, (struct sequel){SEQUEL_MOVE, .avoids_host = true});
    world_wait(world, 29);
    expect_states(world, "PR");
    world_wait(world, 1);
    expect_states(world, "RR");
    end_with(world, 1, (struct sequel){SEQUEL_MOVE, .hosts = text_split(scratch, "h2", " ")});
    world_wait(world, 3600);
    world_end(world, 2, 0);
    expect_text("named", world_placement(world, 1), "h2");
    world_destroy(world);
}

static void a_job_starts_at_its_time_and_dies_waiting_at_its_deadline(void **state)
{
    struct world *world = two_hosts();
    int64_t now_ms = world->engine->now_ms;
    give_timing(world, SUBMIT(world, "normal"), (struct timing){now_ms + MINUTE_MS});
    give_timing(world, SUBMIT(world, .indices = "1-2"),
                (struct timing){now_ms + MINUTE_MS, now_ms + 2 * MINUTE_MS});
    world_wait(world, 59);
    expect_states(world, "PPP");
    world_wait(world, 1);
    world_wait(world, 59);
    expect_states(world, "RRP");
    world_wait(world, 1);
    expect_states(world, "RRF");
    end_with(world, 2, (struct sequel){SEQUEL_REQUEUE});
    expect_states(world, "RFF");
    world_destroy(world);
}

static void what_ran_afterwards_can_be_depended_on(void **state)
{
    struct world *world = world_create((struct world_hosts){1, 9}, (struct world_files){0});
    SUBMIT(world, "normal");
    SUBMIT(world, "normal");
    SUBMIT(world, .after = "post_err(1) && post_done(2)");
    SUBMIT(world, .after = "post_done(1) || post_err(2)");
    expect_states(world, "RRPP");
    engine_run_ended(world->engine, world_run(world, 1),
                     &(struct outcome){.failed_afterwards = true});
    world_end(world, 2, 1);
    expect_states(world, "DFRP");
    expect_text("why", world_why(world, 4), "its dependency can never hold");
    world_destroy(world);
}

static void paired_elements_follow_two_arrays_at_once(void **state)
{
    struct world *world = world_create((struct world_hosts){1, 9}, (struct world_files){0});
    SUBMIT(world, .indices = "1-2");
    SUBMIT(world, .indices = "5-6");
    SUBMIT(world, .indices = "1-2", .after = "done(1[*]) && ended(2[*])");
    expect_states(world, "RRRRPP");
    world_end(world, 1, 1);
    world_end(world, 1, 0);
    world_end(world, 2, 0);
    expect_states(world, "FDDRPP");
    world_end(world, 2, 1);
    expect_states(world, "FDDFPR");
    world_destroy(world);
}

/* As the controller does for bsub -U. */
static void name_reservation(struct world *world, job_id id)
{
    struct job *job = engine_find_job(world->engine, id);
    struct request request = request_plain(scratch);
    struct job_terms terms = {.charge = job->party->charge, job_queue(job), &request};
    terms.charge.reservation = "night";
    engine_modify_job(world->engine, job, &terms);
}

static void a_job_runs_only_while_and_where_its_reservation_stands(void **state)
{
    struct world *world = world_create(
        (struct world_hosts){2, 1},
        (struct world_files){
            .resources = SECTION("Reservation",
                                 "NAME = night\nHOSTS = h2\nUSERS = ann\nTIME_WINDOW = 1-2")});
    name_reservation(world, SUBMIT(world, "normal"));
    name_reservation(world, SUBMIT(world, "normal"));
    world_wait(world, 3599);
    expect_states(world, "PP");
    world_wait(world, 1);
    expect_states(world, "RP");
    expect_text("host", world_placement(world, 1), "h2");
    world_wait(world, 3599);
    world_schedule(world);
    assert_int_equal(engine_wish(world_run(world, 1)), WISH_RUN);
    world_wait(world, 1);
    world_schedule(world);
    assert_int_equal(world_run(world, 1)->ending, ENDING_DEADLINE);
    assert_non_null(strstr(world_why(world, 2), "does not stand until"));
    world_destroy(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_code_can_count_as_success_unless_the_job_was_killed),
        TEST(each_of_many_requeued_elements_keeps_its_own_record),
        TEST(a_requeued_job_keeps_its_place_unless_it_is_sent_last),
        TEST(an_avoided_host_is_left_to_jobs_that_are_like_it_otherwise),
        TEST(an_element_that_fails_everywhere_leaves_its_array_the_hosts),
        TEST(a_moved_element_does_not_take_its_array_along),
        TEST(a_retry_rests_ever_longer_and_a_release_clears_the_count),
        TEST(a_moved_job_goes_elsewhere_and_in_the_end_back),
        TEST(a_job_starts_at_its_time_and_dies_waiting_at_its_deadline),
        TEST(what_ran_afterwards_can_be_depended_on),
        TEST(paired_elements_follow_two_arrays_at_once),
        TEST(a_job_runs_only_while_and_where_its_reservation_stands),
    };
    return RUN_SUITE(tests);
}
