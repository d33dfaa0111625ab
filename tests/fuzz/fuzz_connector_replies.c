/* What a provider's script prints, taken as the answer of each script in turn. */
#include "fuzz.h"
#include "lsf/connector/connector.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    for (Pb__Script script = 0; script <= PB__SCRIPT__LIST_MACHINES; script++) {
        Pb__ScriptAnswer answer = PB__SCRIPT_ANSWER__INIT;
        struct error err = {""};
        if (connector_read_reply(&arena, script, text, &answer, &err))
            message_pack(&arena, &answer.base);
        else
            INVARIANT(*err.text);
    }
    INVARIANT(!strchr(connector_complaint(&arena, text), '\n'));
    arena_free(&arena);
    return 0;
}
