#include "base/buffer.h"
#include "model/indices.h"
#include "testing.h"

static void lists_are_read_in_any_order(void **state)
{
    static const struct {
        const char *text;
        const char *want;
    } cases[] = {
        {"3", "3"},
        {"9, 1 - 3", "1 2 3 9"},
        {"1-10:4,10", "1 5 9 10"},
        {"1-5:2,2-6:2", "1 2 3 4 5 6"},
        {"1-21:10,5,6", "1 5 6 11 21"},
        {"2147483646,1-2:2147483646", "1 2147483646"},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        struct indices set;
        struct buffer got = {0};
        expect_number(row->text, indices_parse(scratch, row->text, &set), INDICES_OK);
        for (uint32_t position = 0; position < indices_count(&set); position++) {
            buffer_separate(&got, " ");
            buffer_printf(&got, "%u", indices_at(&set, position));
            expect_number(row->text, indices_position(&set, indices_at(&set, position)), position);
        }
        expect_text(row->text, buffer_finish(&got, scratch), row->want);
    }
}

static void bad_lists_say_what_is_wrong(void **state)
{
    static const struct {
        const char *text;
        enum indices_problem want;
    } cases[] = {
        {"", INDICES_MALFORMED},
        {"0", INDICES_MALFORMED},
        {"3-1", INDICES_MALFORMED},
        {"1-5:0", INDICES_MALFORMED},
        {"1,", INDICES_MALFORMED},
        {"1 2", INDICES_MALFORMED},
        {"1,1", INDICES_REPEATED},
        {"1-9:2,3-12:3", INDICES_REPEATED},
        {"1-16000000", INDICES_OK},
        {"1-16000001", INDICES_TOO_MANY},
        {"2147483647", INDICES_TOO_MANY},
        {"1-15000000,20", INDICES_REPEATED},
        {"1-9:2,2-8:3", INDICES_REPEATED},
        {"1-99999:2,2-100000:2", INDICES_OK},
        {"1-100001:2,2-100000:2", INDICES_TOO_MANY},
    };
    EACH (row, cases, ARRAY_LEN(cases))
        expect_number(row->text, indices_parse(scratch, row->text, &(struct indices){0}),
                      row->want);
}

static void an_index_outside_the_set_has_no_position(void **state)
{
    static const uint32_t outside[] = {0, 2, 4, 8, 21};
    struct indices set;
    indices_parse(scratch, "3-7:2,20", &set);
    EACH (index, outside, ARRAY_LEN(outside))
        assert_int_equal(indices_position(&set, *index), NO_POSITION);
    assert_int_equal(indices_count(&(struct indices){0}), 1);
    assert_int_equal(indices_at(&(struct indices){0}, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lists_are_read_in_any_order),
        TEST(bad_lists_say_what_is_wrong),
        TEST(an_index_outside_the_set_has_no_position),
    };
    return RUN_SUITE(tests);
}
