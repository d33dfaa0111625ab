/* The values of bsub -w and of qsub -W depend=. */
#include "fuzz.h"
#include "lsf/syntax/dependency.h"
#include "torque/syntax/depend.h"
#include "wire/convert.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    struct condition condition;
    struct error err = {""};
    if (lsf_parse_dependency(&arena, text, &condition, &err))
        INVARIANT(condition_from_wire(&arena, condition_to_wire(&arena, &condition, text),
                                      &(struct condition){0}));
    else
        INVARIANT(*err.text);
    *err.text = '\0';
    INVARIANT(depend_parse(&arena, text, &(struct job_links){0}, &err) || *err.text);
    arena_free(&arena);
    return 0;
}
