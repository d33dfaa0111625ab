/* What a node sends to the controller, one frame to a line. */
#include "fuzz.h"
#include "rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct rig rig = {&arena, site_policy()};
    struct strings lines = text_split(&arena, arena_copy(&arena, data, size), "\n");
    rig_open(&rig);
    EACH (line, lines.items, lines.count)
        rig_take_line(&rig, *line);
    rig_close(&rig);
    arena_free(&arena);
    return 0;
}
