#include "base/buffer.h"
#include "base/pattern.h"
#include "testing.h"

static void only_patterns_of_modest_cost_are_compiled(void **state)
{
    static const struct {
        const char *before; /* So many times, as is `after`. */
        const char *middle;
        const char *after;
        int times;
        bool want;
    } cases[] = {
        {"", "^(node|gpu)-?[[:digit:]]{2,4}(\\.[a-z]+)*$", "", 0, true},
        {"", "[]+(]+[^]{]{3}\\+\\(a*)", "", 0, true},
        {"", "(.*)*x", "", 0, true},
        {"^node0001$|", "a", "", 500, true},
        {"(", "a", ")", 32, true},
        {"(", "a", ")", 33, false},
        {"", "a", "+", 30, false},
        {"(", "a", ")+", 30, false},
        {"", "a", "*", 30, false},
        {"", "a", "{100}", 3, false},
        {"(^|$)", "a", "", 30, false},
        {"", "a{0,30000}", "", 0, false},
        {"", "(a)\\1", "", 0, false},
        {"", "(a", "", 0, false},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        struct buffer text = {0};
        regex_t pattern;
        for (int i = 0; i < row->times; i++)
            buffer_puts(&text, row->before);
        buffer_puts(&text, row->middle);
        for (int i = 0; i < row->times; i++)
            buffer_puts(&text, row->after);
        expect_number(text.data, pattern_compile(&pattern, text.data, 0), row->want);
        if (row->want)
            regfree(&pattern);
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_patterns_of_modest_cost_are_compiled),
    };
    return RUN_SUITE(tests);
}
