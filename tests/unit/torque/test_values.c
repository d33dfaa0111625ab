#include "base/units.h"
#include "testing.h"
#include "torque/syntax/arrays.h"
#include "torque/syntax/values.h"

#include <time.h>

static void durations_count_from_the_seconds(void **state)
{
    const struct {
        const char *text;
        int64_t seconds; /* -1: refused. */
    } rows[] = {
        {"90", 90},
        {"10:30", 630},
        {"90:00", 5400},
        {"480:00:00", 1728000},
        {"1:00:00:01.500", 86401},
        {"", -1},
        {"1:", -1},
        {"-5", -1},
        {"1:2:3:4:5", -1},
        {"2147483647:59:59", INT64_C(2147483648) * 3600 - 1},
        {"2147483647:60:00", -1},
        {"1h", -1},
        {"99999999999999999999", -1},
    };
    EACH (row, rows, ARRAY_LEN(rows)) {
        int64_t duration_ms;
        expect_number(row->text,
                      pbs_parse_duration(row->text, &duration_ms) ? duration_ms / SECOND_MS : -1,
                      row->seconds);
    }
}

static void sizes_are_whole_and_bare_ones_are_bytes(void **state)
{
    const struct {
        const char *text;
        int64_t bytes; /* -1: refused. */
    } rows[] = {
        {"7", 7},      {"4G", 4 * GIB}, {"4gb", 4 * GIB}, {"4096MB", 4 * GIB},  {"2kw", 16 * KIB},
        {"1.5gb", -1}, {"gb", -1},      {"4gib", -1},     {"9999999999eb", -1},
    };
    EACH (row, rows, ARRAY_LEN(rows)) {
        int64_t bytes;
        expect_number(row->text, pbs_parse_size(row->text, &bytes) ? bytes : -1, row->bytes);
    }
}

static void a_date_is_the_next_such_moment(void **state)
{
    const char *const rows[][2] = {
        {"1230", "2027-01-31 12:30:00"},
        {"1159.59", "2027-02-01 11:59:59"},
        {"300000", "2027-03-30 00:00:00"},
        {"01010000", "2028-01-01 00:00:00"},
        {"02290800", "2028-02-29 08:00:00"},
        {"2601010000", "2026-01-01 00:00:00"},
        {"210001020304", "2100-01-02 03:04:00"},
        {"2400", ""},
        {"2702300000", ""},
        {"320000", ""},
        {"123", ""},
        {"1230.5", ""},
    };
    struct tm noon = {.tm_year = 127, .tm_mday = 31, .tm_hour = 12, .tm_isdst = -1};
    int64_t now_ms = mktime(&noon) * SECOND_MS;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        int64_t time_ms;
        bool read = pbs_parse_date(rows[i][0], now_ms, &time_ms);
        expect_text(rows[i][0], read ? units_format_time(scratch, "%F %T", time_ms) : "",
                    rows[i][1]);
    }
}

static void an_array_is_shifted_only_if_it_has_the_index_zero(void **state)
{
    struct indices indices;
    assert_int_equal(array_shift_needed("10-20,100"), 0);
    assert_int_equal(array_shift_needed("9,0-4:2"), 1);
    assert_true(array_parse(scratch, "9,0-4:2", 1, &indices));
    assert_int_equal(indices_count(&indices), 4);
    assert_int_equal(indices_at(&indices, 2), 5);
    assert_int_equal(indices_at(&indices, 3), 10);
}

static void a_host_matches_with_or_without_its_domain(void **state)
{
    assert_true(pbs_host_matches("Head.example.org", "head"));
    assert_true(pbs_host_matches("*.example.org", "n1.example.org"));
    assert_false(pbs_host_matches("head", "head2"));
    assert_false(pbs_host_matches("head.example.org", "head.example.com"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(durations_count_from_the_seconds),
        TEST(sizes_are_whole_and_bare_ones_are_bytes),
        TEST(a_date_is_the_next_such_moment),
        TEST(an_array_is_shifted_only_if_it_has_the_index_zero),
        TEST(a_host_matches_with_or_without_its_domain),
    };
    return RUN_SUITE(tests);
}
