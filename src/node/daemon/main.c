/* main.c - sluice-node, the daemon on each host. `sluice up` starts it. */
#include "base/os/files.h"
#include "base/os/helper.h"
#include "base/os/log.h"
#include "base/os/pidfile.h"
#include "base/units.h"
#include "node/daemon/daemon.h"
#include "wire/home.h"

#include <stdio.h>
#include <unistd.h>

static const char usage[] =
    "usage: sluice-node HOME NAME SLOTS MEMORY_BYTES GPUS commands|no-commands|joined\n"
    "       sluice-node HOME NAME end-jobs\n"
    "An amount of -1 leaves it to the machine.\n";

static bool serve(struct daemon *daemon, bool takes_commands, struct error *err)
{
    struct arena *arena = &daemon->arena;
    struct pidfile pidfile;
    if (!file_make_directories(daemon->spool, 0711, err) ||
        !pidfile_claim(&pidfile, home_path(arena, daemon->home, HOME_NODE_PID, daemon->name),
                       daemon->spool, err))
        return false;
    daemon->boot_id = boot_id_read(arena, daemon->spool, err);
    if (!daemon->boot_id)
        return false;
    daemon->job_file_limit = loop_raise_file_limit();
    daemon->loop = loop_create();
    bool started = supervisors_open(daemon, err) && (!takes_commands || relay_open(daemon, err));
    if (started) {
        log_line("sluice-node " SLUICE_VERSION " is serving as %s", daemon->name);
        uplink_open(daemon);
        loop_run(daemon->loop, &pidfile);
        uplink_close(daemon);
    }
    relay_close(daemon);
    supervisors_close(daemon);
    loop_destroy(daemon->loop);
    /* Commands would wait for ever for it to come back. */
    if (daemon->turned_away && takes_commands)
        unlink(home_path(arena, daemon->home, HOME_COMMAND_SOCKET));
    return started;
}

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluice up and sluice join");
    struct daemon daemon = {0};
    struct declared *declared = &daemon.declared;
    bool ending_jobs = argc == 4 && text_equal(argv[3], "end-jobs");
    if (!ending_jobs && (argc != 7 || !text_to_integer(argv[3], -1, AMOUNT_MAX, &declared->slots) ||
                         !text_to_integer(argv[4], -1, AMOUNT_MAX, &declared->memory_bytes) ||
                         !text_to_integer(argv[5], -1, AMOUNT_MAX, &declared->gpus))) {
        fputs(usage, stderr);
        return 2;
    }
    daemon.home = argv[1];
    daemon.name = argv[2];
    daemon.joined = !ending_jobs && text_equal(argv[6], "joined");
    daemon.spool = home_path(&daemon.arena, daemon.home, HOME_SPOOL "/%s", daemon.name);
    struct error err;
    bool succeeded = ending_jobs ? supervisors_end_all(daemon.spool, &err)
                                 : serve(&daemon, !text_equal(argv[6], "no-commands"), &err);
    if (!succeeded)
        log_line("%s", err.text);
    arena_free(&daemon.arena);
    return succeeded && !daemon.turned_away ? 0 : 1;
}
