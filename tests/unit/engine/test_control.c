#include "engine/world.h"

static void dependencies_follow_the_jobs_they_name(void **state)
{
    /* Job 1 is done, 2 failed with code 3, 3 runs, and array 4 has one done and one running. */
    static const struct {
        const char *condition;
        const char *why;
    } cases[] = {
        {"done(1) && exit(2) && started(3)", ""},
        {"exit(2, 3) && exit(2, > 2) && ended(2)", ""},
        {"done(4[1]) && numdone(4, == 1) && numrun(4, >= 1)", ""},
        {"done(2) || !done(3)", ""},
        {"done(3)", "its dependency does not hold yet"},
        {"done(4)", "its dependency does not hold yet"},
        {"done(2) || ended(3)", "its dependency does not hold yet"},
        {"done(2)", "its dependency can never hold"},
        {"exit(2, 4)", "its dependency can never hold"},
        {"numexit(4, > 1)", "its dependency can never hold"},
        {"!done(1) && done(3)", "its dependency can never hold"},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        struct world *world = world_create((struct world_hosts){1, 8}, (struct world_files){0});
        for (int i = 0; i < 3; i++)
            SUBMIT(world, "normal");
        SUBMIT(world, .indices = "1-2");
        expect_states(world, "RRRRR");
        job_id job = SUBMIT(world, .after = row->condition);
        world_end(world, 1, 0);
        world_end(world, 2, 3);
        world_end(world, 4, 0);
        expect_text(row->condition, world_why(world, job), row->why);
        world_destroy(world);
    }
}

static void a_chain_of_starts_unwinds_in_one_instant(void **state)
{
    struct world *world = world_create((struct world_hosts){1, 8}, (struct world_files){0});
    SUBMIT(world, "normal");
    SUBMIT(world, .after = "started(1)");
    SUBMIT(world, .after = "started(2)");
    expect_states(world, "RRR");
    world_destroy(world);
}

static void only_an_administrator_undoes_an_administrators_stop(void **state)
{
    struct world *world = world_create((struct world_hosts){1, 1}, (struct world_files){0});
    SUBMIT(world, .indices = "1-2");
    expect_states(world, "RP");
    assert_int_equal(world_control(world, 1, ACTION_RESUME, ROLE_OWNER), REFUSED_NOT_STOPPED);
    assert_int_equal(world_control(world, 1, ACTION_STOP, ROLE_ADMIN), REFUSED_NOTHING);
    assert_int_equal(world_control(world, 1, ACTION_RESUME, ROLE_OWNER), REFUSED_PERMISSION);
    expect_states(world, "UH");
    assert_int_equal(world_control(world, 1, ACTION_RESUME, ROLE_ADMIN), REFUSED_NOTHING);
    expect_states(world, "RP");
    world_destroy(world);
}

static void a_killed_job_keeps_its_room_until_its_host_says_that_it_has_gone(void **state)
{
    struct world *world = world_create((struct world_hosts){1, 1}, (struct world_files){0});
    SUBMIT(world, .indices = "1-2");
    SUBMIT(world, "normal");
    expect_states(world, "RPP");
    world_control(world, 1, ACTION_KILL, ROLE_OWNER);
    expect_states(world, "RFP");
    assert_int_equal(engine_wish(world_run(world, 1)), WISH_END);
    world_end(world, 1, 130);
    expect_states(world, "FFR");
    assert_int_equal(world_control(world, 1, ACTION_KILL, ROLE_OWNER), REFUSED_FINISHED);
    world_destroy(world);
}

static void the_members_of_a_limited_array_can_change_places(void **state)
{
    struct world *world = world_create((struct world_hosts){1, 1}, (struct world_files){0});
    struct engine *engine = world->engine;
    SUBMIT(world, "normal");
    struct job *array =
        engine_find_job(engine, SUBMIT(world, .indices = "1-3", .running_limit = 2));
    expect_states(world, "RPPP");
    struct job_terms terms = {.charge = array->party->charge,
                              .queue = job_queue(array),
                              .request = &array->shape->asked,
                              .running_limit = 2};
    engine_split_off(engine, array, &terms);
    engine_split_off(engine, array, &terms);
    engine_divide(engine, array, (struct stretch[]){{1, 1, 1}, {2, 1, 2}}, 2);
    engine_move_job(engine, array, 1, true, false);
    engine_move_job(engine, array, 2, false, false);
    world_end(world, 1, 0);
    expect_states(world, "DPRP");
    world_destroy(world);
}

/* Cures are tried on a copy of the job, and an interruptible queue asks for its next element. */
static void the_members_of_an_array_are_advised_like_any_job(void **state)
{
    struct world *world =
        world_create((struct world_hosts){1, 2},
                     (struct world_files){QUEUE(
                         "normal", "BACKFILL = Y\nRUNLIMIT = 60\nINTERRUPTIBLE_BACKFILL = 60")});
    struct engine *engine = world->engine;
    SUBMIT(world, "normal");
    struct job *array = engine_find_job(engine, SUBMIT(world, .slots = 2, .indices = "1-2"));
    struct job_terms terms = {
        .charge = array->party->charge, .queue = job_queue(array), .request = &array->shape->asked};
    engine_split_off(engine, array, &terms);
    engine_divide(engine, array, &(struct stretch){1, 1, 1}, 1);
    expect_states(world, "RPP");
    EACH_MEMBER (member, array) {
        struct plea plea = {member,
                            &member->shape->asked,
                            0,
                            CHANGE_BIT(CHANGE_TASKS),
                            world_admit_anywhere,
                            job_member_number(member)};
        struct advice advice = engine_advise(engine, &plea, scratch);
        assert_int_equal(advice.cure_count, 1);
        assert_int_equal(advice.cures->changes->value, 1);
    }
    world_destroy(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(dependencies_follow_the_jobs_they_name),
        TEST(a_chain_of_starts_unwinds_in_one_instant),
        TEST(only_an_administrator_undoes_an_administrators_stop),
        TEST(a_killed_job_keeps_its_room_until_its_host_says_that_it_has_gone),
        TEST(the_members_of_a_limited_array_can_change_places),
        TEST(the_members_of_an_array_are_advised_like_any_job),
    };
    return RUN_SUITE(tests);
}
