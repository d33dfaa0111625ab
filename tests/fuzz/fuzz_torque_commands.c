/* Torque's and Maui's commands, from their words to the reply and what they print of it. */
#include "fuzz.h"
#include "stage.h"
#include "torque/commands/commands.h"

static void play(struct strings words)
{
    const struct pbs_command *command = pbs_command_named(words.items[0]);
    if (command)
        pbs_command_run(command, (struct strings){words.items + 1, words.count - 1});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    shell_play("a lsf/lsf.conf maui.cfg", (struct bytes){data, size}, play);
    return 0;
}
