/* main.c - sluice-sim, the program behind `sluice simulate` and `sluice whatif`. */
#include "base/os/helper.h"
#include "sim/command.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv, struct error *err);
} commands[] = {{"simulate", simulate_run}, {"whatif", whatif_run}};

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluice simulate and sluice whatif");
    struct error err = {"run this as sluice simulate or sluice whatif"};
    int code = EXIT_USAGE;
    EACH (command, commands, ARRAY_LEN(commands))
        if (argc > 1 && text_equal(command->name, argv[1])) {
            code = command->run(argc - 1, argv + 1, &err);
            break;
        }
    if (code) {
        struct arena arena = {0};
        command_warn(arena_printf(&arena, "sluice: %s", err.text));
        arena_free(&arena);
    }
    return code;
}
