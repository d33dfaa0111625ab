/* From a script's directives to what the job asks for, and who may submit it. */
#include "testing.h"
#include "torque/commands/commands.h"
#include "torque/commands/submit/submit.h"
#include "torque/server/site.h"
#include "torque/syntax/resources.h"
#include "wire/convert.h"
#include "wire/variables.h"

static struct pbs_draft draft_of(const char *options)
{
    static struct pbs_session session = {&qsub_command};
    struct pbs_draft draft = {&session, scratch, "/work", MESSAGE_NEW(scratch, job_spec)};
    const char *script = arena_printf(scratch, "#PBS %s\n", options);
    draft_begin_terms(&draft);
    expect_number(options, source_take_directives(&draft, (struct bytes){script, strlen(script)}),
                  0);
    expect_number(options, draft_finish_resources(&draft), 0);
    return draft;
}

static void every_accepted_word_of_placement_counts(void **state)
{
    static const struct {
        const char *options;
        bool is_scattered;
        bool is_exclusive;
    } rows[] = {
        {"-l select=2,place=free", false, false},
        {"-l select=2,place=SCATTER", true, false},
        {"-l select=2,place=scatter:Excl", true, true},
        {"-l select=2,naccesspolicy=SINGLEJOB:singlejob", false, true},
    };
    EACH (row, rows, ARRAY_LEN(rows)) {
        Pb__JobSpec *spec = draft_of(row->options).spec;
        struct request request;
        resources_translate(&(struct translating){scratch}, spec);
        assert_true(request_from_wire(scratch, spec->request, &request));
        expect_number(row->options, request.groups->spread == SPREAD_TILED, row->is_scattered);
        expect_number(row->options, request.exclusive, row->is_exclusive);
    }
}

static void only_the_two_scripts_among_resources_are_paths(void **state)
{
    struct pairs resources = draft_of("-l prologue=a,epilogue=b,catalogue=1").resources;
    expect_text("prologue", pairs_get(resources, "prologue"), "/work/a");
    expect_text("epilogue", pairs_get(resources, "epilogue"), "/work/b");
    expect_text("a site's own", pairs_get(resources, "catalogue"), "1");
}

static void a_quoted_value_keeps_its_blanks(void **state)
{
    struct pbs_draft draft = draft_of("-v \"A=' a, ', B=b ,C=c\"");
    struct bytes environment;
    assert_int_equal(exports_gather(&draft, &environment), 0);
    struct strings variables = variables_unpack(scratch, environment);
    expect_text("quoted", variables_find(variables, "A", 1), " a, ");
    expect_text("bare", variables_find(variables, "B", 1), "b");
}

static void only_a_lone_plus_admits_everybody(void **state)
{
    static const struct {
        const char *users;
        bool admits;
    } rows[] = {{"+", true}, {"+ann@head", true}, {"+ann@other", false}, {"+@other", false}};
    struct applicant ann = {&(Pb__Identity){.uid = 1, .user = field_text("ann")}, "head"};
    const Pb__PbsObject *server =
        object_with(scratch, MESSAGE_NEW(scratch, pbs_object), "acl_user_enable", "True");
    EACH (row, rows, ARRAY_LEN(rows)) {
        struct pbs_site site = {object_with(scratch, server, "acl_users", row->users)};
        expect_number(row->users, !access_to_server(scratch, &site, &ann).code, row->admits);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_accepted_word_of_placement_counts),
        TEST(only_the_two_scripts_among_resources_are_paths),
        TEST(a_quoted_value_keeps_its_blanks),
        TEST(only_a_lone_plus_admits_everybody),
    };
    return RUN_SUITE(tests);
}
