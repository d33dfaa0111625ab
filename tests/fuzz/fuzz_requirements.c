/* Resource requirements. Each line is the value of one more -R. */
#include "fuzz.h"
#include "lsf/syntax/requirement.h"
#include "wire/convert.h"

static void use_request(struct arena *arena, const struct request *request)
{
    struct request received;
    lsf_format_requirement(arena, request);
    lsf_restate_requirement(arena, request);
    bool arrives = request_from_wire(arena, request_to_wire(arena, request), &received);
    INVARIANT(arrives || !request_is_valid(request));
    if (arrives)
        request_merge(arena, &received, &received);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct strings texts = text_split(&arena, arena_copy(&arena, data, size), "\n");
    struct requirement requirement = {request_plain(&arena)};
    struct error err = {""};
    bool read = true;
    EACH (text, texts.items, texts.count)
        read = read && lsf_parse_requirement(&arena, *text, MIB, &requirement, &err);
    read = read && (size % 2 || lsf_requirement_set_tasks(&requirement, 4, 8, &err));
    INVARIANT(read || *err.text);
    if (read)
        use_request(&arena, &requirement.request);
    lsf_join_requirements(&arena, texts);
    arena_free(&arena);
    return 0;
}
