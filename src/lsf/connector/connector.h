/* connector.h - the JSON that LSF's resource connector exchanges with a provider's scripts. */
#pragma once

#include "base/error.h"
#include "wire/codec.h"

#include <jansson.h>

/* inputs.c */

const char *connector_script_name(Pb__Script script);
char *connector_input(struct arena *arena, const Pb__ScriptCall *call);

/* documents.c */

/* What a script printed, or NULL. The caller releases it. */
json_t *connector_parse(const char *text, struct error *err);

/* From `least` to INT32_MAX. Providers and their files often give numbers as strings. */
bool connector_integer(const json_t *value, int64_t least, int64_t *number);

/* replies.c */

/* Fields that it does not know are passed over. */
bool connector_read_reply(struct arena *arena, Pb__Script script, const char *text,
                          Pb__ScriptAnswer *answer, struct error *err);

/* The gist of what a script printed as it failed, on one short line. */
const char *connector_complaint(struct arena *arena, const char *text);
