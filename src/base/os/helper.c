#include "base/os/helper.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

void helper_answer_help(int argc, char **argv, const char *started_by)
{
    if (argc != 2 || !text_equal(argv[1], "--help"))
        return;
    printf("Usage: %s is not run by hand. It is started by %s.\n"
           "See \"sluice --help\" and sluiced(8).\n",
           basename(argv[0]), started_by);
    exit(fflush(stdout) == 0 ? 0 : 1);
}
