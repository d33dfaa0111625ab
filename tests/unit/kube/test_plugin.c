/* Credential plugins that misbehave. */
#include "base/units.h"
#include "kube/api/credentials.h"
#include "testing.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define PRINTS_TOKEN "echo '{\"status\": {\"token\": \"new\"}}'"
#define TOO_SLOW "sh did not end within 0.2 s, and was killed"

/* Every process of the plugin inherits a pipe, whose end shows that none is left. */
static void a_plugin_that_hangs_or_floods_is_killed_whole(void **state)
{
    static const struct {
        const char *script;
        int64_t patience_ms;
        const char *trouble;
    } cases[] = {
        {PRINTS_TOKEN, MINUTE_MS, ""},
        {PRINTS_TOKEN "; false", MINUTE_MS, "sh gave no credentials"},
        {"yes; sleep 600", MINUTE_MS, "sh printed over 1 MB, and was killed"},
        {"sleep 600; true", 200, TOO_SLOW},
        {"trap '' TERM; exec >&-; sleep 600; true", 200, TOO_SLOW},
        {"sleep 600 &", 200, TOO_SLOW},
    };
    EACH (row, cases, ARRAY_LEN(cases)) {
        struct credentials credentials = {
            .plugin = json_pack("{s:s, s:[s, s]}", "command", "sh", "args", "-c", row->script)};
        struct error err = {0};
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        replace_string(&credentials.token, "old");
        bool ran = plugin_run(&credentials, row->patience_ms, &err);
        close(ends[1]);
        expect_text(row->script, ran ? "" : err.text, row->trouble);
        expect_text(row->script, credentials.token, *row->trouble ? "old" : "new");
        expect_number(row->script, poll(&(struct pollfd){ends[0], POLLIN}, 1, MINUTE_MS), 1);
        close(ends[0]);
        credentials_free(&credentials);
    }
}

/* At a terminal only the plugin's first process is killed. */
static void leave_terminal(void)
{
    int nothing = open("/dev/null", O_RDONLY);
    dup2(nothing, STDIN_FILENO);
    close(nothing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_plugin_that_hangs_or_floods_is_killed_whole),
    };
    leave_terminal();
    return RUN_SUITE(tests);
}
