#include "base/buffer.h"
#include "testing.h"
#include "workloads/syntax/quantity.h"
#include "workloads/syntax/times.h"
#include "workloads/syntax/yaml.h"

static void quantities_are_exact_and_round_up(void **state)
{
    static const struct {
        const char *text;
        int64_t scale;
        int64_t want; /* -1: refused. */
    } cases[] = {
        {"1", 1000, 1000},
        {"250m", 1000, 250},
        {"0.0001", 1000, 1},
        {"1n", 1000, 1},
        {"0", 1, 0},
        {"1500u", 1000, 2},
        {"1.5Gi", 1, 1536 * MIB},
        {"0.1Gi", 1, 107374183},
        {"107374182400m", 1, 107374183},
        {"12e6", 1, 12000000},
        {"12E-1", 1, 2},
        {"1k", 1, 1000},
        {"+.5Ki", 1, 512},
        {"1.", 1, 1},
        {"1E", 1, AMOUNT_MAX},
        {"9Ei", 1000, AMOUNT_MAX},
        {"1e999", 1, AMOUNT_MAX},
        {"1e-999", 1, 1},
        {"1.00000000000000000000001", 1, 2},
        {"99999999999999999999999999999999999999999Ei", 1000, AMOUNT_MAX},
        {"", 1, -1},
        {"-1", 1, -1},
        {"1K", 1, -1},
        {"1 Gi", 1, -1},
        {"Gi", 1, -1},
        {"1.2.3", 1, -1},
        {"1e", 1, -1},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        int64_t amount;
        expect_number(row->text, quantity_parse(row->text, row->scale, &amount) ? amount : -1,
                      row->want);
    }
}

static void amounts_are_written_as_the_server_would(void **state)
{
    assert_string_equal(quantity_text(scratch, CPU, 8000), "8");
    assert_string_equal(quantity_text(scratch, CPU, 5250), "5250m");
    assert_string_equal(quantity_text(scratch, "mem", 1536 * MIB), "1536Mi");
    assert_string_equal(quantity_text(scratch, "mem", 4000001000), "4000001k");
    assert_string_equal(quantity_text(scratch, "mem", 0), "0");
    assert_string_equal(quantity_text(scratch, "nvidia.com/gpu", 1024), "1024");
}

static void durations_follow_each_ones_rules(void **state)
{
    static const struct {
        const char *text;
        int64_t by_go; /* -1: refused. */
        int64_t by_t9k;
    } cases[] = {
        {"0", 0, 0},
        {"2h45m", 165 * MINUTE_MS, 165 * MINUTE_MS},
        {"5ms", 5, 5},
        {"3w", -1, 21 * DAY_MS},
        {"1y1d", -1, 366 * DAY_MS},
        {"1.5h", 90 * MINUTE_MS, -1},
        {"5m2h", 125 * MINUTE_MS, -1},
        {"1s1s", 2000, -1},
        {"5", -1, -1},
        {"", -1, -1},
        {"h", -1, -1},
        {"-1s", -1, -1},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        int64_t ms;
        expect_number(row->text, go_duration_parse(row->text, &ms) ? ms : -1, row->by_go);
        expect_number(row->text, t9k_duration_parse(row->text, &ms) ? ms : -1, row->by_t9k);
    }
}

static void timestamps_go_both_ways(void **state)
{
    expect_number("UTC", timestamp_parse("1970-01-02T00:00:01Z"), DAY_MS + SECOND_MS);
    expect_number("offset", timestamp_parse("1970-01-02T08:00:00.123456+08:00"), DAY_MS);
    expect_number("none", timestamp_parse("yesterday"), 0);
    assert_string_equal(timestamp_in_microseconds(DAY_MS + 7).text, "1970-01-02T00:00:00.007000Z");
}

static const char *decoded(const char *text)
{
    json_t *tree = document_decode(arena_string(scratch, text), strlen(text));
    char *again = json_dumps(tree, JSON_COMPACT);
    const char *kept = arena_string(scratch, text_or(again, "refused"));
    free(again);
    json_decref(tree);
    return kept;
}

static void skimming_drops_only_ballast(void **state)
{
    static const char *const cases[][2] = {
        {"{\"managedFields\":[{\"a\":\"]\\\"\"}],\"b\":[]}", "{\"managedFields\":0.0,\"b\":[]}"},
        {"{\"a\":\"\\\"managedFields\\\":[\"}", "{\"a\":\"\\\"managedFields\\\":[\"}"},
        {"{\"a\":\"\\\\u0000\"}", "{\"a\":\"\\\\u0000\"}"},
        {"{\"\\u0000\":1}", "{\"\xef\xbf\xbd\":1.0}"},
        {"{\"managedFields\":[\"cut", "refused"},
        {"{\"a\":\"cut\\", "refused"},
    };
    EACH (row, cases, ARRAY_LEN(cases))
        expect_text((*row)[0], decoded((*row)[0]), (*row)[1]);
}

static void yaml_merges_and_tells_of_keys_that_stand_twice(void **state)
{
    struct strings repeated = {0};
    struct error err;
    json_t *tree = yaml_decode("a: &base {x: 1, y: 2}\nb: {<<: *base, z: ~}\nc: 1\nc: Yes\n",
                               scratch, &repeated, &err);
    expect_number("merged", field_integer(tree, "b.y", 0), 2);
    assert_null(field(tree, "b.z"));
    assert_true(field_flag(tree, "c", false));
    assert_string_equal(strings_join(scratch, repeated, "|"),
                        "line 4: c stands twice, and the last counts");
    json_decref(tree);
}

static void yaml_merges_lists_of_maps_and_lets_own_keys_prevail(void **state)
{
    struct strings repeated = {0};
    json_t *tree = yaml_decode("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\n"
                               "d: {<<: *a, x: 4}\n",
                               scratch, &repeated, &(struct error){""});
    expect_number("own", field_integer(tree, "c.x", 0), 3);
    expect_number("earlier", field_integer(tree, "c.y", 0), 1);
    expect_number("later", field_integer(tree, "c.z", 0), 2);
    expect_number("own, beside one map", field_integer(tree, "d.x", 0), 4);
    assert_string_equal(strings_join(scratch, repeated, "|"), "");
    json_decref(tree);
}

static void expect_yaml(struct buffer *text, const char *complaint)
{
    struct error err;
    json_t *tree = yaml_decode(text->data, scratch, &(struct strings){0}, &err);
    assert_string_equal(tree ? "" : err.text, complaint);
    json_decref(tree);
}

static void yaml_bounds_its_anchors_and_what_aliases_stand_for(void **state)
{
    struct buffer text = {0};
    for (int i = 0; i < 1000; i++)
        buffer_printf(&text, "- &a%d x\n", i);
    expect_yaml(&text, "");
    buffer_puts(&text, "- &last []\n");
    expect_yaml(&text, "it has more than 1000 anchors");

    buffer_truncate(&text, 0);
    buffer_puts(&text, "- &a ");
    buffer_repeat(&text, 'x', MIB);
    for (int i = 1; i < 32; i++)
        buffer_puts(&text, "\n- *a");
    expect_yaml(&text, "");
    buffer_puts(&text, "\n- {*a : ~}");
    expect_yaml(&text, "with its aliases it has more than 32 MB of text");
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(quantities_are_exact_and_round_up),
        TEST(amounts_are_written_as_the_server_would),
        TEST(durations_follow_each_ones_rules),
        TEST(timestamps_go_both_ways),
        TEST(skimming_drops_only_ballast),
        TEST(yaml_bounds_its_anchors_and_what_aliases_stand_for),
        TEST(yaml_merges_and_tells_of_keys_that_stand_twice),
        TEST(yaml_merges_lists_of_maps_and_lets_own_keys_prevail),
    };
    return RUN_SUITE(tests);
}
