#include "lsf/config/site.h"

#define FAIR "FAIRSHARE = USER_SHARES[[default, 1]]\n"
#define SUM "APS_PRIORITY = WEIGHT[[PROC, 1]]\n"

static const char *shares_text(struct shares shares)
{
    static const char *const kinds[] = {[SHARE_NAMED] = "named",
                                        [SHARE_EACH_MEMBER] = "each of",
                                        [SHARE_EACH_OTHER] = "each",
                                        [SHARE_OTHERS] = "all"};
    struct strings words = {0};
    EACH (share, shares.items, shares.count)
        strings_add(
            scratch, &words,
            arena_printf(scratch, "%s %s %ld", kinds[share->kind], share->name, share->shares));
    return strings_join(scratch, words, ", ");
}

static void shares_of_queues_and_groups(void **state)
{
    static const struct {
        const char *value;
        const char *want;
        bool dominant;
    } cases[] = {
        {"USER_SHARES[[verif@, 3] [ann,10][default, 1]]",
         "each of verif 3, named ann 10, each default 1"},
        {"user_shares [ [verif/ , 2], [others, 5] ]", "named verif 2, all others 5"},
        {"DRF", "each default 1", true},
        {"DRF[[ann, 2]]", "named ann 2", true},
        {"DRF USER_SHARES[[ann, 2]]", "named ann 2", true},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        const struct policy *policy = site_policy((struct site){
            arena_printf(scratch, QUEUE_BLOCK("q", "FAIRSHARE = %s"), row->value),
            .users = BLOCK("UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES\nplain (ann) ()\n"
                                        "verif (ann bob) ([ann, 4] [others, 10])")});
        const struct share_tree *tree = policy_share_tree(policy, policy->queues->share_tree);
        expect_text(row->value, shares_text(tree->shares), row->want);
        expect_number(row->value, tree->by_dominant_resource, row->dominant);
        assert_null(policy_group_shares(policy, "plain"));
        assert_string_equal(shares_text(policy_group_shares(policy, "verif")->shares),
                            "named ann 4, all others 10");
    }
}

static const char *factors_text(const char *queue, const char *params)
{
    const struct policy *policy = site_policy(
        (struct site){arena_printf(scratch, QUEUE_BLOCK("q", FAIR "%s"), queue), params});
    struct share_factors got = policy->share_trees->factors;
    return arena_printf(scratch, "%g %g %g %g %g %g %ldm %d%d%d", got.cpu_time, got.run_time,
                        got.slots, got.committed_time, got.forwarded, got.gpu_time,
                        got.fade_ms / MINUTE_MS, got.keeps_run_time, got.keeps_gpu_time,
                        got.fades_run_time);
}

static void a_queues_factors_beat_the_clusters(void **state)
{
    const char *all = "CPU_TIME_FACTOR=1\nRUN_TIME_FACTOR=2\nRUN_JOB_FACTOR=4\n"
                      "COMMITTED_RUN_TIME_FACTOR=.5\nFWD_JOB_FACTOR=6\nGPU_RUN_TIME_FACTOR=7\n"
                      "HIST_HOURS=1.5\nENABLE_HIST_RUN_TIME=Y\nRUN_TIME_DECAY=Y";
    assert_string_equal(factors_text("", ""), "0.7 0.7 3 0 0 0 300m 000");
    assert_string_equal(factors_text(all, ""), "1 2 4 0.5 6 7 90m 101");
    assert_string_equal(
        factors_text("RUN_JOB_FACTOR=0\nHIST_HOURS=0\nRUN_TIME_DECAY=N\nENABLE_GPU_HIST_RUN_TIME=Y",
                     all),
        "1 2 0 0.5 6 7 0m 110");
}

static void sets_of_queues(void **state)
{
    static const struct {
        const char *lines;
        const char *tree;
        const char *served_with;
        enum job_order order;
    } cases[] = {
        {FAIR, "", ""},
        {FAIR "FAIRSHARE_QUEUES = top low", "top", "top"},
        {FAIR "FAIRSHARE_QUEUES = low\nDISPATCH_ORDER = QUEUE", "top", ""},
        {SUM "QUEUE_GROUP = low", "", "top", ORDER_BY_FORMULA},
        {FAIR SUM "QUEUE_GROUP = low", "top", "top", ORDER_BY_FORMULA},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        const struct policy *policy = site_policy((struct site){arena_printf(
            scratch, QUEUE_BLOCK("low", "") QUEUE_BLOCK("top", "PRIORITY = 9\n%s"), row->lines)});
        const struct queue_policy *low = policy_queue(policy, "low");
        expect_text(row->lines, text_or(low->share_tree, ""), row->tree);
        expect_text(row->lines, text_or(low->served_with, ""), row->served_with);
        expect_number(row->lines, low->order, row->order);
        assert_ptr_equal(low->formula, policy_queue(policy, "top")->formula);
        assert_null(policy_queue(policy, "top")->served_with);
    }
}

static const struct formula *formula_of(const char *value)
{
    return site_queue(arena_printf(scratch, FAIR "APS_PRIORITY = %s", value), NULL)->formula;
}

static void each_term_has_its_own_name(void **state)
{
    static const char *const names[FACTORS] = {
        [FACTOR_PRIORITY_OF + CREDENTIAL_USER] = "USER",
        [FACTOR_PRIORITY_OF + CREDENTIAL_GROUP] = "UG",
        [FACTOR_PRIORITY_OF + CREDENTIAL_PROJECT] = "PROJECT",
        [FACTOR_PRIORITY_OF + CREDENTIAL_SERVICE_CLASS] = "SLA",
        [FACTOR_PRIORITY_OF + CREDENTIAL_QUEUE] = "QUEUE",
        [FACTOR_PRIORITY_OF + CREDENTIAL_APPLICATION] = "APP",
        [FACTOR_USAGE_OF + CREDENTIAL_USER] = "FS_USER",
        [FACTOR_USAGE_OF + CREDENTIAL_GROUP] = "FS_UG",
        [FACTOR_USAGE_OF + CREDENTIAL_PROJECT] = "FS_PROJECT",
        [FACTOR_USAGE_OF + CREDENTIAL_SERVICE_CLASS] = "FS_SLA",
        [FACTOR_USAGE_OF + CREDENTIAL_QUEUE] = "FS_QUEUE",
        [FACTOR_USAGE_OF + CREDENTIAL_APPLICATION] = "FS_APP",
        [FACTOR_SHARE_PRIORITY] = "SHARE",
        [FACTOR_WAIT_MINUTES] = "QUEUE_TIME",
        [FACTOR_EXPANSION] = "XFACTOR",
        [FACTOR_BYPASSES] = "BYPASS",
        [FACTOR_ABOVE_SOFT_LIMIT] = "SOFT_LIMIT",
        [FACTOR_SLOTS] = "PROC",
        [FACTOR_MEMORY_MB] = "MEM",
        [FACTOR_SWAP_MB] = "SWAP",
        [FACTOR_SCRATCH_MB] = "DISK",
        [FACTOR_SLOT_SECONDS] = "PS",
        [FACTOR_LIMIT_SECONDS] = "WALLTIME",
        [FACTOR_USER_SLOTS] = "USER_PROC",
        [FACTOR_USER_JOBS] = "USER_JOBS",
        [FACTOR_HOSTS] = "HOSTS",
        [FACTOR_EQUIVALENTS] = "PE",
        [FACTOR_TARGET_WAIT] = "TARGET_QUEUE_TIME",
        [FACTOR_TARGET_EXPANSION] = "TARGET_XFACTOR",
        [FACTOR_JOB_PRIORITY] = "JPRIORITY",
        [FACTOR_QUEUE_PRIORITY] = "QPRIORITY",
    };
    for (enum factor named = 0; named < FACTORS; named++) {
        const struct formula *formula =
            formula_of(arena_printf(scratch, "WEIGHT[[%s, -7]]", names[named]));
        for (enum factor at = 0; at < FACTORS; at++)
            expect_number(names[named], formula->factors[at].factor, at == named ? -7 : 0);
        EACH (component, formula->components, ARRAY_LEN(formula->components))
            expect_number(names[named], component->factor, 1);
    }
}

static void components_limits_and_grace_periods(void **state)
{
    const struct formula *formula =
        formula_of("WEIGHT[[CRED,2] [FS,3] [SERVICE,4] [RSRC,5] [TARGET,6] [WORK,7]] LIMIT[[RSRC, "
                   "3.5] [MEM, 9]] "
                   "GRACE_PERIOD[[FS, 2] [MEM, 10m] [PROC, 30s]] BOUNDED");
    for (enum component at = 0; at < COMPONENTS; at++)
        assert_true(formula->components[at].factor == at + 2);
    assert_true(formula->factors[FACTOR_SHARE_PRIORITY].factor == 1);
    assert_true(formula->components[COMPONENT_RESOURCES].cap == 3.5);
    assert_true(formula->factors[FACTOR_MEMORY_MB].cap == 9);
    assert_int_equal(formula->components[COMPONENT_FAIR_SHARE].grace_ms, 2 * HOUR_MS);
    assert_int_equal(formula->factors[FACTOR_MEMORY_MB].grace_ms, 10 * MINUTE_MS);
    assert_int_equal(formula->factors[FACTOR_SLOTS].grace_ms, 30 * SECOND_MS);
    assert_true(formula->bounded && !formula->hold_restarts_clock);

    formula = formula_of("HOLD_RESTARTS_CLOCK WEIGHT[[FS, 3] [FS_USER, 1]]");
    assert_true(formula->factors[FACTOR_SHARE_PRIORITY].factor == 0);
    assert_true(!formula->bounded && formula->hold_restarts_clock);
}

static void credentials_gather_from_every_file(void **state)
{
    const struct policy *policy = site_policy((struct site){
        .users = BLOCK("UserGroup", "GROUP_NAME GROUP_MEMBER PRIORITY\ng (ann) 5")
            BLOCK("User", "USER_NAME PRIORITY\nann 1000\ndefault -2") BLOCK(
                "Credential", "TYPE NAME FS_TARGET\nUSER ann 25+\nGROUP g 10^\nPROJECT default 5-")
                BLOCK("Credential",
                      "TYPE = SLA\nNAME = gold\nFS_TARGET = 100\nQUEUE_TIME_WEIGHT = 1\n"
                      "XFACTOR_WEIGHT = 2\nQUEUE_TIME_TARGET = 3\nXFACTOR_TARGET = 4"),
        .applications = BLOCK("Application", "NAME = sim\nPRIORITY = 8")});
    static const struct credential want[] = {
        {CREDENTIAL_GROUP, "g", 5, 10, TARGET_BLOCKS},
        {CREDENTIAL_USER, "ann", 1000, 25, TARGET_ONLY_RAISES},
        {CREDENTIAL_PROJECT, NULL, 0, 5, TARGET_ONLY_LOWERS},
        {CREDENTIAL_SERVICE_CLASS, "gold", 0, 100, TARGET_BOTH_WAYS, 1, 2, 3, 4},
        {CREDENTIAL_APPLICATION, "sim", 8},
        {CREDENTIAL_USER, NULL, -2},
    };
    assert_int_equal(policy->credential_count, ARRAY_LEN(want));
    EACH (row, want, ARRAY_LEN(want)) {
        const struct credential *got = &policy->credentials[row - want];
        assert_string_equal(text_or(got->name, "-"), text_or(row->name, "-"));
        assert_true(got->kind == row->kind && got->priority == row->priority);
        assert_true(got->target_percent == row->target_percent &&
                    got->target_effect == row->target_effect);
        assert_true(got->wait_weight == row->wait_weight &&
                    got->expansion_weight == row->expansion_weight);
        assert_true(got->target_wait_minutes == row->target_wait_minutes &&
                    got->target_expansion == row->target_expansion);
    }
}

static void the_clusters_settings(void **state)
{
    const struct policy *policy = site_policy((struct site){0});
    assert_int_equal(policy->tick_ms, MINUTE_MS);
    assert_int_equal(policy->usage_windows.interval_ms, 12 * HOUR_MS);

    policy = site_policy((struct site){
        .params = "MAX_USER_PRIORITY = 100\nJOB_PRIORITY_OVER_TIME = 3 / 20\nMBD_SLEEP_TIME = 10\n"
                  "PRIORITY_UPDATE_INTERVAL = 5\nDEFAULT_USER_GROUP = g\nFS_INTERVAL = 1:30\n"
                  "FS_DEPTH = 32\nFS_DECAY = 0.5\nFS_RELATIVE = Y"});
    assert_int_equal(policy->max_job_priority, 100);
    assert_int_equal(policy->ageing_step, 3);
    assert_int_equal(policy->ageing_interval_ms, 20 * MINUTE_MS);
    assert_int_equal(policy->tick_ms, 5 * SECOND_MS);
    assert_string_equal(policy->default_user_group, "g");
    assert_int_equal(policy->usage_windows.interval_ms, 90 * MINUTE_MS);
    assert_int_equal(policy->usage_windows.depth, 32);
    assert_true(policy->usage_windows.decay == 0.5 && policy->usage_windows.relative);
}

static void mistakes_in_a_queue(void **state)
{
    static const struct mistake mistakes[] = {
        {"JOB_ORDER = FIFO", "3: error: JOB_ORDER: expected OVERTAKING, STRICT or ADAPTIVE, but"},
        {"FAIRSHARE = Y", "3: error: FAIRSHARE: expected USER_SHARES or DRF"},
        {"FAIRSHARE = USER_SHARES", "3: error: FAIRSHARE: expected [name, value]"},
        {"FAIRSHARE = USER_SHARES[ann, 1]", "3: error: FAIRSHARE: expected [name, value]"},
        {"FAIRSHARE = USER_SHARES[[ann, 1]", "3: error: FAIRSHARE: the bracket after USER_SHARES"},
        {"FAIRSHARE = DRF[[ann, 0]]", "3: error: FAIRSHARE: the shares of ann must be"},
        {"FAIRSHARE = DRF[[g, 1] [g@, 2]]", "3: error: FAIRSHARE: g stands twice"},
        {"FAIRSHARE = DRF[[default, 1] [others, 2]]", "3: error: FAIRSHARE: there may be only one"},
        {"FAIRSHARE = DRF\nHIST_HOURS = 1", "4: warning: HIST_HOURS: DRF has no factors"},
        {"RUN_JOB_FACTOR = 1", "3: warning: RUN_JOB_FACTOR: it needs FAIRSHARE"},
        {FAIR "RUN_JOB_FACTOR = -1", "4: warning: RUN_JOB_FACTOR: expected a number from 0"},
        {FAIR "FAIRSHARE_ADJUSTMENT_FACTOR = 1",
         "3: warning: FAIRSHARE: FAIRSHARE_ADJUSTMENT_FACTOR weighs nothing"},
        {FAIR "FAIRSHARE_ADJUSTMENT_RESOURCE = gone",
         "4: error: FAIRSHARE_ADJUSTMENT_RESOURCE: resource gone is not defined"},
        {FAIR "FAIRSHARE_ADJUSTMENT_RESOURCE = slots",
         "4: error: FAIRSHARE_ADJUSTMENT_RESOURCE: slots are weighed by"},
        {FAIR "FAIRSHARE_ADJUSTMENT_RESOURCE = type",
         "4: error: FAIRSHARE_ADJUSTMENT_RESOURCE: no job reserves type"},
        {FAIR "DISPATCH_ORDER = QUEUE", "4: warning: DISPATCH_ORDER: it needs FAIRSHARE_QUEUES"},
        {FAIR "FAIRSHARE_QUEUES = gone", "4: warning: FAIRSHARE_QUEUES: queue gone is not defined"},
        {FAIR "FAIRSHARE_QUEUES = fair", "4: error: FAIRSHARE_QUEUES: queue fair has its own"},
        {FAIR "FAIRSHARE_QUEUES = high", "4: warning: FAIRSHARE_QUEUES: queue fair has a priority"},
        {"QUEUE_GROUP = high", "3: warning: QUEUE_GROUP: it needs APS_PRIORITY"},
        {SUM "JOB_ORDER = ADAPTIVE", "4: error: JOB_ORDER: it cannot be combined"},
        {SUM FAIR "FAIRSHARE_QUEUES = high", "5: error: FAIRSHARE_QUEUES: it cannot be combined"},
        {"APS_PRIORITY = BOUNDED", "3: warning: APS_PRIORITY: it needs WEIGHT"},
        {"APS_PRIORITY = WEIGHT[[CPU, 1]]", "3: warning: APS_PRIORITY: expected CRED, FS,"},
        {"APS_PRIORITY = WEIGHT[[MEM, 0]]", "3: warning: APS_PRIORITY: the WEIGHT of MEM must be"},
        {"APS_PRIORITY = WEIGHT[[MEM, 1] [mem, 2]]", "3: warning: APS_PRIORITY: mem stands twice"},
        {"APS_PRIORITY = WEIGHT[[MEM, 1]] GRACE_PERIOD[[MEM, 1d]]",
         "3: warning: APS_PRIORITY: the GRACE_PERIOD of MEM must be"},
        {"APS_PRIORITY = WEIGHT[[RSRC, 1]]", "3: warning: APS_PRIORITY: RSRC counts for nothing"},
        {"APS_PRIORITY = WEIGHT[[FS, 1]]", "3: warning: APS_PRIORITY: the user's share counts for"},
        {"APS_PRIORITY = WEIGHT[[PS, 1]] LIMIT[[MEM, 1]]", "3: warning: APS_PRIORITY: MEM has no"},
    };
    EXPECT_MISTAKES(mistakes, QUEUE_BLOCK("q", "%s") QUEUE_BLOCK("fair", FAIR "PRIORITY = 2")
                                  QUEUE_BLOCK("high", "PRIORITY = 3"));
}

static void mistakes_in_the_other_files(void **state)
{
    static const struct mistake credentials[] = {
        {"NAME = ann", "1: error: TYPE: this Credential has none"},
        {"TYPE = USER", "1: error: NAME: this Credential has none"},
        {"TYPE = USER\nNAME = ann\nFS_TARGET = 101", "4: error: FS_TARGET: expected a number"},
        {"TYPE = USER\nNAME = ann\nXFACTOR_WEIGHT = 1", "4: error: XFACTOR_WEIGHT: it needs TYPE"},
        {"TYPE = QUEUE\nNAME = gone", "3: warning: NAME: queue gone is not defined"},
        {"TYPE NAME PRIORITY\nPROJECT p 1\nPROJECT p 2", "4: error: PRIORITY: p has one already"},
    };
    static const struct mistake params[] = {
        {"JOB_PRIORITY_OVER_TIME = 3", "2: warning: JOB_PRIORITY_OVER_TIME: expected increment/"},
        {"FS_DEPTH = 33", "2: error: FS_DEPTH: expected a whole number from 1 to 32"},
        {"FS_DECAY = 1.01", "2: error: FS_DECAY: expected a number from 0 to 1,"},
        {"FS_INTERVAL = 0", "2: error: FS_INTERVAL: expected [hours:]minutes above zero"},
    };
    EXPECT_MISTAKES(credentials, .users = BLOCK("Credential", "%s"));
    EXPECT_MISTAKES(params, .params = "%s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shares_of_queues_and_groups),
        TEST(a_queues_factors_beat_the_clusters),
        TEST(sets_of_queues),
        TEST(each_term_has_its_own_name),
        TEST(components_limits_and_grace_periods),
        TEST(credentials_gather_from_every_file),
        TEST(the_clusters_settings),
        TEST(mistakes_in_a_queue),
        TEST(mistakes_in_the_other_files),
    };
    return RUN_SUITE(tests);
}
