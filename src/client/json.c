#include "client/json.h"

json_t *json_text(struct arena *arena, const char *text)
{
    return json_string(text_to_utf8(arena, text));
}

json_t *json_text_or_null(struct arena *arena, const char *text)
{
    return text ? json_text(arena, text) : json_null();
}

json_t *json_texts(struct arena *arena, struct strings texts)
{
    json_t *list = json_array();
    EACH (text, texts.items, texts.count)
        json_array_append_new(list, json_text(arena, *text));
    return list;
}
