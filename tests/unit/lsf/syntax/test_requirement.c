#include "base/units.h"
#include "lsf/syntax/requirement.h"
#include "testing.h"

#define PLAIN "select[type == local] order[r15s:pg] "

/* The requirement as LSF would show it, the part that is not supported, or the error. */
static const char *outcome(const char *first, const char *second, int64_t unit)
{
    struct requirement requirement = {request_plain(scratch)};
    struct error err;
    if (!lsf_parse_requirement(scratch, first, unit, &requirement, &err) ||
        (second && !lsf_parse_requirement(scratch, second, unit, &requirement, &err)))
        return arena_string(scratch, err.text);
    if (requirement.unsupported)
        return arena_printf(scratch, "unsupported: %s", requirement.unsupported);
    return lsf_format_requirement(scratch, &requirement.request);
}

static void one_string(void **state)
{
    static const char *const cases[][2] = {
        {"", PLAIN},
        {"mem>1 order[-ut:cpu]", "select[mem>1] order[-ut:r1m] "},
        {"span [ hosts = 1 ]\trusage [ mem = 1000.0 ]", PLAIN "rusage[mem=1000.00] span[hosts=1] "},
        {"'rusage[lic=1,swap=16G:duration=1]'",
         PLAIN "rusage[lic=1.00,swp=16384.00:duration=1m:decay=0] "},
        {"rusage[duration=1.5h:decay=1:lic=1]", PLAIN "rusage[lic=1.00:duration=90m:decay=1] "},
        {"rusage[lic=1:duration=1d]", "Error in rusage section: expected decay=0, decay=1 or a "
                                      "duration such as 90s, 10 or 2h, but found \"1d\""},
        {"rusage[mem=512KB/task]", PLAIN "rusage[mem=0.50/task] "},
        {"span[ptile=4]", PLAIN "span[ptile=4] "},
        {"rusage[mem=4], span[hosts=1]", PLAIN "rusage[mem=4.00] span[hosts=1] "},
        {"same[type]", PLAIN "same[type] "},
        {"span[block=2]", PLAIN "span[block=2] "},
        {"span[stripe] same[type:model:type]", PLAIN "span[stripe] same[type:model] "},
        {"affinity[core]", PLAIN "affinity[core(1)*1] "},
        {"affinity[ Thread( 2 ) * 3 : cpubind = core ]",
         PLAIN "affinity[thread(6)*1:cpubind=core] "},
        {"affinity[numa=restricted:membind=localonly:distribute=balance]",
         PLAIN "affinity[core(1)*1:membind=localonly:distribute=balance:numa=restricted] "},
        {"affinity[core(1,exclusive=(socket,injob))]",
         PLAIN "affinity[core(1,exclusive=(socket,injob))*1] "},
        {"affinity[thread(2, exclusive = (numa, alljobs | injob), same=core)*3:cpubind=core]",
         PLAIN "affinity[thread(2,same=core,exclusive=(numa,injob|alljobs))*3:cpubind=core] "},
        {"affinity[thread(1,exclusive=(core))]",
         PLAIN "affinity[thread(1,exclusive=(core,alljobs))*1] "},
        {"affinity[core(1,exclusive=socket)]",
         "Error in affinity section: expected exclusive=(level) or exclusive=(level,scope)"},
        {"affinity[core(1,exclusive=(numa,))]",
         "Error in affinity section: expected intask, injob or alljobs, but found \"\""},
        {"affinity[core(1,same=numa,same=socket)]",
         "Error in affinity section: same may stand only once"},
        {"affinity[core(1,near=numa)]",
         "Error in affinity section: \"near\" is not a known keyword"},
        {"affinity[socket(1,same=core)]", "Error in affinity section: a core holds no socket"},
        {"affinity[core(2,same=core)]",
         "Error in affinity section: same=core leaves room for only one core"},
        {"affinity[core(2,same=numa,exclusive=(numa,intask))]",
         "Error in affinity section: same=numa contradicts exclusive=(numa,intask)"},
        {"affinity[core(1):distribute=pack(socket=1)]",
         "unsupported: distribute=pack(socket=1) in affinity[]"},
        {"affinity[]", "Error in affinity section: expected processors, such as core(1)"},
        {"affinity[core(]", "Error in affinity section: the parenthesis is not closed"},
        {"affinity[core(8192)*2]",
         "Error in affinity section: expected core(N), with a number from 1 to 8192"},
        {"affinity[core(1):membind]", "Error in affinity section: expected a value after membind="},
        {"span[stripe=2]", PLAIN "span[stripe=2] "},
        {"span[ptile='!']", PLAIN "span[ptile='!'] "},
        {"span[ptile='!',big:8]",
         "ptile by host type or model needs same[type] or same[model] with it"},
        {"span[ptile='!', big : 8,small:2] same[type]",
         PLAIN "span[ptile='!',big:8,small:2] same[type] "},
        {"same[model] span[ptile=big:8]", PLAIN "span[ptile=1,big:8] same[model] "},
        {"span[ptile=big:8,big:2]", "Error in span section: big may stand only once"},
        {"span[ptile=big:8,2]",
         "Error in span section: expected a type or model and a number, as in ptile='!',big:8"},
        {"same[]", "Error in same section: expected a resource"},
        {"rusage[mem=1||mem=2]", "{" PLAIN "rusage[mem=1.00]} || {" PLAIN "rusage[mem=2.00]} "},
        {"{mem>1 || ut<1} || {mem>2 order[ut]}",
         "{select[mem>1 || ut<1] order[r15s:pg]} || {select[mem>2] order[ut]} "},
        {"{mem>1} || {1*{order[ut]}}", "unsupported: order[] inside { }"},
        {"rusage[a=1||a=2||a=3||a=4||a=5||a=6] rusage[a=1||a=2||a=3||a=4||a=5||a=6]",
         "There may be 32 alternatives"},
        {"mem>1 select[tmp>1]", "Error near \"select\" : duplicate section"},
        {"rusage[mem=1", "Error in rusage section: the bracket is not closed"},
        {"rusage[mem]", "Error in rusage section: expected mem=size, but found \"\""},
        {"rusage[mem=-1]", "Error in rusage section: expected mem=size, but found \"-1\""},
        {"rusage[lic=0.5]",
         "Error in rusage section: expected lic=whole number, but found \"0.5\""},
        {"span[hosts=2]", "Error in span section: expected hosts=1, hosts=-1, ptile=N, ptile='!', "
                          "block=N or stripe[=N]"},
        {"span[hosts=1] mem>1", "Error near \"mem>1\" : expected a section such as rusage[...]"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_text(cases[i][0], outcome(cases[i][0], NULL, MIB), cases[i][1]);
}

static void compute_units(void **state)
{
    static const char *const cases[][2] = {
        {"cu[]", PLAIN "cu[] "},
        {"CU[ excl : MaxCus = 2 : type = rack : pref=maxavail:balance ]",
         PLAIN "cu[type=rack:pref=maxavail:maxcus=2:balance:excl] "},
        {"cu[usablecuslots=4:pref=bestfit]", PLAIN "cu[pref=bestfit:usablecuslots=4] "},
        {"1*{a} + 2*{b} cu[maxcus=1]",
         "1*{select[a]} + 2*{select[b]} order[r15s:pg] cu[maxcus=1] "},
        {"1*{cu[maxcus=1]} + 1*{}", "unsupported: cu[] inside { }"},
        {"{cu[excl]} || {mem>1}", "cu[excl] must stand in every alternative, or in none"},
        {"cu[x]", "Error in cu section: expected type, pref, maxcus, usablecuslots, balance or "
                  "excl, but found \"x\""},
        {"cu[pref=near]", "Error in cu section: expected config, maxavail, minavail or bestfit, "
                          "but found \"near\""},
        {"cu[maxcus=0]", "Error in cu section: expected maxcus= with a number from 1 to 10000000, "
                         "but found \"0\""},
        {"cu[type]", "Error in cu section: expected a value after type="},
        {"cu[excl=y]", "Error in cu section: excl takes no value"},
        {"cu[excl:excl]", "Error in cu section: excl may stand only once"},
        {"cu[balance:usablecuslots=2]",
         "Error in cu section: balance cannot be combined with usablecuslots"},
        {"cu[balance:pref=bestfit]",
         "Error in cu section: balance cannot be combined with pref=bestfit"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_text(cases[i][0], outcome(cases[i][0], NULL, MIB), cases[i][1]);
}

static void a_later_string_adds_amounts_and_wins_where_both_speak(void **state)
{
    assert_string_equal(
        outcome("rusage[mem=1:lic=1] span[hosts=1]", "rusage[tmp=2:mem=3] span[hosts=-1]", MIB),
        PLAIN "rusage[mem=3.00:lic=1.00:tmp=2.00] ");
}

static void compound_requirements(void **state)
{
    static const char *const cases[][2] = {
        {"1*{mem>1 rusage[lic=1]} + 4 * { span[ptile=2] near[1] } order[ut] same[type]",
         "1*{select[mem>1] rusage[lic=1.00]} + 4*{select[type == local] span[ptile=2] near[1]} "
         "order[ut] same[type] "},
        {"2*{mem>1}", "select[mem>1] order[r15s:pg] "},
        {"1*{same[type]} + 1*{}", "unsupported: same[] inside { }"},
        {"0*{mem>1}", "Error in term 1: expected N*{...}"},
        {"1*{mem>1} + 2*{mem>1", "Error in term 2: expected N*{...}"},
        {"1*{mem>1} +", "Error in term 2: expected N*{...}"},
        {"{mem>1} + 2*{mem>2}", "Only the last term may leave out its number of tasks"},
        {"10000000*{} + 1*{}", "There may be 10000000 tasks"},
        {"1*{} rusage[mem=1]",
         "Error near \"rusage\" : only order[], same[] and cu[] may follow the last }"},
        {"1*{} + 1*{near[2]}", "Error in near section: expected the number of an earlier term, as "
                               "in 1*{...} + 4*{near[1]}"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_text(cases[i][0], outcome(cases[i][0], NULL, MIB), cases[i][1]);
    assert_string_equal(outcome("mem>1", "1*{}", MIB),
                        "A compound requirement cannot be combined with another");
    assert_string_equal(outcome("1*{}", "mem>1", MIB),
                        "A compound requirement cannot be combined with another");
}

/* Each group's tasks, or "refused". */
static const char *tasks_of(const char *text, int64_t least, int64_t most, bool tasks_first)
{
    struct requirement requirement = {request_plain(scratch)};
    struct error err;
    if ((tasks_first && !lsf_requirement_set_tasks(&requirement, least, most, &err)) ||
        !lsf_parse_requirement(scratch, text, MIB, &requirement, &err) ||
        (!tasks_first && !lsf_requirement_set_tasks(&requirement, least, most, &err)))
        return "refused";
    assert_true(request_is_valid(&requirement.request));
    const char *tasks = "";
    EACH (group, requirement.request.groups, requirement.request.group_count)
        tasks = arena_printf(scratch, "%s%ld-%ld ", tasks, group->min_tasks, group->max_tasks);
    return tasks;
}

static void the_number_of_tasks_may_come_before_or_after(void **state)
{
    static const struct {
        const char *text;
        int64_t least;
        int64_t most;
        const char *want;
    } cases[] = {
        {"mem>1", 2, 8, "2-8 "},           {"2*{} + 4*{}", 6, 6, "2-2 4-4 "},
        {"2*{} + 4*{}", 2, 9, "2-2 4-4 "}, {"2*{} + 4*{}", 7, 7, "refused"},
        {"2*{} + 4*{}", 1, 1, "refused"},  {"2*{} + {}", 5, 8, "2-2 3-6 "},
        {"2*{} + {}", 1, 3, "2-2 1-1 "},   {"2*{} + {}", 2, 2, "refused"},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        expect_text(row->text, tasks_of(row->text, row->least, row->most, true), row->want);
        expect_text(row->text, tasks_of(row->text, row->least, row->most, false), row->want);
    }
}

static void the_sites_unit_applies_to_memory_but_not_to_tmp(void **state)
{
    assert_string_equal(outcome("rusage[mem=2:tmp=2]", NULL, GIB),
                        PLAIN "rusage[mem=2048.00:tmp=2.00] ");
}

static const char *joined_copies(const char *text, int count)
{
    return lsf_join_requirements(scratch, text_split(scratch, repeated("", text, count, ""), ";"));
}

static void strings_are_joined_until_that_would_copy_32_mb(void **state)
{
    assert_string_equal(joined_copies("same[a];", 3), "same[a:a:a]");
    /* Joining n of these copies (n - 1)^2 bytes, and 5792^2 is the last square within the bound. */
    assert_string_equal(joined_copies("same[a];", 5793), repeated("same[", "a:", 5792, "a]"));
    assert_string_equal(joined_copies("same[a];", 5794), repeated("", "same[a] ", 5793, "same[a]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_string),
        TEST(compute_units),
        TEST(a_later_string_adds_amounts_and_wins_where_both_speak),
        TEST(compound_requirements),
        TEST(the_number_of_tasks_may_come_before_or_after),
        TEST(the_sites_unit_applies_to_memory_but_not_to_tmp),
        TEST(strings_are_joined_until_that_would_copy_32_mb),
    };
    return RUN_SUITE(tests);
}
