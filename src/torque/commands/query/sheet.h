/* sheet.h - attributes in the order in which they are shown, as lines or as XML.
 * Whatever bytes a value holds, it stays on its own lines, or inside its own element. */
#pragma once

#include "torque/syntax/pairs.h"

/* Adds nothing if the value is NULL or empty. Keeps the pointers. */
void sheet_add(struct arena *arena, struct pairs *sheet, const char *name, const char *value);

/* Lines of "name = value". Those that fold go on after a tab. */
void sheet_print(struct arena *arena, struct pairs sheet, const char *indent, bool folds);

/* One element, in which dotted names nest. */
void sheet_print_xml(struct arena *arena, struct pairs sheet, const char *element);
