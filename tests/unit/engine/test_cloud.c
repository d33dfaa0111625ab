/* How many hosts of which template the waiting jobs need, and whom borrowed hosts serve. */
#include "engine/cloud/cloud.h"
#include "engine/random_play.h"
#include "engine/scenario.h"

#define BORROWS(more) NORMAL("RC_HOSTS = all\nEXCLUSIVE = Y\n" more)
#define RESOURCES SECTION("Resource", "RESOURCENAME TYPE\naws Boolean\nfast Boolean\nlic Numeric")

static struct attribute small[] = {{"slots", 4}, {"mem", 8 * GIB}, {"aws", 1}};
static struct attribute large[] = {
    {"slots", 16}, {"mem", 64 * GIB}, {"ngpus_physical", 2}, {"fast", 1}};

static const struct cloud_template both[] = {
    {"p", "large", 0, 2, large, ARRAY_LEN(large)},
    {"p", "small", 5, 3, small, ARRAY_LEN(small)},
};

static void offer(struct engine *engine, const struct cloud_template *templates)
{
    engine_set_catalogue(
        engine, (struct cloud_catalogue){(struct cloud_template *)templates, ARRAY_LEN(both)});
}

static void add_provider(struct engine *engine, struct policy *policy)
{
    static struct cloud_provider provider = {"p"};
    policy->cloud.sources = (struct cloud_sources){"/", &provider, 1};
    engine_configure(engine, policy);
    offer(engine, both);
}

static struct world *cloudy(int own_slots, struct world_files files)
{
    files.queues = text_or(files.queues, BORROWS(""));
    files.shared = RESOURCES;
    struct world *world = world_create((struct world_hosts){1, own_slots, 8}, files);
    add_provider(world->engine, world->policy);
    return world;
}

/* As "2 small, 1 large". `here` and `coming` are small hosts of the default account. */
static const char *wanted(struct world *world, struct host *here, int64_t coming)
{
    struct cloud_lot lot = {{"p", "small", "default"}, coming + (here != NULL), coming};
    struct buffer text = {0};
    world_schedule(world);
    struct cloud_demand demand =
        engine_reckon_demand(world->engine, (struct cloud_lots){&lot, 1},
                             (struct host_array){&here, here != NULL}, scratch);
    EACH (each, demand.wanted.items, demand.wanted.count) {
        buffer_separate(&text, ", ");
        buffer_printf(&text, "%ld %s", each->count, each->traits[TRAIT_TEMPLATE]);
        if (!text_equal(each->traits[TRAIT_ACCOUNT], "default"))
            buffer_printf(&text, " for %s", each->traits[TRAIT_ACCOUNT]);
    }
    if (demand.awaited.count)
        buffer_printf(&text, " beside %s", demand.awaited.items[0]->name);
    return buffer_finish(&text, scratch);
}

static struct host *arrive(struct world *world, const char *name, const char *account)
{
    struct host *host = engine_host_in_vacancy(world->engine, name);
    engine_lend_host(world->engine, host, &(struct loan){account, small, ARRAY_LEN(small)});
    engine_describe_host(world->engine, host, small, 2);
    engine_connect_host(world->engine, host, "boot");
    return host;
}

static void submit_many(struct world *world, int count, struct job_spec spec)
{
    for (int i = 0; i < count; i++)
        world_submit(world, spec);
}

static void jobs_are_packed_as_they_would_be_placed(void **state)
{
    static const struct {
        const char *name;
        int count;
        struct job_spec spec;
        const char *want;
        struct world_files files;
        int coming;
    } cases[] = {
        {"no jobs", 0, {0}, ""},
        {"one host exactly", 4, {0}, "1 small"},
        {"one job more", 5, {0}, "2 small"},
        {"on to the next template", 13, {0}, "3 small, 1 large"},
        {"up to every cap", 1, {.indices = "1-1000"}, "3 small, 2 large"},
        {"an array's own limit", 1, {.indices = "1-1000", .running_limit = 5}, "2 small"},
        {"memory", 3, {.requirement = "rusage[mem=3G]"}, "2 small"},
        {"too much for the first", 1, {.requirement = "rusage[mem=9G]"}, "1 large"},
        {"too much for any", 1, {.requirement = "rusage[mem=65G]"}, ""},
        {"select", 1, {.requirement = "select[fast]"}, "1 large"},
        {"a new host is idle", 1, {.requirement = "select[ut < 0.5]"}, "1 small"},
        {"GPUs", 3, {.gpus = "num=1"}, "2 large"},
        {"exclusive", 2, {.exclusive = true}, "2 small"},
        {"one host", 1, {.slots = 5, .requirement = "span[hosts=1]"}, "1 large"},
        {"tiles", 1, {.slots = 3, .requirement = "span[ptile=1]"}, "3 small"},
        {"a gang", 1, {.slots = 12}, "3 small"},
        {"a gang is whole or absent", 1, {.slots = 4, .requirement = "span[ptile=1]"}, ""},
        {"its own hosts", 1, {.hosts = "h1", .requirement = "select[aws]"}, ""},
        {"enough are coming", 8, {0}, "", .coming = 2},
        {"too few are coming", 9, {0}, "1 small", .coming = 2},
        {"a part of a gang is coming", 1, {.slots = 12}, "2 small", .coming = 1},
        {"no RC_HOSTS", 1, {0}, "", {NORMAL("")}},
        {"none", 1, {0}, "", {NORMAL("RC_HOSTS = none")}},
        {"one kind", 1, {0}, "1 large", {NORMAL("RC_HOSTS = fast")}},
        {"an account", 1, {0}, "1 small for x", {BORROWS("RC_ACCOUNT = x")}, .coming = 1},
        {"a closed window", 1, {0}, "", {BORROWS("DISPATCH_WINDOW = 12:00-13:00")}},
        {"a user's limit", 20, {0}, "2 small", {BORROWS("UJOB_LIMIT = 5")}},
        {"a limit on each host", 2, {0}, "2 small", {BORROWS("HJOB_LIMIT = 1")}},
        {"a quota", 20, {0}, "2 small", {BORROWS("CAPACITY = 5")}},
        {"licences",
         9,
         {.slots = 4, .requirement = "rusage[lic=1]"},
         "2 small",
         {.cluster = SECTION("ResourceMap", "RESOURCENAME LOCATION\nlic (2@[all])")}},
        {"flags", 1, {0}, "1 large", {.conf = "LSB_RC_EXTERNAL_HOST_FLAG=fast"}},
        {"each template",
         99,
         {0},
         "1 small, 1 large",
         {.conf = "LSB_RC_MAX_INSTANCES_PER_TEMPLATE=1"}},
        {"a step", 99, {0}, "2 small", {.conf = "LSB_RC_MAX_NEWDEMAND=2"}},
        {"a gang above a step", 2, {.slots = 12}, "3 small", {.conf = "LSB_RC_MAX_NEWDEMAND=2"}},
        {"on their way", 99, {0}, "1 small", {.params = "RC_MAX_REQUESTS = 2"}, .coming = 1},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        struct world *world = cloudy(0, row->files);
        submit_many(world, row->count, row->spec);
        expect_text(row->name, wanted(world, NULL, row->coming), row->want);
        world_destroy(world);
    }
}

static void a_job_that_waits_for_more_than_room_is_no_demand(void **state)
{
    struct world *world = cloudy(1, (struct world_files){BORROWS("UJOB_LIMIT = 1")});
    struct queue *queue = engine_find_queue(world->engine, "normal");
    submit_many(world, 2, (struct job_spec){0});
    SUBMIT(world, .user = "bob", .after = "done(1)");
    job_id held = SUBMIT(world, .user = "cat");
    world_control(world, held, ACTION_STOP, ROLE_OWNER);
    expect_text("limit, dependency, hold", wanted(world, NULL, 0), "");
    world_control(world, held, ACTION_RESUME, ROLE_OWNER);
    engine_latch_queue(world->engine, queue, &queue->inactive, true, NULL);
    expect_text("inactive", wanted(world, NULL, 0), "");
    engine_latch_queue(world->engine, queue, &queue->inactive, false, NULL);
    expect_text("released", wanted(world, NULL, 0), "1 small");
    world_destroy(world);
}

static void a_job_that_holds_a_reservation_is_demand(void **state)
{
    struct world *world = cloudy(
        2, (struct world_files){BORROWS("SLOT_RESERVE = MAX_RESERVE_TIME[99]\nQJOB_LIMIT = 4")});
    submit_many(world, 2, (struct job_spec){.slots = 2});
    expect_text("reserved", wanted(world, NULL, 0), "1 small");
    assert_non_null(engine_find_job(world->engine, 2)->reservation);
    world_destroy(world);
}

static void either_threshold_will_do(void **state)
{
    struct world *world =
        cloudy(0, (struct world_files){BORROWS("RC_DEMAND_POLICY = THRESHOLD[[2, 10] [5, 0]]")});
    submit_many(world, 2, (struct job_spec){0});
    world_wait(world, MINUTES(10) - 1);
    expect_text("too soon", wanted(world, NULL, 0), "");
    assert_true(text_starts(world_why(world, 1), "too few jobs of its queue have waited"));
    world_wait(world, 1);
    expect_text("in time", wanted(world, NULL, 0), "1 small");
    world_control(world, 1, ACTION_KILL, ROLE_OWNER);
    submit_many(world, 3, (struct job_spec){0});
    expect_text("too few", wanted(world, NULL, 0), "");
    SUBMIT(world, .slots = 1);
    expect_text("enough", wanted(world, NULL, 0), "2 small");
    world_destroy(world);
}

static void a_switched_job_counts_from_its_submission(void **state)
{
    struct world *world =
        cloudy(0, (struct world_files){BORROWS("RC_DEMAND_POLICY = THRESHOLD[[1, 10]]")
                                           QUEUE("other", "")});
    struct job *old = engine_find_job(world->engine, SUBMIT(world, .queue = "other"));
    world_wait(world, MINUTES(10));
    SUBMIT(world, .queue = "normal");
    expect_text("only a young one", wanted(world, NULL, 0), "");
    struct request request = request_plain(scratch);
    engine_modify_job(world->engine, old,
                      &(struct job_terms){.charge = old->party->charge,
                                          engine_queue(world->engine, "normal"),
                                          &request});
    expect_text("an old one behind it", wanted(world, NULL, 0), "1 small");
    world_destroy(world);
}

static void a_cap_goes_to_the_higher_queue(void **state)
{
    struct world *world = cloudy(0, (struct world_files){BORROWS("") QUEUE(
                                        "high", "PRIORITY = 99\nRC_HOSTS = aws\nRC_ACCOUNT = x")});
    world->policy->cloud.sources.caps = &(struct cloud_cap){"thrift", .most = 2};
    world->policy->cloud.sources.cap_count = 1;
    submit_many(world, 5, (struct job_spec){0});
    SUBMIT(world, .queue = "high");
    expect_text("shared cap", wanted(world, NULL, 0), "1 small for x, 1 small");
    assert_true(text_starts(world_why(world, 4), "hosts have been asked for"));
    assert_true(
        text_starts(world_why(world, 5), "no more hosts can be borrowed: policy thrift allows 2"));
    world_destroy(world);
}

static void a_resting_template_gives_way(void **state)
{
    struct world *world = cloudy(0, (struct world_files){0});
    struct cloud_template templates[] = {both[0], both[1]};
    templates[1].trouble = "p: sold out";
    templates[1].rests = true;
    offer(world->engine, templates);
    SUBMIT(world, .requirement = "select[aws]");
    SUBMIT(world, .slots = 1);
    expect_text("resting", wanted(world, NULL, 0), "1 large");
    assert_true(text_starts(world_why(world, 1), "hosts could not be borrowed from p: sold out"));
    world_destroy(world);
}

static void the_room_of_hosts_that_are_here_is_counted_on(void **state)
{
    struct world *world = cloudy(0, (struct world_files){0});
    struct host *host = arrive(world, "c1", "default");
    SUBMIT(world, .slots = 1);
    SUBMIT(world, .slots = 7);
    expect_text("gang", wanted(world, host, 0), "1 small beside c1");
    world_destroy(world);

    world = cloudy(0, (struct world_files){BORROWS("HJOB_LIMIT = 1")});
    host = arrive(world, "c1", "default");
    submit_many(world, 2, (struct job_spec){0});
    expect_text("limited there", wanted(world, host, 0), "1 small");
    world_destroy(world);
}

static void a_borrowed_host_serves_its_own_queues_and_comes_last(void **state)
{
    struct world *world =
        cloudy(1, (struct world_files){BORROWS("HOSTS = h1") QUEUE("home", "")
                                           QUEUE("other", "RC_HOSTS = all\nRC_ACCOUNT = x")
                                               QUEUE("picky", "RC_HOSTS = fast")});
    arrive(world, "c1", "default");
    expect_text("own first", world_placement(world, SUBMIT(world, .slots = 1)), "h1");
    SUBMIT(world, .queue = "home");
    SUBMIT(world, .queue = "other");
    SUBMIT(world, .queue = "picky");
    SUBMIT(world, .requirement = "select[aws]");
    expect_states(world, "RPPPR");
    world_destroy(world);
}

static void only_what_no_template_could_run_is_warned_of(void **state)
{
    struct world *world = cloudy(1, (struct world_files){0});
    expect_text("fits", world_warning(world, SUBMIT(world, .slots = 32, .gpus = "num=2")), "");
    assert_string_not_equal(world_warning(world, SUBMIT(world, .gpus = "num=3")), "");
    assert_int_equal(world_offer(world, (struct job_spec){.slots = 1 + 3 * 4 + 2 * 16 + 1}),
                     REFUSED_TOO_MANY_TASKS);
    world_destroy(world);
}

static void a_new_host_takes_the_place_of_one_that_is_gone(void **state)
{
    struct world *world = cloudy(0, (struct world_files){0});
    struct host *host = arrive(world, "c1", "default");
    engine_close_host(world->engine, host, true, "bad");
    engine_disconnect_host(world->engine, host);
    engine_clear_changes(world->engine);
    engine_retire_host(world->engine, host);
    engine_configure(world->engine, world->policy);
    job_id job = SUBMIT(world, .slots = 4);
    assert_null(engine_find_host(world->engine, "c1"));
    assert_null(strstr(world_why(world, job), "c1"));

    assert_ptr_equal(arrive(world, "c2", "default"), host);
    expect_text("reused", world_placement(world, job), "4*c2");
    world_destroy(world);
}

static void a_new_host_is_not_shut_by_the_windows_of_the_one_that_is_gone(void **state)
{
    const char *windows = SECTION("Host", "HOST_NAME DISPATCH_WINDOW\nc1 (12:00-13:00)");
    struct world *world = cloudy(0, (struct world_files){.hosts = windows});
    struct host *host = arrive(world, "c1", "default");
    job_id job = SUBMIT(world, .slots = 4);
    expect_states(world, "P");
    engine_disconnect_host(world->engine, host);
    engine_clear_changes(world->engine);
    engine_retire_host(world->engine, host);

    assert_ptr_equal(arrive(world, "c2", "default"), host);
    expect_text("open", world_placement(world, job), "4*c2");
    world_destroy(world);
}

static void step_with_cloud(struct play *play)
{
    play_event(play);
    if (!play->policy->cloud.sources.provider_count) {
        EACH (queue, play->policy->queues, play->policy->queue_count)
            queue->borrowing = (struct borrowing){true, .account = "default"};
        play->policy->cloud.most_at_once = play->policy->cloud.most_coming = 99;
        add_provider(play->engine, play->policy);
    }
    play_schedule(play, play->engine->now_ms + SECOND_MS);
}

static void reckoning_keeps_to_the_caps_and_changes_no_decision(void **state)
{
    int64_t hosts = 0;
    for (uint64_t seed = 0; next_seed(&seed, 100);) {
        struct play *plays[] = {play_create(seed, false, false), play_create(seed, false, false)};
        struct arena arena = {0};
        for (int step = 0; step < 60; step++) {
            EACH (play, plays, ARRAY_LEN(plays))
                step_with_cloud(*play);
            expect_text("decisions", buffer_text(&plays[0]->decisions),
                        buffer_text(&plays[1]->decisions));
            struct cloud_demand demand = engine_reckon_demand(
                plays[0]->engine, (struct cloud_lots){0}, (struct host_array){0}, &arena);
            EACH (lot, demand.wanted.items, demand.wanted.count) {
                assert_in_range(lot->count, 1,
                                both[text_equal(lot->traits[TRAIT_TEMPLATE], "small")].most);
                hosts += lot->count;
            }
        }
        arena_free(&arena);
        EACH (play, plays, ARRAY_LEN(plays))
            play_destroy(*play);
    }
    assert_true(hosts > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(jobs_are_packed_as_they_would_be_placed),
        TEST(a_job_that_waits_for_more_than_room_is_no_demand),
        TEST(a_job_that_holds_a_reservation_is_demand),
        TEST(either_threshold_will_do),
        TEST(a_switched_job_counts_from_its_submission),
        TEST(a_cap_goes_to_the_higher_queue),
        TEST(a_resting_template_gives_way),
        TEST(the_room_of_hosts_that_are_here_is_counted_on),
        TEST(a_borrowed_host_serves_its_own_queues_and_comes_last),
        TEST(only_what_no_template_could_run_is_warned_of),
        TEST(a_new_host_takes_the_place_of_one_that_is_gone),
        TEST(a_new_host_is_not_shut_by_the_windows_of_the_one_that_is_gone),
        TEST(reckoning_keeps_to_the_caps_and_changes_no_decision),
    };
    return RUN_SUITE(tests);
}
