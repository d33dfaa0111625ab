#include "base/text.h"
#include "base/units.h"
#include "lsf/syntax/infix.h"
#include "lsf/syntax/select.h"
#include "testing.h"

enum {
    REFUSED = -1
};

static struct value host_value(const struct term *term, void *host)
{
    static const struct {
        const char *name;
        struct value value;
    } resources[] = {
        {"mem", {true, 4 * GIB}},
        {"swp", {true, 2 * GIB}},
        {"tmp", {true, GIB}},
        {"ncpus", {true, 8}},
        {"ut", {true, 0.25}},
        {"linux", {true, 1}},
        {"hname", {true, 0, "node-07"}},
        {"type", {true, 0, "X86_64"}},
    };
    EACH (resource, resources, ARRAY_LEN(resources))
        if (text_equal(resource->name, term->text))
            return resource->value;
    return (struct value){false};
}

static int judge(const char *text, int64_t unit)
{
    struct predicate predicate;
    struct error err;
    if (!lsf_parse_select(scratch, text, unit, &predicate, &err))
        return REFUSED;
    return predicate_holds(&predicate, host_value, NULL);
}

static void selections_are_judged_on_a_host(void **state)
{
    static const struct {
        const char *text;
        int want;
    } cases[] = {
        {"", true},
        {"mem>=4096", true},
        {"mem>4096", false},
        {"mem >= 4GB && swap == 2g", true},
        {"4097MB<=mem", false},
        {"ut<.3 && ncpus=8", true},
        {"ncpus-2*3==2", true},
        {"ncpus/2/2==2", true},
        {"-ncpus<0", true},
        {"linux || ut>1 && ncpus>8", true},
        {"(linux || ut>1) && ncpus>8", false},
        {"!linux", false},
        {"defined(ut) && !defined(absent)", true},
        {"hname==node-07", true},
        {"hname!='node-07'", false},
        {"hname != node-07.example", true},
        {"type==any && type==local && type==X86_64", true},
        {"mem>", REFUSED},
        {"mem 4", REFUSED},
        {"(mem>1", REFUSED},
        {"mem>1)", REFUSED},
        {"mem>1 & linux", REFUSED},
        {"hname=='open", REFUSED},
        {"defined()", REFUSED},
    };
    EACH (row, cases, ARRAY_LEN(cases))
        expect_number(row->text, judge(row->text, MIB), row->want);
}

static void a_suffix_means_the_same_whatever_the_sites_unit(void **state)
{
    static const char *const truths[] = {
        "mem==4",  "mem==4096MB", "tmp==1024",        "tmp==1G",
        "1G==tmp", "1024M<=tmp",  "tmp>1 && 4G==mem", "mem>1 && 1G==tmp",
    };
    EACH (text, truths, ARRAY_LEN(truths))
        expect_number(*text, judge(*text, GIB), true);
}

static void nesting_and_length_are_bounded(void **state)
{
    static const struct {
        const char *before;
        const char *after;
        int times;
        int want;
    } cases[] = {
        {"(", ")", INFIX_MAX_NESTING, true},
        {"(", ")", INFIX_MAX_NESTING + 1, REFUSED},
        {"0||1&&1==0+1*(", ")", INFIX_MAX_NESTING, true},
        {"!", "", 1000000, REFUSED},
        {"(linux)&&", "", PREDICATE_MAX_TERMS / 2 - 1, true},
        {"linux&&", "", PREDICATE_MAX_TERMS / 2, REFUSED},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        const char *opening = repeated("", row->before, row->times, "linux");
        expect_number(row->before, judge(repeated(opening, row->after, row->times, ""), MIB),
                      row->want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(selections_are_judged_on_a_host),
        TEST(a_suffix_means_the_same_whatever_the_sites_unit),
        TEST(nesting_and_length_are_bounded),
    };
    return RUN_SUITE(tests);
}
