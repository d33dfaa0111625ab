/* json.h - users' bytes as JSON. */
#pragma once

#include "base/arena.h"

#include <jansson.h>

/* Any bytes as a JSON string. */
json_t *json_text(struct arena *arena, const char *text);
