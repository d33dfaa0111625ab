/* replay.c - gives a target each file of a folder, in a build without libFuzzer. */
#include "base/os/files.h"
#include "fuzz.h"

#include <stdio.h>

static bool replay(const char *path)
{
    struct buffer input = {0};
    bool read = file_read(path, 64 * MIB, &input);
    fprintf(stderr, "%s%s\n", path, read ? "" : ": cannot read it");
    if (read)
        LLVMFuzzerTestOneInput((const uint8_t *)buffer_text(&input), input.size);
    buffer_free(&input);
    return read;
}

int main(int count, char **arguments)
{
    struct arena arena = {0};
    struct strings names = count == 2 ? file_list(&arena, arguments[1]) : (struct strings){0};
    bool passed = names.count > 0;
    if (!passed)
        fprintf(stderr, "usage: %s FOLDER, which holds at least one input\n", arguments[0]);
    EACH (name, names.items, names.count)
        passed &= replay(arena_printf(&arena, "%s/%s", arguments[1], *name));
    arena_free(&arena);
    return !passed;
}
