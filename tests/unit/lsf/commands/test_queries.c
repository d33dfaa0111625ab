#include "base/units.h"
#include "lsf/commands/cluster/policy/policy.h"
#include "lsf/commands/query/details.h"
#include "lsf/commands/query/fields.h"
#include "lsf/commands/query/history/interval.h"
#include "testing.h"

#include <time.h>

#define NOW_MS INT64_C(1778842050000) /* 2026-05-15 10:47:30 UTC */

static const char *interval_text(const char *text)
{
    static const char layout[] = "%F %T";
    struct interval interval;
    if (!interval_parse(text, NOW_MS, &interval))
        return "refused";
    return arena_printf(
        scratch, "%s to %s",
        interval.first_ms ? units_format_time(scratch, layout, interval.first_ms) : "first",
        interval.last_ms < INT64_MAX ? units_format_time(scratch, layout, interval.last_ms)
                                     : "last");
}

static void an_interval_covers_the_whole_of_what_it_names(void **state)
{
    static const char *const cases[][2] = {
        {"1,8", "2026-05-01 00:00:00 to 2026-05-08 23:59:59"},
        {",/4", "first to 2026-05-04 23:59:59"},
        {"6", "2026-05-06 00:00:00 to 2026-05-06 23:59:59"},
        {"2/", "2026-02-01 00:00:00 to 2026-02-28 23:59:59"},
        {"/12:", "2026-05-15 12:00:00 to 2026-05-15 12:59:59"},
        {"9:05", "2026-05-15 09:05:00 to 2026-05-15 09:05:59"},
        {"2/1,", "2026-02-01 00:00:00 to last"},
        {",2/10:", "first to 2026-05-02 10:59:59"},
        {"2025/12/", "2025-12-01 00:00:00 to 2025-12-31 23:59:59"},
        {"2025/1/2/3:04, 2025/1/2/", "2025-01-02 03:04:00 to 2025-01-02 23:59:59"},
        {",", "first to last"},
        {".-9,.", "2026-05-06 10:47:30 to 2026-05-15 10:47:30"},
        {".-2/,.-1:30", "2026-03-15 10:47:30 to 2026-05-15 09:17:30"},
    };
    static const char *const refused[] = {
        "",     "/",  "x",  "8,1",     "1,2,3",          "13/",   "32",       "0", "24:",
        "1:60", ".-", "-1", "1/2/3/4", "2026/1/2/3:4/5", "1:2:3", "2026/2/30"};
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_text(cases[i][0], interval_text(cases[i][0]), cases[i][1]);
    EACH (text, refused, ARRAY_LEN(refused))
        expect_text(*text, interval_text(*text), "refused");
}

static struct row running_row(Pb__JobView *view, Pb__Element *element)
{
    Pb__Span *span = MESSAGE_NEW(scratch, span);
    view->job = MESSAGE_NEW(scratch, job_record);
    view->job->owner = MESSAGE_NEW(scratch, identity);
    view->job->spec = MESSAGE_NEW(scratch, job_spec);
    view->job->spec->request = MESSAGE_NEW(scratch, request);
    element->start_ms = NOW_MS;
    return (struct row){scratch,
                        view,
                        view->job,
                        view->job->spec,
                        span,
                        element,
                        MESSAGE_NEW(scratch, status),
                        MESSAGE_NEW(scratch, usage),
                        STATE_RUNNING};
}

static void the_limit_takes_over_when_the_estimate_has_passed(void **state)
{
    static const struct {
        int64_t estimate, limit, ran; /* In minutes. */
        const char *shown;
    } cases[] = {
        {40, 100, 10, "0:30 E, 25.00% E"},
        {40, 100, 40, "0:00 E, 100.00% E"},
        {40, 100, 41, "0:59 X, 41.00% X"},
        {200, 100, 10, "1:30 L, 10.00% L"},
        {0, 100, 105, "0:00 L, 100.00% L"},
        {40, 0, 41, "-, -"},
        {0, 0, 1, "-, -"},
    };
    EACH (each, cases, ARRAY_LEN(cases)) {
        Pb__JobView view = PB__JOB_VIEW__INIT;
        struct row row = running_row(&view, MESSAGE_NEW(scratch, element));
        struct job_style style = {NOW_MS + each->ran * MINUTE_MS};
        view.job->run_limit_ms = each->limit * MINUTE_MS;
        view.job->spec->estimate_ms = each->estimate * MINUTE_MS;
        expect_text(each->shown,
                    arena_printf(scratch, "%s, %s", text_or(row_time_left(&row, &style), "-"),
                                 text_or(row_completeness(&row, &style), "-")),
                    each->shown);
    }
}

static void every_event_has_words_and_its_comment_stays_text(void **state)
{
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
        Pb__JobView view = PB__JOB_VIEW__INIT;
        Pb__Event event = PB__EVENT__INIT;
        struct row row = running_row(&view, MESSAGE_NEW(scratch, element));
        event.kind = kind;
        event.count = 1;
        event.time_ms = 1;
        event.actor = "ann";
        event.comment = "%s{a}";
        MESSAGE_PUSH(scratch, &view, events, &event);
        struct timeline timeline = timeline_of_history(&row);
        assert_in_range(timeline.count, 2, 3);
        const char *text = timeline.items[1].text;
        expect_number(text, text_starts(text, "Other event"), false);
        expect_number(text, strstr(text, "%s") && !strstr(text, "%s{a}"), false);
    }
}

static void no_field_is_listed_twice(void **state)
{
    const struct format formats[] = {job_format(NULL), queue_format(NULL)};
    EACH (format, formats, ARRAY_LEN(formats))
        EACH (field, format->fields, format->field_count)
            for (const struct field *earlier = format->fields; earlier < field; earlier++)
                expect_number(field->name, text_equal_nocase(field->name, earlier->name), false);
}

static void the_source_cluster_shows_under_both_its_names(void **state)
{
    struct option_use use = {"o", "srccluster source_cluster"};
    struct session session = {.line = {&use, 1}};
    struct format format = job_format(&(struct job_style){0});
    Pb__JobView view = PB__JOB_VIEW__INIT;
    struct row row = running_row(&view, MESSAGE_NEW(scratch, element));
    struct buffer out = {0};
    view.job->origin = MESSAGE_NEW(scratch, homeland);
    view.job->origin->cluster = "home";
    assert_true(format_choose(&session, "LSB_BJOBS_FORMAT", "", &format));
    format_row(&format, &row, &out);
    assert_string_equal(buffer_finish(&out, scratch), "home home\n");
    session_close(&session);
}

static void a_queues_limits_are_shown_as_they_are_enforced(void **state)
{
    static const struct {
        enum usage_limit which;
        char *value;
        struct queue_limit want;
    } cases[] = {
        {LIMIT_SWAP, "4 GB", {NO_LIMIT, 4 * GIB}},
        {LIMIT_SWAP, "4 1G", {4 * MIB, GIB}},
        {LIMIT_CPU, "0.5 1:00/fast", {30 * SECOND_MS, HOUR_MS}},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        Pb__QueueView *queue = MESSAGE_NEW(scratch, queue_view);
        Pb__Setting *setting = MESSAGE_NEW(scratch, setting);
        setting->key = field_text(limit_kinds[row->which].key);
        setting->value = row->value;
        MESSAGE_PUSH(scratch, queue, settings, setting);
        struct queue_limit got = queue_limit(&(struct session){0}, queue, row->which);
        expect_number(row->value, got.usual, row->want.usual);
        expect_number(row->value, got.ceiling, row->want.ceiling);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_interval_covers_the_whole_of_what_it_names),
        TEST(the_limit_takes_over_when_the_estimate_has_passed),
        TEST(every_event_has_words_and_its_comment_stays_text),
        TEST(no_field_is_listed_twice),
        TEST(the_source_cluster_shows_under_both_its_names),
        TEST(a_queues_limits_are_shown_as_they_are_enforced),
    };
    setenv("TZ", "UTC0", true);
    tzset();
    return RUN_SUITE(tests);
}
