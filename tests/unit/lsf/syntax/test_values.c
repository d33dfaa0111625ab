#include "base/buffer.h"
#include "base/units.h"
#include "lsf/syntax/container.h"
#include "lsf/syntax/values.h"
#include "testing.h"

static void two_fields_of_a_duration_are_hours_and_minutes(void **state)
{
    static const struct {
        const char *text;
        int64_t minutes; /* -1: refused. */
    } cases[] = {
        {"90", 90},       {"01:30", 90}, {"0:5", 5}, {"1:90", 150},       {"1.5", 2},
        {"10/hostA", 10}, {"", -1},      {"1:", -1}, {":30", -1},         {"1:2:3", -1},
        {"10m", -1},      {"10/", -1},   {"-1", -1}, {"99999999999", -1},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        int64_t ms;
        expect_number(row->text, lsf_parse_duration(row->text, &ms) ? ms / MINUTE_MS : -1,
                      row->minutes);
    }
}

static void a_window_is_shown_as_it_is_typed(void **state)
{
    static const char *const cases[] = {"8:30-17:00", "22:00-6:05", "0:00-24:00", "5:18:00-1:0:00",
                                        "0:0:00-6:23:59"};
    EACH (text, cases, ARRAY_LEN(cases)) {
        struct windows windows = {0};
        assert_true(lsf_parse_windows(scratch, *text, &windows, &(struct error){0}));
        expect_text(*text, lsf_format_window(scratch, *windows.items), *text);
    }
}

static void flags_are_read_in_any_case(void **state)
{
    static const struct {
        const char *text;
        int want; /* -1: refused. */
    } cases[] = {{"Y", 1}, {"yes", 1}, {"1", 1}, {"n", 0}, {"NO", 0}, {"", -1}, {"maybe", -1}};
    EACH (row, cases, ARRAY_LEN(cases)) {
        bool value;
        expect_number(row->text, lsf_parse_flag(row->text, &value) ? value : -1, row->want);
    }
}

static const char *describe_members(const char *text)
{
    struct members members;
    struct error err;
    if (!lsf_parse_members(scratch, text, &members, &err))
        return "refused";
    struct buffer out = {0};
    EACH (member, members.items, members.count) {
        const char *keyword = member->kind == MEMBER_ALL ? "ALL" : "OTHERS";
        buffer_separate(&out, " ");
        buffer_printf(&out, "%s%s:%d", member->excluded ? "~" : "",
                      member->kind == MEMBER_NAME ? member->name : keyword, member->preference);
    }
    return buffer_finish(&out, scratch);
}

static void lists_of_members(void **state)
{
    static const char *const cases[][2] = {
        {"h1\tgroup+2 h3+ others", "h1:0 group:2 h3:1 OTHERS:0"},
        {"all ~h1", "ALL:0 ~h1:0"},
        {"none", "~ALL:0"},
        {"rack/ h[1-4,9]", "rack:0 h[1-4,9]:0"},
        {"h1,h2", "refused"},
        {"h1+x", "refused"},
        {"+1", "refused"},
        {"~", "refused"},
        {"h[1-", "refused"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_text(cases[i][0], describe_members(cases[i][0]), cases[i][1]);
}

static void only_one_pair_of_quotes_round_the_whole_comes_off(void **state)
{
    static const char *const cases[][2] = {
        {"'a b'", "a b"}, {"\"'a'\"", "'a'"}, {"''", ""}, {"'a' 'b'", "'a' 'b'"}, {"'", "'"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_text(cases[i][0], lsf_unquote(arena_string(scratch, cases[i][0])), cases[i][1]);
}

static void moments(void **state)
{
    static const struct {
        const char *text;
        int64_t want; /* -1: refused. */
    } cases[] = {
        {"1970-01-02T01:30Z", DAY_MS + 90 * MINUTE_MS},
        {"1970-01-02T01:30", DAY_MS - 30 * MINUTE_MS},
        {"1970-01-02 01:30", DAY_MS - 30 * MINUTE_MS},
        {"1972-02-29T00:00Z", 789 * DAY_MS},
        {"1971-02-29T00:00Z", -1},
        {"1969-12-31T23:59Z", -1},
        {"1970-01-02", -1},
        {"1970-01-02T24:00", -1},
        {"1970-01-02T01:30+01", -1},
    };
    setenv("TZ", "EAST-2", true);
    EACH (row, cases, ARRAY_LEN(cases)) {
        int64_t time_ms;
        expect_number(row->text, lsf_parse_moment(row->text, &time_ms) ? time_ms : -1, row->want);
    }
}

static void a_time_is_the_next_one_that_fits(void **state)
{
    static const char *const cases[][2] = {
        {"12:30", "2027-01-31T12:30"},
        {"12:29", "2027-02-01T12:29"},
        {"31:1:00", "2027-03-31T01:00"},
        {"1:31:0:0", "2028-01-31T00:00"},
        {"2:29:0:0", "2028-02-29T00:00"},
        {"2020:5:4:13:00", "2020-05-04T13:00"},
        {"12", "no"},
        {"24:00", "no"},
        {"1:60", "no"},
        {"2:30:0:0", "no"},
        {"1:2:", "no"},
        {"1:2030:1:1:1:1", "no"},
    };
    int64_t now_ms;
    assert_true(lsf_parse_moment("2027-01-31T12:30", &now_ms));
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        int64_t time_ms;
        bool read = lsf_parse_coming_time(cases[i][0], now_ms + 59 * SECOND_MS, &time_ms);
        expect_text(cases[i][0],
                    read ? units_format_time(scratch, "%Y-%m-%dT%H:%M", time_ms) : "no",
                    cases[i][1]);
    }
}

static void a_containers_options_take_memory_in_proportion(void **state)
{
    const char *text = repeated("podman[image(a) options(", "-e 'A=b c' ", 5000, ")]");
    Pb__Rules *rules = MESSAGE_NEW(scratch, rules);
    size_t before = scratch->total_bytes;
    assert_true(lsf_parse_container(scratch, text, rules, &(struct error){0}));
    assert_string_equal(rules->container->options[9999], "A=b c");
    assert_in_range(scratch->total_bytes - before, 0, 2 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(two_fields_of_a_duration_are_hours_and_minutes),
        TEST(a_window_is_shown_as_it_is_typed),
        TEST(flags_are_read_in_any_case),
        TEST(lists_of_members),
        TEST(only_one_pair_of_quotes_round_the_whole_comes_off),
        TEST(moments),
        TEST(a_time_is_the_next_one_that_fits),
        TEST(a_containers_options_take_memory_in_proportion),
    };
    return RUN_SUITE(tests);
}
