/* main.c - sluiced, the controller. `sluice up` starts it. */
#include "base/os/clock.h"
#include "base/os/helper.h"
#include "base/os/log.h"
#include "base/os/pidfile.h"
#include "base/os/spawn.h"
#include "controller/server.h"
#include "wire/home.h"

#include <stdio.h>

enum {
    STAND_BY_PAUSE_MS = 1000
};

/* A controller that has lost its lease, or its way to a shared store, begins afresh as a standby,
 * however long the store is away. */
static bool serve(struct server_options options, const struct pidfile *pidfile)
{
    struct error logged = {0};
    for (bool again = false; !pidfile_is_lost(pidfile); again = true) {
        struct server server = {options};
        struct error err = {0};
        bool started = server_start(&server, &err);
        if (started)
            loop_run(server.loop, pidfile);
        server_stop(&server);
        if (!started && !text_equal(err.text, logged.text))
            log_line("%s", err.text);
        logged = err;
        if (server.stop != STOP_TO_STAND_BY && (started || !again))
            return started && server.stop == STOP_AS_ASKED;
        clock_sleep_ms(STAND_BY_PAUSE_MS);
    }
    return true;
}

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluice up");
    if (argc != 4 && argc != 5) {
        fputs("usage: sluiced HOME CONFIG_DIRECTORY HOST_NAME [ADDRESS:PORT]\n", stderr);
        return 2;
    }
    spawn_retune_allocator(argv);
    loop_raise_file_limit();
    struct server_options options = {argv[1], argv[2], argv[3], argv[4]};
    struct arena arena = {0};
    struct pidfile pidfile;
    struct error err;
    bool claimed = pidfile_claim(&pidfile, home_path(&arena, options.home, HOME_CONTROLLER_PID),
                                 home_path(&arena, options.home, HOME_STATE), &err);
    if (!claimed)
        log_line("%s", err.text);
    bool served = claimed && serve(options, &pidfile);
    arena_free(&arena);
    return served ? 0 : 1;
}
