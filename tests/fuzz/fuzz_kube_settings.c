/* The YAML in the schedulers' ConfigMaps: Volcano's and T9k's settings, and T9k's shapes. */
#include "fuzz.h"
#include "kube/objects/shapes.h"
#include "kube/objects/tuning.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    for (enum dialect dialect = DIALECT_T9K; dialect < DIALECTS; dialect++)
        tuning_destroy(tuning_read(dialect, text, &(struct error){""}));
    json_decref(shapes_read(text, &arena, &(struct strings){0}, &(struct error){""}));
    arena_free(&arena);
    return 0;
}
