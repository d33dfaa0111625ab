/* Scripts whose directives would cost time or memory in the square of their size. */
#include "lsf/commands/submit/submit.h"
#include "testing.h"

/* Why it is refused, or "". */
static const char *objection_to(const char *script)
{
    struct session session = {.hosts = MESSAGE_NEW(scratch, cluster)};
    struct draft draft = {&session, scratch, .script = {script, strlen(script)}};
    return draft_make_remote(&draft, &(struct command_line){0}, "/")
               ? ""
               : arena_printf(scratch, "%s: %s", draft.objection.words,
                              text_or(draft.objection.detail, ""));
}

static void hundreds_of_selections_are_taken_but_not_thousands(void **state)
{
    assert_string_equal(objection_to(repeated("", "#BSUB -R select[mem>1]\n", 200, "true\n")), "");
    assert_non_null(strstr(objection_to(repeated("", "#BSUB -R select[mem>1]\n", 2000, "true\n")),
                           "too many select[] sections"));
}

static void strings_are_bounded_where_each_copies_every_alternative(void **state)
{
    const char *forked = repeated("#BSUB -R rusage[", "a=1||", REQUEST_MAX_ALTERNATIVES, "a=1]\n");
    assert_string_equal(objection_to(repeated(forked, "#BSUB -R order[ut]\n", 200, "true\n")), "");
    assert_non_null(strstr(objection_to(repeated(forked, "#BSUB -R order[ut]\n", 5000, "true\n")),
                           "too many strings"));
}

/* Searching to the end from each of these would take minutes. */
static void sections_that_never_close_are_searched_once(void **state)
{
    assert_non_null(strstr(objection_to(repeated("#BSUB -R ", "rusage[", 1500000, "\ntrue\n")),
                           "the bracket is not closed"));
}

static void continued_directives_are_bounded_over_the_whole_script(void **state)
{
    const char *one = repeated("#BSUB -P p ", repeated("-P p", " ", 1000, "\\\n"), 190, "\n");
    assert_string_equal(objection_to(repeated("", one, 1, "true\n")), "");
    assert_non_null(strstr(objection_to(repeated("", one, 2, "true\n")), DIRECTIVES_TOO_LONG));
}

static void a_list_names_only_so_many_variables(void **state)
{
    for (int over = 0; over <= 1; over++) {
        struct draft draft = {.arena = scratch};
        strings_add(scratch, &draft.variables,
                    repeated("", "A=1,", NAMED_VARIABLES_MAX + over, ""));
        assert_int_equal(draft_environment(&draft, &(struct bytes){0}), !over);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(hundreds_of_selections_are_taken_but_not_thousands),
        TEST(strings_are_bounded_where_each_copies_every_alternative),
        TEST(sections_that_never_close_are_searched_once),
        TEST(continued_directives_are_bounded_over_the_whole_script),
        TEST(a_list_names_only_so_many_variables),
    };
    return RUN_SUITE(tests);
}
