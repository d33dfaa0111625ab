/* main.c - prints the tables of the LSF, Torque and Maui commands as JSON, from which the manual
 * pages and the shells' completions are made. It is not installed. */
#include "lsf/commands/commands.h"
#include "torque/commands/commands.h"

#include <jansson.h>
#include <stdio.h>

static json_t *describe_lsf(const struct lsf_command *command)
{
    return json_pack("{ss ss ss ss ss}", "name", command->name, "family", "lsf", "usage",
                     command->usage, "options", command->syntax->known, "refused",
                     text_or(command->syntax->unsupported, ""));
}

static json_t *describe_torque(const struct pbs_command *command)
{
    return json_pack("{ss ss ss ss ss}", "name", command->name, "family",
                     command->of_maui ? "maui" : "torque", "usage", command->usage, "options",
                     text_or(command->options, ""), "refused", "");
}

int main(void)
{
    json_t *all = json_array();
#define COMMAND(name) json_array_append_new(all, describe_lsf(&name##_command));
#include <lsf_commands.inc>
#undef COMMAND
#define COMMAND(name) json_array_append_new(all, describe_torque(&name##_command));
#include <torque_commands.inc>
#undef COMMAND
    bool written = json_dumpf(all, stdout, JSON_INDENT(1)) == 0 && fflush(stdout) == 0;
    json_decref(all);
    return written ? 0 : 1;
}
