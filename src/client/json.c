#include "client/json.h"

#include "base/text.h"

json_t *json_text(struct arena *arena, const char *text)
{
    return json_string(text_to_utf8(arena, text));
}
