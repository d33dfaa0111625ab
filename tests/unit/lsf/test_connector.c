/* What providers' scripts print: every real form is read, and a wrong one says what is wrong. */
#include "base/text.h"
#include "base/units.h"
#include "lsf/connector/connector.h"
#include "testing.h"

#define TEMPLATE(body) "{\"templates\": [{\"templateId\": \"t\", " body "}]}"
#define ATTRIBUTE(text) TEMPLATE("\"maxNumber\": 1, \"attributes\": {" text "}")
#define MACHINE(body)                                                                              \
    "{\"requests\": [{\"requestId\": \"r\", \"status\": \"running\", \"machines\": [" body "]}]}"

static void a_template_is_read_in_pythons_notation_too(void **state)
{
    static const char text[] =
        "\xEF\xBB\xBF{'templates': [{'templateId': 'it\\'s \"a\"', 'maxNumber': '7', 'x': None,\r\n"
        "'attributes': {'ncpus': ['Numeric', '4'], 'mem': ['Numeric', 512], 'ngpus': ['Numeric', "
        "'1'], 'spot': ['Boolean', True], 'zone': ['String', \"True's\"]}}]}";
    Pb__ScriptAnswer answer = PB__SCRIPT_ANSWER__INIT;
    struct error err;
    assert_true(connector_read_reply(scratch, PB__SCRIPT__LIST_TEMPLATES, text, &answer, &err));
    const Pb__Template *template = answer.templates[0];
    struct strings seen = {0};
    MESSAGE_EACH (each, template, attributes)
        strings_add(
            scratch, &seen,
            arena_printf(scratch, "%s=%.0f%s", (*each)->resource, (*each)->number, (*each)->text));
    expect_text("name", template->name, "it's \"a\"");
    expect_number("most", template->most, 7);
    expect_text("attributes", strings_join(scratch, seen, " "),
                "ncpus=4 mem=536870912 ngpus_physical=1 spot=1 zone=0True's slots=4");
}

static void a_wrong_reply_says_what_is_wrong(void **state)
{
    static const struct {
        Pb__Script script;
        const char *text;
        const char *want; /* NULL if it is right. */
    } cases[] = {
        {PB__SCRIPT__LIST_TEMPLATES, " \n", "it printed nothing"},
        {PB__SCRIPT__LIST_TEMPLATES, "{'a\\", "is not JSON"},
        {PB__SCRIPT__LIST_TEMPLATES, "[]", "is not a JSON object"},
        {PB__SCRIPT__LIST_TEMPLATES, "{\"error\": \"no file\"}", "is missing; it says: no file"},
        {PB__SCRIPT__LIST_TEMPLATES, "{\"templates\": [1]}", "templates[0] is not an object"},
        {PB__SCRIPT__LIST_TEMPLATES, TEMPLATE("\"maxNumber\": -1"), "\"maxNumber\" is not a whole"},
        {PB__SCRIPT__LIST_TEMPLATES, TEMPLATE("\"maxNumber\": 1"), "\"attributes\" is not"},
        {PB__SCRIPT__LIST_TEMPLATES, ATTRIBUTE("\"ncpus\": 4"), "attribute ncpus is not like"},
        {PB__SCRIPT__LIST_TEMPLATES, ATTRIBUTE("\"mem\": [\"String\", \"1\"]"), "attribute mem"},
        {PB__SCRIPT__LIST_TEMPLATES, ATTRIBUTE("\"mem\": [\"Numeric\", \"-1\"]"), "attribute mem"},
        {PB__SCRIPT__REQUEST_MACHINES, "{\"requestId\": null}", "\"requestId\" is missing"},
        {PB__SCRIPT__REQUEST_MACHINES, "{\"requestId\": 5}", "\"requestId\" is not a string"},
        {PB__SCRIPT__RETURN_MACHINES, "{}", "\"requestId\" is missing"},
        {PB__SCRIPT__RETURN_MACHINES, "{\"status\": \"complete\"}", NULL},
        {PB__SCRIPT__SHOW_REQUESTS, MACHINE("{\"result\": \"executing\", \"name\": null}"), NULL},
        {PB__SCRIPT__SHOW_REQUESTS, MACHINE("{\"result\": \"ok\"}"), "machines[0]: \"result\""},
        {PB__SCRIPT__LIST_RECLAIMED, "{\"requests\": [{}]}", "neither a machineId nor a name"},
        {PB__SCRIPT__LIST_RECLAIMED, "{\"status\": \"complete_with_error\"}", "it failed"},
        {PB__SCRIPT__LIST_MACHINES, "{\"message\": \"not supported\", \"machines\": []}", NULL},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        Pb__ScriptAnswer answer = PB__SCRIPT_ANSWER__INIT;
        struct error err = {0};
        bool read = connector_read_reply(scratch, row->script, row->text, &answer, &err);
        expect_number(row->text, read, !row->want);
        if (row->want && !strstr(err.text, row->want))
            expect_text(row->text, err.text, row->want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_template_is_read_in_pythons_notation_too),
        TEST(a_wrong_reply_says_what_is_wrong),
    };
    return RUN_SUITE(tests);
}
