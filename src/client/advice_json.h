/* advice_json.h - the engine's advice, as parts of `sluice why --json`, and those as text. */
#pragma once

#include "client/json.h"
#include "model/advice.h"

json_t *sentence_json(struct arena *arena, const char *code, const char *text);

/* For a job that is in line. */
const char *place_text(struct arena *arena, const struct advice *advice, const char *queue);

/* Sets "place", if it is in line, and "terms". */
void advice_set_place(struct arena *arena, json_t *account, const struct advice *advice);

/* One of the "remedies". */
json_t *remedy_json(struct arena *arena, const struct cure *cure, const char *text,
                    const char *command);

/* Each prints nothing for NULL. */
void sentences_print(const json_t *sentences, const char *heading);
void remedies_print(const json_t *remedies);
