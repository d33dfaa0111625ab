#include "lsf/config/site.h"
#include "lsf/syntax/values.h"

#define REQUEUE "JOB_CONTROLS = SUSPEND[brequeue $LSB_JOBID]\n"

static void what_becomes_of_a_victim(void **state)
{
    static const struct {
        const char *lines;
        enum preempt_action want;
    } cases[] = {
        {"", PREEMPT_SUSPEND},
        {"PREEMPT_ACTION = requeue", PREEMPT_REQUEUE},
        {"TERMINATE_WHEN = WINDOW", PREEMPT_SUSPEND},
        {"TERMINATE_WHEN = WINDOW PREEMPT", PREEMPT_KILL},
        {REQUEUE, PREEMPT_REQUEUE},
        {"JOB_CONTROLS = RESUME[SIGCONT] SUSPEND[/opt/bin/bkill ${LSB_JOBID}]", PREEMPT_KILL},
        {"JOB_CONTROLS = SUSPEND[bkill -s TSTP $LSB_JOBID]", PREEMPT_SUSPEND},
        {REQUEUE "TERMINATE_WHEN = PREEMPT", PREEMPT_KILL},
        {"PREEMPT_ACTION = SUSPEND\nTERMINATE_WHEN = PREEMPT", PREEMPT_SUSPEND},
    };
    EACH (row, cases, ARRAY_LEN(cases))
        expect_number(row->lines, site_queue(row->lines, NULL)->preempt_action, row->want);
}

static void guards_pass_from_the_cluster_to_queues_but_not_to_applications(void **state)
{
    static const int64_t cluster[GUARDS] = {[GUARD_MOST_TIMES] = 1,
                                            [GUARD_MOST_TOTAL_MS] = 2 * MINUTE_MS,
                                            [GUARD_LEAST_STRETCH_MS] = 3 * MINUTE_MS,
                                            [GUARD_RAN_MS] = 4 * MINUTE_MS,
                                            [GUARD_LEFT_PERCENT] = 5,
                                            [GUARD_DELAY_MS] = 6 * SECOND_MS};
    static const int64_t own[GUARDS] = {[GUARD_MOST_TIMES] = 9,
                                        [GUARD_MOST_TOTAL_MS] = 2 * MINUTE_MS,
                                        [GUARD_RAN_PERCENT] = 100,
                                        [GUARD_LEFT_MS] = 7 * MINUTE_MS,
                                        [GUARD_DELAY_MS] = 6 * SECOND_MS};
    static const int64_t application[GUARDS] = {[GUARD_DELAY_MS] = 8 * SECOND_MS};
    const struct policy *policy = site_policy((struct site){
        QUEUE_BLOCK("own",
                    "MAX_JOB_PREEMPT = 9\nNO_PREEMPT_INTERVAL = 0\nNO_PREEMPT_RUN_TIME = 100%\n"
                    "NO_PREEMPT_FINISH_TIME = 7"),
        "MAX_JOB_PREEMPT = 1\nMAX_TOTAL_TIME_PREEMPT = 2\nNO_PREEMPT_INTERVAL = 3\n"
        "NO_PREEMPT_RUN_TIME = 4\nNO_PREEMPT_FINISH_TIME = 5%\nPREEMPT_DELAY = 6",
        .applications = BLOCK("Application", "NAME = sim\nPREEMPT_DELAY = 8")});
    assert_memory_equal(policy_queue(policy, "default")->guards, cluster, sizeof cluster);
    assert_memory_equal(policy_queue(policy, "own")->guards, own, sizeof own);
    assert_memory_equal(policy->applications->guards, application, sizeof application);
}

static void the_clusters_settings(void **state)
{
    const struct policy *policy = site_policy(
        (struct site){.params = "PREEMPTABLE_RESOURCES = swap ngpus_physical lic kept ncpus\n"
                                "PREEMPT_JOBTYPE = BACKFILL\nPREEMPT_FOR = LEAST_RUN_TIME"});
    struct strings freed = {0};
    EACH (resource, policy->resources, policy->resource_count)
        if (resource->preemptable)
            strings_add(scratch, &freed, resource->name);
    assert_string_equal(strings_join(scratch, freed, " "), "slots swp ngpus_physical lic");
    assert_true(policy->preempts_backfilled && !policy->preempts_exclusive &&
                policy->preempts_youngest);

    policy = site_policy((struct site){.params = "PREEMPT_JOBTYPE = EXCLUSIVE"});
    assert_true(!policy->preempts_backfilled && policy->preempts_exclusive &&
                !policy->preempts_youngest);
}

static const char *random_list(uint64_t *seed)
{
    static const char *const words[] = {"a",    "b+1",      "ab+2", "~a",  "~b*",
                                        "a*+3", "others+1", "all",  "none"};
    struct strings list = {0};
    for (uint32_t count = 1 + random_below(seed, 3); count; count--)
        strings_add(scratch, &list, words[random_below(seed, ARRAY_LEN(words))]);
    return strings_join(scratch, list, " ");
}

static int preference_in(const char *list, const char *name)
{
    struct members members;
    assert_true(lsf_parse_members(scratch, list, &members, &(struct error){0}));
    return members_preference(&members, &(struct subject){name});
}

static void a_list_of_victims_means_what_any_other_list_does(void **state)
{
    for (uint64_t seed = 0; next_seed(&seed, 100);) {
        uint64_t dice = seed;
        const char *list = random_list(&dice);
        const struct policy *policy = site_policy((struct site){
            arena_printf(scratch,
                         QUEUE_BLOCK("top", "PRIORITY = 2\nPREEMPTION = PREEMPTIVE[%s]")
                             QUEUE_BLOCK("a", "") QUEUE_BLOCK("b", "") QUEUE_BLOCK("ab", ""),
                         list)});
        const struct queue_policy *top = policy->queues;
        int64_t listed = 0;
        EACH (queue, policy->queues + 1, policy->queue_count - 1)
            listed += preference_in(list, queue->name) != NOT_A_MEMBER;
        expect_number(list, top->victim_count, listed);
        EACH (one, top->victims, top->victim_count) {
            assert_int_not_equal(preference_in(list, one->name), NOT_A_MEMBER);
            EACH (other, top->victims, top->victim_count)
                expect_number(
                    list, COMPARE(other->tier, one->tier),
                    COMPARE(preference_in(list, one->name), preference_in(list, other->name)));
        }
    }
}

static void mistakes_are_reported(void **state)
{
    static const struct mistake queues[] = {
        {"PREEMPT_ACTION = STOP", "3: error: PREEMPT_ACTION: expected SUSPEND, REQUEUE or KILL"},
        {"PREEMPT_WITHIN_QUEUE = Y",
         "3: error: PREEMPT_WITHIN_QUEUE: expected N, PRIORITY or SHARE"},
        {"NO_PREEMPT_RUN_TIME = 101%", "3: warning: NO_PREEMPT_RUN_TIME: expected minutes, or a"},
        {"MAX_JOB_PREEMPT = 0", "3: warning: MAX_JOB_PREEMPT: expected a whole number from 1"},
        {REQUEUE "PREEMPT_ACTION = KILL",
         "3: warning: JOB_CONTROLS: for preemption, PREEMPT_ACTION"},
        {"PREEMPTION = PREEMPTIVE[a* b* c* d* e* f* g* h* i* j* k* l* m* n* o* p* q*]",
         "3: warning: PREEMPTION: a list may have 16 patterns"},
    };
    static const struct mistake params[] = {
        {"PREEMPTABLE_RESOURCES = heat",
         "2: warning: PREEMPTABLE_RESOURCES: heat is not a numeric, dec"},
        {"PREEMPTABLE_RESOURCES = ut", "2: warning: PREEMPTABLE_RESOURCES: ut is not"},
        {"PREEMPTABLE_RESOURCES = fpga", "2: warning: PREEMPTABLE_RESOURCES: fpga is not"},
        {"PREEMPTABLE_RESOURCES = rack", "2: warning: PREEMPTABLE_RESOURCES: rack is not"},
        {"PREEMPTABLE_RESOURCES = kept", "2: warning: PREEMPTABLE_RESOURCES: kept has RELEASE = N"},
        {"PREEMPTABLE_RESOURCES = ncpus",
         "2: warning: PREEMPTABLE_RESOURCES: no job reserves ncpus"},
        {"PREEMPT_JOBTYPE = AFFINITY", "2: warning: PREEMPT_JOBTYPE: bound jobs can be"},
        {"PREEMPT_FOR = SPEED", "2: warning: PREEMPT_FOR: expected GROUP_MAX,"},
    };
    EXPECT_MISTAKES(queues, QUEUE_BLOCK("q", "%s"));
    EXPECT_MISTAKES(params, .params = "%s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_becomes_of_a_victim),
        TEST(guards_pass_from_the_cluster_to_queues_but_not_to_applications),
        TEST(the_clusters_settings),
        TEST(a_list_of_victims_means_what_any_other_list_does),
        TEST(mistakes_are_reported),
    };
    return RUN_SUITE(tests);
}
