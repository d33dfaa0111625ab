/* What is made of the objects that shape the policy. */
#include "kube/stage.h"

#define NODE "status: {allocatable: {cpu: 1, pods: 9}}"
#define RACK "spec: {tier: 1, members: [{selector: {regexMatch: {pattern: '%s'}}}]}"

static bool is_in_domain(struct cluster *cluster, const char *node, size_t level)
{
    cluster_decide(cluster, true);
    return node_named(cluster, node)->host->domains[level] != NO_DOMAIN;
}

static void a_hypernodes_pattern_is_read_as_go_would(void **state)
{
    static const struct {
        const char *pattern;
        bool matches;
    } cases[] = {
        {"^gpu-\\d+b$", true},      {"^gpu-\\d+$", false},
        {"^gpu-[\\da-f]+$", true},  {"^gpu-[^\\d]", false},
        {"^[\\w-]+$", true},        {"^[\\w\\.]+$", false},
        {"^[a-z\\-0-9]+$", true},   {"^[[:alpha:]\\d-]+$", true},
        {"^[a-z]+-\\d\\db$", true}, {"((a{999}){999}){999}|gpu", false},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        struct cluster *cluster = stage_create();
        PUT(cluster, KIND_NODE, "gpu-12b", NODE);
        PUT(cluster, KIND_HYPERNODE, "rack", RACK, row->pattern);
        expect_number(row->pattern, is_in_domain(cluster, "gpu-12b", 0), row->matches);
        cluster_destroy(cluster);
    }
}

static void a_hypernode_that_gets_a_label_joins_the_one_that_selects_it(void **state)
{
    struct cluster *cluster = stage_create();
    PUT(cluster, KIND_NODE, "n1", NODE);
    PUT(cluster, KIND_HYPERNODE, "rack", RACK, "n1");
    PUT(cluster, KIND_HYPERNODE, "spine",
        "spec: {tier: 2, members: [{type: HyperNode, selector: {labelMatch: {matchLabels: {row: "
        "a}}}}]}");
    assert_false(is_in_domain(cluster, "n1", 1));
    PUT(cluster, KIND_HYPERNODE, "rack", "{metadata: {labels: {row: a}}, " RACK "}", "n1");
    assert_true(is_in_domain(cluster, "n1", 1));
    cluster_destroy(cluster);
}

static void a_profile_in_another_letter_case_is_named_as_missing(void **state)
{
    struct cluster *cluster = stage_create();
    PUT(cluster, KIND_T9K_SHAPES, "shapes", "data: {any: 'profiles: [{name: small, rules: []}]'}");
    PUT(cluster, KIND_T9K_QUEUE, "q", "spec: {resourceShapeProfile: Small}");
    cluster_decide(cluster, true);
    expect_number("complaints", (int64_t)cluster->complaints.count, 1);
    assert_non_null(strstr(cluster->complaints.items->text, "has no profile Small"));
    cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_hypernodes_pattern_is_read_as_go_would),
        TEST(a_hypernode_that_gets_a_label_joins_the_one_that_selects_it),
        TEST(a_profile_in_another_letter_case_is_named_as_missing),
    };
    return RUN_SUITE(tests);
}
