/* json.h - users' bytes as JSON. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* Any bytes as a JSON string. */
json_t *json_text(struct arena *arena, const char *text);
json_t *json_text_or_null(struct arena *arena, const char *text); /* JSON's null for NULL. */
json_t *json_texts(struct arena *arena, struct strings texts);
