/* trees.h - building JSON trees. What users wrote with the wrong type is left as it is, for the API
 * server to refuse by name. Every function accepts NULL for a tree. */
#pragma once

#include "workloads/syntax/fields.h"

/* The map or list at a path of keys, which is made if it is missing. It belongs to the tree. */
json_t *map_at(json_t *tree, const char *path);
json_t *list_at(json_t *tree, const char *path);

void map_print(json_t *map, const char *key, const char *format, ...) PRINTF_LIKE(3);
void list_print(json_t *list, const char *format, ...) PRINTF_LIKE(2);

/* Appends the items of a list, or a lone string. */
void list_extend(json_t *list, const json_t *more);

/* The item whose `key` is `name`, or NULL. */
json_t *list_find(const json_t *list, const char *key, const char *name);
json_t *list_find_nocase(const json_t *list, const char *key, const char *name);

/* Sets `key` to a copy of the value, unless that is NULL. */
void map_copy(json_t *map, const char *key, const json_t *value);

size_t tree_bytes(const json_t *tree); /* As compact JSON. */

/* Decoding gives only reals, and the API server takes none where it wants an integer. */
void tree_restore_integers(json_t *tree);
