/* LSF's commands, from their words to the controller's reply and what they print of it. */
#include "fuzz.h"
#include "lsf/commands/commands.h"
#include "stage.h"

static void play(struct strings words)
{
    const struct lsf_command *command = lsf_command_named(words.items[0]);
    if (command)
        lsf_command_run(command, (struct strings){words.items + 1, words.count - 1});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    shell_play("a lsf/lsf.conf ck/1/.restart_cmd", (struct bytes){data, size}, play);
    return 0;
}
