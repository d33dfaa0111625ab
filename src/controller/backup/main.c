/* main.c - sluice-store, which runs `sluice backup`, `restore` and `import`. It stands apart so
 * that no other command loads the databases' libraries. */
#include "base/os/helper.h"
#include "controller/backup/invocation.h"

#include <stdio.h>

enum {
    EXIT_TROUBLE = 1,
    EXIT_USAGE = 2,
};

static const char usage[] =
    "Usage:\n"
    "  sluice backup FILE\n"
    "  sluice restore FILE [--store postgresql://...|sqlite] [--next-job N]\n"
    "  sluice import [LOG...] [--config DIR] [--next-job N]\n";

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluice backup, restore and import");
    struct invocation order;
    struct arena arena = {0};
    struct error err;
    if (!invocation_parse(argc, argv, &order, &err)) {
        fprintf(stderr, "sluice: %s\n%s", err.text, usage);
        return EXIT_USAGE;
    }
    bool done = order.run(&arena, &order, &err);
    arena_free(&arena);
    done = done && (fflush(stdout) == 0 || FAIL(&err, "cannot write the output: %m"));
    if (!done)
        fprintf(stderr, "sluice: %s\n", err.text);
    return done ? 0 : EXIT_TROUBLE;
}
