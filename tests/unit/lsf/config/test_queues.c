#include "lsf/config/keys.h"
#include "lsf/config/site.h"

static void switches_are_off_until_set(void **state)
{
#define SWITCH(lines, field)                                                                       \
    {                                                                                              \
        lines, offsetof(struct queue_policy, field)                                                \
    }
    static const struct {
        const char *lines;
        size_t offset;
    } cases[] = {
        SWITCH("JOB_ORDER = STRICT", strict),
        SWITCH("EXCLUSIVE = Y", allows_exclusive),
        SWITCH("EXCLUSIVE = CU[rack]", allows_exclusive),
        SWITCH("IGNORE_DEADLINE = Y", ignores_deadline),
        SWITCH("TERMINATE_WHEN = WINDOW", killed_by_window),
        SWITCH("PROTECT_GANGS = Y", protects_gangs),
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        const char *queue = (const char *)site_queue(row->lines, NULL);
        EACH (other, cases, ARRAY_LEN(cases))
            expect_number(row->lines, queue[other->offset], other->offset == row->offset);
    }
}

static void times_and_windows(void **state)
{
    const struct queue_policy *queue = site_queue(
        "DISPATCH_WINDOW = 20-7 5:19:00-1:7:00\nRUN_WINDOW = 8:30-9\nJOB_ORDER = ADAPTIVE\n"
        "INTERRUPTIBLE_BACKFILL = 90\nRUNLIMIT = 60\nPREEMPT_WITHIN_QUEUE = SHARE",
        "ESTIMATED_RUNTIME = 1:10");
    assert_int_equal(queue->dispatch_windows.count, 2);
    assert_int_equal(queue->dispatch_windows.items[1].end, DAY_MINUTES + 7 * 60);
    assert_int_equal(queue->run_windows.items->begin, 8 * 60 + 30);
    assert_int_equal(queue->order, ORDER_ADAPTIVELY);
    assert_int_equal(queue->interruptible_ms, 90 * SECOND_MS);
    assert_int_equal(queue->preempts_within, WITHIN_BY_SHARE);
    assert_int_equal(queue->estimate_ms, 70 * MINUTE_MS);
    assert_int_equal(site_queue("ESTIMATED_RUNTIME = 5", "ESTIMATED_RUNTIME = 9")->estimate_ms,
                     5 * MINUTE_MS);
}

static void placement(void **state)
{
    const struct placement *got =
        &site_queue("PLACEMENT = LOAD[2.5] BINPACK\nPLACEMENT_WEIGHTS = [slots, 5] [swap, 0]\n"
                    "LOAD_CEILING = 75%",
                    NULL)
             ->placement;
    assert_true(got->weights[SCORE_PACK] == 1 && got->weights[SCORE_SPREAD] == 0 &&
                got->weights[SCORE_LOAD] == 2.5);
    assert_int_equal(got->resource_count, 2);
    assert_true(got->resources[0].weight == 5 && got->resources[1].weight == 0);
    assert_string_equal(got->resources[1].resource, "swp");
    assert_true(got->load_ceiling == 0.75 && got->memory_ceiling == 0.75 && !got->memory_bias);

    got = &site_queue("PLACEMENT = BALANCE[2] LOAD\nPLACEMENT_WEIGHTS = [swap, 0] [mut, 3]\n"
                      "LOAD_CEILING = 75% 50%",
                      NULL)
               ->placement;
    assert_true(got->weights[SCORE_BALANCE] == 2 && got->resource_count == 1);
    assert_true(got->memory_bias == 0.5 && got->load_ceiling == 0.75 && got->memory_ceiling == 0.5);
    assert_string_equal(site_findings((struct site){
                            QUEUE_BLOCK("q", "PLACEMENT = BALANCE\nPLACEMENT_WEIGHTS = [mem, 0]")}),
                        "");
}

static struct rebalancing rebalancing_of(const char *params)
{
    return site_policy((struct site){.params = params})->rebalancing;
}

static void rebalancing(void **state)
{
    static const struct mistake terms[] = {
        {"REBALANCE = COLD[80]", "2: error: REBALANCE: COLD must be below HOT"},
        {"REBALANCE = HOT[90, 30]", "2: error: REBALANCE: COLD must be below HOT"},
        {"REBALANCE = HOT[0.8]", "2: error: REBALANCE: expected HOT[n] or"},
        {"REBALANCE = HOT[101]", "2: error: REBALANCE: expected HOT[n] or"},
        {"REBALANCE = COLD", "2: error: REBALANCE: expected COLD[n] or"},
        {"REBALANCE = INTERVAL[0]", "2: error: REBALANCE: expected INTERVAL[minutes]"},
        {"REBALANCE = DRAIN[1]", "2: error: REBALANCE: DRAIN takes no brackets"},
        {"REBALANCE = Y", "2: warning: REBALANCE: no queue has REBALANCE = Y"},
    };
    static const struct mistake queues[] = {
        {"REBALANCE = N", "3: warning: REBALANCE: it needs REBALANCE in lsb.params"},
        {"REBALANCE = DRAIN", "3: warning: REBALANCE: under DRAIN it needs PLACEMENT = BINPACK"},
    };
    struct rebalancing got = rebalancing_of("REBALANCE = Y");
    assert_true(got.interval_ms == 5 * MINUTE_MS && got.cold[1] == 0.3 && got.hot[0] == 0.8);
    got = rebalancing_of("REBALANCE = INTERVAL[0.5] COLD[25%] HOT[50, 75] DRAIN");
    assert_true(got.interval_ms == 30 * SECOND_MS && got.drains);
    assert_true(got.cold[0] == 0.25 && got.cold[1] == 0.25 && got.hot[0] == 0.5 &&
                got.hot[1] == 0.75);
    assert_int_equal(rebalancing_of("REBALANCE = N").interval_ms, 0);
    assert_false(site_queue("REBALANCE = Y", "REBALANCE = DRAIN")->rebalanced);
    EXPECT_MISTAKES(terms, .params = "%s");
    EXPECT_MISTAKES(queues, QUEUE_BLOCK("q", "REBALANCE = Y"), "%s");
}

static void application_profiles(void **state)
{
    const struct site site = {
        .params = "DEFAULT_APPLICATION = plain",
        .applications = BLOCK("Application", "NAME = plain") BLOCK(
            "Application", "NAME = sim\nRES_REQ = rusage[lic=2]\nRUNLIMIT = 10 20\nMEMLIMIT = 1G\n"
                           "#if time(8-18)\nRUNTIME = 5\n#endif")};
    const struct policy *policy = site_policy_at(site, 8 * 60);
    const struct application_profile *sim = policy_application(policy, "sim");
    assert_string_equal(policy->default_application, "plain");
    assert_int_equal(policy_application(policy, "plain")->run_limit_ms.ceiling, UNLIMITED);
    assert_int_equal(group_amount(sim->request.groups, "lic")->quantity, 2);
    assert_int_equal(sim->run_limit_ms.usual, 10 * MINUTE_MS);
    assert_int_equal(sim->run_limit_ms.ceiling, 20 * MINUTE_MS);
    assert_int_equal(sim->memory_limit_bytes.ceiling, GIB);
    assert_int_equal(sim->estimate_ms, 5 * MINUTE_MS);
    assert_int_equal(policy_application(site_policy(site), "sim")->estimate_ms, 0);
    assert_null(site_policy((struct site){.params = site.params})->default_application);
}

static void no_key_is_listed_twice(void **state)
{
    EACH (kind, section_kinds, section_kind_count) {
        EACH (key, (*kind)->keys, (*kind)->key_count) {
            expect_number(key->name, section_knows_unsupported(*kind, key->name), false);
            expect_number(key->name, section_key(*kind, key->name) == key, true);
        }
    }
}

static void mistakes_are_reported(void **state)
{
    static const struct mistake queues[] = {
        {"RUN_WINDOW = 9 - 17", "3: warning: RUN_WINDOW: expected a window such as"},
        {"RUN_WINDOW = 9-9", "3: warning: RUN_WINDOW: the window 9-9 ends as it begins"},
        {"PLACEMENT = PACK", "3: error: PLACEMENT: expected BINPACK, SPREAD, LOAD or BALANCE"},
        {"PLACEMENT = LOAD[0]", "3: error: PLACEMENT: the weight of LOAD must be"},
        {"PLACEMENT_WEIGHTS = [mem, 1]", "3: warning: PLACEMENT_WEIGHTS: it needs PLACEMENT"},
        {"PLACEMENT_WEIGHTS = [mem, -1]\nPLACEMENT = SPREAD",
         "3: error: PLACEMENT_WEIGHTS: the weight"},
        {"PLACEMENT_WEIGHTS = [ut, 2]\nPLACEMENT = SPREAD",
         "3: warning: PLACEMENT_WEIGHTS: it needs PLACEMENT = LOAD for ut and mut"},
        {"PLACEMENT_WEIGHTS = [ut, 2] [mem, 2]\nPLACEMENT = LOAD",
         "3: warning: PLACEMENT_WEIGHTS: it needs PLACEMENT = BINPACK, SPREAD or BALANCE"},
        {"PLACEMENT_WEIGHTS = [ut, 0] [mut, 0]\nPLACEMENT = LOAD",
         "3: error: PLACEMENT_WEIGHTS: ut and mut cannot"},
        {"PLACEMENT_WEIGHTS = [ut, 1] [ut, 2]\nPLACEMENT = LOAD",
         "3: error: PLACEMENT_WEIGHTS: ut stands twice"},
        {"LOAD_CEILING = 80% 90", "3: error: LOAD_CEILING: expected a percentage"},
        {"LOAD_CEILING = 1% 2% 3%", "3: error: LOAD_CEILING: expected a percentage"},
        {"LOAD_CEILING = 0.8", "3: error: LOAD_CEILING: expected a percentage such as 80%"},
        {"RES_REQ = {1*{mem>1} + 2*{mem>2}} || {3*{}}",
         "3: warning: RES_REQ: only a job may have alternatives that are compound"},
    };
    static const struct mistake applications[] = {
        {"RUNTIME = 5", "1: warning: NAME: it is missing"},
        {"NAME = a\nPREEMPT_DELAY = 0", "3: warning: PREEMPT_DELAY: 0 leaves the queue's value"},
        {"NAME = a\nBIND_JOB = x", "3: warning: BIND_JOB: unsupported"},
    };
    EXPECT_MISTAKES(queues, QUEUE_BLOCK("q", "%s"));
    EXPECT_MISTAKES(applications, .applications = BLOCK("Application", "%s"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(switches_are_off_until_set),
        TEST(times_and_windows),
        TEST(placement),
        TEST(rebalancing),
        TEST(application_profiles),
        TEST(no_key_is_listed_twice),
        TEST(mistakes_are_reported),
    };
    return RUN_SUITE(tests);
}
