/* Regular expressions, as maui.cfg, Maui's commands and HyperNodes have them. */
#include "base/pattern.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    regex_t pattern;
    if (pattern_compile(&pattern, arena_copy(&arena, data, size), size % 2 ? REG_ICASE : 0)) {
        INVARIANT(regexec(&pattern, "node-0017.rack3.example", 0, NULL, 0) <= REG_NOMATCH);
        regfree(&pattern);
    }
    arena_free(&arena);
    return 0;
}
