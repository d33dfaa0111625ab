#include "kube/objects/shapes.h"

#include "workloads/syntax/quantity.h"
#include "workloads/syntax/yaml.h"

#include <ctype.h>

struct reader {
    struct arena *arena;
    struct strings *remarks;
    struct error *err;
};

/* Returns the keys that are none of `known`, which has blanks between its words. */
static struct strings fold_keys(const struct reader *reader, json_t *map, const char *known)
{
    struct strings words = text_split(reader->arena, known, " ");
    struct strings keys = {0};
    struct strings others = {0};
    EACH_ENTRY (entry, map)
        strings_add(reader->arena, &keys, arena_string(reader->arena, entry.key));
    EACH (key, keys.items, keys.count) {
        EACH (word, words.items, words.count) {
            if (!text_equal_nocase(*key, *word) || json_object_get(map, *word))
                continue;
            json_object_set(map, *word, json_object_get(map, *key));
            json_object_del(map, *key);
            *key = *word;
        }
        if (!strings_contain(words, *key))
            strings_add(reader->arena, &others, *key);
    }
    return others;
}

static void remark(const struct reader *reader, const char *path, const char *key, const char *what)
{
    strings_add(reader->arena, reader->remarks,
                arena_printf(reader->arena, "%s%s%s %s", path, *path ? "." : "", key, what));
}

static void take_keys(const struct reader *reader, const char *path, json_t *map, const char *known)
{
    struct strings others = fold_keys(reader, map, known);
    EACH (key, others.items, others.count)
        remark(reader, path, *key, "is unknown, and has no effect");
}

static bool read_names(const struct reader *reader, const char *path, json_t *rule, const char *key)
{
    bool valid = json_array_size(field(rule, key));
    EACH_ITEM (item, field(rule, key)) {
        char *name = text_lower(reader->arena, node_text(item.value));
        valid &= json_string_set(item.value, name) == 0;
    }
    return valid || FAIL(reader->err, "%s.%s must be a list of names, such as [\"*\"]", path, key);
}

/* A resource that is not one of Kubernetes' own has a domain. */
static bool read_bounds(const struct reader *reader, const char *path, json_t *bounds)
{
    struct strings others = fold_keys(reader, bounds, "cpu memory ephemeral-storage");
    struct amounts amounts;
    struct error err;
    EACH (name, others.items, others.count)
        if (!strchr(*name, '/') && !text_starts(*name, "hugepages-"))
            remark(reader, path, *name, "is no resource that a pod can have");
    if (bounds && !json_is_object(bounds))
        return FAIL(reader->err, "%s must be a map, such as {cpu: 2}", path);
    return amounts_read(reader->arena, bounds, &amounts, &err) ||
           FAIL(reader->err, "%s: %s", path, err.text);
}

static bool read_shape(const struct reader *reader, const char *path, json_t *shape)
{
    static const char *const keys[] = {"requests", "limits"};
    size_t count = 0;
    take_keys(reader, path, shape, "requests limits");
    EACH (key, keys, ARRAY_LEN(keys)) {
        if (!read_bounds(reader, arena_printf(reader->arena, "%s.%s", path, *key),
                         field(shape, *key)))
            return false;
        count += json_object_size(field(shape, *key));
    }
    return count || FAIL(reader->err, "%s must have requests or limits", path);
}

static bool read_rule(const struct reader *reader, const char *path, json_t *rule)
{
    take_keys(reader, path, rule, "apiGroups resources resourceShape");
    return read_names(reader, path, rule, "apiGroups") &&
           read_names(reader, path, rule, "resources") &&
           read_shape(reader, arena_printf(reader->arena, "%s.resourceShape", path),
                      field(rule, "resourceShape"));
}

static bool read_profile(const struct reader *reader, const char *path, json_t *profile)
{
    take_keys(reader, path, profile, "name rules");
    if (!*field_string(profile, "name"))
        return FAIL(reader->err, "%s must have a name", path);
    if (!json_is_array(field(profile, "rules")))
        return FAIL(reader->err, "%s must have a list of rules", path);
    EACH_ITEM (rule, field(profile, "rules"))
        if (!read_rule(reader, arena_printf(reader->arena, "%s.rules[%zu]", path, rule.next - 1),
                       rule.value))
            return false;
    return true;
}

static bool read_document(const struct reader *reader, json_t *tree)
{
    take_keys(reader, "", tree, "profiles");
    EACH_ITEM (profile, field(tree, "profiles"))
        if (!read_profile(reader, arena_printf(reader->arena, "profiles[%zu]", profile.next - 1),
                          profile.value))
            return false;
    return json_is_array(field(tree, "profiles")) ||
           FAIL(reader->err, "it must have a list of profiles");
}

json_t *shapes_read(const char *text, struct arena *arena, struct strings *remarks,
                    struct error *err)
{
    json_t *tree = yaml_decode(text, arena, remarks, err);
    if (tree && read_document(&(struct reader){arena, remarks, err}, tree))
        return tree;
    json_decref(tree);
    return NULL;
}
