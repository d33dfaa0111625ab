/* The command lines of the programs that `sluice` becomes. Replays are also run, of a log or of the
 * jobs that earlier lines have made. */
#include "controller/backup/invocation.h"
#include "fuzz.h"
#include "kube/options.h"
#include "lsf/commands/commands.h"
#include "sim/command.h"
#include "stage.h"
#include "web/options.h"

static bool run(int argc, char **argv, struct error *err)
{
    if (text_equal(argv[0], "simulate"))
        return simulate_run(argc, argv, err) == 0;
    if (text_equal(argv[0], "whatif"))
        return whatif_run(argc, argv, err) == 0;
    if (text_equal(argv[0], "web"))
        return web_options_parse(argc, argv, &(struct web_options){0}, err);
    if (text_equal(argv[0], "store"))
        return invocation_parse(argc, argv, &(struct invocation){0}, err);
    struct kube_options options;
    bool parsed = kube_options_parse(argc, argv, &options, err);
    if (parsed)
        kube_options_control(&options, "MPIJob");
    arena_free(&options.memory);
    return parsed;
}

static void play(struct strings words)
{
    struct arena arena = {0};
    struct error err = {""};
    if (text_equal(words.items[0], "bsub"))
        lsf_command_run(&bsub_command, (struct strings){words.items + 1, words.count - 1});
    else
        INVARIANT(run((int)words.count, shell_argv(&arena, words), &err) || *err.text);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    shell_play("a conf/lsb.queues conf/maui.cfg", (struct bytes){data, size}, play);
    return 0;
}
