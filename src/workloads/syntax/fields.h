/* fields.h - reading JSON trees in which anything may be missing, or of the wrong type.
 * Every function accepts NULL for a tree. A path is keys joined by dots. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

json_t *field(const json_t *tree, const char *path);            /* NULL for a null, too. */
const char *field_string(const json_t *tree, const char *path); /* Empty unless it is a string. */
bool field_is(const json_t *tree, const char *path, const char *text);
int64_t field_integer(const json_t *tree, const char *path, int64_t fallback);

/* Takes the words of YAML too. */
bool field_flag(const json_t *tree, const char *path, bool fallback);

const char *node_text(const json_t *node); /* Empty unless it is a string. */

/* A number, or a string that is all one. */
bool node_number(const json_t *node, double *number);
/* One of YAML's words for true and false. */
bool flag_parse(const char *text, bool *flag);

bool list_has(const json_t *list, const char *text);

/* These have keys with dots in them. Empty if the object has none. */
const char *object_label(const json_t *object, const char *key);
const char *object_annotation(const json_t *object, const char *key);
const char *object_mark(const json_t *object, const char *key); /* Its annotation, or else label. */

#define EACH_ITEM(item, list)                                                                      \
    for (struct {                                                                                  \
             const json_t *all;                                                                    \
             size_t next;                                                                          \
             json_t *value;                                                                        \
         }(item) = {list};                                                                         \
         ((item).value = json_array_get((item).all, (item).next++));)

#define EACH_ENTRY(entry, map) for (struct entry_cursor(entry) = {map}; entry_advance(&(entry));)

struct entry_cursor {
    json_t *all;
    void *place;
    const char *key;
    json_t *value;
};

bool entry_advance(struct entry_cursor *cursor);

/* Digests tell whether two things are the same. Each mixes more into the digest so far. */
uint64_t digest_number(uint64_t digest, uint64_t number);
uint64_t digest_text(uint64_t digest, const char *text);
uint64_t digest_tree(uint64_t digest, const json_t *tree); /* In whatever order its keys are. */

/* Decodes what the API server sent, and may overwrite it. All numbers become reals, and
 * `managedFields` is left out. NULL if it is no JSON. */
json_t *document_decode(char *text, size_t size);

/* The same for pods and nodes, without what their containers run and mount. The tree lies in the
 * arena, which is several times cheaper. It may not be changed, and no reference to it may outlast
 * the arena. */
json_t *document_borrow(struct arena *arena, char *text, size_t size);
