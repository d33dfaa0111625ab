/* main.c - the one program behind every command, which picks a command by its own name. */
#include "cli/cli.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Otherwise a socket would take the number. Writing to one of these still fails. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_USAGE;
    fill_closed_streams();
    struct strings words = {argv + 1, (size_t)argc - 1};
    int code = run_named(basename(argv[0]), words);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("cannot write the output");
        return code ? code : EXIT_TROUBLE;
    }
    return code;
}
