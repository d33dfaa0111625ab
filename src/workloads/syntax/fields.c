#include "workloads/syntax/fields.h"

#include <math.h>

#include "base/hash.h"

json_t *field(const json_t *tree, const char *path)
{
    for (;;) {
        size_t size = strcspn(path, ".");
        json_t *found = json_object_getn(tree, path, size);
        if (!found || !path[size])
            return json_is_null(found) ? NULL : found;
        tree = found;
        path += size + 1;
    }
}

const char *node_text(const json_t *node)
{
    return text_or(json_string_value(node), "");
}

const char *field_string(const json_t *tree, const char *path)
{
    return node_text(field(tree, path));
}

bool field_is(const json_t *tree, const char *path, const char *text)
{
    return text_equal(field_string(tree, path), text);
}

bool node_number(const json_t *node, double *number)
{
    char *end = NULL;
    *number = json_is_number(node) ? json_number_value(node) : strtod(node_text(node), &end);
    return json_is_number(node) || (*node_text(node) && !*end && isfinite(*number));
}

int64_t field_integer(const json_t *tree, const char *path, int64_t fallback)
{
    double number;
    return node_number(field(tree, path), &number) ? (int64_t)fmax(fmin(number, 1e18), -1e18)
                                                   : fallback;
}

bool flag_parse(const char *text, bool *flag)
{
    static const char *const words[][2] = {{"false", "true"}, {"no", "yes"}, {"off", "on"}};
    EACH (pair, words, ARRAY_LEN(words)) {
        *flag = text_equal_nocase(text, (*pair)[true]);
        if (*flag || text_equal_nocase(text, (*pair)[false]))
            return true;
    }
    return false;
}

bool field_flag(const json_t *tree, const char *path, bool fallback)
{
    const json_t *node = field(tree, path);
    bool flag = json_is_true(node);
    return json_is_boolean(node) || flag_parse(node_text(node), &flag) ? flag : fallback;
}

bool list_has(const json_t *list, const char *text)
{
    EACH_ITEM (item, list)
        if (text_equal(node_text(item.value), text))
            return true;
    return false;
}

const char *object_label(const json_t *object, const char *key)
{
    return node_text(json_object_get(field(object, "metadata.labels"), key));
}

const char *object_annotation(const json_t *object, const char *key)
{
    return node_text(json_object_get(field(object, "metadata.annotations"), key));
}

const char *object_mark(const json_t *object, const char *key)
{
    return text_or(object_annotation(object, key), object_label(object, key));
}

bool entry_advance(struct entry_cursor *cursor)
{
    cursor->place = cursor->place ? json_object_iter_next(cursor->all, cursor->place)
                                  : json_object_iter(cursor->all);
    cursor->key = json_object_iter_key(cursor->place);
    cursor->value = json_object_iter_value(cursor->place);
    return cursor->place;
}

uint64_t digest_number(uint64_t digest, uint64_t number)
{
    const uint64_t both[] = {digest, number};
    return hash_bytes(both, sizeof both);
}

uint64_t digest_text(uint64_t digest, const char *text)
{
    return digest_number(digest, hash_bytes(text, strlen(text)));
}

uint64_t digest_tree(uint64_t digest, const json_t *tree)
{
    if (json_is_string(tree))
        return digest_text(digest, json_string_value(tree));
    if (json_is_number(tree)) {
        double number = json_number_value(tree);
        return digest_number(digest, hash_bytes(&number, sizeof number));
    }
    uint64_t sum = tree ? json_typeof(tree) : JSON_NULL;
    EACH_ITEM (item, tree)
        sum = digest_tree(sum, item.value);
    EACH_ENTRY (entry, (json_t *)tree)
        sum += digest_tree(digest_text(0, entry.key), entry.value);
    return digest_number(digest, sum);
}
