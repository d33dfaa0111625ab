#include "base/text.h"
#include "testing.h"

enum {
    LONGEST_WORD = 48 /* That text_distance() measures. */
};

static void integers_are_whole_and_within_their_range(void **state)
{
    static const struct {
        const char *text;
        int64_t want; /* 99: refused. */
    } cases[] = {
        {"0", 0}, {"-5", -5}, {"+10", 10}, {"010", 10}, {"-6", 99},  {"11", 99},
        {"", 99}, {"-", 99},  {"1 ", 99},  {"1.0", 99}, {"--1", 99}, {"18446744073709551617", 99},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        int64_t value;
        expect_number(row->text, text_to_integer(row->text, -5, 10, &value) ? value : 99,
                      row->want);
    }
}

static void distance_counts_edits_and_swaps(void **state)
{
    static const struct {
        const char *typed;
        int64_t want;
    } cases[] = {{"users", 0}, {"USER", 1}, {"USRES", 1}, {"XUSERSX", 2}, {"HOSTS", 4}, {"", 5}};
    EACH (row, cases, ARRAY_LEN(cases)) {
        expect_number(row->typed, (int64_t)text_distance(row->typed, "USERS"), row->want);
        expect_number(row->typed, (int64_t)text_distance("USERS", row->typed), row->want);
    }
    assert_true(text_distance(arena_printf(scratch, "USERS%1000s", ""), "USERS") > 2);
}

static size_t distance_by_table(const char *a, const char *b)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= LONGEST_WORD; i++)
        cost[i][0] = cost[0][i] = i;
    for (size_t i = 1; i <= strlen(a); i++) {
        for (size_t j = 1; j <= strlen(b); j++) {
            size_t added = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]), added);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[strlen(a)][strlen(b)];
}

static const char *random_word(uint64_t *seed, size_t longest)
{
    size_t length = random_below(seed, longest + 1);
    char *word = arena_alloc(scratch, length + 1, 1);
    EACH (letter, word, length)
        *letter = "ab_\xE9"[random_below(seed, 4)];
    return word;
}

static void distance_is_that_of_the_plain_table(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        size_t longest = round % 4 ? 6 : LONGEST_WORD;
        const char *a = random_word(&seed, longest);
        const char *b = random_word(&seed, longest);
        expect_number(arena_printf(scratch, "%s to %s", a, b), (int64_t)text_distance(a, b),
                      (int64_t)distance_by_table(a, b));
    }
}

static void only_a_star_is_special_in_a_pattern(void **state)
{
    static const struct {
        const char *pattern;
        const char *text;
        bool want;
    } cases[] = {
        {"*", "", true},    {"", "a", false},       {"h*1", "h121", true}, {"h*1", "h12", false},
        {"a**", "a", true}, {"*a*b", "xaab", true}, {"h?", "h1", false},   {"H*", "h1", false},
    };
    EACH (row, cases, ARRAY_LEN(cases))
        expect_number(row->pattern, text_glob(row->pattern, row->text), row->want);
}

static void bytes_outside_utf8_are_replaced_one_by_one(void **state)
{
    static const char *const cases[][2] = {
        {"plain", "plain"},           {"caf\xC3\xA9", "caf\xC3\xA9"},
        {"caf\xE9!", "caf?!"},        {"\xE2\x82", "??"},
        {"\xC0\x80", "??"},           {"\xED\xA0\x80", "???"},
        {"\xF4\x90\x80\x80", "????"}, {"\xFF\xC3\xA9", "?\xC3\xA9"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_text(cases[i][1], text_to_utf8(scratch, cases[i][0]), cases[i][1]);
}

static void text_is_split_trimmed_quoted_and_flattened(void **state)
{
    assert_string_equal(strings_join(scratch, text_split(scratch, " a\t\tb ", BLANKS), "|"), "a|b");
    assert_int_equal(text_split(scratch, " ", BLANKS).count, 0);
    assert_string_equal(text_trim(arena_string(scratch, "\t a b\r\n")), "a b");
    assert_string_equal(text_shell_quote(scratch, "it's $x"), "'it'\\''s $x'");
    assert_string_equal(text_flatten(arena_string(scratch, "a\n\033[2J")), "a  [2J");
    assert_string_equal(text_printable(scratch, "\t\xFF\xC2\x9B\xC2\xA9"), " ???\xC2\xA9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(integers_are_whole_and_within_their_range),
        TEST(distance_counts_edits_and_swaps),
        TEST(distance_is_that_of_the_plain_table),
        TEST(only_a_star_is_special_in_a_pattern),
        TEST(bytes_outside_utf8_are_replaced_one_by_one),
        TEST(text_is_split_trimmed_quoted_and_flattened),
    };
    return RUN_SUITE(tests);
}
