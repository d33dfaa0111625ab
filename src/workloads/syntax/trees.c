#include "workloads/syntax/trees.h"

#include <math.h>

static json_t *part_at(json_t *tree, const char *path, json_t *(*make)(void))
{
    size_t size = strcspn(path, ".");
    json_t *found = json_object_getn(tree, path, size);
    if (!found || json_is_null(found)) {
        json_object_setn_new(tree, path, size, path[size] ? json_object() : make());
        found = json_object_getn(tree, path, size);
    }
    return path[size] ? part_at(found, path + size + 1, make) : found;
}

json_t *map_at(json_t *tree, const char *path)
{
    return part_at(tree, path, json_object);
}

json_t *list_at(json_t *tree, const char *path)
{
    return part_at(tree, path, json_array);
}

void map_print(json_t *map, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_object_set_new(map, key, json_vsprintf(format, arguments));
    va_end(arguments);
}

void list_print(json_t *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(list, json_vsprintf(format, arguments));
    va_end(arguments);
}

void list_extend(json_t *list, const json_t *more)
{
    if (json_is_string(more))
        json_array_append_new(list, json_deep_copy(more));
    EACH_ITEM (item, more)
        json_array_append_new(list, json_deep_copy(item.value));
}

json_t *list_find(const json_t *list, const char *key, const char *name)
{
    EACH_ITEM (item, list)
        if (field_is(item.value, key, name))
            return item.value;
    return NULL;
}

json_t *list_find_nocase(const json_t *list, const char *key, const char *name)
{
    EACH_ITEM (item, list)
        if (text_equal_nocase(field_string(item.value, key), name))
            return item.value;
    return NULL;
}

void map_copy(json_t *map, const char *key, const json_t *value)
{
    if (value)
        json_object_set_new(map, key, json_deep_copy(value));
}

size_t tree_bytes(const json_t *tree)
{
    return json_dumpb(tree, NULL, 0, JSON_COMPACT);
}

static json_t *restored(json_t *node)
{
    double number = json_real_value(node);
    if (json_is_real(node) && fabs(number) < 9e18 && number == trunc(number))
        return json_integer((json_int_t)number);
    tree_restore_integers(node);
    return json_incref(node);
}

void tree_restore_integers(json_t *tree)
{
    EACH_ENTRY (entry, tree)
        json_object_iter_set_new(tree, entry.place, restored(entry.value));
    EACH_ITEM (item, tree)
        json_array_set_new(tree, item.next - 1, restored(item.value));
}
