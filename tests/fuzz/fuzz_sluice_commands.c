/* The subcommands of `sluice`, with the families' commands to make jobs for them. */
#include "cli/cli.h"
#include "fuzz.h"
#include "stage.h"

/* These keep the home's lock until their process ends. The target `home` has what they read. */
static bool takes_charge(const char *subcommand)
{
    return text_equal(subcommand, "up") || text_equal(subcommand, "down") ||
           text_equal(subcommand, "join") || text_equal(subcommand, "import");
}

static void play(struct strings words)
{
    if (words.count == 1 || !takes_charge(words.items[1]))
        run_named(words.items[0], (struct strings){words.items + 1, words.count - 1});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    shell_play("a options conf/lsb.queues conf/lsb.params conf/maui.cfg",
               (struct bytes){data, size}, play);
    return 0;
}
