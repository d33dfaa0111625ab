#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/units.h"
#include "node/job/process.h"
#include "node/sense/elim_values.h"
#include "node/sense/load.h"
#include "node/sense/probe.h"
#include "testing.h"

#include <event2/event.h>
#include <stdio.h>
#include <unistd.h>
#include <utmpx.h>

static const char *proc;

static void put(const char *file, const char *text)
{
    struct error err;
    assert_true(file_replace(file_resolve(scratch, proc, file), text, 0600, &err));
}

static const char *shown(const Pb__Load *load, const char *wanted)
{
    struct strings names = text_split(scratch, wanted, " ");
    struct strings parts = {0};
    MESSAGE_EACH (each, load, attributes) {
        const char *value = *(*each)->text ? arena_printf(scratch, "<%s>", (*each)->text)
                                           : arena_printf(scratch, "%.10g", (*each)->number);
        if (!names.count || strings_contain(names, (*each)->resource))
            strings_add(scratch, &parts, arena_printf(scratch, "%s=%s", (*each)->resource, value));
    }
    return strings_join(scratch, parts, " ");
}

static const char *indices(const struct load_meter *meter, const char *wanted)
{
    Pb__Load *load = MESSAGE_NEW(scratch, load);
    load_read(meter, scratch, load);
    return shown(load, wanted);
}

static struct load_meter begin(void)
{
    struct load_meter meter;
    proc = scratch_folder();
    put("loadavg", "3.00 2.00 1.50 7/300 999\n");
    put("stat", "cpu  100 0 100 700 100 0 0 0 50 0\ncpu0 1 1 1 1 1 1 1 1 1 1\n");
    put("vmstat", "pgpgin 10\npgpgout 10\npswpin 1\npswpout 1\n");
    put("meminfo", "MemTotal: 1000 kB\nMemFree: 10 kB\nMemAvailable:  250 kB\n"
                   "SwapTotal: 8 kB\nSwapFree: 2 kB\n");
    load_begin(&meter, proc, 0);
    return meter;
}

static void the_first_reading(void **state)
{
    struct load_meter meter = begin();
    expect_text("indices", indices(&meter, ""),
                "r15s=3 r1m=3 r15m=1.5 ut=0.2 pg=0 io=0 mut=0.75 mem=1024000 swp=8192 "
                "mem_free=256000 swp_free=2048");
}

static void the_run_queue_is_averaged_over_fifteen_seconds(void **state)
{
    struct load_meter meter = begin();
    for (int second = 0; second < 14; second++)
        load_sample_queue(&meter);
    expect_text("after 14", indices(&meter, "r15s"), "r15s=5.8");
    load_sample_queue(&meter);
    expect_text("after 15, without the daemon itself", indices(&meter, "r15s"), "r15s=6");
}

static void rates_are_averaged_over_a_minute(void **state)
{
    struct load_meter meter = begin();
    put("stat", "cpu  900 0 100 800 200 0 0 0 850 0\n");
    put("vmstat", "pgpgin 12010\npgpgout 12010\npswpin 121\npswpout 361\n");
    load_count(&meter, MINUTE_MS);
    expect_text("a busy minute", indices(&meter, "ut pg io"), "ut=0.8 pg=8 io=400");

    put("stat", "cpu  900 0 100 1050 200 0 0 0 850 0\n");
    load_count(&meter, MINUTE_MS + 15 * SECOND_MS);
    expect_text("then an idle quarter", indices(&meter, "ut pg io"), "ut=0.6 pg=6 io=300");
}

static void logins_are_users_with_a_live_session(void **state)
{
    const struct utmpx entries[] = {
        {USER_PROCESS, getpid(), "none", .ut_user = "ann"},
        {USER_PROCESS, getpid(), "none", .ut_user = "ann"},
        {USER_PROCESS, getpid(), ":0", .ut_user = "bob"},
        {USER_PROCESS, INT32_MAX, "none", .ut_user = "killed"},
        {DEAD_PROCESS, getpid(), "none", .ut_user = "left"},
    };
    const char *path = file_resolve(scratch, scratch_folder(), "utmp");
    FILE *file = fopen(path, "w");
    assert_true(file && fwrite(entries, sizeof entries, 1, file) == 1 && fclose(file) == 0);
    utmpxname(path);
    struct event_base *loop = event_base_new();
    struct probe probe = {&probe_of_logins, children_open(loop)};
    Pb__Load *load = MESSAGE_NEW(scratch, load);

    probe_ask(&probe);
    probe_await(&probe, clock_steady_ms() + MINUTE_MS);
    probe_read(&probe, scratch, load);

    expect_text("users", shown(load, "ls"), "ls=2");
    probe_free(&probe);
    children_close(probe.children);
    event_base_free(loop);
}

static void elim_lines(void **state)
{
    static const struct {
        const char *line;
        const char *values; /* After "1 a 1" and then this line. */
        bool refused;
    } cases[] = {
        {"", "a=1"},
        {"0", "a=1"},
        {"\xEF\xBB\xBF 2\ta -2.5e1  b el9\r", "a=-25 b=<el9>"},
        {"1 b \"two words\"", "a=1 b=<two words>"},
        {"2 a \"1.10\" b 0x1f", "a=<1.10> b=<0x1f>"},
        {"2 a nan b 1e999", "a=<nan> b=<1e999>"},
        {"1 a -", ""},
        {"2 ut 0.5 tmp 2", "a=1 ut=0.5 tmp_free=2097152"},
        {"2 a 5", "a=1", true},
        {"1 a 5 b", "a=1", true},
        {"a 5", "a=1", true},
        {"2 a 5 b \"open", "a=1", true},
        {"2 slots 9 b 2", "a=1 b=2", true},
        {"2 ut high b 2", "a=1 b=2", true},
    };
    struct strings wanted = text_split(scratch, "a b", " ");
    EACH (row, &cases[0], ARRAY_LEN(cases)) {
        struct elim_values values = {0};
        struct error err;
        Pb__Load *load = MESSAGE_NEW(scratch, load);
        assert_true(elim_values_take(&values, "1 a 1", wanted, &err));
        values.changed = false;

        expect_number(row->line, elim_values_take(&values, row->line, wanted, &err), !row->refused);

        elim_values_read(&values, scratch, load);
        expect_text(row->line, shown(load, ""), row->values);
        expect_number(row->line, values.changed, !text_equal(row->values, "a=1"));
        elim_values_clear(&values);
    }
}

static void a_zombie_has_ended_only_with_its_last_thread(void **state)
{
    static const struct {
        const char *stat;
        bool ended;
    } rows[] = {
        {"7 (a) Z) S 1 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5", false},
        {"7 (a) Z 1 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 2 0 5", false},
        {"7 (a) Z 1 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5", true},
    };
    EACH (row, rows, ARRAY_LEN(rows)) {
        struct process process;
        assert_true(process_parse_stat(row->stat, &process));
        expect_number(row->stat, process.ended, row->ended);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_first_reading),
        TEST(the_run_queue_is_averaged_over_fifteen_seconds),
        TEST(rates_are_averaged_over_a_minute),
        TEST(logins_are_users_with_a_live_session),
        TEST(elim_lines),
        TEST(a_zombie_has_ended_only_with_its_last_thread),
    };
    return RUN_SUITE(tests);
}
