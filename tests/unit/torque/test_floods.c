/* Scripts whose directives would cost time or memory in the square of their size. */
#include "base/units.h"
#include "client/script.h"
#include "testing.h"
#include "torque/commands/commands.h"
#include "torque/commands/submit/submit.h"

static struct pbs_session session = {&qsub_command};
static struct pbs_draft draft;

static bool takes(const char *script)
{
    draft = (struct pbs_draft){&session, scratch, "/", MESSAGE_NEW(scratch, job_spec)};
    draft_begin_terms(&draft);
    return !source_take_directives(&draft, (struct bytes){script, strlen(script)}) &&
           !exports_gather(&draft, &(struct bytes){0});
}

static void continued_directives_are_bounded_over_the_whole_script(void **state)
{
    const char *one = repeated("#PBS -N a ", repeated("", " ", 1000, "\\\n"), 190, "\n");
    assert_true(takes(one));
    assert_false(takes(repeated("", one, 2, "")));
    assert_non_null(strstr(draft.err.text, DIRECTIVES_TOO_LONG));
}

static void a_list_names_only_so_many_variables(void **state)
{
    assert_true(takes(repeated("#PBS -v ", "A=1,", NAMED_VARIABLES_MAX, "\n")));
    assert_false(takes(repeated("#PBS -v ", "A=1,", NAMED_VARIABLES_MAX + 1, "\n")));
}

static void dependencies_on_many_lines_are_joined_once(void **state)
{
    size_t before = scratch->total_bytes;
    assert_true(takes(repeated("", "#PBS -W depend=afterok:1\n", 5000, "")));
    assert_string_equal(draft.depend, repeated("", "afterok:1,", 4999, "afterok:1"));
    assert_in_range(scratch->total_bytes - before, 0, 10 * MIB);
}

static void warnings_stop_at_a_hundred(void **state)
{
    assert_true(takes(repeated("", "#pbs -N a\n", 500, "")));
    assert_int_equal(draft.warnings.count, 101);
    assert_string_equal(draft.warnings.items[100], "further warnings are left out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(continued_directives_are_bounded_over_the_whole_script),
        TEST(a_list_names_only_so_many_variables),
        TEST(dependencies_on_many_lines_are_joined_once),
        TEST(warnings_stop_at_a_hundred),
    };
    return RUN_SUITE(tests);
}
