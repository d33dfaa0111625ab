#include "client/advice_json.h"

#include "base/text.h"
#include "wire/advice.h"

#include <stdio.h>

json_t *sentence_json(struct arena *arena, const char *code, const char *text)
{
    return json_pack("{so so}", "code", json_text(arena, code), "text",
                     json_text(arena, text_flatten(arena_string(arena, text))));
}

const char *place_text(struct arena *arena, const struct advice *advice, const char *queue)
{
    double priority = 0;
    EACH (merit, advice->merits, advice->merit_count)
        priority = merit->kind == MERIT_QUEUE_PRIORITY ? merit->value : priority;
    return arena_printf(arena,
                        "it is number %lu of %lu in the line of queue %s, whose priority is %.0f",
                        advice->position, advice->line_length, queue, priority);
}

void advice_set_place(struct arena *arena, json_t *account, const struct advice *advice)
{
    json_t *terms = json_array();
    EACH (merit, advice->merits, advice->merit_count) {
        json_array_append_new(
            terms, json_pack("{ss so* sf}", "name", merit_keyword(merit->kind), "subject",
                             *text_or(merit->subject, "") ? json_text(arena, merit->subject) : NULL,
                             "value", merit->value));
    }
    json_object_set_new(account, "terms", terms);
    if (advice->position)
        json_object_set_new(account, "place",
                            json_pack("{sI sI}", "position", (json_int_t)advice->position, "of",
                                      (json_int_t)advice->line_length));
}

json_t *remedy_json(struct arena *arena, const struct cure *cure, const char *text,
                    const char *command)
{
    json_t *changes = json_array();
    EACH (change, cure->changes, cure->change_count) {
        json_array_append_new(
            changes,
            json_pack("{ss so* so* so*}", "kind", change_keyword(change->kind), "subject",
                      *text_or(change->subject, "") ? json_text(arena, change->subject) : NULL,
                      "value", change->value ? json_integer(change->value) : NULL, "in_bytes",
                      change->in_bytes ? json_true() : NULL));
    }
    return json_pack("{so so so}", "text", json_text(arena, text), "command",
                     json_text(arena, command), "changes", changes);
}

void remedies_print(const json_t *remedies)
{
    for (size_t i = 0; i < json_array_size(remedies); i++) {
        const json_t *remedy = json_array_get(remedies, i);
        const char *command = json_string_value(json_object_get(remedy, "command"));
        printf("%s%s%s%s\n", i ? "  or " : "It would start now:\n  ",
               json_string_value(json_object_get(remedy, "text")), *command ? ":  " : "", command);
    }
}

void sentences_print(const json_t *sentences, const char *heading)
{
    if (sentences)
        fputs(heading, stdout);
    for (size_t i = 0; i < json_array_size(sentences); i++)
        printf("  %s\n", json_string_value(json_object_get(json_array_get(sentences, i), "text")));
}
